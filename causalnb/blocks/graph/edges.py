"""From the tests of pairs to a graph's edges: what is linked, which way, how surely, and why."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress, product
from math import isnan, nan
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from causalnb.blocks.graph import wording
from causalnb.blocks.graph.carriers import carrier_features
from causalnb.blocks.graph.features import (
    Triple,
    collider_features,
    direct_features,
    model,
)
from causalnb.blocks.graph.known import Known
from causalnb.blocks.graph.orientation import KNOWN, Ancestry, beliefs
from causalnb.blocks.graph.skeleton import (
    CLEARLY_UNLINKED,
    MOSTLY_EXPLAINED,
    SURELY_DEPENDENT,
    PairTest,
)
from causalnb.blocks.graph.tester import Link, Tester
from causalnb.blocks.pair.default import HIDDEN_CAUSE, LEAST_RELATION
from causalnb.blocks.sample import RESAMPLES, Cleaned
from causalnb.blocks.score import DirectionScore, bounded
from causalnb.results.edges import ASYMMETRY, DESIGN, STRUCTURE
from causalnb.runtime.stages import stage

_DOUBTED = 0.7  # the most log odds from a relation that is too doubtful to give an arrow by itself
_COLLIDER_CAP = 4.0  # log odds; a hidden common cause can look like a collider
_WORTH_NAMING = 0.5  # log odds
_LITTLE_LEFT = 0.4  # of a link, once other blocks are held fixed
_MAYBE_HIDDEN = 0.5  # from this chance of a hidden common cause on, structure gives no arrow


@dataclass(frozen=True)
class Edge:
    """A link, in the direction that it leans."""

    source: str
    target: str
    directed: bool
    confidence: float  # that the arrow is right, even where it is not drawn
    stability: float
    evidence: str
    ground: str = ""  # of an arrow
    exists: float = nan  # the chance that the link is direct, whichever way
    barred: bool = False  # only what the user knows can give it a direction
    possibly_indirect: bool = False

    @property
    def link(self) -> Link:
        """Its ends, in order."""
        return min(self.source, self.target), max(self.source, self.target)


class Ground(NamedTuple):
    """One reason for a link's direction."""

    odds: float
    kind: str
    words: str


def unresolved(tests: Mapping[Link, PairTest], names: Sequence[str]) -> list[Link]:
    """Explained links that stay, undirected, because the explanation cannot be trusted.

    There may have been no fair test; or two similar blocks have each explained away the other's
    link to a third, and the least explained link keeps the graph from falling apart.
    """
    part = {name: name for name in names}
    restored = [link for link, test in tests.items() if test.untestable]
    sure = [link for link, test in tests.items() if test.marginal < SURELY_DEPENDENT]
    for link in sorted(tests, key=lambda k: (not tests[k].direct, tests[k].conditional)):
        test, (first, second) = tests[link], (part[name] for name in link)
        if first == second or not test.dependent:
            continue
        if test.direct or any({part[a], part[b]} == {first, second} for a, b in sure):
            part = {name: first if old == second else old for name, old in part.items()}
            if not (test.direct or test.untestable):
                restored.append(link)
    return restored


def unshielded(
    links: Sequence[Link], tests: Mapping[Link, PairTest], sound: set[Link]
) -> list[Triple]:
    """Triples of `sound` links whose ends the data separate, as a forbidden link does not."""
    triples = []
    for (i, first), (j, second) in combinations(enumerate(links), 2):
        if (shared := set(first) & set(second)) and sound >= {first, second}:
            a, b = sorted(set(first) ^ set(second))
            if (a, b) not in links and tests[a, b].p_value > CLEARLY_UNLINKED:
                triples.append(Triple(i, j, shared.pop(), (a, b)))
    return triples


def _may_be_chance(triple: Triple, links: Sequence[Link], tests: Mapping[Link, PairTest]) -> bool:
    """Among blocks that all measure one thing, each explains a part of every link, and chance
    decides which links survive. Little is left of those, and it takes several to explain others."""
    left = fmean(tests[links[k]].left.share for k in triple.links)
    return left < _LITTLE_LEFT and len(tests[triple.ends].given) > 1


