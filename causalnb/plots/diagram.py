"""A graph drawn in layers, with the ground and the strength of each edge."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Polygon

from causalnb.plots.labels import wrapped
from causalnb.plots.layout import layers
from causalnb.plots.style import BLUE, GREY, INK, ORANGE, PALE, SLATE, literal, new_figure

_GROUNDS = {
    "design": (INK, "direction from the stated design"),
    "structure": (BLUE, "direction from the pattern of links"),
    "asymmetry": (ORANGE, "direction from an asymmetry in the link"),
}
_UNDECIDED = "direction undecided"
_DASHED, _DOTTED = (0, (4, 1.4)), (0, (0.8, 1.4))
_MOST_NUMBERS = 24
_FONT = 10
_HEAD = 0.11  # inches, as are all lengths here
_ALONG = np.linspace(0, 1, 25)[:, None]


def edge_looks(edges: pd.DataFrame) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The colour, dashes and width of each edge, and the legend's entries for those in use."""
    strength = edges["strength"].abs().replace(np.inf, np.nan).fillna(0)
    widths = 0.9 + 2.3 * strength / (strength.max() or 1)
    doubts = edges.get("possibly_indirect", pd.Series(False, edges.index)).astype(bool)
    looks, used = [], {}
    for edge, width, indirect in zip(edges.itertuples(), widths, doubts, strict=True):
        colour, words = _GROUNDS.get(getattr(edge, "ground", ""), (BLUE, "arrow"))
        dashes: Any = "-"
        if not edge.directed:
            colour, words, dashes = GREY, _UNDECIDED, _DASHED
        used[words] = {"color": colour, "linestyle": dashes}
        looks.append(
            used[words] | {"linewidth": width} | ({"linestyle": _DOTTED} if indirect else {})
        )
    order = [*(words for _, words in _GROUNDS.values()), _UNDECIDED]
    legend = [used[words] | {"label": words} for words in order if words in used]
    if doubts.any():
        legend.append({"color": SLATE, "linestyle": _DOTTED, "label": "possibly indirect"})
    return looks, legend


def add_legend(axes: Axes, entries: list[dict[str, Any]], sizes: str, **place: Any) -> None:
    """Say what colours and dashes mean, and what `sizes` show."""
    look: dict[str, Any] = {"frameon": False, "fontsize": 8.5, "title_fontsize": 8.5, "ncols": 2}
    lines = [Line2D([], [], **entry) for entry in entries]
    axes.legend(handles=lines, title=f"{sizes} the strength of each link.", **look, **place)


