"""Each gene's expression as a direction in the space of samples, seen in several ways."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causalnb.kernels.regulons import largest
from causalnb.networks.default.signal import principal_axes
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.tasks import run_tasks, spans

_MOST_AXES = 1000
_NEIGHBOURS = 8
_CELLS = 2 * 10**6  # of a task's matrix


@dataclass(frozen=True)
class Profiles:
    """Rows of length 1, one per gene, so that the product of two is a correlation."""

    plain: np.ndarray
    whitened: np.ndarray  # growth, stress and other broad responses are turned down
    flat: np.ndarray  # whitened twice
    pooled: np.ndarray  # whitened, and averaged with the closest genes: often the gene's operon
    sharpened: np.ndarray  # pooled, and whitened again
    nearest: np.ndarray  # each gene's closest genes
    closeness: np.ndarray  # its whitened correlations with them
    pooling: Any  # the sparse matrix that averages a gene with them


def profiles_of(levels: np.ndarray) -> Profiles:
    """From standardised expression with a row per gene."""
    from scipy import sparse

    size = len(levels)
    with one_blas_thread():
        plain = unit(principal_axes(levels, _MOST_AXES))
        whitened = _whitened(plain, 0.2)
    nearest, closeness = closest(whitened, whitened, min(_NEIGHBOURS, size - 1), np.arange(size))
    weights = np.maximum(closeness, 0) ** 4
    weights /= weights.sum(axis=1, keepdims=True) + 1e-6
    starts = np.arange(size + 1) * nearest.shape[1]
    pooling = sparse.csr_array((weights.ravel(), nearest.ravel(), starts), shape=(size, size))
    pooling = (pooling + sparse.eye_array(size, dtype=np.float32)) / np.float32(2)
    pooled = unit(pooling @ whitened)
    with one_blas_thread():
        sharpened, flat = _whitened(pooled, 0.1), _whitened(whitened, 0.5)
    return Profiles(plain, whitened, flat, pooled, sharpened, nearest, closeness, pooling)


def unit(rows: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1; one of zeros stays."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.ascontiguousarray(rows / np.maximum(lengths, 1e-12)[:, None], np.float32)


def _whitened(rows: np.ndarray, ridge: float) -> np.ndarray:
    """Give all directions much the same variance. `ridge` is relative to their mean variance."""
    sizes, vectors = np.linalg.eigh((rows.T @ rows).astype(float))
    scales = (np.maximum(sizes, 0) + ridge * sizes.mean()) ** -0.5
    return unit(rows @ ((vectors * scales) @ vectors.T).astype(np.float32))


def closest(
    rows: np.ndarray, among: np.ndarray, count: int, own: np.ndarray, *, either_sign: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """For each row the `count` closest of `among`, and its products with them. `own` holds the
    positions in `rows` of those of `among`, since no gene is close to itself."""

    def some(span: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        products = rows[slice(*span)] @ among.T
        here = np.flatnonzero((span[0] <= own) & (own < span[1]))
        products[own[here] - span[0], here] = 0
        best = largest(np.abs(products) if either_sign else products, count)
        return best, np.take_along_axis(products, best, axis=1)

    pieces = spans(len(rows), 1 + _CELLS // len(among))
    best, products = zip(*run_tasks(some, pieces, label="closest genes", local=True), strict=True)
    return np.vstack(best), np.vstack(products)
