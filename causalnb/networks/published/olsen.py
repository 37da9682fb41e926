"""Orienting a skeleton by interaction information (Olsen, Meyer and Bontempi 2009)."""

from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.kernels.triples import orient_in_order, unshielded
from causalnb.measures.estimators import Binned, Estimator, as_triples
from causalnb.networks import wording
from causalnb.networks.genes import Genes
from causalnb.networks.links import Links, known_evidence, report
from causalnb.results.edges import DESIGN, STRUCTURE
from causalnb.runtime.memory import require_memory
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import run_tasks, spans, stream_tasks
from causalnb.statistics.discoveries import discoveries
from causalnb.tables.steps import Step

ORDERS = ("rand", "max", "avg")
MAX_TRIPLES = 10**9
FALSE_COLLIDERS = 0.1
_BYTES_PER_TRIPLE = 44
_NULL_DRAWS = 2000, 20_000


class Triples(NamedTuple):
    """Unshielded triples X - Z - Y."""

    halves: np.ndarray  # the two half-edges at Z
    interaction: np.ndarray  # C(X, Y, Z), times the triple's share of complete rows


def orient_colliders(
    genes: Genes,
    links: Links,
    estimator: Estimator,
    strength: np.ndarray,
    order: str,
    theta: float | None,
    seed: int,
) -> tuple[pd.DataFrame, np.ndarray, tuple[Step, ...]]:
    """The edge table, the half-edges that are arrows, and what to note about the run."""
    triples, notes = all_triples(links, estimator), []
    if theta is None and len(triples.halves):
        theta = null_theta(links, estimator, triples, seed)
        notes.append(Step.of("theta", theta=float(f"{theta:.3g}")))
    triples = in_order(links, triples, order, seed if order == "rand" else 0)
    reason = np.full(len(links), -1)
    yielded = orient_in_order(*triples, theta or 0.0, links.twin, reason)
    evidence = np.full(len(links), wording.NO_COLLIDER, object)
    evidence[yielded | yielded[links.twin]] = wording.CONFLICT
    arrows = reason >= 0
    deciding, which = np.unique(reason[arrows], return_inverse=True)
    evidence[arrows] = _describe(genes, links, *(each[deciding] for each in triples))[which]
    known, drawn = known_evidence(genes, links), (arrows & ~links.barred) | links.settled
    evidence[links.settled] = known[links.settled]
    ground = np.where(links.settled, DESIGN, np.where(drawn, STRUCTURE, "")).astype(object)
    edges = report(genes, links, drawn, strength=strength, evidence=evidence, ground=ground)
    return edges, arrows, tuple(notes)


def _describe(genes: Genes, links: Links, halves: np.ndarray, values: np.ndarray) -> np.ndarray:
    (x, y), z = genes.names[links.other[halves.T]], genes.names[links.at[halves[:, 0]]]
    rows = zip(map(wording.collider, x, z, y), values.tolist(), strict=True)
    return np.array([f"{why} Their interaction information is {c:.3g}." for why, c in rows], object)


@stage
def all_triples(links: Links, estimator: Estimator) -> Triples:
    """Every unshielded triple that knowledge allows to be a collider, each computed once."""
    firsts = np.flatnonzero(~links.barred)
    later = firsts.searchsorted(links.starts[links.at[firsts] + 1]) - np.arange(len(firsts)) - 1
    total = int(later.sum())
    job, advice = f"orienting up to {total:,} triples", "use a sparser skeleton or fewer genes"
    if total > MAX_TRIPLES:
        raise InputError(f"{job} is past the limit of {MAX_TRIPLES:,}; {advice}")
    require_memory(_BYTES_PER_TRIPLE * total, job, advice)
    before = np.concatenate([[0], later.cumsum()])
    cuts = np.unique(
        [*before.searchsorted(np.arange(0, total, estimator.triples_per_task)), len(firsts)]
    )
    pieces = [(firsts[a:b], int(before[b] - before[a])) for a, b in pairwise(cuts)]
    halves, values = np.empty((total, 2), np.int32), np.full(total, np.nan, np.float32)
    with closing(stream_tasks(_measure, pieces, links, estimator, label="triples")) as finished:
        for position, (pairs, interaction) in finished:
            start = before[cuts[position]]
            halves[start : start + len(pairs)], values[start : start + len(pairs)] = (
                pairs,
                interaction,
            )
    found = np.flatnonzero(~np.isnan(values))
    return Triples(halves.take(found, axis=0), values[found])


