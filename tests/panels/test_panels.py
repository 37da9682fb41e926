"""The panels' logic, driven through their widgets without a browser."""

import threading

import nbformat
import numpy as np
import pandas as pd
import pytest
from driving import PATIENCE, assert_reproduces, choose, controls, settled, text_of, upload, view
from nbclient import NotebookClient

import causalnb as cn
from causalnb.jupyter.panels import open_panel
from causalnb.jupyter.panels.drawing import GraphView
from causalnb.jupyter.panels.ranges import values_of
from causalnb.jupyter.panels.views import Downloads, PointPicture, TableView, Upload
from causalnb.networks.published import relevance
from causalnb.runtime.scope import check_cancelled


def test_the_code_gives_the_network_and_scores_in_view(start, notebook):
    panel = start("network", "expr * 2", method="'clr'", truth="truth", seed="3")
    choose(panel, "θ", -0.015000000000000003)
    choose(panel, "Order", "rand")
    scope = assert_reproduces(panel, notebook)
    assert panel.result.options["theta"] == -0.015
    assert panel.result.seed == 3
    pd.testing.assert_series_equal(scope["scores"], panel.scores)


def test_a_skeleton_turns_the_panel_to_orienting(start, notebook):
    panel = start("network", "expr", method="'clr'")
    choose(panel, "Skeleton", "truth")
    choose(panel, "Order", "max")
    assert_reproduces(panel, notebook)
    assert "cn.orient(expr, truth, order='max')" in panel.code


def test_a_slider_makes_no_new_estimate(start, monkeypatch):
    estimates, original = [], relevance._p_values
    monkeypatch.setattr(relevance, "_p_values", lambda *a: estimates.append(1) or original(*a))
    panel = start("network", "expr", method="'aracne'", theta="-0.1")
    before = settled(panel).edges["directed"].sum()
    assert estimates
    estimates.clear()
    choose(panel, "θ", 0.1)
    assert settled(panel).edges["directed"].sum() > before
    assert not estimates


def test_an_edited_table_is_estimated_again(start, notebook):
    panel = start("network", "expr", method="'clr'")
    before = settled(panel).edges
    notebook["expr"].iloc[:, :6] = notebook["expr"].iloc[::-1, :6].to_numpy()
    panel.run()
    assert_reproduces(panel, notebook)
    assert not panel.result.edges.equals(before)


def test_only_options_that_would_be_read_are_in_view(start):
    panel = start("network")
    assert controls(panel, "Confidence") and not controls(panel, "θ")
    choose(panel, "Method", "aracne")
    assert controls(panel, "θ") and not controls(panel, "Confidence")


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (("blcks",), {}, "did you mean 'blocks'"),
        (("network", "expr"), {"metod": "'clr'"}, "did you mean 'method'"),
        (("network", "expr"), {"theta": "0.1"}, "would be ignored"),
        (("blocks", "host", "3"), {}, "not a table"),
        (("sweep", "expr"), {}, "must be an analysis"),
    ],
)
def test_a_bad_command_is_refused_at_once(start, arguments, options, cause):
    with pytest.raises(cn.InputError, match=cause):
        start(*arguments, **options)


def test_errors_show_in_the_panel_as_text_and_leave_no_old_result(start, notebook):
    notebook["bad"] = notebook["expr"].assign(**{"<b>x": np.inf})
    panel = start("network", "expr", method="'clr'")
    settled(panel)
    choose(panel, "Expression", "bad")
    assert (panel.wait(PATIENCE), panel.code) == (None, "")
    assert "infinite" in panel.error
    assert "&lt;b&gt;x" in text_of(panel) and "<b>x" not in text_of(panel)
    choose(panel, "Expression", "expr")
    choose(panel, "Bins", "many")
    assert "bins: 'many' is not a number" in panel.error
    choose(panel, "Bins", "4")
    assert settled(panel).options["bins"] == 4


@pytest.mark.parametrize("heeds_cancelling", [True, False])
def test_the_result_of_an_earlier_setting_is_dropped(start, monkeypatch, heeds_cancelling):
    started, release, real = threading.Event(), threading.Event(), cn.gene_network
    panel = start("network", "expr", method="'mrnet'")
    first = settled(panel)

    def held(*arguments, **options):
        result = real(*arguments, **options)
        started.set()
        assert release.wait(PATIENCE)
        if heeds_cancelling:
            check_cancelled()
        return result

    monkeypatch.setattr(cn, "gene_network", held)
    choose(panel, "Method", "clr")
    assert started.wait(PATIENCE)
    panel.cancel()
    release.set()
    assert settled(panel) is first
    assert "Cancelled." in text_of(panel) and "mrnet" in panel.code


