"""One column against another: numbers as points, categories as named groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causalnb.plots.style import BLUE, INK, literal, new_figure

MOST_POINTS, MOST_GROUPS = 1000, 12
Named = tuple[pd.Series, str]


def columns_figure(pairs: Sequence[tuple[pd.Series, pd.Series]]) -> Figure:
    """A panel for each pair of aligned columns, labelled with their names."""
    named = not all(_is_numbers(column) for pair in pairs for column in pair)
    figure, _ = new_figure(max(2.6 * len(pairs), 4.6), 3.3 if named else 2.5, len(pairs))
    for axes, (x, y) in zip(figure.axes, pairs, strict=True):
        draw_columns(axes, (x, literal(x.name, 24, 2)), (y, literal(y.name, 24, 2)), room=24)
    return figure


def draw_columns(axes: Axes, x: Named, y: Named, room: int = 48) -> None:
    """A scatter plot, a strip of points for each group, or the counts of two categories.

    `room` is the number of letters that fit along the bottom.
    """
    complete = np.flatnonzero(x[0].notna().to_numpy() & y[0].notna().to_numpy())
    rows = np.random.default_rng(0).permutation(complete)
    (across, x_groups), (up, y_groups) = (
        _places(axis, column.iloc[rows], label, room)
        for axis, (column, label) in ((axes.xaxis, x), (axes.yaxis, y))
    )
    if x_groups and y_groups:
        _counts(axes, across, up)
    elif x_groups or y_groups:
        _strips(axes, *((across, up) if x_groups else (up, across)), upright=bool(x_groups))
    else:
        _points(axes, across, up)
    if x_groups:
        axes.set_xlim(-0.5, x_groups - 0.5)
    if y_groups:
        axes.set_ylim(-0.5, y_groups - 0.5)


def _is_numbers(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column) and column.dtype != bool)


def _places(axis: Any, column: pd.Series, label: str, room: int) -> tuple[np.ndarray, int]:
    """Where a column's values stand on its axis, and the number of its groups, if it has any."""
    axis.set_label_text(label, fontsize=9)
    if _is_numbers(column):
        axis.set_major_locator(MaxNLocator(room // 8, steps=[1, 2, 5, 10]))
        return column.to_numpy(float), 0
    groups = pd.Categorical(column).remove_unused_categories()
    codes, names = groups.codes.astype(int), list(groups.categories)
    if len(names) > MOST_GROUPS:
        kept = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: MOST_GROUPS - 1])
        codes = np.where(np.isin(codes, kept), np.searchsorted(kept, codes), len(kept))
        names = [*(names[k] for k in kept), f"{len(names) - len(kept)} others"]
    width = room // max(len(names), 1)
    longest = max((len(word) for name in names for word in str(name).split()), default=0)
    if axis.axis_name == "x" and longest <= width:
        axis.set_ticks(range(len(names)), [literal(name, width, 3) for name in names])
    else:
        slant: dict[str, Any] = (
            {"rotation": 90}
            if width < 5
            else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        )
        labels = [literal(name, *((16, 2) if len(names) <= 5 else (20, 1))) for name in names]
        axis.set_ticks(range(len(names)), labels, **(slant if axis.axis_name == "x" else {}))
    return codes, len(names)


def _points(axes: Axes, across: np.ndarray, up: np.ndarray) -> None:
    axes.scatter(across[:MOST_POINTS], up[:MOST_POINTS], s=14, color=BLUE, alpha=0.5, linewidths=0)


def _strips(axes: Axes, groups: np.ndarray, values: np.ndarray, upright: bool) -> None:
    """Each group's points, spread sideways, and a line at their median."""
    spread = groups + np.random.default_rng(0).uniform(-0.22, 0.22, len(groups))
    _points(axes, *((spread, values) if upright else (values, spread)))
    medians = pd.Series(values).groupby(groups).median()
    lines = axes.hlines if upright else axes.vlines
    lines(medians, medians.index - 0.32, medians.index + 0.32, color=INK, linewidth=1.6)


def _counts(axes: Axes, across: np.ndarray, up: np.ndarray) -> None:
    counts = np.zeros((up.max() + 1, across.max() + 1), int)
    np.add.at(counts, (up, across), 1)
    axes.imshow(counts, cmap="Blues", vmin=0, aspect="auto", origin="lower")
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > 0.6 * counts.max() else INK
        axes.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=9)
