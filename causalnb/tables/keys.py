"""Which column or index of each table holds the sample IDs that the other tables refer to."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.tables.adapt import is_number_type, parse_numbers
from causalnb.tables.identifiers import (
    COUNTER_NAME,
    UNIT_NAME,
    as_ids,
    as_integers,
    has_id_name,
    is_called,
    is_date,
    is_whole,
    name_words,
    outer_columns,
)

INDEX = object()
HOW_TO_STATE = 'name the IDs, as in ids="mouse", or pass ids=False to match rows by position'
_NO_ACCIDENT = 14  # a chance of one in a million
_MOST_SHARED = 20  # tables with more headings in common hold the same variables, such as genes


class Trust(IntEnum):
    """Why something may hold IDs, from the best reason down."""

    STATED = 0
    NAMED = 1  # a labelled index, or a column that is called like IDs
    WORDS = 2  # text that differs from row to row
    FIRST = 3  # a first column of numbers that differ
    NUMBERS = 4  # another such column of whole numbers
    ROWS = 5  # unnamed whole numbers, such as filtering leaves of the row numbers


@dataclass(frozen=True, eq=False)
class Key:
    """Something that may hold a table's sample IDs."""

    table: str
    place: Any  # a column's label, or INDEX
    heading: str  # empty if it has none
    ids: pd.Index
    trust: Trust
    decimals: bool = False

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The IDs as whole numbers, if that is what they are."""
        return as_integers(self.ids)

    @cached_property
    def distinct(self) -> pd.Index:
        """Each ID once. Spreadsheets drop leading zeros, so these do not count."""
        return (self.ids if self.numbers is None else self.ids.str.lstrip("0")).unique()

    @property
    def counts_rows(self) -> bool:
        """Whether these are the numbers from 0 or from 1, in order."""
        numbers = self.numbers
        return numbers is not None and numbers[0] < 2 and bool((np.diff(numbers) == 1).all())

    def __str__(self) -> str:
        return "its index" if self.place is INDEX else f"column {str(self.place)!r}"


def shared_headings(frames: Mapping[str, pd.DataFrame]) -> set[str]:
    """The few headings that several tables have, as `name_words` spells them."""
    headings = ({name_words(c) for c in f.columns if isinstance(c, str)} for f in frames.values())
    counts = Counter(heading for each in headings for heading in each)
    shared = {heading for heading, count in counts.items() if count > 1}
    return shared if len(shared) <= _MOST_SHARED else set()


def stated_key(name: str, frame: pd.DataFrame, wanted: Sequence[Any]) -> Key | None:
    """The first of the `wanted` headings that the table has. Any index is also called "index"."""
    for heading in wanted:
        if heading in frame.columns:
            return Key(name, heading, str(heading), as_ids(frame[heading]), Trust.STATED)
        if heading in (frame.index.name, "index"):
            return Key(name, INDEX, str(frame.index.name or ""), as_ids(frame.index), Trust.STATED)
    return None


def candidates(name: str, frame: pd.DataFrame, shared: set[str]) -> list[Key]:
    """All that could hold this table's IDs."""
    if "bare" in frame.attrs:
        return []
    keys, index = [], frame.index
    # pandas stores consecutive IDs as a RangeIndex too, but those keep their column's name.
    if index.name is not None or not index.equals(pd.RangeIndex(len(index))):
        ids = as_ids(index)
        unnamed = index.name is None and as_integers(ids) is not None
        trust = Trust.ROWS if unnamed else Trust.NAMED
        keys.append(Key(name, INDEX, str(index.name or ""), ids, trust))
    if frame.shape[1] > 1:  # an only column is the data
        keys += _column_keys(name, frame, shared)
    return keys


def _column_keys(name: str, frame: pd.DataFrame, shared: set[str]) -> Iterator[Key]:
    outer, types, rows = set(outer_columns(frame.shape[1])), frame.dtypes.tolist(), len(frame)
    first = int(is_called(frame.columns[0], COUNTER_NAME))
    for at, label in enumerate(frame.columns.tolist()):
        common = isinstance(label, str) and name_words(label) in shared
        if not (at in outer or common or types[at].kind == "O"):
            continue
        numeric, named = (
            is_number_type(types[at]),
            has_id_name(label) or is_called(label, UNIT_NAME),
        )
        if numeric and not isinstance(label, str):
            continue
        column = frame.iloc[:, at]
        decimals = numeric and not is_whole(column)
        if decimals and not (named or at == first):
            continue
        levels = column.nunique()
        if not (levels > max(5, 0.8 * rows) or has_id_name(label) or (named and levels > 5)):
            continue
        if not (numeric or named):
            remarks = column[:200].astype(str).str.count(" ").mean() > 1
            if not common and (remarks or is_date(column)):  # two visits' dates are no key
                continue
            numeric = parse_numbers(column[:200])[1].mean() < 0.5 and not _is_padded(column)
        elif not named and _are_ranks(frame.iloc[:, max(first, at - 1) : at + 2]):
            continue
        ids, trust = as_ids(column), Trust.NAMED if named and not decimals else Trust.WORDS
        if numeric and trust == Trust.WORDS:
            trust = Trust.FIRST if at == first or named else Trust.NUMBERS
        if at < first:
            yield Key(name, label, "", ids, trust if as_integers(ids) is None else Trust.ROWS)
        else:
            yield Key(name, label, str(label), ids, trust, decimals)


def _are_ranks(neighbours: pd.DataFrame) -> bool:
    rows, columns = len(neighbours), (column for _, column in neighbours.items())
    return sum(is_number_type(c.dtype) and c.sum() == rows * (rows + 1) / 2 for c in columns) > 1


