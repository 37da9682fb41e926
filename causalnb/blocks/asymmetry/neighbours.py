"""A cause screens off its own neighbours; an effect does not.

Take the most strongly linked pairs of columns, and the columns of the same block that go with
each end. If x causes y, x's neighbours say nothing more about y once x is known. The neighbours of
y do say more about x: they show y's other causes, which can then be subtracted. A column that only
measures its cause with error is told apart by the sign, since its neighbours add to it.
"""

import numpy as np

from causalnb.blocks.asymmetry.arrays import Scores, squash, unit

PAIRS, NEIGHBOURS, _NEAREST = 12, 14, 5
_RIDGE = 0.1


def distinct_pairs(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first PAIRS of these pairs of positions, those that repeat no column before the rest."""
    seen: tuple[list[int], list[int]] = [], []
    repeats = []
    for pair in zip(x.tolist(), y.tolist(), strict=True):
        repeats.append(count := sum(own.count(end) for own, end in zip(seen, pair, strict=True)))
        for own, end in zip(seen, pair, strict=True) if count < 2 else ():
            own.append(end)
    chosen = np.argsort(repeats, kind="stable")[:PAIRS]
    return x[chosen], y[chosen]


def nearby(block: np.ndarray, ends: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each of these columns, as pair × column × row: itself, then its nearest neighbours.

    Ties go by the columns' `keys`.
    """
    likeness = np.abs(block[:, ends].T @ block / len(block)).round(9)
    likeness[np.arange(len(ends)), ends] = 2
    order = np.lexsort((np.broadcast_to(keys, likeness.shape), -likeness))
    return np.asarray(block.T[order[:, : 1 + NEIGHBOURS]])


def screening(x: np.ndarray, y: np.ndarray) -> tuple[Scores, Scores]:
    """The scores of x → y and of y → x, from two stacks of `nearby`: resample × pair × …"""
    x, y, n = unit(x), unit(y), x.shape[-1]
    r = np.vecdot(x[:, :, 0], y[:, :, 0]) / n
    weights = np.sqrt(np.maximum(r * r - 4 / n, 1e-6))
    weights /= weights.sum(axis=1, keepdims=True)
    each = [_given_own_end(own, other[:, :, :1], r) for own, other in ((x, y), (y, x))]
    effective = 1 / np.sum(weights**2, axis=1)
    both: tuple[Scores, Scores] = {}, {}
    for name in each[0]:
        gap = each[0][name] - each[1][name]
        mean = np.vecdot(gap, weights)
        spread = np.sqrt(
            np.vecdot((gap - mean[:, None]) ** 2, weights) / effective
            + (2 / n) ** 2
            + 1e-4 / effective
        )
        for way, sign in enumerate((1, -1)):
            both[way][name] = squash(5 * np.vecdot(each[way][name], weights))
            both[way][f"{name} t"] = squash(sign * mean / spread / 2)
    return both


def _given_own_end(own: np.ndarray, other: np.ndarray, r: np.ndarray) -> Scores:
    n, r = own.shape[-1], r[..., None]
    end, neighbours = own[:, :, :1], own[:, :, 1:]
    near, across, among = (
        np.vecdot(neighbours, end) / n,
        np.vecdot(neighbours, other) / n,
        neighbours @ neighbours.mT / n,
    )
    excess, left = across - near * r, 1.001 - r[..., 0] ** 2
    scores = {}
    for name, count in (("nearest", _NEAREST), ("all", NEIGHBOURS)):
        some, ridge = slice(count), _RIDGE * np.eye(min(count, near.shape[-1]))
        rest = (among - near[..., None] * near[..., None, :])[..., some, some]
        inverse = np.linalg.inv(rest + ridge)
        gain = np.vecdot(excess[..., some], np.vecdot(inverse, excess[..., None, some])) / left
        freedom = np.einsum("...ij,...ji", inverse, rest)
        scores[f"gain from {name}"] = -np.log(1.001 - np.minimum(gain, 1)) - 1.5 * freedom / n
    # Taking its neighbours out of an effect sharpens the link; taking them out of a cause blurs it.
    slopes = np.linalg.solve(among + 5 * _RIDGE * np.eye(near.shape[-1]), near[..., None])[..., 0]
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
