"""Random directed graphs, and what the gene simulators share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.options import SEED, Option
from causalnb.results.pairs import as_pairs
from causalnb.runtime.memory import require_memory

if TYPE_CHECKING:
    import networkx as nx

MAX_GENES = 100_000
_LOOP_PASSES = 25

#: From a gene's number of parents to its response: parents' levels (a row each) → its level.
Mechanism = Callable[[int], Callable[[np.ndarray], np.ndarray]]


class GeneData(NamedTuple):
    """Expression, with samples in rows, and the directed graph behind it."""

    expression: pd.DataFrame
    truth: "nx.DiGraph"


def within(name: str, value: Any, low: float, high: float) -> Any:
    """`value`, if it is a number of the type of `low` and in the range; else an InputError."""
    return Option(name, low, "", type(low), low=low, high=high).check(value)


def generator(seed: int, purpose: int) -> np.random.Generator:
    """Random numbers that differ between a graph and its data, though the seed is the same."""
    return np.random.default_rng([SEED.check(seed), purpose])


def random_graph(genes: int = 100, *, degree: float = 3.0, seed: int = 0) -> "nx.DiGraph":
    """A DAG in which every pair is equally likely to be linked, so that it has no hubs."""
    genes = within("genes", genes, 2, MAX_GENES)
    pairs = genes * (genes - 1) // 2
    edges = min(pairs, round(genes * within("degree", degree, 0.0, 100) / 2))
    rng = generator(seed, 0)
    chosen = rng.choice(pairs, edges, replace=False)
    later = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(int)
    return _labelled(genes, list(zip(chosen - later * (later - 1) // 2, later, strict=True)), rng)


def hub_graph(
    genes: int = 300,
    *,
    degree: float = 4.0,
    regulators: float = 0.1,
    skew: float = 1.0,
    feedback: float = 0.05,
    clustering: float = 0.4,
    seed: int = 0,
) -> "nx.DiGraph":
    """A graph like a transcriptional network: a few regulators, some with very many targets.

    Parameters
    ----------
    degree
        The mean number of edges at a gene, roughly; at least 2.
    regulators
        The share of the genes that can have targets.
    skew
        The k-th regulator attracts targets in proportion to ``k ** -skew``.
    feedback
        The chance that an edge against the hierarchy of regulators is kept, which makes cycles.
    clustering
        The chance that a further parent is a parent or a partner of one already chosen.
    """
    genes = within("genes", genes, 2, MAX_GENES)
    count = max(1, round(genes * within("regulators", regulators, 0.0, 1)))
    stop = 2 / within("degree", degree, 2.0, 100)
    feedback, clustering = (
        within("feedback", feedback, 0.0, 1),
        within("clustering", clustering, 0.0, 1),
    )
    rng = generator(seed, 1)
    # Large regulators tend to stand high in the hierarchy, but not always.
    size = np.argsort(np.argsort(np.arange(count) + rng.normal(0, count / 3, count))) + 1.0
    appeal = np.cumsum(size ** -within("skew", skew, 0.0, 5))
    related: list[list[int]] = [[] for _ in range(count)]
    edges = []
    for gene in range(genes):
        parents: list[int] = []
        for _ in range(rng.geometric(stop)):
            near = related[parents[0]] if parents and rng.random() < clustering else []
            parent = (
                near[rng.integers(len(near))]
                if near
                else int(appeal.searchsorted(rng.random() * appeal[-1]))
            )
            if parent not in (gene, *parents) and (parent < gene or rng.random() < feedback):
                parents.append(parent)
        if gene < count and rng.random() < 0.35:
            continue  # a regulator that only the environment drives
        for parent in parents:
            edges.append((parent, gene))
            related[parent] += [other for other in parents if other != parent]
            if gene < count:
                related[gene] += [parent] * 3
                related[parent].append(gene)
    return _labelled(genes, edges, rng)


def _labelled(genes: int, edges: list[Any], rng: np.random.Generator) -> "nx.DiGraph":
    """The graph under shuffled names, so that neither name nor position gives the order away."""
    import networkx as nx

    names = [f"G{number + 1:0{len(str(genes))}}" for number in rng.permutation(genes)]
    graph = nx.DiGraph()
    graph.add_nodes_from(sorted(names))
    graph.add_edges_from(sorted((names[source], names[target]) for source, target in edges))
    return graph


def as_digraph(graph: Any) -> "nx.DiGraph":
    """Any form of graph as a DiGraph with sorted names and no self-loops."""
    import networkx as nx

    pairs = as_pairs(graph, "graph")
    directed = nx.DiGraph()
    directed.add_nodes_from(pairs.nodes)
    directed.add_edges_from(sorted(zip(*(pairs.nodes[e] for e in pairs.arrows()), strict=True)))
    return directed


def steady_state(graph: "nx.DiGraph", samples: int, mechanism: Mechanism) -> np.ndarray:
    """Each gene's level in each sample, a row per gene. Feedback loops relax to a fixed point."""
    import networkx as nx

    samples = within("samples", samples, 2, 10_000_000)
    require_memory(40.0 * samples * len(graph), "this simulation", "ask for fewer samples or genes")
    numbered = nx.convert_node_labels_to_integers(graph)
    loops = nx.condensation(numbered)
    levels = np.full((len(graph), samples), 0.5)
    for loop in nx.topological_sort(loops):
        members = sorted(loops.nodes[loop]["members"])
        parents = [list(numbered.predecessors(gene)) for gene in members]
        responses = [mechanism(len(each)) for each in parents]
        step, passes = (1.0, 1) if len(members) == 1 else (0.6, _LOOP_PASSES)
        for _ in range(passes):
            for gene, inputs, response in zip(members, parents, responses, strict=True):
                levels[gene] += step * (response(levels[inputs]) - levels[gene])
    return levels


def gene_data(graph: "nx.DiGraph", levels: np.ndarray) -> GeneData:
    """Simulated `levels`, a row per gene, as a labelled table with its truth."""
    return GeneData(pd.DataFrame(levels.T, columns=list(graph), copy=False), graph)
