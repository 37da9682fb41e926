"""The panel for gene networks, which follows its controls as they move."""

from typing import Any

import ipywidgets as widgets

import causalnb
from causalnb.errors import InputError, unknown
from causalnb.jupyter.panels.calls import Call, Term
from causalnb.jupyter.panels.controls import OptionForm, hint, passed_on, passed_on_hint, row, sized
from causalnb.jupyter.panels.design import KEYWORDS, choosing
from causalnb.jupyter.panels.graphs import GraphPanel
from causalnb.jupyter.panels.pickers import Picker, TablePicker
from causalnb.jupyter.panels.sources import Sources, is_graph, members
from causalnb.jupyter.panels.words import paragraphs, partners_html
from causalnb.output.display import table_html
from causalnb.results.graph import DRAWN_NODES, CausalGraph

_MAIN_OPTIONS = ("method", "order", "theta", "confidence")


class NetworkPanel(GraphPanel):
    """With a skeleton it calls `orient`; without, `gene_network`."""

    kind = "network"
    runs_on_change = True

    def __init__(self, sources: Sources, arguments: list[Term], given: dict[str, Term]) -> None:
        if len(arguments) > 2:
            raise InputError("the network panel takes an expression table and at most a skeleton")
        parts = members(arguments[0]) if arguments else {}
        super().__init__(sources, given, given.get("truth", parts.get("truth")))
        table = parts.get("expression") or next(iter(arguments), None)
        skeleton = arguments[1] if len(arguments) > 1 else given.get("skeleton")
        analysis = "gene_network" if skeleton is None else "orient"
        own = "truth", "skeleton", "samples"
        passed = passed_on(getattr(causalnb, analysis), given, *own)
        self._passed = {name: sources.add(t) for name, t in passed.items() if name not in KEYWORDS}
        self._forms = {
            name: OptionForm(
                getattr(causalnb, name), given if name == analysis else {}, self._changed, own
            )
            for name in ("gene_network", "orient")
        }
        samples = given["samples"].value if "samples" in given else None
        self._expression = TablePicker(sources, "Expression", table, samples)
        self._skeleton = Picker(sources, "Skeleton", is_graph, skeleton)
        self._expression.on_change.append(self._changed)
        self._skeleton.on_change += [self._arrange, self._changed]
        self._centre: Any = None
        self._genes: dict[str, Any] = {}
        self._search = widgets.Combobox(
            description="Gene", placeholder="type a name", continuous_update=False
        )
        self._search.observe(self._searched, "value")
        self._main, self._more = row(), row()
        self._arrange()
        upload = self._uploads.button("Upload expression…", choosing(self._expression))
        self._lay_out(
            {
                "Network": [
                    row(self._expression.widget, upload, self._expression.lying),
                    self._main,
                ],
                "Design": [self._design.widget],
                "More options": [
                    self._graph_row(self._truth, "A true network, to score the result against."),
                    self._graph_row(self._skeleton, "Known links, to find only their directions."),
                    self._more,
                    passed_on_hint(self._passed),
                ],
            },
            [sized(self._search, 260), *self._graph_view, *self._tables],
            ready=table is not None,
            advice="Choose or upload an expression table.",
        )

    def _graph_row(self, picker: Picker, purpose: str) -> Any:
        label = f"Upload {picker.widget.description.lower()}…"
        upload = self._uploads.button(label, choosing(picker), "graph")
        return row(picker.widget, upload, hint(purpose))

    @property
    def _function(self) -> str:
        return "gene_network" if self._skeleton.code is None else "orient"

    def _arrange(self) -> None:
        form = self._forms[self._function]
        self._main.children = form.widgets(_MAIN_OPTIONS)
        self._more.children = form.widgets(_MAIN_OPTIONS, other=True)
        self._design.suit(getattr(causalnb, self._function))

    def _call(self) -> Call:
        form = self._forms[self._function]
        form.show_found({})
        arguments = [self._expression.part(), *filter(None, [self._skeleton.term])]
        keywords = self._design.terms() | form.terms() | self._sources.current(self._passed)
        return Call(self._function, arguments, keywords | self._scored())

    def _finished(self, result: CausalGraph, statement: str) -> None:
        theta = next((step.facts for step in result.record.steps if step.kind == "theta"), {})
        self._forms[self._function].show_found(theta)
        super()._finished(result, statement)

    def _draw(self, graph: CausalGraph) -> None:
        nodes = graph.nodes
        if list(self._genes.values()) != nodes:
            self._genes = {str(node): node for node in nodes}
            self._search.options = sorted(self._genes)
        self._centre = self._sought()
        if self._centre is None and len(nodes) > DRAWN_NODES:
            ends = self._edges.loc[self._edges["directed"], "source"]
            ends = ends if len(ends) else self._edges["source"]
            self._centre = ends.value_counts().index.tolist()[0] if len(ends) else None
        if self._centre is None:
            self._plot_options = {}
            self._graph.draw_ring(nodes if len(nodes) <= DRAWN_NODES else [], self._edges)
        else:
            self._plot_options = {"gene": self._centre}
            self._graph.draw_ring(*graph.around(self._centre), self._centre)

    def _overview(self, graph: CausalGraph) -> str:
        top = graph.top_regulators(6).dropna(axis="columns", how="all")
        advice = "Click a gene for its regulators and targets, or an edge for its evidence."
        if self._centre is not None:
            count, shown = len(graph.neighbourhood(self._centre)), len(self._graph.graph["edges"])
            some = f"strongest {shown} of the {count:,} " * (count > shown)
            advice = f"In view: the {some}edges at {self._centre}. The table has all. {advice}"
        table = f"<h4>Top regulators</h4>{table_html(top)}" if len(top) else ""
        about = table if (gene := self._sought()) is None else partners_html(graph, gene)
        return about + paragraphs([advice], "causalnb-hint")

    def _sought(self) -> Any:
        """The gene in the search field, if the network has it."""
        name = self._search.value.strip()
        alike = (gene for gene in self._genes if gene.casefold() == name.casefold())
        return self._genes.get(name if name in self._genes else next(alike, ""))

    def _searched(self, change: Any) -> None:
        with self._lock:
            if self.result is None:
                return
            name = change.new.strip()
            if name and self._sought() is None:
                self._show_error(unknown("gene", name, self._genes))
                return
            self._clear_error()
            self._draw(self.result)
            self._describe(self._overview(self.result))
            self._picture_changed()

    def _node_chosen(self, node: Any) -> None:
        self._search.value = str(node)

    def _row_chosen(self, row: int) -> None:
        with self._lock:
            if not self._graph.select_edge(row) and row in self._edges.index:
                self._node_chosen(self._edges.at[row, "source"])
                super()._row_chosen(row)
