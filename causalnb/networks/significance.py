"""Which pairs of genes depend on each other beyond chance."""

from collections.abc import Callable
from typing import Any

import numpy as np

from causalnb.kernels.entropy import EMPIRICAL
from causalnb.measures.estimators import Binned, Correlated
from causalnb.networks.genes import Genes
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.tails import correlation_tail, skewed_tail


def pair_count(genes: Genes) -> int:
    """How many pairs could be linked: those with a regulator."""
    return genes.regulators * (2 * len(genes) - genes.regulators - 1) // 2


def table_p_values(genes: Genes, binned: Binned, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The G test of each pair's table, with Williams's correction for small counts."""
    from scipy.special import chdtrc

    information, used = _in_pieces(binned.mutual, x, y, binned.shape[1], EMPIRICAL)
    counts = binned.counts
    rarity = counts.sum(axis=1) * np.sum((counts > 0) / np.maximum(counts, 1), axis=1) - 1
    freedom = np.maximum((binned.levels[x] - 1) * (binned.levels[y] - 1), 1)
    correction = 1 + rarity[x] * rarity[y] / (6 * np.maximum(used, 1) * freedom)
    return np.asarray(
        chdtrc(
            freedom,
            np.maximum(2 * used * genes.effective / genes.samples * information / correction, 0),
        )
    )


def correlation_p_values(
    genes: Genes, scored: Correlated, x: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """The test of each pair's correlation, allowing for ties, skew, categories and covariates.

    Under permutation, the correlation of two skewed columns is skewed too, and far from normal
    in the tail. So the p-value is the larger of the normal theory's and that of a gamma
    distribution with the permutation's moments.
    """
    r, used = _in_pieces(scored.correlation, x, y, scored.shape[1])
    n = np.maximum((used - genes.covariates.shape[1]) * genes.effective / genes.samples, 3)
    levels = np.ones(len(genes))
    levels[genes.nominal] = [len(set(v[~np.isnan(v)])) - 1 for v in genes.values.T[genes.nominal]]
    freedom = levels[x] * levels[y]  # scoring a category's levels was a fit
    normal = correlation_tail(r, n, freedom)
    skew, excess = shape_moments(np.nan_to_num(scored.scores), ~np.isnan(scored.scores))
    lean = np.sign(r) * skew[x] * skew[y] / np.sqrt(n)
    heavy = np.sqrt(np.maximum(excess[x], 0) * np.maximum(excess[y], 0) / (1.5 * n))
    skewness = np.maximum(np.maximum(lean, heavy), 0.01)
    gamma = 2 * skewed_tail(np.abs(r) * np.sqrt(n - 1), skewness)
    # Without skew the gamma tail is the normal one, which is too heavy for a bounded r.
    return np.minimum(np.where(skewness > 0.1, np.maximum(normal, gamma), normal), 1)


def shape_moments(scores: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The skewness and excess kurtosis of each standardised row, in which a gap is 0."""
    squares, count = scores * scores, present.sum(axis=1)
    third, fourth = (np.einsum("ij,ij->i", squares, other) for other in (scores, squares))
    return third / count, fourth / count - 3


def _in_pieces(
    measure: Callable[..., Any], x: np.ndarray, y: np.ndarray, samples: int, *more: int
) -> tuple[np.ndarray, ...]:
    pieces = spans(len(x), 1 + 10**8 // (samples + 1000)) or [(0, 0)]
    parts = run_tasks(lambda at: measure(x[slice(*at)], y[slice(*at)], *more), pieces, local=True)
    return tuple(np.concatenate(each) for each in zip(*parts, strict=True))
