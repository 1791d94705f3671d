"""Distinct id types. Minted ids are short, because models read and repeat them."""

import secrets
from typing import NewType

BotId = NewType("BotId", str)
ChannelId = NewType("ChannelId", str)
MessageId = NewType("MessageId", str)
SessionId = NewType("SessionId", str)
SourceEventId = NewType("SourceEventId", int)


def mint(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"
