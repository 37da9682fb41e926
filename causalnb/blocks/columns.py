"""Which columns of two blocks carry their dependence."""

from dataclasses import dataclass

import numpy as np

from causalnb.blocks.sample import MAX_BLOCKS, Sample, ScaledBlock
from causalnb.runtime.keeping import kept
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import spans
from causalnb.tables.encode import Block
from causalnb.tables.order import standardise_present

_CELLS_AT_ONCE = 2_000_000
_KEPT_PAIRS = 200


@dataclass(frozen=True)
class Links:
    """The strongest rank correlations between two blocks' columns."""

    relevance: tuple[np.ndarray, np.ndarray]  # each column's largest r² with the other block
    x: np.ndarray  # the strongest pairs, by position, strongest first
    y: np.ndarray
    correlation: np.ndarray


def links(sample: Sample) -> Links:
    """The strongest pairs of columns of the sample's two blocks."""
    x, y = sample.blocks
    found = correlate(x, y)
    by_content = sample.column_keys(y)[found.y], sample.column_keys(x)[found.x]
    order = np.lexsort((*by_content, -np.abs(found.correlation).round(10)))[:_KEPT_PAIRS]
    return Links(found.relevance, found.x[order], found.y[order], found.correlation[order])


@kept(most=MAX_BLOCKS)
def correlate(first: ScaledBlock, second: ScaledBlock) -> Links:
    """Correlate all columns of two blocks, a slice at a time. The pairs come in no order."""
    x, y = first.scores, second.scores
    x_relevance, y_relevance = np.zeros(x.shape[1]), np.zeros(y.shape[1])
    cells, values, least = [], [], 0.0
    for start, stop in spans(x.shape[1], _CELLS_AT_ONCE // y.shape[1]):
        check_cancelled()
        r = x[:, start:stop].T / len(x) @ y
        squares = r * r
        x_relevance[start:stop] = squares.max(axis=1)
        np.maximum(y_relevance, squares.max(axis=0), out=y_relevance)
        # Each column's best pair is one pair, so these set a bar that spares most of the sorting.
        least = max(least, _bar(x_relevance), _bar(y_relevance))
        best = np.flatnonzero(squares >= least)
        best = best[squares.take(best) >= _bar(squares.take(best))]
        cells.append(best + start * y.shape[1])
        values.append(r.take(best))
    in_x, in_y = np.divmod(np.concatenate(cells), y.shape[1])
    return Links((x_relevance, y_relevance), in_x, in_y, np.concatenate(values))


def _bar(squares: np.ndarray) -> float:
    """What the _KEPT_PAIRS largest of these pass, and those that tie with them."""
    if len(squares) <= _KEPT_PAIRS:
        return 0.0
    return float(np.partition(squares, -_KEPT_PAIRS)[-_KEPT_PAIRS]) - 1e-12


def most_relevant(relevance: np.ndarray, most: int) -> np.ndarray:
    """The positions of the `most` columns that have most to do with the other block."""
    return np.argsort(-relevance.round(10), kind="stable")[:most]


def share_a_column(x: Block, y: Block, in_x: np.ndarray, in_y: np.ndarray) -> bool:
    """Whether one of these pairs of labels is one column, up to units, rounding and gaps."""
    u, v = (
        block.values[:, list(map(block.columns.tolist().index, labels))]
        for block, labels in ((x, in_x), (y, in_y))
    )
    gaps = np.isnan(u + v)
    u, v = (standardise_present(np.where(gaps, np.nan, each)) for each in (u, v))
    products = np.add.reduce(u * v, where=~gaps)
    return bool((np.abs(products) > 0.9995 * (~gaps).sum(axis=0)).any())
