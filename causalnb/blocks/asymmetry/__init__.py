"""Asymmetry scores of two blocks, each computed both ways, on a stack of resamples at once.

A score's name is "measure/detail". The model combines them; `evidence` shows them by measure.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from causalnb.blocks.asymmetry import linear
from causalnb.blocks.asymmetry.arrays import Scores, cross, largest, resampled, take, unit, weighted
from causalnb.blocks.asymmetry.linear import Canonical, Fit, Spectrum
from causalnb.blocks.asymmetry.marginal import marginal_scores
from causalnb.blocks.asymmetry.neighbours import distinct_pairs, nearby, screening
from causalnb.blocks.asymmetry.scalar import Curve, scalar_scores
from causalnb.blocks.columns import Links, most_relevant
from causalnb.blocks.sample import Sample

Names = tuple[str, ...]
_Labels = tuple[str, Names, str]  # of some scores: their measure, their own names and a suffix
MAX_COLUMNS = 40
MAX_ROWS = 500
_SECOND_ORDER = {
    "within": linear.within_block,
    "conditioning": linear.explained_correlation,
    "explained": linear.explained_variance,
    "trace": linear.trace_condition,
    "noise": linear.noise_independence,
}


@dataclass(frozen=True)
class Stack:
    """One block in several resamples: arrays of resample × column × sample."""

    raw: np.ndarray
    values: np.ndarray
    scores: np.ndarray
    nearby: np.ndarray  # resample × pair × column × sample: the strongest links' neighbourhoods


def stacks(sample: Sample, strongest: Links, rows: np.ndarray) -> list[Stack]:
    """Both blocks on each set of `rows`, cut to the MAX_COLUMNS that matter most to the other."""
    found, ends = [], distinct_pairs(strongest.x, strongest.y)
    for whole, relevance, own in zip(sample.blocks, strongest.relevance, ends, strict=True):
        kept = np.sort(most_relevant(relevance, MAX_COLUMNS))
        tables = whole.raw, whole.values, whole.scores
        raw, values, scores = (resampled(table[:, kept], rows) for table in tables)
        around = nearby(whole.scores, own, sample.column_keys(whole), rows)
        found.append(Stack(raw, values, scores, around))
    return found


def _from(start: int, stacked: Any) -> Any:
    """An array, or a dataclass of them, less its first `start` resamples."""
    if isinstance(stacked, np.ndarray):
        return stacked[start:]
    return type(stacked)(*(_from(start, part) for part in vars(stacked).values()))


def _association(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each pair of columns of normal scores: squared correlation, along a line or a bend."""
    bent_x, bent_y = unit(np.abs(x)), unit(np.abs(y))
    line = cross(x, y) ** 2
    return np.asarray(line + (1 - line) * (cross(bent_x, y) ** 2 + cross(x, bent_y) ** 2) / 2)


def _variable_pairs(
    x: Stack, y: Stack, fits: list[Fit], sides: list[Canonical], links: np.ndarray
) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Pairs of single variables, one of each block, with their weights, by how they were chosen."""
    flat = links.reshape(len(links), -1)
    best = largest(flat, 4)
    in_x, in_y = np.divmod(best, links.shape[2])
    (of_x, y_column, y_weight), (of_y, x_column, x_weight) = (
        linear.best_predicted(fit, 2) for fit in fits
    )
    return {
        "columns": (take(x.raw, in_x), take(y.raw, in_y), take(flat, best) ** 2),
        "canonical": (*(side.variates[:, :2] for side in sides), sides[0].correlations[:, :2] ** 6),
        "onward": (of_x, y_column, y_weight),
        "back": (x_column, of_y, x_weight),
    }


class _Both:
    """The scores of x → y and of y → x, as they are gathered."""

    def __init__(self) -> None:
        self._ways: tuple[dict[_Labels, Any], ...] = {}, {}

    def add(self, way: int, measure: str, names: Iterable[str], suffix: str, values: Any) -> None:
        """Take in `values` as score × resample."""
        self._ways[way][measure, tuple(names), suffix] = values

    def add_scores(self, way: int, measure: str, scores: Scores, suffix: str) -> None:
        self.add(way, measure, scores, suffix, [*scores.values()])

    def add_columns(self, way: int, columns: np.ndarray, marginal: Scores) -> None:
        self.add_scores(way, "", marginal, "columns")
        sizes = np.log(columns.shape[1:]).repeat(len(columns)).reshape(2, -1)
        self.add(way, "size/", ("columns", "rows"), "log", sizes)

    def add_pairs(self, pairs: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]) -> None:
        ends = np.array([np.concatenate([pair[k] for pair in pairs.values()], 1) for k in (0, 1)])
        scalar = scalar_scores(Curve(ends, ends[::-1]))
        table, start = np.array([*scalar.values()]), 0
        for origin, (_, _, weights) in pairs.items():
            means = weighted(table[..., start : (start := start + weights.shape[1])], weights)
            mirrored = {"onward": "back", "back": "onward"}.get(origin, origin)
            for way, suffix in enumerate((origin, mirrored)):
                self.add(way, "", scalar, suffix, means[:, way])

    def table(self) -> tuple[Names, np.ndarray]:
        parts = tuple(self._ways[0])
        values = np.array([np.concatenate([way[part] for part in parts]) for way in self._ways])
        return _names(parts), values.transpose(2, 0, 1)


@cache
def _names(parts: tuple[_Labels, ...]) -> Names:
    return tuple(f"{measure}{name}, {suffix}" for measure, names, suffix in parts for name in names)


def column_scores(x: np.ndarray, y: np.ndarray) -> tuple[Names, np.ndarray]:
    """Those of the `asymmetry_scores` that two single columns have, from resample × 1 × sample."""
    both, whole = _Both(), np.ones((len(x), 1))
    for way, marginal in enumerate(marginal_scores((x, y), (whole, whole))):
        both.add_columns(way, x, {k: v for k, v in marginal.items() if k.endswith("weighted")})
    both.add_pairs({"columns": (x, y, whole)})
    return both.table()


def asymmetry_scores(x: Stack, y: Stack) -> tuple[Names, np.ndarray]:
    """The scores' names, and their values as resample × (x → y, y → x) × score."""
    both, count = _Both(), len(x.raw)
    # Both forms of the data go through the algebra as one stack: half the calls.
    blocks = [Spectrum.of(np.concatenate([stack.scores, stack.values])) for stack in (x, y)]
    fits, sides = [Fit.of(*blocks), Fit.of(*blocks[::-1])], linear.canonical(*blocks)
    for way, fit in enumerate(fits):
        found = {measure: scores_of(fit) for measure, scores_of in _SECOND_ORDER.items()}
        for measure, scores in (found | {"alignment": linear.alignment(sides[way])}).items():
            table = np.array([*scores.values()])
            both.add(way, f"{measure}/", scores, "scores", table[:, :count])
            both.add(way, f"{measure}/", scores, "values", table[:, count:])
    fits, sides = [_from(count, fit) for fit in fits], [_from(count, side) for side in sides]
    links = _association(x.scores, y.scores)
    marginals = marginal_scores((x.raw, y.raw), (links.max(axis=2), links.max(axis=1)))
    for way, stack in enumerate((x, y)):
        both.add_scores(way, "non-gaussian/", linear.non_gaussianity(fits[way]), "values")
        both.add_columns(way, stack.raw, marginals[way])
    both.add_pairs(_variable_pairs(x, y, fits, sides, links))
    for way, scores in enumerate(screening(x.nearby, y.nearby)):
        both.add_scores(way, "screening/", scores, "links")
    return both.table()
