"""The Purge Ledger: every purge ever accepted. It only grows, and it holds no text.

It is a file beside the database, so putting an older database back does not take it back too.
Only the holder of the writer lease may add to it.
"""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from harness import decoding
from harness.errors import Refusal
from harness.files import write_private
from harness.home import Home
from harness.ids import AudienceId, BotId, ChannelId, SessionId, SourceEventId

# It names a row or a call, by ids alone.
Key = Annotated[str, msgspec.Meta(pattern=r"^[a-z_]+:([0-9]{1,18}|[a-z]+_[0-9a-f]{12})\Z")]


class StoryStamp(msgspec.Struct, frozen=True, omit_defaults=True):
    """A story with its forks, or one message wherever it is: a digest of its id, and its time."""

    story_id: SessionId
    message: tuple[str, float] | None = None
    keep_forks: bool = False


class ConversationStamp(msgspec.Struct, frozen=True):
    """A conversation of another platform, up to the moment when it was forgotten."""

    place_id: ChannelId
    audiences: tuple[AudienceId, ...]
    last_event: int
    last_intent: int


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    purge_id: str
    at: float
    # With the time of each, since a restored database gives the same ids to new events.
    events: tuple[tuple[SourceEventId, float], ...] = ()
    bot_id: BotId | None = None
    also: tuple[str, ...] = ()  # The keys of its copies, and of the matches that were confirmed.
    # What the turns that read it had published. An entry of generation 1 has neither.
    published: tuple[tuple[Key, float], ...] = ()  # The key and the time of each that goes whole.
    kept: tuple[str, ...] | None = None  # The keys of those that the Human spared. None spares all.
    listed_through: int = (
        0  # The last row of the logs whose files of a Workspace the report showed.
    )
    thorough: bool = False  # As in the Selection.
    assets: tuple[str, ...] = ()  # Of the roleplay library.
    story: StoryStamp | None = None
    conversation: ConversationStamp | None = None
    memory_of: BotId | None = None  # That bot's Memory was deleted with it.

    @property
    def blanked(self) -> list[tuple[SourceEventId, float]]:
        """`events`, and those that came of them."""
        rows = ((key.removeprefix("source_events:"), at) for key, at in self.published)
        return [*self.events, *((SourceEventId(int(row)), at) for row, at in rows if row.isdigit())]


def entries(home: Home) -> list[Entry]:
    return _decode(checkpoint(home), str(home.purge_ledger))


def checkpoint(home: Home) -> bytes:
    """The ledger as it is now, for `merge`."""
    try:
        return home.purge_ledger.read_bytes()
    except FileNotFoundError:
        return b"[]"


def merge(home: Home, checkpoint: bytes) -> None:
    """Add what the ledger lacks. The host applies it when it next opens the database."""
    add(home, _decode(checkpoint, "the profile that is being replaced"))


def add(home: Home, new: Iterable[Entry]) -> None:
    known = {entry.purge_id: entry for entry in entries(home)}
    if unknown := {entry.purge_id: entry for entry in new if entry.purge_id not in known}:
        write_private(home.purge_ledger, msgspec.json.encode([*(known | unknown).values()]))


def _decode(content: bytes, where: str) -> list[Entry]:
    try:
        return decoding.from_json(content, list[Entry])
    except msgspec.DecodeError as error:
        raise Refusal(
            "ledger-damaged",
            "The record of what was purged is damaged. Without it, purged text could come back. "
            "Replace it with a good copy.",
            on_host=f"It is the Purge Ledger in {where} ({error}).",
        ) from None
