"""Distance covariance of checked arrays, in O(n) memory (Székely et al. 2007, 2014).

With a and b the distances between rows of x and of y, every statistic follows from the sum of
a * b over all pairs, and from the row sums of a and of b.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from causalnb.kernels import PACK, STRIP, aligned, compiled
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import ordered_tasks, run_tasks, spans

_WORK_PER_TASK = 1e8  # pairs times columns
_WORTH_COMPILING = 3e6  # below this, the whole job takes a few milliseconds without a kernel
_STRIPS_PER_CALL = 8
_ROWS_PER_CALL = 500_000
_WORTH_THREADS = 50_000  # rows
_ROUNDING = 2e-14  # relative to the terms that cancel


def centred(values: np.ndarray, unbiased: bool = False, axis: int | None = None) -> np.ndarray:
    """Values near zero and within 1, so that sums neither cancel nor overflow.

    Columns share one scale, unless ``axis=0`` says that each stands alone.
    """
    if unbiased and (axis == 0 or values.shape[1] == 1):
        # U-centring cancels how far the extremes lie out; removing that first saves the digits.
        low, high = np.partition(values, (1, -2), axis=0)[[1, -2]]
        values = np.clip(values, low, high)
    sample = np.sort(values[:: len(values) // 200 + 1], axis=0)
    shifted = values / 2 - sample[len(sample) // 2] / 2
    largest = np.maximum(shifted.max(axis=axis), -shifted.min(axis=axis))
    return np.ldexp(shifted, -np.frexp(largest)[1], out=shifted)


def covariance(pairs: Any, rows: Any, totals: Any, n: int, unbiased: bool) -> Any:
    """Squared distance covariance, times n² or n (n - 3).

    `pairs` sums a * b over i < j; `rows` sums the products of row sums; `totals` is the product
    of the two grand sums.
    """
    by_row, by_all = (n - 2.0, (n - 1.0) * (n - 2)) if unbiased else (float(n), float(n) * n)
    value = 2 * pairs - 2 * rows / by_row + totals / by_all
    return np.where(np.abs(value) > _ROUNDING * pairs, value, 0.0)


def correlation(xy: Any, xx: Any, yy: Any, unbiased: bool) -> Any:
    """Eq. 14 from three covariances: 0 if either side is constant."""
    varies = (xx > 0) & (yy > 0)
    ratio = xy / np.sqrt(np.where(varies, xx * yy, np.inf))
    return np.clip(ratio, -1, 1) if unbiased else np.sqrt(np.clip(ratio, 0, 1))


@dataclass(frozen=True)
class Sums:
    """The sums over i < j of a * b, a * a and b * b, and the row sums of a and b."""

    ab: float
    aa: float
    bb: float
    a: np.ndarray
    b: np.ndarray

    def correlation(self, unbiased: bool) -> float:
        parts = (self.ab, self.a, self.b), (self.aa, self.a, self.a), (self.bb, self.b, self.b)
        xy, xx, yy = (
            covariance(pairs, (u * v).sum(), u.sum() * v.sum(), len(u), unbiased)
            for pairs, u, v in parts
        )
        return float(correlation(xy, xx, yy, unbiased))


@dataclass(frozen=True)
class Ranked:
    """One centred variable, sorted."""

    order: np.ndarray  # the row at each place
    ranks: np.ndarray  # the place of each row
    values: np.ndarray  # by place
    rows: np.ndarray  # row sums of distances, by place
    squares: float  # the sum of squared distances over i < j

    @classmethod
    def of(cls, column: np.ndarray) -> "Ranked":
        order = np.argsort(column)
        check_cancelled()
        ranks, values = np.empty_like(order), column[order]
        ranks[order] = np.arange(len(order))
        squares = len(values) ** 2 * values.var()
        return cls(order, ranks, values, compiled("distance").sorted_row_sums(values), squares)


def _ranked(values: np.ndarray, unbiased: bool) -> Ranked:
    return Ranked.of(centred(values, unbiased)[:, 0])


def _half_sum(backward: bool, x: Ranked, y: Ranked) -> tuple[float, np.ndarray]:
    """With x ascending, the sum of a * b is that of x[j] times (b to earlier - b to later rows).

    Each half of the rows is swept from its own end, so two threads can share the work.
    """
    n = len(x.values)
    half = slice(None, n // 2 - 1, -1) if backward else slice(n // 2)
    values, ranks = x.values[half].copy(), y.ranks[x.order[half]]
    tree, nearer = np.zeros((n + 1, 2)), 0.0
    for start, stop in spans(len(values), _ROWS_PER_CALL):
        check_cancelled()
        nearer += compiled("distance").earlier_sum(values, ranks, y.values, start, stop, tree)
    rows = y.rows[ranks]
    part = 2 * nearer - (values * rows).sum()
    return (-part, rows[::-1]) if backward else (part, rows)


def _both(function: Any, items: tuple[Any, Any], *shared: Any, rows: int) -> list[Any]:
    if rows < _WORTH_THREADS:
        return [function(item, *shared) for item in items]
    return run_tasks(function, items, *shared, local=True)


def _scalar_sums(x: np.ndarray, y: np.ndarray, unbiased: bool) -> Sums:
    a, b = _both(_ranked, (x, y), unbiased, rows=len(x))
    (low, first), (high, last) = _both(_half_sum, (False, True), a, b, rows=len(x))
    return Sums(low + high, a.squares, b.squares, a.rows, np.concatenate([first, last]))


def _strips(*tables: np.ndarray) -> np.ndarray:
    """Each table and half its rows' squared lengths, in strips that rows of zeros fill up."""
    parts = [part for table in tables for part in (table, _squared_lengths(table)[:, None] / 2)]
    ends = np.cumsum([part.shape[1] for part in parts])
    whole, rest = divmod(len(tables[0]), STRIP)
    strips = aligned((whole + bool(rest), ends[-1], STRIP), float)
    for part, place in zip(parts, np.split(strips.mT, ends[:-1], axis=2), strict=True):
        place[:whole] = part[: whole * STRIP].reshape(place[:whole].shape)
        place[whole:, :rest] = part[whole * STRIP :]
    return strips


