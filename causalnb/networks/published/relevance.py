"""A skeleton from mutual information: the first step of Olsen et al. 2009."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.measures.estimators import (
    Binned,
    Correlated,
    Estimator,
    information_matrix,
    matrix_type,
)
from causalnb.networks.genes import Genes, estimator_of
from causalnb.networks.links import Links, score_table
from causalnb.networks.published.skeletons import direct_pairs, extra_bytes, rescore
from causalnb.networks.significance import (
    correlation_p_values,
    pair_count,
    table_p_values,
)
from causalnb.runtime.memory import require_memory
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import spans
from causalnb.statistics.discoveries import discoveries

DIRECT_SHARE = 0.8
_MRNET_WORK, _MRNET_LEAST = 3e10, 200


class Skeleton(NamedTuple):
    """The edges that pass the cut, their scores by half-edge, and the scores of all pairs."""

    links: Links
    strength: np.ndarray
    scores: pd.DataFrame
    notes: tuple[str, ...]
    why_empty: str


def bytes_needed(method: str, eps: float | None, genes: int, regulators: int) -> float:
    """The memory that a skeleton takes."""
    size, extra = matrix_type(genes, regulators).itemsize, extra_bytes(method, eps)
    if method == "mrnet":
        lists = 12 * _most_selected(genes, regulators) / regulators
        extra = min(extra, lists + (size - 4) * regulators / genes)
    return (size + extra) * genes * regulators + size * genes**2 * (regulators < genes)


def _most_selected(genes: int, regulators: int) -> int:
    """MRNET's time is cubic, and its late choices score next to nothing: large runs stop early."""
    return min(regulators, max(_MRNET_LEAST, int(_MRNET_WORK / (genes * regulators))))


@stage
def infer_skeleton(
    genes: Genes,
    estimator: Estimator,
    method: str,
    eps: float | None,
    cut: float | None,
    alpha: float,
) -> Skeleton:
    """Score all pairs; keep those above `cut` that depend at false discovery rate `alpha`."""
    matrix = information_matrix(estimator, genes.regulators, weigh_gaps=True)
    np.maximum(matrix, 0, out=matrix)
    options: dict[str, Any] = {"eps": eps} if method == "aracne" else {}
    notes = []
    if method == "mrnet":
        options["most"] = _most_selected(*matrix.shape)
        if options["most"] < genes.regulators:
            notes.append(f"MRNET stopped at {options['most']:,} partners of each gene.")
    direct = direct_pairs(matrix) if cut is None and method != "aracne" else None
    rescore(matrix, method, np.arange(genes.regulators), **options)
    if direct is not None:
        sure = discoveries(_p_values(genes, estimator, *direct), pair_count(genes), alpha)
        cut = _cut_at_direct_share(matrix, matrix[direct][sure])
        notes.append(f"The cut is {cut:.3g}: above it, four edges in five look direct.")
    x, y = _above(matrix, cut or 0.0)
    dependent = discoveries(_p_values(genes, estimator, x, y), pair_count(genes), alpha)
    links = Links.of(genes, x[dependent], y[dependent])
    strength = matrix[np.maximum(links.at, links.other), np.minimum(links.at, links.other)]
    why_empty = f"no pair above the cut is dependent at a false discovery rate of {alpha:g}"
    if dependent.any():
        why_empty = "knowledge forbids every edge that was found"
    return Skeleton(
        links, strength.astype(float), score_table(genes, matrix), tuple(notes), why_empty
    )


def _cut_at_direct_share(matrix: np.ndarray, direct: np.ndarray) -> float:
    """The lowest cut above which DIRECT_SHARE of the pairs have one of the `direct` scores.

    A test of dependence cannot place the cut, since indirect pairs are dependent too.
    """
    levels = np.sort(direct[direct > 0])
    if not len(levels):
        return float(matrix.max())
    at_least = np.zeros(len(levels))
    for start, stop in spans(len(matrix), 256):
        part = np.tril(matrix[start:stop, :stop], start - 1)
        found = np.sort(part[part >= levels[0]])
        at_least += len(found) - found.searchsorted(levels)
    share = (len(levels) - levels.searchsorted(levels)) / at_least
    lowest = levels[np.argmax(share >= min(DIRECT_SHARE, share.max()))]
    return float(np.nextafter(lowest, 0, dtype=matrix.dtype))


def _above(matrix: np.ndarray, cut: float) -> tuple[np.ndarray, np.ndarray]:
    found, pieces = [], spans(len(matrix), 256)
    count = sum(np.count_nonzero(matrix[start:stop, :stop] > cut) for start, stop in pieces)
    require_memory(120.0 * count, f"testing {count:,} pairs above the cut", "raise cut")
    for start, stop in pieces:
        x, y = np.nonzero(matrix[start:stop, :stop] > cut)
        found.append(np.array([x + start, y], np.int32)[:, y < x + start])
    x, y = np.hstack(found)
    return x, y


def _p_values(genes: Genes, estimator: Estimator, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if isinstance(estimator, Binned) and not genes.covariates.size:
        return table_p_values(genes, estimator, x, y)
    # Bins of adjusted values can share the covariates' imprint; their correlation cannot.
    scored = (
        estimator_of(genes, "copula", None, None) if isinstance(estimator, Binned) else estimator
    )
    assert isinstance(scored, Correlated)
    return correlation_p_values(genes, scored, x, y)
