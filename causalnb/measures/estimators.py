"""Columns made ready for an estimator of information: binned, or scored for correlation."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from causalnb.kernels import entropy
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import spans, stream_tasks
from causalnb.statistics.bins import cube_root_bins, discretize, normal_scores, ranks
from causalnb.tables.order import standardise_present

BINNED = ("emp", "mm", "sg", "shrink")  # in the order of the kernel's rules
#: What each Gaussian estimator correlates.
SCORES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "pearson": np.asarray,
    "spearman": ranks,
    "copula": normal_scores,
}
CORRELATED = tuple(SCORES)
MOST_SQUARED_CORRELATION = 0.999999
DOUBLE_PRECISION_CELLS = 10**8  # a larger matrix is float32

_MUTUAL = np.array([1, 0, 1, 0, -1, 0, 0])  # I(x; z)
_INTERACTION = np.array([1, 1, 1, -1, -1, -1, 1])
_TASK_WORK = 2e8  # visits to a sample or a cell

Tile = tuple[np.ndarray, np.ndarray]


def as_triples(*columns: Any) -> np.ndarray:
    """Three broadcast arrays of positions in the form that the kernels take."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, 3).astype(np.int32)


def matrix_type(rows: int, columns: int) -> np.dtype:
    """The type of a matrix of information of this shape."""
    return np.dtype(np.float64 if rows * columns <= DOUBLE_PRECISION_CELLS else np.float32)


