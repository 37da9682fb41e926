"""From a pair's test of dependence and its score to a Direction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalnb.blocks.columns import Links, links, share_a_column
from causalnb.blocks.dependence import column_p_values, dependence_p_value
from causalnb.blocks.pair.default import Shape, resampled_scores, weigh
from causalnb.blocks.pair.model import KINDS, shipped_models
from causalnb.blocks.pair.points import summaries
from causalnb.blocks.published.rules import rule_score, sokolovska_scores
from causalnb.blocks.sample import Cleaned, Sample
from causalnb.blocks.score import DirectionScore
from causalnb.measures.covariance import distance_correlation
from causalnb.results.base import Record
from causalnb.results.direction import BACKWARD, FORWARD, INDEPENDENT, UNDECIDED, Direction
from causalnb.runtime.stages import stage
from causalnb.runtime.tasks import run_tasks
from causalnb.statistics.discoveries import q_values

_SHOWN_POINTS, _SHOWN_COLUMNS, _STRENGTH_ROWS = 500, 10, 1000
_NO_RUNS = pd.DataFrame()


@dataclass(frozen=True)
class Pair:
    """Two blocks, their strongest links, and the test and the size of their dependence."""

    sample: Sample
    links: Links
    p_value: float
    strength: float  # the bias-corrected distance correlation of the normal scores
    columns: pd.DataFrame  # the pairs that carry it: x, y, correlation, q_value
    shape: Shape


@stage
def examine(names: tuple[str, str], cleaned: Cleaned) -> Pair:
    """Test two blocks for dependence."""
    sample = cleaned.sample(names)
    strongest, tested = links(sample), sample.for_tests()
    carrying = strongest if tested is sample else links(tested)
    p_values = column_p_values(tested, carrying)
    rows = sample.some_rows(_STRENGTH_ROWS)
    (x, y), top = sample.blocks, slice(_SHOWN_COLUMNS)
    squared = distance_correlation(x.scores[rows], y.scores[rows], unbiased=True)
    labels = x.columns[carrying.x[top]], y.columns[carrying.y[top]]
    columns = pd.DataFrame(
        {
            "x": labels[0],
            "y": labels[1],
            "correlation": carrying.correlation[top],
            "q_value": q_values(p_values, sample.column_pairs)[top],
        },
        copy=False,
    )
    given = cleaned.study.blocks[x.name], cleaned.study.blocks[y.name]
    two_groups = tuple(len(b.columns) == 1 and len(set(b.raw[:, 0].tolist())) == 2 for b in (x, y))
    kind = KINDS[sample.column_pairs == 1]
    return Pair(
        replace(sample, steps=tested.steps),
        strongest,
        dependence_p_value(tested, p_values),
        float(np.sqrt(max(squared, 0))),
        columns,
        Shape(sample.n, kind, two_groups, share_a_column(*given, *labels)),
    )


def scores_of(pairs: Sequence[Pair], options: Mapping[str, Any], seed: int) -> list[DirectionScore]:
    """The chosen method's score for each pair."""
    samples = [pair.sample for pair in pairs]
    if options["method"] == "auto":
        return run_tasks(_default_score, pairs, seed, label="asymmetries")
    if options["method"] == "drbm":
        return sokolovska_scores(samples, options, seed)
    return [rule_score(sample, options, seed) for sample in samples]


def _default_score(pair: Pair, seed: int) -> DirectionScore:
    names, scores = resampled_scores(pair.sample, pair.links, seed)
    return weigh(shipped_models(pair.shape.kind), names, scores, pair.shape)


def p_text(p_value: float) -> str:
    """A p-value in no more detail than its approximation warrants."""
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def chance_text(chance: float) -> str:
    """A probability that never reads as certainty."""
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _verdict(pair: Pair, score: DirectionScore, options: Mapping[str, Any]) -> tuple[str, str]:
    if pair.p_value > options.get("alpha", 1):
        return INDEPENDENT, f"{p_text(pair.p_value)}, which does not prove that there is none"
    chance, doubt = score.chance, score.doubt
    if not doubt and chance < options.get("confidence", 0):
        doubt = f"the likelier direction has a chance of only {chance:.0%}"
    if doubt:
        linked = f"they are linked ({p_text(pair.p_value)}), but " * (options["method"] != "drbm")
        return UNDECIDED, linked + doubt + f"; {score.remedy}" * (options["method"] == "auto")
    reason = f"by the {options['method']} rule alone, which is often wrong on real data"
    if options["method"] == "auto":
        reason = f"this direction has a chance of {chance_text(chance)} if one drives the other"
    return FORWARD if score.score > 0 else BACKWARD, reason


def _evidence(score: DirectionScore, x: str, y: str) -> pd.DataFrame:
    rows = sorted(score.measures.items(), key=lambda item: -abs(round(item[1][1], 8)))
    values, weights = np.array([numbers for _, numbers in rows]).T
    words = np.array([f"{y} → {x}", "neither", f"{x} → {y}"], dtype=object)
    favours = words[np.sign(values.round(8)).astype(int) + 1]
    names = [name for name, _ in rows]
    table = {"measure": names, "value": values, "favours": favours, "weight": weights}
    return pd.DataFrame(table, copy=False)


def describe(
    pair: Pair, score: DirectionScore, options: Mapping[str, Any], record: Record
) -> Direction:
    """The result for one pair."""
    x, y = pair.sample.blocks
    points, axes = summaries(pair.sample, pair.links, pair.sample.some_rows(_SHOWN_POINTS))
    return Direction(
        record,
        x.name,
        y.name,
        score.score,
        *_verdict(pair, score, options),
        score.probability,
        pair.p_value,
        pair.strength if score.strength is None else score.strength,
        score.stability,
        _evidence(score, x.name, y.name),
        pair.columns,
        points,
        _NO_RUNS if score.runs is None else score.runs,
        axes,
    )
