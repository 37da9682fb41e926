"""The numbers that the default methods work from: scores without gaps, and their correlations."""

from dataclasses import dataclass

import numpy as np

from causalnb.measures.estimators import Correlated
from causalnb.networks.default.search import blankets
from causalnb.networks.genes import Genes
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.bins import normal_scores, ranks
from causalnb.tables.order import standardise, standardise_present

SHAPE_ROWS = 1000  # the shape of a dependence is clear by then
_GRID = 2.0**-10  # scores are rounded to this, so that a change of units cannot move a last digit
_IMPUTATION_PASSES = 3


@dataclass(frozen=True)
class Signal:
    """Arrays with a row per gene."""

    observed: Correlated  # normal scores less the covariates, with their gaps
    scores: np.ndarray  # the same in float32, with the gaps drawn from related genes
    gram: np.ndarray  # their correlations with the regulators
    values: np.ndarray  # standardised values with outliers pulled in, on at most SHAPE_ROWS rows
    even: np.ndarray  # their ranks, standardised
    present: np.ndarray  # the share of samples with a value
    samples: int  # less those spent on covariates

    @property
    def unevenness(self) -> np.ndarray:
        """How far each gene's values are from evenly spread. A curve makes an effect less even."""
        return np.asarray(np.abs(1 - np.mean(self.values * self.even, axis=1, dtype=float)))


def signal_of(genes: Genes, seed: int) -> Signal:
    """Rank, adjust, fill and correlate the genes."""
    observed = np.ascontiguousarray(genes.adjusted(normal_scores(genes.values)).T)
    gaps = np.isnan(observed)
    scores = _rounded(np.nan_to_num(observed))
    gram = np.empty((len(genes), genes.regulators), np.float32)
    _correlate(scores, gram)
    rng = np.random.default_rng([seed, 4])
    rows = np.sort(rng.permutation(genes.samples)[:SHAPE_ROWS])
    values = genes.adjusted(standardise_present(genes.values).clip(-4, 4))[rows].T
    if gaps.any():
        for _ in range(_IMPUTATION_PASSES):
            _impute(scores, gaps, gram, rng)
            _correlate(scores, gram)
        for gene in np.flatnonzero(gaps[:, rows].any(axis=1)):
            z, y, gap = scores[gene, rows], values[gene], gaps[gene, rows]
            y[gap] = z[gap] if gap.all() else np.interp(z[gap], np.sort(z[~gap]), np.sort(y[~gap]))
    values = _rounded(standardise_present(values.T).T)
    even = np.ascontiguousarray(standardise(ranks(values.T)).T, np.float32)
    samples = max(round(genes.effective) - genes.covariates.shape[1], 4)
    return Signal(Correlated(observed), scores, gram, values, even, 1 - gaps.mean(axis=1), samples)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.round(values / _GRID) * _GRID, np.float32)


def _correlate(scores: np.ndarray, gram: np.ndarray) -> None:
    """Scale `scores` to mean square 1, and put their correlations in `gram`."""
    scores /= np.sqrt(np.maximum(np.einsum("ij,ij->i", scores, scores), 1e-9) / scores.shape[1])[
        :, None
    ]
    regulators = scores[: gram.shape[1]]

    def rows(span: tuple[int, int]) -> None:
        part = gram[slice(*span)]
        np.matmul(scores[slice(*span)], regulators.T, out=part)
        part /= scores.shape[1]
        part.clip(-1, 1, out=part)

    run_tasks(
        rows,
        spans(len(scores), max(32, 4 * 10**9 // regulators.size)),
        label="correlations",
        local=True,
    )


def _impute(
    scores: np.ndarray, gaps: np.ndarray, gram: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw each gap from a regression on related genes, noise included.

    A mean would blur the gene, and its neighbours would then seem to need an edge of their own.
    """
    related, shares = blankets(gram, scores.shape[1], 12)
    for gene in np.flatnonzero(gaps.any(axis=1)):
        check_cancelled()
        gap, seen = gaps[gene], np.count_nonzero(~gaps[gene])
        chosen = related[gene][shares[gene] < 0][: seen // 10]
        terms = np.c_[np.ones(len(gap)), scores[chosen].T]
        fitted = terms @ np.linalg.lstsq(terms[~gap], scores[gene, ~gap].astype(float))[0]
        rest = (scores[gene] - fitted)[~gap] * np.sqrt(seen / max(seen - terms.shape[1], 1))
        scores[gene, gap] = fitted[gap] + rng.choice(rest, gap.sum()) if seen else 0
        scores[gene] -= scores[gene].mean()