def test_the_edge_table_sorts_all_edges_and_ignores_late_clicks(start):
    panel = start("network", "expr", "truth", order="'avg'")
    edges, table = settled(panel).edges, view(panel, TableView)
    old = table.page["serial"]
    table._handle_custom_msg({"sort": table.page["columns"].index("strength"), "serial": old}, [])
    assert table.page["rows"][0]["row"] == edges["strength"].idxmin()
    panel.run()
    settled(panel)
    table._handle_custom_msg({"row": 0, "serial": old}, [])
    assert view(panel, GraphView).selected == ""
    table._handle_custom_msg({"row": 0, "serial": table.page["serial"]}, [])
    assert f"<h4>{edges['source'][0]} " in text_of(panel)


def test_a_large_network_shows_one_neighbourhood(start, notebook):
    notebook["expr"], notebook["truth"] = cn.datasets.random_dag(60, 100)
    panel = start("network", "expr", "truth", order="'avg'")
    gene = settled(panel).edges["target"][5]
    choose(panel, "Gene", gene.lower())
    drawn = view(panel, GraphView).graph
    assert [node["title"] for node in drawn["nodes"] if node["centre"]] == [gene]
    assert len(drawn["edges"]) == len(panel.result.neighbourhood(gene))
    assert panel.code.endswith(f"result.plot(gene={gene!r})")


def test_a_large_network_without_edges(start, notebook):
    notebook["noise"] = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 40)))
    panel = start("network", "noise", method="'aracne'", alpha="1e-9")
    assert settled(panel).edges.empty
    choose(panel, "Gene", "7")
    assert [node["title"] for node in view(panel, GraphView).graph["nodes"]] == ["7"]
    assert_reproduces(panel, notebook)


def test_a_local_variable_is_not_mistaken_for_the_notebooks(notebook):
    panel = open_panel("network", {"expr": notebook["expr"][:60]}, {"method": "clr"}, notebook)
    assert settled(panel).n == 60
    panel.close()


@pytest.mark.slow
def test_a_notebook_that_runs_unattended_keeps_the_picture():
    source = (
        "%load_ext causalnb\nimport causalnb as cn\n"
        "expr, _ = cn.datasets.random_dag(8, 100)\n%causal panel network expr method=clr"
    )
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    NotebookClient(book, store_widget_state=False).execute()
    assert book.cells[0].outputs[-1].data["image/png"].startswith("iVBOR")


def test_patterns_keep_the_ids_on_which_tables_are_joined(start, notebook):
    whole = cn.block_graph({"a": notebook["environment"], "b": notebook["host"]})
    notebook["a"] = notebook["environment"].add_prefix("x_").assign(other=1).reset_index()
    notebook["b"] = notebook["host"].iloc[::-1].reset_index()
    panel = start("blocks", "a", "b")
    choose(panel, "Columns", "X_*")
    panel.run()
    assert_reproduces(panel, notebook)
    assert panel.result.pair("a", "b").p_value == pytest.approx(whole.pair("a", "b").p_value)


def test_a_panel_reads_its_tables_as_stated_and_says_how(start, notebook):
    notebook.update(a=notebook["environment"].T, b=notebook["host"].T, turned=notebook["expr"].T)
    for panel, rows in (
        (start("blocks", "a", "b", samples="'columns'"), 80),
        (start("network", "turned", samples="'columns'"), 200),
    ):
        panel.run()
        assert_reproduces(panel, notebook)
        assert panel.result.n == rows
        assert f"{rows} samples" in text_of(panel)


def test_blocks_of_one_table_with_covariates_and_knowledge(start, notebook):
    parts = notebook["environment"].add_prefix("e_"), notebook["host"].add_prefix("h_")
    notebook["study"] = pd.concat(parts, axis=1).assign(h_years=np.arange(80) % 17)
    panel = start("blocks", "study", knowledge="{'required': [('study', 'block 2')]}")
    panel.run()
    panel.wait(PATIENCE)
    assert "both take" in panel.error
    choose(panel, "Columns", "e_*", 0)
    choose(panel, "Columns", "h_*, nothing", 1)
    panel.run()
    panel.wait(PATIENCE)
    assert "unknown column 'nothing'" in panel.error
    choose(panel, "Columns", "h_*", 1)
    choose(panel, "From table", "study")
    choose(panel, "Adjust for", ("h_years",))
    panel.run()
    assert_reproduces(panel, notebook)
    assert panel.code.count("h_years") == 1
    assert panel.result.edges[["source", "target"]].values.tolist() == [["study", "block 2"]]
    graph = view(panel, GraphView)
    graph.selected = graph.graph["edges"][0]["id"]
    settled(panel)
    assert panel.result.pair("study", "block 2").columns["x"][0] in text_of(panel)


