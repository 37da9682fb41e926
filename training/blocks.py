"""Fit the models of a pair's direction, and write what each real pair gets when it is left out.

python -m training.blocks
"""

from dataclasses import dataclass, fields, replace
from importlib.resources import files
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from causalnb.blocks.asymmetry import Names
from causalnb.blocks.pair.analysis import OPTIONS
from causalnb.blocks.pair.default import Shape, resampled_scores, weigh
from causalnb.blocks.pair.model import (
    KINDS,
    RELATION,
    TILT,
    PairModels,
    features,
    model_file,
    plain_looks,
)
from causalnb.blocks.pair.options import load
from causalnb.blocks.pair.verdict import examine
from causalnb.statistics.model import Model, train
from training.block_cases import gather, real_cases, simulated_batch, spread
from training.real_pairs import HERE, RealPair, binary_causes, real_pairs

SEED, FOLDS, BATCHES = 1, 5, 3600
OUT_OF_FOLD = HERE / "direction_out_of_fold.csv"
AS_GIVEN = {"ids": False, "samples": "rows"}  # the rows of a pair are matched already
REAL_SHARE = 0.6  # of the cases' weight
_COLLECTIONS = {"omics": 2.5, "blocks": 1.5, "R": 1.0, "univariate": 1.0}
_LINKS = {"causal": 1.0, "confounded": 0.4, "shuffled": 0.6}
_FAMILIES = {"genome": 1.3, "error": 1.2}
#: What each network makes of the weights of some collections.
_EMPHASIS = {
    ("blocks", "relation"): {"omics": 3, "simulated": 1.5},
    ("columns", "relation"): {"simulated": 15},
    ("blocks", "hidden"): {"simulated": 3},
    ("columns", "hidden"): {"simulated": 15},
}
#: The calibration is one of these sets of inputs, chosen without the pairs that it is scored on.
_MENU = [
    (*relation, *tilt)
    for relation, tilt in product((RELATION[:1], RELATION), ((), TILT[:1], TILT[1:], TILT))
]


@dataclass(frozen=True)
class Scored:
    """A real pair as `direction` sees it."""

    names: Names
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
    """The training cases, each with its `link`, `collection`, `weight` and, if real, `source`."""
    real, real_scores = gather(spread(real_cases, ((k, p, SEED) for k, p in enumerate(pairs))))
    simulated, scores = gather(spread(simulated_batch, ((k, SEED) for k in range(BATCHES))))
    own = [pairs[k] for k in real["pair"]]
    real["source"] = [None if pair.held_out else pair.source for pair in own]
    real["collection"], simulated["collection"] = [pair.collection for pair in own], "simulated"
    real["weight"] = [_weight(pair) for pair in own] / real.groupby("pair").transform("size")
    simulated["weight"] = simulated["family"].map(_FAMILIES).fillna(1)
    for table, share in ((real, REAL_SHARE), (simulated, 1 - REAL_SHARE)):
        table["weight"] *= share / table["weight"].sum()
    return pd.concat([real, simulated], ignore_index=True), np.concatenate([real_scores, scores])


def _weight(pair: RealPair) -> float:
    return 0.0 if pair.held_out else pair.weight * _COLLECTIONS[pair.collection]


def _balanced(weights: pd.Series, cases: pd.DataFrame, looks: dict[str, np.ndarray]) -> pd.Series:
    """Weights under which each of the `looks` is a coin, in each collection's causal cases."""
    for look in looks.values():
        way = pd.Series(np.sign(look.round(2)), cases.index) * (cases["link"] == "causal")
        groups = [cases["collection"], way != 0]
        half = weights.groupby(groups).transform("sum") / 2
        own = weights.groupby([*groups, way]).transform("sum")
        weights = weights * (half / own).clip(upper=4).where((way != 0) & (own > 0), 1)
    return weights


def networks(
    kind: str, names: Names, cases: pd.DataFrame, scores: np.ndarray, without: set[str]
) -> PairModels:
    """The three networks, from all cases but those of the sources `without`; not yet calibrated."""
    weights, link = cases["weight"] * ~cases["source"].isin(without), cases["link"]
    causal, both = (link == "causal").to_numpy(), np.concatenate([scores, scores[:, ::-1]])
    scale = 1 if kind == "blocks" else 0.5

    def fit(part: str, labels: np.ndarray, weights: pd.Series, draws: int, **how: object) -> Model:
        weights = weights * cases["collection"].map(_EMPHASIS.get((kind, part), {})).fillna(1)
        inputs, table = features(names, both, part == "looks")
        how |= {"draws": int(scale * draws), "seed": SEED}
        return train(dict(zip(inputs, table.T, strict=True)), labels, np.tile(weights, 2), **how)

    forward = np.where(causal, 1, 0.5)
    direction = np.r_[forward, 1 - forward]
    fair = _balanced(weights, cases, plain_looks(names, scores)) * link.map(_LINKS)
    common = weights * (causal + 3 * (link == "confounded"))
    looks = fit("looks", direction, weights * causal, 120_000, hidden=24, noise=1, penalty=0.1)
    return PairModels(
        fit("relation", direction, fair, 400_000, hidden=48, members=3, noise=0.8, penalty=0.1),
        looks,
        fit("hidden", np.tile(~causal, 2), common, 500_000, hidden=48, noise=0.4, penalty=0.03),
        looks,
    )


