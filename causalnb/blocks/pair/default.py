"""The default method: asymmetry scores on resamples, weighed by a calibrated model."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from causalnb.blocks.asymmetry import MAX_ROWS, asymmetry_scores, stacks
from causalnb.blocks.pair.model import Model, bounded, scaled_inputs, shipped_model, strangeness
from causalnb.blocks.published.rules import sokolovska_scores
from causalnb.blocks.sample import RESAMPLES, Sample
from causalnb.blocks.score import DirectionScore, agreement, instability
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import run_tasks
from causalnb.statistics.resampling import resamples

HIDDEN_CAUSE = 0.7  # above this chance of a hidden common cause, there is no arrow
MEASURES = {
    "within": "correlation within blocks",
    "conditioning": "correlation left after conditioning",
    "explained": "explained variance",
    "alignment": "alignment with main axes",
    "trace": "trace condition",
    "noise": "independence of the noise",
    "non-gaussian": "non-Gaussianity",
    "igci": "IGCI",
    "reci": "RECI",
    "additive": "additive noise",
    "location-scale": "location-scale noise",
    "shape": "shape of the columns",
    "ties": "ties and levels",
}


@stage
def resampled_scores(sample: Sample, seed: int) -> np.ndarray:
    """The asymmetry scores, as resample × order × score."""
    count = RESAMPLES if sample.n < 300 else RESAMPLES // 2  # large resamples differ less
    rows = resamples(sample.n, sample.subjects, count, MAX_ROWS, np.random.default_rng(seed))
    return asymmetry_scores(*stacks(sample, rows))[1]


def drbm_votes(samples: Sequence[Sample], seed: int) -> list[float]:
    """The paper's vote, in a single run."""
    return [lean.score for lean in sokolovska_scores(samples, {"runs": 1}, seed)]


def default_scores(samples: Sequence[Sample], seed: int) -> list[DirectionScore]:
    """The default method's lean for each pair of blocks."""
    scores = run_tasks(resampled_scores, samples, seed, label="asymmetries")
    cases = zip(scores, drbm_votes(samples, seed), map(_share_a_column, samples), strict=True)
    return [weigh(shipped_model(), *case) for case in cases]


def _share_a_column(sample: Sample) -> bool:
    x, y = (side.raw for side in sample.blocks)
    return bool(np.abs(x.T @ y).max() > len(x) * (1 - 1e-9))


def weigh(
    model: Model, scores: np.ndarray, vote: float, share_a_column: bool = False
) -> DirectionScore:
    """What `model` makes of one pair's scores."""
    inputs = scaled_inputs(scores, model.scaling)
    parts, hidden_odds = model.parts(inputs, vote)
    hidden_cause = float(expit(hidden_odds.mean()))
    resampled = parts @ model.weights
    score = round(float(bounded(resampled.mean())), 10) + 0.0
    stability = agreement(score, resampled)
    doubt = instability(stability)
    if share_a_column:
        doubt = "both blocks hold the same column"
    elif strangeness(inputs).mean() > model.strangeness:
        doubt = "these data are unlike any that the method was trained on"
    elif hidden_cause > HIDDEN_CAUSE:
        doubt = "both look like effects of something that was not measured"
    measures = _measures(model, inputs.mean(axis=0), score)
    measures["DRBM vote"] = vote, float(model.weights[-1] * vote) + 0.0
    chances = {"probability": float(expit(score)), "hidden_cause": hidden_cause}
    return DirectionScore(
        score, stability, doubt, measures, resampled=bounded(resampled), **chances
    )


def _measures(model: Model, inputs: np.ndarray, score: float) -> dict[str, tuple[float, float]]:
    """Each measure's log odds on its own, and its share of the score.

    A measure is switched off by making it the same both ways. Its share is the mean of what it
    gives alone and what the rest lose without it, scaled so that the shares sum to the score.
    """
    kinds = np.array([name.partition("/")[0] for name in model.names.tolist()])
    own = np.array([kinds == measure for measure in MEASURES])
    asymmetric = np.vstack([own, ~own, np.ones_like(own[0])])
    masks = np.hstack([asymmetric, np.ones_like(asymmetric)])
    odds = model.parts(inputs * masks[:, None, :], 0.0)[0] @ model.weights
    alone, without = odds[:-1].reshape(2, -1)
    shares = (alone + odds[-1] - without) / 2
    shares += (score - shares.sum()) * np.abs(shares) / (np.abs(shares).sum() + 1e-12)
    rows = zip(bounded(alone).round(8).tolist(), shares.round(8).tolist(), strict=True)
    return dict(zip(MEASURES.values(), rows, strict=True))
