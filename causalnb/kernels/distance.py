"""Sums over pairwise distances, from which distance correlation follows (Székely et al. 2007)."""

import numpy as np
from numpy import ndarray as Array

from causalnb.kernels import PACK, STRIP
from causalnb.kernels.jit import exact_kernel, filling, inline, kernel
from causalnb.kernels.simd import (
    add,
    any_above,
    fma,
    least,
    less_product,
    load,
    multiply,
    root,
    root_by_products,
    splat,
    store,
    subtract,
    total,
)

_TILE = STRIP * STRIP
_TOO_NEAR = 1e-5  # a squared distance below this share of a squared length has lost digits


@inline
def _squares(strips: Array, own: int, other: int, end: int, tiles: Array, at: int) -> None:
    """Half the squared distances from two rows at `own` to the strip at `other`, into `tiles`.

    A table's columns take `end` places; half its rows' squared lengths follow. Products
    need half the work of differences, which are taken only for rows that nearly coincide.
    """
    first, second = strips[np.uintp(own + end)], strips[np.uintp(own + end + 1)]
    u, v = splat(first), splat(second)
    # Twelve registers of sums, since each step of one must wait for its last.
    low, middle = load(strips, other + end), load(strips, other + end + PACK)
    high = load(strips, other + end + 2 * PACK)
    a, b, c = add(low, u), add(middle, u), add(high, u)
    d, e, f = add(low, v), add(middle, v), add(high, v)
    for k in range(0, end, STRIP):
        u, v = splat(strips[np.uintp(own + k)]), splat(strips[np.uintp(own + k + 1)])
        low = load(strips, other + k)
        a, d = less_product(a, u, low), less_product(d, v, low)
        middle = load(strips, other + k + PACK)
        b, e = less_product(b, u, middle), less_product(e, v, middle)
        high = load(strips, other + k + 2 * PACK)
        c, f = less_product(c, u, high), less_product(f, v, high)
    store(tiles, at, a)
    store(tiles, at + PACK, b)
    store(tiles, at + 2 * PACK, c)
    store(tiles, at + 3 * PACK, d)
    store(tiles, at + 4 * PACK, e)
    store(tiles, at + 5 * PACK, f)
    nearest = least(least(least(a, b), c), least(least(d, e), f))
    if any_above(splat(_TOO_NEAR * (first + second)), nearest):
        for part in range(0, 2 * STRIP, PACK):
            a, row, lane = splat(0.0), own + part // STRIP, other + part % STRIP
            for k in range(0, end, STRIP):
                u = subtract(load(strips, lane + k), splat(strips[np.uintp(row + k)]))
                a = fma(u, u, a)
            store(tiles, at + part, multiply(a, splat(0.5)))


@filling
def pair_sums(
    strips: Array, p: int, q: int, start: int, stop: int, rows: Array, own: Array, tiles: Array
) -> float:
    """The sum of a * b over pairs of rows, of which the later lies in strips start to stop.

    a and b are distances over √2 in tables of `p` and `q` columns. `strips` is flat, in the order
    (strip, column, row of strip). Each a and b is added to the sums of its two rows: the earlier
    one's in `rows` (table, row), the later one's in `own` (row from `start`, table, lane).
    """
    step, size, result = (p + q + 2) * STRIP, rows.shape[1], 0.0
    for other in range(stop):  # outermost, so that the strips from `start` on stay in the cache
        for strip in range(max(start, other), stop):
            for table in range(2):
                skip, end = table * (p + 1) * STRIP, (q if table else p) * STRIP
                for i in range(0, STRIP, 2):
                    mine, theirs = strip * step + skip + i, other * step + skip
                    _squares(strips, mine, theirs, end, tiles, table * _TILE + i * STRIP)
            cross = splat(0.0)
            for half in range(0, STRIP, PACK):
                a_sum = b_sum = splat(0.0)
                for i in range(STRIP):
                    # Two ways to take a root keep the divider and the multipliers busy at once.
                    a = root(load(tiles, i * STRIP + half))
                    b = root_by_products(load(tiles, _TILE + i * STRIP + half))
                    a_sum, b_sum, cross = add(a_sum, a), add(b_sum, b), fma(a, b, cross)
                    at = ((strip - start) * STRIP + i) * 2 * PACK
                    store(own, at, add(load(own, at), a))
                    store(own, at + PACK, add(load(own, at + PACK), b))
                if other < strip:
                    at = other * STRIP + half
                    store(rows, at, add(load(rows, at), a_sum))
                    store(rows, at + size, add(load(rows, at + size), b_sum))
            result += total(cross) * (1.0 if other < strip else 0.5)  # or each pair comes twice
    return result


