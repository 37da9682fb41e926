"""The answer for many blocks or genes."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, unknown
from causalnb.options import Option
from causalnb.results.base import Result, Section
from causalnb.results.direction import Direction
from causalnb.results.edges import as_networkx, edge_table, edge_title
from causalnb.runtime.tasks import spans
from causalnb.tables.knowledge import Knowledge

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

DRAWN_NODES = 30  # beyond this a whole graph is a hairball
_EXPORTED_PAIRS, _REPORTED_PAIRS, _FEW_EDGES = 1000, 20, 15
_EDGE_KEY = (
    "Confidence is the calibrated chance that an arrow is right, and is empty where the method "
    "has none. Stability is the arrow's share of resamples: a rule can be stable and wrong. An "
    "edge that is not directed is a link whose direction the data leave open."
)
_COUNT = Option("n", 100, "The number of pairs.", int, low=0)
_BLANKS: dict[str, Any] = {
    "directed": False,
    "evidence": "",
    "ground": "",
    "sign": 0,
    "in_prior": False,
}


def _best_pairs(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the highest positive scores, one way of each pair."""
    rows, columns = np.zeros((2, 0), np.int64)
    floor = 0.0
    for start, stop in spans(len(scores) * (count > 0), 1 + 10**6 // len(scores)):
        row, column = np.nonzero(scores[start:stop] > floor)
        forth, back = scores[row + start, column], scores[column, row + start]
        leads = (forth > back) | ((forth == back) & (row + start < column))
        rows, columns = np.r_[rows, row[leads] + start], np.r_[columns, column[leads]]
        best = np.argsort(-scores[rows, columns], kind="stable")[:count]
        rows, columns = rows[best], columns[best]
        floor = scores[rows[-1], columns[-1]] if len(rows) == count else 0.0
    return rows, columns


@dataclass(frozen=True, eq=False, repr=False)
class CausalGraph(Result):
    """A graph of blocks or genes.

    Attributes
    ----------
    edges
        `source`, `target`, `directed`, `strength`, `confidence`, `stability`, `evidence`. An
        undecided edge is one row with ``directed=False``. `confidence` is a calibrated chance
        that the arrow is right, NaN where the method has none. `stability` is the arrow's share
        of resamples: a rule can be stable and wrong. An arrow between genes also has its `ground`.
    scores
        Source row → target column; non-negative, higher is likelier.
    removed
        Pairs without an edge: `source`, `target`, `reason`, `p_value`. For blocks only.
    pairs
        The Direction of each linked pair of blocks; see `pair`.
    why_empty
        What to say if there is no edge.
    regulators, knowledge
        What limited the arrows, if anything; `evaluate` leaves out those that were impossible.
    candidates
        For `top`: the best-scored pairs that are no edges, described as edges are.
    modules
        Genes that rise and fall together: `module`, `gene`, and its `correlation` with the others.
    activities
        With a prior: each regulator's estimated activity, standardised, with a row per sample.
    node_kind
        What the nodes are: "block" or "gene".
    skeleton_given
        The links were given, so that no other pair could become an edge.
    """

    edges: pd.DataFrame
    scores: pd.DataFrame
    removed: pd.DataFrame = field(default_factory=pd.DataFrame)
    pairs: tuple[Direction, ...] = ()
    why_empty: str = "no pair shows evidence of a direct link"
    regulators: tuple[Any, ...] | None = None
    knowledge: Knowledge | None = None
    candidates: pd.DataFrame = field(default_factory=pd.DataFrame)
    modules: pd.DataFrame = field(default_factory=pd.DataFrame)
    activities: pd.DataFrame = field(default_factory=pd.DataFrame)
    node_kind: str = "gene"
    skeleton_given: bool = False

    @property
    def nodes(self) -> list[Any]:
        """The names of the blocks or genes."""
        return list(self.scores.columns)

    def _node(self, name: Any) -> Any:
        labels = {str(node): node for node in self.nodes}
        if str(name) not in labels:
            raise unknown(self.node_kind, name, labels)
        return labels[str(name)]

    def pair(self, a: str, b: str) -> Direction:
        """The evidence on two linked blocks, in the order of their names."""
        wanted = {str(self._node(a)), str(self._node(b))}
        for pair in self.pairs:
            if {pair.x, pair.y} == wanted:
                return pair
        for gone in self.removed.itertuples():
            if {gone.source, gone.target} == wanted:
                raise InputError(f"{a} and {b} have no edge: {gone.reason}")
        raise InputError(f"this graph keeps no evidence on the pair {a!r}, {b!r}; see its edges")

    def neighbourhood(self, gene: Any, most: int | None = None) -> pd.DataFrame:
        """The edges at one gene or block, or the `most` strongest of them."""
        node, edges = self._node(gene), self.edges
        near = edges[(edges["source"] == node) | (edges["target"] == node)]
        return near.sort_values("strength", ascending=False, kind="stable").iloc[:most]

    def top(self, n: int = 100) -> pd.DataFrame:
        """The `n` best-scored pairs as an edge table, whether or not they are edges.

        Each pair comes once, the likelier way round, with its `score`. For the default gene
        network that is its chance, and `directed` says whether anything shows the direction.
        """
        scores, edges = self.scores, self.edges
        rows, columns = _best_pairs(scores.to_numpy(), _COUNT.check(n))
        sources, targets = (
            axis.to_numpy(object)[at] for axis, at in zip(scores.axes, (rows, columns), strict=True)
        )
        links = edges[~edges["directed"]].rename(columns={"source": "target", "target": "source"})
        known = pd.concat(
            [each for each in (edges, links, self.candidates) if len(each)] or [edges],
            ignore_index=True,
        )
        place = {
            ends: row for row, ends in enumerate(zip(known["source"], known["target"], strict=True))
        }
        found = known.reindex([place.get(ends, -1) for ends in zip(sources, targets, strict=True)])
        table = {name: column.to_numpy() for name, column in found.items()}
        table |= {
            "source": sources,
            "target": targets,
            "score": scores.to_numpy()[rows, columns].astype(float),
        }
        for name, blank in _BLANKS.items():
            if name in table:
                table[name] = np.where(pd.isna(table[name]), blank, table[name]).astype(
                    known[name].dtype
                )
        if self.options.get("method") == "auto" and self.node_kind == "gene":
            table["confidence"] = np.where(
                np.isnan(table["confidence"]), table["score"], table["confidence"]
            )
        return edge_table(table)

    def targets(self, n: int | None = None) -> dict[Any, list[Any]]:
        """Each regulator's targets, the likeliest first: by the arrows, or by those of `top(n)`."""
        pairs = (self.edges if n is None else self.top(n)).query("directed")
        pairs = pairs.sort_values("confidence", ascending=False, kind="stable")
        found: dict[Any, list[Any]] = {}
        for source, target in zip(pairs["source"], pairs["target"], strict=True):
            found.setdefault(source, []).append(target)
        return dict(sorted(found.items(), key=lambda item: (-len(item[1]), str(item[0]))))

    def top_regulators(self, most: int = 10) -> pd.DataFrame:
        """The sources of the most arrows: `regulator`, `targets`, mean `confidence`."""
        arrows = self.edges.query("directed").rename(columns={"source": "regulator"})
        table = arrows.groupby("regulator", sort=False, as_index=False).agg(
            targets=("target", "size"), confidence=("confidence", "mean")
        )
        table = table.sort_values("regulator", key=lambda labels: labels.astype(str))
        table = table.sort_values("targets", ascending=False, kind="stable")
        return table.head(most).reset_index(drop=True)

    def to_networkx(self) -> "nx.DiGraph":
        """A DiGraph of all nodes. An undecided edge is two arcs, each with ``directed=False``."""
        return as_networkx(self.nodes, self.edges)

    def summary(self) -> str:
        """The result in one plain sentence."""
        directed = self.edges["directed"]
        among = f"among {len(self.nodes):,} {self.node_kind}s (n = {self.n:,})"
        if directed.empty:
            return f"No edges {among}: {self.why_empty}."
        arrows, links = int(directed.sum()), int((~directed).sum())
        return (
            f"{arrows:,} arrow{'s' * (arrows != 1)} and {links:,} link{'s' * (links != 1)} "
            f"of undecided direction {among}."
        )

    def main_table(self) -> pd.DataFrame:
        """The edges."""
        return self.edges

    def tables(self) -> dict[str, pd.DataFrame]:
        """Of blocks, the pairs without an edge; of genes, best pairs, modules and activities."""
        if self.node_kind == "block":
            return {"Pairs without an edge": self.removed}
        activities = self.activities.rename_axis(index=None).reset_index(names="sample ID")
        return {"Top": self.top(_EXPORTED_PAIRS), "Modules": self.modules, "Activities": activities}

    def asides(self) -> list[Section]:
        """What a gene network with few edges can still offer."""
        if self.candidates.empty or len(self.edges) >= _FEW_EDGES:
            return []
        shown = ["source", "target", "directed", "confidence", "correlation", "evidence"]
        return [Section("", "The best-scored pairs, as from top(10):", self.top(10)[shown])]

    def sections(self) -> list[Section]:
        """The edges, and the strongest pairs of blocks each with its own picture."""
        edges = self.edges.sort_values("strength", ascending=False, kind="stable")
        parts = [Section("Edges and their evidence", _EDGE_KEY, edges)]
        for edge in edges.head(_REPORTED_PAIRS * bool(self.pairs)).itertuples():
            pair = self.pair(str(edge.source), str(edge.target))
            picture = partial(pair.plot, edge=edge)
            parts.append(Section(edge_title(edge), edge.evidence, pair.named_columns(), picture))
        removed = Section("Pairs without an edge", table=self.removed)
        return [*parts, *self.asides(), *[removed] * bool(len(self.removed))]

    def network(self) -> tuple[list[Any], pd.DataFrame]:
        """The nodes and the edges."""
        return self.nodes, self.edges

    def gene_sets(self) -> list[tuple[str, str, list[Any]]]:
        """Targets by the arrows and by the best pairs, and the modules."""
        if self.node_kind != "gene":
            return super().gene_sets()
        about = f"among the {_EXPORTED_PAIRS} best-scored pairs; many are wrong"
        likely = self.targets(_EXPORTED_PAIRS)
        modules = self.modules.groupby("module")["gene"] if len(self.modules) else ()
        return [
            *((f"{k}_targets", "arrows of the graph", v) for k, v in self.targets().items()),
            *((f"{k}_candidates", about, v) for k, v in likely.items()),
            *((f"module_{k}", "genes that rise and fall together", list(v)) for k, v in modules),
        ]

    def plot(self, gene: Any = None) -> "Figure":
        """The graph, or the neighbourhood of `gene`. Of a large graph, its top regulators or, if
        it has no arrow, its best pairs and its modules."""
        from causalnb.plots.graph import candidates_figure, graph_figure, overview_figure

        if gene is not None:
            return graph_figure(*self.around(gene), centre=self._node(gene))
        if len(self.nodes) <= DRAWN_NODES:
            return graph_figure(self.nodes, self.edges)
        if not self.edges["directed"].any() and len(self.candidates):
            return candidates_figure(self.top(12), self.modules)
        top = self.top_regulators()
        ends = self.edges[["source", "target"]].to_numpy().ravel()
        if not len(ends):
            return graph_figure([], self.edges)
        hub = top["regulator"][0] if len(top) else pd.Series(ends).value_counts().index[0]
        return overview_figure(top, *self.around(hub, 14), centre=hub)

    def around(self, gene: Any, most: int = DRAWN_NODES - 6) -> tuple[list[Any], pd.DataFrame]:
        """The nodes and the strongest edges of a gene's neighbourhood, few enough to draw."""
        edges = self.neighbourhood(gene, most)
        return list(dict.fromkeys([self._node(gene), *edges["source"], *edges["target"]])), edges
