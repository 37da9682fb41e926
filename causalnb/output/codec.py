"""Results as JSON values plus plain arrays, and back. See docs/reference/formats.md."""

import dataclasses
import math
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from causalnb.analyses import result_called
from causalnb.errors import InputError
from causalnb.output.migrations import migrated
from causalnb.results.base import Record
from causalnb.results.sweep import Sweep
from causalnb.tables.knowledge import Knowledge
from causalnb.tables.steps import Step

# A file can name only these classes and the analyses' results, so it runs no code of its own.
_CLASSES = {kind.__name__: kind for kind in (Record, Step, Knowledge, Sweep)}
_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_SCALARS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "timestamp": pd.Timestamp,
    "date": date.fromisoformat,
    "missing": {"<NA>": pd.NA, "NaT": pd.NaT}.__getitem__,
}


def _class_called(name: str) -> Any:
    return _CLASSES.get(name) or result_called(name)


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biufmM"


class Encoder:
    """Encodes values. `put` stores an array and returns the name to find it by."""

    def __init__(self, put: Callable[[np.ndarray], str]) -> None:
        self._put = put
        self._seen: dict[int, tuple[int, pd.DataFrame]] = {}
        self.tables: list[Any] = []  # each once, however many results share it

    def value(self, value: Any) -> Any:
        if value is pd.NA or value is pd.NaT:
            return {"missing": str(value)}
        if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, date):
            return {"timestamp" if isinstance(value, datetime) else "date": value.isoformat()}
        for name, kind in _COLLECTIONS.items():
            if isinstance(value, kind):
                return {name: [self.value(item) for item in value]}
        if isinstance(value, dict):
            return {"dict": [[self.value(key), self.value(item)] for key, item in value.items()]}
        if isinstance(value, pd.DataFrame):
            return {"table": self._table(value)}
        if isinstance(value, pd.Series):
            return {"series": [self._table(value.to_frame(0)), self.value(value.name)]}
        if isinstance(value, np.ndarray) and _is_plain(value.dtype):
            return {"array": self._put(value)}
        if _class_called(name := type(value).__name__) is type(value):
            fields = {f.name: self.value(vars(value)[f.name]) for f in dataclasses.fields(value)}
            return {"object": [name, fields]}
        raise InputError(f"a {name} cannot be saved: {str(value)[:60]}; use text or numbers")

    def _table(self, frame: pd.DataFrame) -> int:
        if id(frame) not in self._seen:
            entry = {"index": self._index(frame.index), "columns": self._index(frame.columns)}
            types = set(frame.dtypes)
            if len(types) == 1 and _is_plain(types.pop()):
                entry["matrix"] = self._put(frame.to_numpy())
            else:
                entry["data"] = [self._column(column) for _, column in frame.items()]
            self._seen[id(frame)] = len(self.tables), frame
            self.tables.append(entry)
        return self._seen[id(frame)][0]

    def _index(self, index: pd.Index) -> Any:
        names = {"names": [self.value(name) for name in index.names]}
        if isinstance(index, pd.RangeIndex):
            return names | {"range": [index.start, index.stop, index.step]}
        levels = [self._column(index.get_level_values(k)) for k in range(index.nlevels)]
        return names | {"levels": levels}

    def _column(self, column: pd.Series | pd.Index) -> Any:
        if _is_plain(column.dtype):
            return {"array": self._put(column.to_numpy())}
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels, codes = self._index(column.dtype.categories), self._put(column.array.codes)
            return {"categories": levels, "codes": codes, "ordered": bool(column.dtype.ordered)}
        cells = [cell if type(cell) is str else self.value(cell) for cell in column.tolist()]
        return {"dtype": str(column.dtype), "values": cells}


class Decoder:
    """Undoes an Encoder. `get` fetches an array by its name."""

    def __init__(self, tables: list[Any], get: Callable[[str], np.ndarray]) -> None:
        self._get = get
        self._tables: list[pd.DataFrame] = []
        for entry in tables:  # a table within a table comes before it
            self._tables.append(self._table(entry))

    def value(self, encoded: Any) -> Any:
        if not isinstance(encoded, dict):
            return encoded
        [(tag, content)] = encoded.items()
        if tag in _SCALARS:
            return _SCALARS[tag](content)
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](map(self.value, content))
        if tag == "dict":
            return {self.value(key): self.value(item) for key, item in content}
        if tag == "table":
            return self._tables[content]
        if tag == "series":
            return self._tables[content[0]][0].rename(self.value(content[1]))
        if tag == "array":
            return self._get(content)
        if tag == "object":
            name, fields = content
            if (kind := _class_called(name)) is not None:
                return kind(
                    **migrated(name, {key: self.value(item) for key, item in fields.items()})
                )
        raise ValueError(f"unknown kind of value {tag!r}")

    def _table(self, entry: Any) -> pd.DataFrame:
        index, columns = self._index(entry["index"]), self._index(entry["columns"])
        if "matrix" in entry:
            return pd.DataFrame(self._get(entry["matrix"]), index, columns, copy=False)
        data = dict(enumerate(map(self._column, entry["data"])))
        if any(len(column) != len(index) for column in data.values()):
            raise ValueError("a column is not as long as its table")
        frame = pd.DataFrame(data, index=pd.RangeIndex(len(index)))
        frame.index, frame.columns = index, columns
        return frame

    def _index(self, entry: Any) -> pd.Index:
        names = [self.value(name) for name in entry["names"]]
        if "range" in entry:
            return pd.RangeIndex(*entry["range"], name=names[0])
        levels = [self._column(level) for level in entry["levels"]]
        if len(levels) > 1:
            return pd.MultiIndex.from_arrays(levels, names=names)
        return pd.Index(levels[0], levels[0].dtype, tupleize_cols=False).set_names(names)

    def _column(self, entry: Any) -> pd.Series:
        if "array" in entry:
            return pd.Series(self._get(entry["array"]), copy=False)
        if "codes" in entry:
            levels, codes = self._index(entry["categories"]), self._get(entry["codes"])
            return pd.Series(pd.Categorical.from_codes(codes, levels, entry["ordered"]))
        cells = pd.Series(np.fromiter(map(self.value, entry["values"]), object), dtype=object)
        # pandas 3's type for text; pandas 2 would take the name to mean "turn gaps into 'nan'".
        dtype = pd.Series([""]).dtype if entry["dtype"] == "str" else entry["dtype"]
        return cells.astype(dtype)
