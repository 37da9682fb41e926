"""A skeleton, what the user knows about its edges, and the table that reports them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.networks import wording
from causalnb.networks.genes import Genes
from causalnb.results.edges import edge_table


@dataclass(frozen=True)
class Links:
    """Undirected edges as pairs of half-edges, sorted by the gene at which each half lies.

    Half-edge h lies at gene `at[h]` and stands for the arrow from `other[h]` into it.
    """

    starts: np.ndarray  # gene g has the half-edges from starts[g] up to starts[g + 1]
    at: np.ndarray
    other: np.ndarray
    twin: np.ndarray  # the other half of the same edge
    barred: np.ndarray  # the arrow is ruled out, or its reverse is required
    required: np.ndarray

    @classmethod
    def of(cls, genes: Genes, a: np.ndarray, b: np.ndarray) -> "Links":
        """The edges between genes `a` and `b`, and the required ones."""
        size, (sources, targets) = len(genes), genes.required()
        a, b = (
            np.concatenate([a, sources], dtype=np.int64),
            np.concatenate([b, targets], dtype=np.int64),
        )
        keys = np.sort(np.concatenate([a * size + b, b * size + a]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        at, other = np.divmod(keys, size)
        twin = np.argsort(other * size + at)
        required = np.isin(keys, targets * size + sources)
        barred = (genes.forbids(other, at) | required[twin]) & ~required
        return cls(at.searchsorted(np.arange(size + 1)), at, other, twin, barred, required)

    def on(self, halves: np.ndarray) -> "Links":
        """Only these half-edges, which are sorted and include their twins."""
        twin, kept = (
            halves.searchsorted(self.twin[halves]),
            (self.barred[halves], self.required[halves]),
        )
        return Links(
            halves.searchsorted(self.starts), self.at[halves], self.other[halves], twin, *kept
        )

    def find(self, at: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The positions of the half-edges with these ends; -1 where there is none."""
        keys, wanted = (self.at << 32) + self.other, (at << 32) + other
        found = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, found, -1)

    def has(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Whether each half-edge stands for one of these arrows."""
        return np.isin(np.arange(len(self)), self.find(targets, sources))

    def __len__(self) -> int:
        return len(self.at)

    @property
    def degree(self) -> np.ndarray:
        """The number of edges at each gene."""
        return np.diff(self.starts)

    @property
    def settled(self) -> np.ndarray:
        """The arrows that knowledge alone decides."""
        return np.asarray(self.required | (self.barred[self.twin] & ~self.barred))


def components(size: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each of `size` genes, the number of its connected part under the edges a - b."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(a), bool), (a, b)), shape=(size, size))
    return np.asarray(connected_components(edges, directed=False)[1])


def known_evidence(genes: Genes, links: Links) -> np.ndarray:
    """For each half-edge how knowledge or the list of regulators settles it, or ""."""
    why, by_list = np.full(len(links), "", object), links.at >= genes.regulators
    why[links.settled & by_list] = wording.LISTED
    why[links.settled & ~by_list] = wording.REVERSE_FORBIDDEN
    why[links.required] = wording.REQUIRED
    return why


def report(
    genes: Genes,
    links: Links,
    arrows: np.ndarray,
    linked: Any = True,
    lean: np.ndarray | None = None,
    **columns: np.ndarray,
) -> pd.DataFrame:
    """The edge table, strongest first. All arrays have an entry per half-edge.

    An edge that is `linked` but has no arrow is undirected, and listed the way that has the higher
    `lean`.
    """
    listed = links.other < links.at
    if lean is not None:
        listed = np.where(lean == lean[links.twin], listed, lean > lean[links.twin])
    open_ = linked & listed & ~(arrows | arrows[links.twin] | links.barred)
    rows = np.flatnonzero(arrows | open_)
    rows = rows[np.argsort(-columns["strength"][rows].round(9), kind="stable")]
    return edges_at(genes, links, rows, directed=arrows, **columns)


def edges_at(genes: Genes, links: Links, halves: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    """An edge table of these half-edges, from `columns` with an entry for every half-edge."""
    labels = genes.labels.to_numpy(object)
    table = {"source": labels[links.other[halves]], "target": labels[links.at[halves]]}
    return edge_table(table | {name: values[halves] for name, values in columns.items()})


def score_table(genes: Genes, matrix: np.ndarray) -> pd.DataFrame:
    """Square scores from a `matrix` with a row per target and a column per regulator.

    Arrows that knowledge rules out become 0 and required ones come first, in `matrix` itself.
    """
    known, sources = genes.known, np.arange(genes.regulators)
    if known.root.any() or not np.isnan(known.tier).all():
        for target in np.flatnonzero(known.root | ~np.isnan(known.tier)):
            matrix[target, known.root[target] | (known.tier[sources] > known.tier[target])] = 0
    for cause, effect in known.forbidden:
        matrix[effect, cause : cause + 1] = 0
    if known.required:
        matrix[genes.required()[::-1]] = max(1.0, matrix.max())
    scores = matrix.T
    if genes.regulators < len(genes):  # the rows of the others are never touched, so cost nothing
        scores = np.zeros((len(genes), len(genes)), matrix.dtype)
        scores[: genes.regulators] = matrix.T
    return pd.DataFrame(scores, genes.labels, genes.labels, copy=False)
