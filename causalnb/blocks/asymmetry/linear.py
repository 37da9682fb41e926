"""Asymmetries of the ridge regression of one block on the other.

A mechanism knows nothing of how its causes are correlated, but it does shape how its effects
are; and what it leaves unexplained is independent of the causes.
"""

from dataclasses import dataclass
from functools import cache
from math import log

import numpy as np

from causalnb.blocks.asymmetry.arrays import (
    TINY,
    Scores,
    cross,
    dot,
    largest,
    mean,
    negentropy,
    shape_moments,
    squash,
    take,
    unit,
    weighted,
)

_PENALTIES = np.geomspace(1e-3, 30, 10)
_CANONICAL_PAIRS = 3


@dataclass(frozen=True)
class Spectrum:
    """Standardised columns, their correlations, and the eigenvalues (largest first) and axes."""

    columns: np.ndarray
    correlation: np.ndarray
    values: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray) -> "Spectrum":
        """Decompose one block in each resample."""
        correlation = cross(columns, columns)
        values, axes = np.linalg.eigh(correlation)
        return cls(columns, correlation, np.maximum(values[:, ::-1], 0), axes[:, :, ::-1])

    def components(self, most: int) -> np.ndarray:
        """The leading principal components; one without variance is zero."""
        values = self.values[:, None, :most]
        scaled = self.axes[:, :, :most] / np.sqrt(np.where(values > 1e-8, values, np.inf))
        return scaled.mT @ self.columns


@dataclass(frozen=True)
class Fit:
    """The ridge regression of `effect` on `cause`, with the penalty that GCV prefers."""

    cause: Spectrum
    effect: Spectrum
    slopes: np.ndarray  # cause column by effect column
    fitted: np.ndarray
    residual: np.ndarray
    noise: np.ndarray  # the residual, standardised
    left: np.ndarray  # the share of the degrees of freedom that the fit leaves
    explained: np.ndarray  # of each column of the effect

    @classmethod
    def of(cls, cause: Spectrum, effect: Spectrum) -> "Fit":
        """Fit each resample."""
        n, width = cause.columns.shape[-1], effect.columns.shape[1]
        along = cause.axes.mT @ cross(cause.columns, effect.columns)
        inverse = 1 / (cause.values[:, None, :] + _PENALTIES[:, None])
        shrink = cause.values[:, None, :] * inverse
        gain = np.vecdot((2 - shrink) * inverse, np.vecdot(along, along)[:, None, :]) / width
        left = np.maximum(1 - (1 + shrink.sum(axis=-1)) / n, TINY)
        best = np.argmin((1 - gain) / left**2 + 1e3 * (left < 0.3), axis=1)
        each = np.arange(len(best))
        slopes = cause.axes @ (inverse[each, best][:, :, None] * along)
        fitted = slopes.mT @ cause.columns
        residual, left = effect.columns - fitted, left[each, best]
        explained = _explained(residual, left, 1.0)
        return cls(cause, effect, slopes, fitted, residual, unit(residual), left, explained)


