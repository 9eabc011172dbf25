"""The bridge to N.E.K.O. Its token opens the routes under /api/bridge/, and not the first two.

Those are for its plugin alone, and `bridge/protocol.py` has their messages.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from msgspec import Struct

from nekohost.bridge import Bridge, package
from nekohost.bridge.bridge import BridgeStatus
from nekohost.bridge.protocol import (
    BridgeCall,
    BridgePress,
    ConversationNews,
    Poll,
)
from nekohost.companion import Companion
from nekohost.host import Host
from nekohost.server.callers import token_of
from nekohost.server.replies import replies
from nekohost.server.routes.chat_cards import CardFeedback, feedback_of
from nekohost.server.tokens import Tokens
from nekohost.server.web import (
    ON_HANG_UP,
    CurrentHost,
    Json,
    json_body,
    read_call,
    read_object,
    shaped,
)
from nekohost.support.errors import Code, HostError
from nekohost.wire.values import to_json


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    host: Host = app.state.host
    companion: Companion = app.state.companion
    tokens: Tokens = app.state.tokens
    app.state.bridge = bridge = Bridge(host, give_back=companion.receive)
    if any(token.bridge for token in tokens.all()):
        package.leave_address(host.layout, app.state.origins.main)
    async with bridge.running(tokens.all()):
        with companion.diverted(bridge.take), tokens.revoked.connected(bridge.on_revoked):
            yield


router = APIRouter(tags=["Bridge"], lifespan=_lifespan)
calls_router = APIRouter(tags=["Bridge"])
"""Its route is direct: it takes only the request."""


class NewPackage(Struct, forbid_unknown_fields=True):
    url: str | None = None
    """Where N.E.K.O reaches this host. By default, at its public URL, or else on this machine."""


@router.get("/api/bridge")
@replies(BridgeStatus)
async def read_status(request: Request) -> Json:
    return Json(_bridge(request).status())


@router.post("/api/bridge-packages", openapi_extra=json_body(NewPackage), response_class=Response)
async def create_package(request: Request, host: CurrentHost) -> Response:
    """The plugin's package, which holds a new token. `X-Token-Name` names that."""
    own = request.app.state.origins.main
    given = shaped(await read_object(request), NewPackage).url
    url = package.checked_url(given or request.app.state.exposure.public_origin or own)
    tokens: Tokens = request.app.state.tokens
    name, secret = await _new_token(tokens)
    try:
        content = await asyncio.to_thread(package.paired_package, host.layout, url, secret)
        await asyncio.to_thread(package.leave_address, host.layout, own)
    except HostError:
        await tokens.revoke(name)
        raise
    headers = {"Cache-Control": "no-store", "X-Token-Name": name, "X-Host-Url": url}
    return Response(content, headers=headers, media_type="application/zip")


@router.post("/api/bridge/poll", openapi_extra=json_body())
@replies(dict)
async def poll(request: Request) -> Response:
    """Confirms what was delivered, and answers when there is news, or after 15 s."""
    bridge, poll = _bridge(request), shaped(await read_object(request), Poll)
    bridge.admit(poll, token_of(request))

    async def body() -> AsyncIterator[bytes]:  # A stream is cancelled when either side goes.
        yield to_json(await bridge.news(poll))

    return StreamingResponse(body(), media_type="application/json")


@calls_router.post("/api/bridge/calls", openapi_extra=json_body())
@replies(dict)
async def call_offer(request: Request) -> Json:
    """Runs an offer as an AI's call, so the user's approvals hold. Hanging up cancels it."""
    call = _bridge(request).call(
        shaped(await read_call(request, "args"), BridgeCall), token_of(request)
    )
    request.scope[ON_HANG_UP] = call.hang_up
    outcome = await call.outcome
    request.scope[ON_HANG_UP] = None
    return Json(outcome)


@router.post("/api/bridge/presses", openapi_extra=json_body(BridgePress))
@replies(CardFeedback)
async def press_card(request: Request, host: CurrentHost) -> Json:
    """The user has pressed a button of a card that N.E.K.O shows."""
    press = shaped(await read_object(request), BridgePress)
    run = await host.services.cards.press(press.plugin_id, press.card_id, press.key, press.revision)
    return Json(feedback_of(run))


@router.post("/api/bridge/conversation", openapi_extra=json_body())
@replies(dict)
async def hear_conversation(request: Request) -> Json:
    """N.E.K.O's names and language, and what was said and shown there."""
    _bridge(request).hear(shaped(await read_object(request), ConversationNews), token_of(request))
    return Json({})


async def _new_token(tokens: Tokens) -> tuple[str, str]:
    """Its name and secret. Each package has its own, so that a new one cuts off no other."""
    number = 1
    while True:
        try:
            token, secret = await tokens.create(f"bridge-{number}", None, bridge=True)
            return token.name, secret
        except HostError as error:
            if error.code != Code.CONFLICT:
                raise
        number += 1


def _bridge(request: Request) -> Bridge:
    bridge: Bridge = request.app.state.bridge
    return bridge
