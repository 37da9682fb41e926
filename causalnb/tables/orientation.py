"""Which way round a table lies, and turning one that has its features in rows."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from causalnb.errors import InputError, listing
from causalnb.tables.identifiers import (
    FEATURE_NAME,
    SAMPLE_NAME,
    UNIT_NAME,
    as_ids,
    as_integers,
    has_id_name,
    is_called,
    is_words,
    name_words,
    outer_columns,
)

#: Leans towards features in rows: from CLEAR a table is turned; from UNCLEAR, the user must say.
CLEAR, UNCLEAR = 3, 2

# These match a column's name as `name_words` spells it.
_STATISTIC = re.compile(
    r"base ?mean\w*|log2? ?(fold ?change|fc)( .*)?|lfc ?se|ave ?expr|log ?cpm"
    r"|(adj )?[pq] ?val(ue)?( adj)?|p ?adj(ust(ed)?)?|fdr"
)
_BESIDE_STATISTICS = re.compile(r"stat|t|b|f|lr|z|score|weight|rank|dispersion|significant")
_ANNOTATION = re.compile(
    r"(ncbi |clade )?tax(onomy)? ?id|entrez( gene)?( ?id)?|chr|chrom|chromosome|start|end|strand"
    r"|(gene |effective ?)?length|confidence|(row )?(m z|mz|rt|retention time|id)|mass|unnamed 0"
    r"|(row ?)?(total|sum|mean|average|median|sd|variance)s?"
)
_LEFTOVER = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_SUMMARY = re.compile(r"(?i)totals?|sum|mean|average|median|librar(y|ies).sizes?")
_FEATURES = re.compile(
    r"ENS[A-Z]*[GT]\d{6}|\d+(_[a-z])?_at$|ILMN_\d|cg\d{8}$|(OTU|Otu|ASV)_?\d+$|[kd]__\w"
    r"|Y[A-P][LR]\d{3}[WC]|AT[1-5CM]G\d{5}|(FBgn|WBGene)\d{7}|\w+_RS\d{5}"
    r"|rs\d{3,}$|(?i:gene)[ _.-]?\d+$"
)
_SAMPLES = re.compile(
    r"GSM\d+|[SED]R[RSX]\d{5}|TCGA[-.]\w\w[-.]|GTEX[-.]|(?i:sample|cell)[ _.-]?\d+$"
    r"|(.*[_:.-])?[ACGT]{12,18}([_.-].*)?$"
)
_LIKELY_FEATURES = re.compile(r"(?i)(g|tf|taxon|protein|met|feature)[ _.-]?\d+$")
_LIKELY_SAMPLES = re.compile(
    r"(?i)([spm]|pt|pat(ient)?|subj(ect)?|mouse|donor|array|lib)[ _.-]?\d+"
    r"|(.*[ _.-])?(ctrl|control|wt|ko|treated|untreated|tumou?r|normal|rep)(\d|[ _.-]|$)"
)
_SYMBOL = re.compile(r"([A-Z][A-Za-z]{1,6}|[a-z]{3}[A-Z])(\d{0,3}[A-Za-z]?\d{0,2})$")


def row_labels(frame: pd.DataFrame) -> tuple[int | None, pd.Index | pd.Series] | None:
    """What would name the features if they were in rows: the index, or a column and its place."""
    if is_words(frame.index) or is_called(frame.index.name, FEATURE_NAME):
        return None, frame.index
    headings, (_, first) = frame.columns.tolist(), next(frame.items())
    named = [at for at in outer_columns(len(headings)) if is_called(headings[at], FEATURE_NAME)]
    if is_words(first):
        some = as_ids(first[:1000])
        named.insert(0 if some.is_unique and as_integers(some) is None else len(named), 0)
    return (named[0], frame.iloc[:, named[0]]) if named else None


def lean(frame: pd.DataFrame) -> int:
    """How strongly a table's labels and levels say that its rows are features."""
    found = row_labels(frame)
    numeric = np.flatnonzero([kind.kind in "iuf" for kind in frame.dtypes.to_numpy()])
    if found is None or not len(numeric):
        return 0
    heading, rows = found[1].name, as_ids(pd.Index(_spread(found[1].to_numpy(), 300)))
    columns = as_ids(_spread(frame.columns[numeric], 300))
    names = frame.columns[outer_columns(frame.shape[1])]
    if rows.nunique() * 2 <= len(rows):
        return 0
    signs = [
        _mostly(_FEATURES, rows) - _mostly(_FEATURES, columns),
        _mostly(_SAMPLES, columns) - _mostly(_SAMPLES, rows),
        is_called(heading, FEATURE_NAME) and not any(is_called(n, SAMPLE_NAME) for n in names),
        sum(is_called(name, _STATISTIC) for name in names) > 1,
    ]
    if any(signs):
        return CLEAR * int(np.sign(sum(signs))) or UNCLEAR
    names_samples = has_id_name(heading) or is_called(heading, UNIT_NAME)
    if names_samples and name_words(heading) not in ("id", "unnamed 0", "index"):
        return 0
    cells = frame.iloc[_spread(np.arange(len(frame)), 200), _spread(numeric, 200)]
    return (
        _looks(rows)
        - _looks(columns)
        + 2 * _levels(cells.to_numpy(float, na_value=np.nan))
        + (len(frame) >= max(1000, 5 * len(numeric)) and len(numeric) >= 10)
    )


