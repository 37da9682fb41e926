"""What a cell holds, and which mark a file's numbers use for decimals."""

import math
import re
from collections.abc import Callable
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.errors import InputError

# The kinds of cell. EMPTY is no value in any column; BLANK ("None", "-") is none among numbers, but
# a level among words; ERROR is a spreadsheet's #DIV/0!.
WORD, EMPTY, BLANK, ERROR = range(4)
# Numbers: 12; a CODE such as 007, which a number would not keep; 1.5; 1,5; 1.234; 1,234.
PLAIN, CODE, POINT, COMMA, POINT_OR_GROUP, COMMA_OR_GROUP = range(4, 10)
MARKED = {"": (PLAIN,), ".": (POINT, POINT_OR_GROUP), ",": (COMMA, COMMA_OR_GROUP)}

MISSING = {"", "NA", "<NA>", "N/A", "n/a", "NaN", "nan", "NULL", "null"}
_BLANK = {
    *("na", "n/a", "n.a.", "nan", "null", "none", "missing", "-", "--", "–", "—", ".", "?"),
    *("not applicable", "not collected", "not provided"),
}
# Spreadsheets translate their errors (#WERT!, #¡VALOR!), but keep the shape.
_ERROR = re.compile(r"#(?:N/?[ABDV]|[¡¿]?[^\W\d]+(?:/0)?[!?]|#{2,})|Err:5\d\d")
_TYPOGRAPHY = str.maketrans("−–－．，\u00a0\u202f\u2009’", "---.,   '")
_SPACED = re.compile(r"[+-]?\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?")
_NUMBER = re.compile(
    r"""[+-]?(?:
        (0\d+|\d{16,})
      | (\d+(?:[eE][+-]?\d+)?|(?i:inf|infinity))
      | [1-9]\d{0,2}(?:(\.)|(,))\d{3}
      | ((?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?)
      | ((?:\d+,\d*|,\d+)(?:[eE][+-]?\d+)?|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?)
    )""",
    re.VERBOSE,
)
_GROUPS = WORD, CODE, PLAIN, POINT_OR_GROUP, COMMA_OR_GROUP, POINT, COMMA  # of that pattern
_ACCOUNTING = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_SIMPLE = r"^-?\d+([.,]\d+)?([eE][+-]?\d+)?$"
_UNIT = re.compile(r"(.*\d)(\s*[%‰°]\w?|\s+[^\W\d][\w/²³%.]{0,11})")


def parse(cell: str) -> tuple[int, float]:
    """A cell's kind and value. The lone mark in 1.234 or 1,234 is read as a decimal mark."""
    text = cell.strip()
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    match = _NUMBER.fullmatch(text)
    if match is None and _SPACED.fullmatch(text):
        match = _NUMBER.fullmatch(text := re.sub("[ ']", "", text))
    if match is not None:
        kind = _GROUPS[match.lastindex or 0]
        if kind == POINT:
            return kind, float(text.replace(",", ""))
        if kind == COMMA:
            text = text.replace(".", "")
        return kind, float(text.replace(",", "."))
    if (owed := _ACCOUNTING.fullmatch(text)) and is_number(size := owed[1] or owed[2]):
        return parse(f"-{size}")
    if text in MISSING:
        return EMPTY, math.nan
    if _ERROR.fullmatch(text):
        return ERROR, math.nan
    return BLANK if text.lower() in _BLANK else WORD, math.nan


def is_number(cell: str) -> bool:
    return parse(cell)[0] >= PLAIN


def is_word(cell: str) -> bool:
    return parse(cell)[0] == WORD


def as_text(cell: str) -> str:
    """A cell as a label. What looks the same is the same level, or the same ID."""
    return (cell if cell.isascii() else normalize("NFC", cell).replace("\u00a0", " ")).strip()


