"""The fitted networks that judge cues. `python -m training.genes` rebuilds their weights."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from causalnb.runtime.tasks import run_tasks, spans

WEIGHTS = "weights.npz"
LAYERS = 3


@cache
def shipped() -> Mapping[str, np.ndarray]:
    """The arrays of all models, under keys such as ``"network2/w0"``."""
    with files(__package__).joinpath(WEIGHTS).open("rb") as file, np.load(file) as arrays:
        return {key: arrays[key].astype(np.float32) for key in arrays}


def log_odds(
    weights: Mapping[str, np.ndarray],
    name: str,
    rows: Callable[[np.ndarray], np.ndarray],
    count: int,
) -> np.ndarray:
    """What the model `name` makes of the `count` half-edges whose cues `rows` gives."""

    def judge(span: tuple[int, int]) -> np.ndarray:
        low, high, centre, scale = weights[f"{name}/input"]
        # Beyond the range of its training, a network would extrapolate without bound.
        layer = (rows(np.arange(*span)).clip(low, high) - centre) / scale
        for depth in range(LAYERS):
            layer = (np.maximum(layer, 0) if depth else layer) @ weights[f"{name}/w{depth}"]
            layer += weights[f"{name}/b{depth}"]
        return np.asarray(layer[:, 0])

    return np.concatenate(
        [np.zeros(0), *run_tasks(judge, spans(count, 4096), label="judging", local=True)]
    )
