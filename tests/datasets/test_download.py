"""Downloads, from a server of the test's own."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from causalnb.datasets import download


@pytest.fixture
def answers(monkeypatch, tmp_path):
    """What the server says to each request in turn; None is an error."""
    queue = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = queue.pop(0)
            self.send_response(503 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

    entry = {"source": "a.csv", "sha256": hashlib.sha256(b"right").hexdigest()}
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(download, "_HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "_registry", lambda: {"set/a.csv": entry})
        monkeypatch.setattr("time.sleep", lambda _: None)
        for name, value in (("HOME", tmp_path), ("CAUSALNB_DATA", "~/data"), ("no_proxy", "*")):
            monkeypatch.setenv(name, str(value))
        yield queue
        server.shutdown()


def test_a_download_retries_and_lands_under_the_home_folder(answers, tmp_path):
    answers += [None, b"cut", b"right"]
    assert download.fetch("set/a.csv") == tmp_path / "data/set/a.csv"
    assert download.fetch("set/a.csv").read_bytes() == b"right"


def test_wrong_bytes_are_replaced_or_named(answers, tmp_path):
    answers += [b"right", *[b"<html>"] * 3, b"right"]
    download.fetch("set/a.csv").write_bytes(b"edited")
    with pytest.raises(download.DataUnavailable, match=r"a\.csv has other bytes.*login page"):
        download.fetch("set/a.csv")
    assert download.fetch("set/a.csv").read_bytes() == b"right"
