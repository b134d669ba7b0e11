"""What is kept of each finished cube, so that a later run can skip it."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from phytospec.aliases import Array
from phytospec.io.atomic import replacing

FOLDER = ".finished"


@dataclass
class CubeResult:
    """What became of a cube. Without an error, it has no `tables` if it has no leaf."""

    tables: dict[str, dict[str, Array]] = field(default_factory=dict)  # Each as its columns.
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    was_finished: bool = False


def stamps(files: Iterable[Path]) -> tuple[tuple[str, int, int, int], ...]:
    """They change if a file does. A copy can keep the old modification time, but not the other."""
    found = ((path.resolve(), path.stat()) for path in files if path.is_file())
    return tuple((str(path), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found)


def digest(*facts: Any) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def write_record(path: Path, key: str, result: CubeResult, outputs: Iterable[Path]) -> None:
    """Call it last: a record says that the `outputs` beside its folder are whole."""
    columns = [(name, *column) for name, each in result.tables.items() for column in each.items()]
    facts = {
        "key": key,
        "sizes": {output.name: output.stat().st_size for output in outputs},
        "warnings": result.warnings,
        "columns": [column[:2] for column in columns],
    }
    arrays = {str(at): np.ascontiguousarray(column[2]) for at, column in enumerate(columns)}
    arrays["facts"] = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.numpy.save(arrays))


def read_record(path: Path, key: str) -> CubeResult | None:
    """None unless the same work was finished, and its files are still there."""
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
        facts = json.loads(arrays["facts"].tobytes())
        sizes = {name: (path.parent.parent / name).stat().st_size for name in facts["sizes"]}
        if (facts["key"], facts["sizes"]) != (key, sizes):
            return None
        result = CubeResult({}, facts["warnings"], None, True)
        for at, (table, column) in enumerate(facts["columns"]):
            result.tables.setdefault(table, {})[column] = arrays[str(at)]
    except (OSError, ValueError, KeyError, safetensors.SafetensorError):
        return None
    return result
