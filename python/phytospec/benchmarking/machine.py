"""What a timing depends on: the processor, the threads, and the libraries' versions."""

import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from phytospec import _core
from phytospec.engine.backends import has_gpu
from phytospec.threads import get_threads

_LIBRARIES = "phytospec", "numpy", "pandas", "scikit-learn", "jax"


def _processor() -> str:
    """On Linux, `platform` knows only the architecture."""
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8")):
            return model[1]
    return platform.processor() or platform.machine()


def _version(library: str) -> str | None:
    try:
        return version(library)
    except PackageNotFoundError:
        return None


def describe_machine(more_libraries: Iterable[str] = ()) -> dict[str, Any]:
    """It names neither the host nor the user, so that results can be shared."""
    return {
        "processor": _processor(),
        "system": platform.system(),
        "instruction_set": _core.instruction_set(),
        "threads": get_threads(),
        "gpu": has_gpu(),
        "python": platform.python_version(),
        **{library: _version(library) for library in (*_LIBRARIES, *more_libraries)},
    }


def machine_line(machine: dict[str, Any]) -> str:
    threads = "1 thread" if machine["threads"] == 1 else f"{machine['threads']} threads"
    parts = [machine["processor"], machine["instruction_set"], threads]
    return ", ".join([*parts, "with a GPU"] if machine["gpu"] else parts)
