"""Standard errors, and intervals for a slope, a product of slopes and a ratio."""

from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from causalnb.statistics.resampling import by_subject
from causalnb.statistics.tails import SMALLEST_P

ALPHA = 0.05
_TINY = 1e-300
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(24)


def inflation(
    weights: np.ndarray, errors: np.ndarray, subjects: np.ndarray | None, freedom: Any
) -> tuple[np.ndarray, np.ndarray]:
    """For each column's slope: its variance over the textbook one, and its degrees of freedom.

    A slope is a sum of rows with these `weights`; a row that it does not use has the weight 0.
    The sandwich estimate is noisy, so without subjects it counts only where it shows that the
    weighty rows scatter more than the rest.
    """
    weights, errors = (each.reshape(len(each), -1) for each in (weights, errors))
    size = np.sum(weights**2, axis=0) + _TINY
    leverage, rows = weights**2 / size, np.maximum(np.count_nonzero(weights, axis=0), 1)
    scatter = np.sum(errors**2 * (weights != 0), axis=0) / rows
    scores = weights * errors
    if subjects is not None:
        scores, leverage = by_subject(scores, subjects), by_subject(leverage, subjects)
    ratio = np.sum((scores / np.maximum(1 - leverage, 0.01)) ** 2, axis=0) / (
        size * scatter + _TINY
    )
    uneven = np.sum(leverage**2, axis=0) + _TINY
    if subjects is not None:
        return np.maximum(ratio, 1e-6), np.minimum(freedom, np.maximum(1 / uneven - 1, 2))
    by_chance = np.sqrt(2 * np.maximum(uneven - 1 / rows, 0.1 / rows))
    trust = np.clip((ratio - 1) / by_chance - 1.5, 0, 1)
    return 1 + trust * (ratio - 1), freedom + 0 * ratio


def p_value(estimate: Any, error: Any, freedom: Any) -> Any:
    """The two-sided p-value of Student's t."""
    return np.maximum(2 * stdtr(freedom, -np.abs(estimate) / (error + _TINY)), SMALLEST_P)


def widened(error: Any, freedom: Any) -> Any:
    """The standard error whose normal interval is Student's."""
    return error * stdtrit(freedom, ALPHA / 2) / ndtri(ALPHA / 2)


def product_below(value: Any, first: Any, second: Any, both: Any) -> np.ndarray:
    """The chance that first·u + second·v + both·u·v lies below `value`, for normal u and v.

    That is the error of a product of two estimates. Given the term that varies less it is normal.
    """
    small, large = np.minimum(first, second), np.maximum(first, second)
    value, small, large, both = (np.asarray(x)[..., None] for x in (value, small, large, both))
    given = ndtr((value - small * _NODES) / (np.abs(large + both * _NODES) + _TINY))
    return np.asarray(given @ _WEIGHTS / _WEIGHTS.sum())


def product_interval(estimate: Any, first: Any, second: Any, both: Any) -> np.ndarray:
    """The limits that Monte Carlo draws of a product tend to, without their noise."""
    spread = np.sqrt(first**2 + second**2 + both**2)
    tails = np.reshape([ALPHA / 2, 1 - ALPHA / 2], (2, *[1] * np.ndim(estimate)))
    limits, step = 2 * np.sign(tails - 0.5) * spread, spread / 2
    for _ in range(14):
        limits = limits + step * np.sign(tails - product_below(limits, first, second, both))
        step = step / 2
    return np.asarray(estimate + limits)


def ratio_interval(part: float, whole: float, covariance: np.ndarray) -> np.ndarray:
    """Fieller's interval for part / whole. The whole must differ from zero."""
    (own, shared), (_, other) = covariance * ndtri(ALPHA / 2) ** 2
    a, b, c = whole**2 - other, part * whole - shared, part**2 - own
    return np.asarray((b + np.array([-1, 1]) * np.sqrt(max(b * b - a * c, 0))) / a)
