"""Asymmetries between two single variables: columns, components or canonical variates.

Each cost is that of the model "cause → effect"; the direction with the lower cost is favoured.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causalnb.blocks.asymmetry.arrays import (
    Scores,
    cross,
    dot,
    negentropy,
    shape_moments,
    spacing_entropy,
    squash,
    unit,
)
from causalnb.statistics.bins import ranks

_ROUGHNESS = np.diag([1e-6, 0.02, 0.3, 0.3, 0.6, 1.5, 3.0])


@dataclass(frozen=True)
class Curve:
    """Smooth regressions on a standardised cause: a line plus a polynomial in its rank."""

    cause: np.ndarray
    effect: np.ndarray

    @cached_property
    def _basis(self) -> np.ndarray:
        n = self.cause.shape[-1]
        rank = ranks(self.cause.reshape(-1, n).T.round(9)).T.reshape(self.cause.shape)
        t = (2 * rank - n - 1) / n
        square = t * t
        basis = np.empty((len(_ROUGHNESS), *t.shape))
        basis[0], basis[1] = 1, self.cause
        # Legendre's polynomials, with variance 1
        basis[2], basis[3] = 1.73 * t, 3.35 * square - 1.12
        basis[4] = t * (6.61 * square - 3.97)
        basis[5] = square * (13.1 * square - 11.25) + 1.125
        basis[6] = t * (square * (26.1 * square - 29.0) + 6.22)
        return np.moveaxis(basis, 0, -2)

    @cached_property
    def _gram(self) -> np.ndarray:
        return cross(self._basis, self._basis) + _ROUGHNESS / self.cause.shape[-1]

    def smooth(self, values: np.ndarray, terms: int = len(_ROUGHNESS)) -> np.ndarray:
        """The regression of `values` on the first `terms` terms."""
        basis = self._basis[..., :terms, :]
        moments = cross(basis, values[..., None, :])
        slopes = np.linalg.solve(self._gram[..., :terms, :terms], moments)
        return np.asarray((slopes.mT @ basis)[..., 0, :])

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
        floor = 0.2 * size.mean(axis=-1, keepdims=True) + 1e-3
        return np.asarray(np.maximum(self.smooth(size, 4), floor))

    @cached_property
    def cause_entropy(self) -> np.ndarray:
        """The entropy of the cause."""
        return spacing_entropy(np.sort(self.cause))

    def dependence(self, values: np.ndarray) -> np.ndarray:
        """How much of `values` the cause predicts, beyond chance."""
        fitted = self.smooth(unit(values), 5)
        return squash(20 * (dot(fitted, fitted) - 3.5 / values.shape[-1]))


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
    rescaled = curve.noise / curve.scale
    size = 0.5 * np.log(dot(rescaled, rescaled) + 1e-4) + np.log(curve.scale).mean(axis=-1)
    noise = spacing_entropy(np.sort(unit(rescaled))) + size + np.log(curve.error)
    return np.asarray(curve.cause_entropy + noise)


def scalar_scores(curve: Curve) -> Scores:
    """The four costs, and the parts and checks of the models behind them."""
    cause, effect, noise = curve.cause, curve.effect, curve.noise
    straight = effect - dot(cause, effect)[..., None] * cause
    rescaled = unit(noise / curve.scale)
    skew, kurtosis = shape_moments(noise)
    straight_error = 0.5 * np.log(dot(straight, straight) + 1e-4)
    return {
        "igci/uniform": igci(curve),
        "igci/gaussian": curve.cause_entropy,
        "reci/error": reci(curve),
        "additive/cost": additive_noise(curve),
        "additive/curvature": squash(10 * (straight_error - np.log(curve.error))),
        "additive/error": np.log(curve.error),
        "additive/absolute error": np.log(np.abs(curve.residual).mean(axis=-1) + 0.01),
        "additive/spread": curve.dependence(np.abs(noise)),
        "additive/median": curve.dependence(np.tanh(2 * noise)),
        "additive/noise skew": skew,
        "additive/noise kurtosis": kurtosis,
        "location-scale/cost": location_scale(curve),
        "location-scale/shape": curve.dependence(np.exp(-rescaled * rescaled)),
        "location-scale/tilt": curve.dependence(np.tanh(2 * rescaled) - 0.7 * rescaled),
        "non-gaussian/line": squash(20 * (negentropy(cause) + negentropy(unit(straight)))),
    }
