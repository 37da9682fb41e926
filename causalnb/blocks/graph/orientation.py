"""Directions for a skeleton's links, from everything that bears on them at once.

Each link has log odds of its own, from asymmetry or from what the user knows. Each unshielded
triple adds log odds that both of its links point at its centre. Belief propagation combines them:
a likely collider draws both arrows in, and an arrow into a non-collider pushes the next one out.
"""

from collections.abc import Sequence

import numpy as np

from causalnb.blocks.graph.features import Triple
from causalnb.blocks.graph.tester import Link

KNOWN = 30.0  # log odds that nothing outweighs
_ROUNDS = 40
# Triples that share a link rest on much the same evidence, so their sum is held within this.
_TRIPLES_CAP = 5.0


def beliefs(
    links: Sequence[Link], own: np.ndarray, triples: Sequence[Triple], colliders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each link's log odds of first name → second name, and each triple's parts in them."""
    if not triples:
        return own, np.empty((0, 2))
    which = np.array([triple.links for triple in triples])
    inward = np.array([[1 if links[k][1] == t.centre else -1 for k in t.links] for t in triples])
    parts = np.zeros(which.shape)
    for _ in range(_ROUNDS):
        total = own + np.bincount(which.ravel(), parts.ravel(), len(links))
        other = (inward * (total[which] - parts))[:, ::-1]
        fresh = inward * (np.logaddexp(0, other + colliders[:, None]) - np.logaddexp(0, other))
        parts += 0.5 * (fresh - parts)
    pull = np.bincount(which.ravel(), parts.ravel(), len(links))
    return own + _TRIPLES_CAP * np.tanh(pull / _TRIPLES_CAP), parts


class Ancestry:
    """The arrows drawn so far, as the chance of the likeliest path between any two blocks."""

    def __init__(self, names: Sequence[str]) -> None:
        self._place = {name: position for position, name in enumerate(names)}
        self._paths = np.eye(len(names))

    def path(self, source: str, target: str) -> float:
        """The chance of the likeliest chain of arrows; 0 if there is none."""
        return float(self._paths[self._place[source], self._place[target]])

    def add(self, source: str, target: str, chance: float) -> bool:
        """Draw an arrow, unless it would close a cycle."""
        if self.path(target, source) > 0:
            return False
        into, out_of = self._paths[:, self._place[source]], self._paths[self._place[target]]
        self._paths = np.maximum(self._paths, chance * np.outer(into, out_of))
        return True
