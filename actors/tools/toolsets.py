"""Rarely used tools stay out of the prompt until the model asks for them."""

from enum import StrEnum

from msgspec import Struct

from actors.tools.tool import Call, Tool
from harness.sessions import ownership
from harness.store.transaction import Tx


class Toolset(StrEnum):
    ATTENTION = "attention"
    GROUPS = "groups"
    SCHEDULES = "schedules"


class _Loaded(Struct):
    loaded: Toolset


def load_toolset(tx: Tx, call: Call, *, name: Toolset) -> _Loaded:
    """Get more tools. attention: choose what wakes you, or ignore or defer Inbox items. groups:
    create, join, leave or manage groups. schedules: reminders and recurring work."""
    ownership.load_toolset(tx, call.session.session_id, name)
    return _Loaded(name)


TOOLS = [Tool(load_toolset)]