def _measure(
    piece: tuple[np.ndarray, int], links: Links, estimator: Estimator
) -> tuple[np.ndarray, np.ndarray]:
    pairs = unshielded(links.starts, links.at, links.other, ~links.barred, *piece)
    return pairs, _weighted(*estimator.interaction(_members(links, pairs)), estimator)


def _members(links: Links, halves: np.ndarray) -> np.ndarray:
    return as_triples(links.at[halves[:, 0]], *links.other[halves.T])


def _weighted(values: np.ndarray, used: np.ndarray, estimator: Estimator) -> np.ndarray:
    # Chance and bias grow as 1 / n, so unweighted gaps would look like colliders.
    return np.asarray(values * (used / estimator.shape[1]), np.float32)


@stage
def null_theta(links: Links, estimator: Estimator, triples: Triples, seed: int) -> float:
    """The highest theta at which chance explains at most FALSE_COLLIDERS of the triples below."""
    total, values = len(triples.halves), np.sort(triples.interaction[triples.interaction < 0])
    if isinstance(estimator, Binned):
        pieces = spans(int(np.clip(total, *_NULL_DRAWS)), 1 + 10**6 // estimator.shape[1])
        parts = run_tasks(_null, pieces, links, estimator, triples, seed, label="null", local=True)
        null = np.sort(np.concatenate(parts))
        chance = (1 + null.searchsorted(values, "right")) / (1 + len(null))
    else:
        from scipy.special import erfc

        # Without a collider, -C is at most the chance value of I(X; Y | Z): chi-squared / 2n.
        chance = erfc(np.sqrt(-values * estimator.shape[1]))
    found = values[discoveries(chance, total, FALSE_COLLIDERS)]
    return float(np.nextafter(found[-1], 0) if len(found) else values.min(initial=0))


def _null(
    piece: tuple[int, int], links: Links, binned: Binned, triples: Triples, seed: int
) -> np.ndarray:
    rng = np.random.default_rng([seed, 1, piece[0]])
    drawn = triples.halves[rng.integers(len(triples.halves), size=piece[1] - piece[0])]
    return _weighted(*binned.null_interaction(_members(links, drawn), rng), binned)


@stage
def in_order(links: Links, triples: Triples, order: str, seed: int) -> Triples:
    """RAND shuffles the triples. MAX starts from the lowest C. AVG starts from the centre whose
    triples have the lowest mean C, and takes those as MAX does. Ties fall to labels."""
    halves, values = triples
    sequence: Any
    if order == "rand":
        sequence = np.random.default_rng([seed, 2]).permutation(len(values))
    else:
        sequence = _stable_order(_sortable(values))
    if order == "avg":
        centre = links.at.astype(np.int32)[halves[:, 0]]
        mean = np.bincount(centre, values) / np.maximum(np.bincount(centre), 1)
        rank = np.argsort(np.argsort(mean, kind="stable")).astype(np.uint32)
        sequence = sequence[_stable_order(rank[centre[sequence]])]
    return Triples(halves.take(sequence, axis=0), values[sequence])


def _sortable(values: np.ndarray) -> np.ndarray:
    """Unsigned integers in the order of the float32 `values`."""
    bits = (values + np.float32(0)).view(np.uint32)
    return np.where(bits >> 31, ~bits, bits | np.uint32(1 << 31))


def _stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of uint32 keys through NumPy's vectorised sort, which is far quicker."""
    packed = keys.astype(np.uint64)
    packed <<= np.uint64(32)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)
