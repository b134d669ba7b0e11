"""What a map says about each leaf."""

import numpy as np

from phytospec.aliases import Array
from phytospec.measure.flags import FLAGS, counted_labels, severity_columns
from phytospec.measure.lesions import Lesions, sized
from phytospec.measure.sinks import MapInfo, MapWindow

_FLAG_SUMS = 1 + sum(FLAGS.values())


class LeafTables:
    """A sink that counts each leaf's pixels by label and by flag, and finds its lesions."""

    def __init__(self, info: MapInfo) -> None:
        self._info, self._lesions = info, Lesions(info)
        rows = info.regions.highest_number + 1
        self._by_label = np.zeros((rows, info.outputs + 1), np.intp)  # Those that count.
        self._unfamiliar = np.zeros_like(self._by_label)
        self._by_flags = np.zeros((rows, _FLAG_SUMS), np.intp)
        self._value_sums = np.zeros(rows)

    def write(self, window: MapWindow) -> None:
        self._lesions.write(window)
        # Stretches in which nothing changes are far fewer than their pixels.
        images = window.leaves, window.labels, window.flags
        is_new = np.zeros(window.labels.shape, bool)
        is_new[:, 0] = True
        for image in images:
            is_new[:, 1:] |= image[:, 1:] != image[:, :-1]
        starts = np.flatnonzero(is_new)
        lengths = np.diff(starts, append=is_new.size)
        leaf, labels, flags = (image.flat[starts].astype(np.intp) for image in images)
        odd = flags == FLAGS["unfamiliar"]
        np.add.at(self._unfamiliar, (leaf[odd], labels[odd]), lengths[odd])
        labels = counted_labels(labels, flags, self._info.severity, self._info.outputs)
        np.add.at(self._by_label.ravel(), leaf * self._by_label.shape[1] + labels, lengths)
        np.add.at(self._by_flags.ravel(), leaf * _FLAG_SUMS + flags, lengths)
        if self._info.classes is None:
            sums = np.add.reduceat(window.values.ravel(), starts, dtype=np.float64)
            # One by one, so that the windows do not change the rounding.
            np.add.at(self._value_sums, leaf, np.where(labels, sums, 0))

    def tables(self) -> dict[str, dict[str, Array]]:
        """The columns of each, by its name."""
        lesions = self._lesions.table()
        taken_in = lesions.pop("doubtful")
        return {"leaves": self._leaves(lesions, taken_in), "lesions": lesions}

    @np.errstate(invalid="ignore")
    def _leaves(self, lesions: dict[str, Array], taken_in: Array) -> dict[str, Array]:
        regions, classes, severity, pixel_mm, *_ = self._info
        numbers = regions.table["leaf"]
        answered = self._by_label[numbers, 1:]
        columns = regions.table | sized("area", regions.table["area_px"], pixel_mm)
        columns["severity_percent"] = columns["lesions"] = np.full(len(numbers), np.nan)
        details: dict[str, Array] = {}
        if classes is None:
            columns["mean_value"] = self._value_sums[numbers] / answered[:, 0]
        unfamiliar, doubtful_sick = self._unfamiliar[numbers, 1:], np.zeros(len(numbers), np.intp)
        if severity.healthy:
            doubtful_sick = unfamiliar[:, severity.diseased(answered.shape[1])].sum(axis=1)
            doubtful = doubtful_sick + unfamiliar[:, severity.healthy].sum(axis=1)
            sick = answered[:, severity.diseased(answered.shape[1])].sum(axis=1)
            counted = sick + answered[:, severity.healthy].sum(axis=1)
            leaf, sizes = np.searchsorted(numbers, lesions["leaf"]), lesions["area_px"]
            count, largest = np.bincount(leaf, minlength=len(sick)), np.zeros_like(sick)
            np.maximum.at(largest, leaf, sizes)
            added = np.bincount(leaf, taken_in, len(sick)).astype(np.intp)
            sick, counted = sick + added, counted + added
            details = severity_columns(sick, counted, doubtful, doubtful_sick + added)
            columns |= {"severity_percent": details.pop("severity_percent"), "lesions": count}
            details |= {"diseased_px": sick, "counted_px": counted}
            details |= {"doubtful_px": doubtful, "doubtful_diseased_px": doubtful_sick + added}
            details |= sized("mean_lesion", np.bincount(leaf, sizes, len(sick)) / count, pixel_mm)
            details |= sized("largest_lesion", largest, pixel_mm)
        for index, name in enumerate([] if classes is None else classes):
            columns[f"share_{name}_percent"] = 100 * answered[:, index] / answered.sum(axis=1)
        by_flags = self._by_flags[numbers]
        flagged = {
            f"{name}_px": by_flags[:, np.arange(_FLAG_SUMS) & bits > 0].sum(axis=1)
            for name, bits in {"flagged": sum(FLAGS.values()), **FLAGS}.items()
        }
        no_data = self._by_label[numbers, 0] - flagged["flagged_px"] + doubtful_sick
        centres = dict(
            zip(
                ("line_px", "sample_px"),
                regions.extents.centres[numbers - 1].T.round(1),
                strict=True,
            )
        )
        return columns | {"no_data_px": no_data} | flagged | details | centres
