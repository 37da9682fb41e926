"""Delimited text. Its head tells the separator; Arrow cuts the whole into cells."""

import csv
import json
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from causalnb.errors import InputError
from causalnb.runtime.scope import thread_count
from causalnb.tables.formats import limits
from causalnb.tables.formats.grid import HEAD_ROWS, Grid, Plain, Row, Sheet
from causalnb.tables.formats.numbers import MISSING, is_number

_SEPARATORS = "\t;,|"  # the first wins a tie: commas also stand in numbers, semicolons in lineages
_HEAD_CHARACTERS = 300_000
_QUOTED = re.compile(r'"[^"]*"')
_GEO = (b"!Series_", b"!Sample_", b"!series_matrix_table_begin")
_NO_TABLE = (b"<!doctype", b"<html", b"<?xml", b"version https://git-lfs")


def read_utf8(path: Path, encoding: str | None = None) -> bytes:
    """The file's lines in UTF-8, as it is read unless a byte-order mark or `encoding` differs."""
    data = limits.lines_within_limits(path)
    try:
        if encoding or not data.isascii():
            data = data.decode(encoding := encoding or json.detect_encoding(data[:4])).encode()
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    except UnicodeError:
        raise InputError(
            f'it is not {str(encoding).upper()} text; save it as "CSV UTF-8" or as .xlsx, or name '
            'its encoding, as in cn.read_table(path, encoding="cp1252") for Western Windows'
        ) from None
    if b"\0" in data:
        raise InputError("it holds zero bytes, so it is damaged or is not text")
    if data[:100].lstrip().lower().startswith(_NO_TABLE):
        raise InputError("it is a web page or a pointer, not a table; download the file itself")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    return data.removeprefix(BOM_UTF8) + b"\n" * (not data.endswith(b"\n"))


def open_text(path: Path, encoding: str | None = None) -> Sheet:
    """The head of a delimited file, and the way to its body."""
    data = read_utf8(path, encoding)
    if data[:30].lstrip(b'"').startswith(_GEO):
        if b"!series_matrix_table_end" not in data:
            raise InputError("this GEO series matrix has no end: the file was cut short")
        data = re.sub(rb'(?m)^"?!.*', b"", data)
    if declared := re.match(rb'(?i)"?sep=(.)"?[ ,;]*(?=\n)', data):
        data = data[declared.end() :]
    lines = _head_lines(data)
    separator = declared[1].decode() if declared else _separator(lines)
    # Arrow takes every space as it stands.
    if separator == " " and (data[:1] == b" " or any(x in data for x in (b"  ", b"\n ", b" \n"))):
        data = re.sub(rb"(?m)^ +| +$| +(?= )", b"", data)
    elif any(f'{separator} "' in line for line in lines):
        data = data.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    head = [row for row in _split(_head_lines(data), separator) if any(map(str.strip, row[1]))]
    return Sheet(head, partial(_cut, data, separator), separator)


def _head_lines(data: bytes) -> list[str]:
    lines: list[str] = []
    rows = size = 0
    for line in map(bytes.decode, BytesIO(data)):
        lines.append(line)
        if len(line) > limits.MAX_SIDE:
            limits.check_shape(1, max(map(line.count, _SEPARATORS + " ")))
        if line.strip() and not line.startswith("#"):
            rows, size = rows + 1, size + len(line)
        if rows == HEAD_ROWS or (size > _HEAD_CHARACTERS and rows > 11):
            break
    return lines


def _separator(lines: list[str]) -> str:
    """The character that cuts the most lines into the same number of fields."""
    head = [line for line in _QUOTED.sub('"', "".join(lines)).split("\n") if line.strip()]
    comments = next((at for at, line in enumerate(head) if line[0] != "#"), 0)
    head = head[max(0, comments - 1) :]  # the last comment at the top may be the column names

    def regular(separator: str) -> int:
        marks = [len(x.split()) - 1 if separator == " " else x.count(separator) for x in head]
        usual = Counter(marks[len(marks) // 2 :]).most_common(1)
        return marks.count(usual[0][0]) if usual and usual[0][0] else 0

    if len(head) > 1 and "," not in head[0] and all(map(is_number, head[1:])):
        return "\t"  # one column, whose numbers may have commas
    if regular(best := max(_SEPARATORS, key=regular)):
        return best
    spaced = regular(" ") >= max(2, len(head) - 3) and len(head[comments > 0].split()) > 1
    if head and head[-1].startswith('" '):  # R's quoted row names
        return " "
    if spaced and (any(map(is_number, head[-1].split())) or regular(" ") == len(head)):
        return " "
    return "\t"


def _split(lines: Iterable[str], separator: str, first: int = 1) -> list[Row]:
    with limits.parsed_as("text", "; look for a stray quote"):
        return list(enumerate(csv.reader(lines, delimiter=separator), first))


def _cut(
    data: bytes, separator: str, width: int, after: int, plain: Plain | None = None
) -> tuple[Grid, list[Row]]:
    """Below line `after`, the rows of `width` fields, and the others."""
    height = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) - after
    limits.check_shape(height, width)
    names, others = list(map(str, range(width))), list[Row]()
    typed, mark = plain or (np.zeros(width, bool), ".")
    kinds = np.where(typed, pa.float64(), pa.string())

    def set_aside(row: Any) -> str:
        others.extend(_split([row.text], separator, row.number))
        return "skip"

    # On several threads, Arrow does not know the numbers of the rows.
    how = arrow_csv.ReadOptions(use_threads=bool(plain) and thread_count() > 1, column_names=names)
    how.block_size = min(len(data), max(2**21, 2**14 * width) if plain else len(data)) + 1
    how.skip_rows_after_names = after
    cut = arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    cut.newlines_in_values = b'"' in data
    if not plain:
        cut.invalid_row_handler = set_aside
    convert = arrow_csv.ConvertOptions(column_types=dict(zip(names, kinds, strict=True)))
    convert.null_values, convert.decimal_point = list(MISSING), mark or "\1"  # or else no mark
    try:
        table = arrow_csv.read_csv(pa.py_buffer(data), how, cut, convert, pa.system_memory_pool())
    except pa.ArrowInvalid as error:
        if plain:  # the body is not like the head
            return _cut(data, separator, width, after)
        raise InputError(f"it cannot be cut into fields ({str(error)[:200]})") from None
    lines = np.arange(len(table) + len(others)) + after + 1
    parts = [part for at in np.flatnonzero(~typed).tolist() for part in table[at].chunks]
    cells = pa.chunked_array(parts, pa.string()).combine_chunks()
    numbers, start = np.zeros((width, len(table))), 0
    for batch in table.select(np.flatnonzero(typed).tolist()).to_batches() if plain else ():
        tensor = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        numbers[typed, start : (start := start + len(batch))] = tensor.T
    grid = Grid(cells, np.setdiff1d(lines, [line for line, _ in others], True), numbers, plain)
    if len(lines) < height:  # some value runs over several lines
        broken = np.asarray(pc.match_substring(cells, "\n")).reshape(sum(~typed), -1).any(axis=0)
        for line, row in sorted([*grid.rows(np.flatnonzero(broken)), *others]):
            if _swallows_rows(row, separator):
                raise InputError(f"row {line} opens a quote that is not closed in that row")
    return grid, others


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a value of several lines holds what looks like a row of the table."""
    later = (line for cell in cells for line in cell.split("\n")[1:])
    like_rows = sum(line.count(separator) >= max(1, len(cells) - 1) for line in later)
    # In a table of two columns, one line with a comma may well be prose.
    return like_rows >= (1 if len(cells) > 2 or cells[-1].endswith("\n") else 2)
