"""Some columns of a table, which are cut out only after the whole table has been joined."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from causalnb.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class Table:
    """Some columns of a table or file, for a block, `covariates=`, `subjects=` or `perturbed=`.

    The whole table is joined to the others first, so its sample IDs need not be among the columns.
    Columns that serve as covariates, subjects or perturbations leave the blocks of that table.

    Parameters
    ----------
    data
        A table, or the path of one.
    columns
        A list of names; or text such as ``"food_*, fibre"``, in any case, where * and ? are
        wildcards. By default, all.
    samples
        ``"rows"`` or ``"columns"``: where the table has them. By default, its labels tell.

    >>> food = cn.datasets.cohort(100).blocks["food"]
    >>> cn.direction(Table(food, "fruit*, veg*"), Table(food, ["red_meat_g"])).n
    100
    """

    data: Any
    columns: str | Sequence[Any] | None = None
    samples: str | None = None

    def __post_init__(self) -> None:
        if self.samples not in (None, "rows", "columns"):
            raise unknown("value of samples", self.samples, ("rows", "columns"))

    def chosen(self, labels: Sequence[Any]) -> list[Any]:
        """Those of the `labels` that it takes, in their order."""
        if self.columns is None:
            return list(labels)
        if isinstance(self.columns, str):
            wanted = _matching(labels, self.columns)
        elif absent := (wanted := set(self.columns)) - set(labels):
            raise unknown("column", min(absent, key=str), labels)
        return [label for label in labels if label in wanted]


def _matching(labels: Sequence[Any], text: str) -> set[Any]:
    """A comma parts two patterns unless it is part of a name, as in 1,3-propanediol."""
    most = 1 + max((str(label).count(",") for label in labels), default=0)
    pieces, found = text.split(","), set()
    while pieces:
        for count in range(min(most, len(pieces)), 0, -1):
            pattern = ",".join(pieces[:count]).strip()
            if hits := _hits(labels, pattern):
                break
        if pattern and not hits:
            raise unknown("column", pattern, labels)
        found.update(hits)
        del pieces[:count]
    return found


def _hits(labels: Sequence[Any], pattern: str) -> list[Any]:
    wild = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
    expression = re.compile(wild, re.IGNORECASE | re.DOTALL)
    exact = [label for label in labels if str(label) == pattern]
    return exact or [label for label in labels if expression.fullmatch(str(label))]


class Choices:
    """The arguments that are cut from whole tables. Each whole is read and joined once.

    `wholes` has what is to be read, under the name of the first argument that uses it.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        def source(value: Any) -> Any:
            data = value.data if isinstance(value, Table) else value
            return os.fspath(data) if isinstance(data, str | os.PathLike) else id(data)

        cut = {source(value) for value in given.values() if isinstance(value, Table)}
        owners: dict[Any, str] = {}
        self._parts: dict[str, tuple[str, Table]] = {}
        self.wholes: dict[str, Any] = {}
        self.samples: dict[str, str] = {}
        for name, value in given.items():
            if source(value) not in cut:
                self.wholes[name] = value
                continue
            part = value if isinstance(value, Table) else Table(value)
            owner = owners.setdefault(source(value), name)
            self.wholes[owner], self._parts[name] = part.data, (owner, part)
            if part.samples and self.samples.setdefault(owner, part.samples) != part.samples:
                raise InputError(
                    f"{owner} and {name} share a table, but differ on where its samples are"
                )

    def stated(self, names: Collection[str]) -> list[Any]:
        """The columns that these arguments ask for, as they were written."""
        asked = (self._parts[name][1].columns for name in names if name in self._parts)
        return [c for each in asked if each is not None for c in _as_list(each)]

    def cut(
        self, joined: Mapping[str, pd.DataFrame], keys: Mapping[str, Any], roles: Collection[str]
    ) -> dict[str, pd.DataFrame]:
        """A table for each argument. `keys` has the heading of the IDs of each joined table."""
        frames = {name: frame for name, frame in joined.items() if name not in self._parts}
        takers: dict[tuple[str, Any], str] = {}
        for name in sorted(self._parts, key=lambda name: name not in roles):
            owner, part = self._parts[name]
            frame = joined[owner]
            key = [keys[owner]] if keys.get(owner) and keys[owner] not in frame else []
            try:
                labels = part.chosen([*key, *dict.fromkeys(frame.columns)])
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            if name in roles:
                if part.columns is not None and key and key[0] in labels:
                    frame = frame.copy(deep=False)
                    frame[key[0]] = frame.index
                takers |= {(owner, label): name for label in labels}
            else:
                labels = [label for label in labels if takers.get((owner, label)) not in roles]
                for label in labels:
                    if label not in key and takers.setdefault((owner, label), name) != name:
                        raise InputError(
                            f"the blocks {takers[owner, label]!r} and {name!r} both take "
                            f"{str(label)!r} from one table; choose columns that do not overlap"
                        )
            frames[name] = frame.loc[:, frame.columns.isin(labels)]
            if not frames[name].shape[1]:
                raise InputError(f"{name} has no columns but sample IDs, covariates and subjects")
        return frames


def _as_list(columns: str | Sequence[Any]) -> list[Any]:
    return (
        [columns, *map(str.strip, columns.split(","))] if isinstance(columns, str) else [*columns]
    )
