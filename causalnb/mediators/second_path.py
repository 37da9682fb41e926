"""The path from each mediator to the outcome, given the exposure and the other mediators."""

from dataclasses import dataclass, replace

import numpy as np

from causalnb.mediators.background import Background
from causalnb.mediators.design import Design
from causalnb.mediators.filling import filled
from causalnb.mediators.first_path import Path, column_spans
from causalnb.mediators.selection import Stepwise
from causalnb.mediators.sharpening import sharpened
from causalnb.mediators.uncertainty import inflation, p_value
from causalnb.runtime.progress import progress
from causalnb.runtime.tasks import run_tasks
from causalnb.statistics.adjusting import residuals
from causalnb.statistics.components import orthonormal

_FEW, _UNITS_EACH = 20, 8  # so few mediators, with so many units for each, are all fitted at once
_MOST_CHOSEN, _ROUNDS = 60, 3
_UNITS_PER_CHOSEN, _UNITS_PER_MOVED = 5, 3
_MOVED_BY_CHANCE = 4  # columns; a needless one only widens the interval
_LEAST_PRICE = 3.0
# The search has skimmed off the largest effects, so those that are left look smaller than they are.
_UNDERRATED = 2.0


@dataclass(frozen=True)
class OutcomeModel:
    """The mediators that have a slope of their own, and the variance of the others' slopes."""

    columns: list[int]
    ratio: float = 0.0


def both_paths(
    design: Design, left: np.ndarray, gaps: np.ndarray, first: Path
) -> tuple[Path, Path, OutcomeModel]:
    """Both paths, and the model for the whole block. Gaps that matter are filled in `left`."""
    outcome, width = residuals(design.outcome[:, None], design.fixed)[:, 0], left.shape[1]
    unfilled = np.asarray(gaps.any(axis=0))

    def fill(columns: list[int]) -> None:
        wanted = sorted(k for k in columns if unfilled[k])
        for k, values in zip(
            wanted, [filled(design, left, k, gaps[:, k]) for k in wanted], strict=True
        ):
            left[:, k], unfilled[k] = values, False

    if _all_fit(design, left):
        fill(every := list(range(width)))
        parts = [_slopes([k], design, left, outcome, every[:k] + every[k + 1 :]) for k in every]
        return first, Path(*np.hstack(parts)), OutcomeModel(every)

    most = max(1, min(_MOST_CHOSEN, design.units // _UNITS_PER_CHOSEN))
    background = Background.of(left)
    first = replace(first, p_value=sharpened(design, left, first, background))
    fill(moved := _moved(first, min(_MOST_CHOSEN, design.units // _UNITS_PER_MOVED)))
    price = _prices(first)
    chosen: list[int] = []
    with progress("choosing mediators", _ROUNDS) as advance:
        for _ in range(_ROUNDS):
            ratio = background.ratio(outcome, left[:, chosen], design.freedom)
            table, target = (background.whitened(x, ratio) for x in (left, outcome))
            search = Stepwise(table, target, price, design.freedom, most)
            fill(chosen := search.choose(chosen))
            advance()

    def given(some: slice) -> np.ndarray:
        return _slopes(some, design, table, target, chosen)

    found = np.hstack(run_tasks(given, column_spans(table), label="to the outcome", local=True))
    for column in chosen:
        # It may only stand in for another, so it must hold its own beside that one.
        found[:, [column]] = _slopes([column], design, table, target, search.rivals(chosen, column))
    ratio = _UNDERRATED * background.ratio(outcome, left[:, chosen], design.freedom)
    return first, Path(*found), OutcomeModel(sorted({*chosen, *moved}), ratio)


def _all_fit(design: Design, left: np.ndarray) -> bool:
    width = left.shape[1]
    few = width <= max(1, min(_FEW, design.units // _UNITS_EACH))
    return few and orthonormal(left).shape[1] == width


def _moved(first: Path, most: int) -> list[int]:
    """The columns that the exposure seems to move. Left out, their effect would count as direct."""
    order = np.argsort(np.log(first.p_value).round(7), kind="stable")[:most]
    return [int(k) for k in order if first.p_value[k] < _MOVED_BY_CHANCE / len(first.p_value)]


def _prices(first: Path) -> np.ndarray:
    """What a column must explain to be chosen: less if few others are moved as clearly."""
    logs = np.log(first.p_value).round(7)
    rank = np.searchsorted(np.sort(logs), logs, side="right")
    return np.asarray(np.maximum(2 * np.log(rank), _LEAST_PRICE))


def _slopes(
    some: slice | list[int], design: Design, table: np.ndarray, target: np.ndarray, given: list[int]
) -> np.ndarray:
    """The fields of a Path for `some` columns, each added on its own to the `given` ones."""
    basis = orthonormal(table[:, given])
    own, target = residuals(table[:, some], basis), residuals(target[:, None], basis)
    size = np.sum(own**2, axis=0)
    lost = size <= 1e-9 * np.sum(table[:, some] ** 2, axis=0)
    size[lost] = np.inf
    slope, spare = target[:, 0] @ own / size, design.freedom - basis.shape[1] - 1
    errors = target - own * slope
    factor, freedom = inflation(own, errors, design.subjects, spare)
    error = np.sqrt(np.sum(errors**2, axis=0) / spare / size * factor)
    error[lost] = np.nan
    return np.array([slope, error, freedom, np.where(lost, 1, p_value(slope, error, freedom))])
