"""What a panel shows matches its controls and the data, or is marked as out of date."""

import threading
from types import SimpleNamespace

import pytest
from driving import PATIENCE, assert_reproduces, choose, controls, settled, text_of, view, within
from IPython.core.interactiveshell import InteractiveShell

import causalnb as cn
from causalnb.jupyter.panels import notebook as in_notebook
from causalnb.jupyter.panels.drawing import GraphView
from causalnb.jupyter.panels.views import PointPicture, TableView
from causalnb.runtime.scope import check_cancelled


@pytest.fixture
def run_cell(notebook, monkeypatch):
    """Runs code as the cell with an ID, with the events that IPython sends around it."""
    shell, request = InteractiveShell(), {}
    shell.kernel = SimpleNamespace(get_parent=lambda: request)
    monkeypatch.setattr(in_notebook, "get_ipython", lambda: shell)

    def run_cell(work, cell="other"):
        request["metadata"] = {"cellId": cell}
        shell.events.trigger("pre_run_cell", SimpleNamespace(cell_id=cell))
        value = work() if callable(work) else exec(work, notebook)
        shell.events.trigger("post_run_cell", None)
        request.clear()
        return value

    return run_cell


def is_dimmed(panel):
    panel.wait(PATIENCE)
    return any("causalnb-stale" in getattr(w, "_dom_classes", ()) for w in within(panel.widget))


@pytest.mark.parametrize(
    ("table", "regulators", "change", "name"),
    [
        ("expr", "tfs", "tfs = tfs[:2]", "tfs"),
        ("expr", "tfs", "tfs.pop()", "tfs"),
        ("expr", "sorted(tfs)", "tfs = tfs[:2]", "tfs"),
        ("expr", "tfs", "expr = expr[:90]", "expr"),
        ("expr[10:]", "tfs", "expr.iloc[:, 0] = expr.iloc[::-1, 0].to_numpy()", "expr"),
        ("expr", "'tfs.txt'", "Path('tfs.txt').write_text(tfs[0] + ' ' + tfs[1])", "tfs.txt"),
    ],
)
def test_changed_data_dim_the_result_and_run_takes_them(
    run_cell, start, notebook, table, regulators, change, name
):
    run_cell("from pathlib import Path; tfs = list(expr)[:6]")
    run_cell("Path('tfs.txt').write_text(' '.join(tfs))")
    panel = start("network", table, regulators=regulators)
    before = settled(panel)
    run_cell("unrelated = 1; expr = expr.copy()")
    assert not is_dimmed(panel)
    run_cell(change)
    assert is_dimmed(panel) and f"Out of date: {name} changed" in text_of(panel)
    panel.run()
    assert_reproduces(panel, notebook)
    assert not is_dimmed(panel) and not panel.result.scores.equals(before.scores)


def test_the_slider_shows_the_theta_that_came_from_the_data(start, notebook):
    panel = start("network", "expr", "truth", order="'avg'")
    automatic, slider = settled(panel), controls(panel, "θ")[0]
    assert any(note.startswith(f"θ = {slider.value:.3g}:") for note in automatic.notes)
    assert slider.value != 0 and "theta" not in panel.code
    choose(panel, "θ from the data", False)
    assert settled(panel).options["theta"] == slider.value


def test_switching_a_sweeps_analysis_keeps_what_was_given(start, notebook):
    notebook["tfs"] = list(notebook["expr"])[:4]
    given = {"regulators": "tfs", "grid": "{'confidence': [0.5, 0.9]}", "knowledge": "'roots: G01'"}
    panel = start("sweep", "'gene_network'", "expr", **given)
    settled(panel)
    code = panel.code
    choose(panel, "Analysis", "orient")
    choose(panel, "Skeleton", "truth")
    choose(panel, "Vary confidence", True)
    panel.run()
    settled(panel)
    assert "regulators=tfs" in panel.code and "knowledge=" in panel.code
    for name in ("direction", "gene_network"):
        choose(panel, "Analysis", name)
    panel.run()
    settled(panel)
    assert panel.code == code


