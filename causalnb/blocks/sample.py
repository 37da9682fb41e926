"""Blocks ready for statistics: complete rows, transformed, adjusted, in a content-defined order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalnb.errors import InputError
from causalnb.measures.bins import normal_scores
from causalnb.statistics.gaps import complete_rows, without_gappy_columns
from causalnb.statistics.transform import Transformed, transform
from causalnb.tables.encode import Block
from causalnb.tables.order import canonical_rows, standardise
from causalnb.tables.steps import Dropped, Step
from causalnb.tables.study import Study, require_columns, require_samples

MIN_SAMPLES = 15
MIN_SUBJECTS = 10
MAX_TERMS = 200
RESAMPLES = 8


@dataclass(frozen=True)
class ScaledBlock:
    """One block in a sample. Both arrays have standardised columns."""

    name: str
    raw: np.ndarray  # on the scale given
    values: np.ndarray  # transformed, less what the covariates explain
    columns: np.ndarray
    unadjusted: np.ndarray  # transformed only
    design: np.ndarray | None = None

    def only(self, columns: np.ndarray) -> "ScaledBlock":
        """Some of the columns."""
        raw, values, plain = (a[:, columns] for a in (self.raw, self.values, self.unadjusted))
        return ScaledBlock(self.name, raw, values, self.columns[columns], plain, self.design)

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

    def _adjusted(self, columns: np.ndarray) -> np.ndarray:
        columns = standardise(columns)
        if self.design is None:
            return columns
        left = residuals(columns, self.design)
        return standardise(left) * (left.var(axis=0) > 1e-9)


@dataclass(frozen=True)
class Sample:
    """Some blocks on the rows that are complete in all of them."""

    blocks: tuple[ScaledBlock, ...]
    design: np.ndarray | None = None  # an orthonormal basis of the covariates, less the constant
    subjects: np.ndarray | None = None  # codes from 0, in order of appearance
    dropped: tuple[Dropped, ...] = ()

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.blocks[0].values)


@dataclass(frozen=True)
class Cleaned:
    """A study with the gaps and the transform of each block settled."""

    study: Study
    blocks: dict[str, Transformed]

    @property
    def notes(self) -> list[str | Step]:
        """What a reader of the result should know."""
        return [
            *self.study.notes,
            *(s for block in self.blocks.values() for s in block.steps),
            *self.study.design_steps,
        ]

    def usable_rows(self, names: Sequence[str]) -> np.ndarray:
        """Which rows are complete in these blocks and in the covariates."""
        return complete_rows(*(self.blocks[name].raw for name in names), self.study.covariates)

    def dropped(self, names: Sequence[str]) -> list[Dropped]:
        """The rows and columns that these blocks, and the covariates, cannot use."""
        dropped = list(self.study.lost_rows)
        for block in filter(None, [*(self.blocks[n].raw for n in names), self.study.covariates]):
            gappy = self.study.samples[~complete_rows(block)]
            dropped += [Dropped(block.name, "row", str(label), "incomplete") for label in gappy]
            dropped += block.dropped
        return dropped

    def sample(self, names: Sequence[str]) -> Sample:
        """These blocks, on their complete rows. No other block has any bearing on it."""
        study, usable = self.study, self.usable_rows(names)
        require_samples(int(usable.sum()), MIN_SAMPLES, f"{' and '.join(names)} are complete in")
        blocks = [_on_rows(self.blocks[name], usable) for name in names]
        order = canonical_rows(*(block.raw.values for block in blocks))
        rows = np.flatnonzero(usable)[order]
        design = None if study.covariates is None else _design(study.covariates.rows(rows))
        sides, kept = zip(*(scale_block(block, order, design) for block in blocks), strict=True)
        dropped = [*self.dropped(names), *(entry for block in kept for entry in block.dropped)]
        subjects = None if study.subjects is None else _subjects(study.subjects[rows])
        return Sample(sides, design, subjects, tuple(dict.fromkeys(dropped)))


def clean(study: Study, transforms: Mapping[str, str], prevalence: float) -> Cleaned:
    """Drop each block's gappiest columns, and transform it."""
    blocks = {
        name: transform(without_gappy_columns(block), transforms[name], prevalence)
        for name, block in study.blocks.items()
    }
    return Cleaned(study, blocks)


