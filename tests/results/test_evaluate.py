from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

import causalnb as cn
from causalnb.results.base import Record
from causalnb.results.edges import edge_table

TRUTH = [("a", "b"), ("b", "c"), ("c", "d"), ("a", "d")]


def causal_graph(edges, scores=None, dropped=(), **more):
    if scores is None:
        scores = pd.DataFrame(0.0, list("abcde"), list("abcde"))
    table = edge_table(pd.DataFrame(edges, columns=["source", "target", "directed"]))
    return cn.CausalGraph(Record.of("orient", {}, 0, 10, dropped), table, scores, **more)


def test_right_reversed_undirected_and_extra_edges():
    graph = causal_graph([("a", "b", True), ("c", "b", True), ("c", "d", False), ("a", "e", True)])
    found = cn.evaluate(graph, TRUTH)
    assert found[["precision", "recall", "shd"]].tolist() == [1 / 3, 1 / 4, 4]
    assert found["f05"] == pytest.approx(1.25 * (1 / 12) / (0.25 / 3 + 1 / 4))
    assert found[["skeleton_precision", "skeleton_recall"]].tolist() == [3 / 4, 3 / 4]


def test_every_form_of_a_truth_scores_alike(tmp_path):
    graph = causal_graph([("a", "b", True), ("c", "b", True)])
    table = pd.DataFrame(TRUTH, columns=["source", "target"])
    matrix = nx.to_pandas_adjacency(nx.DiGraph(TRUTH))
    gold = pd.DataFrame([(*edge, 1) for edge in TRUTH] + [("d", "b", 0)])
    table.to_csv(tmp_path / "truth.csv", index=False)
    forms = [
        nx.DiGraph(TRUTH),
        nx.MultiDiGraph(TRUTH * 2),
        table,
        table[["target", "source"]],
        table.set_axis(["Cause", "Effect"], axis=1),
        gold,
        matrix,
        matrix.iloc[::-1].astype(bool),
        matrix.loc[["a", "b", "c"]],
        matrix.reset_index(drop=True),
        np.pad(matrix.to_numpy(), (0, 1)),
        causal_graph([(*edge, True) for edge in TRUTH]),
        tmp_path / "truth.csv",
    ]
    for form in forms:
        pd.testing.assert_series_equal(cn.evaluate(graph, form), cn.evaluate(graph, TRUTH))


def test_a_symmetric_matrix_and_an_undirected_graph_predict_no_arrow():
    skeleton = nx.Graph(TRUTH)
    links = causal_graph([(*edge, False) for edge in TRUTH])
    for form in (skeleton, nx.to_pandas_adjacency(skeleton), links, links.to_networkx()):
        found = cn.evaluate(form, TRUTH)
        assert found[["recall", "f05", "skeleton_f05", "shd"]].tolist() == [0, 0, 1, 4]


def test_two_way_edges_and_self_loops_count_once_or_never():
    truth = nx.DiGraph([("a", "b"), ("b", "a"), ("b", "c"), ("c", "c"), ("c", "a")])
    found = cn.evaluate([("b", "a"), ("b", "c"), ("c", "a")], truth)
    assert found[["precision", "recall", "shd"]].tolist() == [1, 1, 1]
    assert cn.evaluate(truth, truth).drop("shd").eq(1).all()


@given(st.integers(0, 10_000))
def test_areas_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scores = pd.DataFrame(rng.choice([0, 0, 0.1, 0.5, 2], (9, 9)))
    truth = rng.random((9, 9)) < 0.3
    found = cn.evaluate(scores.iloc[::-1], pd.DataFrame(truth))
    pairs = ~np.eye(9, dtype=bool)
    assert found["aupr"] == pytest.approx(
        average_precision_score(truth[pairs], scores.values[pairs])
    )
    assert found["auroc"] == pytest.approx(roc_auc_score(truth[pairs], scores.values[pairs]))
    assert found.drop("shd").between(0, 1).all()


@pytest.mark.parametrize("pairs", ["possible", "known"])
@given(st.integers(0, 10_000))
def test_pairs_that_were_impossible_or_are_unknown_are_left_out(pairs, seed):
    rng, names = np.random.default_rng(seed), list("abcdefgh")
    truth, scored = rng.random((8, 8)) < 0.25, ~np.eye(8, dtype=bool)
    truth[0, 1], truth[1, 0], truth[2, 4], truth[0, 4] = True, False, True, False
    truth &= scored
    scored[5:], scored[:, 3], scored[1, 2] = False, False, False
    scores = pd.DataFrame(rng.choice([0, 0.1, 0.5, 2], (8, 8)) * scored, names, names)
    known = cn.Knowledge(forbidden=[("b", "c")], roots=["d"])
    graph = causal_graph([], scores, regulators=tuple("abcde"), knowledge=known)
    if pairs == "known":
        scored &= truth.any(axis=1)[:, None] & truth.any(axis=0)
    found = cn.evaluate(graph, pd.DataFrame(truth, names, names), pairs=pairs)
    assert found["aupr"] == pytest.approx(
        average_precision_score(truth[scored], scores.values[scored])
    )
    assert found["auroc"] == pytest.approx(roc_auc_score(truth[scored], scores.values[scored]))


