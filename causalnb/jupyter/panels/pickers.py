"""Drop-down lists of the notebook's tables, graphs and lists."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import ipywidgets as widgets
import pandas as pd

from causalnb.errors import InputError
from causalnb.jupyter.panels.calls import Term
from causalnb.jupyter.panels.controls import AUTO, sized
from causalnb.jupyter.panels.sources import Sources, is_table
from causalnb.tables.choice import Table
from causalnb.tables.gather import SAMPLES, upright

NONE = "(none)"
_LYING = (AUTO, *SAMPLES.choices)


class Picker:
    """A list that follows the notebook. Those in `on_change` hear of the user's choices only."""

    def __init__(
        self, sources: Sources, label: str, suits: Callable[[Any], bool], first: Term | None = None
    ) -> None:
        self._sources, self._suits, self._quiet = sources, suits, False
        self._own = [sources.add(first).code] if first else []  # offered whatever their type
        self.on_change: list[Callable[[], None]] = []
        self.widget = sized(widgets.Dropdown(options=self._own or [NONE], description=label), 250)
        self.refresh()
        self.widget.observe(self._changed, "value")
        sources.on_refresh.append(self.refresh)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        self._quiet = True
        try:
            yield
        finally:
            self._quiet = False

    def refresh(self) -> None:
        chosen, codes = self.widget.value, self._sources.listed(self._suits)
        options = tuple(dict.fromkeys([NONE, *self._own, *codes, chosen]))
        if options != self.widget.options:
            with self._quietly(), self.widget.hold_sync():
                self.widget.options, self.widget.value = options, chosen

    def choose(self, term: Term) -> None:
        self._own.append(term.code)
        self.refresh()
        if self.widget.value == term.code:  # a corrected file
            self._changed(None)
        self.widget.value = term.code

    def close(self) -> None:
        self._sources.on_refresh.remove(self.refresh)

    def _changed(self, _: Any) -> None:
        for action in [] if self._quiet else self.on_change:
            action()

    @property
    def code(self) -> str | None:
        return None if self.widget.value == NONE else str(self.widget.value)

    @property
    def term(self) -> Term | None:
        return None if self.code is None else self._sources.get(self.code)

    def required(self) -> Term:
        if (term := self.term) is None:
            raise InputError(f"choose or upload a table for {self.widget.description!r}")
        return term


class TablePicker(Picker):
    """A table, and `lying`: a list that says where its samples are."""

    def __init__(
        self, sources: Sources, label: str, first: Term | None = None, samples: str | None = None
    ) -> None:
        self.lying = sized(widgets.Dropdown(options=_LYING, description="Samples in"), 170)
        self.lying.tooltip = "Turn the table round: does each row, or each column, hold one sample?"
        self._seen: tuple[Any, Any, pd.DataFrame] | None = None
        first = first and sources.add_table(first)
        if first and samples:
            sources.turn(first.code, SAMPLES.check(samples))
        super().__init__(sources, label, is_table, first)
        self.lying.observe(self._turned, "value")
        self.on_change.append(self.refresh)

    def refresh(self) -> None:
        super().refresh()
        with self._quietly():
            self.lying.value = self._sources.samples(self.widget.value) or AUTO
        self.lying.disabled = self.code is None

    def _turned(self, change: Any) -> None:
        if not self._quiet:
            self._sources.turn(self.widget.value, None if change.new == AUTO else change.new)
            self._changed(None)

    def upright(self) -> pd.DataFrame | None:
        """The table as an analysis would take it; None if it cannot."""
        with suppress(InputError):
            if (term := self.term) is not None:
                table, samples = term.value, self._sources.unturned(term.code)
                form = samples, getattr(table, "shape", None), id(getattr(table, "columns", None))
                if self._seen is None or self._seen[0] is not table or self._seen[1] != form:
                    self._seen = table, form, upright(table, samples)
                return self._seen[2]
        return None

    def part(self, columns: str | Sequence[Any] | None = None, *, shared: bool = False) -> Term:
        """The table with a choice of columns. One that is `shared` has other blocks too."""
        table = self.required()
        stated = {"columns": columns, "samples": self._sources.unturned(table.code)}
        said = "".join(f", {name}={value!r}" for name, value in stated.items() if value)
        if not (said or shared):
            return table
        part = Table(table.value, columns or None, self._sources.unturned(table.code))
        return Term(f"cn.Table({table.code}{said})", part)
