from functools import partial
from typing import Annotated

import trio
from msgspec import Meta

from actors.kernel.pulse import Pulse
from actors.store.database import DatabaseLost
from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import Cursor, Limit, Methods
from harness.errors import Refusal, require
from harness.purge.records import Purged, StoryPurgeReport
from harness.roleplay.stories import creating, forking, playing, reading
from harness.roleplay.stories.context import frozen
from harness.roleplay.stories.profile import StoryProfile
from harness.roleplay.stories.records import (
    Story,
    StoryContext,
    StoryDetail,
    StoryList,
    StoryPage,
    StoryRevised,
    StorySent,
    StoryStatus,
)
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx

methods = Methods()

_Purged = Annotated[str | None, about("Only this message, even if it was deleted.")]
_KeepForks = Annotated[bool, about("By default a story's forks stay. With false, they go too.")]


@methods.add("story.create")
def story_create(tx: Tx, *, profile: StoryProfile | None = None) -> StoryDetail:
    """Start a story. Its opening is its first message; no model is called."""
    return creating.create(tx, profile or StoryProfile())


@methods.add("story.list")
def story_list(
    db: Db,
    *,
    card_id: str | None = None,
    asset_id: Annotated[
        str | None, about("Those that use an asset of any kind; a book also by way of its card.")
    ] = None,
    deleted: Annotated[bool, about("List the deleted ones instead.")] = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> StoryList:
    """Stories, the most recently changed first."""
    require(not (card_id and asset_id), "Give either `card_id` or `asset_id`.")
    return reading.listed(db, deleted, asset_id or card_id, limit, cursor)


@methods.add("story.get")
def story_get(db: Db, *, story_id: str) -> StoryDetail:
    """A story and its profile."""
    return creating.detail(db, story_id)


@methods.add("story.configure")
def story_configure(
    tx: Tx,
    *,
    story_id: str,
    expected_revision: Annotated[Natural, about("The story's `profile_revision`.")],
    profile: Annotated[StoryProfile, about("All of it: a field left out takes its default.")],
) -> StoryDetail:
    """Replace the profile. Until the user has spoken, the opening follows it."""
    return creating.configure(tx, story_id, expected_revision, profile)


@methods.add("story.delete")
def story_delete(tx: Tx, *, story_id: str) -> Story:
    """Take a story off the list. Its log stays until `story.purge`."""
    return playing.set_deleted(tx, story_id, deleted=True)


@methods.add("story.restore")
def story_restore(tx: Tx, *, story_id: str) -> Story:
    """Undo `story.delete`."""
    return playing.set_deleted(tx, story_id, deleted=False)


@methods.add("story.purge_report")
def story_purge_report(
    db: Db, *, story_id: str, message_id: _Purged = None, keep_forks: _KeepForks = True
) -> StoryPurgeReport:
    """Which stories a purge would reach. Changes nothing."""
    from harness.purge import stories

    stamp = stories.stamp(db, story_id, message_id, keep_forks=keep_forks)
    return stories.report(db, stamp, message_id)


@methods.add("story.purge")
async def story_purge(
    peer: Peer,
    *,
    story_id: str,
    confirmation: Annotated[str, about("From `story.purge_report`.")],
    message_id: _Purged = None,
    keep_forks: _KeepForks = True,
) -> Purged:
    """Remove a story, or one message from every fork and context, for good."""
    from actors.admin import purges
    from harness.purge import stories

    query = peer.runtime.database.query
    stamp = await query(lambda db: stories.stamp(db, story_id, message_id, keep_forks=keep_forks))
    if confirmation != (await query(lambda db: stories.report(db, stamp, message_id))).confirmation:
        raise Refusal("conflict", "These are not the stories that were reported. Report again.")
    return await purges.purge(peer.runtime, story=stamp)


@methods.add("story.timeline")
def story_timeline(db: Db, *, story_id: str, limit: Limit = 50, cursor: Cursor = None) -> StoryPage:
    """The newest page of messages, oldest first."""
    return reading.page(db, reading.get(db, story_id), limit, cursor)


@methods.add("story.send")
def story_send(
    tx: Tx,
    *,
    story_id: str,
    message_id: Annotated[str, about("Chosen by the client. A repeat returns the first result.")],
    text: str,
) -> StorySent:
    """Say something, once it is on disk, and ask for a reply."""
    return playing.send(tx, story_id, message_id, text)


@methods.add("story.wait", background=True)
async def story_wait(
    peer: Peer, *, story_id: str, timeout_seconds: Annotated[float, Meta(ge=0, le=3600)] = 600
) -> Story:
    """Wait until no reply is being written, or the time is up."""
    look = partial(peer.runtime.database.peek, partial(reading.get, story_id=story_id))
    listen, revised = peer.runtime.facts.listen, Pulse()
    with (
        trio.move_on_after(timeout_seconds),
        listen(StoryRevised, revised.fire, story_id),
        listen(DatabaseLost, revised.fire),
    ):
        await revised.until(lambda: look().status is not StoryStatus.WRITING)
    return look()


@methods.add("story.stop")
async def story_stop(peer: Peer, *, story_id: str) -> Story:
    """Drop the reply that is being written. The user's message stays, for `story.retry`."""
    await peer.runtime.database.write(partial(playing.stop, story_id=story_id))
    return await story_wait(peer, story_id=story_id, timeout_seconds=10)


@methods.add("story.retry")
def story_retry(tx: Tx, *, story_id: str) -> Story:
    """Ask again for a reply to the user's unanswered messages, or for a failed regeneration."""
    return playing.retry(tx, story_id)


@methods.add("story.edit_message")
def story_edit_message(tx: Tx, *, story_id: str, message_id: str, text: str) -> Story:
    """Replace a message's text. It keeps its id, its place and its effects."""
    return playing.edit(tx, story_id, message_id, text)


@methods.add("story.delete_message")
def story_delete_message(tx: Tx, *, story_id: str, message_id: str) -> Story:
    """Hide a message and all later ones, and undo what they did to the state."""
    return playing.delete_from(tx, story_id, message_id)


@methods.add("story.regenerate")
def story_regenerate(
    tx: Tx,
    *,
    story_id: str,
    message_id: Annotated[str, about("The last reply, or a message that it answers.")],
    text: Annotated[str | None, about("Save this as the user's message first.")] = None,
) -> Story:
    """Have the last reply written again. It and its effects stand until the new one commits."""
    return playing.regenerate(tx, story_id, message_id, text)


@methods.add("story.fork")
async def story_fork(
    peer: Peer,
    *,
    story_id: str,
    message_id: Annotated[str, about("The last one that the fork keeps.")],
    title: Annotated[str, Meta(max_length=200)] | None = None,
) -> Story:
    """Start another story that is the same up to a message, state included."""

    def begin(tx: Tx) -> forking.Fork:
        if story_id in peer.runtime.being_purged:
            raise Refusal("story-busy", "A purge is changing this story. Fork it afterwards.")
        return forking.begin(tx, story_id, message_id)

    write = peer.runtime.database.write
    fork = await write(begin, synced=False)
    for first in range(1, fork.end + 1, forking.EVENTS_AT_ONCE):
        await write(partial(forking.copy, fork=fork, first=first), synced=False)
    return await write(lambda tx: forking.finish(tx, fork, title))


@methods.add("story.context")
def story_context(
    db: Db,
    *,
    story_id: str,
    message_id: Annotated[str | None, about("A reply. By default the newest turn.")] = None,
    offset: Annotated[Natural | None, about("Give 0 to get the prompt and the tools too.")] = None,
) -> StoryContext:
    """What the model was given for one turn, and which lore fired and why. It never changes."""
    return frozen.shown(db, reading.get(db, story_id).story_id, message_id, offset)


@methods.add("story.subscribe")
async def story_subscribe(
    peer: Peer, *, story_id: str, after_revision: Natural | None = None
) -> Story:
    """`story.changed` for all that follows a revision (by default, now), and `story.draft`."""
    story = peer.runtime.database.peek(partial(reading.get, story_id=story_id))
    revision = story.revision if after_revision is None else after_revision
    require(revision <= story.revision, "The story has no such revision. Read it afresh.")
    peer.stories.follow(story.story_id, revision)
    return story


@methods.add("story.unsubscribe")
async def story_unsubscribe(peer: Peer, *, story_id: str) -> Done:
    """Stop the notifications of one story."""
    peer.stories.drop(story_id)
    return Done()
