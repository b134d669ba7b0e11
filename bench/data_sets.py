"""A folder of data sets, as its `data_sets.toml` describes them, and their fixed splits."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
import pandas as pd

import phytospec as ps
from phytospec.data.labels import read_labels

DATA = Path(__file__).resolve().parents[2] / "shared/data"
DESCRIPTION = "data_sets.toml"
UNLABELLED, BACKGROUND, HEALTHY, LESION = range(4)

type Count = Annotated[int, msgspec.Meta(gt=0)]


class TableSet(msgspec.Struct, forbid_unknown_fields=True):
    data: Path
    target: str
    group: str
    where: dict[str, str | int | float] = {}
    labels: Path | None = None
    tile_px: Count | None = None
    task: Literal["classify", "regress"] | None = None

    def read(self):
        spectra = ps.extract(self.data, self.labels) if self.labels else ps.read_spectra(self.data)
        for column, value in self.where.items():
            is_wanted = (spectra.column(column) == value).to_numpy()
            if not is_wanted.any():
                raise ValueError(f"No row of {self.data} has {column} = {value!r}.")
            spectra = spectra[is_wanted]
        if self.tile_px:
            down, across = (spectra.column(f"{s}_px") // self.tile_px for s in ("line", "sample"))
            spectra.meta["tile"] = down * (across.max() + 1) + across
        return spectra


class ImageSet(msgspec.Struct, forbid_unknown_fields=True):
    data: Path
    target: str | int
    group: str | None = None
    masks: str | None = None
    training: Count | None = None  # By default, half of the groups.
    test: Count | None = None  # By default, all the others.

    def _column(self, capture, name):
        if pd.isna(cell := capture.columns.get(name)):
            raise ValueError(f"{self.data} gives no {name!r} for {capture.name}.")
        return cell

    def _with_mask(self, capture):
        """Other columns are left out, so that no contender learns from them."""
        settings = dict(capture.settings)
        if self.masks:
            settings["labels"] = self.data.parent / self._column(capture, self.masks)
        if "labels" not in settings:
            raise ValueError(f"{self.data} gives no labels for {capture.name}.")
        columns = {self.group: self._column(capture, self.group)} if self.group else {}
        return replace(capture, settings=settings, columns=columns, drawn=None)

    def split(self):
        """The training and test studies. Groups come in the order of a permutation of seed 0."""
        study = ps.Study(map(self._with_mask, ps.read_study(self.data)))
        group = pd.factorize(study.meta[self.group])[0] if self.group else np.arange(len(study))
        order = np.random.default_rng(0).permutation(group.max() + 1)
        count = self.training or len(order) // 2
        if not 0 < count < len(order):
            raise ValueError(f"{self.data} has too few groups to train and test: {len(order)}.")
        sides = order[:count], order[count:][: self.test]
        return [study[np.concatenate([np.flatnonzero(group == g) for g in s])] for s in sides]

    def classes(self, study, capture):
        """A capture's label image, and the role and name of each of its values."""
        labels = read_labels(capture.settings["labels"], study.open(capture))
        image = labels.image[:]
        values = np.unique(image[image > 0]).tolist()
        names = {value: labels.names.get(value, str(value)) for value in values}
        roles = {"background": BACKGROUND, str(self.target).casefold(): LESION}
        return image, {v: (roles.get(name.casefold(), HEALTHY), name) for v, name in names.items()}

    def names(self, study, role):
        """Of the study's classes that have this role."""
        classes = (each for capture in study for each in self.classes(study, capture)[1].values())
        return sorted({name for own, name in classes if own == role})

    def mask(self, study, capture):
        """With the values UNLABELLED, BACKGROUND, HEALTHY and LESION."""
        image, classes = self.classes(study, capture)
        mask = np.full(image.shape, UNLABELLED, np.uint8)
        for value, (role, _) in classes.items():
            mask[image == value] = role
        return mask


class DataSets(msgspec.Struct, forbid_unknown_fields=True):
    tables: dict[str, TableSet] = {}
    images: dict[str, ImageSet] = {}


def read_data_sets(folder=DATA):
    is_shared = folder.resolve() == DATA.resolve()
    path = Path(__file__).with_name(DESCRIPTION) if is_shared else folder / DESCRIPTION
    if not path.is_file():
        raise ValueError(f"{folder} has no {DESCRIPTION}. Write one like bench/{DESCRIPTION}.")
    try:
        text = path.read_text("utf-8-sig")
        return msgspec.toml.decode(text, type=DataSets, dec_hook=lambda _, name: folder / name)
    except msgspec.DecodeError as error:
        raise ValueError(f"{path}: {error}.") from None
