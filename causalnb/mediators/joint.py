"""False discoveries among columns that must have both paths."""

import numpy as np

_NULL_ABOVE = 0.25


def joint_q_values(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The least false discovery rate at which each column has both paths, from their p-values.

    Only a column whose smaller p-value passes a threshold can pass it falsely with the larger, so
    only those count as tests (adaptive filtering). The nulls among them are counted as Storey
    does, from those whose other p-value is large.
    """
    smaller, larger = np.minimum(first, second), np.maximum(first, second)
    order = np.argsort(larger, kind="stable")
    thresholds = larger[order]
    nulls = np.searchsorted(np.sort(smaller[larger > _NULL_ABOVE]), thresholds, side="right")
    tests = np.minimum((nulls + 1) / (1 - _NULL_ABOVE), len(order))
    tests[thresholds > _NULL_ABOVE] = len(order)
    rates = thresholds * np.maximum(tests / np.arange(1, len(order) + 1), 1)
    q = np.empty(len(order))
    q[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return np.minimum(q, 1)
