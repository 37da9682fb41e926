"""Fit the models of a pair's direction, and write what each real pair gets when it is left out.

python -m training.blocks
"""

from dataclasses import dataclass, fields, replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from causalnb.blocks.pair.analysis import OPTIONS
from causalnb.blocks.pair.default import Shape, resampled_scores, weigh
from causalnb.blocks.pair.model import PairModels, both_orders, features
from causalnb.blocks.pair.options import load
from causalnb.blocks.pair.verdict import examine
from causalnb.statistics.model import Model, train
from training.block_cases import gather, real_cases, simulated_batch, spread
from training.real_pairs import HERE, RealPair, binary_causes, real_pairs

SEED, FOLDS, BATCHES = 1, 5, 3600
OUT_OF_FOLD = HERE / "direction_out_of_fold.csv"
AS_GIVEN = {"ids": False, "samples": "rows"}  # the rows of a pair are matched already
REAL_SHARE = 0.6  # of the cases that a network is shown
_COLLECTIONS = {"omics": 2.5, "blocks": 1.5, "R": 1.0, "univariate": 1.0}
_LINKS = {"causal": 1.0, "confounded": 0.4, "shuffled": 0.6}
_FAMILIES = {"genome": 1.3, "error": 1.2}
_BALANCE = 0.7  # at 1, the looks of the columns would be a coin on the weighted cases


@dataclass(frozen=True)
class Scored:
    """A real pair as `direction` sees it."""

    names: list[str]
    scores: np.ndarray
    p_value: float
    shape: Shape


def scored(pair: RealPair, shuffled: bool = False) -> Scored:
    """The pair's scores; if `shuffled`, with the effect's rows in random order."""
    effect = pair.effect.sample(frac=1, random_state=SEED) if shuffled else pair.effect
    options = OPTIONS.resolve(AS_GIVEN)
    found = examine(("x", "y"), load({"x": pair.cause, "y": effect}, None, None, options))
    names, scores = resampled_scores(found.sample, found.links, 0)
    return Scored(names, scores, found.p_value, found.shape)


def build_cases(pairs: list[RealPair]) -> tuple[pd.DataFrame, np.ndarray]:
    """The training cases, each with its `link`, its `weight` and, if real, its `source`."""
    real, real_scores = gather(spread(real_cases, ((k, p, SEED) for k, p in enumerate(pairs))))
    simulated, scores = gather(spread(simulated_batch, ((k, SEED) for k in range(BATCHES))))
    own = [pairs[k] for k in real["pair"]]
    real["source"] = [None if pair.held_out else pair.source for pair in own]
    real["weight"] = [_weight(pair) for pair in own] / real.groupby("pair")["pair"].transform(
        "size"
    )
    simulated["weight"] = simulated["family"].map(_FAMILIES).fillna(1)
    for table, share in ((real, REAL_SHARE), (simulated, 1 - REAL_SHARE)):
        table["weight"] *= share / table["weight"].sum()
    return pd.concat([real, simulated], ignore_index=True), np.concatenate([real_scores, scores])


def _weight(pair: RealPair) -> float:
    return 0.0 if pair.held_out else pair.weight * _COLLECTIONS[pair.collection]


def networks(
    names: list[str], cases: pd.DataFrame, scores: np.ndarray, without: set[str], scale: float = 1
) -> PairModels:
    """The three networks, from all cases but those of the sources `without`; not yet calibrated."""
    weights = cases["weight"].to_numpy() * ~cases["source"].isin(without).to_numpy()
    link = cases["link"].to_numpy()
    causal, both = link == "causal", np.concatenate([scores, scores[:, ::-1]])

    def fit(
        labels: np.ndarray, weights: np.ndarray, width: int, draws: int, looks: bool = False
    ) -> Model:
        how = {"hidden": (width,), "noise": 1.0, "draws": int(scale * draws), "penalty": 0.1}
        return train(features(names, both, looks), labels, np.tile(weights, 2), **how, seed=SEED)

    forward = np.where(causal, 1, 0.5)
    direction = np.r_[forward, 1 - forward]
    looks = fit(direction, weights * causal, 24, 120_000, looks=True)
    against = 2 * expit(-np.subtract(*both_orders(looks, names, scores, looks_only=True)))
    balanced = (
        weights * cases["link"].map(_LINKS).to_numpy() * np.where(causal, against**_BALANCE, 1)
    )
    hidden = fit(np.tile(~causal, 2), weights * (causal + 2 * (link == "confounded")), 24, 200_000)
    return PairModels(fit(direction, balanced, 96, 600_000), looks, hidden, looks, looks)


