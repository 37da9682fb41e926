"""Log and centred log-ratio transforms, and when a block calls for them.

Counts apart, the automatic choice looks only at what a change of units leaves alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from causalnb.errors import InputError
from causalnb.options import Option
from causalnb.statistics.depth import sequencing_depth
from causalnb.statistics.gaps import complete_rows
from causalnb.tables.encode import Block
from causalnb.tables.order import standardise
from causalnb.tables.steps import Step
from causalnb.tables.study import require_columns

TRANSFORM = Option(
    "transform",
    "auto",
    "How values are rescaled first: not at all (none), as logarithms (log), as centred "
    "log-ratios, which suit counts or shares of taxa (clr), or as suits each table "
    "(auto). Give one word for all tables, or a dict by name.",
    choices=("auto", "none", "log", "clr"),
    by_table=True,
)
PREVALENCE = Option(
    "prevalence",
    0.1,
    "Rare taxa are left out before log-ratios are taken: a column must be above zero in "
    "at least this share of the samples.",
    float,
    low=0,
    high=1,
    when={"transform": ("auto", "clr")},
)
_DEEP = 1000  # reads to a sample, from which counts are abundances even without zeros
_SKEWED_BLOCK, _SKEWED_COLUMN = 1.5, 0.5


@dataclass(frozen=True)
class Transformed:
    """A block before and after its transform, with the same columns, and what was done."""

    raw: Block
    values: np.ndarray
    steps: tuple[Step, ...] = ()
    depth: np.ndarray | None = None  # of each row, in a table of reads

    def varying(self, rows: np.ndarray) -> "Transformed":
        """All rows, less the columns that are constant or duplicate on the marked ones."""
        if rows.all():
            return self
        there = require_columns(self.raw.rows(rows))
        kept = self.raw.also_in(there)
        raw = replace(there, values=self.raw.values[:, kept])
        values = raw.values if self.values is self.raw.values else self.values[:, kept]
        return replace(self, raw=raw, values=values)

    def mapped(self, rows_of: Callable[[np.ndarray], np.ndarray]) -> "Transformed":
        """The same with a function applied that chooses or averages the rows of a table."""
        raw = replace(self.raw, values=rows_of(self.raw.values))
        values = raw.values if self.values is self.raw.values else rows_of(self.values)
        depth = None if self.depth is None else rows_of(self.depth[:, None])[:, 0]
        return Transformed(raw, values, self.steps, depth)


def transform(block: Block, how: str = "auto", prevalence: float = 0.1) -> Transformed:
    """Apply a choice of TRANSFORM. Before a CLR, columns rarer than `prevalence` are dropped."""
    counted = how in ("auto", "clr") and not (block.kinds == "level").any()
    depth = sequencing_depth(block.values) if counted else None
    done = _transformed(block, how, prevalence, depth is not None and np.median(depth) >= _DEEP)
    return replace(done, depth=depth)


def _transformed(block: Block, how: str, prevalence: float, reads: bool) -> Transformed:
    rows = block.values[complete_rows(block)]
    if how == "none" or len(rows) < 3:
        return Transformed(block, block.values)
    numbers = block.kinds == "number"
    z = standardise(rows)
    skew = np.einsum("ij,ij,ij->j", z, z, z) / len(z)
    if how == "clr" or (how == "auto" and (reads or _is_abundance(block, rows, skew))):
        common = np.mean(rows > 0, axis=0) >= prevalence
        if how == "clr" or common.sum() >= 3:
            return _log_ratios(block, common, prevalence)
    if how == "log":
        _require_non_negative(block, numbers, how)
        return _logs(block, numbers, _zero_free(block.values[:, numbers]), "")
    if numbers.any() and np.median(skew[numbers]) > _SKEWED_BLOCK:
        chosen = numbers & (skew > _SKEWED_COLUMN)
        return _logs(block, chosen, _from_minimum(block.values[:, chosen]), "skewed ")
    return Transformed(block, block.values)


def _is_abundance(block: Block, rows: np.ndarray, skew: np.ndarray) -> bool:
    """Whether these are counts or shares of taxa and the like: parts of a whole, or sparse."""
    count, width = rows.shape
    if width < 3 or rows.min() < 0 or np.mean(block.kinds == "number") < 0.5:
        return False
    if (block.kinds == "level").any():
        return False
    if width >= 10 and np.mean(rows == 0) >= 0.1 and np.median(skew) > 1.5:
        return True
    parts = rows
    if width <= count / 2:  # undo any change of units first
        parts = rows / np.maximum(rows.mean(axis=0), np.finfo(float).tiny)
        parts = parts * np.linalg.lstsq(parts.T @ parts, parts.sum(axis=0))[0]
    whole = parts.sum(axis=1).var() < 0.002 * parts.var(axis=0).sum()
    return bool(whole and np.mean(parts.sum(axis=0) > 0) > 0.85)


def _require_non_negative(block: Block, columns: np.ndarray, how: str) -> None:
    if (negative := columns & (block.values < 0).any(axis=0)).any():
        raise InputError(
            f"{block.name}: column {str(block.columns[negative][0])!r} has negative values, so it "
            f"cannot take transform={how!r}; name the blocks, as in transform={{'gut': {how!r}}}"
        )


def _zero_free(values: np.ndarray) -> np.ndarray:
    """Zeros become half of their column's smallest positive value."""
    return np.maximum(values, np.where(values > 0, values, np.inf).min(axis=0) / 2)


def _from_minimum(values: np.ndarray) -> np.ndarray:
    """Columns moved to start just above zero, so that an offset changes nothing."""
    above = values - np.fmin.reduce(values)
    ordered = np.sort(np.where(above > 0, above, np.inf), axis=0)
    tenth = np.sum(above > 0, axis=0) // 10
    return above + ordered[tenth, np.arange(above.shape[1])]


def _logs(block: Block, columns: np.ndarray, positive: np.ndarray, word: str) -> Transformed:
    values = block.values.copy()
    values[:, columns] = np.log(positive)
    count = int(columns.sum())
    step = Step.of(
        "logs", table=block.name, columns=count, noun=f"{word}column{'s' * (count != 1)}"
    )
    return Transformed(block, values, (step,))


def _log_ratios(block: Block, common: np.ndarray, prevalence: float) -> Transformed:
    _require_non_negative(block, np.ones_like(common), "clr")
    if common.sum() < 2 or (block.kinds == "level").any():
        raise InputError(
            f"{block.name}: transform='clr' needs columns of numbers only, two or more of them "
            f"above zero in {prevalence:.0%} of the samples"
        )
    kept = block.without(~common, f"zero in more than {1 - prevalence:.0%} of the samples")
    logs = np.log(_zero_free(kept.values))
    step = Step.of("log-ratios", table=block.name)
    return Transformed(kept, logs - logs.mean(axis=1, keepdims=True), (step,))
