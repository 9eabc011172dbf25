import base64
import json
import os
import subprocess
import sys
from urllib.parse import quote

import nkeys
import pytest

from cluster.rig import SECRET, Cluster, Nats
from nekohost.cluster import join
from nekohost.cluster.access import Access
from nekohost.host import Host, HostError
from support import cli, program


async def refusal(url, tmp_path):
    async with Host(data=tmp_path / "host") as host:
        with pytest.raises(HostError) as refused:
            async with join(host, url):
                pass
    assert SECRET not in refused.value.message
    return refused.value.message


def certificate(folder):
    """Made as docs/cluster.md says."""
    program("nats-server")  # With no server to give it to, skip before openssl is needed.
    command = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 "
        "-keyout key.pem -out cert.pem -subj /CN=nats -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [program("openssl"), *command.split()], cwd=folder, check=True, capture_output=True
    )
    return "--tls", "--tlscert", folder / "cert.pem", "--tlskey", folder / "key.pem"


def accounts(folder):
    """Write a server's config and its user's .creds file, as NATS's own tools would."""
    prefixes = nkeys.PREFIX_BYTE_OPERATOR, nkeys.PREFIX_BYTE_ACCOUNT, nkeys.PREFIX_BYTE_USER
    operator, account, user = (
        nkeys.from_seed(nkeys.encode_seed(os.urandom(32), prefix)) for prefix in prefixes
    )

    def jwt(issuer, subject, **claims):
        def encode(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        keys = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode()}
        parts = {"typ": "JWT", "alg": "ed25519-nkey"}, {**keys, "nats": {"version": 2, **claims}}
        signed = b".".join(encode(json.dumps(part).encode()) for part in parts)
        return (signed + b"." + encode(issuer.sign(signed))).decode()

    unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
    account_jwt = jwt(operator, account, type="account", limits={**unlimited, "conn": -1})
    (folder / "nats.conf").write_text(
        f'operator: "{jwt(operator, operator, type="operator")}"\nresolver: MEMORY\n'
        f'resolver_preload: {{ {account.public_key.decode()}: "{account_jwt}" }}\n'
    )
    creds = (
        f"-----BEGIN NATS USER JWT-----\n{jwt(account, user, type='user', **unlimited)}\n"
        "------END NATS USER JWT------\n\n"
        f"-----BEGIN USER NKEY SEED-----\n{user.seed.decode()}\n------END USER NKEY SEED------\n"
    )
    (folder / "user.creds").write_text(creds, "utf-8-sig", newline="\r\n")  # As Notepad saves it.
    return "-c", folder / "nats.conf"


def test_tls_with_a_credentials_file(neko, probe, demo, tmp_path, monkeypatch):
    monkeypatch.setenv("NEKOHOST_NATS_CA", str(tmp_path / "cert.pem"))
    monkeypatch.setenv("NEKOHOST_NATS_CREDS", str(tmp_path / "user.creds"))
    body = '@plugin_entry()\ndef environment(self):\n    return {"names": list(os.environ)}'
    with (
        Nats(tmp_path / "nats", *certificate(tmp_path), *accounts(tmp_path)) as nats,
        Cluster(neko, f"tls://127.0.0.1:{nats.port}", tmp_path) as cluster,
    ):
        cluster.node("pi", probe(body))
        cluster.until("running", "pi")
        assert not [name for name in demo.call("environment")["names"] if "NATS" in name]


def test_host_and_node_refuse_a_server_that_asks_for_nothing(probe, tmp_path):
    with Nats(tmp_path / "nats", "--name", "unlocked") as nats:
        for command in (("node", probe()), ("serve", "--port", "0", "--no-browser")):
            result = cli(*command, "--nats", nats.url, "--data", tmp_path / "data")
            assert result.returncode == 1
            assert "asks for no credentials" in result.stderr


def test_a_node_leaves_a_server_that_comes_back_without_credentials(cluster, nats, probe, tmp_path):
    node = cluster.node("pi", probe())
    cluster.until("running", "pi")
    nats.stop()
    unlocked = Nats(tmp_path / "unlocked", "--name", "unlocked")
    unlocked.port = nats.port
    with unlocked:
        assert node.process.wait(30) == 1
    assert "asks for no credentials" in node.output


def test_a_plain_connection_beyond_loopback_is_refused():
    with pytest.raises(HostError, match="use tls://"):
        Access(f"nats://{SECRET}@gaming-pc.invalid:4222")  # It opens no connection.


async def test_each_mistake_in_access_is_named(nats, tmp_path, monkeypatch):
    assert "must be nats://" in await refusal(f"{SECRET}@127.0.0.1:{nats.port}", tmp_path)
    assert "refuses the credentials" in await refusal(nats.url.replace("@", "!@"), tmp_path)
    assert "does not offer TLS" in await refusal(nats.url.replace("nats:", "tls:"), tmp_path)
    with Nats(tmp_path / "tls", "--auth", SECRET, *certificate(tmp_path)) as secure:
        assert "NEKOHOST_NATS_CA" in await refusal(secure.url.replace("nats:", "tls:"), tmp_path)
    monkeypatch.setenv("NEKOHOST_NATS_CREDS", str(tmp_path / "cert.pem"))
    assert "not a NATS .creds file" in await refusal(nats.url, tmp_path)


AWKWARD = f"{SECRET}#/?:@[ ]%41猫"


@pytest.mark.parametrize(
    ("options", "user"), [(("--auth",), ""), (("--user", "a@b", "--pass"), "a%40b:")]
)
def test_a_secret_with_special_characters_is_percent_encoded(neko, probe, tmp_path, options, user):
    with Nats(tmp_path / "nats", *options, AWKWARD) as nats:
        url = f"nats://{user}{quote(AWKWARD, safe='')}@127.0.0.1:{nats.port}"
        with Cluster(neko, url, tmp_path) as cluster:
            cluster.node("pi", probe())
            cluster.until("running", "pi")


@pytest.mark.parametrize("scheme", ["nats://", "tls://", "tls://ada:"])
@pytest.mark.parametrize("special", "#/?[")
def test_a_secret_that_is_not_encoded_gets_advice_and_is_not_shown(scheme, special):
    with pytest.raises(HostError, match="# as %23") as refused:
        Access(f"{scheme}{SECRET}{special}{SECRET}@127.0.0.1:1")  # It opens no connection.
    assert SECRET not in refused.value.message


async def test_a_second_host_is_refused(cluster, nats, tmp_path):
    assert "Another host" in await refusal(nats.url, tmp_path)


def test_a_missing_client_names_the_extra(tmp_path):
    code = "import sys; sys.modules['nats'] = None; from nekohost.cli.main import main; main()"
    command = [sys.executable, "-c", code, "node", tmp_path, "--nats", "nats://127.0.0.1:1"]
    assert "nats-py[nkeys]" in subprocess.run(command, capture_output=True, text=True).stderr
