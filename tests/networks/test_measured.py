"""The figures that the manual gives for measured expression, by the shipped models."""

import numpy as np
import pytest

import causalnb as cn
from benchmarks import genes_measured as benchmark
from training import gene_sets


@pytest.fixture
def measured():
    try:
        gene_sets.folder()
    except FileNotFoundError as error:
        pytest.skip(str(error))
    return gene_sets.measured


def network(data, **more):
    return cn.gene_network(data.expression, regulators=data.regulators, **more)


def arrows(graph):
    return {(source, target) for source, found in graph.targets().items() for target in found}


def gap(pairs, truth):
    """Between stated confidence and precision, if there are 20 known arrows."""
    stated, right = benchmark.known_arrows(pairs, truth)
    return abs(np.mean(stated) - np.mean(right)) if len(right) >= 20 else 0


def test_the_ranking_beats_ridge_and_no_arrow_overstates(measured):
    ratios, drawn = {}, 0
    for name in (*benchmark.SIX, "mtb_modulome"):
        data = measured(name)
        graph = network(data)
        found = cn.evaluate(graph, data.truth, pairs="known")["aupr"]
        ratios[name] = found / benchmark.aupr(benchmark.ridge(data), data.truth)
        assert gap(graph.edges, data.truth) < 0.15
        stated, right = benchmark.known_arrows(graph.top(300), data.truth)
        assert -0.25 < np.mean(stated) - np.mean(right) < 0.12
        drawn += len(arrows(graph)) > 0
    assert drawn >= 4
    assert min(ratios.values()) > 1.05
    assert np.exp(np.mean([np.log(ratios[name]) for name in benchmark.SIX])) > 1.5


def test_a_prior_beats_its_baseline_and_its_confidence_holds(measured):
    ratios = []
    for name in benchmark.SIX:
        data, (known, others) = measured(name), benchmark.split(name)
        graph, baseline = network(data, prior=known), benchmark.ridge_on_activities(data, known)
        ours, theirs = (benchmark.aupr(x, data.truth, others) for x in (graph, baseline))
        ratios.append(ours / theirs)
        assert gap(graph.edges, data.truth) < 0.15
    assert np.exp(np.mean(np.log(ratios))) > 1.79


@pytest.mark.parametrize("name", ["bsub_nicolas", "yeast_kemmeren"])
def test_a_wrong_prior_costs_little(measured, name):
    data, known, rng = measured(name), benchmark.split(name)[0], np.random.default_rng(5)
    alone = network(data)
    for wrong in (gene_sets.shuffled(known, "target", rng), gene_sets.renamed(known, rng)):
        graph = network(data, prior=wrong)
        assert benchmark.aupr(graph, data.truth) > 0.9 * benchmark.aupr(alone, data.truth)
        assert len(arrows(graph) - arrows(alone)) < 5


def test_knock_outs_help(measured):
    data = measured("yeast_kemmeren")
    without, found = (network(data, perturbed=x) for x in (None, data.perturbed))
    assert benchmark.aupr(found, data.truth) > max(benchmark.aupr(without, data.truth), 0.22)
    assert len(arrows(found)) > len(arrows(without))
    assert gap(found.edges, data.truth) < 0.15


@pytest.mark.parametrize("name", ["ecoli_oxygen", "human_bladder", "lreuteri", "mdc_beeline"])
def test_without_a_ground_tissue_gives_modules_and_no_arrows(measured, name):
    expression = measured(name).expression
    for size in (25, 100, 800):
        graph = cn.gene_network(expression.sample(size, axis=1, random_state=0))
        assert not graph.edges["directed"].any()
    assert graph.modules["module"].max() >= 3


@pytest.mark.parametrize(
    ("name", "skeleton", "directed"), [("sachs", 0.5, 0), ("chamber_light", 0.77, 0.8)]
)
def test_small_measured_systems(measured, name, skeleton, directed):
    found = cn.evaluate(cn.gene_network(measured(name).expression), measured(name).truth)
    assert found["skeleton_f05"] > skeleton
    assert found["f05"] >= directed


def test_the_public_bacillus_set():
    expression, truth = cn.datasets.bsubtilis()
    assert (expression.shape, len(truth.graph["regulators"])) == ((266, 4218), 239)
    assert truth.edges["BSU00010", "BSU36950"]["sign"] == 1
    graph = cn.gene_network(expression, regulators=truth.graph["regulators"])
    assert cn.evaluate(graph, truth, pairs="known")["aupr"] > 0.16


@pytest.mark.slow
def test_training_gives_the_shipped_models(measured):
    from causalnb.networks.default.models import fitted
    from training.gene_regulons import fit_regulon_models

    for name, model in fit_regulon_models().items():
        np.testing.assert_allclose(model.layers[0], fitted(name).layers[0], rtol=0.1, atol=0.1)
