"""Taking covariates out of the data.

Every covariate acts along a line or by its levels and, as far as rows allow, along a gentle curve.
Further terms (steps, waves, numbered batches, interactions) come in where a table shows them. A
term that any table needs is taken out of all.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from causalnb.errors import InputError
from causalnb.runtime.keeping import kept
from causalnb.runtime.scope import check_cancelled
from causalnb.statistics.bins import normal_scores
from causalnb.statistics.components import leading, orthonormal
from causalnb.statistics.tails import correlation_tail
from causalnb.tables.order import canonical_rows, filled_scores, standardise

MAX_TERMS = 200
_ROWS_PER_TERM = 8
_TARGETS = 8  # components of a table by which terms are chosen
_MOST_CHOSEN, _MOST_ROWS, _MOST_FACTORS, _CANDIDATE_CELLS = 40, 4000, 24, 4_000_000
_CURVE_LEVEL = 0.01
_FALSE_TERM = 0.05  # the chance of a needless one of each kind, which costs only one row


@dataclass(frozen=True)
class Covariates:
    """Complete columns of covariates, and which of them are numbers and not levels."""

    values: np.ndarray
    numeric: np.ndarray

    def rows(self, which: np.ndarray) -> "Covariates":
        """The same on some rows."""
        return Covariates(self.values[which], self.numeric)

    def __add__(self, other: "Covariates") -> "Covariates":
        return Covariates(
            np.hstack([self.values, other.values]), np.r_[self.numeric, other.numeric]
        )


def residuals(values: np.ndarray, basis: np.ndarray | None) -> np.ndarray:
    """Centred columns less their projection on a basis. One with gaps is fitted on its own rows."""
    if basis is None or not basis.size:
        return values
    left = values - basis @ (basis.T @ values)
    for column in np.flatnonzero(np.isnan(left[0])):
        rows = ~np.isnan(values[:, column])
        terms, own = np.c_[np.ones(rows.sum()), basis[rows]], values[rows, column]
        left[rows, column] = own - terms @ np.linalg.lstsq(terms, own)[0]
    return np.asarray(left)


def covariate_basis(covariates: Covariates, tables: list[np.ndarray], spare: int) -> np.ndarray:
    """An orthonormal basis of all that is taken out of these tables. `spare` rows must be left."""
    plain, rows = standardise(covariates.values), len(covariates.values)
    if rows - (least := orthonormal(plain).shape[1]) < spare:
        raise InputError(
            f"covariates= take {least} degrees of freedom from {rows} samples; "
            f"at least {spare + least} samples are needed"
        )
    ranked = normal_scores(plain[:, covariates.numeric].round(10))
    terms, budget = plain, min(rows / _ROWS_PER_TERM, MAX_TERMS, rows - spare)
    for extra in (ranked**2, ranked, ranked**3):
        if terms.shape[1] + extra.shape[1] <= budget:
            terms = np.hstack([terms, standardise(extra)])
    basis = orthonormal(terms)
    room = min(rows // 2, rows - spare) - basis.shape[1]
    if room < 1:
        return basis
    needed = [_terms_for(table, plain, covariates.numeric, basis) for table in tables]
    extra = np.hstack(sorted(needed, key=lambda each: each.shape[1]))[:, :room]
    return orthonormal(np.hstack([terms, extra])) if extra.size else basis


@kept()
def _terms_for(
    table: np.ndarray, plain: np.ndarray, numeric: np.ndarray, basis: np.ndarray
) -> np.ndarray:
    """The terms beyond `basis` that this table needs, for its means and then for its spread."""
    step = -(-len(table) // _MOST_ROWS)
    some = canonical_rows(table, plain)[::step] if step > 1 else np.arange(len(table))
    search = _Search(plain, numeric, basis, some)
    scores = filled_scores(normal_scores(table[some].round(10)))
    terms = search.select(leading(scores, _TARGETS), plain[:, :0])
    left = residuals(scores, orthonormal(np.c_[basis[some], terms[some]]))
    return search.select(standardise(np.abs(left).mean(axis=1, keepdims=True)), terms)


def confounding_basis(covariates: Covariates, tables: list[np.ndarray], spare: int) -> np.ndarray:
    """For estimates of effects: `covariate_basis` if two tables need it, or just lines and levels.

    What only one table shows confounds nothing, and would make the effects differ by chance from
    those of an ordinary regression.
    """
    plain = orthonormal(standardise(covariates.values))
    full = covariate_basis(covariates, tables, spare)
    extra, showing = orthonormal(residuals(full, plain)), 0
    for table in tables if extra.size else ():
        left = standardise(residuals(filled_scores(table), plain))
        r = np.linalg.norm(extra.T @ left, axis=0) / np.sqrt(len(left))
        p_values = correlation_tail(r, len(left) - plain.shape[1], extra.shape[1])
        showing += p_values.min() * len(p_values) < _CURVE_LEVEL
    return full if showing > 1 else plain


class _Shapes:
    """Steps and waves of one number, as far as `most` of each go."""

    def __init__(self, column: np.ndarray, most: int) -> None:
        self.share = (column - column.min()) / (np.ptp(column) or 1)
        values = np.unique(self.share)
        picked = np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)
        self.steps = values[picked[:-1]]
        self.waves = np.pi / 2 * np.arange(2, min(most // 2, len(values) // 2, 160))

    def __len__(self) -> int:
        return len(self.steps) + 2 * len(self.waves)

    def at(self, rows: np.ndarray | slice, only: int | None = None) -> np.ndarray:
        """All shapes on these rows, or only one."""
        limits = np.r_[self.steps, self.waves, self.waves][slice(None) if only is None else [only]]
        kinds = np.repeat([0, 1, 2], [len(self.steps), len(self.waves), len(self.waves)])
        kinds, share = kinds if only is None else kinds[[only]], self.share[rows, None]
        steps, sines, cosines = (limits[kinds == kind] for kind in range(3))
        return np.hstack(
            [share > steps, np.sin((share - 0.5) * sines), np.cos((share - 0.5) * cosines)]
        )


class _Search:
    """Forward selection of terms, by `some` of the rows."""

    def __init__(
        self, plain: np.ndarray, numeric: np.ndarray, basis: np.ndarray, some: np.ndarray
    ) -> None:
        self._some = some
        self._factors, self._basis = plain[:, :_MOST_FACTORS], orthonormal(basis[some])
        numbers = plain[:, numeric].round(10).T[:_MOST_FACTORS]
        most = _CANDIDATE_CELLS // (2 * len(some) * max(1, len(numbers)))
        self._shapes = [_Shapes(column, most) for column in numbers]
        self._candidates = [shapes.at(some) for shapes in self._shapes]
        self._batches = [
            (column[:, None] == values[1:]) * 1.0
            for column in numbers
            if len(values := np.unique(column)) <= min(len(some) / 3, 2 * _MOST_CHOSEN)
        ]

    def select(self, targets: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """These terms, and those that the targets need besides."""
        while terms.shape[1] < _MOST_CHOSEN:
            check_cancelled()
            basis = orthonormal(np.c_[self._basis, terms[self._some]])
            left = orthonormal(residuals(targets, basis))
            if len(left) - basis.shape[1] < 2 * left.shape[1] + 2 or not left.size:
                break
            surplus, best = max(self._offers(left, basis, terms), key=lambda o: round(o[0], 6))
            if surplus <= 0:
                break
            terms = np.c_[terms, standardise(best)]
        return terms

    def _offers(
        self, left: np.ndarray, basis: np.ndarray, terms: np.ndarray
    ) -> Iterator[tuple[float, np.ndarray]]:
        """The best terms of each kind, each with how far it passes its test."""
        some, freedom = self._some, len(left) - 1 - basis.shape[1]

        def best_of(candidates: np.ndarray) -> tuple[float, int]:
            size = np.vecdot(candidates.T, candidates.T) - candidates.sum(axis=0) ** 2 / len(left)
            new = size - np.sum((basis.T @ candidates) ** 2, axis=0)
            new[new < 1e-6 * size + 1e-9] = np.inf
            shares = np.minimum(np.sum((left.T @ candidates) ** 2, axis=0) / new, 0.9999)
            best = int(np.argmax(shares.round(9)))
            bar = chdtri(left.shape[1], _FALSE_TERM / min(len(shares), 50))
            return -freedom * np.log1p(-shares[best]) - bar, best

        for levels in self._batches:
            if (new := orthonormal(residuals(standardise(levels[some]), basis))).size:
                bar = chdtri(new.shape[1] * left.shape[1], _FALSE_TERM)
                yield freedom * np.sum((new.T @ left) ** 2) - bar, levels
        for shapes, candidates in zip(self._shapes, self._candidates, strict=True):
            if len(shapes):
                surplus, best = best_of(candidates)
                yield surplus, shapes.at(slice(None), best)
        parents = np.c_[self._factors, terms[:, :_MOST_FACTORS]]
        first, second = (
            each.ravel() for each in np.indices((parents.shape[1], self._factors.shape[1]))
        )
        first, second = first[first > second], second[first > second]
        if len(first):
            surplus, best = best_of(parents[some][:, first] * parents[some][:, second])
            yield surplus, parents[:, [first[best]]] * parents[:, [second[best]]]
        yield 0.0, parents[:, :0]
