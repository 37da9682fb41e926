"""What the rows of an expression table are worth."""

from dataclasses import replace

import numpy as np

from causalnb.statistics.replicates import averaged
from causalnb.statistics.rows import Rows, arrange
from causalnb.statistics.serial import effective_samples
from causalnb.tables.order import filled_scores
from causalnb.tables.study import Study

MIN_SAMPLES = 10
_REPEATED = 0.02  # the share of the variance that is lost by averaging mere repeats
_DRIFTING = 0.2  # rows that their order leaves less worth are a time series, not a sorted file


def arranged(
    study: Study, name: str, values: np.ndarray, usable: np.ndarray, treated: np.ndarray
) -> Rows:
    """The rows with repeats averaged. Rows that are only alike, such as related conditions, stay
    and count as one subject's: what tells them apart is much of what shows a regulon."""
    rows = arrange(study, {name: values}, usable, MIN_SAMPLES, treated)
    if rows.groups is None:
        return rows
    scores, group = filled_scores(values[rows.taken]), np.unique_inverse(rows.groups)[1]
    within = scores - averaged(scores, rows.groups)[group]
    if np.vdot(within, within) <= _REPEATED * np.vdot(scores, scores):
        return rows
    subjects = np.zeros(len(values), np.int64)
    subjects[rows.taken] = group
    return arrange(replace(study, subjects=subjects), {name: values}, usable, MIN_SAMPLES, treated)


def worth(values: np.ndarray, rows: Rows) -> tuple[float, np.ndarray | None]:
    """How many independent samples the rows are worth and, if they drift, each one's time."""
    by_subject = effective_samples(values, rows.subjects, [])
    by_order = effective_samples(values, None, rows.orders[:1])
    times = np.argsort(rows.orders[0]) if by_order < _DRIFTING * by_subject else None
    return min(by_subject, by_order), times
