"""Are two blocks dependent once others are held fixed?

Each block is regressed on the others with a Gaussian-process prior, and whitened by the
covariance that the prior gives it. With few rows this spends far fewer degrees of freedom than
least squares, and what is left is exchangeable enough for the permutation test.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from causalnb.blocks.columns import correlate, most_relevant
from causalnb.blocks.dependence import chunks, factor, whiten
from causalnb.blocks.sample import RESAMPLES, Sample, ScaledBlock
from causalnb.runtime.scope import check_cancelled
from causalnb.statistics.adjusting import residuals
from causalnb.statistics.components import leading, orthonormal
from causalnb.statistics.permutation import Centred, null_moments, upper_tail
from causalnb.statistics.resampling import resamples
from causalnb.statistics.tails import combine, correlation_tail
from causalnb.tables.order import standardise

MOST_ROWS = 1024
_COMPONENTS, _CURVES, _LANDMARKS = 12, 20, 96
_SIGNAL_TO_NOISE = np.append(0, np.geomspace(0.03, 1e5, 19))
_TESTS = (0, 0), (0, 1), (1, 0)
_LINKED, _SURELY_LINKED = 4, 0.001  # columns for each other block; a p-value that allows for all
_SCREENING_RIDGE = 0.5
_CACHED_ROWS = 200_000
_WEIGHTS = np.array([1, 0.15, 0.15])


class Dependence(NamedTuple):
    """A test of two blocks, given some others."""

    p_value: float
    size: float  # the correlation of their kernels, which is like a squared correlation
    rows: int
    influence: np.ndarray  # of each row or subject on the size; its squares sum to the variance
    p_values: np.ndarray  # on all rows; with a seed, then on each of the RESAMPLES


@dataclass(frozen=True)
class Features:
    """A block as something to explain, and as something to explain with. Columns are centred."""

    components: np.ndarray
    basis: np.ndarray


def _normed(features: np.ndarray) -> np.ndarray:
    return np.asarray(features / np.sqrt(np.sum(features**2) / len(features) + 1e-30))


def _emphasis(sample: Sample) -> list[np.ndarray]:
    """Weights for each block's columns. Those surely linked to another block get half its variance.

    The leading components of a wide block would otherwise miss a link of a few columns.
    """
    linked = [np.zeros(len(block.columns), bool) for block in sample.blocks]
    for ends in combinations(range(len(linked)), 2):
        if max(len(linked[k]) for k in ends) <= _COMPONENTS:
            continue
        x, y = (sample.blocks[k] for k in ends)
        pairs = len(x.columns) * len(y.columns)
        for k, squares in zip(ends, correlate(x, y).relevance, strict=True):
            best = most_relevant(squares, _LINKED)
            chance = correlation_tail(np.sqrt(squares[best]), sample.n) * pairs
            linked[k][best[chance < _SURELY_LINKED]] = True
    boosts = (np.sqrt(len(own) / max(1, own.sum())) ** (len(own) > _COMPONENTS) for own in linked)
    return [np.where(own, boost, 1.0) for own, boost in zip(linked, boosts, strict=True)]


def features(side: ScaledBlock, rows: np.ndarray, weights: np.ndarray) -> Features:
    """Principal components; and a basis of those plus smooth curves (Nyström's, for a Gaussian)."""
    scores = _normed(leading(side.scores[rows] * weights, 4 * _COMPONENTS))
    values = _normed(leading(np.clip(side.values[rows], -4, 4) * weights, 4 * _COMPONENTS))
    size = np.sum(scores**2, axis=1)
    distances = size[:, None] + size[:_LANDMARKS] - 2 * scores @ scores[:_LANDMARKS].T
    near = np.exp(-distances)
    sizes, axes = np.linalg.eigh(near[:_LANDMARKS])
    curves = near @ (axes / np.sqrt(np.abs(sizes) + 1e-6))
    curves = curves - curves.mean(axis=0)
    basis = np.hstack([values, _normed(curves)])
    parts = leading(values, _COMPONENTS), leading(basis, _COMPONENTS + _CURVES)
    return Features(*(part - part.mean(axis=0) for part in parts))


class Conditioner:
    """Conditional tests on at most MOST_ROWS rows of a sample. Blocks go by their names."""

    def __init__(self, sample: Sample) -> None:
        rows = sample.some_rows(MOST_ROWS)
        self.n, design, subjects = len(rows), sample.design, sample.subjects
        self._blocks = {
            side.name: features(side, rows, weights)
            for side, weights in zip(sample.blocks, _emphasis(sample), strict=True)
        }
        self._design = None if design is None else orthonormal(standardise(design[rows]))
        if subjects is not None:
            subjects = np.unique(subjects[rows], return_inverse=True)[1]
        self._chunks = list(chunks(self.n, subjects))
        self._axes = lru_cache(256)(self._find_axes)
        self._left = lru_cache(_CACHED_ROWS // self.n)(self._find_left)
        self._smoother = cache(self._find_smoother)
        self._weights = cache(self._find_weights)
        self.test = cache(self._test)

    def _find_weights(self, seed: int | None) -> list[np.ndarray]:
        """For each chunk, as run × row or subject, which ones a run keeps. The first keeps all."""
        units = [len(some if starts is None else starts) for some, starts in self._chunks]
        kept = np.ones((1, count := sum(units)))
        if seed is not None:
            drawn = resamples(count, None, RESAMPLES, count, np.random.default_rng(seed))
            kept = np.vstack([kept, [np.bincount(some, minlength=count) for some in drawn]])
        return np.hsplit(kept, np.cumsum(units)[:-1])

    def _find_axes(self, given: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        basis = np.concatenate([self._blocks[name].basis for name in given], axis=1)
        basis = residuals(basis, self._design)
        axes = leading(basis, min(self.n, basis.shape[1]) - 1)
        sizes = np.vecdot(axes.T, axes.T)
        kept = sizes > 1e-8
        return axes[:, kept] / np.sqrt(sizes[kept]), sizes[kept] / len(given)

    def determined(self, name: str, given: Sequence[str]) -> float:
        """The share of a block that others predict, in leave-one-out ridge regression."""
        axes, sizes = self._axes(given)
        targets = self._blocks[name].components
        errors = []
        for ratio in _SIGNAL_TO_NOISE[1:12:2]:
            smoother = axes * (ratio * sizes / (1 + ratio * sizes))
            leverage = np.vecdot(smoother, axes) + 1 / self.n
            misses = (targets - smoother @ (axes.T @ targets)) / (1 - leverage[:, None] + 1e-9)
            errors.append(np.sum(misses**2))
        return float(1 - min(errors) / (np.sum(targets**2) + 1e-30))

    def _find_left(self, name: str, given: Sequence[str]) -> tuple[np.ndarray, list[list[Centred]]]:
        """What is left of a block, whitened; and its two kernels on each chunk of rows."""
        left = self._blocks[name].components
        if given:
            left = _unexplained(left, *self._axes(given))
        left = standardise(left)
        plain = whiten(left)
        bent = residuals(standardise(np.abs(left).round(10)), self._design)
        parts = []
        for rows, _ in self._chunks:
            design = None if self._design is None else self._design[rows]
            parts.append([Centred.of(factor(each[rows], design)) for each in (plain, bent)])
        return plain, parts

    def _find_smoother(self, name: str) -> np.ndarray:
        """The root of a ridge regression on one block, padded to one size for all."""
        axes, sizes = self._axes((name,))
        root = np.zeros((_COMPONENTS + _CURVES, self.n))
        root[: len(sizes)] = (axes * np.sqrt(sizes / (sizes + _SCREENING_RIDGE))).T
        return root

    def promise(self, a: str, b: str, given: Sequence[str], names: Sequence[str]) -> np.ndarray:
        """Roughly how much of a link each of these blocks would leave, at little cost."""
        x, y = (self._left(name, given)[0] for name in (a, b))
        both, cut = np.hstack([x, y]), x.shape[1]
        along = np.array([self._smoother(name) @ both for name in names])
        left = (both.T @ both - along.mT @ along) ** 2
        own = left[:, :cut, :cut].sum(axis=(1, 2)) * left[:, cut:, cut:].sum(axis=(1, 2))
        return np.asarray(left[:, :cut, cut:].sum(axis=(1, 2)) / np.sqrt(own + 1e-30))

    def _test(self, a: str, b: str, given: Sequence[str], seed: int | None = None) -> Dependence:
        """With a `seed`, it is repeated on resamples, with the same regressions."""
        check_cancelled()
        adjusted = bool(given) or self._design is not None
        kernels, weights = [self._left(name, given)[1] for name in (a, b)], self._weights(seed)
        moments, scale, sums = np.zeros((3, len(weights[0]), len(_TESTS))), 1e-30, []
        for x, y, (_, starts), kept in zip(*kernels, self._chunks, weights, strict=True):
            found = null_moments(x, y, _TESTS, adjusted, starts)
            by_unit, variance, third = map(
                np.array, zip(*((kept @ each, *rest) for each, *rest in found), strict=True)
            )
            share = kept.sum(axis=1, keepdims=True) / kept.shape[1]
            moments += np.vecdot(by_unit, kept).T, share**2 * variance, share**3 * third
            scale += (x[0].squares * y[0].squares) ** 0.5
            sums.append(by_unit[0, 0])
        terms = np.concatenate(sums) / scale
        size, p_values = float(terms.sum()), combine(upper_tail(moments), _WEIGHTS)
        influence = 2 * (terms - size / len(terms))
        return Dependence(float(p_values[0]), size, self.n, influence, p_values)


def _unexplained(targets: np.ndarray, axes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each target, whitened under the signal-to-noise ratio that makes it likeliest."""
    along = axes.T @ targets
    across = np.maximum(np.vecdot(targets.T, targets.T) - np.vecdot(along.T, along.T), 0)
    variances = 1 + _SIGNAL_TO_NOISE[:, None] * sizes
    misfit = (len(targets) - 1) * np.log((1 / variances) @ along**2 + across + 1e-30)
    misfit += np.log(variances).sum(axis=1, keepdims=True)
    best = variances[misfit.argmin(axis=0)].T
    return np.asarray(targets - axes @ (along * (1 - 1 / np.sqrt(best))))
