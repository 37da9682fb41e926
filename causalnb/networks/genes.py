"""An expression table, checked and ordered, with what the user knows about its genes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing, unknown
from causalnb.measures.estimators import SCORES, Estimator, ready
from causalnb.measures.variables import merge_levels
from causalnb.networks.design import Prior, perturbed_among, perturbed_names, prior_among
from causalnb.networks.samples import MIN_SAMPLES, worth
from causalnb.results.pairs import Pairs, as_pairs
from causalnb.runtime.memory import require_memory
from causalnb.runtime.stages import stage
from causalnb.statistics.adjusting import Covariates, covariate_basis, residuals
from causalnb.statistics.bins import normal_scores
from causalnb.statistics.components import orthonormal
from causalnb.statistics.depth import normalised, sequencing_depth
from causalnb.statistics.gaps import complete_rows
from causalnb.statistics.resampling import renumbered
from causalnb.statistics.rows import arrange
from causalnb.statistics.serial import effective_samples, innovations
from causalnb.statistics.wild import tamed, wild_rows
from causalnb.tables.encode import Block, informative
from causalnb.tables.gather import PERTURBED, Gathered, gather, reading_of
from causalnb.tables.knowledge import Constraints, Knowledge, as_knowledge, constraints
from causalnb.tables.lists import Lists, name_lists
from causalnb.tables.order import standardise, standardise_present
from causalnb.tables.steps import Dropped, Step
from causalnb.tables.study import encode_study, require_samples

MAX_GENES = 100_000
NAME = "expression"
_SPARSE = 0.02  # the share of zeros


@dataclass(frozen=True)
class Genes:
    """Usable columns, the regulators first and then by label, on rows in a canonical order."""

    values: np.ndarray  # a column per gene, NaN for a gap
    labels: pd.Index  # as the user gave them
    names: np.ndarray  # the same as text
    regulators: int
    nominal: np.ndarray  # categories of three or more levels
    covariates: np.ndarray  # an orthonormal basis, without the constant
    subjects: np.ndarray | None  # codes from 0
    effective: float  # how many independent samples the rows are worth
    said: Knowledge
    known: Constraints  # the same by position
    columns: pd.Index  # all the user's columns, in the user's order
    dropped: tuple[Dropped, ...]
    notes: tuple[str | Step, ...]
    row_of: pd.Series  # for each of the user's samples, in the user's order
    perturbed: np.ndarray  # for each row, the gene that was knocked out or induced, or -1
    prior: Prior | None
    times: np.ndarray | None  # if the rows drift, each one's place in their order

    def __len__(self) -> int:
        return len(self.names)

    @property
    def samples(self) -> int:
        """The number of rows."""
        return len(self.values)

    def on(self, rows: np.ndarray) -> "Genes":
        """The same genes on some of the rows."""
        return replace(
            self,
            values=self.values[rows],
            covariates=orthonormal(standardise(self.covariates[rows])),
            subjects=None if self.subjects is None else renumbered(self.subjects[rows]),
            effective=self.effective * len(rows) / self.samples,
            row_of=pd.Series(range(len(rows))),
            perturbed=self.perturbed[rows],
            times=None if self.times is None else self.times[rows],
        )

    def without_drift(self) -> "Genes":
        """The genes by what is new in each row, if the rows drift."""
        if self.times is None:
            return self
        order, levels = np.argsort(self.times), self.adjusted(self.values)
        levels[order] = pd.DataFrame(levels[order]).interpolate(limit_direction="both")
        new = np.where(np.isnan(self.values), np.nan, innovations(np.nan_to_num(levels), order))
        return replace(
            self, values=new, effective=effective_samples(new, None, [order]), times=None
        )

    def forbids(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Whether knowledge or the list of regulators rules out each arrow."""
        return np.asarray(self.known.forbids(sources, targets) | (sources >= self.regulators))

    def required(self) -> tuple[np.ndarray, np.ndarray]:
        """The sources and targets of the required arrows."""
        arrows = np.array(sorted(self.known.required), np.int64).reshape(-1, 2)
        return arrows[:, 0], arrows[:, 1]

    def adjusted(self, scores: np.ndarray) -> np.ndarray:
        """Standardised `scores` of the genes, less what the covariates explain."""
        return standardise_present(residuals(standardise_present(scores), self.covariates))


@stage
def estimator_of(genes: Genes, estimator: str, bins: int | None, binning: str | None) -> Estimator:
    """The genes as an estimator of information needs them, with the covariates taken out."""
    # With cube-root bins a triple's table has a cell per sample, and its bias swamps any collider.
    bins = bins or max(2, int(genes.samples**0.25 + 1e-9))
    if not genes.covariates.size:
        return ready(genes.values, genes.nominal, estimator, bins, binning)
    # Ranking comes first: adjusting would break ties by the covariates, alike in all genes.
    scores = SCORES.get(estimator, normal_scores)
    kind = "pearson" if estimator in SCORES else estimator
    return ready(genes.adjusted(scores(genes.values)), genes.nominal & False, kind, bins, binning)


