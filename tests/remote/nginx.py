"""A real nginx with TLS, set up by the block in the manual."""

import re
import socket
import ssl
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

from support import ROOT, program, serve, wait_for

NAME = "neko.localhost"
"""Browsers take every such name to be this machine."""
_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def behind_nginx(folder, *arguments, env=None):
    """Gives the `server`, its public `url`, and options for a `client` that comes through nginx."""
    port = free_port()
    url, nginx = f"https://{NAME}:{port}", program("nginx")
    key, certificate = folder / "privkey.pem", folder / "fullchain.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test"
    files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)

    with serve(folder / "data", "--public-url", url, *arguments, env=env) as server:
        manual = (ROOT / "docs/service.md").read_text("utf-8")
        [block] = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
        for shown, own in {
            "/etc/letsencrypt/live/neko.example.com": folder,
            "neko.example.com": NAME,
            "listen 443": f"listen 127.0.0.1:{port}",
            "127.0.0.1:48916": f"127.0.0.1:{server.port}",
        }.items():
            block = block.replace(shown, str(own))
        paths = "".join(f"{kind}_temp_path {folder / kind};" for kind in _TEMPORARY)
        main = f"daemon off; master_process off; pid {folder / 'pid'}; events {{}}"
        (config := folder / "nginx.conf").write_text(
            f"{main} http {{ access_log off; {paths} {block} }}"
        )
        process = subprocess.Popen([nginx, "-e", "stderr", "-c", config])
        try:
            wait_for(lambda: process.poll() is not None or is_listening(port))
            assert process.poll() is None
            client = {
                "base_url": f"https://127.0.0.1:{port}",
                "headers": {"Host": f"{NAME}:{port}"},
                "verify": ssl.create_default_context(cafile=certificate),
                "trust_env": False,
                "timeout": 60,
            }
            yield SimpleNamespace(server=server, url=url, client=client)
        finally:
            process.terminate()
            process.wait(30)