def calibration(evidence: pd.DataFrame, weights: np.ndarray, fold: np.ndarray) -> Model:
    """The regression of _MENU that predicts best across the folds that have weight."""

    def fit(inputs: tuple[str, ...], weights: np.ndarray) -> Model:
        table = {name: values * (name in inputs) for name, values in evidence.items()}
        return train(table, np.ones(len(evidence)), weights, mirrored=True)

    def loss(inputs: tuple[str, ...]) -> float:
        odds = np.zeros(len(fold))
        for k in np.unique(fold[weights > 0]):
            odds[fold == k] = fit(inputs, weights * (fold != k)).log_odds(dict(evidence[fold == k]))
        return float(weights @ np.logaddexp(0, -odds))

    return fit(min(_MENU, key=loss), weights)


def calibrated(
    fitted: list[PairModels], found: list[Scored], weights: np.ndarray, fold: np.ndarray
) -> list[PairModels]:
    """Each fold's models, calibrated on the other folds' pairs as their own networks see them."""
    evidence = pd.DataFrame(
        {name: values.mean() for name, values in fitted[k].evidence(p.names, p.scores).items()}
        for k, p in zip(fold, found, strict=True)
    )
    return [
        replace(models, calibration=calibration(evidence, weights * (fold != k), fold))
        for k, models in enumerate(fitted)
    ]


def answer(models: PairModels, pair: Scored) -> dict[str, float]:
    """What `direction` would say with these models."""
    defaults = OPTIONS.resolve({})
    found = weigh(models, pair.names, pair.scores, pair.shape)
    arrow = found.is_arrow(defaults["confidence"]) and pair.p_value <= defaults["alpha"]
    return {"score": round(found.score, 3), "arrow": arrow, "hidden": round(found.hidden_cause, 2)}


def main() -> None:
    """Write the models and the answers out of fold."""
    trained = real_pairs()
    pairs = [*trained, *binary_causes()]
    whole, shuffled = (spread(scored, ((pair, mix) for pair in pairs)) for mix in (False, True))
    names = {pair.shape.kind: pair.names for pair in whole}
    cases, scores = build_cases(trained)
    sources = np.random.default_rng(SEED).permutation(sorted(set(cases["source"].dropna())))
    folds = [set(sources[fold::FOLDS]) for fold in range(FOLDS)]
    # The last networks see every source, and answer only for pairs that nothing is trained on.
    place = {source: k for k, own in enumerate(folds) for source in own}
    fold = np.array([FOLDS if p.held_out else place.get(p.source, FOLDS) for p in pairs])
    single = (scores[..., names["blocks"].index("size/columns, log")] == 0).all(axis=1)
    models = {}
    for kind, own in zip(KINDS, (~single, single), strict=True):
        table = scores[own][..., [names["blocks"].index(name) for name in names[kind]]]
        jobs = ((kind, names[kind], cases[own], table, without) for without in [*folds, set()])
        real = [k for k in range(len(trained)) if whole[k].shape.kind == kind]
        weights = np.array([_weight(pairs[k]) * (pairs[k].kind != "confounded") for k in real])
        found = [whole[k] for k in real]
        models[kind] = calibrated(spread(networks, jobs), found, weights, fold[real])
        for part in fields(PairModels):
            path = Path(str(files("causalnb.blocks.pair") / model_file(kind, part.name)))
            getattr(models[kind][-1], part.name).write(path)
    rows = [
        {name: getattr(pair, name) for name in ("name", "collection", "source", "kind", "weight")}
        | answer(models[found.shape.kind][k], found)
        | {"shuffled": answer(models[mixed.shape.kind][k], mixed)["score"]}
        for pair, k, found, mixed in zip(pairs, fold, whole, shuffled, strict=True)
    ]
    pd.DataFrame(rows).to_csv(OUT_OF_FOLD, index=False)


if __name__ == "__main__":
    main()
