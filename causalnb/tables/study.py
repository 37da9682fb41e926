"""From the user's tables to aligned, encoded blocks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing
from causalnb.runtime.memory import require_memory
from causalnb.tables.encode import DATE, ID_OR_TEXT, Block, encode
from causalnb.tables.gather import COVARIATES, SUBJECTS, Gathered, gather
from causalnb.tables.steps import Dropped, Step, first_labels

MAX_BATCHES = 500


@dataclass(frozen=True)
class Study:
    """Blocks on the same samples, with what was lost on the way."""

    blocks: dict[str, Block]
    samples: pd.Index
    covariates: Block | None
    subjects: np.ndarray | None  # a code per row
    places: list[np.ndarray]  # of each row in the tables as given
    lost_rows: tuple[Dropped, ...]
    notes: tuple[str | Step, ...]

    @property
    def design_steps(self) -> list[Step]:
        """That covariates and subjects are allowed for."""
        steps = []
        if self.covariates is not None and len(self.covariates.columns):
            names = tuple(map(str, dict.fromkeys(self.covariates.sources)))
            steps.append(Step.of("adjusted", covariates=names))
        if self.subjects is not None:
            steps.append(Step.of("subjects", subjects=int(self.subjects.max()) + 1))
        return steps

    @property
    def dropped(self) -> list[Dropped]:
        """Every row and column that was left out."""
        blocks = [*self.blocks.values(), *([self.covariates] if self.covariates else [])]
        return [*self.lost_rows, *(entry for block in blocks for entry in block.dropped)]


def prepare(tables: Mapping[str, Any], *, minimum: int = 2, **how: Any) -> Study:
    """Read, join and encode `tables`. See `gather` for `how`."""
    return encode_study(gather(tables, **how), minimum)


def encode_study(gathered: Gathered, minimum: int, noun: str = "column") -> Study:
    """Joined tables as numbers. Fewer than `minimum` samples is an error."""
    frames = dict(gathered.frames)
    cells = sum(frame.size for frame in frames.values())
    require_memory(48.0 * cells, f"analysing {cells:,} values", "keep fewer rows or columns")
    samples = next(iter(frames.values())).index
    require_samples(len(samples), minimum, "the tables share" if len(frames) > 1 else "there are")
    codes = _subject_codes(frames.pop(SUBJECTS)) if SUBJECTS in frames else None
    adjusted = _encode_covariates(frames.pop(COVARIATES)) if COVARIATES in frames else None
    blocks = {name: require_columns(encode(frame, name)) for name, frame in frames.items()}
    read = [_what_was_read(blocks[name], frame, noun) for name, frame in frames.items()]
    notes: tuple[str | Step, ...] = (*gathered.steps, *read, *gathered.notes)
    return Study(blocks, samples, adjusted, codes, gathered.places, tuple(gathered.lost), notes)


def _what_was_read(block: Block, frame: pd.DataFrame, noun: str) -> Step:
    used = set(block.sources)
    columns = [label for label in frame.columns.tolist() if label in used]
    samples, names = (
        () if isinstance(axis, pd.RangeIndex) else first_labels(labels, len(labels))
        for axis, labels in ((frame.index, frame.index), (frame.columns, columns))
    )
    sizes = {
        "samples": len(frame),
        "columns": len(columns),
        "noun": noun + "s" * (len(columns) != 1),
    }
    return Step.of("read", table=block.name, **sizes, sample_labels=samples, column_labels=names)


def require_samples(count: int, minimum: int, lead: str) -> None:
    """Refuse `count` samples if they are too few to say anything."""
    if count < minimum:
        raise InputError(f"{lead} only {count} samples; at least {minimum} are needed")


def require_columns(block: Block) -> Block:
    """`block`, unless all its columns were dropped."""
    if not len(block.columns):
        reasons = [f"{entry.label} is {entry.reason}" for entry in block.dropped]
        raise InputError(f"{block.name} has no usable column: {listing(reasons, 3)}")
    return block


def _subject_codes(frame: pd.DataFrame) -> np.ndarray:
    if frame.shape[1] != 1:
        raise InputError(f"subjects= must be one column, not {listing(frame.columns)}")
    codes, _ = pd.factorize(frame.iloc[:, 0])
    if (codes < 0).any():
        raise InputError(f"subjects=: row {str(frame.index[codes.argmin()])!r} has no subject")
    return np.asarray(codes)


def _encode_covariates(frame: pd.DataFrame) -> Block | None:
    if not frame.shape[1]:
        return None
    block = encode(frame, COVARIATES, MAX_BATCHES)
    columns = {str(label): column for label, column in frame.items()}
    for entry in block.dropped:
        # Going on without it would report as adjusted what is not.
        if entry.reason == DATE or (
            entry.reason == ID_OR_TEXT and not columns[entry.label].is_unique
        ):
            raise InputError(
                f"covariates=: column {entry.label!r} is {entry.reason}; leave it out, turn it "
                "into a number or a few categories, or pass it as subjects="
            )
    return block
