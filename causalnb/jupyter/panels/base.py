"""What all panels share: running, progress, errors, the code, downloads and the still picture."""

import threading
from base64 import b64encode
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
from IPython import get_ipython
from IPython.display import display

from causalnb.errors import InputError
from causalnb.jupyter.panels.calls import Call, Term
from causalnb.jupyter.panels.controls import button, reveal, row
from causalnb.jupyter.panels.sources import Sources
from causalnb.jupyter.panels.views import Downloads, Frame, Upload, discard
from causalnb.jupyter.panels.worker import Deliver, Worker
from causalnb.output.display import footnotes, text_html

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
    error
        The message in view, or an empty string.
    """

    kind = ""
    runs_on_change = False

    def __init__(self, sources: Sources) -> None:
        self.result: Any = None
        self.code = self.error = ""
        self._sources = sources
        self._lock = threading.RLock()  # controls, cells and jobs all have threads of their own
        self._analysis = Worker(self._lock, self._failed, self._progressed)
        self._helpers: list[Worker] = []  # those that `wait` waits for, besides the analysis
        self._detail = self._new_worker()
        self._still = Worker(self._lock, self._show_error)
        self._errands: list[Worker] = []
        self._stills: list[Any] = []
        self._statement = ""
        self._plot_options: dict[str, Any] = {}
        self._reported = 0.0
        self._running = False

        self._run = button("Run", self.run, button_style="primary")
        self._cancel = button("Cancel", self.cancel, disabled=True)
        self._bar = widgets.FloatProgress(max=1, layout={"width": "140px", "display": "none"})
        self._status = widgets.HTML().add_class("causalnb-status")
        self._error = widgets.HTML().add_class("causalnb-error")
        self._reading = widgets.HTML().add_class("causalnb-hint")
        self._notes, self._code = widgets.HTML(), widgets.HTML(layout={"display": "none"})
        self._show_code = widgets.ToggleButton(description="Show code")
        self._show_code.observe(lambda change: reveal(self._code, change.new), "value")
        self._downloads = Downloads(self._download)
        self._view = widgets.VBox(layout={"display": "none"})
        self._footer = widgets.VBox(
            [self._notes, row(self._show_code, self._downloads), self._code],
            layout={"display": "none"},
        )
        self.widget = widgets.VBox().add_class("causalnb-panel")

    # What a kind of panel provides

    def _call(self) -> Call:
        """The call that the controls describe."""
        raise NotImplementedError

    def _work(self, call: Call, deliver: Deliver) -> None:
        """Compute, off the kernel's thread, and deliver a change that ends in `_finished`."""
        raise NotImplementedError

    def _lay_out(
        self, tabs: Mapping[str, list[Any]], view: list[Any], *, ready: bool, advice: str
    ) -> None:
        pages = [widgets.VBox(children) for children in tabs.values()]
        self._view.children = [self._reading, *view]
        self.widget.children = [
            widgets.Tab(pages, titles=list(tabs)),
            row(self._run, self._cancel, self._bar, self._status),
            self._error,
            self._view,
            self._footer,
            Frame(),
        ]
        self._status.value = text_html(advice)
        if (shell := get_ipython()) is not None:
            shell.events.register("post_run_cell", self._after_cell)
        if ready:
            self.run()

    # What users call

    def run(self) -> None:
        """Start the analysis that the controls describe, in place of any that is running."""
        with self._lock:
            self._still.cancel()
            try:
                call = self._call()
            except Exception as error:
                self._analysis.cancel()
                self._failed(error)
                return
            self._clear_error()
            self._set_state("Working…", running=True)
            self._analysis.submit(lambda deliver: self._work(call, deliver))

    def cancel(self) -> None:
        """Stop the analysis."""
        with self._lock:
            self._analysis.cancel()
            if self._running:
                self._set_state("Cancelled.")

    def wait(self, timeout: float | None = None) -> Any:
        """Wait until the panel is at rest, and return `result`."""
        end = None if timeout is None else monotonic() + timeout
        while busy := [w for w in (*self._errands, self._analysis, *self._helpers) if w.busy]:
            if end is not None and monotonic() > end:
                raise TimeoutError(f"the panel is still working after {timeout:g} seconds")
            busy[0].join(0.1)
        return self.result

    def close(self) -> None:
        """Stop all work, and take the panel out of the notebook. Its picture stays."""
        for worker in (self._analysis, self._still, *self._helpers, *self._errands):
            worker.cancel()
        shell = get_ipython()
        if shell is not None and self._after_cell in shell.events.callbacks["post_run_cell"]:
            shell.events.unregister("post_run_cell", self._after_cell)
        self.widget.close()

    def __repr__(self) -> str:
        return f"causalnb {self.kind} panel (run this cell to use it)"

    def _ipython_display_(self) -> None:
        if _unattended():
            self.wait()
        live = self.widget._repr_mimebundle_() or {}
        display(live | {"text/plain": repr(self)}, raw=True)
        with self._lock:
            if _unattended() and self.result is not None:
                display(self._still_picture(self._drawing()), raw=True)
            else:
                waiting = {"text/plain": self.error or "The panel has no result yet."}
                self._stills.append(display(waiting, raw=True, display_id=True))
                self._refresh_still()

    # States

    def _changed(self, *_: Any) -> None:
        """A control has a new value, so what is running or in view is out of date."""
        with self._lock:
            if self.runs_on_change:
                self.run()
            elif self._running or self.result is not None or self.error:
                self._analysis.cancel()
                self._clear_error()
                self._set_state("The settings have changed: press Run.")

    def _set_state(self, text: str, *, running: bool = False, fresh: bool = False) -> None:
        self._running, self._cancel.disabled = running, not running
        self._bar.value = 0
        reveal(self._bar, running)
        self._status.value = f"<b>{text_html(text)}</b>" if fresh else text_html(text)
        (self._view.remove_class if fresh else self._view.add_class)("causalnb-stale")

    def _progressed(self, label: str, done: int, total: int) -> None:
        if monotonic() - self._reported > _PROGRESS_SECONDS:
            self._reported = monotonic()
            self._bar.value = done / total
            self._status.value = text_html(f"Working… {label}: {done:,} of {total:,}")

    def _finished(self, result: Any, statement: str) -> None:
        self.result, self._statement = result, statement
        self._set_state(result.summary(), fresh=True)
        lines = footnotes(result)
        items = "".join(f"<li>{text_html(line)}</li>" for line in lines)
        notes = f"<details><summary>Notes on the data ({len(lines)})</summary><ul>{items}</ul>"
        self._notes.value = f"{notes}</details>" if lines else ""
        self._reading.value = text_html(result.reading)
        self._downloads.offers = download_offers(hasattr(result, "to_networkx"))
        self._picture_changed()
        reveal(self._view, True)
        reveal(self._footer, True)

    def _picture_changed(self) -> None:
        """Bring the code and the still picture in line with `_plot_options`."""
        if self.result is not None:
            options = ", ".join(f"{name}={value!r}" for name, value in self._plot_options.items())
            lines = ["import causalnb as cn", "", *self._sources.origins(self._statement)]
            self.code = "\n".join([*lines, self._statement, f"result.plot({options})"])
            self._code.value = f"<pre>{text_html(self.code)}</pre>"
            self._refresh_still()

    def _forget_result(self) -> None:
        self.result, self.code = None, ""
        self._detail.cancel()
        self._still.cancel()
        reveal(self._footer, False)
        for still in filter(None, self._stills):
            still.update({"text/plain": "The panel has no result."}, raw=True)

    def _failed(self, error: Exception) -> None:
        self._forget_result()
        reveal(self._view, False)
        self._set_state("No result.")
        self._show_error(error)

    def _show_error(self, error: Exception) -> None:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        self.error = f"{kind}{error}"
        self._error.value = text_html(self.error)

    def _clear_error(self) -> None:
        self.error = self._error.value = ""

    def _after_cell(self, _: Any) -> None:
        with self._lock:
            self._sources.refresh()

    # Pictures and files

    def _drawing(self) -> Callable[[], "Figure"]:
        result, options = self.result, dict(self._plot_options)
        return lambda: result.plot(**options)

    def _still_picture(self, drawing: Callable[[], "Figure"]) -> dict[str, Any]:
        from causalnb.plots.style import png

        about = f"Picture of the {self.kind} panel's result"
        return {"image/png": b64encode(png(drawing())).decode(), "text/plain": about}

    def _refresh_still(self) -> None:
        stills, drawing = list(filter(None, self._stills)), self._drawing()

        def job(deliver: Deliver) -> None:
            picture = self._still_picture(drawing)
            for still in stills:
                deliver(lambda still=still: still.update(picture, raw=True))  # type: ignore[misc]

        if stills and self.result is not None:
            self._still.submit(job, _STILL_SECONDS)

    def _new_worker(self) -> Worker:
        self._helpers.append(Worker(self._lock, self._show_error))
        return self._helpers[-1]

    def _errand(self, job: Callable[[Deliver], None]) -> None:
        """Run a job that no later one replaces."""
        with self._lock:
            self._errands = [worker for worker in self._errands if worker.busy]
            self._errands.append(Worker(self._lock, self._show_error))
            self._errands[-1].submit(job)

    def _download(self, ending: str, give: Callable[[str, bytes], None]) -> None:
        from causalnb.output.export import as_bytes, figure_bytes

        result, drawing = self.result, self._drawing()

        def job(_: Deliver) -> None:
            is_figure = ending in dict(_FIGURES).values()
            content = figure_bytes(drawing(), ending) if is_figure else as_bytes(result, ending)
            give(f"{self.kind}{ending}", content)

        if result is not None:
            self._errand(job)

    def _upload(
        self, label: str, use: Callable[[Term], None], *, graph: bool = False, many: bool = False
    ) -> Upload:
        """A button whose files become variables of the notebook, and then go to `use`."""

        def read(path: Path, deliver: Deliver) -> None:
            try:
                terms = self._sources.read_upload(path, graph)
            finally:
                discard(path)
            deliver(self._sources.refresh)
            for term in terms if many else terms[:1]:
                deliver(lambda term=term: use(term))  # type: ignore[misc]

        def arrived(path: Path) -> None:
            self._errand(lambda deliver: read(path, deliver))

        return Upload(label, arrived, self._show_error, many)


def download_offers(is_graph: bool) -> list[Any]:
    tables = [("CSV", ".csv"), *([("Excel", ".xlsx")] if find_spec("xlsxwriter") else [])]
    others = [("Report", ".html"), *([("GraphML", ".graphml")] if is_graph else [])]
    return [
        ("Figure", _FIGURES),
        ("Table", tables),
        ("Result", [*others, ("causalnb", ".causalnb")]),
    ]


def _unattended() -> bool:
    """Whether a program, such as nbconvert, runs the notebook: it takes no later updates."""
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel is not None and kernel.get_parent().get("content", {}).get("allow_stdin") is False