def load_genes(
    expression: Any,
    regulators: Any,
    knowledge: Any,
    covariates: Any,
    subjects: Any,
    options: Mapping[str, Any],
    needed: Callable[[int, int, int], float],
    skeleton: Iterable[str] = (),
    prior: Any = None,
    perturbed: Any = None,
) -> Genes:
    """The input of a gene network, if `needed(samples, genes, regulators)` bytes are free."""
    lists, said = name_lists(regulators, "regulators"), as_knowledge(knowledge)
    # A bare matrix has no names of its own: it takes those of the columns.
    pairs = None if prior is None or hasattr(prior, "dtype") else as_pairs(prior, "prior")
    named = {*(name for each in lists or () for name in each), *map(str, said.names), *skeleton}
    features = tuple(sorted(named.union(pairs.nodes if pairs else ())))
    gathered = _gather(expression, covariates, subjects, features, perturbed, reading_of(options))
    if prior is not None:
        pairs = pairs or as_pairs(prior, "prior", gathered.frames[NAME].columns)
    samples, genes = gathered.frames[NAME].shape
    if genes > MAX_GENES:
        raise InputError(f"{NAME} has {genes:,} columns; the limit is {MAX_GENES:,} genes")
    sources = genes if lists is None else min(genes, max(map(len, lists)))
    require_memory(
        needed(samples, genes, sources) + 56.0 * samples * genes,
        f"a network of {genes:,} genes from {samples:,} samples",
        "keep fewer genes, such as the most variable ones",
    )
    return prepare_genes(gathered, lists, said, pairs)


@stage
def _gather(
    expression: Any, covariates: Any, subjects: Any, features: Any, perturbed: Any, reading: Any
) -> Gathered:
    return gather({NAME: expression}, covariates, subjects, features, perturbed, **reading)


def _measured(lists: Lists, columns: pd.Index) -> tuple[tuple[str, ...], list[str]]:
    """The listed regulators that were measured, and a note on the others."""
    measured = set(map(str, columns))
    listed = max(lists, key=lambda names: len(measured.intersection(names)))
    absent = [name for name in listed if name not in measured]
    if len(absent) == len(listed):
        check_names(listed, columns, "regulators")
    note = f"{len(absent):,} of the listed regulators were not measured: {listing(absent)}."
    return tuple(name for name in listed if name in measured), [note] * bool(absent)


