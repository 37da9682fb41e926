"""From a parsed magic to a call of the Python API."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from causalnb.analyses import COMMANDS, Analysis
from causalnb.errors import InputError, unknown
from causalnb.jupyter.parse import Command, block_name
from causalnb.options import Options, options_of


def keywords(function: Callable[..., Any]) -> list[str]:
    """Every name that `function` takes as key=value."""
    parameters = inspect.signature(function).parameters.values()
    names = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    return list(dict.fromkeys([*(options_of(function) or Options()).names, *names]))


class Scope:
    """The user's variables, and the defaults set with %config."""

    def __init__(
        self, notebook: dict[str, Any], local: Mapping[str, Any], defaults: Mapping[str, Any]
    ) -> None:
        self.notebook, self.defaults = notebook, defaults
        self.variables = {**notebook, **local}  # a copy: what a magic names stays its own

    def value(self, code: str) -> Any:
        """Evaluate an expression. The bare name of a file that exists is that path."""
        try:
            return eval(code, self.variables)
        except Exception as error:
            if os.path.isfile(code):
                return code
            if isinstance(error, NameError) and error.name:
                visible = [name for name in self.variables if not name.startswith("_")]
                raise unknown("variable", error.name, visible) from error
            raise InputError(f"{code}: {type(error).__name__}: {error}") from error

    def option(self, name: str, code: str, options: Options) -> Any:
        """An option's value. A bare choice is that word, even if a variable has its name."""
        choices = [choice for option in options if option.name == name for choice in option.choices]
        is_word = code.isidentifier() and code not in self.variables
        if code.casefold() in choices or (choices and is_word):
            return code
        naming = (
            "covariates",
            "subjects",
            "perturbed",
            *(o.name for o in options if o.kind is object),
        )
        if name in naming and code not in ("None", "False"):
            is_table = hasattr(self.variables.get(code), "shape")
            if is_word or (is_table and name not in naming[:2]):
                return code
        return self.value(code)

    def with_defaults(self, given: dict[str, Any], options: Options) -> dict[str, Any]:
        """`given`, plus those defaults that the analysis has a use for."""
        merged = dict(given)
        for name in ("seed", "n_jobs"):
            if self.defaults.get(name) is not None:
                merged.setdefault(name, self.defaults[name])
        for option in options:
            if option.name in self.defaults and option.name not in merged:
                value = self.defaults[option.name]
                settled = {read.name: held for read, held in options.applicable(merged)}
                if option.applies(settled) and (not option.choices or value in option.choices):
                    merged[option.name] = value
        return merged


def named_tables(parts: Command, scope: Scope, taken: list[str]) -> dict[str, Any]:
    """The blocks of a command: its arguments, and each key=table whose key is no option."""
    tables: dict[str, Any] = {}
    for code in parts.arguments:
        value = scope.value(code)
        value = value.blocks if isinstance(getattr(value, "blocks", None), dict) else value
        name = Path(value).name.partition(".")[0] if isinstance(value, str | Path) else None
        found = value if isinstance(value, Mapping) else {name or block_name(code): value}
        for key, table in found.items():
            if key in tables and (key == code or parts.arguments.count(code) > 1):
                raise InputError(f"the block {code} is given twice")
            tables[f"{key} of {code}" if key in tables else key] = table
    for name, code in parts.options.items():
        if name not in taken:
            tables[name] = _table_for(name, code, scope, taken)
    return tables


def _table_for(name: str, code: str, scope: Scope, taken: list[str]) -> Any:
    """What stands after a key that is no option: a table, or else the key is a typo."""
    mistyped = unknown("option", name, taken)
    try:
        value = scope.value(code)
    except InputError as error:
        raise (
            mistyped if "did you mean" in str(mistyped) and code.isidentifier() else error
        ) from None
    if getattr(value, "shape", ()) or (isinstance(value, str | Path) and os.path.isfile(value)):
        return value
    raise mistyped


def _by_input(declared: Analysis, tables: dict[str, Any], parts: Command) -> dict[str, Any]:
    """A table for each input. One that is called as an input is that; "tables" takes any extra."""
    kinds, names = [each.kind for each in declared.inputs], list(tables)
    if "tables" not in kinds or len(names) < len(kinds):
        return tables
    roles = [each.name for each in declared.inputs]
    free, spare = [name for name in names if name not in roles], len(names) - len(kinds)
    placed: dict[str, Any] = {}
    for role, kind in zip(roles, kinds, strict=True):
        own = [role] * (role in tables)
        count = 1 + spare * (kind == "tables") - len(own)
        own, free = own + free[:count], free[count:]
        name = block_name(parts.options[role]) if role in parts.options else " and ".join(own)
        name = name if name.isidentifier() and name not in placed else " and ".join(own)
        placed[name] = tables[own[0]] if len(own) == 1 else {key: tables[key] for key in own}
    return placed


def analysis_call(
    declared: Analysis, parts: Command, scope: Scope, extra: list[str] | None = None
) -> tuple[list[Any], dict[str, Any]]:
    """The positional and keyword arguments of an analysis. `extra` names further keywords."""
    taken, wanted = (
        [*keywords(declared.function), *(extra or [])],
        [i.name for i in declared.inputs],
    )
    given = {
        k: scope.option(k, v, declared.options) for k, v in parts.options.items() if k in taken
    }
    if declared.inputs[0].kind == "blocks":
        return [named_tables(parts, scope, taken)], given
    if "names" in taken:
        tables = _by_input(declared, named_tables(parts, scope, taken), parts)
        arguments, given = list(tables.values()), {"names": tuple(tables)} | given
    else:
        for name in parts.options:
            if name not in (*taken, *wanted):
                raise unknown("option", name, taken)
        codes = [*parts.arguments, *(parts.options[n] for n in wanted if n in parts.options)]
        arguments = [scope.value(code) for code in codes]
    if len(arguments) != len(wanted):
        raise InputError(
            f"write %causal {COMMANDS[declared.name]} {declared.usage} [key=value ...]; "
            f"{len(arguments)} table{' was' if len(arguments) == 1 else 's were'} given"
        )
    return arguments, given
