"""The panel for sweeps: its plot fills in as cells finish, and each point opens its result."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import ipywidgets as widgets

from causalnb.analyses import COMMANDS, analysis_called, analysis_of
from causalnb.errors import InputError
from causalnb.jupyter.panels.base import Panel
from causalnb.jupyter.panels.calls import Call, Term, literal
from causalnb.jupyter.panels.controls import passed_on_hint, reveal, row, sized, typed
from causalnb.jupyter.panels.pickers import Picker
from causalnb.jupyter.panels.sources import Snapshot, Sources, is_graph
from causalnb.jupyter.panels.sweep_form import WHERE, AnalysisForm
from causalnb.jupyter.panels.sweep_view import SweepView
from causalnb.jupyter.panels.worker import Deliver
from causalnb.results.sweep import Sweep
from causalnb.sweeps.plan import Plan
from causalnb.sweeps.sweep import run_sweep
from causalnb.sweeps.tally import Tally

_FIRST_DRAWING = 1.0  # seconds
_WORK_PER_DRAWING = 12  # so that the plots along the way add a twelfth to the time, at most


class _Attempt(NamedTuple):
    """The cells that a call has finished on some data."""

    code: str
    snapshot: Snapshot
    tally: Tally

    def can_resume(self, call: Call) -> bool:
        unfinished = len(self.tally.rows) < len(self.tally.plan)
        return unfinished and call.code == self.code and not self.snapshot.changed()


class SweepPanel(Panel):
    kind = "sweep"

    def __init__(self, sources: Sources, arguments: list[Term], given: dict[str, Term]) -> None:
        super().__init__(sources, given)
        self._attempt: _Attempt | None = None
        self._begun = False  # whether the work in hand has an attempt yet
        name, function = _analysis(arguments[0] if arguments else literal("gene_network"))
        self._form = AnalysisForm(sources, function, arguments[1:], given, self._changed)
        self._forms = {name: self._form}  # each is kept, for when the user comes back to it
        self._analysis_list = widgets.Dropdown(
            options=list(dict.fromkeys([*COMMANDS, name])), value=name, description="Analysis"
        )
        self._analysis_list.observe(self._switched, "value")
        self._truth = Picker(sources, "Truth", is_graph, given.get("truth"))
        self._truth.on_change.append(self._changed)
        self._runs, self._subsample = (
            self._field(label, given.get(key), empty)
            for label, key, empty in (("Runs", "runs", "1"), ("Samples a run", "subsample", "all"))
        )
        self._where = {key: sources.add(given[key]) for key in WHERE if key in given}
        self._varied, self._fixed = widgets.VBox(), widgets.VBox()
        self._arrange()
        self._sweep = SweepView(self, self._picture_changed)
        self._lay_out(
            {
                "Grid": [self._varied],
                "Design": [self._design.widget],
                "Fixed options": [self._fixed],
            },
            self._sweep.widgets,
            ready=len(arguments) > 1 and "grid" in given,
            advice="Choose the data, tick the options to vary, and press Run.",
        )

    @property
    def opened(self) -> Any:
        """The result of the point or row that was clicked last."""
        return self._sweep.opened

    def cancel(self) -> None:
        """Stop the sweep. The cells that have finished become the result."""
        with self._lock:
            attempt = self._attempt if self._running and self._begun else None
            super().cancel()
            if attempt is not None and attempt.tally.rows:
                self._detail.submit(partial(self._keep, attempt))

    def _keep(self, attempt: _Attempt, deliver: Deliver) -> None:
        sweep = attempt.tally.sweep()
        self._sweep.show(sweep, deliver)
        remark = f"# Cancelled after {len(sweep.table):,} cells. This computes them all:"
        deliver(
            partial(self._tell, "Cancelled. The finished cells are kept; Run goes on from them.")
        )
        deliver(partial(self._finished, sweep, f"{remark}\n{attempt.code}"))

    def _field(self, label: str, given: Term | None, empty: str) -> Any:
        text = "" if given is None or given.value is None else str(given.value)
        field = sized(
            widgets.Text(text, description=label, placeholder=empty), 100 + 6 * len(label)
        )
        field.observe(self._changed, "value")
        return field

    def _switched(self, change: Any) -> None:
        with self._lock:
            if change.new not in self._forms:
                function = _analysis(literal(change.new))[1]
                arguments, given = self._form.carried_over(function.value)
                form = AnalysisForm(self._sources, function, arguments, given, self._changed)
                self._forms[change.new] = form
            self._form = self._forms[change.new]
            self._arrange()
            self._changed()

    def _arrange(self) -> None:
        form = self._form
        self._design.suit(form.function.value)
        lists = [self._analysis_list, *(picker.widget for picker in (*form.inputs, self._truth))]
        self._varied.children = [
            row(*(sized(each, 230) for each in lists)),
            row(*form.options.widgets(form.leading), self._runs, self._subsample),
            form.grid.widget,
        ]
        self._fixed.children = [
            row(*form.options.widgets(form.leading, other=True)),
            passed_on_hint(form.passed | self._where),
        ]

    def _changed(self, *_: Any) -> None:
        with self._lock:
            self._detail.cancel()
            super()._changed()
            if self._state == "Cancelled.":
                self._set_state("The settings have changed: press Run.")

    def _call(self) -> Call:
        self._detail.cancel()
        self._begun, form = False, self._form
        keywords = {"grid": form.grid.term()}
        for name, field in (("runs", self._runs), ("subsample", self._subsample)):
            if (value := typed(field.value, name)) is not None:
                keywords[name] = literal(value)
        if not keywords["grid"].value and "runs" not in keywords:
            raise InputError("tick at least one option to vary, or ask for several runs")
        if (truth := self._truth.term) is not None:
            keywords["truth"] = truth
        keywords |= self._design.terms() | form.options.terms()
        keywords |= self._sources.current(form.passed | self._where)
        inputs = [each.required() for each in form.inputs]
        return Call("sweep", [self._sources.get(form.function.code), *inputs], keywords)

    def _work(self, call: Call, snapshot: Snapshot, deliver: Deliver) -> None:
        if (attempt := self._attempt) is None or not attempt.can_resume(call):
            planned = {name: term for name, term in call.keywords.items() if name not in WHERE}
            plan = Call(call.function, call.arguments, planned).apply(Plan)
            attempt = _Attempt(call.code, snapshot, Tally(plan))
        deliver(partial(self._begin, attempt))
        due = monotonic() + _FIRST_DRAWING

        def fill_in(so_far: Callable[[], Sweep]) -> None:
            nonlocal due
            if (start := monotonic()) >= due:
                self._sweep.show(so_far(), deliver)
                deliver(self._filling)
                due = monotonic() + _WORK_PER_DRAWING * (monotonic() - start)

        where = {name: call.keywords[name].value for name in self._where}
        sweep = run_sweep(attempt.tally.plan, fill_in, tally=attempt.tally, **where)
        self._sweep.show(sweep, deliver)
        deliver(partial(self._finished, sweep, call.code))

    def _begin(self, attempt: _Attempt) -> None:
        self._forget_result()
        self._attempt, self._begun = attempt, True
        self._sweep.begin(attempt.tally.plan)
        reveal(self._view, False)

    def _filling(self) -> None:
        """What is in view is unfinished, but not out of date."""
        self._fresh = True
        self._show_state()
        reveal(self._view, True)

    def _picture_changed(self) -> None:
        self._plot_options = self._sweep.options
        super()._picture_changed()


def _analysis(term: Term) -> tuple[str, Term]:
    """What to call an analysis in the list, and its function."""
    if not (isinstance(term.value, str) or callable(term.value)):
        raise InputError(f"the first argument must be an analysis ({', '.join(COMMANDS)})")
    find = analysis_called if isinstance(term.value, str) else analysis_of
    if (declared := find(term.value)) is None:
        return f"{term.code} (yours)", term
    return declared.name, Term(f"cn.{declared.name}", declared.function)
