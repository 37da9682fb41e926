"""The fitted models that turn asymmetry scores into the log odds of a direction.

The *relation* network sees every score, but was trained on cases weighted so that the looks of the
columns say little, and on shuffled rows as no evidence. The *looks* network sees each block only
on its own, and may tilt the answer. Both see the blocks in both orders and only the difference
counts, so swapping the blocks flips the sign.
"""

from dataclasses import dataclass, fields
from functools import cache

import numpy as np
from scipy.special import expit

from causalnb.statistics.model import Model, shipped

_OF_ONE_BLOCK = ("within/", "size/")


def features(
    names: list[str], scores: np.ndarray, looks_only: bool = False
) -> dict[str, np.ndarray]:
    """From case × order × score: how each score differs between the two orders, and its sum."""
    forward, backward = np.moveaxis(scores, (-2, -1), (0, 1))
    kept = [k for k, name in enumerate(names) if not looks_only or _is_look(name)]
    both = {"gap": forward - backward, "sum": forward + backward}
    return {f"{names[k]}: {kind}": values[k] for kind, values in both.items() for k in kept}


def _is_look(name: str) -> bool:
    return name.startswith(_OF_ONE_BLOCK) or name.endswith(
        ("weighted, columns", "low, columns", "high, columns")
    )


def both_orders(
    model: Model, names: list[str], scores: np.ndarray, looks_only: bool = False
) -> np.ndarray:
    """Half of the model's log odds with the blocks as they are, and half with them swapped."""
    return model.log_odds(features(names, np.stack([scores, scores[..., ::-1, :]]), looks_only)) / 2


@dataclass(frozen=True)
class PairModels:
    """Three small networks, and the regressions that calibrate the first two on real pairs."""

    relation: Model
    looks: Model
    hidden_cause: Model
    calibration: Model
    single_columns: Model  # two of them show less than the log odds claim

    def evidence(self, names: list[str], scores: np.ndarray) -> dict[str, np.ndarray]:
        """The inputs of the calibration."""
        relation = np.subtract(*both_orders(self.relation, names, scores))
        looks = np.subtract(*both_orders(self.looks, names, scores, looks_only=True))
        return {"relation": relation, "tilt": np.tanh(2 * looks)}

    def chance_of_hidden_cause(self, names: list[str], scores: np.ndarray) -> float:
        """How like the cases with a common cause these resamples are."""
        return float(expit(np.add(*both_orders(self.hidden_cause, names, scores)).mean()))


@cache
def shipped_models() -> PairModels:
    """Those that ``python -m training.blocks`` writes."""
    return PairModels(*(shipped(__package__, f"{each.name}.json") for each in fields(PairModels)))
