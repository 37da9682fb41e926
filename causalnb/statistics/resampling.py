"""The resamples behind every `stability`."""

import numpy as np

SHARE = 0.85


def resamples(
    n: int, subjects: np.ndarray | None, count: int, most: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` sets of SHARE of the rows, or of the subjects, each cut to the same size.

    The sets leave out different parts in turn, so that every row weighs about the same.
    """
    units = np.arange(n) if subjects is None else subjects
    size = units.max() + 1
    place, shuffled = rng.permutation(size)[units], rng.permutation(n)
    shifts = np.arange(count) * size // count
    kept = [shuffled[(place[shuffled] + shift) % size < round(SHARE * size)] for shift in shifts]
    length = min(most, *map(len, kept))
    return np.array([np.roll(rows, -turn * length)[:length] for turn, rows in enumerate(kept)])


def renumbered(subjects: np.ndarray) -> np.ndarray | None:
    """Codes from 0 in order of appearance; None if no subject has two rows."""
    _, first, inverse = np.unique(subjects, return_index=True, return_inverse=True)
    return None if len(first) == len(subjects) else np.argsort(np.argsort(first))[inverse]
