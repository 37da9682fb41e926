"""A study's rows as statistics needs them: in an order of their own, and each counted once."""

from dataclasses import dataclass, replace

import numpy as np

from causalnb.errors import InputError
from causalnb.statistics.adjusting import Covariates, covariate_basis, residuals
from causalnb.statistics.replicates import averaged, replicate_groups
from causalnb.statistics.resampling import renumbered
from causalnb.tables.order import canonical_rows, filled_scores, standardise_present
from causalnb.tables.steps import Dropped, Step
from causalnb.tables.study import Study, require_samples

MIN_SUBJECTS = 10
_REPEATED = 0.02  # the share of the variance that is lost by averaging mere repeats


@dataclass(frozen=True)
class Rows:
    """Which of a study's rows an analysis uses, and how they hang together."""

    taken: np.ndarray  # positions in the study, in the order of their content
    groups: np.ndarray | None  # for each, the first of its replicates among them
    subjects: np.ndarray | None  # codes from 0, one for each row that is left
    orders: list[np.ndarray]  # of the rows that are left, as the user's tables had them
    covariates: Covariates | None
    dropped: tuple[Dropped, ...]
    steps: tuple[Step, ...]

    def of(self, values: np.ndarray) -> np.ndarray:
        """A table of the study on these rows, with replicates averaged."""
        some = values[self.taken]
        return some if self.groups is None else averaged(some, self.groups)

    def unsorted(self) -> tuple["Rows", np.ndarray]:
        """Rows that were not averaged, back in the study's order; and the order to sort them."""
        back = self.taken.argsort()
        order = back.argsort()
        rows = replace(
            self,
            taken=self.taken[back],
            subjects=None if self.subjects is None else self.subjects[back],
            orders=[order[each] for each in self.orders],
            covariates=self.covariates and self.covariates.rows(back),
        )
        return rows, order


def arrange(
    study: Study,
    tables: dict[str, np.ndarray],
    usable: np.ndarray,
    minimum: int,
    treatments: np.ndarray | None = None,
) -> Rows:
    """The `usable` rows of the study, of which these `tables` hold the values.

    Without subjects, replicates are sought among the rows of one treatment: repeats are averaged,
    and alike rows count as one subject's.
    """
    taken = np.flatnonzero(usable)
    known = study.covariates and study.covariates.rows(usable)
    parts = list(tables.values())
    taken = taken[order := canonical_rows(*parts)]
    covariates = None
    if known is not None and len(known.columns):
        covariates = Covariates(known.values[order], known.kinds == "number")
    groups = _replicates(parts, order, covariates, minimum) if study.subjects is None else None
    if groups is not None and treatments is not None:
        groups = np.where(treatments[taken] == treatments[taken[groups]], groups, range(len(taken)))
    kept = np.ones(len(taken), bool) if groups is None else groups == np.arange(len(taken))
    require_samples(int(kept.sum()), minimum, "without repeated rows there are")
    subjects, steps = None if study.subjects is None else renumbered(study.subjects[taken]), []
    if groups is not None and _are_only_alike([part[order] for part in parts], groups):
        steps.append(Step.of("alike", rows=len(taken), groups=int(kept.sum())))
        subjects = renumbered(groups)
        groups, kept = None, np.ones_like(kept)
    elif groups is not None and not kept.all():
        steps.append(Step.of("replicates", rows=int(np.sum(~kept))))
    if subjects is not None and (count := subjects.max() + 1) < MIN_SUBJECTS:
        raise InputError(
            f"subjects= has only {count} subjects; at least {MIN_SUBJECTS} are needed; "
            "pass a few sites or batches as covariates="
        )
    table, repeats = min(tables), () if groups is None else study.samples[taken[~kept]]
    return Rows(
        taken,
        groups,
        subjects,
        [np.argsort(place[taken[kept]]) for place in study.places],
        covariates and covariates.rows(kept),
        tuple(
            Dropped(table, "row", str(row), "averaged with a row that it repeats")
            for row in repeats
        ),
        tuple(steps),
    )


def _are_only_alike(tables: list[np.ndarray], groups: np.ndarray) -> bool:
    """Whether averaging would lose something, as it would of related conditions or of visits."""
    scores = filled_scores(np.hstack(tables))
    within = scores - averaged(scores, groups)[np.unique_inverse(groups)[1]]
    return bool(np.vdot(within, within) > _REPEATED * np.vdot(scores, scores))


def _replicates(
    tables: list[np.ndarray], order: np.ndarray, covariates: Covariates | None, minimum: int
) -> np.ndarray | None:
    """Groups of replicates. Rows that a covariate or a few treatments make alike are none."""
    if (groups := replicate_groups(tables, order)) is None:
        return None
    tables = [table[order] for table in tables]
    if covariates is not None:
        basis = covariate_basis(covariates, tables, minimum)
        groups = replicate_groups([residuals(standardise_present(t), basis) for t in tables])
    if groups is not None and len(np.unique(groups)) < minimum:
        alike = [np.array_equal(table, table[groups], equal_nan=True) for table in tables]
        if any(alike) and not all(alike):
            return None
    return groups
