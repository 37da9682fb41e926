"""What all panels share: running, progress, errors, the code, downloads and the still picture."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from time import monotonic
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
from IPython.display import display

from causalnb.jupyter.panels.calls import Call, Term
from causalnb.jupyter.panels.controls import button, reveal, row
from causalnb.jupyter.panels.design import DesignForm
from causalnb.jupyter.panels.memory import memory_of
from causalnb.jupyter.panels.notebook import Cells, Still, no_still, still_of, unattended
from causalnb.jupyter.panels.sources import Snapshot, Sources
from causalnb.jupyter.panels.uploads import Uploads
from causalnb.jupyter.panels.views import Downloads, Frame
from causalnb.jupyter.panels.words import notes_html
from causalnb.jupyter.panels.worker import Deliver, Worker, error_text
from causalnb.output.display import text_html
from causalnb.runtime.scope import changed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PROGRESS_SECONDS = 0.1
_STILL_SECONDS = 1.0  # the still picture waits until the controls have come to rest
_FIGURES = (("SVG", ".svg"), ("PDF", ".pdf"), ("PNG", ".png"))


class Panel:
    """An analysis with controls.

    Attributes
    ----------
    result
        The result in view, or None.
    code
        Python that gives `result` again.
    """

    kind = ""
    runs_on_change = False

    def __init__(self, sources: Sources, given: Mapping[str, Term]) -> None:
        self.result: Any = None
        self.code = self._fault = self._statement = self._outdated = ""
        self._sources = sources
        self._snapshot: Snapshot | None = None  # of the data that the last run read
        self._lock = threading.RLock()  # controls, cells and jobs all have threads of their own
        self._analysis = Worker(self._lock, self._failed, self._progressed)
        self._helpers: list[Worker] = []  # those that `wait` waits for, besides the analysis
        self._detail, self._watch, self._errands = (self._new_worker() for _ in range(3))
        self._still = Worker(self._lock, self._show_error)
        self._cells = Cells(self._after_cell, self.cancel)
        self._plot_options: dict[str, Any] = {}
        self._reported, self._state = 0.0, ""
        self._running = self._fresh = False

        self._uploads = Uploads(sources, self._new_worker(), self._withdrawn)
        self._design = DesignForm(sources, self._uploads, given, self._changed)
        self._run = button("Run", self.run, button_style="primary")
        self._cancel = button("Cancel", self.cancel, disabled=True)
        self._bar = widgets.FloatProgress(max=1, layout={"width": "140px", "display": "none"})
        self._status = widgets.HTML().add_class("causalnb-status")
        self._error = widgets.HTML().add_class("causalnb-error")
        self._news, self._notes = widgets.HTML().add_class("causalnb-news"), widgets.HTML()
        self._code = widgets.HTML(layout={"display": "none"})
        show_code = widgets.ToggleButton(description="Show code")
        show_code.observe(lambda change: reveal(self._code, change.new), "value")
        self._downloads = Downloads(self._download)
        self._view = widgets.VBox(layout={"display": "none"})
        self._footer = widgets.VBox(
            [row(show_code, self._downloads.widget), self._code], layout={"display": "none"}
        )
        self.widget = widgets.VBox().add_class("causalnb-panel")
        self._frame = Frame(self.widget, no_still(self.kind), self._cells.release)

    # What a kind of panel provides

    def _call(self) -> Call:
        """The call that the controls describe."""
        raise NotImplementedError

    def _work(self, call: Call, snapshot: Snapshot, deliver: Deliver) -> None:
        """Compute, off the kernel's thread, and deliver a change that ends in `_finished`."""
        raise NotImplementedError

    def _withdrawn(self, variable: str) -> None:
        """An upload's variable is gone."""

    def _lay_out(
        self, tabs: Mapping[str, list[Any]], view: list[Any], *, ready: bool, advice: str
    ) -> None:
        pages = [widgets.VBox(children) for children in tabs.values()]
        self._view.children = [self._notes, *view]
        self.widget.children = [
            widgets.Tab(pages, titles=list(tabs)),
            self._uploads.widget,
            row(self._run, self._cancel, self._bar, self._status),
            self._error,
            self._news,
            self._view,
            self._footer,
            self._frame.widget,
        ]
        self._set_state(advice)
        self._hold()
        self._sources.on_refresh.append(self._check_data)
        if ready:
            self.run()

    # What users call

    @property
    def error(self) -> str:
        """The messages of errors that are in view, or an empty string."""
        return "\n".join(filter(None, [*self._uploads.errors.values(), self._fault]))

    def run(self) -> None:
        """Start the analysis that the controls describe, in place of any that is running."""

        def job(call: Call, snapshot: Snapshot, deliver: Deliver) -> None:
            _ = snapshot.digests  # first, so that no edit to the data can go unnoticed
            with changed(listener=lambda news: deliver(partial(self._tell, news))):
                self._work(memory_of(self).steady(call), snapshot, deliver)

        with self._lock:
            self._analysis.cancel()
            self._watch.cancel()
            self._outdated = self._news.value = ""
            try:
                call = self._call()
                call = self._call() if self._sources.update(call.terms_code) else call
            except Exception as error:
                self._failed(error)
                return
            self._snapshot = self._sources.snapshot(call.code)
            self._clear_error()
            self._set_state("Working…", running=True)
            self._analysis.submit(partial(job, call, self._snapshot))

    def cancel(self) -> None:
        """Stop the analysis."""
        with self._lock:
            self._analysis.cancel()
            if self._running:
                self._news.value = ""
                self._set_state("Cancelled.")

    def wait(self, timeout: float | None = None) -> Any:
        """Wait until the panel is at rest, and return `result`."""
        end = None if timeout is None else monotonic() + timeout
        while busy := [w for w in (*self._helpers, self._analysis, *self._helpers) if w.busy]:
            if end is not None and monotonic() > end:
                raise TimeoutError(f"the panel is still working after {timeout:g} seconds")
            busy[0].join(0.1)
        return self.result

    def close(self) -> None:
        """Stop all work, and take the panel out of the notebook. Its picture stays."""
        for worker in (self._analysis, self._still, *self._helpers):
            worker.cancel()
        self._cells.close()
        self.widget.close()

    def __repr__(self) -> str:
        return f"causalnb {self.kind} panel (run this cell to use it)"

    def _ipython_display_(self) -> None:
        if unattended() and self.wait() is not None:
            self._still.cancel()
            self._frame.still = self._still_maker()()
        self._hold()
        live = self.widget._repr_mimebundle_() or {}
        with self._lock:
            display(live | {"text/plain": repr(self)}, raw=True)
            for content in self._frame.still:
                display(content, raw=True, metadata={"causalnb": "still"})

    def _hold(self) -> None:
        self._cells.hold()
        self._frame.cells = sorted(self._cells.holding)

    # States

    def _changed(self, *_: Any) -> None:
        """A control has a new value, so what is running or in view is out of date."""
        with self._lock:
            if self.runs_on_change:
                self.run()
            elif self._running or self.result is not None or self._fault:
                self._analysis.cancel()
                self._clear_error()
                self._news.value = ""
                self._set_state("The settings have changed: press Run.")

    def _after_cell(self) -> None:
        with self._lock:
            self._sources.refresh()

    def _check_data(self) -> None:
        def job(snapshot: Snapshot, deliver: Deliver) -> None:
            deliver(partial(self._data_changed, snapshot.changed()))

        with self._lock:
            if self._snapshot is not None and (self._running or self.result is not None):
                self._watch.submit(partial(job, self._snapshot))

    def _data_changed(self, names: list[str]) -> None:
        """Long work goes on: the name may have been taken for something else."""
        self._outdated = f"Out of date: {', '.join(names)} changed. Press Run." * bool(names)
        self._show_state()

    def _set_state(self, text: str, *, running: bool = False, fresh: bool = False) -> None:
        self._state, self._running, self._fresh = text, running, fresh
        self._cancel.disabled, self._bar.value = not running, 0
        reveal(self._bar, running)
        self._show_state()

    def _show_state(self) -> None:
        text, fresh = text_html(self._state), self._fresh and not self._outdated
        if self._running:
            text = f"{text} {text_html(self._outdated)}".strip()
        elif self._fresh:
            text = text_html(self._outdated) or f"<b>{text}</b>"
        self._status.value = text
        for part in (self._view, self._footer):
            (part.remove_class if fresh else part.add_class)("causalnb-stale")

    def _progressed(self, label: str, done: int, total: int) -> None:
        if monotonic() - self._reported > _PROGRESS_SECONDS:
            self._reported, self._bar.value = monotonic(), done / total
            self._state = f"Working… {label}: {done:,} of {total:,}"
            self._show_state()

    def _tell(self, news: str) -> None:
        self._news.value = text_html(news)

    def _finished(self, result: Any, statement: str) -> None:
        self.result = result
        self._statement = "\n".join([*self._sources.origins(statement), statement])
        self._notes.value = notes_html(result)
        self._downloads.offers = download_offers(hasattr(result, "to_networkx"))
        self._picture_changed()
        reveal(self._view, True)
        reveal(self._footer, True)
        self._set_state(result.summary(), fresh=True)

    def _picture_changed(self) -> None:
        """Bring the code and the still picture in line with `_plot_options`."""

        def job(make: Callable[[], Still], deliver: Deliver) -> None:
            deliver(partial(setattr, self._frame, "still", make()))

        if self.result is not None:
            options = ", ".join(f"{name}={value!r}" for name, value in self._plot_options.items())
            self.code = f"import causalnb as cn\n\n{self._statement}\nresult.plot({options})"
            self._code.value = f"<pre>{text_html(self.code)}</pre>"
            self._still.submit(partial(job, self._still_maker()), _STILL_SECONDS)

    def _forget_result(self) -> None:
        self.result, self.code, self._notes.value = None, "", ""
        self._detail.cancel()
        self._still.cancel()
        reveal(self._footer, False)
        self._frame.still = no_still(self.kind)

    def _failed(self, error: Exception) -> None:
        self._forget_result()
        reveal(self._view, False)
        self._set_state("No result.")
        self._show_error(error)

    def _show_error(self, error: Exception) -> None:
        self._fault = error_text(error)
        self._error.value = text_html(self._fault)

    def _clear_error(self) -> None:
        self._fault = self._error.value = ""

    # Pictures and files

    def _drawing(self) -> Callable[[], "Figure"]:
        return partial(self.result.plot, **self._plot_options)

    def _still_maker(self) -> Callable[[], Still]:
        result, code, drawing = self.result, self.code.partition("\n\n")[2], self._drawing()
        return lambda: still_of(self.kind, result, code, drawing())

    def _new_worker(self) -> Worker:
        self._helpers.append(Worker(self._lock, self._show_error))
        return self._helpers[-1]

    def _download(self, ending: str, give: Callable[[str, bytes], None]) -> None:
        from causalnb.output.export import as_bytes, figure_bytes

        def job(result: Any, drawing: Callable[[], "Figure"], _: Deliver) -> None:
            is_figure = ending in dict(_FIGURES).values()
            content = figure_bytes(drawing(), ending) if is_figure else as_bytes(result, ending)
            give(f"{self.kind}{ending}", content)

        with self._lock:
            if self.result is not None:
                self._errands.append(partial(job, self.result, self._drawing()))


def download_offers(is_graph: bool) -> list[Any]:
    tables = [("CSV", ".csv"), *([("Excel", ".xlsx")] if find_spec("xlsxwriter") else [])]
    others = [("Report", ".html"), *([("GraphML", ".graphml")] if is_graph else [])]
    return [
        ("Figure", _FIGURES),
        ("Table", tables),
        ("Result", [*others, ("causalnb", ".causalnb")]),
    ]
