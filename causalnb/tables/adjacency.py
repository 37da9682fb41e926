"""The edges that a matrix stands for, whether it came from a file or a DataFrame."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing
from causalnb.tables.adapt import as_numbers

#: What the two ends of an edge are called, in lower case and without separators.
SOURCES = {"source", "from", "cause", "regulator", "tf", "parent", "regulatorygene", "src"}
TARGETS = {"target", "to", "effect", "child", "targetgene", "regulated", "dst"}
SIGNS = {"sign", "mor"}
_SIGN_WORDS = (
    dict.fromkeys(("+", "activation", "activator", "ac"), 1)
    | dict.fromkeys(("-", "−", "repression", "repressor", "inhibition", "re"), -1)
    | dict.fromkeys(("", "?", "+-", "-+", "na", "nan", "unknown", "dual", "du"), 0)
)


class Adjacency(NamedTuple):
    """Edges by their labels, and the matrix as scores of source row → target column."""

    nodes: pd.Index
    sources: pd.Index
    targets: pd.Index
    directed: np.ndarray
    scores: pd.DataFrame | None
    signs: np.ndarray  # 0 throughout, unless a directed matrix has negative entries


def as_signs(marks: Any, name: str) -> np.ndarray:
    """1 for activation, -1 for repression and 0 for unknown."""
    words = pd.Series(["" if pd.isna(x) else str(x).strip().lower() for x in marks], dtype=object)
    signs = pd.to_numeric(words, errors="coerce").fillna(words.map(_SIGN_WORDS).astype(float))
    if signs.isna().any():
        raise InputError(
            f"{name}: {words[signs.isna()].iloc[0]!r} is no sign; write 1, -1, or 0 for unknown"
        )
    return np.asarray(np.sign(signs.to_numpy(float)), np.int8)


def as_text(labels: Any) -> pd.Index:
    """Labels as text, the form in which graphs are compared."""
    given = np.fromiter(labels, object) if isinstance(labels, list) else np.asarray(labels, object)
    if pd.api.types.infer_dtype(given, skipna=False) != "string":
        given = np.array([str(label) for label in given], object)
    return pd.Index(given, object)


def adjacency(table: pd.DataFrame, name: str) -> Adjacency:
    """Read a matrix as row → column, unless its headings or its shape say otherwise.

    A symmetric one is undirected, and one of causal-learn's end marks is read as such.
    """
    unlabelled = isinstance(table.index, pd.RangeIndex) and len(table) == table.shape[1]
    if unlabelled and set(table.index) != set(table.columns):
        table = table.set_axis(table.columns, axis="index")
    if _has_targets_in_rows(table):
        table = table.T
    rows, columns = as_text(table.index), as_text(table.columns)
    if not (rows.is_unique and columns.is_unique):
        repeated = [*rows[rows.duplicated()], *columns[columns.duplicated()]]
        raise InputError(f"{name}: labels are repeated: {listing(repeated)}")
    values, _ = as_numbers(table, name)
    sources, targets = np.nonzero(values)
    scores, directed = table if values.min() >= 0 else table.abs(), np.ones(len(sources), bool)
    back_row, back_column = rows.get_indexer(columns), columns.get_indexer(rows)
    if min(back_row.min(), back_column.min()) >= 0:
        forth, back = values[sources, targets], values[back_row[targets], back_column[sources]]
        if np.allclose(forth, back, atol=0):
            directed[:] = False
        elif np.isin([forth, back], (-1, 1, 2)).all():
            # causal-learn: the mark at a's end stands in row a; -1 is a tail, 1 a head, 2 open.
            directed, kept = (forth == -1) & (back == 1), (forth != 1) | (back != -1)
            sources, targets, directed, scores = sources[kept], targets[kept], directed[kept], None
    nodes = columns.append(rows).unique()
    signed = scores is not None and values.min() < 0
    signs = np.sign(values[sources, targets]).astype(np.int8) * signed
    return Adjacency(nodes, rows[sources], columns[targets], directed, scores, signs)


def _has_targets_in_rows(table: pd.DataFrame) -> bool:
    """Whether a heading says so; or else there are more rows, since regulators are the fewer."""
    rows, columns = (re.sub(r"[\W_]|s$", "", str(axis.name).lower()) for axis in table.axes)
    if rows in TARGETS or columns in SOURCES:
        return True
    return rows not in SOURCES and columns not in TARGETS and len(table) > table.shape[1]
