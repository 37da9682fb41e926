"""Line, box and heat-map plots of a sweep's table, and bars for the edges that hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causalnb.plots.style import BLUE, GREY, INK, PALE, PALETTE, literal, new_figure

MOST_LINES, MOST_TICKS, MOST_BOXES, MOST_BARS = 14, 12, 60, 15
_COLOURS = [colour for colour in PALETTE if colour != "#F0E442"]  # yellow lines do not show
_MARKERS = "os^DvPX"
_TITLES = {
    "f05": "F0.5",
    "shd": "wrong edges (SHD)",
    "aupr": "AUPR",
    "auroc": "AUROC",
    "theta": "θ",
    "fdr": "false discovery rate",
    "arrows": "number of arrows",
    "p_value": "p-value",
}


def _title(name: str) -> str:
    return _TITLES.get(name, literal(name))


def _text(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else literal(value, 20)


def _is_numeric(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) and np.isfinite(value) for value in values)


@dataclass(frozen=True)
class _Cells:
    """The cells that have a value, each placed on the x axis and in a group of other settings."""

    numbers: np.ndarray
    values: np.ndarray
    column: np.ndarray  # position in `levels`
    group: np.ndarray  # position in `groups`
    levels: Sequence[Any]
    groups: list[str]
    x: str
    others: str
    metric: str


def _arrange(
    table: pd.DataFrame, grid: Mapping[str, Sequence[Any]], metric: str, x: str | None
) -> _Cells:
    table = table[np.isfinite(table[metric].to_numpy(float))]
    grid = dict(grid) or {"run": sorted(set(table["run"]))}
    x = x or max(
        grid, key=lambda name: (len(grid[name]) > 1, _is_numeric(grid[name]), len(grid[name]))
    )
    levels = sorted(grid[x]) if _is_numeric(grid[x]) else grid[x]
    others = [name for name in grid if name != x and len(grid[name]) > 1]

    def places(name: str, values: Sequence[Any]) -> np.ndarray:
        place = {value: at for at, value in enumerate(values)}
        return np.array([place.get(value, 0) for value in table[name]], int)

    # Groups come from the grid, so that colours stay put while a running sweep fills in.
    shape = [len(grid[name]) for name in others]
    group = np.zeros(len(table), int)
    for name in others:
        group = group * len(grid[name]) + places(name, grid[name])
    groups = [
        ", ".join(_text(grid[name][at]) for name, at in zip(others, index, strict=True))
        for index in np.ndindex(*shape)
    ]
    numbers, values = table.index.to_numpy(), table[metric].to_numpy(float)
    names = _title(x), ", ".join(map(_title, others)), _title(metric)
    return _Cells(numbers, values, places(x, levels), group, levels, groups, *names)


def sweep_figure(
    kinds: Sequence[str],
    table: pd.DataFrame,
    edges: pd.DataFrame,
    grid: Mapping[str, Sequence[Any]],
    metric: str | None,
    x: str | None,
) -> Figure:
    """A panel for each of `kinds`. `grid` has all values, also those that `table` still lacks."""
    figure, _ = new_figure(7.0 if len(kinds) == 1 else 9.6, 3.9, len(kinds))
    panels: list[Any] = list(figure.axes)
    for kind, axes in zip(kinds, panels, strict=True):
        if kind == "edges":
            _bars(axes, edges.head(MOST_BARS))
        elif metric is None:
            axes.set_axis_off()
            axes.text(0.5, 0.5, "No cell has a result.", ha="center", color=GREY)
        else:
            cells = _arrange(table, grid, metric, x)
            points = {"line": _lines, "box": _boxes, "heat": _heat}[kind](axes, cells)
            axes.set_xlabel(cells.x)
            axes.sweep_cells = cells.numbers, points
    return figure


def cell_positions(figure: Figure) -> list[tuple[int, float, float]]:
    """Where each cell is drawn, in fractions of the picture from its top left corner."""
    if not hasattr(axes := figure.axes[0], "sweep_cells"):
        return []
    figure.draw_without_rendering()
    numbers, points = axes.sweep_cells
    places = (axes.transData - figure.transFigure).transform(points)
    return [(int(n), float(x), 1 - float(y)) for n, (x, y) in zip(numbers, places, strict=True)]


def _means(cells: _Cells) -> np.ndarray:
    """(group, level), NaN where no cell has finished."""
    sums, counts = np.zeros((2, len(cells.groups), len(cells.levels)))
    np.add.at(sums, (cells.group, cells.column), cells.values)
    np.add.at(counts, (cells.group, cells.column), 1)
    return sums / np.where(counts > 0, counts, np.nan)


def _label_levels(axis: Any, labels: Sequence[str], most: int = MOST_TICKS) -> None:
    shown = range(0, len(labels), -(-len(labels) // most))
    crowded = axis.axis_name == "x" and sum(len(labels[at]) + 2 for at in shown) > 60
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(shown, [labels[at] for at in shown], **slant)


def _x_positions(axes: Any, levels: Sequence[Any]) -> np.ndarray:
    """Numbers stand at their values, unless some gaps dwarf the others, as in a geometric grid."""
    if _is_numeric(levels) and len(levels) > 1:
        gaps = np.diff(levels)
        if gaps.max() <= 8 * gaps.min():
            axes.xaxis.set_major_locator(MaxNLocator(7, integer=isinstance(sum(levels), int)))
            if len(levels) <= 7 and gaps.min() > 0.08 * gaps.sum():
                axes.set_xticks(levels, [_text(level) for level in levels])
            axes.set_xlim(levels[0] - 0.04 * gaps.sum(), levels[-1] + 0.04 * gaps.sum())
            return np.array(levels, float)
    _label_levels(axes.xaxis, [_text(level) for level in levels])
    axes.set_xlim(-0.5, len(levels) - 0.5)
    return np.arange(len(levels), dtype=float)


def _legend(axes: Any, cells: _Cells, handles: list[Any]) -> None:
    if len(handles) > 1:
        options = {"frameon": False, "fontsize": 9, "loc": "upper left", "bbox_to_anchor": (1, 1)}
        axes.legend(handles, cells.groups, title=cells.others, **options)


def _lines(axes: Any, cells: _Cells) -> np.ndarray:
    positions, means = _x_positions(axes, cells.levels), _means(cells)
    points = np.column_stack([positions[cells.column], cells.values])
    if len(means) > MOST_LINES:
        axes.scatter(*points.T, s=10, color=BLUE, alpha=0.35, linewidths=0)
        overall = pd.DataFrame(means).mean()
        axes.plot(positions, overall, color=INK, label=f"mean over {cells.others}")
        axes.legend(frameon=False, fontsize=9)
    else:
        handles = []
        styles = zip(means, cycle(_COLOURS), cycle(_MARKERS))
        for group, (line, colour, marker) in enumerate(styles):
            axes.scatter(
                *points[cells.group == group].T, s=9, color=colour, alpha=0.3, linewidths=0
            )
            dashes = "-" if group < len(_COLOURS) else "--"
            handles += axes.plot(positions, line, dashes, color=colour, marker=marker, markersize=4)
        _legend(axes, cells, handles)
    axes.set_ylabel(cells.metric)
    if np.all(cells.values % 1 == 0):
        axes.yaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    axes.grid(axis="y", color=PALE)
    axes.set_axisbelow(True)
    return points


def _boxes(axes: Any, cells: _Cells) -> np.ndarray:
    """A box over the runs of each setting or, if that makes too many, over each level of x."""
    repeated = len(set(zip(cells.group, cells.column, strict=True))) < len(cells.values)
    few = len(cells.groups) <= len(_COLOURS) and len(cells.groups) * len(cells.levels) <= MOST_BOXES
    count = len(cells.groups) if few and repeated else 1
    group, width = cells.group if count > 1 else 0 * cells.group, 0.8 / count
    positions = cells.column + (group - (count - 1) / 2) * width
    handles = []
    for each, colour in zip(range(count), _COLOURS, strict=False):
        mine = pd.Series(cells.values[group == each]).groupby(positions[group == each])
        look = {"facecolor": (colour, 0.3), "edgecolor": colour}
        handles += axes.bar(0, np.nan, **look)
        if len(mine):
            axes.boxplot(
                [values for _, values in mine],
                positions=list(mine.groups),
                widths=0.8 * width,
                patch_artist=True,
                manage_ticks=False,
                showfliers=False,
                boxprops=look,
                **{f"{part}props": {"color": colour} for part in ("median", "whisker", "cap")},
            )
    axes.scatter(positions, cells.values, s=8, color=INK, alpha=0.4, linewidths=0, zorder=3)
    _label_levels(axes.xaxis, [_text(level) for level in cells.levels])
    axes.set(xlim=(-0.5, len(cells.levels) - 0.5), ylabel=cells.metric)
    axes.use_sticky_edges = False
    _legend(axes, cells, handles)
    return np.column_stack([positions, cells.values])


def _heat(axes: Any, cells: _Cells) -> np.ndarray:
    means = _means(cells)
    image = axes.imshow(means, cmap="viridis", aspect="auto", interpolation="nearest")
    axes.figure.colorbar(image, label=f"mean {cells.metric}")
    _label_levels(axes.xaxis, [_text(level) for level in cells.levels])
    _label_levels(axes.yaxis, cells.groups, 16)
    axes.set_ylabel(cells.others)
    if max(means.shape) <= 10:
        for row, column in np.argwhere(~np.isnan(means)):
            colour = INK if image.norm(value := means[row, column]) > 0.55 else "white"
            text = f"{value:.0f}" if abs(value) >= 10 else f"{value:.2f}"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    return np.column_stack([cells.column, cells.group])


def _bars(axes: Any, edges: pd.DataFrame) -> None:
    rows = np.arange(len(edges))
    axes.barh(rows, edges["linked"], 0.7, color=(BLUE, 0.2), label="linked in any way")
    axes.barh(rows, edges["share"], 0.7, color=BLUE, label="as written")
    labels = [
        f"{literal(edge.source, 18)} {'→' if edge.directed else '—'} {literal(edge.target, 18)}"
        for edge in edges.itertuples()
    ]
    axes.set_yticks(rows, labels)
    axes.set(xlim=(0, 1), ylim=(max(len(rows), 5) - 0.5, -0.5), xlabel="share of the results")
    axes.legend(frameon=False, fontsize=9, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
