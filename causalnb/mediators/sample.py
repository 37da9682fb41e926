"""From the user's tables to a Design and a table of mediators."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing
from causalnb.mediators.columns import Mediators, mediators_of, prepared
from causalnb.mediators.design import Design
from causalnb.mediators.roles import refuse_survival
from causalnb.mediators.summaries import Choice, components, summarised
from causalnb.runtime.scope import check_cancelled
from causalnb.statistics.adjusting import confounding_basis, residuals
from causalnb.statistics.components import orthonormal
from causalnb.statistics.gaps import complete_rows
from causalnb.statistics.rows import MIN_SUBJECTS, Rows, arrange
from causalnb.statistics.serial import drifting_order, stretches
from causalnb.statistics.transform import transform
from causalnb.tables.encode import Block
from causalnb.tables.order import filled_scores, standardise
from causalnb.tables.steps import Dropped, Step
from causalnb.tables.study import Study, require_columns, require_samples

MIN_SAMPLES, MIN_CLASS = 20, 5
_KEPT_ROWS = 0.5  # the least share of a block's rows that its gappy columns must leave whole
_FEW_COLUMNS, _SKETCH = 10, 300


@dataclass(frozen=True)
class Sample:
    """All that the models need, and what turns their slopes back into the user's units."""

    design: Design
    mediators: Mediators
    exposure_unit: float  # the design's exposure for each unit of the user's
    outcome_unit: float  # the user's outcome for each unit of the design's
    choice: Choice
    scores: pd.DataFrame  # how a summarised block's columns go with its score
    covariates: dict[str, np.ndarray]  # each one's own columns
    unadjusted: list[np.ndarray]  # the design's exposure and outcome, with what covariates explain
    dropped: list[Dropped]
    steps: list[str | Step]


def sample_of(study: Study, transforms: Mapping[str, str], prevalence: float) -> Sample:
    """The study's first block is the exposure, and its last the outcome."""
    first, *middle, last = study.blocks.values()
    refuse_survival(last)
    ends = [_without_gappy_columns(block) for block in (first, last)]
    blocks = [prepared(block, ends, transforms[block.name], prevalence) for block in middle]
    present = {block.name: complete_rows(block) for block in (*ends, study.covariates) if block}
    present |= {b.raw.name: ~np.isnan(b.values).all(axis=1) for b in blocks}
    usable = np.all(list(present.values()), axis=0)
    require_samples(int(usable.sum()), MIN_SAMPLES, f"{', '.join(study.blocks)} are measured in")
    blocks = [block.varying(usable) for block in blocks]
    x, y = (transform(b, _how(b, transforms[b.name]), prevalence).varying(usable) for b in ends)
    check_cancelled()
    tables = {b.raw.name: _sketch(b.values) for b in (x, *blocks, y)}
    rows = arrange(study, {name: t[usable] for name, t in tables.items()}, usable, MIN_SAMPLES)
    tables = {name: rows.of(values) for name, values in tables.items()}
    exposure, outcome = rows.of(x.values), rows.of(y.values)
    classes = [_classes(b.raw, values) for b, values in ((x, exposure), (y, outcome))]
    basis = np.zeros((len(outcome), 0))
    if rows.covariates is not None:
        basis = confounding_basis(rows.covariates, list(tables.values()), MIN_SAMPLES - 5)
    basis, subjects, drift = _with_drift(basis, rows, exposure, [*tables.values()])
    free = [_free(b.raw, values, basis) for b, values in ((x, exposure), (y, outcome))]
    design = Design(
        free[0][:, :0],
        standardise(outcome)[:, 0] if classes[1] is None else classes[1],
        basis,
        subjects,
        classes[1] is not None,
        classes[0],
    )
    design, choice = _summarised(design, (x.raw, y.raw), free)
    mediators = mediators_of(blocks, rows, design)
    scores, steps = _scores(design, (x.raw, y.raw), free)
    dropped = [*study.lost_rows, *rows.dropped, *x.raw.dropped, *y.raw.dropped, *mediators.dropped]
    dropped += study.covariates.dropped if study.covariates else ()
    for name, there in present.items():
        dropped += [Dropped(name, "row", str(row), "incomplete") for row in study.samples[~there]]
    wide = [values.shape[1] > 1 for values in (exposure, outcome)]
    length = np.linalg.norm(free[0]) * np.std(
        exposure - exposure[0] if classes[0] is None else classes[0]
    )
    return Sample(
        design,
        mediators,
        1 / float(np.sqrt(design.n) if wide[0] else length),
        1.0 if wide[1] or design.two_classes else float(np.std(outcome - outcome[0])),
        choice,
        scores,
        _covariates(study, usable, rows),
        [
            _unadjusted(design.exposure, exposure, free[0]),
            _unadjusted(design.outcome, outcome, free[1]) if wide[1] else design.outcome,
        ],
        dropped,
        [
            *study.notes,
            *x.steps,
            *y.steps,
            *mediators.steps,
            *study.design_steps,
            *rows.steps,
            *drift,
            *steps,
        ],
    )


def _is_block(block: Block) -> bool:
    return len(set(block.sources)) > 1


def _how(block: Block, asked: str) -> str:
    """One column keeps its units. A few shares, such as haplotypes' chances, act as they are."""
    few = asked == "auto" and len(block.columns) < _FEW_COLUMNS
    return asked if _is_block(block) and not few else "none"


