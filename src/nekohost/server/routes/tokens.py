"""Creating, listing and revoking named tokens."""

from typing import Annotated

from fastapi import APIRouter, Request
from msgspec import Struct

from nekohost.host.calls.callers import Token
from nekohost.server.replies import replies
from nekohost.server.tokens import Tokens
from nekohost.server.web import CurrentHost, Json, from_state, json_body, read_object, shaped

CurrentTokens = Annotated[Tokens, from_state("tokens")]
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
async def list_tokens(tokens: CurrentTokens) -> Json:
    return Json(TokenList(tokens.all()))


@router.post("/api/tokens", openapi_extra=json_body(NewToken))
@replies(TokenCreated)
async def create_token(request: Request, host: CurrentHost, tokens: CurrentTokens) -> Json:
    """With `plugins: null` it may call every plugin. Only this reply has the `secret`."""
    new = shaped(await read_object(request), NewToken)
    token, secret = await tokens.create(new.name, new.plugins, bridge=new.bridge)
    unknown = [each for each in token.plugins or () if host.plugins.get(each) is None]
    return Json(TokenCreated(token, secret, unknown), headers={"Cache-Control": "no-store"})


@router.delete("/api/tokens/{name:path}")
@replies(Token)
async def revoke_token(name: str, tokens: CurrentTokens) -> Json:
    """It also cancels the token's runs, and ends its open requests."""
    return Json(await tokens.revoke(name))
