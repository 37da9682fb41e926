"""A panel whose result is a graph: the drawing, the chosen edge's evidence, and the edge table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

import causalnb
from causalnb.jupyter.panels.base import Panel
from causalnb.jupyter.panels.calls import Call
from causalnb.jupyter.panels.memory import memory_of
from causalnb.jupyter.panels.sources import Sources
from causalnb.jupyter.panels.views import GraphView, TableView, edge_title
from causalnb.jupyter.panels.worker import Deliver
from causalnb.output.display import text_html
from causalnb.results.graph import CausalGraph
from causalnb.runtime.stages import sharing

_SCORES = {
    "precision": "Precision",
    "recall": "Recall",
    "f05": "F0.5",
    "shd": "SHD",
    "aupr": "AUPR",
    "auroc": "AUROC",
}
EdgeHtml = Callable[[Any], str]


def _rounded(name: str, value: float) -> str:
    if name == "Confidence" and 0.99 < value < 1:
        return "&gt;0.99"  # an estimate must not read as certainty
    return f"{value:,.0f}" if name == "SHD" else f"{value:.2f}"


def figures_html(figures: Mapping[str, Any]) -> str:
    """Named numbers, side by side."""
    shown = (
        f"<span>{name}<b>{_rounded(name, value)}</b></span>"
        for name, value in figures.items()
        if pd.notna(value)
    )
    return f'<div class="causalnb-figures">{"".join(shown)}</div>'


class GraphPanel(Panel):
    """The base of the panels for blocks and for genes. `scores` holds those against a truth."""

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self.scores: pd.Series | None = None
        self._edges = pd.DataFrame()
        self._edge_html: EdgeHtml | None = None
        self._graph = GraphView(self._node_chosen, self._edge_chosen)
        self._table = TableView(self._row_chosen)
        self._scores, self._evidence = widgets.HTML(), widgets.HTML()
        beside = widgets.VBox([self._scores, self._evidence])
        self._graph_view = [
            widgets.HBox([self._graph, beside]).add_class("causalnb-split"),
            self._table,
        ]

    def _draw(self, graph: CausalGraph) -> None:
        """Fill the graph view."""
        raise NotImplementedError

    def _overview(self, graph: CausalGraph) -> str:
        """What stands beside the graph while no edge is chosen, as HTML."""
        raise NotImplementedError

    def _node_chosen(self, node: Any) -> None:
        raise NotImplementedError

    def _more_on_edges(self, graph: CausalGraph, call: Call) -> EdgeHtml | None:
        """A function that draws an edge's evidence, if the graph has more than its table shows."""
        return None

    def _work(self, call: Call, deliver: Deliver) -> None:
        keywords = dict(call.keywords)
        truth = keywords.pop("truth", None)
        memory = memory_of(self)
        call = memory.steady(Call(call.function, call.arguments, keywords))
        with sharing(memory.cache):
            graph = call.apply(getattr(causalnb, call.function))
            scores = None if truth is None else causalnb.evaluate(graph, truth.value)
        scoring = "" if truth is None else f"\nscores = cn.evaluate(result, {truth.code})"
        deliver(partial(self._show, graph, scores, call, call.code + scoring))

    def _show(
        self, graph: CausalGraph, scores: pd.Series | None, call: Call, statement: str
    ) -> None:
        self._detail.cancel()
        self._edges, self.scores = graph.edges, scores
        self._edge_html = self._more_on_edges(graph, call)
        self._draw(graph)
        self._table.draw(self._edges.drop(columns="columns", errors="ignore"))  # too wide
        self._evidence.value = self._overview(graph)
        self._scores.value = (
            ""
            if scores is None
            else "<h4>Against the truth</h4>"
            + figures_html({label: scores[name] for name, label in _SCORES.items()})
        )
        self._finished(graph, statement)

    def _forget_result(self) -> None:
        super()._forget_result()
        self.scores = None

    def _row_chosen(self, row: int) -> None:
        with self._lock:
            if not self._graph.select_edge(row):
                self._edge_chosen(row)

    def _edge_chosen(self, row: int) -> None:
        with self._lock:
            if self.result is None or row not in self._edges.index:
                return
            edge = next(self._edges.loc[[row]].itertuples())
            names = ("strength", "confidence", "stability")
            text = (
                f"<h4>{text_html(edge_title(edge))}</h4>"
                + figures_html({name.capitalize(): getattr(edge, name) for name in names})
                + f"<p>{text_html(edge.evidence)}</p>"
            )
            self._evidence.value = text

            if self._edge_html is not None:
                self._detail.submit(partial(self._add_evidence, text, self._edge_html, edge))

    def _add_evidence(self, text: str, more: EdgeHtml, edge: Any, deliver: Deliver) -> None:
        html = text + more(edge)
        deliver(lambda: setattr(self._evidence, "value", html))
