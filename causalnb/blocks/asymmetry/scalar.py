"""Asymmetries between two single variables: columns, components or canonical variates.

Each cost is that of the model "cause → effect"; the direction with the lower cost is favoured.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from causalnb.blocks.asymmetry.arrays import (
    Scores,
    dot,
    inverse_root,
    mean,
    negentropy,
    shape_moments,
    spacing_entropy,
    squash,
    unit,
)
from causalnb.statistics.bins import ranks

_ROUGHNESS = np.diag([1e-6, 0.02, 0.3, 0.3, 0.6, 1.5, 3.0])


@lru_cache(maxsize=2)
def _terms_by_rank(n: int) -> np.ndarray:
    """By twice the rank: 1, room for the line, and Legendre's polynomials with variance 1."""
    t = (np.arange(2 * n + 1) - n - 1) / n
    square = t * t
    even = 3.35 * square - 1.12, square * (13.1 * square - 11.25) + 1.125
    odd = 1.73 * t, t * (6.61 * square - 3.97), t * (square * (26.1 * square - 29.0) + 6.22)
    return np.stack([t**0, 0 * t, odd[0], even[0], odd[1], even[1], odd[2]], axis=1)


@dataclass(frozen=True)
class Curve:
    """Smooth regressions on a standardised cause: a line plus a polynomial in its rank."""

    cause: np.ndarray
    effect: np.ndarray

    @cached_property
    def _basis(self) -> np.ndarray:
        """Row × term."""
        n = self.cause.shape[-1]
        rank = ranks(self.cause.reshape(-1, n).T.round(9)).T.reshape(self.cause.shape)
        basis = _terms_by_rank(n).take((2 * rank).astype(np.intp), axis=0)
        basis[..., 1] = self.cause
        return basis

    @cached_property
    def _gram(self) -> np.ndarray:
        return self._basis.mT @ self._basis

    @cached_property
    def _root(self) -> np.ndarray:
        return inverse_root(self._gram + _ROUGHNESS)

    def _slopes(self, values: np.ndarray, terms: int) -> np.ndarray:
        root = self._root[..., :terms, :]
        return values @ self._basis @ root.mT @ root

    def smooth(self, values: np.ndarray, terms: int = len(_ROUGHNESS)) -> np.ndarray:
        """The regression of `values` on the first `terms` terms."""
        return (self._slopes(values[..., None, :], terms) @ self._basis.mT)[..., 0, :]

    @cached_property
    def residual(self) -> np.ndarray:
        """What the curve leaves of the effect."""
        return np.asarray(self.effect - self.smooth(self.effect))

    @cached_property
    def error(self) -> np.ndarray:
        """The root mean square of the residual."""
        return np.asarray(np.sqrt(dot(self.residual, self.residual) + 1e-4))

    @cached_property
    def noise(self) -> np.ndarray:
        """The standardised residual."""
        return unit(self.residual)

    @cached_property
    def scale(self) -> np.ndarray:
        """The local spread of the noise."""
        size = np.abs(self.noise)
        floor = 0.2 * mean(size)[..., None] + 1e-3
        return np.asarray(np.maximum(self.smooth(size, 4), floor))

    @cached_property
    def rescaled(self) -> np.ndarray:
        """The noise over its local spread."""
        return self.noise / self.scale

    @cached_property
    def shape(self) -> np.ndarray:
        """The same, standardised."""
        return unit(self.rescaled)

    @cached_property
    def cause_entropy(self) -> np.ndarray:
        """The entropy of the cause."""
        return spacing_entropy(np.sort(self.cause))

    def dependence(self, *variables: np.ndarray) -> np.ndarray:
        """For each variable, how much of it the cause predicts, beyond chance."""
        slopes = self._slopes(unit(np.stack(variables, axis=-2)), 5)
        squares = np.vecdot(slopes @ self._gram, slopes)
        return np.moveaxis(squash(20 * (squares - 3.5) / self.cause.shape[-1]), -1, 0)


def _log_span(z: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(np.ptp(z, axis=-1) + 0.05))


def igci(curve: Curve) -> np.ndarray:
    """Daniušis et al. 2010: scaled to [0, 1], the cause has the higher entropy."""
    return np.asarray(_log_span(curve.cause) - curve.cause_entropy)


def reci(curve: Curve) -> np.ndarray:
    """Blöbaum et al. 2018: scaled to [0, 1], the effect is predicted with the smaller error."""
    residual = curve.effect - curve.smooth(curve.effect, 4)
    return np.asarray(0.5 * np.log(dot(residual, residual) + 1e-4) - _log_span(curve.effect))


def additive_noise(curve: Curve) -> np.ndarray:
    """Kpotufe et al. 2014: the entropy of the cause plus that of the residual."""
    noise = spacing_entropy(np.sort(curve.noise)) + np.log(curve.error)
    return np.asarray(curve.cause_entropy + noise)


def location_scale(curve: Curve) -> np.ndarray:
    """As additive noise, but the spread of the noise may depend on the cause too."""
    size = 0.5 * np.log(dot(curve.rescaled, curve.rescaled) + 1e-4) + mean(np.log(curve.scale))
    noise = spacing_entropy(np.sort(curve.shape)) + size + np.log(curve.error)
    return np.asarray(curve.cause_entropy + noise)


def scalar_scores(curve: Curve) -> Scores:
    """The four costs, and the parts and checks of the models behind them."""
    cause, effect, noise = curve.cause, curve.effect, curve.noise
    straight = effect - dot(cause, effect)[..., None] * cause
    shape = curve.shape
    spread, median, bell, tilt = curve.dependence(
        np.abs(noise), np.tanh(2 * noise), np.exp(-shape * shape), np.tanh(2 * shape) - 0.7 * shape
    )
    skew, kurtosis = shape_moments(noise)
    straight_error = 0.5 * np.log(dot(straight, straight) + 1e-4)
    return {
        "igci/uniform": igci(curve),
        "igci/gaussian": curve.cause_entropy,
        "reci/error": reci(curve),
        "additive/cost": additive_noise(curve),
        "additive/curvature": squash(10 * (straight_error - np.log(curve.error))),
        "additive/error": np.log(curve.error),
        "additive/absolute error": np.log(mean(np.abs(curve.residual)) + 0.01),
        "additive/spread": spread,
        "additive/median": median,
        "additive/noise skew": skew,
        "additive/noise kurtosis": kurtosis,
        "location-scale/cost": location_scale(curve),
        "location-scale/shape": bell,
        "location-scale/tilt": tilt,
        "non-gaussian/line": squash(20 * (negentropy(cause) + negentropy(unit(straight)))),
    }
