"""Sparse linear regressions from a correlation matrix, and a sampler of causal orders.

`gram` has a row per gene and a column per regulator, and the regulators are its first rows. A
regression minimises its residual variance times a `factor` for each parent, which is the
likelihood with a cost per edge.
"""

import math

import numpy as np

from causalnb.kernels.jit import filling

RIDGE = 2e-5  # keeps collinear genes apart


@filling
def regress(
    gram: np.ndarray,
    gene: int,
    candidates: np.ndarray,
    factor: np.ndarray,
    keys: np.ndarray,
    before: float,
    work: np.ndarray,
    parents: np.ndarray,
    shares: np.ndarray,
) -> float:
    """Choose parents stepwise among the candidates whose key is below `before`.

    Returns minus the log of what was minimised. `shares` gets each candidate's squared partial
    correlation with the gene given the other parents, negated for the parents themselves.
    `parents` and `work` are scratch: the first sets the most parents, the second has 4 rows more.
    """
    size, most = len(candidates), len(parents)
    variance, covariance, weight, spread = most, most + 1, most + 2, most + 3
    count, left, cost = 0, 1.0, 1.0
    for attempt in range(most + 1):
        forced, count, left, cost = count, 0, 1 + RIDGE, 1.0
        for c in range(size):
            work[variance, c] = 1 + RIDGE
            work[covariance, c] = gram[gene, np.uint32(candidates[c])]
        while count < most:
            new, lowest = -1, left
            if count < forced:
                new = parents[count]
            elif attempt < 3:
                for c in range(size):
                    after = (left - work[covariance, c] ** 2 / work[variance, c]) * factor[c]
                    if after < lowest and keys[np.uint32(candidates[c])] < before:
                        new, lowest = c, after
            if new < 0:
                break
            # Row m of `work` holds each candidate's coefficient on parent m.
            source, pivot, own = candidates[new], work[variance, new], work[covariance, new]
            for c in range(size):
                work[count, c] = gram[source, np.uint32(candidates[c])] / pivot
            for m in range(count):
                overlap = gram[source, candidates[parents[m]]] / pivot
                for c in range(size):
                    work[count, c] -= overlap * work[m, c]
            for m in range(count):
                overlap = work[m, new]
                work[weight, m] -= overlap * own / pivot
                work[spread, m] += overlap * overlap / pivot
                for c in range(size):
                    work[m, c] -= overlap * work[count, c]
            for c in range(size):
                work[variance, c] -= pivot * work[count, c] ** 2
                work[covariance, c] -= own * work[count, c]
            work[variance, new] = 1e30  # never again
            work[weight, count], work[spread, count], parents[count] = own / pivot, 1 / pivot, new
            left, cost, count = max(left - own * own / pivot, RIDGE), cost * factor[new], count + 1
        worst, lowest = -1, left
        for m in range(count):
            after = (left + work[weight, m] ** 2 / work[spread, m]) / factor[parents[m]]
            if after < lowest:
                worst, lowest = m, after
        if worst < 0 or attempt == most:
            break
        count -= 1
        parents[worst] = parents[count]
    for c in range(size):
        shares[c] = min(work[covariance, c] ** 2 / (work[variance, c] * left), 1 - RIDGE)
    for m in range(count):
        gain = work[weight, m] ** 2 / work[spread, m]
        shares[parents[m]] = -max(gain / (left + gain), 1e-30)
    return -math.log(left * cost)


def scratch(regulators: int, width: int, most: int) -> tuple[np.ndarray, ...]:
    """The last arguments of `sweep`, for `width` slots and at most `most` parents.

    An event is a gene that lists the regulator, or -1 - slot for a candidate of its own.
    """
    work, parents = np.zeros((most + 4, max(width, most))), np.zeros(most, np.int64)
    places, changes = np.zeros((2, regulators + width + 1))
    return work, parents, np.zeros(width), places, changes, np.zeros(len(places), np.int64)


