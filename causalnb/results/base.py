"""What every result has: a record of how it came about, a sentence, a picture and a table."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import pandas as pd

from causalnb.errors import InputError
from causalnb.tables.steps import Step
from causalnb.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COPY_LIMIT = 1_000_000  # cells


def _guarded(value: Any) -> Any:
    """`value` in a form through which the original cannot be changed."""
    if isinstance(value, dict):
        return {key: _guarded(item) for key, item in value.items()}
    if not isinstance(value, pd.DataFrame):
        return value
    if value.size <= _COPY_LIMIT or value.dtypes.nunique() > 1:
        return value.copy()
    view = value.to_numpy().view()
    view.flags.writeable = False
    return pd.DataFrame(view, value.index.copy(), value.columns.copy(), copy=False)


@lru_cache(maxsize=1)  # the cells of a sweep drop the same things
def _dropped_table(rows: tuple[tuple[str, str, str, str], ...]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=["block", "kind", "label", "reason"])


def _output(name: str) -> Any:
    """A function of `causalnb.output`, which builds on this package and is loaded on first use."""
    return resolve_name(f"causalnb.output.{name}")


class Section(NamedTuple):
    """A part of a display or a report."""

    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    picture: "Callable[[], Figure] | None" = None


class Immutable:
    """A base for frozen dataclasses that hands out copies of their tables and dicts."""

    def __getattribute__(self, name: str) -> Any:
        value = object.__getattribute__(self, name)
        return value if name.startswith("_") else _guarded(value)


@dataclass(frozen=True, eq=False)
class Record(Immutable):
    """How a result came about."""

    analysis: str  # the function's name
    options: dict[str, Any]
    seed: int
    version: str
    n: int  # samples used
    dropped: pd.DataFrame  # block, kind ("row" or "column"), label, reason
    notes: tuple[str, ...]  # transforms, adjustments and what the readers noticed
    steps: tuple[Step, ...] = ()  # what was done to the data; each also has its note

    @classmethod
    def of(
        cls,
        analysis: str,
        options: Mapping[str, Any],
        seed: int,
        n: int,
        dropped: Iterable[tuple[str, str, str, str]] = (),
        notes: Iterable[str | Step] = (),
    ) -> "Record":
        """The record of an analysis that has just run."""
        table = _dropped_table(tuple(sorted(set(dropped))))
        once = {str(note): note for note in notes}
        steps = tuple(note for note in once.values() if isinstance(note, Step))
        return cls(analysis, dict(options), int(seed), __version__, int(n), table, (*once,), steps)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Immutable):
    """The base of every analysis's result, and of Sweep."""

    record: Record
    folded: ClassVar[str] = ""  # if given, the title of a fold that hides the main table

    @property
    def options(self) -> dict[str, Any]:
        """The options of the analysis, defaults included."""
        return self.record.options

    @property
    def seed(self) -> int:
        """The seed of its random draws."""
        return self.record.seed

    @property
    def version(self) -> str:
        """The version of causalnb that made it."""
        return self.record.version

    @property
    def n(self) -> int:
        """The number of samples used."""
        return self.record.n

    @property
    def dropped(self) -> pd.DataFrame:
        """The rows and columns left out, each with the reason."""
        return self.record.dropped

    @property
    def notes(self) -> tuple[str, ...]:
        """Transforms, adjustments and whatever else a reader should know."""
        return self.record.notes

    @property
    def reading(self) -> str:
        """What was read, and how the tables were matched."""
        return " ".join(str(step) for step in self.record.steps if step.is_reading)

    def summary(self) -> str:
        """The result in one plain sentence."""
        raise NotImplementedError

    def main_table(self) -> pd.DataFrame:
        """The table that goes with the sentence, whole."""
        raise NotImplementedError

    def tables(self) -> dict[str, pd.DataFrame]:
        """Further tables by title, for the workbook. Empty ones are passed over."""
        return {}

    def sections(self) -> list[Section]:
        """The body of the report; by default, all tables."""
        tables = {"Results": self.main_table()} | self.tables()
        return [Section(title, table=table) for title, table in tables.items() if len(table)]

    def asides(self) -> list[Section]:
        """What a notebook shows after the main table."""
        return []

    def network(self) -> tuple[list[Any], pd.DataFrame]:
        """The nodes and the edge table, for the formats of graphs."""
        raise InputError(f"a {type(self).__name__} is not a graph; save it as .csv or .html")

    def gene_sets(self) -> list[tuple[str, str, list[Any]]]:
        """The name, the description and the genes of each set, for enrichment tools."""
        raise InputError("only a gene network has gene sets; save this result as .csv or .html")

    def caveats(self) -> list[str]:
        """What must be read together with the sentence."""
        return []

    def measures(self) -> dict[str, Any]:
        """The numbers that a sweep keeps, the main one first; by default, counts of its edges."""
        return {}

    def arrows(self) -> list[tuple[Any, Any, bool]] | None:
        """What a sweep counts over its cells, as source, target and whether directed."""
        return None

    def against(self, truth: Any) -> dict[str, Any] | None:
        """Scores against a truth of this result's own kind; None if the truth is a graph."""
        return None

    def plot(self) -> "Figure":
        """The result as a figure."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result in the format that the ending names; ``.causalnb`` keeps it whole."""
        _output("export:export")(self, path)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.caveats(), self.reading]).strip()

    def _repr_html_(self) -> str:
        return str(_output("display:as_html")(self))
