"""Draws of rows, such as the resamples behind every `stability`, and rows by their subjects."""

from functools import lru_cache

import numpy as np

from causalnb.runtime.keeping import frozen

SHARE = 0.85


@lru_cache(maxsize=4)
def shuffled(n: int) -> np.ndarray:
    """The numbers below `n`, in an order that is random but the same under every seed."""
    return frozen(np.random.default_rng(0).permutation(n))


def resamples(
    n: int, subjects: np.ndarray | None, count: int, most: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` sets of SHARE of the rows, or of the subjects, each cut to the same size.

    The sets leave out different parts in turn, so that every row weighs about the same.
    """
    units = np.arange(n) if subjects is None else subjects
    size = units.max() + 1
    place, rows = rng.permutation(size)[units], rng.permutation(n)
    turns = np.arange(count)[:, None]
    inside = (place[rows] + turns * size // count) % size < round(SHARE * size)
    sizes = inside.sum(axis=1, keepdims=True)
    length = min(most, sizes.min())
    # Where the sets are cut short, each starts at another row.
    chosen = (np.arange(length) + turns * length) % sizes + sizes.cumsum(axis=0) - sizes
    return rows[inside.nonzero()[1][chosen]]


def by_subject(values: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """The sums of each subject's rows."""
    from scipy.sparse import csr_array

    rows = np.arange(len(subjects))
    return np.asarray(csr_array((np.ones(len(rows)), (subjects, rows))) @ values)


def renumbered(subjects: np.ndarray) -> np.ndarray | None:
    """Codes from 0 in order of appearance; None if no subject has two rows."""
    _, first, inverse = np.unique(subjects, return_index=True, return_inverse=True)
    return None if len(first) == len(subjects) else np.argsort(np.argsort(first))[inverse]
