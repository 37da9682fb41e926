import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causalnb as cn
from causalnb.blocks.graph.edges import unresolved
from causalnb.blocks.graph.orientation import Triple, beliefs
from causalnb.blocks.graph.skeleton import PairTest
from causalnb.datasets.mechanisms import FAMILIES

ROWS = 150


def blocks(parents, seed=0, width=3):
    """Linear Gaussian blocks; `parents` is in causal order."""
    rng, made = np.random.default_rng(seed), {}
    for name, causes in parents.items():
        turned = (
            made[cause] @ np.linalg.qr(rng.normal(size=(width, width)))[0] for cause in causes
        )
        values = sum(turned) + 0.8 * rng.normal(size=(ROWS, width))
        made[name] = values / values.std()
    return made


def arrows(graph):
    return set(
        graph.edges.query("directed")[["source", "target"]].itertuples(index=False, name=None)
    )


CHAIN = blocks({"a": "", "b": "a", "c": "b", "lone": ""})
COLLIDER = blocks({"a": "", "b": "", "c": "ab", "d": "c"})


def test_indirect_and_independent_pairs_are_removed_with_the_reason():
    graph = cn.block_graph(CHAIN)
    assert {frozenset(edge) for edge in graph.to_networkx().edges} == {
        frozenset("ab"),
        frozenset("bc"),
    }
    reasons = graph.removed.set_index(["source", "target"])["reason"]
    assert reasons["a", "c"] == "explained by b"
    assert reasons["a", "lone"].startswith("no evidence of dependence")
    with pytest.raises(cn.InputError, match="explained by b"):
        graph.pair("c", "a")


def test_a_collider_orients_and_propagates():
    graph = cn.block_graph(COLLIDER)
    evidence = graph.edges.set_index(["source", "target"])["evidence"]
    assert arrows(graph) == {("a", "c"), ("b", "c"), ("c", "d")}
    assert "Both a and b go with c, yet c does not tie them" in evidence["a", "c"]
    assert "the effect runs on from c to d" in evidence["c", "d"]
    assert graph.pair("c", "a").columns.shape == (9, 4)
    assert set(graph.edges["ground"]) == {"structure"}


def test_beliefs_are_the_exact_marginals_of_one_triple():
    own, collider = np.array([0.3, -0.8]), 1.5
    total, parts = beliefs(
        [("a", "c"), ("b", "c")], own, [Triple(0, 1, "c", ("a", "b"))], np.array([collider])
    )
    joint = np.exp([[0, own[1]], [own[0], own.sum() + collider]])
    exact = np.log([joint[1].sum() / joint[0].sum(), joint[:, 1].sum() / joint[:, 0].sum()])
    assert np.allclose(own + parts[0], exact)
    assert np.allclose(total, exact, atol=0.05)


@pytest.mark.parametrize("method", ["auto", "drbm", "anm"])
def test_knowledge_is_always_honoured(method):
    graph = cn.block_graph(COLLIDER, method=method, knowledge="d -> a; c -> b; a -/> c")
    assert {("d", "a"), ("c", "b")} <= arrows(graph)
    assert not graph.to_networkx().has_edge("a", "c")
    assert graph.scores.loc["a", "c"] == 0


def test_roots_and_tiers_orient_what_is_linked():
    assert arrows(cn.block_graph(CHAIN, knowledge="tiers: c < b < a")) == {("c", "b"), ("b", "a")}
    assert arrows(cn.block_graph(CHAIN, knowledge={"roots": ["b"]})) == {("b", "a"), ("b", "c")}


@pytest.mark.parametrize("carrier, other", ["bc", "cb"])
def test_a_root_shows_which_block_carries_its_effect_even_with_a_direct_path(carrier, other):
    tables = blocks({"a": "", carrier: "a", other: carrier}, seed=3)
    tables[other] = tables[other] + 0.25 * tables["a"]
    edges = cn.block_graph(tables, knowledge="roots: a").edges.set_index(["source", "target"])
    assert edges.loc[(carrier, other), ["directed", "ground"]].tolist() == [True, "design"]


def test_a_link_that_a_noisy_mediator_mostly_explains_says_how_much_is_left():
    rng = np.random.default_rng(0)
    a, *noise = rng.normal(size=(4, 1000))
    b = a + 0.7 * noise[0]
    graph = cn.block_graph({"a": a, "b": b + 0.6 * noise[1], "c": b + 0.7 * noise[2]})
    edge = graph.edges.query("source != 'b' and target != 'b'").iloc[0]
    marginal, partial = np.corrcoef(a, b + 0.7 * noise[2])[0, 1], 0.33  # partial, in theory
    assert edge["left_low"] < (partial / marginal) ** 2 < edge["left_high"] < 0.4
    assert "possibly indirect" in edge["evidence"] and edge["possibly_indirect"]


def test_an_arrow_is_not_said_to_run_through_its_own_effect():
    a, *noise = np.random.default_rng(0).normal(size=(3, 1000))
    tables = {"a": a, "b": a + noise[0], "c": a + noise[0] + 0.3 * noise[1]}
    edges = cn.block_graph(tables, knowledge="tiers: a < b < c").edges.set_index("target")
    assert edges.loc["b", "left"] < 0.35 and not edges.loc["b", "possibly_indirect"]


def test_one_carrier_among_many_columns_is_not_taken_for_the_effect():
    rng = np.random.default_rng(0)
    root, wide = rng.integers(0, 3, 200), rng.normal(size=(200, 500))
    wide[:, 7] += 1.5 * root
    tables = {"root": root, "wide": wide, "trait": wide[:, 7] + rng.normal(size=200)}
    graph = cn.block_graph(tables, knowledge="roots: root")
    assert arrows(graph) == {("root", "wide"), ("wide", "trait")}


