"""P(X) and P(Y|X) from count tables, and how much they depend on each other (eq. 5 and 6).

Everything works on stacks of tables (table, level of x, level of y) of one shape.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from causalnb.measures.machines import Schedule, Visible, fit_machines
from causalnb.measures.partition import all_rows, log_sum, log_weights

ESTIMATORS = ("drbm", "logistic", "counts")
STEPS_PER_EPOCH = 3  # each sees the whole table, so the cost does not grow with the rows
_NEWTON_STEPS = 40


def estimate(
    tables: np.ndarray, seeds: np.ndarray, options: Mapping[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    """P(X) and P(Y|X) for each table, by the estimator that `options` names."""
    joint = tables
    if options["estimator"] == "drbm":
        joint = _boltzmann(tables, seeds, options["hidden"], options["epochs"])
    rows = joint.sum(axis=2, keepdims=True)
    conditional = _logistic(tables) if options["estimator"] == "logistic" else joint / rows
    return (rows / rows.sum(axis=1, keepdims=True))[..., 0], conditional


def _boltzmann(
    tables: np.ndarray, seeds: np.ndarray, hidden: tuple[int, ...], epochs: int
) -> np.ndarray:
    """A machine for each table, with x as its visible unit and y as its label."""
    visible = Visible(0, tables.shape[1:])
    cells = all_rows(visible)
    schedule = Schedule(STEPS_PER_EPOCH * epochs, epochs, batch=len(cells), chains=16, rate=0.12)
    counts = tables.reshape(len(tables), -1)
    weights = log_weights(
        fit_machines(visible, hidden, cells[None], counts, seeds, schedule), cells
    )
    return np.exp(weights - log_sum(weights)[:, None]).reshape(tables.shape)


def _logistic(tables: np.ndarray) -> np.ndarray:
    """Multinomial regression of y on x's indicators, with a unit ridge and a free intercept.

    Newton's method. The Hessian is block-diagonal but for the intercept, which is solved first.
    """
    sizes, eye = tables.sum(axis=2, keepdims=True), np.eye(tables.shape[2])
    intercept = np.log(tables.sum(axis=1, keepdims=True))
    effects = np.zeros(tables.shape)
    moving = np.ones((len(tables), 1, 1), bool)
    for _ in range(_NEWTON_STEPS):
        logits = intercept + effects
        fitted = np.exp(logits - log_sum(logits)[..., None])
        if not moving.any():
            break
        residual = tables - sizes * fitted
        curve = (sizes * fitted)[..., None] * (eye - fitted[..., None, :])
        inverse = np.linalg.inv(curve + eye)
        own = inverse @ (residual - effects)[..., None]
        pull = (residual[..., None] - curve @ own).sum(axis=1)
        # Adding ones pins the intercept's sum, which the likelihood leaves open.
        shared = np.linalg.solve((eye - inverse).sum(axis=1) + 1, pull)
        change = (own - (eye - inverse) @ shared[:, None])[..., 0]
        reach = np.abs(change + shared.mT).max(axis=(1, 2), keepdims=True)
        step = moving / np.maximum(1, reach)
        intercept, effects = intercept + step * shared.mT, effects + step * change
        moving &= reach > 1e-6
    return fitted


def dependence(marginal: np.ndarray, conditional: np.ndarray) -> np.ndarray:
    """dCor(P(X), P(Y|X)) for each table, eq. 7-14. A level x is one sample: P(x) with P(Y|x)."""
    a, b = _centred_distances(marginal[..., None]), _centred_distances(conditional)
    ab, aa, bb = ((u * v).sum(axis=1) for u, v in ((a, b), (a, a), (b, b)))
    varies = (aa > 1e-24) & (bb > 1e-24)
    return np.sqrt(np.clip(ab / np.sqrt(np.where(varies, aa * bb, np.inf)), 0, 1))


def _centred_distances(points: np.ndarray) -> np.ndarray:
    differences = points[:, :, None] - points[:, None]
    distances = np.sqrt(np.einsum("tijk,tijk->tij", differences, differences))
    means = distances.mean(axis=2, keepdims=True)
    centred = distances - means - means.mT + means.mean(axis=1, keepdims=True)
    return centred.reshape(len(points), -1)
