"""The numbers that the graph is searched on: scores without gaps, and their correlations."""

from dataclasses import dataclass, replace

import numpy as np

from causalnb.kernels.partners import row_products
from causalnb.measures.estimators import Correlated
from causalnb.networks.default.search import blankets
from causalnb.networks.genes import Genes
from causalnb.networks.significance import shape_moments
from causalnb.runtime.scope import check_cancelled
from causalnb.runtime.tasks import run_tasks, spans
from causalnb.statistics.bins import normal_scores
from causalnb.tables.order import standardise_present

_GRID = 2.0**-12  # scores are rounded to this, so that a change of units cannot move a last digit
_IMPUTATION_PASSES = 3
_SMALL = 300  # up to so many genes, unlisted ones may explain each other in the search
_HEAVY = 3.0  # an excess kurtosis at which a few samples would decide a correlation
_SKEWED = 3.0  # the median skewness of a table that has not been logged
#: No line fits exactly, and with more samples than this the misfit would pass for edges.
_MOST_SAMPLES = 5000


@dataclass(frozen=True)
class Signal:
    """Arrays with a row per gene."""

    observed: Correlated  # values or normal scores less the covariates, with their gaps
    scores: np.ndarray  # the same in float32, with the gaps drawn from related genes
    gram: np.ndarray  # their correlations with the genes that may be parents
    present: np.ndarray  # the share of samples with a value
    samples: int  # independent ones, less those spent on covariates

    def correlation(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The correlation of each pair of genes."""
        low, high = np.minimum(a, b), np.maximum(a, b)
        known = low < self.gram.shape[1]
        r = np.zeros(len(low), np.float32)
        r[known] = self.gram[high[known], low[known]]
        r[~known] = row_products(self.scores, low[~known], high[~known]) / self.scores.shape[1]
        return r

    def lightened(self) -> "Signal":
        """Without the matrix of correlations, which `correlation` can do without."""
        return replace(self, gram=self.gram[:, :0].copy())


def levels_of(genes: Genes) -> np.ndarray:
    """Standardised expression less the covariates, a row per gene and 0 for a gap.

    Outliers stay, since in a perturbation they are the signal; unlogged tables are ranked.
    """
    levels = _rows(genes.adjusted(standardise_present(genes.values)))
    skew, _ = shape_moments(np.nan_to_num(levels), ~np.isnan(levels))
    if np.median(np.abs(skew)) > _SKEWED and np.mean(skew > 0) > 0.95:
        levels = _rows(genes.adjusted(normal_scores(genes.values)))
    return _rounded(np.nan_to_num(levels))


def signal_of(genes: Genes, seed: int) -> Signal:
    """Score, adjust, fill and correlate the genes."""
    observed = _straightest(genes)
    gaps = np.isnan(observed)
    scores = _rounded(np.nan_to_num(observed))
    parents = len(genes) if len(genes) <= _SMALL else genes.regulators
    gram = np.empty((len(genes), parents), np.float32)
    _correlate(scores, gram)
    rng = np.random.default_rng([seed, 4])
    for _ in range(_IMPUTATION_PASSES * bool(gaps.any())):
        _impute(scores, gaps, gram, rng)
        _correlate(scores, gram)
    present = 1 - gaps.mean(axis=1)
    return Signal(Correlated(observed), scores, gram, present, independent_samples(genes))


def independent_samples(genes: Genes) -> int:
    """What the rows are worth, less those spent on covariates."""
    return int(np.clip(round(genes.effective) - genes.covariates.shape[1], 4, _MOST_SAMPLES))


def _straightest(genes: Genes) -> np.ndarray:
    """Normal scores, or the values themselves if they have no outliers and lie closer to lines."""
    ranked = _rows(genes.adjusted(normal_scores(genes.values)))
    plain = _rows(genes.adjusted(standardise_present(genes.values)))
    _, excess = shape_moments(np.nan_to_num(plain), ~np.isnan(plain))

    def unexplained(scores: np.ndarray) -> float:
        some = np.nan_to_num(scores[:_SMALL])
        squares = (some @ some.T / some.shape[1]) ** 2
        np.fill_diagonal(squares, 0)
        return round(float(np.log(1.0001 - squares.max(axis=1)).mean()), 6)

    return plain if excess.max() < _HEAVY and unexplained(plain) < unexplained(ranked) else ranked


def principal_axes(rows: np.ndarray, most: int) -> np.ndarray:
    """The rows' coordinates on at most `most` principal axes, the largest first."""
    if min(rows.shape) > 2 * most + _SMALL:  # a few passes find the leading axes well enough
        basis = rows[:: len(rows) // (most + 10)][: most + 10].T
        for _ in range(3):
            check_cancelled()
            basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
        rows = rows @ basis
    wide = len(rows) < rows.shape[1]
    sizes, vectors = np.linalg.eigh((rows @ rows.T if wide else rows.T @ rows).astype(float))
    axes = vectors * np.sqrt(np.maximum(sizes, 0)) if wide else rows @ vectors.astype(rows.dtype)
    return np.ascontiguousarray(axes[:, ::-1][:, :most], rows.dtype)


def _rows(columns: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(columns.T)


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
