"""Which columns of two blocks carry their dependence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalnb.blocks.sample import Sample
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import spans
from causalnb.tables.encode import Block
from causalnb.tables.order import standardise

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
    """Correlate every column of one block with every column of the other, a slice at a time."""
    x, y = (side.scores for side in sample.blocks)
    x_relevance, y_relevance = np.zeros(x.shape[1]), np.zeros(y.shape[1])
    cells, values = [], []
    for start, stop in spans(x.shape[1], _CELLS_AT_ONCE // y.shape[1]):
        check_cancelled()
        r = x[:, start:stop].T @ y / len(x)
        squares = r * r
        x_relevance[start:stop] = squares.max(axis=1)
        np.maximum(y_relevance, squares.max(axis=0), out=y_relevance)
        cut = max(0, r.size - _KEPT_PAIRS)
        best = np.flatnonzero(squares >= np.partition(squares, cut, axis=None)[cut] - 1e-12)
        cells.append(best + start * y.shape[1])
        values.append(r.ravel()[best])
    cell, value = np.concatenate(cells), np.concatenate(values)
    first, second = np.divmod(cell, y.shape[1])
    by_content = column_keys(y)[second], column_keys(x)[first]
    order = np.lexsort((*by_content, -np.abs(value).round(10)))[:_KEPT_PAIRS]
    return Links((x_relevance, y_relevance), first[order], second[order], value[order])


def column_keys(scores: np.ndarray) -> np.ndarray:
    """A number for each column by which ties can be broken, whatever the columns' order."""
    return np.asarray(np.abs(np.sqrt(np.arange(len(scores))) @ scores).round(8))


def most_relevant(relevance: np.ndarray, most: int) -> np.ndarray:
    """The positions of the `most` columns that have most to do with the other block."""
    return np.argsort(-relevance.round(10), kind="stable")[:most]


def share_a_column(x: Block, y: Block, columns: pd.DataFrame) -> bool:
    """Whether one of these pairs of `columns` is one column, up to units, rounding and gaps."""
    for pair in zip(columns["x"], columns["y"], strict=True):
        places = (
            block.columns.tolist().index(label) for block, label in zip((x, y), pair, strict=True)
        )
        both = np.c_[x.values[:, next(places)], y.values[:, next(places)]]
        both = standardise(both[~np.isnan(both).any(axis=1)])
        if abs(both[:, 0] @ both[:, 1]) > 0.9995 * len(both):
            return True
    return False
