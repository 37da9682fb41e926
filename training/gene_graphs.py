"""The models that judge the arrows of a sparse graph. They see simulated networks only."""

import networkx as nx
import numpy as np

from causalnb import InputError, Knowledge
from causalnb.networks.default import structure
from causalnb.networks.default.signal import levels_of, signal_of
from causalnb.networks.genes import prepare_genes
from causalnb.networks.links import Links
from causalnb.statistics.model import train
from causalnb.tables.gather import gather
from causalnb.tables.lists import name_lists
from training.gene_cases import draw_case

CASES = 3000
HIDDEN = (48, 16)
EDGES_PER_CASE = 25, 150  # a smaller network weighs more, and a larger one is thinned


def begin(case, task, seed):
    """The structure before the first round and the true adjacency, or None for a useless case."""
    try:
        lists = name_lists(case.regulators if task == "network" else None, "regulators")
        genes = prepare_genes(gather({"expression": case.expression}), lists, Knowledge())
    except InputError:  # counting left fewer than two genes that vary
        return None
    truth = nx.to_numpy_array(case.truth, list(genes.names), dtype=bool, weight=None)
    skeleton = Links.of(genes, *np.nonzero(truth)) if task == "orient" else None
    if skeleton is not None and not len(skeleton):
        return None
    found = structure.searched(genes, signal_of(genes, seed), skeleton, seed)
    return structure.described(found, levels_of(genes)), truth


def examples(state, truth, rng):
    """Features, labels and weights of some half-edges. Unlikely non-edges are thinned."""
    links, edges = state.links, max(truth.sum(), 1)
    labels, reverse = truth[links.other, links.at], truth[links.at, links.other]
    kept = (
        np.where(labels, 1, np.clip(4 * state.chance, 0.025, 1))
        if not state.given
        else np.full(len(links), min(1, 70 / edges))
    )
    drawn = rng.random(len(links)) < kept * min(1, EDGES_PER_CASE[1] / edges)
    free = ~links.barred & ~(labels & reverse & state.given)
    halves = np.flatnonzero(drawn & free)
    features = {
        name: np.broadcast_to(x, len(links))[halves] for name, x in state.features().items()
    }
    return features, labels[halves], max(1, EDGES_PER_CASE[0] / edges) ** 0.7 / kept[halves]


def stacked(parts):
    """Several (features, labels, weights) as one."""
    features, labels, weights = zip(*parts, strict=True)
    joined = {name: np.concatenate([each[name] for each in features]) for name in features[0]}
    return joined, np.concatenate(labels), np.concatenate(weights)


def fit_graph_models(cases=CASES):
    """The model of each round of `orient` and `gene_network`, by name."""
    models, rng = {}, np.random.default_rng(0)
    drawn = [draw_case(seed) for seed in range(cases)]
    for task, rounds in structure.ROUNDS.items():
        begun = [each for seed, case in enumerate(drawn) if (each := begin(case, task, seed))]
        for name in (f"{task}_{done + 1}" for done in range(rounds)):
            features, labels, weights = stacked(examples(*each, rng) for each in begun)
            models[name] = train(
                features, labels, weights / weights.mean(), hidden=HIDDEN, penalty=0.05
            )
            begun = [(structure.revised(state, models[name]), truth) for state, truth in begun]
    return models
