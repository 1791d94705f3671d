"""One server's OAuth, by the SDK: discovery, registration, the code flow, refresh and revocation.

Its tokens are in the server's private file, and on disk before they are used. A sign-in that has
not been finished is in memory only.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx2
import trio
from mcp.client import oauth
from msgspec.structs import replace

from actors.net import http
from harness.errors import Refusal
from harness.home import Home
from harness.mcp import secrets
from harness.mcp.records import McpServer
from harness.mcp.secrets import OAuthClient, Secrets
from harness.quoting import clip, visible

REVOKE_SECONDS = 5

_TOKENS_REMEMBERED = 6  # A server may still repeat one that was just replaced.
_THE_HUMAN = "human"


class Authorization:
    """Also the SDK's `OAuthStore`. Each failure is a `Refusal`."""

    def __init__(self, home: Home, server: McpServer, private: Secrets, files: trio.Lock) -> None:
        self.private = private  # As last read or written.
        self.challenge: oauth.Challenge | None = None  # It names the scopes that were missing.
        self._home, self._server, self._files = home, server, files
        self._passing = oauth.InMemoryOAuthStore()
        self._app = oauth.OAuthApp(
            "BotHarness", store=self, server_settings=self._settings, http_client_factory=_client
        )
        try:
            self.auth = self._app.auth(private.url, user_id=_THE_HUMAN)
        except oauth.OAuthError:
            raise Refusal("invalid-params", "Check the host and the port in that URL.") from None

    async def is_offered(self) -> bool:
        """For a server that publishes nothing, the SDK makes up endpoints. That one wants a key."""
        if self.challenge and self.challenge.resource_metadata_url:
            return True
        with suppress(oauth.OAuthError):
            found = (await self.auth.discover()).authorization_server
            return "response_types_supported" in found.model_dump(exclude_unset=True)
        return False

    async def use_client(self, client_id: str, client_secret: str) -> None:
        """Its secret will go only to the issuer that the server names now."""
        with self._refusing():
            issuer = (await self.auth.discover()).authorization_server.issuer
            async with self._files:
                client = OAuthClient(issuer, client_id, client_secret)
                await self._write(replace(secrets.load(self._home, self._server), client=client))

    async def start(self, redirect_uri: str) -> oauth.AuthorizationRequest:
        with self._refusing():
            return await self.auth.start_authorization(
                self.challenge, session_id=_THE_HUMAN, redirect_uri=redirect_uri
            )

    async def finish(self, address: str) -> None:
        with self._refusing():
            await self.auth.finish_authorization(address, session_id=_THE_HUMAN)
        self.challenge = None

    async def revoke(self) -> None:
        """As far as the server allows, and also once the private file is gone."""
        with trio.move_on_after(REVOKE_SECONDS), suppress(oauth.OAuthError):
            if tokens := await self.auth.get_tokens():
                settings = await self.auth.get_settings()
                step = oauth.StepContext(
                    server_url=self.private.url, settings=settings, http_client_factory=_client
                )
                await oauth.OAuthSteps().revoke(step, tokens)

    async def get(self, key: oauth.StoreKey, /) -> str | None:
        if key.kind != "tokens":
            return await self._passing.get(key)
        with suppress(Refusal):  # A server that is being tried out has no file yet.
            self.private = secrets.load(self._home, self._server)
        return self.private.sign_in.decode() or None

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        if key.kind != "tokens":
            return await self._passing.compare_and_set(key, expected, value, ttl)
        async with self._files:
            private = secrets.load(self._home, self._server)  # It refuses once that is removed.
            if (private.sign_in.decode() or None) != expected:
                return False
            tokens = tuple(dict.fromkeys([*_tokens_in(value), *private.tokens]))
            state = (value or "").encode()
            await self._write(replace(private, sign_in=state, tokens=tokens[:_TOKENS_REMEMBERED]))
        return True

    async def _write(self, private: Secrets) -> None:
        await trio.to_thread.run_sync(secrets.store, self._home, self._server, private)
        self.private = private

    async def _settings(self, _: oauth.AuthContext) -> oauth.ServerSettings | None:
        if (given := self.private.client) is None:
            return None
        client = oauth.RegisteredClient(
            issuer=given.issuer, client_id=given.name, client_secret=given.secret or None
        )
        return oauth.ServerSettings(client=client)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        name = self._server.name
        try:
            yield
        except oauth.PreRegistrationRequiredError as error:
            raise Refusal(
                "mcp-client-needed",
                f"{name} takes only apps that were registered by hand. Register one at "
                f"{visible(error.issuer)} with the redirect URL {error.redirect_uri} and sign in "
                "again with its client ID.",
            ) from None
        except oauth.OAuthError as error:
            said = secrets.redactor(self.private).whole(explained(error))
            message = f"The sign-in to {name} failed. {said}."
            raise Refusal("mcp-sign-in-failed", message) from None
        except OSError as error:
            message = f"The sign-in to {name} cannot be saved: {error.strerror}."
            raise Refusal("mcp-sign-in-failed", message) from None


def explained(error: oauth.OAuthError) -> str:
    """The first sentence only. What follows it is advice for programmers."""
    if error.reason == "access_denied":
        return "Access was declined"
    return visible(clip(str(error).partition(". ")[0], 300))


def _tokens_in(value: str | None) -> list[str]:
    tokens = oauth.StoredTokens.model_validate_json(value).tokens if value else None
    if tokens is None:
        return []
    client_secret = tokens.client.client_secret if tokens.client else None
    return list(filter(None, (tokens.access_token, tokens.refresh_token, client_secret)))


class _ByAddress(httpx2.AsyncBaseTransport):
    """The SDK asks for a client before it says where to, and that decides on the proxy."""

    def __init__(self) -> None:
        self._opened: list[httpx2.AsyncHTTPTransport] = []

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        self._opened.append(transport := http.transport(http.proxy_for(request.url), tls=True))
        return await transport.handle_async_request(request)

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            for transport in self._opened:
                await transport.aclose()


def _client() -> httpx2.AsyncClient:
    headers = {"user-agent": "botharness"}
    return httpx2.AsyncClient(transport=_ByAddress(), headers=headers, trust_env=False)
