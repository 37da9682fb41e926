"""A panel whose result is a graph: the drawing, the chosen edge's evidence, and the edge table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

import causalnb
from causalnb.jupyter.panels.base import Panel
from causalnb.jupyter.panels.calls import Call, Term
from causalnb.jupyter.panels.drawing import GraphView
from causalnb.jupyter.panels.memory import memory_of
from causalnb.jupyter.panels.pickers import Picker
from causalnb.jupyter.panels.sources import Snapshot, Sources, is_graph
from causalnb.jupyter.panels.views import TableView
from causalnb.jupyter.panels.words import (
    EDGE_COLUMNS,
    figures_html,
    meanings,
    paragraphs,
    scores_html,
)
from causalnb.jupyter.panels.worker import Deliver
from causalnb.output.display import asides_html, text_html
from causalnb.results.edges import edge_title
from causalnb.results.graph import CausalGraph
from causalnb.runtime.stages import sharing

_TABLE = ["source", "target", "directed", "ground", "strength", "confidence", "stability"]
_TABLE += ["correlation", "sign", "in_prior", "evidence"]
EdgeHtml = Callable[[Any], str]


class GraphPanel(Panel):
    """The base of the panels for blocks and for genes. `scores` holds those against a truth."""

    def __init__(self, sources: Sources, given: Mapping[str, Term], truth: Term | None) -> None:
        super().__init__(sources, given)
        self.scores: pd.Series | None = None
        self._truth = Picker(sources, "Truth", is_graph, truth)
        self._truth.on_change.append(self._changed)
        self._edges = pd.DataFrame()
        self._meanings: dict[str, str] = {}
        self._edge_html: EdgeHtml | None = None
        self._graph = GraphView(self._node_chosen, self._edge_chosen)
        self._table = TableView("Edges", self._row_chosen)
        self._scores, self._evidence, self._asides = (widgets.HTML() for _ in range(3))
        self._plots = widgets.HTML().add_class("causalnb-plots")
        beside = widgets.VBox([self._evidence, self._scores])
        self._graph_view = [
            widgets.HBox([self._graph.widget, beside]).add_class("causalnb-split"),
            self._plots,
        ]
        self._tables = [self._table.widget, self._asides]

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

    def _remarks_on(self, edge: Any) -> list[str]:
        """Sentences that follow an edge's evidence."""
        return []

    def _scored(self) -> dict[str, Term]:
        return {} if (truth := self._truth.term) is None else {"truth": truth}

    def _work(self, call: Call, snapshot: Snapshot, deliver: Deliver) -> None:
        keywords = dict(call.keywords)
        truth = keywords.pop("truth", None)
        call = Call(call.function, call.arguments, keywords)
        with sharing(memory_of(self).cache):
            graph = call.apply(getattr(causalnb, call.function))
            scores = None if truth is None else causalnb.evaluate(graph, truth.value)
        scoring = "" if truth is None else f"\nscores = cn.evaluate(result, {truth.code})"
        deliver(partial(self._show, graph, scores, call, call.code + scoring))

    def _show(
        self, graph: CausalGraph, scores: pd.Series | None, call: Call, statement: str
    ) -> None:
        self._edges, self.scores, self._meanings = graph.edges, scores, meanings(graph)
        self._edge_html = self._more_on_edges(graph, call)
        self._draw(graph)
        self._table.draw(self._edges.filter(_TABLE), self._meanings | EDGE_COLUMNS)
        self._describe(self._overview(graph))
        self._scores.value = "" if scores is None else scores_html(scores)
        self._asides.value = asides_html(graph)
        self._finished(graph, statement)

    def _describe(self, html: str) -> None:
        """Put this beside the graph, and drop the plots of what was there."""
        self._detail.cancel()
        self._evidence.value, self._plots.value = html, ""

    def _forget_result(self) -> None:
        super()._forget_result()
        self.scores = None

    def _row_chosen(self, row: int) -> None:
        with self._lock:
            if not self._graph.select_edge(row):
                self._edge_chosen(row)

    def _edge_chosen(self, row: int) -> None:
        def job(draw: EdgeHtml, deliver: Deliver) -> None:
            deliver(partial(setattr, self._plots, "value", draw(edge)))

        with self._lock:
            if self.result is None or row not in self._edges.index:
                return
            edge = next(self._edges.loc[[row]].itertuples())
            figures = [(k.capitalize(), getattr(edge, k), v) for k, v in self._meanings.items()]
            self._describe(
                f"<h4>{text_html(edge_title(edge))}</h4>"
                + paragraphs([edge.evidence, *self._remarks_on(edge)])
                + figures_html(figures)
            )
            if self._edge_html is not None:
                self._plots.value = paragraphs(["Drawing…"], "causalnb-hint")
                self._detail.submit(partial(job, self._edge_html))
