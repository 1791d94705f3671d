"""The PersonaBot: applies Delivery Policy, and keeps its Orchestrator only while there is work."""

from functools import partial

from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.roles.orchestrator import Level, orchestrator
from actors.runtime import Runtime
from harness.attention import policy
from harness.attention.moves import Woken
from harness.attention.policy import Boundary
from harness.ids import BotId
from harness.orchestration import failures


async def personabot(runtime: Runtime, bot_id: BotId, context: Context[Woken]) -> None:
    steering = Pulse()
    child = context.spawn(
        "orchestrator",
        partial(orchestrator, runtime, bot_id, steering),
        on_parked=partial(report_parked, runtime, bot_id),
    )
    async for woken in context:
        if policy.boundary(woken.delivery, busy=not child.idle) is Boundary.NEXT_STEP:
            # The step boundary reads the Inbox anyway. This only ends a tool's wait early.
            steering.fire()
        child.signal(Level.LOOK_AT_INBOX)


async def report_parked(runtime: Runtime, bot_id: BotId) -> None:
    await runtime.database.write(partial(failures.report_parked, bot_id=bot_id))
