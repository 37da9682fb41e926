"""Excel workbooks, read by calamine."""

import re
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

from causalnb.errors import InputError, import_extra, listing, unknown
from causalnb.tables.formats import limits
from causalnb.tables.formats.grid import HEAD_ROWS, Grid, Row, Sheet, filled
from causalnb.tables.formats.numbers import is_number
from causalnb.tables.formats.tools import recognise

ENDINGS = (".xlsx", ".xlsm", ".xls")
# A cell with content; formatted empty cells end in "/>".
_CELL = re.compile(rb"""\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!/)>""")
_NUMBERS, _CATEGORIES, _RESULTS = "numbers", "categories", "results"


def data_sheets(path: Path) -> tuple[list[str], dict[str, str]]:
    """The worksheets with a table of numbers or categories; and why each other one has none."""
    with limits.parsed_as("Excel"), _workbook(path) as book:
        kinds, first = _survey(book)
    wanted = (_RESULTS,) if _RESULTS in kinds.values() else (_NUMBERS, _CATEGORIES)
    tables = [name for name, kind in kinds.items() if kind in wanted] or [first]
    annotation = dict.fromkeys((_NUMBERS, _CATEGORIES), "annotates a tool's results")
    return tables, {n: annotation.get(kind, kind) for n, kind in kinds.items() if n not in tables}


def open_sheet(path: Path, wanted: str | int | None, notes: list[str]) -> Sheet:
    """The rows of one worksheet: by default, the first that holds a table of numbers."""
    with limits.parsed_as("Excel"), _workbook(path) as book:
        names = book.sheet_names
        if wanted is None:
            name = _survey(book)[1]
            if others := [other for other in names if other != name]:
                notes.append(f"Read sheet {name!r}; pass sheet= for {listing(others)}.")
        elif wanted in names:
            name = str(wanted)
        elif isinstance(wanted, int) and 0 <= wanted < len(names):
            name = names[wanted]
        else:
            raise unknown("sheet", wanted, names)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        limits.check_shape(sheet.height, sheet.width, 100)
        cells = sheet.to_python(preserve_errors=True)
        rows = _rows(cells, sheet.start[0] if sheet.start else 0)
    points = any(type(cell) is float and cell % 1 for row in cells for cell in row)

    def cut(width: int, after: int, plain: object = None) -> tuple[Grid, list[Row]]:
        return Grid.of([row for row in rows if row[0] > after]), []

    return Sheet(
        list(islice((row for row in rows if filled(row[1])), HEAD_ROWS)), cut, None, points
    )


def _workbook(path: Path) -> Any:
    calamine = import_extra("python_calamine", "formats")
    if zipfile.is_zipfile(path):
        _check_archive(path)
    try:
        with path.open("rb") as stream:  # by content, since .xls and .xlsx get mixed up
            return calamine.CalamineWorkbook.from_filelike(stream)
    except calamine.PasswordError:
        raise InputError("it is protected by a password; save a copy without one") from None


def _check_archive(path: Path) -> None:
    """calamine allots the whole rectangle up to the farthest cell, so find that cell first."""
    with zipfile.ZipFile(path) as archive:
        limits.check_unpacked(member.file_size for member in archive.infolist())
        for name in archive.namelist():
            if "worksheets/" not in name or not name.endswith(".xml"):
                continue
            height, widest, tail = 0, b"", b""
            with archive.open(name) as stream:
                for piece in limits.pieces(stream):
                    if found := _CELL.findall(tail + piece):
                        letters, digits = map(set, zip(*found, strict=True))
                        height = max(height, *map(int, digits))
                        widest = max(widest, *letters, key=lambda each: (len(each), each))
                    tail = piece[-200:]
            width = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(widest)))
            limits.check_shape(height, width, 40)


def _survey(book: Any) -> tuple[dict[str, str], str]:
    """What each worksheet holds, and the one to read if none is named."""
    calamine = import_extra("python_calamine", "formats")
    kinds, sizes = {}, {}
    for about in book.sheets_metadata:
        if about.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        visible = about.visible == calamine.SheetVisibleEnum.Visible
        sizes[about.name] = visible, sheet.height * sheet.width
        head = [row for row in _rows(sheet.to_python(nrows=50), 0) if filled(row[1])]
        kinds[about.name] = _kind(head) if visible else "is hidden"
    if not sizes:
        raise InputError("it has no worksheet")
    # Beside a known tool's results, the other sheets are annotation.
    ranked = (name for kind in (_RESULTS, _NUMBERS) for name in kinds if kinds[name] == kind)
    return kinds, next(ranked, max(sizes, key=lambda name: sizes[name]))


def _kind(head: list[Row]) -> str:
    if sum(any(map(is_number, row)) for _, row in head) >= max(3, len(head) / 2):
        return _RESULTS if recognise(head) else _NUMBERS
    for column in zip(*(cells for _, cells in head), strict=True):
        words = [cell for cell in column if cell.strip()]
        if len(words) >= max(6, len(head) / 2) and len(set(words)) <= 0.6 * len(words):
            return _CATEGORIES
    return "holds no table of numbers or categories" if head else "is empty"


def _rows(cells: list[list[Any]], top: int) -> list[Row]:
    return [(line, list(map(_text, row))) for line, row in enumerate(cells, top + 1)]


def _text(cell: Any) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")  # the ID 12 is stored as 12.0
    return "#N/A" if type(cell).__name__ == "CellError" else str(cell)
