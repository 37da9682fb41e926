"""The cues from which the fitted model judges a candidate arrow.

No cue changes with a gene's name, units or sign. Changing a cue means training again.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causalnb.kernels.cues import row_products, shape_cues, triple_cues
from causalnb.networks.default.search import rank_within, z_squared
from causalnb.networks.default.signal import Signal
from causalnb.networks.links import Links
from causalnb.networks.significance import shape_moments
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import run_tasks, spans

PARTNERS = 8
_RIDGE_RANK = 1200


@dataclass(frozen=True)
class Cues:
    """Columns of cues, by what they describe."""

    arrow: np.ndarray  # a row per half-edge; the model also sees the row of the reverse arrow
    pair: np.ndarray  # a row per half-edge, alike for both of an edge
    gene: np.ndarray  # a row per gene; the model sees those of the source and the target
    whole: np.ndarray  # one row for the data set

    @classmethod
    def of(cls, arrow: Any = (), pair: Any = (), gene: Any = (), whole: Any = ()) -> "Cues":
        """Cues from lists of columns."""
        tables = (np.array(each, np.float32, ndmin=2).T.copy() for each in (arrow, pair, gene))
        return cls(*tables, np.array(whole, np.float32))  # type: ignore[call-arg]

    def on(self, halves: np.ndarray) -> "Cues":
        """The cues of some of the half-edges."""
        arrow, pair = (each[halves] if each.size else each for each in (self.arrow, self.pair))
        return replace(self, arrow=arrow, pair=pair)

    def rows(self, links: Links, halves: np.ndarray) -> list[np.ndarray]:
        """The model's input for these half-edges, in pieces."""
        picks = [
            (self.arrow, halves),
            (self.arrow, links.twin[halves]),
            (self.pair, halves),
            (self.gene, links.other[halves]),
            (self.gene, links.at[halves]),
            (self.whole[None], halves * 0),
        ]
        return [table.take(which, axis=0) for table, which in picks if table.size]


def squash(values: np.ndarray) -> np.ndarray:
    """Linear near 0 and logarithmic far from it."""
    return np.asarray(np.arcsinh(values))


def correlations(signal: Signal, links: Links) -> np.ndarray:
    """The correlation along each half-edge."""
    low, high = np.minimum(links.at, links.other), np.maximum(links.at, links.other)
    known = low < signal.gram.shape[1]
    r = signal.gram[high, low * known]
    r[~known] = row_products(signal.scores, low[~known], high[~known]) / signal.scores.shape[1]
    return np.asarray(r)


def total(links: Links, values: Any) -> np.ndarray:
    """The sum of `values` over the half-edges at each gene."""
    return np.bincount(links.at, values, len(links.degree))


def dependence(signal: Signal, links: Links, p_values: np.ndarray) -> Cues:
    """Marginal and partial correlations, by themselves and against each gene's background."""
    r, n, at = correlations(signal, links), signal.samples, links.at
    genes, regulators = signal.gram.shape
    z2, size = z_squared(r * r, n), np.abs(r)
    mean, square = np.hstack([_background(signal.gram, *rows) for rows in spans(genes, 512)])
    standing = (r * r - mean[at]) / np.sqrt(np.maximum(square - mean**2, 1 / n**2))[at]
    rank = rank_within(links, size)
    tops = [total(links, size * (rank < k)) / k for k in (1, 4, 16)]
    bar = 2 * np.log(regulators) + 2
    arrow = [squash(standing), np.log1p(rank), size / (tops[0][at] + 1e-3), links.barred]
    pair = [
        size,
        squash(z2),
        squash(z2 - bar),
        -np.log1p(-size * 0.999),
        squash(-np.log(p_values + 1e-30)),
    ]
    gene = [
        *tops,
        np.log(n * mean + 0.1),
        squash(total(links, z2 > bar)),
        signal.present,
        np.log1p(links.degree),
    ]
    for partial, unique in _ridge(signal, links):
        partial *= np.sign(r)
        energy = total(links, partial**2) + 1e-6
        arrow += [partial / np.sqrt(energy[at])]
        pair += [5 * partial, squash(partial / (partial.std() + 1e-3))]
        gene += [
            np.log(unique),
            np.log(unique / np.median(unique)),
            np.log(energy / energy.mean() + 0.01),
        ]
    whole = [
        np.log(n),
        np.log(genes),
        np.log(regulators / genes),
        np.log(n * mean.mean() + 0.1),
        tops[0].mean(),
    ]
    return Cues.of(arrow, pair, gene, [*whole, np.mean(total(links, z2 > bar) > 0)])