def parse_all(cells: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """`parse` for an array: Arrow converts the simple numbers, and each other text is seen once."""
    _, offsets, content = cells.buffers()
    ends = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    text = np.append(np.frombuffer(content, np.uint8)[ends[0] : ends[-1]], np.uint8(0))
    ends = ends - ends[0]
    length, first, last = np.diff(ends), text.take(ends[:-1]), text.take(ends[1:] - 1)
    kinds = np.full(len(cells), PLAIN, np.int8)
    for mark, kind in ((".", POINT), (",", COMMA)):
        if (text == ord(mark)).any():
            kinds[np.asarray(pc.match_substring(cells, mark))] = kind
    marked = kinds > PLAIN
    code = ~marked & (length > 1) & ((first == ord("0")) | (length > 15))
    simple = _is_digit(last) & (_is_digit(first) | (first == ord("-"))) & (length > 0) & ~code
    text[text == ord(",")] = ord(".")

    def converted() -> np.ndarray:
        parts = (np.packbits(simple, bitorder="little"), ends, text)
        numbers = pa.Array.from_buffers(pa.string(), len(cells), list(map(pa.py_buffer, parts)))
        return np.array(numbers.cast(pa.float64()))

    try:
        values = converted()
    except pa.ArrowInvalid:  # dates and the like also start and end with a digit
        simple &= np.asarray(pc.match_substring_regex(cells, _SIMPLE))
        values = converted()
    if marked.any():
        size, three_digits = np.abs(values), text.take(ends[1:] - 4, mode="clip") == ord(".")
        three_digits &= marked & (size >= 1) & (size < 1000) & _is_digit(text.take(ends[1:] - 2))
        three_digits &= length - (values < 0) - (size >= 10) - (size >= 100) == len("1.234")
        kinds[three_digits] += POINT_OR_GROUP - POINT
    if not simple.all():
        rest = cells.filter(~simple).dictionary_encode()
        parsed = np.array([parse(cell) for cell in rest.dictionary.to_pylist()])
        kinds[~simple], values[~simple] = parsed[np.asarray(rest.indices)].T
    return kinds, values


def _is_digit(characters: np.ndarray) -> np.ndarray:
    return np.asarray(characters - np.uint8(ord("0")) < 10)


def without_unit(cells: np.ndarray) -> tuple[list[str], str] | None:
    """The numbers and the unit, if every filled cell is a number with one and the same unit."""
    bare, units = [], set()
    for cell in cells:
        match = _UNIT.fullmatch(cell)
        if match and is_number(match[1]):
            units.add(match[2].strip())
        elif parse(cell)[0] not in (EMPTY, BLANK, ERROR):
            return None
        bare.append(match[1] if match else cell)
    return (bare, units.pop()) if len(units) == 1 else None


def _among_counts(kinds: np.ndarray, values: np.ndarray, lone: int) -> bool:
    """Whether several numbers like 1,234 share columns with whole numbers that stop at 999."""
    if (marked := kinds == lone).sum() < 4:
        return False
    whole = np.where((kinds == PLAIN) & marked.any(axis=0) & (values != 0), np.abs(values), np.nan)
    # Estimated counts such as 21.001 stand beside 21 and 30; 21,001 would not.
    beside = [(np.roll(whole, 1, axis) / values)[marked] for axis in (0, 1)]
    apart = [np.abs(np.log2(np.abs(ratios[~np.isnan(ratios)]))) for ratios in beside]
    if any(len(each) >= 5 and np.median(each) < 1 for each in apart):
        return False
    return bool((whole > 0).sum() >= 5 and np.nanmax(whole) < 1000)


def settle_marks(
    kinds: np.ndarray, values: np.ndarray, decimal: Any, separator: Any, where: Callable[..., str]
) -> bool:
    """Turn 1.234 and 1,234 in `values` into 1234 where the mark groups thousands.

    A column's other numbers decide, then the file's. Returns whether decimal commas were read.
    """
    point, comma = (kinds == POINT).any(axis=0), (kinds == COMMA).any(axis=0)
    lone_point = (kinds == POINT_OR_GROUP).any(axis=0)
    lone_comma = (kinds == COMMA_OR_GROUP).any(axis=0)

    def refuse(columns: np.ndarray, suspects: tuple[int, ...], why: str) -> None:
        for column in np.flatnonzero(columns)[:1]:
            raise InputError(
                f"{where(np.isin(kinds[:, column], suspects).argmax(), column)}: {why}"
            )

    rarer = COMMA if (kinds == COMMA).sum() <= (kinds == POINT).sum() else POINT
    refuse(point & comma, (rarer,), "the column mixes decimal points and commas; use one of them")
    if decimal is not None:
        other = (comma, (COMMA,)) if decimal == "." else (point, (POINT,))
        refuse(*other, f"that is no number with decimal={decimal!r}")
        by_comma = np.full(len(point), decimal == ",")
    elif point.any() != comma.any():
        by_comma = np.full(len(point), comma.any())
    else:
        by_comma = comma
        # Where commas part the fields, they are not the decimal mark; semicolons hint they are.
        commas_group = separator == "," or _among_counts(kinds, values, COMMA_OR_GROUP)
        points_may = separator == ";" or _among_counts(kinds, values, POINT_OR_GROUP)
        doubtful = lone_comma & (comma.any() or not commas_group)
        doubtful |= lone_point & (comma.any() or (points_may and separator != ","))
        why = 'its mark could set off decimals or thousands; tell cn.read_table decimal="." or ","'
        refuse(doubtful & ~point & ~comma, (POINT_OR_GROUP, COMMA_OR_GROUP), why)
    grouped = kinds == np.where(by_comma, POINT_OR_GROUP, COMMA_OR_GROUP)
    values[grouped] = np.round(values[grouped] * 1000)
    return bool((by_comma & (comma | lone_comma)).any())
