"""Distinct id types. Minted ids are short, because models read and repeat them."""

import secrets
import unicodedata
from typing import NewType

AudienceId = NewType("AudienceId", str)
BotId = NewType("BotId", str)
ChannelId = NewType("ChannelId", str)
FileId = NewType("FileId", str)
MessageId = NewType("MessageId", str)
SessionId = NewType("SessionId", str)
SourceEventId = NewType("SourceEventId", int)


def mint(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"


def name_key(name: str) -> str:
    """Equal for names that a person would take for the same, so that a name can stand for an id."""
    return unicodedata.normalize("NFKC", name).casefold()
