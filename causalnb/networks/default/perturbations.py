"""What knock-outs and inductions add: the genes that answer to each."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from causalnb.networks.default.features import Named
from causalnb.networks.default.profiles import Profiles
from causalnb.networks.genes import Genes

CLEAR = 4.0  # the z of a response that shows a direction
_NOTABLE = 3.0


@dataclass(frozen=True)
class Responses:
    """Matrices with a row per gene and a column per perturbed gene that may be a source."""

    sources: np.ndarray
    z: np.ndarray  # of the gene in its samples against the others

    def of(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The z of each target's response to its source; 0 unless that was perturbed."""
        column = np.minimum(self.sources.searchsorted(sources), len(self.sources) - 1)
        return np.where(self.sources[column] == sources, self.z[targets, column], 0)

    def features(self, profiles: Profiles, before: np.ndarray) -> Named:
        """`before` has the chances without the perturbations."""
        own = self.sources, np.arange(len(self.sources))
        z = self.z.copy()
        z[own] = 0
        answers = np.abs(z) > _NOTABLE
        return {
            "chance without the perturbation": logit(before.clip(1e-6, 0.99)),
            "response, with the closest genes": np.abs(profiles.pooling @ np.arcsinh(z)),
            "answers to other perturbations": np.log1p(answers.sum(axis=1)[:, None] - answers),
        }


def responses_of(genes: Genes, levels: np.ndarray) -> Responses | None:
    """Compare the samples in which each gene was perturbed with all others."""
    from scipy import sparse

    n, codes = genes.samples, genes.perturbed
    rows = np.flatnonzero((codes >= 0) & (codes < genes.regulators))
    sources, column, counts = np.unique(codes[rows], return_inverse=True, return_counts=True)
    if not len(sources) or counts.max() == n:
        return None
    groups = sparse.csr_array((np.ones(len(rows), np.float32), (column, rows)), (len(sources), n))
    # Levels have mean 0 and variance 1, so a group's sum says everything.
    shift = (groups @ levels.T).T * (n / (counts * (n - counts)))
    explained = np.minimum(shift**2 * counts * (n - counts) / n**2, 0.999)
    # Replicates of one perturbation are never worth less than a single sample of it.
    worth = np.maximum(genes.effective / n, 1 / counts)
    z = np.sign(shift) * np.sqrt((n - 2) * worth * explained / (1 - explained))
    return Responses(sources, z.astype(np.float32))
