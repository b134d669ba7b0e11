"""Making a dataclass from a file's values, once they are known to fit its annotations."""

from functools import cache
from math import isfinite
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

Kind = TypeVar("Kind")

_MOST = 1 << 24  # No size, count or index in a model is larger.
_hints = cache(get_type_hints)


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin in (list, tuple):
        if not isinstance(value, list | tuple):
            return False
        each = parts[:1] * len(value) if origin is list or parts[-1] is ... else parts
        return len(each) == len(value) and all(map(_fits, value, each))
    if origin is dict:
        return isinstance(value, dict) and all(_fits(item, parts[1]) for item in value.values())
    if hint is int:
        return type(value) is int and 0 <= value <= _MOST
    if hint is float:
        return type(value) in (int, float) and abs(value) < 1e308 and isfinite(value)
    if "ndarray" in repr(hint).lower():
        kinds = "iu" if "int" in repr(parts[-1]) else "iuf"
        return isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype.kind in kinds
    return not isinstance(origin, type) or hint is Any or isinstance(value, origin)


def built(kind: type[Kind], fields: dict[str, Any]) -> Kind:
    for name, value in fields.items():
        if not _fits(value, _hints(kind)[name]):  # type: ignore[arg-type]
            raise ValueError(f"{kind.__name__} cannot have this {name}")
    return kind(**fields)
