"""The named features from which a model judges each candidate arrow of the graph.

An array has an entry per half-edge. None changes with a gene's name, units or sign.
"""

from typing import Any

import numpy as np

from causalnb.kernels.partners import bends, row_products, triples
from causalnb.networks.default.search import Dags, rank_within, z_squared
from causalnb.networks.default.signal import Signal, principal_axes
from causalnb.networks.links import Links
from causalnb.networks.significance import shape_moments
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.bins import ranks
from causalnb.tables.order import standardise

Named = dict[str, Any]
_PARTNERS = 8
_MOST_ROWS = 1000  # partial correlations and the shape of a dependence are clear by then


def total(links: Links, values: Any) -> np.ndarray:
    """The sum of `values` over the half-edges at each gene."""
    return np.bincount(links.at, values, len(links.degree))


def _both_ways(links: Links, named: Named) -> Named:
    return named | {f"{name}, reversed": values[links.twin] for name, values in named.items()}


def dependence(signal: Signal, links: Links, dags: Dags) -> Named:
    """How strongly the two genes go together, alone and given others."""
    r, n = signal.correlation(links.at, links.other), signal.samples
    partial = _partial_correlations(signal, links) * np.sign(r)
    energy = np.sqrt(total(links, partial**2) + 1e-6)
    best = total(links, np.abs(r) * (rank_within(links, np.abs(r)) == 0))
    own = {
        "share of DAGs with the arrow": dags.arrow,
        "z given other parents": np.arcsinh(dags.z2),
        "partial correlation against the target's others": partial / energy[links.at],
        "correlation against the target's best": np.abs(r) / (best[links.at] + 1e-3),
        "the source's partial correlations": np.log(energy / energy.mean() + 0.1)[links.other],
    }
    return _both_ways(links, own) | {
        "share of orders with the source first": dags.earlier,
        "correlation": np.abs(r),
        "partial correlation": np.arcsinh(partial / (partial.std() + 1e-3)),
        "usual best correlation": best.mean(),
        "z against chance": np.arcsinh(z_squared(r * r, n) - 2 * np.log(signal.gram.shape[1])),
        "samples": np.log(n),
        "genes": np.log(len(signal.gram)),
    }


