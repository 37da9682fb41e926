"""What each arrow rests on. A likely arrow without a ground is not drawn."""

from collections import defaultdict, deque

import numpy as np

from causalnb.measures.estimators import as_triples
from causalnb.networks import wording
from causalnb.networks.default.estimate import Beliefs, named_regulators
from causalnb.networks.default.perturbations import CLEAR
from causalnb.networks.genes import Genes
from causalnb.networks.links import Links
from causalnb.results.edges import ASYMMETRY, STRUCTURE

_SUPPORT = 2.0  # the log-likelihood by which data must favour a collider
_MOST_DAGS = 0.75


def design_evidence(genes: Genes, beliefs: Beliefs) -> np.ndarray:
    """For each half-edge what in the study's design shows its direction, or ""."""
    links, named = beliefs.links, named_regulators(genes)
    why = np.full(len(links), "", object)
    why[named[links.other] & ~named[links.at]] = wording.LISTED
    answers = np.abs(beliefs.response) > CLEAR
    why[answers[links.twin]] = ""
    if genes.prior is not None:
        why[links.has(*genes.prior.arrows()[:2])] = wording.IN_PRIOR
    why[answers] = wording.PERTURBED
    return why


class Grounds:
    """Arrows are drawn in falling order of trust, each resting only on arrows already drawn."""

    def __init__(
        self, genes: Genes, beliefs: Beliefs, linked: np.ndarray, likely: np.ndarray
    ) -> None:
        self._names, self._beliefs, self._linked = genes.names, beliefs, linked
        self._links = links = beliefs.links
        self.ground, self.evidence = (np.full(len(links), "", object) for _ in range(2))
        self._open = likely & beliefs.explained & ~links.settled & ~links.barred
        near = linked | (beliefs.linked > 0.5)
        self._adjacent = set(zip(links.at[near].tolist(), links.other[near].tolist(), strict=True))

    @property
    def drawn(self) -> np.ndarray:
        """The arrows so far."""
        return np.asarray(self.ground != "")

    def add(self, halves: np.ndarray, ground: str, evidence: np.ndarray | list[str] | str) -> None:
        """Draw the arrows at these positions."""
        self.ground[halves], self.evidence[halves] = ground, evidence
        self._open[halves] = self._open[self._links.twin[halves]] = False

    def _by_gene(self, halves: np.ndarray, ends: np.ndarray) -> dict[int, list[int]]:
        found = defaultdict(list)
        for half in np.flatnonzero(halves).tolist():
            found[int(ends[half])].append(half)
        return found

    def colliders(self) -> None:
        """Two likely arrows into one gene from genes that are not linked."""
        links, beliefs = self._links, self._beliefs
        into = self._by_gene(self._open | self.drawn, links.at)
        pairs = [
            (half, rival)
            for half in np.flatnonzero(self._open).tolist()
            for rival in into[links.at[half]][:50]
            if rival != half and (links.other[half], links.other[rival]) not in self._adjacent
        ]
        if not pairs:
            return
        half, rival = np.array(pairs).T
        triples = as_triples(links.other[half], links.other[rival], links.at[half])
        interaction, used = beliefs.signal.observed.interaction(triples)
        support = -interaction * used * beliefs.signal.samples / beliefs.signal.scores.shape[1]
        # Parents that are themselves related can hide it from that test, but not from the search.
        searched = np.minimum(beliefs.searched[half], beliefs.searched[rival]) > _MOST_DAGS
        order = np.argsort(support.round(6), kind="stable")  # the clearest comes last, and stays
        half, rival = (x[order][((support > _SUPPORT) | searched)[order]] for x in (half, rival))
        whole = np.isin(rival, half) | self.drawn[rival]
        half, rival = half[whole], rival[whole]
        names = (self._names[x] for x in (links.other[half], links.at[half], links.other[rival]))
        self.add(half, STRUCTURE, list(map(wording.collider, *names)))

    def propagation(self) -> None:
        """Meek's first two rules: no new collider, and no cycle of three."""
        links, names = self._links, self._names
        into, out = (self._by_gene(self.drawn, ends) for ends in (links.at, links.other))
        leaving, entering = (self._by_gene(self._open, ends) for ends in (links.other, links.at))
        arrows = set(
            zip(links.other[self.drawn].tolist(), links.at[self.drawn].tolist(), strict=True)
        )
        queue = deque(np.flatnonzero(self._open).tolist())
        while queue:
            half = queue.popleft()
            u, v, why = int(links.other[half]), int(links.at[half]), ""
            if not self._open[half]:
                continue
            for w in links.other[into[u]].tolist():
                if w != v and (w, v) not in self._adjacent:
                    why = wording.RUNS_ON.format(*names[[w, u, v]])
                    break
            else:
                for w in [w for w in links.other[into[v]].tolist() if (u, w) in arrows][:1]:
                    why = wording.IMPLIED.format(*names[[u, w, v]])
            if why:
                self.add(np.array([half]), STRUCTURE, why)
                into[v].append(half)
                out[u].append(half)
                arrows.add((u, v))
                queue.extend(leaving[v])
                queue.extend(entering[v] if into[u] else ())
                queue.extend(leaving[u] if out[v] else ())

    def shapes(self) -> None:
        """The target follows the source more simply than the other way round."""
        halves = np.flatnonzero(self._open & self._beliefs.shaped)
        self.add(halves, ASYMMETRY, wording.SHAPE)

    def forks(self) -> None:
        """In a skeleton that the user vouches for, a gene whose partners go together through it is
        no collider of theirs, so at most one of them can be its cause."""
        links = self._links
        forked = _partners_go_together(self._beliefs, links) & (links.degree >= 3)
        halves = np.flatnonzero(self._open & forked[links.other])
        sources = links.other[halves]
        why = map(wording.FORK.format, links.degree[sources], self._names[sources])
        self.add(halves, STRUCTURE, list(why))


def _partners_go_together(beliefs: Beliefs, links: Links) -> np.ndarray:
    """For each gene, whether its partners' correlations are nearer to those of a fork, the products
    of their correlations with it, than to the zeros of a collider."""
    from scipy import sparse

    scores, r = beliefs.signal.scores, beliefs.signal.correlation(links.at, links.other)
    weights = sparse.csr_array((r, links.other, links.starts), shape=(len(scores),) * 2)
    squares, fourths = (np.bincount(links.at, r**power, len(scores)) for power in (2, 4))
    observed = np.mean((weights @ scores) ** 2, axis=1) - squares
    return np.asarray(observed > (squares**2 - fourths) / 2)
