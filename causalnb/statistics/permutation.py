"""Permutation tests of two kernel matrices, from the exact moments of all permutations.

The statistic is the inner product of two U-centred matrices (Székely and Rizzo 2014). Its mean
over permutations is zero, and its variance and skew have closed forms, to which a gamma curve is
fitted (as in Kazi-Aoual et al. 1995). That gives small p-values quickly, and needs no seed.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import perm

import numpy as np

from causalnb.statistics.tails import SMALLEST_P, skewed_tail

_FEW_ROWS = 64  # for which the whole matrix is small enough to keep
Pairs = Collection[tuple[int, int]]


@dataclass(frozen=True)
class Centred:
    """A U-centred n × n matrix A, and the sums that its permutations depend on."""

    parts: tuple[np.ndarray, ...]  # off the diagonal, A is their product
    squares: float  # sum of A[i, j] ** 2
    cubes: float  # sum of A[i, j] ** 3
    triangles: float  # sum of A[i, j] A[j, k] A[k, i]

    @classmethod
    def of(cls, factor: np.ndarray) -> "Centred":
        """The inner products of the factor's rows, with zero diagonal and zero row sums."""
        (n, width), own = factor.shape, np.vecdot(factor, factor)
        shift = factor @ np.add.reduce(factor) - own
        shift = (shift - shift.sum() / (2 * n - 2)) / (n - 2)
        if n < _FEW_ROWS or 2 * width > n:
            matrix = _off_diagonal(factor @ factor.T - shift[:, None] - shift)
            sums = (np.vdot(each, matrix) for each in (matrix, matrix * matrix, matrix @ matrix))
            return cls((matrix,), *map(float, sums))
        left, right = np.empty((2, width + 2, n))
        left[:-2], left[-2], left[-1] = factor.T, shift, -1
        right[:-2], right[-2], right[-1] = factor.T, -1, shift
        matrix = _off_diagonal(left.T @ right)
        squared = matrix * matrix
        rows, diagonal = squared @ np.ones(n), own - 2 * shift
        # Zero row sums cancel the shifts, so the triangles need no product of n × n matrices.
        through = (factor.T @ left.T) @ right - diagonal * right[:-2]
        triangles = np.vdot(through, through) - rows @ diagonal
        return cls((left.T, right), *map(float, (rows.sum(), np.vdot(squared, matrix), triangles)))

    def matrix(self) -> np.ndarray:
        """A itself, which is quicker to multiply out than to fetch from memory."""
        return self.parts[0] if len(self.parts) == 1 else _off_diagonal(np.matmul(*self.parts))


def _off_diagonal(matrix: np.ndarray) -> np.ndarray:
    matrix.ravel()[:: len(matrix) + 1] = 0
    return matrix


def permutation_moments(a: Centred, b: Centred) -> tuple[float, float]:
    """The variance and the third moment of the statistic."""
    n, c, t, d, u = len(a.parts[0]), a.cubes, a.triangles, b.cubes, b.triangles
    # One term for each way in which three pairs of indices can overlap.
    third = (
        4 * c * d / perm(n, 2)
        + (24 * c * d + 8 * t * u) / perm(n, 3)
        + (56 * c * d + 24 * (c - t) * (d - u)) / perm(n, 4)
        + 48 * (t - 2 * c) * (u - 2 * d) / perm(n, 5)
        + 64 * (2 * c - t) * (2 * d - u) / perm(n, 6)
    )
    return 2 * a.squares * b.squares / (n * (n - 3)), third


def unit_products(
    a: Sequence[Centred], b: Sequence[Centred], pairs: Pairs, starts: np.ndarray | None
) -> Iterator[np.ndarray]:
    """For each (matrix of a, matrix of b): what each two rows add to the statistic.

    With subjects, whose rows begin at `starts`, it is what each two of those add. Pairs of rows
    from one subject are left out, so repeated measures are no evidence.
    """
    x, y = ([each.matrix() for each in side] for side in (a, b))
    if starts is None:
        return (x[i] * y[j] for i, j in pairs)
    sizes = np.diff(starts, append=len(x[0]))
    subject = np.repeat(np.arange(len(starts)), sizes)
    weights = (subject[:, None] != subject) / np.sqrt(np.outer(sizes[subject], sizes[subject]))
    x, y = ([m - np.vdot(m, weights) / weights.sum() for m in side] for side in (x, y))
    by_rows = (np.add.reduceat(x[i] * y[j] * weights, starts) for i, j in pairs)
    return (np.add.reduceat(each, starts, axis=1) for each in by_rows)


def sign_flip_moments(products: np.ndarray) -> tuple[float, float]:
    """The variance and the third moment under flips of subjects, from `unit_products`."""
    return 2 * np.vdot(products, products), 8 * np.vdot(products @ products, products)


def null_moments(
    a: Sequence[Centred],
    b: Sequence[Centred],
    pairs: Pairs,
    adjusted: bool,
    starts: np.ndarray | None,
) -> Iterator[tuple[np.ndarray, float, float]]:
    """The `unit_products` of each pair, with their moments under the null that suits the design."""
    for (i, j), products in zip(pairs, unit_products(a, b, pairs, starts), strict=True):
        if starts is not None:
            yield products, *sign_flip_moments(products)
            continue
        variance, third = permutation_moments(a[i], b[j])
        # Covariates can change the spread of both blocks, which permuting would hide.
        flips = 2 * float(np.vdot(products, products)) if adjusted else 0
        ratio = max(flips / (variance + 1e-30), 1)
        yield products, variance * ratio, third * ratio**1.5


def upper_tail(moments: np.ndarray) -> np.ndarray:
    """The p-value of each statistic, from Pearson's type III curve with these moments."""
    statistic, variance, third = moments
    spread = np.sqrt(variance + 1e-30)
    tail = skewed_tail(statistic / spread, np.minimum(np.maximum(third / spread**3, 0.05), 50))
    return np.asarray(np.where(variance > 1e-18, np.maximum(tail, SMALLEST_P), 1.0))
