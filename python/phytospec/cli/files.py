"""The commands that describe and convert files."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import phytospec as ps
from phytospec.options.cubes import CalibrationOptions


def info(
    files: Annotated[list[Path], typer.Argument(help="Files or folders of any kind.")],
) -> None:
    """Print what files hold, and every assumption made in reading them."""
    from phytospec.report.description import lines_about

    failures = []
    for path in files:
        try:
            for line in lines_about(path):
                print(line, flush=True)
        except (ValueError, OSError) as error:
            failures.append(error)
            if len(files) > 1:
                print(f"Error: {error}", file=sys.stderr)
    if failures:
        raise (
            failures[0]
            if len(files) == 1
            else ValueError(f"{len(failures)} files could not be read.")
        )


def convert(
    source: Annotated[list[Path], typer.Argument(help="A cube; or files or folders of spectra.")],
    out: Annotated[Path, typer.Option(help="For a cube, .hdr (ENVI) or .tif. For spectra, .csv.")],
    variable: Annotated[
        str | None, typer.Option(help="The cube's name in a MAT or HDF5 file.")
    ] = None,
    wavelengths: Annotated[
        Path | None, typer.Option(help="A list of the cube's wavelengths.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="A sheet that names the spectra's files.")
    ] = None,
    splice: Annotated[bool, typer.Option(help="Close the steps between detectors.")] = False,
    *,
    options: CalibrationOptions,
) -> None:
    """Write a cube, calibrated if it has references, as ENVI or TIFF; or spectra as a table."""
    from phytospec.data.capture import Capture

    if out.suffix.lower() == ".csv":
        if variable or wavelengths or options.given(CalibrationOptions):
            raise ValueError(
                "Only labels and splice apply to spectra. extract takes them from cubes."
            )
        ps.read_spectra(source, labels, splice=splice).save(out)
    elif len(source) > 1 or labels or splice:
        raise ValueError(
            "Give one cube. Several files, labels and splice are for a .csv of spectra."
        )
    else:
        is_plain = variable is None and wavelengths is None
        cube = (
            source[0]
            if is_plain
            else ps.open_cube(source[0], variable=variable, wavelengths=wavelengths)
        )
        Capture.of(cube).with_defaults(options).open().save(out)
    print(f"Wrote {out}.")
