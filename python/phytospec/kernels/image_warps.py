"""Laying one image on another by its texture, with OpenCV.

A warp is an image of the fixed frame. It holds each pixel's x and y in the moving image.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from phytospec.aliases import Array, Floats, Mask

LONGEST_SIDE = 1400  # Larger images are reduced, to find a warp.
_MOST_KEYPOINTS, _FEWEST_MATCHES = 4000, 8
_SMALLEST_SIDE = 16  # That OpenCV's optical flow takes.


def blurred(image: Array, sigma: float) -> Array:
    """A wide blur is done on a reduced image."""
    image, step = image.astype(np.float32, copy=False), int(sigma // 3)
    if step < 2:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    size = image.shape[1::-1]
    small = cv2.resize(image, [-(-side // step) for side in size], interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), size)


def _evened(image: Floats, sigma: float) -> Array:
    """As bytes, with the same contrast in sun and in shade."""
    detail = image - blurred(image, sigma)
    spread = np.sqrt(blurred(detail**2, 2 * sigma))
    return (
        (128 + 45 * detail / (spread + 0.3 * spread.mean() + 1e-12)).clip(0, 255).astype(np.uint8)
    )


class Texture(NamedTuple):
    shades: Array
    edges: Array  # They agree between bands, where the shades may be reversed.

    @classmethod
    def of(cls, light: Floats) -> Self:
        """`light` is (bands, lines, samples), in any unit."""
        logs = []
        for band in np.nan_to_num(light.astype(np.float32), posinf=0, neginf=0):
            low, high = np.quantile(band[::3, ::3], [0.01, 0.99])
            logs.append(np.log(np.maximum(band - low, 0) / (high - low or 1) + 0.1))
        smooth = [blurred(each, 1) for each in logs]
        slopes = sum(
            cv2.Sobel(each, -1, *axis) ** 2 for each in smooth for axis in ((0, 1), (1, 0))
        )
        sigma = max(3, max(light.shape[1:]) / 80)
        grey = blurred(np.mean(logs, axis=0), 0.6)
        return cls(_evened(grey, sigma), _evened(np.sqrt(np.sqrt(slopes)), sigma))


def no_warp(shape: tuple[int, ...]) -> Floats:
    return np.dstack(list(np.indices(shape[:2], np.float32))[::-1])


def sampled(image: Array, warp: Floats) -> Array:
    """Interpolated. Beyond its edges, the image goes on as it ends."""
    return cv2.remap(image, warp, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def is_inside(warp: Floats, shape: tuple[int, ...]) -> Mask:
    x, y = warp[..., 0], warp[..., 1]
    return (x > -0.5) & (y > -0.5) & (x < shape[1] - 0.5) & (y < shape[0] - 0.5)


def picked(image: Array, warp: Floats) -> Array:
    """The nearest pixels, and 0 beyond the edges."""
    x, y = (
        np.rint(warp[..., at]).astype(np.intp).clip(0, image.shape[1 - at] - 1) for at in (0, 1)
    )
    found: Array = image[y, x]
    found[~is_inside(warp, image.shape)] = 0
    return found


def likeness(moving: Array, fixed: Array, warp: Floats, sigma: float = 4) -> Floats:
    """The correlation around each pixel."""
    a, b = (each.astype(np.float32) for each in (sampled(moving, warp), fixed))
    a, b = a - blurred(a, sigma), b - blurred(b, sigma)
    spread = np.sqrt((blurred(a * a, sigma) + 20) * (blurred(b * b, sigma) + 20))
    return blurred(a * b, sigma) / spread * is_inside(warp, moving.shape)


def _flow(first: Array, second: Array) -> Floats:
    search: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(int(first.size > 200_000))
    return search.calc(first, second, None)


def refined(
    moving: Array, fixed: Array, warp: Floats, sigma: float, trusted: Mask | None = None
) -> Floats:
    """Bent smoothly, over `sigma` pixels, to follow the optical flow where that is reliable.

    So tissue that has changed, as a lesion has, moves with its surroundings.
    """
    if min(fixed.shape) < _SMALLEST_SIDE:
        return warp
    places = no_warp(fixed.shape)
    for width in (2 * sigma, sigma):
        laid = sampled(moving, warp)
        flow = _flow(fixed, laid)
        miss = np.square(flow + sampled(_flow(laid, fixed), places + flow)).sum(axis=2)
        weights = (
            likeness(moving, fixed, sampled(warp, places + flow)).clip(0) ** 3 / (1 + miss) ** 2
        )
        weights *= True if trusted is None else trusted
        weights = weights[..., None]
        mean = blurred(flow * weights, width) / (blurred(weights[..., 0], width)[..., None] + 2e-3)
        warp = sampled(warp - places, places + mean) + places + mean
    return warp


def _by_keypoints(moving: Array, fixed: Array, trusted: Mask | None) -> Iterator[Array]:
    finder = cv2.SIFT.create(_MOST_KEYPOINTS)
    ours, our_looks = finder.detectAndCompute(
        fixed, None if trusted is None else trusted.view(np.uint8)
    )
    theirs, their_looks = finder.detectAndCompute(moving, None)
    if min(len(ours), len(theirs)) < _FEWEST_MATCHES:
        return
    pairs = cv2.BFMatcher().knnMatch(our_looks, their_looks, k=2)
    clear = [best for best, second in pairs if best.distance < 0.85 * second.distance]
    if len(clear) < _FEWEST_MATCHES:
        return
    start = np.array([ours[each.queryIdx].pt for each in clear], np.float32)
    end = np.array([theirs[each.trainIdx].pt for each in clear], np.float32)
    slack = max(3, max(fixed.shape) / 100)
    for fit, fewest in ((cv2.estimateAffinePartial2D, _FEWEST_MATCHES), (cv2.estimateAffine2D, 40)):
        matrix, agree = fit(start, end, ransacReprojThreshold=slack)
        if matrix is not None and agree.sum() >= fewest and 0.1 < np.linalg.det(matrix[:, :2]) < 10:
            yield matrix


def scene_warp(
    moving: Texture, fixed: Texture, are_alike: bool, trusted: Mask | None = None
) -> Floats:
    """For a scene that moved as a whole. Unless the bands `are_alike`, only edges are compared."""
    guesses = [np.eye(2, 3), *_by_keypoints(moving.shades, fixed.shades, trusted)]
    if not are_alike:
        guesses += _by_keypoints(moving.edges, fixed.edges, trusted)
    ours, theirs = (each.shades if are_alike else each.edges for each in (fixed, moving))
    if ours.shape == theirs.shape and min(ours.shape) >= _SMALLEST_SIDE:
        shift, _ = cv2.phaseCorrelate(
            fixed.edges.astype(np.float32), moving.edges.astype(np.float32)
        )
        guesses.append(np.column_stack([np.eye(2), shift]))
    side, warps = max(ours.shape), list[Array]()
    for guess in guesses:
        warp = cv2.transform(no_warp(ours.shape), guess)
        if all(np.abs(warp - other)[::8, ::8].max() > side / 60 for other in warps):
            warps.append(warp)
    warps = [refined(theirs, ours, warp, max(4, side / 40), trusted) for warp in warps]
    where = True if trusted is None else trusted
    best = max(warps, key=lambda warp: float((likeness(theirs, ours, warp) * where).sum()))
    return refined(theirs, ours, best, max(3, side / 80), trusted)


def reduced(light: Floats, step: int) -> Floats:
    """(bands, lines, samples), by the mean of each square of `step` pixels."""
    if step == 1:
        return light
    size = [-(-side // step) for side in light.shape[:0:-1]]
    whole = np.pad(light, [(0, 0), *((0, -side % step) for side in light.shape[1:])], "edge")
    return np.array([cv2.resize(band, size, interpolation=cv2.INTER_AREA) for band in whole])


def enlarged(warp: Floats, step: int, shape: tuple[int, ...]) -> Floats:
    """From a warp between `reduced` images to one for a fixed frame of `shape`."""
    if step == 1:
        return warp
    places = no_warp(shape)
    return places + step * sampled(warp - no_warp(warp.shape), (places + 0.5) / step - 0.5)


def interpolated(image: Array, warp: Floats) -> Floats:
    """Each band of a (lines, samples, bands) image, with NaN beyond its edges."""
    kind = np.result_type(image.dtype, np.float32)
    found = np.empty((*warp.shape[:2], image.shape[2]), kind)
    for band in range(image.shape[2]):
        found[..., band] = sampled(np.ascontiguousarray(image[..., band], kind), warp)
    found[~is_inside(warp, image.shape)] = np.nan
    return found


def aligned_bands(image: Floats, reference: int) -> Floats:
    """A (lines, samples, bands) image, with each band laid on the `reference`."""
    step = -(-max(image.shape[:2]) // LONGEST_SIDE)
    textures = [Texture.of(reduced(band[None], step)) for band in np.moveaxis(image, 2, 0)]
    aligned = image.copy()
    for band in {*range(image.shape[2])} - {reference}:
        warp = scene_warp(textures[band], textures[reference], are_alike=False)
        aligned[..., [band]] = interpolated(image[..., [band]], enlarged(warp, step, image.shape))
    return aligned
