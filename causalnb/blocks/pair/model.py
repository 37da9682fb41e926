"""The fitted models that turn asymmetry scores into the log odds of a direction.

The *relation* network sees every score, but was trained on cases weighted so that the looks of the
columns say little, and on shuffled rows as no evidence. The *looks* network sees each block only
on its own, and may tilt an answer that the relation leaves open. Both see the blocks in both orders
and only the difference counts, so swapping the blocks flips the sign.
"""

from dataclasses import dataclass, fields
from functools import cache

import numpy as np
from scipy.special import expit

from causalnb.blocks.asymmetry import MAX_COLUMNS, Names
from causalnb.statistics.model import Model, shipped

KINDS = ("blocks", "columns")  # two single columns have fewer scores, and models of their own
RELATION, TILT = ("relation", "relation, with many columns"), ("rule", "looks")


@cache
def _inputs(names: Names, looks_only: bool) -> tuple[Names, np.ndarray]:
    of_one_block = ("within/", "size/", "ties/", "shape/")
    kept = [
        k
        for k, name in enumerate(names)
        if not looks_only
        or name.startswith(of_one_block)
        or name.endswith(("weighted, columns", "low, columns", "high, columns"))
    ]
    return tuple(f"{names[k]}: {kind}" for kind in ("gap", "sum") for k in kept), np.array(kept)


def features(
    names: Names, scores: np.ndarray, looks_only: bool = False
) -> tuple[Names, np.ndarray]:
    """From case × order × score: how each score differs between the two orders, and its sum."""
    labels, kept = _inputs(names, looks_only)
    some = scores.take(kept, axis=-1)
    forward, backward = some[..., 0, :], some[..., 1, :]
    return labels, np.concatenate([forward - backward, forward + backward], axis=-1)


def both_orders(
    model: Model, names: Names, scores: np.ndarray, looks_only: bool = False
) -> np.ndarray:
    """Half of the model's log odds with the blocks as they are, and half with them swapped."""
    both = np.array([scores, scores[..., ::-1, :]])
    return model.log_odds_of(*features(names, both, looks_only)) / 2


def plain_looks(names: Names, scores: np.ndarray) -> dict[str, np.ndarray]:
    """By how much the first block looks more like a cause, in three ways that need no model."""

    def score(name: str) -> np.ndarray:
        return scores[..., names.index(name)] if name in names else np.zeros(scores.shape[:-1])

    columns = np.exp(score("size/columns, log"))
    distinct = np.exp((score("ties/levels weighted, columns") - 1) * score("size/rows, log"))
    # "within" is of the second block in each order.
    among = np.sqrt(np.maximum(np.sinh(score("within/mean, values")[..., ::-1]) / 10, 0))
    groups = (columns < 1.5) * (score("ties/few levels weighted, columns") > 0.999)
    costs = {
        "fewer distinct values": distinct,
        "less correlation": (1 + (columns - 1) * among) / columns,
        "two groups": -1.0 * groups,
    }
    return {name: cost[..., 1] - cost[..., 0] for name, cost in costs.items()}


@dataclass(frozen=True)
class PairModels:
    """Three small networks, and the regression that calibrates the first two on real pairs."""

    relation: Model
    looks: Model
    hidden_cause: Model
    calibration: Model

    def evidence(self, names: Names, scores: np.ndarray) -> dict[str, np.ndarray]:
        """The inputs of the calibration: RELATION, then TILT."""
        relation = np.subtract(*both_orders(self.relation, names, scores))
        looks = np.subtract(*both_orders(self.looks, names, scores, looks_only=True))
        breadth = scores[..., names.index("size/columns, log")].max(axis=-1) / np.log(MAX_COLUMNS)
        distinct, correlated, groups = plain_looks(names, scores).values()
        # A column of two values is as often a diagnosis as a treatment.
        room = (groups == 0) / (1 + (relation / 2) ** 2)
        tilts = room * np.tanh(2 * (distinct + correlated)), room * np.tanh(looks)
        return dict(zip((*RELATION, *TILT), (relation, relation * breadth, *tilts), strict=True))

    def chance_of_hidden_cause(self, names: Names, scores: np.ndarray) -> float:
        """How like the cases with a common cause these resamples are."""
        return float(expit(np.add(*both_orders(self.hidden_cause, names, scores)).mean()))


def model_file(kind: str, part: str) -> str:
    """Where in this package ``python -m training.blocks`` writes a part of the PairModels."""
    return f"models/{kind}_{part}.json"


@cache
def shipped_models(kind: str) -> PairModels:
    """Those for one of KINDS."""
    parts = (model_file(kind, part.name) for part in fields(PairModels))
    return PairModels(*(shipped(__package__, part) for part in parts))
