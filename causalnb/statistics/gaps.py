"""The one policy for missing values in blocks: nothing is filled in."""

import numpy as np

from causalnb.tables.encode import Block


def without_gappy_columns(block: Block) -> Block:
    """`block` less its gappiest columns, as far as dropping them leaves more complete cells.

    An analysis then uses the rows that are complete in the blocks it looks at.
    """
    gaps = np.isnan(block.values)
    if not gaps.any():
        return block
    counts = gaps.sum(axis=0)
    # Columns with equally many gaps stay or go together, so their order cannot matter.
    limits = np.unique(counts)
    needed = np.sort(np.where(gaps, counts, limits[-1] + 1).min(axis=1))
    complete_rows = len(gaps) - np.searchsorted(needed, limits, side="right")
    columns = np.searchsorted(np.sort(counts), limits, side="right")
    cells = complete_rows * columns
    best = limits[np.flatnonzero(cells == cells.max())[-1]]
    return block.without(counts > best, "too many missing values")


def complete_rows(*blocks: Block | None) -> np.ndarray:
    """Which rows have no gap in any of these blocks."""
    return np.all([~np.isnan(block.values).any(axis=1) for block in blocks if block], axis=0)
