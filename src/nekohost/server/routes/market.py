"""The Market, where installed plugins came from, and their updates."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query
from msgspec import Struct

from nekohost.host.install.sources import market
from nekohost.host.install.sources.market import Listing, Listings
from nekohost.host.install.updates import PluginOrigin, check_for_updates, list_origins
from nekohost.host.packages.origin import OriginKind
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json

router = APIRouter(tags=["Packages"])


class MarketPlugin(Struct):
    listing: Listing
    readme: str
    """Markdown that nobody has vetted."""


class PluginOrigins(Struct):
    plugins: list[PluginOrigin]


@router.get("/api/market")
@replies(Listings)
async def search_market(
    q: Annotated[str, Query(max_length=200)] = "", page: Annotated[int, Query(ge=1)] = 1
) -> Json:
    """Searches the Market. The most downloaded plugins come first."""
    return Json(await market.search(q, page))


@router.get("/api/market/{slug}")
@replies(MarketPlugin)
async def describe_market_plugin(slug: str) -> Json:
    """One plugin of the Market, with its README."""
    listing = await market.find(slug)
    return Json(MarketPlugin(listing, await market.readme(listing)))


@router.get("/api/origins")
@replies(PluginOrigins)
async def origins(host: CurrentHost) -> Json:
    """Where each installed plugin came from, and the update last found. It contacts nothing."""
    return Json(PluginOrigins(await asyncio.to_thread(list_origins, host.layout)))


@router.post("/api/updates/check")
@replies(PluginOrigins)
async def check_updates(
    host: CurrentHost, plugin_id: str | None = None, kind: OriginKind | None = None
) -> Json:
    """Asks the source of each plugin, of one, or of one `kind`, for an update. Installs nothing."""
    return Json(PluginOrigins(await check_for_updates(host.layout, plugin_id, kind)))
