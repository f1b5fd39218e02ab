"""Downloads, against a server on loopback that misbehaves on request."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from ilsvm.datasets import DataError, fetch_file

CONTENT = b"the right bytes\n" * 10_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
NAME = "set/file.bin"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        action = self.server.script.pop(0)
        self.server.seen.append(self.path)
        status = 200 if isinstance(action, str) else action
        body = {"ok": CONTENT, "cut": CONTENT, "wrong": b"other bytes"}.get(action, b"")
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 302:
            self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if action == "cut" else body)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    monkeypatch.delenv("ILSVM_DATA_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.seen = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/file"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("first", [500, 429, "cut", "wrong", 302])
def test_a_passing_fault_or_a_redirect_ends_in_the_right_file(server, tmp_path, first):
    server.script += [first, "ok"]
    path = fetch_file(NAME, server.url, SHA256, tmp_path)
    assert path.read_bytes() == CONTENT
    assert files_in(tmp_path) == [tmp_path / NAME]
    (tmp_path / "usual").touch()
    assert path.stat().st_mode == (tmp_path / "usual").stat().st_mode
    assert server.seen == ["/file", "/moved" if first == 302 else "/file"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [("wrong", "does not match"), ("cut", "IncompleteRead"), (503, "503"), (404, "404")],
)
def test_a_bad_file_never_enters_the_cache(server, tmp_path, fault, message):
    server.script += [fault] * 4
    with pytest.raises(DataError, match=message):
        fetch_file(NAME, server.url, SHA256, tmp_path)
    assert files_in(tmp_path) == []
    assert len(server.seen) == 4


def test_offline_the_message_says_what_to_do(tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # reserved, and not listening
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/file"
        with pytest.raises(DataError, match=r"offline.*FOLDER/set/file\.bin.*ILSVM_DATA_MIRROR"):
            fetch_file(NAME, url, SHA256, tmp_path)


def test_a_filled_folder_is_a_mirror_and_is_tried_first(server, tmp_path, monkeypatch):
    mirror = tmp_path / "mirror"
    monkeypatch.setenv("ILSVM_DATA_MIRROR", str(mirror))
    server.script += ["ok", "ok"]
    fetch_file(NAME, server.url, SHA256, mirror)
    fetch_file(NAME, server.url, SHA256, mirror)
    assert fetch_file(NAME, server.url, SHA256, tmp_path / "a").read_bytes() == CONTENT
    assert len(server.seen) == 1

    (mirror / NAME).write_bytes(b"spoiled")
    with pytest.raises(DataError, match=r"mirror.*file\.bin has the wrong checksum"):
        fetch_file(NAME, server.url, SHA256, tmp_path / "b")
    assert files_in(tmp_path / "b") == []
    assert fetch_file(NAME, server.url, SHA256, mirror).read_bytes() == CONTENT
