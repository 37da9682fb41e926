"""Telling identifiers and dates from measurements."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd

# These match a column's name as `name_words` spells it.
_TAG = r" ?(id|ids|name|names|no|nr|number|code|barcode|identifier|accession)"
SAMPLE_NAME = re.compile(rf"(sample|specimen)({_TAG})?|(cell|run) ?(id|barcode)|id({_TAG})?")
SUBJECT_NAME = re.compile(
    rf"(subject|patient|participant|individual)({_TAG})?|(animal|mouse|case|record|study){_TAG}"
    r"|.* id|(pat|subj|usubj)id|seqn|mrn|(f )?eid|iid"
)
COUNTER_NAME = re.compile(r"|unnamed 0|row ?names?|idx")
#: Names of IDs, but also of categories: a table may have three donors.
UNIT_NAME = re.compile(
    rf"(mouse|rat|animal|person|donor|barcode|tube|vial|cell|subj|volunteer|proband)({_TAG})?"
)
FEATURE_NAME = re.compile(
    rf"(gene|probe ?(set)?|otu|asv|feature|transcript|taxon|taxa|clade|metabolite)s?({_TAG})?"
    rf"|protein{_TAG}|id ref|(gene|hugo|hgnc) ?symbol|symbol|ensembl( gene)?( id)?|taxonomy"
)
LIST_HEADING = re.compile(r"(?i)(tf|regulator|transcription.factor|protein|name)s?(.?list)?|x|V1")
_ID_NAME = re.compile(
    "|".join([SAMPLE_NAME.pattern, SUBJECT_NAME.pattern, COUNTER_NAME.pattern, "index"])
)
_LABEL_NAME = re.compile(
    "|".join(p.pattern for p in (SAMPLE_NAME, SUBJECT_NAME, COUNTER_NAME, FEATURE_NAME))
)
_DATE = re.compile(r"\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}([T ].*)?")
_WORD, _BEFORE_ID = re.compile(r"[^\W_]+"), re.compile(r"(?<=[a-z])(?=I[Dd]$)")


@lru_cache(1 << 16)
def name_words(name: object) -> str:
    """A column's name as words in lower case: "mouse id" for "#MouseID" or "mouse_id"."""
    spaced = _BEFORE_ID.sub(" ", str(name).strip())
    return " ".join(_WORD.findall(spaced.lower())) or spaced.strip("#")


def is_called(label: object, pattern: re.Pattern[str]) -> bool:
    """Whether a column has a name, and one of this pattern."""
    return isinstance(label, str) and bool((w := name_words(label)) and pattern.fullmatch(w))


def has_id_name(label: object) -> bool:
    """Whether a column is called what identifiers are called."""
    return is_called(label, _ID_NAME)


def names_labels(name: object) -> bool:
    """Whether a column of this name holds labels, which are text even if they look like numbers."""
    return is_called(name, _LABEL_NAME)


def outer_columns(count: int) -> list[int]:
    """The positions at which a table keeps its labels: in a wide one, near either end."""
    return [*range(min(count, 50)), *range(max(50, count - 50), count)]


def is_whole(column: pd.Series) -> bool:
    """Whether a numeric column holds whole numbers only."""
    if column.dtype.kind in "iu":
        return True
    values = column.to_numpy(float, na_value=np.nan)
    return bool(np.all(np.isnan(values) | (np.isfinite(values) & (values == np.rint(values)))))


def is_words(column: pd.Series | pd.Index) -> bool:
    """Whether a column is text, and not numbers with a stray word."""
    if column.dtype.kind != "O":
        return False
    cells = np.asarray(column.array[:1000], object)
    cells = cells[~pd.isna(cells)]
    return sum(isinstance(cell, str) for cell in cells) * 2 >= len(cells)


def is_date(column: pd.Series) -> bool:
    """Whether a column holds dates or times, typed or as text."""
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    cells = np.asarray(column.array, object)
    texts = Counter(map(str, cells[~pd.isna(cells)][:1000]))
    return (
        sum(n for text, n in texts.items() if _DATE.fullmatch(text.strip())) > 0.9 * texts.total()
    )


def as_ids(labels: pd.Index | pd.Series) -> pd.Index:
    """Labels as text, so that 7, 7.0 and "7" are one sample. A missing one is empty."""
    if labels.dtype == object and pd.api.types.infer_dtype(labels, skipna=False) == "string":
        return pd.Index(np.fromiter(map(str.strip, labels.to_numpy()), object, len(labels)), object)
    if isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "iu":
        return pd.Index(list(map(str, labels.tolist())), object)
    texts = (str(x).removesuffix(".0") if isinstance(x, float) else str(x) for x in labels.tolist())
    ids = np.fromiter(map(str.strip, texts), object, len(labels))
    ids[np.asarray(pd.isna(labels))] = ""
    return pd.Index(ids, object)


def as_integers(ids: pd.Index) -> np.ndarray | None:
    """IDs as numbers, if all of them are whole numbers."""
    is_number = all(len(each) < 19 and each.isascii() and each.isdigit() for each in ids.to_numpy())
    return ids.to_numpy().astype(np.int64) if is_number else None
