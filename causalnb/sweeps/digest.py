"""Digests of data by their content, the same in every process, as those of pickles are not."""

import dataclasses
import functools
import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from causalnb.runtime.stages import fingerprint
from causalnb.tables.adapt import in_memory, is_annotated

Other = Callable[[Any], str | bytes]


def _name_or_pickle(value: Any) -> str | bytes:
    return value.__name__ if hasattr(value, "__name__") else fingerprint(value)


def digest(value: Any, other: Other = _name_or_pickle) -> str:
    """A digest of `value`. `other` stands in for whatever is no data, such as a function."""
    summed = hashlib.sha256()
    for piece in _pieces(value, other):
        summed.update(piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece)
    return summed.hexdigest()


def _is_numeric(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float | np.generic | os.PathLike)


def _pieces(value: Any, other: Other) -> Iterator[Any]:
    if _is_plain(value):
        yield repr(value.item() if isinstance(value, np.generic) else value)
    elif isinstance(value, np.ndarray) and _is_numeric(value.dtype):
        yield f"{value.dtype} {value.shape}"
        yield np.ascontiguousarray(value).data
    elif isinstance(value, pd.DataFrame):
        yield from _table_pieces(value, other)
    elif isinstance(value, Mapping | set | frozenset):
        members = value.items() if isinstance(value, Mapping) else value
        yield repr(sorted(digest(each, other) for each in members))
    elif isinstance(value, list | tuple | range | np.ndarray | pd.Index):
        yield repr([digest(each, other) for each in value])
    elif (parts := _parts(value)) is not None:
        yield from _pieces(parts, other)
    else:
        yield other(value)


def _table_pieces(table: pd.DataFrame, other: Other) -> Iterator[Any]:
    yield repr((table.index.tolist(), table.columns.tolist(), table.index.name))
    codes, types = pd.factorize(table.dtypes)
    yield repr(list(types))
    yield codes.data
    for code, dtype in enumerate(types):
        part = table.loc[:, codes == code] if len(types) > 1 else table
        if _is_numeric(dtype):
            yield from _pieces(part.to_numpy().T, other)  # as pandas keeps it, so without a copy
        else:
            yield from (repr(column.tolist()) for _, column in part.items())


def _parts(value: Any) -> Any:
    """The data that an object of another library, or one of our own, consists of."""
    networkx, sparse = (sys.modules.get(name) for name in ("networkx", "scipy.sparse"))
    if isinstance(value, type):
        return None
    if networkx is not None and isinstance(value, networkx.Graph):
        return [value.is_directed(), set(value), set(value.edges(data="directed"))]
    if sparse is not None and sparse.issparse(value):
        return [value.shape, (rows := value.tocsr()).data, rows.indices, rows.indptr]
    if is_annotated(value):
        extras = [getattr(value, "obs", None), dict(getattr(value, "layers", {}))]
        return [value.X, value.var_names, *extras, getattr(value, "raw", None)]
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, pd.Series) or hasattr(type(value), "to_pandas"):
        return in_memory(value, "table") if len(value) else []
    return None
