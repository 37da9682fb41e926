import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import causalnb as cn
from causalnb.blocks.published import components
from causalnb.blocks.published.components import principal_components
from causalnb.blocks.published.cure import cure_gap
from causalnb.blocks.published.mechanisms import ESTIMATORS, dependence, estimate
from causalnb.blocks.published.sokolovska import judge_pairs, rows_of_run, sokolovska_options
from causalnb.blocks.published.votes import VOTES, vote
from causalnb.options import Options
from causalnb.runtime.scope import running_on


def block(n, p, seed=0):
    random = np.random.default_rng(seed)
    return random.exponential(size=(n, 6)) @ random.normal(size=(6, p)) + random.normal(size=(n, p))


@pytest.mark.parametrize(("shape", "gram"), [((80, 8), 600), ((20, 300), 600), ((90, 70), 10)])
def test_components_match_scikit_learn(monkeypatch, shape, gram):
    monkeypatch.setattr(components, "_LARGEST_GRAM", gram)
    values = block(*shape)
    expected = PCA(0.9).fit_transform((values - values.mean(0)) / values.std(0))[:, :5]
    found = principal_components(values)
    np.testing.assert_allclose(np.abs(found), np.abs(expected / expected.std(0)), atol=1e-7)


@given(st.integers(0, 1000), st.booleans())
def test_components_ignore_column_order_units_and_constants(seed, factorial):
    random = np.random.default_rng(seed)
    values = np.indices((3, 3, 3)).reshape(3, -1).T * 1.0 if factorial else block(27, 3, seed)
    changed = np.c_[values[:, ::-1] * random.normal(size=3) * 1e3 + 1e4, np.ones(27)]
    np.testing.assert_allclose(
        principal_components(changed), principal_components(values), atol=1e-7
    )


def test_a_single_category_is_taken_by_its_own_levels():
    def dependence(counts):
        return cn.dcor(counts.sum(axis=1), counts / counts.sum(axis=1, keepdims=True))

    rng = np.random.default_rng(0)
    x = rng.choice(20, 4000, p=rng.dirichlet(np.ones(20)))
    y = (rng.dirichlet(np.ones(20), 20).cumsum(axis=1)[x] < rng.random((4000, 1))).sum(axis=1)
    counts, levels = pd.crosstab(x, y).to_numpy(), pd.DataFrame({"x": x, "y": y}, dtype="category")
    found = cn.direction(levels["x"], levels["y"], method="drbm", estimator="counts", runs=1)
    assert found.score == pytest.approx(dependence(counts.T) - dependence(counts))


def test_votes_by_hand():
    gaps = np.array([[0.1, -0.3], [-0.3, 0.0]])
    assert vote(gaps, "majority") == pytest.approx((1 / 4, 2 / 4, -0.5 / 4))
    assert vote(gaps, "order") == pytest.approx((1 / 2.25, 1 / 2.25, -0.2 / 2.25))
    assert vote(gaps, "gap") == pytest.approx((0.1 / 4, 0.6 / 4, -0.5 / 4))
    assert vote(gaps, "double") == pytest.approx((0.1 / 2.25, 0.3 / 2.25, -0.2 / 2.25))
    forward, backward, _ = vote(np.array([[1, -1, -1, 0, 0, -1]]), "order")  # 1 = 1/2 + 1/3 + 1/6
    assert forward == backward


def test_dependence_is_dcor_over_levels():
    tables = np.random.default_rng(0).integers(1, 30, (4, 5, 3))
    marginal, conditional = estimate(tables, None, {"estimator": "counts"})
    expected = [cn.dcor(t.sum(1), t / t.sum(1, keepdims=True)) for t in tables]
    np.testing.assert_allclose(dependence(marginal, conditional), expected)


@pytest.mark.parametrize("size", [3, 3000])
def test_logistic_matches_scikit_learn(size):
    table = np.random.default_rng(0).integers(size, size=(4, 5)) + size * np.eye(4, 5, dtype=int)
    table[0, 1:], table[1, 4] = 0, 1
    x, y = np.indices(table.shape).reshape(2, -1)
    model = LogisticRegression(tol=1e-12, max_iter=10_000).fit(np.eye(4)[x], y, table.ravel())
    found = estimate(table[None], None, {"estimator": "logistic"})[1][0]
    np.testing.assert_allclose(found, model.predict_proba(np.eye(4)), atol=1e-5)


