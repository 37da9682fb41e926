"""A sharper test of the first path, from what correlated mediators say about each other's noise.

By chance, exposed samples differ a little along each of the mediators' main components, and every
column that loads on one shares that error. Most columns are not moved, so a robust regression of
all slopes on the loadings finds it, as in the removal of unwanted variation. A column that stands
out from this fit is moved, whether or not the components are too.
"""

import numpy as np
from scipy.special import chdtrc

from causalnb.mediators.background import Background
from causalnb.mediators.design import Design
from causalnb.mediators.first_path import Path
from causalnb.mediators.uncertainty import p_value

_MOST_COMPONENTS, _COLUMNS_EACH, _UNITS_EACH = 20, 10, 6
_PLAIN_SHARE = 0.15  # of the level, which the plain test keeps
_MOST_GAIN, _CROWDED = 10, 0.25
_BISQUARE, _BY_CHANCE = 4.0, 0.002


def sharpened(design: Design, left: np.ndarray, first: Path, background: Background) -> np.ndarray:
    """The p-values of the first path."""
    width, sizes = left.shape[1], background.sizes[::-1]
    noise_edge = background.scale * (1 + np.sqrt(design.freedom / width)) ** 2
    count = min(
        _MOST_COMPONENTS,
        width // _COLUMNS_EACH,
        design.units // _UNITS_EACH,
        int(np.sum(sizes > noise_edge / 2)),
    )
    if not count or design.exposure.shape[1] > 1 or design.subjects is not None:
        return first.p_value
    loadings = left.T @ background.axes[:, -count:]
    whole = np.einsum("ij,ij->j", left, left) + 1e-300
    own = np.maximum(1 - np.sum(loadings**2, axis=1) / whole, 1e-3)
    freedom = np.maximum(first.freedom - count, 1)
    error = first.error * np.sqrt(own * first.freedom / freedom)
    terms, scores = loadings / error[:, None] / np.sqrt(design.freedom), first.slope / error
    shared, covariance = _robust_fit(terms, scores)
    if chdtrc(count, shared @ shared) < _BY_CHANCE:  # the exposure moves whole components
        return first.p_value
    unsure = np.sum(terms @ covariance * terms, axis=1) + shared @ shared / design.freedom
    rest = (scores - terms @ shared) / np.sqrt(1 + unsure)
    sharp = p_value(rest, max(_spread(rest), 1), freedom)
    # If most of a module is moved, it is the few unmoved columns that stand out. So the plain
    # test must lean the same way, and it alone counts in a module with many that stand out.
    sharp = np.where(rest * scores > 0, np.maximum(sharp, first.p_value / _MOST_GAIN), 1)
    both = np.minimum(sharp / (1 - _PLAIN_SHARE), first.p_value / _PLAIN_SHARE).clip(0, 1)
    return np.where(_share_around(terms, np.abs(rest) > 2) > _CROWDED, first.p_value, both)


def _share_around(terms: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """For each column, the share of the others that are marked, weighted by shared loadings."""
    own = np.sum(terms**2, axis=1) ** 2
    some, every = (
        np.sum(terms @ ((terms.T * which) @ terms) * terms, axis=1) - own * which
        for which in (marked, 1.0)
    )
    return np.asarray(some / (every + 1e-300))


def _spread(values: np.ndarray) -> float:
    """The standard deviation of the bulk, less what chance adds to it."""
    return float(np.median(np.abs(values)) / 0.6745 - 1.2 / np.sqrt(len(values)))


def _robust_fit(terms: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slopes with a standard normal prior, by Huber's weights and Tukey's; their covariance."""
    weights = np.ones(len(scores))
    for turn in range(30):
        covariance = np.linalg.inv((terms.T * weights) @ terms + np.eye(terms.shape[1]))
        slopes = covariance @ (weights * scores @ terms)
        far = np.abs(scores - terms @ slopes)
        far /= max(_spread(far), 1)
        weights = 1 / np.maximum(far, 1) if turn < 10 else (1 - (far / _BISQUARE) ** 2).clip(0) ** 2
    return slopes, covariance
