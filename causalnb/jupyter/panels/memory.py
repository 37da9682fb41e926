"""What a panel keeps from one run to the next, so that a slider needs no new estimate."""

from functools import lru_cache
from typing import Any

import pandas as pd

from causalnb.jupyter.panels.calls import Call, Term
from causalnb.runtime.stages import StageCache


class Memory:
    """Finished stages, and the copies of the tables that they came from."""

    def __init__(self) -> None:
        self.cache = StageCache()
        self._held: dict[tuple[Any, ...], pd.DataFrame] = {}

    def steady(self, call: Call) -> Call:
        """The call on private copies of its tables: the same copies while those are unchanged.

        A cell that edits the user's table then disturbs neither the work nor the cache.
        """

        def copied(place: Any, term: Term) -> Term:
            return Term(term.code, self._copy((place,), term.value))

        arguments = [copied(place, term) for place, term in enumerate(call.arguments)]
        keywords = {name: copied(name, term) for name, term in call.keywords.items()}
        return Call(call.function, arguments, keywords)

    def _copy(self, place: tuple[Any, ...], value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._copy((*place, key), item) for key, item in value.items()}
        if not isinstance(value, pd.DataFrame):
            return value
        held = self._held.get(place)
        if held is None or not (held.equals(value) and _about(held) == _about(value)):
            self.cache.unpin(held)
            held = self._held[place] = value.copy()
            self.cache.pin(held)
        return held


def _about(table: pd.DataFrame) -> Any:
    """What an analysis reads, and `equals` overlooks."""
    return table.attrs, type(table.index), table.index.names


@lru_cache(maxsize=2)
def memory_of(panel: object) -> Memory:
    """Only the panels used last have one: ipywidgets never frees those of cells that ran again."""
    return Memory()
