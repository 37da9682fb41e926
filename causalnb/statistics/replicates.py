"""Rows that are worth less than a sample each: repeats, replicates and wild ones."""

import numpy as np

from causalnb.runtime.tasks import spans
from causalnb.statistics.bins import ranks

MOST_ROWS = 3000  # beyond this, only exact repeats are looked for
_MOST_REPLICATES, _FURTHER = 10, 8  # neighbours: in a group, and for the density around it
# The distance within a group over that to the next row: for a lone group, and among many.
_CLOSE, _NEAR = 0.5, 0.85
_MANY_GROUPS, _LEAST_EXCESS, _CLEAR = 15, 0.25, 3.5  # the last in standard errors
_STEPS = 1e9  # to a unit of square distance
_MOST_WILD = 0.04


def replicate_groups(tables: list[np.ndarray]) -> np.ndarray | None:
    """For each row, the first of the rows that are far closer to it than samples come by chance.

    None if there are no such rows. Among independent samples in d dimensions, the step from the
    k-th to the next nearest neighbour, k d log(r[k+1] / r[k]), is exponential with mean 1.
    """
    rows = len(tables[0])
    points, blur = map(np.hstack, zip(*map(_placed, tables), strict=True))
    blur = np.maximum(blur, blur.mean(axis=0)).sum(axis=1)  # rare levels are as coarse as others
    if rows > MOST_ROWS:
        return _exact_repeats(points, blur)
    count = min(_MOST_REPLICATES + _FURTHER, rows - 1)
    nearest, squares = _neighbours(points, count)
    logs = np.log(squares + blur[:, None]) / 2
    sizes = np.arange(1, min(_MOST_REPLICATES, count // 2))  # neighbours in the group
    steps = logs[:, sizes] - logs[:, sizes - 1]
    # The dimension, from the steps between neighbours further out; replicates move in groups.
    far = np.arange(count // 2, count)
    spread = np.mean(logs[:, -1] - logs[:, far[0]]) + 1e-9
    dimension = min(np.sum(1 / far[1:]) / spread, points.shape[1])
    surprise = steps * sizes * dimension
    bar = np.log(100 * rows * len(sizes))
    found = (surprise > bar) & (steps > -np.log(_CLOSE))
    if size := _usual_size(surprise[~found.any(axis=1)], steps):
        return _partition(points, round(rows / size))
    if not found.any():
        return None
    others = np.where(found.any(axis=1), 1 + np.argmax(surprise * found, axis=1), 0)
    member = np.arange(count) < others[:, None]
    first = np.where(member, nearest, rows).min(axis=1).clip(max=np.arange(rows))
    # Only rows that name each other form a group.
    agreed = np.bincount(first, minlength=rows)[first] > 1
    first = np.where(agreed & (first[first] == first) & (others[first] > 0), first, np.arange(rows))
    return first if (first != np.arange(rows)).any() else None


def _usual_size(surprise: np.ndarray, steps: np.ndarray) -> int:
    """The size of the groups that the rows come in, if no single row shows it but all together do.

    `surprise` is of the rows that are in no clear group. Gives 0 if there is no such size.
    """
    if not len(surprise):
        return 0
    sizes = 2 + np.arange(steps.shape[1])
    excess = surprise.mean(axis=0) - 1
    evidence = excess * np.sqrt(len(surprise))
    evidence *= (excess > _LEAST_EXCESS) & (steps.mean(axis=0) > -np.log(_NEAR) / (sizes - 1))
    # On a lattice, as of doses and times or of ranks along a tight curve, neighbours tie.
    evidence *= (np.minimum.accumulate(excess) > -0.3) | (excess > 2)
    evidence *= len(steps) >= _MANY_GROUPS * sizes  # a few such groups are a study's design
    return int(sizes[evidence.argmax()]) if evidence.max() > _CLEAR else 0


def _partition(points: np.ndarray, count: int) -> np.ndarray:
    """For each row, the first of its group, when Ward's method makes `count` groups."""
    from scipy.cluster.hierarchy import fcluster, linkage

    groups = fcluster(linkage(points, "ward"), count, "maxclust")
    _, first, which = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(first[which])


def _placed(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows as points of ranks, and the square distance within which ties leave each uncertain."""
    present = np.maximum(np.sum(~np.isnan(table), axis=0), 1)
    ranked = ranks(table.round(10))
    ordered = np.nan_to_num(ranked * 2).astype(np.int64) + (2 * len(table) + 1) * np.arange(
        table.shape[1]
    )
    tied = np.bincount(ordered.ravel())[ordered] / present
    points = np.nan_to_num((ranked - 0.5) / present - 0.5)
    return points, np.sum(np.where(np.isnan(table), 1, tied) ** 2, axis=1, keepdims=True) / 6


def _neighbours(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest rows and their square distances. Ties fall to the earlier row."""
    size, found = np.vecdot(points, points)[:, None] * _STEPS, []
    ones = np.ones_like(size)
    left, right = np.hstack([points * (-2 * _STEPS), size, ones]), np.hstack([points, ones, size])
    for start, stop in spans(len(points), 100):
        # Distance and position in one integer: partitioning values is far quicker than positions.
        keys = np.rint(left[start:stop] @ right.T).astype(np.int64)
        keys *= len(points)
        keys += np.arange(len(points))
        np.fill_diagonal(keys[:, start:], np.iinfo(np.int64).max)
        keys.partition(count - 1, axis=1)
        found.append(np.sort(keys[:, :count], axis=1))
    squares, nearest = np.divmod(np.vstack(found), len(points))
    return nearest, squares.clip(0) / _STEPS


def _exact_repeats(points: np.ndarray, blur: np.ndarray) -> np.ndarray | None:
    key = points @ np.random.default_rng(0).random(points.shape[1])
    _, first, inverse, counts = np.unique(key.round(13), True, True, True)
    # Equal rows are no accident only if their values are rare.
    rare = blur < points.shape[1] * (2 * counts[inverse] / len(points)) ** 2
    rare |= (points.shape[1] > 20) & (np.mean(counts > 1) < 0.5) & (blur < points.shape[1] / 60)
    first = np.where(rare, first[inverse], np.arange(len(points)))
    return first if (first != np.arange(len(points))).any() else None


def averaged(values: np.ndarray, first: np.ndarray) -> np.ndarray:
    """A row for each of `replicate_groups`: the mean of what its members measured."""
    order = np.argsort(first, kind="stable")
    starts = np.flatnonzero(np.diff(first[order], prepend=-1))
    counts = np.add.reduceat(~np.isnan(values[order]) * 1, starts)
    totals = np.add.reduceat(np.nan_to_num(values[order]), starts)
    return np.asarray(np.where(counts > 0, totals / np.maximum(counts, 1), np.nan))


def wild_rows(tables: list[np.ndarray]) -> np.ndarray:
    """The few rows that lie far out in most of their columns, in two tables or in the only one."""
    far, out = np.zeros((2, len(tables[0])), int)
    for table in tables:
        size = _sizes(table)[1]
        low, middle, high = np.percentile(size, [25, 50, 75])
        out += size > max(1.5 * middle, high + 1.5 * (high - low))
        far += size > max(2.5 * middle, high + 3 * (high - low))
    wild = (far > 0) & (out >= min(2, len(tables)))
    return wild & (wild.sum() <= max(3, _MOST_WILD * len(wild)))


def tamed(table: np.ndarray, wild: np.ndarray) -> np.ndarray:
    """`table` with the wild rows pulled in to a usual distance from the middle."""
    middle, size = _sizes(table)
    shrink = np.minimum(np.median(size) / np.maximum(size[wild], 1e-12), 1)
    pulled = table.copy()
    pulled[wild] = middle + (table[wild] - middle) * shrink[:, None]
    return pulled


def _sizes(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and how many interquartile ranges each row is typically from them."""
    ordered, present = np.sort(table, axis=0), np.sum(~np.isnan(table), axis=0)
    columns = np.arange(table.shape[1])
    low, middle, high = (
        (ordered[np.floor(at).astype(int), columns] + ordered[np.ceil(at).astype(int), columns]) / 2
        for at in np.outer([0.25, 0.5, 0.75], np.maximum(present - 1, 0))
    )
    varied = high > low
    distances = np.nan_to_num(np.abs(table[:, varied] - middle[varied]) / (high - low)[varied])
    return middle, np.sqrt(distances).sum(axis=1) ** 2 / max(1, varied.sum()) ** 2
