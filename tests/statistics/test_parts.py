import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from causalnb.statistics.discoveries import q_values
from causalnb.statistics.gaps import without_gaps
from causalnb.statistics.model import Model, train
from causalnb.statistics.replicates import replicate_groups
from causalnb.statistics.serial import effective_samples
from causalnb.statistics.tails import correlation_tail, skewed_tail
from causalnb.tables.encode import encode

RNG = np.random.default_rng(0)


def test_tails_and_q_values_match_scipy():
    x, y = RNG.normal(size=(2, 30))
    r, p = stats.pearsonr(x, y)
    assert correlation_tail(r, 30) == pytest.approx(p)
    assert skewed_tail(2.5, 0.7) == pytest.approx(stats.pearson3.sf(2.5, 0.7))
    p_values = RNG.random(60) ** 4
    np.testing.assert_allclose(q_values(p_values, 60), stats.false_discovery_control(p_values))


def test_a_gap_takes_a_value_of_its_column_from_a_similar_row():
    line = RNG.normal(size=300)
    table = pd.DataFrame({"a": line, "b": np.sign(line), "c": RNG.choice(list("xyz"), 300)})
    table = table.assign(d=RNG.normal(size=300), e=RNG.normal(size=300))
    gappy = table.assign(b=table["b"].mask(table.index < 30), c=table["c"].mask(table.index > 280))
    block, filled = without_gaps(encode(gappy, "t"))
    assert filled.sum() == 49
    assert np.mean(block.values[:30, 1] == table["b"][:30]) > 0.9
    assert (block.values[:, block.kinds == "level"].sum(axis=1) == 1).all()


@given(st.integers(0, 10**6))
def test_filling_ignores_order_and_units(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(40, 5)) + rng.normal(size=(40, 1)))
    table = table.mask(rng.random(table.shape) < 0.1)
    rows, units = rng.permutation(40), np.array([1, -3, 1e4, 0.1, -1])
    moved = without_gaps(encode(table.iloc[rows] * units, "t"))[0].values
    np.testing.assert_allclose(moved / units, without_gaps(encode(table, "t"))[0].values[rows])


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 40]), st.booleans())
def test_samples_that_merely_agree_are_no_replicates(seed, width, discrete):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(120, width))
    tables = [x, x + 0.1 * rng.normal(size=x.shape)]
    assert replicate_groups([t.round() if discrete else t for t in tables]) is None


def test_repeats_are_found_among_many_rows():
    table = RNG.normal(size=(4000, 3))
    first = replicate_groups([np.vstack([table, table[:50]])])
    assert first.tolist() == [*range(4000), *range(50)]


def test_the_effective_size_is_that_of_bartletts_formula():
    noise = RNG.normal(size=(2000, 30))
    series = pd.DataFrame(noise).ewm(alpha=0.4, adjust=False).mean().to_numpy()
    order = [np.arange(2000)]
    assert effective_samples(noise, None, order) == 2000
    assert effective_samples(series, None, order) == pytest.approx(2000 * 0.64 / 1.36, rel=0.1)
    sorted_by_group = noise + 2 * RNG.normal(size=(2, 30))[np.arange(2000) // 1000]
    assert effective_samples(sorted_by_group, None, order) == 2000


@pytest.mark.parametrize("hidden", [(), (8,)])
def test_a_model_recovers_its_truth_and_survives_its_file(tmp_path, hidden):
    features = {"a": RNG.normal(5, 2, 4000), "b": RNG.normal(size=4000)}
    truth = features["a"] - 5 - 2 * features["b"]
    model = train(features, RNG.logistic(size=4000) < truth, hidden=hidden)
    assert np.corrcoef(model.log_odds(features), truth)[0, 1] > 0.98
    model.write(tmp_path / "m.json")
    again = Model.read(tmp_path / "m.json")
    np.testing.assert_allclose(again.log_odds(features), model.log_odds(features), atol=1e-3)
    assert again.log_odds({"b": 0, "a": 1e6}) == again.log_odds({"a": 1e3, "b": 0})
    with pytest.raises(ValueError, match="other features"):
        model.log_odds({"a": 1, "c": 2})
