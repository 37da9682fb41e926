"""How well each gene fits the regulon of each regulator, in measured expression.

Matrices have a row per target and a column per regulator. Each feature is divided by its root mean
square, so that a model fitted on some organisms can be used on another.
"""

from dataclasses import dataclass, replace

import numpy as np

from causalnb.kernels.regulons import elastic_net
from causalnb.networks.default.features import Named
from causalnb.networks.default.models import Models
from causalnb.networks.default.profiles import Profiles, closest, unit
from causalnb.runtime.blas import one_blas_thread

_SAMPLED = 256  # regulators that set the scales
_CANDIDATES = 16
_LASSO, _RIDGE = 0.1, 0.3


def spread(matrix: np.ndarray) -> np.floating:
    """The root mean square."""
    return np.sqrt(np.mean(matrix * matrix)) + np.float32(1e-9)


def ridge_rows(predictors: np.ndarray) -> np.ndarray:
    """Rows whose products with a target are its coefficients in a ridge regression."""
    count, axes = predictors.shape
    with one_blas_thread():
        if count < axes:
            rows = np.linalg.solve(predictors @ predictors.T + np.eye(count), predictors)
        else:
            rows = np.linalg.solve(predictors.T @ predictors + np.eye(axes), predictors.T).T
    return np.ascontiguousarray(rows, np.float32)


def _activity_correlations(rows: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """Each gene's correlation with a mean of the genes that `lead` ranks first in each column."""
    share = lead / (np.abs(lead).max(axis=0) + 1e-9)
    cube = share * share * share
    return np.asarray(rows @ unit((cube * np.abs(cube)).T @ rows).T)


@dataclass(frozen=True)
class Regulons:
    """What all blocks of regulators share."""

    profiles: Profiles
    regulators: np.ndarray  # positions among the genes
    ridge: np.ndarray  # see `ridge_rows`
    leverage: np.ndarray  # of each gene in that regression; 0 unless it is a regulator
    candidates: np.ndarray  # for each target, some of the regulators
    weights: np.ndarray  # and theirs in a sparse regression
    scales: Named

    @classmethod
    def of(cls, profiles: Profiles, regulators: np.ndarray) -> "Regulons":
        """Prepare to score these regulators, which compete for each target."""
        ridge, leverage = ridge_rows(profiles.plain[regulators]), np.zeros(len(profiles.plain))
        leverage[regulators] = np.einsum("ij,ij->i", ridge, profiles.plain[regulators])
        sources = profiles.whitened[regulators]
        best, products = closest(
            profiles.pooled, sources, _CANDIDATES, regulators, either_sign=True
        )
        weights = elastic_net(sources, best, products, _LASSO, _RIDGE)
        self = cls(profiles, regulators, ridge, leverage.astype(np.float32), best, weights, {})
        with one_blas_thread():
            self._signed(np.arange(len(regulators))[:: -(-len(regulators) // _SAMPLED)])
        total = np.sum(weights * weights) / (len(weights) * len(regulators))
        return replace(self, scales=self.scales | {"sparse": np.sqrt(total) + np.float32(0.005)})

    def _signed(self, block: np.ndarray) -> tuple[np.ndarray, ...]:
        """Three signed scores of these regulators. The first call sets the scales."""
        profiles, own = self.profiles, (self.regulators[block], np.arange(len(block)))

        def scaled(name: str, matrix: np.ndarray) -> np.ndarray:
            matrix[own] = 0
            if name not in self.scales:
                self.scales[name] = spread(matrix)
            return np.asarray(matrix / self.scales[name])

        # Dividing by 1 - leverage leaves a regulator out of its own regression.
        ridge = profiles.plain @ self.ridge[block].T / (1 - self.leverage)[:, None]
        ridge = scaled("ridge", ridge)
        sharp = profiles.sharpened
        correlation = scaled("correlation", sharp @ sharp[own[0]].T)
        activity = scaled("activity", _activity_correlations(sharp, correlation + ridge))
        pooled = scaled("pooled", profiles.pooling @ ridge)
        if "target" not in self.scales:  # a few regulators say little about a target's background
            squares = np.sum(pooled * pooled, axis=1, keepdims=True)
            self.scales["target"] = np.sqrt((squares + 5) / (len(block) + 5))
        flat = scaled("flat", profiles.pooling @ (profiles.flat @ profiles.flat[own[0]].T))
        return flat, activity, pooled / self.scales["target"]

    def measures(self, block: np.ndarray) -> Named:
        """Four measures of each link, for the regulators at these sorted places."""
        correlation, activity, ridge = self._signed(block)
        sparse = np.zeros_like(ridge)
        target, slot = np.nonzero(np.isin(self.candidates, block))
        sparse[target, block.searchsorted(self.candidates[target, slot])] = self.weights[
            target, slot
        ]
        sparse /= self.scales["sparse"]
        return {
            "whitened correlation": np.abs(correlation),
            "correlation with the regulator's activity": np.abs(activity),
            "ridge weight": np.abs(ridge),
            "positive weight in a sparse regression": np.maximum(sparse, 0),
        }

    def features(self, block: np.ndarray, models: Models) -> Named:
        """The weighted sum of the measures, and what makes it more or less telling."""
        profiles, sources = self.profiles, self.regulators[block]
        fit = sum(models("regulon_fit").terms(self.measures(block)).values())
        closeness = np.maximum(profiles.closeness, 1e-3)
        return {
            "fit to the regulon": np.log(np.maximum(fit, 0) + 0.3),
            "correlation with the target's operon": profiles.pooled @ profiles.pooled[sources].T,
            "the regulator is one of many alike": (closeness[:, -1] / closeness[:, 0])[sources],
            "the target has a close partner": np.log(closeness[:, :1] / np.median(closeness[:, 0])),
        }

    def scores(self, block: np.ndarray, models: Models) -> np.ndarray:
        """What ranks the pairs: each one's log odds, shared among the target's closest genes,
        since an operon is regulated as a whole. Often so is the regulator's own."""
        odds = np.exp(models("regulon_score").log_odds(self.features(block, models)), dtype="f4")
        own = self.regulators[block], np.arange(len(block))
        odds[own] = 0
        odds[own] = odds.max(axis=0)
        odds = self.profiles.pooling @ odds
        odds[own] = odds.min(axis=0)
        return np.asarray(np.log(odds + np.float32(1e-9)))
