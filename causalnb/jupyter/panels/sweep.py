"""The panel for sweeps: its plot fills in as cells finish, and each point opens its result."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

import ipywidgets as widgets
import pandas as pd

import causalnb
from causalnb.analyses import COMMANDS, analysis_called, analysis_of
from causalnb.errors import InputError
from causalnb.jupyter.panels.base import Panel
from causalnb.jupyter.panels.blocks import named_tables
from causalnb.jupyter.panels.calls import Call, Term, literal, mapping
from causalnb.jupyter.panels.controls import (
    OptionForm,
    hint,
    passed_on,
    passed_on_hint,
    reveal,
    row,
    sized,
    typed,
)
from causalnb.jupyter.panels.ranges import GridForm
from causalnb.jupyter.panels.sources import Sources, is_graph, is_table, members
from causalnb.jupyter.panels.views import PointPicture, TableView, figure_html
from causalnb.jupyter.panels.worker import Deliver
from causalnb.output.display import text_html
from causalnb.results.base import Result
from causalnb.results.sweep import Sweep
from causalnb.sweeps.plan import Plan
from causalnb.sweeps.sweep import run_sweep

_OWN = ("grid", "runs", "subsample", "truth", "checkpoint")
_WHERE = ("n_jobs", "client", "checkpoint")
_MAIN = ("method", "order")  # they decide which other options there are
_FIRST_DRAWING = 1.0  # seconds
_WORK_PER_DRAWING = 12  # so that the plots along the way add a twelfth to the time, at most
_MOST_POINTS = 3000


def _is_blocks(value: Any) -> bool:
    return isinstance(value, dict) and len(value) > 1 and all(map(is_table, value.values()))


_SUITS = {"table": is_table, "blocks": _is_blocks, "graph": is_graph}
_SUITS["tables"] = lambda value: is_table(value) or _is_blocks(value)


class SweepPanel(Panel):
    """`opened` is the result of the point that was clicked last."""

    kind = "sweep"

    def __init__(self, sources: Sources, arguments: list[Term], given: dict[str, Term]) -> None:
        super().__init__(sources)
        self.opened: Any = None
        self._plan: Plan | None = None
        self._shown: Sweep | None = None  # `result`, or the cells finished so far
        self._redrawing = self._new_worker()
        self._own: dict[str, Term] = {}  # the user's function, if the command names one
        name = self._take_analysis(arguments[0]) if arguments else "gene_network"
        self._analysis_list = widgets.Dropdown(
            options=[*COMMANDS, *self._own], value=name, description="Analysis"
        )
        self._analysis_list.observe(lambda _: self._set_up([], {}), "value")
        self._truth = sources.picker("Truth", is_graph, given.get("truth"))
        self._truth.on_change.append(self._changed)
        self._runs, self._subsample = (
            self._field(label, given.get(key), empty)
            for label, key, empty in (("Runs", "runs", "1"), ("Samples a run", "subsample", "all"))
        )
        self._where = {key: given[key] for key in _WHERE if key in given}
        self._data, self._ranges, self._fixed = row(), widgets.VBox(), widgets.VBox()
        self._design = row()
        self._command = name, arguments[1:]
        self._set_up(arguments[1:], given)

        self._kind = widgets.Dropdown(description="Plot", options=["line", "box", "heat"])
        self._metric, self._x = (widgets.Dropdown(description=d) for d in ("Measure", "Against"))
        self._choosers = {"kind": self._kind, "metric": self._metric, "x": self._x}
        self._offering = False
        for chooser in self._choosers.values():
            sized(chooser, 200).observe(self._replot, "value")
        self._picture, self._cell = PointPicture(), widgets.HTML().add_class("causalnb-opened")
        self._rows = TableView(lambda _: None)
        self._lay_out(
            {
                "Grid": [self._data, self._design, self._ranges],
                "Fixed options": [self._fixed],
            },
            [
                row(*self._choosers.values(), hint("Click a point to open its result.")),
                widgets.HBox([self._picture, self._cell]).add_class("causalnb-split"),
                self._rows,
            ],
            ready=len(arguments) > 1 and "grid" in given,
            advice="Choose the data, tick the options to vary, and press Run.",
        )

    def _take_analysis(self, term: Term) -> str:
        if isinstance(term.value, str):
            return analysis_called(term.value).name
        if not callable(term.value):
            raise InputError(f"the first argument must be an analysis ({', '.join(COMMANDS)})")
        if (declared := analysis_of(term.value)) is not None:
            return declared.name
        self._own[f"{term.code} (yours)"] = term
        return next(iter(self._own))

    @property
    def _function(self) -> Term:
        name = self._analysis_list.value
        return self._own.get(name) or Term(f"cn.{name}", getattr(causalnb, name))

    def _field(self, label: str, given: Term | None, empty: str) -> Any:
        text = "" if given is None or given.value is None else str(given.value)
        field = sized(
            widgets.Text(text, description=label, placeholder=empty), 100 + 6 * len(label)
        )
        field.observe(self._changed, "value")
        return field

    def _set_up(self, arguments: list[Term], given: dict[str, Term]) -> None:
        """Make the controls that depend on the analysis."""
        name, function = self._analysis_list.value, self._function.value
        if not arguments and name == self._command[0]:
            arguments = self._command[1]
        inputs = {f"Input {k + 1}": is_table for k in range(len(arguments))}
        if (declared := analysis_of(function)) is not None:
            inputs, first = {i.label: _SUITS[i.kind] for i in declared.inputs}, declared.inputs[0]
            if arguments and first.kind == "blocks" and not _is_blocks(arguments[0].value):
                arguments = [mapping(named_tables(arguments))]
            elif arguments and first.kind == "table":
                arguments = [members(arguments[0]).get(first.name, arguments[0]), *arguments[1:]]
        if len(arguments) > len(inputs):
            raise InputError(f"{name} takes {len(inputs)} table(s), not {len(arguments)}")
        firsts = [*arguments, *[None] * len(inputs)]
        self._inputs = [
            self._sources.picker(label, suits, first)
            for (label, suits), first in zip(inputs.items(), firsts, strict=False)
        ]
        for picker in self._inputs:
            picker.on_change.append(self._changed)
        self._passed = passed_on(function, given, *_OWN, *_WHERE, varied=True)
        self._options = OptionForm(function, given, self._regrid)
        options = [control.option for control in self._options.controls]
        self._grid = GridForm(options, given.get("grid"), self._regrid)
        lists = [self._analysis_list, *(picker.widget for picker in (*self._inputs, self._truth))]
        self._data.children = [sized(each, 220) for each in lists]
        self._ranges.children = [self._grid.widget]
        self._design.children = [*self._options.widgets(_MAIN), self._runs, self._subsample]
        self._fixed.children = [
            row(*self._options.widgets(_MAIN, other=True)),
            passed_on_hint(self._passed | self._where),
        ]
        self._regrid()

    def _regrid(self) -> None:
        self._options.vary(self._grid.ticked())
        self._grid.offer({control.option.name for control in self._options.applicable()})
        self._changed()

    def _call(self) -> Call:
        keywords = {"grid": self._grid.term()}
        for name, field in (("runs", self._runs), ("subsample", self._subsample)):
            if (value := typed(field.value, name)) is not None:
                keywords[name] = literal(value)
        if not keywords["grid"].value and "runs" not in keywords:
            raise InputError("tick at least one option to vary, or ask for several runs")
        if (truth := self._truth.term) is not None:
            keywords["truth"] = truth
        keywords |= self._options.terms() | self._passed | self._where
        inputs = [each.required() for each in self._inputs]
        return Call("sweep", [self._function, *inputs], keywords)

    def _work(self, call: Call, deliver: Deliver) -> None:
        planned = {name: term for name, term in call.keywords.items() if name not in _WHERE}
        plan = Call(call.function, call.arguments, planned).apply(Plan)
        deliver(partial(self._begin, plan))
        due = monotonic() + _FIRST_DRAWING

        def draw(sweep: Sweep) -> None:
            deliver(partial(self._offer, sweep))
            self._draw(sweep, deliver)

        def fill_in(snapshot: Callable[[], Sweep]) -> None:
            nonlocal due
            if (start := monotonic()) >= due:
                draw(snapshot())
                due = monotonic() + _WORK_PER_DRAWING * (monotonic() - start)

        where = {name: term.value for name, term in self._where.items()}
        sweep = run_sweep(plan, fill_in, **where)
        draw(sweep)
        deliver(partial(self._finished, sweep, call.code))

    def _begin(self, plan: Plan) -> None:
        self._forget_result()
        self._redrawing.cancel()
        self._plan, self._shown, self.opened = plan, None, None
        self._cell.value = self._picture.selected = ""
        self._rows.draw(pd.DataFrame())
        reveal(self._cell, False)
        reveal(self._view, False)

    def _offer(self, sweep: Sweep) -> None:
        """Take this sweep's measures and parameters into the lists."""
        self._redrawing.cancel()
        self._shown, self._offering = sweep, True
        automatic: list[tuple[str, Any]] = [("auto", None)]
        for chooser, names in ((self._metric, sweep.metrics), (self._x, sweep.parameters)):
            options = (*automatic * (chooser is self._x), *((name, name) for name in names))
            if chooser.options != options:
                chosen, chooser.options = chooser.value, options
                chooser.index = 0 if options else None
                if chosen in names:
                    chooser.value = chosen
        self._offering = False
        self._plot_options = self._chosen()

    def _draw(self, sweep: Sweep, deliver: Deliver) -> None:
        from causalnb.plots.style import SCREEN_SCALE, png
        from causalnb.plots.sweep import cell_positions

        options = self._plot_options
        figure = sweep.plot(**options)
        places = cell_positions(figure)[:_MOST_POINTS]
        if places:
            figure.set_layout_engine("none")  # it is laid out, and the points must stay in place
        picture, width = png(figure, SCREEN_SCALE), round(figure.get_figwidth() * figure.dpi)
        settings = sweep.table[[*sweep.parameters, "run"]].to_dict("index")
        titles = {cell: _title(settings[cell], sweep.options["runs"]) for cell, _, _ in places}
        points = {
            str(cell): (x, y, titles[cell], partial(self._open, cell, titles[cell]))
            for cell, x, y in places
        }

        def show() -> None:
            if self._shown is sweep and options == self._plot_options:
                self._picture.draw(picture, width, sweep.summary(), points)
                if self._running:
                    self._view.remove_class("causalnb-stale")
                reveal(self._view, True)

        deliver(show)

    def _chosen(self) -> dict[str, Any]:
        return {name: each.value for name, each in self._choosers.items() if each.index}

    def _replot(self, *_: Any) -> None:
        def job(sweep: Sweep, deliver: Deliver) -> None:
            self._draw(sweep, deliver)
            deliver(self._picture_changed)

        with self._lock:
            if not self._offering and (sweep := self._shown) is not None:
                self._plot_options = self._chosen()
                self._redrawing.submit(partial(job, sweep))

    def _open(self, cell: int, title: str) -> None:
        heading = f"<h4>{text_html(title)}</h4>"

        def job(plan: Plan, deliver: Deliver) -> None:
            result, error = None, None
            try:
                result = plan.result(cell)
            except Exception as failure:
                error = f"This cell failed: {failure}"
            html = f"<p>{text_html(error or result)}</p>"
            if isinstance(result, Result):
                html += figure_html(result.plot(), result.summary())
            deliver(partial(show, result, html))

        def show(result: Any, html: str) -> None:
            self.opened, self._cell.value = result, heading + html
            self._rows.draw(result.main_table() if isinstance(result, Result) else pd.DataFrame())

        with self._lock:
            if (plan := self._plan) is not None:
                self._cell.value = f'{heading}<p class="causalnb-hint">Opening…</p>'
                reveal(self._cell, True)
                self._detail.submit(partial(job, plan))


def _title(setting: dict[str, Any], runs: int) -> str:
    shown = {name: value for name, value in setting.items() if name != "run" or runs > 1}
    return ", ".join(
        f"{k} = {v:.4g}" if isinstance(v, float) else f"{k} = {v}" for k, v in shown.items()
    )
