"""The blocks panel's offer of a mediation analysis for each path of two arrows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets

import causalnb
from causalnb.jupyter.panels.base import Panel, download_offers
from causalnb.jupyter.panels.calls import Call, Term, literal
from causalnb.jupyter.panels.controls import button, hint, reveal, row
from causalnb.jupyter.panels.views import Downloads
from causalnb.jupyter.panels.worker import Deliver, error_text
from causalnb.output.display import as_html, text_html
from causalnb.output.export import as_bytes
from causalnb.results.graph import CausalGraph

_MOST_OFFERS = 8
_PASSED_ON = ("covariates", "subjects", "transform", "prevalence", "ids", "samples", "layer")
Path = tuple[Any, Any, Any]


def paths_of(graph: CausalGraph) -> list[Path]:
    """Every path of two arrows, by the strength of the weaker one."""
    arrows = list(graph.edges.query("directed").itertuples())
    found = [
        (a, b) for a in arrows for b in arrows if a.target == b.source and a.source != b.target
    ]
    found.sort(key=lambda pair: -min(pair[0].strength, pair[1].strength))
    return [(a.source, a.target, b.target) for a, b in found]


def _mediation_call(graph_call: Call, path: Path) -> Call:
    """The call for three of the graph's blocks, which the code knows as `blocks`."""
    tables = graph_call.arguments[0].value
    keywords = {"names": literal(path)}
    for name, term in graph_call.keywords.items():
        if name in _PASSED_ON and isinstance(term.value, dict):
            keywords[name] = literal({k: v for k, v in term.value.items() if k in path})
        elif name in _PASSED_ON:
            keywords[name] = term
    return Call("mediation", [Term(f"blocks[{k!r}]", tables[k]) for k in path], keywords)


def _other_causes(graph: CausalGraph, path: Path) -> list[Any]:
    """Blocks outside the path that the graph has acting on two of its blocks."""
    arrows = graph.edges.query("directed")
    into = arrows[arrows["target"].isin(path) & ~arrows["source"].isin(path)]["source"]
    return list(into[into.duplicated()].unique())


class PathOffers:
    """A button for each path, and the `result` and `code` of the one that was clicked."""

    def __init__(self, panel: Panel) -> None:
        self.result: Any = None
        self.code = ""
        self._panel, self._worker = panel, panel._new_worker()
        self._paths: list[tuple[Path, Callable[[], None]]] = []
        self._buttons, self._answer = row(), widgets.HTML()
        self._downloads = Downloads(self._download)
        self._downloads.offers = download_offers(is_graph=False)
        self._files = row()
        self.widget = widgets.VBox([self._buttons, self._answer, self._files])
        self.widget.add_class("causalnb-paths")

    def forget(self) -> None:
        """Drop the answer, which was for another graph."""
        self._worker.cancel()
        self.result, self.code, self._answer.value, self._files.children = None, "", "", []

    def offer(self, graph: CausalGraph, call: Call) -> None:
        """Offer the paths of a new graph."""
        self.forget()
        self._paths = [(p, partial(self._start, graph, call, p)) for p in paths_of(graph)]
        reveal(self.widget, self._paths)
        self.through()

    def through(self, *blocks: Any) -> None:
        """Put first the paths that have these blocks."""
        ranked = sorted(self._paths, key=lambda each: not set(blocks) <= set(each[0]))
        buttons = [
            button(" → ".join(map(str, path)), start, layout={"width": "auto"})
            for path, start in ranked[:_MOST_OFFERS]
        ]
        more = [hint("Click a block or an arrow for its paths.")] * (len(ranked) > _MOST_OFFERS)
        self._buttons.children = [hint("How much passes through?"), *buttons, *more]

    def _start(self, graph: CausalGraph, graph_call: Call, path: Path) -> None:
        call = _mediation_call(graph_call, path)
        code = f"blocks = {graph_call.arguments[0].code}\n{call.code}"
        code = "\n".join(["import causalnb as cn", "", *self._panel._sources.origins(code), code])
        warning = ""
        if causes := _other_causes(graph, path):
            warning = text_html(
                f"In the graph, two blocks of this path are also driven by {', '.join(causes)}. "
                "That can distort these numbers unless it is among the covariates."
            )

        def show(result: Any, html: str) -> None:
            self.result, self.code, self._answer.value = result, code, html
            self._files.children = [self._downloads.widget] * (result is not None)

        def job(deliver: Deliver) -> None:
            try:
                result = call.apply(causalnb.mediation)
            except Exception as error:
                deliver(partial(show, None, f"<p>{text_html(error_text(error))}</p>"))
                return
            source = f"<details><summary>Code</summary><pre>{text_html(code)}</pre></details>"
            deliver(partial(show, result, f"<p>{warning}</p>{as_html(result)}{source}"))

        with self._panel._lock:
            self.forget()
            self._answer.value = '<p class="causalnb-hint">Working…</p>'
            self._worker.submit(job)

    def _download(self, ending: str, give: Callable[[str, bytes], None]) -> None:
        if (result := self.result) is not None:
            self._panel._errands.append(
                lambda _: give(f"mediation{ending}", as_bytes(result, ending))
            )
