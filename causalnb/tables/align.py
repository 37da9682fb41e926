"""Joining tables on their sample IDs, or by position where nothing could be an ID."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing, unknown
from causalnb.tables import keys as keying
from causalnb.tables.identifiers import as_ids, as_integers, is_whole, name_words
from causalnb.tables.keys import HOW_TO_STATE, INDEX, Key, Trust
from causalnb.tables.steps import Dropped, Step


@dataclass(frozen=True)
class Joined:
    """Tables on their common samples, in one order."""

    frames: dict[str, pd.DataFrame]
    lost: list[Dropped]
    steps: list[Step]
    places: list[np.ndarray]  # of each row in the tables as given, once for each different order


def find_keys(
    frames: Mapping[str, pd.DataFrame],
    ids: Mapping[str, Any] | None = None,
    subjects: Collection[Any] = (),
) -> dict[str, Key]:
    """The key of each table that has one.

    `ids` has, by table, the headings that the user named, or False for none. The column of
    `subjects` may repeat.
    """
    wanted = {
        n: v if isinstance(v, tuple) else (v,) for n, v in (ids or {}).items() if v is not None
    }
    shared = keying.shared_headings(frames)
    offered: dict[str, list[Key]] = {}
    for name, frame in frames.items():
        if name in wanted and wanted[name][0] is False:
            offered[name] = []
        elif key := keying.stated_key(name, frame, wanted.get(name, ())):
            offered[name] = [key]
        elif len(frames) > 1:
            keys = keying.candidates(name, frame, shared)
            offered[name] = [k for k in keys if k.place not in subjects or k.ids.is_unique]
        else:
            offered[name] = keying.candidates(name, frame.iloc[:, :1], shared)
    for headings in set(wanted.values()):
        tables = [name for name in wanted if wanted[name] == headings]
        stated = any(k.trust == Trust.STATED for name in tables for k in offered[name])
        if headings[0] is not False and not stated:
            known = [c for name in tables for c in (frames[name].index.name, *frames[name]) if c]
            raise unknown("ID column", headings[0], known)
    chosen = keying.choose(offered)
    # IDs that no other table knows are IDs all the same: the join then says what is wrong.
    for name, keys in offered.items():
        own = [key for key in keys if key.trust <= Trust.WORDS and _one_to_a_row(key)]
        if name not in chosen and own:
            chosen[name] = min(own, key=lambda key: (key.trust, key.place is not INDEX))
    if len(chosen) == 1:  # a column that nothing refers to is left to be dropped and listed
        chosen = {n: k for n, k in chosen.items() if k.place is INDEX or k.trust == Trust.STATED}
    for key in chosen.values():
        _check_unique(key)
    if len(chosen) < len(frames) > 1:
        by_choice = [name for name, headings in wanted.items() if headings[0] is False]
        _check_positions({n: f for n, f in frames.items() if n not in by_choice}, chosen)
    return {name: chosen[name] for name in frames if name in chosen}


def _one_to_a_row(key: Key) -> bool:
    return key.place is INDEX or key.trust == Trust.STATED or key.ids.is_unique


def _check_unique(key: Key) -> None:
    if (blank := key.ids == "").any():
        raise InputError(f"{key.table}: row {blank.argmax() + 1} has no sample ID in {key}")
    if not key.ids.is_unique:
        raise InputError(
            f"{key.table}: sample IDs are repeated in {key}: "
            f"{listing(key.ids[key.ids.duplicated()].unique())}; give each row its own ID, "
            "and pass the person or animal as subjects= if these are repeated measures"
        )


def _check_positions(frames: Mapping[str, pd.DataFrame], chosen: Mapping[str, Key]) -> None:
    """Refuse to match tables by position if anything says that their rows differ."""
    shared = keying.shared_headings(frames)
    called = cache(lambda name: _columns_called(frames[name], shared))
    for a, b in combinations([n for n, f in frames.items() if "bare" not in f.attrs], 2):
        if (a in chosen and b in chosen) or len(frames[a]) != len(frames[b]):
            continue
        if _disagree(left := frames[a].index, right := frames[b].index):
            raise InputError(
                f"the row labels of {a} ({listing(left[:2])}, …) and of {b} "
                f"({listing(right[:2])}, …) disagree, so their rows may be other samples or in "
                'another order; pass ids="index" to join on them, or ids=False to match rows by '
                "position"
            )
        one, other = called(a), called(b)
        for heading in sorted(one.keys() & other.keys()):
            if _reordered(one[heading], other[heading]):
                raise InputError(
                    f"{a} and {b} have the same values of {heading!r} in another order, so their "
                    f"rows are not the same samples; {HOW_TO_STATE}"
                )


def _columns_called(frame: pd.DataFrame, headings: set[str]) -> dict[str, np.ndarray]:
    labels = frame.columns.tolist() if headings else []
    words = map(name_words, labels)
    found = {word: frame.iloc[:, at] for at, word in enumerate(words) if word in headings}
    return {  # measurements compare as they are, and would take long to spell out
        word: column.to_numpy(float, na_value=np.nan)
        if column.dtype.kind == "f" and not is_whole(column)
        else as_ids(column).to_numpy()
        for word, column in found.items()
    }


def _reordered(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether two columns of more than two levels hold the same values in another order."""
    same = partial(np.array_equal, equal_nan=x.dtype.kind == "f")
    if x.dtype != y.dtype or same(x, y) or not same(np.sort(x), np.sort(y)):
        return False
    return pd.Index(x).nunique() > 2


