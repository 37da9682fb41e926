from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import causalnb as cn
from causalnb.datasets.mechanisms import FAMILIES

PAIR = cn.datasets.block_pair("additive", 120, (4, 3), seed=1)
SEEDS = st.integers(0, 10**6)
RULES = ["auto", "drbm", "trace", "igci", "reci", "anm", "lsnm"]


def same(a, b, sign=1):
    assert a.score == pytest.approx(sign * b.score, abs=1e-5)
    assert a.p_value == pytest.approx(b.p_value, rel=1e-4, abs=1e-12)
    assert (a.cause, a.stability, a.n) == (b.cause, b.stability, b.n)


SUBTLE = ("sparse", "mixed", "skewed")  # in a few columns, these seldom show enough for an arrow


@pytest.mark.parametrize("family", FAMILIES)
def test_simulated_causes_are_found(family):
    pairs = [cn.datasets.block_pair(family, 200, (3 + k % 4, 6 - k % 4), seed=k) for k in range(12)]
    found = [cn.direction(pair.x, pair.y) for pair in pairs]
    relations = [
        each.evidence.query("measure != 'looks of the columns'")["weight"] for each in found
    ]
    assert sum(weights.sum() > 0 for weights in relations) >= 9
    assert sum(each.verdict == "x->y" for each in found) >= (1 if family in SUBTLE else 4)
    assert all(each.verdict != "y->x" for each in found)


@pytest.mark.parametrize("link, most", [("independent", 1), ("confounded", 2)])
def test_no_cause_seldom_gives_an_arrow(link, most):
    pairs = [
        cn.datasets.block_pair(FAMILIES[k % 7], 150, (3, 6), link=link, seed=k) for k in range(35)
    ]
    assert sum(cn.direction(pair.x, pair.y).cause is not None for pair in pairs) <= most


@pytest.mark.parametrize("method", ["igci", "reci", "anm", "lsnm"])
def test_each_rule_is_right_on_its_own_model(method):
    rng = np.random.default_rng(0)
    x = rng.random(1000)
    spread = {"igci": 0.001, "lsnm": 0.1 * x + 0.02}.get(method, 0.05)
    assert cn.direction(x, x**3 + spread * rng.normal(size=1000), method=method).verdict == "x->y"


def test_the_trace_rule_is_right_on_its_own_model():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 12)) @ rng.normal(size=(12, 12))
    y = x @ rng.normal(size=(12, 12)) + 0.05 * rng.normal(size=(500, 12))
    assert cn.direction(x, y, method="trace").verdict == "x->y"


@pytest.mark.parametrize("method", [*RULES, pytest.param("cure", marks=pytest.mark.slow)])
def test_swapping_mirrors(method):
    options = {"method": method} | ({"components": 1} if method == "cure" else {})
    forward = cn.direction(PAIR.x, PAIR.y, names=("a", "b"), **options)
    same(forward, cn.direction(PAIR.y, PAIR.x, names=("b", "a"), **options), -1)
    assert forward.score != 0


@settings(max_examples=25)
@given(SEEDS, st.sampled_from(FAMILIES), st.sampled_from([40, 320]))
def test_order_units_and_names_change_nothing(seed, family, rows):
    rng = np.random.default_rng(seed)
    pair = cn.datasets.block_pair(family, rows, tuple(rng.integers(1, 14, 2)), seed=seed)
    order = rng.permutation(rows)

    def disguise(table):
        values = table.to_numpy()[order][:, rng.permutation(table.shape[1])]
        return values * 10 ** rng.uniform(-3, 3, table.shape[1])

    same(cn.direction(pair.x, pair.y), cn.direction(disguise(pair.x), disguise(pair.y), n_jobs=1))


def test_huge_offsets_and_sparse_matrices_change_nothing():
    x, y = (np.round(50 * table / table.std()).astype(int).to_numpy() for table in (PAIR.x, PAIR.y))
    same(cn.direction(x, y), cn.direction(x + 10**9, sparse.csr_array(y)))


def test_the_spelling_of_levels_changes_nothing():
    codes = pd.qcut(PAIR.x["v1"], 3, labels=False), PAIR.x["v2"] > PAIR.x["v2"].median()

    def spelled(three, two):
        return PAIR.x.assign(v1=np.array(three)[codes[0]], v2=np.array(two)[codes[1] * 1])

    found = [
        cn.direction(spelled(*each), PAIR.y)
        for each in [(list("abc"), [False, True]), (list("zxy"), ["yes", "no"])]
    ]
    same(*found)


def test_useless_columns_are_listed_and_change_nothing():
    cluttered = PAIR.x.assign(
        flat=1, empty=np.nan, z=PAIR.x["v1"] * 2, note=[f"n{k}" for k in range(120)]
    )
    result = cn.direction(cluttered, PAIR.y)
    same(result, cn.direction(PAIR.x, PAIR.y))
    assert set(result.dropped["label"]) == {"flat", "empty", "z", "note"}


