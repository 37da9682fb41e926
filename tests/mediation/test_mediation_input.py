"""What must not change the answer, and what is refused."""

import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from planted import study
from scipy.sparse import csr_array

import causalnb as cn
from causalnb.runtime.scope import Cancelled, watched


@pytest.mark.parametrize("width", [4, 150])
def test_order_units_and_threads_change_nothing(width):
    x, m, y = study(100, width)
    m = m.mask(np.random.default_rng(0).random(m.shape) < 0.05)
    age = pd.Series(np.random.default_rng(1).random(100), x.index, name="age")
    first = cn.mediation(x, m, y, covariates=age, n_jobs=1)
    other = m.sample(frac=1, random_state=0).iloc[:, ::-1] * np.arange(1, width + 1) + 1e6
    second = cn.mediation(x * 10 + 1e6, other, y[::-1] * 1000, covariates=age, n_jobs=2, seed=5)
    np.testing.assert_allclose(second.effects.iloc[:3, :3], first.effects.iloc[:3, :3] * 100, 1e-4)
    np.testing.assert_allclose(second.mediators["q_value"], first.mediators["q_value"], 1e-4)
    assert second.mediators.index.equals(first.mediators.index)


def test_sparse_input_and_rows_entered_twice():
    x, m, y = (table.to_numpy() for table in study())
    plain = cn.mediation(x, m, y).effects
    np.testing.assert_allclose(cn.mediation(x, csr_array(m), y).effects, plain, 1e-6)
    twice = cn.mediation(*(np.concatenate([table, table]) for table in (x, m, y)))
    np.testing.assert_allclose(twice.effects, plain, 1e-5)


def test_copies_of_the_ends_and_useless_columns_are_set_aside_and_named():
    x, m, y = study()
    result = cn.mediation(x, m.assign(again=np.exp(y), dose=3 - x, flat=1.0), y)
    reasons = dict(result.dropped[["label", "reason"]].to_numpy())
    assert reasons == {
        "again": "the outcome itself",
        "dose": "the exposure itself",
        "flat": "constant",
    }
    np.testing.assert_allclose(result.effects, cn.mediation(x, m, y).effects, 1e-6)


def test_gaps_in_the_exposure_or_outcome_cost_their_rows():
    x, m, y = study()
    result = cn.mediation(x.mask(x.index == "s0"), m, y.mask(y.index == "s1"))
    assert result.n == 198 and set(result.dropped["label"]) == {"s0", "s1"}
    np.testing.assert_allclose(result.effects, cn.mediation(x[2:], m[2:], y[2:]).effects, 1e-6)


def test_a_gappy_column_of_an_outcome_block_goes_before_its_rows_do():
    x, m, y = study()
    host = pd.DataFrame({"bmi": y, "waist": y + m["m9"], "rare": m["m8"].where(m["m7"] > 0.5)})
    result = cn.mediation(x, m, host)
    assert result.n == 200 and result.dropped["label"].tolist() == ["rare"]


def test_several_blocks_share_out_the_indirect_effect():
    x, m, y = study(400)
    blocks = {"gut": m.iloc[:, :20], "blood": m.iloc[:, 20:].rename(columns={"m20": "m0"})}
    result = cn.mediation(x, blocks, y)
    assert set(result.discoveries) == {"gut: m0", "m1"}
    assert result.blocks["estimate"].sum() == pytest.approx(result.effects["estimate"]["indirect"])
    assert result.blocks.loc["gut", "low"] > 0 > result.blocks.loc["blood", "low"]


def test_bad_input_is_refused_with_its_cause():
    x, m, y = study()
    survival = pd.DataFrame({"os_months": np.exp(y), "status": y > 0})
    refused = {
        "survival times": lambda: cn.mediation(x, m, survival),
        "at least 20": lambda: cn.mediation(x[:12], m[:12], y[:12]),
        "only 2 samples": lambda: cn.mediation(x, m, y.rank() <= 2),
        "determined by the covariates": lambda: cn.mediation(x, m, y, covariates=2 * x),
        "outcome itself": lambda: cn.mediation(x, y.rename("copy"), y),
        "determines": lambda: cn.mediation(x, m, (2 * x).rename("twice")),
        "empty dict": lambda: cn.mediation(x, {}, y),
        "three names": lambda: cn.mediation(x, m, y, names="abc"),
        "fdr must be between": lambda: cn.mediation(x, m, y, fdr=5),
        "keeps its units": lambda: cn.mediation(x, m, y, transform={"bmi": "log"}),
    }
    for cause, call in refused.items():
        with pytest.raises(cn.InputError, match=cause):
            call()


def test_it_reports_progress_and_can_be_stopped():
    stop = threading.Event()
    with watched(stop, lambda *_: stop.set()), pytest.raises(Cancelled):
        cn.mediation(*study())


def test_the_name_stays_the_function_whatever_was_imported_first():
    code = (
        "import causalnb.results.mediation, causalnb.mediators.analysis as own, causalnb as cn\n"
        "from causalnb import mediation\n"
        "assert cn.mediation is mediation is own.mediation"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
