"""ARACNE, CLR, MRNET and MRNETB, a few targets at a time.

`mi` has a row per gene and a column per regulator, and the regulators are its first rows. It is
non-negative, and 0 between a gene and itself.
"""

import numpy as np

from causalnb.kernels.jit import exact_kernel, kernel

_BATCH = 24  # greedy steps between two updates of all candidates


@kernel
def copy_checked(given: np.ndarray, start: int, stop: int, mi: np.ndarray) -> int:
    """Copy rows with negatives and the diagonal as 0. Count cells that differ from their mirror."""
    odd = 0
    for i in range(start, stop):
        for j in range(len(given)):
            mi[i, j] = given[i, j] if given[i, j] > 0 else 0
        mi[i, i] = 0
    for strip in range(start, len(given), 16):
        for j in range(strip, min(strip + 16, len(given))):
            for i in range(start, stop):
                a, b = given[i, j], given[j, i]
                odd += (not abs(a - b) <= 1e-9 + 1e-6 * min(abs(a), abs(b))) and i != j
    return odd


@exact_kernel
def aracne_row(mi: np.ndarray, i: int, strongest: np.ndarray, eps: float, kept: np.ndarray) -> int:
    """Put in `kept` the regulators before gene i that no third gene explains; return their count.

    The `strongest` partners of gene i, in falling order, explain nearly all the others.
    """
    count = 0
    for j in range(min(i, mi.shape[1])):
        kept[count] = j
        count += mi[i, j] > 0
    for k in strongest:
        left, first = 0, mi[i, k]
        for position in range(count):
            held = np.uint32(kept[position])
            kept[left] = held
            left += not min(first, mi[k, held]) - mi[i, held] > eps
        count = left
    left, weakest = 0, mi[i, strongest[-1]]
    for position in range(count):
        m, explained = kept[position], 0
        if weakest - mi[i, m] > eps:
            for other in range(mi.shape[1]):
                explained += min(mi[i, other], mi[m, other]) - mi[i, m] > eps
        kept[left] = m
        left += explained == 0
    return left


