"""Self-contained HTML pages. Every piece of text is escaped here."""

import base64
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from phytospec import __version__
from phytospec.io.atomic import replacing


def heading(text: str, level: int = 2) -> str:
    return f"<h{level}>{escape(text)}</h{level}>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def notice(text: str) -> str:
    return f'<p class="notice">{escape(text)}</p>'


def picture(png: bytes, description: str) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img alt="{escape(description)}" src="{source}">'


def figure(png: bytes, caption: str) -> str:
    return f"<figure>{picture(png, caption)}<figcaption>{escape(caption)}</figcaption></figure>"


def linked_figure(name: str, caption: str) -> str:
    """A picture that lies beside the page."""
    address = quote(name, errors="replace")
    image = f'<a href="{address}"><img loading="lazy" alt="" src="{address}"></a>'
    return f'<figure class="small">{image}<figcaption>{escape(caption)}</figcaption></figure>'


def tile(png: bytes, link: str, lead: str, lines: Iterable[str], is_doubtful: bool) -> str:
    """A small picture that leads to a file beside the page."""
    caption = "<br>".join([f"<strong>{escape(lead)}</strong>", *map(escape, lines)])
    image = f'<a href="{quote(link, errors="replace")}">{picture(png, lead)}</a>'
    style = "doubtful" if is_doubtful else ""
    return f'<figure class="{style}">{image}<figcaption>{caption}</figcaption></figure>'


def sheet(tiles: Iterable[str]) -> str:
    return f'<div class="sheet">{"".join(tiles)}</div>'


def bullets(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"


def links(lead: str, files: Iterable[Path], folder: Path) -> str:
    items = (
        f'<a href="{quote(path.relative_to(folder).as_posix())}">{escape(path.name)}</a>'
        for path in files
    )
    return f"<p>{escape(lead)} {', '.join(items)}.</p>"


def folded(summary: str, parts: Iterable[str], style: str = "") -> str:
    inner = "\n".join(parts)
    return f'<details class="{style}"><summary>{escape(summary)}</summary>{inner}</details>'


def with_unit(column: str) -> str:
    units = {"_px": " (px)", "_mm2": " (mm²)", "_percent": " (%)", "_se": " (SE)"}
    unit = next((unit for unit in units if column.endswith(unit)), "")
    return as_title(column.removesuffix(unit)).replace("audpc", "AUDPC") + units.get(unit, "")


def as_title(column: Any) -> str:
    return str(column).replace("_", " ")


def _cell(value: Any, number_format: str) -> str:
    if pd.isna(value):
        return ""
    return escape(format(value, number_format) if isinstance(value, float) else str(value))


def table(frame: pd.DataFrame, number_format: str = ".3f") -> str:
    styles = [' class="number"' if dtype.kind in "iuf" else "" for dtype in frame.dtypes]

    def row(tag: str, values: Iterable[Any]) -> str:
        cells = zip(styles, values, strict=True)
        return (
            "<tr>"
            + "".join(
                f"<{tag}{style}>{_cell(value, number_format)}</{tag}>" for style, value in cells
            )
            + "</tr>"
        )

    body = "\n".join(row("td", values) for values in frame.itertuples(index=False))
    return f'<div class="table"><table>{row("th", frame.columns)}\n{body}</table></div>'


def write_page(path: Path, title: str, parts: Iterable[str]) -> None:
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.write(
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(title)}</title><style>{style}</style></head><body>\n"
        )
        for part in (heading(title, 1), *parts, paragraph(f"Made by phytospec {__version__}.")):
            file.write(part + "\n")
        file.write("</body></html>\n")
