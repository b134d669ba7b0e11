"""What the automatic mask is, for one model."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Masking:
    """By default it is `find_leaves`. Its fields are part of the model file format."""

    background: list[int] = field(default_factory=list)  # The classes that are not leaf.
    least_area: int | None = None  # Pieces so large are leaves, however large the others are.
    is_whole_frame: bool = False

    def describe(self) -> str:
        if self.background:
            return "The model finds the leaves itself, as all that it does not call background."
        if self.is_whole_frame:
            return "The labels do not keep to leaves on a background, so whole images are mapped."
        return "Leaves are found by the automatic mask. Label some background to teach it instead."
