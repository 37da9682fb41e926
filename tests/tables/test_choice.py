"""Columns are chosen after the join, so that a choice never changes which rows go together."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cn
from causalnb.tables.gather import COVARIATES, SUBJECTS, gather

MICE = np.random.default_rng(0).permutation(np.arange(101, 161))
WIDE = pd.DataFrame({"mouse": MICE, "a_1": MICE + 0.5, "b_1": MICE + 0.25, "1,3-diol": MICE / 7})
ABOUT = pd.DataFrame({"mouse": np.sort(MICE), "age": np.sort(MICE) + 0.1, "cage": MICE % 9})


def columns_of(gathered):
    return {name: list(frame) for name, frame in gathered.frames.items()}


@pytest.mark.parametrize("as_files", [False, True])
def test_cut_tables_are_joined_on_ids_that_were_not_chosen(as_files, tmp_path):
    wide, about = WIDE, ABOUT
    if as_files:
        WIDE.to_csv(wide := tmp_path / "wide.csv", index=False)
        ABOUT.to_csv(about := tmp_path / "about.csv", index=False)
    blocks = {"a": cn.Table(wide, "A_*"), "b": cn.Table(wide, ["b_1"])}
    gathered = gather(blocks, cn.Table(about, "age"), cn.Table(about, ["cage"]))
    frames = gathered.frames
    assert columns_of(gathered) == {
        "a": ["a_1"],
        "b": ["b_1"],
        COVARIATES: ["age"],
        SUBJECTS: ["cage"],
    }
    np.testing.assert_allclose(frames["a"]["a_1"] - frames[COVARIATES]["age"], 0.4)
    swept = cn.sweep(cn.block_graph, blocks, subsample=50, covariates=cn.Table(about, "cage"))
    assert swept.table["error"].isna().all()


def test_a_covariate_leaves_the_block_of_its_table():
    gathered = gather({"all": WIDE, "age": cn.Table(ABOUT, "age")}, cn.Table(WIDE, ["b_1"]))
    assert columns_of(gathered)["all"] == ["a_1", "1,3-diol"]


def test_the_ids_can_be_the_subjects():
    gathered = gather({"a": WIDE}, subjects=cn.Table(ABOUT, ["mouse"]))
    assert gathered.frames[SUBJECTS]["mouse"].tolist() == gathered.frames["a"].index.tolist()


def test_subjects_that_seldom_repeat_are_no_sample_ids(tmp_path):
    patients = [f"P{k % 55}" for k in range(60)]
    WIDE.drop(columns="mouse").assign(patient=patients).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    for subjects in (cn.Table(path, ["patient"]), "patient"):
        gathered = gather({"a": cn.Table(path, "a_*")}, subjects=subjects)
        assert gathered.frames[SUBJECTS]["patient"].tolist() == patients


def test_a_table_is_turned_before_it_is_cut():
    turned = WIDE.set_index("mouse").rename(index="m{}".format).T
    gathered = gather({"a": cn.Table(turned, "a_1, b_1", samples="columns")})
    assert gathered.frames["a"].shape == (60, 2)


@pytest.mark.parametrize(
    ("text", "labels"),
    [("1,3-diol", ["1,3-diol"]), ("b_1, 1,3-*,a_1,", ["a_1", "b_1", "1,3-diol"])],
)
def test_a_name_may_hold_commas(text, labels):
    assert cn.Table(WIDE, text).chosen(list(WIDE)) == labels


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (cn.Table(WIDE, "b_1, nothing"), "b: unknown column 'nothing'"),
        (cn.Table(WIDE, ["B_1"]), "did you mean 'b_1'"),
        (cn.Table(WIDE, "*_1"), "both take 'a_1'"),
        (cn.Table(WIDE, "b_1", "columns"), "differ on where its samples are"),
        (cn.Table(ABOUT, "mouse"), "b has no columns but"),
    ],
)
def test_a_bad_choice_is_named(second, cause):
    with pytest.raises(cn.InputError, match=cause):
        gather({"a": cn.Table(WIDE, "a_*", "rows"), "b": second})
