"""Scoring a graph against a known truth."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing, unknown
from causalnb.options import Option
from causalnb.results.graph import CausalGraph
from causalnb.results.pairs import BACKWARD, BOTH, FORWARD, UNDIRECTED, Pairs, as_pairs
from causalnb.runtime.tasks import spans
from causalnb.tables.adjacency import as_text
from causalnb.tables.knowledge import constraints

_AT_ONCE = 4_000_000  # cells
_PAIRS = Option("pairs", "possible", "Which pairs are scored.", choices=("possible", "known"))


class Mask:
    """The ordered pairs of `nodes` that are scored."""

    def __init__(self, graph: Any, ours: Pairs, true: Pairs, nodes: pd.Index, pairs: str) -> None:
        self.sources, self._targets = np.ones((2, len(nodes)), bool)
        self._known = self._linked = None
        if pairs == "known":
            self.sources, self._targets = (nodes.isin(true.nodes[end]) for end in true.arrows())
        if not isinstance(graph, CausalGraph):
            return
        if graph.regulators is not None:
            self.sources = self.sources & nodes.isin(as_text(list(graph.regulators)))
        if graph.knowledge is not None:
            dropped = as_text(list(graph.knowledge.names)).unique().difference(nodes)
            known = constraints(graph.knowledge, [*nodes, *dropped])
            against = _against(known.required, acyclic=graph.node_kind == "block")
            self._known = replace(known, forbidden=known.forbidden | against)
        if graph.skeleton_given:
            # As elsewhere, a run gains nothing by dropping a gene.
            lost = ~true.nodes.isin(ours.nodes)
            missed = _keys(true, nodes)[lost[true.low] | lost[true.high]]
            low, high = np.divmod(np.r_[_keys(ours, nodes), missed], len(nodes))
            self._linked = np.sort(np.r_[low * len(nodes) + high, high * len(nodes) + low])

    def __call__(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Whether each arrow is scored. The arguments broadcast."""
        scored = self.sources[sources] & self._targets[targets] & (sources != targets)
        if self._known is not None:
            scored &= ~self._known.forbids(sources, targets)
        if self._linked is not None:
            keys = sources * len(self.sources) + targets
            scored &= np.append(self._linked, -1)[self._linked.searchsorted(keys)] == keys
        return np.asarray(scored)

    def count(self) -> int:
        """How many arrows are scored."""
        size, rows = len(self.sources), np.flatnonzero(self.sources)
        if self._linked is not None:
            return int(self(*np.divmod(self._linked, size)).sum())
        if self._known is None:
            return int(len(rows) * self._targets.sum() - self._targets[rows].sum())
        parts = (rows[start:stop, None] for start, stop in spans(len(rows), 1 + _AT_ONCE // size))
        return sum(int(self(part, np.arange(size)).sum()) for part in parts)

    def ways(self, pairs: Pairs, nodes: pd.Index) -> np.ndarray:
        """Which arrows of each pair are scored: FORWARD, BACKWARD, BOTH or 0."""
        position = _positions(pairs.nodes, nodes)
        low, high = position[pairs.low], position[pairs.high]
        return np.asarray(FORWARD * self(low, high) + BACKWARD * self(high, low))


def _against(required: frozenset[tuple[int, int]], *, acyclic: bool) -> set[tuple[int, int]]:
    """The arrows that run against a required one or, in an acyclic graph, a path of them."""
    paths = set(required)
    while acyclic and (more := {(a, d) for a, b in paths for c, d in required if b == c} - paths):
        paths |= more
    return {(b, a) for a, b in paths} - required


def evaluate(graph: Any, truth: Any, pairs: str = "possible") -> pd.Series:
    """Score `graph` against `truth`.

    Each is a CausalGraph, a networkx graph, an edge table, an adjacency matrix or a path. Genes
    of the truth that were not measured are left out, with a warning.

    Arrows that the run could not draw, for its `regulators`, its `knowledge` or the skeleton given
    to `orient`, are left out too.
    With ``pairs="known"`` an arrow counts only if its source has a target in the truth and its
    target a source. That is DREAM5's mask, for references that are incomplete.

    Returns
    -------
    precision, recall, f05
        Of the arrows. A reversed arrow is a false positive and a false negative; an undirected
        edge is no prediction. Each pair counts once and self-loops not at all. Where the truth
        has both arrows or an undirected edge, either arrow is right.
    shd
        The number of pairs to add, remove or turn.
    aupr, auroc
        Average precision and ROC area of the graph's scores over those ordered pairs.
    skeleton_precision, skeleton_recall, skeleton_f05
        The first three with directions ignored.

    Examples
    --------
    >>> found = evaluate([("a", "b"), ("c", "b")], truth=[("a", "b"), ("b", "c")])
    >>> found[["precision", "shd", "skeleton_precision"]].tolist()
    [0.5, 1.0, 1.0]
    """
    pairs, ours = _PAIRS.check(pairs), as_pairs(graph, "graph")
    true = as_pairs(truth, "truth", None if ours.scores is None else ours.scores.columns)
    nodes, notes = true.nodes, []
    if not nodes.equals(ours.nodes):
        absent, edges = _not_measured(graph, ours, true), len(true.state)
        true = true.without(absent)
        if len(true.state) < edges:
            notes.append(
                f"{len(absent):,} genes of the truth were not measured, and their edges are not "
                f"counted: {listing(absent)}."
            )
            warnings.warn(notes[0], stacklevel=2)
        nodes = ours.nodes.union(true.nodes)
    mask = Mask(graph, ours, true, nodes, pairs)
    our_ways, true_ways = mask.ways(ours, nodes), mask.ways(true, nodes)
    _, mine, theirs = np.intersect1d(
        _keys(ours, nodes), _keys(true, nodes), assume_unique=True, return_indices=True
    )
    mine, theirs = mine[our_ways[mine] > 0], theirs[our_ways[mine] > 0]
    our_arrows = np.where(ours.state == UNDIRECTED, 0, ours.state & our_ways)
    true_arrows = np.minimum(true.state, BOTH) & true_ways
    said, real = our_arrows[mine], true_arrows[theirs]
    two_way = np.sum((said == BOTH) & (real == BOTH))
    right = np.sum((said < BOTH) & (said & real > 0)) + two_way
    one_way = np.isin(our_arrows, (FORWARD, BACKWARD))
    directed = _rates(right, one_way.sum() + two_way, np.count_nonzero(true_arrows))
    drawn, there = np.count_nonzero(our_ways), np.count_nonzero(true_ways)
    skeleton = _rates(len(mine), drawn, there)
    alike = np.sum(np.minimum(ours.state[mine], BOTH) == np.minimum(true.state[theirs], BOTH))
    shd = drawn + there - len(mine) - alike
    scores = pd.Series(
        directed
        | {"shd": shd}
        | _areas(*_rank_counts(ours, true, nodes, mask))
        | {f"skeleton_{name}": value for name, value in skeleton.items()},
        dtype=float,
    )
    scores.attrs["notes"] = notes
    return scores


def _not_measured(graph: Any, ours: Pairs, true: Pairs) -> pd.Index:
    """The truth's genes that the data lacked. A truth about other nodes is an error, since it
    would look like a poor result."""
    strangers = true.nodes.difference(ours.nodes)
    if isinstance(graph, CausalGraph):
        absent = strangers.difference(graph.dropped["label"])
        missing = absent.intersection(true.nodes[np.union1d(true.low, true.high)])
        misspelt = missing[missing.str.casefold().isin(ours.nodes.str.casefold())]
        no_edge_left = len(missing) and not len(true.without(absent).state)
        if len(misspelt) or no_edge_left or (len(missing) and graph.node_kind == "block"):
            error = unknown(f"{graph.node_kind} in truth:", [*misspelt, *missing][0], ours.nodes)
            raise InputError(
                f"{error} ({len(missing):,} of the truth's names are not in the graph; "
                "correct them, or leave their edges out)"
            )
        return absent
    if len(ours.nodes) and 0 < len(strangers) == len(true.nodes):
        raise InputError(
            f"graph and truth share no name: one has {listing(ours.nodes, 3)}, "
            f"the other {listing(true.nodes, 3)}"
        )
    return strangers[:0]


def _positions(names: pd.Index, among: pd.Index) -> np.ndarray:
    same = np.array_equal(names.to_numpy(), among.to_numpy())  # usual, and far quicker
    return np.arange(len(names)) if same else np.asarray(among.get_indexer(names))


def _keys(pairs: Pairs, nodes: pd.Index) -> np.ndarray:
    position = _positions(pairs.nodes, nodes)
    return np.asarray(position[pairs.low] * len(nodes) + position[pairs.high])


def _rates(right: Any, said: Any, real: Any) -> dict[str, float]:
    return {
        "precision": right / max(said, 1),
        "recall": right / max(real, 1),
        "f05": 1.25 * right / max(said + 0.25 * real, 1),
    }


def _rank_counts(ours: Pairs, true: Pairs, nodes: pd.Index, mask: Mask) -> tuple[np.ndarray, ...]:
    """For each score of a true arrow, from the highest: how many true arrows have it, and how
    many scored pairs have at least it, and more than it. Last comes the number of such pairs."""
    real, size = _scored_arrows(true, nodes, mask), len(nodes)
    blocks: Iterable[np.ndarray]
    if ours.scores is None:
        said = _scored_arrows(ours, nodes, mask)
        found = np.isin(real[0] * size + real[1], said[0] * size + said[1]) * 1.0
        blocks = [np.ones(said.shape[1])]
    else:
        matrix = ours.scores.to_numpy()
        matrix = matrix if matrix.dtype.kind == "f" else matrix.astype(float)
        rows, columns = map(as_text, ours.scores.axes)
        row, column = _positions(nodes, rows), _positions(nodes, columns)
        there = (row[real[0]] >= 0) & (column[real[1]] >= 0)
        found = np.where(there, matrix[row[real[0]], column[real[1]]], 0)
        blocks = _scored_values(matrix, _positions(rows, nodes), _positions(columns, nodes), mask)
    levels, hits = np.unique(found, return_counts=True)
    at_least, above = sum(
        (_exceeding(block, levels) for block in blocks), np.zeros((2, len(levels)), int)
    )
    total = mask.count()
    at_least[levels <= 0] = total
    return hits[::-1], at_least[::-1], above[::-1], np.array(total)


def _scored_arrows(pairs: Pairs, nodes: pd.Index, mask: Mask) -> np.ndarray:
    ends = _positions(pairs.nodes, nodes)[np.array(pairs.arrows())]
    return np.asarray(ends[:, mask(*ends)])


def _scored_values(
    matrix: np.ndarray, sources: np.ndarray, targets: np.ndarray, mask: Mask
) -> Iterator[np.ndarray]:
    """The positive scores of the scored arrows, a few at once, as they lie in memory."""
    way = -1 if matrix.flags.f_contiguous else 1
    lines, (outer, inner) = matrix.T if way < 0 else matrix, (sources, targets)[::way]
    for start, stop in spans(len(lines), 1 + _AT_ONCE // max(1, len(inner))):
        part = lines[start:stop].ravel()
        line, place = np.divmod(positive := np.flatnonzero(part > 0), len(inner))
        yield part[positive[mask(*(outer[start + line], inner[place])[::way])]]


def _exceeding(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """How many of the positive `values` are at least each level, and how many are above it."""
    ordered = np.sort(values.ravel()[np.flatnonzero(values > 0)])
    return len(ordered) - np.array([ordered.searchsorted(levels, s) for s in ("left", "right")])


def _areas(
    hits: np.ndarray, at_least: np.ndarray, above: np.ndarray, total: np.ndarray
) -> dict[str, float]:
    real, found = hits.sum(), hits.cumsum()
    if not 0 < real < total:  # nothing to rank: these are what a coin scores
        return {"aupr": float(real > 0), "auroc": 0.5}
    beaten_by = ((at_least - found) + (above - (found - hits))) / 2
    return {
        "aupr": min(1.0, hits @ (found / at_least) / real),
        "auroc": 1 - hits @ beaten_by / (real * (total - real)),
    }
