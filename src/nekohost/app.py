"""The one place that puts the host, models, companion, cluster and server together."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from nekohost.host import Host
from nekohost.server.exposure import Exposure
from nekohost.server.listening import Address, listen
from nekohost.support.tasks import in_background


@dataclass(frozen=True)
class AppOptions:
    port: int = 0
    """0 picks a free one."""
    exposure: Exposure = field(default_factory=Exposure)
    mcp_servers: Path | None = None
    nats_url: str | None = None
    reload_on_save: bool = False


@asynccontextmanager
async def running_app(host: Host, options: AppOptions) -> AsyncIterator[Address]:
    """Open `host` and serve it. Its plugins have begun to start when the block begins.

    The larger parts are imported where they are needed: by then the fork server is starting too,
    and a part that is not asked for costs nothing.
    """
    async with AsyncExitStack() as parts:
        listener = parts.enter_context(listen(host, options.port, options.exposure))
        parts.push_async_callback(host.close)
        await host.open(start=False)

        from nekohost.companion import Companion
        from nekohost.mcp_client.servers import McpServers
        from nekohost.models import Models
        from nekohost.models.gateway import Gateway
        from nekohost.server.serving import serving
        from nekohost.telemetry import exporting

        models = await parts.enter_async_context(aclosing(Models(host.layout)))
        await parts.enter_async_context(exporting(host, models))
        companion = await parts.enter_async_context(Companion(host, models).running())
        mcp_servers = McpServers(host, options.mcp_servers)
        server = serving(
            host, models, companion, listener, mcp_servers=mcp_servers, exposure=options.exposure
        )
        address = await parts.enter_async_context(server)
        gateway = await parts.enter_async_context(Gateway(host, models).running())
        parts.enter_context(
            gateway.over_budget.connected(lambda it: companion.inbox.add("budget", it[1], it[0].id))
        )
        host.start_wanted()  # Only now does the companion get pushes, and the host know the names.
        mcp_servers.start()

        if options.nats_url:
            from nekohost.cluster import join

            await parts.enter_async_context(join(host, options.nats_url))
        if options.reload_on_save:
            from nekohost.host.running.reloader import Reloader

            reloader = Reloader(host.layout, host.paths, host.plugins, host.lifecycle)
            await parts.enter_async_context(in_background(reloader.run()))
        yield address
