"""Simulated studies in which no gene regulates another, and ones with very clear answers."""

import re

import numpy as np
import pytest

import causalnb as cn


def modules(rng, n, genes, strength):
    drivers = np.repeat(rng.normal(size=(n, 5)), genes // 5, 1)
    return strength * drivers + rng.normal(size=(n, genes)) * rng.uniform(0.3, 1.5, genes)


def overlapping_modules(rng, n, genes, strength):
    loadings = rng.normal(size=(4, genes)) * (rng.random((4, genes)) < 0.3)
    return strength * rng.normal(size=(n, 4)) @ loadings + rng.normal(size=(n, genes))


def replicates(rng, n, genes, strength):
    return np.repeat(rng.normal(size=(n // 4, genes)), 4, 0) + rng.normal(
        0, 0.3 / strength, (n, genes)
    )


def normalised_cells(rng, n, genes, strength):
    level = rng.normal(0, 1.5, genes) + rng.normal(0, 0.5, (4 * n, genes))
    reads = rng.poisson(0.3 * np.exp(level + rng.normal(0, 0.6 * strength, (4 * n, 1))))
    return np.log1p(1e4 * reads / np.maximum(reads.sum(1, keepdims=True), 1))


def cell_types(rng, n, genes, strength):
    markers = rng.normal(0, strength, (3, genes)) * (rng.random(genes) < 0.3)
    level = rng.normal(size=genes) + rng.normal(0, 0.3, (2 * n, genes))
    return rng.poisson(2 * np.exp(level + markers[rng.integers(0, 3, 2 * n)]))


def batches(rng, n, genes, strength):
    return (
        rng.normal(size=(n, genes)) + strength * rng.normal(size=(4, genes))[rng.integers(0, 4, n)]
    )


STUDIES = modules, overlapping_modules, replicates, normalised_cells, cell_types, batches
SIZES = [(60, 200, 1.0), (200, 100, 0.6), (200, 40, 2.0), (600, 60, 1.0), (400, 25, 1.0)]


@pytest.mark.parametrize("study", STUDIES)
def test_a_hidden_driver_gives_an_arrow_in_at_most_one_run_of_ten(study):
    graphs = [
        cn.gene_network(study(np.random.default_rng([seed, *size[:2]]), *size))
        for size in SIZES
        for seed in range(4)
    ]
    assert sum(graph.edges["directed"].any() for graph in graphs) <= 2


def test_hidden_drivers_are_reported_as_modules():
    graph = cn.gene_network(modules(np.random.default_rng(0), 200, 100, 1.0))
    found = graph.modules.assign(driver=lambda table: table["gene"] // 20)
    assert found.groupby("module")["driver"].nunique().tolist() == [1] * 5
    assert len(found) > 90
    assert "Hidden drivers" in " ".join(graph.notes)
    assert cn.gene_network(np.random.default_rng(0).normal(size=(30, 500))).modules.empty


def test_a_hidden_driver_of_other_genes_costs_a_sound_graph_nothing():
    table, truth = cn.datasets.random_dag(60, 300, seed=1)
    driven = batches(np.random.default_rng(0), 300, 20, 1.0)
    graph = cn.gene_network(table.assign(**{f"x{k}": x for k, x in enumerate(driven.T)}))
    assert not graph.edges.query("directed")["source"].str.startswith("x").any()
    assert cn.evaluate(graph, truth)["f05"] > 0.9


@pytest.mark.parametrize("samples", [2000, 20_000])
def test_more_samples_do_no_harm(samples):
    table, truth = cn.datasets.random_dag(100, samples, seed=5)
    found = cn.evaluate(cn.gene_network(table), truth)
    assert found["skeleton_f05"] > 0.98
    assert found["f05"] > 0.95


@pytest.mark.parametrize("noise", [0.2, 0.06, 0.04])
def test_nearly_identical_genes_are_linked(noise):
    rng = np.random.default_rng(0)
    edges = cn.gene_network(
        rng.normal(size=(2000, 1)) + rng.normal(0, noise, (2000, 5)).cumsum(1)
    ).edges
    assert sorted(edges[["source", "target"]].apply(sorted, axis=1)) == [
        [k, k + 1] for k in range(4)
    ]
    assert not edges["directed"].any()


@pytest.mark.parametrize("study", STUDIES)
def test_a_list_of_regulators_turns_no_hidden_driver_into_arrows(study):
    for size in SIZES[:3]:
        table = study(np.random.default_rng(size[:2]), *size)
        graph = cn.gene_network(table, regulators=range(0, size[1], 10))
        assert not graph.edges["directed"].any()
        assert graph.scores.max(axis=None) < 0.6


def test_idle_regulators_gain_nothing_from_other_genes_operons():
    rng = np.random.default_rng(0)
    operons = np.repeat(rng.normal(size=(100, 150)), 4, 1) + rng.normal(0, 0.3, (100, 600))
    graph = cn.gene_network(np.c_[rng.normal(size=(100, 60)), operons], regulators=range(60))
    assert graph.scores.max(axis=None) < 0.2


def test_rows_that_are_only_alike_count_for_less_and_are_not_averaged():
    graph = cn.gene_network(replicates(np.random.default_rng(0), 120, 200, 0.6))
    assert graph.n == 120
    assert re.search(r"120 rows depend on each other, and count as [34]\d ", " ".join(graph.notes))
