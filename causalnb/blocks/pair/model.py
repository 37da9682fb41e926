"""The fitted model that turns asymmetry scores into the log odds of a direction.

Small networks, trained on simulated and real pairs, and extra trees, trained on real pairs, each
see the blocks in both orders. Only the difference counts, so swapping the blocks flips the sign.
What works on measured data fails on clean mechanisms and the reverse, so the networks also judge
which of the two a pair resembles, and the trees count only as far as it looks measured.
"""

from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from typing import IO

import numpy as np
from scipy.special import expit

from causalnb.kernels.forest import mean_leaves

MOST_ODDS = 5.0  # real pairs are too few to support more than 99%
PARTS = (
    "networks",
    "networks, single variables",
    "networks, clean mechanisms",
    "trees",
    "DRBM vote",
)
_CLIP = 4.0
_REAL_PRIOR = 2.5  # log odds added to the networks' own: users' data are mostly real


def network_layers(layers: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """The values of every layer, inputs first. `layers` alternates weights and biases."""
    values = [inputs]
    for depth in range(0, len(layers), 2):
        total = values[-1] @ layers[depth] + layers[depth + 1]
        values.append(np.maximum(total, 0) if depth + 2 < len(layers) else total)
    return values


def scaled_inputs(scores: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    """From case × order × score to case × order × input: the scores' differences and sums."""
    forward, backward = scores[..., 0, :], scores[..., 1, :]
    gap = np.clip((forward - backward) / scaling[0], -_CLIP, _CLIP)
    level = np.clip((forward + backward - scaling[1]) / scaling[2], -_CLIP, _CLIP)
    return np.stack([np.concatenate([sign * gap, level], axis=-1) for sign in (1, -1)], axis=-2)


@dataclass(frozen=True)
class Model:
    """Plain arrays. Trees are stored depth first, so a node's left child comes right after it."""

    names: np.ndarray  # of the scores, as a check that the model fits the code
    scaling: np.ndarray  # the spread of differences, and the mean and spread of sums
    first: np.ndarray  # network × input × unit, with the biases as the last row
    second: np.ndarray
    last: np.ndarray
    roots: np.ndarray  # each tree's first node
    split: np.ndarray  # the input that a node looks at; -1 at a leaf
    value: np.ndarray  # its threshold, or the leaf's vote
    skip: np.ndarray  # how far on its right child is
    weights: np.ndarray  # of the PARTS
    strangeness: np.ndarray  # beyond this, inputs are unlike those of training

    @classmethod
    def read(cls, stream: IO[bytes]) -> "Model":
        """Load what `write` wrote."""
        with np.load(stream, allow_pickle=False) as arrays:
            stored = {name: arrays[name] for name in arrays}
        return cls(**{k: a.astype(float) if a.dtype.kind == "f" else a for k, a in stored.items()})

    def write(self, stream: IO[bytes]) -> None:
        """Save the arrays."""
        np.savez_compressed(stream, **{f.name: getattr(self, f.name) for f in fields(self)})

    def networks(self, inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        """Log odds of x → y, of a hidden cause behind both blocks, and of the pair being real."""
        stacked = (self.first, self.second, self.last)
        layers = [part for layer in stacked for part in (layer[:, :-1], layer[:, -1:])]
        outputs = network_layers(layers, inputs.reshape(-1, inputs.shape[-1]))[-1].mean(axis=0)
        outputs = outputs.reshape(*inputs.shape[:-1], 3)
        return outputs[..., 0, 0] - outputs[..., 1, 0], *np.moveaxis(
            outputs[..., 1:].sum(axis=-2), -1, 0
        )

    def trees(self, inputs: np.ndarray) -> np.ndarray:
        """The trees' log odds of x → y."""
        rows, votes = inputs.reshape(-1, inputs.shape[-1]), np.zeros(inputs.shape[:-1])
        value = self.value.astype(float, copy=False)
        mean_leaves(rows, self.roots, self.split, value, self.skip, votes.reshape(-1))
        return np.asarray(2 * np.arctanh(0.49 * (votes[..., 0] - votes[..., 1])))

    def parts(self, inputs: np.ndarray, vote: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The PARTS, along a new last axis; and the log odds of a hidden cause."""
        odds, hidden_cause, realness = self.networks(inputs)
        real = expit(realness + _REAL_PRIOR)
        width = int(np.argmax(self.names == "size/columns, log"))
        log_cells = inputs[..., 0, len(self.names) + width] * self.scaling[2, width]
        single = log_cells + self.scaling[1, width] < 0.3  # one column in each block
        terms = odds * real * ~single, odds * real * single, odds * (1 - real)
        parts = np.broadcast_arrays(*terms, self.trees(inputs) * real, vote)
        return np.stack(parts, axis=-1), hidden_cause


def bounded(odds: np.ndarray) -> np.ndarray:
    """Log odds, kept from claiming more than can be checked."""
    return np.asarray(MOST_ODDS * np.tanh(odds / MOST_ODDS))


def strangeness(inputs: np.ndarray) -> np.ndarray:
    """How far the inputs are from the middle of the training cases."""
    return np.asarray(np.mean(inputs**2, axis=(-2, -1)))


@cache
def shipped_model() -> Model:
    """The model that ``python -m training.blocks`` builds."""
    with files(__package__).joinpath("direction_model.npz").open("rb") as stream:
        return Model.read(stream)
