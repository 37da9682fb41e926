"""What was done to the user's data, as data. Notes and methods paragraphs are written from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

_READING = {
    "joined": "Joined on {keys}: {samples} of {offered} samples.",
    "positions": "Rows were matched by position, without sample IDs: {tables}.",
    "read": "{table}: {samples} samples{sample_labels} × {columns} {noun}{column_labels}.",
}
_PREPARATION = {
    "logs": "{table}: {columns} {noun} log-transformed.",
    "log-ratios": "{table}: taken as abundances, and turned into centred log-ratios.",
    "depth": "{table}: taken as counts of reads, and adjusted for each sample's total.",
    "normalised": "{table}: taken as counts of reads, scaled to one depth and log-transformed.",
    "filled": "{table}: gaps in {samples} samples were filled in from similar samples.",
    "replicates": "{rows} rows repeat others or nearly so, and were averaged with them.",
    "wild": "{rows} samples lie far out in most columns, and were pulled in for the tests.",
    "drift": "The rows drift with their order, so links were tested on what is new in each.",
    "effective": "The {rows} rows depend on each other, and count as {samples} samples.",
    "theta": "θ = {theta}: chance explains at most a tenth of the triples below it.",
    "alike": "The {rows} rows come in {groups} groups of alike ones, which count as subjects.",
    "noted": "{text}",
    "adjusted": "Adjusted for {covariates}.",
    "subjects": "Repeated measures of {subjects} subjects.",
}


class Dropped(NamedTuple):
    """A row or column that an analysis left out."""

    block: str
    kind: str  # "row" or "column"
    label: str
    reason: str


@dataclass(frozen=True)
class Step:
    """One thing that was done: its kind, and the names and numbers that go with it."""

    kind: str
    facts: dict[str, Any]

    @classmethod
    def of(cls, kind: str, **facts: Any) -> "Step":
        """A step whose facts are plain values, or tuples of names."""
        return cls(kind, {k: tuple(v) if isinstance(v, list) else v for k, v in facts.items()})

    @property
    def is_reading(self) -> bool:
        """Whether it tells how the tables were read, and not how they were changed."""
        return self.kind in _READING

    def __str__(self) -> str:
        words = {name: _words(name, value) for name, value in self.facts.items()}
        return (_READING | _PREPARATION)[self.kind].format_map(words)


def first_labels(labels: Iterable[object], count: int) -> tuple[str, ...]:
    """Enough of `count` labels to know them by."""
    first = [str(label) for label, _ in zip(labels, range(3), strict=False)]
    return (*(x if len(x) <= 30 else f"…{x[-29:]}" for x in first), *["…"] * (count > 3))


def _words(name: str, value: Any) -> str:
    if isinstance(value, tuple):
        listed = (" = " if name == "keys" else ", ").join(value)
        return f" ({listed})" if listed and name.endswith("_labels") else listed
    return f"{value:,}" if isinstance(value, int) else str(value)
