"""Blocks ready for statistics: without gaps, transformed, adjusted, in a content-defined order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalnb.statistics.adjusting import Covariates, covariate_basis, residuals
from causalnb.statistics.bins import normal_scores
from causalnb.statistics.gaps import complete_rows, without_gaps
from causalnb.statistics.replicates import tamed, wild_rows
from causalnb.statistics.rows import arrange
from causalnb.statistics.serial import drifting_order, innovations
from causalnb.statistics.transform import Transformed, transform
from causalnb.tables.encode import Block
from causalnb.tables.order import standardise
from causalnb.tables.steps import Dropped, Step
from causalnb.tables.study import Study, require_columns, require_samples

MIN_SAMPLES = 15
RESAMPLES = 8


@dataclass(frozen=True)
class ScaledBlock:
    """One block in a sample. All arrays have standardised columns."""

    name: str
    raw: np.ndarray  # on the scale given
    values: np.ndarray  # transformed, less what the covariates explain
    columns: np.ndarray
    unadjusted: np.ndarray  # transformed only
    design: np.ndarray | None = None
    is_category: bool = False  # its columns are the levels of one
    given: tuple[Block, np.ndarray] | None = None  # the block, and these rows of it as measured

    @cached_property
    def _ranked(self) -> np.ndarray:
        columns = self.unadjusted.round(10)
        if self.design is not None:
            # Adjusting first would rank a column's many ties by the covariates alone.
            extreme = np.maximum(
                *(np.mean(columns == end(columns, axis=0), 0) for end in (np.min, np.max))
            )
            columns = np.where(extreme < 0.2, self.values.round(10), columns)
        return normal_scores(columns)

    @cached_property
    def scores(self) -> np.ndarray:
        """Normal scores, less what the covariates explain."""
        return self._adjusted(self._ranked)

    @cached_property
    def bends(self) -> np.ndarray:
        """How far each normal score is from the middle."""
        return self._adjusted(np.abs(self._ranked).round(10))

    def only(self, kept: np.ndarray) -> "ScaledBlock":
        """The columns at these positions."""
        raw, values, plain = (each[:, kept] for each in (self.raw, self.values, self.unadjusted))
        return replace(self, raw=raw, values=values, columns=self.columns[kept], unadjusted=plain)

    def _adjusted(self, columns: np.ndarray) -> np.ndarray:
        columns = standardise(columns)
        if self.design is None:
            return columns
        left = residuals(columns, self.design)
        return standardise(left) * (left.var(axis=0) > 1e-9)


@dataclass(frozen=True)
class Sample:
    """Some blocks on the rows that all of them have."""

    blocks: tuple[ScaledBlock, ...]
    design: np.ndarray | None = None  # an orthonormal basis of the covariates, less the constant
    subjects: np.ndarray | None = None  # codes from 0, in order of appearance
    dropped: tuple[Dropped, ...] = ()
    steps: tuple[Step, ...] = ()
    orders: Sequence[np.ndarray] = ()  # in which the user's tables had the rows
    drifts: bool = False

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.blocks[0].values)

    @property
    def column_pairs(self) -> int:
        """How many pairs of columns the first two blocks have."""
        return len(self.blocks[0].columns) * len(self.blocks[1].columns)

    def for_tests(self) -> "Sample":
        """The sample without what makes chance look like dependence: drift and wild rows."""
        tables = values = [block.values for block in self.blocks]
        order = drifting_order(tables, list(self.orders)) if self.subjects is None else None
        steps = []
        if order is not None:
            tables = [innovations(table, order) for table in tables]
            steps.append(Step.of("drift"))
        if (wild := wild_rows(tables)).any():
            tables = [tamed(table, wild) for table in tables]
            steps.append(Step.of("wild", rows=int(wild.sum())))
        if tables is values:
            return self
        blocks = tuple(
            replace(
                block,
                values=table,
                unadjusted=table if order is not None else tamed(block.unadjusted, wild),
            )
            for block, table in zip(self.blocks, tables, strict=True)
        )
        return replace(self, blocks=blocks, steps=(*self.steps, *steps), drifts=order is not None)


@dataclass(frozen=True)
class Cleaned:
    """A study with the gaps and the transform of each block settled."""

    study: Study
    blocks: dict[str, Transformed]
    filled: dict[str, np.ndarray]  # the rows in which gaps were filled in

    @property
    def notes(self) -> list[str | Step]:
        """What a reader of the result should know."""
        filled = [
            Step.of("filled", table=name, samples=int(rows.sum()))
            for name, rows in self.filled.items()
            if rows.any()
        ]
        transforms = (step for block in self.blocks.values() for step in block.steps)
        return [*self.study.notes, *filled, *transforms, *self.study.design_steps]

    def usable_rows(self, names: Sequence[str]) -> np.ndarray:
        """Which rows these blocks and the covariates have."""
        return complete_rows(*(self.blocks[name].raw for name in names), self.study.covariates)

    def dropped(self, names: Sequence[str]) -> list[Dropped]:
        """The rows and columns that these blocks, and the covariates, cannot use."""
        dropped = list(self.study.lost_rows)
        for block in filter(None, [*(self.blocks[n].raw for n in names), self.study.covariates]):
            gappy = self.study.samples[~complete_rows(block)]
            dropped += [Dropped(block.name, "row", str(label), "incomplete") for label in gappy]
            dropped += block.dropped
        return dropped

    def sample(self, names: Sequence[str], as_measured: bool = False) -> Sample:
        """These blocks, on their rows. No other block has any bearing on it.

        With `as_measured`, rows with filled gaps are left out, unless they are the majority.
        """
        usable = self.usable_rows(names)
        measured = usable & ~np.any([self.filled[name] for name in names], axis=0)
        if as_measured and measured.sum() >= max(usable.sum() / 2, 2 * MIN_SAMPLES):
            usable = measured
        require_samples(int(usable.sum()), MIN_SAMPLES, f"{' and '.join(names)} are complete in")
        whole = [_varying(self.blocks[name], usable) for name in names]
        rows = arrange(self.study, {b.raw.name: b.raw.values for b in whole}, usable, MIN_SAMPLES)
        tables = [
            (b.raw, rows.of(b.raw.values), None if b.values is b.raw.values else rows.of(b.values))
            for b in whole
        ]
        covariates, design = rows.covariates, None
        counts = [block for block in whole if block.depth is not None]
        # A lone table of whole numbers that are no abundances may well be scores or days.
        counts = [
            b for b in counts if len(counts) > 1 or any(s.kind == "log-ratios" for s in b.steps)
        ]
        steps = (*rows.steps, *(Step.of("depth", table=block.raw.name) for block in counts))
        if depths := [rows.of(np.c_[block.depth]) for block in counts]:
            depth = Covariates(np.log1p(np.hstack(depths)), np.ones(len(depths), bool))
            covariates = depth if covariates is None else covariates + depth
        if covariates is not None:
            spare = MIN_SAMPLES - len(depths)
            design = covariate_basis(
                covariates, [raw if v is None else v for _, raw, v in tables], spare
            )
        blocks, kept = zip(*(scale_block(*table, design) for table in tables), strict=True)
        dropped = [
            *self.dropped(names),
            *rows.dropped,
            *(x for block in kept for x in block.dropped),
        ]
        return Sample(
            blocks, design, rows.subjects, tuple(dict.fromkeys(dropped)), steps, rows.orders
        )


def clean(study: Study, transforms: Mapping[str, str], prevalence: float) -> Cleaned:
    """Fill each block's gaps, and transform it."""
    blocks, filled = {}, {}
    for name, block in study.blocks.items():
        whole, filled[name] = without_gaps(block)
        blocks[name] = transform(require_columns(whole), transforms[name], prevalence)
    return Cleaned(study, blocks, filled)


