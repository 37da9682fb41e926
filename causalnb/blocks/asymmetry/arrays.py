"""Arithmetic on stacks of variables. The last axis always runs over samples."""

from functools import lru_cache
from math import log

import numpy as np

Scores = dict[str, np.ndarray]
TINY = 1e-9


@lru_cache(maxsize=16)
def _equal_weights(n: int) -> np.ndarray:
    return np.full(n, 1 / n)


def mean(a: np.ndarray) -> np.ndarray:
    """The mean over the last axis, in a third of the time of NumPy's."""
    return np.vecdot(a, _equal_weights(a.shape[-1]))


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The mean product."""
    return np.vecdot(a, b) / a.shape[-1]


def unit(a: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1; zero where there is no variation."""
    a = a - mean(a)[..., None]
    squares, n = np.vecdot(a, a), a.shape[-1]
    squares = np.where(squares > 1e-14 * n, squares, np.inf)
    a *= np.sqrt(n / squares)[..., None]
    return a


def resampled(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A table on each set of rows, standardised there: resample × column × row."""
    return unit(np.ascontiguousarray(table.take(rows, axis=0).mT))


def inverse_root(matrices: np.ndarray) -> np.ndarray:
    """The inverse of each Cholesky factor. Its first rows serve the first variables alone."""
    lower = np.linalg.cholesky(matrices)
    root = np.zeros(lower.shape)
    for k in range(lower.shape[-1]):  # for many small matrices, far quicker than `inv`
        root[..., k, :] = -np.vecdot(lower[..., k, None, :k], root.mT[..., :k])
        root[..., k, k] = 1
        root[..., k, :] /= lower[..., k, k, None]
    return root


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The mean product of each variable of `a` with each of `b`."""
    return a @ b.mT / a.shape[-1]


#: The identity near zero and a logarithm far from it.
squash = np.arcsinh


def take(stack: np.ndarray, which: np.ndarray) -> np.ndarray:
    """From each resample, the variables that `which` names for it."""
    return np.asarray(stack[np.arange(len(stack))[:, None], which])


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """For each resample, the positions of the `count` largest values."""
    return np.argsort(-values.round(10), axis=1, kind="stable")[:, :count]


def weighted(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean over the last axis."""
    weights = weights + TINY
    return dot(values, weights) / mean(weights)


def spacing_entropy(ordered: np.ndarray, power: float = 0.5) -> np.ndarray:
    """Vasicek's entropy of sorted, standardised values, over windows of n ** `power` of them.

    Ties would make it minus infinity, so a window counts as at least a little wide.
    """
    n = ordered.shape[-1]
    window = max(2, round(n**power))
    widths = ordered[..., window:] - ordered[..., :-window]
    widths += 0.05 * window / n
    return mean(np.log(widths, out=widths)) + log(n / window)


def negentropy(z: np.ndarray) -> np.ndarray:
    """How far standardised values are from Gaussian, by Hyvärinen's two contrasts."""
    bell = np.exp(-0.5 * z * z)
    return 7.413 * dot(z, bell) ** 2 + 33.67 * (mean(bell) - 0.5**0.5) ** 2


def shape_moments(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The size of the skewness and the kurtosis of standardised values, on log scales."""
    square = z * z
    return np.log1p(np.abs(dot(square, z))), np.log(np.maximum(dot(square, square), 1))
