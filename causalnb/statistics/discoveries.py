"""Controlling the false discovery rate of many tests, as Benjamini and Hochberg do."""

import numpy as np


def q_values(p_values: np.ndarray, tests: int) -> np.ndarray:
    """The least rate at which each is a discovery, if the rest of the `tests` found nothing."""
    order = np.argsort(p_values)
    scaled = p_values[order] * max(tests, 1) / np.arange(1, len(order) + 1)
    q = np.empty(len(order))
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(q, 1)


def discoveries(p_values: np.ndarray, tests: int, alpha: float) -> np.ndarray:
    """Which are discoveries at the rate `alpha`."""
    return q_values(p_values, tests) <= alpha
