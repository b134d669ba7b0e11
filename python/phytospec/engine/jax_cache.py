"""Keeping compiled programs from one run to the next."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import jax

_MOST_BYTES = 1 << 29


def _prune(folder: Path) -> None:
    """JAX's own limit needs a lock file, which the shared disks of clusters often refuse."""
    files = [(path.stat(), path) for path in folder.iterdir()]
    total = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        total += status.st_size
        if total > _MOST_BYTES:
            path.unlink()


@cache
def keep_compiled_programs() -> None:
    """Turn on JAX's cache, in the user's own cache folder, unless it is set or turned off."""
    settings = jax.config.values
    if settings["jax_compilation_cache_dir"] or not settings["jax_enable_compilation_cache"]:
        return
    with suppress(OSError, RuntimeError):  # Without a home to write in, every run compiles.
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder = caches / "phytospec" / "compiled"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        _prune(folder)
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
