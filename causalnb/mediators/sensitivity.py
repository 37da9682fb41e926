"""How strong a hidden cause of the mediators and the outcome must be to erase the indirect effect.

Strength is Cinelli and Hazlett's: the share of the unexplained variance, on both sides, that the
cause accounts for. The side of the mediators is their combination that carries the effect.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from causalnb.mediators.effects import Decomposition
from causalnb.mediators.regression import linear
from causalnb.mediators.sample import Sample
from causalnb.mediators.uncertainty import ALPHA
from causalnb.statistics.adjusting import residuals
from causalnb.statistics.components import orthonormal


def _strength(bias: float) -> float:
    """The share on both sides that makes this bias, which is on the scale of Cohen's f."""
    return float((np.sqrt(bias**4 + 4 * bias**2) - bias**2) / 2)


def sensitivity(parts: Decomposition, sample: Sample) -> pd.DataFrame:
    """The strength that erases the effect, the one that makes it doubtful, and each covariate's."""
    design, covariates, values = parts.design, sample.covariates, sample.mediators.values
    # To weigh a covariate, put back what it explains.
    exposure, outcome = sample.unadjusted
    shares = design.covariates.T @ np.nan_to_num(values) / np.mean(~np.isnan(values), axis=0)
    terms = parts.mediators + design.covariates @ parts.as_terms(shares)
    plain = np.hstack([design.fixed[:, -1:], *covariates.values()])
    curves = orthonormal(residuals(design.covariates, orthonormal(plain)))
    known = np.c_[plain, curves, exposure]
    fit = linear(np.c_[known, terms], outcome, np.r_[np.zeros(known.shape[1]), parts.ridge])
    contrast = np.r_[np.zeros(known.shape[1]), parts.shifts]
    shared = fit.covariance @ contrast
    variance = contrast @ shared + 1e-300
    size = abs(contrast @ fit.slopes) / np.sqrt(variance * fit.freedom)
    error, freedom = fit.error_of(contrast, design.subjects)
    margin = -stdtrit(freedom, ALPHA / 2) * error / np.sqrt(variance * fit.freedom)
    rows = [
        ("erases", "", _strength(size)),
        ("makes doubtful", "", _strength(max(size - margin, 0))),
    ]
    start, measured = 1, []
    for name, columns in covariates.items():
        own, start = slice(start, start + columns.shape[1]), start + columns.shape[1]
        inverse = np.linalg.pinv(fit.covariance[own, own])
        wald = fit.slopes[own] @ inverse @ fit.slopes[own]
        outcome = wald / (wald + fit.freedom)
        mediators = min(shared[own] @ inverse @ shared[own] / variance, 1 - 1e-9)
        bias = np.sqrt(max(outcome * mediators, 0) / (1 - mediators))
        measured.append(("measured", name, _strength(bias)))
    rows += sorted(measured, key=lambda row: -round(row[2], 9))
    return pd.DataFrame(rows, columns=["cause", "covariate", "strength"])
