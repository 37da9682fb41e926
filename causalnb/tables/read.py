"""Reading a user's file as a table with samples in rows."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing, unknown
from causalnb.tables import orientation
from causalnb.tables.adapt import in_memory
from causalnb.tables.formats import binary, excel, limits, tools
from causalnb.tables.formats.cells import plain_columns, to_frame
from causalnb.tables.formats.grid import Sheet, data_rows
from causalnb.tables.formats.header import find_header
from causalnb.tables.formats.text import open_text
from causalnb.tables.identifiers import (
    COUNTER_NAME,
    SAMPLE_NAME,
    SUBJECT_NAME,
    UNIT_NAME,
    as_ids,
    as_integers,
    is_date,
    is_words,
    name_words,
    names_labels,
    outer_columns,
)

_ELSEWHERE = {
    **dict.fromkeys((".zip", ".tar", ".7z"), "unpack it, and read the table inside"),
    **dict.fromkeys((".ods", ".xlsb", ".numbers"), "save it as .xlsx or CSV"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "write it from R with write.csv"),
    **dict.fromkeys(
        (".sav", ".dta", ".sas7bdat", ".json", ".pkl", ".npy", ".feather", ".arff"),
        "load it with a library for that format, and pass the DataFrame",
    ),
    **dict.fromkeys(
        (".bed", ".bim", ".fam", ".ped", ".pgen", ".vcf"),
        "for genotypes, read the .raw file that PLINK writes with --recode A or --export A",
    ),
    ".mtx": "for 10x data, pass scanpy.read_10x_mtx(folder), or read the .h5 file",
    ".qzv": "it is a QIIME 2 visualisation; read the feature table's .qza",
    ".causalnb": "it is a saved result, which cn.load reads",
}
_PLINK = (".pheno", ".phe", ".cov", ".covar", ".eigenvec")
# These are IDs only in a first column of rising whole numbers: NO is also nitric oxide.
_NUMBERED = re.compile(r"no|nr|number|index|row|obs|case|record|plot")


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    rank: str | None = None,
    layer: str | None = None,
    samples: str | None = None,
    ids: str | bool | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a file as a table with samples in rows and their IDs as an index of strings.

    Reads CSV, TSV and other delimited text (also gzipped), Excel, Parquet, AnnData, BIOM, loom,
    10x, and the tables of common tools for microbiomes, proteins, metabolites and genotypes. A
    file without IDs keeps a RangeIndex. ``table.attrs["notes"]`` says what was skipped,
    transposed or left out.

    Parameters
    ----------
    sheet
        A worksheet's name or position. By default, the first that holds a table of numbers.
    rank
        Of a MetaPhlAn profile, such as ``"genus"``. By default, the deepest that is complete.
    layer
        Of an AnnData file: a layer's name, or ``"raw"``. By default, X.
    samples
        ``"rows"`` or ``"columns"``: where the file has them. By default, its labels tell.
    ids
        The name of the column with the rows' labels, or False if there is none.
    header
        Whether the table starts with column names.
    decimal
        ``"."`` or ``","``. Needed only if no number in the file tells.
    encoding
        Of a text file that is not UTF-8 and has no byte-order mark.
    """
    if samples not in (None, "rows", "columns"):
        raise unknown("value of samples", samples, ("rows", "columns"))
    if decimal not in (None, ".", ","):
        raise unknown("decimal mark", decimal, ".,")
    if not (ids is None or ids is False or isinstance(ids, str)):
        raise InputError(f"ids must be the name of a column or False, not {ids!r}")
    if not (header is None or isinstance(header, bool)):
        raise InputError(f"header must be True or False, not {header!r}")
    text = {"sheet": sheet, "header": header, "decimal": decimal, "encoding": encoding}
    with limits.reading(path) as file:
        if limits.ending(file) in binary.MATRICES:
            _refuse(samples=samples, ids=ids)
        keys = [ids] if isinstance(ids, str) else ids
        frame = read_file(file, keys, samples, layer, rank, strict=True, **text)
        if not orientation.is_settled(frame) and orientation.lean(frame) >= orientation.UNCLEAR:
            raise orientation.Unclear.of(frame)
    return frame


