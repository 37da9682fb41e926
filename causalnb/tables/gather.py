"""From what the user passed to tables with samples in rows, joined on their IDs."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import pandas as pd

from causalnb.errors import InputError, unknown
from causalnb.options import Option
from causalnb.tables import orientation
from causalnb.tables.adapt import in_memory, is_annotated
from causalnb.tables.align import Joined, align
from causalnb.tables.choice import Choices
from causalnb.tables.formats import limits
from causalnb.tables.formats.binary import read_anndata
from causalnb.tables.identifiers import as_ids, has_id_name, outer_columns
from causalnb.tables.read import read_file

COVARIATES, SUBJECTS, PERTURBED = "covariates=", "subjects=", "perturbed="
SAMPLES = Option(
    "samples",
    None,
    "Whether each sample is a row or a column of your tables. By default this is told from "
    "their labels and values.",
    choices=("rows", "columns"),
    by_table=True,
)
#: How to read the tables, for every analysis.
READING = (
    Option(
        "ids",
        None,
        "The column that holds the sample IDs, by which tables are joined. By default it is found "
        "for you. False matches rows by their position.",
        object,
        by_table=True,
    ),
    SAMPLES,
    Option(
        "layer",
        None,
        "Which matrix of an AnnData (.h5ad) to use: the name of a layer, or raw. By default, X.",
        object,
        by_table=True,
    ),
)


@dataclass(frozen=True)
class Gathered(Joined):
    """Joined tables, among them any COVARIATES and SUBJECTS, and what their readers noticed."""

    notes: list[str]


def reading_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that `gather` takes, from among an analysis's."""
    return {each.name: options[each.name] for each in READING if options.get(each.name) is not None}


def gather(
    tables: Mapping[str, Any],
    covariates: Any = None,
    subjects: Any = None,
    features: Collection[str] | None = None,
    perturbed: Any = None,
    **reading: Any,
) -> Gathered:
    """Read, turn and join `tables`.

    `covariates`, `subjects` and `perturbed` are tables too, or names of columns, which then leave
    their table. Any table may be a `Table`, which is cut after the join.
    `features` is for tables of genes: the names that the user's other arguments have for some.
    """
    ids, samples, layers = (o.for_each(o.check(reading.get(o.name)), tables) for o in READING)
    roles = {COVARIATES: covariates, SUBJECTS: subjects, PERTURBED: perturbed}
    choices = Choices({**tables, **{r: each for r, each in roles.items() if each is not None}})
    wholes, samples = choices.wholes, samples | choices.samples
    sources = {n: opened(wholes[n], ids[n], samples[n]) for n in tables if n in wholes}
    if reading.get("layer") and not any(layers[n] and is_annotated(t) for n, t in sources.items()):
        raise InputError("layer would be ignored here: it is for AnnData")
    frames = {name: in_memory(table, name, layers[name]) for name, table in sources.items()}
    frames = {name: _as_stated(name, frame, samples[name]) for name, frame in frames.items()}
    obs = [table.obs for table in sources.values() if hasattr(type(table), "obs")]
    named = {r: _column_names(given, [*frames.values(), *obs]) for r, given in roles.items()}
    for role in roles:
        if role in wholes and named[role] is None:
            ids[role] = None if isinstance(reading.get("ids"), Mapping) else reading.get("ids")
            sources[role] = opened(wholes[role], ids[role], samples.get(role))
            frames[role] = _as_stated(role, in_memory(sources[role], role), samples.get(role))
    asked = {role: [*(named[role] or ()), *choices.stated([role])] for role in roles}
    for name, table in sources.items():
        if hasattr(type(table), "obs"):
            wanted = [*chain(*asked.values()), *_headings(ids[name])]
            frames[name] = _with_obs(frames[name], table.obs, wanted)
    repeating = [*asked[SUBJECTS], *asked[PERTURBED]]
    frames = {n: _unindexed(frame, repeating) for n, frame in _upright(frames, features).items()}
    notes = [f"{name}: {note}" for name, f in frames.items() for note in f.attrs.get("notes", ())]
    joined = align(frames, ids, repeating)
    taken = {role: _take_columns(joined, labels, obs) for role, labels in named.items() if labels}
    keys = {name: _key_heading(frame, joined.frames[name], taken) for name, frame in frames.items()}
    parts = choices.cut(joined.frames, keys, roles) | taken
    ordered = {name: parts[name] for name in (*tables, *roles) if name in parts}
    return Gathered(**vars(replace(joined, frames=ordered)), notes=notes)


def upright(table: Any, samples: str | None = None) -> pd.DataFrame:
    """One table with its samples in rows, as `gather` would take it before any join."""
    frame = _as_stated("it", in_memory(table, "it"), samples)
    return _upright({"it": frame}, None)["it"]


def _as_stated(name: str, frame: pd.DataFrame, samples: str | None) -> pd.DataFrame:
    if not samples or (frame.attrs.get("stated") == samples and orientation.is_settled(frame)):
        return frame
    return _settled(name, frame, samples == "columns")


def _unindexed(frame: pd.DataFrame, repeating: list[Any]) -> pd.DataFrame:
    """A file's column of subjects can look like its sample IDs, and then became its index."""
    heading = frame.index.name
    if heading is None or heading not in repeating or frame.index.is_unique:
        return frame
    return frame.reset_index(drop=heading in frame)


