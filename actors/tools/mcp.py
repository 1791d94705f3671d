"""The tools of a bot's MCP servers."""

import re
from functools import lru_cache, partial

import msgspec

from actors.agent.call import Call, WithImages
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.access.records import Need
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.mcp import answers, confinement, registry
from harness.mcp.records import McpTool
from harness.quoting import clip_bytes
from harness.sessions.events import Brings
from harness.sessions.records import Session
from harness.store.transaction import Db, as_json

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


@lru_cache(maxsize=4096)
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


def _tools(db: Db, session: Session) -> list[Tool]:
    servers = registry.of_bot(db, session.bot_id)
    return [_tool(server.server_id, tool) for server in servers for tool in server.offer.tools]


SOURCES = {Toolset.MCP: _tools}