def _disagree(*indexes: pd.Index) -> bool:
    """Whether both indexes are row numbers, and not the same ones."""
    if indexes[0].equals(indexes[1]):
        return False
    left, right = [as_integers(as_ids(index)) for index in indexes]
    if left is None or right is None or np.array_equal(left, right):
        return False
    counts = np.arange(len(left))
    for index, own, other in zip(indexes, (left, right), indexes[::-1], strict=True):
        # R numbers the rows of a file from 1; and IDs have a name, unless they permute 0, 1, …
        by_r = index.dtype.kind == "O" and np.array_equal(own, counts + 1)
        are_ids = index.name is not None and not np.array_equal(np.sort(own), counts)
        if are_ids or (by_r and other.equals(pd.RangeIndex(len(left)))):
            return False
    return True


def align(
    frames: Mapping[str, pd.DataFrame],
    ids: Mapping[str, Any] | None = None,
    subjects: Collection[Any] = (),
) -> Joined:
    """The tables cut to their common samples. See `find_keys` for the arguments."""
    keys = find_keys(frames, ids, subjects)
    labels = _comparable(keys)
    labelled = {name: _indexed(frames[name], keys[name], labels[name]) for name in keys}
    unlabelled = tuple(name for name in frames if name not in keys)
    for name in unlabelled:
        labelled[name] = _by_position(name, frames, labels)
    common = _common_samples(labelled)
    lost = [
        Dropped(name, "row", sample, "not in every table")
        for name, frame in labelled.items()
        if len(frame) > len(common)
        for sample in frame.index.difference(common)
    ]
    steps = []
    if len(keys) > 1:
        unnamed = {key.table: "row labels" for key in keys.values() if not key.heading}
        headings = tuple(dict.fromkeys(unnamed.get(n) or key.heading for n, key in keys.items()))
        offered = len(common) + len({entry.label for entry in lost})
        steps.append(Step.of("joined", keys=headings, samples=len(common), offered=offered))
    if unlabelled and len(frames) > 1:
        steps.append(Step.of("positions", tables=unlabelled))
    places = {}
    for index in (labelled[name].index for name in sorted(frames)):
        place = np.arange(len(common)) if index.equals(common) else index.get_indexer(common)
        places[np.argsort(place).tobytes()] = place
    joined = {
        n: labelled[n] if labelled[n].index.equals(common) else labelled[n].loc[common]
        for n in frames
    }
    return Joined(joined, lost, steps, list(places.values()))


def _comparable(keys: Mapping[str, Key]) -> dict[str, pd.Index]:
    """The IDs, without leading zeros if only some tables have kept them."""
    ids = {name: key.ids for name, key in keys.items()}
    if not all(k.numbers is not None and len(k.distinct) == len(k.ids) for k in keys.values()):
        return ids
    plain = {
        name: pd.Index(np.asarray(key.numbers).astype(str), object) for name, key in keys.items()
    }
    spellings, numbers = (len(set().union(*each.values())) for each in (ids, plain))
    return plain if numbers < spellings else ids


def _indexed(frame: pd.DataFrame, key: Key, labels: pd.Index) -> pd.DataFrame:
    data = frame.copy(deep=False) if key.place is INDEX else frame.drop(columns=key.place)
    data.index = labels
    return data


def _by_position(
    name: str, frames: Mapping[str, pd.DataFrame], labels: Mapping[str, pd.Index]
) -> pd.DataFrame:
    """An unlabelled table with the IDs of the rows that stand at the same positions."""
    frame = frames[name]
    for other in frames:
        if len(frames[other]) != len(frame):
            hint = f"; pass {name}.T" if frame.shape[1] == len(frames[other]) else ""
            hint = f"; pass {other}.T" if frames[other].shape[1] == len(frame) else hint
            raise InputError(
                f"{name} has {len(frame):,} rows and no sample IDs, but {other} has "
                f"{len(frames[other]):,} rows; give both the sample IDs as their index, or name "
                f"them with ids={hint}"
            )
    (first, index), *rest = labels.items() or [(name, pd.RangeIndex(len(frame)))]
    if any(not each.equals(index) for _, each in rest):
        raise InputError(
            f"{name} has no sample IDs, and the rows of {first} are in another order than those "
            f"of another table; give {name} the sample IDs as its index"
        )
    placed = frame.copy(deep=False)
    placed.index = index if len(frames) > 1 else frame.index
    return placed


def _common_samples(frames: Mapping[str, pd.DataFrame]) -> pd.Index:
    (first, reference), *rest = frames.items()
    common = reference.index
    for name, frame in rest:
        if (common := common.intersection(frame.index)).empty:
            both = set(reference.columns) == set(frame.columns) and frame.shape[1] > 1
            raise InputError(
                f"{name} shares no sample with the other tables: its IDs are like "
                f"{listing(frame.index[:2])} and those of {first} like "
                f"{listing(reference.index[:2])}; "
                + (
                    'if the columns are the samples, pass samples="columns"'
                    if both
                    else HOW_TO_STATE
                )
            )
    return common if not rest or isinstance(common, pd.RangeIndex) else common.sort_values()
