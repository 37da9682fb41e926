"""Fitting the direction model's small antisymmetric networks with Adam."""

from itertools import pairwise

import numpy as np
from scipy.special import expit

from causalnb.blocks.pair.model import network_layers

HIDDEN = (96, 48)
BATCH = 256
DECAY = 0.1
# The most noise added to inputs. It is alike for all cases, or it would give away which are real.
NOISE = 0.9


def fit_network(
    inputs: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    seed: int,
    steps: int,
) -> list[np.ndarray]:
    """Weights and biases, layer by layer. `inputs` is case × (cause first, effect first) × input.

    Output 0, less its value with the blocks swapped, is the log odds of the direction; where there
    is none it is taught to be zero. Outputs 1 and 2, summed over both orders, are the log odds of
    the two columns of `labels`: that there is no direction, and that the case is real.
    """
    rng = np.random.default_rng(seed)
    sizes = (inputs.shape[-1], *HIDDEN, 3)
    layers = []
    for fan_in, fan_out in pairwise(sizes):
        layers += [rng.normal(0, 0.7 / np.sqrt(fan_in), (fan_in, fan_out)), np.zeros(fan_out)]
    layers = [layer.astype(np.float32) for layer in layers]
    first, second = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    draws = rng.choice(len(inputs), (steps, BATCH), p=weights / weights.sum())
    jitter = rng.standard_normal((8 * BATCH, 2, sizes[0]), dtype=np.float32)
    jitter *= NOISE * rng.random((len(jitter), 1, 1), dtype=np.float32)
    for step, cases in enumerate(draws, 1):
        start = rng.integers(7 * BATCH)
        batch = inputs[cases] + jitter[start : start + BATCH]
        gradients = _gradients(layers, batch.reshape(2 * BATCH, -1), labels[cases])
        rate = 2e-3 * min(step / 100, (1 + np.cos(np.pi * step / steps)) / 2)
        for layer, gradient, mean, square in zip(layers, gradients, first, second, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= float(rate) * (mean / (np.sqrt(square) + 1e-7) + DECAY * layer)
    return layers


def _gradients(layers: list[np.ndarray], batch: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    *activations, outputs = network_layers(layers, batch)
    outputs = outputs.reshape(-1, 2, 3)
    direction = expit(outputs[:, 0, 0] - outputs[:, 1, 0])
    miss = np.where(labels[:, 0], 0.5 * (direction - 0.5), direction - 1)
    delta = np.empty_like(outputs)
    delta[:, 0, 0], delta[:, 1, 0] = miss, -miss
    delta[:, :, 1:] = ((expit(outputs[:, :, 1:].sum(axis=1)) - labels) * [0.5, 0.3])[:, None]
    delta = delta.reshape(-1, 3) / len(labels)
    gradients: list[np.ndarray] = []
    for depth in reversed(range(len(activations))):
        gradients = [activations[depth].T @ delta, delta.sum(axis=0), *gradients]
        if depth:
            delta = (delta @ layers[2 * depth].T) * (activations[depth] > 0)
    return gradients
