"""Training of deep Boltzmann machines (Sokolovska et al. 2019, eq. 27-40).

One code trains one machine of any size, or LANES machines of one shape side by side. Every array
is flat float32, and with several machines each of its numbers becomes LANES numbers. `spare` is
scratch for one machine and None for many, so numba compiles only the branch that is needed.

- `units[l]` is the first unit of layer l; layer 0 is visible.
- Parameters are all biases, then each matrix (lower unit, upper unit), from `links[l]` on.
- A state is layer after layer, each as (row, unit).
- The visible layer starts with on/off units; `groups` bounds the softmax units that follow.
- Hidden units take the values -1/2 and 1/2. That is the paper's model with shifted biases,
  and gradient steps converge much faster on it.
- Sums run in the order written. One rounding can flip a unit and send its chain elsewhere, so an
  order that the compiler chose would give each processor its own result for the same seed.
"""

from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy import ndarray as Array

from causalnb.kernels import LANES
from causalnb.kernels.jit import exact_kernel
from causalnb.kernels.simd import (
    above,
    add,
    fetch,
    fma,
    like,
    load,
    multiply,
    put,
    splat,
    store,
    subtract,
    total,
)

MEAN_FIELD_SWEEPS = 5
_TILE, _FOURS = 4 * LANES, 7  # a table of sums must fit the first-level cache

Ints = tuple[int, ...]
Machine = tuple[Array, Array, Array]  # parameters, units, links
Gains = tuple[float, float]  # for what a layer hears from below and from above
Spare = Array | None


@exact_kernel
def _lanes_product(out: Array, a: Array, b: Array, shape: Ints, steps: Ints, gain: float) -> None:
    """out[i, j] += gain * sum over k of a[i, k] b[k, j], for each lane; five columns at a time."""
    m, n, depth = shape
    a_i, a_k, b_k, b_j = steps[0] * LANES, steps[1] * LANES, steps[2] * LANES, steps[3] * LANES
    scale = splat(f32(gain))
    for i in range(m):
        j = 0
        while j + 5 <= n:
            s0 = s1 = s2 = s3 = s4 = splat(f32(0))
            for k in range(depth):
                x, at = load(a, i * a_i + k * a_k), k * b_k + j * b_j
                s0 = fma(x, load(b, at), s0)
                s1 = fma(x, load(b, at + b_j), s1)
                s2 = fma(x, load(b, at + 2 * b_j), s2)
                s3 = fma(x, load(b, at + 3 * b_j), s3)
                s4 = fma(x, load(b, at + 4 * b_j), s4)
            at = (i * n + j) * LANES
            for s in (s0, s1, s2, s3, s4):
                store(out, at, fma(scale, s, load(out, at)))
                at += LANES
            j += 5
        while j < n:
            s0, at = splat(f32(0)), (i * n + j) * LANES
            for k in range(depth):
                s0 = fma(load(a, i * a_i + k * a_k), load(b, k * b_k + j * b_j), s0)
            store(out, at, fma(scale, s0, load(out, at)))
            j += 1


