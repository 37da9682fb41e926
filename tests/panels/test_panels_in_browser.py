"""Each panel as a user meets it: in JupyterLab, in Chromium."""

import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from browsing import (
    assert_readable,
    assert_reproduces,
    centre,
    download,
    drag,
    expect,
    finished,
    panel_in,
    press,
    shown_code,
    upload,
)
from driving import CASES

import causalnb as cn

pytestmark = [pytest.mark.browser, pytest.mark.slow]

GENES = "expr, truth = cn.datasets.kinetic_network(100, 200)\n"
STUDY = """import numpy as np, pandas as pd
noise = np.random.default_rng(0).standard_normal((200, 8))
diet = pd.DataFrame({"fibre": noise[:, 0]})
gut = pd.DataFrame(noise[:, 1:7] + np.outer(diet, [1, 1, 0, 0, 0, 0])).add_prefix("taxon ")
host = pd.DataFrame({"bmi": gut["taxon 0"] + noise[:, 7]})
panel = %causal panel blocks diet gut host knowledge="diet -> gut\\ngut -> host"
panel"""


def test_blocks_from_the_notebook(lab, screenshot):
    output = lab.run("cohort = cn.datasets.cohort(200)\npanel = %causal panel blocks cohort\npanel")
    panel = panel_in(output)
    finished(panel, "among 10 blocks")
    edge = panel.locator(".edge[aria-label*=nutrients][aria-label*=gut]")
    expect(panel.get_by_label("Block", exact=True)).to_have_count(10)
    assert panel.locator(".causalnb-list").evaluate("(all) => all.scrollHeight <= all.clientHeight")
    cause, effect = (panel.locator(f".node[aria-label={name}]") for name in ("nutrients", "gut"))
    assert centre(cause)[1] < centre(effect)[1]
    expect(panel.locator(".legend")).to_contain_text("direction from an asymmetry")
    edge.get_by_text(re.compile(r"^0\.\d\d$")).click()
    expect(edge).to_have_attribute("aria-pressed", "true")
    expect(panel.get_by_alt_text("gut against nutrients")).to_be_visible()
    expect(panel.get_by_alt_text("The weight of each measure of asymmetry")).to_be_hidden()
    expect(panel.locator(".causalnb-figures")).to_contain_text("Confidence: the estimated chance")
    expect(panel).to_contain_text("On their own, these two blocks")
    assert_readable(panel)
    expect(panel).to_contain_text("Columns that carry the link")
    screenshot(panel, "panel")
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(panel.locator(".node text").first).to_have_css("fill", re.compile(r"\(255, 255, 255"))
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
    screenshot(panel, "panel-dark")
    lab.command("apputils:change-theme", theme="JupyterLab Light")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)

    figure = ElementTree.parse(download(panel, "Download figure as SVG"))
    assert "gut" in {text.text for text in figure.findall(".//{*}text")}
    table = pd.read_csv(download(panel, "Download table as CSV"))
    assert len(table) == panel.locator(".edge").count()
    assert cn.load(download(panel, "Download result as causalnb")).n == 200
    assert_reproduces(lab, shown_code(panel))


def test_blocks_from_an_upload_without_any_python(lab, screenshot, tmp_path):
    blocks = cn.datasets.cohort(120, groups=3).blocks
    table = pd.concat([block.add_prefix(f"{name}_") for name, block in blocks.items()], axis=1)
    table["age"] = [30 + 7 * k % 41 for k in range(len(table))]
    table["remark"] = "x" * 100_000  # past Jupyter's limit of 10 MB a message
    table.to_csv(tmp_path / "My study.csv", sep=";", decimal=",")
    panel = panel_in(lab.run("panel = %causal panel blocks\npanel"))
    press(panel, "Run")
    expect(panel.get_by_role("alert")).to_contain_text("choose or upload a table")
    upload(panel, "Upload tables", tmp_path / "My study.csv")
    expect(panel.get_by_label("Table", exact=True).first).to_have_value("my_study")
    panel.get_by_label("Table", exact=True).nth(1).select_option("my_study")
    for k, (name, pattern) in enumerate([("<b>diet</b>", "environment_*"), ("$gut$", "bact*")]):
        panel.get_by_label("Block", exact=True).nth(k).fill(name)
        panel.get_by_label("Columns", exact=True).nth(k).fill(pattern)
    expect(panel).to_contain_text("120 × 30")
    screenshot(panel, "blocks-setup")
    panel.get_by_role("tab", name="Covariates").click()
    panel.get_by_label("From table").select_option("my_study")
    panel.get_by_label("Adjust for").select_option("age")
    screenshot(panel, "blocks-covariates")
    panel.get_by_role("tab", name="What is known").click()
    press(panel, "Add")
    expect(panel.get_by_label("Known", exact=True)).to_have_value("<b>diet</b> -> $gut$")
    press(panel, "Run")
    finished(panel, "1 arrow")
    expect(panel.locator(".node text")).to_have_text(["$gut$", "<b>diet</b>"])
    assert_readable(panel)
    code = shown_code(panel)
    screenshot(panel, "blocks-known")
    assert "covariates=cn.Table(my_study, columns=['age'])" in code
    assert_reproduces(lab, f"del my_study\n{code}")


