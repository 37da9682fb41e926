"""What a panel keeps from one run to the next, so that a slider needs no new estimate."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import pandas as pd

from causalnb.jupyter.panels.calls import Call, Term
from causalnb.jupyter.panels.files import stamp
from causalnb.runtime.stages import StageCache
from causalnb.tables.choice import Table


class Memory:
    """Finished stages, and the copies of the tables that they came from."""

    def __init__(self) -> None:
        self.cache = StageCache()
        self._held: dict[tuple[Any, ...], pd.DataFrame] = {}
        self._stamps: dict[Any, Any] = {}

    def steady(self, call: Call) -> Call:
        """The call on private copies of its tables: the same copies while those are unchanged.

        A cell that edits the user's table then disturbs neither the work nor the cache.
        """
        stamps = {name: mark for name, t in call.keywords.items() if (mark := stamp(t.value))}
        if stamps != self._stamps:  # the cache knows a file only by its name
            self.cache, self._held, self._stamps = StageCache(), {}, stamps
        copies: dict[int, pd.DataFrame] = {}  # blocks of one table must go on sharing it

        def copy(place: tuple[Any, ...], value: Any) -> Any:
            if isinstance(value, dict):
                return {key: copy((*place, key), item) for key, item in value.items()}
            if isinstance(value, Table):
                return replace(value, data=copy(place, value.data))
            if isinstance(value, pd.DataFrame) and id(value) not in copies:
                copies[id(value)] = self._copy(place, value)
            return copies.get(id(value), value)

        arguments = [Term(t.code, copy((k,), t.value)) for k, t in enumerate(call.arguments)]
        keywords = {name: Term(t.code, copy((name,), t.value)) for name, t in call.keywords.items()}
        return Call(call.function, arguments, keywords)

    def _copy(self, place: tuple[Any, ...], table: pd.DataFrame) -> pd.DataFrame:
        held = self._held.get(place)
        if held is None or not (held.equals(table) and _about(held) == _about(table)):
            self.cache.unpin(held)
            held = self._held[place] = table.copy()
            self.cache.pin(held)
        return held


def _about(table: pd.DataFrame) -> Any:
    """What an analysis reads, and `equals` overlooks."""
    return table.attrs, type(table.index), table.index.names


@lru_cache(maxsize=2)
def memory_of(panel: object) -> Memory:
    """Only the panels used last have one: ipywidgets never frees those of cells that ran again."""
    return Memory()
