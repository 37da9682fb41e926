"""The many small effects of the mediators that are not chosen, as one random effect.

This is the mixed model of genome-wide association, with the samples' likeness in their mediators
in the place of kinship. It keeps a column from taking credit for the ones it is correlated with.
"""

from dataclasses import dataclass

import numpy as np

from causalnb.runtime.scope import check_cancelled

_EXACT, _KEPT = 1000, 300  # beyond this many rows and columns, only so many components are kept
_ROOTS = (np.arange(40) + 0.5) / 40
_SHARES = 0.9 * _ROOTS**2  # of the outcome's noise that the background may have


@dataclass(frozen=True)
class Background:
    """The principal components of a table of residuals."""

    axes: np.ndarray  # orthonormal columns
    sizes: np.ndarray  # the sum of squares along each
    scale: float  # the table's variance, summed over its columns

    @classmethod
    def of(cls, table: np.ndarray) -> "Background":
        """The components of `table`."""
        check_cancelled()
        rows, width = table.shape
        scale = float(np.einsum("ij,ij->", table, table)) / rows + 1e-300
        if min(rows, width) > _EXACT:
            part = table[:: -(-rows // _EXACT)]
            some = cls.of(part)
            table = table @ (part.T @ (some.axes / np.sqrt(some.sizes))[:, -_KEPT:])
        wide = table.shape[1] > rows
        sizes, axes = np.linalg.eigh(table @ table.T if wide else table.T @ table)
        kept = sizes > 1e-9 * sizes.max(initial=0)
        sizes, axes = sizes[kept], axes[:, kept]
        return cls(axes if wide else table @ (axes / np.sqrt(sizes)), sizes, scale)

    def ratio(self, outcome: np.ndarray, chosen: np.ndarray, freedom: int) -> float:
        """The variance of a small effect over the noise's: its mean under REML's likelihood.

        The likeliest value is often 0 in a small study, which would claim too much.
        """
        both = np.c_[chosen, outcome]
        gram, along = both.T @ both, self.axes.T @ both
        fits, ratios = [], _SHARES / (1 - _SHARES) / self.scale
        for ratio in ratios:
            growth = ratio * self.sizes
            left = gram - (along.T * (growth / (1 + growth))) @ along
            logs = np.log(np.diag(np.linalg.cholesky(left + 1e-9 * np.diag(np.diag(gram)))))
            spare = freedom - chosen.shape[1]
            fits.append(-np.log1p(growth).sum() / 2 - logs[:-1].sum() - spare * logs[-1])
        weights = np.exp(fits - np.max(fits))
        return float(weights @ ratios / weights.sum())

    def whitened(self, table: np.ndarray, ratio: float) -> np.ndarray:
        """Columns in which the background no longer ties the rows together."""
        check_cancelled()
        kept = 1 / np.sqrt(1 + ratio * self.sizes)
        change = (self.axes * (kept - 1)) @ (self.axes.T @ table)
        change += table
        return np.asarray(change)