def _sketch(values: np.ndarray) -> np.ndarray:
    """Enough columns to tell repeated rows, drift and the covariates' shapes by."""
    return values[:, :: -(-values.shape[1] // _SKETCH)]


def _without_gappy_columns(block: Block) -> Block:
    """An exposure or outcome is never filled in, so a block's gaps cost columns or rows."""
    gaps = np.isnan(block.values[~np.isnan(block.values).all(axis=1)])
    counts = gaps.sum(axis=0)
    best, most_values = counts.max(), 0.0
    for most in np.unique(counts):
        whole = np.mean(~gaps[:, counts <= most].any(axis=1))
        if whole >= _KEPT_ROWS and (values := whole**2 * np.sum(counts <= most)) > most_values:
            best, most_values = most, values
    return block.without(counts > best, "too many missing values")


def _classes(block: Block, values: np.ndarray) -> np.ndarray | None:
    """A lone column of two values, as 0 and 1."""
    if values.shape[1] > 1 or len(levels := np.unique(values)) != 2:
        return None
    marks = (values[:, 0] == levels[1]) * 1.0
    if (fewest := int(min(marks.sum(), (1 - marks).sum()))) < MIN_CLASS:
        raise InputError(
            f"{block.name}: one of its two levels has only {fewest} samples; "
            f"at least {MIN_CLASS} are needed"
        )
    return marks


def _free(block: Block, values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Standardised columns less what the covariates explain."""
    left = residuals(standardise(values), basis)
    require_columns(block.without(left.var(axis=0) < 1e-9, "determined by the covariates"))
    return left


def _unadjusted(score: np.ndarray, values: np.ndarray, free: np.ndarray) -> np.ndarray:
    return np.asarray(standardise(values) @ np.linalg.lstsq(free, score, rcond=1e-7)[0])


def _with_drift(
    basis: np.ndarray, rows: Rows, exposure: np.ndarray, tables: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray | None, list[Step]]:
    """If the rows drift, stretches of them stand for subjects, each with a level of its own."""
    whole = [residuals(filled_scores(table), basis) for table in tables]
    if rows.subjects is not None or (order := drifting_order(whole, rows.orders)) is None:
        return basis, rows.subjects, []
    count = (parts := stretches(order, MIN_SUBJECTS)).max() + 1
    wider = orthonormal(np.c_[basis, np.eye(count)[parts]])
    # An exposure that the file is sorted by has nothing left within a stretch.
    within = (
        residuals(standardise(exposure), wider).var() > 1e-9
        and len(np.unique(exposure, axis=0)) > count
    )
    room = len(order) - wider.shape[1] >= MIN_SAMPLES
    text = f"The rows drift with their order, so they count as {count} stretches."
    return wider if within and room else basis, parts, [Step.of("noted", text=text)]


def _summarised(
    design: Design, blocks: tuple[Block, Block], free: list[np.ndarray]
) -> tuple[Design, Choice]:
    exposure, outcomes = (
        table / np.linalg.norm(table)
        if table.shape[1] == 1
        else components(table, design.units, not _is_block(block))
        for block, table in zip(blocks, free, strict=True)
    )
    if design.freedom - exposure.shape[1] - outcomes.shape[1] < MIN_SAMPLES // 2:
        raise InputError(
            f"{listing(b.name for b in blocks)} have too many levels for {design.n} samples; "
            "merge some levels"
        )
    if np.linalg.norm(exposure.T @ outcomes, 2) > 1 - 1e-9:
        raise InputError(
            f"{blocks[0].name} determines {blocks[1].name}, or a column of it, exactly; "
            "they must be different measurements"
        )
    design, choice = summarised(replace(design, exposure=exposure), outcomes, free[1].shape[1] > 1)
    # Two scores have no sign of their own: the outcome's rises with its foremost column.
    along = (design.outcome @ free[1]).round(7)
    if min(table.shape[1] for table in free) > 1 and along[np.argmax(np.abs(along))] < 0:
        design = replace(design, exposure=-design.exposure, outcome=-design.outcome)
    return design, choice


def _scores(
    design: Design, blocks: tuple[Block, Block], free: list[np.ndarray]
) -> tuple[pd.DataFrame, list[Step]]:
    rows, steps = [], []
    scores = design.exposure[:, 0], design.outcome
    for block, other, table, score in zip(blocks, blocks[::-1], free, scores, strict=True):
        if table.shape[1] > 1:
            r = standardise(score[:, None])[:, 0] @ standardise(table) / design.n
            order = np.argsort(-np.abs(r).round(7), kind="stable")
            rows += [(block.name, block.columns[k], r[k]) for k in order]
            what = "leading principal components" if _is_block(block) else "levels"
            text = (
                f"{block.name}: summarised as the combination of its {what} that goes best with "
                f"{other.name}, in standard deviations; effects are corrected for that choice."
            )
            steps.append(Step.of("noted", text=text))
    return pd.DataFrame(rows, columns=["block", "column", "correlation"]), steps


def _covariates(study: Study, usable: np.ndarray, rows: Rows) -> dict[str, np.ndarray]:
    if study.covariates is None or rows.covariates is None:
        return {}
    sources, values = study.covariates.rows(usable).sources, standardise(rows.covariates.values)
    return {str(name): orthonormal(values[:, sources == name]) for name in dict.fromkeys(sources)}
