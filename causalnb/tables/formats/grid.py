"""Cells as text, from a file or a worksheet, and which of their rows are data."""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.errors import InputError
from causalnb.runtime.memory import require_memory
from causalnb.tables.formats.limits import ADVICE
from causalnb.tables.formats.numbers import as_text, is_word

Row = tuple[int, list[str]]  # its line, from 1, and its cells

HEAD_ROWS = 100
_FOOT_ROWS = 30
_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|mean|average|median):?")
_SPREAD = re.compile(r"(?i)(sd|std|stdev|sem|min|max|n|count):?")  # alone, these may be names


class Plain(NamedTuple):
    """The columns whose head is plain numbers, which the parser converts itself; and their mark."""

    columns: np.ndarray
    mark: str  # empty for whole numbers


class Grid(NamedTuple):
    """Rows of one width, stored column after column: as text, but for the `plain` columns."""

    cells: pa.StringArray
    lines: np.ndarray
    numbers: np.ndarray  # column × row
    plain: Plain | None = None

    @classmethod
    def of(cls, rows: list[Row]) -> "Grid":
        columns = list(zip(*(row for _, row in rows), strict=True))
        cells, lines = pa.array(chain(*columns), pa.string()), np.array([k for k, _ in rows], int)
        return cls(cells, lines, np.zeros((len(columns), len(rows))))

    @property
    def text(self) -> np.ndarray:
        """The positions of the columns that are text."""
        return np.flatnonzero(~self.plain.columns) if self.plain else np.arange(len(self.numbers))

    def columns(self, first: int, count: int = 1) -> pa.StringArray:
        """Some columns of text, from the one at this position on."""
        start = self.text.searchsorted(first) if self.plain else first
        return self.cells.slice(start * len(self.lines), count * len(self.lines))

    def matches(self, column: int, pattern: str) -> np.ndarray:
        """Which rows have all of `pattern` in this column."""
        return np.asarray(pc.match_substring_regex(self.columns(column), rf"^\s*({pattern})\s*$"))

    def take(self, rows: np.ndarray, columns: Any = slice(None)) -> "Grid":
        """Some rows; and some columns, if all are text."""
        starts = np.arange(0, len(self.cells), max(1, len(self.lines)))[columns]
        cells = self.cells.take((starts[:, None] + rows).ravel())
        return Grid(cells, self.lines[rows], self.numbers[columns][:, rows], self.plain)

    def rows(self, which: np.ndarray) -> list[Row]:
        """Some rows as text, in which "0" stands for any number that was converted."""
        part = self.take(which)
        cells = np.where(np.isnan(part.numbers), "", "0").astype(object)
        cells[self.text] = np.asarray(part.cells).reshape(len(self.text), len(which))
        return list(zip(part.lines.tolist(), cells.T.tolist(), strict=True))


class Sheet(NamedTuple):
    """The first rows that are not empty, and a way to the rows of one width below a line."""

    head: list[Row]
    cut: Callable[..., tuple[Grid, list[Row]]]  # those rows, and the others
    separator: str | None = None  # None for a worksheet
    stores_points: bool = False  # it has numbers with points that were never text


def filled(cells: list[str]) -> list[int]:
    """The positions of the cells that hold something."""
    return [at for at, cell in enumerate(cells) if cell.strip()]


def all_rows(sheet: Sheet) -> list[Row]:
    """Every row that is not empty, whatever its width."""
    grid, others = sheet.cut(len(sheet.head[-1][1]) if sheet.head else 1, 0)
    require_memory(100 * len(grid.cells), "reading it", ADVICE)
    return sorted(row for row in grid.rows(np.arange(len(grid.lines))) + others if filled(row[1]))


def data_rows(
    sheet: Sheet, names: list[str], after: int, notes: list[str], plain: Plain | None = None
) -> Grid:
    """The rows below line `after`, without empty ones, comments, totals and footnotes."""
    width, qiime = len(names), names[0].lower() in ("#sampleid", "#sample id", "sample-id")
    grid, others = sheet.cut(width, after, plain)
    # Only a few rows need a look: the last, and those that start oddly.
    odd = grid.matches(0, rf"|#.*|{_SUMMARY.pattern}|\Q{names[0]}\E")
    odd[-max(2, min(_FOOT_ROWS, 30_000 // width)) :] = True
    suspects, usual = sorted(grid.rows(np.flatnonzero(odd)) + others), grid.lines[~odd]
    last_usual = usual.max(initial=0)
    kept: list[Row] = []
    footer: list[tuple[int, str, list[str]]] = []  # these are data only if data follow them
    empty, levels = set(), set()  # such a level as "Total" among kinds of surgery
    for line, cells in suspects:
        first = as_text(next((cell for cell in cells if cell.strip()), ""))
        may_end = line > last_usual and first not in levels
        if not first:
            empty.add(line)
        elif first in names[:2] and list(map(as_text, cells)) == names:
            notes.append(f"Skipped row {line}: it repeats the column names.")
        elif first.lower() == "#q2:types":
            qiime = True
        elif first[0] == "#" and is_word(first) and (qiime or _alone(cells, width)):
            continue
        elif may_end and _is_footer(first, cells, width, line - 1 in empty or bool(footer)):
            footer.append((line, first, cells))
        else:
            for at, label, row in (*footer, (line, first, cells)):
                levels.add(label)
                kept.append((at, _fitted(at, row, width, qiime)))
            footer.clear()
    for line, first, _ in footer:
        notes.append(f"Skipped row {line} ({first[:40]!r}): a summary or footnote, not a sample.")
    lines = np.sort(np.concatenate([usual, [line for line, _ in kept]]))
    if not len(lines):
        raise InputError("it has column names but no rows of data")
    if gaps := sum(lines[0] < line < lines[-1] and line - 1 not in empty for line in empty):
        notes.append(f"Skipped empty rows in {gaps:,} place(s) among the data.")
    return _on_lines(grid, lines, kept)


def _on_lines(grid: Grid, lines: np.ndarray, rows: list[Row]) -> Grid:
    """The rows on these lines: from the grid, or from `rows` if it lacks them."""
    held = np.isin(grid.lines, lines)
    if held.sum() == len(lines):
        return grid if held.all() else grid.take(np.flatnonzero(held))
    return Grid.of(sorted((dict(grid.rows(np.flatnonzero(held))) | dict(rows)).items()))


def _is_footer(first: str, cells: list[str], width: int, set_off: bool) -> bool:
    if _SUMMARY.fullmatch(first) or (set_off and _SPREAD.fullmatch(first)):
        return True
    is_prose = set_off or (" " in first and not first[-1].isdigit())
    return is_prose and is_word(first) and _alone(cells, width)


def _alone(cells: list[str], width: int) -> bool:
    return width > 1 and (len(cells) < width / 2 or len(filled(cells)) == 1)


def _fitted(line: int, cells: list[str], width: int, may_be_short: bool) -> list[str]:
    if not filled(cells[width:]) and (len(cells) >= width or may_be_short):
        return cells[:width] + [""] * (width - len(cells))
    cause = "a separator inside a value that is not quoted"
    if len(cells) < width:
        cause = "a value that is left out, or a file that was cut short"
    raise InputError(f"row {line} has {len(cells)} fields, the table {width}; look for {cause}")
