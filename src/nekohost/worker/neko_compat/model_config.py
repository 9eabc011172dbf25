"""`get_model_api_config`: an address and a key for a client of the plugin's own making."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from nekohost.wire.messages import Table
from nekohost.wire.model_api import TEXT_TIERS, TIER_PREFIX
from nekohost.wire.neko_internals import SERVER_PORTS
from nekohost.worker.neko_compat.diversions import divert_httpx
from nekohost.worker.neko_compat.model_port import listen
from plugin.sdk.plugin.models.endpoint import BASE_URL, Endpoint
from plugin.sdk.plugin.models.transport import LinkTransport

_VOICE_TIERS = ("realtime", "tts_default", "tts_custom")
_AGENT_PROXY = f"http://127.0.0.1:{SERVER_PORTS['TOOL_SERVER_PORT']}/openfang-llm-proxy/"


class _AgentProxy(LinkTransport):
    """N.E.K.O's agent server passes chat completions on. The key must not go to a real one."""

    def _check(self, request: Any, body: bytes) -> None:
        path = "/v1/" + str(request.url).removeprefix(_AGENT_PROXY).removeprefix("v1/")
        authorization = request.headers.get("Authorization", "")
        self._endpoint.check(request.method, path, authorization, len(body))


def model_api_config(endpoint: Endpoint, tier: str, *, has_network: bool) -> Table:
    config = {"is_custom": False, "provider_type": "openai_compatible"}
    if tier in _VOICE_TIERS:  # As for a user who has set up no voice.
        return {**config, "model": "", "api_key": "", "base_url": ""}
    if tier not in TEXT_TIERS:
        raise ValueError(f"There is no tier {tier!r}. Use one of {', '.join(TEXT_TIERS)}.")
    address = {"api_key": endpoint.credential, "base_url": _open(endpoint, has_network)}
    return {**config, "model": TIER_PREFIX + tier, **address}


@cache
def _open(endpoint: Endpoint, has_network: bool) -> str:
    """httpx is led straight to the link, past any proxy. Other clients need a real port."""
    base_url = f"http://127.0.0.1:{listen(endpoint)}/v1" if has_network else BASE_URL
    for library in map(import_module, filter(find_spec, ("httpx", "httpx2"))):
        divert_httpx(library, base_url.removesuffix("v1"), LinkTransport(endpoint))
        divert_httpx(library, _AGENT_PROXY, _AgentProxy(endpoint))
    return base_url
