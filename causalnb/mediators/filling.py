"""Gaps in the mediators, filled with what the exposure, covariates and other mediators predict.

A slope on such a prediction is unbiased (regression calibration), whereas a value borrowed from
another sample adds noise, which flattens the slope. The outcome is never consulted.
"""

import numpy as np

from causalnb.mediators.background import Background
from causalnb.mediators.design import Design
from causalnb.mediators.selection import Stepwise
from causalnb.statistics.adjusting import residuals

_NEIGHBOURS, _MOST_PREDICTORS, _MOST_ROWS = 100, 10, 5000


def filled(design: Design, left: np.ndarray, column: int, gaps: np.ndarray) -> np.ndarray:
    """One column of the residuals `left`, with the others' prediction for the 0 in its `gaps`."""
    own = left[:, column].copy()
    likeness = np.abs(own @ left).round(7)
    likeness[column] = -1
    near = np.argsort(-likeness, kind="stable")[: min(_NEIGHBOURS, left.shape[1] - 1)]
    if not len(near):
        return own
    rows = np.flatnonzero(~gaps)
    rows = rows[:: -(-len(rows) // _MOST_ROWS)]
    others, target = left[np.ix_(rows, near)], own[rows]
    freedom = max(len(rows) - design.fixed.shape[1], 2)
    price = np.full(len(near), 2 * np.log(left.shape[1]) + 2)
    chosen = Stepwise(others, target, price, freedom, min(_MOST_PREDICTORS, freedom // 5)).choose()
    # Neighbours that were picked from more columns than rows would flatter a ridge.
    if left.shape[1] <= _NEIGHBOURS + 1:
        ridge = 1 / Background.of(others).ratio(target, others[:, chosen], freedom)
        penalty = np.where(np.isin(np.arange(len(near)), chosen), 1e-9, ridge)
    else:
        near, others, penalty = near[chosen], others[:, chosen], np.full(len(chosen), 1e-9)
    slopes = np.linalg.solve(others.T @ others + np.diag(penalty), others.T @ target)
    own[gaps] = left[np.ix_(gaps, near)] @ slopes
    return residuals(own[:, None], design.fixed)[:, 0]