@stage
def _retests(
    cleaned: Cleaned,
    tests: Mapping[Link, PairTest],
    links: list[Link],
    triples: list[Triple],
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The triples' odds, and which links pass their hardest test: on all rows, then by resample."""
    tester = Tester(cleaned)
    odds = [
        model("collider").log_odds(collider_features(tester, t, links, tests, seed))
        for t in triples
    ]
    held = [tester.test(link, tests[link].given, seed=seed).p_values < 0.05 for link in links]
    by_run = (np.reshape(each, (-1, 1 + RESAMPLES)).T for each in (odds, held))
    # One orientation of a triple in four is a collider, which the beliefs know already.
    return np.clip(next(by_run) + np.log(3), -_COLLIDER_CAP, _COLLIDER_CAP), next(by_run)


@stage
def _carriers(
    cleaned: Cleaned, tests: Mapping[Link, PairTest], links: list[Link], roots: list[str]
) -> dict[Link, dict[str, float]]:
    """For each link and each root that goes with both ends: the log odds that the first carries."""
    tester, found = Tester(cleaned), {link: dict[str, float]() for link in links}
    for link, root in product(links, roots):
        ends = [(min(root, name), max(root, name)) for name in link if name not in roots]
        if (
            len(ends) == 2
            and all(tests[end].dependent for end in ends)
            and tester.rows(root, *link)
        ):
            found[link][root] = float(
                model("carrier").log_odds(carrier_features(cleaned, root, link))
            )
    return found


def weigh_edges(
    cleaned: Cleaned,
    tests: Mapping[Link, PairTest],
    scores: Mapping[Link, DirectionScore],
    known: Known,
    least: float,
    seed: int,
) -> list[Edge]:
    """Edges from the design, colliders, asymmetry and propagation, each with its chance."""
    links = list(scores)
    sound = {link for link in links if tests[link].direct and not scores[link].overlap}
    carriers = _carriers(cleaned, tests, links, known.roots)
    # A root's own triple is judged as a question of carrying, which allows for noisy mediators.
    triples = [
        t
        for t in unshielded(links, tests, sound)
        if not any(set(t.ends) & carriers[links[k]].keys() for k in t.links)
        and not _may_be_chance(t, links, tests)
    ]
    (colliders, *resampled), (_, *passed) = _retests(cleaned, tests, links, triples, seed)
    design = np.array([np.mean([*carriers[link].values()] or 0) for link in links])
    fixed = KNOWN * np.array([known.sign(link) for link in links])

    def odds(own: list[float], colliders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        alone = [_trusted(score, each) for score, each in zip(scores.values(), own, strict=True)]
        return beliefs(links, np.where(fixed, fixed, alone + design), triples, colliders)

    total, parts = odds([score.score for score in scores.values()], colliders)
    again = []
    for run, (each, held) in enumerate(zip(resampled, passed, strict=True)):
        own = [score.resampled[run % len(score.resampled)] for score in scores.values()]
        again.append(held * odds(own, each)[0] * total > 0)
    edges, hidden = [], _maybe_hidden(scores, compress(triples, colliders > 0))
    for k, (link, score) in enumerate(scores.items()):
        way, test = 1 if total[k] >= 0 else -1, tests[link]
        source, target = link[::way]
        direct = float(model("direct").chance(direct_features(test, score.hidden_cause)))
        exists = 1.0 if known.requires(link) else min(0.99, direct)
        chance = exists * (1.0 if fixed[k] else float(expit(bounded(abs(total[k])))))
        asymmetry = _trusted(score, score.score) if score.doubt else score.relation
        grounds = [
            Ground(way * design[k], DESIGN, wording.carried(source, target, carriers[link])),
            _best_triple(k, target, triples, way * parts),
            Ground(way * asymmetry, ASYMMETRY, wording.asymmetry(source, target, score)),
        ]
        stability = float(np.mean([run[k] for run in again]))
        edge = Edge(source, target, False, chance, stability, "", exists=exists)
        edge = _decided(edge, grounds, test, score, hidden[k], least)
        edges.append(_with_knowledge(edge, known, score))
    return _marked_if_indirect(acyclic(edges, known, least), tests, known)


def _marked_if_indirect(
    edges: Sequence[Edge], tests: Mapping[Link, PairTest], known: Known
) -> list[Edge]:
    """Mark the links that other blocks mostly explain. An arrow cannot run through its effects."""
    ancestry, marked = Ancestry(known.names), []
    for edge in edges:
        if edge.directed:
            ancestry.add(edge.source, edge.target, 1)
    for edge in edges:
        test = tests[edge.link]
        behind = edge.directed and all(ancestry.path(edge.target, name) for name in test.given)
        mostly = test.left.share < MOSTLY_EXPLAINED and not behind
        if test.direct and mostly:
            edge = replace(edge, evidence=f"{edge.evidence} {wording.mostly_explained(test)}")
        elif not test.direct and edge.directed:  # by what the user stated
            edge = replace(edge, evidence=f"{edge.evidence} {wording.unresolved(test)}")
        marked.append(replace(edge, possibly_indirect=mostly or not test.direct))
    return marked


def _trusted(score: DirectionScore, odds: float) -> float:
    """What a graph takes from a pair's log odds: of a doubtful pair, a little of the relation."""
    tilt = score.score - score.relation
    return float(np.clip(odds - tilt, -_DOUBTED, _DOUBTED)) if score.doubt else odds


def _maybe_hidden(scores: Mapping[Link, DirectionScore], colliders: Iterable[Triple]) -> list[bool]:
    """For each link whether hidden causes may be behind it and the links it meets in a collider.

    They may if these look so on average, or if the relation of one clearly points from the centre.
    """
    links, own = list(scores), list(scores.values())
    met, contrary = [{k} for k in range(len(links))], set[int]()
    for first, second, centre, _ in colliders:
        met[first].add(second)
        met[second].add(first)
        away = (own[k].relation * (1 if links[k][0] == centre else -1) for k in (first, second))
        contrary |= {first, second} if max(away) >= LEAST_RELATION else set()
    return [
        k in contrary or fmean(own[j].hidden_cause for j in near) >= _MAYBE_HIDDEN
        for k, near in enumerate(met)
    ]


def _best_triple(link: int, target: str, triples: Sequence[Triple], support: np.ndarray) -> Ground:
    """What the triples add to a link's direction, and the one that adds most, in words."""
    backing = [
        (round(support[t, end], 6), -t)
        for t, triple in enumerate(triples)
        for end in (0, 1)
        if triple[end] == link
    ]
    if not backing:
        return Ground(0.0, STRUCTURE, "")
    best, odds = -max(backing)[1], sum(part for part, _ in backing)
    if target == (triple := triples[best]).centre:
        return Ground(odds, STRUCTURE, wording.collider(triple))
    return Ground(odds, STRUCTURE, wording.runs_on(triple, target))


def _decided(
    edge: Edge,
    offered: list[Ground],
    test: PairTest,
    score: DirectionScore,
    hidden: bool,
    least: float,
) -> Edge:
    """An undirected edge as an arrow with its grounds, or with the reason that it is none."""
    grounds = sorted((each for each in offered if each.odds > _WORTH_NAMING), reverse=True)
    kinds, sure, alone = [g.kind for g in grounds], edge.confidence >= least, score.is_arrow(least)
    # Where the pair may have a hidden cause, a collider says only that the ends are no effects.
    doubted = hidden and not alone and DESIGN not in kinds
    opposed = alone and (score.score > 0) != (edge.source < edge.target)
    barred = score.overlap or doubted or opposed or not test.direct
    if sure and grounds and not barred:
        said = [*(each.words for each in grounds), *[wording.OPEN_ALONE] * (not alone)]
        return replace(edge, directed=True, evidence=" ".join(said), ground=kinds[0])
    if not test.direct:
        why = wording.unresolved(test)
    elif opposed:
        why = wording.OPPOSED
    elif kinds[:1] == [DESIGN] and not barred:
        why = f"{wording.unsure(edge.source, edge.target, edge.confidence)} {grounds[0].words}"
    else:
        doubt = HIDDEN_CAUSE if doubted and sure else score.doubt
        why = wording.undecided(doubt or "the evidence on the direction is too weak", score.remedy)
    return replace(edge, evidence=why, barred=barred)


def _with_knowledge(edge: Edge, known: Known, score: DirectionScore) -> Edge:
    if not (way := known.sign(edge.link)):
        return edge
    source, target = edge.link[::way]
    why = wording.stated(source, target, known)
    if way * score.score < 0 and score.is_arrow(0.85):
        why += f" {wording.CONTRADICTED}"
    return replace(edge, source=source, target=target, directed=True, evidence=why, ground=DESIGN)


def rule_edges(scores: Mapping[Link, DirectionScore], known: Known, method: str) -> list[Edge]:
    """Edges by one uncalibrated rule, and by knowledge."""
    edges = []
    for link, score in scores.items():
        why = f"No arrow: {score.doubt}." if score.doubt else f"By the {method} rule alone."
        source, target = link if score.score >= 0 else link[::-1]
        edge = Edge(source, target, not score.doubt, nan, score.stability, why, ASYMMETRY)
        edges.append(_with_knowledge(edge, known, score))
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
            edge = replace(edge, directed=False, evidence=wording.CYCLE)
        settled.append(edge)
    for position, edge in enumerate(settled):
        implied = ancestry.path(edge.source, edge.target) * edge.exists
        if not (edge.directed or edge.barred) and implied >= least:
            why = wording.implied(edge.source, edge.target)
            settled[position] = replace(
                edge, directed=True, confidence=implied, evidence=why, ground=STRUCTURE
            )
    return settled
