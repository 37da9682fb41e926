"""What each subcommand of %causal does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import causalnb
from causalnb.analyses import COMMANDS, HOMES, Analysis, analysis_called
from causalnb.errors import InputError, unknown
from causalnb.jupyter.calls import analysis_call, keywords
from causalnb.jupyter.help import all_options, explained
from causalnb.jupyter.panels import PANELS, open_panel
from causalnb.jupyter.parse import Command
from causalnb.jupyter.scope import Scope
from causalnb.options import Options

_CELL_HELP = """\
Arguments are Python expressions or file names; options are key=value. Keep a result with
`r = %causal ...`. The cell form names blocks line by line, and states what is known:

    %%causal to=graph
    diet = table.filter(like="food_")
    gut = table.filter(like="otu_")
    covariates = table[["age", "sex"]]
    diet -> gut         # also: a -/> b, roots: a, b and tiers: a < b, c

`%causal help direction` lists a subcommand's options, `%causal help covariates` explains one,
and `%config CausalMagics` shows the defaults."""


@dataclass(frozen=True)
class Subcommand:
    """How to write a subcommand, what it is for, and the function that runs it."""

    usage: str
    purpose: str
    run: Callable[[Command, Scope], Any]


def _analyse(declared: Analysis, parts: Command, scope: Scope) -> Any:
    arguments, given = analysis_call(declared, parts, scope)
    return declared.function(*arguments, **scope.with_defaults(given, declared.options))


def _first_word(parts: Command, kind: str, choices: Any) -> tuple[str, Command]:
    word = parts.arguments[0].removeprefix("cn.") if parts.arguments else ""
    word = COMMANDS.get(word, word)
    if word not in choices:
        raise unknown(kind, word, choices)
    return word, Command(parts.arguments[1:], parts.options)


def _sweep(parts: Command, scope: Scope) -> Any:
    name, rest = _first_word(parts, "analysis", HOMES)
    declared = analysis_called(name)
    arguments, given = analysis_call(declared, rest, scope, keywords(causalnb.sweep))
    grid = dict(given.pop("grid", None) or {})
    for option in declared.options:
        values = given.get(option.name)
        many = isinstance(values, list | range) or getattr(values, "ndim", 0) == 1
        if many and option.kind not in (tuple, object):
            grid[option.name] = given.pop(option.name)
    fixed = {k: v for k, v in scope.with_defaults(given, declared.options).items() if k not in grid}
    return causalnb.sweep(declared.function, *arguments, grid=grid, **fixed)


def _panel(parts: Command, scope: Scope) -> Any:
    kind, rest = _first_word(parts, "panel", PANELS)
    arguments, name = {}, kind
    if kind == "sweep" and rest.arguments:
        name, rest = _first_word(rest, "analysis", HOMES)
        arguments[f"cn.{analysis_called(name).name}"] = analysis_called(name).function
    options = analysis_called(name).options if name in HOMES else Options()
    arguments |= {code: scope.value(code) for code in rest.arguments}
    given = {name: scope.option(name, code, options) for name, code in rest.options.items()}
    quoted = {name: code for name, code in rest.options.items() if given[name] is not code}
    return open_panel(kind, arguments, given, scope.notebook, quoted)


def _demo(parts: Command, scope: Scope) -> Any:
    if parts.arguments:
        raise InputError("%causal demo takes no tables; for your own, use %causal blocks")
    print(
        "A simulated cohort of 49 patients. To run this yourself:\n"
        "    import causalnb as cn\n"
        "    cohort = cn.datasets.cohort()\n"
        "    %causal blocks cohort.blocks"
    )
    scope.variables["cohort"] = causalnb.datasets.cohort()
    return _analyse(analysis_called("blocks"), Command(["cohort.blocks"], parts.options), scope)


def _help(parts: Command, scope: Scope) -> None:
    asked = [word.strip("\"':") for word in (*parts.arguments, *parts.options)]
    if not asked:
        for name, each in zip(SUBCOMMANDS, map(subcommand, SUBCOMMANDS), strict=True):
            print(f"%causal {f'{name} {each.usage}':<38}{each.purpose}")
        print(f"\n{_CELL_HELP}")
        return
    functions = {name: analysis_called(name).function for name in HOMES} | {"sweep": causalnb.sweep}
    name = COMMANDS.get(word := asked[0].removeprefix("cn."), word)
    if name in SUBCOMMANDS and len(asked) == 1:
        print(f"%causal {name} {subcommand(name).usage}\n{subcommand(name).purpose}")
        if name in functions:
            print(f"\n{all_options(functions[name])}")
    elif name in functions:
        print(explained(asked[-1], {name: functions[name]}))
    else:
        print(explained(asked[-1], functions))


_OTHERS = {
    "sweep": Subcommand("ANALYSIS ... key=[a, b]", "An analysis over a grid of options.", _sweep),
    "panel": Subcommand("blocks|network|sweep ...", "The same with controls.", _panel),
    "demo": Subcommand("", "A first graph, from simulated data.", _demo),
    "help": Subcommand("[SUBCOMMAND] [OPTION]", "This text, or what options mean.", _help),
}
SUBCOMMANDS = (*HOMES, *_OTHERS)


def subcommand(name: str) -> Subcommand:
    """One of SUBCOMMANDS. Those that are analyses come from their declaration."""
    if name in _OTHERS:
        return _OTHERS[name]
    declared = analysis_called(name)
    return Subcommand(declared.usage, declared.purpose, partial(_analyse, declared))
