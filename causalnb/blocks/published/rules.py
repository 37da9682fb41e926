"""Published rules, each on its own. Those for single variables vote over principal components."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalnb.blocks.asymmetry import scalar
from causalnb.blocks.asymmetry.arrays import unit
from causalnb.blocks.asymmetry.linear import Fit, Spectrum, trace_condition
from causalnb.blocks.published.components import principal_components
from causalnb.blocks.published.cure import cure_gap
from causalnb.blocks.published.sokolovska import judge_pairs
from causalnb.blocks.published.votes import VOTES, vote
from causalnb.blocks.sample import RESAMPLES, Sample, ScaledBlock
from causalnb.blocks.score import DirectionScore, agreement, instability
from causalnb.runtime.tasks import run_tasks

_COSTS = {
    "igci": scalar.igci,
    "reci": scalar.reci,
    "anm": scalar.additive_noise,
    "lsnm": scalar.location_scale,
}
VOTING_METHODS = (*_COSTS, "cure")
RULES = ("trace", *VOTING_METHODS)
_CURE_RUNS = 4
_MOST_ROWS = 20_000


def rule_score(sample: Sample, options: Mapping[str, Any], seed: int) -> DirectionScore:
    """The score of one of RULES, averaged over resamples."""
    method = options["method"]
    count = _CURE_RUNS if method == "cure" else RESAMPLES
    rows = sample.resamples(count, _MOST_ROWS, seed)
    blocks = [side.values for side in sample.blocks]
    runs = None
    if method == "trace":
        scores = np.array(run_tasks(_trace_gap, rows, blocks, label=method))
    else:
        gaps = run_tasks(_component_gaps, rows, blocks, options, seed, label=method)
        runs = pd.DataFrame(
            [(run, name, *vote(each, name)[:2]) for run, each in enumerate(gaps) for name in VOTES],
            columns=["run", "vote", "forward", "backward"],
        )
        chosen = runs[runs["vote"] == options["vote"]]
        scores = (chosen["forward"] - chosen["backward"]).to_numpy()
    score = round(float(scores.mean()), 10) + 0.0
    stability = agreement(score, scores)
    doubt = instability(stability) if score else "both directions score the same"
    return DirectionScore(
        score, stability, doubt, {method: (score, score)}, resampled=scores, runs=runs
    )


def _trace_gap(rows: np.ndarray, blocks: list[np.ndarray]) -> float:
    """The trace statistic is nearer to zero from cause to effect than the other way."""
    spectra = []
    for block in blocks:
        columns = unit(block[rows].T)
        if len(columns) > len(rows):  # a rotation, which the statistic ignores
            sizes, axes = np.linalg.eigh(columns.T @ columns)
            columns = (axes * np.sqrt(np.abs(sizes) * len(rows) / len(columns))).T
        spectra.append(Spectrum.of(columns[None]))
    forward, backward = (
        trace_condition(Fit.of(*pair))["delta"] for pair in (spectra, spectra[::-1])
    )
    return float(abs(backward[0]) - abs(forward[0]))


def _component_gaps(
    rows: np.ndarray, blocks: list[np.ndarray], options: Mapping[str, Any], seed: int
) -> np.ndarray:
    """For each component of x and each of y, how much the rule favours x → y."""
    x, y = (principal_components(block[rows], options["components"]).T for block in blocks)
    if options["method"] == "cure" or not (len(x) and len(y)):
        return np.reshape([cure_gap(a, b, seed) for a in x for b in y], (len(x), len(y)))
    ends = np.stack(np.broadcast_arrays(x[:, None], y[None]))
    forward, backward = _COSTS[options["method"]](scalar.Curve(ends, ends[::-1]))
    return np.asarray(backward - forward)


def _as_judged(block: ScaledBlock, order: np.ndarray) -> np.ndarray:
    """A block's values; or, as Liu and Chan take a category, its levels in order of appearance."""
    is_category = len(set(block.given.sources)) == 1 and block.given.kinds[0] == "level"
    if not is_category or block.design is not None:
        return block.values[order]
    return np.asarray(pd.factorize(block.raw[order].argmax(axis=1))[0], np.int8)[:, None]


def sokolovska_scores(
    samples: Sequence[Sample], options: Mapping[str, Any], seed: int
) -> list[DirectionScore]:
    """The scores of Sokolovska et al.'s method, whose machines train in common batches."""
    pairs = [(_as_judged(s.blocks[0], s.order), _as_judged(s.blocks[1], s.order)) for s in samples]
    scores = []
    for verdict in judge_pairs(pairs, options, seed):
        doubt = None if verdict.decided else "the two distance correlations are too close"
        measures = {"DRBM vote": (verdict.score, verdict.score)}
        extras = {"runs": verdict.runs, "strength": verdict.strength}
        scores.append(DirectionScore(verdict.score, verdict.stability, doubt, measures, **extras))
    return scores
