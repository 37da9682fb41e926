"""Fitting the direction model, with cross-validation by source data set."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.ensemble import ExtraTreesRegressor

from causalnb.blocks.pair.model import PARTS, Model, bounded, scaled_inputs, strangeness
from training.block_cases import Cases, spread
from training.network import fit_network

FOLDS = 5
TREES = 120
REAL_SHARE = 0.2  # of a network's training batches
STEPS = 6000
_COLLECTION_WEIGHTS = {"blocks": 1.5, "R": 1.0, "univariate": 1.0}


@dataclass(frozen=True)
class Corpus:
    """Everything that the model learns from."""

    names: list[str]
    simulated: Cases
    real: Cases  # subsets of the real pairs
    pairs: pd.DataFrame  # the real pairs: collection, source, weight, held_out, vote, p_value
    whole: np.ndarray  # their scores as `direction` computes them


def folds_of(pairs: pd.DataFrame, seed: int) -> np.ndarray:
    """A fold for each pair, the same for all of one source; -1 for those never trained on."""
    sources = pairs["source"].unique()
    folds = dict(
        zip(sources, np.random.default_rng(seed).permutation(len(sources)) % FOLDS, strict=True)
    )
    return np.where(pairs["held_out"], -1, pairs["source"].map(folds))


def _real_weights(corpus: Corpus, training: np.ndarray) -> np.ndarray:
    """Each pair weighs the same, and the wider block is the cause exactly half of the time."""
    cases = corpus.real[0]
    of_pair = (
        corpus.pairs["weight"] * corpus.pairs["collection"].map(_COLLECTION_WEIGHTS) * training
    )
    weights = (
        of_pair.to_numpy()[cases["pair"]]
        / cases.groupby("pair")["pair"].transform("size").to_numpy()
    )
    causal = (cases["link"] == "causal").to_numpy()
    weights *= np.where(causal, 1, 0.5)
    ratio = np.log2(cases["cause_width"] / cases["effect_width"]).to_numpy()
    single = (np.minimum(cases["cause_width"], cases["effect_width"]) == 1).to_numpy()
    strata = single + 2 * (np.abs(ratio) > 1.2)
    for stratum in np.unique(strata):
        sides = [causal & (strata == stratum) & (sign * ratio > 0) for sign in (1, -1)]
        totals = [weights[side].sum() for side in sides]
        for side, total in zip(sides, totals, strict=True):
            weights[side] *= np.mean(totals) / total
    return np.asarray(weights / weights.sum())


class Fitter:
    """Fits the model's parts to any part of a corpus."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        both = np.concatenate([corpus.simulated[1], corpus.real[1]])
        # The simulations alone set the scales, so that no real pair leaks into another's fold.
        gap, level = (
            corpus.simulated[1][:, 0] + sign * corpus.simulated[1][:, 1] for sign in (-1, 1)
        )
        scaling = [
            np.sqrt(np.mean(gap**2, axis=0)) + 1e-3,
            level.mean(axis=0),
            level.std(axis=0) + 1e-3,
        ]
        self.scaling = np.array(scaling, dtype=np.float32) * np.float32([[1.3], [1], [1.3]])
        self.inputs = scaled_inputs(both, self.scaling)
        links = pd.concat([corpus.simulated[0]["link"], corpus.real[0]["link"]])
        self.confounded = links.isin(["confounded", "independent"]).to_numpy()
        self.is_real = np.arange(len(both)) >= len(corpus.simulated[1])

    def network(self, training: np.ndarray, seed: int, without: str = "") -> list[np.ndarray]:
        """One network, from these real pairs and the simulations less the family `without`."""
        simulated = (self.corpus.simulated[0]["family"] != without).to_numpy()
        real = REAL_SHARE * _real_weights(self.corpus, training)
        weights = np.concatenate([(1 - REAL_SHARE) * simulated / simulated.sum(), real])
        layers = fit_network(
            self.inputs, np.c_[self.confounded, self.is_real], weights, seed, STEPS
        )
        return [np.vstack(layers[depth : depth + 2]).astype(np.float16) for depth in (0, 2, 4)]

    def trees(self, training: np.ndarray, seed: int) -> dict[str, np.ndarray]:
        """Extra trees from these real pairs, as the model stores them."""
        weights = _real_weights(self.corpus, training) * ~self.confounded[self.is_real]
        cases = np.random.default_rng(seed).choice(len(weights), 7000, p=weights / weights.sum())
        inputs = self.inputs[self.is_real][cases].reshape(-1, self.inputs.shape[-1])
        forest = ExtraTreesRegressor(
            TREES, min_samples_leaf=12, max_features=0.1, random_state=seed
        )
        trees = [
            each.tree_ for each in forest.fit(inputs, np.tile([1, -1], len(cases))).estimators_
        ]
        split = np.concatenate([np.maximum(tree.feature, -1) for tree in trees])
        value = [np.where(t.feature < 0, t.value[:, 0, 0], t.threshold) for t in trees]
        skip = [np.maximum(t.children_right - np.arange(t.node_count), 0) for t in trees]
        return {
            "roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
            "split": split.astype(np.int16),
            "value": np.concatenate(value).astype(np.float16),
            "skip": np.concatenate(skip).astype(np.int16),
        }

    def model(self, networks: list[list[np.ndarray]], trees: dict[str, np.ndarray]) -> Model:
        """A model with these parts, not yet calibrated."""
        first, second, last = map(np.stack, zip(*networks, strict=True))
        limit = np.quantile(strangeness(self.inputs), 0.9995)
        names, weights = np.array(self.corpus.names), np.zeros(len(PARTS))
        return Model(
            names,
            self.scaling,
            first,
            second,
            last,
            **trees,
            weights=weights,
            strangeness=np.array(limit),
        )


def calibrate(parts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The non-negative weights of the parts that give these out-of-fold pairs the best log loss."""

    def loss(coefficients: np.ndarray) -> float:
        misses = np.logaddexp(0, -bounded(parts @ coefficients))
        return float(misses @ weights + 0.5 * coefficients @ coefficients)

    return np.asarray(minimize(loss, np.full(len(PARTS), 0.3), bounds=[(0, None)] * len(PARTS)).x)


def fit(fitter: Fitter, seed: int) -> tuple[Model, list[Model]]:
    """The model to ship, and for each real pair a model that has seen nothing of its source."""
    pairs, folds = fitter.corpus.pairs, folds_of(fitter.corpus.pairs, seed)
    trainings = [(folds >= 0) & (folds != fold) for fold in range(FOLDS)]
    networks = spread(fitter.network, zip(trainings, seed + np.arange(FOLDS), strict=True))
    forests = spread(fitter.trees, ((training, seed) for training in [*trainings, folds >= 0]))
    models = [fitter.model([networks[fold]], forests[fold]) for fold in range(FOLDS)]
    parts = np.zeros((len(pairs), len(PARTS)))
    for fold in range(FOLDS):
        unseen = folds == fold
        inputs = scaled_inputs(fitter.corpus.whole[unseen], fitter.scaling)
        parts[unseen] = (
            models[fold].parts(inputs, pairs["vote"].to_numpy()[unseen, None])[0].mean(axis=1)
        )
    weights = pairs["weight"].to_numpy() * (folds >= 0)
    for fold in range(FOLDS):
        models[fold] = replace(models[fold], weights=calibrate(parts, weights * (folds != fold)))
    final = fitter.model(networks, forests[-1])
    final = replace(final, weights=calibrate(parts, weights))
    return final, [final if fold < 0 else models[fold] for fold in folds]
