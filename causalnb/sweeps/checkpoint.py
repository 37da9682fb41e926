"""A sweep's finished cells on disk: a header, then a line of JSON for each, only ever appended."""

import dataclasses
import functools
import hashlib
import json
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.runtime.stages import fingerprint
from causalnb.sweeps.data import tables_in
from causalnb.sweeps.grid import name_of
from causalnb.sweeps.outcomes import Outcome
from causalnb.sweeps.plan import Plan
from causalnb.tables.read import as_frame
from causalnb.version import __version__

_FORMAT = "causalnb sweep checkpoint 1"


def _pieces(value: Any) -> Iterator[Any]:
    """The content of `value` in a form that is the same in every process, as a pickle is not."""
    networkx = sys.modules.get("networkx")
    if value is None or isinstance(value, str | int | float | np.generic | os.PathLike):
        yield repr(value.item() if isinstance(value, np.generic) else value)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield f"{value.dtype} {value.shape}"
        yield np.ascontiguousarray(value).data
    elif isinstance(value, pd.DataFrame):
        types = [repr(dtype) for dtype in set(value.dtypes)]
        yield repr((value.index.tolist(), value.columns.tolist(), value.index.name))
        if types == [repr(np.dtype(float))]:
            yield from _pieces(value.to_numpy())
        else:
            yield from (repr((column.dtype, column.tolist())) for _, column in value.items())
    elif isinstance(value, Mapping | set | frozenset):
        yield repr(sorted(map(_digest, value.items() if isinstance(value, Mapping) else value)))
    elif isinstance(value, list | tuple | range | np.ndarray | pd.Index):
        yield repr([_digest(each) for each in value])
    elif networkx is not None and isinstance(value, networkx.Graph):
        edges = set(value.edges(data="directed"))
        yield from _pieces([value.is_directed(), set(value), edges])
    elif dataclasses.is_dataclass(value):
        yield from _pieces({f.name: getattr(value, f.name) for f in dataclasses.fields(value)})
    elif isinstance(value, functools.partial):
        yield from _pieces([value.func, value.args, value.keywords])
    elif hasattr(value, "__name__"):
        yield value.__name__
    elif hasattr(value, "shape"):
        yield from _pieces(as_frame(value, "table"))
    else:
        yield fingerprint(value)


def _digest(value: Any) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece)
    return digest.hexdigest()


def _header(plan: Plan) -> dict[str, str]:
    data = {name for name, _ in tables_in(plan.arguments)} | {"skeleton"}
    tables = {name: value for name, value in plan.arguments.items() if name in data}
    options = {name: value for name, value in plan.arguments.items() if name not in data}
    function = plan.function if isinstance(plan.function, functools.partial) else None
    return {
        "format": _FORMAT,
        "version of causalnb": __version__,
        "analysis": _digest([name_of(plan.function), function]),
        "data": _digest(tables),
        "truth": _digest(plan.truth),
        "grid": _digest(list(plan.grid.items())),
        "options": _digest([options, plan.runs, plan.seed, plan.sampler and plan.sampler.size]),
    }


class Checkpoint:
    """The file of one sweep. A line that a kill cut short is skipped, and its cell done again."""

    def __init__(self, path: Any, plan: Plan) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"checkpoint must be the path of a file, not {path!r}")
        self._path, self._lock = Path(path).expanduser().absolute(), threading.Lock()
        self.finished: dict[int, Outcome] = {}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a+b") as file:
                file.seek(0)
                start = self._read(file, _header(plan), len(plan))
            self._append(start)
        except OSError as error:
            raise InputError(f"checkpoint {path}: {error.strerror}") from error

    def _read(self, file: Any, header: dict[str, str], cells: int) -> bytes:
        """Load the finished cells. Returns what the file lacks before a line can be added."""
        wanted = json.dumps(header).encode() + b"\n"
        line = file.readline(10 * len(wanted))
        if not wanted.startswith(line):
            raise InputError(f"checkpoint {self._path} {_mismatch(line, header)}; name a new file")
        if line != wanted:
            return wanted[len(line) :]
        for line in file:
            try:
                outcome = Outcome(*json.loads(line))
                edges = outcome.edges and [(a, b, directed) for a, b, directed in outcome.edges]
                if outcome.cell in range(cells):
                    self.finished[outcome.cell] = outcome._replace(edges=edges)
            except (ValueError, TypeError):
                continue
        return b"" if line.endswith(b"\n") else b"\n"

    def _append(self, data: bytes) -> None:
        with self._lock, self._path.open("ab") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def keep(self, outcome: Outcome) -> None:
        """Write a cell, unless it failed: the next attempt may have more luck or memory."""
        if outcome.error is None:
            self._append(json.dumps(outcome).encode() + b"\n")


def _mismatch(line: bytes, header: dict[str, str]) -> str:
    try:
        found = json.loads(line)
    except ValueError:
        found = None
    if not isinstance(found, dict) or found.get("format") != _FORMAT:
        return "is not a sweep's checkpoint"
    different = " and ".join(part for part in header if found.get(part) != header[part])
    return f"is from a sweep that differs in its {different or 'header'}"
