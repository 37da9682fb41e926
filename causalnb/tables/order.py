"""Standardising, and a row order that depends only on what the rows hold."""

import numpy as np

from causalnb.runtime.keeping import frozen, kept

_TINY = np.finfo(float).tiny


def standardise(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and variance 1. A constant column becomes 0."""
    centred = values - values[:1]  # exact for a huge offset, which the mean is not
    centred /= np.maximum.reduce(np.abs(centred), initial=_TINY)
    centred -= np.add.reduce(centred) / len(centred)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    centred /= np.maximum(spread, _TINY)
    return centred


def standardise_present(values: np.ndarray) -> np.ndarray:
    """Standardised columns, in which gaps stay gaps."""
    gaps = np.isnan(values)
    if not gaps.any():
        return standardise(values)
    present = np.maximum((~gaps).sum(axis=0), 1)
    shifted = np.nan_to_num(values - np.fmin.reduce(values))
    scores = standardise(np.where(gaps, shifted.sum(axis=0) / present, shifted))
    return np.where(gaps, np.nan, scores * np.sqrt(present / len(values)))


@kept()
def standardised(values: np.ndarray) -> np.ndarray:
    """`standardise_present`, read-only, for all who need it of one table."""
    return frozen(standardise_present(values))


def filled_scores(values: np.ndarray) -> np.ndarray:
    """Standardised columns whose gaps are at the mean."""
    return np.nan_to_num(standardise_present(values))


def canonical_rows(*tables: np.ndarray) -> np.ndarray:
    """Row positions in an order that seeded draws can start from.

    The order of rows, columns and tables, the units and signs of columns and the spelling of
    levels do not change which row comes where. Rows that nothing tells apart keep their order.
    """
    scaled, sizes = zip(*map(_with_sizes, tables), strict=True)
    key = standardise(np.asarray(sum(sizes))[:, None].round(9))[:, 0]
    # Weighting each column by how it goes with the key separates rows of equal size.
    for _ in range(2):
        bent = np.tanh(key + 0.5)
        key = key + sum(z @ (bent @ z) / (len(z) * z.shape[1] ** 0.5) for z in scaled)
    return np.argsort(key.round(11), kind="stable")


@kept()
def _with_sizes(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A table standardised with its gaps at the mean, and how far out each row lies."""
    gaps = np.isnan(table)
    z = standardised(np.where(gaps, np.nanmean(table, axis=0), table) if gaps.any() else table)
    return z, np.sqrt(1 + z * z).sum(axis=1)
