"""The sandboxes that Sessions have now. Each starts with its Session's first command."""

from collections.abc import Container

from actors.kernel.actor import Context, Supervisor
from actors.sandboxes.hosted import Services
from actors.sandboxes.session_sandbox import OpenBox, SessionSandbox
from harness.errors import Refusal
from harness.ids import BotId, SessionId, mint
from harness.sandbox.records import RunningSandbox
from harness.sessions.records import Session


class Sandboxes:
    def __init__(
        self, services: Services, supervisor: Supervisor, attended: Container[SessionId]
    ) -> None:
        self._services = services
        self._supervisor = supervisor
        self._attended = attended
        self._of_session: dict[SessionId, SessionSandbox] = {}

    def of(self, session: Session, open_box: OpenBox) -> SessionSandbox:
        if (found := self._of_session.get(session.root_id)) and found.is_open:
            return found
        sandbox = SessionSandbox(self._services, session, self._attended, open_box)

        async def live(context: Context[None]) -> None:
            try:
                await sandbox.live(context)
            finally:
                if self._of_session.get(session.root_id) is sandbox:
                    del self._of_session[session.root_id]

        self._of_session[session.root_id] = sandbox
        self._supervisor.spawn(f"sandbox {mint('box')}", live)
        return sandbox

    def sessions(self) -> set[SessionId]:
        return set(self._of_session)

    def get(self, session_id: SessionId) -> SessionSandbox:
        if (found := self._of_session.get(session_id)) and found.is_open:
            return found
        raise Refusal(
            "not-found", "That Session has no sandbox now. `botharness sandbox list` shows them."
        )

    async def running(self, bot_id: BotId | None) -> list[RunningSandbox]:
        chosen = [s for s in self._of_session.values() if bot_id in (None, s.session.bot_id)]
        return [found for each in chosen if (found := await each.describe())]
