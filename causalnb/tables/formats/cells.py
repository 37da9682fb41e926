"""From cells of text to a table with typed columns."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.errors import listing
from causalnb.runtime.memory import require_memory
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.tables.formats import numbers
from causalnb.tables.formats.grid import Grid, Plain, Sheet
from causalnb.tables.formats.limits import ADVICE
from causalnb.tables.formats.numbers import CODE, EMPTY, ERROR, MARKED, PLAIN, POINT, WORD

_CELLS_AT_ONCE = 200_000
_DATE_NAME = re.compile(r"^(date|dob)\b|^date_|[ _.]date$", re.I)


def plain_columns(
    sheet: Sheet, width: int, after: int, labels: set[int], decimal: Any
) -> Plain | None:
    """The columns that the head shows to be numbers with one clear decimal mark."""
    rows = [row for row in sheet.head if row[0] > after and len(row[1]) == width]
    if len(rows) < 10 or any(cells[0].startswith("#") for _, cells in rows):
        return None
    kinds = numbers.parse_all(Grid.of(rows).cells)[0].reshape(width, -1)
    points = np.isin(kinds, MARKED["."] if sheet.separator == "," else POINT).any()
    mark = "," if (kinds == numbers.COMMA).any() else "." if points else ""
    columns = np.asarray(np.isin(kinds, (EMPTY, PLAIN, *MARKED[mark])).all(axis=1))
    columns[[*labels, *range(min(2, width))]] = False  # IDs may turn odd further down
    return Plain(columns, mark) if columns.any() and decimal in (None, mark) else None


def to_frame(
    sheet: Sheet, grid: Grid, names: list[str], labels: set[int], decimal: Any, notes: list[str]
) -> pd.DataFrame:
    """The table as it is stored, with numbers as numbers, and text in the columns `labels`."""
    values, text = grid.numbers.T, grid.text
    mark = grid.plain.mark if grid.plain else ""
    kinds = np.full(shape := values.shape, MARKED[mark][0], np.int8, "F")

    def parse(some: np.ndarray) -> None:
        parsed = numbers.parse_all(grid.columns(some[0], len(some)))
        kinds.T[some], values.T[some] = (each.reshape(len(some), -1) for each in parsed)

    kinds[:, list(labels)] = EMPTY
    pieces = [text[slice(*span)] for span in spans(len(text), max(1, _CELLS_AT_ONCE // shape[0]))]
    run_tasks(parse, [some for some in pieces if not labels.issuperset(some)], local=True)
    declared = next((row for _, row in sheet.head[:5] if row[0].lower() == "#q2:types"), [])
    categories = {at for at, kind in enumerate(declared) if kind == "categorical"} - labels
    labels = labels | {at for at in range(min(2, shape[1])) if _are_numbered_ids(grid, at)}
    # Columns of numbers and gaps need no second look.
    odd = np.flatnonzero((((kinds < PLAIN) & (kinds != EMPTY)) | (kinds == CODE)).any(axis=0))
    require_memory(80 * shape[0] * len(odd), "reading its text", ADVICE)
    errors, words, strays = (kinds == ERROR).sum(axis=0), {}, {}
    for at in sorted({*odd.tolist(), *labels, *categories}):
        cells, kind = _text(grid.columns(at)), kinds[:, at]
        if at not in labels and (found := numbers.without_unit(cells)):
            kind[:], values[:, at] = numbers.parse_all(pa.array(found[0]))
            notes.append(f"Read column {names[at]!r} as numbers, without the unit {found[1]!r}.")
        wordy = (kind >= PLAIN).sum() <= (kind == WORD).sum()
        if at in labels:  # among IDs, NA is somebody's initials
            words[at] = np.where((cells == "") | (kind == ERROR), np.nan, cells)
        elif at in categories or kind.max() == CODE or wordy:
            column = np.where((kind == EMPTY) | (kind == ERROR), np.nan, cells)
            words[at] = pd.Categorical(column) if at in categories else _truths(column)
        elif (kind == WORD).any():
            strays[at] = cells
    kinds[:, list(words)] = EMPTY
    if sheet.stores_points:
        kinds[(kinds == POINT) | (kinds == numbers.POINT_OR_GROUP)] = PLAIN

    def place(row: int, column: int) -> str:
        return f"row {grid.lines[row]}, column {names[column]!r} (about {values[row, column]:g})"

    if numbers.settle_marks(kinds, values, decimal, sheet.separator, place):
        notes.append("Read commas in numbers as decimal marks.")
    for at, cells in strays.items():
        # Kept as it is: an analysis that uses this column refuses it, and the others can run.
        words[at] = np.where(stray := kinds[:, at] == WORD, cells, values[:, at])
        row, word = grid.lines[stray.argmax()], cells[stray.argmax()][:40]
        notes.append(f"Column {names[at]!r} holds numbers, but row {row} has {word!r}.")
    for at, name in enumerate(names):
        if _DATE_NAME.search(name) and at not in words and _are_serial_days(values[:, at]):
            days = pd.to_datetime(values[:, at], unit="D", origin="1899-12-30").round("s")
            words[at] = np.where(days.isna(), np.nan, days.astype(str).to_numpy(object))
            notes.append(f"Read the numbers in column {name!r} as a spreadsheet's dates.")
    if errors.any():
        where = listing(names[at] for at in np.flatnonzero(errors))
        notes.append(f"Read {errors.sum():,} spreadsheet error cell(s) as missing, in {where}.")
    return _assembled(values, words, names)


def _text(cells: pa.StringArray) -> np.ndarray:
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return np.asarray(pc.ascii_trim_whitespace(cells))
    return np.array([numbers.as_text(cell) for cell in cells.to_pylist()], object)


def _are_numbered_ids(grid: Grid, at: int) -> bool:
    """Whether a column is like litter and pup, in which 2.10 is not 2.1."""
    patterns = r"\d+\.[1-9]\d*", r"\d+\.\d", r"\d+\.\d+0"
    if not re.fullmatch(patterns[0], grid.columns(at)[0].as_py()):
        return False
    every, short, padded = (grid.matches(at, pattern) for pattern in patterns)
    distinct = pc.count_distinct(grid.columns(at)).as_py() if every.all() else 0
    return bool(short.any() and padded.any() and distinct == len(every) > 9)


def _are_serial_days(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return len(known) > 0 and bool(((known > 10_000) & (known < 60_000)).all())  # 1927 to 2064


def _truths(column: np.ndarray) -> Any:
    """A column of TRUE and false as booleans, and any other as it is."""
    levels = [level for level in pd.unique(column) if isinstance(level, str)]
    if not levels or not all(level.lower() in ("true", "false") for level in levels):
        return column
    truth = pd.Series(column).map({level: level.lower() == "true" for level in levels})
    return truth.astype("boolean" if truth.hasnans else bool).array


def _assembled(values: np.ndarray, words: dict[int, Any], names: list[str]) -> pd.DataFrame:
    """One block each of floats and integers, however wide the table is, and the other columns."""
    values[:, list(words)] = 0
    whole = (values[:20] == np.rint(values[:20])).all(axis=0)
    with np.errstate(invalid="ignore"):
        integers = (some := values if whole.all() else values[:, whole]).astype(np.int64)
    whole[whole] = exact = (integers == some).all(axis=0)
    frame = pd.DataFrame(integers if whole.all() else values, copy=False)
    if len(words) < whole.sum() < len(whole) or len(words) > 20:
        parts = frame.loc[:, ~whole], pd.DataFrame(integers[:, exact], None, np.flatnonzero(whole))
        frame = pd.concat([parts[0], parts[1].drop(columns=[*words]), pd.DataFrame(words)], axis=1)
        frame, words = frame.sort_index(axis=1), {}
    for at, column in words.items():  # which copies nothing, but is slow for many
        frame.isetitem(at, column)
    frame.columns = pd.Index(names)
    return frame
