"""Creating, listing and revoking named tokens."""

from fastapi import APIRouter, Request
from msgspec import Struct

from nekohost.host.calls.callers import Token
from nekohost.server.replies import replies
from nekohost.server.tokens import Tokens
from nekohost.server.web import CurrentHost, Json, json_body, read_object, shaped

router = APIRouter(tags=["Access"])


class NewToken(Struct, forbid_unknown_fields=True):
    name: str
    plugins: list[str] | None
    bridge: bool = False


class TokenCreated(Struct):
    token: Token
    secret: str
    unknown_plugins: list[str]
    """Those of its plugins that the host does not have now."""


class TokenList(Struct):
    tokens: list[Token]


@router.get("/api/tokens")
@replies(TokenList)
async def list_tokens(request: Request) -> Json:
    return Json(TokenList(_tokens(request).all()))


@router.post("/api/tokens", openapi_extra=json_body(NewToken))
@replies(TokenCreated)
async def create_token(request: Request, host: CurrentHost) -> Json:
    """With `plugins: null` it may call every plugin. Only this reply has the `secret`."""
    new = shaped(await read_object(request), NewToken)
    token, secret = await _tokens(request).create(new.name, new.plugins, bridge=new.bridge)
    unknown = [each for each in token.plugins or () if host.plugins.get(each) is None]
    return Json(TokenCreated(token, secret, unknown), headers={"Cache-Control": "no-store"})


@router.delete("/api/tokens/{name:path}")
@replies(Token)
async def revoke_token(name: str, request: Request) -> Json:
    """It also cancels the token's runs, and ends its open requests."""
    return Json(await _tokens(request).revoke(name))


def _tokens(request: Request) -> Tokens:
    tokens: Tokens = request.app.state.tokens
    return tokens
