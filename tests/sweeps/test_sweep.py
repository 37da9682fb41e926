import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

import causalnb as cn
from causalnb.plots.style import png
from causalnb.plots.sweep import cell_positions
from causalnb.runtime.scope import Cancelled, watched
from causalnb.runtime.stages import StageCache
from causalnb.sweeps.plan import Plan
from causalnb.sweeps.sweep import run_sweep

GRID = {"theta": [-0.2, -0.05, 0.0], "order": ["max", "avg"]}


@pytest.fixture(scope="module")
def genes():
    return cn.datasets.random_dag(20, 150, seed=0)


@pytest.fixture(scope="module")
def orient(genes):
    given = genes.expression, genes.truth.to_undirected()
    return lambda **options: cn.sweep(cn.orient, *given, **{"grid": GRID} | options)


@pytest.fixture(scope="module")
def blocks():
    draws = np.random.default_rng(0).random((2, 80, 3))
    ids = [f"s{i}" for i in range(80)]
    return pd.DataFrame(draws[0], ids), pd.DataFrame(draws[0] ** 3 + 0.1 * draws[1], ids)


def test_cells_are_the_direct_calls_in_grid_order(genes, orient):
    sweep = orient(truth=genes.truth, runs=2, seed=3, bins=3, estimator="emp")
    table = sweep.table
    design = [(t, o, r) for t in GRID["theta"] for o in GRID["order"] for r in (0, 1)]
    assert list(zip(table["theta"], table["order"], table["run"], strict=True)) == design
    for _, row in table.iterrows():
        options = {"theta": row.theta, "order": row.order, "bins": 3, "estimator": "emp"}
        graph = cn.orient(
            genes.expression, genes.truth.to_undirected(), seed=3 + row.run, **options
        )
        scores = cn.evaluate(graph, genes.truth)
        assert row[scores.index].tolist() == scores.tolist()
        assert row.arrows == graph.edges["directed"].sum()
    means = table.groupby(["theta", "order"], sort=False)["f05"].mean()
    assert (sweep.best["theta"], sweep.best["order"]) == means.idxmax()
    assert f"{means.max():.2f}" in sweep.summary()


def test_without_a_truth_edges_are_counted(genes):
    plan = Plan("orient", genes.expression, genes.truth.to_undirected(), grid=GRID)
    sweep = run_sweep(plan)
    arrows = pd.concat(plan.result(cell).edges for cell in range(6)).query("directed")
    expected = (arrows.groupby(["source", "target"]).size() / 6).to_dict()
    assert (
        sweep.edges.query("directed").set_index(["source", "target"])["share"].to_dict() == expected
    )
    assert sweep.best is None and (sweep.edges["linked"] == 1).all()


def test_a_finer_grid_computes_no_more_estimates(orient, monkeypatch):
    sizes, keep = [], StageCache._keep
    monkeypatch.setattr(StageCache, "_keep", lambda *args: (sizes.append(1), keep(*args)))
    counts = []
    for steps in (2, 21):
        sizes.clear()
        orient(grid={"theta": np.linspace(-0.2, 0, steps), "order": ["rand", "max", "avg"]})
        counts.append(len(sizes))
    assert 0 < counts[0] == counts[1]


def test_threads_and_other_sweeps_change_nothing(orient):
    state = np.random.get_state()[1].tolist(), random.getstate()  # noqa: NPY002
    with ThreadPoolExecutor(3) as pool:
        one, *others = pool.map(lambda n: orient(runs=2, subsample=0.7, n_jobs=n), [1, 2, 4])
    for other in others:
        assert_frame_equal(one.table, other.table)
        assert_frame_equal(one.edges, other.edges)
    assert state == (np.random.get_state()[1].tolist(), random.getstate())  # noqa: NPY002


def rows_seen(blocks, covariates=None, label=None):
    tables = [*blocks.values(), *([] if covariates is None else [covariates])]
    first, *rest = (np.ravel(table) for table in tables)
    alike = all(np.array_equal(first, other) for other in rest)
    return {"rows": len(first), "sum": first.sum(), "alike": alike}