@dataclass(frozen=True)
class Binned:
    """A row of level codes per variable, with `levels[v]` for a gap. A constant row comes last."""

    codes: np.ndarray
    levels: np.ndarray
    rule: int

    @property
    def shape(self) -> tuple[int, int]:
        """Variables and samples."""
        return len(self.codes) - 1, self.codes.shape[1]

    @property
    def triples_per_task(self) -> int:
        """How many triples make a task of a fraction of a second."""
        return 1 + int(_TASK_WORK / (self.shape[1] + 4 * (self.levels.max() + 1.0) ** 3 + 200))

    @cached_property
    def counts(self) -> np.ndarray:
        """The samples in each level of each variable, gaps left out."""
        wide = self.levels.max() + 1
        counts = np.array([np.bincount(row, minlength=wide) for row in self.codes])
        counts[np.arange(len(counts)), self.levels] = 0
        return counts

    def mutual(self, x: Any, y: Any, rule: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """I(x; y) of each pair and its number of complete rows."""
        triples = as_triples(x, len(self.codes) - 1, y)
        return self._sums(triples, _MUTUAL, self.rule if rule is None else rule)

    def interaction(self, triples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """I(x; y) - I(x; y | z) of each triple and its number of complete rows."""
        return self._sums(triples, _INTERACTION, self.rule)

    def _sums(
        self, triples: np.ndarray, signs: np.ndarray, rule: int
    ) -> tuple[np.ndarray, np.ndarray]:
        sums, used = entropy.entropy_sums(self.codes, self.levels, triples, signs, rule)
        return sums * entropy.UNIT, used

    def diagonal(self) -> np.ndarray:
        """Each variable's entropy."""
        return self._entropies * entropy.UNIT

    @cached_property
    def _entropies(self) -> np.ndarray:
        triples = as_triples(np.arange(self.shape[0]), len(self.codes) - 1, len(self.codes) - 1)
        alone = np.eye(7, dtype=_MUTUAL.dtype)[0]
        return entropy.entropy_sums(self.codes, self.levels, triples, alone, self.rule)[0]

    def tiles(self, sources: int) -> Iterator[Tile]:
        """Blocks of like variables that cover each pair with one of the first `sources` once."""
        variables, samples = self.shape
        counts = self.counts[:-1]
        kinds = np.arange(variables) >= sources, counts.sum(1) < samples, self.levels[:-1]
        kind = np.unique([*kinds, np.frexp(counts.max(1))[1]], axis=1, return_inverse=True)[1]
        groups = [np.flatnonzero(kind == each) for each in range(kind.max() + 1)]
        width = int(np.clip(2**17 // (samples * (self.levels.max() + 2) // 3), 16, 256)) // 16 * 16
        for position, group in enumerate(groups):
            for start, stop in spans(len(group) * int(group[0] < sources), width):
                for xs in (group[start:], *groups[position + 1 :]):
                    cost = samples + 2.0 * self.levels[xs[0]] * self.levels[group[0]]
                    rows = max(width, int(2 * _TASK_WORK / (width * cost)))
                    yield from ((xs[a:b], group[start:stop]) for a, b in spans(len(xs), rows))

    def block(self, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, Any]:
        """The information between the variables of a tile, and the complete rows of each pair."""
        samples, (a, b) = self.shape[1], self.levels[[xs[0], ys[0]]].tolist()
        bits = int(self.counts[ys].max()).bit_length()
        whole = self.counts[[xs[0], ys[0]]].sum() == 2 * samples
        if whole and self.rule != entropy.SHRINKAGE and bits <= 16 and b <= 20 * (16 // bits):
            data = self.codes, self._entropies
            return entropy.packed_information(*data, xs, ys, a, b, bits, self.rule), samples
        values, used = self.mutual(xs[:, None], ys)
        return values.reshape(len(xs), -1), used.reshape(len(xs), -1)

    def null_interaction(
        self, triples: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """`interaction` of triples (z, x, y) once y is shuffled within each level of z.

        That keeps the ties of x and y to z, and makes them independent given z.
        """
        codes = self.codes[np.append(triples.ravel(), -1)]
        z, y = codes[:-1:3], codes[2::3]
        order = np.argsort(z, axis=1, kind="stable")
        shuffled = np.argsort(z + rng.random(z.shape), axis=1)
        np.put_along_axis(y, order, np.take_along_axis(y, shuffled, axis=1), axis=1)
        null = Binned(codes, self.levels[np.append(triples.ravel(), -1)], self.rule)
        return null.interaction(np.arange(triples.size, dtype=np.int32).reshape(-1, 3))


@dataclass(frozen=True)
class Correlated:
    """A row of standardised scores per variable, NaN for a gap."""

    scores: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        """Variables and samples."""
        return self.scores.shape[0], self.scores.shape[1]

    @property
    def triples_per_task(self) -> int:
        """How many triples make a task of a fraction of a second."""
        return 1 + int(_TASK_WORK / (self.shape[1] + 200))

    def correlation(self, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The correlation of each pair and its number of complete rows."""
        r, used = entropy.triple_correlations(self.scores, as_triples(x, y, y))
        return r[:, 0], used

    def mutual(self, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """I(x; y) of each pair and its number of complete rows."""
        r, used = self.correlation(x, y)
        return gaussian_information(r), used

    def interaction(self, triples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """I(x; y) - I(x; y | z) of each triple and its number of complete rows."""
        r, used = entropy.triple_correlations(self.scores, triples)
        left = 1 - np.minimum(r[:, 1:] ** 2, MOST_SQUARED_CORRELATION)
        partial = (r[:, 0] - r[:, 1] * r[:, 2]) / np.sqrt(left[:, 0] * left[:, 1])
        return gaussian_information(r[:, 0]) - gaussian_information(partial), used

    def diagonal(self) -> np.ndarray:
        """Zeros, for want of a finite entropy."""
        return np.zeros(self.shape[0])

    def tiles(self, sources: int) -> Iterator[Tile]:
        """Blocks that cover each pair with one of the first `sources` variables once."""
        variables, samples = self.shape
        side = int(np.clip(np.sqrt(4e9 / samples), 16, 384))
        for start, stop in spans(sources, side):
            for low, high in spans(variables - start, side):
                yield np.arange(start + low, start + high), np.arange(start, stop)

    def block(self, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, Any]:
        """The information between the variables of a tile, and the complete rows of each pair."""
        x, y = self.scores[xs[0] : xs[-1] + 1], self.scores[ys[0] : ys[-1] + 1]
        r, used = x @ y.T / self.shape[1], np.full((len(xs), len(ys)), self.shape[1])
        rows, columns = np.nonzero(np.isnan(r))
        if len(rows):
            r[rows, columns], used[rows, columns] = self.correlation(xs[rows], ys[columns])
        return gaussian_information(r), used


Estimator = Binned | Correlated


def gaussian_information(r: np.ndarray) -> np.ndarray:
    """The mutual information of normal variables with correlation `r`."""
    return np.asarray(-0.5 * np.log(1 - np.minimum(r * r, MOST_SQUARED_CORRELATION)) + 0.0)


@stage
def ready(
    values: np.ndarray, nominal: np.ndarray, estimator: str, bins: int | None, binning: str | None
) -> Estimator:
    """The columns of `values` as `estimator` needs them. `nominal` columns keep their levels."""
    if estimator in CORRELATED:
        return Correlated(np.ascontiguousarray(standardise_present(SCORES[estimator](values)).T))
    bins = bins or min(cube_root_bins(len(values)), 64)
    raw = discretize(values, bins, binning or "frequency").T
    if nominal.any():
        raw[nominal] = discretize(values[:, nominal], 255).T
    # Empty bins are no levels. A gap is -1, so it reads the last column: the number of levels.
    variable = np.arange(len(raw))[:, None]
    occupied = np.zeros((len(raw), raw.max(initial=0) + 2), bool)
    occupied[variable, raw] = True
    occupied[:, -1] = True
    level = (occupied.cumsum(axis=1) - 1).astype(np.uint8)
    codes = np.vstack([level[variable, raw], np.zeros(len(values), np.uint8)])
    levels = np.append(level[:, -1], 1).astype(np.int64)
    return Binned(np.ascontiguousarray(codes), levels, BINNED.index(estimator))


def information_matrix(estimator: Estimator, sources: int, weigh_gaps: bool = False) -> np.ndarray:
    """The information of every variable (row) with each of the first `sources`; 0 with itself.

    Chance gives a pair with fewer complete rows more information. `weigh_gaps` evens that out by
    multiplying each value by the pair's share of complete rows.
    """
    variables = estimator.shape[0]
    matrix = np.zeros((variables, sources), matrix_type(variables, sources))
    tiles = list(estimator.tiles(sources))
    blocks = stream_tasks(_block, tiles, estimator, weigh_gaps, label="mutual information")
    with closing(blocks):
        for position, block in blocks:
            entropy.place(block, *tiles[position], matrix)
    np.fill_diagonal(matrix, 0)
    return matrix


def _block(tile: Tile, estimator: Estimator, weigh_gaps: bool) -> np.ndarray:
    values, used = estimator.block(*tile)
    return values * (used / estimator.shape[1]) if weigh_gaps else values
