"""The panel for blocks: from tables and patterns of columns to a block graph."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

import causalnb
from causalnb.errors import InputError, listing
from causalnb.jupyter.panels.calls import Call, Term, mapping
from causalnb.jupyter.panels.controls import (
    OptionForm,
    button,
    hint,
    passed_on,
    passed_on_hint,
    row,
)
from causalnb.jupyter.panels.design import KEYWORDS
from causalnb.jupyter.panels.files import stem
from causalnb.jupyter.panels.graphs import EdgeHtml, GraphPanel
from causalnb.jupyter.panels.knowledge import KnowledgeForm
from causalnb.jupyter.panels.paths import PathOffers
from causalnb.jupyter.panels.pickers import TablePicker
from causalnb.jupyter.panels.sources import Sources, members
from causalnb.jupyter.panels.views import figure_html
from causalnb.jupyter.panels.words import pair_against_graph, paragraphs
from causalnb.output.display import fold, table_html, text_html
from causalnb.results.graph import CausalGraph
from causalnb.tables.choice import Table
from causalnb.tables.gather import SAMPLES, reading_of
from causalnb.tables.study import prepare

_SCATTERS = 3
_HEADINGS = ("Block", "Table", "Samples in", "Columns", "Samples × columns")


class BlockRow:
    """One block: its name, its table, and which of the table's columns it takes."""

    def __init__(
        self, panel: "BlocksPanel", name: str, table: Term | None, samples: str | None
    ) -> None:
        columns = ""
        if table is not None and isinstance(part := table.value, Table):
            table, samples = table.then(".data", part.data), part.samples or samples
            listed = [part.columns] if isinstance(part.columns, str) else part.columns
            columns = ", ".join(map(str, () if listed is None else listed))
        self.name = widgets.Text(name, description="Block")
        self.table = TablePicker(panel._sources, "Table", table, samples)
        self.pattern = widgets.Text(
            columns, description="Columns", placeholder="all, or: food_*, fibre"
        )
        self._size = hint("")
        remove = button("Remove", lambda: panel._remove(self))
        self.widget = row(
            self.name, self.table.widget, self.table.lying, self.pattern, self._size, remove
        )
        self.table.on_change += [self.recount, panel._changed]
        self.pattern.observe(self.recount, "value")
        self.pattern.observe(panel._changed, "value")
        self.name.observe(panel._renamed, "value")
        self.recount()

    @property
    def columns(self) -> str | None:
        return self.pattern.value.strip() or None

    def recount(self, *_: Any) -> None:
        size, labels = "?" * (self.table.code is not None), []
        if (table := self.table.upright()) is not None:
            try:
                labels = Table(table, self.columns).chosen(table.columns.tolist())
                size = f"{len(table):,} × {len(labels):,}"
            except InputError:
                size = "no match"
        self._size.value, self._size.tooltip = size, listing(labels, 30)


