"""All that a plugin knows of the host. Its code runs in a process of its own."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

Level = Literal["guest", "member", "home"]


@dataclass(frozen=True)
class Caller:
    """Whose call it is, as the host knows. No argument can change this."""

    bot_id: str
    audience_id: str  # `home`, or one conversation of a guest or a member.
    access: Level
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)


class ToolError(Exception):
    """Fails the call with this text, which the model reads."""


@dataclass(frozen=True)
class Toolset:
    """What an entry point of the group `botharness.toolsets` names.

    A tool is an async function with a docstring. It takes a `Caller`, and then the model's
    arguments as typed keyword-only parameters. It returns anything that can be written as JSON.
    """

    summary: str  # A few words, by which the model decides to load it.
    tools: Sequence[Callable[..., Awaitable[object]]]
    _: KW_ONLY
    open_to: Level = "home"  # The least access that has it.
    secrets: Sequence[str] = ()  # The names of the bot's secrets that a `Caller` brings.
    timeout_seconds: float = 60
