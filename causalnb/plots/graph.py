"""Figures of graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from causalnb.plots.diagram import add_legend, edge_looks, layered_figure
from causalnb.plots.style import BLUE, GREY, INK, ORANGE, PALE, literal, new_figure


def ring_layout(nodes: Sequence[Any], edges: pd.DataFrame, centre: Any = None) -> dict[Any, Any]:
    """Positions on the unit circle, with linked nodes close together; `centre` in the middle."""
    ring = sorted((node for node in nodes if node != centre), key=str)
    place = {node: position for position, node in enumerate(ring)}
    if centre is None:
        ends = np.array([edges["source"].map(place), edges["target"].map(place)], dtype=int)
        slots = _untangle(len(ring), ends)
    else:  # regulators first, then undecided links, then targets
        arrows = edges[edges["directed"]]
        side = dict.fromkeys(arrows["source"], -1) | dict.fromkeys(arrows["target"], 1)
        slots = np.argsort(np.argsort([side.get(node, 0) for node in ring], kind="stable"))
    first = np.pi if len(ring) == 2 else np.pi / 2
    angles = first - 2 * np.pi * slots / max(1, len(ring))
    positions = {
        node: np.array([np.cos(a), np.sin(a)]) for node, a in zip(ring, angles, strict=True)
    }
    return positions if centre is None else positions | {centre: np.zeros(2)}


def _untangle(size: int, ends: np.ndarray) -> np.ndarray:
    """Slots on a ring: swap two nodes as long as that shortens the edges."""

    def length(slots: np.ndarray) -> float:
        steps = np.abs(slots[ends[0]] - slots[ends[1]])
        return float(np.minimum(steps, size - steps).sum())

    slots = np.arange(size)
    best, improved = length(slots), True
    while improved:
        improved = False
        for a, b in zip(*np.triu_indices(size, 1), strict=True):
            trial = slots.copy()
            trial[[a, b]] = slots[[b, a]]
            if (shorter := length(trial)) < best:
                slots, best, improved = trial, shorter, True
    return slots


def graph_figure(nodes: Sequence[Any], edges: pd.DataFrame, centre: Any = None) -> Figure:
    """A graph in layers or, with a `centre`, on a ring around that node."""
    if centre is None:
        return layered_figure(nodes, edges)
    height = 2.2 if len(nodes) <= 3 else 3.8 if len(nodes) <= 5 else 5.4
    figure, axes = new_figure(max(5.5, 1.35 * height), height)
    _draw_ring(axes, nodes, edges, centre)
    return figure


def overview_figure(
    regulators: pd.DataFrame, nodes: Sequence[Any], edges: pd.DataFrame, centre: Any
) -> Figure:
    """A large network: its top regulators, and the strongest edges of one."""
    figure, (left, right) = new_figure(9, 4.4, 2, width_ratios=(1, 2))
    names = [literal(name, 18) for name in regulators["regulator"]]
    _bars(left, names, regulators["targets"], "Top regulators", "number of targets")
    left.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    right.set_title(f"Strongest edges at {literal(centre)}", fontsize=10)
    _draw_ring(right, nodes, edges, centre)
    return figure


def candidates_figure(best: pd.DataFrame, modules: pd.DataFrame) -> Figure:
    """A network without arrows: the chances of its best pairs, and its largest modules."""
    figure, (left, right) = new_figure(9, 3.9, 2)
    pairs = [
        f"{literal(pair.source, 16)} {'→' if pair.directed else '–'} {literal(pair.target, 16)}"
        for pair in best.itertuples()
    ]
    _bars(
        left,
        pairs,
        best["confidence"],
        "Best-scored pairs",
        "chance that the first regulates the second",
    )
    left.set_xlim(0, 1)
    groups = [genes for _, genes in modules.groupby("module")["gene"]][:12] if len(modules) else []
    names = [f"{k}: {literal(genes.iloc[0], 16)}, …" for k, genes in enumerate(groups, 1)]
    _bars(right, names, list(map(len, groups)), "Largest modules", "number of genes")
    right.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if not groups:
        right.set_axis_off()
        right.text(0.5, 0.5, "none", ha="center", color=GREY, transform=right.transAxes)
    return figure


def _bars(axes: Axes, labels: Sequence[str], lengths: Any, title: str, unit: str) -> None:
    axes.barh(range(len(labels)), lengths, color=BLUE)
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()
    axes.set_xlabel(unit, fontsize=9)
    axes.set_title(title, fontsize=10)


def _draw_ring(axes: Axes, nodes: Sequence[Any], edges: pd.DataFrame, centre: Any) -> None:
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.2))
    axes.set_axis_off()
    if edges.empty:
        axes.text(0, -0.6, "no edges", ha="center", va="center", color=GREY)
    positions, boxes = ring_layout(nodes, edges, centre), {}
    for node, (x, y) in positions.items():
        label = axes.text(
            x,
            y,
            literal(node, 16, 2),
            ha="center",
            va="center",
            fontsize=10 if len(nodes) <= 12 else 8,
            color=INK,
            bbox={
                "boxstyle": "round,pad=0.4",
                "fc": PALE,
                "ec": ORANGE if node == centre else BLUE,
            },
        )
        boxes[node] = label.get_bbox_patch()
    looks, legend = edge_looks(edges)
    for edge, look in zip(edges.itertuples(), looks, strict=True):
        arrow = FancyArrowPatch(
            positions[edge.source],
            positions[edge.target],
            patchA=boxes[edge.source],
            patchB=boxes[edge.target],
            arrowstyle="-|>" if edge.directed else "-",
            mutation_scale=13,
            joinstyle="miter",
            capstyle="butt",
            zorder=4,  # after the labels, whose boxes get their size as they are drawn
            **look,
        )
        arrow.set_in_layout(False)
        axes.add_artist(arrow)
    if len(edges):
        add_legend(axes, legend, "Widths show", loc="upper center", bbox_to_anchor=(0.5, 0))
