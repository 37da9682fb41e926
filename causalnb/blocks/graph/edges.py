"""From the findings on pairs to a graph's edges: what is linked, which way, how surely, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import isnan, nan

import numpy as np
from scipy.special import expit

from causalnb.blocks.graph.odds import COLLIDER, DIRECT, collider_terms, direct_terms
from causalnb.blocks.graph.orientation import KNOWN, Ancestry, Triple, beliefs
from causalnb.blocks.graph.skeleton import Link, PairTest, Prepared, Tester
from causalnb.blocks.pair.model import bounded
from causalnb.blocks.pair.verdict import chance_text
from causalnb.blocks.sample import RESAMPLES, Cleaned
from causalnb.blocks.score import DirectionScore
from causalnb.errors import InputError
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import run_tasks
from causalnb.tables.knowledge import Constraints

_DOUBTED = 0.3  # what is left of an asymmetry that is too doubtful to give an arrow by itself
_SURELY_DEPENDENT, _CLEARLY_UNLINKED = 1e-4, 0.05  # p-values
_COLLIDER_CAP = 4.0  # log odds; a hidden common cause can look like a collider
_WORTH_NAMING = 0.5  # log odds


@dataclass(frozen=True)
class Edge:
    """A link, in the direction that it leans."""

    source: str
    target: str
    directed: bool
    confidence: float  # that the arrow is right, even where it is not drawn
    stability: float
    evidence: str
    exists: float = nan  # the chance that the link is direct, whichever way


class Known:
    """Knowledge, by the blocks' names."""

    def __init__(self, rules: Constraints, names: Sequence[str]) -> None:
        self.names = list(names)
        positions = np.arange(len(names))
        self.required = {(names[a], names[b]) for a, b in rules.required}
        ruled_out = np.argwhere(rules.forbids(positions[:, None], positions))
        self.forbidden = {(names[a], names[b]) for a, b in ruled_out}
        ancestry = Ancestry(names)
        for a, b in sorted(self.required):
            if not ancestry.add(a, b, 1):
                raise InputError(
                    f"knowledge contradicts itself: {a} -> {b} closes a cycle of required arrows"
                )
        self.forbidden |= {(a, b) for a in names for b in names if ancestry.path(b, a)}

    def requires(self, link: Link) -> bool:
        """Whether the user asks for this link, in either direction."""
        return link in self.required or link[::-1] in self.required

    def excludes(self, link: Link) -> bool:
        """Whether both directions are ruled out."""
        return link in self.forbidden and link[::-1] in self.forbidden

    def sign(self, link: Link) -> int:
        """1 if only first → second is allowed, -1 if only the reverse, else 0."""
        return (link[::-1] in self.forbidden) - (link in self.forbidden)


def unresolved(findings: Mapping[Link, PairTest], names: Sequence[str]) -> list[Link]:
    """Explained links that stay, undirected, because the explanation cannot be trusted.

    The test may have been blind; or two similar blocks have each explained away the other's link
    to a third, and the strongest link keeps the graph from falling apart.
    """
    part = {name: name for name in names}
    restored = [link for link, finding in findings.items() if finding.untestable]
    for link in sorted(findings, key=lambda k: (not findings[k].direct, findings[k].conditional)):
        first, second = (part[name] for name in link)
        if (
            findings[link].direct or findings[link].marginal < _SURELY_DEPENDENT
        ) and first != second:
            part = {name: first if old == second else old for name, old in part.items()}
            if not (findings[link].direct or findings[link].untestable):
                restored.append(link)
    return restored


def unshielded(links: Sequence[Link], findings: Mapping[Link, PairTest]) -> list[Triple]:
    """The triples whose ends the data clearly separate; a forbidden link is no such evidence."""
    triples = []
    for (i, first), (j, second) in combinations(enumerate(links), 2):
        if (
            (shared := set(first) & set(second))
            and findings[first].direct
            and findings[second].direct
        ):
            a, b = sorted(set(first) ^ set(second))
            if (a, b) not in links and findings[a, b].p_value > _CLEARLY_UNLINKED:
                triples.append(Triple(i, j, shared.pop(), (a, b)))
    return triples


def triple_terms(
    tester: Tester, triple: Triple, links: Sequence[Link], findings: Mapping[Link, PairTest]
) -> list[float]:
    """Test a triple's ends, given what separates them, without and with its centre."""
    others = [name for name in findings[triple.ends].given if name != triple.centre]
    without, _, rows = tester.test(triple.ends, others)
    within, _, _ = tester.test(triple.ends, [*others, triple.centre])
    first, second = (findings[links[k]].size for k in (triple.first, triple.second))
    return collider_terms(without, within, rows * first * second)


def _retest(
    resample: tuple[int, int] | None,
    cleaned: Cleaned,
    prepared: Prepared,
    findings: Mapping[Link, PairTest],
    links: list[Link],
    triples: list[Triple],
) -> tuple[np.ndarray, np.ndarray]:
    """The triples' odds, and which links pass their hardest test, on all rows or on a resample."""
    tester = Tester(cleaned, prepared, resample)
    # One orientation of a triple in four is a collider, which the beliefs know already.
    odds = [COLLIDER @ triple_terms(tester, t, links, findings) + np.log(3) for t in triples]
    held = [tester.test(link, findings[link].given)[0] < 0.05 for link in links]
    return np.clip(odds, -_COLLIDER_CAP, _COLLIDER_CAP), np.array(held, dtype=bool)


