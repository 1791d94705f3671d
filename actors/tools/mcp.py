"""The tools of a bot's MCP servers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

import msgspec
import trio
from msgspec import Struct

from actors.agent.call import Call, WithImages
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolbox import Source
from actors.toolbox.toolsets import Toolset
from harness.access.records import Need
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.ids import BotId
from harness.mcp import answers, confinement, finding, registry
from harness.mcp.records import McpServer, McpTool
from harness.quoting import clip_bytes
from harness.search import ranking
from harness.sessions.events import Brings
from harness.store.transaction import Db, Tx, as_json

_MOST_MATCHES = 5
_MATCHES_CHARACTERS = 4000
_MOST_NAMED = 20
_LISTING_SECONDS = 30
_READ_ONLY = re.compile("read-only file system|readonly database", re.IGNORECASE)


async def _use(
    server_id: str, tool: str, call: Call, *, arguments: dict[str, object]
) -> WithImages:
    def show(progress: str) -> None:
        call.progress = lambda: progress

    server = call.database.peek(partial(registry.get, server_id=server_id))
    call.brings = Brings.ADDRESSES  # Its errors are the server's words too.
    answer = await call.runtime.mcp.call(server, tool, arguments, show)
    if answer.is_error:
        said = answer.text or answer.structured or "The tool failed without saying why."
        hint = confinement.HINT if server.is_confined and _READ_ONLY.search(said) else ""
        raise Refusal("mcp-error", clip_bytes(said, call.room) + hint)
    wanted = answer.images[: answers.MAX_IMAGES] if call.model.images else []
    run_for = call.runtime.workers.run_for
    images = await run_for(call.audience, answers.pictures, wanted) if wanted else []
    return WithImages(answers.shown(answer, len(images)), images)


def _gate(
    server_id: str, name: str, db: Db, call: Call, *, arguments: dict[str, object]
) -> Need | None:
    server = registry.get(db, server_id)
    if not server.ask:
        return None
    shown = msgspec.json.format(as_json(arguments))
    return Need(f"mcp {server_id}", f"call `{name}`", shown)


@lru_cache(maxsize=16384)
def _tool(server_id: str, tool: McpTool) -> Tool:
    return Tool(
        partial(_use, server_id, tool.name),
        foreign=tool.spec,
        toolset=Toolset.MCP,
        open_to=Access.MEMBER,
        outside=True,
        slow=True,
        brings=Brings.ADDRESSES,
        gate=partial(_gate, server_id, tool.spec.name),
    )


class _Match(Struct):
    name: str
    description: str
    parameters: msgspec.Raw


class _Found(Struct, omit_defaults=True):
    tools: list[_Match]
    more: list[str] = []  # Names only.
    note: str = ""


async def find_tools(call: Call, *, query: str) -> _Found:
    """Search your MCP servers for tools beyond those here, by a few English words or a name.
    Call one with use_tool."""
    servers = await _listed_servers(call)
    tools = [tool for server in servers for tool in server.offer.tools]
    wordings = [
        finding.Wording(tool.name, f"{server.name} {server.purpose}", tool.spec.description)
        for server in servers
        for tool in server.offer.tools
    ]
    if best := [tool for tool in tools if query.strip() in (tool.name, tool.spec.name)]:
        return _found(best, call.room)
    wanted = ranking.words_in(query)
    places = await call.runtime.workers.run_for(call.audience, finding.ranked, wanted, wordings)
    if not places:
        return _Found([], note="Nothing matches. Try other words, or a server's name.")
    return _found([tools[place] for place in places], call.room)


async def _listed_servers(call: Call) -> list[McpServer]:
    def servers(db: Db) -> list[McpServer]:
        return db.recall(registry.of_bot, call.session.bot_id)

    async def list_tools(server: McpServer) -> None:
        with trio.move_on_after(_LISTING_SECONDS), suppress(Refusal):
            await call.runtime.mcp.refresh(server)

    async with trio.open_nursery() as nursery:
        for server in call.database.peek(servers):
            if server.owes_a_listing:
                nursery.start_soon(list_tools, server)
    return call.database.peek(servers)


def _found(best: list[McpTool], room: int) -> _Found:
    """The first is given whole even if it is too long. Such a result goes to a file."""
    sizes = accumulate(map(finding.size, best[:_MOST_MATCHES]))
    count = max(1, sum(size <= min(room * 0.6, _MATCHES_CHARACTERS) for size in sizes))
    specs = [tool.spec for tool in best[: count + _MOST_NAMED]]
    matches = [_Match(s.name, s.description, msgspec.Raw(s.parameters)) for s in specs[:count]]
    more, left = [spec.name for spec in specs[count:]], len(best) - len(specs)
    return _Found(matches, more, f"{left} more match less well." if left else "")


def use_tool(tx: Tx, call: Call, *, name: str, arguments: dict[str, Any]) -> None:
    """Call a tool that find_tools gave you."""
    raise AssertionError("the Toolbox binds such a call to the tool that it names")


_of_members = partial(Tool, toolset=Toolset.MCP, open_to=Access.MEMBER)
_FINDING = (
    _of_members(find_tools, kind=ToolKind.SEARCH, brings=Brings.TEXT),
    _of_members(use_tool, forwards=True),
)


def _of(servers: Sequence[McpServer]) -> list[Tool]:
    return [_tool(server.server_id, tool) for server in servers for tool in server.offer.tools]


def _permitted(db: Db, bot_id: BotId) -> list[Tool]:
    servers = registry.of_bot(db, bot_id)
    return [*_FINDING, *_of(servers)] if servers else []


def _declared(db: Db, bot_id: BotId, window: int) -> list[Tool]:
    servers = registry.of_bot(db, bot_id)
    small = finding.declared(servers, window)
    return [*(_FINDING if len(small) < len(servers) else ()), *_of(small)]


SOURCES = {
    Toolset.MCP: Source(
        lambda db, session: db.recall(_permitted, session.bot_id),
        lambda db, session, window: db.recall(_declared, session.bot_id, window),
        own=_FINDING,
    )
}
