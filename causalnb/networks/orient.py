"""Giving directions to the edges of a known skeleton."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from causalnb.analyses import Input, analysis
from causalnb.measures.estimators import Estimator
from causalnb.measures.information import estimator_choice
from causalnb.networks.default import estimate as default
from causalnb.networks.default.decide import decide
from causalnb.networks.genes import (
    Genes,
    check_names,
    estimator_of,
    load_genes,
)
from causalnb.networks.links import Links, score_table
from causalnb.networks.methods import CITATIONS, assumptions, methods
from causalnb.networks.options import RESAMPLES, confidence_option, olsen_options
from causalnb.networks.published.olsen import ORDERS, orient_colliders
from causalnb.networks.stability import Network, as_graph
from causalnb.options import SEED, Option, Options
from causalnb.results.edges import edge_table
from causalnb.results.graph import CausalGraph
from causalnb.results.pairs import Pairs, as_pairs
from causalnb.runtime.scope import running_on
from causalnb.runtime.stages import stage
from causalnb.tables.gather import READING

OPTIONS = Options(
    Option(
        "order",
        "auto",
        "How links get their direction. auto is the recommended way. The others follow "
        "Olsen et al. 2009, and take triples of genes at random (rand), the clearest first "
        "(max), or gene by gene, starting with the one whose triples are clearest on "
        "average (avg).",
        choices=("auto", *ORDERS),
    ),
    confidence_option({"order": ("auto",)}),
    *olsen_options({"order": ORDERS}),
    RESAMPLES,
    *READING,
)


@analysis(
    purpose="Directions for known links.",
    inputs=(Input("expression", "Expression"), Input("skeleton", "Skeleton", "graph")),
    options=OPTIONS,
    methods=partial(methods, given=True),
    assumptions=partial(assumptions, given=True),
    citations=CITATIONS,
)
def orient(
    expression: Any,
    skeleton: Any,
    *,
    regulators: Any = None,
    knowledge: Any = None,
    covariates: Any = None,
    subjects: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    **options: Any,
) -> CausalGraph:
    """Orient the edges of `skeleton` from `expression`. Edges without evidence stay undirected.

    Parameters
    ----------
    expression
        A table with a row per sample and a column per gene.
    skeleton
        A networkx graph, edge table, adjacency matrix, CausalGraph or path. Its own directions
        are ignored; pass those that you trust as `knowledge`.
    regulators
        The only genes that may be sources.
    knowledge
        Required and forbidden arrows, tiers and roots; see `Knowledge`.
    covariates
        A table, or names of columns, to take out of every gene first.
    subjects
        For replicates or repeated measures, whom each row belongs to: a Series, or a column.

    Examples
    --------
    >>> x, y, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> table = pd.DataFrame({"x": x, "y": y, "z": x + y + noise})
    >>> graph = orient(table, [("x", "z"), ("z", "y")], order="avg")
    >>> graph.edges["target"].tolist(), graph.edges["evidence"][0][:28]
    (['z', 'z'], 'Both x and y are linked to z')
    """
    settled, seed = OPTIONS.resolve(options), SEED.check(seed)

    def needed(samples: int, genes: int, sources: int) -> float:
        return default.bytes_needed(samples, genes, sources)

    # A bare matrix has no names of its own: it takes those of the columns.
    pairs = None if hasattr(skeleton, "dtype") else as_pairs(skeleton, "skeleton")
    with running_on(n_jobs, client):
        named = () if pairs is None else pairs.nodes
        genes = load_genes(
            expression, regulators, knowledge, covariates, subjects, settled, needed, named
        )
        pairs = pairs or as_pairs(skeleton, "skeleton", genes.columns)
        _check_skeleton(pairs, genes.columns)
        graph = as_graph("orient", _orient, genes, settled, seed, pairs)
    return replace(graph, skeleton_given=True)


@stage
def _check_skeleton(pairs: Pairs, columns: pd.Index) -> None:
    linked = pairs.nodes[np.union1d(pairs.low, pairs.high)]
    check_names(linked, columns, "skeleton")


def _orient(genes: Genes, settled: Mapping[str, Any], seed: int, pairs: Pairs) -> Network:
    links, notes = _given_links(genes, pairs)
    if not len(links):
        scores = score_table(genes, np.zeros((len(genes), genes.regulators), np.float32))
        return Network(
            edge_table([]), scores, notes, "the skeleton has no edge between usable genes"
        )
    if settled["order"] == "auto":
        beliefs = default.estimate(genes, links, seed)
        edges, scores, more, *_ = decide(genes, beliefs, settled["confidence"], given=True)
    else:
        estimator = estimator_of(genes, *estimator_choice(settled))
        how = _information(links, estimator), settled["order"], settled["theta"], seed
        edges, arrows, more = orient_colliders(genes, links, estimator, *how)
        scores = _scores(genes, links, arrows | links.settled)
    return Network(edges, scores, (*notes, *more), "knowledge rules out every edge")


def _scores(genes: Genes, links: Links, arrows: np.ndarray) -> pd.DataFrame:
    """1 for an arrow, 1/2 for either way of a link, 1/4 against an arrow."""
    matrix, allowed = np.zeros((len(genes), genes.regulators), np.float32), ~links.barred
    chance = np.where(arrows, 1, np.where(arrows[links.twin], 0.25, 0.5))
    matrix[links.at[allowed], links.other[allowed]] = chance[allowed]
    return score_table(genes, matrix)


@stage
def _given_links(genes: Genes, pairs: Pairs) -> tuple[Links, tuple[str, ...]]:
    position = pd.Index(genes.names).get_indexer(pairs.nodes)
    a, b = position[pairs.low], position[pairs.high]
    usable = (a >= 0) & (b >= 0)
    links = Links.of(genes, a[usable], b[usable])
    lost = {
        "touch a dropped column": np.sum(~usable),
        "are ruled out both ways": np.sum(links.barred & links.barred[links.twin]) // 2,
    }
    notes = (f"{n:,} edges of the skeleton {why} and are left out." for why, n in lost.items() if n)
    return links, tuple(notes)


@stage
def _information(links: Links, estimator: Estimator) -> np.ndarray:
    first = links.other < links.at
    strength = np.zeros(len(links))
    strength[first] = np.maximum(estimator.mutual(links.at[first], links.other[first])[0], 0)
    return np.asarray(strength + strength[links.twin])
