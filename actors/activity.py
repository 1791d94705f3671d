"""The Activity Projection: what each bot is doing at this moment."""

from actors.facts import Facts
from actors.records import BotActivity, Phase, SessionActivity
from harness.bots.records import Pause
from harness.bots.registry import BotChanged
from harness.ids import BotId, SessionId, mint
from harness.sessions.records import Role
from harness.store.transaction import Fact


class ActivityRevised(Fact, frozen=True):
    bot_id: BotId


class Activity:
    """Holds busy Sessions only, so idle bots cost nothing."""

    def __init__(self, facts: Facts) -> None:
        self.generation = mint("gen")
        self.revision = 0
        self._facts = facts
        self._busy: dict[BotId, dict[SessionId, SessionActivity]] = {}

    def show(self, bot_id: BotId, session: SessionActivity) -> None:
        sessions = self._busy.setdefault(bot_id, {})
        if session.phase is Phase.IDLE:
            changed = sessions.pop(session.session_id, None) is not None
        else:
            changed = sessions.get(session.session_id) != session
            sessions[session.session_id] = session
        if not sessions:
            del self._busy[bot_id]
        if changed:
            self._revise(bot_id)

    def on_bot_changed(self, fact: BotChanged) -> None:
        self._revise(fact.bot_id)

    def busy_bots(self) -> list[BotId]:
        return list(self._busy)

    def of(self, bot_id: BotId, paused: Pause | None) -> BotActivity:
        """A bot shows its Orchestrator's phase; while only Assignments run, it is working."""
        sessions = list(self._busy.get(bot_id, {}).values())
        own = [session.phase for session in sessions if session.role is Role.ORCHESTRATOR]
        phase = own[0] if own else Phase.WORKING if sessions else Phase.IDLE
        return BotActivity(bot_id, phase, paused, sessions)

    def _revise(self, bot_id: BotId) -> None:
        self.revision += 1
        self._facts.publish(ActivityRevised(bot_id))
