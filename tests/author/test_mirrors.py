import json
import os
import re
import sys
import tarfile
import threading
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ssl import create_default_context
from urllib.parse import urlsplit

import pytest

from nekohost import HostError
from nekohost.host.confinement import mirror_passwords
from nekohost.host.confinement.kernel import this_kernel
from nekohost.host.libraries.mirrors import settings_from_pip
from nekohost.host.libraries.relay import relayed
from nekohost.testing import Harness
from support import write_files

LOGIN = "ada:open%40sesame"
NEEDS_DEP = {"pyproject.toml": '[project]\ndependencies = ["dep"]'}
SYSTEM = '[build-system]\nrequires = ["tool"]\nbuild-backend = "backend"\nbackend-path = ["."]'
BACKEND = """
import os, zipfile, tool

def build_wheel(folder, *_, **__):
    seen = repr(os.environ)
    for path in (os.environ.get("UV_CONFIG_FILE", ""), *{files!r}):
        try:
            seen += open(path).read()
        except OSError:
            pass
    with zipfile.ZipFile(folder + "/dep-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("dep.py", f"SEEN = {{seen!r}}")
        wheel.writestr("dep-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: dep\\nVersion: 1.0")
        wheel.writestr("dep-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("dep-1.0.dist-info/RECORD", "")
    return "dep-1.0-py3-none-any.whl"
"""


