"""Controlling the false discovery rate of many tests."""

import numpy as np


def discoveries(p_values: np.ndarray, tests: int, alpha: float) -> np.ndarray:
    """Benjamini and Hochberg's discoveries, if the rest of the `tests` found nothing."""
    ordered = np.sort(p_values)
    passing = ordered[ordered <= alpha * np.arange(1, len(ordered) + 1) / max(tests, 1)]
    return p_values <= passing.max(initial=-1.0)
