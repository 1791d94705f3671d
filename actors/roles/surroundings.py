"""A working role that is told the date, the system and the state of its folder."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import trio

from actors.agent.policy import Brief
from actors.roles.working import Working
from harness.assignments import surroundings
from harness.errors import Refusal
from harness.sessions.events import Failure, ToolCall
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db

# A repository that takes longer is left to the model's own `git status`.
GIT_SECONDS = 5


class WorkingInFolder(Working):
    _seen: surroundings.Look | None = None

    async def look_around(self) -> None:
        """Before its turns. Whatever has changed since it was last told reaches the next step."""
        runtime = self._runtime
        find = partial(surroundings.open_folder, home=runtime.home, session=self.session)
        if (folder := runtime.database.peek(find)) is None:
            return
        seen = await trio.to_thread.run_sync(surroundings.look, folder, runtime.home)
        if seen.git is None:
            with trio.move_on_after(GIT_SECONDS), suppress(Refusal):
                git = await runtime.workers.run(surroundings.repository_state, folder)
                seen = seen._replace(git=git)
        self._seen = seen

    def brief(self, db: Db) -> Brief | Failure:
        brief, runtime = super().brief(db), self._runtime
        if isinstance(brief, Failure):
            return brief
        around = surroundings.facts(
            db, runtime.home, self.session, runtime.now(), self._seen, brief.model.window
        )
        return brief._replace(facts=[*around, *brief.facts])

    async def before_compaction(self, transcript: Transcript, notes: Sequence[ToolCall]) -> None:
        await self.look_around()
