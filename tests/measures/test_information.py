from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import digamma, entr

import causalnb as cn
from causalnb.statistics.bins import discretize

BINNED = ["emp", "mm", "sg", "shrink"]
ALL = [*BINNED, "pearson", "spearman", "copula"]


def naive_entropy(counts, estimator):
    counts = counts.ravel()
    n, cells = counts.sum(), len(counts)
    share = counts / n
    if estimator == "sg":
        weight = counts + 1 / cells
        return weight @ (digamma(n + 2) - digamma(weight + 1)) / (n + 1)
    if estimator == "shrink":
        misfit = (n - 1) * np.sum((share - 1 / cells) ** 2)
        pull = min(1, (1 - share @ share) / misfit) if misfit > 1e-20 else 1
        share = pull / cells + (1 - pull) * share
    return entr(share).sum() + (estimator == "mm") * (np.count_nonzero(counts) - 1) / (2 * n)


def naive_information(table, estimator, bins):
    """The alternating sum of entropies: mutual information of two columns, interaction of three."""
    codes = (
        pd.DataFrame(discretize(table.to_numpy(), bins)).replace(-1, np.nan).rank(method="dense")
    )
    counts = np.zeros(codes.max().astype(int))
    np.add.at(counts, tuple(codes.dropna().astype(int).to_numpy().T - 1), 1)
    axes = range(counts.ndim)
    return sum(
        (-1) ** (len(kept) + 1) * naive_entropy(counts.sum(tuple(set(axes) - set(kept))), estimator)
        for size in axes
        for kept in combinations(axes, size + 1)
    )


def mixed_table(seed, rows=70):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 6)).cumsum(axis=1), columns=list("abcdef"))
    table["b"], table["c"] = table["b"].round(), table["c"].clip(1.5)
    table["d"] = 1.0 * (table["d"] > 0)
    table.loc[rng.random(rows) < 0.3, "e"] = np.nan
    return table


@pytest.mark.parametrize("estimator", ["emp", "mm"])
@pytest.mark.parametrize(("binning", "bins"), [("freq", 5), ("width", 5), ("width", 7)])
def test_matches_infotheo(oracle, estimator, binning, bins):
    options = {"estimator": estimator, "bins": bins, "binning": binning.replace("q", "quency")}
    found = cn.mutual_information(oracle("input"), **options)
    np.testing.assert_allclose(found, oracle(f"mi_{estimator}_equal{binning}_{bins}"), atol=1e-13)


@pytest.mark.parametrize("estimator", ["pearson", "spearman"])
def test_matches_minet(oracle, estimator):
    found = cn.mutual_information(oracle("input"), estimator=estimator)
    np.testing.assert_allclose(found, oracle(f"mim_{estimator}"), atol=1e-13)


@pytest.mark.parametrize("estimator", ["emp", "mm"])
def test_interaction_matches_infotheo(oracle, estimator):
    for bins, rows in oracle("interaction").groupby("nbins"):
        triples = rows[["i", "j", "k"]]
        found = cn.interaction_information(oracle("input"), triples, estimator=estimator, bins=bins)
        np.testing.assert_allclose(found, rows[estimator], atol=1e-13)


@given(st.integers(0, 999), st.sampled_from(BINNED), st.sampled_from([2, 3, 7, 30]))
def test_kernels_match_the_published_definitions(seed, estimator, bins):
    table = mixed_table(seed)
    mutual = cn.mutual_information(table, estimator=estimator, bins=bins)
    for pair in combinations(table, 2):
        expected = naive_information(table[list(pair)], estimator, bins)
        assert mutual.loc[pair] == mutual.loc[pair[::-1]] == pytest.approx(expected, abs=1e-12)
    triples = list(combinations(table, 3))[::3]
    found = cn.interaction_information(table, triples, estimator=estimator, bins=bins)
    expected = [naive_information(table[list(triple)], estimator, bins) for triple in triples]
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("estimator", ["sg", "pearson"])
def test_a_matrix_of_many_tiles_equals_its_pairs(estimator):
    table = np.random.default_rng(0).normal(size=(40, 900))
    whole = cn.mutual_information(table, estimator=estimator, n_jobs=2)
    some = [0, 17, 255, 256, 383, 384, 899]
    part = cn.mutual_information(table[:, some], estimator=estimator)
    np.testing.assert_allclose(whole.iloc[some, some], part, atol=1e-14)
    assert whole.equals(cn.mutual_information(table, estimator=estimator, n_jobs=1))


