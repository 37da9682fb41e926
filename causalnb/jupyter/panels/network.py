"""The panel for gene networks, which follows its controls as they move."""

from os import PathLike
from typing import Any

import ipywidgets as widgets

import causalnb
from causalnb.errors import InputError, unknown
from causalnb.jupyter.panels.calls import Call, Term
from causalnb.jupyter.panels.controls import OptionForm, passed_on, passed_on_hint, row, sized
from causalnb.jupyter.panels.graphs import GraphPanel
from causalnb.jupyter.panels.sources import Sources, as_table, is_graph, is_table, members
from causalnb.output.display import table_html
from causalnb.results.graph import DRAWN_NODES, CausalGraph

_MAIN_OPTIONS = ("method", "order", "theta", "confidence")


class NetworkPanel(GraphPanel):
    """With a skeleton it calls `orient`; without, `gene_network`."""

    kind = "network"
    runs_on_change = True

    def __init__(self, sources: Sources, arguments: list[Term], given: dict[str, Term]) -> None:
        super().__init__(sources)
        if len(arguments) > 2:
            raise InputError("the network panel takes an expression table and at most a skeleton")
        parts = members(arguments[0]) if arguments else {}
        table = parts.get("expression") or next(iter(arguments), None)
        skeleton = arguments[1] if len(arguments) > 1 else given.get("skeleton")
        analysis = "gene_network" if skeleton is None else "orient"
        self._passed = passed_on(getattr(causalnb, analysis), given, "truth", "skeleton")
        self._forms = {
            name: OptionForm(
                getattr(causalnb, name), given if name == analysis else {}, self._changed
            )
            for name in ("gene_network", "orient")
        }
        self._expression = sources.picker(
            "Expression",
            is_table,
            table and (as_table(table) if isinstance(table.value, str | PathLike) else table),
        )
        self._skeleton = sources.picker("Skeleton", is_graph, skeleton)
        self._truth = sources.picker("Truth", is_graph, given.get("truth", parts.get("truth")))
        self._skeleton.on_change.append(self._arrange)
        for picker in (self._expression, self._skeleton, self._truth):
            picker.on_change.append(self._changed)
            sized(picker.widget, 230)
        self._centre: Any = None
        self._genes: dict[str, Any] = {}
        self._search = widgets.Combobox(
            description="Gene", placeholder="type a name", continuous_update=False
        )
        self._search.observe(self._searched, "value")
        self._main, self._more = row(), row()
        self._arrange()
        data = row(
            self._expression.widget,
            self._upload("Upload expression…", self._expression.choose),
            self._truth.widget,
            self._upload("Upload truth…", self._truth.choose, graph=True),
        )
        known = row(
            self._skeleton.widget,
            self._upload("Upload skeleton…", self._skeleton.choose, graph=True),
        )
        self._lay_out(
            {
                "Network": [data, self._main],
                "More options": [known, self._more, passed_on_hint(self._passed)],
            },
            [sized(self._search, 260), *self._graph_view],
            ready=table is not None,
            advice="Choose or upload an expression table, with a row per sample.",
        )

    @property
    def _function(self) -> str:
        return "gene_network" if self._skeleton.term is None else "orient"

    def _arrange(self) -> None:
        form = self._forms[self._function]
        self._main.children = form.widgets(_MAIN_OPTIONS)
        self._more.children = form.widgets(_MAIN_OPTIONS, other=True)

    def _call(self) -> Call:
        arguments = [self._expression.required(), *filter(None, [self._skeleton.term])]
        keywords = self._forms[self._function].terms() | self._passed
        if (truth := self._truth.term) is not None:
            keywords["truth"] = truth
        return Call(self._function, arguments, keywords)

    def _draw(self, graph: CausalGraph) -> None:
        nodes = graph.nodes
        if list(self._genes.values()) != nodes:
            self._genes = {str(node): node for node in nodes}
            self._search.options = sorted(self._genes)
        if str(self._centre) not in self._genes:
            self._centre = None
        if self._centre is None and len(nodes) > DRAWN_NODES:
            ends = self._edges.loc[self._edges["directed"], "source"]
            ends = ends if len(ends) else self._edges["source"]
            self._centre = ends.value_counts().index.tolist()[0] if len(ends) else None
        if self._centre is None:
            self._plot_options = {}
            self._graph.draw(nodes if len(nodes) <= DRAWN_NODES else [], self._edges)
        else:
            self._plot_options = {"gene": self._centre}
            self._graph.draw(*graph.around(self._centre), self._centre)

    def _overview(self, graph: CausalGraph) -> str:
        top = graph.top_regulators(6).dropna(axis="columns", how="all")
        advice = "Click a gene for its neighbourhood, or an edge for its evidence."
        if self._centre is not None:
            count, shown = len(graph.neighbourhood(self._centre)), len(self._graph.graph["edges"])
            advice = (
                f"In view: the strongest {shown} of {count:,} edges. " * (count > shown) + advice
            )
        table = f"<h4>Top regulators</h4>{table_html(top)}" if len(top) else ""
        return f'{table}<p class="causalnb-hint">{advice}</p>'

    def _searched(self, change: Any) -> None:
        with self._lock:
            if self.result is None:
                return
            name = change.new.strip()
            alike = [gene for gene in self._genes if gene.casefold() == name.casefold()]
            if name and not alike:
                self._show_error(unknown("gene", name, self._genes))
                return
            self._clear_error()
            self._centre = self._genes.get(name if name in self._genes else "".join(alike[:1]))
            self._draw(self.result)
            self._evidence.value = self._overview(self.result)
            self._picture_changed()

    def _node_chosen(self, node: Any) -> None:
        self._search.value = str(node)

    def _row_chosen(self, row: int) -> None:
        with self._lock:
            if not self._graph.select_edge(row) and row in self._edges.index:
                self._node_chosen(self._edges.at[row, "source"])
                super()._row_chosen(row)
