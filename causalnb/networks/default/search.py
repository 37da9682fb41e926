"""Averaging over sparse linear DAGs, by sampling the order of the genes.

This is the part of the default that uses colliders and their consequences: an order that fits
with few edges is one that respects them.
"""

from typing import NamedTuple

import numpy as np

from causalnb.kernels.orders import regress, scratch, sweep
from causalnb.kernels.regulons import largest
from causalnb.networks.links import Links
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import run_tasks, spans

SLOTS = 20  # candidate parents of a gene
_TEMPERATURES = (6.0, 5.0, 4.0, 3.0, 2.5, 2.0, 1.5, 1.2, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)
_KEPT_SWEEPS = 5
_NOTABLE = 5.0  # a squared z below this cannot change a regression much


class Problem(NamedTuple):
    """The leading arguments of the kernel `sweep`, with each slot's cost in place of its factor."""

    gram: np.ndarray
    slots: np.ndarray
    costs: np.ndarray
    sizes: np.ndarray
    listed_starts: np.ndarray
    listed: np.ndarray


class Dags(NamedTuple):
    """Per half-edge, averages over the sampled DAGs; and the last of them."""

    arrow: np.ndarray  # the share of DAGs that have it
    earlier: np.ndarray  # the share in which its source comes first
    z2: np.ndarray  # its squared z, given the target's other parents
    order: np.ndarray  # of the genes in the last DAG
    chosen: np.ndarray  # whether the last DAG has the arrow


def most_parents(samples: int) -> int:
    """The most parents that a regression on so many samples takes."""
    return int(np.clip(samples // 6, 2, 12))


def z_squared(share: np.ndarray, samples: float) -> np.ndarray:
    """Twice the log-likelihood that explaining this share of the variance gains."""
    return np.asarray(-samples * np.log1p(-np.minimum(share, 0.9999)))


def blankets(gram: np.ndarray, samples: int, keep: int) -> tuple[np.ndarray, np.ndarray]:
    """Regress each gene on all regulators. Returns the `keep` regulators with the highest partial
    correlation and their squares, negated for those that the regression chose."""
    pieces = spans(len(gram), 1 + 10**6 // gram.shape[1])
    found = run_tasks(_blankets, pieces, gram, samples, keep, label="regressions", local=True)
    best, shares = zip(*found, strict=True)
    return np.vstack(best), np.vstack(shares)


def _blankets(
    rows: tuple[int, int], gram: np.ndarray, samples: int, keep: int
) -> tuple[np.ndarray, np.ndarray]:
    width, most = gram.shape[1], most_parents(samples)
    everyone, keys = np.arange(width, dtype=np.int32), np.zeros(len(gram))
    factor = np.full(width, np.exp(2 * (np.log(width) + 1.5) / samples))
    work, parents, *_ = scratch(width, width, most)
    shares = np.zeros((rows[1] - rows[0], width))
    for row, gene in enumerate(range(*rows)):
        keys[gene] = 1
        regress(gram, gene, everyone, factor, keys, 0.5, work, parents, shares[row])
        keys[gene] = shares[row, gene : gene + 1] = 0
    best = largest(np.abs(shares).astype(np.float32), keep)
    return best, np.take_along_axis(shares, best, axis=1)


def rank_within(links: Links, priority: np.ndarray) -> np.ndarray:
    """Each half-edge's place among those at its gene, from 0 for the highest priority (≥ 0)."""
    bits = (priority.astype(np.float32) + np.float32(0)).view(np.int32)
    rank = np.empty(len(links), np.int64)
    rank[np.argsort((links.at << 32) - bits, kind="stable")] = np.arange(len(links))
    return np.asarray(rank - links.starts[links.at])


def search(
    gram: np.ndarray,
    links: Links,
    priority: np.ndarray,
    costs: np.ndarray,
    samples: int,
    chains: int,
    seed: list[int],
) -> Dags:
    """Sample DAGs in which a gene's parents are among its SLOTS half-edges of highest priority.

    An arrow costs `costs` in log-likelihood.
    """
    genes, regulators = gram.shape
    # A pair that is forbidden both ways may still be dependent, so the search keeps it.
    open_ = (links.other < regulators) & (~links.barred | links.barred[links.twin])
    rank = rank_within(links, (1 + priority + 100 * links.required) * open_)
    halves = np.flatnonzero(open_ & (rank < SLOTS))
    at, slot, sources = links.at[halves], rank[halves], links.other[halves]
    slots, cost = np.zeros((genes, SLOTS), np.int32), np.zeros((genes, SLOTS))
    slots[at, slot], cost[at, slot] = sources, np.where(links.required, -20, costs)[halves]
    movable = np.flatnonzero(at < regulators)
    movable = movable[np.argsort(sources[movable], kind="stable")]
    listed = sources[movable].searchsorted(np.arange(regulators + 1)), (at * SLOTS + slot)[movable]
    problem = Problem(gram, slots, cost, np.bincount(at, minlength=genes), *listed)
    seeds = [[*seed, chain] for chain in range(chains)]
    found = run_tasks(_chain, seeds, problem, samples, label="orders", local=len(gram) > 5000)
    totals, keys, last = zip(*found, strict=True)
    means, chosen = np.zeros((3, len(links)), np.float32), np.zeros(len(links), bool)
    means[:, halves], chosen[halves] = np.mean(totals, axis=0)[:, at, slot], last[0][at, slot]
    return Dags(means[0], means[1], means[2], np.argsort(keys[0], kind="stable"), chosen)


def _chain(seed: list[int], problem: Problem, samples: int) -> tuple[np.ndarray, ...]:
    rng, (genes, regulators) = np.random.default_rng(seed), problem.gram.shape
    keys = np.concatenate([rng.random(regulators), np.full(genes - regulators, 1.5)])
    problem = problem._replace(costs=np.exp(2 * problem.costs / samples))
    state = keys, np.full(genes, np.nan), np.zeros(problem.slots.shape)
    room = scratch(regulators, problem.slots.shape[1], most_parents(samples))
    totals = np.zeros((3, *problem.slots.shape), np.float32)
    for step, temperature in enumerate(_TEMPERATURES):
        check_cancelled()
        weight, draws = samples / 2 / temperature, rng.random((regulators, 2))
        sweep(*problem, weight, _NOTABLE / samples, draws, *state, *room)
        if step >= len(_TEMPERATURES) - _KEPT_SWEEPS:
            shares = state[2].astype(np.float32)
            z2 = z_squared(np.abs(shares), samples)
            totals += [shares < 0, keys[problem.slots] < keys[:, None], z2]
    return totals / _KEPT_SWEEPS, keys, state[2] < 0
