"""Estimates, intervals and tests against planted truth, and against textbook formulas."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import covers, study
from scipy.special import expit

import causalnb as cn
from causalnb.mediators.uncertainty import product_interval


def slopes(y, *columns):
    return np.linalg.lstsq(np.column_stack([*columns, np.ones(len(y))]), y)[0]


def test_few_mediators_give_the_slopes_of_least_squares():
    x, m, y = study(width=4)
    result, fit = cn.mediation(x, m, y), slopes(y, x, m)
    total, table = slopes(y, x)[0], result.mediators.sort_index()
    expected = [total, fit[0], total - fit[0], 1 - fit[0] / total]
    np.testing.assert_allclose(result.effects["estimate"], expected, rtol=1e-6)
    np.testing.assert_allclose(table["to_outcome"], fit[1:5], rtol=1e-6)
    np.testing.assert_allclose(table["to_mediator"], slopes(m, x)[0], rtol=1e-6)


def test_the_interval_of_a_product_is_that_of_many_draws():
    a, b = np.random.default_rng(0).standard_normal((2, 400_000))
    draws = np.quantile((1.5 + a) * (-3 + 0.8 * b), [0.025, 0.975])
    np.testing.assert_allclose(product_interval(-4.5, 3.0, 1.2, -0.8), draws, atol=0.05)


def test_more_mediators_than_samples():
    results = [cn.mediation(*study(120, 200, seed)) for seed in range(30)]
    found = [set(result.discoveries) for result in results]
    assert np.mean([len(each & {"m0", "m1"}) for each in found]) > 1.7
    assert np.mean([len(each - {"m0", "m1"}) / max(len(each), 1) for each in found]) < 0.1
    for effect, truth in {"total": 1.46, "direct": 0.5, "indirect": 0.96, "share": 0.66}.items():
        assert sum(covers(result, effect, truth) for result in results) >= 26
    assert sum(result.effects.loc["indirect", "low"] > 0 for result in results) >= 24


def test_the_block_test_needs_both_paths_in_one_column():
    runs = (study(100, 30, seed, (1, 1, 0, 0), (0, 0, 1, 1)) for seed in range(60))
    assert sum(cn.mediation(*run).p_value < 0.05 for run in runs) <= 6


def test_gaps_do_not_weaken_the_effect_nor_hand_it_to_a_neighbour():
    x, m, y = study(6000, 3, moves=(1, 1), acts=(1,))
    m.loc[np.random.default_rng(1).random(len(m)) < 0.4, "m0"] = np.nan
    result = cn.mediation(x, m, y)
    assert result.n == 6000 and result.discoveries == ["m0"]
    assert result.mediators.loc["m0", "indirect"] == pytest.approx(1, abs=0.07)
    assert result.effects.loc["direct", "estimate"] == pytest.approx(0.5, abs=0.08)


def test_two_classes_give_differences_in_risk():
    rng = np.random.default_rng(0)
    x, noise = rng.random(20_000) < 0.5, rng.standard_normal(20_000)
    ill = rng.random(len(x)) < expit(-1.5 + x + 1.2 * (1.5 * x + noise))
    risk = [[expit(-1.5 + a + 1.2 * (1.5 * b + noise)).mean() for b in (0, 1)] for a in (0, 1)]
    arm = pd.Series(np.where(x, "treated", "control"), name="arm")
    result = cn.mediation(arm, 1.5 * x + noise, pd.Series(ill, name="ill"))
    expected = [risk[1][1] - risk[0][0], np.diff(risk, axis=0).mean(), np.diff(risk).mean()]
    np.testing.assert_allclose(result.effects["estimate"][:3], expected, atol=0.02)
    assert (
        "risk of ill = True" in result.summary() and "treated against control" in result.summary()
    )


@pytest.mark.parametrize("wide", ["exposure", "outcome", "both"])
def test_the_summary_of_a_block_does_not_overfit(wide):
    claims = []
    for seed in range(30):
        x, m, y = study(100, 4, seed, moves=(0,), acts=(1, 1), direct=0)
        more = np.random.default_rng(seed + 99).standard_normal((2, 100, 8))
        x = pd.DataFrame(more[0], x.index) if wide != "outcome" else x
        y = pd.DataFrame(more[1] + np.c_[y], y.index) if wide != "exposure" else y
        claims.append(cn.mediation(x, m, y).effects["p_value"][:3] < 0.05)
    assert np.sum(claims, axis=0).max() <= 4


def test_categories_and_a_block_outcome_keep_a_real_effect():
    x, m, y = study(600, 10)
    levels = pd.cut(x, [-9, -1, -0.3, 0.3, 1, 9], labels=list("cadbe")).astype(str)
    host = pd.DataFrame(np.c_[y] + np.random.default_rng(1).standard_normal((600, 6)), y.index)
    for result in (cn.mediation(levels, m, y), cn.mediation(x, m, host)):
        assert set(result.discoveries[:2]) == {"m0", "m1"}
        assert result.effects.loc["share", "estimate"] == pytest.approx(0.66, abs=0.15)
        assert "score" in result.summary() and len(result.scores)


def test_a_bloom_does_not_make_other_taxa_mediators():
    rng = np.random.default_rng(0)
    x, logs = np.arange(400) % 2, rng.standard_normal((400, 20))
    logs[:, :4] += 3 * x[:, None]
    y = logs[:, 0] + logs[:, 10] - 2 * logs[:, 11] + rng.standard_normal(400)
    result = cn.mediation(x, np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True), y)
    assert result.discoveries == [0] and covers(result, "indirect", 3)


def test_a_module_that_is_mostly_moved_does_not_frame_its_other_columns():
    claims = 0
    for rng in map(np.random.default_rng, range(20)):
        x = rng.standard_normal(100)
        m = np.repeat(rng.standard_normal((100, 5)), 40, axis=1) + rng.standard_normal((100, 200))
        m[:, :25] += 0.4 * x[:, None]
        y = 0.7 * m[:, [30, 35, 90]].sum(axis=1) + rng.standard_normal(100)
        claims += cn.mediation(x, m, y).p_value < 0.05
    assert claims <= 3


def test_repeated_measures_count_by_their_subjects():
    claims = 0
    for seed in range(25):
        x, m, y = study(30, 2, seed, moves=(0,), acts=(1,), direct=0)
        rng = np.random.default_rng(seed + 99)
        x, m, y = (np.repeat(t.to_numpy(), 8, axis=0) for t in (x, m, y))
        m, y = (t + 0.5 * rng.standard_normal(t.shape) for t in (m, y))
        result = cn.mediation(x, m, y, subjects=np.arange(240) // 8)
        claims += (result.effects["p_value"][:3] < 0.05).sum() + (result.p_value < 0.05)
    assert claims <= 10


def test_rows_that_drift_together_are_no_evidence():
    walks = np.random.default_rng(0).standard_normal((20, 300, 5)).cumsum(axis=1)
    results = [cn.mediation(each[:, 0], each[:, 1:4], each[:, 4]) for each in walks]
    assert (
        sum(result.p_value < 0.05 or not covers(result, "indirect", 0) for result in results) <= 2
    )


def test_the_strength_that_erases_the_effect_is_that_of_the_cause_that_made_it():
    x, hidden, e, f = np.random.default_rng(0).standard_normal((4, 20_000))
    m, y = x + hidden + e, x + hidden + f  # it explains half of the noise in both
    assert cn.mediation(x, m, y).sensitivity["strength"][0] == pytest.approx(0.434, abs=0.02)
    result = cn.mediation(x, m, y, covariates=pd.DataFrame({"age": hidden, "noise": e[::-1]}))
    assert covers(result, "indirect", 0)
    strongest = result.sensitivity.iloc[2]
    assert strongest["covariate"] == "age" and strongest["strength"] == pytest.approx(
        0.434, abs=0.02
    )


def test_a_covariate_that_acts_along_a_curve_is_taken_out():
    age, *noise = np.random.default_rng(0).standard_normal((4, 500))
    x, m, y = (age**2 + each for each in noise)
    result = cn.mediation(x, m, y, covariates=age, transform="none")
    assert covers(result, "indirect", 0) and result.p_value > 0.05


def test_no_share_of_a_total_that_may_be_zero():
    result = cn.mediation(*study(direct=-0.96))
    assert result.effects.loc["share"].isna().all() and result.effects.loc["indirect", "low"] > 0
    assert "cannot be told from zero" in result.summary() and "%" not in result.summary()


def test_the_sentence_speaks_of_an_opposed_direct_effect_only_if_that_is_clear():
    assert "against the direct" in cn.mediation(*study(2000, 4, direct=-0.4)).summary()
    results = [cn.mediation(*study(400, 4, seed, direct=0)) for seed in range(4)]
    assert any("may be all of it" in result.summary() for result in results)


def test_one_mediator_agrees_with_the_r_package():
    folder = Path(os.environ.get("CAUSALNB_DATA", ""), "mediation", "framing")
    if not folder.is_dir():
        pytest.skip("needs mediation/framing in CAUSALNB_DATA")
    emo = pd.read_csv(folder / "mediators.csv.gz", index_col=0)["emo"]
    x, y, known = (folder / f"{name}.csv.gz" for name in ("exposure", "outcome", "covariates"))
    effects = cn.mediation(x, emo, y, covariates=known).effects.iloc[1:3, :3]
    # R's mediate with a probit model and 4,000 draws, as benchmarks/mediation_speed.py runs it.
    expected = [[0.0115, -0.102, 0.130], [0.0829, 0.0371, 0.135]]
    np.testing.assert_allclose(effects, expected, atol=0.01)


@pytest.mark.slow
def test_nnt_carries_the_locus_effect_in_the_mouse_study():
    mice = cn.datasets.do_mice()
    result = cn.mediation(mice.exposure, mice.mediators, mice.outcome, covariates=mice.covariates)
    assert result.mediators.index[0] == result.discoveries[0] == "Nnt"
    assert result.dropped.query("reason == 'the outcome itself'")["label"].tolist() == ["Tmem68"]