def test_no_upload_vanishes_and_cut_tables_stay_joined(lab, screenshot, tmp_path):
    panel = panel_in(lab.run("panel = %causal panel blocks\npanel"))
    blocks = panel.get_by_label("Block", exact=True)
    hold = (
        "import threading\nfrom causalnb.jupyter.panels import files\n"
        "go, read = threading.Event(), files.read_table\n"
        "files.read_table = lambda *a, **k: go.wait() and read(*a, **k)"
    )
    lab.run(hold)
    upload(panel, "Upload tables", CASES / "latin.csv", CASES / "conf_wide.csv")
    expect(panel).to_contain_text("Reading conf_wide.csv…")
    lab.run("files.read_table = read; go.set()")
    expect(blocks.first).to_have_value("conf_wide")
    expect(panel.get_by_role("alert")).to_contain_text("latin.csv: it is not UTF-8")
    panel.get_by_label("Samples in").first.select_option("columns")
    expect(panel.locator(".causalnb-list")).to_contain_text("7 × 120")
    panel.get_by_label("Samples in").first.select_option("auto")
    panel.get_by_label("Table", exact=True).nth(1).select_option("conf_wide")
    for k, pattern in enumerate(["a_*", "b_*"]):
        panel.get_by_label("Columns", exact=True).nth(k).fill(pattern)
    screenshot(panel, "uploads")
    press(panel, "Dismiss")
    panel.get_by_role("tab", name="Covariates").click()
    upload(panel, "Upload sample table", CASES / "conf_meta.csv")
    panel.get_by_label("Adjust for").select_option("age")
    press(panel, "Run")
    finished(panel, "No edges")

    panel = panel_in(lab.run("%causal panel blocks"))
    for _ in range(2):
        upload(panel, "Upload tables", CASES / "nonascii.xlsx")
        expect(panel).to_contain_text("Read nonascii.xlsx")
    expect(panel).to_contain_text("It replaces the earlier upload")
    press(panel, "Run")
    finished(panel, "among 3 blocks")
    expect(panel.locator(".node text")).to_have_text(["16S", "Ernährung", "腸内細菌"])


def test_network(lab, screenshot):
    output = lab.run(GENES + "panel = %causal panel network expr truth=truth\npanel")
    panel = panel_in(output)
    finished(panel, "among 100 genes")
    expect(panel).to_contain_text("Against the truth")
    assert_readable(panel)
    screenshot(panel, "network")
    shown_code(panel)
    panel.get_by_role("slider", name="Confidence").press("ArrowRight")
    expect(panel.locator("pre")).to_contain_text("confidence=")

    panel.get_by_label("Method").select_option("aracne")
    expect(panel.locator("pre")).to_contain_text("method='aracne'")
    before = finished(panel, "among 100 genes")
    found = panel.locator(".widget-slider", has_text="θ").locator(".widget-readout").inner_text()
    theta = re.search(r"θ = (\S+):", panel.text_content())[1]
    assert float(found.replace("−", "-")) == pytest.approx(float(theta), abs=6e-4)
    (handle := panel.get_by_role("slider", name="θ")).scroll_into_view_if_needed()
    drag(lab.page, centre(handle), 300, 0)
    expect(panel.locator("pre")).to_contain_text("theta=0.1")
    assert finished(panel, "among 100 genes") != before

    press(panel, "source")
    expect(panel.locator("th[aria-sort=ascending]")).to_have_text("source")
    sources = panel.locator(".causalnb-table td:first-child").all_inner_texts()
    assert sources == sorted(sources)
    press(panel, "Next")
    expect(panel.locator(".causalnb-table")).to_contain_text("9–16 of")
    gene = panel.locator(".causalnb-table td:first-child").last.inner_text()
    search = panel.get_by_label("Gene", exact=True)
    search.fill(gene + "x")
    search.press("Enter")
    expect(panel.get_by_role("alert")).to_contain_text("unknown gene")
    search.fill(gene)
    search.press("Enter")
    expect(panel.locator(".node.centre text")).to_have_text(gene)
    expect(panel.locator(".causalnb-names").nth(1)).to_contain_text("Targets (")
    screenshot(panel, "network-gene")
    panel.locator(".edge").first.press("Enter")
    expect(panel.locator("h4").first).to_contain_text(re.compile(f"[→—] {gene}$|^{gene} [→—]"))
    screenshot(panel, "network-poster")
    panel.get_by_role("tab", name="Design").click()
    screenshot(panel, "network-design")
    assert_reproduces(lab, shown_code(panel))


