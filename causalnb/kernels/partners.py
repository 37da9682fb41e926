"""What the data say about each candidate arrow, from `other` into `at`."""

import math

import numpy as np

from causalnb.kernels.jit import filling, inline


def row_products(rows: np.ndarray, at: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The inner product of each pair of rows."""
    _row_products(rows, at, other, out := np.zeros(len(at), np.float32))
    return out


@filling
def _row_products(rows: np.ndarray, at: np.ndarray, other: np.ndarray, out: np.ndarray) -> None:
    for h in range(len(at)):
        v, u, total = at[h], other[h], np.float32(0)
        for i in range(rows.shape[1]):
            total += rows[v, i] * rows[u, i]
        out[h] = total


def bends(values: np.ndarray, curves: np.ndarray, at: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How each target follows a curve of its source: the variance left, the share that the curve
    gains over a line, the skew of what is left, its size against the source and its square,
    and the curve's quadratic and cubic terms.

    `curves[g]` holds four orthonormal functions of gene g's standardised `values`.
    """
    out = np.zeros((len(at), 7), np.float32)
    _bends(values, curves, at, other, np.zeros(values.shape[1], np.float32), out)
    return out


@filling
def _bends(
    values: np.ndarray,
    curves: np.ndarray,
    at: np.ndarray,
    other: np.ndarray,
    rest: np.ndarray,
    out: np.ndarray,
) -> None:
    n = values.shape[1]
    zero, per_row = np.float32(0), np.float32(1 / n)
    for h in range(len(at)):
        v, u = at[h], other[h]
        a = b = c = d = zero
        for i in range(n):
            y = values[v, i] * per_row
            a, b = a + y * curves[u, 0, i], b + y * curves[u, 1, i]
            c, d = c + y * curves[u, 2, i], d + y * curves[u, 3, i]
        for i in range(n):
            bent = b * curves[u, 1, i] + c * curves[u, 2, i] + d * curves[u, 3, i]
            rest[i] = values[v, i] - a * curves[u, 0, i] - bent
        square = cube = rising = bowed = zero
        for i in range(n):
            e = abs(rest[i])
            square, cube = square + e * e, cube + e * e * rest[i]
            rising, bowed = rising + e * curves[u, 0, i], bowed + e * curves[u, 1, i]
        left = square / n + 1e-5
        spread = n * math.sqrt(left)
        out[h, 0], out[h, 1] = left, (b * b + c * c + d * d) / left
        out[h, 2], out[h, 3], out[h, 4] = cube / (spread * left), rising / spread, bowed / spread
        out[h, 5], out[h, 6] = b / math.sqrt(left), (c if a > 0 else -c) / math.sqrt(left)


@inline
def _correlation(gram: np.ndarray, scores: np.ndarray, a: int, b: int) -> float:
    if min(a, b) < gram.shape[1]:
        return 0.999 * (gram[a, b] if b < gram.shape[1] else gram[b, a])
    total = np.float32(0)
    for i in range(scores.shape[1]):
        total += scores[a, i] * scores[b, i]
    return 0.999 * total / scores.shape[1]


@filling
def triples(
    gram: np.ndarray,
    scores: np.ndarray,
    starts: np.ndarray,
    other: np.ndarray,
    twin: np.ndarray,
    r: np.ndarray,
    chance: np.ndarray,
    partners: np.ndarray,
    weights: np.ndarray,
    samples: float,
    first: int,
    last: int,
    out: np.ndarray,
) -> None:
    """For each half-edge u - v at genes `first` to `last`: sums over v's weighted `partners` w.

    `partners` are half-edges at v, `r` is the correlation along each half-edge and `chance` the
    present belief in its arrow. The 8 columns of `out`, zeros at first, get: the log-odds for
    u → v ← w; the evidence that v
    separates u from w; the summed and the largest share of u - v that w explains; how well u
    follows w as v would have it; how much closer w is to v than to u; the belief in w → u; and
    that in u → w.
    """
    n = samples
    for v in range(first, last):
        for h in range(starts[v], starts[v + 1]):
            u, a = other[h], 0.999 * r[h]
            odds, total, norm = 1.0, 0.1, 1e-4
            for m in range(partners.shape[1]):
                weight, w = weights[v, m], other[partners[v, m]]
                if weight < 0.01 or w == u:
                    continue
                b, c = 0.999 * r[partners[v, m]], _correlation(gram, scores, u, w)
                low, high = starts[u], starts[u + 1] - 1
                while low < high:
                    middle = (low + high) >> 1
                    low, high = (middle + 1, high) if other[middle] < w else (low, middle)
                into, back = (chance[low], chance[twin[low]]) if other[low] == w else (0.0, 0.0)
                apart = weight * max(0.0, 1.0 - into - back)
                given_v = (c - a * b) ** 2 / ((1 - a * a) * (1 - b * b))
                ratio = max(-8.0, min(8.0, n / 2 * (given_v - c * c)))
                odds *= 1 - apart + apart * math.exp(ratio)
                given_w = (a - b * c) ** 2 / ((1 - b * b) * (1 - c * c))
                explained = weight * max(-1.0, (a * a - given_w) / (a * a + 2 / n))
                out[h, 1] -= apart * ratio
                out[h, 2] += explained
                out[h, 3] = max(out[h, 3], explained)
                out[h, 4] += weight * b * (c if a > 0 else -c)
                out[h, 5] += weight * (abs(b) - abs(c))
                out[h, 6] += weight * into
                out[h, 7] += weight * back
                total, norm = total + weight, norm + (weight * b) ** 2
            out[h, 0] = math.log(odds)
            out[h, 4] *= math.sqrt(n / norm)
            out[h, 5] *= 10 / total
