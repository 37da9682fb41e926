"""Panels through what happens to a notebook: edits, reloads, restarts and a busy machine."""

import re

import pytest
from browsing import centre, download, expect, finished, panel_in, press

pytestmark = [pytest.mark.browser, pytest.mark.slow]

START = "%load_ext causalnb\nimport causalnb as cn"
GENES = "expr, truth = cn.datasets.random_dag(8, 200)\n"
SLOW = """import time
from causalnb.jupyter.panels import open_panel
def slow(a, k):
    time.sleep(0.3)
    return a * k
panels = []
"""
SWEEP = """options = {'grid': {'k': range(5000)}, 'n_jobs': 1}
panels.append(open_panel('sweep', {'slow': slow, '2': 2}, options, {}))
panels[-1]"""
SESSION = "jupyterapp.shell.currentWidget.sessionContext"


def test_a_changed_list_dims_the_result_and_run_takes_it(lab):
    code = GENES + "tfs = list(expr)[:4]\npanel = %causal panel network expr regulators=tfs\npanel"
    panel = panel_in(lab.run(code))
    finished(panel, "among 8 genes")
    lab.run("tfs = tfs[:2]")
    expect(panel.get_by_role("status")).to_have_text("Out of date: tfs changed. Press Run.")
    expect(panel.locator(".causalnb-stale .causalnb-graph")).to_be_visible()
    press(panel, "Run")
    finished(panel, "among 8 genes")
    expect(lab.run("print(len(panel.result.regulators), 'regulators')")).to_contain_text("2 reg")


def test_a_click_opens_the_nearest_of_crowded_points(lab):
    code = "open_panel('sweep', {'f': lambda a, k: a, '2': 2}, {'grid': {'k': range(100)}}, {})"
    panel = panel_in(lab.run(SLOW + code))
    finished(panel, "100 settings")
    for k in (50, 51, 49):
        point = panel.get_by_role("button", name=f"k = {k}", exact=True)
        point.scroll_into_view_if_needed()
        x, y = centre(point)
        lab.page.mouse.click(x + 1, y + 10)
        expect(panel.locator(".causalnb-opened h4")).to_have_text(f"k = {k}")


def test_a_sweep_fills_in_keeps_its_cells_and_stops_with_its_cell(lab, screenshot):
    lab.run(SLOW)
    panel = panel_in(lab.run(SWEEP))
    status = panel.get_by_role("status")
    expect(panel.locator(".causalnb-picture button").first).to_be_visible()
    expect(lab.run("6 * 7")).to_contain_text("42")
    expect(status).to_contain_text(re.compile(r"Working… cells: \d+ of"))
    press(panel, "Cancel")
    cells = int(re.search(r"with (\d+) of 5,000", finished(panel, "Unfinished"))[1])
    assert download(panel, "Download table as CSV").read_text().count("\n") == cells + 1
    screenshot(panel, "sweep-cancelled")
    press(panel, "Run")
    expect(panel).to_contain_text("Resumed")
    lab.run_again(-2)
    expect(lab.run("print(len(panels), panels[0].wait(100))")).to_contain_text("2 Unfinished")
    expect(panel.locator(".causalnb-picture button").first).to_be_visible()
    lab.clear()
    expect(lab.run("print(panels[1].wait(100))")).to_contain_text("Unfinished")


def test_the_saved_picture_follows_a_reload_and_outlives_the_kernel(lab, screenshot):
    bar = (
        "import os\nos.environ.pop('TQDM_DISABLE', None)\nimport time\n"
        "swept = cn.sweep(lambda k: time.sleep(0.4) or k, grid={'k': range(8)}, n_jobs=1)"
    )
    lab.page.evaluate(f"{SESSION}.restartKernel()")  # tqdm reads the variable once
    lab.run(f"{bar.partition('import time')[0]}{START}")
    lab.run(bar)
    output = lab.run(GENES + "%causal panel network expr method=clr")
    finished(panel := panel_in(output), "among 8 genes")
    picture, caption = output.locator(".jp-RenderedImage img"), output.locator(".causalnb-caption")
    expect(caption).to_contain_text("method = clr")
    expect(picture).to_be_hidden()
    *_, progress, cell = lab.saved().cells
    assert [each.data for each in progress.outputs] == [{}]
    before = cell.outputs[-1].data["image/png"]

    lab.open()
    panel.get_by_label("Method").select_option("auto")
    expect(caption).to_contain_text("method = auto")
    *_, text, image = lab.saved().cells[-1].outputs
    assert "method = auto" in text.data["text/plain"] and image.data["image/png"] != before

    working = panel_in(lab.run(SLOW + SWEEP))
    expect(working.get_by_role("status")).to_contain_text("Working…")
    lab.page.evaluate(f"{SESSION}.restartKernel()")
    for each in (panel, working):
        expect(each).to_have_text(re.compile("^The kernel has stopped"), use_inner_text=True)
    expect(picture).to_be_visible()
    screenshot(output, "stopped")
    lab.saved()
    lab.open()
    expect(picture).to_be_visible()
    error = lab.page.get_by_text("Error displaying widget: model not found")
    expect(error).to_have_count(2)
    expect(error.locator("visible=true")).to_have_count(0)
    screenshot(output, "reopened")

    lab.run(START)
    panel = panel_in(lab.run("%causal panel network"))
    expect(panel.locator(".causalnb-frame")).to_be_attached()
    lab.page.evaluate(f"{SESSION}.shutdown()")
    expect(panel).to_have_text(re.compile("^The kernel has stopped"), use_inner_text=True)
    lab.clear()
    lab.saved()
    # ipywidgets logs that it cannot find the models of an old kernel.
    lab.faults[:] = [fault for fault in lab.faults if "widget model not found" not in fault]
    lab.open()
    lab.run(START)


def test_every_view_works_on_a_busy_machine(lab):
    cpu = lab.page.context.new_cdp_session(lab.page)
    cpu.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    # However fast this machine is, anywidget's two seconds are over before a script has loaded.
    lab.page.evaluate("void (window.kept = AbortSignal.timeout.bind(AbortSignal))")
    lab.page.evaluate("void (AbortSignal.timeout = () => kept(0))")
    late = []
    lab.page.on("pageerror", lambda error: late.append(str(error)))
    try:
        panel = panel_in(lab.run(GENES + "%causal panel network expr truth order=avg"))
        finished(panel, "among 8 genes")
        expect(panel.locator(".node")).to_have_count(8)
        panel.locator(".causalnb-table tbody tr").first.click()
        expect(panel.locator(".edge[aria-pressed=true]")).to_have_count(1)
        assert download(panel, "Download table as CSV").read_text("utf-8-sig").startswith("source")
        assert any("Failed to initialize model" in error for error in late)
    finally:
        cpu.send("Emulation.setCPUThrottlingRate", {"rate": 1})
        lab.page.evaluate("void (AbortSignal.timeout = kept)")
