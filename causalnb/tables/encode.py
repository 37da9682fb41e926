"""Turning columns of any type into numbers, and leaving out those that say nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing
from causalnb.tables.adapt import (
    distinct_texts,
    is_number_type,
    numeric_values,
    parse_numbers,
    stray_word,
)
from causalnb.tables.identifiers import UNIT_NAME, has_id_name, is_called, is_date, is_whole
from causalnb.tables.steps import Dropped

MAX_LEVELS = 50
ID_OR_TEXT = "an identifier or free text"
DATE = "a date"
_GENOTYPE = re.compile(r"(([a-z]\d?)[/|]?\2[ ;_]?)+")


@dataclass(frozen=True)
class Block:
    """One table as numbers. A category of three or more levels has a 0/1 column per level."""

    name: str
    values: np.ndarray  # float64, NaN where missing
    columns: np.ndarray  # labels as the user gave them, or "column=level"
    sources: np.ndarray  # the user's column behind each one
    kinds: np.ndarray  # "number", "binary" or "level"
    dropped: tuple[Dropped, ...] = ()
    levels: dict[Any, dict[float, str]] = field(default_factory=dict)  # what codes stand for

    def as_given(
        self, position: int, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray | pd.Categorical:
        """The user's column behind one of ours, for a figure: numbers, or named categories."""
        values, source = self.values[rows], self.sources[position]
        column, names = values[:, position], self.levels.get(source)
        if self.kinds[position] == "level":
            own = np.flatnonzero([each == source for each in self.sources])
            names = {
                k: label.removeprefix(f"{source}=") for k, label in enumerate(self.columns[own])
            }
            names[len(own)] = "other"  # levels whose columns were dropped
            column = np.c_[values[:, own], 1 - values[:, own].sum(axis=1)]
            column = np.where(np.isnan(column[:, 0]), np.nan, column.argmax(axis=1))
        elif names is None and self.kinds[position] == "binary":
            ends = np.nanmin(self.values[:, position]), np.nanmax(self.values[:, position])
            names = {end: f"{end:.15g}" for end in ends}
        if names is None:
            return column.copy()
        nearest = np.abs(column[:, None] - list(names)).argmin(axis=1)  # replicates are averaged
        places, words = pd.factorize(np.array(list(names.values()), object))
        groups = pd.Categorical.from_codes(np.where(np.isnan(column), -1, places[nearest]), words)
        return groups.remove_unused_categories()

    def without(self, unwanted: np.ndarray, reasons: Any) -> "Block":
        """This block less the marked columns, which are listed with one reason or one each."""
        if not unwanted.any():
            return self
        why = np.broadcast_to(np.asarray(reasons, dtype=object), unwanted.shape)[unwanted]
        pairs = zip(self.columns[unwanted], why, strict=True)
        gone = tuple(Dropped(self.name, "column", str(label), text) for label, text in pairs)
        return replace(self.only(~unwanted), dropped=self.dropped + gone)

    def only(self, which: np.ndarray) -> "Block":
        """Some of its columns."""
        kept = self.values[:, which], self.columns[which], self.sources[which], self.kinds[which]
        return Block(self.name, *kept, self.dropped, self.levels)

    def also_in(self, fewer: "Block") -> np.ndarray:
        """Which of its columns another version of this block has kept."""
        kept = set(fewer.columns)
        return np.array([label in kept for label in self.columns])

    def rows(self, which: np.ndarray) -> "Block":
        """This block on some rows, less the columns that are constant or duplicate there."""
        return informative(replace(self, values=self.values[which]))


def encode(frame: pd.DataFrame, name: str, max_levels: int = MAX_LEVELS) -> Block:
    """Encode each column by its type, in the order of the labels."""
    frame = _distinct_labels(frame, name)
    labels, types = frame.columns.tolist(), frame.dtypes.tolist()
    numeric = {dtype: is_number_type(dtype) for dtype in set(types)}
    named = [has_id_name(label) or is_called(label, UNIT_NAME) for label in labels]
    plain = np.array([numeric[dtype] for dtype in types]) & ~np.array(named, bool)
    values = [numeric_values(frame if plain.all() else frame.loc[:, plain], name)]
    described = [(label, label, "number") for label in compress(labels, plain)]
    dropped = []
    booleans = (label for label, dtype in zip(labels, types, strict=True) if dtype.kind == "b")
    levels = {label: {0.0: "False", 1.0: "True"} for label in booleans}
    for label, column in () if plain.all() else frame.loc[:, ~plain].items():
        if reason := _not_data(column, max_levels):
            dropped.append(Dropped(name, "column", str(label), reason))
            continue
        for part, kind, numbers in _encode_column(column, name):
            described.append((part, label, kind))
            values.append(numbers[:, None])
        if kind == "binary" or getattr(column.dtype, "ordered", False):
            levels[label] = _level_names(column, numbers)
    order = sorted(range(len(described)), key=lambda position: str(described[position][0]))
    columns, sources, kinds = (
        np.fromiter((described[position][k] for position in order), object, len(order))
        for k in range(3)
    )
    matrix = (np.hstack(values) if len(values) > 1 else values[0]).take(order, axis=1)
    block = informative(Block(name, matrix, columns, sources, kinds, tuple(dropped), levels))
    if block.values.size:
        low, high = np.fmin.reduce(block.values), np.fmax.reduce(block.values)
        between = ((block.values > low) & (block.values < high)).any(axis=0)
        block.kinds[~between & (block.kinds == "number")] = "binary"
    return block


def _level_names(column: pd.Series, codes: np.ndarray) -> dict[float, str]:
    found, first = np.unique(codes, return_index=True)
    named = zip(found, column.iloc[first], strict=True)
    return {code: str(level).strip() for code, level in named if not np.isnan(code)}


