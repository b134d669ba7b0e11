"""A folder of results: a page, and each of its tables and figures as a file of its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from phytospec.io.atomic import ProtectedFiles, replacing
from phytospec.io.csv_writing import write_csv
from phytospec.io.ownership import OutputFolder, output_folder
from phytospec.io.text import listed
from phytospec.report import page

_DPI = 130


class Folder:
    """`figures` are the formats that each figure is saved in. No file may be one of `inputs`."""

    def __init__(
        self, output: OutputFolder, inputs: Iterable[Path], figures: str | Iterable[str] | None
    ) -> None:
        self.path, self._output, self._inputs = output.path, output, ProtectedFiles(inputs)
        self._formats = ["png"]
        if figures:
            from phytospec.figures.canvas import check_format  # Matplotlib is slow to load.

            self._formats = [check_format(kind) for kind in listed(figures)]
        self._used: set[str] = set()
        self.parts: list[str] = []
        self.written: list[Path] = []

    def reserve(self, names: Sequence[str]) -> None:
        """Refuse now, and not after hours of work."""
        self._inputs.refuse(self.path / name for name in names)
        self._output.refuse_foreign(names)

    def claim(self, names: Sequence[str]) -> None:
        """For files that are about to be written."""
        self._inputs.refuse(self.path / name for name in names)
        self._output.claim(names)

    def file(self, name: str) -> Path:
        self.claim([name])
        self.written.append(self.path / name)
        return self.path / name

    def retire_stale(self, maps: Iterable[str] = ()) -> list[str]:
        """Clear away what earlier runs wrote, and this one has not, besides its `maps`.

        Tables and figures are deleted. Anything else is kept apart, and its names are returned.
        """
        current = [*maps, *(path.relative_to(self.path).as_posix() for path in self.written)]
        kept = []
        for name in self._output.stale(current):
            if not self._inputs.holds(self.path / name):
                keep = not name.startswith(("tables/", "figures/"))
                self._output.retire(name, keep)
                kept += [name] * keep
        return kept

    def heading(self, text: str, level: int = 2) -> None:
        self.parts.append(page.heading(text, level))

    def say(self, text: str) -> None:
        self.parts.append(page.paragraph(text))

    def table(
        self, name: str, table: pd.DataFrame, number_format: str, shown: pd.DataFrame | None = None
    ) -> None:
        write_csv(self.file(f"tables/{name}.csv"), table)
        shown = table if shown is None else shown
        self.parts.append(page.table(shown.rename(columns=page.as_title), number_format))

    def figure(self, name: str, axes: Any, caption: str) -> None:
        from phytospec.figures.canvas import rendered

        stem = re.sub(r"[^\w]+", "-", name.lower()).strip("-")[:80]
        while stem in self._used:
            stem += "-again"
        self._used.add(stem)
        shown = rendered(axes, "png", _DPI)
        for kind in self._formats:
            with replacing(self.file(f"figures/{stem}.{kind}")) as temporary:
                temporary.write_bytes(shown if kind == "png" else rendered(axes, kind, 300))
        self.parts.append(page.figure(shown, caption))

    def finish(self, title: str) -> None:
        page.write_page(self.file("report.html"), title, self.parts)


@contextmanager
def results_folder(
    path: Path, command: str, inputs: Iterable[Path], figures: str | Iterable[str] | None
) -> Iterator[Folder]:
    with output_folder(path, command) as output:
        yield Folder(output, inputs, figures)
