"""Rows meet their own sample, or the analysis refuses."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cn
from causalnb.tables.encode import encode
from causalnb.tables.study import prepare

CASES = Path(__file__).with_name("cases")
N = 48
RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=N), "a2": RNG.normal(size=N)})
Y = pd.DataFrame({"b": 2 * X["a"], "b2": RNG.normal(size=N)})
SHUFFLE = RNG.permutation(N)
IDS = {
    "from 1": np.arange(N) + 1,
    "large": 1000 + 7 * RNG.permutation(10 * N)[:N],
    "words": [f"m{k}" for k in range(N)],
    "litter and pup": [f"{k // 12 + 1}.{k % 12 + 1}" for k in range(N)],
}


def with_ids(table, heading, ids, at=0):
    table = table.copy()
    table.insert(at, heading, ids)
    return table


def assert_paired(x, y, rows=N, **how):
    study = prepare({"x": x, "y": y}, **how)
    assert [list(block.columns) for block in study.blocks.values()] == [["a", "a2"], ["b", "b2"]]
    assert len(study.samples) == rows
    np.testing.assert_allclose(2 * study.blocks["x"].values[:, 0], study.blocks["y"].values[:, 0])
    return " ".join(map(str, study.notes))


@pytest.mark.parametrize("row_numbers", [False, True])
@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize(
    "headings",
    [
        ("eid", "participant_id"),
        ("Mouse", "mouse"),
        ("donor", "donor"),
        ("barcode", "tag"),
        ("u", "v"),
    ],
    ids="=".join,
)
def test_the_key_is_found_from_its_values(tmp_path, headings, kind, row_numbers):
    x = with_ids(X, headings[0], IDS[kind])
    y = with_ids(Y, headings[1], IDS[kind]).iloc[SHUFFLE[2:]].reset_index(drop=True)
    for name, table in (("x.csv", x), ("y.csv", y)):
        table.to_csv(tmp_path / name, index=row_numbers)
    said = assert_paired(tmp_path / "x.csv", tmp_path / "y.csv", N - 2)
    assert f"Joined on {' = '.join(dict.fromkeys(headings))}: 46 of 48 samples." in said
    assert_paired(x, y, N - 2)
    if kind != "litter and pup":  # of which pandas makes floats
        assert_paired(*(pd.read_csv(tmp_path / name) for name in ("x.csv", "y.csv")), N - 2)


@pytest.mark.parametrize("kind", ["from 1", "large"])
@pytest.mark.parametrize("order", [SHUFFLE, np.arange(N)], ids=["shuffled", "in order"])
def test_a_key_without_a_telling_name_or_place_is_no_measurement(kind, order):
    y = with_ids(Y, "v", IDS[kind], 2).iloc[order].reset_index(drop=True)
    assert_paired(with_ids(X, "u", IDS[kind], 1), y)


def test_zeros_that_a_spreadsheet_dropped():
    padded = [f"{k:03}" for k in range(80, 80 + N)]
    assert_paired(X.set_axis(padded).rename_axis("id"), with_ids(Y, "id", range(80, 80 + N))[::-1])


def test_the_result_says_what_it_read():
    result = cn.direction(CASES / "biobank_eid.csv", CASES / "plink_partner.csv")
    assert result.p_value < 1e-6
    assert result.reading.startswith("Joined on eid = participant_id: 40 of 40 samples. ")
    assert "plink_partner: 40 samples (1001, 1002, 1003, …) × 1 column (ldl)." in result.reading
    assert result.reading in repr(result)
    assert result.reading in result._repr_html_()
    assert "matched by position" in cn.direction(X, Y).reading


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X.iloc[1:], Y.iloc[:-1], "row labels of x .* disagree"),
        (X[X["a"] > 0], Y[X["a"] > 0].reset_index(drop=True), "disagree"),
        (
            with_ids(X, "u", np.arange(N) + 100),
            with_ids(Y, "v", SHUFFLE + 120),
            "'u' of x and .*'v'",
        ),
        (with_ids(X, "mouse", np.arange(N) // 2), with_ids(Y, "mouse", SHUFFLE // 2), "repeated"),
        (with_ids(X, "u", np.minimum(SHUFFLE, 45)), with_ids(Y, "v", np.arange(N)), "repeated"),
        (with_ids(X, "pen", np.arange(N) // 4), with_ids(Y, "pen", SHUFFLE // 4), "another order"),
        (
            with_ids(X, "u", IDS["words"]),
            with_ids(Y, "v", [f"M-{k}" for k in SHUFFLE]),
            "no sample",
        ),
        (
            with_ids(with_ids(X, "sample_id", np.arange(N)), "patient_id", SHUFFLE),
            with_ids(Y, "eid", np.arange(N)),
            "could be the sample IDs, and so could",
        ),
    ],
)
def test_doubt_is_a_refusal_that_names_the_candidates(x, y, message):
    with pytest.raises(cn.InputError, match=message):
        prepare({"x": x, "y": y})


def test_users_can_name_the_key(tmp_path):
    assert_paired(X.iloc[1:], Y.iloc[:-1], N - 2, ids="index")
    assert_paired(X.set_axis(SHUFFLE), Y, ids=False)
    x = with_ids(with_ids(X, "sample_id", SHUFFLE), "patient_id", np.arange(N))
    x.to_csv(tmp_path / "x.csv", index=False)
    y = with_ids(Y, "eid", np.arange(N))[::-1]
    for table in (x, tmp_path / "x.csv"):
        for ids in ("patient_id", ["patient_id", "eid"], {"x": "patient_id"}):
            assert "patient_id = eid" in assert_paired(table, y, ids=ids)
    with pytest.raises(cn.InputError, match="did you mean 'patient_id'"):
        prepare({"x": x, "y": y}, ids="patient")


def test_the_column_of_subjects_may_repeat():
    x, y = (with_ids(table, "mouse", np.arange(N) // 2) for table in (X, Y))
    assert "matched by position" in assert_paired(x, y, subjects="mouse")


@given(st.integers(0, 10**6), st.integers(15, 60), st.sampled_from([20, 300, 5000]))
def test_measurements_are_never_a_key(seed, rows, size):
    rng = np.random.default_rng(seed)
    x, y = (
        pd.DataFrame(rng.poisson(size * rng.lognormal(size=(rows, 4)))).add_prefix(p) for p in "xy"
    )
    for change in (lambda table: table, pd.DataFrame.rank):
        assert "positions" in prepare({"x": change(x), "y": change(y)}).notes[0].kind


def test_levels_are_one_in_any_case_but_genotypes_are_not():
    table = pd.DataFrame(
        {
            "arm": ["Treated", "treated", "Treated", "control", "CONTROL ", "control"] * 4,
            "sex": ["M", "m", "F", "f"] * 6,
            "locus": ["AA", "Aa", "aa"] * 8,
        }
    )
    assert list(encode(table, "t").columns) == ["arm", "locus=AA", "locus=Aa", "locus=aa", "sex"]
