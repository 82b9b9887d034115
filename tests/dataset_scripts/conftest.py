import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from dataset_scripts import load_corpus, upstream


@pytest.fixture(scope="session")
def corpus_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("corpus-cache")


@pytest.fixture(scope="session")
def demo_corpus(corpus_cache):
    return load_corpus(cache_dir=corpus_cache)


@pytest.fixture(scope="session")
def published(corpus_cache):
    """Load a corpus from a copy of its upstream files beside the checkout, or skip."""

    def load(name, folder=None):
        data_dir = Path(__file__).parents[3] / "shared" / "data" / (folder or name)
        if not data_dir.is_dir():
            pytest.skip(f"no copy of {name}")
        return load_corpus(name, data_dir=data_dir, cache_dir=corpus_cache)

    return load


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        body = self.server.files.get(self.path.rsplit("/", 1)[1])
        self.send_response(404 if body is None else 200)
        body = body or b""
        if self.server.fault != "cut short, length unsaid":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if self.server.fault else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def upstream_server(monkeypatch):
    """A loopback stand-in for upstream, serving `files` by name."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.requests, server.fault = {}, [], None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(upstream, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()
