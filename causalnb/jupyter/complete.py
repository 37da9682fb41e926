"""Tab completion of subcommands, options, their choices and variables."""

import re
from collections.abc import Mapping
from typing import Any

import causalnb
from causalnb.analyses import HOMES, analysis_called
from causalnb.jupyter.calls import keywords
from causalnb.jupyter.subcommands import PANELS, SUBCOMMANDS

_MAGIC = re.compile(r"\s*(?:[\w.]+\s*=\s*)?%%?causal\s+(.*)")


def completions(line: str, variables: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The fragment before the cursor at the end of `line`, and what it may become."""
    if (match := _MAGIC.fullmatch(line)) is None:
        return "", []
    *before, last = re.split(r"\s+", match[1])
    key, _, fragment = last.rpartition("=")
    if not re.fullmatch(r"\w*", fragment):  # inside an expression: Python's own completion
        return "", []
    offered = _offers(before, key, variables)
    return fragment, [word for word in offered if word.startswith(fragment)]


def _offers(before: list[str], key: str, variables: Mapping[str, Any]) -> list[str]:
    if before in ([], ["help"]):
        return list(SUBCOMMANDS)
    if before == ["panel"]:
        return list(PANELS)
    if before in (["sweep"], ["panel", "sweep"]):
        return list(HOMES)
    analysis = next((analysis_called(word) for word in before[:3] if word in HOMES), None)
    if key:
        options = [o for o in analysis.options if o.name == key] if analysis else []
        return list(dict.fromkeys(choice for option in options for choice in option.choices))
    names = keywords(analysis.function) if analysis else []
    names += keywords(causalnb.sweep) if "sweep" in before[:2] else []
    tables = [
        name
        for name, value in variables.items()
        if not name.startswith("_") and name != "Out" and _could_be_data(value)
    ]
    return [*sorted(tables), *(f"{name}=" for name in dict.fromkeys(names))]


def _could_be_data(value: Any) -> bool:
    marks = ("shape", "blocks", "expression", "x", "edges", "__fspath__")
    held = (*dir(type(value)), *getattr(type(value), "__annotations__", ()))
    return isinstance(value, dict | str) or any(mark in held for mark in marks)
