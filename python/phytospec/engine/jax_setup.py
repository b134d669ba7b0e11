"""JAX's settings: how much of a GPU it takes, and keeping compiled programs between runs."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import jax
from jax._src.compilation_cache import decompress_executable

_MOST_BYTES = 1 << 29


def _is_whole(entry: Path) -> bool:
    try:
        decompress_executable(entry.read_bytes())
    except Exception:  # Each of JAX's compressors has its own error.
        return False
    return True


def _tidy(folder: Path) -> None:
    """Remove the oldest entries, and damaged ones, which JAX would never replace.

    JAX's own limit needs a lock file, which the shared disks of clusters often refuse.
    """
    stamp = folder.with_suffix(".checked")
    checked = stamp.stat().st_mtime if stamp.exists() else 0
    stamp.touch()
    files = [(path.stat(), path) for path in folder.iterdir() if path.is_file()]
    total = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        total += status.st_size
        if total > _MOST_BYTES or (status.st_mtime >= checked and not _is_whole(path)):
            path.unlink(missing_ok=True)


def _keep_compiled_programs() -> None:
    """Turn on JAX's cache, in the user's own cache folder, unless it is set or turned off."""
    settings = jax.config.values
    if settings["jax_compilation_cache_dir"] or not settings["jax_enable_compilation_cache"]:
        return
    with suppress(OSError, RuntimeError):  # Without a home to write in, every run compiles.
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder = caches / "phytospec" / "compiled"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        _tidy(folder)
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


@cache
def set_up_jax() -> None:
    """Call it before JAX is asked for a device."""
    # JAX would take three quarters of a GPU's memory, and leave none for a second process.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    _keep_compiled_programs()
