"""Weighted ridge regression. One decomposition gives every fold's answers for every penalty."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices


class Axes(NamedTuple):
    """The principal axes of weighted rows, largest first."""

    mean: Floats
    directions: Floats  # (features, rank)
    squares: Floats  # The weighted sum of squares along each.

    @classmethod
    def of(cls, x: Floats, weights: Floats) -> "Axes":
        mean = weights @ x / weights.sum()
        scaled = (x - mean) * np.sqrt(weights)[:, None]
        is_wide = x.shape[1] > len(x)
        squares, vectors = np.linalg.eigh(scaled @ scaled.T if is_wide else scaled.T @ scaled)
        rounding = max(1e-13 * squares[-1], 1e-26 * len(x) * (mean @ mean))
        kept = np.flatnonzero(squares > rounding)[::-1]
        squares, vectors = squares[kept], vectors[:, kept]
        return cls(mean, scaled.T @ vectors / np.sqrt(squares) if is_wide else vectors, squares)

    def scores(self, x: Floats) -> Floats:
        return (x - self.mean) @ self.directions


def held_out_answers(
    scores: Floats,
    squares: Floats,
    targets: Floats,
    weights: Floats,
    folds: list[Indices] | None,
    penalties: Floats,
) -> Floats:
    """(penalties, rows, targets): each row's answer from a fit without its fold, or without itself.

    `scores` and `squares` are the rows' own principal scores. With H the matrix that turns targets
    into fitted values, a fold's held-out errors are `inv(I - H[fold, fold]) @ errors[fold]`.
    """
    roots = np.sqrt(weights)[:, None]
    # The first column is the intercept, which is not shrunk.
    basis = roots * np.column_stack(
        [np.full(len(roots), weights.sum() ** -0.5), scores / squares**0.5]
    )
    kept = np.column_stack([np.ones(len(penalties)), squares / (squares + penalties[:, None])])
    errors = roots * targets - basis @ (kept[..., None] * (basis.T @ (roots * targets)))
    if folds is None:
        errors /= np.maximum(1 - kept @ (basis * basis).T, 1e-13)[..., None]
    for fold in folds or []:
        rows = basis[fold]
        if len(rows) <= rows.shape[1]:
            own = np.eye(len(rows)) - (rows * kept[:, None]) @ rows.T
            errors[:, fold] = np.linalg.solve(own, errors[:, fold])
        else:  # The same, by Woodbury's identity, in the smaller dimension.
            others = np.eye(rows.shape[1]) / kept[:, None] - rows.T @ rows
            errors[:, fold] += rows @ np.linalg.solve(others, rows.T @ errors[:, fold])
    return targets - errors / roots


def solve(blocks: Iterable[tuple[Floats, Floats, Floats]], penalty: float) -> tuple[Floats, Floats]:
    """The (features, targets) slopes and the intercepts, from blocks of (x, targets, weights)."""
    products, crossed = np.zeros(()), np.zeros(())
    for x, targets, weights in blocks:
        roots = np.sqrt(weights)[:, None]
        design = np.column_stack([roots, roots * x])
        products, crossed = products + design.T @ design, crossed + design.T @ (roots * targets)
    shrunk = np.arange(1, len(products))
    products[shrunk, shrunk] += penalty
    solution = np.linalg.solve(products, crossed)
    return solution[1:], solution[0]
