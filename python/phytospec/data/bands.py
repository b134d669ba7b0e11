"""Checks on a spectrum's bands."""

import numpy as np

from phytospec.aliases import Floats, Mask

MOST_REFLECTANCE = 1.5
_STRAIGHT_NM = 12.0  # A leaf's spectrum is about straight over this span.
_WIDEST_GAP_STEPS = 3.1


def describe_bands(bands: int, wavelengths: Floats | None) -> str:
    if wavelengths is None:
        return f"{bands} bands"
    return f"{bands} bands ({wavelengths[0]:g}-{wavelengths[-1]:g} nm)"


def are_same_wavelengths(first: Floats, second: Floats) -> bool:
    """Half a nanometre allows for headings that were rounded."""
    slack = min(max(0.501, np.ptp(first) / max(1, len(first) - 1) / 10), 2.0)
    return len(first) == len(second) and bool(np.abs(first - second).max() <= slack)


def are_covered(wanted: Floats, given: Floats, step: float) -> Mask:
    """Which of `wanted` lie neither beyond the `given` wavelengths, nor in a wide gap of theirs."""
    source, step = np.unique(given), min(step, _STRAIGHT_NM)
    after = np.searchsorted(source, wanted)
    lower, upper = source[(after - 1).clip(0)], source[after.clip(max=len(source) - 1)]
    is_near = np.minimum(abs(wanted - lower), abs(wanted - upper)) <= max(step, 1) * 0.501
    is_bridged = (lower < upper) & (upper - lower <= max(_WIDEST_GAP_STEPS * step, _STRAIGHT_NM))
    return np.asarray(is_near | is_bridged)


def require_same_bands(
    first: tuple[str, int, Floats | None], second: tuple[str, int, Floats | None]
) -> None:
    """Each side is (name, band count, wavelengths). Without wavelengths, the count decides."""
    (name, bands, wavelengths), (other_name, other_bands, other_wavelengths) = first, second
    if bands != other_bands:
        raise ValueError(
            f"{name} has {describe_bands(bands, wavelengths)}, but {other_name} has "
            f"{describe_bands(other_bands, other_wavelengths)}."
        )
    if wavelengths is None or other_wavelengths is None:
        return
    if not are_same_wavelengths(wavelengths, other_wavelengths):
        band = int(np.abs(wavelengths - other_wavelengths).argmax())
        raise ValueError(
            f"{name} has other wavelengths than {other_name}: band {band + 1} of {bands} bands is "
            f"at {wavelengths[band]:g} nm, not {other_wavelengths[band]:g} nm."
        )
