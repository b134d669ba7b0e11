"""One look at a table, a cube or a whole study, in bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import DataSource, Floats, Indices, Mask
from phytospec.data.capture import Capture
from phytospec.data.columns import TIME_COLUMNS, TREATMENT_COLUMNS, beside
from phytospec.data.layout import as_key
from phytospec.data.spectra import Spectra, join_spectra
from phytospec.data.study import Study
from phytospec.datasets.common_bands import on_common_bands
from phytospec.datasets.inputs import as_list, as_study, read_unless_cubes
from phytospec.datasets.pixel_noise import COLUMN as NOISE_COLUMN
from phytospec.datasets.schedule import present
from phytospec.diagnostics import first_few, merging_warnings
from phytospec.exploring import checks
from phytospec.exploring.components import Clusters, Components, PixelSample, whole_rows
from phytospec.options.declaring import takes
from phytospec.options.training import ExploreOptions
from phytospec.segment.places import leaves_of
from phytospec.threads import map_on_threads

_MOST_PIXELS, _MOST_VALUES, _FEWEST_PIXELS = 60_000, 20_000_000, 8
_MOST_GROUPS, _MOST_COLUMNS = 12, 4
_OUTLYING = 5  # Robust standard deviations.


class _Looked(NamedTuple):
    pixels: Spectra
    steps: Spectra
    means: Spectra
    checks: dict[str, Any]
    white: Floats | None


@dataclass(frozen=True, eq=False, repr=False)
class Exploration:
    """A first look at some data. It is made by `explore`.

    Attributes
    ----------
    pca, mnf : Components
        Principal components, and minimum noise fractions. For a table, ``mnf`` is None.
    clusters : Clusters
        Groups of similar spectra.
    rows : Spectra
        The table itself, or the mean of each cube or place. For a single cube, some of its pixels.
    scores : DataFrame
        For each of ``rows``: its columns, ``PC1`` and so on, its ``cluster``, and whether it is an
        ``outlier``.
    groups : DataFrame
        Each group's mean in each band, and its difference from the controls' mean.
    bands, cubes : DataFrame
        The checks of each band, and of each cube. For a table, ``cubes`` is None.
    findings : list of str
        What stands out, in sentences.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> found = ps.explore(sheet)
    >>> found.scores[["plant", "PC1", "cluster", "outlier"]].shape
    (4, 4)
    """

    pca: Components
    mnf: Components | None
    clusters: Clusters
    rows: Spectra
    scores: pd.DataFrame
    columns: list[str]  # Those that group the rows.
    groups: pd.DataFrame
    bands: pd.DataFrame
    cubes: pd.DataFrame | None
    findings: list[str]
    study: Study | None
    files: tuple[Path, ...]

    def __repr__(self) -> str:
        return f"<Exploration of {len(self.rows):,} rows: {' '.join(self.findings)}>"


def _look(study: Study, capture: Capture, options: ExploreOptions) -> _Looked | None:
    cube = study.open(capture)
    regions = leaves_of(capture, cube, options.mask)
    if regions.is_empty:
        regions.warn_if_empty(cube)
        return None
    most = max(_FEWEST_PIXELS, min(_MOST_PIXELS, _MOST_VALUES // cube.shape[2]) // len(study))
    sample = PixelSample.of(cube, regions, most, True)
    totals = np.zeros((2, max(1, regions.places), cube.shape[2]))
    for at in regions.windows:
        areas = regions.placed(at) if regions.places else regions.mask_of(at)
        cube.pixels.take_lines(at).add_areas(areas.astype(np.int32), totals)
    seen = np.flatnonzero(totals[1].any(axis=1))
    with np.errstate(invalid="ignore"):
        means = capture.describe(totals[0, seen] / totals[1, seen], cube, {}, seen + 1)
    places = dict(zip(("line_px", "sample_px"), sample.places.T, strict=True))
    pixels = Spectra(sample.values, cube.band_centres, places if len(study) == 1 else None)
    found, white = checks.check_capture(capture, cube)
    return _Looked(
        pixels,
        Spectra(sample.steps, cube.band_centres),
        means,
        {"cube": capture.name, **found},
        white,
    )


def _grouping_columns(meta: pd.DataFrame) -> list[str]:
    usual = present(meta, ["label", *TREATMENT_COLUMNS, *TIME_COLUMNS])
    counts = meta.nunique() * (meta.columns != "cube")
    others = [
        name
        for name in meta.columns
        if 2 * counts[name] <= len(meta) and counts[name] <= _MOST_GROUPS
    ]
    return [name for name in dict.fromkeys([*usual, *others]) if counts[name] > 1]


def _controls(rows: Spectra, given: str | None) -> tuple[str, Mask] | None:
    if given is None:
        return None
    name, is_given, value = given.partition("=")
    if not is_given:
        raise ValueError(f"controls is COLUMN=VALUE, such as treatment=mock, and not {given!r}.")
    cells = rows.column(name)
    if not (is_control := cells.map(as_key) == as_key(value)).any():
        raise ValueError(
            f"No row has {given}. The values are {first_few(map(str, cells.unique()))}."
        )
    return str(cells.name), is_control.to_numpy()


def _group_means(
    rows: Spectra, names: Floats, columns: list[str], controls: tuple[str, Mask] | None
) -> Iterator[pd.DataFrame]:
    """Without controls, each group is compared with the mean of all."""
    values = pd.DataFrame(rows.values, dtype=np.float64)
    for column in columns:
        if rows.meta[column].nunique() <= 4 * _MOST_GROUPS:
            base = values[controls[1]] if controls and controls[0] == column else values
            for value, own in values.groupby(rows.meta[column]):
                facts = {"column": column, "value": str(value), "rows": len(own), "band": names}
                facts |= {"against": "all" if base is values else "controls"}
                yield pd.DataFrame(
                    facts
                    | {"mean": own.mean(), "sd": own.std(), "difference": own.mean() - base.mean()}
                )


def _outlying(rows: Floats, known: Indices, usual: Mask) -> Floats:
    """How far each row lies from the `usual` ones, within their main axes or off them."""
    own = rows[usual][:: 1 + usual.sum() // 5000]
    distances = np.zeros(len(rows))
    if len(own) < 8:
        return distances
    # The farthest rows would turn an axis towards themselves.
    gaps = np.linalg.norm(own[:, known] - np.median(own[:, known], axis=0), axis=1)
    axes = Components.of(own[gaps <= np.quantile(gaps, 0.9)], known)
    kept = min(3, len(own) // 8, len(known) - 1)
    scores = axes.transform(rows)[:, :kept]
    rest = np.linalg.norm((rows - axes.mean - scores @ axes.loadings[:kept])[:, known], axis=1)
    for at, each in enumerate([np.cbrt(rest), *scores.T]):
        middle = np.nanmedian(each[usual])
        spread = 1.48 * np.nanmedian(np.abs(each[usual] - middle)) or np.inf
        distances = np.fmax(distances, (np.abs(each - middle) if at else each - middle) / spread)
    return distances


def _findings(
    pca: Components, scores: pd.DataFrame, columns: list[str], are_pixels: bool
) -> Iterator[str]:
    shares = pca.shares[:3]
    yield f"The first {len(shares)} principal components hold {shares.sum():.1%} of the variance."
    explained = {}
    for column in columns:
        if 2 * scores[column].nunique() <= len(scores):
            own = scores.filter(regex=r"^PC[1-3]$")
            within = (own - own.groupby(scores[column]).transform("mean")).pow(2).sum()
            explained[column] = 1 - within / own.var() / (
                scores[column].count() - scores[column].nunique()
            )
    for column, parts in explained.items():
        if parts.max() > 0.3:
            yield f"{column} accounts for {parts.max():.0%} of {parts.idxmax()}."
    if are_pixels:
        yield f"{scores['outlier'].mean():.1%} of the pixels are outliers."
    elif count := scores["outlier"].sum():
        names = (
            scores["cube"]
            if "cube" in scores
            else "row " + (scores.index.to_series() + 1).astype(str)
        )
        worst = scores["distance"].nlargest(count).index
        some = first_few(dict.fromkeys(names[worst]))
        yield f"{count:,} of {len(scores):,} rows are outliers: {some}."


@takes(ExploreOptions)
@merging_warnings()
def explore(data: DataSource, options: ExploreOptions) -> Exploration:
    """Take a first look at spectra or cubes. It needs no labels.

    Of cubes, it learns from up to 60,000 of the leaves' pixels, and checks every capture.

    Parameters
    ----------
    data : Spectra, Cube, Study, DataFrame, path or a list of them
        A path is a table of spectra, a spectrometer's file, a cube, a study sheet or a folder.

    Returns
    -------
    Exploration
        Components, clusters, group means, outliers and checks.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> found = ps.explore(sheet, controls="treatment=control")
    >>> found.pca.loadings.shape
    (10, 20)
    """
    sources, study, cubes, steps = as_list(data), None, None, None
    rows = sample = read_unless_cubes(sources, None, options.wavelengths)
    if rows is None or sample is None:
        study = whole = as_study(sources, options)
        looks = map_on_threads(
            lambda each: _look(whole, each, options), study.captures, "Looking", 4
        )
        if not (looked := list(filter(None, looks))):
            raise ValueError("No cube has a leaf. Give mask='none' to look at every pixel.")
        sample, differences, rows = (
            join_spectra(on_common_bands(list(parts)))
            for parts in zip(
                *((each.pixels, each.steps, each.means) for each in looked), strict=True
            )
        )
        rows, steps = rows if len(rows) > 1 else sample, differences.values
        cubes = pd.DataFrame(each.checks for each in looked)
        cubes["white_change_percent"] = checks.white_drift([each.white for each in looked])
    rng = np.random.default_rng(options.seed)
    x = (
        sample.values
        if len(sample) <= 2 * _MOST_PIXELS
        else rng.choice(sample.values, _MOST_PIXELS, False)
    )
    x, known, steps = whole_rows(x, steps)

    pca = Components.of(x, known)
    mnf = Components.of(x, known, steps) if steps is not None else None
    clusters, controls = (
        Clusters.of(x, pca, options.clusters, options.seed),
        _controls(rows, options.controls),
    )
    meta = rows.meta.drop(columns=NOISE_COLUMN, errors="ignore")
    columns = list(dict.fromkeys([*(controls or ())[:1], *_grouping_columns(meta)]))[:_MOST_COLUMNS]
    ours = pd.DataFrame(pca.transform(rows.values)).rename(columns=lambda at: f"PC{at + 1}")
    is_usual = np.isfinite(rows.values[:, known].sum(axis=1)) & (controls[1] if controls else True)
    ours = ours.assign(
        cluster=clusters.labels(rows.values), distance=_outlying(rows.values, known, is_usual)
    )
    scores = beside(meta, ours.assign(outlier=ours["distance"] > _OUTLYING))
    columns = [name for name in columns if name not in ours]
    names = np.arange(1.0, rows.bands + 1) if rows.wavelengths is None else rows.wavelengths
    bands = checks.band_table(x, steps, known, names)
    groups = pd.concat(
        [pd.DataFrame(), *_group_means(rows, names, columns, controls)], ignore_index=True
    )
    findings = [
        *checks.faults(bands, cubes),
        *_findings(pca, scores, columns, study is not None and rows is sample),
    ]
    files = (*rows.files, *(study.paths if study else ()))
    return Exploration(
        pca, mnf, clusters, rows, scores, columns, groups, bands, cubes, findings, study, files
    )