@pytest.fixture
def stuck(notebook):
    """A function whose fourth cell waits until it is cancelled or `free`d."""
    state = SimpleNamespace(calls=[], waiting=threading.Event(), free=threading.Event())

    def slow(a, k):
        state.calls.append(k)
        while k == 3 and not state.free.wait(0.01):
            state.waiting.set()
            check_cancelled()
        return a * k

    notebook["slow"] = slow
    return state


def test_a_cancelled_sweep_keeps_its_cells_and_goes_on_from_them(start, stuck):
    panel = start("sweep", "slow", "2", grid="{'k': range(6)}", n_jobs="1")
    assert stuck.waiting.wait(PATIENCE)
    panel.cancel()
    assert settled(panel).table["value"].tolist() == [0, 2, 4]
    assert "Unfinished, with 3 of 6 cells" in text_of(panel) and not is_dimmed(panel)
    assert view(panel, TableView).page["total"] == len(view(panel, PointPicture).picture["points"])
    stuck.free.set()
    panel.run()
    assert settled(panel).table["value"].tolist() == [0, 2, 4, 6, 8, 10]
    assert stuck.calls == [0, 1, 2, 3, 3, 4, 5]
    assert "Resumed: 3 of 6 cells" in text_of(panel)


def test_running_its_cell_again_stops_a_sweep(run_cell, start, stuck):
    panel = run_cell(lambda: start("sweep", "slow", "2", grid="{'k': range(6)}", n_jobs="1"), "own")
    assert stuck.waiting.wait(PATIENCE)
    run_cell("1 + 1")
    assert "Working" in text_of(panel)
    run_cell("1 + 1", "own")
    assert len(settled(panel).table) == 3


def test_a_row_of_scores_opens_its_setting(start):
    given = {"grid": "{'theta': [-0.5, 0.0]}", "order": "'avg'", "runs": "2", "truth": "truth"}
    panel = start("sweep", "'orient'", "expr", "truth", **given)
    best, table = settled(panel).best, view(panel, TableView)
    assert {"f05", "recall"} <= set(dict(table.page["meanings"]))
    message = {"row": table.page["rows"][0]["row"], "serial": table.page["serial"]}
    table._handle_custom_msg(message, [])
    settled(panel)
    assert panel.opened.options["theta"] == best["theta"]


def test_a_gene_lists_its_regulators_and_targets(start, notebook):
    notebook["expr"], notebook["truth"] = cn.datasets.random_dag(60, 300)
    panel = start("network", "expr", "truth", order="'avg'")
    arrows = settled(panel).edges.query("directed")
    gene = next(iter(sorted(set(arrows["source"]) & set(arrows["target"]))))
    choose(panel, "Gene", gene)
    for title, own, other in (("Regulators", "target", "source"), ("Targets", "source", "target")):
        listed = arrows[arrows[own] == gene].sort_values("strength", ascending=False)[other]
        assert f"{title} ({len(listed)}):</b> {', '.join(listed)}</p>" in text_of(panel)


@pytest.fixture
def cohort(notebook):
    blocks = cn.datasets.cohort(300).blocks
    notebook["pair"] = {name: blocks[name] for name in ("nutrients", "gut")}
    found = cn.direction(*notebook["pair"].values(), names=list(notebook["pair"]))
    assert found.cause is not None
    return found


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("{effect} -> {cause}", "suggests that {cause} drives {effect}"),
        ("roots: {effect}", "suggests that {cause} drives {effect}"),
        ("roots: {cause}, {effect}", "they link gut and nutrients"),
        ("{cause} -> {effect}", None),
    ],
)
def test_the_panel_says_when_the_data_oppose_what_was_stated(start, cohort, statement, words):
    ends = {"cause": cohort.cause, "effect": cohort.effect}
    panel = start("blocks", "pair", knowledge=repr(statement.format(**ends)))
    settled(panel)
    assert ("The data oppose what you stated" in text_of(panel)) == (words is not None)
    assert (words or "").format(**ends) in text_of(panel)
    graph = view(panel, GraphView)
    for edge in graph.graph["edges"]:
        graph.selected = edge["id"]
        settled(panel)
        assert f"blocks point the {'other' if words else 'same'} way" in text_of(panel)