def layered_figure(nodes: Sequence[Any], edges: pd.DataFrame) -> Figure:
    """Causes above their effects. Boxes keep their size, and the figure grows with the graph."""
    names = [wrapped(node, 16, 3).split("\n") for node in nodes] or [[""]]
    box = np.array(
        [
            max(0.6, 0.16 + max(_length(line) for name in names for line in name)),
            0.14 + 0.17 * max(map(len, names)),
        ]
    )
    places, routes = layers(nodes, edges, int(np.clip(7.5 / (box[0] + 0.25), 4, 8)))
    numbered = len(edges) <= _MOST_NUMBERS
    step = np.array([box[0] + 0.3, -(box[1] + 0.62)])
    spots = np.vstack([np.zeros((1, 2)), *places.values(), *routes]) * step
    low, high = spots.min(axis=0) - box / 2, spots.max(axis=0) + box / 2
    looks, legend = edge_looks(edges)
    foot = 0.25 + 0.32 * bool(len(edges)) + 0.19 * -(-len(legend) // 2)
    width, height = max(5.6, high[0] - low[0] + 0.5), high[1] - low[1] + 0.15 + foot + 0.1
    figure, axes = new_figure(width, height, fitted=False)
    figure.subplots_adjust(0, 0, 1, 1)
    axes.set(xlim=(-width / 2, width / 2), ylim=(high[1] + 0.15 - height, high[1] + 0.15))
    axes.set_axis_off()
    for node, place in places.items():
        frame = "round,pad=0,rounding_size=0.06"
        corner = place * step - box / 2
        axes.add_patch(FancyBboxPatch(corner, box[0], box[1], frame, fc=PALE, ec=SLATE, lw=0.8))
        axes.text(*place * step, literal(node, 16, 3), ha="center", va="center", fontsize=_FONT)
    curves = [_curve(route, box[1]) for route in _fanned([r * step for r in routes], box[0])]
    for curve, directed, look in zip(curves, edges["directed"], looks, strict=True):
        _draw_edge(axes, curve, directed, look)
    if numbered:
        _write_numbers(axes, curves, list(edges["strength"]))
    if len(edges):
        sizes = "Numbers and widths show" if numbered else "Widths show"
        add_legend(axes, legend, sizes, loc="lower center", bbox_to_anchor=(0.5, 0.12 / height))
    else:
        axes.text(0, low[1] - 0.12, "no edges", ha="center", va="center", color=SLATE, fontsize=9)
    return figure


def _length(line: str) -> float:
    """About how long a line of text is."""
    ems = (
        1.15 if east_asian_width(c) in "WF" else 0.95 if c in "mwMW" else 0.6 + 0.12 * c.isupper()
        for c in line
    )
    return sum(ems) * _FONT / 72


def _fanned(routes: list[np.ndarray], width: float) -> list[np.ndarray]:
    """Routes whose ends are spread along the sides of their boxes, so that no heads pile up."""
    meeting = defaultdict(list)
    for route in routes:
        for end, beside in ((0, 1), (-1, -2)):
            meeting[*route[end], route[beside, 1]].append((route[beside, 0], route[end]))
    for ends in meeting.values():
        gap = min(0.3, 0.9 * width / len(ends))
        for place, (_, point) in enumerate(sorted(ends, key=lambda each: each[0])):
            point[0] += gap * (place - (len(ends) - 1) / 2)
    return routes


def _curve(route: np.ndarray, height: float) -> np.ndarray:
    """Points along an edge. It bends only between layers, so it never runs through a box."""
    down, parts = np.array([0, np.sign(route[1, 1] - route[0, 1])]), []
    for number, (a, b) in enumerate(pairwise(route), 2):
        last = number == len(route)
        start, stop = a + down * height / 2, b - down * (height / 2 + last * _HEAD)
        pull, t = down * 0.4 * abs(stop[1] - start[1]), _ALONG
        early, late = (
            (1 - t) * start + 3 * t * (start + pull),
            3 * (1 - t) * (stop - pull) + t * stop,
        )
        parts.append((1 - t) ** 2 * early + t**2 * late)
    return np.vstack([*parts, stop + down * _HEAD])


def _draw_edge(axes: Axes, curve: np.ndarray, directed: bool, look: dict[str, Any]) -> None:
    axes.plot(*(curve[:-1] if directed else curve).T, solid_capstyle="butt", **look)
    if directed:
        wing = np.array([0.035 + 0.008 * look["linewidth"], 0])
        head = [curve[-1], curve[-2] - wing, curve[-2] + wing]
        axes.add_patch(Polygon(head, color=look["color"], linewidth=0.5, zorder=2))


def _write_numbers(axes: Axes, curves: list[np.ndarray], sizes: list[float]) -> None:
    """Each number on its edge, near the middle, where it is clearest of other edges and numbers."""
    taken = np.zeros((0, 2))
    for k in np.argsort([len(curve) for curve in curves], kind="stable"):
        own = curves[k][7:-6]
        others = np.vstack([np.zeros((0, 2)), *curves[:k], *curves[k + 1 :]])
        lines, numbers = (
            np.abs((own[:, None] - near) / (0.18, 0.08)).max(axis=2).min(axis=1, initial=enough)
            for near, enough in ((others, 1.5), (taken, 2.0))
        )
        x, y = own[np.argmax(lines + 2 * numbers - 0.1 * np.abs(np.linspace(-1, 1, len(own))))]
        taken = np.vstack([taken, (x, y)])
        if np.isfinite(sizes[k]):
            plate = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none"}
            axes.text(x, y, f"{sizes[k]:.2f}", ha="center", va="center", fontsize=8, bbox=plate)
