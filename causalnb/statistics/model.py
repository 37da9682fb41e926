"""Fitted models: named features in, log odds out. `train` writes them, as plain JSON."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

Features = Mapping[str, Any]  # arrays that broadcast together, or numbers
_ROUNDS = 10  # of a network's training, at falling rates


@dataclass(frozen=True)
class Model:
    """A logistic regression or, with more than one layer, a small network.

    A feature is held within the range that it had in training, so that nothing extrapolates.
    """

    ranges: dict[str, tuple[float, float]]
    layers: tuple[np.ndarray, ...]  # input × unit, with the biases as the last row

    @cached_property
    def _limits(self) -> np.ndarray:
        return np.array(list(self.ranges.values())).T.copy()

    def _table(self, features: Features) -> tuple[list[str], np.ndarray]:
        names = list(self.ranges if features.keys() == self.ranges.keys() else features)
        return names, np.stack(np.broadcast_arrays(*(features[name] for name in names)), axis=-1)

    def _inputs(self, names: Sequence[str], table: np.ndarray) -> np.ndarray:
        if list(names) != list(self.ranges):
            odd = sorted(set(names) ^ set(self.ranges))
            raise ValueError(f"the model was trained on other features; train it again: {odd}")
        low, high = self._limits
        return np.minimum(np.maximum(table, low), high)

    def log_odds_of(self, names: Sequence[str], table: np.ndarray) -> np.ndarray:
        """The log odds of each case, from a table whose last axis has these features in order."""
        values = self._inputs(names, table).reshape(-1, len(names))
        for depth, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ layer[:-1] + layer[-1]
        return values.reshape(table.shape[:-1])

    def log_odds(self, features: Features) -> np.ndarray:
        """The log odds of each case."""
        return self.log_odds_of(*self._table(features))

    def chance(self, features: Features) -> np.ndarray:
        """The probability of each case."""
        return np.asarray(expit(self.log_odds(features)))

    def terms(self, features: Features) -> dict[str, np.ndarray]:
        """What each feature adds to the log odds of a logistic regression."""
        [layer] = self.layers
        products = self._inputs(*self._table(features)) * layer[:-1, 0]
        return {name: products[..., k] for k, name in enumerate(self.ranges)}

    def write(self, path: Path) -> None:
        """Save the model: a line for each feature, with its range and its weights."""

        def short(numbers: Any) -> list[Any]:
            return [short(x) if np.ndim(x) else float(f"{x:.5g}") for x in numbers]

        first, *later = self.layers
        lines = [
            f"  {json.dumps(name)}: {json.dumps({'range': short(limits), 'weights': short(row)})}"
            for (name, limits), row in zip(self.ranges.items(), first, strict=False)
        ]
        rest = json.dumps({"biases": short(first[-1]), "later": short(later)})
        path.write_text('{"features": {\n' + ",\n".join(lines) + f"\n}}, {rest[1:]}\n")

    @classmethod
    def read(cls, path: Traversable) -> "Model":
        """Load what `write` wrote."""
        stored = json.loads(path.read_text())
        first = [*(each["weights"] for each in stored["features"].values()), stored["biases"]]
        ranges = {name: tuple(each["range"]) for name, each in stored["features"].items()}
        return cls(ranges, tuple(np.array(layer) for layer in (first, *stored["later"])))


@cache
def shipped(package: str, name: str) -> Model:
    """The model that training wrote into this package's folder."""
    return Model.read(files(package).joinpath(name))


def train(
    features: Features,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    penalty: float = 1.0,
    hidden: Sequence[int] | int = (),
    mirrored: bool = False,
    members: int = 1,
    noise: float = 0.0,
    draws: int = 200_000,
    seed: int = 0,
) -> Model:
    """Fit a model to labels of True and False, with a ridge `penalty` on standardised features.

    A `mirrored` regression is for features that change sign with the label's meaning, as when
    cause and effect are swapped: so do its log odds. With the widths of `hidden` layers it is a
    network, which is shown `draws` cases by their weights, each blurred by up to `noise` standard
    deviations; its labels may also be chances. The mean of several `members` of one hidden layer
    is one wider network.
    """
    from sklearn.linear_model import LogisticRegression

    inputs = np.stack(np.broadcast_arrays(*features.values()), axis=-1)
    inputs, labels = inputs.astype(np.float32 if hidden else float), np.asarray(labels, float)
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights, float)
    if mirrored:
        inputs, labels = np.vstack([inputs, -inputs]), np.r_[labels, 1 - labels]
        weights = np.r_[weights, weights] / 2
    used = inputs[weights > 0]
    low, high = np.quantile(used, [0.001, 0.999] if hidden else [0, 1], axis=0)
    centre, scale = used.mean(axis=0) * (not mirrored), used.std(axis=0) + 1e-6
    inputs = ((inputs.clip(low, high) - centre) / scale).astype(inputs.dtype)
    if hidden:
        nets = [
            _network(inputs, labels, weights, hidden, penalty, noise, draws, seed + member)
            for member in range(members)
        ]
        parts = (nets[0].coefs_, nets[0].intercepts_) if members == 1 else _side_by_side(nets)
    else:
        fitted = LogisticRegression(C=1 / penalty, fit_intercept=not mirrored, max_iter=1000)
        fitted.fit(inputs, labels > 0.5, sample_weight=weights)
        parts = [fitted.coef_.T], [fitted.intercept_]
    first, *later = (np.vstack(layer, dtype=float) for layer in zip(*parts, strict=True))
    first[:-1] /= scale[:, None]
    first[-1] -= centre @ first[:-1]
    ranges = dict(zip(features, zip(low.tolist(), high.tolist(), strict=True), strict=True))
    return Model(ranges, (first, *later))


def _side_by_side(nets: list[Any]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    into, out = zip(*(net.coefs_ for net in nets), strict=True)
    within, last = zip(*(net.intercepts_ for net in nets), strict=True)
    return [np.hstack(into), np.vstack(out) / len(nets)], [np.hstack(within), np.mean(last, axis=0)]


def _network(
    inputs: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    hidden: Sequence[int] | int,
    penalty: float,
    noise: float,
    draws: int,
    seed: int,
) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    rng, size = np.random.default_rng(seed), draws // _ROUNDS
    net = MLPClassifier(
        hidden, alpha=penalty, batch_size=256, max_iter=1, warm_start=True, random_state=seed
    )
    for rate in np.geomspace(2e-3, 1e-4, _ROUNDS):
        cases = rng.choice(len(labels), size, p=weights / weights.sum())
        blur = rng.standard_normal((size, inputs.shape[1]), np.float32)
        blur *= noise * rng.random((size, 1), np.float32)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            net.set_params(learning_rate_init=rate).fit(
                inputs[cases] + blur, rng.random(size) < labels[cases]
            )
    return net
