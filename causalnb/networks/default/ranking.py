"""From the scores of regulons to chances.

A score's size grows with the number of samples, far faster than the share of right pairs does. So
a chance rests on the pair's place in the ranking, and on what a ranking is worth in this table: the
more genes have a close partner, as in operons, the more expression says about regulation.
"""

from dataclasses import dataclass

import numpy as np

from causalnb.networks.default.features import Named
from causalnb.networks.default.models import Models
from causalnb.networks.default.regulons import Regulons
from causalnb.runtime.tasks import run_tasks, spans

_CELLS = 10**6  # of a task's matrices
_LOWEST, _STEP, _STEPS = -21.0, 1 / 16, 512  # the grid on which scores are counted
_TIED = 10  # the first few places are worth much the same
_FEW = 50  # with fewer regulators than this, a place is worth no more


@dataclass(frozen=True)
class Ranking:
    """The scores of some regulators, with a row per target."""

    regulons: Regulons
    sources: np.ndarray  # positions among the genes
    scores: np.ndarray
    places: np.ndarray  # on the grid: minus the logarithm of the better pairs per regulator
    usual: float  # the closeness of a gene's closest partner that chance gives
    worth: float

    @classmethod
    def of(cls, regulons: Regulons, block: np.ndarray, models: Models, samples: float) -> "Ranking":
        """Score the regulators at these sorted places, which stand for all."""
        size, count = len(regulons.leverage), len(regulons.regulators)
        scores = np.empty((size, len(block)), np.float32)

        def fill(span: tuple[int, int]) -> np.ndarray:
            scores[:, slice(*span)] = some = regulons.scores(block[slice(*span)], models)
            step, rest = _on_grid(some.ravel())
            return np.bincount(step, 1 - rest, _STEPS) + np.bincount(step + 1, rest, _STEPS)

        pieces = spans(len(block), 1 + _CELLS // size)
        counts = np.sum(run_tasks(fill, pieces, label="regulons", local=True), axis=0)
        better = (counts[::-1].cumsum()[::-1] - counts / 2) * count / len(block)
        places = -np.log((better + _TIED) / max(count, _FEW)).astype(np.float32)
        usual = _by_chance(size, min(regulons.profiles.plain.shape[1], samples))
        worth = _worth(regulons, usual, samples)
        return cls(regulons, regulons.regulators[block], scores, places, usual, worth)

    def features(self, columns: slice) -> Named:
        """For these regulators."""
        profiles, sources = self.regulons.profiles, self.sources[columns]
        step, rest = _on_grid(self.scores[:, columns])
        place = self.places[step] + rest * np.diff(self.places)[step]
        closeness, ahead = profiles.closeness[sources], np.zeros_like(place)
        others = np.maximum(closeness[:, -1:], self.usual)
        lead = np.maximum(closeness - others, 0) / (1.001 - others)
        ahead[profiles.nearest[sources], np.arange(len(sources))[:, None]] = lead
        return {
            "worth of the table": self.worth,
            "place in the ranking, times worth": place * self.worth,
            "the two stand apart from all others, times worth": ahead * self.worth,
            "regulators": np.log(len(self.regulons.regulators)),
        }


def _on_grid(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The step of the grid below each score, and the share of a step that is left."""
    steps = ((scores - _LOWEST) / _STEP).clip(0, _STEPS - 2)
    whole = np.floor(steps)
    return whole.astype(np.intp), steps - whole


def _by_chance(tries: float, samples: float) -> float:
    """About the highest of so many correlations of unrelated genes."""
    return float(np.sqrt(1 - tries ** (-2 / max(samples - 2, 2))))


def _worth(regulons: Regulons, usual: float, samples: float) -> float:
    """How far the genes' closest partners are beyond chance, if the regulators have any."""
    profiles = regulons.profiles
    beyond = np.maximum(profiles.closeness[:, 0] - usual, 0).mean() / (1 - usual)
    some = regulons.regulators[:: -(-len(regulons.regulators) // 256)]
    products = np.abs(profiles.plain[some] @ profiles.plain.T)
    products[np.arange(len(some)), some] = 0
    active = np.mean(products.max(axis=1) > _by_chance(5 * len(profiles.plain), samples))
    return float(np.sqrt(beyond * min(1, 2 * active) + 0.01))


def regulon_chances(regulons: Regulons, models: Models, samples: float, name: str) -> np.ndarray:
    """The chance that each regulator regulates each gene, by the calibration of this name."""
    size, count = len(regulons.leverage), len(regulons.regulators)
    ranking = Ranking.of(regulons, np.arange(count), models, samples)
    chances = ranking.scores  # overwritten block by block, since they are as large

    def fill(span: tuple[int, int]) -> None:
        chances[:, slice(*span)] = models(name).chance(ranking.features(slice(*span)))

    run_tasks(fill, spans(count, 1 + _CELLS // size), label="chances", local=True)
    chances[regulons.regulators, np.arange(count)] = 0
    return chances
