"""A call as values and as source text at once, so that the code shown is the call that ran."""

import ast
import builtins
import keyword
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_LINE = 88


@dataclass(frozen=True)
class Term:
    """A value, and an expression that gives it in the user's notebook."""

    code: str
    value: Any

    def then(self, suffix: str, value: Any) -> "Term":
        """This term followed by an attribute or subscript."""
        simple = ast.Name | ast.Attribute | ast.Subscript | ast.Call
        code = self.code.strip()
        bare = code.isidentifier() or isinstance(ast.parse(code, mode="eval").body, simple)
        return Term(f"{self.code}{suffix}" if bare else f"({self.code}){suffix}", value)


def literal(value: Any) -> Term:
    """A number, a string, or a list or dict of them."""
    return Term(repr(value), value)


def is_literal(value: Any) -> bool:
    if type(value) is dict:
        return all(map(is_literal, value.items()))
    if type(value) in (list, tuple):
        return all(map(is_literal, value))
    return type(value) in (str, int, bool, type(None)) or (
        type(value) is float and value - value == 0
    )


def nodes_of(code: str) -> list[ast.AST]:
    """The parts of some code; none if it is not Python, like the bare name of a file."""
    try:
        return list(ast.walk(ast.parse(code.strip())))
    except (SyntaxError, ValueError):
        return []


def names_in(code: str) -> list[str]:
    """The variables that some code reads."""
    names = (node for node in nodes_of(code) if isinstance(node, ast.Name))
    return list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Load)))


def mapping(terms: Mapping[str, Term]) -> Term:
    """A dict, with an entry a line."""
    lines = "".join(f"    {name!r}: {term.code},\n" for name, term in terms.items())
    return Term(f"{{\n{lines}}}", {name: term.value for name, term in terms.items()})


@dataclass(frozen=True)
class Call:
    """A call of one of causalnb's functions."""

    function: str
    arguments: Sequence[Term]
    keywords: Mapping[str, Term]

    def apply(self, function: Any) -> Any:
        """Call `function` with the values."""
        keywords = {name: term.value for name, term in self.keywords.items()}
        return function(*(term.value for term in self.arguments), **keywords)

    @property
    def terms_code(self) -> str:
        """The code of its terms, as they have it."""
        return "\n".join(term.code for term in (*self.arguments, *self.keywords.values()))

    @property
    def code(self) -> str:
        """The statement that assigns the call to `result`."""
        parts = [term.code for term in self.arguments]
        parts += [f"{name}={term.code}" for name, term in self.keywords.items()]
        line = f"result = cn.{self.function}({', '.join(parts)})"
        if len(line) <= _LINE and "\n" not in line:
            return line
        lines = "".join("    " + part.replace("\n", "\n    ") + ",\n" for part in parts)
        return f"result = cn.{self.function}(\n{lines})"


def free_name(wanted: str, namespace: Mapping[str, Any]) -> str:
    """A variable name like `wanted` that hides nothing."""
    letters = unicodedata.normalize("NFKC", wanted.lower())  # as Python reads a name
    stem = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in letters)
    stem = re.sub("_+", "_", stem).strip("_")
    stem = stem if stem.isidentifier() else f"table_{stem}".rstrip("_")
    taken = {*namespace, *keyword.kwlist, *dir(builtins), "cn", "result"}
    names = (stem if k == 1 else f"{stem}_{k}" for k in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