@kernel
def aracne_rows(mi: np.ndarray, start: int, stop: int, eps: float) -> tuple[np.ndarray, np.ndarray]:
    """How many partners each of these genes keeps, and which, gene after gene."""
    width = mi.shape[1]
    counts, kept = np.zeros(stop - start, np.int64), np.zeros((stop - start) * width + 1, np.int32)
    strongest, total = np.zeros(width, np.int32), 0
    stride = int(np.sqrt(width) / 6) + 1
    sample = np.zeros(min(12, (width + stride - 1) // stride), mi.dtype)
    for i in range(start, stop):
        # The top of a thin sample of the row gives a level that some 2 √width values pass.
        for k in range(len(sample)):
            sample[k] = 0
        for j in range(0, width, stride):
            k = len(sample) - 1
            if mi[i, j] > sample[k]:
                while k > 0 and sample[k - 1] < mi[i, j]:
                    sample[k] = sample[k - 1]
                    k -= 1
                sample[k] = mi[i, j]
        size, level = 0, sample[-1]
        for j in range(width):
            if mi[i, j] >= level and mi[i, j] > 0:
                k = size
                while k > 0 and mi[i, strongest[k - 1]] < mi[i, j]:
                    strongest[k] = strongest[k - 1]
                    k -= 1
                strongest[k] = j
                size = min(size + 1, 40 * stride, width - 1)
        counts[i - start] = aracne_row(mi, i, strongest[: max(size, 1)], eps, kept[total:])
        total += counts[i - start]
    return counts, kept[:total].copy()


@kernel
def moments(mi: np.ndarray, start: int, stop: int, skip: int, out: np.ndarray) -> None:
    """Each row's mean and the inverse of its deviation, with `skip` diagonal zeros left out."""
    for i in range(start, stop):
        skipped = skip * (i < mi.shape[1])
        size, total, squares = mi.shape[1] - skipped, 0.0, 0.0
        for j in range(mi.shape[1]):
            total += mi[i, j]
        mean = total / max(size, 1)
        for j in range(mi.shape[1]):
            squares += (mi[i, j] - mean) ** 2 if j != i or not skipped else 0.0
        out[0, i] = mean
        out[1, i] = np.sqrt((size - 1) / squares) if squares > 1e-24 * size * mean * mean else 0.0


@exact_kernel
def clr_rows(mi: np.ndarray, start: int, stop: int, rows: np.ndarray, columns: np.ndarray) -> None:
    """Replace these rows by their CLR scores, given the `moments` of rows and columns."""
    for i in range(start, stop):
        mean, scale = rows[0, i], rows[1, i]
        for j in range(mi.shape[1]):
            a, b = (mi[i, j] - mean) * scale, (mi[i, j] - columns[0, j]) * columns[1, j]
            a, b = (a if a > 0 else 0.0), (b if b > 0 else 0.0)
            mi[i, j] = np.sqrt(a * a + b * b)


@exact_kernel
def flagged(flags: np.ndarray, places: np.ndarray) -> int:
    """Put the positions of the few ones among `flags` in `places`; return their count."""
    eights, count = flags.view(np.uint64), 0
    for word in range(len(eights)):
        if eights[word]:
            for j in range(8 * word, 8 * word + 8):
                places[count] = j
                count += flags[j]
    return count


@exact_kernel
def sum_rows(mi: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """The sum of these rows. Reading several at once hides memory's delay."""
    for j in range(len(out)):
        out[j] = 0
    for k in range(0, len(rows) - 7, 8):
        a, b, c, d = mi[rows[k]], mi[rows[k + 1]], mi[rows[k + 2]], mi[rows[k + 3]]
        e, f, g, h = mi[rows[k + 4]], mi[rows[k + 5]], mi[rows[k + 6]], mi[rows[k + 7]]
        for j in range(len(out)):
            out[j] += ((a[j] + b[j]) + (c[j] + d[j])) + ((e[j] + f[j]) + (g[j] + h[j]))
    for k in range(len(rows) // 8 * 8, len(rows) - 3, 4):
        a, b, c, d = mi[rows[k]], mi[rows[k + 1]], mi[rows[k + 2]], mi[rows[k + 3]]
        for j in range(len(out)):
            out[j] += (a[j] + b[j]) + (c[j] + d[j])
    for k in range(len(rows) // 4 * 4, len(rows)):
        a = mi[rows[k]]
        for j in range(len(out)):
            out[j] += a[j]


@exact_kernel
def greedy(
    mi: np.ndarray,
    relevance: np.ndarray,
    gain: np.ndarray,
    floor: float,
    picks: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Pick the highest `gain` until it is below `floor` or `picks` is full; return how many.

    Picking s adds ``relevance - mi[s]`` to all gains, which is both MRNET's forward step and
    MRNETB's backward one. A gain rises by at most its relevance, so a short list holds all that
    can win in the next few steps, and the rest are brought up to date in one pass afterwards.
    """
    width = len(gain)
    short, pending = np.zeros(width + 9, np.uint32), np.zeros(width, mi.dtype)
    near, rise, cells = np.zeros(width), np.zeros(width), np.zeros(width, mi.dtype)
    hopeful = np.zeros((width + 7) // 8 * 8, np.uint8)
    count, taken, steps, bar = 0, 0, 1, floor
    while True:
        for j in range(width):
            gain[j] = value = gain[j] + (taken * relevance[j] - pending[j])
            hopeful[j] = value + (steps - 1) * relevance[j] >= bar
        size = flagged(hopeful, short)
        for position in range(size):
            near[position], rise[position] = gain[short[position]], relevance[short[position]]
        taken, winner, best = 0, np.uintp(0), -np.inf
        for position in range(size):
            if near[position] > best:
                winner, best = np.uintp(position), near[position]
        while taken < steps and count < len(picks) and best >= bar:
            pick = short[winner]
            picks[count], gains[count], gain[pick], near[winner] = pick, best, -np.inf, -np.inf
            count, taken = count + 1, taken + 1
            row, left, ahead, best = mi[pick], np.uintp(0), steps - taken - 1, -np.inf
            size *= ahead >= 0
            for position in range(size):  # in a loop of their own, these reads wait together
                cells[position] = row[short[position]]
            for position in range(size):
                value, up = near[position] + (rise[position] - cells[position]), rise[position]
                near[left], rise[left], short[left] = value, up, short[position]
                if value > best:
                    winner, best = left, value
                left += np.uintp(value + ahead * up >= bar)
            size = np.intp(left)
        sum_rows(mi, picks[count - taken : count], pending)
        if count == len(picks) or (taken == 0 and bar <= floor):
            return count
        # Any bar is safe; a good one is just below where the winners will be.
        steps = min(_BATCH, 4 + count // 12 * 4)
        if taken:
            fall = max(0.0, gains[max(0, count - steps)] - gains[count - 1])
            bar = gains[count - 1] - 1.2 * fall - 2 * relevance[picks[count - 1]]
        bar = max(floor, bar if taken else best)


@exact_kernel
def mrnet_row(mi: np.ndarray, relevance: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Forward selection for one target: up to `most` regulators and their scores."""
    picks, scores = np.zeros(most, np.int32), np.zeros(most)
    first = 0
    for j in range(len(relevance)):
        if relevance[j] > relevance[first]:
            first = j
    picks[0], scores[0] = first, relevance[first]
    gain = np.zeros(len(relevance))
    for j in range(len(gain)):
        gain[j] = relevance[j] - mi[first, j]
    gain[first] = -np.inf
    count = 1 + greedy(mi, relevance, gain, 0.0, picks[1:], scores[1:]) if scores[0] > 0 else 0
    for k in range(1, count):
        scores[k] /= k
    return picks[:count].copy(), scores[:count].copy()


@exact_kernel
def mrnetb_row(
    mi: np.ndarray, relevance: np.ndarray, redundancy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Backward elimination and swaps for one target, from each candidate's summed `redundancy`."""
    width = len(relevance)
    picks, gains, gain = np.zeros(width, np.int32), np.zeros(width), np.zeros(width)
    for j in range(width):
        gain[j] = redundancy[j] - width * relevance[j]
    gone = greedy(mi, relevance, gain, 1e-300, picks[:-1], gains)
    size, kept = width - gone, np.ones(width, np.bool_)
    for k in range(gone):
        kept[picks[k]] = False
    for j in range(width):
        gain[j] = size * relevance[j] - redundancy[j]
    for k in range(gone):
        pick = picks[k]
        for j in range(width):
            gain[j] += mi[pick, j]
    # As in minet: swap the worst kept for the best left out, until the next swap would undo it.
    worst, best = -1, -1
    for _ in range(width if gone else 0):
        last_in, last_out = best, worst
        worst, best = last_in, last_out
        for j in range(width):
            if kept[j] and (worst < 0 or gain[j] < gain[worst]):
                worst = j
            elif not kept[j] and (best < 0 or gain[j] > gain[best]):
                best = j
        if worst == last_in and best == last_out:
            break
        kept[worst], kept[best] = False, True
        for j in range(width):
            gain[j] += mi[worst, j] - mi[best, j]
    count = 0
    for j in range(width):
        if kept[j] and gain[j] > 0:
            picks[count], gains[count] = j, gain[j] / size
            count += 1
    return picks[:count].copy(), gains[:count].copy()


@kernel
def raise_to(
    scores: np.ndarray, start: int, counts: np.ndarray, partners: np.ndarray, values: np.ndarray
) -> None:
    """Give each pair of a gene and one of its partners the larger of its scores, both ways."""
    at = 0
    for i in range(start, start + len(counts)):
        for _ in range(counts[i - start]):
            j = partners[at]
            if i != j and values[at] > scores[i, j]:
                scores[i, j] = values[at]
                if i < scores.shape[1]:
                    scores[j, i] = values[at]
            at += 1
