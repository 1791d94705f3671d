"""Rarely used tools stay out of the prompt until the model asks for them."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from actors.tools.call import Call
from actors.tools.tool import Tool
from harness.sessions import ownership
from harness.store.transaction import Tx


class Toolset(StrEnum):
    ATTACHMENTS = "attachments"
    ATTENTION = "attention"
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
    Git commits, branches and sync. schedules: reminders and recurring work. web: fetch pages."""
    ownership.load_toolset(tx, call.session.session_id, name)
    return _Loaded(name)


def _for_workers() -> Tool:
    def load_toolset(tx: Tx, call: Call, *, name: Literal["mcp"]) -> _Loaded:
        """Get the tools of your MCP servers, if you have any."""
        ownership.load_toolset(tx, call.session.session_id, name)
        return _Loaded(name)

    return Tool(load_toolset)


TOOLS = [Tool(load_toolset)]
WORKER_TOOLS = [_for_workers()]
