"""A cause screens off its own neighbours; an effect does not.

Take the most strongly linked pairs of columns, and the columns of the same block that go with
each end. If x causes y, x's neighbours say nothing more about y once x is known. The neighbours of
y do say more about x: they show y's other causes, which can then be subtracted. A column that only
measures its cause with error is told apart by the sign, since its neighbours add to it.
"""

from collections import defaultdict

import numpy as np

from causalnb.blocks.asymmetry.arrays import Scores, cross, dot, inverse_root, resampled, squash

PAIRS, NEIGHBOURS, _NEAREST = 12, 14, 5
_RIDGE = 0.1


def distinct_pairs(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first PAIRS of these pairs of positions, those that repeat no column before the rest."""
    in_x, in_y, repeats = defaultdict[int, int](int), defaultdict[int, int](int), []
    for a, b in zip(x.tolist(), y.tolist(), strict=True):
        repeats.append(count := in_x[a] + in_y[b])
        if count < 2:
            in_x[a] += 1
            in_y[b] += 1
    chosen = np.argsort(repeats, kind="stable")[:PAIRS]
    return x[chosen], y[chosen]


def nearby(block: np.ndarray, ends: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each of these columns and then its nearest neighbours, as resample × end × column × row.

    Ties go by the columns' `keys`.
    """
    by_key = keys.argsort(kind="stable")
    likeness = np.abs(block[:, ends].T @ block / len(block)).round(9)
    likeness[np.arange(len(ends)), ends] = 2
    nearest = by_key[(-likeness[:, by_key]).argsort(kind="stable")[:, : 1 + NEIGHBOURS]]
    used = np.flatnonzero(np.bincount(nearest.ravel()))
    return resampled(block[:, used], rows).take(used.searchsorted(nearest), axis=1)


def screening(x: np.ndarray, y: np.ndarray) -> tuple[Scores, Scores]:
    """The scores of x → y and of y → x, from two stacks of `nearby`: resample × pair × …"""
    r, n = dot(x[:, :, 0], y[:, :, 0]), x.shape[-1]
    weights = np.sqrt(np.maximum(r * r - 4 / n, 1e-6))
    weights /= weights.sum(axis=1, keepdims=True)
    each = [_given_own_end(own, other[:, :, :1], r) for own, other in ((x, y), (y, x))]
    table = np.array([[*scores.values()] for scores in each])
    gap, share = table[0] - table[1], np.vecdot(weights, weights)
    centre = np.vecdot(gap, weights)
    variance = share * (np.vecdot((gap - centre[..., None]) ** 2, weights) + 1e-4) + (2 / n) ** 2
    sizes, t = squash(5 * np.vecdot(table, weights)), squash(centre / np.sqrt(variance) / 2)
    both: tuple[Scores, Scores] = {}, {}
    for k, name in enumerate(each[0]):
        for way, sign in enumerate((1, -1)):
            both[way][name], both[way][f"{name} t"] = sizes[way, k], sign * t[k]
    return both


def _given_own_end(own: np.ndarray, other: np.ndarray, r: np.ndarray) -> Scores:
    n, r = own.shape[-1], r[..., None]
    neighbours = own[:, :, 1:]
    near, across = dot(neighbours, own[:, :, :1]), dot(neighbours, other)
    among, identity = cross(neighbours, neighbours), np.eye(near.shape[-1])
    excess, left = across - near * r, 1.001 - r[..., 0] ** 2
    rest = among - near[..., None] * near[..., None, :]
    # The first rows of this root are those of the regression on the nearest neighbours alone.
    root = inverse_root(rest + _RIDGE * identity)
    gains = np.vecdot(root, excess[..., None, :]) ** 2
    freedoms = 1 - _RIDGE * np.vecdot(root, root)
    scores = {}
    for name, count in (("nearest", _NEAREST), ("all", NEIGHBOURS)):
        gain, freedom = gains[..., :count].sum(axis=-1) / left, freedoms[..., :count].sum(axis=-1)
        scores[f"gain from {name}"] = -np.log(1.001 - np.minimum(gain, 1)) - 1.5 * freedom / n
    # Taking its neighbours out of an effect sharpens the link; taking them out of a cause blurs it.
    slopes = np.linalg.solve(among + 5 * _RIDGE * identity, near[..., None])[..., 0]
    size = (
        1 - 2 * np.vecdot(slopes, near) + np.vecdot(slopes, np.vecdot(among, slopes[..., None, :]))
    )
    sharpened = (r[..., 0] - np.vecdot(slopes, across)) / np.sqrt(size + 1e-3) * np.sign(r[..., 0])
    trust = np.maximum(near**2 - 4 / n, 0)
    signed = np.vecdot(excess * np.sign(near * r), trust) / (trust.sum(axis=-1) + 0.05)
    return scores | {
        "sharpened": sharpened - np.abs(r[..., 0]),
        "subtracted": np.minimum(signed, 0),
        "added": np.maximum(signed, 0),
        "nearest": np.sqrt(trust.max(axis=-1, initial=0)) / 5,
    }
