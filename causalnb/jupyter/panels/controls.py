"""Controls for an analysis's options, made from their declaration."""

import ast
import csv
import inspect
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets

from causalnb.errors import InputError, unknown
from causalnb.jupyter.panels.calls import Term, literal
from causalnb.options import SEED, Option, options_of
from causalnb.output.display import text_html

SLIDERS = {"theta": (-0.1, 0.1, 0.005), "confidence": (0.0, 1.0, 0.05)}  # from, to, step
AUTO = "auto"  # for None, at which a drop-down list would go blank
_LABELS = {"theta": "θ", "ids": "ID column", "samples": "Samples in"}


def row(*children: widgets.Widget) -> widgets.HBox:
    """Controls side by side, on as many lines as they need."""
    return widgets.HBox(children).add_class("causalnb-row")


def hint(text: str) -> widgets.HTML:
    return widgets.HTML(text_html(text)).add_class("causalnb-hint")


def button(label: str, action: Callable[[], None], **traits: Any) -> widgets.Button:
    made = widgets.Button(description=label, **traits)
    made.on_click(lambda _: action())
    return made


def sized(widget: widgets.Widget, width: int) -> Any:
    widget.layout.width = f"{width}px"
    return widget


def reveal(widget: widgets.Widget, shown: object) -> None:
    widget.layout.display = None if shown else "none"


def label_of(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " ").capitalize())


def typed(text: str, name: str) -> Any:
    """The number or numbers in a text field; None if it is empty."""
    try:
        return ast.literal_eval(text.strip().replace("−", "-")) if text.strip() else None
    except (ValueError, SyntaxError, MemoryError, RecursionError):
        raise InputError(f"{name}: {text[:40]!r} is not a number") from None


class Control:
    """The control for one option."""

    def __init__(self, option: Option, value: Any, on_change: Callable[[], None]) -> None:
        self.option, self._automatic, self._quiet = option, None, False
        common = {"description": label_of(option.name), "tooltip": option.help}
        if option.kind is str:
            choices = dict.fromkeys([*[AUTO] * (option.default is None), *option.choices])
            chooser = widgets.Dropdown(options=list(choices), value=value or AUTO, **common)
            self.input = sized(chooser, 175)
        elif option.kind is object:
            names = map(str, value if isinstance(value, tuple) else [value or ""])
            text = ", ".join(f'"{name}"' if "," in name else name for name in names)
            self.input = widgets.Text(
                "False" if value is False else text,
                placeholder="auto",
                continuous_update=False,
                **common,
            )
            sized(self.input, 190)
        elif option.kind is bool:
            self.input = widgets.Checkbox(value=bool(value), indent=False, **common)
        elif option.name in SLIDERS:
            self.input = self._slider(value, common)
        else:
            text = "" if value is None else str(value).strip("()")
            empty = "auto" if option.default is None else str(option.default).strip("()")
            self.input = widgets.Text(text, placeholder=empty, continuous_update=False, **common)
            sized(self.input, 90 + 7 * len(option.name))
        self.widget = self.input
        self._on_change = on_change
        if option.name in SLIDERS and option.default is None:
            self._automatic = widgets.Checkbox(
                value is None, description=f"{label_of(option.name)} from the data", indent=False
            )
            self._automatic.observe(self._ticked, "value")
            self.show_found(None)
            self.widget = widgets.HBox([self.input, self._automatic])
        self.input.observe(self._changed, "value")

    def _slider(self, value: float | None, common: dict[str, str]) -> Any:
        low, high, step = SLIDERS[self.option.name]
        low, high, start = max(low, self.option.low), min(high, self.option.high), value or 0.0
        slider = widgets.FloatSlider(
            start,
            min=min(low, start),
            max=max(high, start),
            step=step,
            readout_format=".3f" if step < 0.01 else ".2f",
            continuous_update=False,
            **common,
        )
        return sized(slider, 290)

    def show_found(self, value: float | None) -> None:
        """Put the slider at the value that came from the data. While none is known, show none."""
        automatic = self._automatic is not None and self._automatic.value
        blank = automatic and value is None
        (self.input.add_class if blank else self.input.remove_class)("causalnb-blank")
        if automatic and value is not None:
            self._quiet, slider = True, self.input
            reach = math.ceil(1.5 * abs(value) / slider.step) * slider.step  # room to move on
            slider.min, slider.max = min(slider.min, -reach), max(slider.max, value)
            slider.value, self._quiet = value, False

    def _ticked(self, _: Any) -> None:
        self.show_found(None)
        self._on_change()

    def _changed(self, _: Any) -> None:
        if self._quiet:
            return
        if self._automatic is not None and self._automatic.value:
            self._automatic.value = False  # which reports the change
        else:
            self._on_change()

    @property
    def value(self) -> Any:
        value = self.input.value
        if self._automatic is not None and self._automatic.value:
            return None
        if self.option.kind is str:
            return value if value in self.option.choices else None
        if self.option.kind is object:
            fields = next(csv.reader([value], skipinitialspace=True))
            names = [name.strip() for name in fields if name.strip()]
            return False if names == ["False"] else self.option.check(names or None)
        if isinstance(self.input, widgets.Text):
            value = typed(value, self.option.name)
            return self.option.check(self.option.default if value is None else value)
        return round(value, 12) if isinstance(value, float) else value


