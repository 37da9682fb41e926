"""Tail probabilities, and one p-value from several."""

from typing import Any

import numpy as np
from scipy.special import betainc, gammaincc

SMALLEST_P = 1e-300


def skewed_tail(z: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """The chance of exceeding `z` standard deviations, by Pearson's type III curve."""
    shape = 4 / skewness**2
    return np.asarray(gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0)))


def correlation_tail(
    r: np.ndarray, samples: np.ndarray | float, terms: np.ndarray | int = 1
) -> np.ndarray:
    """The two-sided p-value of a correlation, or of a fit of several `terms`, by normal theory."""
    left = np.maximum(1 - r * r, 1e-12)
    return np.asarray(betainc(np.maximum(samples - 1 - terms, 1) / 2, terms / 2, left))


def combine(p_values: np.ndarray, weights: np.ndarray) -> Any:
    """One p-value from those along the last axis, which may be dependent: their harmonic mean."""
    return weights.sum() / (weights / p_values).sum(axis=-1)