def _squared_lengths(table: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", table, table))


def _squared_distances(table: np.ndarray) -> float:
    """Their sum over i < j."""
    # Columns are centred on their medians, which lie near the means, so little cancels.
    return float(len(table) * _squared_lengths(table).sum() - np.square(table.sum(axis=0)).sum())


def _strip_sums(
    span: tuple[int, int], strips: np.ndarray, p: int, q: int
) -> tuple[float, np.ndarray]:
    pairs, rows = 0.0, aligned((2, span[1] * STRIP), float)
    tiles, kernel = aligned((2, STRIP, STRIP), float), compiled("distance").pair_sums
    for start in range(*span, _STRIPS_PER_CALL):
        stop = min(start + _STRIPS_PER_CALL, span[1])
        own = aligned(((stop - start) * STRIP, 2, PACK), float)
        pairs += kernel(strips.ravel(), p, q, start, stop, rows, own.ravel(), tiles.ravel())
        rows[:, start * STRIP : stop * STRIP] += np.einsum("itl->ti", own)
    return 2 * pairs, np.sqrt(2) * rows


def vector_sums(x: np.ndarray, y: np.ndarray, label: str | None = None) -> Sums:
    """The sums for centred tables, in O(n²) time and O(n) memory."""
    n, strips = len(x), _strips(x, y)
    # Later strips meet more rows, so tasks of equal work end at square roots.
    tasks = int(n * n / 2 * (strips.shape[1] + 20) / _WORK_PER_TASK) + 1
    tasks += tasks % 2 if tasks > 1 else 0
    shares = np.sqrt(np.linspace(0, 1, min(tasks, len(strips)) + 1))
    pieces = list(pairwise(map(int, np.unique(np.round(shares * len(strips))))))
    pairs, rows = 0.0, np.zeros((2, len(strips) * STRIP))
    widths = x.shape[1], y.shape[1]
    for part, partial in ordered_tasks(_strip_sums, pieces, strips, *widths, label=label):
        pairs += part
        rows[:, : partial.shape[1]] += partial
    # Each row of zeros has added every row's distance from the origin.
    spare, (a, b) = rows.shape[1] - n, np.sqrt([_squared_lengths(x), _squared_lengths(y)])
    squares = _squared_distances(x), _squared_distances(y)
    pairs -= spare * (a * b).sum()
    return Sums(pairs, *squares, rows[0, :n] - spare * a, rows[1, :n] - spare * b)


def _matrix_sums(x: np.ndarray, y: np.ndarray) -> Sums:
    from scipy.spatial.distance import cdist

    a, b = cdist(x, x), cdist(y, y)
    ab, aa, bb = (np.einsum("ij,ij->i", u, v).sum() / 2 for u, v in ((a, b), (a, a), (b, b)))
    return Sums(ab, aa, bb, a.sum(axis=1), b.sum(axis=1))


def distance_correlation(x: np.ndarray, y: np.ndarray, unbiased: bool = False) -> float:
    """dCor of two complete 2-D arrays with the same rows; if `unbiased`, on the squared scale."""
    small = len(x) ** 2 * (x.shape[1] + y.shape[1] + 20) < _WORTH_COMPILING
    if x.shape[1] == y.shape[1] == 1 and not small:
        return _scalar_sums(x, y, unbiased).correlation(unbiased)
    x, y = centred(x, unbiased), centred(y, unbiased)
    return (_matrix_sums(x, y) if small else vector_sums(x, y, "distances")).correlation(unbiased)
