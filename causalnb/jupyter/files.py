"""Names of files in magics: telling them from Python, and completing them."""

import glob
import os
import re
from difflib import get_close_matches
from pathlib import Path

_ENDING = re.compile(
    r"\.(csv|tsv|txt|tab|dat|list|xls[xmb]?|ods|parquet|h5|h5ad|loom|biom|qza|mtx|gct|sif|graphml"
    r"|shared|raw|pheno|json|rds|rda|causalnb|zip|gz|bz2|xz)$",
    re.IGNORECASE,
)
_WINDOWS_PATH = re.compile(
    r'(?=.*\\)(?:(?:[A-Za-z]:|\.{1,2}|~|\\)\\[^<>|?*":]*|[^<>|?*":]*\.[A-Za-z]\w{0,7})'
)
_BARE = re.compile(r"[\w./\\~:+-]+")


def as_python(literal: str) -> str:
    r"""A quoted text as Python must have it. In a Windows path, ``\n`` is no line break."""
    text = literal[1:-1]
    if _WINDOWS_PATH.fullmatch(text) and "\\" in text.replace("\\\\", ""):
        return repr(text)
    return literal


def found(text: str) -> str | None:
    """The path of the file that `text` names, with either kind of slash, if there is one."""
    spellings = text, text.replace("\\", "/")
    return next((each for each in spellings if os.path.isfile(os.path.expanduser(each))), None)


def is_meant_as_file(code: str) -> bool:
    """Whether text that is no Python to us was meant as the name of a file."""
    if re.search(r"""["'\[\]{}]""", code):
        return False
    if _ENDING.search(code) or (_BARE.fullmatch(code) and re.search(r"[/\\]", code)):
        return True
    return "." in code and bool(get_close_matches(code, names_here(), 1, 0.8))


def names_here() -> list[str]:
    """The data files in the working folder, each written as a magic takes it."""
    return [name for name in starting_with("") if not name.endswith("/")]


def starting_with(start: str) -> list[str]:
    """The folders and data files that `start` may become, in quotes where they need them."""
    quote = start[:1] if start[:1] in "\"'" else ""
    typed = start.removeprefix(quote)
    folder = typed[: max(typed.rfind("/"), typed.rfind("\\")) + 1]
    offers = []
    for each in sorted(glob.glob(f"{glob.escape(os.path.expanduser(typed))}*")):
        path, inside = folder + Path(each).name, os.path.isdir(each)
        mark = quote or '"' * (not _BARE.fullmatch(path))
        if inside or _ENDING.search(path):
            offers.append(f"{mark}{path}{'/' if inside else mark}")
    return offers
