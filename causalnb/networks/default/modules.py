"""Modules: sets of genes that rise and fall together, whatever drives them."""

import numpy as np
import pandas as pd

from causalnb.kernels.partners import row_products
from causalnb.networks.default.profiles import Profiles, closest, unit
from causalnb.networks.genes import Genes
from causalnb.runtime.blas import one_blas_thread

_LEAST_GENES, _MOST_MODULES = 4, 300
_MEMBER = 0.5  # the least correlation of a gene with the other genes of its module
_SAME = 0.7  # patterns more alike than this are one module


def modules_of(genes: Genes, profiles: Profiles, samples: int) -> pd.DataFrame:
    """`module` (from 1, the largest first), `gene`, and its `correlation` with the others' mean."""
    rows, size = profiles.plain, len(genes)
    # A correlation that no pair of unrelated genes is likely to reach.
    chance = np.tanh(np.sqrt((4 * np.log(size) + 4) / max(samples - 3, 1)))
    with one_blas_thread():
        sums = _seeds(profiles, chance)
    label, fit = np.full(size, -1), np.zeros(size)
    for _ in range(3 if len(sums) else 0):
        best, product = (
            x[:, 0] for x in closest(rows, unit(sums), 1, np.zeros(0, int), either_sign=True)
        )
        sign, length = np.sign(product), np.linalg.norm(sums, axis=1)[best]
        own = (label == best) * sign  # a member is compared with the others
        rest = np.sqrt(np.maximum(length**2 - 2 * own * product * length + own**2, 1e-6))
        fit = (product * length - own) / rest
        label = np.where(sign * fit >= max(_MEMBER, chance), best, -1)
        sums = np.zeros_like(sums)
        np.add.at(sums, label[label >= 0], (rows * sign[:, None])[label >= 0])
    counts = np.bincount(label + 1)[label + 1]
    members = np.flatnonzero((label >= 0) & (counts >= _LEAST_GENES))
    members = members[
        np.lexsort((-np.abs(fit[members]).round(5), label[members], -counts[members]))
    ]
    return pd.DataFrame(
        {
            "module": np.cumsum(np.diff(label[members], prepend=-1) != 0),
            "gene": pd.Series(genes.labels.to_numpy(object)[members], dtype=object),
            "correlation": fit[members].astype(float),
        }
    )


def _seeds(profiles: Profiles, chance: float) -> np.ndarray:
    """The mean patterns of genes with their closest genes, the tightest first and no two alike."""
    rows, nearest = profiles.plain, profiles.nearest
    own = np.repeat(np.arange(len(rows)), nearest.shape[1])
    r = row_products(rows, own, nearest.ravel()).reshape(nearest.shape)
    close = r > chance
    tightness = np.sum(r * close, axis=1).round(5) * (close.sum(axis=1) >= 2)
    seeds, count = np.zeros((_MOST_MODULES, rows.shape[1]), np.float32), 0
    for gene in np.argsort(-tightness, kind="stable")[: np.count_nonzero(tightness)]:
        pattern = rows[gene] + rows[nearest[gene, close[gene]]].sum(axis=0)
        pattern /= np.linalg.norm(pattern)
        if np.abs(seeds[:count] @ pattern).max(initial=0) < _SAME:
            seeds[count], count = pattern, count + 1
            if count == _MOST_MODULES:
                break
    return seeds[:count]
