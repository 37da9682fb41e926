"""The path from the exposure to each mediator, on the rows in which that mediator was measured."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from causalnb.mediators.design import Design
from causalnb.mediators.uncertainty import inflation
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.tails import SMALLEST_P

CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Path:
    """A slope for each mediator."""

    slope: np.ndarray
    error: np.ndarray
    freedom: np.ndarray
    p_value: np.ndarray


def column_spans(table: np.ndarray) -> list[slice]:
    """Runs of columns that are short work each."""
    size = max(1, CELLS_AT_ONCE // len(table))
    return [slice(*span) for span in spans(table.shape[1], size)]


def first_path(design: Design, mediators: np.ndarray) -> tuple[Path, np.ndarray]:
    """The slopes, and the residuals: what exposure and covariates leave, with 0 for a gap."""
    left = np.empty(mediators.shape, order="F")
    parts = run_tasks(
        _fit, column_spans(left), design, mediators, left, label="to the mediators", local=True
    )
    return Path(*np.hstack(parts)), left


def _fit(some: slice, design: Design, mediators: np.ndarray, left: np.ndarray) -> np.ndarray:
    fixed, width = design.fixed, design.exposure.shape[1]
    measured, values = ~np.isnan(mediators[:, some]), np.nan_to_num(mediators[:, some])
    slopes = fixed.T @ values
    explained, variance = np.sum(slopes[:width] ** 2, axis=0), np.ones(values.shape[1])
    for column in np.flatnonzero(~measured.all(axis=0)):
        lost = fixed[~measured[:, column]]
        # Where these rows cannot tell a slope, the small ridge leaves it a vast error.
        inverse = np.linalg.inv((1 + 1e-9) * np.eye(fixed.shape[1]) - lost.T @ lost)
        slopes[:, column] = inverse @ slopes[:, column]
        own, variance[column] = slopes[:width, column], inverse[0, 0]
        explained[column] = own @ np.linalg.solve(inverse[:width, :width], own)
    left[:, some] = errors = (values - fixed @ slopes) * measured
    spare = np.maximum(measured.sum(axis=0) - fixed.shape[1], 1)
    noise = np.sum(errors**2, axis=0) / spare + 1e-300
    factors, freedom = np.stack(
        [inflation(x[:, None] * measured, errors, design.subjects, spare) for x in fixed.T[:width]],
        axis=1,
    )
    statistic = explained / (width * noise * factors.mean(axis=0))
    p_values = np.maximum(fdtrc(width, freedom.mean(axis=0), statistic), SMALLEST_P)
    return np.array([slopes[0], np.sqrt(noise * variance * factors[0]), freedom[0], p_values])
