"""The permutation test of distance covariance."""

from collections.abc import Callable
from typing import Any

import numpy as np

from causalnb.kernels import distance as kernels
from causalnb.measures.covariance import Ranked, Sums, centred, vector_sums
from causalnb.runtime.tasks import ordered_tasks, spans
from causalnb.tables.order import canonical_rows

_MOST_ROWS_FOR_MATRICES = 2000  # two matrices of 32 MB
_WORK_PER_TASK = 1.6e7


def permutation_p_value(x: np.ndarray, y: np.ndarray, permutations: int, seed: int) -> float:
    """The share of shuffles, the data among them, that are at least as dependent as the data."""
    order = canonical_rows(x, y)
    x, y = centred(x[order]), centred(y[order])
    n, scalars = len(x), x.shape[1] == y.shape[1] == 1
    if scalars:
        ranked = [Ranked.of(values[:, 0]) for values in (x, y)]
        a, b = (each.rows[each.ranks] for each in ranked)
    else:
        sums: Sums = vector_sums(x, y)
        a, b = sums.a, sums.b
    if not (a.any() and b.any()):
        return 1.0
    # The content, not the order of the arguments, says which side is shuffled.
    difference = a / a.mean() - b / b.mean()
    step = 1 if difference[np.argmax(np.abs(difference) > 1e-9)] >= 0 else -1
    (x, y), (a, b) = (x, y)[::step], (a, b)[::step]
    pair_sums: Callable[..., np.ndarray]
    data: list[Any]
    if scalars:
        pair_sums, data, work = _by_sorting, ranked[::step], 100 * n
    elif n <= _MOST_ROWS_FOR_MATRICES:
        pair_sums, data, work = _by_matrices, [_distances(x), _distances(y)], n * n // 2
    else:
        pair_sums, data, work = _by_recomputing, [x, y], n * n
    pieces = spans(permutations + 1, min(int(_WORK_PER_TASK / work) + 1, 250))
    shared = pair_sums, data, a, b, seed
    found = np.concatenate([*ordered_tasks(_statistics, pieces, *shared, label="permutations")])
    # Shuffles that tie with the data, as they often do on discrete data, count against it.
    rounding = 1e-12 * np.sqrt((a * a).sum() * (b * b).sum()) / n
    return float(np.mean(found >= found[0] - rounding))


def _statistics(
    span: tuple[int, int],
    pair_sums: Callable[..., np.ndarray],
    data: list[Any],
    a: np.ndarray,
    b: np.ndarray,
    seed: int,
) -> np.ndarray:
    """The part of dCov² that shuffling changes. Shuffle 0 is the data as they are."""
    orders = np.tile(np.arange(len(a)), (span[1] - span[0], 1))
    shuffled = orders[1:] if span[0] == 0 else orders
    np.random.default_rng([seed, span[0]]).permuted(shuffled, axis=1, out=shuffled)
    return pair_sums(orders, *data) - b[orders] @ a / len(a)


def _by_sorting(orders: np.ndarray, x: Ranked, y: Ranked) -> np.ndarray:
    return kernels.scalar_sums(x.values, orders.take(x.order, axis=1), y.ranks, y.values, y.rows)


def _by_matrices(orders: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return kernels.permuted_sums(a, b, orders.astype(np.uint16))


def _by_recomputing(orders: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([vector_sums(x, y[order]).ab for order in orders])


def _distances(values: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    pieces = spans(len(values), int(10 * _WORK_PER_TASK / values.size) + 1)
    parts = ordered_tasks(lambda span: cdist(values[slice(*span)], values), pieces, local=True)
    return np.concatenate([*parts])
