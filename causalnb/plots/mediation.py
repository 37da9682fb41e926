"""Figures for a mediation analysis."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causalnb.plots.labels import shortened
from causalnb.plots.style import BLUE, GREY, INK, PALE, SLATE, literal, new_figure

SHOWN_COLUMNS = 12
_PLACES = (0.14, 0.3), (0.5, 0.72), (0.86, 0.3)


def mediation_figure(
    kinds: Sequence[str],
    names: Sequence[str],
    numbers: Mapping[str, str],
    clear: Mapping[str, bool],
    unit: Sequence[str],
    mediators: pd.DataFrame,
    fdr: float,
) -> Figure:
    """The path diagram, the forest plot, or both side by side."""
    figure, _ = new_figure(4.9 * len(kinds), 3.7, len(kinds))
    for name in names:  # a taxon may be the outcome
        unit = [line.replace(name, shortened(name)) for line in unit]
    measure = "\n".join(literal(line, 60, 2) for line in unit)
    for kind, axes in zip(kinds, figure.axes, strict=True):
        if kind == "paths":
            _draw_paths(axes, names, numbers, clear, measure)
        else:
            _draw_forest(axes, mediators, fdr, measure)
    return figure


def _draw_paths(
    axes: Axes,
    names: Sequence[str],
    numbers: Mapping[str, str],
    clear: Mapping[str, bool],
    measure: str,
) -> None:
    """An arrow is dashed if its interval covers zero."""
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    axes.set_title("Effects with 95% intervals, if the order is as you claim", fontsize=10)

    def write(x: float, y: float, text: str, colour: str = INK, size: int = 9) -> None:
        axes.text(x, y, text, ha="center", va="center", color=colour, fontsize=size)

    frame = {"boxstyle": "round,pad=0.45", "facecolor": PALE, "edgecolor": INK}
    boxes = [
        axes.text(*place, literal(name, most, 2), ha="center", va="center", fontsize=10, bbox=frame)
        for place, name, most in zip(_PLACES, names, (12, 36, 12), strict=True)
    ]
    for start, end, effect in ((0, 1, "indirect"), (1, 2, "indirect"), (0, 2, "direct")):
        look = {"arrowstyle": "-|>", "linewidth": 1.6, "shrinkA": 3, "shrinkB": 3}
        look |= {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        look |= {"color": BLUE if effect == "indirect" else INK}
        look |= {"linestyle": "-" if clear[effect] else "--"}
        axes.annotate("", _PLACES[end], _PLACES[start], arrowprops=look, zorder=4)
    share = f"\nshare {numbers['share']}" if "share" in numbers else ""
    write(0.5, 0.9, f"indirect {numbers['indirect']}{share}", BLUE)
    write(0.5, 0.37, f"direct\n{numbers['direct']}")
    write(0.5, 0.15, f"total {numbers['total']}", size=10)
    dashes = "\nDashed: the interval includes no effect." * (
        not clear["direct"] & clear["indirect"]
    )
    axes.text(0.5, 0.09, measure + dashes, ha="center", va="top", color=SLATE, fontsize=8)


def _draw_forest(axes: Axes, mediators: pd.DataFrame, fdr: float, measure: str) -> None:
    shown = mediators.head(SHOWN_COLUMNS)
    for place, row in enumerate(shown.itertuples()):
        found = row.q_value <= fdr
        colour = BLUE if found else GREY
        axes.plot([row.low, row.high], [place, place], color=colour, linewidth=1.5)
        axes.plot(row.indirect, place, "o", color=colour, mfc=colour if found else "white")
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set_yticks(range(len(shown)), [literal(label, 28) for label in shown.index])
    spare = max(0.6, (6 - len(shown)) / 2)
    axes.set_ylim(len(shown) - 1 + spare, -spare)
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(range(len(shown)), [f"q = {q:.2g}" for q in shown["q_value"]], fontsize=8)
    beside.tick_params(length=0)
    beside.spines["right"].set_visible(False)
    axes.locator_params(axis="x", nbins=5)
    key = f"Filled: a mediator at a false discovery rate of {fdr:.3g}."
    axes.set_xlabel(f"indirect effect: {measure}\n{key}", fontsize=8)
    some = (
        f"the clearest {len(shown)} of {len(mediators):,}"
        if len(mediators) > len(shown)
        else "each"
    )
    axes.set_title(f"Through {some} column{'s' * (len(mediators) > len(shown))}", fontsize=10)
