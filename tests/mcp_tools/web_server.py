"""An MCP server on a port, made with the official SDK, and an authorization server for it."""

import base64
import hashlib
import secrets
import socket
import threading
from urllib.parse import parse_qsl, urlencode

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from support import wait_for


class WebServer:
    """It keeps its port when it is stopped and started. It speaks only the handshake era."""

    def __init__(self, *, sse=False, authority=None):
        self.sse, self.authority = sse, authority
        self.port, self.calls = 0, 0
        self.unknown_session = 404

    @property
    def origin(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"{self.origin}/{'sse' if self.sse else 'mcp'}"

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self._mcp = self._build()
        options = {"log_config": None, "timeout_graceful_shutdown": 0, "interface": "asgi3"}
        self._server = uvicorn.Server(uvicorn.Config(self._app, **options))
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()
        wait_for(lambda: self._server.started)
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()

    def _build(self):
        server = self.tools = MCPServer("web", log_level="CRITICAL")

        @server.tool()
        def count() -> int:
            self.calls += 1
            return self.calls

        @server.tool()
        def blab() -> str:
            raise ToolError(f"you sent {self.authority.access_token}")

        return server.sse_app() if self.sse else server.streamable_http_app()

    async def _app(self, scope, receive, send):
        async def send_as_chosen(message):
            if message.get("status") == 404 and "mcp-session-id" in request.headers:
                message["status"] = self.unknown_session
            await send(message)

        reply = None
        if scope["type"] == "http":
            request = Request(scope, receive)
            reply = self.authority and await self.authority.answer(request, self.origin)
            if not reply and request.headers.get("mcp-protocol-version", "") > "2026":
                reply = Response(status_code=400)
        await (reply or self._mcp)(scope, receive, send_as_chosen)


class Authority:
    """OAuth 2.1 with PKCE, and tokens that rotate. Its page has an Allow and a Deny link."""

    def __init__(self, *, client=None):
        """With a `client` id and secret, it lets no other register."""
        self.client = client
        self.access_token = self.refresh_token = None
        self.granted_scope, self.needed_scope = "", "read"
        self.refreshes, self.revoked = 0, []
        self._codes = {}

    async def answer(self, request, origin):
        path, query = request.url.path, dict(request.query_params)
        if path.startswith("/.well-known/oauth-protected-resource"):
            return JSONResponse({"resource": f"{origin}/mcp", "authorization_servers": [origin]})
        if path == "/.well-known/oauth-authorization-server":
            return JSONResponse(self._metadata(origin))
        if path == "/register":
            return JSONResponse({**await request.json(), "client_id": "registered"}, 201)
        if path == "/authorize":
            links = (f'<a href="/{it}?{urlencode(query)}">{it}</a>' for it in ("Allow", "Deny"))
            return HTMLResponse(f'<link rel="icon" href="data:,">{" ".join(links)}')
        if path in ("/Allow", "/Deny"):
            self._codes[code := secrets.token_hex()] = query
            outcome = {"code": code} if path == "/Allow" else {"error": "access_denied"}
            back = urlencode({**outcome, "state": query["state"]})
            return RedirectResponse(f"{query['redirect_uri']}?{back}", 302)
        if path in ("/token", "/revoke"):
            form = dict(parse_qsl((await request.body()).decode()))
            if path == "/token":
                return self._token(form)
            self.revoked.append(form["token"])
            return Response()
        return self._challenge(request)

    def _metadata(self, origin):
        paths = {"authorization": "authorize", "token": "token", "revocation": "revoke"}
        paths |= {} if self.client else {"registration": "register"}
        return {
            "issuer": origin,
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_post", "none"],
            **{f"{name}_endpoint": f"{origin}/{path}" for name, path in paths.items()},
        }

    def _token(self, form):
        if self.client and (form.get("client_id"), form.get("client_secret")) != self.client:
            return JSONResponse({"error": "invalid_client"}, 401)
        if form["grant_type"] == "refresh_token":
            is_sound = form["refresh_token"] == self.refresh_token
            self.refreshes += is_sound
        else:
            asked = self._codes.pop(form["code"], {})
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            is_sound = asked.get("code_challenge") == base64.urlsafe_b64encode(digest).decode()[:-1]
            self.granted_scope = asked.get("scope", "")
        if not is_sound:
            return JSONResponse({"error": "invalid_grant"}, 400)
        self.access_token, self.refresh_token = secrets.token_hex(), secrets.token_hex()
        tokens = {"access_token": self.access_token, "refresh_token": self.refresh_token}
        return JSONResponse({**tokens, "token_type": "Bearer", "expires_in": 3600})

    def _challenge(self, request):
        challenge = f'Bearer scope="{self.needed_scope}"'
        if request.headers.get("authorization") != f"Bearer {self.access_token}":
            return Response(None, 401, {"WWW-Authenticate": challenge})
        if self.needed_scope not in self.granted_scope.split():
            challenge += ', error="insufficient_scope"'
            return Response(None, 403, {"WWW-Authenticate": challenge})
        return None
