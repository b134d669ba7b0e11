"""The commands that work on a whole trial: `map` and `view`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import phytospec as ps
from phytospec.cli import options as flags

Cubes = Annotated[list[Path], Argument(help="Cubes, folders of cubes or study sheets.")]


@flags.with_map_flags
def map_cubes(
    model: flags.ModelFile,
    cubes: Cubes,
    out: flags.OutFolder,
    healthy: flags.Healthy = None,
    ignore: flags.Ignore = None,
    smooth: Annotated[
        float, Option(min=0, max=100, help="Blur the answers by a Gaussian of so many pixels.")
    ] = 0,
    split: Annotated[bool, Option(help="Part leaves that touch.")] = True,
    indices: Annotated[
        list[str] | None, Option(help="The indices of each leaf, such as NDVI,PRI.")
    ] = None,
    show_labels: Annotated[bool, Option(help="Draw a study's labels beside each map.")] = False,
    format: Annotated[str, Option(help="Of the images: tiff or envi.")] = "tiff",
    figures: flags.Figures = None,
    note: Annotated[str, Option(help="A remark for the top of the report.")] = "",
    backend: flags.Backend = "auto",
    scheduler: Annotated[
        str | None, Option(help="The address or JSON file of a Dask scheduler to map on.")
    ] = None,
    first_grade: Annotated[int, Option(help="The grade of a leaf without symptoms.")] = 0,
    **options: Any,
) -> None:
    """Map cubes, measure their leaves, and sum up the trial. Run it again to resume."""
    result = ps.map_study(
        model,
        cubes,
        out,
        healthy=healthy,
        ignore=ignore,
        smooth=smooth,
        split=split,
        indices=indices,
        show_labels=show_labels,
        format=format,
        figures=figures or (),
        note=note,
        backend=backend,
        scheduler=scheduler,
        first_grade=first_grade,
        **options,
    )
    if result.counted:
        print(result.counted)
    print(
        f"Mapped {result.mapped} of {result.cubes} cubes. Leaves: {len(result.tables['leaves'])}."
    )
    if result.skipped:
        print(f"Skipped {result.skipped} that an earlier run had finished.")
    print(f"Open {out / 'report.html'}.")
    if result.failed or not result.mapped:
        raise ValueError(f"{result.cubes - result.mapped} of {result.cubes} cubes got no map.")


@flags.with_cube_flags
def view(
    study: Annotated[Path, Argument(help="A cube, a folder of cubes or a study sheet.")],
    model: Annotated[Path | None, Option(help="A model whose maps to show.")] = None,
    labels: Annotated[Path | None, Option(help="A cube's labels, to start from.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="By default, any free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
    **options: Any,
) -> None:
    """Look at cubes in the browser, label them, and train a model."""
    from phytospec.viewer.launch import serve
    from phytospec.viewer.workspace import Workspace

    serve(Workspace(study, model, labels, **options), port, browser)
