"""Rows that are worth less than a sample each: repeats and replicates."""

import numpy as np

from causalnb.runtime.keeping import kept
from causalnb.runtime.tasks import spans
from causalnb.statistics.bins import rounded_ranks
from causalnb.tables.order import standardised

MOST_ROWS = 3000  # beyond this, only exact repeats are looked for
_MOST_REPLICATES, _FURTHER = 10, 8  # neighbours: in a group, and for the density around it
# The distance within a group over that to the next row: for a lone group, and among many.
_CLOSE, _NEAR = 0.5, 0.85
_MANY_GROUPS, _LEAST_EXCESS, _CLEAR = 15, 0.25, 3.5  # the last in standard errors
_STEPS = 1e9  # to a unit of square distance
_FAR = np.iinfo(np.int64).max


def replicate_groups(
    tables: list[np.ndarray], order: np.ndarray | slice = slice(None)
) -> np.ndarray | None:
    """For each row, the first of the rows that are far closer to it than samples come by chance.

    Rows are taken in this `order`. None if there are no such rows. Among independent samples in d
    dimensions, the step from the k-th to the next nearest neighbour, k d log(r[k+1] / r[k]), is
    exponential with mean 1.
    """
    rows = len(tables[0])
    parts, blurs = zip(*map(_placed, tables), strict=True)
    points, blur = np.concatenate(parts, axis=1)[order], np.add.reduce(blurs)[order]
    if rows > MOST_ROWS:
        return _exact_repeats(points, blur)
    count = min(_MOST_REPLICATES + _FURTHER, rows - 1)
    nearest, squares = _neighbours(points, count)
    logs = np.log(squares + blur[:, None]) / 2
    sizes = np.arange(1, min(_MOST_REPLICATES, count // 2))  # neighbours in the group
    steps = logs[:, sizes] - logs[:, sizes - 1]
    # The dimension, from the steps between neighbours further out; replicates move in groups.
    far = range(count // 2, count)
    spread = (logs[:, -1] - logs[:, far[0]]).sum() / rows + 1e-9
    dimension = min(sum(1 / k for k in far[1:]) / spread, points.shape[1])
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
    excess = surprise.sum(axis=0) / len(surprise) - 1
    if (evidence := excess * len(surprise) ** 0.5).max() <= _CLEAR:
        return 0
    sizes = 2 + np.arange(steps.shape[1])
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


@kept()
def _placed(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows as points of ranks, and the square distance within which ties leave each uncertain."""
    ranked, gaps = rounded_ranks(standardised(table)), np.isnan(table)
    present = np.maximum(len(table) - gaps.sum(axis=0), 1)
    halves = np.where(gaps, 0, ranked * 2).astype(np.int64)
    halves += (2 * len(table) + 1) * np.arange(table.shape[1])
    tied = np.where(gaps, 1, np.bincount(halves.ravel())[halves] / present)
    blur = np.vecdot(tied, tied) / 6
    points = np.where(gaps, 0, (ranked - 0.5) / present - 0.5)
    return points, np.maximum(blur, blur.mean())  # rare levels are as coarse as others


def _neighbours(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest rows and their square distances. Ties fall to the earlier row."""
    size, keys = np.vecdot(points, points)[:, None] * _STEPS, np.empty((len(points), count), int)
    right = np.concatenate([points, np.ones(size.shape), size], axis=1)
    for start, stop in spans(len(points), 100):
        left = right[start:stop] * (-2 * _STEPS)
        left[:, -2], left[:, -1] = size[start:stop, 0] + 0.5, 1
        # Distance and position in one integer: partitioning values is far quicker than positions.
        some = (left @ right.T).astype(np.int64)
        some *= len(points)
        some += np.arange(len(points))
        some.ravel()[start :: len(points) + 1] = _FAR
        some.partition(count - 1, axis=1)
        keys[start:stop] = some[:, :count]
    keys.sort(axis=1)
    squares, nearest = np.divmod(keys, len(points))
    return nearest, np.maximum(squares, 0) / _STEPS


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
