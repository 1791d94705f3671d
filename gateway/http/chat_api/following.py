"""Following a request until it is answered. It only listens, so a hang-up stops nothing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from actors.kernel.pulse import Pulse
from actors.monitoring.drafts import DraftEnded, DraftGrew
from actors.roles.orchestrator import Rested
from actors.runtime import Runtime
from actors.store.database import DatabaseLost
from harness.access.approvals import ApprovalsChanged
from harness.assignments.directory import AssignmentChanged
from harness.attention.moves import AdmissionsMoved
from harness.audiences.records import Audience
from harness.bots.registry import BotChanged
from harness.chat_api import answers
from harness.chat_api.answers import Standing
from harness.chat_api.records import Asked
from harness.ids import BotId
from harness.messaging.posting import MessagePosted


class Following:
    def __init__(self, runtime: Runtime, asked: Asked, listening: ExitStack) -> None:
        self.draft = ""  # Under way for it.
        self._runtime = runtime
        self._asked = asked
        self._listening = listening
        self._heard: set[BotId] = set()
        self._standing: Standing | None = None  # None once it may have changed.
        self._rested: Audience | None = None
        self._draft_id: str | None = None
        self._changed = Pulse()
        self._has_news = False

    def standing(self) -> Standing:
        if self._standing is None:
            peek, now = self._runtime.database.peek, self._runtime.now()
            found = peek(partial(answers.standing, asked=self._asked, now=now))
            if (rested := self._rested) and not found.is_over:
                held = peek(lambda db: answers.held_up(db, self._asked, rested, now))
                found = found._replace(is_over=bool(held), failure=held)
            self._standing, self._rested = found, None
            for bot_id in found.bot_ids - self._heard:
                self._hear(bot_id)
        return self._standing

    async def news(self) -> None:
        """Returns at once if there has been any since the last call."""
        await self._changed.until(lambda: self._has_news)
        self._has_news = False

    def _hear(self, bot_id: BotId) -> None:
        self._heard.add(bot_id)
        for kind in (AdmissionsMoved, BotChanged, ApprovalsChanged):
            self._listening.enter_context(self._runtime.facts.listen(kind, self.look, bot_id))

    def look(self, _: object = None) -> None:
        self._standing = None
        self._tell()

    def on_rested(self, fact: Rested) -> None:
        if fact.audience.bot_id == self._asked.bot_id:
            self._rested = fact.audience
            self.look()

    def on_draft(self, fact: DraftGrew) -> None:
        """One that began before this request was read, or for another, is not its answer.

        Of several in one step only the first is shown, since all are posted after the last.
        """
        is_next = fact.is_first and self._draft_id is None
        if is_next and self.standing().writer == Audience(fact.bot_id, fact.audience_id):
            self._draft_id, self.draft = fact.draft_id, ""
        if fact.draft_id == self._draft_id:
            self.draft += fact.delta
            self._tell()

    def on_draft_ended(self, fact: DraftEnded) -> None:
        if fact.draft_id == self._draft_id:
            self._draft_id, self.draft = None, ""

    def on_message(self, fact: MessagePosted) -> None:
        """A draft ends only after its message is posted, and must not be shown again meanwhile."""
        if fact.message.author.id == self._asked.bot_id:
            self._draft_id, self.draft = None, ""
        self.look()

    def _tell(self) -> None:
        self._has_news = True
        self._changed.fire()


@contextmanager
def follow(runtime: Runtime, asked: Asked, *, drafts: bool) -> Iterator[Following]:
    listen, channel_id = runtime.facts.listen, asked.channel_id
    with ExitStack() as listening:
        following = Following(runtime, asked, listening)
        listening.enter_context(listen(DatabaseLost, following.look))
        listening.enter_context(listen(AssignmentChanged, following.look))
        listening.enter_context(listen(Rested, following.on_rested))
        listening.enter_context(listen(MessagePosted, following.on_message, channel_id))
        if drafts:
            listening.enter_context(listen(DraftGrew, following.on_draft, channel_id))
            listening.enter_context(listen(DraftEnded, following.on_draft_ended, channel_id))
        yield following
