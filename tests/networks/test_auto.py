"""The default methods, against known truth."""

from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cn
from causalnb import datasets
from causalnb.kernels.cues import shape_cues
from causalnb.kernels.orders import RIDGE, regress
from causalnb.networks.default import cues, rounds
from causalnb.networks.genes import prepare_genes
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


def test_shape_cues_match_least_squares():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    values = np.array([x, np.exp(x) + noise * (1 + (x > 0))], np.float32)
    values = (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)
    curves = cues._orthonormal([values**power for power in (1, 2, 3, 4)])
    found = shape_cues(values, curves, np.array([1]), np.array([0]))[0]
    rest = values[1] - np.polyval(np.polyfit(x, values[1], 4), x)
    expected = (
        np.mean(values[0] * values[1]),
        rest.var(),
        np.mean(np.abs(rest) * values[0]) / rest.std(),
    )
    np.testing.assert_allclose(found[[0, 4, 7]], expected, atol=1e-3)


def test_triple_cues_match_partial_correlations():
    table, _ = linear(["ac", "bc"], 60)
    genes = prepare_genes(gather({"expression": table}), None, cn.Knowledge())
    state = rounds.begin(genes, rounds.Links.of(genes, np.array([0, 1]), np.array([2, 2])), 0)
    links, signal = state.links, state.signal
    chance = np.where(links.at == 2, 0.9, 0.1)
    found = np.sinh(
        cues.context(signal, links, chance).arrow[links.find(np.array(2), np.array(0)), 4]
    )
    (_, c, a), (_, _, b) = 0.999 * signal.gram[:2]
    ratio = 30 * ((c - a * b) ** 2 / (1 - a * a) / (1 - b * b) - c * c)
    assert found == pytest.approx(-0.9 * (1 - 0.9 / (1 + 7.5 * b * b)) * min(ratio, 8), rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_collider_and_what_follows_from_it(seed):
    for graph in both(*linear(["ac", "bc", "cd"], seed=seed)):
        assert graph.edges["directed"].all()
        assert evidence(graph).str[:8].to_dict() == {
            ("a", "c"): "collider",
            ("b", "c"): "collider",
            ("c", "d"): "propagat",
        }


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


def test_degree_counts_only_where_the_data_allow_it():
    for graph in both(*linear([("hub", f"g{i}") for i in range(20)], 300)):
        assert (graph.edges["source"] == "hub").all()
        assert evidence(graph).str.startswith("degree alone: hub has about 20 links").sum() >= 15
    for graph in both(*linear([(f"g{i}", "hub") for i in range(10)], 300)):
        assert graph.edges.query("directed")["target"].tolist() == ["hub"] * 10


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
    assert np.mean([cn.evaluate(cn.orient(*each), each.truth)["f05"] for each in sets]) > 0.86
    assert np.mean([cn.evaluate(cn.gene_network(x), truth)["aupr"] for x, truth in sets]) > 0.26
    table, truth = datasets.syntren300()
    assert cn.evaluate(cn.orient(table[:100], truth), truth)["f05"] > 0.93
    assert cn.evaluate(cn.gene_network(table), truth)["aupr"] > 0.16


def test_confidence_is_calibrated_on_simulations():
    said, right = [], []
    for seed in range(6):
        graph = datasets.hub_graph(100, regulators=0.25, seed=seed)
        table, truth = datasets.kinetic_network(samples=150, graph=graph, seed=seed)
        edges = cn.gene_network(table, confidence=0.5).edges.query("directed")
        said += list(edges["confidence"])
        right += map(truth.has_edge, edges["source"], edges["target"])
    assert len(said) > 200
    assert np.mean(right) == pytest.approx(np.mean(said), abs=0.08)


def test_the_confidence_cut_needs_no_new_estimate():
    table, truth = datasets.kinetic_network(60, 100)
    with mock.patch.object(rounds, "begin", wraps=rounds.begin) as begin:
        found = cn.sweep(cn.gene_network, table, grid={"confidence": [0.3, 0.7, 0.95]}, truth=truth)
    assert begin.call_count == 1
    assert found.table["recall"].is_monotonic_decreasing
    assert found.table["recall"].nunique() == 3
    assert "no edge reaches a confidence of 1" in cn.gene_network(table, confidence=1).summary()


def test_stability_is_a_share_of_resamples():
    table, _ = linear(["ac", "bc"])
    assert cn.gene_network(table).edges["stability"].isna().all()
    assert cn.gene_network(table, resamples=4).edges["stability"].tolist() == [1, 1]
    table, _ = datasets.kinetic_network(60, 60)
    assert cn.gene_network(table, confidence=0.3, resamples=4).edges["stability"].min() < 1


@pytest.mark.slow
def test_training_makes_weights_of_the_shipped_shapes():
    from causalnb.networks.default.model import shipped
    from training.gene_cases import draw_case
    from training.genes import train

    cases = [draw_case(seed) for seed in range(14)]
    with pytest.warns(UserWarning, match="batch_size"):
        arrays = train("orient", cases, 1) | train("network", cases, 1)
    assert {k: v.shape for k, v in arrays.items()} == {k: v.shape for k, v in shipped().items()}
