"""What is kept of each finished cube, so that a later run can skip it."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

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
    found = ((os.path.realpath(path), path.stat()) for path in files if path.is_file())
    return tuple((path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found)


def digest(*facts: Any) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def write_record(path: Path, key: str, result: CubeResult, outputs: Iterable[Path]) -> None:
    """Call it last: a record says that the `outputs` beside its folder are whole."""
    columns = [(name, *column) for name, each in result.tables.items() for column in each.items()]
    facts = {
        "key": key,
        "sizes": {output.name: output.stat().st_size for output in outputs},
        "warnings": result.warnings,
        "columns": [(name, title, each.dtype.str, each.shape) for name, title, each in columns],
    }
    contents = [column[2].tobytes() for column in columns]
    with replacing(path) as temporary:
        temporary.write_bytes(msgspec.msgpack.encode([json.dumps(facts), contents]))


def read_record(path: Path, key: str) -> CubeResult | None:
    """None unless the same work was finished, and its files are still there."""
    try:
        text, contents = msgspec.msgpack.decode(path.read_bytes(), type=tuple[str, list[bytearray]])
        facts = json.loads(text)
        sizes = {name: (path.parent.parent / name).stat().st_size for name in facts["sizes"]}
        if (facts["key"], facts["sizes"]) != (key, sizes):
            return None
        result = CubeResult({}, facts["warnings"], None, True)
        for (table, column, dtype, shape), content in zip(facts["columns"], contents, strict=True):
            values = np.frombuffer(content, dtype).reshape(shape)
            result.tables.setdefault(table, {})[column] = values
    except (OSError, ValueError, KeyError, TypeError, msgspec.DecodeError):
        return None
    return result
