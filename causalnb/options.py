"""Options, declared once. Functions, magics, completion, panels and sweeps read the declaration."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, TypeVar

from causalnb.errors import InputError, listing, unknown

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """One option: a word from `choices`, or an int, float, bool or tuple of ints in a range.

    A default of None means "chosen from the data". `when` limits the option to some values of
    options declared before it, as in ``when={"method": ("drbm",)}``. The kind `object` is for
    names in the user's data. An option that is `by_table` may also be a dict by table.
    """

    name: str
    default: Any
    help: str
    kind: type = str
    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    when: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    by_table: bool = False

    def applies(self, settled: Mapping[str, Any]) -> bool:
        """Whether the analysis reads this option, given the options before it."""
        return all(
            name in settled and (isinstance(settled[name], dict) or settled[name] in wanted)
            for name, wanted in self.when.items()
        )

    def check(self, value: Any) -> Any:
        """The value as a plain Python object, or an InputError."""
        if value is None and self.default is None:
            return None
        if self.by_table and isinstance(value, Mapping):
            return {str(table): self.check(each) for table, each in value.items()}
        if self.kind is object:
            names = tuple(value) if isinstance(value, list | tuple) else (value,)
            if not all(isinstance(name, str | int) and name is not True for name in names):
                raise InputError(f"{self.name} must be a name, not {str(value)[:40]}")
            return names if len(names) != 1 else names[0]
        if self.kind is str:
            if not isinstance(value, str) or value.casefold() not in self.choices:
                raise unknown(self.name, value, self.choices)
            return value.casefold()
        if self.kind is bool:
            if (not isinstance(value, Real) and not hasattr(value, "dtype")) or value not in (0, 1):
                raise InputError(f"{self.name} must be True or False, not {value!r}")
            return bool(value)
        if self.kind is tuple:
            items = tuple(value) if isinstance(value, list | tuple) and value else (value,)
            return tuple(self._number(item, int) for item in items)
        return self._number(value, self.kind)

    def for_each(self, value: Any, tables: Collection[str]) -> dict[str, Any]:
        """A checked value that is `by_table`, for each of these tables."""
        if not isinstance(value, dict):
            return dict.fromkeys(tables, value)
        for name in value:
            if name not in tables:
                raise unknown(f"block in {self.name}:", name, tables)
        return {name: value.get(name, self.default) for name in tables}

    def _number(self, value: Any, kind: type) -> Any:
        wanted, word = (Integral, "a whole number") if kind is int else (Real, "a number")
        if isinstance(value, bool) or not isinstance(value, wanted):
            raise InputError(f"{self.name} must be {word}, not {value!r}")
        number = kind(value)
        if not self.low <= number <= self.high:
            raise InputError(
                f"{self.name} must be between {self.low:,} and {self.high:,}, not {number!r}"
            )
        return number


class Options:
    """The options of one analysis. A name may be declared again under another `when`."""

    def __init__(self, *options: Option) -> None:
        self._options = options

    def __iter__(self) -> Iterator[Option]:
        return iter(self._options)

    @property
    def names(self) -> tuple[str, ...]:
        """Every option's name, once, in order."""
        return tuple(dict.fromkeys(option.name for option in self))

    def applicable(self, given: Mapping[str, Any]) -> list[tuple[Option, Any]]:
        """The options that these choices make the analysis read, each with its checked value."""
        settled: dict[str, Any] = {}
        read = []
        for option in self:
            if option.name not in settled and option.applies(settled):
                settled[option.name] = option.check(given.get(option.name, option.default))
                read.append((option, settled[option.name]))
        return read

    def resolve(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Check `given` and add the defaults. An option that would be ignored is an error."""
        for name in given:
            if name not in self.names:
                raise unknown("option", name, self.names)
        settled = {option.name: value for option, value in self.applicable(given)}
        for option in self:
            if option.name in given and option.name not in settled:
                needs = " and ".join(f"{k} {listing(v, 9)}" for k, v in option.when.items())
                raise InputError(f"{option.name} would be ignored here: it is for {needs}")
        return settled

    def describe(self) -> str:
        """A line per option, for help texts."""
        lines = []
        for option in self:
            choices = f" ({', '.join(option.choices)})" if option.choices else ""
            scope = "".join(f" [{k}={'|'.join(map(str, v))}]" for k, v in option.when.items())
            lines.append(f"{option.name}={option.default!r}{choices}: {option.help}{scope}")
        return "\n".join(lines)


SEED = Option(
    "seed",
    0,
    "Fixes all random draws, so that the same call gives the same result.",
    int,
    low=0,
    high=2**63 - 1,
)

_DECLARED: dict[str, Options] = {}


def declares(options: Options) -> Callable[[Function], Function]:
    """Attach `options` to a public function, and list them at the end of its docstring."""

    def attach(function: Function) -> Function:
        _DECLARED[f"{function.__module__}.{function.__qualname__}"] = options
        listed = options.describe().replace("\n", "\n    ")
        function.__doc__ = f"{function.__doc__}\n    Options\n    -------\n    {listed}\n"
        return function

    return attach


def options_of(function: Callable[..., Any]) -> Options | None:
    """What `function` declares, if it is one of our analyses."""
    return _DECLARED.get(f"{function.__module__}.{getattr(function, '__qualname__', '')}")