def _background(gram: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The first two moments of each gene's squared correlations with the other regulators."""
    squares, own = gram[start:stop] ** 2, np.arange(start, stop) < gram.shape[1]
    squares[np.flatnonzero(own), np.flatnonzero(own) + start] = 0
    return np.array([squares.sum(axis=1), (squares**2).sum(axis=1)]) / np.maximum(
        gram.shape[1] - own, 1
    )


def _ridge(signal: Signal, links: Links) -> list[tuple[np.ndarray, np.ndarray]]:
    """Shrinkage partial correlations given all genes, and each gene's unexplained variance."""
    z = signal.scores
    if min(z.shape) > _RIDGE_RANK:
        z = z[:, np.linspace(0, z.shape[1] - 1, _RIDGE_RANK).astype(int)]
    z = z / np.sqrt(z.shape[1], dtype=np.float64)
    wide = len(z) > z.shape[1]
    with one_blas_thread():
        sizes, vectors = np.linalg.eigh(z.T @ z if wide else z @ z.T)
        sizes = np.maximum(sizes, 0)
        loadings = z @ vectors if wide else vectors * np.sqrt(sizes)
    found = []
    for ridge in np.array([0.05, 1.0]) * max(0.5, len(z) / z.shape[1]):
        check_cancelled()
        # The precision matrix is (I - rows rowsᵀ) / ridge.
        rows = np.ascontiguousarray(loadings / np.sqrt(sizes + ridge), np.float32)
        diagonal = np.maximum(1 - np.einsum("ij,ij->i", rows, rows), 1e-4)
        partial = row_products(rows, links.at, links.other)
        found.append(
            (partial / np.sqrt(diagonal[links.at] * diagonal[links.other]), ridge / diagonal)
        )
    return found


def shapes(signal: Signal, links: Links) -> Cues:
    """The distribution of each gene, and the curve and scatter of each target about its source."""
    values, at, other = signal.values, links.at, links.other
    n = values.shape[1]
    skew, excess = shape_moments(values, np.ones((1, n)))
    even, uneven = signal.even, np.log(signal.unevenness + 2e-4)
    curves = _orthonormal([values, even**2, even**3, even])
    pieces = [(at[a:b], other[a:b]) for a, b in spans(len(at), 1 + 10**8 // n)]
    found = np.vstack(run_tasks(_shape_task, pieces, values, curves, label="shapes"))
    r, bend, twist, curved, left, flat, lean, rising, bowed = found.T
    sign, side = np.sign(r), np.sign(skew.round(4))
    arrow = [
        np.abs(bend),
        bend * side[at],
        twist * sign,
        np.sqrt(curved),
        squash(n * curved),
        np.log(left),
    ]
    arrow += [
        np.log(left / left[links.twin]),
        flat,
        np.abs(lean),
        lean * side[at],
        np.abs(rising),
        rising * side[other],
    ]
    arrow += [rising * sign * side[at], bowed, squash(n * (rising**2 + bowed**2))]
    ordered = np.sort(values, axis=1)
    step = max(1, int(np.sqrt(n) / 2))
    spacing = np.log((ordered[:, step:] - ordered[:, :-step]) * (n / step) + 0.02).mean(axis=1)
    gene = [
        np.abs(skew),
        squash(excess),
        spacing,
        np.mean(ordered[:, 1:] == ordered[:, :-1], axis=1),
    ]
    gene += [uneven, np.log(n * signal.unevenness + 0.05)]
    whole = [each.mean() for each in gene]
    gene += [gene[2] - whole[2]]
    # Among genes that move almost as one, only the shapes tell the source from its targets.
    size, step_up = np.abs(correlations(signal, links)), uneven[at] - uneven[other]
    arrow += [step_up, np.tanh(5 * step_up)]
    for closeness in (size**6, size**200):
        rivals = total(links, closeness * (step_up > 0))
        gene += [
            squash(total(links, closeness)),
            squash(3 * rivals),
            squash(total(links, closeness * np.maximum(step_up, 0))),
        ]
        whole += [gene[-3].mean()]
    return Cues.of(arrow, [np.abs(r), sign * side[at] * side[other]], gene, whole)


def _shape_task(ends: tuple[np.ndarray, np.ndarray], values: np.ndarray, curves: np.ndarray) -> Any:
    return shape_cues(values, curves, *ends)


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


def searched(links: Links, found: np.ndarray) -> Cues:
    """What a search of DAGs found."""
    arrow, earlier, z2, z2_as_arrow, tried = found
    given = z2_as_arrow / np.maximum(arrow, 1e-3)
    into, out = total(links, arrow), total(links, arrow[links.twin])
    lean = np.log((arrow + 0.01) / (arrow[links.twin] + 0.01))
    favours_hubs = np.sum(
        arrow * np.tanh(np.log(links.degree[links.other] / links.degree[links.at]))
    )
    return Cues.of(
        [arrow, np.log(arrow + 0.02), earlier, squash(z2), squash(given), tried],
        [np.abs(lean)],
        [squash(into), squash(out)],
        [into.mean(), favours_hubs / (arrow.sum() + 3)],
    )


def degrees(links: Links) -> Cues:
    """The shape of a given skeleton around each gene."""
    degree = links.degree
    here, there = np.log(degree[links.at]), np.log(degree[links.other])
    gene = [
        total(links, each) / np.maximum(degree, 1) for each in (there, there == 0, there > here)
    ]
    gene += [degree == 1, np.log((degree + 0.5) / np.exp(here.mean()))]
    whole = [here.mean(), here.std(), np.mean(here == 0), np.mean(np.abs(here - there))]
    whole += [np.log(np.mean(np.exp(here)) / degree[degree > 0].mean())]
    return Cues.of([np.tanh(there - here), rank_within(links, there) == 0], gene=gene, whole=whole)


def partners(links: Links, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The PARTNERS half-edges of most weight at each gene, and their weights."""
    rank = rank_within(links, weight)
    kept = np.flatnonzero(rank < PARTNERS)
    halves, weights = (
        np.zeros((len(links.degree), PARTNERS), np.int64),
        np.zeros((len(links.degree), PARTNERS)),
    )
    halves[links.at[kept], rank[kept]], weights[links.at[kept], rank[kept]] = kept, weight[kept]
    return halves, weights


def context(signal: Signal, links: Links, chance: np.ndarray) -> Cues:
    """What the present beliefs in the other arrows imply for each one."""
    r, twin, at = correlations(signal, links), links.twin, links.at
    chance = chance.astype(np.float32)
    visible = 1 - 0.9 / (1 + signal.samples * r * r / 8)
    arrow, gene = [np.log(chance + 1e-3), chance, np.log(1.001 - chance)], []
    for belief in (chance, chance[twin]):  # a gene's parents, then its targets
        shared = signal.gram, signal.scores, links.starts, links.other, twin, r, chance
        tasks = spans(len(links.degree), 500)
        found = run_tasks(
            _triple_task, tasks, (*shared, *partners(links, belief * visible)), local=True
        )
        triples = squash(np.vstack(found).T)
        count, best = total(links, belief), partners(links, belief)[1]
        rival = np.where(belief >= best[at, 0], best[at, 1], best[at, 0])
        arrow += [*triples, np.log(np.maximum(count[at] - belief, 0) + 0.03), rival]
        gene += [
            np.log(count / (count.mean() + 0.01) + 0.02),
            total(links, belief**2) / (count + 0.1),
        ]
        gene += [total(links, belief * each) / (count + 0.3) for each in (np.abs(r), triples[1])]
    into, out = total(links, chance), total(links, chance[twin])
    gene += [total(links, chance * np.log(out + 0.1)[links.other]) / (into + 0.3)]
    gene += [total(links, chance[twin] * np.log(out + 0.1)[links.other]) / (out + 0.3)]
    whole = [
        np.log(into.mean() + 0.01),
        np.mean(out < 0.3),
        (chance @ chance + 0.1) / (chance.sum() + 1),
    ]
    whole += [np.log((each @ each + 1) / (each.sum() + 1)) for each in (into, out)]
    return Cues.of(arrow, gene=gene, whole=whole)


def _triple_task(genes: tuple[int, int], shared: tuple[np.ndarray, ...]) -> Any:
    return triple_cues(*shared, *genes)
