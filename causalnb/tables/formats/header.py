"""Finding the column names among the first rows: below titles, above units."""

import re
from collections import Counter
from itertools import pairwise

from causalnb.errors import InputError
from causalnb.tables.formats.grid import Row, filled
from causalnb.tables.formats.numbers import as_text, is_number, is_word, parse
from causalnb.tables.identifiers import LIST_HEADING, names_labels

_MOST_COLUMNS = 200  # enough to tell names from values
_MOST_TITLES = 30
_NO_SAMPLE = re.compile(r"units?|einheit|unités?|label|class|group|type|text|[#(\[]\D.*", re.I)


def find_header(head: list[Row], header: bool | None, notes: list[str]) -> tuple[list[str], int]:
    """The names of the columns, and the line after which the data start."""
    if not head:
        raise InputError("it is empty")
    shape = _Shape([cells for _, cells in head[len(head) // 2 :]])
    at, named = _locate(head, shape)
    line, cells = head[at]
    if skipped := [row for _, row in head[:at] if not as_text(row[0]).startswith("#")]:
        first = as_text(skipped[0][filled(skipped[0])[0]])[:40]
        notes.append(f"Skipped {len(skipped)} row(s) above the table, starting with {first!r}.")
    if not (named if header is None else header):
        notes.append("No row of column names was found, so the columns are V1, V2 and so on.")
        return [f"V{k + 1}" for k in range(shape.width)], line - 1
    names = [as_text(" ".join(cell.split())) for cell in shape.aligned(cells)]
    for below, row in head[at + 1 : at + 3]:
        if not shape.is_units(row):
            break
        line = below
        notes.append(f"Skipped row {line}: it has units or labels where the others have numbers.")
    return names, line


class _Shape:
    """What rows of data look like in this table."""

    def __init__(self, body: list[list[str]]) -> None:
        self.width = Counter(map(len, body)).most_common(1)[0][0]
        self.body = body = [row for row in body if len(row) == self.width]
        self.used = sorted({at for row in body for at in filled(row[:_MOST_COLUMNS])})
        self.numeric = [
            at
            for at in self.used
            if sum(is_number(row[at]) for row in body) > sum(is_word(row[at]) for row in body)
        ]
        self.ends_filled = any(as_text(row[-1]) for row in body)

    def aligned(self, cells: list[str]) -> list[str]:
        """The cells over their columns. R leaves out the name of the first column."""
        if len(cells) == self.width - 1 and (self.ends_filled or not as_text(cells[-1])):
            return ["", *cells]
        if not filled(cells[self.width :]):
            cells = cells[: self.width]
        return cells + [""] * (self.width - len(cells))

    def coverage(self, cells: list[str]) -> float:
        """The share of the columns that these cells would give a name of their own."""
        cells = self.aligned(cells)
        names = {as_text(cells[at]) for at in self.used} - {""}
        corner = bool(self.used and len(names) > 1 and not as_text(cells[self.used[0]]))
        return (len(names) + corner) / max(1, len(self.used))

    def fill(self, cells: list[str]) -> float:
        cells = self.aligned(cells)
        return sum(bool(as_text(cells[at])) for at in self.used) / max(1, len(self.used))

    def tally(self, cells: list[str]) -> tuple[int, int]:
        """How many numbers and how many words stand in the columns of numbers."""
        picked = [cells[at] for at in self.numeric if at < len(cells)]
        return sum(map(is_number, picked)), sum(map(is_word, picked))

    def is_units(self, cells: list[str]) -> bool:
        numbers, words = self.tally(cells)
        if numbers or len(cells) <= self.used[0] or not self.numeric:
            return False
        if any(as_text(cell).startswith(("<", ">", "#q2:")) for cell in cells):
            return False  # values beyond what the assay measures, or QIIME's column types
        first = as_text(cells[self.used[0]])
        if self.used[0] in self.numeric:
            dashes = len(self.used) > 1 and {as_text(cells[k]) for k in filled(cells)} == {"-"}
            return words > 1 or dashes or (words == 1 and first[:1] in "([")
        # A sample without a single number still has an ID.
        return first in ("", "-") or (words > 0 and bool(_NO_SAMPLE.fullmatch(first)))

    def names_by_number(self, cells: list[str]) -> bool:
        """Whether a first row of numbers is names, such as wavelengths, and not a sample."""
        cells = self.aligned(cells)
        corner = as_text(cells[self.used[0]])
        if (not corner and len(self.used) > 1) or names_labels(corner) or self.tally(cells)[1]:
            return True
        if corner.lower() in ("name", "names", "site", "species"):
            return True
        if cells == ["0", "1"]:  # as pandas names two columns
            return any(parse(cell)[1] % 1 > 0 for row in self.body for cell in row)
        return self._counts_up(cells) and not all(map(self._counts_up, self.body))

    def _counts_up(self, cells: list[str]) -> bool:
        values = [parse(cells[k])[1] for k in self.numeric]
        steps = {round(b - a, 6) for a, b in pairwise(values)}
        rising = len(values) > 2 and all(step > 0 for step in steps)
        return rising and (len(steps) == 1 or len(values) > 12)


def _locate(head: list[Row], shape: _Shape) -> tuple[int, bool]:
    """Which row starts the table, and whether it holds names."""
    listed = [cells[0] for _, cells in head if len(cells) == 1 and is_word(cells[0])]
    if len(set(listed)) == len(head) > 1:  # a list of names, which need not have a heading
        return 0, names_labels(listed[0]) or bool(LIST_HEADING.fullmatch(listed[0]))
    candidates: list[int] = []
    start = _after_preamble(head, shape)
    for at in range(start, min(len(head), start + _MOST_TITLES)):
        cells = head[at][1]
        numbers, words = shape.tally(shape.aligned(cells))
        if _is_title(cells, shape):
            continue
        if numbers > words:
            if not candidates:
                return at, shape.names_by_number(cells)
            break
        if candidates and not words and shape.coverage(head[candidates[-1]][1]) > 0.75:
            break
        candidates.append(at)

    def merit(at: int) -> tuple[float, bool, bool]:
        cells = head[at][1]
        first = as_text(cells[0])
        # Group names above and units below repeat themselves; the names do not.
        return shape.coverage(cells), names_labels(first), not first.startswith("#")

    return max(candidates, key=merit, default=0), True


def _is_title(cells: list[str], shape: _Shape) -> bool:
    first = as_text(cells[filled(cells)[0]])
    if len(filled(cells)) <= 2 and first.endswith(":"):
        return True
    if first.startswith("#") and len(cells) != shape.width:
        return True
    if len(cells) == shape.width and is_number(first) and shape.tally(cells)[1] == 0:
        return False  # a sample with many gaps
    if names_labels(first) and len(filled(cells)) > 1 and not any(map(is_number, cells[:50])):
        return False  # names, though many columns have none
    unnamed_ids = len(shape.used) == 2 and not as_text(shape.aligned(cells)[shape.used[0]])
    return shape.fill(cells) <= 0.5 and not unnamed_ids


def _after_preamble(head: list[Row], shape: _Shape) -> int:
    """Skip a few rows of details that an empty row sets off from a row of names."""
    for at in range(1, min(len(head) - 1, 12)):
        cells = head[at][1]
        if head[at][0] > head[at - 1][0] + 1 and shape.coverage(cells) == 1:
            numbers, words = shape.tally(shape.aligned(cells))
            repeated = any(cells == above for _, above in head[:at])
            if words and not numbers and not repeated:
                return at
    return 0
