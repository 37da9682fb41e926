"""The default method: asymmetry scores on resamples, weighed by calibrated models."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from causalnb.blocks.asymmetry import MAX_ROWS, Names, asymmetry_scores, column_scores, stacks
from causalnb.blocks.asymmetry.arrays import resampled
from causalnb.blocks.columns import Links
from causalnb.blocks.pair.model import RELATION, TILT, PairModels, plain_looks
from causalnb.blocks.sample import RESAMPLES, Sample
from causalnb.blocks.score import DirectionScore, agreement, bounded, instability
from causalnb.runtime.stages import stage

#: The log odds (75%) that an arrow needs from the relation itself. From here on the relation alone
#: is right on 19 of 20 training pairs, out of fold.
LEAST_RELATION = 1.1
_MAYBE_HIDDEN, LIKELY_HIDDEN = 0.6, 0.95  # above the first no arrow; above the second, said so
_MANY_SAMPLES = 300
_MUCH_COARSER = 0.5  # in the share of values that are distinct
_MOST_TILT = 1.4  # log odds: 80%
HIDDEN_CAUSE = "a common cause that was not measured could give the same picture"
LOOKS = "looks of the columns"
MEASURES = {
    "correlation left after conditioning": ("within", "conditioning"),
    "screening off of neighbours": ("screening",),
    "explained variance": ("explained", "size"),
    "alignment with main axes": ("alignment",),
    "trace condition": ("trace",),
    "independence of the noise": ("noise",),
    "non-Gaussianity": ("non-gaussian", "shape"),
    "IGCI": ("igci", "ties"),
    "RECI": ("reci",),
    "additive noise": ("additive",),
    "location-scale noise": ("location-scale",),
}


@stage
def resampled_scores(sample: Sample, strongest: Links, seed: int) -> tuple[Names, np.ndarray]:
    """The names of the asymmetry scores, and their values as resample × order × score."""
    count = RESAMPLES if sample.n < _MANY_SAMPLES else RESAMPLES // 2  # large resamples differ less
    rows = sample.resamples(count, MAX_ROWS, seed)
    if sample.column_pairs == 1:
        return column_scores(*(resampled(block.raw, rows) for block in sample.blocks))
    return asymmetry_scores(*stacks(sample, strongest, rows))


class Shape(NamedTuple):
    """What bears on an arrow besides the scores."""

    rows: int
    kind: str  # of the models
    two_groups: tuple[bool, ...]  # whether each block is one column of two values
    overlap: bool  # a column is in both blocks


def weigh(models: PairModels, names: Names, scores: np.ndarray, shape: Shape) -> DirectionScore:
    """What the models make of one pair's scores."""
    rows, kind, two_groups, overlap = shape
    usual = scores.mean(axis=0)
    # A measure is switched off by making it the same both ways.
    switched = np.where(_switches(names), usual, usual.mean(axis=0))
    terms = models.calibration.terms(models.evidence(names, np.concatenate([scores, switched])))
    relations, tilts = (np.add(*(terms[name] for name in some)) for some in (RELATION, TILT))
    own_part, tilt = relations[: len(scores)], tilts[: len(scores)]
    tilt = _MOST_TILT * np.tanh(tilt / _MOST_TILT)
    by_resample, relation = own_part + tilt, float(own_part.mean())
    total = float(by_resample.mean())
    score = round(float(bounded(total)), 8) + 0.0
    stability, hidden_cause = (
        agreement(score, by_resample),
        models.chance_of_hidden_cause(names, scores),
    )
    own = relation * np.sign(score)
    hidden, into_groups = hidden_cause > LIKELY_HIDDEN, two_groups[score > 0]
    coarser = plain_looks(names, usual)["fewer distinct values"] * np.sign(score)
    rounded = kind == "columns" and coarser > _MUCH_COARSER
    doubts = {
        "both blocks hold the same column": overlap,
        HIDDEN_CAUSE: hidden,
        "the way they relate does not show a direction": own < LEAST_RELATION
        or hidden_cause > _MAYBE_HIDDEN,
        "a difference between two groups can as well be their effect as their cause": into_groups,
        "a column of few values can as well be a rounded effect as a cause": rounded,
    }
    doubt = next(filter(doubts.get, doubts), instability(stability))
    remedy, beyond_data = "a stated design would settle it", hidden or into_groups or rounded
    if overlap:
        remedy = "take it out of one, or pass it as a covariate"
    elif rows < _MANY_SAMPLES and own > LEAST_RELATION / 2 and not beyond_data:
        remedy = "more samples or a stated design could settle it"
    measures = _measures(relations[len(scores) :], relation)
    measures[LOOKS] = (float(tilt.mean()),) * 2
    shrink = score / (total or 1)
    return DirectionScore(
        score,
        stability,
        doubt,
        {
            name: (round(alone, 7), round(share * shrink, 7))
            for name, (alone, share) in measures.items()
        },
        probability=float(expit(score)),
        resampled=bounded(by_resample),
        hidden_cause=hidden_cause,
        overlap=overlap,
        remedy=remedy,
        relation=relation * shrink,
    )


@cache
def _switches(names: Names) -> np.ndarray:
    """Which scores are on: for each measure alone, for all but each, and for all."""
    kinds = [name.partition("/")[0] for name in names]
    own = np.array([np.isin(kinds, some) for some in MEASURES.values()])
    return np.vstack([own, ~own, np.ones_like(own[0])])[:, None]


def _measures(odds: np.ndarray, total: float) -> dict[str, tuple[float, float]]:
    """From the log odds under the `_switches`: each measure's on its own, and its share of `total`.

    Its share is the mean of what it gives alone and what the rest lose without it, scaled so that
    the shares sum to the total.
    """
    alone, without = odds[:-1].reshape(2, -1)
    shares = (alone + odds[-1] - without) / 2
    shares += (total - shares.sum()) * np.abs(shares) / (np.abs(shares).sum() + 1e-12)
    return dict(zip(MEASURES, zip(alone.tolist(), shares.tolist(), strict=True), strict=True))
