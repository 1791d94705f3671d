"""A chat from another program becomes a story. It lies among the deleted until it is whole."""

from collections.abc import Iterator
from itertools import accumulate, groupby

from harness import cursors
from harness.errors import require, require_at_most
from harness.ids import SessionId, mint
from harness.models import registry as models
from harness.roleplay.library import assets
from harness.roleplay.library.records import AssetId, AssetImported
from harness.roleplay.library.sillytavern import Chat
from harness.roleplay.stories import creating, notes, projection
from harness.roleplay.stories.profile import (
    PLAYER,
    CastMember,
    StoryProfile,
    StoryResources,
    StoryScene,
)
from harness.roleplay.stories.records import MAX_PROSE
from harness.store.transaction import Tx

_BATCH_CHARACTERS = 200_000
_LEAST_CHARACTERS = 1000  # What a message counts for, so that a batch has 200 at most.


def begin(tx: Tx, chat: Chat) -> SessionId:
    """Its card and its persona are those of the same names, if the library has them."""
    for number, message in enumerate(chat.messages, 1):
        require_at_most(MAX_PROSE, message.text, f"Message {number}")
    usable = models.every(tx)
    require(usable, "A story needs a model. Add one first.")
    cards, personas = (
        assets.named(tx, "card", chat.character),
        assets.named(tx, "persona", chat.user),
    )
    profile = StoryProfile(
        title=chat.title,
        model=usable[0].name,
        character_name=chat.character,
        cast=(CastMember(character_id=PLAYER, name=chat.user, controller="user"),),
        scene=StoryScene(opening_source="skip"),
        resources=StoryResources(
            card=cards[0].asset_id if cards else None,
            persona=personas[0].asset_id if personas else None,
        ),
    )
    story_id = creating.create(tx, profile).story.story_id
    projection.write(tx, story_id, notes.Shelved(True))
    return story_id


def batches(chat: Chat) -> Iterator[list[notes.Note]]:
    """Each is for one short command, and leaves no reply owed."""
    said: list[notes.Note] = [
        (notes.Said if each.by_user else notes.Committed if number else notes.Opened)(
            mint("msg"), each.text
        )
        for number, each in enumerate(chat.messages)
    ]
    ends = accumulate(max(len(each.text), _LEAST_CHARACTERS) for each in chat.messages)
    for _, some in groupby(zip(ends, said, strict=True), lambda at: at[0] // _BATCH_CHARACTERS):
        batch = [note for _, note in some]
        # Retracting from past the end hides nothing, and brings the story to rest.
        yield [*batch, notes.Retracted(cursors.END)] if isinstance(batch[-1], notes.Said) else batch


def add(story_id: SessionId, batch: list[notes.Note], tx: Tx) -> None:
    projection.write(tx, story_id, *batch)


def finish(tx: Tx, story_id: SessionId, chat: Chat) -> AssetImported:
    projection.write(tx, story_id, notes.Shelved(False))
    return AssetImported(
        asset_id=AssetId(story_id),
        kind="story",
        name=chat.title,
        greetings=0,
        lore_entries=0,
        book_ids=[],
        avatar=None,
        untrusted_overrides=False,
        duplicate=False,
        warnings=chat.warnings,
    )
