"""What the rows of an expression table are worth."""

import numpy as np

from causalnb.statistics.rows import Rows
from causalnb.statistics.serial import effective_samples

MIN_SAMPLES = 10
_DRIFTING = 0.2  # rows that their order leaves less worth are a time series, not a sorted file


def worth(values: np.ndarray, rows: Rows) -> tuple[float, np.ndarray | None]:
    """How many independent samples the rows are worth and, if they drift, each one's time."""
    by_subject = effective_samples(values, rows.subjects, [])
    by_order = effective_samples(values, None, rows.orders[:1])
    times = np.argsort(rows.orders[0]) if by_order < _DRIFTING * by_subject else None
    return min(by_subject, by_order), times
