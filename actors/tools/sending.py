"""What every tool that sends a message has in common."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from actors.agent.call import Call, Spoke
from harness.errors import Refusal
from harness.orchestration import repeating

_LAST_STEP = "One more send there ends your turn, so put all that is left into it."


def send(
    call: Call, place: str, text: str | None, command: Callable[[], Struct], *, end_turn: bool
) -> Spoke:
    """Run a command that sends to `place`. `text` is None if there is more to it than text."""
    earlier = repeating.earlier_sends(call.transcript, place)
    if text and text in earlier.texts:
        step = call.transcript.last_response
        only_sends = all(each.name in call.runtime.tools.speech for each in step.calls)
        return Spoke({"note": "You have sent this already."}, place, end_turn or only_sends)
    steps = earlier.steps + 1
    if steps > repeating.MAX_STEPS:
        raise Refusal("too-many-sends", "You have answered there already, so this was not sent.")
    result = msgspec.to_builtins(command())
    if steps == repeating.MAX_STEPS - 1 and not end_turn:
        result["note"] = _LAST_STEP
    return Spoke(result, place, ends_turn=end_turn or steps == repeating.MAX_STEPS)
