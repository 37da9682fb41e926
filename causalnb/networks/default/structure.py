"""The chance of each candidate arrow, if the measured genes explain each other.

A search of DAGs starts, and a small model revises the chances in rounds. Each round sees those of
the one before, so a collider turns the edges next to it and a likely parent explains siblings away.
"""

from dataclasses import dataclass, replace

import numpy as np

from causalnb.kernels.regulons import largest
from causalnb.networks.default import features
from causalnb.networks.default.features import Named
from causalnb.networks.default.search import Dags, blankets, search
from causalnb.networks.default.signal import Signal
from causalnb.networks.genes import Genes
from causalnb.networks.links import Links
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.model import Model

ROUNDS = {"network": 4, "orient": 3}
_CHAINS = 3
_FROM_REGRESSION = 8
_CLEAR = 6.0  # in log-likelihood
_MOST_CAUSES = 20
_AT_ONCE = 100_000  # half-edges


@dataclass(frozen=True)
class Structure:
    """Candidate edges, and the present chance of each of their arrows."""

    signal: Signal
    links: Links
    given: bool  # the edges are known, and only their directions are open
    dags: Dags
    chance: np.ndarray
    fixed: Named

    @property
    def task(self) -> str:
        """Which models judge it."""
        return "orient" if self.given else "network"

    def features(self) -> Named:
        """The input of the next round."""
        return self.fixed | features.surroundings(self.signal, self.links, self.chance)


def searched(genes: Genes, signal: Signal, skeleton: Links | None, seed: int) -> Structure:
    """Sample DAGs on the edges of `skeleton`, or else on each gene's likeliest partners."""
    n, (size, parents) = signal.samples, signal.gram.shape
    if skeleton is None:
        links, favoured = _candidates(genes, signal)
        cost = np.log(parents) + 0.5 * np.log(n) - 1
    else:
        links, favoured, cost = skeleton, np.zeros(len(skeleton)), 1.0
    r2 = signal.correlation(links.at, links.other) ** 2
    # Drawn values add no evidence, so an edge at a gene with gaps must gain more.
    costs = cost / np.maximum(signal.present[links.at] * signal.present[links.other], 0.05)
    chains = _CHAINS * (1 + 2 * (size <= 200))
    dags = search(signal.gram, links, favoured + r2, costs, n, chains, [seed, 5])
    if skeleton is None:
        chance = 0.6 * dags.arrow + 0.2 * r2 / (r2 + 30 / n)
    else:
        chance = 0.5 + 0.3 * (dags.arrow - dags.arrow[links.twin])
    return Structure(signal, links, skeleton is not None, dags, chance, {})


def described(structure: Structure, levels: np.ndarray) -> Structure:
    """With the features that no round changes."""
    signal, links = structure.signal, structure.links
    fixed = features.dependence(signal, links, structure.dags)
    return replace(structure, fixed=fixed | features.asymmetry(levels, links, signal.samples))


def revised(structure: Structure, model: Model) -> Structure:
    """After a round of this model, within what knowledge allows."""
    links, named = structure.links, structure.features()
    log_odds = np.empty(len(links))
    for start, stop in spans(len(links), _AT_ONCE):
        check_cancelled()
        some = {name: x[start:stop] if np.ndim(x) else x for name, x in named.items()}
        log_odds[start:stop] = model.log_odds(some)
    if structure.given:
        # No gene has dozens of causes, and the models have seen few hubs that large.
        surplus = np.log(np.maximum(links.degree / _MOST_CAUSES, 1))
        log_odds = log_odds + 2 * surplus[links.other]
        log_odds = (log_odds - log_odds[links.twin]) / 2
    chance = 1 / (1 + np.exp(-log_odds.clip(-30, 30)))
    chance /= np.maximum(chance + chance[links.twin], 1)
    # What knowledge rules out is no evidence against the link: the reverse takes its chance.
    one_way = links.barred & ~links.barred[links.twin]
    chance = np.where(one_way[links.twin], chance + chance[links.twin], chance) * ~one_way
    chance[links.required] = 1
    return replace(structure, chance=chance)


def shaped(structure: Structure) -> np.ndarray:
    """The arrows along which a curve fits clearly better, or the scatter is clearly more even."""
    named, twin = structure.fixed, structure.links.twin
    if not named:
        return np.zeros(len(twin), bool)
    scatter = np.sinh(named["uneven scatter"])
    curve = np.sinh(named["a curve fits better this way"])
    return np.asarray((2 * curve > _CLEAR) | ((scatter[twin] - scatter) / 2 > _CLEAR))


def _candidates(genes: Genes, signal: Signal) -> tuple[Links, np.ndarray]:
    """Each gene's best partners, alone or in a regression, and how far regressions favour them."""
    gram, size = signal.gram, len(genes)
    best, shares = blankets(gram, signal.samples, _FROM_REGRESSION)
    count = int(np.clip(10_000 / size, 16, 50))
    near = run_tasks(
        lambda rows: largest(np.abs(gram[slice(*rows)]), count),
        spans(size, 1 + 10**6 // gram.shape[1]),
        label="candidates",
        local=True,
    )
    other = np.hstack([best, np.vstack(near)])
    at = np.broadcast_to(np.arange(size)[:, None], other.shape)
    links = Links.of(genes, at[at != other], other[at != other])
    share = np.sum(shares[links.at] * (best[links.at] == links.other[:, None]), axis=1)
    favoured = np.abs(share) + (share < 0)
    return links, np.maximum(favoured, favoured[links.twin])
