"""The shapes of single columns. Causes are often set, bounded or coarse; effects are sums."""

from collections.abc import Sequence

import numpy as np

from causalnb.blocks.asymmetry.arrays import (
    TINY,
    Scores,
    shape_moments,
    spacing_entropy,
    weighted,
)


def _shape(ordered: np.ndarray) -> Scores:
    n = ordered.shape[-1]
    skew, kurtosis = shape_moments(ordered)
    low, middle, high = (ordered[..., k] for k in (n // 8, (n - 1) // 2, n - 1 - n // 8))
    middle = (middle + ordered[..., n // 2]) / 2
    return {
        "skew": skew,
        "kurtosis": kurtosis,
        "quantile skew": np.abs(low + high - 2 * middle) / (high - low + 0.05),
    }


def _evenness(ordered: np.ndarray) -> Scores:
    """IGCI's entropies, against a Gaussian and against a uniform reference."""
    span = np.log(ordered[..., -1] - ordered[..., 0] + 0.05)
    coarse, fine = spacing_entropy(ordered, 0.65), spacing_entropy(ordered, 0.35)
    return {"span": span, "entropy": coarse, "uniformity": coarse - span, "clumps": coarse - fine}


def _ties(ordered: np.ndarray) -> Scores:
    n = ordered.shape[-1]
    opens = np.ones(ordered.shape, dtype=bool)
    opens[..., 1:] = ordered[..., 1:] - ordered[..., :-1] > TINY
    bounds = np.append(opens, True).nonzero()[0]
    shares = (bounds[1:] - bounds[:-1]) / n
    levels = opens.sum(axis=-1)
    firsts = levels.cumsum() - levels.ravel()
    entropy = np.add.reduceat(-shares * np.log(shares), firsts).reshape(levels.shape)
    return {
        "levels": np.log(levels) / np.log(n),
        "few levels": 2 / np.maximum(levels, 2),
        "mode": np.sqrt(np.maximum.reduceat(shares, firsts).reshape(levels.shape) - 1 / n + TINY),
        "imbalance": np.sqrt(np.abs(np.log(levels) - entropy) + TINY),
    }


def marginal_scores(blocks: Sequence[np.ndarray], relevances: Sequence[np.ndarray]) -> list[Scores]:
    """Summaries over each block's columns. A column's relevance is its tie to the other block."""
    ordered = np.concatenate(blocks, axis=1)
    ordered.sort()
    found = {
        f"{measure}/{name}": values
        for measure, scores_of in (("shape", _shape), ("igci", _evenness), ("ties", _ties))
        for name, values in scores_of(ordered).items()
    }
    names = [f"{name} {summary}" for name in found for summary in ("weighted", "low", "high")]
    table, scores = np.array([*found.values()]), []
    for relevance in relevances:
        own, table = table[..., : relevance.shape[1]], table[..., relevance.shape[1] :]
        summaries = np.array([weighted(own, relevance), own.min(axis=-1), own.max(axis=-1)])
        scores.append(
            dict(zip(names, summaries.swapaxes(0, 1).reshape(len(names), -1), strict=True))
        )
    return scores