@stage
def prepare_genes(
    gathered: Gathered, lists: Lists | None, said: Knowledge, pairs: Pairs | None = None
) -> Genes:
    """Check and encode the input of a gene network."""
    frames = dict(gathered.frames)
    frame, given = frames[NAME], frames.pop(PERTURBED, None)
    treated = np.full(len(frame), "", object) if given is None else perturbed_names(given)
    regulators, unmeasured = (None, []) if lists is None else _measured(lists, frame.columns)
    check_names(said.names, frame.columns, "knowledge")
    known = constraints(said, frame.columns, "gene")
    study = encode_study(replace(gathered, frames=frames), MIN_SAMPLES, "gene")
    block, notes = study.blocks[NAME], [*study.notes, *study.design_steps, *unmeasured]
    lost = list(set(study.dropped) - set(block.dropped))
    whole = np.ones(len(study.samples), bool)
    if study.covariates is not None:
        whole = complete_rows(study.covariates)
        why = "a covariate is missing"
        lost += [Dropped(NAME, "row", str(row), why) for row in study.samples[~whole]]
        require_samples(int(whole.sum()), MIN_SAMPLES, "the covariates are complete in")
    values, depth = block.values, None
    if not (block.kinds == "level").any() and (depth := sequencing_depth(values)) is not None:
        values = normalised(values, depth)
        notes.append(Step.of("normalised", table=NAME))
    rows = arrange(study, {NAME: values[whole]}, whole, MIN_SAMPLES, treated)
    block = merge_levels(informative(replace(block, values=rows.of(values))))
    notes += rows.steps
    firsts, row = np.unique(
        range(len(rows.taken)) if rows.groups is None else rows.groups, return_inverse=True
    )
    treated, as_given = treated[rows.taken[firsts]], np.argsort(study.places[0][rows.taken])
    # A perturbed sample may well lie far out.
    if (block.kinds == "number").all() and (
        wild := wild_rows([block.values]) & (treated == "")
    ).any():
        block = replace(block, values=tamed(block.values, wild))
        notes.append(Step.of("wild", rows=int(wild.sum())))
    covariates, basis = rows.covariates, np.zeros((len(block.values), 0))
    # Scaling cannot undo what depth does to the zeros of sparse counts.
    if depth is not None and np.mean(values == 0) > _SPARSE:
        own = Covariates(np.log1p(rows.of(depth[:, None])), np.ones(1, bool))
        covariates = own if covariates is None else covariates + own
    if covariates is not None:
        basis = covariate_basis(covariates, [block.values], MIN_SAMPLES)
    block = _usable(block, basis)
    effective, times = worth(residuals(standardise_present(block.values), basis), rows)
    if effective < 0.95 * len(block.values):
        notes.append(Step.of("effective", rows=len(block.values), samples=round(effective)))
    names = np.array([str(label) for label in block.columns], object)
    regulates = pd.Index(names).isin(names if regulators is None else regulators)
    if not regulates.any():
        raise InputError("every regulator is constant, empty or a duplicate of another column")
    first = np.argsort(~regulates, kind="stable")
    if regulators is not None:
        notes.append(f"Only {regulates.sum():,} listed regulators may be sources.")
    if said.names:
        counts = (f"{len(stated):,} {kind}" for kind, stated in vars(said).items() if stated)
        notes.append(f"Knowledge: {', '.join(counts)}.")
    if (gaps := np.isnan(block.values).sum(axis=0)).any():
        notes.append(
            f"{np.count_nonzero(gaps):,} genes have missing values; each has at least "
            f"{len(block.values) - gaps.max():,} of the {len(block.values):,} samples."
        )
    prior, perturbed = None, np.full(len(treated), -1)
    if pairs is not None:
        prior, note = prior_among(pairs, names[first], int(regulates.sum()))
        notes.append(note)
    if given is not None:
        perturbed, note = perturbed_among(treated, names[first])
        notes.append(note)
    return Genes(
        values=block.values if regulates.all() else block.values[:, first],
        labels=pd.Index(block.columns[first].tolist(), tupleize_cols=False),
        names=names[first],
        regulators=int(regulates.sum()),
        nominal=block.kinds[first] == "level",
        covariates=basis,
        subjects=rows.subjects,
        effective=effective,
        said=said,
        known=_kept_knowledge(known, frame.columns, names[first], int(regulates.sum())),
        columns=frame.columns,
        dropped=tuple(sorted([*lost, *rows.dropped, *block.dropped])),
        notes=tuple(notes),
        row_of=pd.Series(row, study.samples[rows.taken]).iloc[as_given],
        perturbed=perturbed,
        prior=prior,
        times=times,
    )


def check_names(names: Any, columns: pd.Index, role: str) -> None:
    """Refuse names that are no columns."""
    text = pd.Index([str(name) for name in names], object)
    strangers = text[~text.isin(columns.astype(str))] if len(text) else text
    if not len(strangers):
        return
    error = unknown(f"gene in {role}:", strangers[0], columns)
    if (count := strangers.nunique()) > 1:
        advice = f"keep only those in {NAME}.columns"
        raise InputError(f"{error} ({count:,} of its names are no columns; {advice})")
    raise error


def _usable(block: Block, basis: np.ndarray) -> Block:
    least = MIN_SAMPLES + basis.shape[1]
    require_samples(len(block.values), least, "for these covariates there are")
    few = (~np.isnan(block.values)).sum(axis=0) < least
    block = block.without(few, f"measured in fewer than {least} samples")
    if basis.size and block.values.size:
        left = np.nanvar(residuals(standardise_present(block.values), basis), axis=0)
        block = block.without(left < 1e-10, "fully explained by the covariates")
    if len(block.columns) < 2:
        why = "".join(f"; {entry.label!r} is {entry.reason}" for entry in block.dropped[:3])
        raise InputError(
            f"{NAME} needs at least 2 usable columns and has {len(block.columns)}{why}"
        )
    return block


def _kept_knowledge(
    known: Constraints, columns: pd.Index, names: np.ndarray, regulators: int
) -> Constraints:
    """Constraints on the user's columns, renumbered for the genes that are left."""
    old = {str(label): position for position, label in enumerate(columns)}
    origin = [old.get(name, -1) for name in names]
    new = {position: gene for gene, position in enumerate(origin)}
    for a, b in sorted(known.required):
        arrow = f"{columns[a]} -> {columns[b]} is required"
        if a not in new or b not in new:
            gone = columns[a if a not in new else b]
            raise InputError(f"knowledge: {arrow}, but {gone} is constant, empty or a duplicate")
        if new[a] >= regulators:
            raise InputError(
                f"knowledge contradicts regulators: {arrow}, but {columns[a]} is not one"
            )
    required, forbidden = (
        frozenset((new[a], new[b]) for a, b in pairs if a in new and b in new)
        for pairs in (known.required, known.forbidden)
    )
    return Constraints(required, forbidden, known.tier[origin], known.root[origin])
