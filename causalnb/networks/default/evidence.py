"""What an arrow of the default rests on. The model weighs all cues; this names the main one."""

from typing import NamedTuple

import numpy as np

from causalnb.measures.estimators import Correlated, as_triples
from causalnb.networks.default import cues
from causalnb.networks.genes import Genes
from causalnb.networks.links import Links

OPEN, DEGREE, SURROUNDINGS, PROPAGATION, SHAPE, COLLIDER = range(6)
_CLEAR = 2.0  # in log-likelihood or log-odds
_LIKELY = 0.75
_HUB_DISPERSION = 1.5  # variance over mean of the degrees: at most 1 if edges fall at random
_LONGEST_PROPAGATION = 10
_WORDING = (
    "the direction in most of the equivalent graphs",
    "degree alone: {source} has about {more} links and {target} has {fewer}",
    "the fit of the graph around it",
    "propagation: {witness} → {source}, and {source} is no collider of {witness} and {target}",
    "the shape of the dependence",
    "collider {source} → {target} ← {witness}",
)


class Evidence(NamedTuple):
    """Per half-edge the kind of evidence and a third gene in it; per gene its expected links."""

    kind: np.ndarray
    witness: np.ndarray
    degree: np.ndarray

    def describe(self, genes: Genes, links: Links, halves: np.ndarray) -> list[str]:
        """The evidence for these arrows, in words."""
        sources, targets = links.other[halves], links.at[halves]
        names = genes.names[sources], genes.names[targets], genes.names[self.witness[halves]]
        rows = zip(
            self.kind[halves], *names, self.degree[sources], self.degree[targets], strict=True
        )
        return [
            _WORDING[kind].format(source=u, target=v, witness=w, more=more, fewer=fewer)
            for kind, u, v, w, more, fewer in rows
        ]


def evidence_of(
    scored: Correlated, links: Links, chance: np.ndarray, shaped: np.ndarray
) -> Evidence:
    """The grounds of each arrow that is likelier than its reverse."""
    linked = chance + chance[links.twin] > 0.5
    degree = cues.total(links, np.minimum(chance + chance[links.twin], 1)).round().astype(int)
    hubs = degree.any() and degree[degree > 0].var() > _HUB_DISPERSION * degree[degree > 0].mean()
    kind = np.where(degree[links.other] > degree[links.at], DEGREE, SURROUNDINGS)
    kind[:] = kind if hubs else OPEN
    kind[shaped > _CLEAR] = SHAPE
    witness = np.zeros(len(links), np.int64)
    leading = np.flatnonzero(chance > np.maximum(chance[links.twin], 0.05))
    parents, beliefs = cues.partners(links, chance)

    def triples(centre: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, ...]:
        """Arrows, likely arrows into their `centre`, and the log-likelihood of a collider there."""
        row, column = np.nonzero(beliefs[centre[leading]] > 0.5)
        arrow = leading[row]
        inflow = parents[centre[arrow], column]
        shield = links.find(end[arrow], links.other[inflow])
        apart = (end[arrow] != links.other[inflow]) & ~(linked[shield] & (shield >= 0))
        arrow, inflow = arrow[apart], inflow[apart]
        interaction, used = scored.interaction(
            as_triples(end[arrow], links.other[inflow], centre[arrow])
        )
        order = np.argsort(-interaction.round(9), kind="stable")  # the clearest collider comes last
        return arrow[order], inflow[order], -(interaction * used)[order]

    arrow, inflow, support = triples(links.at, links.other)
    clear = support > _CLEAR
    kind[arrow[clear]], witness[arrow[clear]] = COLLIDER, links.other[inflow[clear]]
    # Arrows into a gene are compelled if two are unshielded, or if one continues a compelled one.
    likely, pinned = chance > _LIKELY, np.zeros(len(degree), bool)
    pinned[links.at[arrow[likely[arrow] & likely[inflow]]]] = True
    arrow, inflow, support = triples(links.other, links.at)
    for _ in range(_LONGEST_PROPAGATION):
        grounded = (kind[inflow] >= PROPAGATION) | links.settled[inflow]
        follows = grounded & (support < -_CLEAR) & (kind[arrow] < PROPAGATION)
        kind[arrow[follows]], witness[arrow[follows]] = PROPAGATION, links.other[inflow[follows]]
        onward = likely[arrow] & likely[inflow] & (pinned[links.at[inflow]] | grounded)
        pinned[links.at[arrow[onward]]] = True
    kind[(kind == OPEN) & pinned[links.at]] = SURROUNDINGS
    return Evidence(kind, witness, degree)
