"""The features of a graph's three small models, which ``python -m training.block_graphs`` fits."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from causalnb.blocks.graph.skeleton import PairTest
from causalnb.blocks.graph.tester import Link, Tester
from causalnb.blocks.sample import RESAMPLES
from causalnb.statistics.model import Model, shipped


class Triple(NamedTuple):
    """Two links, by position, that meet at `centre` and whose other ends are not linked."""

    first: int
    second: int
    centre: str
    ends: Link

    @property
    def links(self) -> tuple[int, int]:
        """Both positions."""
        return self.first, self.second


def model(name: str) -> Model:
    """The model "direct", "collider" or "carrier"."""
    return shipped(__package__, f"{name}.json")


def surprise(p_value: Any) -> Any:
    """A p-value on a scale on which the smallest ones differ little."""
    return np.log1p(-np.log(np.maximum(p_value, 1e-30)))


def direct_features(test: PairTest, hidden_cause: float) -> dict[str, float]:
    """What bears on a link being direct. A small share left is the mark of a noisy mediator."""
    return {
        "surprise of the hardest test": surprise(test.p_value),
        "log of the share left": float(np.log(np.clip(test.left.share, 0.05, 1))),
        "chance of a hidden cause": hidden_cause,
    }


def collider_features(
    tester: Tester, triple: Triple, links: Sequence[Link], tests: Mapping[Link, PairTest], seed: int
) -> dict[str, np.ndarray]:
    """What bears on two unlinked blocks both causing their neighbour, on all rows and resamples.

    Holding a collider fixed makes them dependent, and holding a mediator fixed does the reverse.
    """
    others = [name for name in tests[triple.ends].given if name != triple.centre]
    without, within = (
        tester.test(triple.ends, s, seed=seed).p_values for s in (others, [*others, triple.centre])
    )
    rows = tester.rows(*triple.ends, *others)
    chain = rows * tests[links[triple.first]].size * tests[links[triple.second]].size
    return {
        "surprise without the centre": surprise(without),
        "surprise given the centre": surprise(within),
        "dependence that a chain would show": np.full(1 + RESAMPLES, np.log1p(max(chain, 0))),
    }
