"""Figures for a pair of blocks."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causalnb.plots.columns import draw_columns
from causalnb.plots.labels import shortened
from causalnb.plots.style import BLUE, GREY, INK, ORANGE, SLATE, literal, new_figure

if TYPE_CHECKING:
    from causalnb.results.direction import Direction

_RESTS_ON = {
    "design": "The arrow rests on the design that you stated.",
    "structure": "The arrow rests on links with other blocks.",
    "asymmetry": "The arrow rests on an asymmetry in this link.",
}


def pair_title(pair: "Direction", edge: Any = None) -> tuple[str, str, str, str]:
    """The block on the left, the sign, the block on the right, and a remark.

    With `edge`, a row of a graph's edges, they are the graph's, and the remark says how the pair
    on its own agrees.
    """
    if edge is None:
        if pair.cause is not None:
            return pair.cause, "→", str(pair.effect), ""
        remark = "Linked, but the direction is undecided." * bool(pair.arrows())
        return pair.x, "—" if remark else "and", pair.y, remark or "No evidence of a link."
    source, target = str(edge.source), str(edge.target)
    if not edge.directed:
        remark = "Linked, but the graph leaves the direction undecided."
        if pair.cause is not None:
            remark += f"\nOn its own, the pair points to {literal(pair.effect, 24)}."
        return source, "—", target, remark
    alone = {source: "points the same way", target: "points the other way"}.get(
        pair.cause or "", "leaves the direction open" if pair.arrows() else "shows no link"
    )
    ground = _RESTS_ON.get(getattr(edge, "ground", ""), "")
    return source, "→", target, f"{ground}\nOn its own, the pair {alone}.".strip()


def direction_figure(pair: "Direction", edge: Any = None) -> Figure:
    """The dependence, with the cause along the bottom; and the votes, if there are runs."""
    runs = pair.runs
    figure, _ = new_figure(*((8.6, 3.9, 2) if len(runs) else (5.2, 4.0)))
    first, sign, second, remark = pair_title(pair, edge)
    figure.suptitle(f"{literal(first, 24)}  {sign}  {literal(second, 24)}", fontsize=11)
    if len(pair.points) < pair.n:
        remark += f"\n{len(pair.points):,} of the {pair.n:,} samples are shown."
    figure.axes[0].set_title(remark.strip(), fontsize=9, color=SLATE)
    x, y = (
        (pair.points[side], _axis_label(name, held))
        for side, name, held in zip("xy", (pair.x, pair.y), pair.axes, strict=True)
    )
    draw_columns(figure.axes[0], *((x, y) if first == pair.x else (y, x)))
    if len(runs):
        draw_votes(figure.axes[1], runs, _arrows(pair))
    return figure


def _axis_label(block: str, held: str) -> str:
    text = held if held.split(", ")[0] == block else f"{shortened(block, 28)}: {held}"
    return "\n".join(literal(part, 40, 2) for part in re.split("(?<=,) (?=led by)", text))


def _arrows(pair: "Direction") -> tuple[str, str]:
    x, y = literal(pair.x, 18), literal(pair.y, 18)
    return f"{x}\n→ {y}", f"{y}\n→ {x}"


def draw_votes(axes: Axes, runs: pd.DataFrame, arrows: tuple[str, str]) -> None:
    """Box plots of each vote's two sides over the runs, as shares of their sum."""
    total = (runs["forward"] + runs["backward"]).replace(0, np.nan)
    votes = list(dict.fromkeys(runs["vote"]))
    sides = zip(("forward", "backward"), arrows, (BLUE, ORANGE), (-0.19, 0.19), strict=True)
    boxes = []
    for side, _, colour, shift in sides:
        shares = (runs[side] / total).fillna(0.5)
        drawn = axes.boxplot(
            [shares[runs["vote"] == vote] for vote in votes],
            positions=np.arange(len(votes)) + shift,
            widths=0.3,
            patch_artist=True,
            boxprops={"facecolor": colour, "edgecolor": colour},
            medianprops={"color": INK},
            flierprops={"markersize": 3},
        )
        boxes.append(drawn["boxes"][0])
    axes.axhline(0.5, color=GREY, linewidth=0.8, linestyle=":")
    axes.set_xticks(range(len(votes)), votes)
    axes.set(ylabel="share of the vote", ylim=(-0.03, 1.3), yticks=[0, 0.5, 1])
    axes.legend(boxes, arrows, frameon=False, fontsize=9, ncols=2, loc="upper center")


def evidence_figure(pair: "Direction") -> Figure:
    """How far each measure of asymmetry moves the odds of the two directions."""
    evidence, arrows = pair.evidence, _arrows(pair)
    figure, axes = new_figure(6.0, 1.3 + 0.24 * max(len(evidence), 2))
    weights = evidence["weight"].to_numpy()
    axes.barh(evidence["measure"], weights, color=np.where(weights > 0, BLUE, ORANGE))
    reach = max(0.5, 1.1 * np.abs(weights).max(initial=0))
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set_xlim(-reach, reach)
    axes.set_xlabel("weight of evidence (log odds)", fontsize=9)
    axes.invert_yaxis()
    axes.set_title(arrows[0], loc="right", fontsize=9, color=BLUE)
    axes.set_title(arrows[1], loc="left", fontsize=9, color="#9A6A00")
    return figure
