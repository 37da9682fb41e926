"""Rows that lie far out in most of their columns, as after a failed preparation."""

import numpy as np

from causalnb.runtime.keeping import kept

_MOST_WILD = 0.04
_QUARTILES = np.array([0.25, 0.5, 0.75])


def wild_rows(tables: list[np.ndarray]) -> np.ndarray:
    """The few rows that lie far out in most of their columns, in two tables or in the only one."""
    out, far = np.add.reduce([_outlying(table) for table in tables])
    wild = (far > 0) & (out >= min(2, len(tables)))
    return wild & (wild.sum() <= max(3, _MOST_WILD * len(wild)))


def tamed(table: np.ndarray, wild: np.ndarray) -> np.ndarray:
    """`table` with the wild rows pulled in to a usual distance from the middle."""
    middle, size = _sizes(table)
    shrink = np.minimum(np.median(size) / np.maximum(size[wild], 1e-12), 1)
    pulled = table.copy()
    pulled[wild] = middle + (table[wild] - middle) * shrink[:, None]
    return pulled


@kept()
def _outlying(table: np.ndarray) -> np.ndarray:
    """Whether each row lies out, and whether it lies far out."""
    size = _sizes(table)[1]
    quartiles = np.interp(_QUARTILES * (len(size) - 1), np.arange(len(size)), np.sort(size))
    low, middle, high = quartiles.tolist()
    out = max(1.5 * middle, high + 1.5 * (high - low))
    far = max(2.5 * middle, high + 3 * (high - low))
    return size > np.array([[out], [far]])


@kept()
def _sizes(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and how many interquartile ranges each row is typically from them."""
    ordered, columns = np.sort(table, axis=0), np.arange(table.shape[1])
    at = _QUARTILES[:, None] * np.maximum(len(table) - 1 - np.isnan(table).sum(axis=0), 0)
    below, above = ordered[at.astype(int), columns], ordered[np.ceil(at).astype(int), columns]
    low, middle, high = (below + above) / 2
    varied = high > low
    distances = np.fmax(np.abs(table - middle) / np.where(varied, high - low, np.inf), 0)
    return middle, np.sqrt(distances).sum(axis=1) ** 2 / max(1, varied.sum()) ** 2
