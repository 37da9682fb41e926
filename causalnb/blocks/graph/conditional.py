"""Are two blocks dependent once others are held fixed?

Each block is regressed on the others with a Gaussian-process prior, and whitened by the
covariance that the prior gives it. With few rows this spends far fewer degrees of freedom than
least squares, and what is left is exchangeable enough for the permutation test.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from causalnb.blocks.dependence import chunks, factor, null_moments, whiten
from causalnb.blocks.sample import RESAMPLES, Sample, ScaledBlock
from causalnb.runtime.scope import check_cancelled
from causalnb.statistics.adjusting import residuals
from causalnb.statistics.components import leading, orthonormal
from causalnb.statistics.permutation import Centred, upper_tail
from causalnb.statistics.resampling import resamples
from causalnb.statistics.tails import combine
from causalnb.tables.order import standardise

MOST_ROWS = 1024
_COMPONENTS, _CURVES, _LANDMARKS = 12, 20, 96
_SIGNAL_TO_NOISE = np.append(0, np.geomspace(0.03, 1e5, 19))
_TESTS = np.array([(0, 0), (0, 1), (1, 0)])
_WEIGHTS = np.array([1, 0.15, 0.15])


class Dependence(NamedTuple):
    """A test of two blocks, given some others."""

    p_value: float
    size: float  # the correlation of their kernels, which is like a squared correlation
    rows: int
    influence: np.ndarray  # of each row or subject on the size; its squares sum to the variance


@dataclass(frozen=True)
class Features:
    """A block as something to explain, and as something to explain with."""

    components: np.ndarray
    basis: np.ndarray


def _normed(features: np.ndarray) -> np.ndarray:
    return np.asarray(features / np.sqrt(np.sum(features**2) / len(features) + 1e-30))


def features(side: ScaledBlock, rows: np.ndarray) -> Features:
    """Principal components; and a basis of those plus smooth curves (Nyström's, for a Gaussian)."""
    scores = _normed(leading(side.scores[rows], 4 * _COMPONENTS))
    values = _normed(leading(np.clip(side.values[rows], -4, 4), 4 * _COMPONENTS))
    size = np.sum(scores**2, axis=1)
    distances = size[:, None] + size[:_LANDMARKS] - 2 * scores @ scores[:_LANDMARKS].T
    near = np.exp(-distances)
    sizes, axes = np.linalg.eigh(near[:_LANDMARKS])
    curves = near @ (axes / np.sqrt(np.abs(sizes) + 1e-6))
    curves = curves - curves.mean(axis=0)
    basis = np.hstack([values, _normed(curves)])
    return Features(leading(values, _COMPONENTS), leading(basis, _COMPONENTS + _CURVES))


class Conditioner:
    """Conditional tests among the blocks of one sample. Blocks go by their names."""

    def __init__(
        self,
        blocks: dict[str, Features],
        design: np.ndarray | None,
        subjects: np.ndarray | None,
        cached_cells: int = 5_000_000,
    ) -> None:
        self._blocks, self._design, self._subjects = blocks, design, subjects
        self.n = len(next(iter(blocks.values())).basis)
        self._chunks = list(chunks(self.n, subjects))
        self._axes = lru_cache(16)(self._find_axes)
        cells = sum(len(rows) ** 2 for rows, _ in self._chunks)
        self._left = lru_cache(max(2, cached_cells // cells))(self._find_left)
        self.test = cache(self._test)

    @staticmethod
    def parts(sample: Sample) -> tuple[dict[str, Features], np.ndarray | None, np.ndarray | None]:
        """The arguments of a Conditioner for at most MOST_ROWS rows of `sample`."""
        rows = np.random.default_rng(0).permutation(sample.n)[:MOST_ROWS]
        blocks = {side.name: features(side, rows) for side in sample.blocks}
        return blocks, *_rows_of(sample.design, sample.subjects, rows)

    def resample(self, which: int, seed: int) -> "Conditioner":
        """The same on one of the RESAMPLES sets of rows."""
        rows = resamples(self.n, self._subjects, RESAMPLES, self.n, np.random.default_rng(seed))[
            which
        ]
        blocks = {n: Features(f.components[rows], f.basis[rows]) for n, f in self._blocks.items()}
        return Conditioner(
            blocks, *_rows_of(self._design, self._subjects, rows), cached_cells=500_000
        )

    def _find_axes(self, given: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        basis = np.hstack([self._blocks[name].basis for name in given])
        basis = residuals(basis - basis.mean(axis=0), self._design)
        axes = leading(basis, min(self.n, basis.shape[1]) - 1)
        sizes = np.sum(axes**2, axis=0)
        kept = sizes > 1e-8
        return axes[:, kept] / np.sqrt(sizes[kept]), sizes[kept] / len(given)

    def determined(self, name: str, given: Sequence[str]) -> float:
        """The share of a block that others predict, in leave-one-out ridge regression."""
        axes, sizes = self._axes(given)
        targets = self._blocks[name].components
        targets = targets - targets.mean(axis=0)
        errors = []
        for ratio in _SIGNAL_TO_NOISE[1:12:2]:
            smoother = axes * (ratio * sizes / (1 + ratio * sizes))
            leverage = np.vecdot(smoother, axes) + 1 / self.n
            misses = (targets - smoother @ (axes.T @ targets)) / (1 - leverage[:, None] + 1e-9)
            errors.append(np.sum(misses**2))
        return float(1 - min(errors) / (np.sum(targets**2) + 1e-30))

    def _find_left(self, name: str, given: Sequence[str]) -> list[Centred]:
        left = self._blocks[name].components
        left = left - left.mean(axis=0)
        if given:
            left = _unexplained(left, *self._axes(given))
        left = standardise(left)
        plain = whiten(left)
        bent = residuals(standardise(np.abs(left).round(10)), self._design)
        parts = []
        for rows, _ in self._chunks:
            design = None if self._design is None else self._design[rows]
            parts.append(Centred.of([factor(each[rows], design) for each in (plain, bent)]))
        return parts

    def _test(self, a: str, b: str, given: Sequence[str]) -> Dependence:
        check_cancelled()
        moments, scale, sums = np.zeros((3, len(_TESTS))), 1e-30, []
        adjusted = bool(given) or self._design is not None
        parts = zip(self._left(a, given), self._left(b, given), self._chunks, strict=True)
        for x, y, (_, starts) in parts:
            moments += null_moments(x, y, _TESTS, adjusted, starts)
            scale += np.sqrt(x.squares[0] * y.squares[0])
            own = np.vecdot(x.matrices[0], y.matrices[0])
            sums.append(own if starts is None else np.add.reduceat(own, starts))
        terms = np.concatenate(sums) / scale
        p_value = combine(upper_tail(moments), _WEIGHTS)
        return Dependence(p_value, float(moments[0, 0] / scale), self.n, 2 * (terms - terms.mean()))


def _rows_of(
    design: np.ndarray | None, subjects: np.ndarray | None, rows: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray | None]:
    design = None if design is None else orthonormal(standardise(design[rows]))
    return design, None if subjects is None else np.unique(subjects[rows], return_inverse=True)[1]


def _unexplained(targets: np.ndarray, axes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each target, whitened under the signal-to-noise ratio that makes it likeliest."""
    along = axes.T @ targets
    across = np.maximum(np.sum(targets**2, axis=0) - np.sum(along**2, axis=0), 0)
    variances = 1 + _SIGNAL_TO_NOISE[:, None] * sizes
    misfit = (len(targets) - 1) * np.log((1 / variances) @ along**2 + across + 1e-30)
    misfit += np.log(variances).sum(axis=1, keepdims=True)
    best = variances[misfit.argmin(axis=0)].T
    return np.asarray(targets - axes @ (along * (1 - 1 / np.sqrt(best))))
