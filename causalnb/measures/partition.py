"""Probabilities under a Boltzmann machine (eq. 22, 23, 29): exact where small, else sampled.

Given the even layers (visible, second hidden, ...), the odd ones are independent and sum out in
closed form, and the other way round. So only half of the layers is ever enumerated.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from causalnb.kernels import compiled
from causalnb.measures.machines import Machines, Visible
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import spans

EXACT_UNITS = 12  # hidden units enumerated for each row
EXACT_WORK = 3e7  # states times units, for the partition function
DRAWS = 512
AIS_CHAINS, AIS_STEPS = 64, 2000
_CELLS = 200_000  # of a temporary array


def log_sum(values: np.ndarray) -> np.ndarray:
    """log(sum(exp(values))) over the last axis."""
    top = values.max(axis=-1, keepdims=True)
    return np.log(np.exp(values - top).sum(axis=-1)) + top[..., 0]


def _sum_hidden(field: np.ndarray) -> np.ndarray:
    """Sum out units of value -1/2 or 1/2: the log of the product of 2 cosh(field / 2)."""
    size = np.abs(field)
    ones = np.ones(field.shape[-1])  # a product with ones is numpy's fastest short sum
    return (size / 2 + np.log1p(np.exp(-size))) @ ones


def _sum_visible(visible: Visible, field: np.ndarray) -> np.ndarray:
    switches = np.logaddexp(0, field[..., : visible.switches]).sum(axis=-1)
    return switches + sum(log_sum(field[..., a:b]) for a, b in pairwise(visible.groups))


def _sigmoid(field: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(field / 2)


def _field(machines: Machines, states: Mapping[int, np.ndarray], layer: int) -> np.ndarray:
    """What `layer` receives from `states`, which are (machine, row, draw, unit) or broadcast so."""
    field = machines.biases[layer][:, None, None]
    if layer + 1 in states:
        field = field + states[layer + 1] @ machines.weights[layer].mT[:, None]
    if layer - 1 in states:
        field = field + states[layer - 1] @ machines.weights[layer - 1][:, None]
    return field


def _log_weight(machines: Machines, states: Mapping[int, np.ndarray]) -> np.ndarray:
    """The unnormalised log probability of every other layer, with the rest summed out."""
    total = np.zeros((1, 1, 1))
    for layer, bias in reversed(list(enumerate(machines.biases))):
        if layer in states:
            total = total + (states[layer] @ bias[:, None, :, None])[..., 0]
        elif layer:
            total = total + _sum_hidden(_field(machines, states, layer))
        else:
            total = total + _sum_visible(machines.visible, _field(machines, states, 0))
    return total


def _sizes(machines: Machines, first: int) -> dict[int, int]:
    return {at: machines.biases[at].shape[1] for at in range(first, len(machines.biases), 2)}


def _split(values: np.ndarray, sizes: Mapping[int, int]) -> dict[int, np.ndarray]:
    return dict(
        zip(sizes, np.split(values, np.cumsum([*sizes.values()], dtype=int), -1), strict=False)
    )


def _all_states(sizes: Mapping[int, int], start: int, stop: int) -> dict[int, np.ndarray]:
    bits = np.arange(start, stop)[:, None] >> np.arange(sum(sizes.values())) & 1
    return _split(bits[None, None] - 0.5, sizes)


def _importance_sample(machines: Machines, rows: np.ndarray) -> np.ndarray:
    """Terms for even layers drawn near their mean-field values; all rows share the draws."""
    given = rows[None, :, None]
    means = {0: given}
    for _ in range(20):
        for layer in range(1, len(machines.biases)):
            means[layer] = _sigmoid(_field(machines, means, layer)) - 0.5
    sizes = _sizes(machines, 2)
    # Mean field is overconfident, and a proposal must be wider than its target.
    chance = 0.5 + 0.9 * np.concatenate([means[layer] for layer in sizes], axis=-1)
    on = np.random.default_rng(0).random((DRAWS, chance.shape[-1])) < chance
    proposal = np.log(np.where(on, chance, 1 - chance)).sum(axis=-1)
    return _log_weight(machines, {0: given} | _split(on - 0.5, sizes)) - proposal - np.log(DRAWS)


def _upper_states(machines: Machines) -> tuple[np.ndarray, np.ndarray]:
    """For each state of the even hidden layers: the field that it sends to the first hidden layer
    as (machine, unit, state), and its own log weight as (machine, 1, state)."""
    upper = Machines(machines.visible, machines.biases[2:], machines.weights[2:])
    sizes = _sizes(upper, 0)
    states = _all_states(sizes, 0, 2 ** sum(sizes.values()))
    return machines.weights[1] @ states[0][0, 0].T, _log_weight(upper, states)


def _by_first_layer(machines: Machines, rows: np.ndarray) -> np.ndarray:
    """Terms for each state of a small first hidden layer; the rows share all that lies above."""
    size = machines.biases[1].shape[1]
    first = _all_states({1: size}, 0, 2**size)[1][0, 0]
    sent, own = _upper_states(machines)
    field = rows @ machines.weights[0] + machines.biases[1][:, None]
    above = log_sum(first @ sent + own)[:, None]
    return field @ first.T + above + rows @ machines.biases[0][..., None]


def _by_even_layers(machines: Machines, rows: np.ndarray) -> np.ndarray:
    """Terms for each state of the even layers, with a wide first hidden layer summed out."""
    sent, own = _upper_states(machines)
    field = rows @ machines.weights[0] + machines.biases[1][:, None]
    # 2 cosh((a + b) / 2) splits into factors of a and of b, each scaled to at most 1.
    factors = (np.exp(np.minimum(sign * part, 0)) for part in (field, sent) for sign in (1, -1))
    scales = np.abs(field).sum(axis=2, keepdims=True) + np.abs(sent).sum(axis=1, keepdims=True)
    terms = np.array(
        [compiled("softplus").log_products(*each) for each in zip(*factors, strict=True)]
    )
    return terms + scales / 2 + own + rows @ machines.biases[0][..., None]


def _directly(machines: Machines, rows: np.ndarray) -> np.ndarray:
    return _log_weight(machines, {0: rows[None, :, None]})


def log_weights(machines: Machines, rows: np.ndarray) -> np.ndarray:
    """The unnormalised log probability (machine, row) of rows of visible units: -F(v), eq. 38."""
    even, first = sum(_sizes(machines, 2).values()), machines.biases[1].shape[1]
    width = sum(bias.shape[1] for bias in machines.biases)
    # Each way, with the cells that it needs for a machine and for each row.
    if not even:
        terms, fixed, each = _directly, 0, width
    elif even > EXACT_UNITS:
        terms, fixed, each = _importance_sample, 0, DRAWS * width
    elif first <= even + 2 <= 8:
        terms, fixed, each = _by_first_layer, 2**even * (2**first + width), 2**first + width
    else:
        terms, fixed, each = _by_even_layers, 2**even * width, 2**even + width
    out = np.empty((len(machines.biases[0]), len(rows)))
    for low, high in spans(len(out), _CELLS // (fixed + each * len(rows)) + 1):
        some = machines.some(slice(low, high))
        for start, stop in spans(len(rows), _CELLS // each + 1):
            check_cancelled()
            out[low:high, start:stop] = log_sum(terms(some, rows[start:stop].astype(float)))
    return out


def all_rows(visible: Visible) -> np.ndarray:
    """Every state of a small visible layer; the last variable changes fastest."""
    levels = (2,) * visible.switches + visible.levels
    return visible.encode(np.indices(levels).reshape(len(levels), -1).T)


def log_partition(machine: Machines, seed: int = 0) -> float:
    """log Z of one machine: by enumeration of the cheaper half of its layers, or else by AIS."""
    width = sum(bias.size for bias in machine.biases)
    odd, even = _sizes(machine, 1), sum(_sizes(machine, 2).values())
    by_even = machine.visible.states * (2**even if even <= EXACT_UNITS else DRAWS)
    by_odd = 2 ** sum(odd.values())
    if min(by_even, by_odd) * width > EXACT_WORK:
        return annealed_log_partition(machine, seed)
    if by_even <= by_odd or (even > EXACT_UNITS and by_even * width <= EXACT_WORK):
        return float(log_sum(log_weights(machine, all_rows(machine.visible)))[0])
    pieces = spans(by_odd, _CELLS // width + 1)
    sums = [log_sum(_log_weight(machine, _all_states(odd, *piece))).item() for piece in pieces]
    return float(log_sum(np.array(sums)))


def _draw_visible(visible: Visible, field: np.ndarray, random: np.random.Generator) -> np.ndarray:
    switches = field[..., : visible.switches]
    codes = [random.random(switches.shape) < _sigmoid(switches)]
    noisy = field[..., visible.switches :]
    noisy = noisy + random.gumbel(size=noisy.shape)
    bounds = pairwise(visible.groups - visible.switches)
    codes += [noisy[..., a:b].argmax(axis=-1, keepdims=True) for a, b in bounds]
    return visible.encode(np.concatenate(codes, axis=-1, dtype=int)[0, 0])[None, None]


def annealed_log_partition(machine: Machines, seed: int = 0) -> float:
    """Annealed importance sampling of log Z, raising the weights from zero to their values."""
    random = np.random.default_rng(seed)
    biases = machine.biases
    odd, even = range(1, len(biases), 2), range(0, len(biases), 2)

    def draw(layer: int, field: np.ndarray) -> np.ndarray:
        if layer == 0:
            return _draw_visible(machine.visible, field, random)
        return (random.random(field.shape) < _sigmoid(field)) - 0.5

    start = _sum_visible(machine.visible, biases[0]) + sum(map(_sum_hidden, biases[1:]))
    states = {at: draw(at, np.tile(biases[at], (1, 1, AIS_CHAINS, 1))) for at in even}
    ratios = np.zeros((1, 1, AIS_CHAINS))
    for before, after in pairwise(np.linspace(0, 1, AIS_STEPS + 1)):
        check_cancelled()
        for at in (*odd, *even):
            heard = _field(machine, states, at) - biases[at]
            field = biases[at] + after * heard
            if at % 2:
                ratios += _sum_hidden(field) - _sum_hidden(biases[at] + before * heard)
            states[at] = draw(at, field)
    return float(start.item() + log_sum(ratios).item() - np.log(AIS_CHAINS))
