"""The default's estimate: cues for each candidate arrow, judged in rounds.

Each round sees the beliefs of the one before, so evidence spreads: a gene with likely targets
becomes a likelier source, a collider turns the edges next to it, a likely parent explains
siblings away. Training runs this same code, with a model that is still being fitted.
"""

from dataclasses import dataclass, replace

import numpy as np

from causalnb.networks.default import cues
from causalnb.networks.default.cues import Cues
from causalnb.networks.default.search import blankets, rank_within, search, top_columns, z_squared
from causalnb.networks.default.signal import Signal, signal_of
from causalnb.networks.genes import Genes
from causalnb.networks.links import Links
from causalnb.networks.significance import correlation_p_values, pair_count
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.discoveries import discoveries

ROUNDS = {"network": 4, "orient": 2}
GATE = 0.05  # the false discovery rate at which some pair must be dependent
_CHAINS = 3
_FROM_REGRESSION = 8
_HOPELESS = 0.004


@dataclass(frozen=True)
class State:
    """Candidate edges, the belief in each of their arrows, and the input of the next round."""

    signal: Signal
    links: Links
    given: bool  # the edges are known, and only their directions are open
    dependent: bool  # some pair passes the gate
    fixed: tuple[Cues, ...]  # the shape cues come first
    changing: tuple[Cues, ...]
    chance: np.ndarray
    seed: int

    def rows(self, halves: np.ndarray, mirror_shapes: bool = False) -> np.ndarray:
        """The model's input for these half-edges, if asked with the shapes of the reverse."""
        shapes, *others = *self.fixed, *self.changing
        pieces = shapes.rows(self.links, self.links.twin[halves] if mirror_shapes else halves)
        return np.hstack(
            pieces + [piece for each in others for piece in each.rows(self.links, halves)]
        )


def begin(genes: Genes, skeleton: Links | None, seed: int) -> State:
    """The input of the first round."""
    signal = signal_of(genes, seed)
    if skeleton is None:
        links, shares = _candidates(genes, signal)
        z2 = z_squared(np.abs(shares), signal.samples)
        own = Cues.of([cues.squash(z2), shares < 0])
        favoured = np.abs(shares) + (shares < 0)
        priority, cost = np.maximum(favoured, favoured[links.twin]), _edge_cost(signal)
    else:
        links, own, priority, cost = skeleton, cues.degrees(skeleton), np.zeros(1), 1.0
    first = links.other < links.at
    p_values = np.ones(len(links))
    p_values[first] = correlation_p_values(
        genes, signal.observed, links.at[first], links.other[first]
    )
    dependent = bool(discoveries(p_values[first], pair_count(genes), GATE).any())
    p_values = np.minimum(p_values, p_values[links.twin])
    r2 = cues.correlations(signal, links) ** 2
    found = _search(signal, links, priority + r2, cost, [seed, 5])
    fixed = (
        cues.shapes(signal, links),
        cues.dependence(signal, links, p_values),
        own,
        cues.searched(links, found),
    )
    if skeleton is None:
        chance = 0.6 * found[0] + 0.2 * r2 / (r2 + 30 / signal.samples)
    else:
        chance = 0.5 + 0.3 * (found[0] - found[0][links.twin])
    changing = (cues.context(signal, links, chance),)
    return State(signal, links, skeleton is not None, dependent, fixed, changing, chance, seed)


def believe(state: State, log_odds: np.ndarray) -> State:
    """Take up the model's log-odds for each arrow, within what knowledge allows."""
    links = state.links
    if state.given:
        log_odds = (log_odds - log_odds[links.twin]) / 2
    chance = 1 / (1 + np.exp(-log_odds.clip(-30, 30).astype(float)))
    chance /= np.maximum(chance + chance[links.twin], 1)
    one_way = links.barred & ~links.barred[links.twin]
    chance[one_way] = 0
    chance[links.required | (one_way[links.twin] & state.given)] = 1
    return replace(state, chance=chance)


def advance(state: State, done: int) -> State:
    """The input of the next round, after `done` rounds."""
    if done == 1 and not state.given:
        state = _pruned(state)
    signal, links, chance = state.signal, state.links, state.chance
    context = cues.context(signal, links, chance)
    if done == 2:  # the beliefs have moved too little to search again
        return replace(state, changing=(context, state.changing[1]))
    if state.given:
        priority, cost = chance + cues.correlations(signal, links) ** 2, 0.5 - np.log(chance + 0.01)
    else:
        # Hubs get their edges cheaper, as far as the beliefs so far show any.
        targets = cues.total(links, chance[links.twin]) + 0.05
        appeal = (targets / targets[: signal.gram.shape[1]].mean())[links.other]
        priority, cost = (
            chance + 0.1 * chance[links.twin],
            np.maximum(_edge_cost(signal) - np.log(appeal), 1),
        )
    found = _search(signal, links, priority, cost, [state.seed, 5 + done])
    return replace(state, changing=(context, cues.searched(links, found)))


def _edge_cost(signal: Signal) -> float:
    return float(np.log(signal.gram.shape[1]) + 0.5 * np.log(signal.samples) - 1)


def _search(
    signal: Signal, links: Links, priority: np.ndarray, cost: np.ndarray | float, seed: list[int]
) -> np.ndarray:
    # Drawn values add no evidence, so an edge at a gene with gaps must gain more.
    cost = cost / np.maximum(signal.present[links.at] * signal.present[links.other], 0.05)
    chains = _CHAINS * (1 + (len(signal.gram) <= 60))
    return search(signal.gram, links, priority, cost, signal.samples, chains, seed)


def _candidates(genes: Genes, signal: Signal) -> tuple[Links, np.ndarray]:
    """Each gene's best partners, alone or in a regression, and their shares in that regression."""
    gram, size = signal.gram, len(genes)
    best, shares = blankets(gram, signal.samples, _FROM_REGRESSION)
    count = int(np.clip(10_000 / size, 24, 50))
    evenness = 1 / (1 + signal.unevenness[: genes.regulators])

    def nearest(rows: tuple[int, int]) -> np.ndarray:
        sizes = np.abs(gram[slice(*rows)])
        return np.hstack(
            [top_columns(sizes, count), top_columns(sizes * evenness, _FROM_REGRESSION)]
        )

    near = run_tasks(
        nearest, spans(size, 1 + 10**6 // genes.regulators), label="candidates", local=True
    )
    other = np.hstack([best, np.vstack(near)])
    at = np.broadcast_to(np.arange(size)[:, None], other.shape)
    links = Links.of(genes, at[at != other], other[at != other])
    match = best[links.at] == links.other[:, None]
    return links, np.sum(shares[links.at] * match, axis=1)


def _pruned(state: State) -> State:
    links = state.links
    hopeful = (state.chance > _HOPELESS) | (rank_within(links, state.chance) < 5)
    halves = np.flatnonzero(hopeful | hopeful[links.twin])
    fixed = tuple(each.on(halves) for each in state.fixed)
    return replace(
        state, links=links.on(halves), fixed=fixed, changing=(), chance=state.chance[halves]
    )
