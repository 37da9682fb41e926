"""Driving a panel through its widgets, without a browser."""

from pathlib import Path

import ipywidgets as widgets
import pandas as pd

from causalnb.jupyter.panels.views import Upload

PATIENCE = 120
CASES = Path(__file__).parent / "cases"


def within(widget):
    if widget.layout.display != "none":
        yield getattr(widget, "view", widget)
        for child in getattr(widget, "children", ()):
            yield from within(child)


def controls(panel, description):
    return [w for w in within(panel.widget) if getattr(w, "description", "") == description]


def view(panel, kind):
    return next(w for w in within(panel.widget) if isinstance(w, kind))


def choose(panel, description, value, position=0):
    controls(panel, description)[position].value = value


def settled(panel):
    result = panel.wait(PATIENCE)
    assert panel.error == ""
    return result


def assert_reproduces(panel, notebook, table="edges"):
    result, scope = settled(panel), dict(notebook)
    exec(panel.code, scope)
    pd.testing.assert_frame_equal(getattr(scope["result"], table), getattr(result, table))
    assert scope["result"].options == result.options
    return scope


def text_of(panel):
    return " ".join(w.value for w in within(panel.widget) if isinstance(w, widgets.HTML))


def upload(panel, name, content=None, label=""):
    """Send a file, by default the case of that name, to the first button that has `label`."""
    content = (CASES / name).read_bytes() if content is None else content
    button = next(w for w in within(panel.widget) if isinstance(w, Upload) and label in w.label)
    for start in range(0, len(content), 1000):
        message = {"name": name, "size": len(content), "start": start}
        button._handle_custom_msg(message, [memoryview(content[start : start + 1000])])
    panel.wait(PATIENCE)
