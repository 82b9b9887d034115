"""A stand-in for the Hub on the loopback interface, for the real huggingface_hub client to talk to."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants

COMMIT = "0123456789" * 4


class Hub(ThreadingHTTPServer):
    """`repos` maps an id to its files. `faults` maps a part of a route to a status, or to None for a dropped line."""

    user, token, read_token = "historian", "hf_mayWrite", "hf_mayRead"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.private, self.blobs, self.faults = {}, {}, {}, {}
        self.bodies, self.commits, self.cut_short = [], 0, ()  # the endings of routes whose answer breaks off

    def answer(self, method, route, token, body):
        """The status and the JSON or bytes to send back."""
        match method, route.strip("/").split("/"):
            case "PUT", ["blobs", oid]:
                self.blobs[oid] = body
                return 200, {}
            case _ if token not in (self.token, self.read_token) and (token or method == "POST" or "whoami" in route):
                return 401, {"error": "Invalid credentials in Authorization header"}
            case "GET", ["api", "whoami-v2"]:
                role = "write" if token == self.token else "read"
                return 200, {"name": self.user, "orgs": [{"name": "archive"}], "auth": {"accessToken": {"role": role}}}
            case "POST", _ if token != self.token:
                return 403, {"error": "You do not have the rights"}
            case "POST", ["api", "repos", "create"]:
                request = json.loads(body)
                repo = f"{request['organization'] or self.user}/{request['name']}"
                status = 409 if repo in self.repos else 200
                self.repos.setdefault(repo, {})
                self.private.setdefault(repo, request.get("visibility") == "private")
                return status, {"url": f"{self.url}/{repo}"}
            case "POST", ["api", "validate-yaml"]:
                return 200, {}
            case "POST", ["api", "models", _, _, "preupload", "main"]:
                paths = [file["path"] for file in json.loads(body)["files"]]
                modes = {path: "lfs" if path.endswith((".safetensors", ".onnx")) else "regular" for path in paths}
                return 200, {"files": [{"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in modes.items()]}
            case "POST", [_, _, "info", "lfs", "objects", "batch"]:
                blobs = json.loads(body)["objects"]
                for blob in blobs:
                    blob["actions"] = {"upload": {"href": f"{self.url}/blobs/{blob['oid']}"}}
                return 200, {"objects": blobs}
            case "POST", ["api", "models", owner, name, "commit", "main"]:
                self.commit(self.repos[f"{owner}/{name}"], map(json.loads, body.splitlines()))
                return 200, {"commitUrl": f"{self.url}/{owner}/{name}/commit/{COMMIT}", "commitOid": COMMIT}
            case "GET", ["api", "models", owner, name, *rest] if (repo := f"{owner}/{name}") in self.repos:
                files = self.repos[repo]
                if rest[:1] != ["tree"]:
                    siblings = [{"rfilename": path} for path in files]
                    return 200, {"id": repo, "sha": COMMIT, "private": self.private[repo], "siblings": siblings}
                if len(rest) == 2:
                    return 200, [{"type": "file", "path": p, "size": len(b), "oid": etag(b)} for p, b in files.items()]
            case _, [owner, name, "resolve", _, path] if path in self.repos.get(f"{owner}/{name}", ()):
                return 200, self.repos[f"{owner}/{name}"][path]
            case _, [owner, name, "resolve", *_] if f"{owner}/{name}" not in self.repos:
                return 404, {"error": "Repository not found", "code": "RepoNotFound"}
        return 404, {"error": "Entry not found"}

    def commit(self, files, lines):
        self.commits += 1
        for line in lines:
            match line["key"], line["value"]:
                case "file", {"path": path, "content": content}:
                    files[path] = base64.b64decode(content)
                case "lfsFile", {"path": path, "oid": oid}:
                    files[path] = self.blobs[oid]
                case "deletedFile", {"path": path}:
                    del files[path]


def etag(content):
    return hashlib.sha1(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        hub, route = self.server, urlsplit(self.path).path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.bodies.append(body)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        faults = [(status, {"error": "out of\norder"}) for part, status in hub.faults.items() if part in route]
        status, content = faults[0] if faults else hub.answer(self.command, route, token, body)
        if status is None:
            return
        headers = {"X-Repo-Commit": COMMIT}
        if status == 404:
            headers["X-Error-Code"] = content.get("code", "EntryNotFound")
        if not isinstance(content, bytes):
            content, headers["Content-Type"] = json.dumps(content).encode(), "application/json"
        self.send_response(status)
        for name, value in {**headers, "ETag": f'"{etag(content)}"', "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[:9] if route.endswith(hub.cut_short) else content)

    do_GET = do_HEAD = do_POST = do_PUT = respond

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The stand-in, set as the only Hub of this process and its children, with nobody logged in."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        home = tmp_path / "hub-home"
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(home))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        for name, value in {
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setattr(constants, name, value)
        yield server
        server.shutdown()
