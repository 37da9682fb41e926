"""Lines that would silently become a block, or nothing, though something else was meant."""

import ast
import keyword
import re
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher

from causalnb.errors import InputError
from causalnb.jupyter import files
from causalnb.jupyter.parse import Quoted, assignment, outline

STATEMENTS = {
    "roots": "roots: a, b",
    "tiers": "tiers: a < b, c",
    "required": "a -> b",
    "forbidden": "a -/> b",
}
ARROW = re.compile("->|-/>|→")
_ELSEWHERE = "is a step in Python, not a block; run it in a cell above"
# The options that take tables, and what else people call them. A slip in any other option's name
# shows by itself, since its value is no table.
_ALSO_CALLED = {
    "covariates": r"co_?(v|var|variate|variable)s?|con?founders?"
    r"|adjust(ed)?(_?for|ments?)?|control_?for",
    "subjects": r"subjs?|(subject|patient)_?ids?",
}
_OF_LABELS = ("index", "columns", "shape", "obs_names", "var_names")


def slip(line: str, remedy: str) -> InputError:
    """The error for one line."""
    return InputError(f"`{line if len(line) <= 60 else f'{line[:59]}…'}` {remedy}")


def check_block_name(name: str, taken: Collection[str]) -> None:
    """Refuse a block that is called almost as an option is, unless its name is in quotes."""
    for option, others in _ALSO_CALLED.items():
        near = SequenceMatcher(None, name.casefold(), option).ratio() > 0.81
        meant = near or re.fullmatch(others, name.casefold().replace(" ", "_"))
        if meant and option in taken and not isinstance(name, Quoted):
            raise InputError(
                f"{name} is no option, and would become a block; did you mean {option!r}? "
                f'For a block of that name, write "{name}" in quotes'
            )


def check_line(line: str, taken: Collection[str], blocks: Collection[str]) -> None:
    """Refuse a line whose form shows a slip. `blocks` are the names of the cell's blocks."""
    shape = outline(line)
    if files.found(line):
        return
    if stated := re.fullmatch(r"knowledge\s*[:=]\s*(.*(->|-/>|:).*)", shape):
        raise slip(line, f"needs no first word; write {stated[1]}")
    if (sides := assignment(line)) is not None:
        _check_assignment(line, *sides, taken, blocks)
    elif labelled := re.fullmatch(r"(\w[\w ]+?)\s*:(?![\\/])\s*(.*)", line, re.DOTALL):
        word = labelled[1].casefold()
        if statement := _statement_like(word):
            if word not in ("roots", "tiers"):
                raise slip(line, f"is not understood; write {STATEMENTS[statement]}")
        elif keyword.iskeyword(word.split()[0]):
            raise slip(line, _ELSEWHERE)
        elif not ARROW.search(shape):
            raise slip(line, f"has a colon for an equals sign; write {labelled[1]} = {labelled[2]}")
    elif re.search(r"<-|←|[-=~]-+>|=>|-\s+>|<[-=]*>", shape):
        raise slip(line, "has no arrow that is understood; write cause -> effect")
    elif ARROW.search(shape) or files.is_meant_as_file(line):
        return
    elif line[0] in "%!" or keyword.iskeyword(re.split(r"\W", line)[0]) or _is_statement(line):
        raise slip(line, _ELSEWHERE)
    elif tiers := re.fullmatch(r"tiers?\s+(.*)", line, re.IGNORECASE):
        raise slip(line, f"lacks a sign; write tiers: {tiers[1]}")
    elif re.fullmatch(r"[\w\s,]+(<[\w\s,]+)+", shape):
        raise slip(line, f"lacks its first word; write tiers: {line}")
    elif "==" in shape:
        raise slip(line, "has two equals signs; write one")
    elif re.fullmatch(r"[\w\s,]+([<>~—–-]+[\w\s,]+)+", shape):
        raise slip(line, "has no arrow that is understood; write cause -> effect")
    elif spaced := re.fullmatch(r"(\w+)[\s,]+(\w[\w\s,.]*)", shape):
        if _statement_like(spaced[1]) in ("roots", "tiers") or spaced[1] in taken:
            mark = " =" if spaced[1] in taken else ":"
            raise slip(line, f"lacks a sign; write {spaced[1]}{mark} {spaced[2]}")
        raise slip(line, "has several names; write one block on each line")


def _check_assignment(
    line: str, name: str, code: str, taken: Collection[str], blocks: Collection[str]
) -> None:
    if not code:
        raise slip(line, "has nothing after the equals sign")
    if code.startswith(">"):
        raise slip(line, "has no arrow that is understood; write cause -> effect")
    if keyword.iskeyword(name.partition(" ")[0]) and " " in name:
        raise slip(line, _ELSEWHERE)
    if re.search(r"[\w\])\"']\s+\w+\s*=(?!=)", outline(code)) and not files.found(code):
        raise slip(line, "sets several things; write one on each line")
    statement = None if name in taken or isinstance(name, Quoted) else _statement_like(name)
    # A botanist's block may well be called root, so it takes names on the right to make a slip.
    named = re.findall(r"\w+", code)
    of_names = bool(named) and set(named) <= {*blocks} - {name}
    of_names |= name.casefold() in STATEMENTS and bool(
        re.fullmatch(r"""[\[(]?[\w\s,"']+[\])]?""", code)
    )
    if statement and (of_names or ARROW.search(code) or "<" in outline(code)):
        fixed = re.sub(r"""["'\[\]()]""", "", code)
        form = f"{statement}: {fixed}" if statement in ("roots", "tiers") else STATEMENTS[statement]
        raise slip(line, f"would become a block; write {form}")


def _statement_like(word: str) -> str | None:
    near = (k for k in STATEMENTS if SequenceMatcher(None, word.casefold(), k).ratio() >= 0.8)
    return next(near, None)


def _is_statement(line: str) -> bool:
    try:
        return [type(each) for each in ast.parse(line).body] != [ast.Expr]
    except SyntaxError:
        return False


def check_working_tables(lines: Mapping[str, str], blocks: Collection[str]) -> None:
    """Refuse a block that other lines take their values from, unless its name is in quotes.

    `lines` has the code of each block and option by name, and `blocks` the cell's own tables.
    """
    plain = {name for name in blocks if not isinstance(name, Quoted)}
    for user, code in lines.items():
        for name in sorted(plain.intersection(_values_used(code)) - {user}):
            raise InputError(
                f"{name} would become a block, though {user} is made from it. If it is only a "
                f"working table, call it _{name} or make it in a cell above; if it is a block "
                f'too, write "{name}" = …'
            )


def _values_used(code: str) -> Iterator[str]:
    """The variables in an expression, but for those of which it takes only labels or the size."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError:  # a file's name
        return
    harmless = [n.value for n in nodes if isinstance(n, ast.Attribute) and n.attr in _OF_LABELS]
    harmless += [
        argument
        for n in nodes
        if isinstance(n, ast.Call) and ast.unparse(n.func) == "len"
        for argument in n.args
    ]
    if not files.found(code):
        yield from (n.id for n in nodes if isinstance(n, ast.Name) and n not in harmless)
