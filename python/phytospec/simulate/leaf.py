"""One leaf: its shape, veins, lighting and lesions."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from phytospec.aliases import Array, Floats, Mask
from phytospec.simulate import optics

HEALTHY, DISEASED = 1, 2
PANEL_REFLECTANCE = 0.5
CLOTH = 0.035
_GROUNDS = CLOTH, 0.25, 0.75  # Cloth, a grey bench and paper.
# Days from the infection of a piece of tissue to its yellowing, and to its death.
YELLOWING, _DEATH = 2.5, 4.0


@dataclass(frozen=True, eq=False)
class Leaf:
    """A simulated leaf, with the truth about its infection. It is made by `grow_leaf`.

    Attributes
    ----------
    properties : ndarray of shape (lines, samples, 8)
        Each pixel's chlorophyll, carotenoids, brown pigment, water, dry matter, structure, light
        and glare.
    truth : ndarray of shape (lines, samples)
        0 is not leaf, 1 is healthy, and 2 is infected, whether or not that shows.
    visible : ndarray of bool, of shape (lines, samples)
        The infected tissue that has begun to yellow.
    panel : tuple of int
        The x, y, width and height of a grey panel, whose reflectance is 0.5.

    Examples
    --------
    >>> import phytospec as ps
    >>> leaf = ps.simulate.grow_leaf(plant=1, day=2)
    >>> bool((leaf.truth == 2).any()), bool(leaf.visible.any())  # Infected, without symptoms.
    (True, False)
    """

    properties: Floats  # (lines, samples, optics.PROPERTIES)
    truth: Array  # 0 = not leaf, 1 = healthy, 2 = infected, whether or not it shows
    visible: Mask  # Infected tissue that has begun to yellow.
    panel: tuple[int, int, int, int]  # A grey panel: x, y, width, height.

    def reflectance(self, wavelengths: Floats) -> Floats:
        """Work out the scene's reflectance, without noise.

        The leaf is one layer that scatters and absorbs (Kubelka-Munk). Its absorption curves are
        smooth shapes at the known bands of each constituent, and not measured spectra.

        Parameters
        ----------
        wavelengths : ndarray of shape (bands,)
            In nm.

        Returns
        -------
        ndarray of shape (lines, samples, bands)
            Reflectance, as fractions.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> ps.simulate.grow_leaf(plant=1, day=8).reflectance(np.linspace(400, 1000, 20)).shape
        (112, 160, 20)
        """
        out = np.empty((*self.truth.shape, len(wavelengths)), np.float32)
        curves = optics.absorption(wavelengths)
        for properties, line in zip(self.properties, out, strict=True):
            optics.reflect_line(properties, curves, line)
        return out


def texture(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> Floats:
    """A smooth random field of about unit spread, with `cells` bumps across."""
    grid = np.meshgrid(*(np.linspace(0, cells, size) for size in shape), indexing="ij")
    return ndimage.map_coordinates(rng.standard_normal((cells + 1, cells + 1)), grid)


def ramp(value: Floats, start: float, end: float) -> Floats:
    share = np.clip((value - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def _days_infected(
    rng: np.random.Generator, along: Floats, across: Floats, day: float, half_width: Floats | None
) -> Floats:
    """For how long each pixel has been infected. Lesions spread faster along the leaf.

    Given the blade's `half_width`, every second one starts at its margin.
    """
    ragged = 1 + 0.13 * texture(rng, along.shape, 22)
    days = np.full(along.shape, -np.inf)
    for lesion in range(rng.integers(4, 8)):
        x = rng.uniform(-0.7, 0.7)
        y = rng.uniform(-0.4, 0.4) * (1 - x * x)
        if half_width is not None and lesion % 2:
            y = np.sign(y) * half_width.flat[np.abs(along - x).argmin()]
        distance = np.hypot((along - x) / 1.5, across - y) * ragged
        onset, pace = rng.uniform(0, 0.8), rng.uniform(0.014, 0.024)
        days = np.maximum(days, day - onset - distance / pace)
    return days


def healthy_tissue(traits: np.random.Generator, veins: Floats) -> Floats:
    """The (lines, samples, properties) of one plant."""
    shape = veins.shape
    properties = np.zeros((*shape, optics.PROPERTIES))
    layers = np.moveaxis(properties, -1, 0)
    # Each trait's spread between plants, its spread within a leaf, and its change on a vein.
    for trait, between, within, on_veins in (
        (optics.CHLOROPHYLL, 0.12, 0.05, -0.45),
        (optics.CAROTENOIDS, 0.12, 0.05, -0.3),
        (optics.WATER, 0.10, 0.04, 0.4),
        (optics.DRY_MATTER, 0.10, 0.04, 0.3),
        (optics.STRUCTURE, 0.06, 0.025, 0.12),
    ):
        variation = traits.normal(0, between) + within * texture(traits, shape, 12)
        layers[trait] = np.exp(variation) * (1 + on_veins * veins)
    layers[optics.BROWN] = 0.02 * np.exp(traits.normal(0, 0.2) + 0.2 * texture(traits, shape, 12))
    return properties


def infect(layers: Floats, days: Floats) -> None:
    """`layers` are the properties, along the first axis."""
    latent, yellow, dead = (
        ramp(days, -1, 2),
        ramp(days, YELLOWING, _DEATH),
        ramp(days, _DEATH - 0.5, _DEATH + 1),
    )
    latent *= days > 0
    layers[optics.CHLOROPHYLL] *= (1 - 0.08 * latent) * (1 - 0.7 * yellow) * (1 - 0.93 * dead)
    layers[optics.CAROTENOIDS] *= 1 - 0.75 * dead
    layers[optics.BROWN] += 0.08 * latent + 0.08 * yellow + 3 * dead
    layers[optics.WATER] *= (1 - 0.1 * latent) * (1 - 0.8 * dead)
    layers[optics.STRUCTURE] *= (1 - 0.04 * latent) * (1 - 0.2 * dead)


def _moved(images: list[Array], rng: np.random.Generator) -> list[Array]:
    lines, samples = images[0].shape[:2]
    down, across = np.indices((lines, samples))
    points = (across - samples / 2 + 1j * (down - lines / 2)) / samples
    points = points * 1.2 * np.exp(1j * rng.uniform(-0.44, 0.44)) + rng.uniform(-0.03, 0.03, 2) @ [
        1,
        1j,
    ]
    points = (points + 1j * rng.uniform(-0.2, 0.2) * points.real**2) * samples
    down = (points.imag + lines / 2).round().astype(int).clip(0, lines - 1)
    across = (points.real + samples / 2).round().astype(int).clip(0, samples - 1)
    return [image[down, across] for image in images]


def grow_leaf(
    plant: int,
    day: float,
    shape: tuple[int, int] = (112, 160),
    *,
    infected: bool = True,
    seed: int = 0,
    hard: bool = False,
    moves: bool = False,
) -> Leaf:
    """Simulate one plant's leaf on one day.

    A plant keeps its traits and its lesions from day to day. Its pose and lighting change.

    Parameters
    ----------
    plant : int
        The plant's number, which decides its traits.
    day : float
        The days since inoculation.
    shape : (int, int), default=(112, 160)
        The lines and samples of the image.
    infected : bool, default=True
        False gives a healthy control.
    seed : int, default=0
        The seed of every random choice.
    hard : bool, default=False
        Add a pale midrib, lesions that reach the margin and turn black, and any of three
        backgrounds.
    moves : bool, default=False
        Shift each leaf, turn it by up to 25 degrees and bend it, anew on each day.

    Returns
    -------
    Leaf
        Its ``reflectance`` gives the scene.

    Examples
    --------
    >>> import phytospec as ps
    >>> early, late = (ps.simulate.grow_leaf(plant=1, day=day) for day in (4, 8))
    >>> bool(early.visible.sum() < late.visible.sum())
    True
    """
    traits = np.random.default_rng([seed, plant])
    sitting = np.random.default_rng([seed, plant, 1 + round(24 * day)])
    y, x = np.meshgrid(
        np.linspace(-0.8, 0.8, shape[0]), np.linspace(-1.15, 1.15, shape[1]), indexing="ij"
    )
    angle = traits.uniform(-0.2, 0.2) + sitting.normal(0, 0.03)
    along = x * np.cos(angle) + y * np.sin(angle)
    across = y * np.cos(angle) - x * np.sin(angle) - traits.uniform(-0.12, 0.12) * (along**2 - 0.4)
    half_width = (
        traits.uniform(0.46, 0.56) * np.maximum(1 - along**2, 0) ** 0.8 * (1 - 0.22 * along)
    )
    on_leaf = np.abs(across) < half_width
    ribs = np.sin(np.pi * 4.5 * (along - 1.1 * np.abs(across)))
    veins = np.maximum(np.exp(-((across / 0.018) ** 2)), 0.55 * np.exp(-((ribs / 0.16) ** 2)))

    properties = healthy_tissue(traits, veins)
    layers = np.moveaxis(properties, -1, 0)
    if hard:
        layers[optics.CHLOROPHYLL] *= 1 - 0.7 * np.exp(-((across / 0.025) ** 2))

    days = _days_infected(
        traits, along, across, day if infected else 0, half_width if hard else None
    )
    infect(layers, days)

    heading = sitting.uniform(0, 2 * np.pi)
    shade = ramp(x * np.cos(heading) + y * np.sin(heading), 0.25, 0.5)
    light = (1 + 0.06 * texture(sitting, shape, 4)) * (1 - sitting.uniform(0.2, 0.55) * shade)
    layers[optics.LIGHT] = light * np.where(on_leaf, 1, CLOTH)
    layers[optics.GLARE] = 0.12 * ramp(texture(sitting, shape, 14), 1.9, 3.0) * (1 - shade)
    layers[optics.STRUCTURE] *= on_leaf
    if hard:
        layers[optics.BROWN] += 12 * traits.random() * ramp(days, _DEATH, _DEATH + 2)
        ground = sitting.choice(_GROUNDS) * np.exp(0.08 * texture(sitting, shape, 20))
        shadow = ndimage.gaussian_filter(
            1.0 * np.roll(on_leaf, shape[0] // 30, (0, 1)), shape[0] / 50
        )
        layers[optics.LIGHT] = light * np.where(on_leaf, 1, ground * (1 - 0.5 * shadow))

    if moves:
        properties, on_leaf, days = _moved([properties, on_leaf, days], sitting)
        layers = np.moveaxis(properties, -1, 0)
    left, top, width, height = panel = (
        shape[1] // 40,
        shape[0] // 40,
        max(1, shape[1] // 10),
        max(1, shape[0] // 12),
    )
    layers[optics.LIGHT, top : top + height, left : left + width] = PANEL_REFLECTANCE
    truth = (on_leaf * np.where(days > 0, DISEASED, HEALTHY)).astype(np.uint8)
    return Leaf(properties, truth, on_leaf & (days > YELLOWING), panel)
