"""One adapter from anything that users call a table to a DataFrame or a checked array."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing, unknown
from causalnb.runtime.memory import require_memory
from causalnb.tables.orientation import mark_as_settled

_MISSING_WORDS = ("", "na", "n/a", "nan", "null", "none")


def in_memory(table: Any, name: str, layer: str | None = None) -> pd.DataFrame:
    """`table` as a DataFrame that may share its memory. Of an AnnData: X, a `layer`, or "raw"."""
    frame = _annotated(table, name, layer) if is_annotated(table) else _convert(table, name)
    if 0 in frame.shape:
        raise InputError(f"{name} is empty: {frame.shape[0]} rows and {frame.shape[1]} columns")
    for axis in ("index", "columns"):
        if isinstance(labels := getattr(frame, axis), pd.MultiIndex):
            frame = frame.set_axis([" ".join(map(str, parts)) for parts in labels], axis=axis)
    return frame


def is_annotated(table: Any) -> bool:
    """Whether this is an AnnData, or its `raw`."""
    return hasattr(type(table), "obs_names") and hasattr(type(table), "var_names")


def _annotated(data: Any, name: str, layer: str | None) -> pd.DataFrame:
    data = data.to_memory() if getattr(data, "isbacked", False) else data
    parts = {key: data for key in getattr(data, "layers", ()) if key}
    if getattr(data, "raw", None) is not None:
        parts.setdefault("raw", data.raw)
    if layer not in (None, "X", *parts):
        raise unknown(f"layer of {name}:", layer, ["X", *parts])
    part = parts.get(layer, data)
    matrix = data.layers[layer] if layer in getattr(part, "layers", ()) else part.X
    if matrix is None:
        raise InputError(f"{name} has no matrix X; choose a layer= from {listing(parts)}")
    frame = pd.DataFrame(_dense(matrix, name), data.obs_names, part.var_names, copy=False)
    if parts:
        frame.attrs["notes"] = [f"Took {layer or 'X'!r}; layer= chooses from {listing(parts)}."]
    mark_as_settled(frame)
    return frame


def _convert(table: Any, name: str) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, pd.Series):
        return table.to_frame(name if table.name is None else table.name)
    if hasattr(table, "to_pandas"):
        return _convert(table.to_pandas(), name)
    values = _dense(table, name)
    if values.ndim not in (1, 2):
        what = f"a {values.ndim}-dimensional array" if values.ndim else type(table).__name__
        raise InputError(f"{name} must be a DataFrame, Series, array or path, not {what}")
    frame = pd.DataFrame(values, copy=False).infer_objects()
    frame.attrs["bare"] = True  # its row numbers were never labels
    return frame


def _dense(matrix: Any, name: str) -> np.ndarray:
    sparse = sys.modules.get("scipy.sparse")  # not loaded: not sparse
    if sparse is not None and sparse.issparse(matrix):
        require_memory(
            24.0 * np.prod(matrix.shape, dtype=float),
            f"{name}, of shape {matrix.shape},",
            "keep fewer columns, such as the most variable ones",
        )
        return np.asarray(matrix.toarray())
    if isinstance(matrix, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(matrix.astype(float), np.nan))
    if isinstance(matrix, Mapping):
        raise InputError(f"{name} is a dict; pass pandas.DataFrame({name})")
    try:
        values = np.asarray(matrix)
    except ValueError as error:
        raise InputError(f"{name}: its rows differ in length") from error
    return np.asarray(matrix, dtype=object) if values.dtype.kind in "US" else values


def is_number_type(dtype: Any) -> bool:
    """Whether a column of this type holds real numbers or booleans."""
    return pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_complex_dtype(dtype)


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's place among a column's different texts, and those. A gap's text is empty."""
    cells = np.asarray(column.array, object)
    texts = np.fromiter(map(str.strip, map(str, cells)), object, len(cells))
    texts[pd.isna(cells)] = ""
    return pd.factorize(texts)


def parse_numbers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A text column's numbers, and which cells hold a word that does not mean "missing"."""
    places, texts = distinct_texts(column)
    numbers = np.asarray(pd.to_numeric(texts, errors="coerce"), float)
    words = np.isnan(numbers)
    words[words] = [text.casefold() not in _MISSING_WORDS for text in texts[words]]
    return numbers[places], words[places]


def stray_word(name: str, column: pd.Series, words: np.ndarray, advice: str = "") -> InputError:
    """The error for the first word in a column of numbers."""
    row = int(words.argmax())
    return InputError(
        f"{name}: column {str(column.name)!r} has {str(column.iloc[row])!r} in row "
        f"{str(column.index[row])!r}, where a number belongs; correct it or leave it empty{advice}"
    )


def refuse_cells(bad: np.ndarray, name: str, frame: pd.DataFrame, what: str) -> None:
    """Raise an InputError that names the first marked cell, if there is one."""
    if bad.any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"{name}: column {str(frame.columns[column])!r}, row {str(frame.index[row])!r} {what}"
        )


def numeric_values(frame: pd.DataFrame, name: str) -> np.ndarray:
    """Columns of numbers as float64, NaN where missing. Words and infinities are errors."""
    types = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and is_number_type(dtype) for dtype in types):
        values = frame.to_numpy(np.float64)
    else:
        values = np.empty(frame.shape)
        for position, (_, column) in enumerate(frame.items()):
            if is_number_type(column.dtype):
                values[:, position] = column.to_numpy(np.float64, na_value=np.nan)
                continue
            values[:, position], words = parse_numbers(column)
            if words.any():
                raise stray_word(name, column, words)
    refuse_cells(np.isinf(values), name, frame, "is infinite; correct it or make it NaN")
    return values


def as_numbers(table: Any, name: str, *, missing: bool = False) -> tuple[np.ndarray, pd.Index]:
    """A table's numbers as given, and its column labels. Never write to the array."""
    frame = in_memory(table, name)
    values = numeric_values(frame, name)
    if not missing:
        refuse_cells(np.isnan(values), name, frame, "is missing; drop such rows first")
    return values, frame.columns
