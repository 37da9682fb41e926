"""Deep Boltzmann machines as arrays, and their training: greedy layer by layer, then jointly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from causalnb.errors import InputError
from causalnb.kernels import LANES, aligned, compiled
from causalnb.options import Option
from causalnb.runtime.progress import progress
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import spans

UPPER_DECAY = 0.003  # of weights between hidden layers; without it some fits end far off
WORK_PER_CALL = 3e8  # multiplications between two looks at the cancel flag
MOST_LAYERS = 16
HIDDEN = Option(
    "hidden",
    (5, 5, 5),
    "The size of the small neural network (the deep RBM): a number of units for each hidden layer.",
    tuple,
    low=1,
    high=10_000,
)


def check_depth(hidden: tuple[int, ...]) -> tuple[int, ...]:
    """`hidden`, unless it has too many layers."""
    if len(hidden) > MOST_LAYERS:
        raise InputError(f"hidden has {len(hidden):,} layers; the most is {MOST_LAYERS}")
    return hidden


@dataclass(frozen=True)
class Visible:
    """The visible layer: `switches` on/off units, then a softmax unit for each of `levels`."""

    switches: int
    levels: tuple[int, ...] = ()

    @property
    def groups(self) -> np.ndarray:
        """Where each softmax unit starts, and where the last one ends."""
        return np.cumsum([self.switches, *self.levels], dtype=np.intp)

    @property
    def size(self) -> int:
        return self.switches + sum(self.levels)

    @property
    def states(self) -> int:
        """How many different rows there can be."""
        return int(2**self.switches * math.prod(self.levels))

    def encode(self, codes: np.ndarray) -> np.ndarray:
        """Rows of level numbers, switches first, as rows of units. Level -1 turns nothing on."""
        units = np.zeros((len(codes), self.size), np.float32)
        units[:, : self.switches] = codes[:, : self.switches] > 0
        rest = codes[:, self.switches :]
        np.put_along_axis(units, self.groups[:-1] + np.maximum(rest, 0), rest >= 0, axis=1)
        return units


@dataclass(frozen=True)
class Machines:
    """Machines of one shape; the first axis of each array is the machine.

    The energy is eq. 28 with biases, for hidden units that take the values -1/2 and 1/2.
    """

    visible: Visible
    biases: tuple[np.ndarray, ...]
    weights: tuple[np.ndarray, ...]

    def some(self, which: slice) -> "Machines":
        biases, weights = (
            tuple(a[which] for a in arrays) for arrays in (self.biases, self.weights)
        )
        return Machines(self.visible, biases, weights)


@dataclass(frozen=True)
class Schedule:
    """`steps` joint steps, after `pretraining` steps for each layer of a deep machine."""

    steps: int
    pretraining: int
    batch: int
    chains: int
    rate: float

    def paces(self, steps: int) -> np.ndarray:
        """A row for each step. The rate falls to zero, and the second half is averaged."""
        step = np.arange(steps)
        rate = self.rate * (1 - step / steps)
        into_average = 1 / np.maximum(1, step + 1 - steps // 2)
        columns = rate, np.maximum(0.05, 1 / (step + 1)), into_average, np.full(steps, UPPER_DECAY)
        return np.column_stack(columns).astype(np.float32)


def fit_machines(
    visible: Visible,
    hidden: Sequence[int],
    data: np.ndarray,
    counts: np.ndarray,
    seeds: np.ndarray,
    schedule: Schedule,
    side_by_side: bool = True,
) -> Machines:
    """Train a machine for each seed, on `data` (machine, row, unit) with `counts` (machine, row).

    Machines that share their rows may pass one `data`. A machine's result depends only on its
    own data and seed. Tiny machines train `side_by_side` in SIMD lanes; large ones should not.
    """
    lanes = LANES if side_by_side else 1
    spare_lanes = -len(seeds) % lanes
    filled = np.r_[np.arange(len(seeds)), np.zeros(spare_lanes, int)]
    team = _Team(seeds[filled], counts[filled], lanes, schedule)
    data = team.interleave(data[filled] if len(data) > 1 else data)
    sizes = (visible.size, *hidden)
    biases = [team.log_frequencies(visible, data), *(team.zeros(size) for size in hidden)]
    weights = [team.first_weights(*pair) for pair in pairwise(sizes)]
    if len(hidden) > 1:
        _pretrain(team, visible, data, biases, weights)
    team.train(visible, 0.0, (1.0, 1.0), data, biases, weights, schedule.steps)
    trained = Machines(
        visible, tuple(map(team.separate, biases)), tuple(map(team.separate, weights))
    )
    return trained.some(slice(len(seeds)))


def _pretrain(
    team: "_Team",
    visible: Visible,
    data: np.ndarray,
    biases: list[np.ndarray],
    weights: list[np.ndarray],
) -> None:
    """Eq. 33-37: a stack of RBMs, in which a layer that will hear two layers hears one twice."""
    top = len(weights) - 1
    for layer in range(top + 1):
        gains = (2.0 if layer < top else 1.0, 2.0 if layer else 1.0)
        pair = [np.zeros_like(biases[layer]) if layer else biases[0], biases[layer + 1]]
        below, shift = (Visible(data.shape[2]), 0.5) if layer else (visible, 0.0)
        links = weights[layer : layer + 1]
        team.train(below, shift, gains, data, pair, links, team.schedule.pretraining)
        if layer < top:
            data = team.means_above(data, pair, links, gains)
        biases[layer] = (biases[layer] + pair[0]) / 2 if layer else pair[0]
        biases[layer + 1], weights[layer] = pair[1], links[0]


class _Team:
    """Machines in training. Its arrays have the shape (group of machines, ..., lane)."""

    def __init__(
        self, seeds: np.ndarray, counts: np.ndarray, lanes: int, schedule: Schedule
    ) -> None:
        self.lanes, self.schedule = lanes, schedule
        self.groups, self.rows = len(seeds) // lanes, counts.shape[1]
        self.seeds = seeds.astype(np.uint64).reshape(self.groups, 1, lanes)
        self.drawn = 0
        self.batches = -(-self.rows // schedule.batch)
        self.batch = -(-self.rows // self.batches)
        self.shares = self.interleave(counts / counts.sum(axis=1, keepdims=True))
        self.totals = counts.sum(axis=1).reshape(self.groups, 1, lanes)

    def zeros(self, *shape: int) -> np.ndarray:
        return aligned((self.groups, *shape, self.lanes))

    def interleave(self, values: np.ndarray) -> np.ndarray:
        """(machine, row, ...) as (group, row, ..., lane), with empty rows to fill the batches."""
        out = self.zeros(self.batches * self.batch, *values.shape[2:])
        grouped = values.reshape(-1, self.lanes if len(values) > 1 else 1, *values.shape[1:])
        out[:, : self.rows] = np.moveaxis(grouped, 1, -1)
        return out

    def separate(self, values: np.ndarray) -> np.ndarray:
        return np.moveaxis(values, -1, 1).astype(float, order="C").reshape(-1, *values.shape[1:-1])

    def random_bits(self, count: int) -> np.ndarray:
        """The next `count` 32-bit numbers of each machine's own SplitMix64 sequence."""
        positions = np.arange(self.drawn + 1, self.drawn + count + 1, dtype=np.uint64)
        self.drawn += count
        bits = self.seeds + positions[:, None] * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            bits ^= bits >> np.uint64(shift)
            bits *= np.uint64(factor)
        return (bits >> np.uint64(32)).astype(np.uint32)

    def first_weights(self, below: int, above: int) -> np.ndarray:
        uniform = self.random_bits(below * above).astype(np.float32) * 2.0**-31 - 1
        return uniform.reshape(self.groups, below, above, self.lanes) * (4 / (below + above) ** 0.5)

    def log_frequencies(self, visible: Visible, data: np.ndarray) -> np.ndarray:
        """The visible biases of a machine whose units are independent."""
        on = np.einsum("grl,grul->gul", self.shares, data) * self.totals
        biases = np.log(on + 0.5)
        biases[:, : visible.switches] -= np.log(
            np.maximum(self.totals - on[:, : visible.switches], 0) + 0.5
        )
        return biases

    def pack(
        self, biases: list[np.ndarray], weights: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Parameters by group, and where layers and matrices start, as the kernels take them."""
        parts = [each.reshape(self.groups, -1, self.lanes) for each in (*biases, *weights)]
        starts = np.cumsum([0, *(part.shape[1] for part in parts)], dtype=np.intp)
        parameters = np.concatenate(parts, axis=1, out=self.zeros(starts[-1]))
        return parameters, starts[: len(biases) + 1], starts[len(biases) :]

    def spare(self, longest: int) -> np.ndarray | None:
        return None if self.lanes > 1 else np.empty(longest + 1, np.intp)

    def means_above(
        self,
        data: np.ndarray,
        biases: list[np.ndarray],
        weights: list[np.ndarray],
        gains: tuple[float, float],
    ) -> np.ndarray:
        """The hidden means of an RBM for each row: the data of the next RBM."""
        parameters, units, links = self.pack(biases, weights)
        means, spare = self.zeros(data.shape[1], units[2] - units[1]), self.spare(units[-1])
        for start, stop in spans(data.shape[1], int(WORK_PER_CALL / links[-1] / self.lanes) + 1):
            state = aligned(((stop - start) * units[-1] * self.lanes,))
            given = (stop - start) * units[1] * self.lanes
            for group in range(self.groups):
                check_cancelled()
                state[:given] = data[group, start:stop].ravel()
                machine = (parameters[group].ravel(), units, links)
                compiled("boltzmann").mean_field(state, stop - start, 1, machine, gains, spare)
                means[group, start:stop].reshape(-1)[:] = state[given:]
        return means

    def train(
        self,
        visible: Visible,
        shift: float,
        gains: tuple[float, float],
        data: np.ndarray,
        biases: list[np.ndarray],
        weights: list[np.ndarray],
        steps: int,
    ) -> None:
        """Train with mean field and persistent chains; put the results into the two lists."""
        parameters, units, links = self.pack(biases, weights)
        lanes, chains, width = self.lanes, self.schedule.chains, units[-1]
        paces = self.schedule.paces(steps)
        bits = self.random_bits(chains * width).reshape(self.groups, -1)
        chain_weights = np.full(chains * lanes, -1 / chains, np.float32)
        shares = (self.shares * self.batches).reshape(self.groups, self.batches, -1)
        sizes = [self.batch * width, max(self.batch, chains) * width, *[links[-1]] * 3]
        ends = np.cumsum([0, *sizes, chains * width, chains * width]) * lanes
        room, spare = aligned((ends[-1],)), self.spare(max(width, self.batch, chains))
        *work, states, means = (room[start:stop] for start, stop in pairwise(ends))
        pieces = spans(steps, int(WORK_PER_CALL / (links[-1] * lanes * (self.batch + chains))) + 1)
        groups, data = visible.groups, data.reshape(self.groups, self.batches, -1)
        with progress("training" if lanes == 1 else None, len(pieces)) as advance:
            for group in range(self.groups):
                room[:] = 0
                machine = (parameters[group].ravel(), units, links)
                for start, stop in pieces:
                    check_cancelled()
                    advance()
                    compiled("boltzmann").train(
                        *(machine, groups, shift, gains, data[group], shares[group]),
                        *((states, means, bits[group]), chain_weights, tuple(work)),
                        *(start, paces[start:stop], spare),
                    )
                parameters[group] = work[-1].reshape(-1, lanes)
        for arrays, starts in ((biases, units), (weights, links)):
            for layer, (start, stop) in enumerate(pairwise(starts)):
                arrays[layer] = parameters[:, start:stop].reshape(arrays[layer].shape)
