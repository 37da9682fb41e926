"""From a parsed magic to a call of the Python API."""

import inspect
import os
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from typing import Any

from causalnb.analyses import COMMANDS, Analysis
from causalnb.errors import InputError, unknown
from causalnb.jupyter import files
from causalnb.jupyter.parse import Command, block_name
from causalnb.jupyter.scope import Scope
from causalnb.jupyter.slips import STATEMENTS, check_block_name, slip
from causalnb.options import Options, options_of
from causalnb.tables.choice import Table
from causalnb.tables.naming import stem


def keywords(function: Callable[..., Any]) -> list[str]:
    """Every name that `function` takes as key=value."""
    parameters = inspect.signature(function).parameters.values()
    names = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    return list(dict.fromkeys([*(options_of(function) or Options()).names, *names]))


def is_table(value: Any) -> bool:
    """Whether a value holds data, or is the path of a file that may."""
    if isinstance(value, str):
        return bool(files.found(value)) or files.is_meant_as_file(value)
    return bool(getattr(value, "shape", ())) or isinstance(value, os.PathLike | Table)


def blocks_in(value: Any) -> Any:
    """The dict of blocks of a data set that has one; anything else as it is."""
    return value.blocks if isinstance(getattr(value, "blocks", None), dict) else value


def named_tables(
    parts: Command, scope: Scope, taken: list[str], inputs: Collection[str] = ()
) -> dict[str, Any]:
    """The blocks of a command: its arguments, and each key=table whose key is no option."""
    tables: dict[str, Any] = {}
    for code in parts.arguments:
        value = blocks_in(scope.value(code))
        if not (is_table(value) or isinstance(value, Mapping | list | str)):
            raise slip(code, f"gives {_kind(value)}, not a table")
        name = stem(value) if isinstance(value, str | os.PathLike) else None
        found = value if isinstance(value, Mapping) else {name or block_name(code): value}
        for key, table in found.items():
            if key in tables and (key == code or parts.arguments.count(code) > 1):
                raise InputError(f"the block {code} is given twice")
            tables[f"{key} of {code}" if key in tables else key] = table
    for name, code in parts.options.items():
        if name in STATEMENTS and code in (*tables, *parts.options) and code != name:
            raise InputError(f'{name} is no option; write knowledge="{STATEMENTS[name]}"')
        if name not in taken:
            table = scope.value(code) if name in inputs else table_for(name, code, scope, taken)
            for twin in (key for key, other in tables.items() if other is table):
                raise InputError(f"the blocks {twin} and {name} would be one and the same table")
            tables[str(name)] = table
    return tables


def table_for(name: str, code: str, scope: Scope, taken: list[str]) -> Any:
    """What stands after a key that is no option: a table, or else the key is a slip."""
    check_block_name(name, taken)
    mistyped = unknown("option", name, taken)
    near = bool(get_close_matches(name.casefold(), taken, 1, 0.7))
    try:
        value = scope.value(code)
    except InputError as error:
        raise (mistyped if near and code.isidentifier() else error) from None
    if is_table(value):
        return value
    if near:
        raise mistyped
    raise InputError(
        f"{name} is {_kind(value)}, so neither a block nor an option ({', '.join(taken[:3])}, …); "
        f"in %%causal, a working value has a name such as _{name}"
    )


def _kind(value: Any) -> str:
    words = {type(None): "nothing", int: "a number", float: "a number", str: "a text"}
    return words.get(type(value), f"a {type(value).__name__}")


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
        tables = _by_input(declared, named_tables(parts, scope, taken, wanted), parts)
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
