"""Priors, perturbations, and the parts of the answer beside its edges, on simulated regulons."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causalnb as cn
from causalnb.kernels.regulons import elastic_net, largest
from causalnb.networks.default.prior import _NOISE, _SHARPNESS, _predicted
from causalnb.networks.default.profiles import profiles_of, unit


def regulons():
    """Twelve regulators whose own levels follow their activities only loosely, 20 targets each."""
    rng, ids = np.random.default_rng(0), [f"s{i}" for i in range(120)]
    activity = pd.DataFrame(rng.normal(size=(120, 12)), ids).add_prefix("R")
    truth = pd.DataFrame({"source": activity.columns.repeat(20)})
    truth = truth.assign(
        target=[f"g{i:03}" for i in range(240)], sign=rng.choice([1, 1, 1, -1], 240)
    )
    targets = (activity[truth["source"]] * truth["sign"].to_numpy()).set_axis(
        truth["target"], axis=1
    )
    table = (0.4 * activity).join(targets) + rng.normal(0, 0.8, (120, 252))
    return table.rename_axis(columns=None), truth, activity


TABLE, TRUTH, ACTIVITY = regulons()
LISTED, PRIOR, UNKNOWN = list(ACTIVITY), TRUTH[::2], TRUTH[1::2]


@pytest.fixture(scope="module")
def graph():
    return cn.gene_network(TABLE, regulators=LISTED, prior=PRIOR)


def pairs(table):
    return set(zip(table["source"], table["target"], strict=True))


def test_largest_matches_a_stable_sort():
    values = np.random.default_rng(0).integers(-3, 3, (20, 30)).astype(np.float32)
    for count in (1, 7, 40):
        assert (largest(values, count) == np.argsort(-values, kind="stable")[:, :count]).all()


def test_the_elastic_net_matches_scikit_learn():
    from sklearn.linear_model import ElasticNet

    rng = np.random.default_rng(0)
    sources = unit(rng.normal(size=(6, 40)) + rng.normal(size=40) / 2)
    target = unit((sources[0] - sources[3] + rng.normal(0, 0.1, 40))[None])
    found = elastic_net(sources, np.arange(6)[None], target @ sources.T, 0.1, 0.3)
    peer = ElasticNet(0.4 / 40, l1_ratio=0.25, fit_intercept=False, tol=1e-6).fit(
        sources.T, target[0]
    )
    np.testing.assert_allclose(found[0], peer.coef_, atol=1e-3)


def test_a_known_target_has_no_say_in_its_own_vote():
    profiles, listed = profiles_of(TABLE.to_numpy(np.float32).T), np.arange(252)[:, None] % 3 == 0
    _, left_out = _predicted(np.arange(50), profiles, listed)
    views = np.hstack([profiles.pooled, profiles.flat])[:50]
    likeness, share = np.exp(_SHARPNESS * (views @ views.T / 2 - 1)), listed[:50].mean()
    weights = np.linalg.solve(likeness[1:, 1:] + _NOISE * np.eye(49), listed[1:50] - share)
    assert left_out[0] == pytest.approx(likeness[0, 1:] @ weights + share, abs=1e-4)


def test_a_prior_finds_further_targets_and_marks_its_own(graph):
    edges = graph.edges.query("directed")
    assert pairs(edges[edges["in_prior"]]) == pairs(PRIOR)
    assert len(pairs(graph.top(200)) & pairs(UNKNOWN)) >= 76
    assert len(pairs(edges) - pairs(TRUTH)) <= 2
    assert set(edges["ground"]) == {"design"}


def test_a_sign_comes_from_the_prior_and_never_from_a_correlation(graph):
    edges = graph.edges.set_index(["source", "target"])
    assert edges["sign"][list(zip(PRIOR["source"], PRIOR["target"], strict=True))].tolist() == list(
        PRIOR["sign"]
    )
    assert not edges.query("not in_prior")["sign"].any()
    assert edges.query("not in_prior")["correlation"].ne(0).all()


@pytest.mark.parametrize("signed", [True, False])
def test_activities_follow_the_samples_and_need_no_measured_regulator(signed):
    table = TABLE.drop(columns="R0").iloc[::-1]
    found = cn.gene_network(table, prior=PRIOR if signed else PRIOR.drop(columns="sign"))
    assert list(found.activities.index) == list(table.index)
    fits = found.activities.corrwith(ACTIVITY)
    assert (fits if signed else fits.abs()).min() > 0.93
    assert fits.median() > 0.93
    assert "get an activity but no edge: 'R0'" in " ".join(found.notes)


def test_every_form_of_a_prior_gives_the_same(graph, tmp_path):
    matrix = PRIOR.pivot_table("sign", "target", "source", fill_value=0)
    PRIOR.to_csv(tmp_path / "edges.csv", index=False)
    matrix.to_csv(tmp_path / "matrix.tsv", sep="\t")
    forms = [
        PRIOR.iloc[::-1].rename(columns={"sign": "weight"}),
        PRIOR.assign(sign=PRIOR["sign"].map({1: "+", -1: "repression"})),
        nx.from_pandas_edgelist(PRIOR, edge_attr="sign", create_using=nx.DiGraph),
        matrix,
        tmp_path / "edges.csv",
        tmp_path / "matrix.tsv",
    ]
    for form in forms:
        found = cn.gene_network(TABLE, regulators=LISTED, prior=form)
        pd.testing.assert_frame_equal(found.edges, graph.edges)


def test_order_units_and_threads_change_nothing(graph):
    rng = np.random.default_rng(0)
    changed = TABLE.iloc[rng.permutation(120), rng.permutation(252)] * 10 ** rng.uniform(-3, 3, 252)
    found = cn.gene_network(changed, regulators=LISTED[::-1], prior=PRIOR, n_jobs=2)
    pd.testing.assert_frame_equal(found.scores, graph.scores, atol=1e-4)
    pd.testing.assert_frame_equal(found.modules, graph.modules, atol=1e-4)
    pd.testing.assert_frame_equal(found.activities.loc[TABLE.index], graph.activities, atol=1e-4)


@pytest.mark.parametrize("column", ["source", "target"])
def test_a_shuffled_prior_is_no_constraint(column):
    wrong = PRIOR.assign(**{column: np.random.default_rng(0).permutation(PRIOR[column])})
    found, alone = (cn.gene_network(TABLE, regulators=LISTED, prior=x) for x in (wrong, None))
    assert len(pairs(found.edges) - pairs(TRUTH)) <= 2
    assert cn.evaluate(found, TRUTH)["aupr"] > 0.8 * cn.evaluate(alone, TRUTH)["aupr"]


def knock_outs(shift=-4.0):
    """A Gaussian chain a → b → c, which shows no direction, with b perturbed in some rows."""
    rng, ids = np.random.default_rng(0), [f"s{i}" for i in range(400)]
    said = pd.Series(np.where(rng.random(400) < 0.04, "b", None), ids)
    a, own, noise = rng.normal(size=(3, 400))
    b = np.where(said == "b", shift, 0.8 * a) + own
    return pd.DataFrame({"a": a, "b": b, "c": noise - 0.8 * b}, ids), said


@pytest.mark.parametrize("shift", [-3.0, 3.0])
def test_a_knock_out_or_induction_shows_direction_and_sign(shift):
    table, said = knock_outs(shift)
    assert not cn.gene_network(table).edges["directed"].any()
    edges = cn.gene_network(table, perturbed=said[::-1]).edges.query("directed")
    assert edges[["source", "target", "ground", "sign"]].to_numpy().tolist() == [
        ["b", "c", "design", -1]
    ]


def test_perturbed_follows_the_rows_in_every_form():
    table, said = knock_outs()
    expected = cn.gene_network(table, perturbed=said)
    for found in (
        cn.gene_network(table.assign(ko=said).sample(frac=1, random_state=0), perturbed="ko"),
        cn.gene_network(table, perturbed=list(said)),
        cn.gene_network(table, perturbed=said.fillna("wild type").astype("category")),
    ):
        pd.testing.assert_frame_equal(found.edges, expected.edges)
    assert "serve as controls: 'wild type'" in " ".join(found.notes)
    numbered = cn.gene_network(table.to_numpy(), perturbed=np.where(said == "b", 1, np.nan))
    assert numbered.targets() == {1: [2]}
    assert cn.gene_network(table, perturbed=said, resamples=3).edges.query("directed")[
        "stability"
    ].tolist() == [1]
    swept = cn.sweep(
        cn.gene_network,
        table,
        perturbed=said[::-1],
        subsample=0.9,
        runs=2,
        grid={"confidence": [0.7]},
        truth=[("b", "c")],
    )
    assert swept.table["recall"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"prior": [("R0", "G000")]}, "gene in prior: 'G000'; did you mean 'g000'"),
        ({"prior": []}, "prior has no edge"),
        ({"prior": PRIOR.assign(sign="up?")}, r"'up\?' is no sign"),
        ({"prior": PRIOR, "method": "clr"}, "prior would be ignored"),
        ({"perturbed": ["r1"] * 5 + [None] * 115}, "gene in perturbed: 'r1'; did you mean 'R1'"),
        ({"perturbed": ["R1"] * 120}, "for every sample"),
        ({"perturbed": TABLE[["R0", "R1"]]}, "needs one column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_priors_and_perturbations_are_named(more, message):
    with pytest.raises(cn.InputError, match=message):
        cn.gene_network(TABLE, **more)


def test_top_lists_the_best_pairs_of_an_empty_graph():
    graph = cn.gene_network(TABLE, regulators=LISTED, confidence=0.99)
    top, scores = graph.top(50), graph.scores
    assert graph.edges.empty
    assert list(top)[:-1] == list(graph.edges)
    assert top["confidence"].tolist() == pytest.approx(
        np.sort(np.maximum(scores, scores.T), None)[::-2][:50]
    )
    assert len(pairs(top) & pairs(TRUTH)) >= 33
    assert top[["strength", "correlation"]].notna().all(axis=None)
    assert sum(map(len, graph.targets(50).values())) == top["directed"].sum() >= 45
    assert len(graph.top(10**6)) == 12 * 240 + 66
    assert graph.top(0).empty
    assert "top(10)" in graph._repr_html_()
    with pytest.raises(cn.InputError, match="n must be"):
        graph.top(-1)


def test_top_of_a_published_method_claims_no_chance():
    top = cn.gene_network(TABLE, method="clr").top(2000)
    assert top["confidence"].isna().all()
    assert len(set(map(frozenset, pairs(top)))) == 2000


def test_everything_can_be_saved(graph, tmp_path):
    for name in ("all.causalnb", "sets.gmt", "book.xlsx"):
        graph.save(tmp_path / name)
    loaded = cn.load(tmp_path / "all.causalnb")
    pd.testing.assert_frame_equal(loaded.top(500), graph.top(500))
    pd.testing.assert_frame_equal(loaded.activities, graph.activities)
    assert cn.evaluate(loaded, TRUTH).equals(cn.evaluate(graph, TRUTH))
    lines = (line.split("\t") for line in (tmp_path / "sets.gmt").read_text().splitlines())
    sets = {name: genes for name, _, *genes in lines}
    assert sets["R3_targets"] == graph.targets()["R3"]
    assert sets["R3_candidates"] == graph.targets(1000)["R3"]
    assert sets["module_2"] == list(graph.modules.query("module == 2")["gene"])
    book = pd.read_excel(tmp_path / "book.xlsx", sheet_name=None, engine="calamine")
    assert [len(book[name]) for name in ("top", "modules", "activities")] == [
        1000,
        len(graph.modules),
        120,
    ]
