"""A JupyterLab of our own, on loopback, and a notebook in it that Chromium drives."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import nbformat

PATIENCE = int(
    os.environ.get("CAUSALNB_PATIENCE", 120_000)
)  # milliseconds; a new kernel may have kernels to compile
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none", "kernelShutdown": True},
}


def chromium():
    """The browser's path, or None."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CAUSALNB_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def serving(home):
    """The address, token and folder of a JupyterLab that shares nothing with the user's."""
    token = secrets.token_hex()
    (home / "notebooks").mkdir()
    for name, content in SETTINGS.items():
        path = home / "JUPYTERLAB_SETTINGS_DIR" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(content))
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    folders += ("JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    environment = os.environ | {name: str(home / name) for name in folders}
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={home / 'notebooks'}"),
        *("--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"),
    ]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(
            command, env=environment | {"JUPYTER_TOKEN": token}, stdout=log, stderr=log
        )
    try:
        yield _address(process, home), token, home / "notebooks"
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


def _address(process, home):
    deadline = time.monotonic() + PATIENCE / 1000
    while process.poll() is None and time.monotonic() < deadline:
        for path in (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json"):
            if (text := path.read_text()).rstrip().endswith("}"):
                return f"http://127.0.0.1:{json.loads(text)['port']}"
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")


class Lab:
    """One notebook, open in the browser."""

    def __init__(self, browser, server, scale=1):
        self.address, self.token, self.folder = server
        size = {"width": 1280, "height": 800}  # a laptop's, with the file browser open
        self.page = browser.new_context(viewport=size, device_scale_factor=scale).new_page()
        self.page.set_default_timeout(PATIENCE)
        self.faults = []
        self.page.on("pageerror", lambda error: self._fault(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self._fault(m.text))
        self.page.route(self._is_outside, self._refuse)
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / "panels.ipynb")
        self.open()

    def _fault(self, message):
        # anywidget says this whenever a script takes over two seconds to load; ours work on.
        if "[anywidget] Failed to initialize model" not in message:
            self.faults.append(message)

    def _is_outside(self, url):
        return urlsplit(url).scheme in ("http", "https") and not url.startswith(self.address + "/")

    def _refuse(self, route):
        self.faults.append(f"outside request: {route.request.url}")
        route.abort()

    def open(self):
        self.page.goto(f"{self.address}/lab/tree/panels.ipynb?token={self.token}")
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status == 'idle'")

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }"
        self.page.evaluate(script, [name, arguments])

    def run(self, code):
        """Run `code` in a new last cell, and return the cell's output once it has finished."""
        position = self.page.evaluate(
            """(source) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.model.sharedModel.addCell({ cell_type: "code", source });
                return (notebook.activeCellIndex = notebook.widgets.length - 1);
            }""",
            code,
        )
        self.command("notebook:run-cell")
        output = self.page.locator(".jp-Notebook .jp-Cell").nth(position).locator(".jp-OutputArea")
        errors = output.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        assert errors.all_inner_texts() == []
        return output

    def run_again(self, position):
        """Run a cell that is there, counted from the end: -1 is the last."""
        self.page.evaluate(
            """(position) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.activeCellIndex = notebook.widgets.length + position;
            }""",
            position,
        )
        self.command("notebook:run-cell")

    def clear(self):
        self.page.evaluate(
            """() => {
                const cells = jupyterapp.shell.currentWidget.content.model.sharedModel;
                cells.deleteCellRange(1, cells.cells.length);
            }"""
        )

    def saved(self):
        self.command("docmanager:save")
        return nbformat.read(self.folder / "panels.ipynb", 4)