@stage
def _retests(
    cleaned: Cleaned, findings: Mapping[Link, PairTest], links: list[Link], seed: int
) -> tuple[list[Triple], list[tuple[np.ndarray, np.ndarray]]]:
    triples = unshielded(links, findings)
    shared: tuple = cleaned, {}, findings, links, triples
    whole = _retest(None, *shared)
    runs = [(which, seed) for which in range(RESAMPLES)]
    return triples, [whole, *run_tasks(_retest, runs, *shared, label="resamples")]


def weigh_edges(
    cleaned: Cleaned,
    findings: Mapping[Link, PairTest],
    leans: Mapping[Link, DirectionScore],
    known: Known,
    least: float,
    seed: int,
) -> list[Edge]:
    """Edges from knowledge, colliders, asymmetry and propagation, each with its chance."""
    links = list(leans)
    triples, [(colliders, _), *resampled] = _retests(cleaned, findings, links, seed)
    trust = np.array([_DOUBTED if lean.doubt else 1.0 for lean in leans.values()])
    fixed = KNOWN * np.array([known.sign(link) for link in links])

    def odds(scores: list[float], colliders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return beliefs(links, np.where(fixed, fixed, trust * scores), triples, colliders)

    total, parts = odds([lean.score for lean in leans.values()], colliders)
    again = [
        held
        & (
            odds([lean.resampled[run % len(lean.resampled)] for lean in leans.values()], each)[0]
            * total
            > 0
        )
        for run, (each, held) in enumerate(resampled)
    ]
    edges = []
    for k, (link, lean) in enumerate(leans.items()):
        way = 1 if total[k] >= 0 else -1
        terms = direct_terms(findings[link].p_value, findings[link].left, lean.hidden_cause)
        exists = 1.0 if known.requires(link) else min(0.99, float(expit(DIRECT @ terms)))
        chance = exists * (1.0 if fixed[k] else float(expit(bounded(abs(total[k])))))
        reasons = []
        if way * trust[k] * lean.score > _WORTH_NAMING:
            reasons.append(f"asymmetry ({chance_text(lean.chance)})")
        reasons += _triple_reasons(k, triples, way * parts, colliders)
        drawn = chance >= least and findings[link].direct
        evidence = "; ".join(reasons or ["weak signs that agree"])
        if not drawn:
            evidence = _why_undecided(findings[link], lean)
        stability = float(np.mean([run[k] for run in again]))
        source, target = link[::way]
        edge = Edge(source, target, drawn, chance, stability, evidence, exists)
        edges.append(_with_knowledge(edge, known))
    return acyclic(edges, known, least)


def _triple_reasons(
    link: int, triples: Sequence[Triple], support: np.ndarray, colliders: np.ndarray
) -> list[str]:
    """The triple that does most for a link's direction, in words."""
    backing = [
        (support[t, end], t)
        for t, triple in enumerate(triples)
        for end in (0, 1)
        if (triple.first, triple.second)[end] == link and support[t, end] > _WORTH_NAMING
    ]
    if not backing:
        return []
    best = max(backing, key=lambda found: round(found[0], 6))[1]
    (a, b), centre = triples[best].ends, triples[best].centre
    if colliders[best] > 0:
        return [f"collider {a} → {centre} ← {b}"]
    return [f"propagation: {centre} is no collider between {a} and {b}"]


def _why_undecided(finding: PairTest, lean: DirectionScore) -> str:
    if not finding.direct:
        return f"linked directly or through {', '.join(finding.given)}: the data cannot tell which"
    return f"linked, but {lean.doubt or 'the evidence on the direction is too weak'}"


def _with_knowledge(edge: Edge, known: Known) -> Edge:
    link = edge.source, edge.target
    if not (way := known.sign(link)):
        return edge
    source, target = link[::way]
    why = "required" if known.requires(link) else "known: the other direction is ruled out"
    return replace(edge, source=source, target=target, directed=True, evidence=why)


def rule_edges(leans: Mapping[Link, DirectionScore], known: Known, method: str) -> list[Edge]:
    """Edges by one uncalibrated rule, and by knowledge."""
    edges = []
    for link, lean in leans.items():
        why = lean.doubt or f"the {method} rule alone"
        source, target = link if lean.score >= 0 else link[::-1]
        edge = Edge(source, target, not lean.doubt, nan, lean.stability, why)
        edges.append(_with_knowledge(edge, known))
    return edges


def acyclic(edges: Sequence[Edge], known: Known, least: float) -> list[Edge]:
    """Draw the surest arrows first, undraw those that close a cycle, and propagate."""

    def sureness(edge: Edge) -> tuple[bool, bool, float]:
        link = edge.source, edge.target
        chance = edge.stability if isnan(edge.confidence) else edge.confidence
        return known.requires(link), bool(known.sign(link)), round(chance, 9)

    ancestry, settled = Ancestry(known.names), []
    for edge in sorted(edges, key=sureness, reverse=True):
        chance = 0.5 if isnan(edge.confidence) else edge.confidence
        if edge.directed and not ancestry.add(edge.source, edge.target, chance):
            edge = replace(
                edge, directed=False, evidence="linked, but its arrow would close a cycle"
            )
        settled.append(edge)
    for position, edge in enumerate(settled):
        implied = ancestry.path(edge.source, edge.target) * edge.exists
        if not edge.directed and implied >= least:
            why = "propagation: the other direction would close a cycle"
            settled[position] = replace(edge, directed=True, confidence=implied, evidence=why)
    return settled
