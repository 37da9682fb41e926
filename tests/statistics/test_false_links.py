"""What only looks like a link is none, at the test's level, and a true link is still found."""

import numpy as np
import pandas as pd
import pytest
import studies

import causalnb as cn
from causalnb.blocks.pair.options import load
from causalnb.blocks.pair.verdict import examine
from causalnb.datasets.download import fetch

ALPHA = 0.01
SIZES = [(49, (5, 8), 2), (200, (4, 25), 1), (120, (12, 12), 3)]  # rows, widths, strength


def p_value(x, y, how):
    cleaned = load({"x": x, "y": y}, how.get("covariates"), None, {"transform": "auto"})
    return examine(("x", "y"), cleaned).p_value


def p_values(study, runs, size, link=0.0):
    return np.array([p_value(*study(np.random.default_rng(k), *size, link)) for k in range(runs)])


@pytest.mark.parametrize("study", studies.STUDIES)
def test_no_link_from_the_design_alone(study):
    assert np.mean([p_values(study, 10, size) < ALPHA for size in SIZES]) <= 0.05


@pytest.mark.parametrize("study", studies.STUDIES)
def test_a_true_link_is_kept(study):
    assert np.mean(p_values(study, 8, (150, (5, 8), 3), link=0.35) < ALPHA) >= 0.85


@pytest.mark.slow
@pytest.mark.parametrize("study", [studies.plain, studies.batches, studies.gaps])
def test_the_default_level_holds(study):
    found = p_values(study, 600, (49, (3, 4), 1))
    assert np.sum(found < ALPHA) <= 12  # a true rate of 1% passes 99 times in 100
    assert np.mean(found < 0.2) > 0.04  # and the test is not merely timid


@pytest.mark.parametrize(
    ("widths", "copies", "noise"), [((2, 3), 3, 0.2), ((5, 8), 3, 0.5), ((4, 9), 2, 0.4)]
)
def test_noisy_replicates_in_any_order_count_once(widths, copies, noise):
    def linked(rng):
        rows = rng.permutation(np.repeat(np.arange(50), copies))
        x, y = (block[rows] for block in studies.pair(rng, 50, widths, 0))
        return p_value(*(b + rng.normal(0, noise, b.shape) for b in (x, y)), {}) < ALPHA

    assert np.mean([linked(np.random.default_rng(seed)) for seed in range(20)]) <= 0.1


@pytest.mark.parametrize("noise", [0.001, 0.01, 0.03, 0.1, 1])
def test_rows_along_a_tight_curve_are_no_replicates(noise):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    assert cn.direction(x, x**3 + x + rng.normal(0, noise, 300)).n == 300


def two_categories(seed, visits, sort, agreement=0.0):
    rng = np.random.default_rng(seed)
    diet, sex = rng.integers(0, 3, 240 // visits), rng.integers(0, 2, 240 // visits)
    sex = np.where(rng.random(len(sex)) < agreement, diet > 0, sex)
    rows = np.repeat(np.lexsort((sex, diet)) if sort else np.arange(len(sex)), visits)
    return pd.DataFrame({"diet": pd.Categorical(diet[rows])}), sex[rows], {}


@pytest.mark.parametrize(("visits", "sort"), [(1, True), (4, False)])
def test_categories_that_change_at_the_same_rows_are_not_linked(visits, sort):
    assert sum(p_value(*two_categories(seed, visits, sort)) < ALPHA for seed in range(20)) <= 1


def test_a_file_sorted_by_two_categories_keeps_their_link():
    assert p_value(*two_categories(0, 1, True, agreement=0.4)) < 1e-4


def test_a_cause_that_drifts_is_still_linked_to_its_effect():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 3)).cumsum(axis=0)
    assert p_value(x, studies.effect(rng, x, 5, 0.7), {}) < 1e-6


def test_what_was_done_is_recorded_and_goes_into_the_methods(tmp_path):
    x, y, _ = studies.entered_twice(np.random.default_rng(0), 100, (5, 8), 1, 1)
    x[3, 0] = np.nan
    result = cn.direction(x, y)
    steps = {step.kind: step.facts for step in result.record.steps}
    assert (result.n, steps["replicates"]["rows"], steps["filled"]["samples"]) == (100, 15, 1)
    result.save(tmp_path / "report.html")
    assert "15 rows repeat others" in (tmp_path / "report.html").read_text().split("Methods")[1]


def test_missing_genotype_calls_cost_no_sample():
    study = fetch("blocks/enb.arff").parents[1] / "omics" / "arabidopsis_bay_sha"
    if not study.is_dir():
        pytest.skip("needs the extracts of omics studies")
    assert cn.direction(study / "genotype.csv.gz", study / "glucosinolates.csv.gz").n == 403


@pytest.mark.parametrize("method", ["auto", "aracne"])
@pytest.mark.parametrize("study", [s for s in studies.STUDIES if s is not studies.sorted_by_group])
def test_genes_that_only_look_linked_have_no_edges(study, method):
    def edges(seed):
        x, y, how = study(np.random.default_rng(seed), 150, (10, 20), 1.5, 0)
        table = x if study is studies.depth else np.hstack([x, y])
        return len(cn.gene_network(table, method=method, **how).edges)

    assert np.count_nonzero([edges(seed) for seed in range(6)]) <= 1


def test_genes_take_subjects():
    rng = np.random.default_rng(0)
    subject = rng.permutation(np.repeat(np.arange(15), 14))
    table = pd.DataFrame(rng.normal(size=(15, 40))[subject] + rng.normal(size=(210, 40)))
    assert len(cn.gene_network(table, method="aracne").edges) > 10
    graph = cn.gene_network(table, method="aracne", subjects=subject, resamples=2)
    assert graph.edges.empty
    assert "The 210 rows depend on each other" in " ".join(graph.notes)
