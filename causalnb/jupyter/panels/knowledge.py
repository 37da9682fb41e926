"""Controls for what the user knows about the arrows."""

from collections.abc import Callable

import ipywidgets as widgets

from causalnb.errors import InputError
from causalnb.jupyter.panels.calls import Term
from causalnb.jupyter.panels.controls import button, hint, reveal, row, sized
from causalnb.output.methods import statements
from causalnb.tables.knowledge import as_knowledge

_STATEMENTS = {
    "causes": "{} -> {}",
    "does not cause": "{} -/> {}",
    "is caused by no block": "roots: {}",
}


class KnowledgeForm:
    """Statements in `Knowledge.parse`'s words, which can be typed or put together from lists."""

    def __init__(self, given: Term | None, on_change: Callable[[], None]) -> None:
        self.text = widgets.Textarea(_as_text(given), description="Known", rows=3)
        self.text.observe(lambda _: on_change(), "value")
        self._first = sized(widgets.Dropdown(description="This block"), 220)
        self._verb = sized(widgets.Dropdown(description="Relation", options=list(_STATEMENTS)), 230)
        self._second = sized(widgets.Dropdown(description="That block"), 220)
        self._verb.observe(
            lambda change: reveal(self._second, _STATEMENTS[change.new].count("{}") == 2), "value"
        )
        self.widget = widgets.VBox(
            [
                row(self._first, self._verb, self._second, button("Add", self._add)),
                row(sized(self.text, 464), hint("For an order in time, type tiers: a < b, c < d")),
            ]
        )

    def offer(self, names: list[str]) -> None:
        for chooser, place in ((self._first, 0), (self._second, 1)):
            chosen = chooser.value
            chooser.options = names
            if names:
                chooser.value = chosen if chosen in names else names[min(place, len(names) - 1)]

    def _add(self) -> None:
        line = _STATEMENTS[self._verb.value].format(self._first.value, self._second.value)
        self.text.value = "\n".join([*self.text.value.splitlines(), line])


def _as_text(given: Term | None) -> str:
    if given is None or isinstance(given.value, str):
        return given.value if given else ""
    known = as_knowledge(given.value)
    names = [
        *known.roots,
        *(n for g in (*known.required, *known.forbidden, *known.tiers) for n in g),
    ]
    if any(mark in str(name) for name in names for mark in (",", ";", "<", "->")):
        raise InputError("knowledge: in a panel, block names cannot hold a comma, ';', '<' or '->'")
    return "\n".join(statements(known))
