"""The panel for blocks: from tables and patterns of columns to a block graph."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import pandas as pd

import causalnb
from causalnb.errors import InputError, listing, unknown
from causalnb.jupyter.panels.calls import Call, Term, literal, mapping
from causalnb.jupyter.panels.controls import (
    OptionForm,
    button,
    hint,
    passed_on,
    passed_on_hint,
    reveal,
    row,
    sized,
)
from causalnb.jupyter.panels.graphs import EdgeHtml, GraphPanel
from causalnb.jupyter.panels.knowledge import KnowledgeForm
from causalnb.jupyter.panels.paths import PathOffers
from causalnb.jupyter.panels.sources import NONE, Sources, as_table, is_graph, is_table, members
from causalnb.jupyter.panels.views import figure_html
from causalnb.output.display import table_html, text_html
from causalnb.results.graph import CausalGraph
from causalnb.tables.gather import key_columns, reading_of
from causalnb.tables.study import prepare

_SCATTERS = 3


def matching(columns: Sequence[Any], patterns: str) -> list[Any]:
    """The columns that match any of the comma-separated patterns, with * and ? as wildcards."""
    found: set[Any] = set()
    for pattern in filter(None, map(str.strip, patterns.split(","))):
        wild = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
        expression = re.compile(wild, re.IGNORECASE | re.DOTALL)
        exact = [column for column in columns if str(column) == pattern]
        if not (hits := exact or [c for c in columns if expression.fullmatch(str(c))]):
            raise unknown("column", pattern, columns)
        found.update(hits)
    return [column for column in columns if column in found]


def _with_columns(table: Term, labels: list[Any]) -> Term:
    """A table cut to some columns, by the shortest of the ways to write that."""
    frame, wanted = table.value, set(labels)
    labels = [label for label in dict.fromkeys(frame.columns.tolist()) if label in wanted]
    others = [label for label in frame.columns.tolist() if label not in wanted]
    if not others:
        return table
    ways = [f"[{labels!r}]", f".drop(columns={others!r})"]
    if all(isinstance(label, str) for label in frame.columns) and frame.columns.is_unique:
        first, last = map(frame.columns.get_loc, (labels[0], labels[-1]))
        if last - first + 1 == len(labels) > 4:
            ways.append(f".loc[:, {labels[0]!r}:{labels[-1]!r}]")
    return table.then(min(ways, key=len), frame[labels])


class BlockRow:
    """One block: its name, its table, and which of the table's columns it takes."""

    def __init__(self, panel: "BlocksPanel", name: str, table: Term | None) -> None:
        self.name = sized(widgets.Text(name, description="Block"), 170)
        self.table = panel._sources.picker("Table", is_table, table)
        self.pattern = widgets.Text(description="Columns", placeholder="all, or: food_*, fibre")
        self._count = hint("")
        remove = button("Remove", lambda: panel._remove(self))
        self.widget = row(
            self.name, sized(self.table.widget, 250), sized(self.pattern, 250), remove, self._count
        )
        self.table.on_change += [self._recount, panel._changed]
        self.pattern.observe(self._recount, "value")
        self.pattern.observe(panel._changed, "value")
        self.name.observe(panel._renamed, "value")
        self._recount()

    def columns(self, table: Term) -> list[Any] | None:
        """The chosen columns; None for a table that has no labels to choose by."""
        if isinstance(table.value, pd.DataFrame):
            labels = table.value.columns.tolist()
            return matching(labels, self.pattern.value) if self.pattern.value.strip() else labels
        if self.pattern.value.strip():
            raise InputError(f"{table.code} is not a DataFrame, so its columns cannot be picked")
        return None

    def _recount(self, *_: Any) -> None:
        try:
            table = self.table.term
            labels = table and self.columns(as_table(table))
        except InputError:
            self._count.value = "no match"
        else:
            count = len(labels or ())
            self._count.value = f"{count:,} column{'s' * (count != 1)}" if count else ""
            self._count.tooltip = listing(labels or (), 30)


