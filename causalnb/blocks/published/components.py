"""A block's leading principal components (Sokolovska et al. 2019, eq. 15 and 16)."""

from itertools import pairwise

import numpy as np

from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.stages import stage
from causalnb.tables.order import standardise

_LARGEST_GRAM = 600  # beyond this, only the leading eigenvectors are sought
_TIE = 1e-8


@stage
def principal_components(values: np.ndarray, most: int = 5, variance: float = 0.9) -> np.ndarray:
    """Scores (row, component) of the fewest components that explain `variance`, at most `most`.

    Rows must be complete. Columns are standardised first, and their order, units and signs change
    nothing. Scores have variance 1 and lean to the right. A constant block has no component.

    >>> rising = np.array([0.0, 1.0, 5.0])
    >>> principal_components(np.column_stack([rising, -3 * rising])).round(2).tolist()
    [[-0.93], [-0.46], [1.39]]
    """
    return stacked_components(np.asarray(values, float)[None], most, variance)[0]


def stacked_components(stack: np.ndarray, most: int, variance: float = 0.9) -> list[np.ndarray]:
    """`principal_components` of each table of a stack (table, row, column), in common calls."""
    tables, rows, columns = stack.shape
    side_by_side = standardise(stack.swapaxes(0, 1).reshape(rows, tables * columns))
    scaled = side_by_side.reshape(rows, tables, columns).swapaxes(0, 1)
    whole = np.einsum("tij,tij->t", scaled, scaled)[:, None]
    if not whole.any():
        return [np.empty((rows, 0))] * tables
    sizes, scores = _leading(scaled, most)
    needed = 1 + (sizes.cumsum(axis=1) < (variance - _TIE) * whole).sum(axis=1)
    counts = np.minimum(np.minimum(needed, most), (sizes > 1e-10 * sizes[:, :1]).sum(axis=1))
    # Equal eigenvalues leave a rotation open; fix it by the rows, which columns cannot change.
    tied = np.diff(sizes, axis=1) > -_TIE * sizes[:, :1]
    for table in np.flatnonzero(tied.any(axis=1)):
        for start, stop in pairwise([0, *np.flatnonzero(~tied[table]) + 1, sizes.shape[1]]):
            if start < counts[table] and stop - start > 1:
                scores[table, :, start:stop] = _turned_by_rows(scores[table, :, start:stop])
    scores = scores[..., : counts.max()]
    # Rounding keeps equal rows equal, whatever order the sums were taken in.
    scores = (scores * _signs(scores)).round(9) + 0.0
    return [each[:, :count] for each, count in zip(scores, counts, strict=True)]


def _leading(scaled: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The `most` largest eigenvalues and any that tie with them, and scores of variance 1."""
    wide = scaled.shape[2] > scaled.shape[1]
    tall = scaled.mT if wide else scaled
    if tall.shape[2] <= _LARGEST_GRAM:
        sizes, vectors = np.linalg.eigh(tall.mT @ tall)
    else:
        sizes, vectors = map(np.array, zip(*(_lanczos(t, most + 1) for t in tall), strict=True))
    sizes, vectors = sizes[:, ::-1], vectors[..., ::-1]
    last, top = sizes[:, :most][:, -1:], sizes[:, :1]
    kept = (sizes > np.maximum(last - 2 * _TIE * top, 1e-10 * top)).sum(axis=1).max()
    sizes, vectors = sizes[:, :kept], vectors[..., :kept]
    scores = vectors if wide else scaled @ (vectors / np.sqrt(np.maximum(sizes, 1e-30))[:, None])
    return sizes, scores * np.sqrt(scaled.shape[1])


def _lanczos(tall: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    from scipy.sparse.linalg import LinearOperator, eigsh

    def times(vector: np.ndarray) -> np.ndarray:
        check_cancelled()
        return (tall @ vector) @ tall

    size = tall.shape[1]
    start = np.random.default_rng(0).standard_normal(size)
    sizes, vectors = eigsh(LinearOperator((size, size), times, dtype=float), count, v0=start)
    return np.sort(sizes), vectors[:, np.argsort(sizes)]


def _turned_by_rows(scores: np.ndarray) -> np.ndarray:
    probes = np.random.default_rng(0).standard_normal(scores.shape)
    return scores @ np.linalg.qr(scores.T @ probes).Q


def _signs(scores: np.ndarray) -> np.ndarray:
    """The sign of each column's skew or, for a symmetric one, of its first score away from 0."""
    skew = np.einsum("tij,tij,tij->tj", scores, scores, scores)[:, None] / scores.shape[1]
    first = np.take_along_axis(scores, (np.abs(scores) > 1e-6).argmax(axis=1, keepdims=True), 1)
    return np.sign(np.where(np.abs(skew) > _TIE, skew, first))
