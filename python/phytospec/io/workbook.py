"""Writing tables as the sheets of an XLSX workbook, with users' text kept as text."""

import io
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from phytospec.io.atomic import replacing

MOST_ROWS = 1_048_575  # Excel's limit, below the headings.


def write_workbook(path: Path, sheets: Mapping[str, pd.DataFrame]) -> None:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(1980, 1, 1)})  # Equal tables give equal files.
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for place, (heading, cells) in enumerate(table.items()):
                sheet.set_column(place, place, min(max(len(str(heading)) + 2, 10), 40))
                sheet.write_string(0, place, str(heading), bold)
                values = cells.tolist()
                for row in np.flatnonzero(cells.notna()).tolist():
                    if type(values[row]) in (int, float) and abs(values[row]) < np.inf:
                        sheet.write_number(row + 1, place, values[row])
                    else:
                        sheet.write_string(row + 1, place, str(values[row]))
    with replacing(path) as temporary:
        temporary.write_bytes(content.getvalue())