class BlocksPanel(GraphPanel):
    kind = "blocks"

    def __init__(self, sources: Sources, arguments: list[Term], given: dict[str, Term]) -> None:
        super().__init__(sources)
        self._passed = passed_on(causalnb.block_graph, given, "truth", "knowledge")
        self._options = OptionForm(causalnb.block_graph, given, self._changed)
        self._known = KnowledgeForm(given.get("knowledge"), self._changed)
        self._truth = sources.picker("Truth", is_graph, given.get("truth"))
        self._truth.on_change.append(self._changed)
        self._rows: list[BlockRow] = []
        self._list = widgets.VBox().add_class("causalnb-list")
        self._total = hint("")
        self._paths = PathOffers(self)
        tables = named_tables(arguments)
        for name, table in tables.items():
            self._add(name, as_table(table))
        while len(self._rows) < 2:
            self._add()
        upload = self._upload("Upload tables…", self._uploaded, many=True)
        self._lay_out(
            {
                "Blocks": [self._list, row(button("Add block", self._add), upload, self._total)],
                "Covariates": self._covariate_controls(),
                "What is known": [self._known.widget],
                "Method": [
                    row(*self._options.widgets(), self._truth.widget),
                    passed_on_hint(self._passed),
                ],
            },
            [self._graph_view[0], self._paths.widget, *self._graph_view[1:]],
            ready=len(tables) > 1,
            advice="Give each block a table and, if you like, a pattern for its columns.",
        )

    def _covariate_controls(self) -> list[Any]:
        self._about = self._sources.picker("From table", is_table)
        self._covariates = widgets.SelectMultiple(description="Adjust for", rows=5)
        self._subjects = widgets.Dropdown(description="Subject", options=[(NONE, None)])
        self._about.on_change.append(self._list_covariates)
        self._covariates.observe(self._changed, "value")
        self._subjects.observe(self._changed, "value")
        reveal(self._covariates, "covariates" not in self._passed)
        reveal(self._subjects, "subjects" not in self._passed)
        upload = self._upload("Upload covariates…", self._about.choose)
        return [
            row(self._about.widget, upload),
            row(self._covariates, self._subjects).add_class("causalnb-top"),
            hint(
                "Hold Ctrl or ⌘ to pick several, such as age, sex and batch. If a person or animal "
                "gave several samples, name the column that tells the subjects apart."
            ),
            passed_on_hint(
                {k: t for k, t in self._passed.items() if k in ("covariates", "subjects")}
            ),
        ]

    def _list_covariates(self) -> None:
        table = self._about.term
        labels = getattr(table and as_table(table).value, "columns", pd.Index([])).tolist()
        choices = [(str(label), label) for label in labels]
        self._covariates.options = choices
        self._subjects.options = [(NONE, None), *choices]
        self._changed()

    def _add(self, name: str | None = None, table: Term | None = None) -> None:
        with self._lock:
            if table is None and self._rows:  # most often, the next block is in the same table
                table = self._rows[-1].table.term
            taken = {each.name.value for each in self._rows}
            numbered = (f"block {k}" for k in range(len(taken) + 1, 2 * len(taken) + 2))
            name = name or next(each for each in numbered if each not in taken)
            self._rows.append(BlockRow(self, name, table))
            self._renamed()

    def _remove(self, block: BlockRow) -> None:
        with self._lock:
            self._rows = [each for each in self._rows if each is not block]
            self._renamed()

    def _renamed(self, *_: Any) -> None:
        self._list.children = [each.widget for each in self._rows]
        self._total.value = f"{len(self._rows)} blocks; scroll for the rest" * (len(self._rows) > 4)
        self._known.offer([each.name.value.strip() for each in self._rows])
        self._changed()

    def _uploaded(self, table: Term) -> None:
        if empty := [each for each in self._rows if each.table.term is None]:
            empty[0].name.value = table.code
            empty[0].table.choose(table)
        else:
            self._add(table.code, table)

    def _call(self) -> Call:
        names = [each.name.value.strip() for each in self._rows]
        if "" in names or len(set(names)) < len(names):
            raise InputError("give each block a name of its own")
        tables = {}
        for name, each in zip(names, self._rows, strict=True):
            if (table := each.table.term) is None:
                raise InputError(f"choose or upload a table for the block {name!r}")
            tables[name] = as_table(table)
        about = as_table(self._about.term or Term("", None))
        subject = [] if self._subjects.value is None else [self._subjects.value]
        roles = {"covariates": list(self._covariates.value), "subjects": subject}
        roles = {role: labels for role, labels in roles.items() if labels}
        aside = {label for labels in roles.values() for label in labels}
        used = [*tables.values(), *([about] if roles else [])]
        options = self._options.terms()
        reading = reading_of({name: term.value for name, term in options.items()})
        keys = key_columns({table.code: table.value for table in used}, subject, **reading)

        def cut(table: Term, labels: list[Any]) -> Term:
            # Without its ID column, a table would be matched to the others by position.
            return _with_columns(table, labels + keys.get(table.code, []))

        blocks: dict[str, Term] = {}
        owners: dict[tuple[str, Any], str] = {}
        for (name, table), each in zip(tables.items(), self._rows, strict=True):
            if (labels := each.columns(table)) is None:
                blocks[name], labels = table, ["its columns"]
            else:
                labels = [c for c in labels if table.code != about.code or c not in aside]
                if not labels:
                    raise InputError(f"all columns of the block {name!r} are covariates")
                blocks[name] = cut(table, labels)
            for label in labels:
                if (owner := owners.setdefault((table.code, label), name)) != name:
                    raise InputError(
                        f"the blocks {owner!r} and {name!r} both take {str(label)!r} from "
                        f"{table.code}; give them patterns that do not overlap"
                    )
        keywords = {role: cut(about, labels) for role, labels in roles.items()} | self._passed
        if known := self._known.text.value.strip():
            keywords["knowledge"] = literal(known)
        if (truth := self._truth.term) is not None:
            keywords["truth"] = truth
        return Call("block_graph", [mapping(blocks)], keywords | options)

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
        self._graph.draw(graph.nodes, self._edges)

    def _overview(self, graph: CausalGraph) -> str:
        return (
            '<p class="causalnb-hint">Click an edge for its evidence, or a block for the links '
            "that it does not have, and why.</p>"
        )

    def _more_on_edges(self, graph: CausalGraph, call: Call) -> EdgeHtml:
        return partial(_evidence_html, graph, call.arguments[0].value)

    def _node_chosen(self, node: Any) -> None:
        with self._lock:
            if self.result is None:
                return
            self._detail.cancel()
            self._paths.through(node)
            removed = self.result.removed
            rows = [
                (pair.target if pair.source == node else pair.source, pair.reason)
                for pair in removed.itertuples()
                if node in (pair.source, pair.target)
            ]
            table = table_html(pd.DataFrame(rows, columns=["no edge to", "because"]))
            linked = "<p>It is linked to every other block.</p>"
            self._evidence.value = f"<h4>{text_html(node)}</h4>{table if rows else linked}"


