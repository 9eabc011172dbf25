"""A Market, GitHub's API, a file server and a git server, all on one loopback port.

    with MockMarket() as market, serve(data, env=market.env) as server:
        market.publish("demo", "1.0.0", package_bytes)

To try the product by hand, `PYTHONPATH=tests python -m market.mock_market` serves a few plugins.
"""

import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import zipfile
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from packages.samples import build, plugin_files, write_release


def package(id="demo", version="1.0.0", **parts):
    """The bytes of a .neko-plugin. `parts` are those of `write_release`."""
    with tempfile.TemporaryDirectory() as folder:
        return build(write_release(Path(folder, id), id, version, **parts)).read_bytes()


def source_zip(id="demo", version="1.0.0"):
    """As GitHub makes one of a commit."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as zipped:
        for name, text in plugin_files(id, version).items():
            zipped.writestr(zipfile.ZipInfo(f"owner-repository-abc1234/{name}"), text)
    return content.getvalue()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@dataclass
class Reply:
    body: bytes = b""
    status: int | None = 200
    """With None, the connection just ends."""
    headers: dict = field(default_factory=dict)
    """A header whose value is None is left out."""
    cut: bool = False
    """Only the first half of the body is sent."""
    gate: threading.Event | None = None
    """The second half waits for it."""


def redirect(location):
    return Reply(status=302, headers={"Location": location})


def as_json(value):
    return Reply(json.dumps(value).encode(), headers={"Content-Type": "application/json"})


class MockMarket(ThreadingHTTPServer):
    """`replies` answers by path, before anything else. `requests` has each path that was asked."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # Still this server, but by a name that nekohost does not take for this machine.
        self.foreign_url = f"http://0.0.0.0:{self.server_port}"
        self.env = {"NEKO_MARKET_API_URL": self.url, "NEKOHOST_GITHUB_API_URL": f"{self.url}/gh"}
        self.plugins, self.replies, self.requests, self.git_root = {}, {}, [], None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def file(self, path, content, **options):
        """Serve `content`, with the options of a `Reply`. Gives its URL."""
        self.replies[path] = Reply(content, **options)
        return self.url + path

    def asset(self, path, content):
        """A file behind a redirect, as that of a GitHub release is."""
        self.replies[path] = redirect(self.file(f"/storage{path}", content))
        return self.url + path

    def list(self, slug, **fields):
        """Make or change a plugin's listing. `readme` is one of the fields."""
        usual = {"id": len(self.plugins) + 1, "slug": slug, "name": slug.title(), "versions": []}
        usual |= {"description": "", "author_name": "Ada", "download_count": 0, "readme": None}
        plugin = self.plugins.setdefault(slug, usual)
        plugin.update(fields)
        return plugin

    def publish(self, slug, version, content=None, **fields):
        """Gives the version's record, which a test may change, as by setting `yanked_at`."""
        content = content or package(slug, version)
        record = {
            "version": version,
            "channel": "stable",
            "package_url": self.asset(f"/assets/{slug}-{version}.neko-plugin", content),
            "package_sha256": sha256(content),
            "payload_hash": None,
            "yanked_at": None,
            **fields,
        }
        self.list(slug)["versions"].insert(0, record)
        return record

    def release(self, repository, tag, assets=None, source=b""):
        """The latest release of a GitHub repository. `assets` has their content by name."""
        root = f"/gh/repos/{repository}"
        listed = [
            {
                "name": name,
                "browser_download_url": self.asset(f"/{repository}/{tag}/{name}", content),
                "digest": f"sha256:{sha256(content)}",
            }
            for name, content in (assets or {}).items()
        ]
        zipball = self.asset(f"{root}/zipball/{tag}", source)
        reply = as_json({"tag_name": tag, "zipball_url": zipball, "assets": listed})
        self.replies[f"{root}/releases/latest"] = self.replies[f"{root}/releases/tags/{tag}"] = (
            reply
        )

    def push(self, repository, source, branch="HEAD"):
        """A new commit of a GitHub repository. Gives its hash."""
        root, commit = f"/gh/repos/{repository}", sha256(source)[:40]
        self.file(f"{root}/commits/{branch}", commit.encode())
        self.asset(f"{root}/zipball/{commit}", source)
        return commit

    def answer(self, path, query):
        if path in self.replies:
            return self.replies[path]
        if path == "/api/v1/plugins":
            return as_json(self._search(query))
        if found := re.fullmatch(r"/api/v1/plugins/(\d+)/(versions|readme)", path):
            for plugin in self.plugins.values():
                if plugin["id"] == int(found[1]):
                    is_readme = found[2] == "readme"
                    return as_json(_readme(plugin) if is_readme else _versions(plugin, query))
        if self.git_root and (file := self.git_root / path.removeprefix("/git/")).is_file():
            return Reply(file.read_bytes())
        return Reply(b'{"detail": "Not Found"}', 404)

    def _search(self, query):
        """It does not look at slugs, since nothing says that the real one does."""
        text, page, size = query.get("q", ""), int(query["page"]), int(query["page_size"])
        assert 1 <= size <= 100
        found = [
            {
                **{key: it for key, it in plugin.items() if key not in ("versions", "readme")},
                "latest_version": next(iter(_versions(plugin, query)), None),
            }
            for plugin in sorted(self.plugins.values(), key=lambda it: -it["download_count"])
            if text.lower() in f"{plugin['name']} {plugin['description']}".lower()
        ]
        sizes = {"total": len(found), "page_size": size, "total_pages": -(-len(found) // size)}
        return {"items": found[(page - 1) * size : page * size], "page": page, **sizes}

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A download may be given up.
            super().handle_error(request, client_address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _readme(plugin):
    availability = "available" if plugin["readme"] else "unavailable"
    return {"availability": availability, "content": plugin["readme"]}


def _versions(plugin, query):
    chosen = [it for it in plugin["versions"] if query.get("channel") in (None, it["channel"])]
    usable = [it for it in chosen if not it["yanked_at"]]
    listed = chosen if query.get("include_yanked") == "true" else usable
    return [{"is_latest": [it] == usable[:1], **it} for it in listed]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.requests.append(url.path)
        reply = self.server.answer(unquote(url.path), dict(parse_qsl(url.query)))
        if reply.status is None:
            return
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        body, half = memoryview(reply.body), len(reply.body) // 2
        self.wfile.write(body[:half])
        if reply.gate:
            reply.gate.wait(60)
        if not reply.cut:
            self.wfile.write(body[half:])

    def log_message(self, *_):
        pass


class Repository:
    """A git repository of one plugin. `url` serves it as plain files, if a mock is given."""

    def __init__(self, folder, market=None):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        if market:
            market.git_root, self.url = folder.parent, f"{market.url}/git/{folder.name}/.git"

    def commit(self, id="demo", version="1.0.0", **parts):
        write_release(self.folder, id, version, **parts)
        self.git("add", "--all")
        self.git("commit", "--message", version)
        self.git("update-server-info")
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.test", *arguments]
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, check=True)
        return done.stdout.decode().strip()


if __name__ == "__main__":
    with MockMarket() as mock:
        for slug in ("weather", "notes", "timer"):
            mock.list(slug, description=f"A plugin about {slug}.", readme=f"# {slug}\n\nHello.")
            mock.publish(slug, "1.0.0")
        print(*(f"export {name}={value}" for name, value in mock.env.items()), sep="\n")
        print("Type a slug and a version, such as `notes 1.1.0`, to publish it.", flush=True)
        for line in sys.stdin:
            mock.publish(*line.split())
