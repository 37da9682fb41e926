"""The tables, graphs and lists that a panel can pick from, as the notebook has them now."""

import ast
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import causalnb
from causalnb.errors import InputError
from causalnb.jupyter.panels.calls import Term, free_name, is_literal, literal, names_in, nodes_of
from causalnb.jupyter.panels.files import File, stamp, stem
from causalnb.results.graph import CausalGraph
from causalnb.sweeps.digest import digest
from causalnb.tables.adapt import is_annotated

_MOST_IN_A_DICT = 100


def is_table(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 2
    return isinstance(value, pd.DataFrame | pd.Series) or is_annotated(value)


def is_graph(value: Any) -> bool:
    if isinstance(value, pd.DataFrame):
        return value.shape[1] <= 8 or value.shape[0] == value.shape[1]
    networkx = sys.modules.get("networkx")
    return isinstance(value, (CausalGraph, networkx.Graph) if networkx else CausalGraph)


def is_names(value: Any) -> bool:
    if isinstance(value, pd.DataFrame):
        return value.shape[1] == 1
    if isinstance(value, pd.Series | pd.Index | np.ndarray):
        return value.ndim == 1 and value.dtype.kind in "OUb"
    return isinstance(value, list | tuple | set) and isinstance(next(iter(value), None), str)


def members(term: Term) -> dict[str, Term]:
    """What a dict or one of our data sets holds, by name."""
    value = term.value
    if isinstance(value, dict) and len(value) <= _MOST_IN_A_DICT:
        keys = [key for key in value if is_literal(key)]
        return {str(key): term.then(f"[{key!r}]", value[key]) for key in keys}
    found: dict[str, Term] = {}
    if type(value).__module__.startswith("causalnb.datasets"):
        for name in ("blocks", "expression", "x", "y", "truth"):
            if hasattr(value, name):
                part = term.then(f".{name}", getattr(value, name))
                found |= members(part) or {name: part}
    return found


class Snapshot:
    """The variables and files that some code reads, at one time."""

    def __init__(self, code: str, look_up: Callable[[list[str]], dict[str, Any]]) -> None:
        self._code, self._look_up = code, look_up
        texts = [node.value for node in nodes_of(code) if isinstance(node, ast.Constant)]
        self._values = {str(text): text for text in texts if stamp(text)} | look_up(names_in(code))

    @cached_property
    def digests(self) -> dict[str, Any]:
        """Taken on first use, which can be off the kernel's thread."""
        return {
            name: (digest(value, lambda other: str(id(other))), stamp(value))
            for name, value in self._values.items()
        }

    def changed(self) -> list[str]:
        """Those that hold something else now."""
        now = Snapshot(self._code, self._look_up).digests
        return [name for name, then in self.digests.items() if now.get(name) != then]


class Sources:
    """Values by the expressions that give them."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._given: dict[str, tuple[Any, Snapshot]] = {}  # the command's other expressions
        self._local: dict[str, Any] = {}  # a function's variables that hide the notebook's
        self._paths: dict[str, File] = {}  # by a name that only the code shown has
        self._uploads: dict[str, File] = {}  # by their variables
        self._samples: dict[str, str | None] = {}
        self.on_refresh: list[Callable[[], None]] = []

    def term_for(self, value: Any, code: str | None, name: str = "value") -> Term:
        """A value of the command, with code that gives it."""
        if isinstance(value, str) and code == value:  # a bare word, or the bare name of a file
            return literal(value)
        if is_literal(value) and not self._namespace.keys() & names_in(code or ""):
            return literal(value)
        if code is None:
            code = next((t.code for t in self._in_notebook() if t.value is value), None)
        if code is None:
            code = free_name(name, self._namespace)
            self._namespace[code] = value
        return Term(code, value)

    def add(self, term: Term) -> Term:
        """Offer a value that the command named, whatever its type."""
        known = next((t for t in self._in_notebook() if t.code == term.code), None)
        if known is None and term.code not in (*self._given, *self._paths):
            self._hold(term)
        elif known is not None and known.value is not term.value and term.code.isidentifier():
            self._local[term.code] = term.value
        return term

    def add_table(self, term: Term) -> Term:
        """Like `add`. A path is read, so that its columns can be listed."""
        if not isinstance(term.value, str | os.PathLike):
            return self.add(term)
        path = Path(term.value)
        name = next((name for name, file in self._paths.items() if file.path == path), None)
        if name is None:
            self._paths[name := self._free_name(stem(path))] = File(path)
        return self.get(name)

    def add_upload(self, file: File) -> tuple[Term, bool]:
        """Make a variable of a file that was read. True if it replaces an earlier upload."""
        earlier = self.uploaded(file.path.name).get((file.kind, file.sheet))
        name = earlier or self._free_name(file.sheet or stem(file.path))
        file.samples = self.samples(name)
        self._uploads[name], self._namespace[name] = file, file.held
        return Term(name, file.held), earlier is not None

    def uploaded(self, file_name: str) -> dict[tuple[str, str | None], str]:
        """The variables that hold an upload of this name, by kind and worksheet."""
        files = ((name, self._file(name)) for name in self._uploads)
        return {(f.kind, f.sheet): name for name, f in files if f and f.path.name == file_name}

    def withdraw(self, name: str) -> None:
        """Delete an upload's variable."""
        del self._uploads[name], self._namespace[name]

    def _free_name(self, wanted: str) -> str:
        return free_name(wanted, self._namespace | self._paths)

    def _hold(self, term: Term) -> None:
        snapshot = self.snapshot(term.code)
        _ = snapshot.digests
        self._given[term.code] = term.value, snapshot

    def _in_notebook(self) -> Iterator[Term]:
        for name, value in list(self._namespace.items()):
            if name.isidentifier() and not name.startswith("_") and name not in ("In", "Out"):
                yield (term := Term(name, value))
                yield from members(term).values()
                if hasattr(type(value), "obs") and is_annotated(value):
                    yield term.then(".obs", value.obs)

    def listed(self, suits: Callable[[Any], bool]) -> list[str]:
        terms = [
            *(Term(name, file.held) for name, file in self._paths.items()),
            *self._in_notebook(),
        ]
        return [term.code for term in terms if suits(term.value)]

    def _file(self, code: str) -> File | None:
        """The file behind a name, unless a cell has given its variable another value."""
        upload = self._uploads.get(code)
        still = upload is not None and self._namespace.get(code) is upload.held
        return upload if still else self._paths.get(code)

    def get(self, code: str) -> Term:
        """What the expression gives now; or, if it is no variable, gave at the last `update`."""
        if (file := self._file(code)) is not None:
            value = file.value()
            if file is self._uploads.get(code):
                self._namespace[code] = value
            return Term(code, value)
        if code in self._local:
            return Term(code, self._local[code])
        if code in self._given:
            return Term(code, self._given[code][0])
        for term in self._in_notebook():
            if term.code == code:
                return term
        raise InputError(f"{code} is no longer in the notebook; pick another")

    def current(self, terms: Mapping[str, Term]) -> dict[str, Term]:
        """Terms that were added, with the values that they have now."""
        return {name: self.get(term.code) for name, term in terms.items()}

    def update(self, code: str) -> bool:
        """Evaluate again the command's expressions in `code` whose variables have changed."""
        stale = [c for c, (_, then) in self._given.items() if c in code and then.changed()]
        for each in stale:
            try:
                self._hold(Term(each, eval(each, {"cn": causalnb} | self._namespace)))
            except Exception as error:
                raise InputError(f"{each}: {type(error).__name__}: {error}") from None
        return bool(stale)

    def snapshot(self, code: str) -> Snapshot:
        def look_up(names: list[str]) -> dict[str, Any]:
            paths = {name: file.path for name, file in self._paths.items()}
            known = self._namespace | paths | self._local
            return {name: known[name] for name in names if name in known}

        return Snapshot(code, look_up)

    def samples(self, code: str) -> str | None:
        """Where the user says that a table has its samples."""
        return file.samples if (file := self._file(code)) else self._samples.get(code)

    def unturned(self, code: str) -> str | None:
        """The same, if it is left to the analysis: a file is read that way in the first place."""
        return None if self._file(code) else self._samples.get(code)

    def turn(self, code: str, samples: str | None) -> None:
        if (file := self._file(code)) is not None:
            file.samples = samples
        else:
            self._samples[code] = samples
        self.refresh()

    def refresh(self) -> None:
        """Bring the controls up to date."""
        for action in list(self.on_refresh):
            action()

    def origins(self, code: str) -> list[str]:
        """Statements that read the files which `code` uses."""
        files = ((name, self._file(name)) for name in names_in(code))
        return [f"{name} = {file.code}" for name, file in files if file and not file.edited]
