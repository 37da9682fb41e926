"""The view of a graph. Its places come from the same layouts as the figures'."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from traitlets import Dict

from causalnb.jupyter.panels.views import Choosing, serials
from causalnb.results.edges import edge_title

_LONGEST_LABEL = 22
_WIDEST_LAYER = 4


def _stroke(look: Mapping[str, Any]) -> dict[str, Any]:
    """A line of matplotlib's as one of SVG."""
    width, style = 1.3 * look.get("linewidth", 1.5), look["linestyle"]
    dashes = "none" if style == "-" else " ".join(f"{width * part:.1f}" for part in style[1])
    return {"colour": look["color"], "width": width, "dashes": dashes}


class GraphView(Choosing):
    """A graph that pans, zooms, drags and selects. `on_edge` gets a label of the edges' index."""

    script = "graph.js"
    graph: Any = Dict({"nodes": [], "edges": [], "legend": []}).tag(sync=True)

    def __init__(self, on_node: Callable[[Any], None], on_edge: Callable[[Any], None]) -> None:
        super().__init__()
        self._on_node, self._on_edge = on_node, on_edge
        self._edge_ids: dict[Any, str] = {}

    def draw_ring(self, nodes: Sequence[Any], edges: pd.DataFrame, centre: Any = None) -> None:
        """Show the nodes in a ring, around `centre` if there is one."""
        from causalnb.plots.graph import ring_layout

        self._draw(ring_layout(nodes, edges, centre), edges, None, centre)

    def draw_layers(self, nodes: Sequence[Any], edges: pd.DataFrame) -> None:
        """Show causes above their effects, and on each edge its strength."""
        from causalnb.plots.layout import layers

        placed = layers(nodes, edges, max(_WIDEST_LAYER, round(len(nodes) ** 0.5)))
        self._draw(placed.places, edges, [route[1:-1].tolist() for route in placed.routes])

    def _draw(
        self,
        places: Mapping[Any, Any],
        edges: pd.DataFrame,
        bends: list[Any] | None,
        centre: Any = None,
    ) -> None:
        from causalnb.plots.diagram import edge_looks
        from causalnb.plots.labels import shortened

        serial, number = next(serials), {node: k for k, node in enumerate(places)}
        self._edge_ids = {row: f"{serial} edge {row}" for row in edges.index}
        actions = {key: partial(self._on_edge, row) for row, key in self._edge_ids.items()}
        actions |= {f"{serial} node {k}": partial(self._on_node, n) for n, k in number.items()}
        self._actions = dict(actions)
        looks, legend = edge_looks(edges)
        self.graph = {
            "layered": bends is not None,
            "nodes": [
                {
                    "id": f"{serial} node {k}",
                    "title": str(node),
                    "label": shortened(node, _LONGEST_LABEL),
                    "x": float(places[node][0]),
                    "y": float(places[node][1]),
                    "centre": bool(node == centre),
                }
                for node, k in number.items()
            ],
            "edges": [
                {
                    "id": self._edge_ids[edge.Index],
                    "title": edge_title(edge),
                    "source": number[edge.source],
                    "target": number[edge.target],
                    "directed": bool(edge.directed),
                    "label": f"{edge.strength:.2f}" if bends else "",
                    "bends": bends[k] if bends else [],
                    **_stroke(looks[k]),
                }
                for k, edge in enumerate(edges.itertuples())
            ],
            "legend": [_stroke(entry) | {"label": entry["label"]} for entry in legend],
        }

    def select_edge(self, row: Any) -> bool:
        """Select an edge as a click would. False if it is not in view."""
        self.selected = self._edge_ids.get(row, "")
        return row in self._edge_ids
