from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

from causalnb.blocks.pair.options import load
from causalnb.blocks.pair.verdict import examine
from causalnb.statistics.discoveries import discoveries
from causalnb.statistics.permutation import (
    Centred,
    permutation_moments,
    sign_flip_moments,
    unit_products,
)


def u_centred(features):
    """Székely and Rizzo's definition, term by term."""
    n = len(features)
    k = features @ features.T * (1 - np.eye(n))
    return (k - k.sum(0) / (n - 2) - k.sum(1)[:, None] / (n - 2) + k.sum() / (n - 1) / (n - 2)) * (
        1 - np.eye(n)
    )


@pytest.mark.parametrize("width", [3, 9])
def test_moments_are_those_of_all_permutations(width):
    x, y = np.random.default_rng(0).exponential(size=(2, 7, width))
    a, b = u_centred(x), u_centred(y)
    every = np.array([np.sum(a[np.ix_(order, order)] * b) for order in permutations(range(7))])
    found = permutation_moments(Centred.of(x), Centred.of(y))
    assert np.allclose(found, [np.mean(every**2), np.mean(every**3)])


def test_moments_are_those_of_all_sign_flips():
    x, y = np.random.default_rng(1).exponential(size=(2, 8, 2))
    terms = u_centred(x) * u_centred(y)
    every = np.array([signs @ terms @ signs for signs in product((1, -1), repeat=8)])
    [products] = unit_products([Centred.of(x)], [Centred.of(y)], [(0, 0)], np.arange(8))
    found = products.sum(), *sign_flip_moments(products)
    assert np.allclose(found, [every[0], np.mean(every**2), np.mean(every**3)])


def p_value(x, y, covariates=None, subjects=None):
    cleaned = load({"x": x, "y": y}, covariates, subjects, {"transform": "auto", "prevalence": 0.1})
    return examine(("x", "y"), cleaned).p_value


def plain(rng):
    return p_value(rng.normal(size=(49, 4)), rng.exponential(size=(49, 3)))


def wide(rng):
    return p_value(*(rng.lognormal(size=(30, 120)) * rng.lognormal(size=(30, 1)) for _ in "xy"))


def mostly_zeros(rng):
    return p_value(*(rng.poisson(5, (2, 60, 8)) * (rng.random((2, 60, 8)) < 0.1)))


def aged(rng):
    age = rng.normal(size=(80, 1))
    return p_value(*(age + 0.4 * age**2 + rng.normal(size=(2, 80, 4))), covariates=age)


def batched(rng):
    batch = rng.integers(4, size=60)
    blocks = 2 * rng.normal(size=(2, 4, 30))[:, batch] + rng.normal(size=(2, 60, 30))
    return p_value(*blocks, covariates=pd.Series(batch).astype("category"))


def repeated(rng, effect=0.0, tell=True):
    subject = np.repeat(np.arange(20), rng.integers(2, 8, 20))
    x, y = 2 * rng.normal(size=(2, 20, 3))[:, subject] + rng.normal(size=(2, len(subject), 3))
    order = rng.permutation(len(subject))  # or the rows would be seen to drift
    return p_value(x[order], (y + effect * x)[order], subjects=subject[order] if tell else None)


def rate(case, count, level, **how):
    rng = np.random.default_rng(0)
    return np.mean([case(rng, **how) < level for _ in range(count)])


@pytest.mark.parametrize("case", [plain, wide, mostly_zeros, aged, batched, repeated])
def test_independent_blocks_pass_at_about_the_level(case):
    assert rate(case, 120, 0.05) <= 0.1


def test_repeated_measures_mislead_unless_declared():
    assert rate(repeated, 20, 0.05, tell=False) > 0.7
    assert rate(repeated, 20, 0.05, effect=0.7) > 0.9


@pytest.mark.parametrize(
    "rows, width, effect",
    [
        (49, 2000, lambda x, noise: np.c_[x[:, 0] + 0.3 * noise[:, 0], noise]),
        (100, 3, lambda x, noise: x**2 + 0.5 * noise),
        (200, 3, lambda x, noise: x[:, :1] * x[:, 1:2] + 0.5 * noise),
        (200, 3, lambda x, noise: np.exp(x[:, :1]) * noise),
        (30_000, 3, lambda x, noise: 0.03 * x + noise),
    ],
    ids=["one column of thousands", "curve", "product", "spread", "faint in many rows"],
)
def test_each_kind_of_dependence_is_found(rows, width, effect):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, width))
    assert p_value(x, effect(x, rng.normal(size=(rows, 3)))) < 0.001


def test_false_discoveries_follow_benjamini_and_hochberg():
    from scipy.stats import false_discovery_control

    p_values = np.random.default_rng(0).random(60) ** 4
    assert np.array_equal(
        discoveries(p_values, 60, 0.05), false_discovery_control(p_values) <= 0.05
    )
