"""Each gene's closest genes, and a sparse regression on its closest regulators."""

import numpy as np

from causalnb.kernels.jit import filling


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` largest of each row are, the largest first; ties fall to the first."""
    best = np.zeros((len(values), min(count, values.shape[1])), np.int64)
    _largest(values, best, np.zeros(best.shape[1]))
    return best


@filling
def _largest(values: np.ndarray, best: np.ndarray, kept: np.ndarray) -> None:
    count = len(kept)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value, place = values[row, column], min(column, count - 1)
            if column >= count and value <= kept[place]:
                continue
            while place and kept[place - 1] < value:
                kept[place], best[row, place] = kept[place - 1], best[row, place - 1]
                place -= 1
            kept[place], best[row, place] = value, column


def elastic_net(
    sources: np.ndarray, candidates: np.ndarray, products: np.ndarray, lasso: float, ridge: float
) -> np.ndarray:
    """The weights of each target's `candidates`, by coordinate descent.

    Rows of `sources` have length 1, and `products` holds those of the candidates with the target.
    """
    size, weights = candidates.shape[1], np.zeros(candidates.shape, np.float32)
    scratch = np.zeros((size, size)), np.zeros(size), np.zeros(size, bool)
    _descend(sources, candidates, products, lasso, ridge, weights, *scratch)
    return weights


@filling
def _descend(
    sources: np.ndarray,
    candidates: np.ndarray,
    products: np.ndarray,
    lasso: float,
    ridge: float,
    weights: np.ndarray,
    among: np.ndarray,
    left: np.ndarray,
    known: np.ndarray,
) -> None:
    size = len(left)
    for target in range(len(candidates)):
        for a in range(size):
            left[a], known[a] = products[target, a], False
        for _ in range(12):
            for a in range(size):
                own = left[a] + weights[target, a]
                shrunk = own - lasso if own > lasso else own + lasso if own < -lasso else 0.0
                step = shrunk / (1 + ridge) - weights[target, a]
                if step == 0 or products[target, a] == 0:
                    continue
                for b in range(0 if known[a] else size):
                    u, v, total = candidates[target, a], candidates[target, b], np.float32(0)
                    for i in range(sources.shape[1]):
                        total += sources[u, i] * sources[v, i]
                    among[a, b] = total
                known[a] = True
                weights[target, a] += step
                for b in range(size):
                    left[b] -= step * among[a, b]
