"""Using a panel in the browser."""

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

# The height on screen of the smallest text in a panel, in its drawings, and in its pictures.
SMALLEST = """(panel) => Math.min(
    ...[...panel.querySelectorAll("p, td, th, label, span, button")]
        .filter((each) => each.offsetParent)
        .map((each) => parseFloat(getComputedStyle(each).fontSize)),
    ...[...panel.querySelectorAll("svg text")]
        .map((each) => parseFloat(getComputedStyle(each).fontSize) * each.getScreenCTM().a),
    ...[...panel.querySelectorAll("img")].filter((each) => each.offsetParent)
        .map((each) => (8.5 * 100 / 72) * each.clientWidth / each.getAttribute("width")),
)"""


def assert_readable(panel):
    """No text is tiny, and nothing sticks out of the panel."""
    assert panel.evaluate(SMALLEST) >= 10
    assert panel.evaluate("(panel) => panel.scrollWidth - panel.clientWidth") <= 0


def upload(panel, label, *paths):
    panel.locator(".causalnb-upload", has_text=label).locator("input").set_input_files(paths)


def panel_in(output):
    panel = output.locator(".causalnb-panel")
    expect(panel).to_be_visible()
    return panel


def finished(panel, text):
    expect(panel.locator(".causalnb-status b, .causalnb-error:visible")).to_be_visible()
    assert panel.locator(".causalnb-error").inner_text() == ""
    expect(panel.get_by_role("status")).to_contain_text(text)
    return panel.get_by_role("status").inner_text()


def press(panel, name):
    panel.get_by_role("button", name=name, exact=True).click()


def download(panel, name):
    with panel.page.expect_download() as arrival:
        press(panel, name)
    return arrival.value.path()


def shown_code(panel):
    if not panel.locator("pre").is_visible():
        press(panel, "Show code")
    return panel.locator("pre").inner_text()


def assert_reproduces(lab, code, table="edges"):
    output = lab.run(f"{code};\nprint('same:', result.{table}.equals(panel.result.{table}))")
    expect(output).to_contain_text("same: True")


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, dx, dy):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + dx, start[1] + dy, steps=3)
    page.mouse.up()