@pytest.mark.parametrize("lacking", [0, 2], ids=["whole", "each lacks other samples"])
def test_a_mediator_is_found_among_many_candidates(lacking):
    tables = blocks({"a": "", "m": "a", "z": "m"} | dict.fromkeys("bcdef", "m"))
    for k, table in enumerate(tables.values()):
        table[k * lacking : (k + 1) * lacking] = np.nan
    reasons = cn.block_graph(tables).removed["reason"]
    assert len(reasons) == 21
    assert reasons.str.contains(r"explained by (?:\w, )*m").all()


def test_a_forbidden_link_is_no_evidence_of_independence():
    graph = cn.block_graph(
        blocks({"a": "", "b": "a", "c": "ab"}, seed=2), knowledge="a -/> c; c -/> a"
    )
    assert "though the data link them" in graph.removed["reason"].item()
    assert not graph.edges["evidence"].str.contains("common effect").any()


def test_a_cycle_of_required_arrows_is_named():
    with pytest.raises(cn.InputError, match="closes a cycle"):
        cn.block_graph(CHAIN, knowledge="a -> b -> c -> a")


def test_an_empty_graph_says_why():
    graph = cn.block_graph(blocks({"a": "", "b": "", "c": ""}))
    assert graph.summary().endswith("no pair of blocks shows evidence of dependence.")
    assert "<img" in graph._repr_html_()


def test_order_units_and_threads_change_nothing():
    order = np.random.default_rng(0).permutation(ROWS)
    moved = {name: COLLIDER[name][order, ::-1] * [1e3, 1, 1e-2] for name in "dbca"}
    first, second = cn.block_graph(COLLIDER, n_jobs=1), cn.block_graph(moved, n_jobs=3)
    pd.testing.assert_frame_equal(*(each.edges.drop(columns="columns") for each in (first, second)))
    pd.testing.assert_frame_equal(first.scores, second.scores)


def test_gaps_in_one_block_do_not_touch_the_others():
    gappy = CHAIN["lone"].copy()
    gappy[:60] = np.nan
    pd.testing.assert_frame_equal(
        cn.block_graph(CHAIN).edges, cn.block_graph(CHAIN | {"lone": gappy}).edges, atol=0.005
    )


def test_a_link_that_gaps_keep_from_being_tested_gets_no_arrow():
    third = np.arange(ROWS)[:, None] % 3
    gappy = {name: np.where(third == k, np.nan, CHAIN[name]) for k, name in enumerate("abc")}
    graph = cn.block_graph(gappy)
    assert (len(graph.edges), arrows(graph)) == (3, set())


def test_two_copies_of_a_cause_do_not_explain_each_other_away():
    twin = CHAIN["a"] + 0.02 * np.random.default_rng(0).normal(size=(ROWS, 3))
    graph = cn.block_graph({"a": CHAIN["a"], "twin": twin, "b": CHAIN["b"]})
    assert graph.neighbourhood("b")["evidence"].str.contains("cannot tell which").any()


def test_of_two_links_that_explain_each_other_the_less_explained_stays():
    explained = {"dependent": True, "explained": True}
    tests = {
        ("a", "b"): PairTest(1e-3, conditional=0.01, **explained),
        ("a", "c"): PairTest(1e-9, conditional=0.5, **explained),
        ("b", "c"): PairTest(1e-9, True),
    }
    assert unresolved(tests, "abc") == [("a", "b")]


def test_covariates_and_subjects_reach_every_test():
    rng = np.random.default_rng(0)
    subject, age = np.repeat(np.arange(30), 5), rng.normal(size=(ROWS, 1))
    own = 2 * age + rng.normal(size=(3, 30, 3))[:, subject] + rng.normal(size=(3, ROWS, 3))
    tables = dict(zip("abc", np.cumsum(own, axis=0), strict=True))
    graph = cn.block_graph(tables, covariates=age, subjects=subject)
    assert {frozenset(edge) for edge in graph.to_networkx().edges} == {
        frozenset("ab"),
        frozenset("bc"),
    }


@pytest.mark.slow
def test_simulated_graphs_are_recovered_without_cycles():
    scores = []
    for seed, family in enumerate(FAMILIES):
        data = cn.datasets.block_dag(8, 200, family=family, seed=seed)
        graph = cn.block_graph(data.blocks)
        assert nx.is_directed_acyclic_graph(nx.DiGraph(list(arrows(graph))))
        scores.append(cn.evaluate(graph, data.truth)[["precision", "recall"]])
    precision, recall = np.mean(scores, axis=0)
    assert (precision > 0.95, recall > 0.3) == (True, True)


def test_the_papers_graph_keeps_the_edges_over_its_threshold():
    everything = cn.block_graph(
        COLLIDER, method="drbm", estimator="counts", binning="width", threshold=0
    )
    cut = everything.edges["strength"].median()
    strong = cn.block_graph(
        COLLIDER, method="drbm", estimator="counts", binning="width", threshold=cut
    )
    assert (len(everything.edges), len(strong.edges), len(strong.removed)) == (6, 3, 3)
    assert strong.edges["strength"].min() > cut


def test_nutrimouse_has_no_arrow_into_what_was_set_by_design():
    graph = cn.block_graph(cn.datasets.nutrimouse().blocks)
    assert {("diet", "lipids"), ("genotype", "lipids")} <= arrows(graph)
    assert not {target for _, target in arrows(graph)} & {"diet", "genotype"}


@pytest.mark.parametrize(
    "given", [[CHAIN["a"], CHAIN["b"]], {"a": CHAIN["a"]}, dict.fromkeys(range(61))]
)
def test_blocks_must_be_a_dict_of_a_fitting_size(given):
    with pytest.raises(cn.InputError, match="2 to 60 named tables"):
        cn.block_graph(given)
