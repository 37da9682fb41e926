"""The default of `gene_network` and `orient`: from the fitted model's beliefs to a graph."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from causalnb.networks.default import cues, model, rounds
from causalnb.networks.default.evidence import OPEN, Evidence, evidence_of
from causalnb.networks.default.search import z_squared
from causalnb.networks.genes import Genes
from causalnb.networks.links import Links, report, score_table
from causalnb.networks.significance import correlation_p_values, pair_count, shape_moments
from causalnb.networks.stability import Network
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import spans

#: No arrow from observations alone is surer than this, whatever the simulations say.
MOST_CONFIDENCE = 0.99
_BYTES_PER_CANDIDATE_GENE = 50_000
_LONE_PAIR = 0.7  # the least chance of an edge between two genes that go only with each other
_NOT_NORMAL = 13.8  # Jarque and Bera's statistic at p = 0.001
_LEFTOVER = 1e-4  # the scale of the scores of pairs that were no candidates


class Beliefs(NamedTuple):
    """The estimate, to which a cut-off of confidence is then applied."""

    links: Links
    chance: np.ndarray
    linked: np.ndarray  # the chance of an edge, whichever way
    correlation: np.ndarray
    grounds: Evidence
    scores: pd.DataFrame
    dependent: bool


def bytes_needed(samples: int, genes: int, regulators: int) -> float:
    """The memory that an estimate takes."""
    matrices = 4.0 * genes * (regulators + genes * (regulators < genes))
    return matrices + _BYTES_PER_CANDIDATE_GENE * genes + 24.0 * samples * genes


@stage
def estimate(genes: Genes, skeleton: Links | None, seed: int) -> Beliefs:
    """The chance of each arrow, among the edges of `skeleton` or else among all pairs."""
    task, weights = "network" if skeleton is None else "orient", model.shipped()
    state = rounds.begin(genes, skeleton, seed)
    for done in range(1, rounds.ROUNDS[task] + 1):
        log_odds = model.log_odds(weights, f"{task}{done}", state.rows, len(state.links))
        state = rounds.believe(state, log_odds)
        if done == 1:
            first, first_chance, shaped = state.links, state.chance, _shaped(state, task, log_odds)
        if done < rounds.ROUNDS[task]:
            state = rounds.advance(state, done)
    links, chance = state.links, state.chance
    correlation = cues.correlations(state.signal, links).astype(float)
    grounds = evidence_of(
        state.signal.observed, links, chance, shaped[first.find(links.at, links.other)]
    )
    linked = np.minimum(chance + chance[links.twin], MOST_CONFIDENCE) * state.dependent
    lone = _lone_pairs(genes, state, correlation)
    linked[lone] = np.maximum(linked[lone], _LONE_PAIR)
    matrix = state.signal.gram  # no longer needed, and as large as the scores
    if skeleton is None:
        _score_leftovers(matrix, cues.total(links, chance[links.twin]))
    else:
        matrix.fill(0)
    for some, values in ((first, first_chance), (links, chance)):
        allowed = ~some.barred
        matrix[some.at[allowed], some.other[allowed]] = values[allowed]
    return Beliefs(
        links, chance, linked, correlation, grounds, score_table(genes, matrix), state.dependent
    )


def _shaped(state: rounds.State, task: str, log_odds: np.ndarray) -> np.ndarray:
    """How much of each arrow's lead over its reverse, in log-odds, comes from the shapes."""
    twin, lead = state.links.twin, np.zeros(len(state.links))
    some = np.flatnonzero(state.chance + state.chance[twin] > 0.02)
    mirrored = model.log_odds(
        model.shipped(), f"{task}1", lambda part: state.rows(some[part], True), len(some)
    )
    lead[some] = (log_odds[some] - mirrored) / 2
    # Between normal genes there is no shape, only strengths that the model has habits about.
    n = state.signal.values.shape[1]
    skew, excess = shape_moments(state.signal.values, np.ones((1, n)))
    non_normal = n * (skew**2 / 6 + excess**2 / 24) > _NOT_NORMAL
    lead *= non_normal[state.links.at] | non_normal[state.links.other]
    return np.asarray((lead - lead[twin]) / (1 + state.given))


def _lone_pairs(genes: Genes, state: rounds.State, correlation: np.ndarray) -> np.ndarray:
    """Half-edges between two genes that go with each other, far beyond chance, and with no third.

    No measured gene explains such a pair, yet the model doubts it if all around it is noise.
    """
    links, signal = state.links, state.signal
    tests = pair_count(genes)
    notable = z_squared(correlation**2, signal.samples) > 2 * np.log(tests) + 4
    alone = notable & (cues.total(links, notable)[links.at] == 1)
    some = np.flatnonzero(alone & alone[links.twin])
    p_values = correlation_p_values(genes, signal.observed, links.at[some], links.other[some])
    return np.asarray(some[p_values * tests < 1e-6])


def _score_leftovers(gram: np.ndarray, targets: np.ndarray) -> None:
    """Rank all pairs, below the candidates, by correlation and by the source's targets."""
    appeal = (_LEFTOVER * (targets + 0.1) / (targets.max() + 0.1))[: gram.shape[1]]
    for start, stop in spans(len(gram), 256):
        gram[start:stop] *= gram[start:stop] * appeal.astype(gram.dtype)
    np.fill_diagonal(gram, 0)


def decide(genes: Genes, beliefs: Beliefs, confidence: float, given: bool) -> Network:
    """An arrow where its chance reaches `confidence`, and a link where only the pair's does."""
    links, chance = beliefs.links, np.minimum(beliefs.chance, MOST_CONFIDENCE)
    reverse = chance[links.twin]
    linked = given | (beliefs.linked >= max(confidence, 1e-9))
    # Without hubs, one direction can be the commoner among equivalent graphs and yet not be
    # shown by anything. Only who accepts a coin toss gets such arrows.
    shown = (beliefs.grounds.kind != OPEN) | (confidence <= 0.5)
    arrows = linked & shown & (chance >= confidence) & (chance > reverse + 1e-3)
    evidence = np.full(len(links), "the data do not settle the direction", object)
    evidence[chance >= confidence] = "likelier this way, but no collider, shape or hub shows it"
    evidence[arrows] = beliefs.grounds.describe(genes, links, np.flatnonzero(arrows))
    chance[links.required | (links.settled & given)] = 1
    strength = np.abs(beliefs.correlation)
    columns = {
        "strength": strength,
        "confidence": chance,
        "sign": np.sign(beliefs.correlation).astype(int),
    }
    edges = report(genes, links, arrows, evidence, linked, chance, **columns)
    why_empty = f"no edge reaches a confidence of {confidence:g}; lower it, or see the scores"
    if not beliefs.dependent:
        why_empty = (
            f"no two genes are correlated beyond chance (false discovery rate {rounds.GATE})"
        )
    return Network(edges, beliefs.scores, (), why_empty)
