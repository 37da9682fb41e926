"""Tab completion of subcommands, options, their choices, variables, files and blocks."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import causalnb
from causalnb.analyses import HOMES, Analysis, analysis_called
from causalnb.errors import InputError
from causalnb.jupyter import files
from causalnb.jupyter.calls import keywords
from causalnb.jupyter.cell import block_names, is_known
from causalnb.jupyter.panels import PANELS
from causalnb.jupyter.parse import statements
from causalnb.jupyter.subcommands import SUBCOMMANDS

_MAGIC = re.compile(r"\s*(?:[\w.]+\s*=\s*)?%(%?)causal\b(.*)")
# The word being typed, unless it is inside an expression: that is for Python's own completion.
_FRAGMENT = re.compile(r"""((?:[^"']|"[^"]*"|'[^']*')*[\s=,]|)("[^"]*|'[^']*|[\w./\\~:+-]*)""")
_NAME = re.compile(r"(.*?)(\w*)")
Found = tuple[str, list[str]]


def completions(text: str, variables: Mapping[str, Any], after: str = "") -> Found:
    """The fragment at the end of a cell's `text`, and what it may become. `after` is the rest."""
    *above, line = text.lstrip().split("\n")
    first = _MAGIC.fullmatch(above[0]) if above else None
    in_body = bool(first and first[1])
    typed = (_NAME if in_body and _states(line) else _FRAGMENT).fullmatch(line)
    if typed is None or sum(map(typed[1].count, "([{")) > sum(map(typed[1].count, ")]}")):
        return "", []
    before, fragment = typed.groups()
    if first and in_body:
        others = above[1:] + after.split("\n")[1:]
        offered = _in_body(first[2].split(), others, before, fragment, variables)
    elif magic := _MAGIC.fullmatch(before):
        offered = _in_line(magic[2], bool(magic[1]), fragment, variables)
    else:
        return "", []
    offered = [word for word in offered if word.removeprefix('"').startswith(fragment.lstrip('"'))]
    if fragment[:1] in ('"', "'"):  # the editor may have closed the quote already
        closed = fragment[0] * after.startswith(fragment[0])
        offered = [word.removesuffix(closed) for word in offered if word[0] == fragment[0]]
    return fragment, list(dict.fromkeys(offered))


def _in_line(before: str, cell: bool, fragment: str, variables: Mapping[str, Any]) -> list[str]:
    words = before.split()
    if not words:
        return [*HOMES, "to="] if cell else list(SUBCOMMANDS)
    if words[0] == "help":
        named = [word for word in words[1:] if word in HOMES]
        every = [k for name in named or HOMES for k in keywords(analysis_called(name).function)]
        return every if named else [*SUBCOMMANDS, *every, *keywords(causalnb.sweep)]
    if words == ["panel"]:
        return list(PANELS)
    if words in (["sweep"], ["panel", "sweep"]):
        return list(HOMES)
    declared = _analysis(words, cell)
    if key := re.search(r"(\w+)\s*=\s*$", before):
        return _values(declared, key[1], fragment, variables)
    names = keywords(declared.function) if declared else []
    names += keywords(causalnb.sweep) if "sweep" in words[:2] else []
    return [*_values(None, "", fragment, variables), *(f"{name}=" for name in names)]


def _in_body(
    words: list[str], others: list[str], before: str, fragment: str, variables: Mapping[str, Any]
) -> list[str]:
    declared = _analysis(words, cell=True)
    taken = keywords(declared.function) if declared else []
    blocks = []
    for line in (*(word for word in words if word not in HOMES), *others):
        with suppress(InputError):  # a line that is not finished
            blocks += block_names(statements(line), taken)
    if _states(before):
        return blocks
    if key := re.fullmatch(r"\s*(.+?)\s*=\s*", before):
        return _values(declared, key[1], fragment, variables)
    if before.strip():
        return []
    stating = ["roots: ", "tiers: "] * ("knowledge" in taken)
    data = _values(None, "", fragment, variables)
    return [*blocks, *data, *stating, *(f"{name} = " for name in taken)]


def _states(line: str) -> bool:
    with suppress(InputError):
        return is_known(line.strip())
    return False


def _analysis(words: list[str], cell: bool) -> Analysis | None:
    name = next((word for word in words[:3] if word in HOMES), "blocks" if cell else None)
    return None if name is None else analysis_called(name)


def _values(
    declared: Analysis | None, key: str, fragment: str, variables: Mapping[str, Any]
) -> list[str]:
    """The choices of an option that has them; otherwise whatever may hold data."""
    options = [option for option in declared.options if option.name == key] if declared else []
    if options:
        return [choice for option in options for choice in option.choices]
    tables = [
        name
        for name, value in variables.items()
        if not name.startswith("_") and name != "Out" and _could_be_data(value)
    ]
    return [*sorted(tables), *files.starting_with(fragment)]


def _could_be_data(value: Any) -> bool:
    marks = ("shape", "blocks", "expression", "x", "edges", "__fspath__")
    held = (*dir(type(value)), *getattr(type(value), "__annotations__", ()))
    return isinstance(value, dict | str) or any(mark in held for mark in marks)
