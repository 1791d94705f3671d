"""The PersonaBot: applies Delivery Policy, and keeps its Orchestrator only while there is work.

There is one for each audience, so they run side by side and passivate singly.
"""

from contextlib import nullcontext
from functools import partial

from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.roles.orchestrator import Level, orchestrator
from actors.roles.slots import Slot, Slots
from actors.runtime import Runtime
from harness.attention import policy
from harness.attention.moves import Woken
from harness.attention.policy import Boundary
from harness.audiences.records import Audience
from harness.orchestration import failures


async def personabot(
    runtime: Runtime, slots: Slots, audience: Audience, context: Context[Woken]
) -> None:
    steering = Pulse()
    slot = nullcontext() if audience.is_home else Slot(slots, audience)
    child = context.spawn(
        "orchestrator",
        partial(orchestrator, runtime, audience, steering, slot),
        on_parked=partial(report_parked, runtime, audience),
    )
    async for woken in context:
        if policy.boundary(woken.delivery, busy=not child.idle) is Boundary.NEXT_STEP:
            # The step boundary reads the Inbox anyway. This only ends a tool's wait early.
            steering.fire()
        child.signal(Level.LOOK_AT_INBOX)


async def report_parked(runtime: Runtime, audience: Audience) -> None:
    await runtime.database.write(partial(failures.report_parked, audience=audience))
