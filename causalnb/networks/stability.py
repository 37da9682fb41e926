"""Running a method, again on subsamples if asked, and wrapping what it finds."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.networks.genes import Genes
from causalnb.results.base import Record
from causalnb.results.graph import CausalGraph
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.resampling import resamples
from causalnb.tables.steps import Step


class Network(NamedTuple):
    """What a method returns."""

    edges: pd.DataFrame
    scores: pd.DataFrame
    notes: tuple[str | Step, ...]
    why_empty: str
    extras: Mapping[str, Any] = {}  # further fields of the result


def as_graph(
    analysis: str,
    method: Callable[..., Network],
    genes: Genes,
    settled: Mapping[str, Any],
    seed: int,
    *more: Any,
) -> CausalGraph:
    """The result of ``method(genes, settled, seed, *more)``, with the stability of its edges."""
    seen: Counter[Any] = Counter()
    runs = range(settled["resamples"])
    # Large reruns come first and one at a time, so that only one matrix of scores is alive.
    for start, stop in spans(len(runs), len(runs) if len(genes) <= 2000 else 1):
        for arcs in run_tasks(
            _rerun, runs[start:stop], method, genes, settled, seed, more, label="resamples"
        ):
            seen.update(arcs)
    edges, scores, notes, why_empty, extras = method(genes, settled, seed, *more)
    if runs:
        edges = edges.assign(stability=[seen[key] / len(runs) for key in _keys(edges)]).astype(
            {"stability": float}
        )
    record = Record.of(
        analysis, settled, seed, genes.samples, genes.dropped, (*genes.notes, *notes)
    )
    limits: dict[str, Any] = {
        "regulators": (*genes.labels[: genes.regulators],)
        if genes.regulators < len(genes)
        else None,
        "knowledge": genes.said if genes.said.names else None,
    }
    return CausalGraph(record, edges, scores, why_empty=why_empty, **limits, **extras)


def _keys(edges: pd.DataFrame) -> list[Any]:
    """An arrow as an ordered pair, and a link as an unordered one."""
    ends = zip(edges["source"], edges["target"], edges["directed"], strict=True)
    return [(a, b) if directed else frozenset((a, b)) for a, b, directed in ends]


def _rerun(
    run: int,
    method: Callable[..., Network],
    genes: Genes,
    settled: Mapping[str, Any],
    seed: int,
    more: tuple[Any, ...],
) -> set[Any]:
    rng = np.random.default_rng([seed, 3])
    rows = resamples(genes.samples, genes.subjects, settled["resamples"], genes.samples, rng)[run]
    keys = _keys(method(genes.on(np.sort(rows)), settled, seed + run + 1, *more).edges)
    return {*keys, *map(frozenset, keys)}