def _evidence_html(graph: CausalGraph, tables: Mapping[str, Any], edge: Any) -> str:
    """The pair's own figure, and the user's columns that carry the link, as they were measured."""
    from causalnb.plots.columns import columns_figure

    pair = graph.pair(edge.source, edge.target)
    reading = {k: v for k, v in reading_of(graph.options).items() if not isinstance(v, dict)}
    blocks = prepare({name: tables[name] for name in (pair.x, pair.y)}, **reading).blocks
    columns = pair.columns.rename(columns={"x": pair.x, "y": pair.y})

    def measured(name: str, label: Any) -> pd.Series:
        position = [*map(str, blocks[name].columns)].index(str(label))
        return pd.Series(blocks[name].values[:, position], name=label)

    scatters = [
        (measured(pair.x, x), measured(pair.y, y)) for x, y, *_ in columns.to_numpy()[:_SCATTERS]
    ]
    if edge.source != pair.x:  # the cause goes along the bottom
        scatters = [(y, x) for x, y in scatters]
    return (
        figure_html(pair.plot(), f"Scatter plot and evidence for {pair.x} and {pair.y}")
        + '<p class="causalnb-hint">Columns that carry the link, as measured</p>'
        + (figure_html(columns_figure(scatters), "Scatter plots of columns") if scatters else "")
        + f"<details><summary>The strongest {len(columns)} pairs of columns</summary>"
        + f"{table_html(columns)}</details>"
    )


def named_tables(arguments: Sequence[Term]) -> Mapping[str, Term]:
    """The blocks that the command gives: tables, paths, or dicts of them."""
    tables: dict[str, Term] = {}
    for term in arguments:
        name = Path(term.value).name.split(".")[0] if isinstance(term.value, str | Path) else ""
        quoted = re.fullmatch(r"""[\w.]+\[["'](.+?)["']\]""", term.code)
        found = members(term) or {name or (quoted[1] if quoted else term.code): term}
        if not isinstance(term.value, dict) and len(found) > 1:
            found.pop("truth", None)
        for name, table in found.items():
            if not (hasattr(table.value, "shape") or isinstance(table.value, str | Path)):
                raise InputError(f"{table.code} is a {type(table.value).__name__}, not a table")
            tables[name if name not in tables else table.code] = table
    return tables
