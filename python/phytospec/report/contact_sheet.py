"""Small pictures of single leaves: the doubtful ones, and then the range of severities."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from phytospec.aliases import Array
from phytospec.io.images import png_bytes
from phytospec.report import colours, page
from phytospec.report.folder import Folder

_MOST_SHOWN, _MOST_DOUBTFUL, _SIDE = 24, 12, 128
_MUCH_FLAGGED, _ODD_AREA = 0.1, 1.6


def _doubts(leaves: pd.DataFrame, plant: list[str]) -> "pd.Series[str]":
    """Why each leaf deserves a look, or else nothing."""
    reasons = {}
    if "doubtful_px" in leaves:
        reasons["severity in doubt"] = leaves["severity_percent"].isna()
    if "position" in leaves and leaves["position"].notna().any():
        reasons["no position"] = leaves["position"].isna()
        if keys := [name for name in dict.fromkeys([*plant, "position"]) if name in leaves]:
            usual = leaves.groupby(keys)["area_px"].transform("median")
            is_odd = np.abs(np.log(leaves["area_px"] / usual)) > np.log(_ODD_AREA)
            reasons["area unlike its other days"] = is_odd & bool(plant)
    reasons["much is flagged"] = leaves["flagged_px"] > _MUCH_FLAGGED * leaves["area_px"]
    return pd.Series(np.select(list(reasons.values()), list(reasons), ""), leaves.index)


def _spread(rows: pd.Index, count: int) -> pd.Index:
    return rows[np.unique(np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int))]


@lru_cache(maxsize=1)
def _opened(path: Path, _: int) -> Image.Image:
    with Image.open(path) as picture:
        return picture.convert("RGB")


def _tile(picture: Path, box: Array) -> bytes:
    top, left, bottom, right = box.tolist()
    whole = _opened(picture, picture.stat().st_mtime_ns)
    part = whole.crop((left - 2, top - 2, right + 2, bottom + 2))
    tile = ImageOps.pad(part, (_SIDE, _SIDE), Image.Resampling.BICUBIC, colours.BACKGROUND)
    return png_bytes(tile.quantize(64, Image.Quantize.FASTOCTREE))


def write_contact_sheet(
    folder: Folder,
    leaves: pd.DataFrame,
    pictures: Sequence[tuple[Path, Array]],
    named_by: list[str],
    plant: list[str],
) -> None:
    """`pictures` are the mapped cubes', each with its leaves' boxes there."""
    owners = np.repeat(np.arange(len(pictures)), [len(boxes) for _, boxes in pictures])
    boxes, leaves = np.vstack([boxes for _, boxes in pictures]), leaves[leaves["area_px"] > 0]
    doubts = _doubts(leaves, plant)
    doubtful = _spread(
        doubts[doubts != ""].sort_values(kind="stable", ascending=False).index, _MOST_DOUBTFUL
    )
    others = leaves["severity_percent"][doubts == ""].sort_values(ascending=False, kind="stable")
    tiles = []
    for row in [*doubtful, *_spread(others.index, _MOST_SHOWN - len(doubtful))]:
        leaf = leaves.loc[row]
        severity = "" if pd.isna(leaf["severity_percent"]) else f"{leaf['severity_percent']:.1f}%"
        facts = [f"{name} {leaf[name]}" for name in named_by if pd.notna(leaf.get(name))]
        place = leaf.get("position")
        where = f"{Path(leaf['cube']).stem}, {f'leaf {leaf.leaf}' if pd.isna(place) else place}"
        picture = pictures[owners[row]][0]
        lead = (
            f"{severity} ({doubts[row]})" if severity and doubts[row] else severity or doubts[row]
        )
        tiles.append(
            page.tile(
                _tile(picture, boxes[row]), picture.name, lead, [where, *facts], bool(doubts[row])
            )
        )
    count = int((doubts != "").sum())
    folder.say(
        (f"{count:,} of {len(leaves):,} leaves deserve a look, and come first. " if count else "")
        + "These span the severities, from the highest down. Lesions are outlined in orange. "
        "Click a leaf for its whole map."
    )
    folder.parts.append(page.sheet(tiles))