def _key_heading(given: pd.DataFrame, joined: pd.DataFrame, taken: Mapping[str, Any]) -> Any:
    """What a table calls the labels that its rows have after the join."""
    left = set(joined.columns.tolist())
    gone = (label for label in given.columns.tolist() if label not in left)
    keys = (label for label in gone if not any(label in frame for frame in taken.values()))
    return next(keys, given.index.name)


def _headings(ids: Any) -> tuple[Any, ...]:
    return (
        ()
        if ids is None or ids is False
        else tuple(ids)
        if isinstance(ids, tuple | list)
        else (ids,)
    )


def opened(table: Any, ids: Any, samples: str | None) -> Any:
    """A file's table or AnnData; anything else as it is."""
    if not isinstance(table, str | os.PathLike):
        return table
    with limits.reading(table) as file:
        if limits.ending(file) == ".h5ad":
            return read_anndata(file)
        return read_file(file, _headings(ids) or None, samples)


def _with_obs(frame: pd.DataFrame, obs: pd.DataFrame, wanted: list[Any]) -> pd.DataFrame:
    """An AnnData's matrix with the columns of `obs` that the user named."""
    extra = {label: obs[label].array for label in wanted if label in obs and label not in frame}
    return frame.assign(**extra) if extra else frame


def _column_names(given: Any, frames: list[pd.DataFrame]) -> list[str] | None:
    """The column names that `given` spells; None if it is data or a path."""
    if isinstance(given, str):
        is_path = any(mark in given for mark in "./\\")
        return [given] if not is_path or any(given in frame for frame in frames) else None
    if isinstance(given, list | tuple) and all(isinstance(item, str) for item in given):
        return None if any(len(given) == len(frame) for frame in frames) else list(given)
    return None


def _take_columns(joined: Joined, labels: list[str], obs: list[pd.DataFrame]) -> pd.DataFrame:
    frames, taken = joined.frames, {}
    for label in labels:
        holders = [name for name, frame in frames.items() if label in frame]
        if not holders and any(label in step.facts.get("keys", ()) for step in joined.steps):
            taken[label] = next(iter(frames.values())).index.to_series()
            continue
        if not holders:
            raise unknown("column", label, [c for frame in (*frames.values(), *obs) for c in frame])
        taken[label] = frames[holders[0]][label]
        for name in holders:
            if not frames[name][label].equals(taken[label]):
                raise InputError(
                    f"{holders[0]} and {name} have different columns called {label!r}; "
                    "pass the one you mean instead of its name"
                )
            frames[name] = frames[name].drop(columns=label)
    return pd.DataFrame(taken)


def _settled(name: str, frame: pd.DataFrame, turn: bool) -> pd.DataFrame:
    """A table that is known to have its samples in rows once it is turned, or without."""
    notes = list(frame.attrs.get("notes", ()))
    try:
        settled = orientation.turned(frame, notes) if turn else frame.copy(deep=False)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    settled.attrs = frame.attrs | {"notes": notes}
    orientation.mark_as_settled(settled)
    return settled


def _upright(
    frames: dict[str, pd.DataFrame], features: Collection[str] | None
) -> dict[str, pd.DataFrame]:
    """Turn the tables that have features in rows, by what the other arguments and they tell."""
    frames = dict(frames)
    labels = {name: _text_labels(frame) for name, frame in frames.items()}

    def shares(name: str, axis: int, other_axis: int) -> bool:
        own, others = labels[name][axis], [labels[n][other_axis] for n in frames if n != name]
        return any(len(own & each) > max(2, min(len(own), len(each)) / 4) for each in others)

    def settle(name: str, turn: bool) -> None:
        frames[name] = _settled(name, frames[name], turn)
        labels[name] = _text_labels(frames[name])

    unclear = []
    for name, frame in frames.items():
        genes = set(features or ()) if name not in (COVARIATES, SUBJECTS, PERTURBED) else set()
        in_rows, in_columns = (len(genes & each) for each in labels[name])
        if in_rows > in_columns or in_columns:
            settle(name, in_rows > in_columns)
        elif not (orientation.is_settled(frame) or (shares(name, 0, 0) and not shares(name, 1, 1))):
            lean = orientation.lean(frame) if frame.shape[1] > 1 else 0
            if lean >= orientation.CLEAR:
                settle(name, True)
            elif lean >= orientation.UNCLEAR - (features is not None):
                unclear.append(name)
    for name in sorted(frames, key=lambda name: orientation.is_settled(frames[name])):
        if shares(name, 1, 0) and not shares(name, 0, 0):
            settle(name, True)
    for name in unclear:
        known = [n for n in frames if n not in unclear and labels[n][0] & labels[name][0]]
        if not orientation.is_settled(frames[name]) and (not known or shares(name, 1, 1)):
            raise orientation.Unclear.of(frames[name], f"{name}: ")
    return {name: orientation.without_leftovers(frame) for name, frame in frames.items()}


def _text_labels(frame: pd.DataFrame) -> tuple[set[str], set[str]]:
    """The labels of the rows and of the columns, but for mere positions."""
    found = orientation.row_labels(frame)
    rows = [found[1]] if found else [frame.index] if frame.index.name is not None else []
    headings = frame.columns.tolist()
    rows += [frame.iloc[:, k] for k in outer_columns(len(headings)) if has_id_name(headings[k])]
    columns = {label for label in headings if isinstance(label, str)}
    return {label for each in rows for label in as_ids(each).tolist()}, columns
