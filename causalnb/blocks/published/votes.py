"""How the verdicts on pairs of components become one (Sokolovska et al. 2019, eq. 17-20)."""

from math import fsum

import numpy as np

#: Eq. 17: a vote each. 18: weighted by component order. 19: by the size of the gap. 20: by both.
VOTES = ("majority", "order", "gap", "double")


def vote(gaps: np.ndarray, scheme: str) -> tuple[float, float, float]:
    """The votes for x -> y and for y -> x, and the weighted mean gap.

    ``gaps[m, l] > 0`` says that component m of x causes component l of y. The weights sum to 1.
    A tie gives two equal numbers, and ``-gaps.T`` gives the mirrored result exactly.

    >>> vote(np.array([[0.5, -0.1, -0.1, -0.1]]), "majority")[:2]
    (0.25, 0.75)
    """
    if not gaps.size:
        return 0.0, 0.0, 0.0
    by_order, by_gap = scheme in ("order", "double"), scheme in ("gap", "double")
    ranks = np.outer(np.arange(1, gaps.shape[0] + 1), np.arange(1, gaps.shape[1] + 1))
    weights = 1 / ranks if by_order else np.ones(gaps.shape)
    weights /= fsum(weights.flat)
    ballots = weights * np.abs(gaps) if by_gap else weights
    forward, backward = fsum(ballots[gaps > 0]), fsum(ballots[gaps < 0])
    if abs(forward - backward) < 1e-12:
        forward = backward = (forward + backward) / 2
    return forward, backward, fsum((weights * gaps).flat)