def test_subsamples_are_alike_in_all_tables_and_settings():
    a = pd.Series(np.arange(50.0) ** 2, [f"s{i}" for i in range(50)])
    options = {"grid": {"label": ["p", "q"]}, "runs": 3, "subsample": 20}
    sweep = cn.sweep(rows_seen, {"a": a, "b": a[:0:-1].to_frame()}, covariates=a, **options)
    table = sweep.table
    assert table["alike"].all() and (table["rows"] == 20).all() and sweep.n == 20
    assert table["sum"][:3].tolist() == table["sum"][3:].tolist() and table["sum"].nunique() == 3
    assert set(sweep.dropped["label"]) == {"s0"}


def test_subsamples_are_of_the_samples_however_the_tables_lie(genes):
    options = {"grid": {"method": ["clr"]}, "runs": 2, "subsample": 0.5, "truth": genes.truth}
    upright = cn.sweep(cn.gene_network, genes.expression, **options)
    turned = cn.sweep(cn.gene_network, genes.expression.T, samples="columns", **options)
    assert turned.n == upright.n == len(genes.expression) // 2
    assert turned.table["f05"].tolist() == upright.table["f05"].tolist()


def test_subsamples_ignore_row_order_and_storage(tmp_path):
    values = np.random.default_rng(0).random((40, 1))
    pd.DataFrame({"v": values[:, 0]}).to_csv(tmp_path / "a.csv", index=False)
    forms = values, values[::-1], sparse.csr_array(values), values.tolist(), tmp_path / "a.csv"
    sums = [cn.sweep(rows_seen, {"a": f}, runs=3, subsample=0.5).table["sum"] for f in forms]
    np.testing.assert_allclose(sums[1:], [sums[0]] * 4)


def fragile(size, seed=0):
    if size == 2:
        raise MemoryError("too <b>large")
    return size


def test_a_failing_cell_is_recorded_and_the_rest_go_on():
    sweep = cn.sweep(fragile, grid={"size": [1, 2, 3]})
    assert sweep.table["error"].tolist() == [None, "MemoryError: too <b>large", None]
    assert sweep.table["value"].dropna().tolist() == [1, 3]
    assert "1 cell failed" in sweep.summary() and "<b>large" not in sweep._repr_html_()
    assert "1 cell failed" in cn.sweep(fragile, grid={"size": [2]})._repr_html_()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"grid": {"thetta": [0]}}, "did you mean 'theta'"),
        ({"grid": {"order": ["mx"]}}, "did you mean 'max'"),
        ({"grid": {"theta": [0]}, "order": "auto"}, "theta would be ignored"),
        ({"grid": {"order": []}}, "no values"),
        ({"grid": {"order": ["max", "max"]}}, "twice"),
        ({"grid": [1, 2]}, "grid must map"),
        ({"order": "max"}, "both in the grid"),
        ({"grid": {"seed": range(10**12)}}, "the most is 100,000"),
        ({"runs": 20_000}, "120,000 cells"),
        ({"runs": 0}, "runs must be"),
        ({"subsample": 151}, "the 150 samples"),
        ({"subsample": 1.5}, "a share"),
        ({"subsample": 2}, "at least"),
        ({"truth": 3}, "truth must be"),
        ({"truth": [("G01", "G2x")]}, "G2x"),
        ({"checkpoint": 3}, "path of a file"),
    ],
)
def test_bad_sweeps_are_refused(orient, options, words):
    with pytest.raises(cn.InputError, match=words):
        orient(**options)


