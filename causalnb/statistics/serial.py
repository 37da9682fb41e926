"""Rows that depend on each other: through their order, as in time series, or through subjects."""

import numpy as np

from causalnb.runtime.keeping import kept
from causalnb.statistics.adjusting import residuals
from causalnb.statistics.components import leading, orthonormal
from causalnb.statistics.resampling import by_subject
from causalnb.tables.order import filled_scores, standardise

_CLEAR = 3.0  # standard errors
_COMPONENTS, _MOST_ROWS, _MOST_COLUMNS = 10, 5000, 300
_STRETCH, _MOST_STRETCHES = 8, 40
_MEMORIES = (0.0, 0.5, 0.8, 0.95)  # of the running means from which a row is predicted


def drifting_order(tables: list[np.ndarray], orders: list[np.ndarray]) -> np.ndarray | None:
    """That one of `orders` of the rows in which at least two tables drift, if there is one.

    A file that is only sorted by one table is no such case: once that table is held fixed, the
    others do not follow the order.
    """
    main = [_main(table) for table in tables]
    for order in orders:
        some = order[:_MOST_ROWS]
        following = [at for at, table in enumerate(tables) if _follows_clearly(table, some)]
        drifting = [
            at
            for at in following
            if any(
                _follows(main[at][some], main[k][some]) > (_CLEAR if _sorts(tables[k][some]) else 1)
                for k in following
                if k != at
            )
        ]
        if len(drifting) > 1 and not _is_crosstable(np.hstack([main[k][some] for k in drifting])):
            return order
    return None


@kept()
def _main(table: np.ndarray) -> np.ndarray:
    return orthonormal(leading(table, 3 * _COMPONENTS))


@kept(most=8)
def _follows_clearly(table: np.ndarray, order: np.ndarray) -> bool:
    return _follows(_main(table)[order]) > _CLEAR


def _follows(components: np.ndarray, given: np.ndarray | None = None) -> float:
    """By how many standard errors neighbouring rows are alike, beyond what `given` explains."""
    rows, left = len(components), standardise(components[:, :_COMPONENTS])
    if given is not None:
        main = standardise(given[:, : rows // (4 if _is_groups(given) else 8)])
        curves = np.tanh(main[:, : min(3, rows // 50)]) if not _is_groups(given) else main[:, :0]
        left = residuals(left, orthonormal(np.c_[main, curves, curves**2, curves**3, curves**4]))
    lag = np.vecdot(left[1:].T, left[:-1].T) / (np.vecdot(left.T, left.T) + 1e-6 * rows)
    return float(rows**0.5 * (lag.cumsum() / np.sqrt(np.arange(1, len(lag) + 1))).max(initial=0))


def _sorts(table: np.ndarray) -> bool:
    """Whether the rows are sorted by one of these columns, or by groups that they define."""
    steps = np.diff(table, axis=0).round(10)
    return bool(
        (steps >= 0).all(axis=0).any() or (steps <= 0).all(axis=0).any() or _is_groups(table)
    )


def _is_crosstable(components: np.ndarray) -> bool:
    """Whether these rows are a few groups, each in one piece, as when sorted by diet and sex."""
    rows = components.round(8) + 0.0
    pieces = 1 + np.diff(rows, axis=0).any(axis=1).sum()
    return bool(pieces <= len(rows) / 3 and pieces == len(np.unique(rows, axis=0)))


def _is_groups(components: np.ndarray) -> bool:
    return len(np.unique(components[:, :3].round(8), axis=0)) <= len(components) / 3


def innovations(table: np.ndarray, order: np.ndarray) -> np.ndarray:
    """What is new in each row: each column less what its own earlier rows predict."""
    from scipy.signal import lfilter

    series = table[order] - table[order[0]]
    past = np.vstack([series[:1], series[:-1]])
    means = [lfilter([1 - memory], [1, -memory], past, axis=0) for memory in _MEMORIES]
    terms = np.stack([*means, np.vstack([past[:1], past[:-1]])], axis=-1).swapaxes(0, 1)
    terms -= terms.mean(axis=1, keepdims=True)
    targets = (series - series.mean(axis=0)).T[..., None]
    slopes = np.linalg.solve(
        terms.mT @ terms + 1e-8 * len(table) * np.eye(terms.shape[2]), terms.mT @ targets
    )
    new = np.empty_like(table)
    new[order] = (targets - terms @ slopes)[..., 0].T
    # A row that repeats the last holds nothing new, whatever the running means make of it.
    new[order[(series == past).all(axis=1)]] = 0
    return standardise(new)


def stretches(order: np.ndarray, fewest: int) -> np.ndarray:
    """Each row's stretch of drifting rows, from 0. Stretches are nearly independent."""
    count = int(np.clip(len(order) // _STRETCH, fewest, _MOST_STRETCHES))
    return np.argsort(order) * count // len(order)


def effective_samples(
    table: np.ndarray, subjects: np.ndarray | None, orders: list[np.ndarray]
) -> float:
    """How many independent samples would correlate two of these columns as much by chance.

    Each pair of rows that are alike through their subject or their order adds the square of its
    likeness to the variance of a correlation (Bartlett's formula).
    """
    rows = len(table)
    z = filled_scores(table)
    if z.shape[1] > _MOST_COLUMNS:
        z = leading(z, _MOST_COLUMNS) if rows <= 2000 else z
    size = np.vdot(z, z) + 1e-30
    if subjects is not None:
        totals = by_subject(z, subjects)
        pairs = np.sum(np.bincount(subjects) ** 2) - rows
        alike = np.clip((np.vdot(totals, totals) - size) / size * rows / pairs, 0, 1)
        return float(rows / (1 + alike**2 * pairs / rows))
    for order in orders:
        if _likeness(z[order], 1)[0] * np.sqrt(rows) < _CLEAR / 3:
            continue
        # Groups that a file is sorted by are its main components; drift is in the others too.
        main = orthonormal(leading(z, max(1, min(_COMPONENTS, z.shape[1] // 3, rows // 10))))
        if _likeness(residuals(z, main)[order], 1)[0] > max(
            0.1, _CLEAR / np.sqrt(rows * min(z.shape[1], 10))
        ):
            likeness = _likeness(z[order], rows // 2)
            likeness = likeness[: np.argmax(np.append(likeness, 0) <= 0)]
            return float(max(rows / (1 + 2 * likeness @ likeness), min(rows, 4)))
    return float(rows)


def _likeness(series: np.ndarray, lags: int) -> np.ndarray:
    """The mean autocorrelation of the columns at lags from 1."""
    if lags == 1:
        return np.array([np.vdot(series[1:], series[:-1]) / (np.vdot(series, series) + 1e-30)])
    power = np.sum(np.abs(np.fft.rfft(series, 2 * len(series), axis=0)) ** 2, axis=1)
    products = np.fft.irfft(power)
    return np.asarray(products[1 : lags + 1] / products[0])
