"""The default methods, against known truth."""

import re
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cn
from causalnb import datasets
from causalnb.kernels.orders import RIDGE, implied, regress
from causalnb.kernels.partners import bends
from causalnb.networks.default import features, structure
from causalnb.networks.default.models import fitted
from causalnb.networks.default.signal import signal_of
from causalnb.networks.genes import prepare_genes
from causalnb.networks.links import Links
from causalnb.tables.gather import gather


def linear(edges, samples=1000, seed=0):
    graph, rng, table = nx.DiGraph(map(tuple, edges)), np.random.default_rng(seed), {}
    for gene in nx.topological_sort(graph):
        table[gene] = rng.normal(size=samples) + sum(0.8 * table[p] for p in graph.pred[gene])
    return pd.DataFrame(table), graph


def both(table, truth):
    return cn.orient(table, truth), cn.gene_network(table)


def evidence(graph):
    return graph.edges.set_index(["source", "target"])["evidence"]


@given(st.integers(0, 999))
def test_stepwise_regression_matches_matrix_algebra(seed):
    table = datasets.random_dag(12, 80, degree=5, seed=seed).expression
    gram, factor, shares = table.corr().to_numpy(np.float32), np.full(11, 1.05), np.zeros(11)
    gram = np.ascontiguousarray(gram)
    keys, scratch = np.arange(12) % 3 / 2, (np.zeros((16, 12)), np.zeros(12, np.int64))
    fit = regress(gram, 11, np.arange(11, dtype=np.int32), factor, keys, 0.9, *scratch, shares)
    parents, ridged = set(np.flatnonzero(shares < 0)), gram + RIDGE * np.eye(12)

    def left(genes):
        return 1 / np.linalg.inv(ridged[np.ix_([11, *genes], [11, *genes])])[0, 0]

    assert fit == pytest.approx(-np.log(left(parents) * 1.05 ** len(parents)), abs=1e-5)
    assert (keys[list(parents)] < 0.9).all()
    expected = [1 - left(parents | {gene}) / left(parents - {gene}) for gene in range(11)]
    np.testing.assert_allclose(np.abs(shares), expected, atol=1e-5)
    assert (np.abs(shares)[list(parents)] > 1 - 1 / 1.05).all()


def test_bends_match_least_squares():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    values = np.array([x, np.exp(x) + noise * (1 + (x > 0))], np.float32)
    values = (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)
    curves = features._orthonormal([values**power for power in (1, 2, 3, 4)])
    found = bends(values, curves, np.array([1]), np.array([0]))[0]
    rest = values[1] - np.polyval(np.polyfit(x, values[1], 4), x)
    line = 1 - np.mean(values[0] * values[1]) ** 2
    rising = np.mean(np.abs(rest) * values[0]) / rest.std()
    expected = rest.var(), line / rest.var() - 1, np.mean(rest**3) / rest.std() ** 3, rising
    np.testing.assert_allclose(found[:4], expected, atol=1e-3)


def test_the_collider_feature_matches_partial_correlations():
    table, _ = linear(["ac", "bc"], 60)
    genes = prepare_genes(gather({"expression": table}), None, cn.Knowledge())
    links, signal = Links.of(genes, np.array([0, 1]), np.array([2, 2])), signal_of(genes, 0)
    named = features.surroundings(signal, links, np.where(links.at == 2, 0.9, 0.1))
    found = np.sinh(
        named["collider with the target's parents"][links.find(np.array(2), np.array(0))]
    )
    (_, c, a), (_, _, b) = 0.999 * signal.gram[:2]
    ratio = 30 * ((c - a * b) ** 2 / (1 - a * a) / (1 - b * b) - c * c)
    belief = 0.9 * (1 - 0.9 / (1 + 7.5 * b * b))
    assert found == pytest.approx(np.log(1 - belief + belief * np.exp(min(ratio, 8))), rel=0.01)


