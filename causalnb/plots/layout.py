"""Where the nodes of a graph go. Figures and panels draw from the same places."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_BEND_WIDTH = 0.25  # of an edge that passes through a layer; a node takes 1
_SWEEPS = 12
_STARTS = 8
_MOST_EFFORT = 600  # nodes and bends, over all starts


class Layers(NamedTuple):
    """Places as (across, layer). Layers count from 0; nodes of one layer are at least 1 apart."""

    places: dict[Any, np.ndarray]
    routes: list[np.ndarray]  # for each edge: its source, a bend in each layer passed, its target


def layers(nodes: Sequence[Any], edges: pd.DataFrame, widest: int = 5) -> Layers:
    """Nodes in layers of at most `widest`, causes first, with few crossings (Sugiyama's method).

    `edges` has `source`, `target` and `directed`. Every edge joins two different layers. Of a
    cycle, the arrow listed last points back. Nodes without an edge come after all the others.
    """
    ends = edges[["source", "target"]].to_numpy()
    linked = sorted(set(ends.ravel()), key=str)
    number = {node: k for k, node in enumerate(linked)}
    pairs = [(number[source], number[target]) for source, target in ends]
    layer = _ranks(_downward(len(linked), pairs, list(edges["directed"])), widest)
    paths = []
    for source, target in pairs:  # bends are numbered after the nodes
        way = 1 if layer[target] > layer[source] else -1
        passed = range(layer[source] + way, layer[target], way)
        paths.append([source, *range(len(layer), len(layer) + len(passed)), target])
        layer += passed
    near: list[list[int]] = [[] for _ in layer]
    for a, b in (step for path in paths for step in pairwise(path)):
        near[a].append(b)
        near[b].append(a)
    rows = _ordered(layer, near)
    widths = np.where(np.arange(len(layer)) < len(linked), 1, _BEND_WIDTH)
    points = np.column_stack([_across(rows, near, widths), layer])
    places = {node: points[k] for node, k in number.items()}
    alone = sorted((node for node in nodes if node not in number), key=str)
    for depth, start in enumerate(range(0, len(alone), widest), len(rows)):
        row = alone[start : start + widest]
        places |= {node: np.array([k - (len(row) - 1) / 2, depth]) for k, node in enumerate(row)}
    return Layers({node: places[node] for node in nodes}, [points[path] for path in paths])


def _downward(size: int, pairs: list[tuple[int, int]], directed: list[bool]) -> np.ndarray:
    """The edges as a matrix without cycles. A link goes the way that needs fewer layers."""
    down = np.zeros((size, size), bool)
    longest = np.where(np.eye(size), 0, -np.inf)  # path from row to column
    for (a, b), arrow in sorted(zip(pairs, directed, strict=True), key=lambda edge: not edge[1]):
        above, below = longest.max(axis=0), longest.max(axis=1)
        shorter = not arrow and longest[a, b] < 0 and above[b] + below[a] < above[a] + below[b]
        if longest[b, a] > 0 or shorter:
            a, b = b, a
        if a != b:
            down[a, b] = True
            longest = np.maximum(longest, longest[:, [a]] + 1 + longest[[b]])
    return down


def _ranks(down: np.ndarray, widest: int) -> list[int]:
    """Each node as early as its causes allow, then as late as shortens its edges."""
    layer, order = np.full(len(down), -1), []
    while (layer < 0).any():
        ready = np.flatnonzero((layer < 0) & ~down[layer < 0].any(axis=0))
        chosen = ready[np.argsort(-down[ready].sum(axis=1), kind="stable")[:widest]]
        layer[chosen] = layer.max() + 1
        order += list(chosen)
    for node in reversed(order):
        if down[node].sum() > down[:, node].sum():
            later = range(layer[node] + 1, layer[down[node]].min())
            layer[node] = max((k for k in later if sum(layer == k) < widest), default=layer[node])
    return list(np.unique(layer, return_inverse=True)[1])


def _ordered(layer: list[int], near: list[list[int]]) -> list[list[int]]:
    """The members of each layer, sorted again and again by where their neighbours are."""
    members = defaultdict(list)
    for member, depth in enumerate(layer):
        members[depth].append(member)
    rows = [members[depth] for depth in sorted(members)]
    steps = [[(a, b) for a in row for b in near[a] if layer[b] > layer[a]] for row in rows]
    between = [np.array(each).T for each in steps if each]
    best, fewest, random = rows, np.inf, np.random.default_rng(0)
    for _ in range(np.clip(_MOST_EFFORT // max(len(layer), 1), 1, _STARTS)):
        slot = random.random(len(layer))
        for sweep in range(_SWEEPS):
            way = -1 if sweep % 2 else 1
            for row in rows[::way]:
                before = [[slot[b] for b in near[a] if layer[b] == layer[a] - way] for a in row]
                wish = [
                    sum(at) / len(at) if at else slot[a] for a, at in zip(row, before, strict=True)
                ]
                slot[np.array(row)[np.lexsort((slot[row], np.array(wish)))]] = np.arange(len(row))
                slot[row] = (slot[row] + 0.5) / len(row)
            if (count := sum(_crossings(*slot[ends]) for ends in between)) < fewest:
                best, fewest = [sorted(row, key=slot.__getitem__) for row in rows], count
            if not fewest:
                return best
    return best


def _crossings(upper: np.ndarray, lower: np.ndarray) -> int:
    return int(np.sum((upper[:, None] < upper) & (lower[:, None] > lower)))


def _across(rows: list[list[int]], near: list[list[int]], widths: np.ndarray) -> np.ndarray:
    """Each member as close to the middle of its neighbours as its own layer leaves room for."""
    across = np.zeros(len(widths))
    for row in rows + (rows[::-1] + rows) * (_SWEEPS // 2):
        packed = np.cumsum(widths[row]) - widths[row] / 2
        wish = np.array([sum(across[b] for b in near[a]) / len(near[a]) for a in row]) - packed
        pushed = np.maximum.accumulate(wish) + np.minimum.accumulate(wish[::-1])[::-1]
        across[row] = packed + pushed / 2
    return across - (across.min() + across.max()) / 2 if rows else across
