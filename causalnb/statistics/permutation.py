"""Permutation tests of two kernel matrices, from the exact moments of all permutations.

The statistic is the inner product of two U-centred matrices (Székely and Rizzo 2014). Its mean
over permutations is zero, and its variance and skew have closed forms, to which a gamma curve is
fitted (as in Kazi-Aoual et al. 1995). That gives small p-values quickly, and needs no seed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import perm

import numpy as np

from causalnb.statistics.tails import SMALLEST_P, skewed_tail


@dataclass(frozen=True)
class Centred:
    """A stack of U-centred n × n matrices, and the sums that their permutations depend on."""

    matrices: np.ndarray
    squares: np.ndarray  # sum of A[i, j] ** 2
    cubes: np.ndarray  # sum of A[i, j] ** 3
    triangles: np.ndarray  # sum of A[i, j] A[j, k] A[k, i]

    @classmethod
    def of(cls, factors: Sequence[np.ndarray]) -> "Centred":
        """The inner products of each factor's rows, with zero diagonal and zero row sums."""
        n = len(factors[0])
        matrices, sums = np.empty((len(factors), n, n)), np.empty((3, len(factors)))
        for k, (factor, matrix) in enumerate(zip(factors, matrices, strict=True)):
            own = np.vecdot(factor, factor)
            shift = factor @ factor.sum(axis=0) - own
            shift = (shift - shift.sum() / (2 * n - 2)) / (n - 2)
            np.matmul(factor, factor.T, out=matrix)
            matrix -= shift[:, None]
            matrix -= shift
            np.fill_diagonal(matrix, 0)
            squared, through = matrix * matrix, matrix @ factor
            rows = squared.sum(axis=1)
            # Zero row sums cancel the shifts, so the triangles need no product of n × n matrices.
            triangles = np.vdot(through, through) - rows @ (own - 2 * shift)
            sums[:, k] = rows.sum(), np.vdot(squared, matrix), triangles
        return cls(matrices, *sums)


def permutation_moments(a: Centred, b: Centred, pairs: np.ndarray) -> np.ndarray:
    """For each (matrix of a, matrix of b): the variance and third moment of the statistic."""
    i, j = pairs.T
    n = a.matrices.shape[1]
    c, t, d, u = a.cubes[i], a.triangles[i], b.cubes[j], b.triangles[j]
    # One term for each way in which three pairs of indices can overlap.
    third = (
        4 * c * d / perm(n, 2)
        + (24 * c * d + 8 * t * u) / perm(n, 3)
        + (56 * c * d + 24 * (c - t) * (d - u)) / perm(n, 4)
        + 48 * (t - 2 * c) * (u - 2 * d) / perm(n, 5)
        + 64 * (2 * c - t) * (2 * d - u) / perm(n, 6)
    )
    return np.array([2 * a.squares[i] * b.squares[j] / (n * (n - 3)), third])


def unit_products(
    a: Centred, b: Centred, pairs: np.ndarray, starts: np.ndarray | None
) -> np.ndarray:
    """What each two rows, or each two subjects whose rows begin at `starts`, add to a statistic.

    Pairs of rows from one subject are left out, so repeated measures are no evidence.
    """
    if starts is None:
        products = np.empty((len(pairs), *a.matrices.shape[1:]))
        for product, (i, j) in zip(products, pairs, strict=True):
            np.multiply(a.matrices[i], b.matrices[j], out=product)
        return products
    sizes = np.diff(starts, append=a.matrices.shape[1])
    subject = np.repeat(np.arange(len(starts)), sizes)
    weights = (subject[:, None] != subject) / np.sqrt(np.outer(sizes[subject], sizes[subject]))

    def between(matrices: np.ndarray) -> np.ndarray:
        means = np.sum(matrices * weights, axis=(1, 2), keepdims=True) / weights.sum()
        return np.asarray(matrices - means)

    products = (between(a.matrices) * weights)[pairs[:, 0]] * between(b.matrices)[pairs[:, 1]]
    return np.add.reduceat(np.add.reduceat(products, starts, axis=1), starts, axis=2)


def sign_flip_moments(k: np.ndarray) -> np.ndarray:
    """Statistics, variances and third moments under flips of subjects, from `unit_products`."""
    return np.array([np.sum(term, axis=(1, 2)) for term in (k, 2 * k * k, 8 * (k @ k) * k)])


def upper_tail(moments: np.ndarray) -> np.ndarray:
    """The p-value of each statistic, from Pearson's type III curve with these moments."""
    statistic, variance, third = moments
    spread = np.sqrt(variance + 1e-30)
    tail = skewed_tail(statistic / spread, np.clip(third / spread**3, 0.05, 50))
    return np.asarray(np.where(variance > 1e-18, np.maximum(tail, SMALLEST_P), 1.0))