def test_an_option_is_dropped_only_where_a_setting_ignores_it(blocks):
    grid = {"estimator": ["drbm", "counts"], "hidden": [(3,), (4, 2)]}
    sweep = cn.sweep(cn.direction, *blocks, grid=grid, method="drbm", epsilon=0, truth="x->y")
    table = sweep.table
    assert table["score"][0] == cn.direction(*blocks, method="drbm", hidden=(3,)).score
    assert table["score"][2] == table["score"][3] and table["hidden"][1] == (4, 2)
    assert table["right"].tolist() == table["f05"].tolist() == (table["score"] > 0).tolist()
    assert png(sweep.plot("heat"))


@pytest.mark.parametrize("truth", ["y->x", "y", "y -> x", [("y", "x")]])
def test_the_truth_of_a_pair_has_several_spellings(blocks, truth):
    options = {"grid": {"bins": [3, 4, 6]}, "method": "drbm", "estimator": "counts", "epsilon": 0}
    table = cn.sweep(cn.direction, *blocks, truth=truth, **options).table
    assert table["right"].tolist() == (table["score"] < 0).tolist()
    assert table["wrong"].tolist() == (table["score"] > 0).tolist()


def test_cells_arrive_as_they_finish_and_can_be_cancelled():
    stop, seen = threading.Event(), []

    def on_cell(so_far):
        seen.append(len(so_far().table))
        png(so_far().plot())
        if len(seen) == 3:
            stop.set()

    with watched(stop, lambda *_: None), pytest.raises(Cancelled):
        run_sweep(Plan(fragile, grid={"size": range(50)}), on_cell, n_jobs=1)
    assert seen == [1, 2, 3]


SCRIPT = """
import os, sys, networkx, pandas, causalnb as cn
def cell(table, skeleton, size, names):
    print(size, flush=True)
    if size == int(sys.argv[2]):
        os._exit(9)
    return size * table["a"].sum()
table = pandas.DataFrame({"a": [1, 2], "b": pandas.Categorical(["u", "v"])})
options = {"grid": {"size": range(6)}, "names": set("xyz"), "checkpoint": sys.argv[1], "n_jobs": 1}
sweep = cn.sweep(cell, table, networkx.path_graph("abc"), **options)
print(*sweep.table["value"], sep=",")
"""


@pytest.mark.slow
def test_a_killed_sweep_resumes_in_another_process(tmp_path):
    def run(last, hash_seed):
        command = [sys.executable, "-c", SCRIPT, tmp_path / "sweep.jsonl", last]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed, "TQDM_DISABLE": "1"}
        return subprocess.run(
            command, env=environment, capture_output=True, text=True
        ).stdout.split()

    assert run("3", "1") == ["0", "1", "2", "3"]
    assert run("-1", "2") == ["3", "4", "5", "0,3,6,9,12,15"]


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999, 1])
def test_a_checkpoint_cut_anywhere_gives_the_same_sweep(
    orient, genes, tmp_path, monkeypatch, share
):
    options = {"truth": genes.truth, "checkpoint": (path := tmp_path / "sweep.jsonl")}
    whole = orient(**options)
    kept = path.read_bytes()[: int(share * path.stat().st_size)]
    path.write_bytes(kept)
    done, outcome = [], Plan.outcome
    monkeypatch.setattr(Plan, "outcome", lambda *args: (done.append(1), outcome(*args))[1])
    for _ in range(2):
        resumed = orient(**options)
        assert len(done) == 6 - max(0, kept.count(b"\n") - 1)
        assert_frame_equal(resumed.table, whole.table, check_exact=True)
        assert_frame_equal(resumed.edges, whole.edges)