def _distinct_labels(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Let a label repeat only on copies of a column, which then get labels of their own."""
    labels = frame.columns.tolist()
    if len(set(map(str, labels))) == len(labels):
        return frame
    text = pd.Index(list(map(str, labels)), object)
    for position in np.flatnonzero(text.duplicated()):
        twins = np.flatnonzero(text == text[position])
        if not frame.iloc[:, position].equals(frame.iloc[:, twins[0]]):
            raise InputError(
                f"{name}: different columns share the label {listing([text[position]])}; "
                "rename or merge them"
            )
        labels[position] = f"{text[position]} (copy {np.searchsorted(twins, position)})"
    return frame.set_axis(labels, axis="columns")


def _holds_numbers(column: pd.Series) -> bool:
    """Whether a column is one of numbers, whatever its type says and despite a few words."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    numbers, words = parse_numbers(column)
    found = numbers[~np.isnan(numbers)]
    # A word such as "<LOD" can fill most rows, and still be one among many numbers.
    return bool(len(found) >= words.sum() or len(set(found)) > len(set(column.to_numpy()[words])))


def _not_data(column: pd.Series, max_levels: int) -> str | None:
    """Why a column is no measurement, if it is none."""
    levels = len(_levels(column)[1])
    one_each = is_called(column.name, UNIT_NAME) and levels > 0.8 * len(column)
    if (one_each or has_id_name(column.name)) and levels > 5:
        return None if is_number_type(column.dtype) and not is_whole(column) else ID_OR_TEXT
    if is_number_type(column.dtype) or column.dtype.kind == "m":
        return None
    if is_date(column):
        return DATE
    if _holds_numbers(column) or getattr(column.dtype, "ordered", False):
        return None
    return ID_OR_TEXT if levels > min(max_levels, max(3, column.count() / 3)) else None


def _encode_column(column: pd.Series, name: str) -> Iterator[tuple[Any, str, np.ndarray]]:
    label = column.name
    if column.dtype.kind == "c":
        raise InputError(f"{name}: column {str(label)!r} holds complex numbers")
    if column.dtype.kind == "m":
        yield label, "number", column.dt.total_seconds().to_numpy(float)
    elif getattr(column.dtype, "ordered", False):
        yield label, "number", np.where(column.isna(), np.nan, column.cat.codes)
    elif is_number_type(column.dtype) or _holds_numbers(column):
        if not is_number_type(column.dtype) and (words := parse_numbers(column)[1]).any():
            raise stray_word(name, column, words, ', or use astype("category") for a category')
        yield label, "number", numeric_values(column.to_frame(), name)[:, 0]
    else:
        codes, levels = _levels(column)
        if len(levels) <= 2:
            yield label, "binary", np.where(codes < 0, np.nan, codes)
            return
        for code, level in enumerate(levels):
            yield f"{label}={level}", "level", np.where(codes < 0, np.nan, codes == code)


def _levels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's level, or -1 for a gap, and the sorted levels.

    Texts that differ only in case or spacing are one level, in their commonest spelling. In
    genotypes such as AA, Aa and aa, or AaBb, the case is the meaning.
    """
    places, texts = distinct_texts(column)
    usual: dict[str, str] = {}
    spelling = {
        text: usual.setdefault(" ".join(text.casefold().split()), text)
        for _, text in sorted(zip((-np.bincount(places)).tolist(), texts, strict=True))
    }
    if not all(_GENOTYPE.fullmatch(k.casefold()) for k, other in spelling.items() if k != other):
        texts = np.array([spelling[text] for text in texts], object)
    codes = {level: code for code, level in enumerate(sorted({*texts} - {""}))}
    return np.array([codes.get(text, -1) for text in texts], int)[places], list(codes)


def informative(block: Block) -> Block:
    """`block` less its empty, constant and duplicate columns."""
    if not block.values.size:
        return block
    low, high = np.fmin.reduce(block.values), np.fmax.reduce(block.values)
    # A few units in the last place are rounding, not variation.
    flat = ~(high - low > 4 * np.spacing(np.maximum(np.abs(low), np.abs(high))))
    block = block.without(flat, np.where(np.isnan(low), "empty", "constant"))
    if len(block.columns) < 2:
        return block
    twins = _first_twins(block.values, low[~flat], high[~flat])
    copies = twins != np.arange(len(twins))
    reasons = np.empty(len(twins), dtype=object)
    reasons[copies] = [f"a duplicate of {label}" for label in block.columns[twins[copies]]]
    return block.without(copies, reasons)


def _first_twins(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For each column, the first one that is the same up to units and sign."""
    unit = values - low
    unit *= 2 / (high - low)
    unit -= 1
    gaps = np.isnan(unit)
    unit[gaps] = 0
    # Twins have equal projections on any direction, so only neighbours need comparing.
    shadow = np.abs(np.sin(np.arange(len(unit)) ** 1.5) @ unit) / len(unit)
    order = np.argsort(shadow, kind="stable")
    breaks = np.flatnonzero(np.diff(shadow[order]) > 1e-10) + 1
    twins = np.arange(len(order))
    bounds = np.concatenate([[0], breaks, [len(order)]])
    for run in np.flatnonzero(np.diff(bounds) > 1):
        group = np.sort(order[bounds[run] : bounds[run + 1]])
        while len(group) > 1:
            first, rest = unit[:, group[:1]], unit[:, group]
            apart = np.minimum(np.abs(rest - first).max(0), np.abs(rest + first).max(0))
            same = (apart < 1e-9) & (gaps[:, group] == gaps[:, group[:1]]).all(axis=0)
            twins[group[same]] = group[0]
            group = group[~same]
    return twins
