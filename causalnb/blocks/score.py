"""What any method has to say about the direction of one pair."""

from dataclasses import dataclass, field
from math import nan

import numpy as np
import pandas as pd

STABLE = 0.75  # the share of resamples that an arrow needs
MOST_ODDS = 5.0  # real pairs are too few to support more than 99%


@dataclass(frozen=True)
class DirectionScore:
    """A method's view of a pair, before the test of dependence has its say."""

    score: float  # positive for x -> y
    stability: float
    doubt: str | None  # why this is no arrow, whatever the score
    measures: dict[str, tuple[float, float]]  # each one's value and its weight in the score
    probability: float = nan
    resampled: np.ndarray = field(default_factory=lambda: np.empty(0))  # the score of each resample
    runs: pd.DataFrame | None = None
    strength: float | None = None  # if the method has its own measure of it
    hidden_cause: float = nan  # the chance that a third thing drives both
    relation: float = nan  # the part of the score that is not owed to the looks of the columns
    overlap: bool = False  # both blocks hold the same column
    remedy: str = "a stated design would settle it"

    @property
    def chance(self) -> float:
        """The chance of the likelier direction; NaN without calibration."""
        return max(self.probability, 1 - self.probability)

    def is_arrow(self, least: float) -> bool:
        """Whether it has a calibrated chance of at least `least`, and no doubt."""
        return self.doubt is None and self.chance >= least


def bounded(odds: np.ndarray | float) -> np.ndarray:
    """Log odds, kept from claiming more than can be checked."""
    return np.asarray(MOST_ODDS * np.tanh(odds / MOST_ODDS))


def agreement(score: float, resampled: np.ndarray) -> float:
    """The share of resamples that lean the same way as `score`."""
    return float(np.mean(resampled * score > 0))


def instability(stability: float) -> str | None:
    """The doubt that too little agreement raises."""
    return None if stability >= STABLE else f"only {stability:.0%} of resamples lean the same way"
