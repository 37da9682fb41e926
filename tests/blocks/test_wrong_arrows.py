"""Simulated studies whose looks point the wrong way, or that mimic a causal structure."""

import numpy as np
import pytest

import causalnb as cn

pytestmark = pytest.mark.slow


def z(a):
    return (a - a.mean(0)) / a.std(0)


def effect(rng, cause, width, strength=1.0):
    mixed = z(z(cause) @ rng.normal(size=(cause.shape[1], width)))
    return strength * mixed + rng.normal(size=(len(cause), width))


def panel(rng, n, width):
    return effect(rng, rng.normal(size=(n, 2)), width)


def diagnoses(rng, n, strength):
    x = panel(rng, n, 12)
    return x, effect(rng, x, 2, strength) > 0


def rounded(rng, n, strength):
    x = rng.normal(size=(n, 1))
    return x, effect(rng, x, 1, strength).round()


def counted(rng, n, strength):
    x = rng.normal(size=(n, 2))
    return x, rng.poisson(np.exp(1 + effect(rng, x, 3, strength) / 3))


def noisy_cause(rng, n, strength):
    x = panel(rng, n, 6)
    return z(x) + 0.8 * rng.normal(size=x.shape), effect(rng, x, 8, 2 * strength)


def cages(rng, n, strength):
    cage = np.arange(n) // 4
    by_cage = strength * rng.normal(size=(n, 12))[cage]
    return rng.integers(0, 2, n)[cage], rng.normal(size=(n, 12)) + by_cage


SIZES = [(60, 2.0), (150, 1.0), (400, 0.7), (400, 2.0)] * 5


@pytest.mark.parametrize("study", [diagnoses, rounded, counted, noisy_cause, cages])
def test_the_looks_of_an_effect_seldom_reverse_the_arrow(study):
    found = [cn.direction(*study(np.random.default_rng(k), *how)) for k, how in enumerate(SIZES)]
    assert sum(each.verdict == "y->x" for each in found) <= 2


def shared_column(rng, n, _):
    age, bmi = rng.normal(size=(2, n, 1))
    parts = {"a": [age], "b": [age, bmi], "c": [bmi]}
    return {name: np.hstack([*own, rng.normal(size=(n, 2))]) for name, own in parts.items()}


def two_hidden_causes(rng, n, strength):
    h, k = rng.normal(size=(2, n, 2))
    causes = {"a": h, "b": np.hstack([h, k]), "c": k}
    return {name: effect(rng, cause, 6, strength) for name, cause in causes.items()}


@pytest.mark.parametrize("study", [shared_column, two_hidden_causes])
def test_what_only_looks_like_a_collider_seldom_gives_an_arrow(study):
    found = [cn.block_graph(study(np.random.default_rng(k), *how)) for k, how in enumerate(SIZES)]
    assert sum(graph.edges["directed"].any() for graph in found) <= 2


def test_many_blocks_that_measure_one_thing_seldom_give_an_arrow():
    arrows = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        cause = rng.normal(size=((49, 100)[seed % 2], 1 + seed % 3))
        blocks = {f"b{k}": effect(rng, cause, 3 + seed % 5, 1.3) for k in range(18)}
        arrows += cn.block_graph(blocks).edges["directed"].any()
    assert arrows <= 2


def test_with_many_rows_and_a_noisy_mediator_no_more_arrows_are_wrong_than_is_stated():
    wrong = stated = 0
    for seed in range(20, 32):
        cohort = cn.datasets.cohort(500, seed=seed)
        arrows = cn.block_graph(cohort.blocks).edges.query("directed")
        wrong += len(arrows) - len(arrows.merge(cohort.truth, on=["source", "target"]))
        stated += (1 - arrows["confidence"]).sum()
    assert wrong <= stated


def test_tight_dependence_seldom_gives_a_false_link():
    false = 0
    for seed, (n, strength) in enumerate(SIZES):
        a, b, *noise = np.random.default_rng(seed).normal(size=(5, n))
        c = a + b + 0.25 / strength * noise[0]
        d, e = c + 0.25 / strength * np.array(noise[1:])
        edges = cn.block_graph({"a": a, "b": b, "c": c, "d": d, "e": e}).edges
        sure = edges[~edges["evidence"].str.contains("cannot tell which")]
        ends = sure["source"] + sure["target"]  # a with b is a matter of the test's level
        false += (~ends.str.contains("c|ab|ba")).any()
    assert false <= 2
