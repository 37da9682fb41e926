import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cn
from causalnb.networks.published.skeletons import METHODS, rescore

MATRICES = ["emp", "mm", "sg", "shrink", "pearson", "spearman"]


def random_mi(seed, genes):
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(30, genes)) + rng.normal(size=(30, 3)) @ rng.normal(0, 0.4, (3, genes))
    return cn.mutual_information(data, estimator="pearson").to_numpy()


def naive_aracne(mi, eps):
    witness = np.minimum(mi[:, None, :], mi[None, : mi.shape[1], :]).max(axis=2)
    return np.where(witness - mi > eps, 0, mi)


def naive_mrnet(mi):
    scores = np.zeros(mi.shape)
    for target, relevance in enumerate(mi):
        chosen, redundancy = [], np.zeros(len(mi))
        while len(chosen) < len(mi):
            score = relevance - redundancy / max(1, len(chosen))
            score[chosen] = -np.inf
            if score.max() < 0:
                break
            chosen.append(score.argmax())
            scores[target, chosen[-1]] = score.max()
            redundancy += mi[chosen[-1]]
    return np.maximum(scores, scores.T)


@pytest.mark.parametrize("matrix", MATRICES)
@pytest.mark.parametrize(
    ("name", "function", "options"),
    [
        ("aracne_eps0", cn.aracne, {}),
        ("aracne_eps0.1", cn.aracne, {"eps": 0.1}),
        ("clr", cn.clr, {}),
        ("clr_withdiag", cn.clr, {"skip_diagonal": False}),
        ("mrnet", cn.mrnet, {}),
        ("mrnetb", cn.mrnetb, {}),
    ],
)
def test_matches_minet(oracle, matrix, name, function, options):
    found = function(oracle(f"mim_{matrix}"), **options)
    np.testing.assert_allclose(found, oracle(f"{name}_{matrix}"), atol=1e-13)


@given(
    st.integers(0, 999), st.integers(2, 150), st.sampled_from([0, 0.02]), st.sampled_from([2, 9])
)
def test_aracne_matches_the_definition(seed, genes, eps, digits):
    mi = random_mi(seed, genes).round(digits)
    np.testing.assert_array_equal(cn.aracne(mi, eps=eps), naive_aracne(mi, eps))
    some = mi[:, : 1 + genes // 3].copy()
    expected = naive_aracne(some, eps)
    rescore(some, "aracne", np.arange(some.shape[1]), eps=eps)
    np.testing.assert_array_equal(some, expected)


@given(st.integers(0, 999), st.integers(2, 150))
def test_mrnet_matches_the_definition(seed, genes):
    mi = random_mi(seed, genes)
    np.testing.assert_allclose(cn.mrnet(mi), naive_mrnet(mi), atol=1e-13)


@pytest.mark.parametrize("method", METHODS)
def test_ties_fall_to_labels_and_the_input_is_kept(method):
    names = [f"g{i}" for i in range(40)]
    mi = pd.DataFrame(np.round(random_mi(0, 40) * 16) / 16 - np.eye(40), names, names)
    before, function = mi.copy(), getattr(cn, method)
    shuffled = mi.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    found = function(shuffled, n_jobs=2).loc[names, names]
    np.testing.assert_allclose(found, function(mi, n_jobs=1), atol=1e-13)
    np.testing.assert_array_equal(found, found.T)
    assert mi.equals(before)


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_matrices_give_numbers(method):
    for mi in (np.zeros((5, 5)), np.ones((5, 5)), np.ones((2, 2)), np.ones((1, 1))):
        found = getattr(cn, method)(mi).to_numpy()
        assert (found >= 0).all()
        assert not found.diagonal().any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("mi", "message"),
    [
        (np.ones((3, 2)), "square result of mutual_information"),
        ([[0, 1], [2, 0]], "symmetric"),
        ([[0, np.nan], [np.nan, 0]], "column '1', row '0' is missing"),
        ([[0, np.inf], [np.inf, 0]], "is infinite"),
        ([[0, "high"], [1, 0]], "'high' in row '0'"),
        (pd.DataFrame(np.eye(2), ["a", "b"], ["a", "c"]), "same labels"),
    ],
)
def test_bad_matrices_are_named(method, mi, message):
    with pytest.raises(cn.InputError, match=message):
        getattr(cn, method)(mi)