@pytest.mark.parametrize("estimator", ["pearson", "spearman", "copula"])
def test_gaussian_estimators_find_the_information_of_a_collider(estimator):
    x, y, noise = np.random.default_rng(0).normal(size=(3, 20_000))
    table = np.c_[x, y, x + y + noise]
    assert cn.mutual_information(table, estimator=estimator).loc[0, 2] == pytest.approx(
        0.203, abs=0.025
    )
    found = cn.interaction_information(table, (0, 1, 2), estimator=estimator)
    assert found.item() == pytest.approx(0.5 * np.log(0.75), abs=0.035)


@pytest.mark.parametrize("estimator", ALL)
def test_order_units_offsets_and_sparseness_change_nothing(estimator):
    table = mixed_table(1).mul(100).round()
    expected = cn.mutual_information(table, estimator=estimator)
    for changed in (table.iloc[::-1, ::-1], table * 1e-7, table + 1e9, table.astype("Int64")):
        found = cn.mutual_information(changed, estimator=estimator).loc[
            table.columns, table.columns
        ]
        np.testing.assert_allclose(found, expected, atol=1e-10)
    found = cn.mutual_information(sparse.csr_array(table.to_numpy()), estimator=estimator)
    np.testing.assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize("estimator", ALL)
def test_gaps_and_empty_columns_touch_no_other_pair(estimator):
    table = mixed_table(2).assign(flat=3.0, empty=np.nan)
    found = cn.mutual_information(table, estimator=estimator)
    clean = cn.mutual_information(table[list("abcdf")], estimator=estimator)
    np.testing.assert_allclose(found.loc[clean.index, clean.index], clean, atol=1e-14)
    np.testing.assert_allclose(found[["flat", "empty"]], 0, atol=1e-14)
    assert found.attrs["n"] - found.attrs["missing"]["e"] == table["e"].count()


def test_sorted_zeros_make_no_dependence():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(5, (1000, 2)) * (rng.random((1000, 2)) < 0.1))
    assert cn.mutual_information(counts.sort_values([0, 1])).loc[0, 1] < 0.01


def test_categories_keep_their_levels_and_identifiers_stay_out():
    level = np.arange(60) % 6
    table = pd.DataFrame({"a": np.array(list("uvwxyz"))[level], "b": pd.Categorical(level * 7 % 6)})
    table = table.assign(name=[f"s{i}" for i in range(60)], day=pd.date_range("2020", periods=60))
    found = cn.mutual_information(table, estimator="emp")
    np.testing.assert_allclose(found, np.log(6))
    assert set(found.attrs["dropped"]) == {"name", "day"}
    with pytest.raises(cn.InputError, match="'a' is a category"):
        cn.mutual_information(table, estimator="pearson")
    with pytest.raises(cn.InputError, match="'day' is a date"):
        cn.interaction_information(table, ("a", "b", "day"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: cn.mutual_information(t.replace(t.a[3], np.inf)), "column 'a', row '3'"),
        (lambda t: cn.mutual_information(t.astype(object).replace(t.a[3], "x")), "'x' in row '3'"),
        (lambda t: cn.mutual_information(t[:3]), "at least 4"),
        (lambda t: cn.mutual_information(t, estimator="spearmann"), "did you mean 'spearman'"),
        (lambda t: cn.mutual_information(t, estimator="copula", bins=3), "would be ignored"),
        (lambda t: cn.mutual_information(np.zeros((4, 100_001))), "limit is 100,000"),
        (lambda t: cn.interaction_information(t, [("a", "b", "C")]), "did you mean 'c'"),
        (lambda t: cn.interaction_information(t, [("a", "b")]), "groups of three"),
        (lambda t: cn.interaction_information(t, [(0, 1, 6)]), "unknown column '6'"),
        (lambda t: cn.interaction_information(t.T, [("a", "b", "c")]), "pass table.T"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cn.InputError, match=message):
        call(mixed_table(0))
