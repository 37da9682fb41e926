"""Whether a sparse graph among the measured genes explains their correlations.

Colliders orient edges only if no hidden driver is at work. A batch, a cell type or an unmeasured
regulator leaves correlations that the graph does not imply, and so gives itself away.
"""

from typing import NamedTuple

import numpy as np

from causalnb.kernels.orders import RIDGE, implied
from causalnb.networks.default.search import Dags, rank_within
from causalnb.networks.default.signal import Signal, principal_axes
from causalnb.networks.genes import Genes
from causalnb.networks.links import Links, components
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import run_tasks, spans

_BLOCK = 256
_MOST_MISFIT = 0.06  # root mean square, over all correlations and beyond what sampling explains
_MOST_MISFITTED = 0.2  # the share of genes with a correlation that the graph clearly misses
_CLEAR_LEAD = 3.0  # over hidden drivers, in log-likelihood per edge
_HIDDEN = 0.02  # the least share of a root's variance that hidden drivers leave
_DOMINANT = 0.02  # of a sample's total
_DRIVERS = (1, 2, 3, 5, 8, 13)


class Fit(NamedTuple):
    """How far the graph can be believed."""

    overall: bool  # it reproduces the table's correlations
    explained: np.ndarray  # genes in a part of it that hidden drivers do not explain as well


def fit_of(genes: Genes, signal: Signal, links: Links, dags: Dags) -> Fit:
    """Compare the last sampled DAG with all correlations, and its parts with hidden drivers."""
    size, n = len(genes), signal.samples
    parents, weights, left = _regressions(signal, links, dags.chosen)
    dag = dags.order, parents, weights, left
    found = run_tasks(_distances, spans(size, _BLOCK), signal, dag, local=True)
    squares, worst = (np.concatenate(each) for each in zip(*found, strict=True))
    misfitted = worst > max(np.sqrt((2 * np.log(size) + 6) / n), 2 * _MOST_MISFIT)
    misfit = squares.sum() / (size * (size - 1)) - 1 / n
    if misfit > _MOST_MISFIT**2 or misfitted.mean() > _MOST_MISFITTED:
        return Fit(False, np.zeros(size, bool))
    sources, targets = links.other[dags.chosen], links.at[dags.chosen]
    part, explained, leads = components(size, sources, targets), ~misfitted, 0.0
    for each in np.flatnonzero(np.bincount(part) > 3):
        check_cancelled()
        members, edges = part == each, part[targets] == each
        lead = _lead_over_drivers(signal, members, left[members])
        leads += lead
        # Few genes leave little room for a lead. Nor does a star, so a list need only hold its own.
        listed = np.mean((sources[edges] < genes.regulators) != (targets[edges] < genes.regulators))
        needed = 0 if listed > 0.9 else min(_CLEAR_LEAD, members.sum() / 6)
        explained[members] &= lead > needed * edges.sum()
    overall = leads >= -_CLEAR_LEAD * len(sources)
    # Where hidden drivers rule most of the graph, its small parts are no more to be trusted.
    mostly = 2 * explained[targets].sum() >= len(targets)
    return Fit(bool(overall), explained & overall & mostly & ~dominant(genes.values).any())


def dominant(values: np.ndarray) -> np.ndarray:
    """If samples were scaled to one total, logged or not, the genes that weigh on it. Such a
    gene pushes down all others, which looks like regulation."""
    some = np.nan_to_num(values[:: 1 + len(values) // 200])
    logged = [np.expm1(some * base) for base in (1, np.log(2))] if np.abs(some).max() < 50 else []
    for amounts in (some, *logged):
        totals = amounts.sum(axis=1)
        usual = np.median(totals)
        if amounts.min() >= 0 and np.median(np.abs(totals - usual)) < 1e-3 * usual:
            return np.asarray(amounts.mean(axis=0) > _DOMINANT * usual)
    return np.zeros(values.shape[1], bool)


def _lead_over_drivers(signal: Signal, members: np.ndarray, left: np.ndarray) -> float:
    """The graph's log-likelihood for these genes, less that of the best factor analysis, which
    pays 1 for each loading as in Akaike's criterion."""
    size, n = len(left), signal.samples
    scores = signal.scores[members].astype(float) / np.sqrt(signal.scores.shape[1])
    counts = [k for k in _DRIVERS if size + k <= max(size - k, 0) ** 2 and k <= max(1, n / 4)]
    # A driver that coincides with a root of the graph is not hidden.
    least = np.where(left > 0.999, _HIDDEN, 1e-4)
    with one_blas_thread():
        start = principal_axes(scores, counts[-1])
        if 2 * size < scores.shape[1]:  # a square root of the correlations will do
            scores = np.linalg.cholesky(scores @ scores.T + RIDGE * np.eye(size))
        best = max(
            n * _factor_fit(scores, 0.9 * start[:, :k], least) - size * k + k * (k - 1) / 2
            for k in counts
        )
    return float(-n / 2 * np.log(left).sum() - best)


def _factor_fit(scores: np.ndarray, loadings: np.ndarray, least: np.ndarray) -> float:
    """The log-likelihood per sample that factors gain over independence, fitted by EM."""
    unique, identity = np.maximum(1 - np.sum(loadings**2, axis=1), least), np.eye(loadings.shape[1])
    for _ in range(40):
        scaled = loadings / unique[:, None]
        doubt = np.linalg.inv(identity + loadings.T @ scaled)
        factors = doubt @ (scaled.T @ scores)
        shared = scores @ factors.T
        volume = np.log(unique).sum() - np.linalg.slogdet(doubt)[1]
        fit = -(volume + np.sum(1 / unique - 1) - np.sum(scaled * shared)) / 2
        loadings = shared @ np.linalg.inv(doubt + factors @ factors.T)
        unique = np.maximum(1 - np.sum(loadings * shared, axis=1), least)
    return float(fit)


def _regressions(signal: Signal, links: Links, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each gene's parents, their weights, and the variance that they leave."""
    size, halves = len(signal.scores), np.flatnonzero(chosen)
    at, slot = links.at[halves], rank_within(links, chosen)[halves]
    width = slot.max(initial=0) + 1
    parents, used = np.zeros((size, width), np.int64), np.zeros((size, width), bool)
    parents[at, slot], used[at, slot] = links.other[halves], True
    among = signal.gram[parents[:, :, None], parents[:, None]] * (used[:, :, None] & used[:, None])
    own = np.take_along_axis(signal.gram, parents, axis=1) * used
    weights = np.linalg.solve(among + RIDGE * np.eye(width), own[:, :, None])[:, :, 0]
    left = np.maximum(1 - np.sum(weights * own, axis=1), RIDGE)
    return parents, weights.astype(np.float32), left.astype(np.float32)


def _distances(
    span: tuple[int, int],
    signal: Signal,
    dag: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    scores, columns = signal.scores, slice(*span)
    if span[1] <= signal.gram.shape[1]:
        observed = signal.gram[:, columns]
    else:
        observed = scores @ scores[columns].T / scores.shape[1]
    distance = np.abs(observed - implied(*dag, *span))
    np.fill_diagonal(distance[columns], 0)
    return np.einsum("ij,ij->j", distance, distance), distance.max(axis=0)
