"""A causal graph of many blocks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from causalnb.analyses import Input, analysis
from causalnb.blocks.graph.edges import Edge, acyclic, rule_edges, unresolved, weigh_edges
from causalnb.blocks.graph.known import Known
from causalnb.blocks.graph.skeleton import MOSTLY_EXPLAINED, PairTest, find_skeleton
from causalnb.blocks.graph.tester import Left, Link
from causalnb.blocks.methods import CITATIONS, assumptions, methods
from causalnb.blocks.pair.options import (
    CONFIDENCE,
    METHOD,
    SHARED_OPTIONS,
    TESTING,
    block_names,
    load,
)
from causalnb.blocks.pair.verdict import describe, examine, p_text, scores_of
from causalnb.blocks.sample import MAX_BLOCKS, Cleaned
from causalnb.blocks.score import DirectionScore
from causalnb.errors import InputError
from causalnb.options import SEED, Option, Options
from causalnb.results.base import Record
from causalnb.results.direction import Direction
from causalnb.results.edges import OVERRULED, edge_table
from causalnb.results.graph import CausalGraph
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.scope import running_on
from causalnb.runtime.tasks import run_tasks
from causalnb.tables.knowledge import as_knowledge, constraints
from causalnb.tables.steps import Dropped

_WORTH_THREADS = 10_000  # values in a block; with fewer, threads only wait for each other
OPTIONS = Options(
    METHOD,
    Option(
        "fdr",
        0.05,
        "The share of links that may be due to chance (the false discovery rate). A lower "
        "value gives fewer, surer links.",
        float,
        low=0,
        high=1,
        when=TESTING,
    ),
    replace(CONFIDENCE, default=0.8),  # here the chance also covers the link being direct
    *SHARED_OPTIONS,
    Option(
        "threshold",
        0.1,
        "An edge is kept if the scores of its two directions differ by more than this, on average.",
        float,
        low=0,
        high=1,
        when={"method": ("drbm",)},
    ),
)
Removed = dict[Link, tuple[str, float]]  # the reason and the p-value
Analysed = tuple[list[Edge], dict[Link, Direction], Removed, dict[Link, Left]]
_LEFT = ("left", "left_low", "left_high")
_OF_BLOCKS = ("columns", "n", "ground", *_LEFT, "possibly_indirect")  # columns of the edges


@analysis(
    purpose="A graph of several blocks.",
    inputs=(Input("blocks", "Blocks", "blocks"),),
    options=OPTIONS,
    methods=partial(methods, graph=True),
    assumptions=assumptions,
    citations=CITATIONS,
)
def block_graph(
    blocks: Mapping[str, Any],
    *,
    method: str = "auto",
    covariates: Any = None,
    subjects: Any = None,
    knowledge: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    **options: Any,
) -> CausalGraph:
    """Ask what drives what among several blocks of variables.

    Parameters
    ----------
    blocks
        Tables or paths by name, with samples in rows. They are joined on their sample IDs.
    method
        "auto" removes independent and indirect pairs, and orients the rest where the evidence
        allows, without cycles. "drbm" is Algorithm 1 of Sokolovska et al. 2019, which judges
        every pair on its own. The others orient auto's links by a single published rule.
    covariates, subjects
        As for `direction`.
    knowledge
        Required and forbidden arrows, tiers and roots: a `Knowledge`, a dict or text.

    >>> cohort = cn.datasets.cohort(200)
    >>> graph = cn.block_graph(cohort.blocks, knowledge="roots: food, activity")
    >>> graph.neighbourhood("food")[["source", "target"]].to_numpy().tolist()
    [['food', 'nutrients']]
    """
    if not isinstance(blocks, Mapping) or not 2 <= len(blocks) <= MAX_BLOCKS:
        raise InputError(
            f"blocks must be a dict of 2 to {MAX_BLOCKS} named tables, such as "
            "{'diet': diet, 'gut': gut}; for many single variables, use gene_network"
        )
    tables = dict(sorted(zip(block_names(blocks), blocks.values(), strict=True)))
    names = list(tables)
    chosen, seed = OPTIONS.resolve({"method": method, **options}), SEED.check(seed)
    known = Known(constraints(knowledge, names), names)
    with running_on(n_jobs, client), one_blas_thread():
        cleaned = load(tables, covariates, subjects, chosen)
        analyse = _every_pair if chosen["method"] == "drbm" else _direct_links
        small = max(block.values.size for block in cleaned.blocks.values()) < _WORTH_THREADS
        with running_on(n_jobs or (1 if small and chosen["method"] == "auto" else None)):
            found = analyse(cleaned, known, chosen, seed)
    if knowledge is not None:
        chosen = chosen | {"knowledge": as_knowledge(knowledge)}
    return _result(cleaned, found, known, chosen, seed)


def _judge(
    cleaned: Cleaned, links: list[Link], options: dict[str, Any], seed: int
) -> tuple[dict[Link, DirectionScore], dict[Link, Direction]]:
    """Each link on its own, as `direction` sees it."""
    pairs = run_tasks(examine, links, cleaned, label="links")
    scores = dict(zip(links, scores_of(pairs, options, seed), strict=True))
    notes: list[Any] = [
        *cleaned.notes,
        "This is the pair on its own; the graph also uses the other blocks.",
    ]
    deciding = options | {"alpha": options.get("fdr", 1)}
    described = {}
    for link, pair in zip(links, pairs, strict=True):
        record = Record.of(
            "direction",
            options,
            seed,
            pair.sample.n,
            pair.sample.dropped,
            [*notes, *pair.sample.steps],
        )
        described[link] = describe(pair, scores[link], deciding, record)
    return scores, described


def _every_pair(cleaned: Cleaned, known: Known, options: dict[str, Any], seed: int) -> Analysed:
    scores, pairs = _judge(cleaned, list(combinations(known.names, 2)), options, seed)
    removed = {}
    for link, score in scores.items():
        if known.excludes(link):
            removed[link] = "ruled out by knowledge", nan
        elif (score.strength or 0) <= options["threshold"] and not known.requires(link):
            removed[link] = f"its strength, {score.strength:.3f}, is under the threshold", nan
    kept = {link: score for link, score in scores.items() if link not in removed}
    return rule_edges(kept, known, "drbm"), pairs, removed, {}


def _direct_links(cleaned: Cleaned, known: Known, options: dict[str, Any], seed: int) -> Analysed:
    tests = find_skeleton(cleaned, options["fdr"])
    restored = unresolved(tests, known.names)
    removed = {}
    for link, test in tests.items():
        if not (test.direct or link in restored or known.requires(link)):
            removed[link] = _why_unlinked(test), test.p_value
        elif known.excludes(link):
            removed[link] = OVERRULED, test.p_value
    scores, pairs = _judge(cleaned, [link for link in tests if link not in removed], options, seed)
    if options["method"] == "auto":
        edges = weigh_edges(cleaned, tests, scores, known, options["confidence"], seed)
    else:
        edges = acyclic(rule_edges(scores, known, options["method"]), known, 1)
    return edges, pairs, removed, {link: t.left for link, t in tests.items() if t.dependent}


def _why_unlinked(test: PairTest) -> str:
    if test.dependent:
        # Not significant is not zero.
        doubt = "possibly " * (test.left.high > 2 * MOSTLY_EXPLAINED)
        return f"{doubt}explained by {', '.join(test.given)}"
    return f"no evidence of dependence ({p_text(test.marginal)})"


def _edge_row(edge: Edge, pair: Direction, left: Left) -> dict[str, Any]:
    ends = (edge.source, edge.target) if edge.directed else (pair.x, pair.y)
    way = 1 if ends[0] == pair.x else -1
    carrying = [" ~ ".join(map(str, (a, b)[::way])) for a, b, *_ in pair.columns.to_numpy()[:3]]
    return {
        "source": ends[0],
        "target": ends[1],
        "directed": edge.directed,
        "strength": pair.strength,
        "confidence": edge.confidence if edge.directed else nan,
        "stability": edge.stability,
        "evidence": edge.evidence,
        "columns": "; ".join(carrying),
        "n": pair.n,
        "ground": edge.ground if edge.directed else "",
        **dict(zip(_LEFT, left, strict=True)),
        "possibly_indirect": edge.possibly_indirect,
    }


def _scores(
    edges: list[Edge], pairs: dict[Link, Direction], removed: Removed, known: Known
) -> pd.DataFrame:
    """Links by their chance or strength; far below them, the removed pairs by their p-values."""
    scores = {}
    for link, (_, p_value) in removed.items():
        scores[link] = scores[link[::-1]] = 0.0 if isnan(p_value) else 0.01 * (1 - p_value)
    for edge in edges:
        a, b = edge.source, edge.target
        if isnan(edge.confidence):
            strength = pairs[edge.link].strength
            scores[a, b], scores[b, a] = strength, strength * (0.5 if edge.directed else 1)
        else:
            scores[a, b] = edge.confidence
            scores[b, a] = max(edge.exists - edge.confidence, 0)
    scores |= dict.fromkeys(known.forbidden, 0.0)
    values = np.array([[scores.get((a, b), 0.0) for b in known.names] for a in known.names])
    return pd.DataFrame(values, known.names, known.names)


def _result(
    cleaned: Cleaned, found: Analysed, known: Known, options: dict[str, Any], seed: int
) -> CausalGraph:
    (edges, pairs, removed, left), unknown = found, Left(nan, nan, nan)
    rows = [_edge_row(edge, pairs[edge.link], left.get(edge.link, unknown)) for edge in edges]
    rows.sort(key=lambda row: (not row["directed"], row["source"], row["target"]))
    table = edge_table(rows or {name: [] for name in _OF_BLOCKS})
    gone = pd.DataFrame(
        [(*link, *why, *left.get(link, unknown)) for link, why in removed.items()],
        columns=["source", "target", "reason", "p_value", *_LEFT],
    )
    dropped = cleaned.dropped(known.names)
    dropped += [Dropped(*row) for pair in pairs.values() for row in pair.dropped.to_numpy()]
    used = np.sum([cleaned.usable_rows([name]) for name in known.names], axis=0) >= 2
    steps = [step for pair in pairs.values() for step in pair.record.steps]
    notes = cleaned.notes
    notes += {(s.kind, s.facts.get("table")): s for s in steps if s not in notes}.values()
    record = Record.of("block_graph", options, seed, used.sum(), dropped, notes)
    why_empty = "no pair of blocks shows evidence of dependence"
    if not gone["reason"].str.startswith("no evidence").all():
        why_empty = "every pair is too weak or ruled out; see `removed`"
    scores = _scores(edges, pairs, removed, known)
    linked = tuple(pairs.values())
    limits: dict[str, Any] = {"knowledge": options.get("knowledge"), "node_kind": "block"}
    return CausalGraph(record, table, scores, gone, linked, why_empty, **limits)
