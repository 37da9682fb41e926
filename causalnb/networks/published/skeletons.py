"""From mutual information to undirected networks: ARACNE, CLR, MRNET and MRNETB, as in minet."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.kernels import skeleton
from causalnb.measures.estimators import matrix_type
from causalnb.options import Option, Options, declares
from causalnb.runtime.memory import require_memory
from causalnb.runtime.scope import running_on
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.tables.adapt import as_numbers, is_number_type
from causalnb.tables.read import as_frame

METHODS = ("aracne", "clr", "mrnet", "mrnetb")
EPS = Option(
    "eps",
    0.0,
    "ARACNE drops the weakest link of each triangle of genes, if it is weaker by more "
    "than this much information (in nats). A larger value keeps more links.",
    float,
    low=0.0,
)
ARACNE_OPTIONS = Options(EPS)
CLR_OPTIONS = Options(Option("skip_diagonal", True, "Leave a gene out of its background.", bool))

_CACHED_REGULATORS = 1024  # beyond this, MRNET waits for memory and float32 halves the wait

Partners = tuple[np.ndarray, np.ndarray, np.ndarray]  # per gene a count; positions; scores


def extra_bytes(method: str, eps: float | None) -> float:
    """The most memory that `rescore` needs for each cell of the matrix."""
    return {"aracne": 6.0 if eps else 0.5, "clr": 0.0}.get(method, 12.0)


@declares(ARACNE_OPTIONS)
def aracne(mi: Any, *, n_jobs: int | None = None, **options: Any) -> pd.DataFrame:
    """Set to 0 the weakest side of each triangle of mutual information (Margolin et al. 2006).

    >>> aracne([[0, 5, 1], [5, 0, 4], [1, 4, 0]]).to_numpy().tolist()
    [[0.0, 5.0, 0.0], [5.0, 0.0, 4.0], [0.0, 4.0, 0.0]]
    """
    return _apply(mi, "aracne", n_jobs, ARACNE_OPTIONS.resolve(options))


@declares(CLR_OPTIONS)
def clr(mi: Any, *, n_jobs: int | None = None, **options: Any) -> pd.DataFrame:
    """How far each pair stands above the backgrounds of its two genes (Faith et al. 2007)."""
    return _apply(mi, "clr", n_jobs, CLR_OPTIONS.resolve(options))


def mrnet(mi: Any, *, n_jobs: int | None = None) -> pd.DataFrame:
    """Relevance less mean redundancy, by forward selection for each gene (Meyer et al. 2007)."""
    return _apply(mi, "mrnet", n_jobs, {})


def mrnetb(mi: Any, *, n_jobs: int | None = None) -> pd.DataFrame:
    """MRNET by backward elimination and swaps (Meyer et al. 2010)."""
    return _apply(mi, "mrnetb", n_jobs, {})


def _apply(mi: Any, method: str, n_jobs: int | None, options: dict[str, Any]) -> pd.DataFrame:
    frame = _square(mi)
    size, dtype = len(frame), matrix_type(*frame.shape)
    needed = (dtype.itemsize + extra_bytes(method, options.get("eps"))) * size**2
    require_memory(needed, f"{method} on {size:,} genes", "keep fewer genes")
    with running_on(n_jobs):
        matrix = _checked_copy(frame, dtype)
        by_label = np.argsort(np.array([str(label) for label in frame.columns], object))
        rescore(matrix, method, by_label, **options)
    return pd.DataFrame(matrix, frame.columns, frame.columns, copy=False)


def _square(mi: Any) -> pd.DataFrame:
    frame = as_frame(mi, "mi")
    if frame.shape[0] != frame.shape[1]:
        raise InputError(
            f"mi has {frame.shape[0]:,} rows and {frame.shape[1]:,} columns; pass the square "
            "result of mutual_information(expression)"
        )
    rows, columns = frame.index.astype(str), frame.columns.astype(str)
    if rows.equals(columns) or isinstance(frame.index, pd.RangeIndex):
        return frame
    if not (rows.is_unique and set(rows) == set(columns)):
        raise InputError("mi must have the same labels on its rows and its columns")
    return frame.iloc[rows.get_indexer(columns)]


def _checked_copy(frame: pd.DataFrame, dtype: np.dtype) -> np.ndarray:
    plain = all(isinstance(t, np.dtype) and is_number_type(t) for t in set(frame.dtypes))
    given = frame.to_numpy(dtype) if plain else as_numbers(frame, "mi")[0].astype(dtype)
    given = np.ascontiguousarray(given.T if given.flags.f_contiguous else given).view()
    given.flags.writeable = False  # one compiled kernel, whatever pandas hands out
    matrix = np.empty(given.shape, dtype)
    pieces = spans(len(given), 64)
    if sum(run_tasks(lambda rows: skeleton.copy_checked(given, *rows, matrix), pieces, local=True)):
        values = as_numbers(frame, "mi")[0]  # names a missing or infinite cell
        row, column = frame.columns[list(divmod(np.abs(values - values.T).argmax(), len(values)))]
        raise InputError(f"mi must be symmetric, but is not at {str(row)!r}, {str(column)!r}")
    return matrix


def rescore(matrix: np.ndarray, method: str, by_label: np.ndarray, **options: Any) -> None:
    """Replace mutual information by the scores of `method`, in place.

    `matrix` has a row per gene and a column per regulator, with the regulators as its first rows;
    no value is negative and the diagonal is 0. `by_label` orders the regulators, to break ties.
    """
    if method == "clr":
        _clr(matrix, **options)
        return
    genes, regulators = matrix.shape
    if method == "aracne":
        task, size = _aracne(matrix, **options), 500_000 // regulators
    else:
        task = _selection(matrix, method, by_label, **options)
        size = 10**9 // (regulators * options.get("most", regulators))
    pieces = spans(genes, min(max(size, 1), 256))
    found = run_tasks(task, pieces, label=method.upper(), local=True)
    matrix.fill(0)
    for (start, _), partners in zip(pieces, found, strict=True):
        skeleton.raise_to(matrix, start, *partners)


def direct_pairs(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns, below the diagonal, of the pairs that ARACNE keeps."""
    pieces = spans(len(matrix), 1 + 500_000 // matrix.shape[1])
    counts, partners, _ = zip(
        *run_tasks(_aracne(matrix, 0.0), pieces, label="ARACNE", local=True), strict=True
    )
    return np.repeat(np.arange(len(matrix)), np.concatenate(counts)), np.concatenate(partners)


def _aracne(matrix: np.ndarray, eps: float) -> Callable[[tuple[int, int]], Partners]:
    def task(rows: tuple[int, int]) -> Partners:
        counts, kept = skeleton.aracne_rows(matrix, *rows, eps)
        return counts, kept, matrix[np.repeat(np.arange(*rows), counts), kept]

    return task


def _clr(matrix: np.ndarray, skip_diagonal: bool = True) -> None:
    def moments(of: np.ndarray) -> np.ndarray:
        out = np.empty((2, len(of)))
        pieces, skip = spans(len(of), 256), int(skip_diagonal)
        run_tasks(lambda rows: skeleton.moments(of, *rows, skip, out), pieces, local=True)
        return out

    by_row = moments(matrix)
    by_column = by_row if len(matrix) == matrix.shape[1] else moments(matrix.T)
    pieces = spans(len(matrix), 256)
    run_tasks(lambda rows: skeleton.clr_rows(matrix, *rows, by_row, by_column), pieces, local=True)


def _selection(
    matrix: np.ndarray, method: str, by_label: np.ndarray, most: int | None = None
) -> Callable[[tuple[int, int]], Partners]:
    regulators = matrix.shape[1]
    dtype = np.float32 if regulators > _CACHED_REGULATORS else matrix.dtype
    among = matrix[:regulators].astype(dtype, copy=False)
    if (np.diff(by_label) < 0).any():
        among = among[np.ix_(by_label, by_label)]
    totals = sum(among, np.zeros(len(among)))  # row by row: ties fall alike in every numpy

    def select(gene: int) -> tuple[np.ndarray, np.ndarray]:
        relevance = matrix[gene].take(by_label).astype(np.float64, copy=False)
        if method == "mrnet":
            return skeleton.mrnet_row(among, relevance, most or regulators)
        return skeleton.mrnetb_row(among, relevance, totals - relevance * (gene < regulators))

    def task(rows: tuple[int, int]) -> Partners:
        picks, scores = zip(*map(select, range(*rows)), strict=True)
        partners = by_label[np.concatenate(picks)].astype(np.int32)
        return np.array([*map(len, picks)]), partners, np.concatenate(scores, dtype=matrix.dtype)

    return task
