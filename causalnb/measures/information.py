"""Mutual and interaction information, in nats."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, unknown
from causalnb.measures.estimators import (
    BINNED,
    CORRELATED,
    Estimator,
    information_matrix,
    matrix_type,
    ready,
)
from causalnb.measures.variables import merge_levels
from causalnb.options import Option, Options, declares
from causalnb.runtime.memory import require_memory
from causalnb.runtime.scope import running_on
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.bins import BINNING
from causalnb.tables.adapt import is_number_type, numeric_values
from causalnb.tables.encode import encode
from causalnb.tables.read import as_frame
from causalnb.tables.study import require_samples

MIN_SAMPLES = 4
MAX_COLUMNS = 100_000
MAX_BINS, MAX_TRIPLE_BINS = 250, 64


def estimator_options(
    most_bins: int, root: str, when: Mapping[str, tuple[str, ...]]
) -> tuple[Option, ...]:
    """The options that choose an estimator, for the analyses that estimate information."""
    binned = {**when, "estimator": BINNED}
    return (
        Option(
            "estimator",
            "sg",
            "How the information that genes share is measured. emp counts samples in bins; mm, "
            "sg and shrink correct those counts for small studies (Miller–Madow, "
            "Schürmann–Grassberger, shrinkage). pearson, spearman and copula use a correlation, "
            "and need no bins.",
            choices=(*BINNED, *CORRELATED),
            when=when,
        ),
        Option(
            "bins",
            None,
            "Into how many classes the values of each column are cut. "
            f"By default, the {root} root of the number of samples.",
            int,
            low=2,
            high=most_bins,
            when=binned,
        ),
        replace(BINNING, when=binned),
    )


def estimator_choice(settled: Mapping[str, Any]) -> tuple[str, int | None, str | None]:
    """The estimator, bins and binning among resolved options."""
    return settled["estimator"], settled.get("bins"), settled.get("binning")


MUTUAL_OPTIONS = Options(*estimator_options(MAX_BINS, "cube", {}))
INTERACTION_OPTIONS = Options(*estimator_options(MAX_TRIPLE_BINS, "cube", {}))


@declares(MUTUAL_OPTIONS)
def mutual_information(
    table: Any, *, n_jobs: int | None = None, client: Any = None, **options: Any
) -> pd.DataFrame:
    """The mutual information of every two columns, as a square DataFrame.

    A pair uses the rows in which both columns have a value. Categories keep their levels;
    identifiers, dates and free text are left out. ``attrs`` holds the number of rows `n`, the
    `missing` values of each column that has any, and what was `dropped`.

    Binned estimators put entropies on the diagonal and can give small negative values; the others
    put zeros there.

    >>> table = pd.DataFrame({"a": [0, 0, 1, 1], "copy": [5, 5, 9, 9], "b": [0, 1, 0, 1]})
    >>> mutual_information(table, estimator="emp").loc["a"].round(3).tolist()
    [0.693, 0.693, 0.0]
    """
    settled = _settle(MUTUAL_OPTIONS, options)
    frame = as_frame(table, "table")
    rows, columns = frame.shape
    if columns > MAX_COLUMNS:
        raise InputError(f"table has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    needed = matrix_type(columns, columns).itemsize * columns**2 + 32.0 * rows * columns
    require_memory(needed, f"the information between {columns:,} columns", "keep fewer columns")
    with running_on(n_jobs, client):
        estimator, present, dropped = _variables(frame, settled)
        matrix = information_matrix(estimator, len(present))
        np.fill_diagonal(matrix, estimator.diagonal())
    result = pd.DataFrame(matrix, present.index, present.index, copy=False)
    result.attrs = {
        "n": rows,
        "missing": (rows - present[present < rows]).to_dict(),
        "dropped": dropped,
    }
    return result


@declares(INTERACTION_OPTIONS)
def interaction_information(
    table: Any, triples: Any, *, n_jobs: int | None = None, client: Any = None, **options: Any
) -> pd.Series:
    """I(X; Y) - I(X; Y | Z) for each triple of columns, given by label or by position.

    The value is the same for any order of the three. Negative means synergy, as at a collider,
    and positive means redundancy. A triple uses its complete rows; ``attrs["n"]`` is the fewest.

    >>> xor = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "z": [0, 1, 1, 0]})
    >>> interaction_information(xor, [("x", "y", "z")], estimator="emp").round(3).tolist()
    [-0.693]
    """
    settled = _settle(INTERACTION_OPTIONS, options)
    frame = as_frame(table, "table")
    positions = _positions(triples, frame)
    wanted, compact = np.unique(positions, return_inverse=True)
    compact = compact.reshape(-1, 3).astype(np.int32)
    with running_on(n_jobs, client):
        estimator, _, dropped = _variables(frame.iloc[:, wanted], settled)
        for label, reason in dropped.items():
            raise InputError(f"table: column {label!r} is {reason}; leave it out of the triples")
        pieces = [compact[a:b] for a, b in spans(len(compact), estimator.triples_per_task)]
        parts = run_tasks(_interaction, pieces, estimator, label="triples")
    values, used = (np.concatenate(each) for each in zip(*parts, strict=True))
    index = pd.MultiIndex.from_arrays([frame.columns[p] for p in positions.T], names=list("xyz"))
    result = pd.Series(values, index, name="interaction_information")
    result.attrs = {"n": int(used.min())}
    return result


def _interaction(triples: np.ndarray, estimator: Estimator) -> tuple[np.ndarray, np.ndarray]:
    return estimator.interaction(triples)


def _settle(declared: Options, given: Mapping[str, Any]) -> dict[str, Any]:
    return declared.resolve(
        {name: value for name, value in given.items() if (name, value) != ("bins", None)}
    )


def _positions(triples: Any, frame: pd.DataFrame) -> np.ndarray:
    given = np.asarray(list(triples) if isinstance(triples, Iterator) else triples, object)
    if given.ndim not in (1, 2) or given.shape[-1] != 3 or not given.size:
        raise InputError("triples must be one or more groups of three columns: [('a', 'b', 'c')]")
    if not frame.columns.is_unique:
        raise InputError("table: column labels are repeated; rename them")
    names = pd.Index(given.ravel().tolist())
    found = frame.columns.get_indexer(names)
    if names.dtype.kind in "iu" and frame.columns.dtype.kind not in "iu":
        found = np.where((names >= 0) & (names < frame.shape[1]), names, -1)
    if (found < 0).any():
        if names.dtype.kind not in "iu" and names.isin(frame.index).all():
            raise InputError("the triples name rows of table, not columns; pass table.T")
        raise unknown("column", names[found.argmin()], frame.columns)
    return np.asarray(found).reshape(-1, 3)


def _variables(
    frame: pd.DataFrame, settled: Mapping[str, Any]
) -> tuple[Estimator, pd.Series, dict[str, str]]:
    """The usable columns, each one's number of values, and why the others were left out."""
    require_samples(len(frame), MIN_SAMPLES, "table has")
    numeric = {dtype: is_number_type(dtype) for dtype in set(frame.dtypes)}
    keep = np.array([numeric[dtype] for dtype in frame.dtypes])
    values, nominal, dropped = numeric_values(frame.loc[:, keep], "table"), keep & False, {}
    if not keep.all():
        numbers, values = values, np.empty(frame.shape)
        values[:, keep] = numbers
    for position in np.flatnonzero(~keep):
        block = merge_levels(encode(frame.iloc[:, [position]], "table"))
        if not len(block.columns):
            dropped[str(frame.columns[position])] = block.dropped[0].reason
            continue
        values[:, position], keep[position] = block.values[:, 0], True
        nominal[position] = block.kinds[0] == "level"
    if not keep.any():
        raise InputError(f"table has no usable column: {dropped}")
    if nominal.any() and settled["estimator"] in CORRELATED:
        raise InputError(
            f"table: column {str(frame.columns[nominal.argmax()])!r} is a category, which has no "
            "correlation; use a binned estimator such as 'sg'"
        )
    values = values if keep.all() else values[:, keep]
    estimator = ready(values, nominal[keep], *estimator_choice(settled))
    return estimator, pd.Series((~np.isnan(values)).sum(axis=0), frame.columns[keep]), dropped
