"""The default's estimate: the chance of every arrow, before any cut-off.

Where the measured genes explain each other, chances come from the graph among them. Elsewhere, as
in nearly all tissue, they come from models of regulons that were fitted to measured expression.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from causalnb.kernels.regulons import largest
from causalnb.networks.default import structure as structures
from causalnb.networks.default.features import total
from causalnb.networks.default.fit import Fit, dominant, fit_of
from causalnb.networks.default.models import Models, fitted
from causalnb.networks.default.modules import modules_of
from causalnb.networks.default.perturbations import CLEAR, Responses, responses_of
from causalnb.networks.default.prior import activities, add_prior, votes_of
from causalnb.networks.default.profiles import Profiles, profiles_of
from causalnb.networks.default.ranking import regulon_chances
from causalnb.networks.default.regulons import Regulons
from causalnb.networks.default.search import z_squared
from causalnb.networks.default.signal import Signal, independent_samples, levels_of, signal_of
from causalnb.networks.default.structure import Structure
from causalnb.networks.genes import Genes
from causalnb.networks.links import Links, score_table
from causalnb.networks.significance import correlation_p_values, pair_count
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import spans
from causalnb.statistics.discoveries import discoveries
from causalnb.tables.steps import Step

#: No arrow that the user did not require is surer than this.
MOST_CONFIDENCE = 0.99
GATE = 0.05  # the false discovery rate at which some pair must be dependent
_BYTES_PER_GENE = 50_000
_SOURCES_PER_TARGET = 8  # that can become edges by their regulon's chance
_TIGHT = 0.95  # a correlation that is a link whatever drives it
_FIRM = 0.25  # a partial correlation
_LEFTOVER = 1e-4  # the scale of the scores of pairs that were no candidates


class Beliefs(NamedTuple):
    """The estimate, to which a cut-off of confidence is then applied. Arrays are by half-edge."""

    signal: Signal
    links: Links
    chance: np.ndarray
    linked: np.ndarray  # the chance of an edge, whichever way
    explained: np.ndarray  # no hidden driver stands in the way of colliders
    searched: np.ndarray  # the share of sampled DAGs with the arrow
    shaped: np.ndarray  # the shape of the dependence clearly favours it
    response: np.ndarray  # the target's z when the source is perturbed
    own_response: np.ndarray  # and the source's own
    scores: pd.DataFrame
    dependent: bool
    modules: pd.DataFrame
    activities: pd.DataFrame
    notes: tuple[str | Step, ...]


def bytes_needed(samples: int, genes: int, regulators: int) -> float:
    """The memory that an estimate takes."""
    matrices = 4.0 * genes * (regulators + (regulators + genes) * (regulators < genes))
    return matrices + _BYTES_PER_GENE * genes + 40.0 * samples * genes


def named_regulators(genes: Genes) -> np.ndarray:
    """Which genes the user lists as regulators or, without a list, has as such in the prior."""
    named = np.arange(len(genes)) < genes.regulators * (genes.regulators < len(genes))
    if genes.prior is not None:
        named[genes.prior.arrows()[0]] = True
    return named


@stage
def estimate(genes: Genes, skeleton: Links | None, seed: int, models: Models = fitted) -> Beliefs:
    """The chance of each arrow, among the edges of `skeleton` or else among all pairs."""
    levels, given, named = levels_of(genes), skeleton is not None, named_regulators(genes).any()
    fresh = genes.without_drift()
    shapes = levels if fresh is genes else levels_of(fresh)
    graph, fit = _judged_graph(fresh, shapes, skeleton, seed, models)
    dependent, clear, certain = _dependence(fresh, graph, bool(fit.explained.all()))
    own = graph.links
    by_graph = fit.overall and not (given or named)
    matrix = _leftovers(graph) if by_graph else np.zeros((len(genes), genes.regulators), np.float32)
    graph = replace(graph, signal=graph.signal.lightened())
    responses, trust, notes, modules = responses_of(genes, levels), 0.0, [], pd.DataFrame()
    if not given:
        profiles = profiles_of(levels)
        modules = modules_of(genes, profiles, independent_samples(genes))
        matrix = matrix if by_graph else _alone(genes, profiles, models)
        matrix *= 1 if dependent else _LEFTOVER
        trust = _add_design(genes, profiles, responses, models, matrix)
        notes = _notes(genes, fit, dependent, trust)
    explained = fit.explained[own.at] & fit.explained[own.other]
    chance = _tilted(genes, graph, responses, trust) * (explained | by_graph) * (dependent or given)
    # Beside hidden drivers, only a correlation far beyond chance makes a link.
    linked = np.maximum((chance + chance[own.twin]) * (explained | clear), certain)
    crowded = _crowded_out(genes, graph) & (not given)
    linked, chance = linked * ~crowded, chance * ~crowded
    chance /= 1 + ~explained * chance  # at most even odds against a hidden driver
    ends = own.at[~own.barred], own.other[~own.barred]
    matrix[ends] = np.maximum(matrix[ends], chance[~own.barred])
    links = own if given else _with_best(genes, own, linked, matrix)
    place = own.find(links.at, links.other)

    def moved(values: np.ndarray) -> np.ndarray:
        return np.asarray(values[place] * (place >= 0))

    chance = matrix[links.at, links.other * ~links.barred].astype(float) * ~links.barred
    response = np.zeros((2, len(links)))
    if responses is not None:
        response[:] = responses.of(links.other, links.at), responses.of(links.other, links.other)
    return Beliefs(
        graph.signal,
        links,
        chance,
        np.minimum(
            np.maximum(moved(linked), np.maximum(chance, chance[links.twin])), MOST_CONFIDENCE
        ),
        moved(explained),
        moved(graph.dags.arrow),
        moved(structures.shaped(graph)),
        response[0],
        response[1],
        score_table(genes, matrix),
        dependent,
        modules,
        _activities(genes, levels),
        (*[Step.of("drift")] * (fresh is not genes), *notes),
    )


def _judged_graph(
    genes: Genes, levels: np.ndarray, skeleton: Links | None, seed: int, models: Models
) -> tuple[Structure, Fit]:
    """The graph among the genes and its fit. The models judge it only if it fits."""
    graph = structures.searched(genes, signal_of(genes, seed), skeleton, seed)
    fit = Fit(True, np.ones(len(genes), bool))
    if not graph.given:
        fit = fit_of(genes, graph.signal, graph.links, graph.dags)
    if fit.overall:
        graph = structures.described(graph, levels)
        for done in range(structures.ROUNDS[graph.task]):
            graph = structures.revised(graph, models(f"{graph.task}_{done + 1}"))
    return graph, fit


def _dependence(genes: Genes, graph: Structure, fits: bool) -> tuple[bool, np.ndarray, np.ndarray]:
    """Whether any pair is dependent beyond chance, the half-edges that clearly are, and those that
    surely are links: the genes are nearly identical, go with each other and with no third, or stay
    firmly correlated given their other parents in a graph that `fits`."""
    links, signal, tests = graph.links, graph.signal, pair_count(genes)
    r = signal.correlation(links.at, links.other)
    first = np.flatnonzero(links.other < links.at)
    # A test passes the gate only among the strongest pairs, and tight ones must all be tested.
    first = first[np.argsort(-np.abs(r[first]), kind="stable")[: 5 * len(genes)]]
    p_values = np.ones(len(links))
    p_values[first] = correlation_p_values(
        genes, signal.observed, links.at[first], links.other[first]
    )
    dependent = bool(discoveries(p_values[first], tests, GATE).any())
    clear = np.minimum(p_values, p_values[links.twin]) * tests < 1e-6
    notable = z_squared(r * r, signal.samples) > 2 * np.log(tests) + 4
    alone = notable & (total(links, notable)[links.at] == 1)
    chosen, z2 = graph.dags.arrow + graph.dags.arrow[links.twin], graph.dags.z2
    firm = (np.minimum(z2, z2[links.twin]) > z_squared(np.array(_FIRM**2), signal.samples)) & fits
    tight = ((np.abs(r) >= _TIGHT) & (chosen > 0.5)) | (firm & (chosen > 0.9))
    return dependent, clear, clear & (tight | (alone & alone[links.twin]))


def _crowded_out(genes: Genes, graph: Structure) -> np.ndarray:
    """The half-edges whose genes may run against each other only because they share a total."""
    large, links = dominant(genes.values), graph.links
    opposed = graph.signal.correlation(links.at, links.other) < 0
    return np.asarray(opposed & (large[links.at] | large[links.other]))


def _alone(genes: Genes, profiles: Profiles, models: Models) -> np.ndarray:
    """The chances that regulons give from expression alone, a column per possible source."""
    named = np.flatnonzero(named_regulators(genes))

    def chances(regulators: np.ndarray, name: str) -> np.ndarray:
        return regulon_chances(Regulons.of(profiles, regulators), models, genes.effective, name)

    if genes.regulators < len(genes):
        return chances(named, "regulon_listed")
    matrix = chances(np.arange(len(genes)), "regulon_unlisted")
    if len(named):
        matrix[:, named] = chances(named, "regulon_listed")
    return matrix


def _add_design(
    genes: Genes,
    profiles: Profiles,
    responses: Responses | None,
    models: Models,
    matrix: np.ndarray,
) -> float:
    """Revise `matrix` by the prior and the perturbations. Returns the trust in the prior."""
    trust = 0.0
    if responses is not None:
        sources = responses.sources
        features = responses.features(profiles, matrix[:, sources])
        matrix[:, sources] = models("perturbation").chance(features)
        matrix[sources, sources] = 0
    if genes.prior is not None and len(genes.prior.arrows()[0]):
        votes = votes_of(genes.prior, profiles, matrix)
        trust = add_prior(votes, models, matrix, genes.perturbed)
    return trust


def _tilted(
    genes: Genes, graph: Structure, responses: Responses | None, trust: float
) -> np.ndarray:
    """The graph's chances, with each link's split between its arrows revised by the design."""
    links, odds = graph.links, np.ones(len(graph.links))
    if genes.prior is not None:
        odds[links.has(*genes.prior.arrows()[:2])] = (1 + trust) / (1.01 - trust)
    if responses is not None:
        odds[np.abs(responses.of(links.other, links.at)) > CLEAR] *= 1000
    odds[_downstream_of_knowledge(graph)] *= 50
    linked = graph.chance + graph.chance[links.twin]
    weight = np.where(odds == odds[links.twin], graph.chance, (graph.chance + 0.01 * linked) * odds)
    weight *= ~links.barred | links.barred[links.twin]
    return np.asarray(np.minimum(linked * weight / (weight + weight[links.twin] + 1e-30), 1))


def _downstream_of_knowledge(graph: Structure) -> np.ndarray:
    """Arrows that continue a settled one in most sampled DAGs. The search honours knowledge
    all along a path, while the models see only its next step."""
    links, compelled = graph.links, graph.dags.arrow > 0.6
    found, new = np.zeros(len(links), bool), compelled & links.settled
    while new.any():
        new = compelled & ~found & np.isin(links.other, links.at[new])
        found |= new
    return found


def _leftovers(graph: Structure) -> np.ndarray:
    """Scores that rank all pairs below the candidates, by correlation and by the source's targets.

    They overwrite the correlations, which are as large.
    """
    matrix, targets = graph.signal.gram, total(graph.links, graph.chance[graph.links.twin])
    appeal = (_LEFTOVER * (targets + 0.1) / (targets.max() + 0.1)).astype(np.float32)
    for start, stop in spans(len(matrix), 256):
        matrix[start:stop] *= matrix[start:stop] * appeal
    np.fill_diagonal(matrix, 0)
    return matrix


def _with_best(genes: Genes, own: Links, linked: np.ndarray, matrix: np.ndarray) -> Links:
    """The graph's likely links, each target's likeliest sources, and the edges of the prior."""
    best = largest(matrix, _SOURCES_PER_TARGET)
    targets = np.repeat(np.arange(len(genes)), best.shape[1])
    ends = [(own.other[linked > 0.01], own.at[linked > 0.01]), (best.ravel(), targets)]
    ends += [genes.prior.arrows()[:2]] if genes.prior else []
    a, b = (np.concatenate(each) for each in zip(*ends, strict=True))
    return Links.of(genes, a[a != b], b[a != b])


def _activities(genes: Genes, levels: np.ndarray) -> pd.DataFrame:
    if genes.prior is None:
        return pd.DataFrame()
    found = activities(genes.prior, levels)[genes.row_of.to_numpy()]
    labels = dict(zip(genes.names, genes.labels, strict=True))
    names = pd.Index([labels.get(name, name) for name in genes.prior.names], tupleize_cols=False)
    return pd.DataFrame(found, genes.row_of.index, names)


def _notes(genes: Genes, fit: Fit, dependent: bool, trust: float) -> list[str]:
    notes = []
    if dependent and fit.explained.mean() < 0.5:
        advice = (
            "Chances are those found for such pairs in measured expression."
            if named_regulators(genes).any()
            else "See the modules, and pass regulators=, prior= or perturbed= for arrows."
        )
        notes.append(
            "Hidden drivers, such as batches, cell types or the activity of regulators, explain "
            f"the correlations at least as well as a graph among the genes does. {advice}"
        )
    if genes.prior is not None:
        notes.append(f"The data support the prior's edges with a weight of {trust:.0%}.")
    return notes
