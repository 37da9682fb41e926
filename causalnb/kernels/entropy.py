"""Entropies of binned columns. `cell_term` is the one place that knows the estimators.

Terms are summed as integers, in units of UNIT nats, so a result does not depend on the order of
the cells: equal tables give equal entropies, bit for bit, in either kernel.
"""

import math

import numpy as np

from causalnb.kernels.jit import exact_kernel, filling, kernel

EMPIRICAL, MILLER_MADOW, SCHURMANN_GRASSBERGER, SHRINKAGE = range(4)
UNIT = 2.0**-56


@exact_kernel
def _digamma(x: float) -> float:
    shifted = 0.0
    while x < 15:
        shifted -= 1 / x
        x += 1
    s = 1 / (x * x)
    tail = s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s * (1 / 240 - s / 132))))
    return shifted + math.log(x) - 0.5 / x - tail


@exact_kernel
def cell_term(rule: int, count: int, n: int, cells: int, shrinkage: float) -> int:
    """What a cell with `count` of the `n` samples adds to the entropy of a table of `cells`."""
    share = count / n
    if rule == SCHURMANN_GRASSBERGER:
        weight = count + 1 / cells
        term = weight / (n + 1) * (_digamma(n + 2.0) - _digamma(weight + 1))
    else:
        share += shrinkage * (1 / cells - share)
        term = -share * math.log(share) if share > 0 else 0.0
        if rule == MILLER_MADOW and count > 0:
            term += (1 - share) / (2 * n)  # these sum to (occupied cells - 1) / 2n
    return round(term / UNIT)


@exact_kernel
def _shrinkage(squares: float, n: int, cells: int) -> float:
    """Hausser and Strimmer's weight of the uniform table, from the sum of squared counts."""
    misfit = (n - 1) * (squares - n * n / cells)
    return min(1.0, (n * n - squares) / misfit) if misfit > 0 else 1.0


@kernel
def entropy_sums(
    codes: np.ndarray, levels: np.ndarray, triples: np.ndarray, signs: np.ndarray, rule: int
) -> tuple[np.ndarray, np.ndarray]:
    """Signed sums of H(x), H(y), H(z), H(xy), H(xz), H(yz), H(xyz) in UNITs, and complete rows.

    `codes` has a row per variable, with `levels[v]` marking a gap. Triples (x, y, z) that share
    x and y with the one before them are cheaper.
    """
    rows = codes.shape[1]
    wide = np.ones(3, np.int64)
    for t in range(len(triples)):
        for axis in range(3):
            wide[axis] = max(wide[axis], levels[triples[t, axis]] + 1)
    joint = np.zeros(wide[0] * wide[1] * wide[2], np.int32)
    tables = np.zeros((7, len(joint)), np.int32)
    sizes, offsets = np.zeros(7, np.int64), np.zeros(rows, np.uint32)
    # Tables of one shape need the same few terms again and again.
    terms, stamps = np.zeros((7, rows + 1), np.int64), np.zeros((7, rows + 1), np.int64)
    shapes, eras = np.zeros(7, np.int64), np.zeros(7, np.int64)
    sums, used = np.zeros(len(triples), np.int64), np.zeros(len(triples), np.int32)
    for t in range(len(triples)):
        x, y, z = triples[t, 0], triples[t, 1], triples[t, 2]
        if t == 0 or x != triples[t - 1, 0] or y != triples[t - 1, 1]:
            for i in range(rows):
                offsets[i] = (codes[x, i] * wide[1] + codes[y, i]) * wide[2]
        for i in range(rows):
            joint[offsets[i] + codes[z, i]] += 1
        a, b, c = np.int64(levels[x]), np.int64(levels[y]), np.int64(levels[z])
        sizes[0], sizes[1], sizes[2], sizes[6] = a, b, c, a * b * c
        sizes[3], sizes[4], sizes[5] = a * b, a * c, b * c
        for slot in range(6):
            for cell in range(sizes[slot]):
                tables[slot, cell] = 0
        n = 0
        for u in range(a):
            for v in range(b):
                both = 0
                for w in range(c):
                    count = joint[np.uint64((u * wide[1] + v) * wide[2] + w)]
                    tables[6, np.uint64((u * b + v) * c + w)] = count
                    tables[4, np.uint64(u * c + w)] += count
                    tables[5, np.uint64(v * c + w)] += count
                    both += count
                tables[3, u * b + v] = both
                tables[0, u] += both
                tables[1, v] += both
                n += both
            for w in range(c):
                tables[2, w] += tables[4, u * c + w]
        for cell in range(len(joint)):
            joint[cell] = 0
        total = 0
        for slot in range(7):
            if signs[slot] == 0 or n == 0:
                continue
            cells, shrinkage = sizes[slot], 0.0
            if rule == SHRINKAGE:
                squares = 0
                for cell in range(cells):
                    squares += np.int64(tables[slot, cell]) * tables[slot, cell]
                shrinkage = _shrinkage(float(squares), n, cells)
            if rule == SHRINKAGE or shapes[slot] != (n << 24) + cells:
                shapes[slot] = (n << 24) + cells
                eras[slot] += 1
            entropy, era = 0, eras[slot]
            for cell in range(cells):
                k = np.uint64(tables[slot, cell])
                if stamps[slot, k] != era:
                    stamps[slot, k] = era
                    terms[slot, k] = cell_term(rule, np.int64(k), n, cells, shrinkage)
                entropy += terms[slot, k]
            total += signs[slot] * entropy
        sums[t], used[t] = total, n
    return sums, used


