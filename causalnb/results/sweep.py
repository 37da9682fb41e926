"""The answer for a grid of settings."""

from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING

import pandas as pd

from causalnb.errors import InputError, unknown
from causalnb.results.base import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HOLDS = 0.8  # the share of cells from which the summary says that an edge holds
KINDS = ("line", "box", "heat", "edges")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """An analysis over a grid of settings and repeated runs.

    Attributes
    ----------
    table
        A row per setting and run, in grid order: the grid's columns, `run`, what was measured
        (with a truth, the columns of `evaluate`), and `error`: None unless the cell failed.
    edges
        Each edge that any cell found: `source`, `target`, `directed`, its `share` of the cells
        that did not fail, and the share in which the pair is `linked` in any way.
    parameters, metrics
        The names of the grid's columns, and of the measured numbers, the main one first.
    scored
        Whether there was a truth.
    """

    table: pd.DataFrame
    edges: pd.DataFrame
    parameters: tuple[str, ...]
    metrics: tuple[str, ...]
    scored: bool

    @property
    def means(self) -> pd.DataFrame:
        """A row per setting: its values, the mean of each metric, and how many runs `failed`."""
        table = self.table
        settings = table.index // self.options["runs"]
        first = table.loc[~settings.duplicated(), list(self.parameters)].set_axis(settings.unique())
        measured = table[list(self.metrics)].groupby(settings).mean()
        failed = table["error"].notna().groupby(settings).sum().rename("failed")
        return pd.concat([first, measured, failed], axis=1).rename_axis("setting")

    @property
    def best(self) -> pd.Series | None:
        """The setting with the highest mean score, the first of equals. None without a truth.

        A setting with runs that failed or never finished comes after all that have more.
        """
        if not (self.scored and self.metrics):
            return None
        return self._ranked().astype(object).iloc[0]

    def _ranked(self) -> pd.DataFrame:
        table = self.table
        good = table["error"].isna().groupby(table.index // self.options["runs"]).sum()
        ranked = self.means.sort_values(self.metrics[0], ascending=False, kind="stable")
        return ranked.iloc[(-good[ranked.index]).to_numpy().argsort(kind="stable")]

    def summary(self) -> str:
        """The result in one plain sentence."""
        errors, runs = self.table["error"].dropna(), self.options["runs"]
        settings = len((self.table.index // runs).unique())
        text = f"{self.options['function']} over {_count(settings, 'setting')}"
        text += f" × {runs:,} runs" if runs > 1 else ""
        if (best := self.best) is not None:
            shown = {name: best[name] for name in self.parameters}
            setting = ", ".join(
                f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in shown.items()
            )
            lead, metric = "the best mean" if setting else "mean", self.metrics[0]
            text += f": {lead} {metric} is {best[metric]:.2f}"
            text += f", at {setting}" if setting else ""
        elif len(shares := self.edges["share"]):
            text += (
                f": {(shares >= HOLDS).sum():,} of {_count(len(shares), 'edge')} found "
                f"in at least {HOLDS:.0%} of the cells"
            )
        elif {"arrows", "score"} & set(self.metrics):
            text += ": no cell found an edge"
        if len(errors):
            text += f"; {_count(len(errors), 'cell')} failed ({errors.iloc[0][:200]})"
        cells = runs * prod(map(len, self.options["grid"].values()))
        if (finished := len(self.table)) < cells:
            text = f"Unfinished, with {finished:,} of {cells:,} cells. {text}"
        return f"{text}."

    def main_table(self) -> pd.DataFrame:
        """With a truth, the settings from the best down; without, the edges that hold best."""
        if self.scored and self.metrics:
            return self._ranked().reset_index(drop=True)
        return self.edges if len(self.edges) else self.table

    def plot(
        self, kind: str | None = None, metric: str | None = None, x: str | None = None
    ) -> "Figure":
        """A "line", "box" or "heat" plot of a metric against the parameter `x`, or the "edges".

        By default a line plot; without a truth, the edges that hold best stand beside it.
        """
        from causalnb.plots.sweep import sweep_figure

        for what, name, known in (
            ("kind of plot", kind, KINDS),
            ("metric", metric, self.metrics),
            ("parameter", x, self.parameters),
        ):
            if name is not None and name not in known:
                raise unknown(what, name, known)
        if kind == "edges" and not len(self.edges):
            raise InputError("no cell of this sweep found an edge")
        kinds = [kind or "line"]
        if kind is None and not self.scored and len(self.edges):
            kinds.append("edges")
        metric = metric or next(iter(self.metrics), None)
        return sweep_figure(kinds, self.table, self.edges, self.options["grid"], metric, x)
