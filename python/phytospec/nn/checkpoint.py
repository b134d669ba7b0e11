"""An unfinished training on disk, so that it can go on after an interruption."""

import json
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from phytospec.io.atomic import replacing

_SECONDS_BETWEEN = 10.0
_MOST_TIME_SPENT = 0.03  # Large networks are saved less often.


class Checkpoint:
    """A file in `folder`, named by a digest of the data and settings, so no other job opens it."""

    def __init__(self, folder: Path, digest: str) -> None:
        self._path = folder / f"{digest}.training"
        self._due = time.monotonic() + _SECONDS_BETWEEN

    def load(self, like: Any) -> tuple[Any, dict[str, Any]] | None:
        """The arrays, in the structure of `like`, and the notes; or None if there is no file."""
        if not self._path.is_file():
            return None
        structure: Any = jax.tree.structure(like)
        try:
            with safe_open(self._path, "numpy") as file:
                leaves = [file.get_tensor(str(index)) for index in range(structure.num_leaves)]
                return structure.unflatten(leaves), json.loads(file.metadata()["notes"])
        except SafetensorError as error:
            raise ValueError(f"{self._path} is damaged. Delete it to start again.") from error

    def save_if_due(self, arrays: Any, notes: dict[str, Any]) -> None:
        if time.monotonic() < self._due:
            return
        leaves = {str(i): np.asarray(leaf) for i, leaf in enumerate(jax.tree.leaves(arrays))}
        start = time.monotonic()
        with replacing(self._path) as temporary:
            save_file(leaves, temporary, {"notes": json.dumps(notes)})
        self._due = start + max(_SECONDS_BETWEEN, (time.monotonic() - start) / _MOST_TIME_SPENT)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
