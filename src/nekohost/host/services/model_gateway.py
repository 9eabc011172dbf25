"""Where plugins' model requests leave the host. `nekohost.models.gateway` answers them."""

from nekohost.host.plugins.plugin import Plugin
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import ModelOutput
from nekohost.wire.model_api import GatewayError


class ModelGateway:
    """As it stands, the gateway of a host that has been given no models."""

    async def ask(self, plugin: Plugin, body: bytes, run_id: str | None) -> ModelOutput:
        message = "The host is stopping, or is part of an application that offers plugins no model."
        return GatewayError(403, "model_not_set", message).output()

    async def read(self, plugin: Plugin, stream_id: str) -> ModelOutput:
        raise HostError(Code.NOT_FOUND, "The model's stream has been ended. Ask again.")

    def close(self, plugin: Plugin, stream_id: str) -> None:
        pass
