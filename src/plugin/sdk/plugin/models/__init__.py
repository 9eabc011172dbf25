"""`ctx.models`: the user's models, through the official OpenAI client."""

import asyncio
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from plugin.sdk.plugin.link import HostLink
from plugin.sdk.plugin.models.endpoint import BASE_URL, Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI


class PluginModels:
    def __init__(self, link: HostLink) -> None:
        self.endpoint = Endpoint(link)
        self._clients = WeakKeyDictionary[asyncio.AbstractEventLoop, "AsyncOpenAI"]()

    async def get_client(self) -> "AsyncOpenAI":
        """The running loop's. Give `chat.completions.create` the id of a usage as its `model`."""
        loop = asyncio.get_running_loop()
        if (client := self._clients.get(loop)) is None or client.is_closed():
            # Importing openai takes long enough to hold up the plugin's other calls.
            made = await asyncio.to_thread(self._make_client)
            if (client := self._clients.get(loop)) is None or client.is_closed():
                client = self._clients[loop] = made
        return client

    async def aclose(self) -> None:
        """Close the running loop's client. A plugin that is stopping need not."""
        if client := self._clients.pop(asyncio.get_running_loop(), None):
            await client.close()

    def _make_client(self) -> "AsyncOpenAI":
        from openai import AsyncOpenAI, DefaultAsyncHttpxClient

        from plugin.sdk.plugin.models.transport import LinkTransport

        http = DefaultAsyncHttpxClient(transport=LinkTransport(self.endpoint), trust_env=False)  # type: ignore[arg-type]
        client = AsyncOpenAI(
            base_url=BASE_URL, api_key=self.endpoint.credential, max_retries=0, http_client=http
        )
        _ = client.chat.completions  # It is imported at its first use.
        return client
