"""Keeps a client's view of a story level with the host's.

Each subscription sends the difference between what its client has and what there is. So it has no
gap and no repeat, and a slow client gets fewer frames rather than a backlog.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import trio

from actors.kernel.pulse import Pulse
from actors.runtime import Runtime
from actors.store.database import DatabaseLost
from gateway.rpc import frames
from gateway.rpc.outgoing import Outgoing
from harness.errors import Refusal
from harness.ids import SessionId
from harness.roleplay.stories import reading
from harness.roleplay.stories.records import (
    ProseGrew,
    StoryDraft,
    StoryGone,
    StoryRevised,
    StoryStatus,
)

MAX_FOLLOWED = 32


class ProseInProgress:
    """The prose that is being written, kept for those who subscribe halfway through."""

    def __init__(self, runtime: Runtime) -> None:
        self._facts = runtime.facts
        self.of: dict[SessionId, list[str]] = {}  # A fresh draft is a new list.

    @contextmanager
    def listening(self) -> Iterator[None]:
        with (
            self._facts.listen(ProseGrew, self._on_prose),
            self._facts.listen(StoryRevised, self._on_revised),
            self._facts.listen(DatabaseLost, lambda _: self.of.clear()),
        ):
            yield

    def _on_prose(self, fact: ProseGrew) -> None:
        if fact.fresh or fact.story_id not in self.of:
            self.of[fact.story_id] = []
        self.of[fact.story_id].append(fact.text)

    def _on_revised(self, fact: StoryRevised) -> None:
        """While a reply is owed, the only change is the one that settles it."""
        self.of.pop(fact.story_id, None)


class StoryWatch:
    def __init__(
        self, runtime: Runtime, drafts: ProseInProgress, outgoing: Outgoing, nursery: trio.Nursery
    ) -> None:
        self._runtime = runtime
        self._drafts = drafts
        self._outgoing = outgoing
        self._nursery = nursery
        self._scopes: dict[str, trio.CancelScope] = {}

    def follow(self, story_id: SessionId, revision: int) -> None:
        """Replaces any subscription to that story. Sends nothing before the next checkpoint."""
        self.drop(story_id)
        if len(self._scopes) >= MAX_FOLLOWED:
            raise Refusal(
                "too-large", f"A connection follows {MAX_FOLLOWED} stories. Unsubscribe from one."
            )
        scope = self._scopes[story_id] = trio.CancelScope()
        self._nursery.start_soon(self._run, scope, story_id, revision)

    def drop(self, story_id: str) -> None:
        if scope := self._scopes.pop(story_id, None):
            scope.cancel()

    async def _run(self, scope: trio.CancelScope, story_id: SessionId, revision: int) -> None:
        listen, stirred = self._runtime.facts.listen, Pulse()
        with (
            scope,
            listen(StoryRevised, stirred.fire, story_id),
            listen(ProseGrew, stirred.fire, story_id),
            listen(DatabaseLost, stirred.fire),
        ):
            try:
                await self._keep_level(story_id, revision, stirred)
            except Refusal as refusal:
                if refusal.code == "not-found":
                    self.drop(story_id)
                    self._outgoing.put(frames.notification(StoryGone(story_id)))
                else:
                    self._outgoing.cut()  # Rather than leave a silent gap: it resumes when it can.

    async def _keep_level(self, story_id: SessionId, revision: int, stirred: Pulse) -> None:
        draft: list[str] | None = None
        sent, blank, writing = 0, True, True
        while True:
            await self._outgoing.room()
            await trio.lowlevel.checkpoint()
            look = partial(reading.changes, story_id=story_id, revision=revision)
            if changed := self._runtime.database.peek(look):
                self._outgoing.put(frames.notification(changed))
                revision, draft, blank = changed.revision, None, True
                writing = changed.story.status is StoryStatus.WRITING
                continue
            # A commit can be seen a moment before its fact ends the draft.
            parts = self._drafts.of.get(story_id) if writing else None
            fresh = parts is not draft
            text = "".join(parts[0 if fresh else sent :]) if parts else ""
            if text or (parts and fresh and not blank):
                self._outgoing.put(frames.notification(StoryDraft(story_id, text, fresh)))
            blank = not text and (blank or fresh)
            draft, sent = parts, len(parts or ())
            await stirred.next()