@pytest.mark.parametrize("method", RULES)
def test_awkward_columns_give_no_nan(method):
    x = PAIR.x.assign(total=PAIR.x.sum(axis=1), once=np.arange(120) == 3)
    y = np.c_[PAIR.y, np.random.default_rng(0).normal(size=(120, 200))]
    result = cn.direction(x, y, method=method)
    assert np.isfinite([result.score, result.strength, *result.evidence["weight"]]).all()


def test_gaps_are_filled_but_mostly_empty_rows_are_left_out():
    gappy = PAIR.x.copy()
    gappy.iloc[:7, :3] = np.nan
    result = cn.direction(gappy, PAIR.y)
    same(result, cn.direction(PAIR.x[7:], PAIR.y[7:]))
    assert (result.n, len(result.dropped)) == (113, 7)
    gappy.iloc[7:12, 0] = np.nan
    assert "x: gaps in 5 samples were filled in" in " ".join(cn.direction(gappy, PAIR.y).notes)


def test_a_covariate_explains_a_link_away():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.uniform(20, 80, 150)})
    x, y = (table[["age"]].to_numpy() / 20 + rng.normal(size=(150, 3)) for _ in "xy")
    assert cn.direction(x, y).verdict != "independent"
    adjusted = cn.direction(x, y, covariates=table)
    assert adjusted.verdict == "independent"
    assert "No evidence of dependence" in adjusted.summary()
    same(adjusted, cn.direction(table.join(pd.DataFrame(x)), y, covariates="age"))


def test_a_column_in_both_blocks_gives_no_arrow():
    result = cn.direction(PAIR.x, PAIR.y.assign(again=PAIR.x["v1"]))
    assert (result.verdict, "same column" in result.reason) == ("undecided", True)


def test_asymmetry_gives_no_arrow_into_a_single_column_of_two_values():
    rng = np.random.default_rng(0)
    for _ in range(8):
        x = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 30)) + rng.normal(size=(200, 30))
        assert cn.direction(x, x[:, 0] + 4 * rng.normal(size=200) > 0).verdict != "x->y"


def test_column_pairs_have_q_values_that_allow_for_all_pairs():
    x, y = np.random.default_rng(0).normal(size=(2, 100, 40))
    y[:, 0] += x[:, 0]
    found = cn.direction(x, y).columns
    assert found["q_value"][0] < 1e-6
    assert found["q_value"][1:].min() > 0.05


def test_the_evidence_adds_up_and_keeps_the_looks_of_the_columns_apart():
    result = cn.direction(PAIR.x, PAIR.y)
    weights = result.evidence.set_index("measure")["weight"]
    assert weights.sum() == pytest.approx(result.score, abs=1e-5)
    assert abs(weights["looks of the columns"]) < 1.7  # alone, they stay under an arrow's 0.85
    assert result.probability == pytest.approx(1 / (1 + np.exp(-result.score)))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"method": "drmb"}, "did you mean 'drbm'"),
        ({"bins": 5}, "bins would be ignored"),
        ({"binz": 5}, "did you mean 'bins'"),
        ({"method": "drbm", "estimator": "counts", "epochs": 3}, "epochs would be ignored"),
        ({"alpha": 2}, "between 0 and 1"),
        ({"seed": -1}, "seed must be between"),
        ({"transform": {"z": "log"}}, "unknown block"),
        ({"transform": "log"}, "has negative values"),
        ({"subjects": np.arange(120) % 4}, "at least 10"),
        ({"covariates": "agee"}, "unknown column"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(cn.InputError, match=message):
        cn.direction(PAIR.x, PAIR.y, **options)


def test_too_few_samples_are_refused_with_the_minimum():
    with pytest.raises(cn.InputError, match="only 9 samples; at least 15"):
        cn.direction(PAIR.x[:9], PAIR.y[:9])


def test_nothing_of_the_caller_changes_even_from_several_threads():
    before, state = PAIR.x.copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cn.direction(PAIR.x, PAIR.y), range(4)))
    assert len({result.score for result in results}) == 1
    assert PAIR.x.equals(before)
    assert np.array_equal(state, np.random.get_state()[1])  # noqa: NPY002


def test_a_result_cannot_be_changed():
    result = cn.direction(PAIR.x, PAIR.y)
    with pytest.raises(FrozenInstanceError):
        result.score = 0
    evidence = result.evidence
    evidence.loc[0, "value"], result.options["method"] = 99, "other"
    assert (result.evidence["value"].max() < 99, result.options["method"]) == (True, "auto")


def test_labels_stay_text_in_the_display():
    name = '<b>"$x^$" é'
    html = cn.direction(PAIR.x.assign(**{name: 1}), PAIR.y, names=(name, "=1+1"))._repr_html_()
    assert '<b>"' not in html
    assert "&lt;b&gt;&quot;<span>$</span>x^<span>$</span>&quot; é" in html
