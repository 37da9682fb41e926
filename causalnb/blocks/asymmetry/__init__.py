"""Asymmetry scores of two blocks, each computed both ways, on a stack of resamples at once.

A score's name is "measure/detail". The model combines them; `evidence` shows them by measure.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causalnb.blocks.asymmetry import linear
from causalnb.blocks.asymmetry.arrays import Scores, cross, largest, take, unit, weighted
from causalnb.blocks.asymmetry.linear import Canonical, Fit, Spectrum
from causalnb.blocks.asymmetry.marginal import marginal_scores
from causalnb.blocks.asymmetry.neighbours import distinct_pairs, nearby, screening
from causalnb.blocks.asymmetry.scalar import Curve, scalar_scores
from causalnb.blocks.columns import Links, most_relevant
from causalnb.blocks.sample import Sample

Names = tuple[str, ...]
MAX_COLUMNS = 40
MAX_ROWS = 500
_OF_SEVERAL = ("low, columns", "high, columns")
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
        tables = (unit(t[:, kept][rows].mT.copy()) for t in (whole.raw, whole.values, whole.scores))
        around = nearby(whole.scores, own, sample.column_keys(whole))[:, :, rows].transpose(
            2, 0, 1, 3
        )
        found.append(Stack(*tables, around))  # type: ignore[call-arg]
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
        self._ways: tuple[Scores, Scores] = {}, {}

    def add(self, way: int, measure: str, scores: Scores, suffix: str) -> None:
        self._ways[way].update({f"{measure}{name}, {suffix}": v for name, v in scores.items()})

    def add_columns(self, way: int, columns: np.ndarray, relevance: np.ndarray) -> None:
        self.add(way, "", marginal_scores(columns, relevance), "columns")
        sizes = np.log(np.broadcast_to(columns.shape[1:], (len(columns), 2)))
        self.add(way, "size/", {"columns": sizes[:, 0], "rows": sizes[:, 1]}, "log")

    def add_pairs(self, pairs: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]) -> None:
        ends = np.stack([np.hstack([pair[end] for pair in pairs.values()]) for end in (0, 1)])
        scalar = scalar_scores(Curve(ends, ends[::-1]))
        table, start = np.stack(list(scalar.values())), 0
        for origin, (_, _, weights) in pairs.items():
            means = weighted(table[..., start : (start := start + weights.shape[1])], weights)
            mirrored = {"onward": "back", "back": "onward"}.get(origin, origin)
            for way, suffix in enumerate((origin, mirrored)):
                self.add(way, "", dict(zip(scalar, means[:, way], strict=True)), suffix)

    def table(self) -> tuple[Names, np.ndarray]:
        names = tuple(self._ways[0])
        values = np.array([[scores[name] for name in names] for scores in self._ways])
        return names, values.transpose(2, 0, 1)


def column_scores(x: np.ndarray, y: np.ndarray) -> tuple[Names, np.ndarray]:
    """Those of the `asymmetry_scores` that two single columns have, from resample × 1 × sample."""
    both, whole = _Both(), np.ones((len(x), 1))
    for way, columns in enumerate((x, y)):
        both.add_columns(way, columns, whole)
    both.add_pairs({"columns": (x, y, whole)})
    names, values = both.table()
    kept = [k for k, name in enumerate(names) if not name.endswith(_OF_SEVERAL)]
    return tuple(names[k] for k in kept), values[..., kept]


def asymmetry_scores(x: Stack, y: Stack) -> tuple[Names, np.ndarray]:
    """The scores' names, and their values as resample × (x → y, y → x) × score."""
    both, count = _Both(), len(x.raw)
    # Both forms of the data go through the algebra as one stack: half the calls.
    blocks = [Spectrum.of(np.concatenate([stack.scores, stack.values])) for stack in (x, y)]
    fits, sides = [Fit.of(*blocks), Fit.of(*blocks[::-1])], linear.canonical(*blocks)
    for way, fit in enumerate(fits):
        found = {measure: scores_of(fit) for measure, scores_of in _SECOND_ORDER.items()}
        for measure, scores in (found | {"alignment": linear.alignment(sides[way])}).items():
            for form, half in (("scores", slice(count)), ("values", slice(count, None))):
                both.add(way, f"{measure}/", {name: v[half] for name, v in scores.items()}, form)
    fits, sides = [_from(count, fit) for fit in fits], [_from(count, side) for side in sides]
    links = _association(x.scores, y.scores)
    for way, (stack, fit) in enumerate(zip((x, y), fits, strict=True)):
        both.add(way, "non-gaussian/", linear.non_gaussianity(fit), "values")
        both.add_columns(way, stack.raw, links.max(axis=2 - way))
    both.add_pairs(_variable_pairs(x, y, fits, sides, links))
    for way, scores in enumerate(screening(x.nearby, y.nearby)):
        both.add(way, "screening/", scores, "links")
    return both.table()
