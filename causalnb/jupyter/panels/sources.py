"""The tables and graphs that a panel can pick from: the notebook's, and uploads."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.jupyter.panels.calls import Term, free_name, is_literal, literal
from causalnb.results.graph import CausalGraph
from causalnb.tables.formats import excel
from causalnb.tables.formats.limits import reading
from causalnb.tables.orientation import Unclear
from causalnb.tables.read import read_table
from causalnb.tables.read_edges import read_edges

NONE = "(none)"
_MOST_IN_A_DICT = 100


def is_table(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 2
    return isinstance(value, pd.DataFrame | pd.Series) or type(value).__name__ == "AnnData"


def is_graph(value: Any) -> bool:
    if isinstance(value, pd.DataFrame):
        return value.shape[1] <= 8 or value.shape[0] == value.shape[1]
    networkx = sys.modules.get("networkx")
    return isinstance(value, (CausalGraph, networkx.Graph) if networkx else CausalGraph)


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


def as_table(term: Term) -> Term:
    """A path or AnnData as a DataFrame, whose columns can be listed and picked."""
    if isinstance(term.value, str | os.PathLike):
        return _read(term.value, term.code)
    if type(term.value).__name__ == "AnnData":
        return term.then(".to_df()", term.value.to_df())
    return term


def _read(path: Any, code: str, **options: Any) -> Term:
    """A file's table. If it may lie either way, the analysis decides or asks for its option."""
    try:
        table = read_table(path, **options)
    except Unclear:
        options["samples"] = "rows"
        table = read_table(path, **options)
        table.attrs = {"notes": table.attrs["notes"]}
    stated = "".join(f", {name}={value!r}" for name, value in options.items())
    return Term(f"cn.read_table({code}{stated})", table)


class Sources:
    """Values by the expressions that give them."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._given: dict[str, Any] = {}
        self._local: dict[str, Any] = {}  # a function's variables that hide the notebook's
        self._uploads: dict[str, str] = {}  # variable: how to get it from the file
        self._pickers: list[Picker] = []

    def add(self, term: Term) -> Term:
        """Offer a value that the command named, whatever its type."""
        if any(t.code == term.code and t.value is not term.value for t in self._in_notebook()):
            self._local[term.code] = term.value
        self._given[term.code] = term.value
        return term

    def term_for(self, name: str, value: Any, code: str | None) -> Term:
        """An option's value, with its source text, or else with a variable that holds it."""
        if is_literal(value):
            return literal(value)
        if code is None:
            code = next((t.code for t in self._in_notebook() if t.value is value), None)
        if code is None:
            code = free_name(name, self._namespace)
            self._namespace[code] = value
        return Term(code, value)

    def _in_notebook(self) -> Iterator[Term]:
        for name, value in list(self._namespace.items()):
            if name.isidentifier() and not name.startswith("_") and name not in ("In", "Out"):
                yield (term := Term(name, value))
                yield from members(term).values()

    def listed(self, suits: Callable[[Any], bool]) -> list[str]:
        return [term.code for term in self._in_notebook() if suits(term.value)]

    def get(self, code: str) -> Term:
        """What the expression gives now."""
        if code in self._local:
            return Term(code, self._local[code])
        for term in self._in_notebook():
            if term.code == code:
                return term
        if code not in self._given:
            raise InputError(f"{code} is no longer in the notebook; pick another table")
        return Term(code, self._given[code])

    def picker(
        self, label: str, suits: Callable[[Any], bool], first: Term | None = None
    ) -> "Picker":
        """A list to choose from, which follows the notebook."""
        if first is not None:
            self.add(first)
        self._pickers.append(Picker(self, label, suits, first.code if first else NONE))
        return self._pickers[-1]

    def refresh(self) -> None:
        """Bring the lists up to date."""
        lists = {suits: self.listed(suits) for suits in {each.suits for each in self._pickers}}
        for picker in self._pickers:
            picker.offer(lists[picker.suits])

    def read_upload(self, path: Path, as_graph: bool) -> list[Term]:
        """Make variables of an uploaded file: one for each worksheet with a table."""
        stem = path.name.split(".")[0]
        sheets = [] if as_graph or path.suffix.lower() not in excel.ENDINGS else _sheets(path)
        if as_graph:
            found = {stem: Term(repr(path.name), read_edges(path))}
        elif len(sheets) > 1:
            found = {each: _read(path, repr(path.name), sheet=each) for each in sheets}
        else:
            found = {stem: _read(path, repr(path.name))}
        terms = []
        for wanted, origin in found.items():
            name = free_name(wanted, self._namespace)
            self._namespace[name], self._uploads[name] = origin.value, origin.code
            terms.append(Term(name, origin.value))
        return terms

    def origins(self, code: str) -> list[str]:
        """Comments on how to get the uploads that `code` uses in another session."""
        used = [name for name in self._uploads if re.search(rf"\b{name}\b(?!['\"=])", code)]
        return [f"# Uploaded. In a new session: {name} = {self._uploads[name]}" for name in used]


def _sheets(path: Path) -> list[str]:
    with reading(path):
        return excel.data_sheets(path)


class Picker:
    """A drop-down list of sources. Those in `on_change` hear of the user's choices only."""

    def __init__(self, sources: Sources, label: str, suits: Callable[[Any], bool], first: str):
        self._sources, self.suits, self._first, self._quiet = sources, suits, first, False
        self.on_change: list[Callable[[], None]] = []
        self.widget = widgets.Dropdown(options=[first], description=label)
        self.offer(sources.listed(suits))
        self.widget.observe(self._changed, "value")

    def offer(self, codes: list[str]) -> None:
        chosen = self.widget.value
        options = tuple(dict.fromkeys([NONE, self._first, *codes, *{chosen} - set(codes)]))
        if options != self.widget.options:
            self._quiet = True
            with self.widget.hold_sync():
                self.widget.options, self.widget.value = options, chosen
            self._quiet = False

    def choose(self, term: Term) -> None:
        self._sources.refresh()
        self.offer([*self.widget.options, term.code])
        self.widget.value = term.code

    def _changed(self, _: Any) -> None:
        for action in [] if self._quiet else self.on_change:
            action()

    @property
    def term(self) -> Term | None:
        return None if self.widget.value == NONE else self._sources.get(self.widget.value)

    def required(self) -> Term:
        if (term := self.term) is None:
            raise InputError(f"choose or upload a table for {self.widget.description!r}")
        return term
