"""The answer for an exposure, its mediators and an outcome."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalnb.errors import InputError, listing, unknown
from causalnb.results.base import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EFFECT_COLUMNS = ["estimate", "low", "high", "p_value"]
KINDS = ("paths", "forest")


def with_interval(row: pd.Series, form: str = ".3g") -> str:
    """An estimate and its limits."""
    return f"{row['estimate']:{form}} ({row['low']:{form}} to {row['high']:{form}})"


def _is_clear(row: pd.Series) -> bool:
    return bool(row["low"] > 0 or row["high"] < 0)


@dataclass(frozen=True, eq=False, repr=False)
class Mediation(Result):
    """How much of an effect passes through the mediators, if they act in the order given.

    Attributes
    ----------
    names
        Of the exposure, the mediators and the outcome.
    contrast, scale
        The change in the exposure that effects are for, and what they are changes in.
    effects
        Rows `total`, `direct`, `indirect` and `share`; columns `estimate`, `low`, `high` (95%)
        and `p_value`. The share is NaN where the total cannot be told from zero.
    mediators
        A row per column, the clearest first: the slopes `to_mediator` and `to_outcome` (given the
        other mediators), their product `indirect` with `low` and `high`, `p_value`, `q_value`.
    p_value
        Of the null that no single column carries an effect.
    blocks
        The indirect effect through each block of mediators, given the others.
    sensitivity
        The `strength` of a hidden `cause` that erases the indirect effect or makes it doubtful,
        and of each measured `covariate`: the share of the unexplained variance that it accounts
        for in both the mediators and the outcome.
    scores
        For an exposure or outcome that was summarised, each column's correlation with the score.
    """

    names: tuple[str, str, str]
    contrast: str
    scale: str
    effects: pd.DataFrame
    mediators: pd.DataFrame
    p_value: float
    blocks: pd.DataFrame
    sensitivity: pd.DataFrame
    scores: pd.DataFrame

    @property
    def discoveries(self) -> list[Any]:
        """The columns that carry an effect, at the false discovery rate asked for."""
        table = self.mediators
        return list(table.index[table["q_value"] <= self.options["fdr"]])

    def summary(self) -> str:
        """The result in one plain sentence."""
        total, direct, indirect, share = (row for _, row in self.effects.iterrows())
        through, found = self.names[1], self.discoveries
        text = f"If the order is {' → '.join(self.names)}, as you claim, "
        text += f"the total effect on {self.scale} is {with_interval(total)} {self.contrast}"
        text += "" if _is_clear(total) else ", which cannot be told from zero"
        if not _is_clear(indirect):
            text += f"; the part through {through} is uncertain, {with_interval(indirect)}"
        elif 0 < share["estimate"] <= 1:
            text += (
                f"; {with_interval(indirect)}, or {share['estimate']:.0%}, passes through {through}"
            )
        else:
            text += f"; {with_interval(indirect)} passes through {through}"
            if _is_clear(direct) and direct["estimate"] * indirect["estimate"] < 0:
                text += ", against the direct effect"
            elif share["estimate"] > 1:
                text += ", which may be all of it"
        if found:
            text += f"; {listing(found, 3)} {'carries' if len(found) == 1 else 'carry'} an effect"
        else:
            text += "; no single column stands out"
        return f"{text} (n = {self.n:,})."

    def caveats(self) -> list[str]:
        """That the order is a claim, and what would erase the indirect effect."""
        lines = [
            "The order of the three is your claim: these numbers assume it and cannot test it."
        ]
        if not _is_clear(self.effects.loc["indirect"]):
            return [*lines, "Even without a hidden cause, the indirect effect may be zero."]
        erases, doubtful, *measured = self.sensitivity.itertuples()
        text = (
            f"A hidden cause of {self.names[1]} and {self.names[2]} would erase the indirect "
            f"effect if it explained {erases.strength:.0%} of what is left unexplained in both, "
            f"and make it doubtful at {doubtful.strength:.0%}. "
        )
        if not measured:
            return [*lines, f"{text}No covariate was given to compare that with."]
        strongest = measured[0]
        size = f"{strongest.strength:.1%}" if strongest.strength >= 0.001 else "under 0.1%"
        text += f"On that scale the strongest covariate, {strongest.covariate}, has {size}"
        return [*lines, f"{text}."]

    def main_table(self) -> pd.DataFrame:
        """The mediators, the clearest first."""
        return self.mediators.reset_index()

    def tables(self) -> dict[str, pd.DataFrame]:
        """The effects, the blocks if there are several, the sensitivity and the scores."""
        blocks = self.blocks.reset_index()
        return {
            "Effects": self.effects.reset_index(names="effect"),
            "Through each block": blocks if len(blocks) > 1 else blocks[:0],
            "Hidden causes": self.sensitivity,
            "Scores": self.scores,
        }

    def measures(self) -> dict[str, Any]:
        """The effects, the limits of the indirect one, the block's test, and the discoveries."""
        effects = self.effects
        return (
            effects["estimate"][["indirect", "direct", "total", "share"]].to_dict()
            | effects.loc["indirect", ["low", "high"]].to_dict()
            | {"p_value": self.p_value, "mediators": len(self.discoveries)}
        )

    def arrows(self) -> list[tuple[Any, Any, bool]]:
        """From each discovered column to the outcome."""
        return [(str(label), self.names[2], True) for label in self.discoveries]

    def against(self, truth: Any) -> dict[str, Any]:
        """Precision and recall of the discoveries, given the names of the true mediators."""
        if not isinstance(truth, list | tuple | set | pd.Index | str):
            raise InputError("the truth of a mediation is a list of the columns that carry it")
        true = {truth} if isinstance(truth, str) else set(map(str, truth))
        known = {*map(str, self.mediators.index), *self.dropped["label"]}
        for name in sorted(true - known):
            raise unknown("mediator", name, known)
        found = set(map(str, self.discoveries))
        hits = len(true & found)
        return {
            "recall": hits / max(len(true), 1),
            "precision": hits / len(found) if found else 1.0,
        }

    def plot(self, kind: str | None = None) -> "Figure":
        """The diagram of "paths", the "forest" of the clearest columns, or by default both."""
        from causalnb.plots.mediation import mediation_figure

        if kind is not None and kind not in KINDS:
            raise unknown("kind of plot", kind, KINDS)
        effects = self.effects
        numbers = {name: with_interval(row) for name, row in effects[:3].iterrows()}
        if pd.notna(effects.loc["share", "estimate"]):
            numbers["share"] = with_interval(effects.loc["share"], ".0%")
        clear = {name: _is_clear(row) for name, row in effects.iterrows()}
        unit = f"change in {self.scale}", self.contrast
        kinds = KINDS if kind is None else (kind,)
        return mediation_figure(
            kinds, self.names, numbers, clear, unit, self.mediators, self.options["fdr"]
        )