def _is_padded(column: pd.Series) -> bool:
    """Whether numbers are kept as text for the sake of zeros, as in 007 or 2.10."""
    return bool(column.astype(str).str.fullmatch(r"0\d+|\d+\.\d+0").any())


@dataclass(frozen=True)
class _Match:
    a: Key
    b: Key
    overlap: int
    sure: bool

    @property
    def merit(self) -> tuple[Any, ...]:
        keys = self.a, self.b
        worst = max(key.trust for key in keys)
        unique = all(key.ids.is_unique for key in keys)
        share = round(self.overlap / min(len(key.ids) for key in keys), 1)
        return worst < Trust.ROWS, unique, share > 0.5, _same_heading(*keys), -worst, self.overlap

    def __str__(self) -> str:
        return f"{self.a} of {self.a.table} and {self.b} of {self.b.table}"


def _same_heading(a: Key, b: Key) -> bool:
    return bool(a.heading) and name_words(a.heading) == name_words(b.heading)


def _match(a: Key, b: Key) -> _Match | None:
    """Whether two keys refer to each other surely, perhaps, or not at all."""
    both_numbers = (a.numbers is None) == (b.numbers is None)
    left, right = (key.distinct if both_numbers else key.ids.unique() for key in (a, b))
    if not (overlap := len(left) if left.equals(right) else int(left.isin(right).sum())):
        return None
    low, high = sorted((a, b), key=lambda key: key.trust)
    share, of_all = (overlap / size(len(left), len(right)) for size in (min, max))
    if high.trust == Trust.ROWS:
        assert high.numbers is not None
        if low.trust == Trust.ROWS:  # plain counts of rows say nothing
            return None if a.counts_rows and b.counts_rows else _Match(a, b, overlap, True)
        if high.counts_rows and high.numbers[0] == 0:
            return None
        no_row_numbers = high.numbers.min() > len(high.ids)
        sure = low.trust <= Trust.FIRST and (of_all == 1 or (no_row_numbers and share >= 0.5))
        return _Match(a, b, overlap, sure) if share >= 0.5 and low.trust <= Trust.FIRST else None
    if high.trust <= Trust.WORDS:
        # One shared word, such as "unknown", makes no key of two columns of text.
        return _Match(a, b, overlap, True) if low.trust < Trust.WORDS or share > 0.1 else None
    if high.decimals and low.trust > Trust.NAMED and a.ids.equals(b.ids):
        return None  # a measurement that both tables hold
    same, leading = _same_heading(a, b), high.trust == Trust.FIRST and not high.decimals
    if share >= 0.9 and (same or of_all >= (0.5 if leading else 0.8)):
        return _Match(a, b, overlap, True)
    doubt = share >= 0.2 and overlap >= 5 and _surprise(a, b, overlap) > _NO_ACCIDENT
    return _Match(a, b, overlap, False) if doubt else None


def _surprise(a: Key, b: Key, overlap: int) -> float:
    """Minus the log chance that measurements would overlap so much, and never repeat."""
    if a.numbers is None or b.numbers is None:
        return np.inf if overlap > 0.7 * min(len(a.ids), len(b.ids)) else 0
    spreads = [2 * np.ptp(np.percentile(each, [25, 75])) + 1 for each in (a.numbers, b.numbers)]
    expected = len(a.ids) * len(b.ids) / max(spreads)
    surprise = (
        overlap * np.log(overlap / expected) - overlap + expected if overlap > expected else 0
    )
    for key, spread in zip((a, b), spreads, strict=True):
        if key.trust >= Trust.FIRST and key.ids.is_unique:
            surprise += len(key.ids) ** 2 / (2 * spread)
    return float(surprise)


def choose(offered: Mapping[str, list[Key]]) -> dict[str, Key]:
    """For each table that the others refer to, the key by which they do."""
    sure, doubtful = [], []
    for first, second in combinations(sorted(offered), 2):
        matches = [m for pair in product(offered[first], offered[second]) if (m := _match(*pair))]
        ranked = sorted((m for m in matches if m.sure), key=lambda m: m.merit, reverse=True)
        # Row numbers are all that is left of a join only where no column could be the key.
        named = all(any(key.trust <= Trust.NAMED for key in offered[t]) for t in (first, second))
        if not named and not (ranked and ranked[0].merit[0]):
            doubtful += [m for m in matches if not m.sure]
            if len(ranked) < len(matches):
                continue
        for rival in ranked[1:]:
            if rival.merit[:4] == ranked[0].merit[:4] and not _agree(ranked[0], rival):
                raise InputError(
                    f"{ranked[0]} could be the sample IDs, and so could {rival}; {HOW_TO_STATE}"
                )
        sure += ranked[:1]
    chosen: dict[str, Key] = {}
    for match in sorted(sure, key=lambda m: m.merit, reverse=True):
        if not (match.a.table in chosen and match.b.table in chosen):
            for key in (match.a, match.b):
                if (earlier := chosen.setdefault(key.table, key)) is not key:
                    raise InputError(
                        f"{key.table} matches one table by {earlier} and another by {key}; "
                        "give all tables the same IDs"
                    )
    for match in doubtful:
        if not (match.a.table in chosen and match.b.table in chosen):
            raise InputError(
                f"{match} share {match.overlap:,} values and may be the sample IDs; {HOW_TO_STATE}"
            )
    return chosen


def _agree(first: _Match, second: _Match) -> bool:
    """Whether two ways to join never pair a row differently."""
    if not all(key.ids.is_unique for match in (first, second) for key in (match.a, match.b)):
        return True
    one, other = (match.b.distinct.get_indexer(match.a.distinct) for match in (first, second))
    return len(one) == len(other) and bool(((one == other) | (one < 0) | (other < 0)).all())
