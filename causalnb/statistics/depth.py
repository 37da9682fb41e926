"""Tables of reads, in which a sample's total says how deeply it was sequenced."""

import numpy as np

from causalnb.tables.order import standardise

_LEAST_COLUMNS, _LEAST_READS = 10, 100


def sequencing_depth(values: np.ndarray) -> np.ndarray | None:
    """Each row's total, if the table is one of many columns of skewed, overdispersed counts."""
    rows = values[~np.isnan(values).all(axis=1)]
    if values.shape[1] < _LEAST_COLUMNS or np.fmin.reduce(rows, axis=None) < 0:
        return None
    counts = np.nan_to_num(rows)
    if (counts != np.rint(counts)).any():
        return None
    totals, z = counts.sum(axis=1), standardise(counts)
    skewed = np.median(np.einsum("ij,ij,ij->j", z, z, z)) > 0.2 * len(z)
    spread = np.median(counts.var(axis=0) / (counts.mean(axis=0) + 1e-12)) > 1
    varied = totals.std() > 0.02 * totals.mean()  # unless it was rarefied
    if not (skewed and spread and varied and np.median(totals) >= _LEAST_READS):
        return None
    return np.asarray(np.nansum(values, axis=1))


def normalised(counts: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Logarithms of the counts at one depth.

    Where enough columns have no zero, the depth is the median ratio to their geometric means
    (Anders and Huber 2010), which a few abundant genes cannot sway as they do the total.
    """
    everywhere = counts[:, (counts > 0).all(axis=0)]
    if everywhere.shape[1] >= max(_LEAST_COLUMNS, counts.shape[1] / 10):
        logs = np.log(everywhere)
        depth = np.exp(np.median(logs - logs.mean(axis=0), axis=1))
    scale = np.median(depth[depth > 0]) / np.where(depth > 0, depth, np.inf)
    return np.asarray(np.log1p(counts * scale[:, None]))