def _varying(block: Transformed, usable: np.ndarray) -> Transformed:
    """A block less the columns that are constant or duplicate on these rows."""
    if usable.all():
        return block
    there = require_columns(block.raw.rows(usable))
    kept = set(there.columns)
    columns = np.array([label in kept for label in block.raw.columns])
    raw = replace(there, values=block.raw.values[:, columns])
    return replace(block, raw=raw, values=block.values[:, columns])


def scale_block(
    block: Block, raw: np.ndarray, transformed: np.ndarray | None, design: np.ndarray | None = None
) -> tuple[ScaledBlock, Block]:
    """Some rows of a block, scaled; and the block less the columns that covariates determine."""
    measured, raw = raw, standardise(raw)
    plain = values = raw if transformed is None else standardise(transformed)
    if design is not None:
        values = residuals(plain, design)
        gone = values.var(axis=0) < 1e-9
        block = require_columns(block.without(gone, "determined by the covariates"))
        raw, plain, values = raw[:, ~gone], plain[:, ~gone], standardise(values[:, ~gone])
        measured = measured[:, ~gone]
        # Adjusting would blur the shape of a column that the covariates hardly touch.
        left = residuals(raw, design)
        touched = left.var(axis=0) < 0.9 * (1 - design.shape[1] / len(raw))
        raw = np.where(touched, standardise(left), raw)
    is_category = len(set(block.sources)) == 1 and block.kinds[0] == "level"
    scaled = raw, values, block.columns, plain, design, is_category
    return ScaledBlock(block.name, *scaled, given=(block, measured)), block
