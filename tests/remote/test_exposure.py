"""`--host`, `--public-url` and `--trusted-network`, and guessing at the token."""

import sys

import httpx
import pytest

from nekohost.server.exposure import Exposure
from nekohost.support.errors import HostError
from support import serve

PUBLIC = "https://neko.example.test"


def visit(exposure, peer, name, **more):
    headers = {key.replace("_", "-").encode(): value.encode() for key, value in more.items()}
    own = "127.0.0.1" if peer == "127.0.0.1" else "192.0.2.1"
    scope = {"client": (peer, 5000), "server": (own, 80)}
    return exposure.visit(scope, {b"host": name.encode(), **headers})


@pytest.mark.parametrize(
    ("host", "url", "remedy"),
    [
        ("0.0.0.0", None, "--trusted-network"),
        ("::", "http://localhost:8080", "--trusted-network"),
        ("127.0.0.1", "http://neko.example.test", "--trusted-network"),
        ("neko.example.test", None, "A name goes in --public-url"),
        ("0.0.0.0:80", PUBLIC, "a port in --port"),
        ("127.0.0.1", "neko.example.test", "an address like https://"),
        ("127.0.0.1", f"{PUBLIC}/neko", "no path"),
        ("127.0.0.1", f"{PUBLIC}:x", "an address like https://"),
    ],
)
def test_unsafe_or_mistaken_options_are_refused_with_the_remedy(host, url, remedy):
    with pytest.raises(HostError, match=remedy):
        Exposure(host, url)


def test_a_public_url_is_read_as_a_browser_writes_it():
    exposure = Exposure(public_url="HTTPS://猫.Example.test:443/")
    assert exposure.public_origin == "https://xn--z7x.example.test"


def test_a_request_in_clear_is_refused_unless_the_network_is_trusted():
    wary, trusting = (Exposure("0.0.0.0", PUBLIC, trusted=it) for it in (False, True))
    for name in ("neko.example.test", "192.0.2.1:80", "127.0.0.1:80"):
        with pytest.raises(HostError, match="without TLS"):
            visit(wary, "192.0.2.7", name, x_forwarded_proto="https")
        assert visit(trusting, "192.0.2.7", name).visitor == "192.0.2.7"
    with pytest.raises(HostError, match="which has TLS"):
        visit(wary, "127.0.0.1", "neko.example.test", x_forwarded_proto="http")
    with pytest.raises(HostError, match="does not answer to the name"):
        visit(trusting, "192.0.2.7", "rebound.example.test")


def test_a_visitor_is_whom_the_proxy_names_last():
    exposure = Exposure(public_url=PUBLIC)
    assert visit(exposure, "127.0.0.1", "127.0.0.1:80") is None
    seen = visit(exposure, "127.0.0.1", "127.0.0.1:80", x_forwarded_for="192.0.2.9, 2001:db8::7")
    assert (*seen, seen.visitor) == (PUBLIC, "2001:db8::7", "2001:db8::/64")


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address.")
@pytest.mark.parametrize("token", ["short", ""], ids=["chosen", "generated"])
def test_guessing_is_slowed_and_the_owner_still_gets_in(tmp_path, token):
    options = ("--host", "127.0.0.2", "--public-url", PUBLIC)
    with (
        serve(tmp_path, *options, env={"NEKOHOST_TOKEN": token}) as server,
        httpx.Client(base_url=f"http://127.0.0.2:{server.port}", trust_env=False) as proxy,
    ):

        def get(path, secret="", sender="192.0.2.7"):
            headers = {"Host": "neko.example.test", "X-Forwarded-For": sender}
            headers |= {"Authorization": f"Bearer {secret}"} if secret else {}
            return proxy.get(path, headers=headers).status_code

        named = server.http.post("/api/tokens", json={"name": "a", "plugins": None}).json()
        link = server.http.post("/api/sign-in-links").json()["public_url"]
        statuses = [get("/plugins", f"guess{n}") for n in range(40)]
        assert statuses[:10] == [401] * 10
        assert statuses.count(429) > 25
        # A right guess looks like any other, if the token is short enough to be guessed.
        for attempt in (("/plugins", server.token), (f"/?token={server.token}",)):
            get("/plugins", "uses up any try that has been earned back")
            assert get(*attempt) == (429 if token else 200)
        assert get("/plugins", server.token, sender="192.0.2.8") == 200
        assert get("/plugins", named["secret"]) == 200
        assert get(link.removeprefix(PUBLIC)) == 200
        assert get("/plugins") == 401
        assert server.http.get("/plugins").is_success

        for _ in range(40):  # As through a proxy that adds no header.
            refusal = server.http.get("/plugins", headers={"Authorization": "Bearer guess"})
        assert refusal.status_code == 429
        assert PUBLIC in server.cli("open", "--no-browser").stdout
