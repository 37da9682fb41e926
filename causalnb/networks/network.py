"""A directed gene network from expression, and from what else the study knows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from causalnb.analyses import Input, analysis
from causalnb.errors import InputError
from causalnb.measures.information import estimator_choice
from causalnb.networks.default import estimate as default
from causalnb.networks.default.decide import decide
from causalnb.networks.genes import Genes, estimator_of, load_genes
from causalnb.networks.methods import CITATIONS, assumptions, methods
from causalnb.networks.options import RESAMPLES, confidence_option, olsen_options
from causalnb.networks.published import relevance
from causalnb.networks.published.olsen import ORDERS, orient_colliders
from causalnb.networks.published.skeletons import EPS, METHODS
from causalnb.networks.stability import Network, as_graph
from causalnb.options import SEED, Option, Options
from causalnb.results.graph import CausalGraph
from causalnb.runtime.scope import running_on
from causalnb.tables.gather import READING

_PUBLISHED = {"method": METHODS}
OPTIONS = Options(
    Option(
        "method",
        "auto",
        "How links are found. auto is the recommended way, and gives each arrow a chance. "
        "aracne, clr, mrnet and mrnetb are published rules, whose links get their direction "
        "as in Olsen et al. 2009.",
        choices=("auto", *METHODS),
    ),
    confidence_option({"method": ("auto",)}),
    Option(
        "order",
        "avg",
        "Which triples of genes get their arrows first: at random (rand), the clearest "
        "first (max), or gene by gene, starting with the one whose triples are clearest on "
        "average (avg).",
        choices=ORDERS,
        when=_PUBLISHED,
    ),
    *olsen_options(_PUBLISHED),
    Option(
        "cut",
        None,
        "The score that a link must exceed to be kept. By default it is set so that four "
        "links in five look direct.",
        float,
        low=0.0,
        when=_PUBLISHED,
    ),
    Option(
        "alpha",
        0.05,
        "The share of links that may be due to chance (the false discovery rate).",
        float,
        low=1e-12,
        high=1.0,
        when=_PUBLISHED,
    ),
    replace(EPS, when={"method": ("aracne",)}),
    RESAMPLES,
    *READING,
)


@analysis(
    purpose="A network of genes.",
    inputs=(Input("expression", "Expression"),),
    options=OPTIONS,
    methods=methods,
    assumptions=assumptions,
    citations=CITATIONS,
)
def gene_network(
    expression: Any,
    *,
    regulators: Any = None,
    prior: Any = None,
    perturbed: Any = None,
    knowledge: Any = None,
    covariates: Any = None,
    subjects: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    **options: Any,
) -> CausalGraph:
    """Infer which genes regulate which. Edges whose direction is open stay undirected.

    Parameters
    ----------
    expression
        A table with a row per sample and a column per gene.
    regulators
        The only genes that may be sources, such as known transcription factors: names, or a file.
    prior
        A known network, such as RegulonDB or CollecTRI, in any form that a truth may have, with
        an optional column `sign`. It is evidence, not a constraint.
    perturbed
        For each sample the gene that was knocked out or induced, or nothing: a Series, or a column.
    knowledge
        Required and forbidden arrows, tiers and roots; see `Knowledge`.
    covariates
        A table, or names of columns, to take out of every gene first.
    subjects
        For replicates or repeated measures, whom each row belongs to: a Series, or a column.

    Examples
    --------
    >>> import causalnb as cn
    >>> expression, truth = cn.datasets.random_dag(100, 300)
    >>> print(cn.evaluate(gene_network(expression), truth)["f05"] > 0.9)
    True
    """
    settled, seed = OPTIONS.resolve(options), SEED.check(seed)
    if settled["method"] != "auto" and (prior is not None or perturbed is not None):
        name = "perturbed" if prior is None else "prior"
        raise InputError(f"{name} would be ignored here: it is for method='auto'")

    def needed(samples: int, genes: int, sources: int) -> float:
        if settled["method"] == "auto":
            return default.bytes_needed(samples, genes, sources)
        return relevance.bytes_needed(settled["method"], settled.get("eps"), genes, sources)

    with running_on(n_jobs, client):
        genes = load_genes(
            expression,
            regulators,
            knowledge,
            covariates,
            subjects,
            settled,
            needed,
            (),
            prior,
            perturbed,
        )
        return as_graph(
            "gene_network",
            _auto if settled["method"] == "auto" else _published,
            genes,
            settled,
            seed,
        )


def _auto(genes: Genes, settled: Mapping[str, Any], seed: int) -> Network:
    return decide(genes, default.estimate(genes, None, seed), settled["confidence"], given=False)


def _published(genes: Genes, settled: Mapping[str, Any], seed: int) -> Network:
    estimator = estimator_of(genes, *estimator_choice(settled))
    rule = settled["method"], settled.get("eps"), settled["cut"], settled["alpha"]
    links, strength, scores, notes, why_empty = relevance.infer_skeleton(genes, estimator, *rule)
    how = settled["order"], settled["theta"], seed
    edges, _, more = orient_colliders(genes, links, estimator, strength, *how)
    return Network(edges, scores, (*notes, *more), why_empty)
