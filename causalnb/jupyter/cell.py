"""The cell form: tables and options line by line, and what is known."""

import re
from contextlib import suppress
from typing import Any

from causalnb.analyses import Analysis
from causalnb.errors import InputError
from causalnb.jupyter import files
from causalnb.jupyter.calls import blocks_in, keywords, table_for
from causalnb.jupyter.parse import Command, assignment, block_name, outline, statements
from causalnb.jupyter.scope import Scope
from causalnb.jupyter.slips import ARROW, check_line, check_working_tables, slip
from causalnb.tables.naming import stem


def is_known(line: str) -> bool:
    """Whether a line states what is known, and is no block or option."""
    stated = ARROW.search(outline(line)) or re.match(r"(roots|tiers)\s*:", line, re.IGNORECASE)
    return assignment(line) is None and bool(stated)


def block_names(lines: list[str], taken: list[str]) -> list[str]:
    """What these lines call their blocks, without running them."""
    names = []
    for line in lines:
        if sides := assignment(line):
            names.append(sides[0])
        elif not is_known(line):
            path = line.strip("\"'")
            names.append(stem(path) if files.found(path) else block_name(line))
    return [name for name in names if name not in (*taken, "to") and not name.startswith("_")]


def with_cell(declared: Analysis, parts: Command, cell: str, scope: Scope) -> Command:
    """The first line's command, extended by the cell's. Later lines can use earlier names."""
    arguments, options = list(parts.arguments), dict(parts.options)
    taken, lines = [*keywords(declared.function), "to"], statements(cell)
    blocks = block_names([*arguments, *(f"{k}={v}" for k, v in options.items()), *lines], taken)
    for code in filter(re.compile(r"[\w.]+").fullmatch, (*arguments, *lines)):
        with suppress(InputError):  # which comes again in its turn
            held = blocks_in(scope.value(code))
            blocks += map(str, held) if isinstance(held, dict) else ()
    for line in lines:
        check_line(line, taken, blocks)
    inputs = [each.name for each in declared.inputs]
    codes: dict[str, str] = {}
    own: dict[str, Any] = {}
    for line in (line for line in lines if not is_known(line)):
        if (sides := assignment(line)) is None:
            codes[line] = line
            arguments += [line] * (line not in own)
            continue
        name, code = sides
        if name.startswith("_"):  # a working value
            scope.variables[name] = scope.value(code)
            continue
        if name in options:
            hint = f"; to work on a table in steps, call it _{name}" * (name not in taken)
            raise InputError(f"{name} is given twice{hint}")
        options[name] = codes[name] = code
        if name not in taken and name.isidentifier():
            own[name] = scope.value(code) if name in inputs else table_for(name, code, scope, taken)
            scope.variables[name], options[name] = own[name], name
    check_working_tables(codes, [name for name in own if name not in inputs])
    if known := [line for line in lines if is_known(line)]:
        if "knowledge" not in taken:
            raise slip(known[0], f"cannot be used: {declared.name} takes no known arrows")
        if "knowledge" in options:
            raise InputError("state what is known in lines or with knowledge=, not both")
        options["knowledge"] = repr("\n".join(known))
    return Command(arguments, options)