def as_frame(table: Any, name: str) -> pd.DataFrame:
    """`table`, or the file that it names, as a DataFrame."""
    return read_table(table) if isinstance(table, str | os.PathLike) else in_memory(table, name)


def read_file(
    file: Path,
    ids: Sequence[str] | bool | None = None,
    samples: str | None = None,
    layer: str | None = None,
    rank: str | None = None,
    strict: bool = False,
    **text: Any,
) -> pd.DataFrame:
    """`read_table`, but an unclear table stays as it lies. Unless `strict`, `ids` may be absent."""
    notes: list[str] = []
    stated = samples
    ending, keys = limits.ending(file), ids if isinstance(ids, Sequence) else ()
    if ending != ".h5ad":
        _refuse(layer=layer)
    if ending in binary.MATRICES:
        _refuse(**text)
        frame, samples = binary.MATRICES[ending](file), "rows"
        frame = in_memory(frame, "it", layer)
        frame.index = frame.index.astype(str)
    else:
        if ending in (".parquet", ".pq"):
            _refuse(**text)
            frame, layout = binary.read_parquet(file), None
        else:
            frame, layout = _cells(file, keys, notes, **text)
        if strict and keys and keys[0] not in frame:
            raise unknown("ID column", keys[0], frame.columns)
        if layout is None:
            samples = samples or ("columns" if ending == ".gct" else None)
            frame, samples = _arranged(frame, ids, samples, notes)
        else:
            frame = tools.widened(frame) if layout.long else frame
            frame, where = _arranged(frame, [frame.columns[0]], samples or layout.samples, notes)
            # A row of classes can also stand over a table that has its samples in rows.
            samples = samples or (where if orientation.lean(frame) < orientation.CLEAR else None)
    frame = orientation.with_distinct_names(tools.one_rank(frame, rank, notes), notes)
    frame.attrs = {"notes": notes} | ({"stated": stated} if stated else {})
    frame = orientation.without_leftovers(frame)
    if samples:
        orientation.mark_as_settled(frame)
    return frame


def open_sheet(
    file: Path, notes: list[str], *, sheet: str | int | None = None, encoding: str | None = None
) -> Sheet:
    """The rows of a worksheet or of delimited text."""
    ending = limits.ending(file)
    if ending in _ELSEWHERE:
        raise InputError(f"{ending} files are not read as tables; {_ELSEWHERE[ending]}")
    if ending in excel.ENDINGS:
        _refuse(encoding=encoding)
        return excel.open_sheet(file, sheet, notes)
    _refuse(sheet=sheet)
    return open_text(file, encoding)


def _refuse(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} would be ignored for this kind of file")


def _cells(
    file: Path,
    keys: Sequence[str],
    notes: list[str],
    header: bool | None = None,
    decimal: str | None = None,
    **opening: Any,
) -> tuple[pd.DataFrame, tools.Layout | None]:
    """The table as it is stored. Of a known tool's, only the labels and the data."""
    sheet = open_sheet(file, notes, **opening)
    known = tools.recognise(sheet.head) if header is None else None
    layout, names, line = known or (None, *find_header(sheet.head, header, notes))
    if names[0] == "V1" and limits.ending(file) in _PLINK:
        raise InputError("this PLINK file needs a first line of names that starts with FID IID")
    if names[:1] == ["ID_REF"] and len(sheet.head) == 1:
        raise InputError(
            "the table of this GEO series matrix is empty, as is usual for sequencing studies; "
            "download the counts from the supplementary files of the series instead"
        )
    if layout is not None:
        grid, names = tools.select(layout, data_rows(sheet, names, line, notes), names, keys, notes)
        return to_frame(sheet, grid, names, {0}, decimal, notes), layout
    labels = {at for at in outer_columns(len(names)) if names_labels(names[at])}
    labels |= {names.index(key) for key in keys if key in names} | ({0} if not names[0] else set())
    plain = plain_columns(sheet, len(names), line, labels, decimal)
    grid = data_rows(sheet, names, line, notes, plain)
    return to_frame(sheet, grid, names, labels, decimal, notes), None


