"""A crash: how many acknowledged, waiting messages reach the model after `kill -9`."""

import trio

from benchmarks.kit import footprint
from benchmarks.kit.stage import PATIENCE_SECONDS, Stage, Venue

WAITING = 20


async def measure_crash(venue: Venue, quiet_seconds: float) -> tuple[int, int]:
    """Those that do unprompted, and all that have once the client has sent one more message."""
    with trio.fail_after(PATIENCE_SECONDS), trio.CancelScope() as life:
        async with venue.launch() as stage:
            await stage.conversation_after(1)
            processes = footprint.family(stage.driver.pid)
            backlog = await stage.backlog(WAITING)
            for process in processes:
                process.kill()
            life.cancel()  # Before the driver can notice, and take the death for a failure.
    missing = {text.encode() for text in backlog.texts}
    with trio.fail_after(PATIENCE_SECONDS):
        async with venue.launch() as stage:
            conversation = await stage.driver.reopen(backlog.conversation.id)
            missing = await _still_missing(stage, missing, quiet_seconds)
            unprompted = WAITING - len(missing)
            await conversation.send(stage.new_text())
            missing = await _still_missing(stage, missing, quiet_seconds)
    return unprompted, WAITING - len(missing)


async def _still_missing(stage: Stage, missing: set[bytes], quiet_seconds: float) -> set[bytes]:
    with trio.move_on_after(quiet_seconds) as quiet:
        while missing:
            request = await stage.model.next_request()
            missing = {text for text in missing if text not in request.raw}
            quiet.relative_deadline = quiet_seconds
    return missing
