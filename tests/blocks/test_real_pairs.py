"""The figures of the accuracy page, and that the shipped code and models still earn them."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cn
from training.blocks import AS_GIVEN, OUT_OF_FOLD
from training.real_pairs import binary_causes, omics_folder, omics_pairs, tuebingen_pairs

ANSWERS = pd.read_csv(OUT_OF_FOLD, index_col="name").eval("right = score > 0")


def answer(pair):
    return cn.direction(pair.cause, pair.effect, **AS_GIVEN)


@pytest.mark.parametrize(
    "collection, leans, drawn, right",
    [("omics", 0.77, 0.3, 0.93), ("blocks", 0.8, 0.26, 0.9), ("R", 0.82, 0.11, 0.93)],
)
def test_a_refit_keeps_the_figures_out_of_fold(collection, leans, drawn, right):
    pairs = ANSWERS.query("collection == @collection and kind != 'confounded'")
    assert pairs["right"].mean() >= leans
    assert pairs["arrow"].mean() >= drawn
    assert pairs.query("arrow")["right"].mean() >= right


def test_a_refit_draws_arrows_between_omics():
    pairs = ANSWERS.query("kind in ('cnv', 'mrna-protein', 'splicing', 'baseline-later')")
    assert pairs["arrow"].mean() >= 0.3
    assert pairs.query("arrow")["right"].all()


def test_a_refit_draws_few_false_arrows_out_of_fold():
    assert ANSWERS.query("kind == 'confounded'")["arrow"].sum() <= 1
    assert ANSWERS.query("collection == 'binary'").eval("arrow and not right").mean() <= 0.02


@pytest.mark.slow
def test_the_pairs_that_no_fold_is_trained_on_get_the_recorded_answers():
    for pair in filter(lambda pair: pair.held_out, tuebingen_pairs()):
        found, recorded = answer(pair), ANSWERS.loc[pair.name]
        assert found.score == pytest.approx(recorded["score"], abs=0.02)
        assert (found.cause is not None) == recorded["arrow"]


@pytest.mark.slow
def test_the_omics_pairs_fare_no_worse_than_out_of_fold():
    found = [answer(pair) for pair in omics_pairs() if pair.kind != "confounded"]
    assert np.mean([each.score > 0 for each in found]) >= 0.77
    assert np.mean([each.verdict == "x->y" for each in found]) >= 0.3
    assert sum(each.verdict == "y->x" for each in found) <= 1


@pytest.mark.slow
def test_omics_are_seldom_said_to_drive_sex_a_genotype_or_a_treatment():
    assert np.mean([answer(pair).verdict == "y->x" for pair in binary_causes()]) <= 0.02


@pytest.mark.slow
@pytest.mark.parametrize(
    "study, root, carrier, effect",
    [("bxh_mice", "genotype", "expression", "traits"), ("cptac_lscc", "cnv", "mrna", "protein")],
)
def test_a_stated_root_orients_the_omics_behind_it(study, root, carrier, effect):
    tables = {name: omics_folder() / study / f"{name}.csv.gz" for name in (root, carrier, effect)}
    edges = cn.block_graph(tables, knowledge={"roots": [root]}).edges
    edge = edges.set_index(["source", "target"]).loc[carrier, effect]
    assert (edge["directed"], edge["ground"]) == (True, "design")