@kernel
def packed_terms(rule: int, n: int, cells: int, bits: int) -> np.ndarray:
    """For each 16-bit word of counts, `bits` wide each: their terms, less those of empty cells."""
    table = np.zeros(1 << (16 // bits * bits), np.int64)
    for count in range(min(n + 1, 1 << bits)):
        table[count] = cell_term(rule, count, n, cells, 0.0) - cell_term(rule, 0, n, cells, 0.0)
    for word in range(1 << bits, len(table)):
        table[word] = table[word >> bits] + table[word & ((1 << bits) - 1)]
    return table


@kernel
def packed_information(
    codes: np.ndarray,
    own: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    a: int,
    b: int,
    bits: int,
    rule: int,
) -> np.ndarray:
    """Mutual information of variables `xs`, of `a` levels, with `ys`, of `b`; none has gaps.

    Each sample of a y is a 1 in the field of its bin, several fields to a word. Adding the words
    of the samples in a bin of x counts a row of many tables at once, and one look-up scores a
    word. No bin of a y may hold 2 ** bits samples. `own` holds the entropy of each variable, in
    UNITs. Not for the shrinkage estimator.
    """
    n, fields, width = codes.shape[1], 16 // bits, len(ys)
    words = (b + fields - 1) // fields
    packed = np.zeros((n + 1, words * width), np.uint16)  # the last row stays empty, as padding
    for j in range(width):
        for i in range(n):
            code = codes[ys[j], i]
            packed[i, code // fields * width + j] = 1 << (code % fields * bits)
    table, empty = packed_terms(rule, n, a * b, bits), a * b * cell_term(rule, 0, n, a * b, 0.0)
    members, sizes = np.zeros((a, n + 6), np.uint32), np.zeros(a, np.uint32)
    summed, joint = np.zeros(words * width, np.uint16), np.zeros(width, np.int64)
    out, step = np.zeros((len(xs), width)), np.uint64(width)
    for row in range(len(xs)):
        x = xs[row]
        for i in range(n):
            code = codes[x, i]
            members[code, sizes[code]] = i
            sizes[code] += 1
        for u in range(a):
            size, sizes[u] = np.int64(sizes[u]), 0
            for k in range(size, size + 6):
                members[u, k] = n
            for k in range(0, size, 6):
                r0, r1, r2 = members[u, k], members[u, k + 1], members[u, k + 2]
                r3, r4, r5 = members[u, k + 3], members[u, k + 4], members[u, k + 5]
                for j in range(words * width):
                    first = packed[r0, j] + packed[r1, j] + packed[r2, j]
                    summed[j] += first + packed[r3, j] + packed[r4, j] + packed[r5, j]
            for word in range(0, words - 2, 3):
                at = np.uint64(word) * step
                for j in range(step):
                    two = table[summed[at + j]] + table[summed[at + step + j]]
                    joint[j] += two + table[summed[at + step + step + j]]
            for word in range(words - words % 3, words):
                at = np.uint64(word) * step
                for j in range(step):
                    joint[j] += table[summed[at + j]]
            for j in range(len(summed)):
                summed[j] = 0
        for j in range(width):
            out[row, j], joint[j] = (own[x] + own[ys[j]] - empty - joint[j]) * UNIT, 0
    return out


@kernel
def place(block: np.ndarray, xs: np.ndarray, ys: np.ndarray, matrix: np.ndarray) -> None:
    """Write `block` at rows `xs` and columns `ys`, and at their mirror image where it exists."""
    for i in range(len(xs)):
        for j in range(len(ys)):
            matrix[xs[i], ys[j]] = block[i, j]
    for start in range(0, len(xs), 32):  # in strips, to stay in the cache
        for j in range(len(ys)):
            for i in range(start, min(start + 32, len(xs))):
                if xs[i] < matrix.shape[1]:
                    matrix[ys[j], xs[i]] = block[i, j]


def triple_correlations(scores: np.ndarray, triples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Correlations xy, xz and yz of roughly standard `scores` over each triple's complete rows."""
    out, used = np.zeros((len(triples), 3)), np.zeros(len(triples), np.int32)
    _correlations(scores, triples, out, used)
    return out, used


@filling
def _correlations(
    scores: np.ndarray, triples: np.ndarray, out: np.ndarray, used: np.ndarray
) -> None:
    for t in range(len(triples)):
        x, y, z = triples[t, 0], triples[t, 1], triples[t, 2]
        n = sx = sy = sz = xx = yy = zz = xy = xz = yz = 0.0
        for i in range(scores.shape[1]):
            u, v, w = scores[x, i], scores[y, i], scores[z, i]
            whole = not math.isnan(u + v + w)
            u, v, w = (u if whole else 0.0), (v if whole else 0.0), (w if whole else 0.0)
            n += 1.0 if whole else 0.0
            sx, sy, sz = sx + u, sy + v, sz + w
            xx, yy, zz = xx + u * u, yy + v * v, zz + w * w
            xy, xz, yz = xy + u * v, xz + u * w, yz + v * w
        used[t] = n
        if n > 3:
            xx, yy, zz = xx - sx * sx / n, yy - sy * sy / n, zz - sz * sz / n
            xx = 1 / math.sqrt(xx) if xx > 1e-9 else 0.0
            yy = 1 / math.sqrt(yy) if yy > 1e-9 else 0.0
            zz = 1 / math.sqrt(zz) if zz > 1e-9 else 0.0
            out[t, 0] = (xy - sx * sy / n) * xx * yy
            out[t, 1] = (xz - sx * sz / n) * xx * zz
            out[t, 2] = (yz - sy * sz / n) * yy * zz