@exact_kernel
def _bits_product(out: Array, a: Array, b: Array, shape: Ints, steps: Ints, gain: float) -> int:
    """The same for one machine, if a holds only 0 and 1. Returns how many columns it has done.

    The 16 sums of each four rows of b are tabled, so one addition serves four units of a.
    """
    m, n, depth = shape
    if m < 24 or n < _TILE:
        return 0
    fours, others = -(-depth // 4), 0
    codes, table = np.zeros((fours, m), np.uint8), np.zeros(_FOURS * 16 * _TILE, f32)
    for k in range(depth):
        for i in range(m):
            value = a[np.uintp(i * steps[0] + k * steps[1])]
            codes[k // 4, i] |= np.uint8(value != 0) << np.uint8(k % 4)
            others += value * value != value
        if others:
            return 0
    for j in range(0, n - n % _TILE, _TILE):
        for first in range(0, fours, _FOURS):
            count = min(_FOURS, fours - first)
            for k in range(4 * first, min(depth, 4 * (first + count))):
                base, known = (k // 4 - first) * 16 * _TILE, _TILE << k % 4
                for part in range(0, _TILE, LANES):
                    x = multiply(splat(f32(gain)), load(b, k * n + j + part))
                    for at in range(base + part, base + known, _TILE):
                        store(table, at + known, add(load(table, at), x))
            for i in range(m):
                at = i * n + j
                s0, s1 = load(out, at), load(out, at + LANES)
                s2, s3 = load(out, at + 2 * LANES), load(out, at + 3 * LANES)
                for four in range(count):
                    row = (16 * four + codes[np.uintp(first + four), i]) * _TILE
                    s0, s1 = add(s0, load(table, row)), add(s1, load(table, row + LANES))
                    s2 = add(s2, load(table, row + 2 * LANES))
                    s3 = add(s3, load(table, row + 3 * LANES))
                for s in (s0, s1, s2, s3):
                    store(out, at, s)
                    at += LANES
    return n - n % _TILE


@exact_kernel
def _sparse_product(
    out: Array, a: Array, b: Array, shape: Ints, steps: Ints, gain: float, spare: Array
) -> None:
    """The same for any a, where b's rows are contiguous. Units that are off cost nothing."""
    m, n, depth = shape
    a_i, a_k = steps[0], steps[1]
    scale, done = splat(f32(gain)), _bits_product(out, a, b, shape, steps, gain)
    for i in range(m if done < n else 0):
        count = 0
        for k in range(depth):
            spare[np.uintp(count)] = k
            count += a[np.uintp(i * a_i + k * a_k)] != 0
        j = done
        while j + _TILE <= n:
            s0 = s1 = s2 = s3 = splat(f32(0))
            for each in range(count):
                k = spare[each]
                x, at = splat(a[np.uintp(i * a_i + k * a_k)]), k * n + j
                s0 = fma(x, load(b, at), s0)
                s1 = fma(x, load(b, at + LANES), s1)
                s2 = fma(x, load(b, at + 2 * LANES), s2)
                s3 = fma(x, load(b, at + 3 * LANES), s3)
            for s in (s0, s1, s2, s3):
                store(out, i * n + j, fma(scale, s, load(out, i * n + j)))
                j += LANES
        for each in range(count if j < n else 0):
            k = spare[each]
            factor = f32(gain) * a[i * a_i + k * a_k]
            for rest in range(j, n):
                out[np.uintp(i * n + rest)] += factor * b[np.uintp(k * n + rest)]


@exact_kernel
def _dot_product(out: Array, a: Array, b: Array, shape: Ints, gain: float) -> None:
    """The same for one machine, where a's rows and b's columns are contiguous."""
    m, n, depth = shape
    packed = depth - depth % LANES
    for j in range(0, n - n % 4, 4):
        for i in range(m if packed else 0):
            s0 = s1 = s2 = s3 = splat(f32(0))
            for k in range(0, packed, LANES):
                x, at = load(a, i * depth + k), j * depth + k
                s0 = fma(x, load(b, at), s0)
                s1 = fma(x, load(b, at + depth), s1)
                s2 = fma(x, load(b, at + 2 * depth), s2)
                s3 = fma(x, load(b, at + 3 * depth), s3)
            at = i * n + j
            for s in (s0, s1, s2, s3):
                out[np.uintp(at)] += f32(gain) * total(s)
                at += 1
    for j in range(n):
        first = packed if j < n - n % 4 else 0
        for i in range(m if first < depth else 0):
            rest = f32(0)
            for k in range(first, depth):
                rest += a[np.uintp(i * depth + k)] * b[np.uintp(j * depth + k)]
            out[i * n + j] += f32(gain) * rest


@exact_kernel
def _product(
    out: Array, a: Array, b: Array, shape: Ints, steps: Ints, gain: float, spare: Spare
) -> None:
    """out += gain * a @ b. `steps` are the strides of a's rows and columns, then b's."""
    if spare is None:
        _lanes_product(out, a, b, shape, steps, gain)
    elif steps[3] == 1 and steps[2] == shape[1]:
        _sparse_product(out, a, b, shape, steps, gain, spare)
    else:
        _dot_product(out, a, b, shape, gain)


@exact_kernel
def _exp(x: Any) -> Any:
    """exp(x) to five digits, with x held within 20 of zero. Unlike libm's, it vectorises."""
    low, high = like(x, -20.0), like(x, 20.0)
    x = above(x, low, x, low)
    x = above(high, x, x, high)
    y = like(x, 1 / 120 / 32**5)
    for term in (1 / 24 / 32**4, 1 / 6 / 32**3, 1 / 2 / 32**2, 1 / 32, 1.0):
        y = fma(y, x, like(x, term))
    for _ in range(5):
        y = multiply(y, y)
    return y


@exact_kernel
def _activate(field: Array, shift: float) -> None:
    """Eq. 26: fields become mean values."""
    for i in range(field.size):
        field[i] = f32(1) / (f32(1) + _exp(-field[i])) - f32(shift)


@exact_kernel
def _draw(out: Array, streams: Array) -> None:
    """Uniform numbers. Each unit of each chain has a congruential stream of its own."""
    for i in range(out.size):
        streams[i] = bits = np.uint32(streams[i] * np.uint32(2891336453) + np.uint32(1))
        out[i] = f32(np.int32(bits >> np.uint32(8))) * f32(2.0**-24)


@exact_kernel
def _flip(draws: Array, field: Array, shift: float) -> None:
    """Uniform draws become states of on/off units, and their fields become means."""
    _activate(field, shift)
    for i in range(field.size):
        draws[i] = f32(1 - shift) if draws[i] - f32(shift) < field[i] else f32(-shift)


@exact_kernel
def _choose(draws: Array, field: Array, rows: int, groups: Array, spare: Spare) -> None:
    """Uniform draws become states of softmax units. Overwrites their fields."""
    for group in range(groups.size - 1):
        for row in range(rows):
            first, last = row * groups[-1] + groups[group], row * groups[-1] + groups[group + 1]
            top = fetch(field, first, spare)
            for level in range(first + 1, last):
                value = fetch(field, level, spare)
                top = above(value, top, value, top)
            so_far = before = zero = like(top, 0.0)
            for level in range(first, last):
                so_far = add(so_far, _exp(subtract(fetch(field, level, spare), top)))
                put(field, level, so_far)
            point = multiply(fetch(draws, first, spare), so_far)
            for level in range(first, last):
                passed = above(fetch(field, level, spare), point, like(top, 1.0), zero)
                put(draws, level, subtract(passed, before))
                before = passed


@exact_kernel
def _field(
    out: Array, state: Array, rows: int, layer: int, machine: Machine, gains: Gains, spare: Spare
) -> None:
    """What a layer receives from below and above (eq. 30-32), each times its gain (eq. 33-36)."""
    parameters, units, links = machine
    lanes = LANES if spare is None else 1
    size, start = units[layer + 1] - units[layer], units[layer]
    for row in range(rows):
        for unit in range(size):
            put(out, row * size + unit, fetch(parameters, start + unit, spare))
    for other in (layer - 1, layer + 1):
        if 0 <= other < units.size - 1:
            depth, up = units[other + 1] - units[other], other < layer
            _product(
                out,
                state[rows * units[other] * lanes :],
                parameters[links[min(layer, other)] * lanes :],
                (rows, size, depth),
                (depth, 1, size if up else 1, 1 if up else depth),
                gains[0] if up else gains[1],
                spare,
            )


@exact_kernel
def mean_field(
    state: Array, rows: int, sweeps: int, machine: Machine, gains: Gains, spare: Spare
) -> None:
    """Move the hidden layers of `state` towards their means given its visible layer."""
    units = machine[1]
    width = rows * (LANES if spare is None else 1)
    for _ in range(sweeps):
        for layer in range(1, units.size - 1):
            means = state[width * units[layer] : width * units[layer + 1]]
            _field(means, state, rows, layer, machine, gains, spare)
            _activate(means, 0.5)


@exact_kernel
def gibbs(
    chains: tuple[Array, Array, Array],
    rows: int,
    machine: Machine,
    groups: Array,
    shift: float,
    gains: Gains,
    spare: Spare,
) -> None:
    """Advance the persistent chains (states, hidden means, random streams) by one sweep."""
    state, means, streams = chains
    units = machine[1]
    lanes = LANES if spare is None else 1
    for layer in range(units.size - 1):
        first, last = rows * lanes * units[layer], rows * lanes * units[layer + 1]
        _field(means[first:last], state, rows, layer, machine, gains, spare)
        _draw(state[first:last], streams[first:last])
        pieces, length = 1, last - first
        if layer == 0 and groups.size > 1:
            _choose(state, means, rows, groups, spare)
            pieces, length = rows if groups[0] else 0, groups[0] * lanes
        for piece in range(pieces):
            at = first + piece * units[1] * lanes
            _flip(state[at:], means[at : at + length], 0.5 if layer else shift)


@exact_kernel
def add_statistics(
    gradient: Array,
    state: Array,
    means: Array,
    weights: Array,
    scratch: Array,
    machine: Machine,
    spare: Spare,
) -> None:
    """One term of eq. 27: add the rows' weighted products of each layer with the means above it."""
    _, units, links = machine
    lanes = LANES if spare is None else 1
    rows = weights.size // lanes
    for layer in range(units.size - 1):
        size, start = units[layer + 1] - units[layer], units[layer]
        values = means if layer else state
        for row in range(rows):
            weight = fetch(weights, row, spare)
            for unit in range(size):
                term = multiply(weight, fetch(values, rows * start + row * size + unit, spare))
                put(scratch, row * size + unit, term)
                put(gradient, start + unit, add(fetch(gradient, start + unit, spare), term))
        if layer:
            below = start - units[layer - 1]
            _product(
                gradient[links[layer - 1] * lanes :],
                state[rows * units[layer - 1] * lanes :],
                scratch,
                (below, size, rows),
                (1, below, size, 1),
                1.0,
                spare,
            )


@exact_kernel
def _climb(
    parameters: Array, gradient: Array, memory: tuple[Array, Array], pace: Array, decay_from: int
) -> None:
    """A step scaled by each gradient's recent size (RMSprop), and a running mean of the steps.

    `pace` is the learning rate, this step's share in each running mean, and the weight decay.
    """
    squares, average = memory
    rate, into_squares, into_average, decay = pace[0], pace[1], pace[2], pace[3]
    for i in range(parameters.size):
        slope = gradient[i] - (decay if i >= decay_from else f32(0)) * parameters[i]
        squares[i] = square = squares[i] + into_squares * (slope * slope + f32(1e-5) - squares[i])
        parameters[i] = value = parameters[i] + rate * slope / np.sqrt(square)
        average[i] += into_average * (value - average[i])
        gradient[i] = 0


@exact_kernel
def train(
    machine: Machine,
    groups: Array,
    shift: float,
    gains: Gains,
    data: Array,
    weights: Array,
    chains: tuple[Array, Array, Array],
    chain_weights: Array,
    work: tuple[Array, Array, Array, Array, Array],
    first: int,
    paces: Array,
    spare: Spare,
) -> None:
    """Take a step for each row of `paces`, from step `first` on. A row of `data` is a batch."""
    state, scratch, gradient, squares, average = work
    lanes = LANES if spare is None else 1
    rows = weights.shape[1] // lanes
    # With one batch, the means of the last step are nearly right already.
    restart = len(data) > 1 and machine[1].size > 3
    upper = machine[2][0 if shift else 1] * lanes  # weights between hidden layers
    for step in range(first, first + len(paces)):
        batch = step % len(data)
        for i in range(data.shape[1] if len(data) > 1 or step == 0 else 0):
            state[i] = data[batch, i]
        for i in range(data.shape[1], state.size if restart else 0):
            state[i] = 0
        mean_field(state, rows, MEAN_FIELD_SWEEPS if restart else 1, machine, gains, spare)
        add_statistics(gradient, state, state, weights[batch], scratch, machine, spare)
        gibbs(chains, chain_weights.size // lanes, machine, groups, shift, gains, spare)
        add_statistics(gradient, chains[0], chains[1], chain_weights, scratch, machine, spare)
        _climb(machine[0], gradient, (squares, average), paces[step - first], upper)