@pytest.fixture
def mirror(wheels):
    """The host and port of an index of `wheels` that asks for a password, or a token in the path."""

    class Index(BaseHTTPRequestHandler):
        def do_GET(self):
            *token, kind, name = self.path.partition("?")[0].strip("/").split("/")
            login = f"Basic {b64encode(b'ada:open@sesame').decode()}"
            if token != ["sesame"] and self.headers["Authorization"] != login:
                return self.send_error(401)
            files = [file.name for file in wheels.folder.glob(f"{name}-*")]
            root = "/".join([f"http://{address}", *token])
            if kind == "files":
                content, body = "application/zip", (wheels.folder / name).read_bytes()
            elif name == "tool":
                listed = [{"filename": f, "url": f"../../files/{f}", "hashes": {}} for f in files]
                content = "application/vnd.pypi.simple.v1+json"
                body = json.dumps({"files": listed, "name": root}).encode()
            else:
                query = "".join(f"?key={each}" for each in token)
                links = "".join(f'<a href="{root}/files/{f}{query}">{f}</a>' for f in files)
                content, body = "text/html", f"<title>{root}</title>{links}".encode()
            self.send_response(200)
            self.send_header("Content-Type", content)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield address
        server.shutdown()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, wheels):
    """A user's folder of settings. Should they be ignored, uv reaches nothing but this machine."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("UV_CONFIG_FILE")
    for name in ("XDG_CONFIG_HOME", "APPDATA", "HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def neko(tmp_path, monkeypatch, mirror):
    """One that keeps no environment from test to test."""
    monkeypatch.setenv("HTTPS_PROXY", f"http://{mirror}")
    with Harness(tmp_path / "data") as harness:
        yield harness


@pytest.mark.parametrize(
    "settings",
    [
        {"PIP_INDEX_URL": "{url}"},
        {
            "pip.conf": "\ufeff# 镜像\r\n[global]\r\nindex-url = {url}\r\n",
            "PIP_CONFIG_FILE": "{home}/pip.conf",
        },
        {"PIP_INDEX_URL": "http://{mirror}/sesame/simple"},
        {"UV_DEFAULT_INDEX": "corp={url}"},
        {"uv/uv.toml": '# open%40sesame\n[[index]]\nurl = "{url}"\ndefault = true'},
        {
            "uv/uv.toml": '[[index]]\nname = "my-corp"\nurl = "http://{mirror}/simple"\ndefault = true',
            "UV_INDEX_MY_CORP_USERNAME": "ada",
            "UV_INDEX_MY_CORP_PASSWORD": "open@sesame",
        },
    ],
    ids=[
        "pip's variable",
        "pip.conf",
        "token in the path",
        "uv's variable",
        "uv.toml",
        "named index",
    ],
)
def test_a_library_is_built_from_a_mirror_without_seeing_its_password(
    settings, scripted, mirror, wheels, home, tmp_path, monkeypatch
):
    for name, value in settings.items():
        text = value.format(url=f"http://{LOGIN}@{mirror}/simple", mirror=mirror, home=home)
        monkeypatch.setenv(name, text) if name.isupper() else write_files(home, {name: text})
    is_sandboxed = this_kernel().level == "sandboxed"
    backend = BACKEND.format(files=[str(home / name) for name in settings if is_sandboxed])
    source = write_files(tmp_path / "source", {"backend.py": backend, "pyproject.toml": SYSTEM})
    with tarfile.open(wheels.folder / "dep-1.0.tar.gz", "w:gz") as archive:
        archive.add(source, "dep-1.0")
    wheels.add("tool", "1.0")

    seen = scripted(files=NEEDS_DEP)("import dep; dep.SEEN")

    assert "127.0.0.1" in seen
    assert "sesame" not in seen


def test_the_relay_serves_only_libraries_and_only_to_its_build(mirror, wheels):
    wheels.add("dep", "1.0")
    wheels.add("tool", "1.0")
    with relayed(f"http://{mirror}/sesame/simple", create_default_context()) as url:
        parts = urlsplit(url)

        def get(path, login=f"{parts.username}:{parts.password}"):
            with closing(HTTPConnection(parts.hostname, parts.port)) as connection:
                headers = {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}
                connection.request("GET", path, headers=headers)
                reply = connection.getresponse()
                return reply.read() if reply.status == 200 else reply.status

        for name in ("dep", "tool"):
            page = get(f"{parts.path}{name}/").decode()
            assert "sesame" not in url + page
            assert get(re.search(r'"(/files/.*?)"', page)[1]).startswith(b"PK")
        assert get(f"{parts.path}dep/", "build:guess") == 401
        for path in ("/api/password", f"{parts.path}../", "/files/0/other-1.0.zip"):
            assert get(path) == 403


@pytest.mark.skipif(sys.platform != "linux", reason="pip's files are elsewhere.")
def test_pips_settings_rank_as_in_pip_and_yield_to_uvs(home, monkeypatch):
    files = {
        ".pip/pip.conf": "[global]\nindex_url = http://old\ntrusted-host = a\n  b",
        "pip/pip.conf": "[install]\nindex-url = http://new\n[global]\nindex-url = http://general",
    }
    write_files(home, files)
    assert settings_from_pip()["allow-insecure-host"] == ["a", "b"]
    assert settings_from_pip()["index-url"] == "http://new"
    monkeypatch.setenv("PIP_INDEX_URL", "http://variable")
    assert settings_from_pip()["index-url"] == "http://variable"

    write_files(home, {"pip/pip.conf": f"index-url = http://{LOGIN}@no-section"})
    with pytest.raises(HostError, match=r"pip\.conf cannot be read") as raised:
        settings_from_pip()
    assert "sesame" not in str(raised.value)

    write_files(home, {"uv/uv.toml": 'index-url = "http://uv"'})
    assert settings_from_pip() == {}


def test_shared_settings_with_a_secret_are_kept_from_plugins(scripted, home, monkeypatch):
    secrets = {"login.conf": f"index-url = http://{LOGIN}@a", "token.conf": "http://a/x7Kq/simple"}
    write_files(home, {**secrets, "plain.conf": "http://a/pypi/simple/"})
    monkeypatch.setattr(mirror_passwords, "SHARED_SETTINGS", list(home.iterdir()))
    run = scripted(allow=[f"read={home}"])

    assert run(f"open({str(home / 'plain.conf')!r}).read()") == "http://a/pypi/simple/"
    for name in secrets:
        with pytest.raises(HostError, match="no right short of"):
            run(f"open({str(home / name)!r}).read()")
