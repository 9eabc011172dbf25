"""OAuth, by the official SDK. The host signs in, and the server's worker uses the tokens."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from mcp.client.oauth import (
    Challenge,
    FileOAuthStore,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthStore,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
)

from nekohost.mcp_client.server_entry import ServerEntry
from nekohost.mcp_client.sign_in_files import Grant, SignInFiles
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import phrased


def saved_auth(entry: ServerEntry, files: SignInFiles) -> UserAuth:
    """It refreshes the tokens. Without any, it only tells when the server asks for them."""
    if grant := files.grant_for(entry.url):
        return _auth(entry, _store(files), grant.issuer)
    return _auth(entry, InMemoryOAuthStore(), issuer="")


async def revoke(entry: ServerEntry, files: SignInFiles) -> None:
    """As far as the authorization server lets it. Raises `HostError`."""
    with _explained(entry):
        await saved_auth(entry, files).delete_tokens()


class SignIn:
    """One visit of the user's browser to an authorization server. Its methods raise `HostError`."""

    def __init__(self, entry: ServerEntry, files: SignInFiles) -> None:
        self._entry = entry
        self._files = files
        self._session = secrets.token_hex()

    async def begin(self, redirect_uri: str) -> tuple[str, str]:
        """Where the browser is to go, and the `state` that it comes back with."""
        entry, asked = self._entry, self._files.challenge
        challenge = None if asked is None else Challenge(server_url=entry.url, params=asked)
        with _explained(entry):
            self._issuer = await self._find_issuer()
            self._auth = _auth(entry, _store(self._files), self._issuer, redirect_uri)
            request = await self._auth.start_authorization(challenge, session_id=self._session)
        return request.url, request.state

    async def finish(self, callback_url: str) -> None:
        with _explained(self._entry):
            await self._auth.finish_authorization(callback_url, session_id=self._session)
        self._files.note_grant(Grant(self._entry.url, self._issuer))

    async def _find_issuer(self) -> str:
        """Only a client that the user has registered needs one."""
        entry, grant = self._entry, self._files.grant_for(self._entry.url)
        if entry.oauth.issuer or not entry.oauth.client_id:
            return entry.oauth.issuer
        if grant and grant.issuer:
            return grant.issuer
        discovery = await _auth(entry, InMemoryOAuthStore(), issuer="").discover()
        return discovery.authorization_server.issuer


def _store(files: SignInFiles) -> OAuthStore:
    return FileOAuthStore(files.folder, encryption_key=None)  # Only this user can read it.


def _auth(
    entry: ServerEntry, store: OAuthStore, issuer: str, redirect_uri: str | None = None
) -> UserAuth:
    given, client = entry.oauth, None
    if given.client_id and issuer:
        secret = given.client_secret or None
        client = RegisteredClient(issuer=issuer, client_id=given.client_id, client_secret=secret)
    settings = ServerSettings(client=client, issuer=given.issuer or None, scopes=given.scopes)
    app = OAuthApp(
        "nekohost", store=store, redirect_uri=redirect_uri, server_settings={entry.url: settings}
    )
    return app.auth(entry.url, user_id="owner")


@contextmanager
def _explained(entry: ServerEntry) -> Iterator[None]:
    try:
        yield
    except PreRegistrationRequiredError as error:
        issuer, redirect = error.issuer, error.redirect_uri
        message = (
            f"Register a client at {issuer}, with the redirect URI {redirect}. "
            "Then give its id and secret in the server's OAuth settings."
        )
        message = phrased(message, "mcp_register", issuer=issuer, redirect=redirect)
        raise HostError(Code.CONFLICT, message) from None
    except (OAuthError, ValueError) as error:
        said = getattr(error, "description", None)
        cause = entry.without_secrets(f"{error}: {said[:300]}" if said else str(error)).rstrip(".")
        message = phrased(f"Signing in failed. {cause}.", "mcp_sign_in_failed", cause=cause)
        raise HostError(Code.VALIDATION_ERROR, message) from None