def _on_rows(block: Transformed, usable: np.ndarray) -> Transformed:
    if usable.all():
        return block
    raw = require_columns(block.raw.rows(usable))
    kept = set(raw.columns)
    columns = np.array([label in kept for label in block.raw.columns])
    return replace(block, raw=raw, values=block.values[np.ix_(usable, columns)])


def residuals(values: np.ndarray, design: np.ndarray | None) -> np.ndarray:
    """Columns less their projection on the covariates."""
    return values if design is None else values - design @ (design.T @ values)


def scale_block(
    block: Transformed, rows: np.ndarray, design: np.ndarray | None = None
) -> tuple[ScaledBlock, Block]:
    """A block's `rows`, scaled; and the block less the columns that the covariates determine."""
    raw = standardise(block.raw.values[rows])
    plain = raw if block.values is block.raw.values else standardise(block.values[rows])
    kept, values = block.raw, plain
    if design is not None:
        values = residuals(plain, design)
        gone = values.var(axis=0) < 1e-9
        kept = require_columns(kept.without(gone, "determined by the covariates"))
        raw, plain, values = raw[:, ~gone], plain[:, ~gone], standardise(values[:, ~gone])
        # Adjusting would blur the shape of a column that the covariates hardly touch.
        left = residuals(raw, design)
        touched = left.var(axis=0) < 0.9 * (1 - design.shape[1] / len(raw))
        raw = np.where(touched, standardise(left), raw)
    return ScaledBlock(kept.name, raw, values, kept.columns, plain, design), kept


def _design(covariates: Block) -> np.ndarray | None:
    """Covariates as an orthonormal basis. Numbers may act along a curve, if rows allow."""
    if not len(covariates.columns):
        return None
    plain = standardise(covariates.values)
    count = len(plain)
    numbers = plain[:, covariates.kinds == "number"]
    ranked = normal_scores(numbers.round(10))
    first, second = np.triu_indices(min(10, numbers.shape[1]), 1)
    terms = [plain]
    for extra in (ranked**2, ranked, ranked**3, ranked[:, first] * ranked[:, second], ranked**4):
        if sum(term.shape[1] for term in terms) + extra.shape[1] <= min(count / 8, MAX_TERMS):
            terms.append(extra)
    basis, sizes, _ = np.linalg.svd(standardise(np.hstack(terms)), full_matrices=False)
    basis = basis[:, sizes > 1e-7 * sizes[0]]
    if count - basis.shape[1] < MIN_SAMPLES:
        raise InputError(
            f"covariates= take {basis.shape[1]} degrees of freedom from {count} samples; "
            f"at least {MIN_SAMPLES + basis.shape[1]} samples are needed"
        )
    return basis


def _subjects(codes: np.ndarray) -> np.ndarray | None:
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    if len(first) < MIN_SUBJECTS:
        raise InputError(
            f"subjects= has only {len(first)} subjects; at least {MIN_SUBJECTS} are needed; "
            "pass a few sites or batches as covariates="
        )
    return None if len(first) == len(codes) else np.argsort(np.argsort(first))[inverse]


def resamples(
    n: int, subjects: np.ndarray | None, count: int, most: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` sets of 85% of the rows, or of the subjects, each cut to the same size.

    The sets leave out different parts in turn, so that every row weighs about the same.
    """
    units = np.arange(n) if subjects is None else subjects
    size = units.max() + 1
    place, shuffled = rng.permutation(size)[units], rng.permutation(n)
    shifts = np.arange(count) * size // count
    kept = [shuffled[(place[shuffled] + shift) % size < round(0.85 * size)] for shift in shifts]
    length = min(most, *map(len, kept))
    return np.array([np.roll(rows, -turn * length)[:length] for turn, rows in enumerate(kept)])
