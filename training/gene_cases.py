"""The simulated networks that the gene models are fitted on. No public graph or data goes in."""

from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from causalnb import datasets
from causalnb.datasets.graphs import gene_data, steady_state
from causalnb.statistics.bins import normal_scores
from causalnb.tables.order import standardise

FAMILIES = {
    "kinetic": 0.45,
    "saturating": 0.14,
    "linear": 0.22,
    "nonlinear": 0.09,
    "binary": 0.07,
    "noise": 0.03,
}


class Case(NamedTuple):
    family: str
    expression: pd.DataFrame
    truth: nx.DiGraph
    regulators: tuple[str, ...] | None


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_case(seed):
    """One data set, with its size, graph, mechanism and flaws all drawn at random."""
    rng = np.random.default_rng([2009, seed])
    family = str(rng.choice(list(FAMILIES), p=list(FAMILIES.values())))
    size = rng.choice(4, p=[0.6, 0.13, 0.268, 0.002])
    genes = int(log_uniform(rng, *[(2.6, 10), (10, 50), (50, 300), (300, 1500)][size]))
    samples = int(log_uniform(rng, *[(40, 6000), (30, 4000), (40, 600), (40, 500)][size]))
    hubs = 0.85 if family in ("kinetic", "saturating") else 0.35
    if size == 0 and rng.random() < 0.55:
        family = "linear"
    graph = draw_graph(rng, genes, hubs * (genes > 6))
    if size < 3 and rng.random() < (0.3 if family in ("linear", "nonlinear", "binary") else 0.03):
        graph = pathways(rng, sorted(graph))
    if family not in ("kinetic", "saturating"):
        graph = without_cycles(graph)
    expression = simulate(rng, family, graph, samples)
    if family == "noise":
        graph = nx.create_empty_copy(graph)
    if family != "binary":
        expression = pd.DataFrame(distort(rng, expression.to_numpy()), columns=expression.columns)
    if rng.random() < 0.2:  # unmeasured genes confound those below them
        expression = expression.loc[
            :, (rng.random(genes) > rng.uniform(0, 0.3)) | (np.arange(genes) < 4)
        ]
        graph = graph.subgraph(expression.columns)
    if rng.random() < 0.05 and genes >= 10:  # second probes of some genes, which cause nothing
        probes = expression.sample(frac=0.1, axis=1, random_state=seed).add_suffix("b")
        blur = log_uniform(rng, 0.02, 0.5) * probes.std().to_numpy()
        expression = expression.join(probes + blur * rng.normal(size=probes.shape))
        graph = nx.DiGraph(graph)
        graph.add_nodes_from(probes)
    if rng.random() < 0.06:
        shares = rng.uniform(0, 0.6) * rng.random(expression.shape[1]) ** 2
        expression = expression.mask(rng.random(expression.shape) < shares)
    regulators = None
    if rng.random() < (0.1, 0.25, 0.25, 0.5)[size]:
        decoys, listed = rng.choice([0, 0.05, 0.3]), rng.choice([1, 1, 0.7, 0.3])
        regulators = tuple(
            g for g in sorted(graph) if rng.random() < (listed if graph.out_degree(g) else decoys)
        )
    return Case(family, expression, graph, regulators or None)


def draw_graph(rng, genes, hubs):
    seed = int(rng.integers(2**31))
    if rng.random() > hubs and (rng.random() < 0.75 or genes <= 6):
        return datasets.random_graph(genes, degree=rng.uniform(1, min(5, 1 + genes / 4)), seed=seed)
    graph = datasets.hub_graph(
        genes,
        degree=log_uniform(rng, 2.3, 6.5),
        regulators=max(log_uniform(rng, 0.05, 0.6), 2 / genes),
        skew=rng.uniform(0.4, 1.5),
        feedback=rng.choice([0, 0.05, 0.25]),
        clustering=rng.uniform(0, 0.7),
        seed=seed,
    )
    if rng.random() < hubs + 0.15:
        return graph
    # Hubs that are effects, or in the middle: degree must not be believed blindly.
    if rng.random() < 0.5:
        return graph.reverse()
    place = dict(zip(graph, rng.random(genes), strict=True))
    turned = nx.create_empty_copy(graph)
    turned.add_edges_from(sorted(edge, key=place.get) for edge in graph.edges)
    return turned


