"""Controls for the grid of a sweep: which options vary, and over which values."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets
import numpy as np

from causalnb.errors import InputError
from causalnb.jupyter.panels.calls import Term, is_literal, literal
from causalnb.jupyter.panels.controls import SLIDERS, label_of, reveal, row, sized, typed
from causalnb.jupyter.panels.sources import Sources
from causalnb.options import SEED, Option
from causalnb.sweeps.grid import MOST_CELLS, expand
from causalnb.tables.gather import READING

_RANGE = re.compile(r"(\S+)\s+to\s+(\S+)(?:\s+in\s+(\d+))?")


def values_of(text: str, name: str, whole: bool) -> list[Any]:
    """The values of "3, 5, 7", of "-0.1 to 0.1 in 21", or of "2 to 6" (ends included)."""
    if (match := _RANGE.fullmatch(text.strip())) is None:
        listed = typed(f"[{text}]", name)
        if not listed:
            raise InputError(f"{name}: type its values, as in 3, 5, 7 or -0.1 to 0.1 in 21")
        return list(listed)
    low, high = (
        Option(name, 0, "", float, low=-1e15, high=1e15).check(typed(end, name))
        for end in match.groups()[:2]
    )
    count = int(match[3] or (abs(high - low) + 1 if whole else 11))
    if not 1 <= count <= MOST_CELLS:
        raise InputError(f"{name}: a range has from 1 to {MOST_CELLS:,} values, not {count:,}")
    steps = np.linspace(low, high, count).tolist()
    return list(dict.fromkeys(round(step) if whole else round(step, 12) + 0.0 for step in steps))


class Range:
    """A box to tick for an option to vary, and its values."""

    def __init__(
        self,
        name: str,
        option: Option | None,
        values: list[Any] | None,
        changed: Callable[[], None],
    ) -> None:
        self._name, self._whole = name, option is not None and option.kind is int
        label = label_of(name)
        self.tick = widgets.Checkbox(
            values is not None, description=f"Vary {label.lower()}", indent=False
        )
        choices: list[Any] = [*option.choices] if option else []
        choices = [False, True] if option and option.kind is bool else choices
        if choices and all(value in choices for value in values or ()):
            ordered = list(dict.fromkeys([*(values or ()), *choices]))
            self.values = widgets.SelectMultiple(
                options=ordered, value=values or ordered, rows=min(4, len(ordered))
            )
        else:
            text = _as_text(values, self._whole) if values else _suggestion(name, option)
            self.values = widgets.Text(text, placeholder="3, 5, 7  or  0 to 1 in 11")
        self.values.description = f"{label} values"
        sized(self.values, 260)
        for each in (self.tick, self.values):
            each.observe(lambda _: changed(), "value")

    def read(self) -> list[Any]:
        if isinstance(self.values, widgets.Text):
            return values_of(self.values.value, self._name, self._whole)
        return list(self.values.value)


def _as_text(values: list[Any], whole: bool) -> str:
    if len(values) > 3 and all(type(value) in (int, float) for value in values):
        text = f"{values[0]!r} to {values[-1]!r} in {len(values)}"
        if np.allclose(_padded(values_of(text, "", whole), len(values)), values, 0, 1e-12):
            return text
    return ", ".join(map(repr, values))


def _padded(values: list[Any], length: int) -> list[Any]:
    return values + [np.nan] * (length - len(values))


def _suggestion(name: str, option: Option | None) -> str:
    if name in SLIDERS and option is not None:
        low, high, _ = SLIDERS[name]
        return f"{max(low, option.low):g} to {min(high, option.high):g} in 11"
    if name == "bins":
        return "3 to 7"
    return "" if option is None or option.default is None else repr(option.default)


class GridForm:
    """A Range for each option. Grid values that cannot be typed, such as tables, stay as given."""

    def __init__(
        self,
        sources: Sources,
        options: list[Option],
        given: Term | None,
        changed: Callable[[], None],
    ) -> None:
        self._sources = sources
        axes = expand(given.value, 1)[0] if given else {}
        self._as_given = sources.add(given) if given and not is_literal(axes) else None
        axes = {} if self._as_given else axes
        declared = {
            option.name: option for option in reversed(options) if option not in (SEED, *READING)
        }
        names = dict.fromkeys([*axes, *reversed(declared)])
        self._axes = axes
        self.ranges = {n: Range(n, declared.get(n), axes.get(n), changed) for n in names}
        self._texts = {name: self.ranges[name].values.value for name in axes}
        self._extra = set(axes) - set(declared)
        self._offered = set(names)
        ticks = row(*(each.tick for each in self.ranges.values()))
        values = row(*(each.values for each in self.ranges.values())).add_class("causalnb-top")
        self.widget = widgets.VBox([ticks, values])
        reveal(self.widget, self._as_given is None)

    def ticked(self) -> dict[str, list[Any]]:
        """The varied options, with the values of those that are choices."""
        if self._as_given:
            return expand(self._as_given.value, 1)[0]
        return {
            name: [] if isinstance(each.values, widgets.Text) else each.read()
            for name, each in self.ranges.items()
            if each.tick.value
        }

    def offer(self, names: set[str]) -> None:
        """Show the ranges of the options that the analysis would read."""
        self._offered = names | self._extra
        for name, each in self.ranges.items():
            reveal(each.tick, name in self._offered)
            reveal(each.values, name in self._offered and each.tick.value)

    def term(self) -> Term:
        if self._as_given:
            return self._sources.get(self._as_given.code)
        grid: Mapping[str, list[Any]] = {
            # Until they are edited, the command's values stay exactly as they were.
            name: self._axes[name] if self._texts.get(name) == each.values.value else each.read()
            for name, each in self.ranges.items()
            if each.tick.value and name in self._offered
        }
        return literal(grid)