@kernel
def sorted_row_sums(values: Array) -> Array:
    """For ascending numbers, each one's summed distance to all."""
    sums, whole, before = np.empty(values.size), 0.0, 0.0
    for i in range(values.size):
        whole += values[i]
    for i in range(values.size):
        sums[i] = (2 * i - values.size) * values[i] + whole - 2 * before
        before += values[i]
    return sums


@kernel
def earlier_sum(x: Array, ranks: Array, y: Array, start: int, stop: int, tree: Array) -> float:
    """The sum over rows j from start to stop of x[j] times j's distances in y to earlier rows.

    `ranks` gives each row's place in the ascending `y`. `tree` is a Fenwick tree over places of
    the count and the sum of the rows so far; its unused first entry holds the whole sum.
    """
    result, whole = 0.0, tree[0, 1]
    for j in range(start, stop):
        place = np.intp(ranks[j])
        value, count, below = y[np.uintp(place)], 0.0, 0.0
        at = place
        while at:
            count += tree[np.uintp(at), 0]
            below += tree[np.uintp(at), 1]
            at &= at - 1
        result += x[j] * ((2 * count - j) * value + whole - 2 * below)
        whole += value
        at = place + 1
        while at < len(tree):
            tree[np.uintp(at), 0] += 1
            tree[np.uintp(at), 1] += value
            at += at & -at
    tree[0, 1] = whole
    return result


@kernel
def scalar_sums(x: Array, orders: Array, ranks: Array, y: Array, y_rows: Array) -> Array:
    """For each row of `orders`: the sum over pairs of a * b, if x[j] goes with row order[j] of y.

    `x` and `y` ascend; `y_rows` are y's row sums, and `ranks` its rows' places.
    """
    n = x.size
    sums, tree, paired = np.empty(len(orders)), np.empty((n + 1, 2)), np.empty(n, np.intp)
    for each in range(len(orders)):
        all_rows = 0.0
        for j in range(n):
            paired[j] = place = ranks[np.uintp(orders[each, j])]
            all_rows += x[j] * y_rows[np.uintp(place)]
            tree[j + 1, 0] = tree[j + 1, 1] = 0
        tree[0, 1] = 0
        sums[each] = 2 * earlier_sum(x, paired, y, np.intp(0), n, tree) - all_rows
    return sums


@exact_kernel
def permuted_sums(a: Array, b: Array, orders: Array) -> Array:
    """For each row of `orders`: the sum over i < j of a[i, j] * b[order[i], order[j]]."""
    n = len(a)
    sums = np.zeros(len(orders))
    for i in range(0, n - n % 4, 4):
        for each in range(len(orders)):
            order = orders[each]
            r0, r1, r2, r3 = order[i], order[i + 1], order[i + 2], order[i + 3]
            s0 = s1 = s2 = s3 = 0.0
            for j in range(np.uintp(i)):
                column = order[j]
                s0 += a[np.uintp(i), j] * b[r0, column]
                s1 += a[np.uintp(i + 1), j] * b[r1, column]
                s2 += a[np.uintp(i + 2), j] * b[r2, column]
                s3 += a[np.uintp(i + 3), j] * b[r3, column]
            sums[each] += s0 + s1 + s2 + s3
    for each in range(len(orders)):
        for i in range(n):
            for j in range(i - i % 4 if i < n - n % 4 else 0, i):
                sums[each] += a[i, j] * b[orders[each, i], orders[each, j]]
    return sums
