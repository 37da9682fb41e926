"""Distance correlation between all pairs of columns."""

from collections.abc import Iterator

import numpy as np

from causalnb.kernels import distance as kernels
from causalnb.measures.covariance import Ranked, centred, correlation, covariance
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import ordered_tasks, spans

_MOST_ROWS_FOR_PRODUCT = 800  # with more, n log n for each pair beats one matrix product
_TILE = 512
_BUFFER_CELLS = 200_000


def all_pairs(values: np.ndarray, unbiased: bool) -> np.ndarray:
    """The symmetric matrix of dCor between the columns of a complete array."""
    values = np.ascontiguousarray(centred(values, unbiased, axis=0))
    n, columns = values.shape
    ranked = [Ranked.of(np.ascontiguousarray(column)) for column in values.T]
    rows = np.array([each.rows[each.ranks] for each in ranked])
    out = _by_product(values) if n <= _MOST_ROWS_FOR_PRODUCT else _by_sorting(ranked)
    totals, squares = rows.sum(axis=1), np.array([each.squares for each in ranked])
    own = covariance(squares, (rows * rows).sum(axis=1), totals * totals, n, unbiased)
    with one_blas_thread():
        for start, stop in spans(columns, _TILE // 4):
            check_cancelled()
            part, later = slice(start, stop), slice(start, None)
            products, grand = rows[part] @ rows[later].T, np.outer(totals[part], totals[later])
            shared = covariance(out[part, later], products, grand, n, unbiased)
            out[part, later] = correlation(shared, own[part, None], own[later], unbiased)
            corner = np.triu(out[part, part], 1)
            out[later, part] = out[part, later].T
            out[part, part] = corner + corner.T
    np.fill_diagonal(out, own > 0)
    return out


def _distances(values: np.ndarray, shifts: range, rows: int) -> Iterator[np.ndarray]:
    """Each column's distances between rows `shifts` apart, about `rows` pairs at a time."""
    buffer, filled = np.empty((rows + len(values), values.shape[1])), 0
    for shift in shifts:
        part = buffer[filled : filled + len(values) - shift]
        np.abs(np.subtract(values[shift:], values[:-shift], out=part), out=part)
        filled += len(part)
        if filled >= rows or shift == shifts[-1]:
            check_cancelled()
            yield buffer[:filled]
            filled = 0


def _tile_sums(task: tuple[slice, slice, range], values: np.ndarray) -> np.ndarray:
    first, second, shifts = task
    left, right = (np.ascontiguousarray(values[:, tile]) for tile in (first, second))
    rows = _BUFFER_CELLS // left.shape[1]
    sums = np.zeros((left.shape[1], right.shape[1]))
    others = None if first == second else _distances(right, shifts, rows)
    for block in _distances(left, shifts, rows):
        sums += block.T @ (block if others is None else next(others))
    return sums


def _by_product(values: np.ndarray) -> np.ndarray:
    """The sums of a * b, on and above the diagonal, as a matrix product of distances."""
    n, columns = values.shape
    tiles = [slice(*span) for span in spans(columns, _TILE)]
    pieces = 1 if len(tiles) > 3 or n * n * columns < 1e6 else min(4, n - 1)
    tasks = [
        (first, second, range(1 + piece, n, pieces))
        for position, first in enumerate(tiles)
        for second in tiles[position:]
        for piece in range(pieces)
    ]
    out = np.zeros((columns, columns))
    done = ordered_tasks(_tile_sums, tasks, values, label="column pairs")
    for sums, (first, second, _) in zip(done, tasks, strict=True):
        out[first, second] += sums
    return out


def _column_sums(task: tuple[int, int, int], ranked: list[Ranked]) -> list[float]:
    column, start, stop = task
    x = ranked[column]
    return [
        kernels.scalar_sums(x.values, x.order[None], y.ranks, y.values, y.rows)[0]
        for y in ranked[start:stop]
    ]


def _by_sorting(ranked: list[Ranked]) -> np.ndarray:
    columns, size = len(ranked), 1_000_000 // len(ranked[0].order) + 1
    tasks = [
        (column, start, min(start + size, columns))
        for column in range(columns)
        for start in range(column + 1, columns, size)
    ]
    out = np.zeros((columns, columns))
    done = ordered_tasks(_column_sums, tasks, ranked, label="column pairs")
    for sums, (column, start, stop) in zip(done, tasks, strict=True):
        out[column, start:stop] = sums
    return out
