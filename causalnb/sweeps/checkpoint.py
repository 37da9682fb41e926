"""A sweep's finished cells on disk: a header, then a line of JSON for each, only ever appended."""

import functools
import json
import os
import threading
from pathlib import Path
from typing import Any

from causalnb.errors import InputError
from causalnb.sweeps.data import graph_inputs, tables_in
from causalnb.sweeps.digest import digest
from causalnb.sweeps.grid import name_of
from causalnb.sweeps.outcomes import Outcome
from causalnb.sweeps.plan import Plan
from causalnb.version import __version__

_FORMAT = "causalnb sweep checkpoint 1"


def _header(plan: Plan) -> dict[str, str]:
    data = {name for name, _ in tables_in(plan.arguments)} | graph_inputs()
    tables = {name: value for name, value in plan.arguments.items() if name in data}
    options = {name: value for name, value in plan.arguments.items() if name not in data}
    function = plan.function if isinstance(plan.function, functools.partial) else None
    return {
        "format": _FORMAT,
        "version of causalnb": __version__,
        "analysis": digest([name_of(plan.function), function]),
        "data": digest(tables),
        "truth": digest(plan.truth),
        "grid": digest(list(plan.grid.items())),
        "options": digest([options, plan.runs, plan.seed, plan.sampler and plan.sampler.size]),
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