class OptionForm:
    """Controls for all options of `function`. Only those that would be read are in view."""

    def __init__(
        self,
        function: Any,
        given: Mapping[str, Term],
        on_change: Callable[[], None],
        without: Collection[str] = (),
    ) -> None:
        declared = [each for each in options_of(function) or () if not _by_block(each.name, given)]
        declared = [each for each in declared if each.name not in without]
        if "seed" in inspect.signature(function).parameters:
            declared.append(SEED)
        self._on_change = on_change
        self._varied: Mapping[str, Sequence[Any]] = {}
        self.controls = [
            Control(option, _first_value(option, given, declared), self._changed)
            for option in declared
        ]
        self.names = {option.name for option in declared}
        self._arrange()

    def widgets(self, names: Iterable[str] | None = None, *, other: bool = False) -> list[Any]:
        """The controls of the named options, or of the `other` ones."""
        wanted = self.names if names is None else set(names)
        return [c.widget for c in self.controls if (c.option.name in wanted) != other]

    def show_found(self, values: Mapping[str, float]) -> None:
        """Show the values that options left to the data came to."""
        for control in self.controls:
            control.show_found(values.get(control.option.name))

    def vary(self, grid: Mapping[str, Sequence[Any]]) -> None:
        """Leave out the options that a sweep varies, and allow for all their values."""
        self._varied = grid
        self._arrange()

    def applicable(self) -> list[Control]:
        """The controls whose options would be read, varied or not."""
        possible: dict[str, Sequence[Any]] = {}
        read = []
        for control in self.controls:
            name, when = control.option.name, control.option.when
            if name not in possible and all(
                any(value in wanted for value in possible.get(key, ()))
                for key, wanted in when.items()
            ):
                read.append(control)
                chosen = [control.value] if control.option.kind in (str, bool) else []
                possible[name] = self._varied.get(name, chosen)
        return read

    def _fixed(self) -> list[Control]:
        return [each for each in self.applicable() if each.option.name not in self._varied]

    def _arrange(self) -> None:
        shown = self._fixed()
        for control in self.controls:
            reveal(control.widget, control in shown)

    def _changed(self) -> None:
        self._arrange()
        self._on_change()

    def terms(self) -> dict[str, Term]:
        """The options that differ from their defaults."""
        return {
            each.option.name: literal(value)
            for each in self._fixed()
            if (value := each.value) != each.option.default
        }


def _by_block(name: str, given: Mapping[str, Term]) -> bool:
    """Whether an option was given as a dict, which no control can hold."""
    return name in given and isinstance(given[name].value, Mapping)


def _first_value(option: Option, given: Mapping[str, Term], declared: list[Option]) -> Any:
    if option.name not in given:
        return option.default
    value = given[option.name].value
    try:
        return option.check(value)
    except InputError:
        # The value may be meant for another declaration of this name.
        others = [each for each in declared if each.name == option.name and each is not option]
        if not others:
            raise
        return option.default


def passed_on(
    function: Any, given: Mapping[str, Term], *handled: str, varied: bool = False
) -> dict[str, Term]:
    """Check the command's options, and return those for which the panel has no control."""
    declared = options_of(function)
    names = [name for name in (declared.names if declared else ()) if not _by_block(name, given)]
    parameters = inspect.signature(function).parameters.values()
    keywords = [each.name for each in parameters if each.kind < each.VAR_KEYWORD]
    if declared is not None:
        for name in given:
            if name not in (known := (*declared.names, *keywords, *handled)):
                raise unknown("option", name, known)
        if not varied:
            declared.resolve({name: given[name].value for name in given if name in names})
    own = {*names, *handled, *({"seed"} & set(keywords))}
    return {name: term for name, term in given.items() if name not in own}


def passed_on_hint(terms: Mapping[str, Term]) -> widgets.HTML:
    listed = ", ".join(f"{name}={term.code[:60]}" for name, term in terms.items())
    return hint(f"From the command: {listed}" if terms else "")
