"""Controls for what the user knows about the arrows."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets

from causalnb.jupyter.panels.calls import Term, literal
from causalnb.jupyter.panels.controls import button, hint, reveal, row, sized
from causalnb.output.methods import statements
from causalnb.tables.knowledge import Knowledge, as_knowledge

_STATEMENTS = {
    "causes": "{} -> {}",
    "does not cause": "{} -/> {}",
    "is caused by no block": "roots: {}",
}
_MARKS = re.compile(r"[,;<>:→]")  # which mean something in a statement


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

    def terms(self) -> dict[str, Term]:
        """The statements as text; or taken apart, if a block's name would be misread in text."""
        text, hidden = self.text.value.strip(), dict[str, str]()
        for name in sorted(filter(_MARKS.search, self._first.options), key=len, reverse=True):
            if name in text:
                hidden[stand_in := f"«{len(hidden)}»"] = name
                text = text.replace(name, stand_in)
        if not hidden:
            return {"knowledge": literal(text)} if text else {}
        said = vars(Knowledge.parse(text))
        return {"knowledge": literal({k: _renamed(v, hidden) for k, v in said.items() if v})}

    def _add(self) -> None:
        line = _STATEMENTS[self._verb.value].format(self._first.value, self._second.value)
        self.text.value = "\n".join([*self.text.value.splitlines(), line])


def _as_text(given: Term | None) -> str:
    if given is None or isinstance(given.value, str):
        return given.value if given else ""
    return "\n".join(statements(as_knowledge(given.value)))


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, tuple):
        return [_renamed(each, names) for each in value]
    return re.sub("|".join(names), lambda found: names[found[0]], value)
