"""Blocks ready for statistics: without gaps, transformed and adjusted.

Rows stay in the study's order, so that all pairs of a graph can share the work on one block. Draws
and ties go by `Sample.order`, which depends only on what the rows hold.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalnb.runtime.keeping import frozen, kept
from causalnb.statistics.adjusting import Covariates, covariate_basis, residuals
from causalnb.statistics.bins import normal_quantiles, rounded_ranks
from causalnb.statistics.gaps import complete_rows, without_gaps
from causalnb.statistics.resampling import resamples, shuffled
from causalnb.statistics.rows import arrange
from causalnb.statistics.serial import drifting_order, innovations
from causalnb.statistics.transform import Transformed, transform
from causalnb.statistics.wild import tamed, wild_rows
from causalnb.tables.encode import Block
from causalnb.tables.order import standardise, standardised
from causalnb.tables.steps import Dropped, Step
from causalnb.tables.study import Study, require_columns, require_samples

MIN_SAMPLES, MAX_BLOCKS = 15, 60
RESAMPLES = 8


@dataclass(frozen=True, eq=False)
class ScaledBlock:
    """One block in a sample. Its own arrays have standardised columns."""

    given: Block  # as measured
    raw: np.ndarray  # on the scale given
    values: np.ndarray  # transformed, less what the covariates explain
    unadjusted: np.ndarray  # transformed only
    design: np.ndarray | None = None

    @property
    def name(self) -> str:
        """What the user calls it."""
        return self.given.name

    @property
    def columns(self) -> np.ndarray:
        """The labels of its columns."""
        return self.given.columns

    @cached_property
    def _ranked(self) -> np.ndarray:
        columns = self.unadjusted
        if self.design is not None:
            # Adjusting first would rank a column's many ties by the covariates alone.
            level = columns.round(10)
            extreme = np.maximum(
                *(np.mean(level == end(level, axis=0), 0) for end in (np.min, np.max))
            )
            columns = np.where(extreme < 0.2, self.values, columns)
        return normal_quantiles(rounded_ranks(columns))

    @cached_property
    def scores(self) -> np.ndarray:
        """Normal scores, less what the covariates explain."""
        return self._adjusted(self._ranked)

    @cached_property
    def bends(self) -> np.ndarray:
        """How far each normal score is from the middle."""
        return self._adjusted(np.abs(self._ranked).round(10))

    def only(self, at: np.ndarray) -> "ScaledBlock":
        """The columns at these positions."""
        raw, values, plain = (each[:, at] for each in (self.raw, self.values, self.unadjusted))
        return ScaledBlock(self.given.only(at), raw, values, plain, self.design)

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
    order: np.ndarray  # of the rows by their content
    design: np.ndarray | None = None  # an orthonormal basis of the covariates, less the constant
    subjects: np.ndarray | None = None  # codes from 0, as they appear in `order`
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

    @property
    def sorted_subjects(self) -> np.ndarray | None:
        """The subjects of the rows in `order`."""
        return None if self.subjects is None else self.subjects[self.order]

    def some_rows(self, most: int) -> np.ndarray:
        """At most so many rows at random, which are the same under every seed."""
        return self.order[shuffled(self.n)[:most]]

    def resamples(self, count: int, most: int, seed: int) -> np.ndarray:
        """`count` sets of at most `most` rows."""
        rng = np.random.default_rng(seed)
        return self.order[resamples(self.n, self.sorted_subjects, count, most, rng)]

    def column_keys(self, block: ScaledBlock) -> np.ndarray:
        """A number for each column by which ties can be broken, whatever the columns' order."""
        weights = np.empty(self.n)
        weights[self.order] = np.sqrt(np.arange(self.n))
        return np.asarray(np.abs(weights @ block.scores).round(8))

    def for_tests(self) -> "Sample":
        """The sample without what makes chance look like dependence: drift and wild rows."""
        blocks, steps, order = self.blocks, self.steps, None
        if self.subjects is None:
            order = drifting_order([block.values for block in blocks], list(self.orders))
        if order is not None:
            blocks = tuple(_without_drift(block, order) for block in blocks)
            steps += (Step.of("drift"),)
        if (wild := wild_rows([block.values for block in blocks])).any():
            blocks = tuple(_tamed(block, wild) for block in blocks)
            steps += (Step.of("wild", rows=int(wild.sum())),)
        if blocks is self.blocks:
            return self
        return replace(self, blocks=blocks, steps=steps, drifts=order is not None)


@kept(most=1)
def _without_drift(block: ScaledBlock, order: np.ndarray) -> ScaledBlock:
    new = frozen(innovations(block.values, order))
    return replace(block, values=new, unadjusted=new)