def _some_rows(values: np.ndarray) -> np.ndarray:
    return values[:, :: -(-values.shape[1] // _MOST_ROWS)]


def _partial_correlations(signal: Signal, links: Links) -> np.ndarray:
    """Shrinkage partial correlations given all other genes."""
    genes, samples = signal.scores.shape
    with one_blas_thread():
        loadings = principal_axes(signal.scores, _MOST_ROWS) / np.sqrt(samples)
    # The precision matrix is (I - rows rowsᵀ) / ridge.
    sizes, ridge = np.sum(loadings**2, axis=0), max(0.5, genes / samples) / 2
    rows = np.ascontiguousarray(loadings / np.sqrt(sizes + ridge), np.float32)
    diagonal = np.maximum(1 - np.einsum("ij,ij->i", rows, rows), 1e-4)
    products = row_products(rows, links.at, links.other)
    return np.asarray(products / np.sqrt(diagonal[links.at] * diagonal[links.other]))


def asymmetry(levels: np.ndarray, links: Links, samples: int) -> Named:
    """How much better the target follows the source than the other way round."""
    values = np.ascontiguousarray(standardise(_some_rows(levels).clip(-4, 4).T).T, np.float32)
    even = np.ascontiguousarray(standardise(ranks(values.T)).T, np.float32)
    curves, n = _orthonormal([values, even**2, even**3, even]), min(values.shape[1], samples)
    pieces = spans(len(links), 1 + 10**8 // values.shape[1])
    ends = [(links.at[a:b], links.other[a:b]) for a, b in pieces]
    found = np.vstack(run_tasks(_bends, ends, values, curves, label="shapes"))
    left, curved, lopsided, rising, bowed, bend, twist = found.T
    skew, _ = shape_moments(values, np.ones((1, values.shape[1])))
    uneven = np.log(np.abs(1 - np.mean(values * even, axis=1, dtype=float)) + 2e-4)
    side = np.sign(skew.round(4))
    own = {
        "curve": np.arcsinh(n * curved / 4),
        "bend toward the target's tail": bend * side[links.at],
        "steeper at both ends": twist,
        "uneven scatter": np.arcsinh(n * (rising**2 + bowed**2)),
        "scatter grows at both ends": bowed,
        "scatter grows in the source's tail": rising * side[links.other],
        "skew that the curve leaves": lopsided * side[links.at],
        "skew of the target": np.abs(skew)[links.at],
    }
    return _both_ways(links, own) | {
        "a curve fits better this way": np.arcsinh(n * np.log(left[links.twin] / left) / 4),
        "the source is more evenly spread": uneven[links.at] - uneven[links.other],
    }


def _bends(ends: tuple[np.ndarray, np.ndarray], values: np.ndarray, curves: np.ndarray) -> Any:
    return bends(values, curves, *ends)


def _orthonormal(functions: list[np.ndarray]) -> np.ndarray:
    """Gram–Schmidt for each gene. What ties leave no room for becomes 0."""
    done: list[np.ndarray] = []
    for function in functions:
        rest = function - function.mean(axis=1, keepdims=True)
        for earlier in done:
            rest -= earlier * np.mean(rest * earlier, axis=1, keepdims=True)
        size = rest.std(axis=1, keepdims=True)
        done.append(rest * (size > 0.01) / np.maximum(size, 0.01))
    return np.stack(done, axis=1)


def surroundings(signal: Signal, links: Links, chance: np.ndarray) -> Named:
    """What the present chances of the other arrows imply for each one."""
    chance = chance.astype(np.float32)
    back = chance[links.twin]
    collider, _, explained, _, _, _, parents_first, source_first = _triples(
        signal, links, chance, chance
    )
    _, separates, _, _, follows, closer, _, _ = _triples(signal, links, chance, back)
    into, out = total(links, chance), total(links, back)
    own = {
        "chance so far": np.log(chance + 1e-3),
        "collider with the target's parents": collider,
        "explained by the target's parents": explained,
        "they drive the source": parents_first,
        "the source drives them": source_first,
        "the source's targets are sure": (total(links, back**2) / (out + 0.1))[links.other],
        "the target's other parents": np.log(np.maximum(into[links.at] - chance, 0) + 0.03),
        "the source's other targets": np.log(np.maximum(out[links.other] - chance, 0) + 0.03),
        "links of the source's partners": (
            total(links, (chance + back) * np.log(into + out + 0.1)[links.other])
            / (into + out + 0.3)
        )[links.other],
        "goes with the source's targets": follows[links.twin],
        "the source separates it from them": separates[links.twin],
        "they are closer to the source": closer[links.twin],
    }
    hubs = np.log((out @ out + 1) / (out.sum() + 1)) - np.log((into @ into + 1) / (into.sum() + 1))
    degree = into + out
    whole = {
        "hubs are sources": hubs,
        "genes without targets": np.mean(out < 0.3),
        "degrees are unequal": np.log(
            (degree @ degree + 1) * np.mean(degree + 0.01) ** -2 / len(degree)
        ),
    }
    return _both_ways(links, own) | whole


def _triples(signal: Signal, links: Links, chance: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """The kernel's sums over the partners of each gene in which `belief` is highest."""
    r = signal.correlation(links.at, links.other)
    weight = belief * (1 - 0.9 / (1 + signal.samples * r * r / 8))
    rank, shape = rank_within(links, weight), (len(links.degree), _PARTNERS)
    kept = np.flatnonzero(rank < _PARTNERS)
    halves, weights = np.zeros(shape, np.int64), np.zeros(shape)
    halves[links.at[kept], rank[kept]], weights[links.at[kept], rank[kept]] = kept, weight[kept]
    graph = links.starts, links.other, links.twin, r, chance, halves, weights
    found = np.zeros((len(links), 8), np.float32)
    shared = signal.gram, signal.scores, *graph, float(signal.samples)
    run_tasks(
        lambda genes: triples(*shared, *genes, found), spans(len(links.degree), 500), local=True
    )
    return np.asarray(np.arcsinh(found.T))
