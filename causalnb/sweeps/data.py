"""The data tables among an analysis's arguments, and subsamples of their rows."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from causalnb.analyses import HOMES, analysis_called
from causalnb.errors import InputError
from causalnb.runtime.stages import stage
from causalnb.tables.choice import Table
from causalnb.tables.encode import encode
from causalnb.tables.gather import gather, opened
from causalnb.tables.lists import name_lists
from causalnb.tables.order import canonical_rows

#: Arguments whose rows are not samples, besides `graph_inputs`.
_NOT_DATA = ("truth", "knowledge", "regulators", "triples", "mi", "graph")
_MEASURED = ("x", "y", "z", "table")  # the data of the measures, which are no analyses
_PER_SAMPLE = ("covariates", "subjects", "perturbed")

Place = tuple[str, Any]  # an argument's name, and the key within it if it is a dict of tables


@cache
def _inputs(graphs: bool) -> set[str]:
    inputs = (each for command in HOMES for each in analysis_called(command).inputs)
    return {each.name for each in inputs if (each.kind == "graph") == graphs}


def _always_data() -> set[str]:
    return {*_MEASURED, *_inputs(graphs=False)}


def graph_inputs() -> set[str]:
    """The names of arguments that are graphs, also in users' own functions."""
    return {"prior", *_inputs(graphs=True)}


def is_file(value: Any) -> bool:
    """Whether `value` is a path, or text that names a file."""
    return isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isfile(value))


def _is_table(name: str, value: Any, rows: set[int]) -> bool:
    if isinstance(value, Table):
        return True
    if hasattr(value, "shape"):
        return len(value.shape) > 0
    if isinstance(value, list | tuple):
        return name in _always_data() or (name in _PER_SAMPLE and len(value) in rows)
    return is_file(value) and name in (*_always_data(), *_PER_SAMPLE)


def _replaced(arguments: Mapping[str, Any], change: Callable[[Place, Any], Any]) -> dict[str, Any]:
    """`arguments` with ``change(place, value)`` for each value that may be a table."""
    result = {}
    for name, value in arguments.items():
        if name in _NOT_DATA or name in graph_inputs():
            result[name] = value
        elif isinstance(value, Mapping):
            result[name] = {key: change((name, key), each) for key, each in value.items()}
        else:
            result[name] = change((name, None), value)
    return result


def _name(place: Place) -> str:
    return str(place[0] if place[1] is None else place[1])


def tables_in(arguments: Mapping[str, Any]) -> dict[Place, Any]:
    """The data tables among named arguments."""
    values: dict[Place, Any] = {}
    _replaced(arguments, values.setdefault)
    rows = {value.shape[0] for value in values.values() if getattr(value, "shape", ())}
    return {place: value for place, value in values.items() if _is_table(place[0], value, rows)}


def read_files(arguments: Mapping[str, Any], reading: Mapping[str, Any]) -> dict[str, Any]:
    """`arguments` with paths to data tables read: once, and where the files are."""
    once = cache(opened)  # blocks that are cut from one file must share its table

    def read(place: Place, value: Any) -> Any:
        if isinstance(value, Table) and isinstance(value.data, str | os.PathLike):
            return replace(value, data=once(os.fspath(value.data), None, value.samples))
        wanted = isinstance(value, str | os.PathLike) and place[0] in _always_data()
        if not (wanted or (place[0] in _PER_SAMPLE and is_file(value))):
            return value
        ids, samples = (
            each.get(_name(place)) if isinstance(each, Mapping) else each
            for each in map(reading.get, ("ids", "samples"))
        )
        return opened(value, ids, samples if wanted else None)

    return _replaced(arguments, read)


class Sampler:
    """Draws the same samples from all data tables, whatever order their rows came in.

    `reading` has the options for `gather`; it is None for a function that is not one of ours.
    """

    def __init__(self, arguments: Mapping[str, Any], subsample: Any, reading: Any) -> None:
        roles = {} if reading is None else {k: arguments.get(k) for k in _PER_SAMPLE}
        tables = tables_in({k: value for k, value in arguments.items() if k not in roles})
        if not tables:
            raise InputError("subsample= needs a table of samples among the arguments")
        names = {place: _name(place) for place in tables}
        if len(set(names.values())) < len(names):
            names = {place: f"{place[0]} {name}" for place, name in names.items()}
        genes = name_lists(arguments.get("regulators"), "regulators") if roles else None
        gathered = gather(
            {names[place]: table for place, table in tables.items()},
            **roles,
            features=None if genes is None else [name for each in genes for name in each],
            **(reading or {}),
        )
        names |= {(role, None): f"{role}=" for role in roles if f"{role}=" in gathered.frames}
        as_given = np.argsort(gathered.places[0])  # a time series stays in its order
        joined = {name: frame.iloc[as_given] for name, frame in gathered.frames.items()}
        self.frames = {place: joined[name] for place, name in names.items()}
        self.lost, self.steps = gathered.lost, gathered.steps
        #: The options for tables that are already turned and joined.
        self.settled = {} if reading is None else {"ids": False, "samples": "rows", "layer": None}
        self.order = _content_order(joined)
        self.size = _size(subsample, len(self.order))

    def draw(self, arguments: Mapping[str, Any], seed: int, run: int) -> dict[str, Any]:
        """`arguments` with the rows of one run, each table in the type that it came in."""
        chosen = np.random.default_rng([seed, run]).permutation(self.order)[: self.size]

        def cut(place: Place, value: Any) -> Any:
            if place not in self.frames:
                return value
            named = isinstance(value, list | tuple) and len(value) != len(self.order)
            bare = isinstance(value, np.ndarray | list | tuple) and not named
            flat = (bare or isinstance(value, pd.Series)) and np.ndim(value) == 1
            return _rows(self.frames[place], np.sort(chosen), bare, flat)

        return _replaced(arguments, cut)


@stage
def _rows(frame: pd.DataFrame, rows: np.ndarray, bare: bool, flat: bool) -> Any:
    part = frame.iloc[rows, 0] if flat else frame.iloc[rows]
    return part.to_numpy() if bare else part


def _content_order(frames: Mapping[str, pd.DataFrame]) -> np.ndarray:
    values = [encode(frame, name, 1000).values for name, frame in frames.items()]
    rows = len(values[0])
    return canonical_rows(*used) if (used := [v for v in values if v.size]) else np.arange(rows)


def _size(subsample: Any, rows: int) -> int:
    if isinstance(subsample, Integral) and not isinstance(subsample, bool):
        size = int(subsample)
    elif (
        isinstance(subsample, Real)
        and not isinstance(subsample, bool)
        and 0 < float(subsample) <= 1
    ):
        size = round(float(subsample) * rows)
    else:
        raise InputError(
            f"subsample must be a number of rows or a share of them, not {subsample!r}"
        )
    if not 2 <= size <= rows:
        raise InputError(f"subsample must come to between 2 and the {rows:,} samples, not {size:,}")
    return size
