"""What a panel says about a result, as HTML."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from causalnb.output.display import fold, footnotes, text_html
from causalnb.results.base import Result
from causalnb.results.direction import INDEPENDENT, Direction
from causalnb.results.edges import DESIGN, OVERRULED, STRUCTURE
from causalnb.results.graph import CausalGraph
from causalnb.tables.knowledge import constraints

#: The scores against a truth: a label, and what it means.
SCORES = {
    "precision": ("Precision", "the share of the arrows found that are true"),
    "recall": ("Recall", "the share of the true arrows that were found"),
    "f05": ("F0.5", "both in one number, with more weight on precision; 1 is best"),
    "shd": ("SHD", "how many edges are missing, extra or turned"),
    "aupr": ("AUPR", "the mean precision down the ranked list of pairs"),
    "auroc": ("AUROC", "how often a true pair outranks a false one; 0.5 is chance"),
}
#: What the columns of an edge table mean that are no measures of the edge.
EDGE_COLUMNS = {
    "ground": "what the direction rests on: the design, the pattern of links, or an asymmetry",
    "sign": "1 for activation, −1 for repression, 0 if unknown",
}


def paragraphs(lines: Iterable[str], kind: str = "") -> str:
    return "".join(f'<p class="{kind}">{text_html(line)}</p>' for line in lines)


def notes_html(result: Result) -> str:
    """The caveats; then how the tables were matched, which unfolds to all notes on the data."""
    steps = [step for step in result.record.steps if step.is_reading]
    lead = [str(step) for step in steps if step.kind != "read" or len(steps) == 1]
    lines = [*(str(step) for step in steps if str(step) not in lead), *footnotes(result)]
    caveats = [*result.caveats(), *(objections(result) if isinstance(result, CausalGraph) else ())]
    html = paragraphs(caveats, "causalnb-caveat")
    if not lines:
        return html + paragraphs(lead, "causalnb-hint")
    items = "".join(f"<li>{text_html(line)}</li>" for line in lines)
    return html + fold(" ".join([*lead, f"Notes on the data ({len(lines)})"]), f"<ul>{items}</ul>")


def meanings(graph: CausalGraph) -> dict[str, str]:
    """What the numbers of this graph's edges mean, by column."""
    edges = graph.edges
    if graph.options.get("method") == "drbm":
        strength = "the gap between the method's scores for the two directions"
    elif graph.node_kind == "block" or "correlation" in edges:
        strength = f"how closely the two {graph.node_kind}s go together, from 0 (not at all) to 1"
    else:
        strength = "the method's score for the link; the higher, the closer the two genes"
    claim = (
        "the arrow is right" if graph.node_kind == "block" else "the source regulates the target"
    )
    known = {
        "strength": strength,
        "confidence": f"the estimated chance that {claim}",
        "stability": "the share of reruns on resampled data that agree; stable can still be wrong",
    }
    return {name: meaning for name, meaning in known.items() if edges[name].notna().any()}


def _rounded(name: str, value: float) -> str:
    if name == "Confidence" and 0.99 < value < 1:
        return "&gt;0.99"  # an estimate must not read as certainty
    return f"{value:,.0f}" if name == "SHD" else f"{value:.2f}"


def figures_html(figures: Iterable[tuple[str, float, str]]) -> str:
    """Numbers, each with its name and its meaning."""
    shown = (
        f"<b>{_rounded(name, value)}</b><span><em>{name}</em>: {text_html(meaning)}</span>"
        for name, value, meaning in figures
        if pd.notna(value)
    )
    return f'<div class="causalnb-figures">{"".join(shown)}</div>'


def scores_html(scores: Mapping[str, float]) -> str:
    figures = ((label, scores[name], meaning) for name, (label, meaning) in SCORES.items())
    return f"<h4>Against the truth</h4>{figures_html(figures)}"


def objections(graph: CausalGraph) -> Iterator[str]:
    """Where the data on a pair of blocks oppose what the user stated."""
    if not graph.pairs and graph.removed.empty:
        return
    names = [str(node) for node in graph.nodes]
    known, at = constraints(graph.options.get("knowledge"), names), names.index
    for pair in graph.pairs:
        ends = at(pair.x), at(pair.y)
        if pair.cause is not None and pair.effect is not None:
            found = at(pair.cause), at(pair.effect)
            if known.forbids(*found) or found[::-1] in known.required:
                yield (
                    "The data oppose what you stated: on its own, the pair suggests that "
                    f"{pair.cause} drives {pair.effect}. The graph follows your statement."
                )
        elif pair.verdict == INDEPENDENT and {ends, ends[::-1]} & known.required:
            yield (
                f"The data do not support what you stated: they show no link between {pair.x} and "
                f"{pair.y}. The graph has the arrow only because you required it."
            )
    for gone in graph.removed.itertuples():
        if gone.reason == OVERRULED:
            yield (
                f"The data oppose what you stated: they link {gone.source} and {gone.target}, "
                "but your statements allow an arrow neither way. The graph leaves the link out."
            )


def pair_against_graph(pair: Direction, edge: Any) -> str:
    """How an edge relates to what its two blocks show without the others."""
    alone = "On their own, these two blocks"
    if not edge.directed:
        if pair.cause is None:
            return ""
        return f"{alone} suggest that {pair.cause} drives {pair.effect}; the graph is less sure."
    if pair.cause == edge.source:
        return f"{alone} point the same way."
    ground = {DESIGN: "what you stated", STRUCTURE: "their links with other blocks"}.get(
        edge.ground, "the pair together with the rest of the graph"
    )
    if pair.cause is not None:
        return f"{alone} point the other way. The arrow comes from {ground}."
    found = "no link" if pair.verdict == INDEPENDENT else "a link, but not its direction"
    return f"{alone} show {found}. The arrow comes from {ground}."


def partners_html(graph: CausalGraph, gene: Any) -> str:
    """A gene's regulators, targets and other partners, the strongest first."""
    edges = graph.neighbourhood(gene)
    others = edges["source"].where(edges["source"] != gene, edges["target"]).astype(str)
    groups = {
        "Regulators": others[edges["directed"] & (edges["target"] == gene)],
        "Targets": others[edges["directed"] & (edges["source"] == gene)],
        "Linked, direction undecided": others[~edges["directed"]],
    }
    lists = (
        f'<p class="causalnb-names"><b>{title} ({len(names):,}):</b> '
        f"{text_html(', '.join(names) or 'none')}</p>"
        for title, names in groups.items()
    )
    return f"<h4>{text_html(gene)}</h4>{''.join(lists)}"