def test_an_upload_overwrites_no_variable_and_leaves_only_its_copy(
    start, notebook, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    panel, mine = start("network", method="'clr'"), notebook["expr"]
    upload(panel, "../expr.csv", mine.iloc[:50].to_csv(index=False).encode())
    assert_reproduces(panel, notebook)
    assert notebook["expr"] is mine and len(notebook["expr_2"]) == panel.result.n == 50
    upload(panel, "broken.xlsx", b"not a workbook")
    assert panel.error.startswith("broken.xlsx: it is not a valid Excel file")
    view(panel, Upload)._handle_custom_msg({"name": "big", "size": 10**10, "start": 0}, [])
    assert "limit" in panel.error
    assert {path.name for path in tmp_path.rglob("*")} == {"uploads", ".gitignore", "expr.csv"}


def test_every_download_on_offer_arrives(start, monkeypatch):
    panel, arrived = start("network", "expr", method="'clr'"), {}
    settled(panel)
    buttons = view(panel, Downloads)
    monkeypatch.setattr(buttons, "send", lambda m, b: arrived.update({m["name"]: b[0]}))
    endings = [ending for _, formats in buttons.offers for _, ending in formats]
    for ending in endings:
        buttons._handle_custom_msg({"ending": ending, "asker": 1}, [])
    settled(panel)
    assert sorted(arrived) == sorted(f"network{ending}" for ending in endings)
    assert arrived["network.csv"].count(b"\n") == len(panel.result.edges) + 1


def test_a_sweep_from_its_controls(start, notebook):
    panel = start("sweep", "'orient'", "expr", "truth", truth="truth", runs="2", subsample="100")
    choose(panel, "Vary order", True)
    choose(panel, "Order values", ("max", "avg"))
    choose(panel, "Vary θ", True)
    choose(panel, "θ values", "-0.02 to 0.02 in 3")
    panel.run()
    assert_reproduces(panel, notebook, "table")
    assert "'theta': [-0.02, 0.0, 0.02]" in panel.code
    picture = view(panel, PointPicture)
    assert len(picture.picture["points"]) == 12 + 6  # the runs, and their means
    picture.selected = "7"
    settled(panel)
    assert cn.evaluate(panel.opened, notebook["truth"])["f05"] == panel.result.table["f05"][7]


@pytest.mark.parametrize(
    ("analysis", "truth"), [("direction", "'x->y'"), ("block_graph", "[('environment', 'host')]")]
)
def test_sweeps_of_blocks(start, notebook, analysis, truth):
    given = {
        "grid": "{'bins': [3, 4]}",
        "method": "'drbm'",
        "estimator": "'counts'",
        "truth": truth,
    }
    panel = start("sweep", f"cn.{analysis}", "environment", "host", **given)
    assert_reproduces(panel, notebook, "table")
    assert panel.result.scored and panel.result.table["error"].isna().all()
    view(panel, PointPicture).selected = "1"
    settled(panel)
    assert (panel.opened.options["bins"], panel.opened.options["estimator"]) == (4, "counts")


def test_a_grid_from_the_command_is_run_as_given(start, notebook):
    notebook["grid"] = {"theta": np.linspace(-0.1, 0.1, 7), "order": ["avg", "rand"]}
    panel = start("sweep", "cn.orient", "expr", "truth", grid="grid")
    expected = cn.sweep(cn.orient, notebook["expr"], notebook["truth"], grid=notebook["grid"])
    pd.testing.assert_frame_equal(settled(panel).table, expected.table, check_exact=True)
    assert_reproduces(panel, notebook, "table")


@pytest.mark.parametrize(
    ("text", "whole", "values"),
    [
        ("3, 5", True, [3, 5]),
        ("2 to 4", True, [2, 3, 4]),
        ("−1e-1 to .1 in 3", False, [-0.1, 0, 0.1]),
    ],
)
def test_ranges(text, whole, values):
    assert values_of(text, "a", whole) == values


@pytest.mark.parametrize(
    "text", ["", "1 to", "a to b", "0 to 1 in 0", "0 to 1 in 999999999", "f()"]
)
def test_what_is_no_range(text):
    with pytest.raises(cn.InputError, match=r"^a\b"):
        values_of(text, "a", False)
