"""Ranks and bins of each column. Tied values share a rank and a bin; NaN stays missing."""

import numpy as np
from numpy.typing import NDArray

from causalnb.options import Option
from causalnb.runtime.keeping import kept
from causalnb.runtime.tasks import spans

BINNING = Option(
    "binning",
    "frequency",
    "How values are cut into bins: equally many samples in each (frequency), or equal ranges "
    "(width).",
    choices=("frequency", "width"),
)
_CELLS_AT_ONCE = 500_000  # bounds the temporary arrays


def cube_root_bins(samples: int) -> int:
    """The default number of bins: the cube root of the number of samples, rounded down."""
    return max(2, int(samples ** (1 / 3) + 1e-9))


def discretize(values: NDArray, bins: int, binning: str = "frequency") -> NDArray[np.int32]:
    """The bin of each value of a vector, or of each column of a matrix, from 0; -1 for NaN.

    Bins can be empty. Equal-frequency bins differ in size by at most one unless there are ties,
    and a column with no more distinct values than bins keeps each value apart.

    >>> discretize(np.array([5.0, 1.0, 1.0, 9.0, np.nan, 2.0, 3.0]), 3).tolist()
    [2, 0, 0, 2, -1, 1, 1]
    """
    rule = {"frequency": _equal_frequency, "width": _equal_width}[binning]
    columns = values.reshape(len(values), -1).T
    codes = np.empty(columns.shape, np.int32)
    for start, stop in spans(len(columns), _CELLS_AT_ONCE // max(1, len(values))):
        part = np.ascontiguousarray(columns[start:stop], dtype=np.float64)
        codes[start:stop] = np.where(np.isnan(part), -1, rule(part, bins))
    return codes.T.reshape(values.shape)


def ranks(values: NDArray) -> NDArray[np.float64]:
    """The rank of each value within its column, from 1; ties get their mean rank."""
    columns = values.reshape(len(values), -1).T
    ranked = np.empty(columns.shape)
    for start, stop in spans(len(columns), _CELLS_AT_ONCE // max(1, len(values))):
        part = np.ascontiguousarray(columns[start:stop], dtype=np.float64)
        order, opens = _runs(part)
        places: NDArray = np.arange(1.0, part.shape[1] + 1)
        if not opens.all():
            starts = np.flatnonzero(opens)
            lengths = np.diff(starts, append=opens.size)
            places = np.repeat(starts % len(places) + (lengths + 1) / 2, lengths)
            places = places.reshape(part.shape)
        ranked[start:stop].ravel()[order] = places
    ranked[np.isnan(columns)] = np.nan
    return ranked.T.reshape(values.shape)


@kept()
def rounded_ranks(scores: NDArray) -> NDArray[np.float64]:
    """The ranks of standardised columns, in which values tie that differ only by rounding."""
    return ranks(scores.round(10))


def normal_scores(values: NDArray) -> NDArray[np.float64]:
    """Each column's ranks as quantiles of the standard normal distribution."""
    return normal_quantiles(ranks(values))


def normal_quantiles(ranked: NDArray) -> NDArray[np.float64]:
    """`normal_scores`, from the ranks."""
    from scipy.special import ndtri

    if (gaps := np.isnan(ranked)).any():
        return ndtri(ranked / (len(ranked) + 1 - gaps.sum(axis=0)))
    halves = 2 * len(ranked) + 2
    return ndtri(np.arange(halves) / halves)[(2 * ranked).astype(np.intp)]


def _runs(rows: NDArray) -> tuple[NDArray, NDArray]:
    """The flat positions that sort each row (NaN last), and where runs of equal values open."""
    order = rows.argsort(axis=1)
    order += np.arange(len(rows))[:, None] * rows.shape[1]
    ordered = rows.take(order)
    opens = np.ones(rows.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=opens[:, 1:])
    return order, opens


def _equal_frequency(rows: NDArray, bins: int) -> NDArray:
    order, opens = _runs(rows)
    present = np.maximum((~np.isnan(rows)).sum(axis=1, keepdims=True), 1)
    smaller = np.maximum.accumulate(opens * np.arange(rows.shape[1]), axis=1)
    codes = smaller * bins // present
    if not opens.all() or (present <= bins).any():
        level = np.cumsum(opens, axis=1) - 1
        top = np.take_along_axis(level, present - 1, axis=1)
        # A large tie at the maximum would otherwise swallow the whole column.
        swallowed = np.take_along_axis(codes, present - 1, axis=1) == 0
        codes = np.where(top < bins, level, np.where(swallowed, level == top, codes))
    unsorted = np.empty(codes.shape, codes.dtype)
    unsorted.ravel()[order] = codes
    return unsorted


def _equal_width(rows: NDArray, bins: int) -> NDArray:
    low = np.fmin.reduce(rows, axis=1, keepdims=True)
    width = np.fmax.reduce(rows, axis=1, keepdims=True) - low
    position = np.nan_to_num((rows - low) / np.where(width > 0, width, 1))
    # The nudge keeps a value that lies on a boundary in the upper bin, whatever its units.
    return np.minimum((position * bins + 1e-9).astype(np.int32), bins - 1)
