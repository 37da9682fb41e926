import os

import pytest
from jupyter_lab import PATIENCE, Lab, chromium, serving

import causalnb as cn
from causalnb.jupyter.panels import open_panel


@pytest.fixture
def notebook():
    expr, truth = cn.datasets.random_dag(12, 200)
    blocks = cn.datasets.cohort(80, groups=3).blocks
    return {"cn": cn, "expr": expr, "truth": truth, **blocks}


@pytest.fixture
def start(notebook, tmp_path, monkeypatch):
    """Opens a panel as the magic does, from source text, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    opened = []

    def start(kind, *arguments, **code):
        values = {text: eval(text, notebook) for text in arguments}
        options = {name: eval(text, notebook) for name, text in code.items()}
        opened.append(open_panel(kind, values, options, notebook, code))
        return opened[-1]

    yield start
    for panel in opened:
        panel.close()


@pytest.fixture(scope="module")
def open_lab(tmp_path_factory):
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if chromium() is None:
        pytest.skip("no Chromium on PATH; install it, or set CAUSALNB_CHROMIUM")
    api.expect.set_options(timeout=PATIENCE)
    with serving(tmp_path_factory.mktemp("jupyter")) as server, api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        lab = Lab(browser, server, 1.5 if "CAUSALNB_SCREENSHOTS" in os.environ else 1)
        lab.run("%load_ext causalnb\nimport causalnb as cn")
        yield lab
        browser.close()


@pytest.fixture
def lab(open_lab):
    """An empty notebook. A console error or an outside request fails the test."""
    open_lab.clear()
    yield open_lab
    faults, open_lab.faults[:] = list(open_lab.faults), []
    assert faults == []


@pytest.fixture
def screenshot():
    """Saves a picture of an element in the folder CAUSALNB_SCREENSHOTS, if that is set."""

    def save(element, name):
        if folder := os.environ.get("CAUSALNB_SCREENSHOTS"):
            size = element.page.viewport_size
            element.page.set_viewport_size(size | {"height": 3000})
            element.page.mouse.move(0, 0)
            element.page.wait_for_timeout(700)  # for transitions to end
            element.screenshot(path=f"{folder}/{name}.png")
            element.page.set_viewport_size(size)

    return save
