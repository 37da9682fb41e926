"""One form for everything that users call a skeleton, a truth or a graph."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.results.graph import CausalGraph
from causalnb.runtime.stages import stage
from causalnb.tables.adapt import is_number_type
from causalnb.tables.adjacency import SIGNS, adjacency, as_signs, as_text

#: What a pair (low, high) can be. BOTH is two arrows; UNDIRECTED is a link with none.
FORWARD, BACKWARD, BOTH, UNDIRECTED = 1, 2, 3, 4

_END_NAMES = (
    ("source", "target"),
    ("from", "to"),
    ("cause", "effect"),
    ("regulator", "target"),
    ("tf", "target"),
    ("parent", "child"),
)
_WEIGHT_NAMES = ("weight", "score", "importance")


@dataclass(frozen=True)
class Pairs:
    """A graph as its linked pairs, each once and without self-loops."""

    nodes: pd.Index  # labels as text, sorted
    low: np.ndarray  # positions in `nodes`, with low < high
    high: np.ndarray
    state: np.ndarray  # FORWARD is low → high
    scores: pd.DataFrame | None = None  # of ordered pairs, where the graph came with any
    signed: np.ndarray | None = None  # of each pair's two arrows, low → high first

    def without(self, labels: pd.Index) -> "Pairs":
        """The graph less these nodes and their edges."""
        kept = ~self.nodes.isin(labels)
        both, place = kept[self.low] & kept[self.high], np.cumsum(kept) - 1
        return Pairs(
            self.nodes[kept], place[self.low[both]], place[self.high[both]], self.state[both]
        )

    def arrows(self) -> tuple[np.ndarray, np.ndarray]:
        """Sources and targets, with an undirected link both ways."""
        forward, backward = self.state != BACKWARD, self.state != FORWARD
        return (
            np.concatenate([self.low[forward], self.high[backward]]),
            np.concatenate([self.high[forward], self.low[backward]]),
        )

    def signs(self) -> np.ndarray:
        """Of `arrows`: 1 for activation, -1 for repression, 0 if unknown or given as both."""
        signed = np.zeros((2, len(self.state)), np.int8) if self.signed is None else self.signed
        return np.concatenate([signed[0, self.state != BACKWARD], signed[1, self.state != FORWARD]])


def as_pairs(graph: Any, name: str, labels: Sequence[Any] | None = None) -> Pairs:
    """Read a CausalGraph, networkx graph, edge table, list of pairs, adjacency matrix or path.

    A symmetric matrix is undirected. One without labels takes `labels`, if it is of their size.
    """
    if isinstance(graph, CausalGraph):
        edges, scores = graph.edges, graph.scores
        ends = edges["source"], edges["target"], edges["directed"]
        return _pairs(scores.columns, *ends, scores, edges.get("sign"))
    if isinstance(graph, str | os.PathLike):
        from causalnb.tables.read_edges import read_edges

        return _from_table(read_edges(graph), name)
    if isinstance(graph, np.ndarray) or hasattr(graph, "toarray"):
        graph = pd.DataFrame(graph.toarray() if hasattr(graph, "toarray") else np.atleast_1d(graph))
        if labels is not None and graph.shape == (len(labels), len(labels)):
            graph = graph.set_axis(labels, axis=0).set_axis(labels, axis=1)
    return _from_object(graph, name)


@stage
def _from_object(graph: Any, name: str) -> Pairs:
    networkx = sys.modules.get("networkx")  # not loaded: not one of its graphs
    if networkx is not None and isinstance(graph, networkx.Graph):
        arcs = pd.DataFrame(graph.edges(data="directed", default=True), columns=range(3))
        directed = arcs[2].astype(bool) & graph.is_directed()
        signs = as_signs([sign for *_, sign in graph.edges(data="sign")], name)
        return _pairs(list(graph), arcs[0], arcs[1], directed, signs=signs)
    if isinstance(graph, list | tuple | set | frozenset):
        if not all(isinstance(edge, list | tuple) and len(edge) == 2 for edge in graph):
            raise InputError(f"{name}: a list of edges must hold (source, target) pairs")
        graph = pd.DataFrame(list(graph), columns=["source", "target"])
    if not isinstance(graph, pd.DataFrame):
        raise InputError(
            f"{name} must be a networkx graph, an edge table, an adjacency DataFrame, "
            f"a CausalGraph or a path, not {type(graph).__name__}"
        )
    return _from_matrix(graph, name) if _is_matrix(graph) else _from_table(graph, name)


def _named_ends(table: pd.DataFrame) -> list[Any]:
    names = {str(column).strip().casefold(): column for column in table.columns}
    found = (ends for ends in _END_NAMES if set(ends) <= set(names))
    return [names[end] for end in next(found, ())]


def _is_matrix(table: pd.DataFrame) -> bool:
    if table.empty or not all(map(is_number_type, set(table.dtypes))):
        return False
    if isinstance(table.index, pd.RangeIndex):
        return table.shape[0] == table.shape[1] and not _named_ends(table)
    labelled = table.index.dtype.kind == "O" and not _named_ends(table)
    return (
        table.shape[1] > 3
        or labelled
        or bool(as_text(table.index).isin(as_text(table.columns)).any())
    )


def _from_matrix(table: pd.DataFrame, name: str) -> Pairs:
    found = adjacency(table, name)
    return _pairs(*found)


def _from_table(table: pd.DataFrame, name: str) -> Pairs:
    ends = _named_ends(table) or list(table.columns[:2])
    fractional = [end for end in ends if table[end].dtype.kind == "f" and (table[end] % 1).any()]
    if len(ends) < 2 or fractional:
        raise InputError(
            f"{name} is neither an edge table, with columns source and target, nor an adjacency "
            "matrix, with the same labels on both axes"
        )
    if (blank := table[ends].isna().any(axis=1)).any():
        raise InputError(f"{name}: row {str(blank.idxmax())!r} lacks a source or a target")
    nodes = as_text(pd.concat([table[end] for end in ends])).unique()
    marks = [column for column in table.columns if str(column).casefold() in SIGNS]
    others = [column for column in table.columns if column not in (*ends, *marks, "directed")]
    weights = [column for column in others if str(column).casefold() in _WEIGHT_NAMES]
    if len(others) == 1 and table[others[0]].isin((0, 1)).all():
        weights = others
    if weights:  # a gold standard lists absent edges with a 0
        table = table[table[weights[0]] != 0]
    directed = table.get("directed", pd.Series(True, table.index))
    if not directed.isin((0, 1)).all():
        raise InputError(f"{name}: column 'directed' must hold True or False in every row")
    # CollecTRI gives its signs as weights of 1 and -1.
    marks += [w for w in weights if table[w].isin((-1, 1)).all() and (table[w] == -1).any()]
    signs = as_signs(table[marks[0]], name) if marks else None
    return _pairs(nodes, table[ends[0]], table[ends[1]], directed, signs=signs)


def _pairs(
    nodes: Any,
    sources: Any,
    targets: Any,
    directed: Any,
    scores: pd.DataFrame | None = None,
    signs: Any = None,
) -> Pairs:
    names = as_text(nodes)
    if not (names.is_monotonic_increasing and names.is_unique):
        names = names.unique().sort_values()
    ends = np.concatenate([as_text(sources).to_numpy(), as_text(targets).to_numpy()])
    source, target = names.get_indexer(pd.Index(ends, object)).reshape(2, -1)
    state = np.where(
        np.asarray(directed, bool), np.where(source < target, FORWARD, BACKWARD), UNDIRECTED
    )
    keys = np.minimum(source, target) * len(names) + np.maximum(source, target)
    unique, which = np.unique(keys[source != target], return_inverse=True)
    merged = np.zeros(len(unique), np.int8)
    np.bitwise_or.at(merged, which, state[source != target].astype(np.int8))
    merged[merged > UNDIRECTED] -= UNDIRECTED  # an arrow says more than a link
    signed = None
    if signs is not None:
        seen, real = np.zeros((3, 2, len(unique)), np.int8), source != target
        seen[np.asarray(signs, int)[real], (source > target)[real] * 1, which] = 1
        signed = seen[1] - seen[-1]
    return Pairs(names, *np.divmod(unique, max(1, len(names))), merged, scores, signed)
