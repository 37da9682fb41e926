"""The poster's method."""

from itertools import combinations
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import causalnb as cn
import causalnb.networks.published.olsen as colliders
from causalnb.networks.published.skeletons import METHODS
from causalnb.replications import olsen


def arrows(graph):
    return set(graph.edges.query("directed")[["source", "target"]].itertuples(False, None))


def naive_arrows(table, skeleton, order, theta):
    triples = [
        (x, z, y)
        for z in sorted(skeleton)
        for x, y in combinations(sorted(skeleton[z]), 2)
        if not skeleton.has_edge(x, y)
    ]
    values = cn.interaction_information(table, triples, bins=3).astype("float32")
    values = values.sort_values(kind="stable")
    if order == "avg":
        means = values.astype(float).groupby(level=1).mean()
        values = values[sorted(values.index, key=lambda triple: (means[triple[1]], triple[1]))]
    found = set()
    for x, z, y in values.index[values.astype(float) < theta]:
        if not {(z, x), (z, y)} & found:
            found |= {(x, z), (y, z)}
    return found


@given(st.integers(0, 999), st.sampled_from(["max", "avg"]), st.sampled_from([-0.06, -0.02, 0.1]))
def test_orders_match_their_definition(seed, order, theta):
    table, truth = cn.datasets.random_dag(15, 150, degree=4, seed=seed)
    graph = cn.orient(table, truth, order=order, theta=theta, bins=3)
    assert arrows(graph) == naive_arrows(table, truth.to_undirected(), order, theta)
    assert len(graph.edges) == truth.number_of_edges()


@pytest.mark.parametrize("estimator", ["sg", "copula"])
@pytest.mark.parametrize("order", ["max", "avg"])
def test_the_diamond_on_which_independence_tests_disagree(order, estimator):
    w, x, y, z = np.random.default_rng(0).normal(size=(4, 5000))
    x, y = x + 0.45 * w, y + 0.45 * w
    table = pd.DataFrame({"W": w, "X": x, "Y": y, "Z": x + y + 0.4 * z})
    # Given any one gene the other two stay dependent, so tests call X, Y and Z all colliders.
    for triple in ("WZX", "WZY", "XYZ"):
        precision = np.linalg.inv(table[list(triple)].corr())
        partial = precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
        assert norm.sf(abs(partial) * np.sqrt(5000)) < 1e-6
    skeleton = [tuple(edge) for edge in ("WX", "WY", "XZ", "YZ")]
    graph = cn.orient(table, skeleton, order=order, estimator=estimator)
    assert arrows(graph) == {("X", "Z"), ("Y", "Z")}
    assert graph.edges.query("directed")["evidence"].str.contains("X → Z ← Y. Their .* is -").all()
    # With a theta that lets every triple in, the strongest collider stands and its rivals yield.
    assert arrows(cn.orient(table, skeleton, order=order, estimator=estimator, theta=1)) >= arrows(
        graph
    )


def test_a_triple_that_conflicts_is_skipped_whole():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 2000))
    table = pd.DataFrame({"a": a, "b": a + c + 0.2 * b, "c": c, "d": d})
    graph = cn.orient(table, [("a", "b"), ("b", "c"), ("c", "d")], order="max", theta=1)
    assert arrows(graph) == {("a", "b"), ("c", "b")}
    assert "conflict" in graph.edges.query("not directed")["evidence"].item()


def test_a_shielded_triple_orients_nothing():
    x, y, z = np.random.default_rng(0).normal(size=(3, 500))
    graph = cn.orient(np.c_[x, y, x + y + z], 1 - np.eye(3), order="max", theta=1)
    assert graph.edges["directed"].tolist() == [False] * 3


def test_random_order_follows_the_seed():
    data = cn.datasets.random_dag(40, 100)
    found = [arrows(cn.orient(*data, order="rand", theta=0.1, seed=seed)) for seed in (1, 1, 2)]
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("estimator", ["sg", "mm", "copula"])
def test_default_theta_finds_no_collider_in_a_star_even_with_gaps(estimator):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 60))
    table[:, 1:] += 0.4 * table[:, :1]
    table[rng.random(table.shape) < np.arange(60) % 2 * 0.7] = np.nan
    graph = cn.orient(table, nx.star_graph(59), order="max", estimator=estimator)
    assert not arrows(graph)


@pytest.mark.parametrize("method", METHODS)
def test_all_three_steps(method):
    table, truth = cn.datasets.random_dag(60, 1000, degree=2)
    graph = cn.gene_network(table, method=method)
    found = cn.evaluate(graph, truth)
    assert min(found["skeleton_precision"], found["precision"]) > 0.7
    assert found["skeleton_recall"] > 0.4
    expected = getattr(cn, method)(cn.mutual_information(table, bins=5))
    np.testing.assert_allclose(graph.scores, expected, atol=1e-12)
    assert cn.gene_network(table, method=method, cut=100).edges.empty


def test_a_sweep_computes_each_triple_once():
    data, grid = cn.datasets.random_dag(30, 100), {"theta": [-0.1, 0, 0.1], "order": ["max", "avg"]}
    with mock.patch.object(colliders, "unshielded", wraps=colliders.unshielded) as listing:
        table = cn.sweep(cn.orient, *data, grid=grid, truth=data.truth).table
    assert listing.call_count == 1
    assert (
        table["f05"].iloc[-1]
        == cn.evaluate(cn.orient(*data, theta=0.1, order="avg"), data.truth)["f05"]
    )


def test_too_many_triples_are_refused_before_they_are_listed():
    table = np.random.default_rng(0).normal(size=(12, 400))
    with (
        mock.patch.object(colliders, "MAX_TRIPLES", 1000),
        pytest.raises(cn.InputError, match="79,401 triples"),
    ):
        cn.orient(table, nx.star_graph(399), order="avg")


@pytest.mark.slow
def test_avg_reaches_the_posters_figure_on_syntren():
    results = {"SynTReN 300": olsen.experiment(cn.datasets.syntren300(), 100, runs=3)}
    table = olsen.summary(results).loc["SynTReN 300"]
    best = table.loc["ours, best θ"]
    assert best["RAND"] < best["MAX"] < table.loc["poster, best θ", "AVG"] < best["AVG"]
    assert table.loc["ours, defaults", "auto"] > table.loc["ours, defaults", "degree"] > 0.9
    assert len(olsen.plot(results).axes[0].patches) == 4
