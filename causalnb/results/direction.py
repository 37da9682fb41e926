"""The answer for two blocks."""

from dataclasses import dataclass, field
from math import nan
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalnb.errors import unknown
from causalnb.results.base import Result, Section
from causalnb.results.edges import edge_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORWARD, BACKWARD, UNDECIDED, INDEPENDENT = "x->y", "y->x", "undecided", "independent"


@dataclass(frozen=True, eq=False, repr=False)
class Direction(Result):
    """Which of two blocks drives the other.

    Attributes
    ----------
    x, y
        The blocks' names.
    score
        Positive for x → y. It keeps its lean under any verdict.
    verdict
        "x->y", "y->x", "undecided" or "independent".
    reason
        Why the verdict is what it is.
    probability
        The calibrated chance of x → y, given that one block drives the other; NaN for a method
        without calibration.
    p_value, strength
        The test of dependence, and the size of the dependence (for the paper's method, the mean
        gap between its two distance correlations).
    stability
        The share of resamples that lean the same way.
    evidence
        A row per asymmetry score: `measure`, `value` (positive for x → y), `favours`, `weight`.
    columns
        The pairs of columns that carry the dependence: `x`, `y`, `correlation`, `q_value`.
    points
        The blocks' most dependent summaries, `x` and `y`, for at most 500 unnamed samples.
    axes
        What `x` and `y` of the points hold, in words.
    runs
        For the methods that vote, a row per run and vote: `run`, `vote`, `forward`, `backward`.
    """

    x: str
    y: str
    score: float
    verdict: str
    reason: str
    probability: float
    p_value: float
    strength: float
    stability: float
    evidence: pd.DataFrame
    columns: pd.DataFrame
    points: pd.DataFrame
    runs: pd.DataFrame = field(default_factory=pd.DataFrame)
    axes: tuple[str, str] = ("summary of its columns",) * 2
    folded = "Technical detail: the measures of asymmetry"

    @property
    def cause(self) -> str | None:
        """The name of the cause, if there is an arrow."""
        return {FORWARD: self.x, BACKWARD: self.y}.get(self.verdict)

    @property
    def effect(self) -> str | None:
        """The name of the effect, if there is an arrow."""
        return {FORWARD: self.y, BACKWARD: self.x}.get(self.verdict)

    def summary(self) -> str:
        """The result in one plain sentence."""
        if self.verdict == INDEPENDENT:
            claim = f"No evidence of dependence between {self.x} and {self.y}"
        elif self.verdict == UNDECIDED:
            claim = f"The direction between {self.x} and {self.y} is undecided"
        else:
            claim = f"The data suggest that {self.cause} drives {self.effect}"
        return f"{claim}: {self.reason} (n = {self.n:,})."

    def main_table(self) -> pd.DataFrame:
        """The evidence."""
        return self.evidence

    def named_columns(self) -> pd.DataFrame:
        """`columns`, headed by the blocks' names."""
        return self.columns.rename(columns={"x": self.x, "y": self.y})

    def asides(self) -> list[Section]:
        """The columns that carry a link."""
        text = "The pairs of columns that go together most closely:"
        return [Section("", text, self.named_columns().head(5))] * (self.verdict != INDEPENDENT)

    def sections(self) -> list[Section]:
        """The figures, the asymmetries and the columns behind the verdict."""
        figures = pd.DataFrame([self.measures()]).drop(columns="verdict")
        return [
            Section("Evidence", f"Score and probability are for {self.x} → {self.y}.", figures),
            Section("", table=self.evidence),
            Section("Columns that carry the dependence", table=self.named_columns()),
        ]

    def network(self) -> tuple[list[Any], pd.DataFrame]:
        """The two blocks, and their edge if they are linked."""
        chance = {FORWARD: self.probability, BACKWARD: 1 - self.probability}.get(self.verdict, nan)
        facts = {"strength": self.strength, "confidence": chance, "stability": self.stability}
        edges = [
            {"source": a, "target": b, "directed": directed, "evidence": self.reason} | facts
            for a, b, directed in self.arrows()
        ]
        return [self.x, self.y], edge_table(edges)

    def measures(self) -> dict[str, Any]:
        """The score, the verdict and what it rests on."""
        names = "score", "verdict", "probability", "p_value", "strength", "stability"
        return {name: getattr(self, name) for name in names}

    def arrows(self) -> list[tuple[Any, Any, bool]]:
        """The arrow, the undecided link, or nothing."""
        if self.cause is not None:
            return [(self.cause, self.effect, True)]
        return [] if self.verdict == INDEPENDENT else [(self.x, self.y, False)]

    def plot(self, kind: str | None = None, edge: Any = None) -> "Figure":
        """The dependence, beside the runs of a method that votes; or the bars of the "evidence".

        For a pair of a graph, give its row of `edges` as `edge`: the title then has that arrow,
        and says what the pair shows on its own.
        """
        from causalnb.plots.direction import direction_figure, evidence_figure

        if kind not in (None, "evidence"):
            raise unknown("kind of plot", kind, ["evidence"])
        return direction_figure(self, edge) if kind is None else evidence_figure(self)
