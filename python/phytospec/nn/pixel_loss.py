"""The loss of a network that labels every pixel of an image."""

import jax
import jax.numpy as jnp

_NEIGHBOURS = (0, 1), (1, 0), (0, 4), (4, 0)


def _disagreement(probabilities: jax.Array, images: jax.Array, sharpness: jax.Array) -> jax.Array:
    """Between neighbours that look alike. It spreads a stroke up to the edges in the image."""
    _, _, lines, samples = probabilities.shape
    total = jnp.zeros(())
    for down, across in _NEIGHBOURS:
        here, there = jnp.s_[..., : lines - down, : samples - across], jnp.s_[..., down:, across:]
        likeness = jnp.exp(-sharpness * jnp.square(images[here] - images[there]).sum(axis=0))
        total += (likeness * (1 - (probabilities[here] * probabilities[there]).sum(axis=0))).mean()
    return total / len(_NEIGHBOURS)


def pixel_loss(
    scores: jax.Array, rows: jax.Array, labels: jax.Array, spreading: jax.Array | None
) -> jax.Array:
    """Cross-entropy plus the classes' mean Dice loss, then the share of pixels that are right.

    `labels` count from 1, with 0 for none. For strokes, `spreading` has each image's weight of
    disagreement, and its sharpness.
    """
    shape, labels = scores.shape, labels.reshape(-1)
    scores = scores.reshape(len(scores), -1)
    scores -= jax.lax.stop_gradient(scores.max(axis=0))
    powers = jnp.exp(scores)
    totals = powers.sum(axis=0)
    probabilities, is_known = powers / totals, labels > 0
    truth = (labels == jnp.arange(1, len(scores) + 1)[:, None]).astype(scores.dtype)
    own, count = (scores * truth).sum(axis=0), is_known.sum() + 1e-3
    overlaps = 2 * (probabilities * truth).sum(axis=1)
    dice = (overlaps + 1) / ((probabilities * is_known + truth).sum(axis=1) + 1)
    loss = (jnp.log(totals) * is_known - own).sum() / count + 1 - dice.mean()
    if spreading is not None:
        images = jnp.moveaxis(rows.reshape(*shape[1:], -1), -1, 0)
        weight, sharpness = spreading[0]
        loss += weight * _disagreement(probabilities.reshape(shape), images, sharpness)
    return jnp.stack([loss, (is_known & (own == 0)).sum() / count])