def test_a_foreign_checkpoint_is_refused_and_left_alone(orient, genes, tmp_path):
    orient(checkpoint=(path := tmp_path / "sweep.jsonl"))
    before, changed = path.read_bytes(), genes.expression.copy()
    changed.iloc[77, 7] += 1e-9
    for part, options in [
        ("options", {"seed": 1}),
        ("options", {"subsample": 100}),
        ("options", {"resamples": 3}),
        ("grid", {"grid": {"order": ["max"]}}),
        ("truth", {"truth": genes.truth}),
    ]:
        with pytest.raises(cn.InputError, match=f"differs in its {part};"):
            orient(checkpoint=path, **options)
    with pytest.raises(cn.InputError, match="differs in its data;"):
        cn.sweep(cn.orient, changed, genes.truth.to_undirected(), grid=GRID, checkpoint=path)
    (notes := tmp_path / "notes.txt").write_text("my notes")
    with pytest.raises(cn.InputError, match="not a sweep's checkpoint"):
        orient(checkpoint=notes)
    with pytest.raises(cn.InputError, match="checkpoint"):
        orient(checkpoint=tmp_path)
    assert path.read_bytes() == before and notes.read_text() == "my notes"


@pytest.mark.parametrize("kind", ["line", "box", "heat"])
def test_plots_place_every_cell(orient, genes, kind):
    sweep = orient(truth=genes.truth, runs=2, subsample=100)
    places = pd.DataFrame(cell_positions(sweep.plot(kind)), columns=["cell", "x", "y"])
    assert places["cell"].tolist() == list(range(12))
    assert places[["x", "y"]].stack().between(0, 1).all()
    assert places["x"].groupby(sweep.table["theta"]).mean().is_monotonic_increasing
    if kind != "heat":
        assert np.corrcoef(places["y"], sweep.table["f05"])[0, 1] == pytest.approx(-1)


def test_odd_labels_and_grids_plot_and_round_trip(tmp_path):
    grid = {"word": ["$a_$", "_b", None], "big": list(range(16)), "flag": [True, False]}
    sweep = cn.sweep(lambda word, big, flag: {"$x^$": big, "run": 1}, grid=grid)
    for kind in ("line", "box", "heat"):
        assert png(sweep.plot(kind, x="word"))
    with pytest.raises(cn.InputError, match="did you mean 'big'"):
        sweep.plot(x="bigg")
    sweep.save(tmp_path / "sweep.causalnb")
    assert_frame_equal(cn.load(tmp_path / "sweep.causalnb").table, sweep.table)


@pytest.mark.slow
def test_block_graphs_with_covariates_equal_the_direct_calls():
    cohort = cn.datasets.cohort(120, groups=3)
    index = next(iter(cohort.blocks.values())).index
    covariates = pd.Series(np.random.default_rng(0).normal(size=120), index, name="season")
    grid = {"method": ["auto", "drbm"], "confidence": [0.5, 0.99]}
    plan = Plan("block_graph", cohort.blocks, grid=grid, covariates=covariates, truth=cohort.truth)
    assert run_sweep(plan).table["error"].isna().all()
    for cell, options in [
        (0, {"confidence": 0.5}),
        (1, {"confidence": 0.99}),
        (3, {"method": "drbm"}),
    ]:
        direct = cn.block_graph(cohort.blocks, covariates=covariates, **options)
        assert_frame_equal(plan.result(cell).edges, direct.edges)
    part = cn.sweep(cn.block_graph, cohort.blocks, covariates=covariates, runs=2, subsample=90)
    assert part.n <= 90 and part.table["error"].isna().all()


def test_an_unfinished_sweep_says_so_and_says_when_it_resumes(tmp_path, capsys):
    stop, seen, path = threading.Event(), [], tmp_path / "cells.jsonl"

    def on_cell(so_far):
        seen.append(so_far())
        if len(seen) == 3:
            stop.set()

    plan = Plan(lambda k: k, grid={"k": range(4)}, runs=2)
    with watched(stop, lambda *_: None), pytest.raises(Cancelled):
        run_sweep(plan, on_cell, n_jobs=1, checkpoint=path)
    assert seen[-1].summary().startswith("Unfinished, with 3 of 8 cells.")
    assert capsys.readouterr().err == ""
    assert "Unfinished" not in run_sweep(plan, checkpoint=path).summary()
    assert capsys.readouterr().err == "Resumed from cells.jsonl: 3 of 8 cells were finished.\n"
