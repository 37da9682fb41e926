"""A list of genes, however the user holds it."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.tables.formats import limits
from causalnb.tables.formats.grid import all_rows
from causalnb.tables.formats.numbers import as_text
from causalnb.tables.identifiers import LIST_HEADING, names_labels
from causalnb.tables.read import open_sheet

Lists = tuple[tuple[str, ...], ...]


def name_lists(given: Any, role: str) -> Lists | None:
    """The names in `given`, as sorted text. A table offers a list for each of its columns.

    `given` is a name, names, a mask over names, a table, or the path of one.
    """
    if given is None:
        return None
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _is_path(given)):
        columns = _columns_of_file(given)
    elif isinstance(given, pd.DataFrame):
        # A file's first name may have become the heading.
        columns = [[label, *column.dropna()] for label, column in given.items()]
        columns = [c if isinstance(c[0], str) else c[1:] for c in columns] + [list(given.index)] * (
            given.index.dtype.kind == "O"
        )
    elif isinstance(given, pd.Series) and given.dtype == bool:
        return name_lists(given.index[given], role)
    else:
        columns = [[given] if isinstance(given, str) or not np.iterable(given) else list(given)]
    if isinstance(given, str | os.PathLike | pd.DataFrame):
        columns = [c[len(c) > 1 and _is_heading(str(c[0])) :] for c in columns]
    lists = tuple(tuple(sorted({str(name) for name in column})) for column in columns if column)
    if not lists:
        raise InputError(f"{role} is empty; leave it out to let every gene regulate")
    return lists


def _is_path(text: str) -> bool:
    endings = (".txt", ".csv", ".tsv", ".xlsx", ".xls", ".gz", ".list")
    return text.lower().endswith(endings) or os.path.isfile(Path(text).expanduser())


def _is_heading(name: str) -> bool:
    return names_labels(name) or bool(LIST_HEADING.fullmatch(name))


def _columns_of_file(path: Any) -> list[list[str]]:
    with limits.reading(path) as file:
        rows = [cells for _, cells in all_rows(open_sheet(file, [])) if cells[0][:1] != "#"]
    if len(rows) == 1:  # all on one line
        rows = [[name] for cell in rows[0] for name in cell.split()]
    width = max(map(len, rows), default=0)
    return [
        [name for row in rows if (name := as_text("".join(row[k : k + 1])))] for k in range(width)
    ]