@kept(most=1)
def _tamed(block: ScaledBlock, wild: np.ndarray) -> ScaledBlock:
    return replace(
        block, values=tamed(block.values, wild), unadjusted=tamed(block.unadjusted, wild)
    )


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

    @cached_property
    def _complete(self) -> dict[str, np.ndarray]:
        covariates = self.study.covariates
        return {name: complete_rows(b.raw, covariates) for name, b in self.blocks.items()}

    def usable_rows(self, names: Sequence[str], as_measured: bool = False) -> np.ndarray:
        """Which rows these blocks and the covariates have.

        A filled value cannot stand in for a mediator's own. So with `as_measured`, rows with filled
        gaps are left out, unless they are the majority.
        """
        usable = np.logical_and.reduce([self._complete[name] for name in names])
        if not as_measured:
            return np.asarray(usable)
        measured = usable & ~np.logical_or.reduce([self.filled[name] for name in names])
        return measured if measured.sum() >= max(usable.sum() / 2, 2 * MIN_SAMPLES) else usable

    def dropped(self, names: Sequence[str]) -> list[Dropped]:
        """The rows and columns that these blocks, and the covariates, cannot use."""
        blocks = filter(None, [*(self.blocks[n].raw for n in names), self.study.covariates])
        return [
            *self.study.lost_rows,
            *(x for block in blocks for x in _unusable(block, self.study)),
        ]

    def sample(self, names: Sequence[str], as_measured: bool = False) -> Sample:
        """These blocks, on their `usable_rows`. No other block has any bearing on it."""
        usable = self.usable_rows(names, as_measured)
        require_samples(int(usable.sum()), MIN_SAMPLES, f"{' and '.join(names)} are complete in")
        parts = [_on_rows(self.blocks[name], usable) for name in names]
        rows = arrange(self.study, {b.raw.name: b.raw.values for b in parts}, usable, MIN_SAMPLES)
        if rows.groups is None:
            rows, order = rows.unsorted()
        else:
            among_usable = replace(rows, taken=rows.taken.argsort().argsort())
            parts = [part.mapped(among_usable.of) for part in parts]
            order = np.arange(len(parts[0].values))
        counts = [part for part in parts if part.depth is not None]
        # A lone table of whole numbers that are no abundances may well be scores or days.
        counts = [
            b for b in counts if len(counts) > 1 or any(s.kind == "log-ratios" for s in b.steps)
        ]
        covariates, design = rows.covariates, None
        if depths := [np.c_[part.depth] for part in counts]:
            depth = Covariates(np.log1p(np.hstack(depths)), np.ones(len(depths), bool))
            covariates = depth if covariates is None else covariates + depth
        if covariates is not None:
            spare = MIN_SAMPLES - len(depths)
            design = covariate_basis(covariates, [part.values for part in parts], spare)
        blocks = tuple(scale_block(part, design) for part in parts)
        dropped = [*self.dropped(names), *rows.dropped]
        dropped += [x for block in blocks for x in block.given.dropped]
        steps = (*rows.steps, *(Step.of("depth", table=part.raw.name) for part in counts))
        once = tuple(dict.fromkeys(dropped))
        return Sample(blocks, order, design, rows.subjects, once, steps, rows.orders)


def clean(study: Study, transforms: Mapping[str, str], prevalence: float) -> Cleaned:
    """Fill each block's gaps, and transform it."""
    blocks, filled = {}, {}
    for name, block in study.blocks.items():
        whole, filled[name] = without_gaps(block)
        blocks[name] = transform(require_columns(whole), transforms[name], prevalence)
    return Cleaned(study, blocks, filled)


def _unusable(block: Block, study: Study) -> list[Dropped]:
    gappy = () if (whole := complete_rows(block)).all() else study.samples[~whole]
    return [*(Dropped(block.name, "row", str(x), "incomplete") for x in gappy), *block.dropped]


@kept()
def _on_rows(block: Transformed, usable: np.ndarray) -> Transformed:
    """A block on these rows, less the columns that are constant or duplicate there."""
    if usable.all():
        return block.mapped(lambda values: frozen(np.require(values, requirements=("C", "O"))))
    return block.varying(usable).mapped(lambda values: frozen(values.compress(usable, axis=0)))


@kept()
def scale_block(block: Transformed, design: np.ndarray | None = None) -> ScaledBlock:
    """A block without gaps, scaled, less the columns that the covariates determine."""
    given, raw = block.raw, standardised(block.raw.values)
    plain = values = raw if block.values is given.values else standardised(block.values)
    if design is not None:
        values = residuals(plain, design)
        gone = values.var(axis=0) < 1e-9
        given = require_columns(given.without(gone, "determined by the covariates"))
        raw, plain, values = raw[:, ~gone], plain[:, ~gone], frozen(standardise(values[:, ~gone]))
        # Adjusting would blur the shape of a column that the covariates hardly touch.
        left = residuals(raw, design)
        touched = left.var(axis=0) < 0.9 * (1 - design.shape[1] / len(raw))
        raw = np.where(touched, standardise(left), raw)
    return ScaledBlock(given, raw, values, plain, design)