def test_implied_covariances_match_matrix_algebra():
    rng, order = np.random.default_rng(0), np.array([3, 0, 4, 1, 2])
    parents, weights, matrix = np.zeros((5, 2), int), np.zeros((5, 2), np.float32), np.eye(5)
    for place, gene in enumerate(order[2:], 2):
        parents[gene], weights[gene] = rng.choice(order[:place], 2, replace=False), rng.random(2)
        matrix[gene, parents[gene]] = -weights[gene]
    left, paths = rng.random(5).astype(np.float32), np.linalg.inv(matrix)
    expected = (paths * left) @ paths.T
    np.testing.assert_allclose(implied(order, parents, weights, left, 1, 4), expected[:, 1:4], 1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_collider_and_what_follows_from_it(seed):
    for graph in both(*linear(["ac", "bc", "cd"], seed=seed)):
        assert set(graph.edges["ground"]) == {"structure"}
        said = evidence(graph)
        assert set(said.index) == {("a", "c"), ("b", "c"), ("c", "d")}
        assert said["a", "c"].endswith("a → c ← b.") and said["b", "c"].endswith("b → c ← a.")
        assert said["c", "d"].endswith("the effect runs on from c to d.")


@pytest.mark.parametrize("edges", [["ab"], ["ab", "bc"], ["ab", "bc", "cd", "de"]])
def test_a_gaussian_chain_stays_undirected(edges):
    for seed in range(3):
        for graph in both(*linear(edges, seed=seed)):
            assert graph.edges["directed"].tolist() == [False] * len(edges)


def test_one_pair_is_found_among_a_thousand_idle_genes():
    table = np.random.default_rng(0).normal(size=(300, 1000))
    table[:, 1] += table[:, 0]
    edges = cn.gene_network(table).edges
    assert [{*ends} for ends in edges[["source", "target"]].to_numpy()] == [{0, 1}]


def test_many_partners_make_a_module_and_no_arrow_without_a_ground():
    table, truth = linear([("hub", f"g{i}") for i in range(20)], 300)
    graph = cn.gene_network(table)
    assert not graph.edges["directed"].any()
    assert set(graph.modules.query("module == 1")["gene"]) == set(table)
    listed = cn.gene_network(table, regulators=["hub"])
    assert set(listed.targets()["hub"]) == set(truth["hub"])
    assert set(listed.edges["ground"]) == {"design"}
    assert evidence(cn.orient(table, truth))["hub"].str.startswith("The 20 partners").sum() >= 12


def test_a_gene_with_many_causes_is_no_source():
    for graph in both(*linear([(f"g{i}", "hub") for i in range(10)], 300)):
        assert graph.edges.query("directed")["target"].tolist() == ["hub"] * 10


def test_a_curve_orients_a_given_edge():
    x, noise = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    edges = cn.orient(pd.DataFrame({"a": x**3 + x / 2 + noise / 5, "b": x}), [("a", "b")]).edges
    assert edges[["source", "directed", "ground"]].to_numpy().tolist() == [["b", True, "asymmetry"]]


@pytest.mark.parametrize("confidence", [0.5, 0.7, 0.9])
def test_evidence_cites_only_arrows_that_the_graph_has(confidence):
    table, truth = datasets.random_dag(100, 120, seed=2)
    for graph in (
        cn.gene_network(table, confidence=confidence),
        cn.orient(table, truth, confidence=confidence),
    ):
        arrows = graph.edges.query("directed")
        text = " | ".join(graph.edges["evidence"])
        cited = re.findall(r"(\w+) → (?=(\w+))", text) + [
            x[::-1] for x in re.findall(r"(\w+) ← (\w+)", text)
        ]
        assert len(cited) > 20
        assert set(cited) <= set(zip(arrows["source"], arrows["target"], strict=True))
        assert (graph.edges["ground"] != "").equals(graph.edges["directed"])


@pytest.mark.parametrize(
    "knowledge", ["a -> b", "b -/> a", {"roots": ["a"]}, {"tiers": [["a"], ["b"]]}]
)
def test_knowledge_settles_a_link_and_what_follows_from_it(knowledge):
    edges = cn.gene_network(linear(["ab", "bc", "cd"])[0], knowledge=knowledge).edges
    grounds = edges.set_index(["source", "target"])["ground"].to_dict()
    assert grounds == {("a", "b"): "design", ("b", "c"): "structure", ("c", "d"): "structure"}
    assert edges["confidence"].min() > 0.8


def test_feedback_is_not_forced_away():
    ring = [(f"r{i}", f"r{(i + 1) % 4}") for i in range(4)]
    names = [f"r{i}" for i in range(4)] + [f"s{i}" for i in range(4)]
    weights = 0.6 * nx.to_numpy_array(
        nx.DiGraph([*ring, *zip(names[4:], names, strict=False)]), names
    )
    table = np.random.default_rng(0).normal(size=(3000, 8)) @ np.linalg.inv(np.eye(8) - weights)
    graph = cn.orient(
        pd.DataFrame(table, columns=names),
        pd.DataFrame(weights, names, names),
        knowledge={"required": ring},
    )
    assert set(ring) <= set(evidence(graph).index)


def test_a_dag_without_hubs():
    table, truth = datasets.random_dag(300, 300, seed=11)
    oriented, found = both(table, truth)
    assert cn.evaluate(oriented, truth)["precision"] > 0.99
    assert cn.evaluate(oriented, truth)["f05"] > 0.95
    assert cn.evaluate(found, truth)["f05"] > 0.93
    assert (found.scores.to_numpy()[~np.eye(300, dtype=bool)] > 0).mean() > 0.999


def test_public_networks():
    sets = [datasets.dream4(number) for number in (1, 2, 3)]
    assert np.mean([cn.evaluate(cn.orient(*each), each.truth)["f05"] for each in sets]) > 0.91
    assert np.mean([cn.evaluate(cn.gene_network(x), truth)["aupr"] for x, truth in sets]) > 0.32
    table, truth = datasets.syntren300()
    assert cn.evaluate(cn.orient(table, truth), truth)["f05"] > 0.975
    assert cn.evaluate(cn.gene_network(table), truth)["aupr"] > 0.47


def test_confidence_is_calibrated_on_simulations():
    said, right = [], []
    for seed in range(6):
        table, truth = datasets.random_dag(100, 60, seed=seed)
        edges = cn.gene_network(table, confidence=0.5).edges.query("directed")
        said += list(edges["confidence"])
        right += map(truth.has_edge, edges["source"], edges["target"])
    assert len(said) > 200
    assert -0.02 < np.mean(right) - np.mean(said) < 0.13


def test_the_confidence_cut_needs_no_new_estimate():
    table, truth = datasets.random_dag(60, 100)
    with mock.patch.object(structure, "searched", wraps=structure.searched) as begin:
        found = cn.sweep(cn.gene_network, table, grid={"confidence": [0.3, 0.7, 0.95]}, truth=truth)
    assert begin.call_count == 1
    assert found.table["recall"].is_monotonic_decreasing
    assert found.table["recall"].nunique() == 3
    assert "no edge reaches a confidence of 1" in cn.gene_network(table, confidence=1).summary()


def test_stability_is_a_share_of_resamples():
    table, _ = linear(["ac", "bc"])
    assert cn.gene_network(table).edges["stability"].isna().all()
    assert cn.gene_network(table, resamples=4).edges["stability"].tolist() == [1, 1]
    table, _ = datasets.random_dag(60, 60)
    assert cn.gene_network(table, confidence=0.3, resamples=4).edges["stability"].min() < 1


@pytest.mark.slow
def test_training_makes_models_of_the_shipped_features():
    from training.gene_graphs import fit_graph_models

    for name, model in fit_graph_models(14).items():
        assert list(model.ranges) == list(fitted(name).ranges)
        assert [x.shape for x in model.layers] == [x.shape for x in fitted(name).layers]
