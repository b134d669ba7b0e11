"""The commands that describe and convert files."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import phytospec as ps
from phytospec.cli.options import Argument, Option
from phytospec.io.atomic import refuse_to_overwrite
from phytospec.io.ownership import ENVI_MARK, TIFF_MARK, refuse_foreign
from phytospec.options.cubes import CalibrationOptions, WavelengthOptions
from phytospec.options.tables import SpectraOptions


def info(
    files: Annotated[
        list[Path], Argument(metavar="FILES...", help="Files or folders of any kind.")
    ],
    options: WavelengthOptions,
) -> None:
    """Print what files hold, and every assumption made in reading them."""
    from phytospec.report.description import lines_about

    failures = []
    for path in files:
        try:
            for line in lines_about(path, options):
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


def _convert_spectra(source: list[Path], out: Path, options: SpectraOptions) -> None:
    from phytospec.io.spectra_table import header_line

    spectra = ps.read_spectra(source, **vars(options))
    refuse_to_overwrite([out], spectra.files)
    header = header_line(spectra.bands, spectra.wavelengths, spectra.meta)
    refuse_foreign(out, rb"\A" + re.escape(header.encode()))
    spectra.save(out)


def _convert_cube(
    source: Path, out: Path, calibration: CalibrationOptions, options: SpectraOptions
) -> None:
    from phytospec.data.capture import Capture
    from phytospec.data.cube import open_file
    from phytospec.io.cubes.writing import files_of

    if options.variable is None:
        capture = Capture.of(source).with_defaults(options)
    else:
        capture = Capture.of(open_file(source, options.variable, options.wavelengths))
    cube = capture.with_defaults(calibration).open()
    refuse_to_overwrite(files := files_of(out), cube.files)
    refuse_foreign(out, ENVI_MARK if files[1:] else TIFF_MARK, *files[1:])
    cube.save(out)


def convert(
    source: Annotated[
        list[Path],
        Argument(metavar="SOURCE...", help="A cube; or files or folders of spectra."),
    ],
    out: Annotated[
        Path,
        Option(metavar="FILE", help="For a cube, .hdr (ENVI) or .tif. For spectra, .csv."),
    ],
    *,
    calibration: CalibrationOptions,
    options: SpectraOptions,
) -> None:
    """Write a cube, calibrated if it has references, as ENVI or TIFF; or spectra as a table."""
    if out.suffix.lower() == ".csv":
        if calibration.given(CalibrationOptions):
            raise ValueError("Spectra are not calibrated here. extract takes them from cubes.")
        _convert_spectra(source, out, options)
    elif len(source) > 1 or replace(options, variable=None, wavelengths=None) != SpectraOptions():
        raise ValueError(
            "Give one cube. Several files, labels, splice and the layout of tables are for a .csv "
            "of spectra."
        )
    else:
        _convert_cube(source[0], out, calibration, options)
    print(f"Wrote {out}.")
