"""Missing values in a block: a gap takes the value of a similar sample of the same block.

No other block has any bearing on that, so gaps that blocks share make no link.
"""

from dataclasses import replace

import numpy as np

from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import spans
from causalnb.statistics.bins import normal_scores
from causalnb.statistics.resampling import shuffled
from causalnb.tables.encode import Block, informative
from causalnb.tables.order import canonical_rows, filled_scores

_LEAST_IN_COLUMN, _LEAST_IN_ROW = 0.25, 0.5  # shares of values that were measured
_NEIGHBOURS = 3


def without_gaps(block: Block) -> tuple[Block, np.ndarray]:
    """`block` with its gaps filled, and for each row whether any was.

    Columns that are mostly gaps are dropped. Rows that are mostly gaps become wholly missing.
    """
    gaps = np.isnan(block.values)
    if not gaps.any():
        return block, np.zeros(len(gaps), bool)
    measured = (~gaps).sum(axis=0)
    sparse = measured < _LEAST_IN_COLUMN * measured.max()
    block, gaps = block.without(sparse, "too many missing values"), gaps[:, ~sparse]
    usable = np.flatnonzero((~gaps).mean(axis=1) >= _LEAST_IN_ROW)
    values, filled = np.full(gaps.shape, np.nan), np.zeros(len(gaps), bool)
    values[usable], filled[usable] = block.values[usable], gaps[usable].any(axis=1)
    block = informative(replace(block, values=values))
    if filled.any() and block.values.size:
        rows = usable[canonical_rows(block.values[usable])][shuffled(len(usable))]
        block.values[rows] = hot_deck(block.values[rows], block.sources)
    return block, filled


def hot_deck(values: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Fill each gap from the row that is next by the columns most like its own.

    Unlike a mean, this keeps each column's spread and levels. The rows must be in random order,
    which breaks ties. Columns of one source, the levels of a category, are filled together.
    """
    gaps, (rows, width) = np.isnan(values), values.shape
    scores = filled_scores(normal_scores(values))
    codes = np.unique(sources.astype(str), return_inverse=True)[1]
    gappy = np.flatnonzero(gaps.any(axis=0))
    beyond_chance = (2 * np.log(width) + 4) / rows
    guesses = np.zeros((rows, width))
    for start, stop in spans(len(gappy), max(1, 2_000_000 // width)):
        check_cancelled()
        some = gappy[start:stop]
        r = (scores[:, some].T @ scores / rows).round(9) * (codes[some, None] != codes)
        cut = np.partition(r * r, max(0, width - _NEIGHBOURS), axis=1)[
            :, [-min(width, _NEIGHBOURS)]
        ]
        guesses[:, some] = scores @ (r**3 * ((r * r >= cut) & (r * r > beyond_chance))).T
    place, filled = np.arange(rows), values.copy()
    for code in np.unique(codes[gappy]):
        own = np.flatnonzero(codes == code)
        guess = guesses[:, own[np.argmax(guesses[:, own].var(axis=0).round(9))]]
        order = np.argsort((guess * np.sign(guess @ place)).round(9), kind="stable")
        donors, wanting = (np.flatnonzero(gaps[order, own[0]] == gap) for gap in (False, True))
        after = donors.searchsorted(wanting) - order[wanting] % 2
        filled[order[wanting, None], own] = values[
            order[donors.take(after, mode="clip"), None], own
        ]
    return filled


def complete_rows(*blocks: Block | None) -> np.ndarray:
    """Which rows have no gap in any of these blocks."""
    return ~np.logical_or.reduce([np.isnan(b.values).any(axis=1) for b in blocks if b])
