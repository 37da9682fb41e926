"""Fitted models: named features in, log odds out. `train` writes them, as plain JSON."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

Features = Mapping[str, Any]  # arrays that broadcast together, or numbers


@dataclass(frozen=True)
class Model:
    """A logistic regression or, with more than one layer, a small network.

    A feature is held within the range that it had in training, so that nothing extrapolates.
    """

    ranges: dict[str, tuple[float, float]]
    layers: tuple[np.ndarray, ...]  # input × unit, with the biases as the last row

    def _inputs(self, features: Features) -> np.ndarray:
        if set(features) != set(self.ranges):
            odd = sorted(set(features) ^ set(self.ranges))
            raise ValueError(f"the model was trained on other features; train it again: {odd}")
        held = (np.clip(features[name], *limits) for name, limits in self.ranges.items())
        return np.stack(np.broadcast_arrays(*held), axis=-1)

    def log_odds(self, features: Features) -> np.ndarray:
        """The log odds of each case."""
        values = self._inputs(features)
        for depth, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ layer[:-1] + layer[-1]
        return values[..., 0]

    def chance(self, features: Features) -> np.ndarray:
        """The probability of each case."""
        return np.asarray(expit(self.log_odds(features)))

    def terms(self, features: Features) -> dict[str, np.ndarray]:
        """What each feature adds to the log odds of a logistic regression."""
        [layer] = self.layers
        products = self._inputs(features) * layer[:-1, 0]
        return dict(zip(self.ranges, np.moveaxis(products, -1, 0), strict=True))

    def write(self, path: Path) -> None:
        """Save the model: a line for each feature, with its range and its weights."""

        def short(numbers: Any) -> list[Any]:
            return [short(x) if np.ndim(x) else float(f"{x:.6g}") for x in numbers]

        first, *later = self.layers
        lines = [
            f"  {json.dumps(name)}: {json.dumps({'range': short(limits), 'weights': short(row)})}"
            for (name, limits), row in zip(self.ranges.items(), first, strict=False)
        ]
        rest = json.dumps({"biases": short(first[-1]), "later": short(later)})
        path.write_text('{"features": {\n' + ",\n".join(lines) + f"\n}}, {rest[1:]}\n")


@cache
def shipped(package: str, name: str) -> Model:
    """The model that training wrote into this package's folder."""
    stored = json.loads(files(package).joinpath(name).read_text())
    first = [*(each["weights"] for each in stored["features"].values()), stored["biases"]]
    ranges = {name: tuple(each["range"]) for name, each in stored["features"].items()}
    return Model(ranges, tuple(np.array(layer) for layer in (first, *stored["later"])))


def train(
    features: Features,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    penalty: float = 1.0,
    hidden: Sequence[int] = (),
    mirrored: bool = False,
    seed: int = 0,
) -> Model:
    """Fit a model to labels of True and False, with a ridge `penalty` on standardised features.

    `hidden` gives the widths of a network's layers. A `mirrored` regression is for features that
    change sign with the label's meaning, as when cause and effect are swapped: so do its log odds.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier

    inputs = np.stack(np.broadcast_arrays(*features.values()), axis=-1).astype(float)
    labels = np.asarray(labels, bool)
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights, float)
    if mirrored:
        inputs, labels = np.vstack([inputs, -inputs]), np.r_[labels, ~labels]
        weights = np.r_[weights, weights] / 2
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    centre, scale = inputs.mean(axis=0) * (not mirrored), inputs.std(axis=0) + 1e-9
    if hidden:
        fitted = MLPClassifier(hidden, alpha=penalty, random_state=seed)
    else:
        fitted = LogisticRegression(C=1 / penalty, fit_intercept=not mirrored, max_iter=1000)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted.fit((inputs - centre) / scale, labels, sample_weight=weights)
    parts = (
        (fitted.coefs_, fitted.intercepts_) if hidden else ([fitted.coef_.T], [fitted.intercept_])
    )
    first, *later = (np.vstack(layer) for layer in zip(*parts, strict=True))
    first[:-1] /= scale[:, None]
    first[-1] -= centre @ first[:-1]
    ranges = dict(zip(features, zip(low.tolist(), high.tolist(), strict=True), strict=True))
    return Model(ranges, (first, *later))
