"""One score for an exposure or an outcome that is a block, and the optimism of that choice."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from causalnb.mediators.background import Background
from causalnb.mediators.design import Design
from causalnb.mediators.uncertainty import inflation

_MOST_COMPONENTS, _UNITS_EACH, _FEWEST = 20, 8, 3


@dataclass(frozen=True)
class Choice:
    """That a pair of scores was chosen for going together."""

    optimism: float = 0.0  # the share of their slope that the choosing alone makes
    p_value: float = 0.0  # of any link between the blocks, which no choice affects
    passed_over: np.ndarray | None = None  # the outcome's other directions, less the exposure
    outcome_share: float = 0.0  # of the optimism


def components(table: np.ndarray, units: int, whole: bool) -> np.ndarray:
    """An orthonormal basis of a block's leading components, or of the `whole` block."""
    axes = Background.of(table).axes[:, ::-1]
    return axes if whole else axes[:, : np.clip(units // _UNITS_EACH, _FEWEST, _MOST_COMPONENTS)]


def summarised(design: Design, outcomes: np.ndarray, block: bool) -> tuple[Design, Choice]:
    """The design along the first canonical pair of its exposure and the orthonormal `outcomes`.

    The exposure's other directions stay in every model. Unless the outcome is a `block`, it stays.
    """
    links = design.exposure.T @ outcomes
    turns, sizes, weights = np.linalg.svd(links)
    exposure = design.exposure @ turns
    if links.shape[0] == 1:
        exposure, weights = design.exposure, weights * turns[0, 0]
    score = outcomes @ weights[0] * np.sqrt(design.n)
    if not block and weights[0, 0] < 0 and links.shape[0] > 1:
        exposure = -exposure
    chosen = replace(design, exposure=exposure, outcome=score if block else design.outcome)
    if links.size == 1:
        return chosen, Choice()
    errors = outcomes - design.exposure @ links
    factors, freedoms = np.hstack(
        [
            inflation(np.c_[x] + 0 * errors, errors, design.subjects, design.freedom)
            for x in exposure.T
        ]
    )
    rank, wide, factor = min(links.shape), max(links.shape), factors.mean()
    spare = max(design.freedom + links.shape[0] - wide, 1)
    pillai = float(sizes @ sizes)
    statistic = pillai / max(rank - pillai, 1e-12) * spare / wide / factor
    p_value = fdtrc(links.size, rank * min(spare, freedoms.mean()), statistic)
    # What is left of a singular value once noise is taken out of it, in the spiked model.
    seen = sizes[0] ** 2 / max(1 - sizes[0] ** 2, 1e-12) * spare / factor + 1e-300
    others = errors @ weights[1:].T if links.shape[1] > 1 else None
    share = (links.shape[1] - 1) / (sum(links.shape) - 2)
    rows, columns = rank - 1, wide - 1
    real = max(max(seen - rows - columns, 0) ** 2 - 4 * rows * columns, 0) ** 0.5
    return chosen, Choice(1 - real / seen, float(p_value), others, share)
