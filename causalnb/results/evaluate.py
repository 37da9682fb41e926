"""Scoring a graph against a known truth."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing, unknown
from causalnb.results.graph import CausalGraph
from causalnb.results.pairs import BOTH, Pairs, as_pairs
from causalnb.runtime.tasks import spans
from causalnb.tables.adjacency import as_text


def evaluate(graph: Any, truth: Any) -> pd.Series:
    """Score `graph` against `truth`.

    Each is a CausalGraph, a networkx graph, an edge table, an adjacency matrix or a path. Genes
    of the truth that were not measured are left out, with a warning.

    Returns
    -------
    precision, recall, f05
        Of the arrows. A reversed arrow is a false positive and a false negative; an undirected
        edge is no prediction. Each pair counts once and self-loops not at all. Where the truth
        has both arrows or an undirected edge, either arrow is right.
    shd
        The number of pairs to add, remove or turn.
    aupr, auroc
        Average precision and ROC area of the graph's scores over all ordered pairs.
    skeleton_precision, skeleton_recall, skeleton_f05
        The first three with directions ignored.

    Examples
    --------
    >>> found = evaluate([("a", "b"), ("c", "b")], truth=[("a", "b"), ("b", "c")])
    >>> found[["precision", "shd", "skeleton_precision"]].tolist()
    [0.5, 1.0, 1.0]
    """
    ours = as_pairs(graph, "graph")
    true = as_pairs(truth, "truth", None if ours.scores is None else ours.scores.columns)
    nodes, notes = true.nodes, []
    if not nodes.equals(ours.nodes):
        if len(absent := _not_measured(graph, ours, true)):
            true = true.without(absent)
            notes.append(
                f"{len(absent):,} genes of the truth were not measured, and their edges are not "
                f"counted: {listing(absent)}."
            )
            warnings.warn(notes[0], stacklevel=2)
        nodes = ours.nodes.union(true.nodes)
    _, mine, theirs = np.intersect1d(
        _keys(ours, nodes), _keys(true, nodes), assume_unique=True, return_indices=True
    )
    said, real = ours.state[mine], np.minimum(true.state[theirs], BOTH)
    two_way = np.sum((said == BOTH) & (real == BOTH))
    right = np.sum((said < BOTH) & (said & real > 0)) + two_way
    directed = _rates(right, np.sum(ours.state < BOTH) + two_way, len(true.state))
    skeleton = _rates(len(mine), len(ours.state), len(true.state))
    alike = np.sum(np.minimum(said, BOTH) == real)
    shd = len(ours.state) + len(true.state) - len(mine) - alike
    scores = pd.Series(
        directed
        | {"shd": shd}
        | _areas(*_rank_counts(ours, true, nodes))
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
        return absent if len(missing) else missing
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


def _rates(right: int, said: int, real: int) -> dict[str, float]:
    return {
        "precision": right / max(said, 1),
        "recall": right / max(real, 1),
        "f05": 1.25 * right / max(said + 0.25 * real, 1),
    }


def _rank_counts(ours: Pairs, true: Pairs, nodes: pd.Index) -> tuple[np.ndarray, ...]:
    """For each score of a true arrow, from the highest: how many true arrows have it, and how
    many ordered pairs have at least it, and more than it. Last comes the number of pairs."""
    sources, targets = true.arrows()
    if ours.scores is None:
        said = pd.MultiIndex.from_arrays([ours.nodes[end] for end in ours.arrows()])
        real = pd.MultiIndex.from_arrays([true.nodes[sources], true.nodes[targets]])
        found, matrix, loops = real.isin(said) * 1.0, np.ones((1, len(said))), np.zeros(0)
    else:
        matrix = ours.scores.to_numpy()
        matrix = matrix if matrix.dtype.kind == "f" else matrix.astype(float)
        rows, columns = map(as_text, ours.scores.axes)
        found = _lookup(
            matrix, _positions(true.nodes, rows)[sources], _positions(true.nodes, columns)[targets]
        )
        loops = _lookup(matrix, np.arange(len(rows)), _positions(rows, columns))
    levels, hits = np.unique(found, return_counts=True)
    counts = -_exceeding(loops, levels)
    matrix = matrix.T if matrix.flags.f_contiguous else matrix
    for start, stop in spans(len(matrix), 10**7 // max(1, matrix.shape[1])):
        counts += _exceeding(matrix[start:stop], levels)
    at_least, above = counts
    total = len(nodes) * (len(nodes) - 1)
    at_least[levels <= 0] = total
    return hits[::-1], at_least[::-1], above[::-1], np.array(total)


def _lookup(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.where((rows >= 0) & (columns >= 0), matrix[rows, columns], 0)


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
