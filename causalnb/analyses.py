"""What an analysis is, declared once. Magics, panels, sweeps, the store and the report read it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from causalnb.errors import load_module, unknown
from causalnb.options import Function, Options, declares


class Home(NamedTuple):
    """Where an analysis is declared, and the public names of its function and of its result."""

    module: str  # loaded on first use
    function: str
    result: str


#: Each analysis by its subcommand of %causal.
HOMES = {
    "direction": Home("blocks.pair.analysis", "direction", "Direction"),
    "blocks": Home("blocks.graph.analysis", "block_graph", "CausalGraph"),
    "mediation": Home("mediators.analysis", "mediation", "Mediation"),
    "network": Home("networks.network", "gene_network", "CausalGraph"),
    "orient": Home("networks.orient", "orient", "CausalGraph"),
}
#: The subcommand of each, by the name of its function.
COMMANDS = {home.function: command for command, home in HOMES.items()}

Sentences = Callable[[Mapping[str, Any]], list[str]]


class Input(NamedTuple):
    """A positional argument: a table, a dict of them ("blocks"), either ("tables"), or a graph."""

    name: str
    label: str  # in a panel
    kind: Literal["table", "tables", "blocks", "graph"] = "table"


@dataclass(frozen=True)
class Analysis:
    """All that the rest of the package knows of an analysis."""

    function: Callable[..., Any]
    purpose: str
    inputs: tuple[Input, ...]
    options: Options
    methods: Sentences  # for a paper, given the options; they cite as in [@key, other]
    assumptions: Sentences
    citations: Mapping[str, str]

    @property
    def name(self) -> str:
        """The name of its function."""
        return self.function.__name__

    @property
    def result(self) -> Any:
        """The class of its result."""
        return result_called(HOMES[COMMANDS[self.name]].result)

    @property
    def usage(self) -> str:
        """Its arguments, as a magic takes them."""
        return " ".join("A B C ..." if i.kind == "blocks" else i.name.upper() for i in self.inputs)


_DECLARED: dict[Callable[..., Any], Analysis] = {}


def analysis(**declaration: Any) -> Callable[[Function], Function]:
    """Declare a function as an `Analysis` with these fields. It also needs its line in HOMES."""

    def attach(function: Function) -> Function:
        _DECLARED[function] = Analysis(function, **declaration)
        return declares(declaration["options"])(function)

    return attach


def analysis_called(name: str) -> Analysis:
    """An analysis by the name of its function or by its subcommand."""
    if (command := COMMANDS.get(name, name)) not in HOMES:
        raise unknown("analysis", name, COMMANDS)
    home = HOMES[command]
    return _DECLARED[getattr(load_module(f"causalnb.{home.module}"), home.function)]


def result_called(name: str) -> Any:
    """The class of some analysis's result, or None."""
    home = next((home for home in HOMES.values() if home.result == name), None)
    return home and resolve_name(f"causalnb.{home.module}:{name}")


def analysis_of(function: Any) -> Analysis | None:
    """The declaration of `function`, if it is one of ours."""
    return next((each for each in _DECLARED.values() if each.function is function), None)
