"""The end of a report: its methods, and what is needed to repeat it."""

import os
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from phytospec import __version__, _core
from phytospec.io.atomic import file_digest
from phytospec.report import page
from phytospec.threads import map_on_threads

_LIBRARIES = "numpy", "scipy", "scikit-learn", "pandas", "jax", "flax", "optax"


def closing(methods: str, seed: int, inputs: Iterable[Path]) -> list[str]:
    """Files are named from their common folder, since a report is often passed on."""
    package = Path(__file__).parent.parent
    found = dict.fromkeys(path.absolute() for path in inputs)
    files = [path for path in found if path.is_file() and not path.is_relative_to(package)]
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    parts = [
        page.heading("Methods"),
        page.paragraph(methods),
        page.heading("To reproduce it"),
        page.paragraph(
            f"Seed {seed}. Versions: phytospec {__version__} ({_core.instruction_set()}), "
            f"Python {platform.python_version()}, {libraries}."
        ),
    ]
    if files:
        root = os.path.commonpath([path.parent for path in files])
        names = [path.relative_to(root).as_posix() for path in files]
        digests = list(map_on_threads(file_digest, files, "Hashing inputs"))
        parts.append(page.table(pd.DataFrame({"input": names, "SHA-256": digests})))
    return parts
