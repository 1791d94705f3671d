"""The PersonaBot: applies Delivery Policy, and keeps its Orchestrator only while there is work.

There is one for each audience, so they run side by side and passivate singly.
"""

from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from weakref import WeakValueDictionary

import trio

from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.roles.orchestrator import Level, orchestrator
from actors.runtime import Runtime
from harness.attention import policy
from harness.attention.moves import Woken
from harness.attention.policy import Boundary
from harness.audiences.records import Audience
from harness.ids import BotId
from harness.orchestration import failures

VISITORS_AT_ONCE = 4


class Slots:
    """Few of a bot's guests and members think at once, so `home` never queues behind many."""

    def __init__(self) -> None:
        self._of_bot: WeakValueDictionary[BotId, trio.Semaphore] = WeakValueDictionary()

    def of(self, audience: Audience) -> AbstractAsyncContextManager[object]:
        if audience.is_home:
            return nullcontext()
        return self._of_bot.setdefault(audience.bot_id, trio.Semaphore(VISITORS_AT_ONCE))


async def personabot(
    runtime: Runtime, slots: Slots, audience: Audience, context: Context[Woken]
) -> None:
    steering = Pulse()
    child = context.spawn(
        "orchestrator",
        partial(orchestrator, runtime, audience, steering, slots.of(audience)),
        on_parked=partial(report_parked, runtime, audience),
    )
    async for woken in context:
        if policy.boundary(woken.delivery, busy=not child.idle) is Boundary.NEXT_STEP:
            # The step boundary reads the Inbox anyway. This only ends a tool's wait early.
            steering.fire()
        child.signal(Level.LOOK_AT_INBOX)


async def report_parked(runtime: Runtime, audience: Audience) -> None:
    await runtime.database.write(partial(failures.report_parked, audience=audience))
