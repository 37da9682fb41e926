"""The table of edges that every graph has."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import networkx as nx

#: The grounds of an arrow, in falling order of trust.
DESIGN, STRUCTURE, ASYMMETRY = "design", "structure", "asymmetry"
#: Why a pair of blocks has no edge, though it is linked.
OVERRULED = "ruled out by knowledge, though the data link them"
EDGE_TYPES: dict[str, type] = {
    "source": object,
    "target": object,
    "directed": bool,
    "strength": float,
    "confidence": float,
    "stability": float,
    "evidence": object,
}


def edge_table(rows: Any) -> pd.DataFrame:
    """Rows or columns of edges as a table with the standard columns first, even when empty."""
    given = dict((rows if isinstance(rows, dict) else pd.DataFrame(rows)).items())
    size = max((len(values) for values in given.values() if np.ndim(values)), default=0)
    index = pd.RangeIndex(size)
    columns = {}
    for name in EDGE_TYPES | given:
        values = np.asarray(given.get(name, np.nan), EDGE_TYPES.get(name))
        values = values if values.ndim else np.full(size, values)
        # A Series keeps pandas from turning labels into its own string type.
        columns[name] = pd.Series(values, index, object) if values.dtype == object else values
    return pd.DataFrame(columns, index)


def edge_title(edge: Any) -> str:
    """A row of edges in one line."""
    return f"{edge.source} {'→' if edge.directed else '—'} {edge.target}"


def as_networkx(nodes: list[Any], edges: pd.DataFrame) -> "nx.DiGraph":
    """A DiGraph in which an undecided edge is two arcs, each with ``directed=False``."""
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    for edge in edges.to_dict("records"):
        source, target = edge.pop("source"), edge.pop("target")
        graph.add_edge(source, target, **edge)
        if not edge["directed"]:
            graph.add_edge(target, source, **edge)
    return graph