@pytest.mark.parametrize(("epochs", "bound"), [(25, 0.12), (400, 0.04)])
def test_batched_machines_approach_their_tables(epochs, bound):
    tables = np.random.default_rng(0).dirichlet(np.ones(25), 32).reshape(32, 5, 5)
    options = {"estimator": "drbm", "hidden": (5, 5, 5), "epochs": epochs}
    marginal, conditional = estimate(5000 * tables, np.arange(32), options)
    assert np.abs(marginal[..., None] * conditional - tables).sum(axis=(1, 2)).mean() / 2 < bound


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_smaller_dependence_names_the_cause(estimator):
    random, pairs, gaps = np.random.default_rng(0), [], []
    for _ in range(30):
        joint = random.dirichlet([2] * 5)[:, None] * random.dirichlet([1] * 4, 5)
        x, y = np.divmod(random.choice(20, (5000, 1), p=joint.ravel()), 4)
        table = np.bincount((4 * x + y).ravel(), minlength=20).reshape(5, 4)
        y_x, x_y = (cn.dcor(t.sum(1), t / t.sum(1, keepdims=True)) for t in (table, table.T))
        pairs.append((x * 1.0, y * 1.0))
        gaps.append(x_y - y_x)
    options = {"estimator": estimator, "runs": 1, "epochs": 400}
    scores = [verdict.score for verdict in judge_pairs(pairs, options, 0)]
    allowed = {"counts": 1e-10, "logistic": 0.005, "drbm": 0.045}[estimator]
    assert np.abs(np.subtract(scores, gaps)).mean() < allowed < np.abs(gaps).mean() / 2


def test_equal_frequency_bins_blind_the_rule():
    x = np.random.default_rng(0).random((100, 1))
    [verdict] = judge_pairs([(x, x**3)], {"estimator": "counts", "runs": 1, "epsilon": 0}, 0)
    assert (verdict.score, verdict.strength, verdict.decided) == (0, 0, False)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("scheme", ["majority", "double"])
def test_a_verdict_mirrors_and_ignores_other_pairs_and_threads(estimator, scheme):
    a, b, c = block(60, 4), block(60, 7, 1), (block(60, 2, 2) > 0) * 1.0
    options = {"estimator": estimator, "vote": scheme, "runs": 3, "binning": "width"}
    with running_on(1):
        [alone] = judge_pairs([(a, b)], options, 5)
    with running_on(3):
        _, mirrored, _ = judge_pairs([(c, a), (b, a.copy()), (b, c)], options, 5)
    assert mirrored.score == -alone.score != 0
    assert (mirrored.strength, mirrored.stability) == (alone.strength, alone.stability)
    assert mirrored.runs["forward"].equals(alone.runs["backward"])
    assert alone.runs["vote"].tolist() == list(VOTES) * 3


def test_epsilon_abstains_and_the_seed_matters():
    pairs = [(block(60, 4), block(60, 3, 1))]
    [first] = judge_pairs(pairs, {"runs": 2, "epsilon": 0}, 0)
    [wary] = judge_pairs(pairs, {"runs": 2, "epsilon": abs(first.score) + 1e-6}, 0)
    assert first.decided and not wary.decided and wary.score == first.score
    assert judge_pairs(pairs, {"runs": 2}, 1)[0].score != first.score


def test_a_block_that_is_constant_within_a_run_gives_no_nan():
    rare = np.eye(30)[:, :1]
    [verdict] = judge_pairs([(rare, block(30, 3))], {}, 0)
    assert np.isfinite([verdict.score, verdict.strength, verdict.stability]).all()
    assert (verdict.runs.groupby("run")[["forward", "backward"]].sum().sum(axis=1) == 0).sum() == 1


def test_ten_runs_leave_each_row_out_once():
    assert (sum(rows_of_run(49, run, 10, 0) for run in range(10)) == 9).all()


def test_machine_options_are_errors_for_other_estimators():
    with pytest.raises(cn.InputError, match="epochs would be ignored"):
        Options(*sokolovska_options({})).resolve({"estimator": "counts", "epochs": 5})


@pytest.mark.parametrize("mechanism", [lambda x: x**3, lambda x: np.exp(4 * x), np.sqrt])
def test_cure_finds_the_cause_and_mirrors(mechanism):
    random = np.random.default_rng(0)
    x = random.random(2000)
    y = mechanism(x) / mechanism(1.0) + 0.01 * random.normal(size=2000)
    gap = cure_gap(x, y, 0)
    assert gap > 0 and cure_gap(y, x, 0) == -gap
    assert cure_gap(5 - 3 * x[::-1], y[::-1], 0) == pytest.approx(gap, abs=1e-6)


def test_cure_on_constant_and_binary_variables():
    x = np.arange(20.0)
    assert cure_gap(x, 0 * x, 0) == 0 and np.isfinite(cure_gap(x, x % 2, 0))


@pytest.mark.slow
def test_the_method_does_not_import_scikit_learn():
    code = (
        "import sys, numpy, causalnb; x, y = numpy.random.default_rng(0).random((2, 40, 2));"
        "print(causalnb.direction(x, y, method='drbm').n, 'sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "40",
        "False",
    ]
