"""Linear and logistic regression with a ridge on some of the terms."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from causalnb.mediators.uncertainty import inflation
from causalnb.runtime.scope import check_cancelled

_WIDEST_LOG_ODDS = 5.0  # a prior for a term's standard deviation, which keeps separation finite


@dataclass(frozen=True)
class Regression:
    """A fitted model. The covariance counts what the ridge leaves unknown."""

    terms: np.ndarray
    slopes: np.ndarray
    covariance: np.ndarray
    spread: np.ndarray  # of each row, as the model has it, up to a common factor
    errors: np.ndarray  # over `spread`
    freedom: float
    noise: float  # the variance that the ridge is relative to

    def error_of(self, contrast: np.ndarray, subjects: np.ndarray | None) -> tuple[float, float]:
        """The standard error of ``contrast @ slopes``, and its degrees of freedom."""
        towards = self.covariance @ contrast
        weights = self.terms @ towards * self.spread
        factor, freedom = inflation(weights, self.errors, subjects, self.freedom)
        return float(np.sqrt(max(contrast @ towards, 0) * factor[0])), float(freedom[0])


def linear(terms: np.ndarray, outcome: np.ndarray, ridge: np.ndarray) -> Regression:
    """Least squares. Terms that repeat others share their slope."""
    gram = terms.T @ terms
    inverse = np.linalg.inv(gram + np.diag(ridge + 1e-9 * np.diag(gram) + 1e-12))
    slopes = inverse @ (outcome @ terms)
    errors = outcome - terms @ slopes
    freedom = max(len(terms) - float(np.vdot(inverse, gram)), 2)
    noise = float(errors @ errors) / freedom + 1e-300
    return Regression(terms, slopes, inverse * noise, np.ones(len(terms)), errors, freedom, noise)


def logistic(terms: np.ndarray, outcome: np.ndarray, ridge: np.ndarray) -> Regression:
    """Newton's method, with `ridge` as a linear model of the same outcome has it."""
    usual = linear(terms, outcome, ridge).noise
    ridge = np.where(ridge > 0, ridge * usual, terms.var(axis=0) / _WIDEST_LOG_ODDS**2) + 1e-12
    slopes = np.zeros(terms.shape[1])

    def loss(slopes: np.ndarray) -> float:
        odds = terms @ slopes
        return float(np.sum(np.logaddexp(0, odds) - outcome * odds) + ridge @ slopes**2 / 2)

    for _ in range(50):
        check_cancelled()
        risk = expit(terms @ slopes)
        spread = np.sqrt(np.maximum(risk * (1 - risk), 1e-9))
        weighted = terms * spread[:, None]
        gram = weighted.T @ weighted
        inverse = np.linalg.inv(gram + np.diag(ridge))
        step = inverse @ (gradient := (outcome - risk) @ terms - ridge * slopes)
        if step @ gradient < 1e-12:
            break
        while loss(slopes + step) > loss(slopes) + 1e-9:
            step /= 2
        slopes = slopes + step
    freedom = max(len(terms) - float(np.vdot(inverse, gram)), 2)
    return Regression(terms, slopes, inverse, spread, (outcome - risk) / spread, freedom, 1 / usual)
