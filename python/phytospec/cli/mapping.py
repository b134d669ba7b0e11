"""The commands that work on a whole trial: `map` and `view`."""

from pathlib import Path
from typing import Annotated

import phytospec as ps
from phytospec.cli import options as flags
from phytospec.cli.options import Argument, Option
from phytospec.options.cubes import ViewOptions
from phytospec.options.maps import BatchOptions

Cubes = Annotated[
    list[Path], Argument(metavar="CUBES...", help="Cubes, folders of cubes or study sheets.")
]


def map_cubes(
    model: flags.ModelFile, cubes: Cubes, out: flags.OutFolder, options: BatchOptions
) -> None:
    """Map cubes, measure their leaves, and sum up the trial. Run it again to resume."""
    result = ps.map_study(model, cubes, out, **vars(options))
    if result.counted:
        print(result.counted)
    leaves = (result.tables["leaves"]["area_px"] > 0).sum()
    print(f"Mapped {result.mapped} of {result.cubes} cubes. Leaves: {leaves}.")
    if result.skipped:
        print(f"Skipped {result.skipped} that an earlier run had finished.")
    print(f"Open {out / 'report.html'}.")
    if result.failed or not result.mapped:
        raise ValueError(f"{result.cubes - result.mapped} of {result.cubes} cubes got no map.")


def view(
    study: Annotated[Path, Argument(help="A cube, a folder of cubes or a study sheet.")],
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model whose maps to show.")
    ] = None,
    port: Annotated[
        int,
        Option(min=0, max=65535, metavar="N", help="The port to serve on. 0 takes any free one."),
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
    *,
    options: ViewOptions,
) -> None:
    """Look at cubes in the browser, label them, and train a model."""
    from phytospec.viewer.launch import serve
    from phytospec.viewer.workspace import Workspace

    serve(Workspace(study, model, options), port, browser)
