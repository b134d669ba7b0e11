"""How a network is trained, and the learning rate and the stop that follow from its curves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phytospec.kernels.arrays import whole_number

_CHOICES = {
    "optimiser": ("adam", "adamw", "muon"),
    "decay": ("none", "step", "plateau", "linear"),
    "loss": ("cross-entropy", "squared-error", "rmse", "outlines", "strokes"),
}
_DECAYING_SHARE = 0.6  # Of the epochs, in a linear decay.
_LEAST_PROGRESS = 1e-4  # As a share of the best loss so far.


@dataclass(frozen=True)
class Schedule:
    """`NetClassifier` describes the fields."""

    epochs: int
    batch_size: int
    learning_rate: float
    averaging: float
    loss: str
    optimiser: str
    weight_decay: float
    decay: str
    decay_factor: float
    decay_epochs: int
    patience: int | None
    augment: bool

    def __post_init__(self) -> None:
        for name in ("epochs", "batch_size", "decay_epochs"):
            whole_number(name, getattr(self, name), 1)
        if self.patience is not None:
            whole_number("patience", self.patience, 1)
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(
                    f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}."
                )
        if not self.learning_rate > 0:
            raise ValueError(f"learning_rate must be above 0, not {self.learning_rate!r}.")
        for name in ("averaging", "weight_decay", "decay_factor"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {getattr(self, name)!r}.")

    def rate_after(self, losses: Sequence[float]) -> float:
        """The learning rate for the epoch that follows those with `losses`."""
        if self.decay == "linear":  # The first two epochs warm up.
            left = (1 - (len(losses) + 0.5) / self.epochs) / _DECAYING_SHARE
            return self.learning_rate * min(1, left, (len(losses) + 1) / 3)
        drops = len(losses) // self.decay_epochs if self.decay == "step" else 0
        if self.decay == "plateau":
            best, waited = np.inf, 0
            for loss in losses:
                waited = 0 if loss < best * (1 - _LEAST_PROGRESS) else waited + 1
                best = best if waited else loss
                drops += waited > 0 and waited % self.decay_epochs == 0
        return float(self.learning_rate * self.decay_factor**drops)

    def stops_early(self, losses: Sequence[float]) -> bool:
        if self.patience is None or not losses:
            return False
        return len(losses) - 1 - int(np.argmin(losses)) >= self.patience

    def share_of_last(self, losses: Sequence[float]) -> float:
        """The share that the last epoch's weights take in those that are kept.

        Early stopping keeps the best epoch's. Otherwise the last epochs' are averaged.
        """
        if self.patience is not None:
            return float(np.argmin(losses) == len(losses) - 1)
        counted = len(losses) - self.epochs + max(1, round(self.averaging * self.epochs))
        return 1 / counted if counted > 0 else 0
