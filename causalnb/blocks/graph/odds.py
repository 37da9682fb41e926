"""Logistic models of a graph's evidence, fitted by ``python -m training.block_graphs``."""

import numpy as np

#: Intercept first. Fitted on simulated graphs, a quarter of them with a hidden block.
DIRECT = np.array([-0.09, 2.09, 0.72, -4.52])
COLLIDER = np.array([-0.3, -3.89, 2.92, 0.72])


def _surprise(p_value: float) -> float:
    return float(np.log1p(-np.log(max(p_value, 1e-30))))


def direct_terms(p_value: float, left: float, hidden_cause: float) -> list[float]:
    """What bears on a link being direct.

    That is its hardest test, the share of its dependence that other blocks leave, and the chance
    of a hidden cause. A small share that is still significant is the mark of a noisy mediator.
    """
    return [1.0, _surprise(p_value), float(np.log(np.clip(left, 0.05, 1))), hidden_cause]


def collider_terms(without: float, within: float, through: float) -> list[float]:
    """What bears on two unlinked blocks both causing their common neighbour.

    The p-values of their dependence `without` and `within` levels of the neighbour give the sign
    of the interaction information: holding a collider fixed creates dependence, and holding a
    mediator removes it. `through` is how much dependence a chain of the two links would show.
    """
    return [1.0, _surprise(without), _surprise(within), float(np.log1p(max(through, 0)))]
