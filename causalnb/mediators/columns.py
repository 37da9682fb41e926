"""The mediators as one table: transformed, less those that cannot mediate, gaps kept."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from causalnb.mediators.design import Design
from causalnb.mediators.first_path import first_path
from causalnb.mediators.roles import copies
from causalnb.runtime.scope import check_cancelled
from causalnb.statistics.rows import Rows
from causalnb.statistics.transform import Transformed, transform
from causalnb.tables.encode import Block
from causalnb.tables.order import standardise_present
from causalnb.tables.steps import Dropped, Step
from causalnb.tables.study import require_columns

_LEAST_SHARE, _LEAST_SPARE = 0.25, 10  # of the rows in which a column was measured
_MOVED, _FEWEST_PARTS = 2.5, 10  # standard errors; taxa that a reference needs
_DEPTH_LEVEL = 0.01


@dataclass(frozen=True)
class Mediators:
    """Standardised columns, NaN in the gaps."""

    values: np.ndarray
    spread: np.ndarray  # each one's standard deviation
    labels: list[object]
    blocks: np.ndarray  # the name of each one's block
    dropped: list[Dropped]
    steps: list[Step]


def prepared(block: Block, ends: list[Block], how: str, prevalence: float) -> Transformed:
    """A block of mediators less any copy of the exposure or the outcome, transformed."""
    for end, role in zip(ends, ("exposure", "outcome"), strict=True):
        block = require_columns(
            block.without(copies(block.values, end.values), f"the {role} itself")
        )
    gaps = np.isnan(block.values)
    if not gaps.any():
        return transform(block, how, prevalence)
    # The transform looks only at whole rows, and one gap would void a row's log-ratios.
    middles = np.nanquantile(block.values, 0.5, axis=0, method="lower")
    stand_ins = np.where(gaps & ~gaps.all(axis=1, keepdims=True), middles, block.values)
    done = transform(replace(block, values=stand_ins), how, prevalence)
    gaps = gaps[:, block.also_in(done.raw)]
    return replace(done, values=np.where(gaps, np.nan, done.values))


def mediators_of(blocks: list[Transformed], rows: Rows, design: Design) -> Mediators:
    """All blocks side by side, on the design's rows."""
    tables, spreads, kept, steps = [], [], [], []
    for block in blocks:
        check_cancelled()
        values, raw = rows.of(block.values), block.raw
        values -= np.fmin.reduce(values)
        measured = np.sum(~np.isnan(values), axis=0)
        sparse = measured < max(_LEAST_SHARE * design.n, design.fixed.shape[1] + _LEAST_SPARE)
        if sparse.any():
            raw = require_columns(raw.without(sparse, "too many missing values"))
            values = values[:, ~sparse]
        steps += [*block.steps, *_depth_steps(block, rows, design)]
        if any(step.kind == "log-ratios" for step in block.steps):
            values = _against_unmoved(values, design)
        scaled = standardise_present(values)
        left = first_path(design, scaled)[1]
        fixed = np.einsum("ij,ij->j", left, left) < 1e-9 * design.n
        kept.append(require_columns(raw.without(fixed, "determined by exposure and covariates")))
        tables.append(scaled[:, ~fixed] if fixed.any() else scaled)
        spreads.append(np.nanstd(values, axis=0)[~fixed])
        if gaps := int(np.isnan(tables[-1]).sum()):
            text = (
                f"{raw.name}: {gaps:,} values are missing. The path to a column rests on the "
                "samples that have it; for the path from it, gaps were predicted."
            )
            steps.append(Step.of("noted", text=text))
    uses = Counter(str(label) for block in kept for label in block.columns)
    return Mediators(
        np.hstack(tables) if len(tables) > 1 else tables[0],
        np.concatenate(spreads),
        [k if uses[str(k)] == 1 else f"{block.name}: {k}" for block in kept for k in block.columns],
        np.array([block.name for block in kept for _ in block.columns], object),
        [entry for block in kept for entry in block.dropped],
        steps,
    )


def _against_unmoved(ratios: np.ndarray, design: Design) -> np.ndarray:
    """Log-ratios to the parts that the exposure leaves alone.

    Against the mean of all parts, a bloom of a few would make every other one seem to fall.
    """
    path = first_path(design, centred := ratios - np.nanmean(ratios, axis=0))[0]
    still = np.abs(path.slope - np.median(path.slope)) < _MOVED * path.error
    if still.sum() < max(_FEWEST_PARTS, len(still) / 2):
        return ratios
    return np.asarray(centred - np.nan_to_num(centred[:, still]).mean(axis=1, keepdims=True))


def _depth_steps(block: Transformed, rows: Rows, design: Design) -> list[Step]:
    """A warning if depth goes with the exposure. The exposure may cause that, so it is left in."""
    if block.depth is None:
        return []
    depth = standardise_present(np.log1p(rows.of(np.c_[block.depth])))
    if first_path(design, depth)[0].p_value[0] > _DEPTH_LEVEL:
        return []
    text = (
        f"{block.raw.name}: the samples' totals go with the exposure. If that is an accident of "
        "sequencing, add their logarithm to the covariates."
    )
    return [Step.of("noted", text=text)]
