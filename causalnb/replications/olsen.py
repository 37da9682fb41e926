"""The experiment of Olsen, Meyer and Bontempi (2009): orienting the true skeleton."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from causalnb import datasets
from causalnb.networks.orient import orient
from causalnb.networks.published.olsen import ORDERS
from causalnb.plots.style import BLUE, GREEN, GREY, INK, ORANGE, literal, new_figure
from causalnb.results.evaluate import evaluate
from causalnb.results.pairs import as_pairs
from causalnb.sweeps.sweep import sweep

THETAS = np.linspace(-0.1, 0.1, 21).round(2)
#: The poster's best mean F0.5, on its own data sets.
PUBLISHED = pd.DataFrame(
    [[0.5255, 0.5701, 0.6082], [0.4081, 0.5595, 0.6864], [0.0767, 0.3048, 0.4774]],
    ["LUCAP-like", "SynTReN 300", "GNW-like"],
    ["RAND", "MAX", "AVG"],
)


def settings() -> dict[str, tuple[datasets.GeneData, int]]:
    """The three data sets, each with its samples per run. Two are our stand-ins, simulated."""
    yeast = datasets.source_graph("yeast", genes=3000)
    data = datasets.binary_network(), datasets.syntren300(), datasets.kinetic_network(graph=yeast)
    return dict(zip(PUBLISHED.index, zip(data, (200, 100, 300), strict=True), strict=True))


def by_degree(skeleton: Any) -> pd.DataFrame:
    """The baseline that never sees the data: the gene with more links is the cause."""
    pairs = as_pairs(skeleton, "skeleton")
    degree = np.bincount(np.concatenate([pairs.low, pairs.high]))
    lead = degree[pairs.low] - degree[pairs.high]
    source, target = np.where(lead >= 0, [pairs.low, pairs.high], [pairs.high, pairs.low])
    ends = {"source": pairs.nodes[source], "target": pairs.nodes[target]}
    return pd.DataFrame(ends | {"directed": lead != 0})


def experiment(data: datasets.GeneData, samples: int, runs: int = 10) -> pd.DataFrame:
    """A row per rule and run: `rule`, `choice`, `theta`, `run`, `precision`, `recall`, `f05`.

    `choice` is "best" for the theta with the highest mean F0.5, which takes the truth to find,
    and "default" for what a user gets.
    """
    design: dict[str, Any] = {"runs": runs, "subsample": samples, "truth": data.truth}
    grid = {"order": ORDERS, "theta": [None, *THETAS]}
    table = sweep(orient, *data, grid=grid, **design).table
    table = table.assign(
        rule=table["order"].astype(str).str.upper(), theta=table["theta"].astype(float)
    )
    best = table.groupby(["rule", "theta"])["f05"].mean().groupby("rule").idxmax()
    parts = [
        table[table["theta"] == table["rule"].map(dict(best.tolist()))].assign(choice="best"),
        table[table["theta"].isna()].assign(choice="default"),
        evaluate(by_degree(data.truth), data.truth)
        .to_frame()
        .T.assign(rule="degree", choice="default", run=0),
        sweep(orient, *data, **design).table.assign(rule="auto", choice="default"),
    ]
    columns = ["rule", "choice", "theta", "run", "precision", "recall", "f05"]
    return pd.concat([part.reindex(columns=columns) for part in parts], ignore_index=True)


def summary(results: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Mean F0.5 of each setting's `experiment`, beside the poster's."""
    rows = {}
    for name, table in results.items():
        means = table.groupby(["choice", "rule"], sort=False)["f05"].mean()
        rows[name, "poster, best θ"] = PUBLISHED.loc[name]
        rows[name, "ours, best θ"], rows[name, "ours, defaults"] = means["best"], means["default"]
    return pd.DataFrame(rows).T[[*PUBLISHED.columns, "degree", "auto"]]


def plot(results: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each table of `experiment`, with the published means marked."""
    figure, _ = new_figure(3.1 * len(results) + 0.4, 3.6, len(results), sharey=True)
    for axes, (name, table) in zip(figure.axes, results.items(), strict=True):
        shown = table[(table["choice"] == "best") | (table["rule"] == "auto")]
        rules = [*PUBLISHED.columns, "auto"]
        for place, rule in enumerate(rules):
            colour = GREEN if rule == "auto" else BLUE
            axes.boxplot(
                shown.loc[shown["rule"] == rule, "f05"],
                positions=[place],
                widths=0.6,
                patch_artist=True,
                boxprops={"facecolor": (colour, 0.35), "edgecolor": colour},
                medianprops={"color": colour, "linewidth": 2},
                flierprops={"markersize": 3},
            )
        axes.plot(PUBLISHED.loc[name].to_numpy(), "D", color=ORANGE, markeredgecolor=INK, zorder=3)
        axes.axhline(table.loc[table["rule"] == "degree", "f05"].mean(), color=GREY, linestyle="--")
        axes.set_xticks(range(len(rules)), rules)
        axes.set(title=literal(name), ylim=(0, 1.03))
    figure.axes[0].set_ylabel("directed F0.5")
    keys = {
        "ours, at the best θ": Patch(color=BLUE, alpha=0.6),
        "the poster's mean": Line2D([], [], marker="D", color=ORANGE, mec=INK, linestyle=""),
        "higher degree is the cause": Line2D([], [], color=GREY, linestyle="--"),
        "our default, untuned": Patch(color=GREEN, alpha=0.6),
    }
    figure.legend(
        keys.values(), keys, loc="outside lower center", ncols=4, frameon=False, fontsize=9
    )
    return figure
