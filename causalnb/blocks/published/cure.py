"""CURE, causal inference with unsupervised inverse regression (Sokolovska et al. 2019, eq. 1-4).

If x causes y, the distribution of y alone tells something about P(x | y), and not the reverse.
The model is y = f(x) + noise, with x uniform on [0, 1] and f a Gaussian process. Here x lives on
a grid and f on a cosine basis, which makes every step of the sampler exact and cheap.
"""

import numpy as np

from causalnb.blocks.published.components import principal_components
from causalnb.runtime.scope import check_cancelled
from causalnb.tables.order import canonical_rows

MOST_ROWS = 200
SWEEPS, BURN_IN = 150, 30
_GRID = 50
_NOISE, _NOISE_WEIGHT = 0.05, 10  # the prior's standard deviation, and how many rows it is worth
_OUTLIERS = 0.01  # share of a prediction that is uniform, so that no single row decides

_WAVES = np.arange(12)
#: Each wave is scaled by the spectrum of a squared-exponential kernel of length 0.2.
_BASIS = np.cos(np.pi * np.outer((np.arange(_GRID) + 0.5) / _GRID, _WAVES)) * np.exp(
    -((np.pi * _WAVES * 0.2) ** 2) / 4
)


def cure_gap(a: np.ndarray, b: np.ndarray, seed: int) -> float:
    """D(b | a) - D(a | b) in nats: positive for a -> b, and exactly antisymmetric.

    At most MOST_ROWS rows, drawn with `seed`, are used. A constant variable gives 0.
    """
    rows = canonical_rows(a[:, None], b[:, None])
    rows = np.random.default_rng(seed).permutation(rows)[:MOST_ROWS]
    x, y = (principal_components(values[rows, None], 1).ravel() for values in (a, b))
    if not (x.size and y.size):
        return 0.0
    return _unsupervised_loss(y, x, seed) - _unsupervised_loss(x, y, seed)


def _cells(shares: np.ndarray) -> np.ndarray:
    return np.minimum((shares * _GRID + 1e-6).astype(int), _GRID - 1)


def _unsupervised_loss(x: np.ndarray, y: np.ndarray, seed: int) -> float:
    """Eq. 1: how much worse x is predicted from y if no x was ever seen."""
    truth, rows = _cells((x - x.min()) / np.ptp(x)), np.arange(len(x))
    ranks = _cells(np.searchsorted(np.sort(y), y) / len(y))
    unsupervised = _posterior(y, ranks, seed, observed=False)
    supervised = _posterior(y, truth, seed, observed=True)
    # From y alone, x is known only up to reflection.
    best = max(np.log(unsupervised[rows, cells]).mean() for cells in (truth, _GRID - 1 - truth))
    return float(np.log(supervised[rows, truth]).mean() - best)


def _posterior(y: np.ndarray, cells: np.ndarray, seed: int, observed: bool) -> np.ndarray:
    """P(cell of x | y) for each row, by Gibbs sampling of f, the noise and any unobserved x."""
    random = np.random.default_rng(seed)
    variance, total = _NOISE**2, np.zeros((len(y), _GRID))
    for sweep in range(SWEEPS):
        check_cancelled()
        curve = _draw_curve(_BASIS[cells], y, variance, random)
        misfit = (y[:, None] - curve) ** 2
        errors = _NOISE_WEIGHT * _NOISE**2 + misfit[np.arange(len(y)), cells].sum()
        variance = errors / random.chisquare(_NOISE_WEIGHT + len(y))
        chances = np.exp(
            np.maximum((misfit.min(axis=1, keepdims=True) - misfit) / (2 * variance), -40)
        )
        chances /= chances.sum(axis=1, keepdims=True)
        if not observed:
            cells = (chances.cumsum(axis=1)[:, :-1] < random.random((len(y), 1))).sum(axis=1)
        if sweep >= BURN_IN:
            total += chances
    return (1 - _OUTLIERS) * total / (SWEEPS - BURN_IN) + _OUTLIERS / _GRID


def _draw_curve(
    basis: np.ndarray, y: np.ndarray, variance: float, random: np.random.Generator
) -> np.ndarray:
    precision = basis.T @ basis / variance + np.eye(len(_WAVES))
    noise = np.linalg.cholesky(precision) @ random.standard_normal(len(_WAVES))
    return _BASIS @ np.linalg.solve(precision, basis.T @ y / variance + noise)
