"""Principal components of a table, for tests and regressions."""

import numpy as np


def leading(features: np.ndarray, most: int) -> np.ndarray:
    """At most `most` columns with nearly the same inner products between rows."""
    if features.shape[1] <= most:
        return features
    if features.shape[1] > len(features):
        sizes, axes = np.linalg.eigh(features @ features.T)
        return np.asarray(axes[:, -most:] * np.sqrt(np.abs(sizes[-most:])))
    return np.asarray(features @ np.linalg.eigh(features.T @ features)[1][:, -most:])


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis of what the columns span, less the constant, by falling share of their variance."""
    axes, sizes, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return np.asarray(axes[:, sizes > 1e-7 * np.sqrt(len(columns))])
