"""Making a dataclass from a file's values, once they are known to fit its annotations."""

from math import isfinite
from typing import Any, get_origin

import msgspec
import numpy as np

_MOST = 1 << 24  # No size, count or index in a model is larger.


def _already_made(hint: Any, value: Any) -> Any:
    """For arrays and stages. msgspec checks their class afterwards."""
    if get_origin(hint) is np.ndarray:
        kinds = "iu" if "int" in repr(hint) else "iuf"
        if value.ndim == 0 or value.dtype.kind not in kinds:
            raise ValueError(f"an array has the wrong type, {value.dtype}")
    return value


def _is_in_range(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_in_range, value))
    return (
        0 <= value <= _MOST if type(value) is int else type(value) is not float or isfinite(value)
    )


def built[Kind](kind: type[Kind], fields: dict[str, Any]) -> Kind:
    made = msgspec.convert(fields, kind, dec_hook=_already_made)
    for name in fields.keys() - {"classes", "curves"}:  # Those are the user's numbers.
        if not _is_in_range(getattr(made, name)):
            raise ValueError(f"{kind.__name__} cannot have this {name}")
    return made