def _arranged(
    frame: pd.DataFrame, ids: Any, samples: str | None, notes: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """The table with samples in rows and their IDs as its index; and where they were, if known."""
    unnamed = np.flatnonzero(frame.columns == "").tolist()
    frame = _without(frame, [at for at in unnamed if frame.iloc[:, at].isna().all()])
    if frame.empty:
        raise InputError("it holds no data")
    names = frame.columns.tolist()
    named = next(
        (names.index(k) for k in (() if ids in (None, False) else ids) if k in names), None
    )
    if samples == "columns" or (not samples and orientation.lean(frame) >= orientation.CLEAR):
        frame = orientation.turned(frame, notes, named)
        if isinstance(frame.columns, pd.RangeIndex):
            frame.columns = pd.Index([""] * frame.shape[1])
        return frame.set_axis(frame.index.astype(str)), "columns"
    at = None if ids is False else _id_column(frame) if named is None else named
    return frame if at is None else _indexed(frame, at, notes), samples


def _without(frame: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
    if len(positions) != 1:
        return frame.iloc[:, np.delete(range(frame.shape[1]), positions)] if positions else frame
    names, frame.columns = frame.columns, pd.RangeIndex(frame.shape[1])
    del frame[positions[0]]  # which copies nothing
    frame.columns = names.delete(positions)
    return frame


def _has_row_numbers(frame: pd.DataFrame) -> bool:
    """Whether the first column is what pandas and R write for a table without labels."""
    unnamed = COUNTER_NAME.fullmatch(name_words(frame.columns[0]))
    return bool(unnamed) and as_integers(as_ids(frame.iloc[:1000, 0])) is not None


def _id_column(frame: pd.DataFrame) -> int | None:
    """The column that names the rows best: a sample ID, a subject ID, then row names."""
    words = {at: name_words(frame.columns[at]) for at in outer_columns(frame.shape[1])}
    patterns = SAMPLE_NAME, SUBJECT_NAME, UNIT_NAME
    ranked = [at for pattern in patterns for at, word in words.items() if pattern.fullmatch(word)]
    row_names = [0] if COUNTER_NAME.fullmatch(words[0]) else []
    start = int(counted := _has_row_numbers(frame))
    first = []
    if len(words) > start + 1 and len(frame) > 1:
        column = frame.iloc[:, start]
        rising = column.dtype.kind == "i" and column.is_monotonic_increasing
        labels = is_words(column) and not (counted and is_date(column))
        first = [start] if labels or (rising and _NUMBERED.fullmatch(words[start])) else []
    ranked = [at for at in ranked if frame.dtypes.iloc[at].kind != "f" or len(ranked) > 1]
    distinct = {at: len(frame.iloc[:, at].unique()) for at in {*ranked, *row_names, *first}}
    unique = [at for at in ranked if distinct[at] == len(frame)]
    # A few repeated IDs are a fault that joining must report, not a reason to join by position.
    nearly = [at for at in ranked if distinct[at] > 0.8 * len(frame)]
    unnamed = [at for at in (*first, *row_names) if distinct[at] == len(frame)]
    if row_names and not counted:
        return next(iter(unique + unnamed + nearly + row_names))
    return next(iter(unique + nearly + unnamed), None)


def _indexed(frame: pd.DataFrame, at: int, notes: list[str]) -> pd.DataFrame:
    column, name = frame.iloc[:, at], str(frame.columns[at])
    if column.hasnans:
        raise InputError(
            f"sample {int(column.isna().to_numpy().argmax()) + 1} has no ID in column {name!r}; "
            "fill it in, or pass ids=False to go without IDs"
        )
    aside = [at]
    if at and _has_row_numbers(frame):
        aside.append(0)
        notes.append(f"Left out the row numbers in the first column; the IDs are in {name!r}.")
    if len(aside) == frame.shape[1]:
        return frame.iloc[:, [at]]  # a list of names
    labels = as_ids(column).rename(None if COUNTER_NAME.fullmatch(name_words(name)) else name)
    if not labels.is_unique:  # pandas remembers this for the join
        notes.append(f"Some sample IDs repeat: {listing(labels[labels.duplicated()].unique())}.")
    frame = _without(frame, aside)
    frame.index = labels
    return frame
