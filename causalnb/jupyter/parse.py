"""The text of a magic: words, Python expressions and key=value options."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from causalnb.errors import InputError
from causalnb.jupyter.files import as_python

_STRING = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_PIECE = re.compile(rf"(?:\b[rR])?{_STRING}|#[^\n]*|[=!<>]=|\s+|.", re.DOTALL)
_ASSIGNMENT = re.compile(rf"(\w(?:[\w -]*?\w)?|{_STRING})\s*=(?!=)\s*(.*)", re.DOTALL)


class Quoted(str):
    """A name that was written in quotes, and so is surely meant as a block's."""


@dataclass(frozen=True)
class Command:
    """The source text of a magic's positional arguments and of its options."""

    arguments: list[str]
    options: dict[str, str]


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Strings, runs of spaces and single characters, and whether each is outside all brackets."""
    depth = 0
    for piece in _PIECE.findall(text):
        if piece in ('"', "'"):
            raise InputError(f"a quote is not closed in: {' '.join(text.split())}")
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if not piece.startswith("#"):
            yield as_python(piece) if piece[0] in "\"'" else piece, depth <= 0
    if depth:
        raise InputError(f"the brackets do not match in: {' '.join(text.split())}")


def words(line: str) -> list[str]:
    """Split at spaces and commas outside brackets and quotes; ``key = value`` stays one word."""
    found = [""]
    for piece, outside in _pieces(line):
        if outside and (piece.isspace() or piece == ","):
            if found[-1] and not found[-1].endswith("="):
                found.append("")
            continue
        if outside and piece == "=" and not found[-1] and len(found) > 1:
            found.pop()
        found[-1] += piece
    return [word for word in found if word]


def statements(cell: str) -> list[str]:
    """A cell's lines, less comments. A line goes on while a bracket is open."""
    found = [""]
    for piece, outside in _pieces(cell):
        if outside and piece.isspace() and "\n" in piece:
            found.append("")
        else:
            found[-1] += piece
    return [line.strip() for line in found if line.strip()]


def outline(text: str) -> str:
    """`text` without what stands in its brackets and quotes."""
    return "".join('""' if p[-1] in "\"'" else p for p, outside in _pieces(text) if outside)


def assignment(text: str) -> tuple[str, str] | None:
    """The two sides of ``name = expression``, if `text` is that."""
    match = _ASSIGNMENT.fullmatch(text)
    if match is None:
        return None
    return Quoted(match[1][1:-1]) if match[1][0] in "\"'" else match[1], match[2]


def command(parts: list[str]) -> Command:
    """Sort words into arguments and options."""
    arguments, options = [], {}
    for word in parts:
        if (sides := assignment(word)) is None:
            if word.startswith("--"):
                raise InputError(f"write options as key=value, not as {word}")
            if re.fullmatch(r"(roots|tiers):\w*|\w*(->|-/>|→)\w*", word):
                raise InputError(
                    f'on one line, state what is known in quotes: knowledge="… {word} …"'
                )
            arguments.append(word)
        elif sides[0] in options:
            raise InputError(f"{sides[0]} is given twice")
        else:
            options[sides[0]] = sides[1]
    return Command(arguments, options)


def block_name(code: str) -> str:
    """What to call the block that an expression gives: ``data["gut"]`` and ``data.gut`` are gut."""
    if match := re.fullmatch(rf"[\w.]+\[({_STRING})\]", code):
        return match[1][1:-1]
    if re.fullmatch(r"[\w.]+", code) and not code.endswith((".T", ".values")):
        return code.rpartition(".")[2]
    return code
