"""Arguments and flags that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[
    list[Path],
    Argument(
        help="Tables of spectra, spectrometer files, or cubes, folders of cubes and study sheets."
    ),
]
ModelFile = Annotated[Path, Argument(help="A model file that train wrote.")]
OutFile = Annotated[Path, Option(help="The file to write.")]
OutFolder = Annotated[Path, Option(help="The folder to write to.")]
Target = Annotated[str, Option(help="The column to predict.")]
Group = Annotated[
    str | None, Option(help="A column whose rows never part across folds, such as the plant.")
]
Recipe = Annotated[str, Option(help="A TOML file, or a name that `phytospec recipe` lists.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes every random choice.")]
Task = Annotated[str | None, Option(help="classify or regress. By default, the target decides.")]
Epochs = Annotated[int | None, Option(help="Overrides the recipe's.")]
Patience = Annotated[
    int | None, Option(help="Stop a network after this many epochs without progress.")
]
Backend = Annotated[
    str, Option(help="native (the C++ runner), jax, or auto: JAX where it has a GPU, else native.")
]
Folds = Annotated[int, Option(help="The most folds.")]
Split = Annotated[
    str, Option(help="grouped; or random, as in many papers, which flatters a model.")
]
PixelNoise = Annotated[
    bool, Option(help="Join means of areas with copies that have their pixels' noise.")
]
LeafScores = Annotated[
    bool,
    Option(help="Learn diseased pixels from each cube's diseased percentage."),
]
Figures = Annotated[
    list[str] | None, Option(help="The formats to save figures in: png (the default), svg or pdf.")
]
Healthy = Annotated[list[str] | None, Option(help="The classes that severity counts as healthy.")]
Ignore = Annotated[
    list[str] | None, Option(help="Classes that severity leaves out, such as shadow.")
]

_EXTRACTION_FLAGS: dict[str, Any] = {
    "labels": Annotated[
        Path | None,
        Option(help="A label image or outlines; or, for spectrometer files, a sheet of labels."),
    ],
    "per": Annotated[
        str | None,
        Option(
            help="pixel, region or cube; or squares drawn at random, or in the interior, clear of "
            "veins and edges; or a sample of pixels. By default, pixel with labels, else cube."
        ),
    ],
    "regions": Annotated[
        int | None,
        Option(help="The squares to draw for each leaf or label, or pixels for each cube."),
    ],
    "size": Annotated[
        int | None, Option(help="The side in pixels of a square, a patch or a plant's image.")
    ],
}
_SAMPLE_FLAGS: dict[str, Any] = {
    "stride": Annotated[int | None, Option(help="The pixels from one patch to the next.")],
    "series": Annotated[
        str | None, Option(help="A column, such as the plant, whose rows become one sample.")
    ],
    "time": Annotated[
        str | None, Option(help="The column, such as the day, that orders a series.")
    ],
}
_CUBE_FLAGS: dict[str, Any] = {
    "mask": Annotated[str, Option(help="auto (the leaves), none, or an image.")],
    "white": Annotated[Path | None, Option(help="The white reference.")],
    "dark": Annotated[Path | None, Option(help="The dark reference.")],
    "panel": Annotated[str | None, Option(help="A panel in the scene, as x,y,width,height.")],
    "panel_reflectance": Annotated[
        str | None,
        Option(help="Of the panel or the white reference: a number or a file. By default, 1."),
    ],
    "exposure": Annotated[float | None, Option(help="The scene's exposure time.")],
    "white_exposure": Annotated[float | None, Option(help="The white reference's exposure time.")],
    "pixel_mm": Annotated[float | None, Option(help="The side of a pixel, for areas in mm2.")],
}
_TRIAL_FLAGS: dict[str, Any] = {
    "plant": Annotated[
        list[str] | None,
        Option(
            help="The columns that name a plant. By default, plant within its treatment and block."
        ),
    ],
    "time": Annotated[
        str | None, Option(help="The column of days or dates. By default, day or date.")
    ],
    "by": Annotated[
        list[str] | None,
        Option(help="The columns to sum up by. By default, treatment and genotype."),
    ],
    "grades": Annotated[
        str | None,
        Option(
            help="The severities above which each grade starts. The first marks symptoms. "
            "By default, 3,10,25,50."
        ),
    ],
    "visual_percent": Annotated[str | None, Option(help="A column of visual severities.")],
    "visual_grade": Annotated[
        str | None, Option(help="A column of visual grades, on the scale of --grades.")
    ],
    "visual_cotton": Annotated[
        str | None,
        Option(help="A column of visual grades from 0 to 3, by the share of leaves with symptoms."),
    ],
}

Command = Callable[..., None]


def _with_flags(command: Command, flags: dict[str, Any]) -> Command:
    """Show Typer `flags` in the place of the command's `**` parameter, which then receives them."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default="auto" if name == "mask" else None,
            annotation=kind,
        )
        for name, kind in flags.items()
    ]
    command.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    command.__annotations__ |= flags
    return command


def with_calibration_flags(command: Command) -> Command:
    return _with_flags(
        command, {k: v for k, v in _CUBE_FLAGS.items() if k not in ("mask", "pixel_mm")}
    )


def with_cube_flags(command: Command) -> Command:
    return _with_flags(command, _CUBE_FLAGS)


def with_map_flags(command: Command) -> Command:
    return _with_flags(command, _TRIAL_FLAGS | _CUBE_FLAGS)


def with_extraction_flags(command: Command) -> Command:
    return _with_flags(command, _EXTRACTION_FLAGS | _CUBE_FLAGS)


def with_data_flags(command: Command) -> Command:
    return _with_flags(command, _EXTRACTION_FLAGS | _SAMPLE_FLAGS | _CUBE_FLAGS)