def test_the_graph_drags_pans_and_zooms(lab):
    data = "expr, truth = cn.datasets.random_dag(8, 200)\n"
    panel = panel_in(lab.run(data + "%causal panel network expr truth order=avg"))
    finished(panel, "among 8 genes")
    (canvas := panel.locator(".causalnb-graph .scroll > svg")).evaluate("(e) => e.scrollIntoView()")
    first, second = panel.locator(".node").nth(0), panel.locator(".node").nth(1)
    (x, y), other = centre(first), centre(second)
    drag(lab.page, (x, y), 30, 20)
    assert centre(first) == pytest.approx((x + 30, y + 20), abs=2)
    assert centre(second) == pytest.approx(other, abs=1)
    box = canvas.bounding_box()
    drag(lab.page, (box["x"] + 8, box["y"] + 8), 15, 10)
    assert centre(second) == pytest.approx((other[0] + 15, other[1] + 10), abs=2)
    width = second.bounding_box()["width"]
    press(panel, "Zoom in")
    assert second.bounding_box()["width"] == pytest.approx(1.25 * width, rel=0.05)
    press(panel, "Reset the view")
    (x, y), other = centre(first), centre(second)
    first.press("ArrowDown")
    assert centre(first)[1] > y + 5
    assert centre(second) == pytest.approx(other, abs=1)
    drawing = ElementTree.parse(download(panel, "Save view as SVG"))
    labels = {text.text for text in drawing.findall(".//{*}text")}
    assert labels > set(panel.locator(".node text").all_text_contents())
    assert "Widths show the strength of each link." in labels

    cells = lab.page.locator(".jp-Cell").count()
    for _ in range(2):  # outside a panel, this deletes the cell
        panel.get_by_role("button", name="Run", exact=True).press("d")
    assert lab.page.locator(".jp-Cell").count() == cells


def test_sweep(lab, screenshot):
    panel = panel_in(
        lab.run(GENES + "panel = %causal panel sweep orient expr truth truth=truth\npanel")
    )
    panel.get_by_label("Vary order").check()
    panel.get_by_label("Order values").select_option(["rand", "max", "avg"])
    panel.get_by_label("Vary θ").check()
    panel.get_by_label("θ values").fill("-0.1 to 0.1 in 9")
    press(panel, "Run")
    finished(panel, "27 settings")
    expect(panel.locator(".causalnb-picture button")).to_have_count(27)
    panel.get_by_role("button", name="order = avg, theta = -0.025", exact=True).press("Enter")
    expect(panel.locator(".causalnb-opened")).to_contain_text("among 100 genes")
    expect(panel.get_by_role("table", name="Scores").locator("tbody tr")).to_have_count(8)
    assert_readable(panel)
    screenshot(panel, "sweep")
    shown_code(panel)
    panel.get_by_label("Plot", exact=True).select_option("heat")
    expect(panel.locator("pre")).to_contain_text("kind='heat'")
    tile = panel.locator(".tiled").get_by_role(
        "button", name="order = max, theta = 0.05", exact=True
    )
    tile.scroll_into_view_if_needed()
    box = tile.bounding_box()
    assert box["width"] > 40
    lab.page.mouse.click(box["x"] + 2, box["y"] + box["height"] - 2)
    expect(panel.locator("h4")).to_have_text("order = max, theta = 0.05")
    expect(panel.locator(".causalnb-opened img")).to_be_visible()
    screenshot(panel, "sweep-heat")
    expect(lab.run("panel.opened.options['order']")).to_contain_text("'max'")
    assert_reproduces(lab, shown_code(panel), "table")


def test_one_click_asks_how_much_passes_through(lab, screenshot):
    panel = panel_in(lab.run(STUDY))
    finished(panel, "among 3 blocks")
    press(panel, "diet → gut → host")
    answer = panel.locator(".causalnb-paths")
    expect(answer).to_contain_text("'taxon 0' carries an effect")
    expect(answer.locator("img")).to_be_visible()
    screenshot(panel, "panel-mediation")
    assert pd.read_csv(download(answer, "Download table as CSV"))["mediator"][0] == "taxon 0"