def pathways(rng, names):
    """Long chains with a few branches and shortcuts, which random graphs rarely hold."""
    order, graph = rng.permutation(names).tolist(), nx.DiGraph()
    graph.add_nodes_from(names)
    reach, breaks, shortcuts = rng.choice([1, 1, 3]), rng.choice([0, 0.1]), rng.choice([0, 0, 0.3])
    for place in range(1, len(order)):
        if place == 1 or rng.random() > max(breaks, 0.04 * (len(order) > 20)):
            graph.add_edge(order[max(0, place - rng.integers(1, reach + 1))], order[place])
        if rng.random() < shortcuts:
            graph.add_edge(order[max(0, place - rng.integers(2, 6))], order[place])
    return graph


def without_cycles(graph):
    graph = graph.copy()
    while not nx.is_directed_acyclic_graph(graph):
        graph.remove_edge(*nx.find_cycle(graph)[0])
    return graph


def simulate(rng, family, graph, samples):
    seed = int(rng.integers(2**31))
    if family == "kinetic":
        options = {"perturbation": rng.uniform(0.15, 0.4), "noise": log_uniform(rng, 0.5, 1.8)}
        return datasets.kinetic_network(samples=samples, graph=graph, seed=seed, **options)[0]
    if family == "saturating":
        noisy = rng.random() < 0.7
        options = {
            kind: noisy * log_uniform(rng, 0.005, 0.25) for kind in ("noise", "measurement_noise")
        }
        return datasets.saturating_network(samples=samples, graph=graph, seed=seed, **options)[0]
    if family == "binary":
        return datasets.binary_network(samples=samples, graph=graph, seed=seed)[0]
    return gene_data(graph, steady_state(graph, samples, additive(rng, family, samples)))[0]


def additive(rng, family, samples):
    """Sums of linear or bent effects, plus noise of one of several kinds."""
    low = rng.choice([0.1, 0.3, 0.5, 0.5, 0.8])
    high = (low + rng.choice([0.3, 0.5, 0.5, 1.2])) * (family != "noise")
    rescaled, uneven = family == "nonlinear" or rng.random() < 0.4, rng.choice([0, 0.4])
    kinds = [rng.normal, rng.laplace, rng.uniform, rng.exponential, rng.gumbel]
    kinds = (
        kinds[:1] if rng.random() < 0.6 else kinds if rng.random() < 0.5 else [rng.choice(kinds)]
    )
    conditions = rng.integers(rng.integers(2, 10), size=samples) * (rng.random() < 0.15)
    bends = [np.tanh, np.sin, np.positive, lambda x: np.logaddexp(0, 2 * x), np.abs]

    def mechanism(parents):
        weights = rng.uniform(min(low, high), high, parents) * rng.choice([-1, 1], parents)
        noise = standardise(rng.choice(kinds)(size=(samples, 1)))[:, 0] * rng.lognormal(0, uneven)
        if family != "noise" and rng.random() < 0.5:  # pooled experiments, each pushing some genes
            noise += (rng.normal(0, 2, 10) * (rng.random(10) < 0.4))[conditions]
        shifts, chosen = (
            rng.normal(0, 0.7, parents),
            rng.choice(bends, parents, p=[0.35, 0.15, 0.2, 0.25, 0.05]),
        )

        def response(levels):
            if rescaled and parents:
                levels = standardise(levels.T).T
            if family == "nonlinear" and parents:
                bent = [
                    bend(x + shift) for bend, x, shift in zip(chosen, levels, shifts, strict=True)
                ]
                levels = 1.3 * standardise(np.transpose(bent)).T
            return weights @ levels + noise

        return response

    return mechanism


def distort(rng, values):
    """What measurement does to data: noise, shared factors, other scales, counting."""
    samples, genes = values.shape
    if rng.random() < 0.1 and values.min() >= 0:
        values = np.log(values + 0.02)
    values = standardise(values)
    if rng.random() < 0.2:
        values = values + rng.uniform(0, 0.7) * rng.random(genes) * rng.normal(size=values.shape)
    if rng.random() < 0.15:
        factors = rng.integers(1, 6)
        loadings = rng.normal(size=(factors, genes)) * (
            rng.random((factors, genes)) < rng.uniform(0.2, 1)
        )
        values = values + rng.uniform(0.1, 0.7) * rng.normal(size=(samples, factors)) @ loadings
    scale = rng.choice(["same", "ranks", "skewed", "counts"], p=[0.76, 0.05, 0.13, 0.06])
    if scale == "ranks":
        return normal_scores(values)
    if scale == "skewed":
        power = rng.uniform(0.05, 1.2, genes) * rng.choice([-1, 1], genes, p=[0.2, 0.8])
        return np.exp(power * standardise(values).clip(-6, 6)) / power
    if scale == "counts":
        depth = rng.normal(rng.uniform(-1.5, 4), 1, genes)
        return rng.poisson(np.exp(depth + standardise(values).clip(-6, 6))).astype(float)
    return values
