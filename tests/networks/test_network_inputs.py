"""Awkward input, for every way of making a gene network."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import causalnb as cn
from causalnb.runtime.scope import Cancelled, watched

TABLE, TRUTH = cn.datasets.random_dag(16, 250, seed=3)
TABLE = (TABLE * 1000).round()
SOURCE, TARGET = max(TRUTH.edges, key=lambda edge: abs(TABLE.corr().loc[edge]))
NETWORKS = [
    {},
    {"method": "aracne"},
    {"method": "clr", "estimator": "copula"},
    {"method": "mrnet"},
    {"method": "mrnetb", "order": "rand"},
]
ORIENTS = [{"order": "auto"}, {"order": "avg"}]
WAYS = [(cn.gene_network, each) for each in NETWORKS] + [(cn.orient, each) for each in ORIENTS]


@pytest.fixture(
    scope="module", params=WAYS, ids=lambda way: "-".join([way[0].__name__, *way[1].values()])
)
def run(request):
    function, options = request.param

    def call(table, skeleton=TRUTH, **more):
        return function(table, *[skeleton][: function is cn.orient], **options, **more)

    return call


@pytest.fixture(params=NETWORKS, ids=lambda options: options.get("method", "auto"))
def network(request):
    return lambda table, **more: cn.gene_network(table, **request.param, **more)


def assert_same(a, b):
    pd.testing.assert_frame_equal(
        a.edges.drop(columns=["sign", "correlation"], errors="ignore"),
        b.edges.drop(columns=["sign", "correlation"], errors="ignore"),
        atol=1e-5,
    )
    pd.testing.assert_frame_equal(a.scores, b.scores, atol=1e-5)


def arrows(graph):
    return set(graph.edges.query("directed")[["source", "target"]].itertuples(False, None))


def links(graph):
    return set(map(frozenset, graph.edges[["source", "target"]].to_numpy()))


@settings(max_examples=3)
@given(st.integers(0, 999))
def test_order_units_offsets_and_threads_change_nothing(run, seed):
    rng = np.random.default_rng(seed)
    changed = TABLE.iloc[rng.permutation(250), rng.permutation(16)] * 10 ** rng.uniform(-6, 6, 16)
    changed[SOURCE] = TABLE[SOURCE].astype(np.int64) + 10**9
    assert_same(run(changed, n_jobs=2), run(TABLE, n_jobs=1))


def test_the_default_ignores_the_sign_of_a_column():
    assert_same(cn.gene_network(TABLE * np.resize([1, -1, -1], 16)), cn.gene_network(TABLE))


def test_sparse_nullable_and_files_give_the_same(run, tmp_path):
    values, matrix = TABLE.clip(lower=0).to_numpy(), nx.to_numpy_array(TRUTH)
    assert_same(run(sparse.csr_array(values), matrix), run(values, matrix))
    TABLE.rename("s{}".format).to_csv(tmp_path / "table.csv")
    nx.to_pandas_edgelist(TRUTH).to_csv(tmp_path / "edges.csv", index=False)
    assert_same(run(tmp_path / "table.csv", tmp_path / "edges.csv"), run(TABLE.astype("Int64")))


def test_columns_that_say_nothing_are_dropped_and_listed(run):
    useless = {
        "flat": 1.0,
        "empty": np.nan,
        "twin": 2 * TABLE[SOURCE],
        "rare": TABLE[SOURCE][:5],
        "sample_id": np.arange(250),
        "day": pd.date_range("2020", periods=250),
        "remark": [f"note {i}" for i in range(250)],
    }
    graph = run(TABLE.assign(**useless), [*TRUTH.edges, ("flat", SOURCE)])
    assert set(graph.dropped["label"]) == set(useless)
    assert_same(graph, run(TABLE))


def test_collinear_wide_and_constant_within_a_resample(run):
    table = TABLE[:14]
    table = table.assign(total=table[SOURCE] + table[TARGET], once=np.arange(14) == 0)
    wide = table.join(pd.DataFrame(np.random.default_rng(0).normal(size=(14, 60))))
    graph = run(wide, [*TRUTH.edges, ("once", "total"), ("total", SOURCE)], resamples=4)
    assert np.isfinite(graph.scores).all(axis=None)
    assert graph.scores.min(axis=None) >= 0
    assert graph.edges[["strength", "stability"]].notna().all(axis=None)


def test_gaps_in_a_mediator_make_no_shortcut_and_are_shown():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 8)).cumsum(axis=1))
    table.loc[rng.random(600) < 0.5, 3] = np.nan
    graph = cn.gene_network(table)
    assert links(graph) == {frozenset((i, i + 1)) for i in range(7)}
    assert f"at least {table[3].count()} of the 600" in " ".join(graph.notes)


def test_a_gappy_bystander_takes_no_edge_and_gets_none(network):
    bystander = np.where(np.arange(250) < 15, np.random.default_rng(0).normal(size=250), np.nan)
    graph = network(TABLE.assign(bystander=bystander))
    assert not any("bystander" in link for link in links(graph))
    assert len(links(graph) ^ links(network(TABLE))) <= 2


def test_a_category_is_one_gene_however_it_is_spelt(network):
    level = pd.qcut(TABLE[TARGET], 5, labels=False)
    graphs = [
        network(TABLE.assign(**{TARGET: np.array(names)[level], "on": TABLE[SOURCE] > 0}))
        for names in (["none", "low", "mid", "high", "top"], list("ceabd"))
    ]
    assert set(graphs[0].nodes) == {*TABLE, "on"}
    assert any(TARGET in link for link in links(graphs[0]))
    assert_same(*graphs)


@pytest.mark.parametrize("kind", ["normal", "zeros", "heavy"])
def test_noise_gives_no_edge_and_says_why(network, kind):
    rng = np.random.default_rng(1)
    draws = {"normal": rng.normal(size=(200, 150)), "zeros": rng.poisson(0.1, (200, 150))}
    table = pd.DataFrame(draws.get(kind, rng.standard_cauchy((200, 150)))).sort_values([0, 1, 2])
    graph = network(table)
    assert graph.edges.empty
    assert "false discovery rate" in graph.summary()


def test_covariates_are_joined_by_id_and_taken_out(network):
    rng, ids = np.random.default_rng(0), [f"s{i}" for i in range(300)]
    about = pd.DataFrame({"batch": rng.choice(list("abc"), 300), "age": rng.normal(size=300)}, ids)
    shared = (2.0 * (about["batch"] == "a") + about["age"]).to_numpy()[:, None]
    table = pd.DataFrame(rng.normal(size=(300, 10)) + shared, ids)
    table[1] += table[0] - shared[:, 0]
    about.loc["s7", "age"] = np.nan
    graph = network(table, covariates=about[::-1][5:])
    assert table.corr().min(axis=None) > 0.4
    assert links(graph) == {frozenset((0, 1))}
    assert (graph.n, len(graph.dropped)) == (294, 6)
    assert links(network(table.join(about), covariates=["batch", "age"])) == links(graph)


def test_only_regulators_are_sources(run):
    listed = [gene for gene in TRUTH if TRUTH.out_degree(gene) > 1]
    graph = run(TABLE, regulators=listed[::-1])
    assert set(graph.edges["source"]) <= set(listed)
    assert graph.edges.query("target not in @listed")["directed"].all()
    assert not graph.scores.drop(index=listed).any(axis=None)
    assert len(arrows(graph) & set(TRUTH.edges)) >= 5
    assert set(run(TABLE, regulators=SOURCE).edges["source"]) <= {SOURCE}


def test_knowledge_is_always_honoured(run):
    a, b = min(nx.non_edges(TRUTH.to_undirected()))
    graph = run(TABLE, knowledge={"required": [(a, b), (b, a)], "forbidden": [(SOURCE, TARGET)]})
    assert {(a, b), (b, a)} <= arrows(graph)
    assert (SOURCE, TARGET) not in graph.to_networkx().edges
    assert graph.scores.loc[SOURCE, TARGET] == 0
    late = sorted(TABLE)[8:]
    graph = run(TABLE, knowledge={"tiers": [sorted(TABLE)[:8], late], "roots": [TARGET]})
    assert not [
        (u, v) for u, v in graph.to_networkx().edges if v == TARGET or (u in late and v not in late)
    ]


def test_a_forbidden_edge_is_no_evidence_of_independence():
    table = pd.DataFrame(
        np.random.default_rng(0).normal(size=(800, 4)).cumsum(axis=1), columns=list("abcd")
    )
    for options in ({}, {"method": "aracne"}):
        graph = cn.gene_network(table, knowledge="b -/> c; c -/> b", **options)
        assert links(graph) == {frozenset("ab"), frozenset("cd")}


def test_labels_stay_as_given(run):
    names = dict(zip(TABLE, ['<b>"a"', "$x$", "=1+1", "é {source}", "%s", 7, 2.5], strict=False))
    graph = run(TABLE.rename(columns=names), nx.relabel_nodes(TRUTH, names))
    assert set(graph.nodes) == set(TABLE.rename(columns=names))
    assert set(graph.edges["source"]) <= set(graph.nodes)
    assert '<b>"a"' not in graph._repr_html_()


@pytest.mark.parametrize(
    ("table", "more", "message"),
    [
        (
            TABLE.assign(G02=TABLE["G02"].mask(TABLE.index == 3, np.inf)),
            {},
            "column 'G02', row '3' is infinite",
        ),
        (
            TABLE.assign(G02=TABLE["G02"].astype(object).mask(TABLE.index == 3, "oops")),
            {},
            "'oops' in row '3'",
        ),
        (TABLE[:9], {}, "at least 10"),
        (TABLE.set_axis(["s"] * 250), {}, "repeated"),
        (TABLE * 0, {}, "no usable column"),
        (TABLE, {"regulators": ["g01"]}, "did you mean 'G01'"),
        (TABLE, {"regulators": []}, "regulators is empty"),
        (TABLE, {"knowledge": "G01 -> G1"}, "unknown gene in knowledge: 'G1'"),
        (TABLE, {"knowledge": "G01 -> G02; G01 -/> G02"}, "contradicts itself"),
        (TABLE, {"knowledge": "G01 -> G02", "regulators": "G03"}, "contradicts regulators"),
        (TABLE, {"thetta": 0}, "did you mean 'theta'"),
        (TABLE, {"seed": -1}, "seed must be"),
        (np.zeros((10, 100_001)), {}, "limit is 100,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(run, table, more, message):
    with pytest.raises(cn.InputError, match=message):
        run(table, **more)


def test_bad_skeletons_and_ignored_options():
    with pytest.raises(cn.InputError, match="unknown gene in skeleton: 'g01'; did you mean 'G01'"):
        cn.orient(TABLE, [("g01", "G02")])
    with pytest.raises(cn.InputError, match="theta would be ignored"):
        cn.orient(TABLE, TRUTH, theta=0)
    with pytest.raises(cn.InputError, match="eps would be ignored"):
        cn.gene_network(TABLE, method="clr", eps=0.1)
    assert "skeleton has no edge" in cn.orient(TABLE, [("G01", "G01")]).summary()


def test_threads_at_once_leave_data_and_random_state_alone(run):
    before, state = TABLE.copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(run, [TABLE] * 3)
    for other in others:
        assert_same(first, other)
    assert TABLE.equals(before)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_progress_shows_and_cancel_stops(run):
    labels, stop = [], threading.Event()

    def report(label, done, total):
        labels.append(label)
        stop.set()

    with watched(stop, report), pytest.raises(Cancelled):
        run(TABLE)
    assert labels


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_a_job_that_cannot_fit_is_refused_under_a_memory_cap():
    script = """
import resource, numpy as np, psutil, causalnb as cn
x = np.random.default_rng(0).normal(size=(20, 40_000))
jobs = [cn.gene_network, lambda x: cn.gene_network(x, method="clr"),
        cn.mutual_information, lambda x: cn.orient(x, [(0, 1)]),
        lambda x: cn.orient(x[:, :9001], [(0, i + 1) for i in range(9000)], order="max")]
cn.orient(x[:, :3], [(0, 1)], order="max")
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**9,) * 2)
for job in jobs:
    try:
        job(x)
    except cn.InputError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.count("GB of memory") == 5, done.stderr


@pytest.mark.slow
def test_a_cluster_gives_the_local_result():
    distributed = pytest.importorskip("distributed")
    local = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster) as client:
        for options in ({"resamples": 2}, {"method": "aracne"}):
            assert_same(
                cn.gene_network(TABLE, client=client, **options), cn.gene_network(TABLE, **options)
            )
