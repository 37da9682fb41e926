import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from causalnb.statistics.bins import cube_root_bins, discretize, ranks


@pytest.mark.parametrize("bins", [3, 5, 7])
def test_equal_width_matches_infotheo(oracle, bins):
    codes = discretize(oracle("input").to_numpy(), bins, "width")
    np.testing.assert_array_equal(codes + 1, oracle(f"disc_equalwidth_{bins}"))


@pytest.mark.parametrize("bins", [3, 5])
def test_equal_frequency_groups_as_infotheo_does(oracle, bins):
    codes = pd.DataFrame(discretize(oracle("input").to_numpy(), bins))
    expected = oracle(f"disc_equalfreq_{bins}")
    np.testing.assert_array_equal(codes.rank(method="dense"), expected.rank(method="dense"))


@given(st.integers(2, 200), st.integers(2, 20))
def test_equal_frequency_is_balanced(n, bins):
    sizes = np.bincount(discretize(np.random.default_rng(n).normal(size=n), bins))
    assert len(sizes) == min(n, bins)
    assert sizes.max() - sizes.min() <= 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_large_tie_shares_one_bin_and_leaves_another(sign):
    values = sign * np.r_[np.zeros(90), np.arange(1, 11)]
    codes = discretize(values, 4)
    assert len(set(codes[:90])) == 1
    assert codes[0] not in codes[90:]


@pytest.mark.parametrize("binning", ["frequency", "width"])
def test_gaps_leave_the_other_values_as_they_were(binning):
    values = np.random.default_rng(0).normal(size=(30, 2))
    padded = np.vstack([values, np.full((7, 2), np.nan)])
    codes = discretize(padded, 4, binning)
    np.testing.assert_array_equal(codes[:30], discretize(values, 4, binning))
    assert (codes[30:] == -1).all()


@given(st.integers(0, 1000))
def test_ranks_match_scipy(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([0, 1, 2.5, 7, np.nan], size=(25, 4))
    np.testing.assert_array_equal(ranks(values), rankdata(values, axis=0, nan_policy="omit"))


def test_cube_root_is_exact_at_cubes():
    assert [cube_root_bins(n) for n in (5, 63, 64, 125, 1000)] == [2, 3, 4, 5, 10]