def _spread(items: np.ndarray | pd.Index, most: int) -> np.ndarray | pd.Index:
    return items[:: -(-len(items) // most)]


def _mostly(pattern: re.Pattern[str], labels: Iterable[str]) -> int:
    return int(np.mean([bool(pattern.match(label)) for label in labels]) > 0.5)


def _looks(labels: pd.Index) -> int:
    """1 for labels like those of genes, -1 for labels like those of samples."""
    if _mostly(_LIKELY_SAMPLES, labels):
        return -1
    # Symbols have many stems, and digits or capitals; names of people and traits have neither.
    symbols = [m[1] for x in labels if (m := _SYMBOL.match(x)) and (m[2] or not x.istitle())]
    varied = len(symbols) * 2 > len(labels) >= 8 and len(set(symbols)) * 3 > len(symbols)
    return int(varied or _mostly(_LIKELY_FEATURES, labels))


def _levels(values: np.ndarray) -> int:
    """1 if the rows differ in level far more than the columns do, -1 for the reverse.

    Genes differ in level far more than samples do, unless the values were centred.
    """
    if min(values.shape) < 6 or np.mean(values < 0) > 0.2 or np.mean(np.isnan(values)) > 0.5:
        return 0
    ranks = pd.Series(values.ravel()).rank(pct=True).fillna(0.5).to_numpy().reshape(values.shape)
    rows, columns = (ranks.mean(axis=axis).var() / (ranks.var() + 1e-12) for axis in (1, 0))
    noise = 1 - rows - columns
    rows, columns = rows - noise / values.shape[1], columns - noise / values.shape[0]
    return int(rows > max(0.25, 3 * columns)) - int(columns > max(0.25, 3 * rows))


class Unclear(InputError):
    """A table that may lie either way round."""

    @classmethod
    def of(cls, frame: pd.DataFrame, lead: str = "") -> "Unclear":
        """The error that says how to state it."""
        rows = (row_labels(frame) or (None, frame.index))[1]
        return cls(
            f"{lead}its rows ({listing(rows[:2].tolist())}, …) may be genes or other features, and "
            f"its columns (…, {listing(frame.columns[-2:])}) the samples; say where the samples "
            'are, with samples="columns" or samples="rows"'
        )


def turned(frame: pd.DataFrame, notes: list[str], labels_at: int | None = None) -> pd.DataFrame:
    """A table of features in rows with its samples in rows, less annotation and statistics."""
    found = row_labels(frame) if labels_at is None else (labels_at, frame.iloc[:, labels_at])
    at, labels = found or (None, frame.index)
    words = [name_words(name) if isinstance(name, str) else "?" for name in frame.columns]
    tested = any(map(_STATISTIC.fullmatch, words))
    no_samples = [_ANNOTATION, FEATURE_NAME, _STATISTIC, *[_BESIDE_STATISTICS] * tested]
    pattern, empty = re.compile("|".join(p.pattern for p in no_samples)), frame.isna().all()
    aside = np.array(
        [
            k == at
            or is_empty
            or is_bool_dtype(kind)
            or bool(pattern.fullmatch(words[k]))
            or (not is_numeric_dtype(kind) and is_words(frame.iloc[:, k]))
            for k, (kind, is_empty) in enumerate(zip(frame.dtypes, empty, strict=True))
        ]
    )
    if aside.all():
        raise InputError("its features are in rows, but none of its columns is a sample's values")
    features = as_ids(labels) if found else labels
    summary = np.array([bool(_SUMMARY.fullmatch(str(label))) for label in features.to_numpy()])
    table = frame.iloc[~summary, ~aside].T.infer_objects().set_axis(features[~summary], axis=1)
    notes.append(
        f"Transposed: it has {table.shape[1]:,} features in rows and {len(table):,} samples in "
        'columns; samples="rows" takes it as it is.'
    )
    left_out = [*(frame.columns[k] for k in np.flatnonzero(aside) if k != at), *features[summary]]
    if left_out:
        notes.append(f"Left out as annotation, statistics or empty: {listing(left_out)}.")
    return with_distinct_names(table, notes) if found else table


def with_distinct_names(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Name the columns that have no name, and number those that share one."""
    names = [str(name) or f"V{k + 1}" for k, name in enumerate(frame.columns.tolist())]
    taken, seen = set(names), Counter[str]()
    for k, name in enumerate(names if len(taken) < len(names) else ()):
        seen[name] += 1
        if seen[name] > 1:
            while (new := f"{name} ({seen[name]})") in taken:
                seen[name] += 1
            names[k] = new
    if repeated := [name for name, count in seen.items() if count > 1]:
        notes.append(f"Numbered the columns that share a name: {listing(repeated)}.")
    frame.columns = pd.Index(names)
    return frame


def without_leftovers(frame: pd.DataFrame) -> pd.DataFrame:
    """A table less the columns in which counting tools put the reads that belong to no gene."""
    if leftovers := [
        c for c in frame.columns.tolist() if isinstance(c, str) and _LEFTOVER.match(c)
    ]:
        frame = frame.drop(columns=leftovers)
        note = f"Left out the reads that belong to no gene: {listing(leftovers)}."
        frame.attrs["notes"] = [*frame.attrs.get("notes", ()), note]
    return frame


def mark_as_settled(frame: pd.DataFrame) -> None:
    """Remember that the rows are samples. The mark lapses if the table is turned."""
    if not frame.empty:
        frame.attrs["corner"] = str(frame.index[0]), str(frame.columns[0])


def is_settled(frame: pd.DataFrame) -> bool:
    """Whether the table is marked, and still lies the same way."""
    sample, feature = frame.attrs.get("corner", (None, None))
    return feature in frame.columns or (is_words(frame.index) and sample in frame.index)
