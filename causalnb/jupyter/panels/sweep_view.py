"""A sweep in a panel: its plot, its table of scores, and the result of the cell that is opened."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from causalnb.jupyter.panels.base import Panel
from causalnb.jupyter.panels.controls import AUTO, hint, reveal, row, sized
from causalnb.jupyter.panels.views import PointPicture, TableView, figure_html
from causalnb.jupyter.panels.words import SCORES, meanings, paragraphs
from causalnb.jupyter.panels.worker import Deliver
from causalnb.output.display import text_html
from causalnb.results.base import Result
from causalnb.results.graph import CausalGraph
from causalnb.results.sweep import Sweep
from causalnb.sweeps.plan import Plan

_MOST_POINTS = 3000
_GRAIN = 100  # of more points than that, one is kept in each 1/100 of the width and height


class SweepView:
    """`options` are those of the plot in view, and `opened` is the result of the chosen cell."""

    def __init__(self, panel: Panel, replotted: Callable[[], None]) -> None:
        self.opened: Any = None
        self.options: dict[str, Any] = {}
        self._plan: Plan | None = None
        self._shown: Sweep | None = None  # the result, or the cells finished so far
        self._lock, self._replotted, self._offering = panel._lock, replotted, False
        self._redrawing, self._opening = panel._new_worker(), panel._new_worker()
        self._kind = widgets.Dropdown(description="Plot", options=["line", "box", "heat"])
        self._metric, self._x = (widgets.Dropdown(description=d) for d in ("Measure", "Against"))
        self._choosers = {"kind": self._kind, "metric": self._metric, "x": self._x}
        for chooser in self._choosers.values():
            sized(chooser, 170).observe(self._replot, "value")
        self._picture, self._cell = PointPicture(), widgets.HTML()
        self._scores = TableView("Scores", self._row_chosen)
        self._rows = TableView("The opened result's table", lambda _: None)
        self._opened = widgets.VBox([self._cell, self._rows.widget]).add_class("causalnb-opened")
        self.widgets = [
            row(*self._choosers.values(), hint("Click a point or a row to open its result.")),
            self._picture.widget,
            self._opened,
            self._scores.widget,
        ]

    def begin(self, plan: Plan) -> None:
        """Drop what was of another sweep."""
        self._redrawing.cancel()
        self._opening.cancel()
        self._plan, self._shown, self.opened = plan, None, None
        self._cell.value = self._picture.selected = ""
        reveal(self._opened, False)

    def show(self, sweep: Sweep, deliver: Deliver) -> None:
        """Draw a sweep, off the kernel's thread."""
        deliver(partial(self._offer, sweep))
        self._draw(sweep, deliver)

    def _offer(self, sweep: Sweep) -> None:
        """Take this sweep's measures and parameters into the lists, and fill the table."""
        self._redrawing.cancel()
        self._shown, self._offering = sweep, True
        for chooser, names in ((self._metric, sweep.metrics), (self._x, sweep.parameters)):
            options = (*[AUTO] * (chooser is self._x), *names)
            if chooser.options != options:
                chosen, chooser.options = chooser.value, options
                chooser.index = 0 if options else None
                if chosen in names:
                    chooser.value = chosen
        self._offering = False
        self.options = self._chosen()
        table, repeated = sweep.table, sweep.options["runs"] > 1
        scores = sweep.means if repeated else table.drop(columns="run")
        about = {name: meaning for name, (_, meaning) in SCORES.items()}
        about["failed"] = "how many runs failed; the other numbers are means over the runs"
        self._scores.draw(scores, about, "".join(sweep.metrics[: sweep.scored]))

    def _draw(self, sweep: Sweep, deliver: Deliver) -> None:
        from causalnb.plots.style import SCREEN_SCALE, png
        from causalnb.plots.sweep import cell_positions

        options = self.options
        figure = sweep.plot(**options)
        places, tile = cell_positions(figure), _tile(figure)
        if places:
            figure.set_layout_engine("none")  # it is laid out, and the points must stay in place
        runs = sweep.options["runs"]
        means = _means(places, runs) if runs > 1 and "kind" not in options else []
        if len(places) > _MOST_POINTS:
            grain = 1e6 if tile else _GRAIN
            spots = {(round(x * grain), round(y * grain)): (c, x, y) for c, x, y in places[::-1]}
            places = list(spots.values())
        picture, width = png(figure, SCREEN_SCALE), round(figure.get_figwidth() * figure.dpi)
        titles = _titles(sweep)
        points = {
            str(c): (x, y, titles[c], partial(self._open, c, titles[c])) for c, x, y in places
        }
        for c, x, y in means[:_MOST_POINTS]:
            title = f"the mean; opens {titles[c]}"
            points[f"{c} mean"] = x, y, title, partial(self._open, c, titles[c])

        def show() -> None:
            if self._shown is sweep and options == self.options:
                self._picture.draw(picture, width, sweep.summary(), points, tile)

        deliver(show)

    def _chosen(self) -> dict[str, Any]:
        return {name: each.value for name, each in self._choosers.items() if each.index}

    def _replot(self, *_: Any) -> None:
        def job(sweep: Sweep, deliver: Deliver) -> None:
            self._draw(sweep, deliver)
            deliver(self._replotted)

        with self._lock:
            if not self._offering and (sweep := self._shown) is not None:
                self.options = self._chosen()
                self._redrawing.submit(partial(job, sweep))

    def _row_chosen(self, setting: int) -> None:
        with self._lock:
            if (sweep := self._shown) is not None:
                titles, runs = _titles(sweep), sweep.options["runs"]
                cell = next(cell for cell in titles if cell // runs == setting)
                self._picture.selected = str(cell)
                self._open(cell, titles[cell])  # a cell that failed has no point

    def _open(self, cell: int, title: str) -> None:
        heading = f"<h4>{text_html(title)}</h4>"

        def job(plan: Plan, deliver: Deliver) -> None:
            result, error = None, None
            try:
                result = plan.result(cell)
            except Exception as failure:
                error = f"This cell failed: {failure}"
            html = paragraphs([error or str(result)])
            if isinstance(result, Result):
                html += figure_html(result.plot(), result.summary())
            deliver(partial(show, result, html))

        def show(result: Any, html: str) -> None:
            self.opened, self._cell.value = result, heading + html
            table = result.main_table() if isinstance(result, Result) else pd.DataFrame()
            about = meanings(result) if isinstance(result, CausalGraph) else {}
            self._rows.draw(table.reset_index(drop=table.index.dtype.kind == "i"), about)

        with self._lock:
            if (plan := self._plan) is not None:
                show(None, paragraphs(["Opening…"], "causalnb-hint"))
                reveal(self._opened, True)
                self._opening.submit(partial(job, plan))


def _means(places: list[tuple[int, float, float]], runs: int) -> list[tuple[int, float, float]]:
    """Where the lines have their markers, each with the run that is nearest to it."""
    cells = pd.DataFrame(places, columns=["cell", "x", "y"])
    settings = cells["cell"] // runs
    means = cells.assign(y=cells["y"].groupby(settings).transform("mean"))
    typical = (cells["y"] - means["y"]).abs().groupby(settings).idxmin()
    return list(means.loc[typical].itertuples(index=False, name=None))


def _tile(figure: Any) -> tuple[float, float] | None:
    """The size of a heat map's tiles, in shares of the picture."""
    if not (axes := figure.axes[0]).images:
        return None
    width, height = np.ptp((axes.transData - figure.transFigure).transform([(0, 0), (1, 1)]), 0)
    return float(width), float(height)


def _titles(sweep: Sweep) -> dict[int, str]:
    names = [*sweep.parameters, *["run"] * (sweep.options["runs"] > 1)]
    table = sweep.table[names]
    return {
        cell: ", ".join(
            f"{name} = {value:.4g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in zip(names, values, strict=True)
        )
        for cell, *values in table.itertuples()
    }
