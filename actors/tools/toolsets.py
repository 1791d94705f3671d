"""Rarely used tools stay out of the prompt until the model asks for them."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from actors.tools.call import Call
from actors.tools.tool import Tool
from actors.tools.toolbox import MAX_DECLARED
from harness.errors import Refusal
from harness.sessions import ownership, tokens
from harness.store.transaction import Tx

_GREATEST_SHARE = 0.6  # Of the model's window.


class Toolset(StrEnum):
    ATTACHMENTS = "attachments"
    ATTENTION = "attention"
    BRIDGES = "bridges"
    BROWSER = "browser"
    FILES = "files"
    GROUPS = "groups"
    MCP = "mcp"
    MEMORY = "memory"
    SCHEDULES = "schedules"
    SKILLS = "skills"
    WEB = "web"


class _Loaded(Struct):
    loaded: str


def load_toolset(tx: Tx, call: Call, *, name: Toolset) -> _Loaded:
    """Get more tools. attachments: open, save and send files. attention: what wakes you; ignore or
    defer items. files: edit, search, shell, background jobs. groups. mcp: your MCP servers. memory:
    Git commits, branches and sync. schedules: reminders and recurring work. web: fetch pages.
    browser: operate sites."""
    return _load(tx, call, name)


def _load(tx: Tx, call: Call, name: str) -> _Loaded:
    """No compaction makes tools smaller, so too many would end the Session."""
    ownership.load_toolset(tx, call.session.session_id, name)
    declared = call.runtime.tools.declared(tx, call.session)
    size = tokens.of_tools(tool.spec for tool in declared)
    if size > call.model.window * _GREATEST_SHARE or len(declared) == MAX_DECLARED:
        raise Refusal(
            "too-large",
            "Those tools do not fit your context. The Human can give you a larger model, or "
            "fewer MCP tools.",
        )
    return _Loaded(name)


def _for_workers() -> Tool:
    def load_toolset(tx: Tx, call: Call, *, name: Literal["browser", "mcp"]) -> _Loaded:
        """Get more tools. browser: operate sites. mcp: your MCP servers, if you have any."""
        return _load(tx, call, name)

    return Tool(load_toolset)


TOOLS = [Tool(load_toolset)]
WORKER_TOOLS = [_for_workers()]
