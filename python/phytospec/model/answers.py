"""From a plan's outputs to class names and tables."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from phytospec.aliases import Array, Floats, Mask
from phytospec.data.columns import beside
from phytospec.datasets.pixel_noise import COLUMN as NOISE_COLUMN
from phytospec.notices import warn

if TYPE_CHECKING:
    import pandas as pd


class Answers(NamedTuple):
    meta: "pd.DataFrame"
    values: Floats  # Probabilities or (n, 1) numbers, with NaN rows where there is no answer.
    unfamiliar: Mask

    def warned(self) -> Self:
        if self.unfamiliar.any():
            warn(
                f"{self.unfamiliar.sum()} of {len(self.values)} rows are unfamiliar: they are "
                "unlike the data that the model was trained on, so their answers may be far off."
            )
        return self

    def table(self, classes: Array | None, reach: float | None = None) -> "pd.DataFrame":
        """`reach` is half the width of a number's interval."""
        import pandas as pd

        sides = {} if reach is None else {"prediction_low": -reach, "prediction_high": reach}
        bounds = {name: self.values[:, 0] + side for name, side in sides.items()}
        marks = pd.DataFrame({**bounds, "unfamiliar": self.unfamiliar})
        return beside(answer_table(self.meta, self.values, classes), marks)


def decide(answer: Floats, classes: Array | None) -> Array:
    """Each row's number, or its likeliest class. A row of NaN gives NaN or None."""
    if classes is None:
        return answer[:, 0]
    names: Array = classes[answer.argmax(axis=1)]
    missing = np.isnan(answer[:, 0])
    if missing.any():
        names = names.astype(object)
        names[missing] = None
    return names


def answer_table(
    meta: "pd.DataFrame", answer: Floats, classes: Array | None, **first: Array
) -> "pd.DataFrame":
    """`meta`, the columns `first`, `prediction`, and `probability_CLASS` for each class."""
    import pandas as pd

    columns = {**first, "prediction": decide(answer, classes)}
    for index, name in enumerate([] if classes is None else classes):
        columns[f"probability_{name}"] = answer[:, index]
    return beside(meta.drop(columns=NOISE_COLUMN, errors="ignore"), pd.DataFrame(columns))