class BlocksPanel(GraphPanel):
    kind = "blocks"

    def __init__(self, sources: Sources, arguments: list[Term], given: dict[str, Term]) -> None:
        super().__init__(sources, given, given.get("truth"))
        function, own = causalnb.block_graph, ("truth", "knowledge", "samples")
        passed = passed_on(function, given, *own)
        self._passed = {name: sources.add(t) for name, t in passed.items() if name not in KEYWORDS}
        self._options = OptionForm(function, given, self._changed, without=own)
        self._known = KnowledgeForm(given.get("knowledge"), self._changed)
        self._design.suit(function)
        self._rows: list[BlockRow] = []
        self._headings = row(*map(hint, _HEADINGS))
        self._list = widgets.VBox().add_class("causalnb-list")
        self._paths = PathOffers(self)
        tables = named_tables(arguments)
        lying = given["samples"].value if "samples" in given else None
        for name, samples in SAMPLES.for_each(SAMPLES.check(lying), tables).items():
            self._add(name, tables[name], samples)
        while len(self._rows) < 2:
            self._add()
        sources.on_refresh.append(self._recount)
        upload = self._uploads.button("Upload tables…", self._uploaded, many=True)
        self._lay_out(
            {
                "Blocks": [self._list, row(button("Add block", self._add), upload)],
                "Covariates": [self._design.widget],
                "What is known": [self._known.widget],
                "Method": [
                    row(*self._options.widgets(), self._truth.widget),
                    passed_on_hint(self._passed),
                ],
            },
            [*self._graph_view, self._paths.widget, *self._tables],
            ready=len(tables) > 1,
            advice="Give each block a table and, if you like, a pattern for its columns.",
        )

    def _recount(self) -> None:
        for each in self._rows:
            each.recount()

    def _free_name(self, wanted: str | None) -> str:
        taken = {each.name.value for each in self._rows}
        first = 2 if wanted else len(taken) + 1
        numbered = [f"{wanted or 'block'} {k}" for k in range(first, first + len(taken) + 1)]
        return next(name for name in (wanted, *numbered) if name and name not in taken)

    def _add(
        self, name: str | None = None, table: Term | None = None, samples: str | None = None
    ) -> None:
        with self._lock:
            block = BlockRow(self, self._free_name(name), table, samples)
            if table is None and self._rows and (last := self._rows[-1].table.code):
                block.table.choose(Term(last, None))  # most often, the next block is in it too
            self._rows.append(block)
            self._renamed()

    def _remove(self, block: BlockRow) -> None:
        with self._lock:
            if block in self._rows:
                block.table.close()
                self._rows.remove(block)
                self._renamed()

    def _renamed(self, *_: Any) -> None:
        self._list.children = [self._headings, *(each.widget for each in self._rows)]
        self._known.offer([each.name.value.strip() for each in self._rows])
        self._changed()

    def _uploaded(self, table: Term, name: str) -> None:
        if any(each.table.code == table.code for each in self._rows):  # a corrected file
            self._changed()
        elif empty := [each for each in self._rows if each.table.code is None]:
            if re.fullmatch(r"(block \d+)?", empty[0].name.value):
                empty[0].name.value = self._free_name(name)
            empty[0].table.choose(table)
        else:
            self._add(name, table)

    def _withdrawn(self, variable: str) -> None:
        for each in [each for each in self._rows if each.table.code == variable]:
            self._remove(each)

    def _call(self) -> Call:
        names = [each.name.value.strip() for each in self._rows]
        if "" in names or len(set(names)) < len(names):
            raise InputError("give each block a name of its own")
        blocks, codes = {}, [each.table.code for each in self._rows]
        for name, each in zip(names, self._rows, strict=True):
            if each.table.code is None:
                raise InputError(f"choose or upload a table for the block {name!r}")
            blocks[name] = each.table.part(each.columns, shared=codes.count(each.table.code) > 1)
        keywords = self._design.terms() | self._known.terms() | self._sources.current(self._passed)
        keywords |= self._scored() | self._options.terms()
        return Call("block_graph", [mapping(blocks)], keywords)

    @property
    def mediation(self) -> Any:
        """The result for the path of two arrows that was clicked last, or None."""
        return self._paths.result

    def _show(self, graph: CausalGraph, scores: Any, call: Call, statement: str) -> None:
        self._paths.offer(graph, call)
        super()._show(graph, scores, call, statement)

    def _forget_result(self) -> None:
        super()._forget_result()
        self._paths.forget()

    def _edge_chosen(self, row: int) -> None:
        with self._lock:
            super()._edge_chosen(row)
            if row in self._edges.index:
                self._paths.through(*self._edges.loc[row, ["source", "target"]])

    def _draw(self, graph: CausalGraph) -> None:
        self._graph.draw_layers(graph.nodes, self._edges)

    def _overview(self, graph: CausalGraph) -> str:
        advice = "Click an edge for its evidence, or a block for the links that it lacks, and why."
        return paragraphs([advice], "causalnb-hint")

    def _remarks_on(self, edge: Any) -> list[str]:
        remark = pair_against_graph(self.result.pair(edge.source, edge.target), edge)
        return [remark] if remark else []

    def _more_on_edges(self, graph: CausalGraph, call: Call) -> EdgeHtml:
        return partial(_plots_html, graph, call)

    def _node_chosen(self, node: Any) -> None:
        with self._lock:
            if self.result is None:
                return
            self._paths.through(node)
            rows = [
                (pair.target if pair.source == node else pair.source, pair.reason)
                for pair in self.result.removed.itertuples()
                if node in (pair.source, pair.target)
            ]
            table = table_html(pd.DataFrame(rows, columns=["no edge to", "because"]), len(rows))
            linked = "<p>It is linked to every other block.</p>"
            self._describe(f"<h4>{text_html(node)}</h4>{table if rows else linked}")


def _plots_html(graph: CausalGraph, call: Call, edge: Any) -> str:
    """The pair's figure, and the user's columns that carry the link, as they were measured."""
    from causalnb.plots.columns import columns_figure

    pair, given = graph.pair(edge.source, edge.target), call.keywords
    design = {name: given[name].value for name in ("covariates", "subjects") if name in given}
    blocks = prepare(call.arguments[0].value, **design, **reading_of(graph.options)).blocks
    columns = pair.named_columns()

    def measured(name: str, label: Any) -> pd.Series:
        at = [*map(str, blocks[name].columns)].index(str(label))
        return pd.Series(blocks[name].as_given(at), name=blocks[name].sources[at])

    named = ((measured(pair.x, x), measured(pair.y, y)) for x, y, *_ in columns.to_numpy())
    scatters = list({(x.name, y.name): (x, y) for x, y in named}.values())[:_SCATTERS]
    if edge.source != pair.x:  # the cause goes along the bottom
        scatters = [(y, x) for x, y in scatters]
    html = figure_html(pair.plot(edge=edge), f"{edge.target} against {edge.source}")
    if scatters:
        html += paragraphs(["Columns that carry the link, as measured"], "causalnb-hint")
        html += figure_html(columns_figure(scatters), "Plots of columns")
        html += fold(f"The strongest {len(columns)} pairs of columns", table_html(columns))
    if len(pair.evidence):
        bars = figure_html(pair.plot("evidence"), "The weight of each measure of asymmetry")
        html += fold(pair.folded, bars)
    return html


def named_tables(arguments: Sequence[Term]) -> Mapping[str, Term]:
    """The blocks that the command gives: tables, paths, or dicts of them."""
    tables: dict[str, Term] = {}
    for term in arguments:
        name = stem(term.value) if isinstance(term.value, str | os.PathLike) else ""
        quoted = re.fullmatch(r"""[\w.]+\[["'](.+?)["']\]""", term.code)
        found = members(term) or {name or (quoted[1] if quoted else term.code): term}
        if not isinstance(term.value, dict) and len(found) > 1:
            found.pop("truth", None)
        for name, table in found.items():
            kinds = str, os.PathLike, Table
            if not (hasattr(table.value, "shape") or isinstance(table.value, kinds)):
                raise InputError(f"{table.code} is a {type(table.value).__name__}, not a table")
            tables[name if name not in tables else table.code] = table
    return tables
