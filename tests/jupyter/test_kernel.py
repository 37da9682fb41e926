"""What only a real kernel shows."""

import signal
import sys
from pathlib import Path
from queue import Empty

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

from causalnb.errors import load_module

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
SET_UP = """
%load_ext causalnb
import causalnb as cn
globals().update(cn.datasets.cohort().blocks)
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "my gut.csv").touch()
    manager, client = start_new_kernel(cwd=folder)
    assert run(client, f"{SET_UP}\n%causal direction food gut method=drbm")["status"] == "ok"
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def run(client, code):
    return client.execute_interactive(code, timeout=300, output_hook=lambda _: None)["content"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "long_work",
    [
        "%causal direction food gut method=drbm runs=1000 epochs=10000",
        "cn.direction(food, gut, method='drbm', runs=1000, epochs=10000)",
    ],
)
def test_interrupt_stops_the_work_in_one_line_and_leaves_the_kernel_usable(kernel, long_work):
    manager, client = kernel
    client.execute(long_work, stop_on_error=False)
    with pytest.raises(Empty):  # it is still at work
        client.get_shell_msg(timeout=3)
    manager.interrupt_kernel()
    reply = client.get_shell_msg(timeout=60)["content"]
    assert (reply["ename"], reply["traceback"]) == ("KeyboardInterrupt", ["Interrupted."])
    after = """
import threading
assert not [t for t in threading.enumerate() if t.name.startswith("causalnb")]
r = %causal direction food nutrients
assert r.cause == "food"
"""
    assert run(client, after)["status"] == "ok"


@pytest.mark.slow
def test_a_failed_download_prints_one_line(kernel):
    refusing = """
import os
from unittest.mock import patch
from requests.exceptions import ConnectionError
with (
    patch.dict(os.environ, CAUSALNB_DATA="empty"),
    patch("requests.get", side_effect=ConnectionError),
    patch("time.sleep"),
):
    cn.datasets.nutrimouse()
"""
    shown = []
    kernel[1].execute_interactive(refusing, timeout=60, output_hook=shown.append)
    [output] = [each["content"] for each in shown if each["msg_type"] in ("stream", "error")]
    [line] = output["traceback"]
    assert "could not be downloaded" in line and "\n" not in line


@pytest.mark.slow
@pytest.mark.parametrize(
    "typed, completed",
    [
        ("%%causal\nfood\ncovar", "%%causal\nfood\ncovariates = "),
        ("%%causal\nbugs = my", '%%causal\nbugs = "my gut.csv"'),
        ('%causal blocks food "my g', '%causal blocks food "my gut.csv"'),
        ("%%causal\nsize = body.select_dt", "%%causal\nsize = body.select_dtypes"),
        ('%%causal\nsize = body["wai', '%%causal\nsize = body["waist_cm'),
    ],
)
def test_tab_replaces_what_was_typed(kernel, typed, completed):
    reply = kernel[1].complete(typed, reply=True, timeout=60)["content"]
    assert [typed[: reply["cursor_start"]] + each for each in reply["matches"]] == [completed]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_are_stored_executed_and_without_errors(path):
    """nbval passes a cell that was never run, and one that stored a UsageError."""
    notebook = nbformat.read(path, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
    assert "widgets" not in notebook.metadata


def test_an_interrupt_waits_for_an_import_to_finish(tmp_path, monkeypatch, request):
    # A job in the background starts with the signal ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    (tmp_path / "slow.py").write_text("import signal; signal.raise_signal(2); whole = True")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        load_module("slow")
    assert sys.modules.pop("slow").whole