def test_the_masks_also_apply_to_the_arrows():
    graph = causal_graph(
        [("a", "b", True), ("a", "e", True), ("b", "d", True)], regulators=("a", "b")
    )
    assert cn.evaluate(graph, TRUTH)[["precision", "recall", "shd"]].tolist() == [1 / 3, 1 / 3, 4]
    assert cn.evaluate(graph, TRUTH, pairs="known")[["precision", "shd"]].tolist() == [1 / 2, 3]
    with pytest.raises(cn.InputError, match="'known'"):
        cn.evaluate(graph, TRUTH, pairs="knwon")


def test_a_sign_of_zero_is_still_an_edge():
    signed = pd.DataFrame(TRUTH, columns=["source", "target"]).assign(sign=[1, 0, 0, 1])
    assert cn.evaluate(TRUTH, signed)["precision"] == 1


def test_empty_graphs_give_numbers():
    assert cn.evaluate(causal_graph([]), TRUTH)[["f05", "shd", "auroc"]].tolist() == [0, 4, 0.5]
    assert cn.evaluate([], []).notna().all()


def test_a_dropped_gene_costs_recall_and_an_unknown_one_is_an_error():
    graph = causal_graph([("a", "b", True)], dropped=[("x", "column", "gone", "constant")])
    for each in (graph, replace(graph, skeleton_given=True)):
        assert cn.evaluate(each, [("a", "b"), ("a", "gone")])["recall"] == 0.5
    with pytest.raises(cn.InputError, match=r"'A'.*did you mean 'a'"):
        cn.evaluate(graph, [("A", "b")])


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (3, "must be a networkx graph"),
        (["a", "b"], "pairs"),
        ([("x", "y")], "share no name"),
        (pd.DataFrame({"source": ["a"], "target": [None]}), "lacks a source or a target"),
        (pd.DataFrame({"source": ["a"], "target": ["b"], "directed": ["no"]}), "True or False"),
        (pd.DataFrame([[0, np.nan], [1, 0]], list("ab"), list("ab")), "column 'b', row 'a'"),
        (pd.DataFrame(np.full((5, 4), 0.5)), "neither an edge table"),
    ],
)
def test_bad_truths_are_named(truth, message):
    with pytest.raises(cn.InputError, match=message):
        cn.evaluate(TRUTH, truth)


def test_orient_is_scored_on_its_skeleton_alone(tmp_path):
    table, truth = cn.datasets.random_dag(40, 60, seed=1)
    given = [*list(truth.edges)[::2], *list(nx.non_edges(truth.to_undirected()))[:5]]
    cn.orient(table, given).save(tmp_path / "graph.causalnb")
    graph = cn.load(tmp_path / "graph.causalnb")
    arrows = [*given, *(edge[::-1] for edge in given)]
    real = [truth.has_edge(*edge) for edge in arrows]
    scores = [graph.scores.at[edge] for edge in arrows]
    found, drawn = cn.evaluate(graph, truth), graph.edges.query("directed")
    assert found["auroc"] == pytest.approx(roc_auc_score(real, scores))
    assert found["aupr"] == pytest.approx(average_precision_score(real, scores))
    assert found["recall"] == sum(map(truth.has_edge, drawn["source"], drawn["target"])) / sum(real)
    assert found["skeleton_recall"] == 1


def test_what_knowledge_rules_out_for_blocks_is_left_out(tmp_path):
    blocks = dict(zip("abcd", np.random.default_rng(0).normal(size=(4, 60, 2)), strict=True))
    cn.block_graph(blocks, knowledge="a -> b -> c; roots: d").save(tmp_path / "graph.causalnb")
    truth = [("a", "b"), ("b", "c"), ("c", "a"), ("a", "d")]
    found = cn.evaluate(cn.load(tmp_path / "graph.causalnb"), truth)
    assert found[["precision", "recall", "auroc"]].tolist() == [1, 1, 1]


def test_genes_that_were_not_measured_are_no_easy_negatives():
    scores = pd.DataFrame(np.random.default_rng(0).random((5, 5)), list("abcde"), list("abcde"))
    graph, truth = causal_graph([], scores), nx.DiGraph(TRUTH)
    truth.add_nodes_from("vwxyz")
    assert cn.evaluate(graph, truth)["auroc"] == cn.evaluate(graph, TRUTH)["auroc"]
