"""Are two blocks dependent at all?

Several tests on normal scores, each with power against another kind of dependence, make one
p-value: many weak links, links along minor directions, curves, changes of spread, and a single
pair of columns among thousands.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from causalnb.blocks.columns import Links
from causalnb.blocks.sample import Sample, ScaledBlock
from causalnb.runtime.keeping import kept
from causalnb.runtime.scope import check_cancelled
from causalnb.statistics.components import leading
from causalnb.statistics.permutation import Centred, null_moments, upper_tail
from causalnb.statistics.resampling import by_subject, shuffled
from causalnb.statistics.tails import SMALLEST_P, combine, correlation_tail

CHUNK = 256  # rows to a kernel matrix; four times as many with repeated measures
_MOST_CHUNKS = 16
_ROWS_PER_SUBJECT = 6
_MULTIPLIED = 8  # components
_BEYOND_DOUBT = 1e-12
_LINEAR, _WHITENED, _BENT, _EXTRA = range(4)
_TESTS = {
    (_LINEAR, _LINEAR): 3.0,
    (_WHITENED, _WHITENED): 2.0,
    (_BENT, _LINEAR): 0.5,
    (_LINEAR, _BENT): 0.5,
    (_BENT, _BENT): 0.25,
    (_EXTRA, _LINEAR): 0.5,
    (_LINEAR, _EXTRA): 0.5,
    (_EXTRA, _EXTRA): 0.75,
}
_COLUMN_TEST_WEIGHT = 3.0
# The harmonic mean of dependent p-values runs a little low, and more so where covariates or
# subjects make the null approximate.
_INFLATION, _APPROXIMATE_INFLATION = 1.2, 2.4


def dependence_p_value(sample: Sample, columns: np.ndarray) -> float:
    """The p-value of independence of the sample's two blocks, given its covariates.

    `columns` are the `column_p_values`, which enter by Bonferroni's bound.
    """
    weights = np.array([_COLUMN_TEST_WEIGHT, *_TESTS.values()])
    if sample.drifts:  # so may the spread of what is new
        weights[1:] *= [_LINEAR in test or _WHITENED in test for test in _TESTS]
    p_values = np.ones(len(weights))
    p_values[0] = min(max(columns.min() * sample.column_pairs, SMALLEST_P), 1)
    moments, adjusted = np.zeros((len(_TESTS), 3)), sample.design is not None or sample.drifts
    kernels = _kernels_of_chunks(sample)
    while combine(p_values, weights) >= _BEYOND_DOUBT and (chunk := next(kernels, None)):
        a, b, starts = chunk
        found = null_moments(a, b, _TESTS, adjusted, starts)
        moments += [(products.sum(), variance, third) for products, variance, third in found]
        p_values[1:] = upper_tail(moments.T)
    exact = sample.design is None and sample.subjects is None and not sample.drifts
    inflation = _INFLATION if exact else _APPROXIMATE_INFLATION
    return min(1.0, float(inflation * combine(p_values, weights)))


def _kernels_of_chunks(
    sample: Sample,
) -> Iterator[tuple[list[Centred], list[Centred], np.ndarray | None]]:
    x, y = sample.blocks
    if sample.subjects is None and sample.n <= CHUNK:
        yield _kernels_of_all_rows(x), _kernels_of_all_rows(y), None
        return
    for places, starts in chunks(sample.n, sample.sorted_subjects):
        check_cancelled()
        rows = sample.order[places]
        yield _kernels(x, rows, starts), _kernels(y, rows, starts), starts


def chunks(n: int, subjects: np.ndarray | None) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Random, independent parts of the rows, each with where its subjects start, if any."""
    rows = shuffled(n)
    if subjects is None:
        for part in np.array_split(rows, -(-n // CHUNK))[:_MOST_CHUNKS]:
            yield part, None
        return
    place = shuffled(subjects.max() + 1)[subjects]
    rows = rows[np.argsort(place[rows], kind="stable")]
    visit = np.arange(n) - np.searchsorted(place[rows], place[rows])
    rows, visit = rows[visit < _ROWS_PER_SUBJECT], visit[visit < _ROWS_PER_SUBJECT]
    starts = np.flatnonzero(visit == 0)
    for group in np.array_split(starts, -(-len(rows) // (4 * CHUNK)))[:_MOST_CHUNKS]:
        stop = np.append(starts, len(rows))[np.searchsorted(starts, group[-1]) + 1]
        yield rows[group[0] : stop], group - group[0]


def factor(features: np.ndarray, design: np.ndarray | None) -> np.ndarray:
    """Features whose inner products lack the bias that adjusting for `design` gives them."""
    features = features / features.shape[1] ** 0.5
    if design is None:
        return features
    freedom = max(1.0, len(design) - 1 - np.vdot(design, design))
    return np.hstack([features, design * np.sqrt(np.vdot(features, features) / freedom)])


def whiten(features: np.ndarray) -> np.ndarray:
    """Features whose main directions weigh little more than their minor ones."""
    rows, width = features.shape
    ridge = 0.05 + 2 * width / rows
    features = leading(features, rows)
    sizes, axes = np.linalg.eigh(features.T @ features / rows)
    return np.asarray(features @ (axes / np.sqrt(np.abs(sizes) + ridge)))


@kept()
def _kernels_of_all_rows(side: ScaledBlock) -> list[Centred]:
    return _kernels(side, np.arange(len(side.values)), None)


def _kernels(side: ScaledBlock, rows: np.ndarray, starts: np.ndarray | None) -> list[Centred]:
    scores, design = side.scores[rows], None if side.design is None else side.design[rows]
    if starts is not None:  # changes within subjects
        sizes = np.diff(starts, append=len(rows))
        extra = scores - np.repeat(np.add.reduceat(scores, starts) / sizes[:, None], sizes, axis=0)
    elif design is None:  # products of columns, which adjusting would not free of the covariates
        main = leading(scores, _MULTIPLIED)
        extra = (main[:, :, None] * main[:, None, :]).reshape(len(rows), -1)
    else:
        extra = scores
    kinds = scores, whiten(scores), side.bends[rows], extra
    return [Centred.of(factor(features, design)) for features in kinds]


def column_p_values(sample: Sample, strongest: Links) -> np.ndarray:
    """The p-value of each of the strongest pairs of columns; with many rows, of the first few."""
    x, y = sample.blocks
    few = slice(max(10, 200_000 // sample.n))
    in_x, in_y = strongest.x[few], strongest.y[few]
    products = x.scores[:, in_x] * y.scores[:, in_y]
    if sample.subjects is not None:
        products = by_subject(products, sample.subjects)
    # Scaling a sum by its own terms keeps a few coinciding outliers from counting as a link.
    tail = 2 * ndtr(
        -np.abs(products.sum(axis=0)) / np.sqrt(np.vecdot(products.T, products.T) + 1e-30)
    )
    if sample.subjects is None and sample.design is None:
        exact = correlation_tail(strongest.correlation[few], sample.n)
        tail = np.where(_near_normal(x)[in_x] | _near_normal(y)[in_y], exact, tail)
    return np.asarray(tail)


@kept()
def _near_normal(side: ScaledBlock) -> np.ndarray:
    scores, n = side.scores.T, len(side.scores)
    square = scores * scores
    return (np.abs(np.vecdot(square, scores)) < 0.3 * n) & (np.vecdot(square, square) < 3.2 * n)
