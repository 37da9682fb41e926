import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import causalnb as cn

LEVELS = np.arange(5)[:, None]


def sample_table(seed, n=5000):
    random = np.random.default_rng(seed)
    marginal, conditional = np.array([0.45, 0.25, 0.15, 0.1, 0.05]), random.dirichlet([0.8] * 5, 5)
    cells = random.choice(25, n, p=(marginal[:, None] * conditional).ravel())
    return cells[:, None] // 5, cells % 5, marginal, conditional


def survey(n=200):
    random = np.random.default_rng(0)
    diet = random.choice(["fish", "meat", "<b>plants"], n, p=[0.2, 0.5, 0.3])
    columns = {"diet": diet, "smokes": random.random(n) < 0.3, "visits": random.integers(4, size=n)}
    frame = pd.DataFrame(columns, [f"s{i:03}" for i in range(n)])
    return frame, pd.Series(
        np.where((diet == "meat") ^ frame["smokes"], "ill", "well"), frame.index
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks():
    checks = check_estimator(cn.DRBM(epochs=5), on_fail=None)
    assert len(checks) > 40
    assert [check["check_name"] for check in checks if check["status"] == "failed"] == []


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for another x86 processor")
def test_a_seed_gives_the_same_answer_on_binders_processor(tmp_path):
    pair = cn.datasets.block_pair("additive", samples=200)
    code = (
        "import causalnb as cn; pair = cn.datasets.block_pair('additive', samples=200);"
        "print(cn.direction(pair.x, pair.y, method='drbm').score)"
    )
    other = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": tmp_path}
    there = subprocess.check_output([sys.executable, "-c", code], env=os.environ | other)
    assert float(there) == pytest.approx(cn.direction(pair.x, pair.y, method="drbm").score)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("hidden", [(5,), (5, 5, 5)])
def test_a_skewed_table_is_recovered(seed, hidden):
    x, y, marginal, conditional = sample_table(seed)
    machine = cn.DRBM(hidden, seed=seed).fit(x, y)
    for fitted in (machine, cn.DRBM(hidden).fit(x)):
        found = np.exp(fitted.score_samples(LEVELS))
        assert found.sum() == pytest.approx(1) and np.abs(found - marginal).sum() / 2 < 0.03
    assert marginal @ np.abs(machine.predict_proba(LEVELS) - conditional).sum(axis=1) / 2 < 0.03


@pytest.mark.parametrize("hidden", [(20, 20), (30, 4, 30), (3,) * 10])
def test_large_machines_are_normalised(hidden):
    x, y, marginal, _ = sample_table(0)
    found = np.exp(cn.DRBM(hidden, epochs=5).fit(x, y).score_samples(LEVELS))
    assert found.sum() == pytest.approx(1) and np.abs(found - marginal).sum() / 2 < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("hidden", [(64,), (64, 10)])
def test_digits_are_modelled_better_than_by_independent_pixels(hidden):
    images, digits = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(digits))
    bits, digits = (images > 7)[order], digits[order]
    machine = cn.DRBM(hidden).fit(bits[:1400], digits[:1400])
    on = (bits[:1400].sum(axis=0) + 0.5) / 1401
    independent = np.log(np.where(bits[1400:], on, 1 - on)).sum(axis=1).mean()
    assert independent + 4 < machine.score(bits[1400:]) < -15
    assert machine.score(bits[1400:], digits[1400:]) > 0.85


def test_cross_validation_finds_that_one_unit_cannot_learn_parity():
    frame, health = survey()
    table = cn.DRBM(epochs=10).compare(frame, health, hidden=[1, (6, 3)])
    assert table["hidden"].tolist() == [(6, 3), (1,)] and table["score"][0] > 0.95
    search = GridSearchCV(cn.DRBM(epochs=10), {"hidden": [(1,), (6, 3)]}, cv=10)
    assert search.fit(frame.assign(ill=health)).best_params_ == {"hidden": (6, 3)}


@pytest.mark.parametrize("batch_size", [None, 20])
def test_order_spelling_and_types_change_nothing(batch_size):
    frame, health = survey()
    machine = cn.DRBM(epochs=3, batch_size=batch_size)
    expected = machine.fit(frame, health).predict_proba(frame)
    other = frame.replace({"fish": "zander"}).astype({"diet": "category", "smokes": "boolean"})
    other["visits"] += 10**9
    machine.fit(other.iloc[::-1, ::-1], health.sample(frac=1, random_state=0))
    np.testing.assert_array_equal(machine.predict_proba(other), expected)


def test_sparse_equals_dense_and_constant_columns_do_no_harm():
    x = np.c_[sample_table(0, 300)[0], np.full(300, 7), np.zeros(300)]
    dense = cn.DRBM(epochs=5).fit(x).score_samples(x)
    packed = sparse.csr_array(x)
    assert np.isfinite(dense).all()
    np.testing.assert_array_equal(cn.DRBM(epochs=5).fit(packed).score_samples(packed), dense)


def test_a_new_level_has_no_probability():
    machine = cn.DRBM(epochs=2).fit(*sample_table(0, 300)[:2])
    assert machine.score_samples([[9]]) == -np.inf
    assert machine.predict_proba([[9]]).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ([1, 2, np.nan, 1] * 50, r"'bad', row 's002' is missing"),
        (["a", "b", None, "a"] * 50, r"'bad', row 's002' is missing"),
        ([1, 2, np.inf, 1] * 50, r"'bad', row 's002' is infinite"),
        ([1, 2, "oops", 1] * 50, r"'bad' has 'oops' in row 's002'"),
        ([f"note {i}" for i in range(200)], "leave out an identifier"),
        (np.linspace(0, 1, 200), "cut a measurement into bins"),
        (pd.date_range("2020", periods=200), "'bad'"),
    ],
)
def test_bad_columns_are_named(column, words):
    with pytest.raises(cn.InputError, match=words):
        cn.DRBM().fit(survey()[0].assign(bad=column))


@pytest.mark.parametrize(
    "options", [{"hidden": ()}, {"hidden": (2,) * 17}, {"hidden": 10**6}, {"epochs": 0}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(cn.InputError, match=next(iter(options))):
        cn.DRBM(**options).fit(LEVELS)


def test_labels_must_fit():
    frame, health = survey()
    with pytest.raises(cn.InputError, match="differ in their samples: 's000'"):
        cn.DRBM().fit(frame, health[1:])
    with pytest.raises(cn.InputError, match="without y"):
        cn.DRBM(epochs=1).fit(frame).predict(frame)


def test_threads_at_once_agree():
    x, y, *_ = sample_table(0, 500)
    with ThreadPoolExecutor(3) as pool:
        found = set(pool.map(lambda _: cn.DRBM(epochs=5).fit(x, y).score(x), range(6)))
    assert len(found) == 1


@pytest.mark.parametrize("seed", range(5))
def test_sharp_modes_get_their_true_weights(seed):
    x, _, marginal, _ = sample_table(seed)
    machine = cn.DRBM(seed=seed).fit(np.c_[x, x > 1], x[:, 0])
    rows = np.c_[LEVELS, LEVELS > 1]
    assert np.abs(np.exp(machine.score_samples(rows)) - marginal).sum() / 2 < 0.04
    assert marginal @ machine.predict_proba(rows).diagonal() > 0.98