def _explained(residual: np.ndarray, left: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    """R² as cross-validation would give it."""
    error = dot(residual, residual) / (left[:, None] ** 2 * (variance + TINY))
    return np.maximum(1 - error, -0.3)


@cache
def _identity(width: int) -> np.ndarray:
    return np.eye(width)


@cache
def _each_pair(width: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(width)


def _off_diagonal(matrix: np.ndarray) -> np.ndarray:
    flat = matrix.reshape(len(matrix), -1).copy()
    flat[:, :: matrix.shape[1] + 1] = 0
    return flat


def _spread(values: np.ndarray) -> np.ndarray:
    off = values - mean(values)[..., None]
    return np.sqrt(dot(off, off))


def _correlatedness(correlation: np.ndarray, freedom: np.ndarray | int) -> Scores:
    width = correlation.shape[1]
    pairs = max(1, width * (width - 1))
    off = _off_diagonal(correlation)
    excess = np.vecdot(off, off) / pairs - (width > 1) / freedom
    volume = np.linalg.slogdet(correlation + 0.02 * _identity(width))[1] - width * log(1.02)
    return {
        "mean": squash(10 * excess),
        "significance": squash(excess * freedom * np.sqrt(pairs) / 6),
        "largest": np.abs(off).max(axis=1),
        "volume": squash(4 * volume / width),
    }


def within_block(fit: Fit) -> Scores:
    """How correlated the effect's columns are."""
    effect = fit.effect
    width, n = effect.columns.shape[1:]
    return _correlatedness(effect.correlation, n - 1) | {
        "top": effect.values[:, 0] / width,
        "bottom": np.log(effect.values[:, min(width, n // 2) - 1] + 0.003),
        "flat tail": _spread(np.log(effect.values[:, width // 2 :] + 0.01)),
    }


def explained_correlation(fit: Fit) -> Scores:
    """How much of that correlation is left, or is new, once the cause is held fixed."""
    after = _correlatedness(cross(fit.noise, fit.noise), fit.left * fit.noise.shape[-1])
    seen = _off_diagonal(fit.effect.correlation)
    implied = _off_diagonal(cross(fit.fitted, fit.effect.columns))
    both, size = np.vecdot(seen, implied), np.vecdot(implied, implied)
    return after | {
        "slope": squash(both / (size + 0.01)),
        "agreement": both / np.sqrt((size + 0.01) * (np.vecdot(seen, seen) + 0.01)),
    }


def explained_variance(fit: Fit) -> Scores:
    """How well the effect's columns, and its large and small components, are predicted."""
    columns, values = fit.explained, fit.effect.values
    components = _explained(fit.effect.axes.mT @ fit.residual, fit.left, values) * (values > 1e-8)
    return {
        "mean": mean(columns),
        "best": -np.log(1.01 - columns.max(axis=1)),
        "worst": columns.min(axis=1),
        "spread": _spread(columns),
        "first component": components[:, 0],
        "large less small": weighted(components, values) - mean(components),
        "freedom": fit.left,
    }


def trace_condition(fit: Fit) -> Scores:
    """Janzing et al.'s statistic: zero if the slopes ignore the cause's covariance."""
    energy = np.vecdot(fit.slopes, fit.slopes)
    outputs = np.vecdot(fit.slopes.mT, fit.slopes.mT)
    signal = dot(fit.fitted, fit.fitted)
    delta = np.log((signal.sum(axis=1) + TINY) / (energy.sum(axis=1) + TINY))
    squares = fit.slopes**2
    return {
        "delta": delta,
        "size": np.abs(delta),
        "by column": weighted(np.log((signal + TINY) / (outputs + TINY)), signal),
        "sparsity": weighted(np.vecdot(squares.mT, squares.mT) / (outputs**2 + TINY), signal),
        "reach": np.log((dot(energy, energy) + TINY**2) / (mean(energy) + TINY) ** 2),
    }


def noise_independence(fit: Fit) -> Scores:
    """What the cause still says about the residuals: their mean along curves, and their spread.

    Each test gives the mean and the largest squared correlation between two sets, beyond chance.
    """
    columns, components = fit.cause.columns, fit.cause.components(5)
    first, second = _each_pair(components.shape[1])
    soft, bent, noise = np.tanh(columns / 1.5), np.tanh(components / 2), fit.noise
    even, products = unit(soft * soft), unit(bent.take(first, 1) * bent.take(second, 1))
    odd = unit(soft - dot(soft, columns)[..., None] * columns)
    spread = unit(np.abs(noise))
    pooled = unit(mean(spread.mT)[:, None]).mT
    tests = {
        "even": even @ noise.mT,
        "odd": odd @ noise.mT,
        "products": products @ noise.mT,
        "spread": components @ spread.mT,
        "spread by column": unit(soft) @ spread.mT,
        "even spread": even @ spread.mT,
        "pooled spread": np.concatenate([components @ pooled, products @ pooled], axis=1),
    }
    parts = [each.reshape(len(each), -1) for each in tests.values()]
    sizes = np.array([part.shape[1] for part in parts])
    squares, starts = np.concatenate(parts, axis=1) ** 2 / noise.shape[-1], sizes.cumsum() - sizes
    means = squash((np.add.reduceat(squares, starts, 1) - sizes) / (3 * np.sqrt(sizes)))
    tops = squash((np.maximum.reduceat(squares, starts, 1) - 2 * np.log(sizes)) / 4)
    scores = {}
    for k, name in enumerate(tests):
        scores[name], scores[f"{name} top"] = means[:, k], tops[:, k]
    scores["shared spread"] = squash(mean(_off_diagonal(cross(spread, spread))) * 10)
    return scores


def non_gaussianity(fit: Fit) -> Scores:
    """LiNGAM's idea: mixing makes variables more Gaussian, so true noise is the least so."""
    z = np.array([fit.effect.columns, fit.noise, unit(fit.fitted)])
    means = weighted(np.array([*shape_moments(z), negentropy(z)]), np.maximum(fit.explained, 0))
    means[2] = np.log(means[2] + 0.003)
    scores = {
        f"{name} {measure}": means[j, i]
        for i, name in enumerate(("effect", "noise", "fit"))
        for j, measure in enumerate(("skew", "kurtosis", "negentropy"))
    }
    skew, kurtosis = shape_moments(fit.cause.components(8))
    return scores | {
        "component skew": mean(skew),
        "component kurtosis": mean(kurtosis),
    }


@dataclass(frozen=True)
class Canonical:
    """One block's half of a regularised canonical correlation analysis."""

    block: Spectrum
    weights: np.ndarray  # pair by column
    correlations: np.ndarray

    @property
    def variates(self) -> np.ndarray:
        """The block's side of each canonical pair."""
        return unit(self.weights @ self.block.columns)


def canonical(x: Spectrum, y: Spectrum) -> list[Canonical]:
    """The leading canonical pairs, shrunk the more, the more columns there are to a row."""
    n = x.columns.shape[-1]
    ridge = 0.005 + 2 * ((x.values.shape[1] + y.values.shape[1]) / n) ** 2
    left, right = (block.axes / np.sqrt(block.values + ridge)[:, None, :] for block in (x, y))
    u, sizes, vt = np.linalg.svd(left.mT @ cross(x.columns, y.columns) @ right, full_matrices=False)
    top = sizes[:, :_CANONICAL_PAIRS]
    top = top * (top > 1e-6)
    real = top[:, :, None] > 0
    return [
        Canonical(x, (left @ u[:, :, :_CANONICAL_PAIRS]).mT * real, top),
        Canonical(y, vt[:, :_CANONICAL_PAIRS] @ right.mT * real, top),
    ]


def alignment(side: Canonical) -> Scores:
    """Whether the shared directions are also the block's own main directions."""
    weights, rho = side.weights, side.correlations
    loadings = weights @ side.block.correlation
    variance, length = np.vecdot(weights, loadings) + TINY, np.vecdot(weights, weights) + TINY
    energy = np.vecdot(loadings, loadings) + TINY
    each = {
        "variance": np.log(variance / length),
        "energy": np.log(energy / variance),
        "suppression": np.log((np.abs(weights * loadings).sum(axis=-1) + TINY) / variance),
        "focus": np.vecdot(weights**2, weights**2) / length**2,
    }
    scores = {f"{name} first": values[:, 0] for name, values in each.items()}
    scores |= zip(each, weighted(np.array([*each.values()]), rho**4), strict=True)
    padded = np.zeros((_CANONICAL_PAIRS, len(rho)))
    padded[: rho.shape[1]] = rho.T
    return scores | {f"rho {k + 1}": size for k, size in enumerate(-np.log(1.01 - padded**2))}


def best_predicted(fit: Fit, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The predictions of the best predicted columns, those columns, and a weight for each."""
    which = largest(fit.explained, count)
    weights = np.maximum(take(fit.explained, which), 0.01)
    return unit(take(fit.fitted, which)), take(fit.effect.columns, which), weights