@filling
def sweep(
    gram: np.ndarray,
    slots: np.ndarray,
    factors: np.ndarray,
    sizes: np.ndarray,
    listed_starts: np.ndarray,
    listed: np.ndarray,
    weight: float,
    notable: float,
    draws: np.ndarray,
    keys: np.ndarray,
    fits: np.ndarray,
    shares: np.ndarray,
    work: np.ndarray,
    parents: np.ndarray,
    trial: np.ndarray,
    places: np.ndarray,
    changes: np.ndarray,
    events: np.ndarray,
) -> None:
    """Draw a new place in the order for each regulator, given the places of all the others.

    Gene g has the key `keys[g]` and takes its parents from those of ``slots[g, :sizes[g]]`` with
    a lower one; `listed` holds, by regulator, the flat positions at which regulators list it. A
    place has the probability ``exp(weight * sum of fits)``. Only a candidate with a `notable`
    share can change a fit, so few regressions are redone. NaN in `fits` marks one not yet done.
    """
    width = slots.shape[1]
    for g in range(len(fits)):
        if math.isnan(fits[g]):
            fits[g] = regress(
                gram, g, slots[g, : sizes[g]], factors[g], keys, keys[g], work, parents, shares[g]
            )
    for v in range(len(draws)):
        old, count = keys[v], 0
        for position in range(listed_starts[v], listed_starts[v + 1]):
            g, slot = divmod(listed[position], width)
            early = old < keys[g]
            if shares[g, slot] < 0 or (not early and shares[g, slot] > notable):
                keys[v] = 2.0 if early else -1.0
                fit = regress(
                    gram, g, slots[g, : sizes[g]], factors[g], keys, keys[g], work, parents, trial
                )
                places[count], events[count] = keys[g], g
                changes[count] = max(0.0, fits[g] - fit if early else fit - fits[g])
                count += 1
        own = slots[v, : sizes[v]]
        for slot in range(len(own)):
            places[count], events[count], changes[count] = keys[own[slot]], -1 - slot, 0.0
            trial[slot] = gram[v, own[slot]] ** 2
            count += 1
        gap = count
        while gap > 1:  # Shell sort: a hub has thousands of events
            gap = gap // 3 if gap > 12 else 1
            for i in range(gap, count):
                place, event, change, j = places[i], events[i], changes[i], i
                while j >= gap and places[j - gap] > place:
                    places[j], events[j], changes[j] = (
                        places[j - gap],
                        events[j - gap],
                        changes[j - gap],
                    )
                    j -= gap
                places[j], events[j], changes[j] = place, event, change
        # From here on, changes[i] is the total fit with v just before event i.
        places[count], fit, lost, best = 1.0, -math.log(1 + RIDGE), 0.0, -np.inf
        for i in range(count + 1):
            change, changes[i] = changes[i], fit - lost
            # Between two events at one place there is no room, and its fit must not set the scale.
            if places[i] > (places[i - 1] if i else 0.0):
                best = max(best, changes[i])
            if i < count and events[i] >= 0:
                lost += change
            elif i < count and (trial[-1 - events[i]] > notable or factors[v, -1 - events[i]] < 1):
                fit = regress(
                    gram, v, own, factors[v], keys, places[i] + 1e-14, work, parents, trial
                )
        total = 0.0
        for i in range(count + 1):
            total += (places[i] - (places[i - 1] if i else 0.0)) * math.exp(
                weight * min(0.0, changes[i] - best)
            )
            changes[i] = total
        i = 0
        while i < count and changes[i] < draws[v, 0] * total:
            i += 1
        low = places[i - 1] if i else 0.0
        keys[v] = low + (places[i] - low) * draws[v, 1]
        for i in range(count + 1):
            g = events[i] if i < count else v
            if g == v or (g >= 0 and (old < keys[g]) != (keys[v] < keys[g])):
                fits[g] = regress(
                    gram,
                    g,
                    slots[g, : sizes[g]],
                    factors[g],
                    keys,
                    keys[g],
                    work,
                    parents,
                    shares[g],
                )


def implied(
    order: np.ndarray,
    parents: np.ndarray,
    weights: np.ndarray,
    left: np.ndarray,
    first: int,
    last: int,
) -> np.ndarray:
    """The covariances of all genes with genes `first` to `last` that a linear DAG implies.

    Gene g is `weights[g]` times its `parents[g]`, plus noise of variance `left[g]`.
    """
    out = np.zeros((len(order), last - first), np.float32)
    np.fill_diagonal(out[first:last], 1)
    _pass_on(order, parents, weights, left, out)
    return out


@filling
def _pass_on(
    order: np.ndarray, parents: np.ndarray, weights: np.ndarray, left: np.ndarray, out: np.ndarray
) -> None:
    for place in range(len(order)):  # how much of each gene's noise reaches the chosen ones
        g = order[len(order) - 1 - place]
        for m in range(parents.shape[1]):
            if weights[g, m] != 0:
                for c in range(out.shape[1]):
                    out[parents[g, m], c] += weights[g, m] * out[g, c]
    for g in order:
        for c in range(out.shape[1]):
            out[g, c] *= left[g]
        for m in range(parents.shape[1]):
            if weights[g, m] != 0:
                for c in range(out.shape[1]):
                    out[g, c] += weights[g, m] * out[parents[g, m], c]
