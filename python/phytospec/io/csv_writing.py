"""Writing tables, with users' text kept as text."""

from pathlib import Path

import numpy as np
import pandas as pd

from phytospec.aliases import Floats
from phytospec.io.atomic import replacing
from phytospec.io.cells import as_text
from phytospec.progress import track

_ROW_END = "\x1e\r\n"  # Unlike a line break, it does not occur inside cells.
_CELLS_PER_WRITE = 1 << 20


def _number_rows(numbers: Floats) -> list[str]:
    """Each value's shortest exact text. orjson writes it over ten times as fast as pandas."""
    import orjson

    text = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace("null", "NaN").split("],[")


def csv_header(headings: list[str]) -> str:
    return pd.DataFrame(columns=list(map(as_text, headings))).to_csv(
        index=False, lineterminator="\n"
    )


def write_csv(path: Path, table: pd.DataFrame, numbers: pd.DataFrame | None = None) -> None:
    """Write `table`, and to its right the many float columns of `numbers`."""
    safe = table.copy(deep=False)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(as_text)
    headings = [*safe.columns, *([] if numbers is None else numbers.columns)]
    step = max(1, _CELLS_PER_WRITE // len(headings))
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.write(csv_header(headings))
        for start in track(range(0, len(safe), step), "Writing rows"):
            rows = slice(start, start + step)
            parts = []
            if safe.shape[1]:
                text = safe.iloc[rows].to_csv(index=False, header=False, lineterminator=_ROW_END)
                parts.append(text.split(_ROW_END)[:-1])
            if numbers is not None:
                parts.append(_number_rows(numbers.iloc[rows].to_numpy()))
            file.writelines(",".join(row) + "\n" for row in zip(*parts, strict=True))
