"""One connection through the official SDK. All that comes out of here is free of its secrets."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from math import inf

import httpx2
import trio
from mcp import Client, MCPError, types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from actors.kernel.pulse import Pulse
from actors.mcp.http import open_http
from actors.mcp.launching import Launcher
from actors.mcp.oauth import Authorization, explained
from actors.mcp.stdio import EXIT_SECONDS, open_stdio
from actors.mcp.transport import TransportState
from actors.monitoring.tracebacks import first_cause
from harness.errors import Refusal
from harness.mcp import answers, confinement
from harness.mcp.answers import Answer
from harness.mcp.records import SIGN_IN_NEEDED, Listed, McpServer
from harness.mcp.secrets import Secrets, redactor
from harness.quoting import clip, visible
from harness.store.transaction import as_json

START_SECONDS = 120  # A first `npx` or `uvx` downloads the server.
LIST_SECONDS = 30
MAX_LISTED = 5000
MAX_PAGES = 500
MAX_TOOL_NAME = 200
MAX_COMPLAINT = 2000


class Connection:
    """Any number of tasks may use it at once. Each failure is a `Refusal`."""

    def __init__(
        self,
        launcher: Launcher,
        server: McpServer,
        secrets: Secrets,
        authorization: Authorization | None,
    ) -> None:
        self.stale = False  # The server has said that its tools changed since they were listed.
        self.went_stale = Pulse()
        self._server = server
        self._authorization = authorization
        self._secrets, self._redactor = secrets, redactor(secrets)
        self._scope = trio.CancelScope()
        self._state = state = TransportState(self._scope.cancel)
        self._calls = 0
        self._has_started = False
        self._client = Client(
            open_stdio(launcher, server, secrets, state)
            if server.command
            else open_http(
                secrets, state, authorization.auth if authorization else None, server.sse
            ),
            client_info=types.Implementation(name="botharness", version="1"),
            message_handler=self._hear,
            validate_tool_results=False,
            cache=None,
        )

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """If the connection is lost, the block is cancelled and a `Refusal` says why."""
        done = False
        self._scope.relative_deadline = START_SECONDS
        try:
            with self._scope:
                async with self._client, trio.open_nursery() as nursery:
                    nursery.start_soon(self._listen)
                    self._scope.deadline, self._has_started = inf, True
                    yield
                    done, self._scope.relative_deadline = True, 2 * EXIT_SECONDS
                    nursery.cancel_scope.cancel()
        except Exception as error:
            if not done:
                raise self._refusal(error, "mcp-unavailable") from None
        if not done:
            raise self._failure("mcp-unavailable", f"did not answer in {START_SECONDS} seconds")

    async def list_tools(self, only: tuple[str, ...]) -> list[Listed]:
        """By name, so that a server that shuffles them costs no cache."""
        self.stale = False
        found: list[types.Tool] = []
        cursor = None
        with trio.move_on_after(LIST_SECONDS):
            for _ in range(MAX_PAGES):
                try:
                    page = await self._client.list_tools(cursor=cursor)
                except Exception as error:
                    raise self._refusal(error, "mcp-unavailable") from None
                found += [tool for tool in page.tools if not only or tool.name in only]
                if len(found) > MAX_LISTED:
                    break
                if not (cursor := page.next_cursor):
                    return sorted(map(self._listed, found), key=lambda listed: listed.name)
            raise self._failure("mcp-unavailable", "lists too many tools")
        raise self._failure("mcp-unavailable", f"did not list its tools in {LIST_SECONDS} seconds")

    async def call(
        self, tool: str, arguments: dict[str, object], seconds: float, tell: Callable[[str], None]
    ) -> Answer:
        """The server is told of a cancellation. `tell` hears of progress."""

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            share = f"{progress:g} of {total:g}" if total else f"{progress:g}"
            tell(f"{share}: {clip(self._redact(message), 200)}" if message else share)

        self._calls += 1
        try:
            with trio.move_on_after(seconds):
                return self._answer(
                    await self._client.call_tool(tool, arguments, None, on_progress)
                )
        except Exception as error:
            raise self._refusal(error, "mcp-failed") from None
        finally:
            self._calls -= 1
        problem = f"did not answer in {seconds:g} seconds, so the outcome is unknown"
        if not self._calls:
            self._state.lose(problem)  # It may be stuck for good, so the next call starts it anew.
        raise self._failure("mcp-timeout", problem)

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._go_stale()

    async def _listen(self) -> None:
        """From protocol 2026-07-28 on, a server tells of changes only those who ask."""
        with suppress(ListenNotSupportedError, MCPError, OAuthError, SubscriptionLost):
            async with self._client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    self._go_stale()

    def _go_stale(self) -> None:
        self.stale = True
        self.went_stale.fire()

    def _redact(self, text: str) -> str:
        if self._authorization and self._authorization.private.tokens != self._secrets.tokens:
            self._secrets = self._authorization.private
            self._redactor = redactor(self._secrets)
        return self._redactor.whole(text)

    def _listed(self, tool: types.Tool) -> Listed:
        return Listed(
            clip(tool.name, MAX_TOOL_NAME),  # It is needed as it is, to call the tool.
            self._redact(tool.description or tool.title or ""),
            self._redact(as_json(tool.input_schema)),
        )

    def _answer(self, result: types.CallToolResult) -> Answer:
        texts, images, others = [], [], []
        for block in result.content:
            match block:
                case (
                    types.TextContent(text=text)
                    | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
                ):
                    texts.append(text)
                case types.ImageContent():
                    images.append(block.data)
                case types.ResourceLink():
                    texts.append(f"{block.name}: {block.uri}")
                case _:
                    others.append(block.type)
        text, structured = "\n".join(texts), result.structured_content
        text, structured = answers.said_once(text, structured)
        extra = None if structured is None else self._redact(as_json(structured))
        return Answer(self._redact(text), extra, images, list(others), result.is_error)

    def _refusal(self, error: Exception, code: str) -> Refusal:
        """Most errors are not quoted: they hold the start of a message, and so of a secret."""
        match error := first_cause(error):
            case Refusal():
                return error
            case AuthorizationRequiredError() if self._authorization:
                self._authorization.challenge = error.challenge or self._authorization.challenge
                return Refusal(
                    SIGN_IN_NEEDED,
                    f"The MCP server {self._server.name} did nothing: it needs a sign-in. The "
                    "Human Inbox now asks for one. See `botharness mcp sign-in --help`.",
                )
            case OAuthError():
                return self._failure(code, f"gave no access: {self._redact(explained(error))}")
            case SessionNotFoundError():
                self._state.lose("forgot its session")
                return self._failure("mcp-session-lost", "")
            case ConnectionClosedError():
                self._state.lose("broke off before it answered")
                return self._failure(code, "")
            case MCPError() if error.code != types.PARSE_ERROR:
                said = clip(self._redact(error.message), MAX_COMPLAINT).rstrip(".")
                return self._failure(code, f"answered with an error: {visible(said)}")
            case httpx2.HTTPError():
                return self._failure(code, f"cannot be reached at {self._server.origin}")
            case OSError():
                return self._failure(code, f"cannot start: {error.strerror}: {error.filename}")
            case _:
                return self._failure(code, f"does not keep to MCP ({type(error).__name__})")

    def _failure(self, code: str, problem: str) -> Refusal:
        message = f"The MCP server {self._server.name} {self._state.problem or problem}."
        if code == "mcp-unavailable" and self._server.is_confined and not self._has_started:
            message += confinement.HINT
        if self._state.problem or code == "mcp-unavailable":
            printed = self._redact(self._state.output.decode(errors="replace")).strip()
            message += printed and f" It last printed:\n{visible(printed[-MAX_COMPLAINT:])}"
        return Refusal(code, message)