def calibrated(models: PairModels, evidence: pd.DataFrame, weights: np.ndarray) -> PairModels:
    """`models` with the weights that suit this evidence, from networks that never saw its pairs."""
    inputs, labels = dict(evidence.items()), np.ones(len(evidence), bool)
    return replace(models, calibration=train(inputs, labels, weights, mirrored=True))


def for_single_columns(odds: np.ndarray, weights: np.ndarray) -> Model:
    """The factor that suits the log odds of these pairs of single columns."""
    return train({"log odds": odds}, np.ones(len(odds), bool), weights, mirrored=True)


def answer(models: PairModels, pair: Scored) -> dict[str, float]:
    """What `direction` would say with these models."""
    defaults = OPTIONS.resolve({})
    found = weigh(models, pair.names, pair.scores, pair.shape)
    arrow = found.is_arrow(defaults["confidence"]) and pair.p_value <= defaults["alpha"]
    return {"score": round(found.score, 3), "arrow": arrow, "hidden": round(found.hidden_cause, 2)}


def main() -> None:
    """Write the models and the answers out of fold."""
    pairs, parts = real_pairs(), list(binary_causes())
    whole = spread(scored, ((pair,) for pair in [*pairs, *parts]))
    shuffled = spread(scored, ((pair, True) for pair in [*pairs, *parts]))
    names, (cases, scores) = whole[0].names, build_cases(pairs)
    sources = np.random.default_rng(SEED).permutation(sorted(set(cases["source"].dropna())))
    folds = [set(sources[fold::FOLDS]) for fold in range(FOLDS)]
    fitted = spread(networks, ((names, cases, scores, without) for without in [*folds, set()]))
    # The last networks saw every source, and answer only for pairs that nothing is trained on.
    fold = np.array(
        [
            next((k for k, f in enumerate(folds) if p.source in f and not p.held_out), FOLDS)
            for p in [*pairs, *parts]
        ]
    )
    evidence = pd.DataFrame(
        {name: values.mean() for name, values in fitted[k].evidence(names, pair.scores).items()}
        for k, pair in zip(fold, whole[: len(pairs)], strict=False)
    )
    weights = np.array([_weight(pair) * (pair.kind != "confounded") for pair in pairs])
    others = [weights * (fold[: len(pairs)] != k) for k in range(FOLDS + 1)]
    fitted = [calibrated(m, evidence, w) for m, w in zip(fitted, others, strict=True)]
    odds = np.array([fitted[fold[k]].calibration.log_odds(dict(e)) for k, e in evidence.iterrows()])
    single = np.array([pair.shape.single for pair in whole[: len(pairs)]])
    fitted = [
        replace(m, single_columns=for_single_columns(odds[single], w[single]))
        for m, w in zip(fitted, others, strict=True)
    ]
    for part in fields(PairModels):
        path = Path(str(files("causalnb.blocks.pair") / f"{part.name}.json"))
        getattr(fitted[-1], part.name).write(path)
    rows = [
        {name: getattr(pair, name) for name in ("name", "collection", "source", "kind", "weight")}
        | answer(fitted[k], found)
        | {"shuffled": answer(fitted[k], mixed)["score"]}
        for pair, k, found, mixed in zip([*pairs, *parts], fold, whole, shuffled, strict=True)
    ]
    pd.DataFrame(rows).to_csv(OUT_OF_FOLD, index=False)


if __name__ == "__main__":
    main()
