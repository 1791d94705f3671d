"""Ending a turn that keeps rewording its answer.

A model that takes each send's result for a new question would go on until the step limit, and
every round would reach a person.
"""

from typing import NamedTuple

import msgspec

from harness.sessions.events import Input, InputCause, Response, ToolCall, ToolResult
from harness.sessions.transcript import Transcript

MAX_STEPS = 3  # That send to one place, with nothing new asked or done in between.


class _Said(msgspec.Struct):
    text: object = None


class Earlier(NamedTuple):
    steps: int
    texts: list[object]


def earlier_sends(transcript: Transcript, place: str) -> Earlier:
    """What the steps before the present one have sent to `place` since anything new happened."""
    calls: dict[str, tuple[int, ToolCall]] = {}
    done: set[tuple[str, str]] = set()
    sends: list[tuple[int, ToolCall]] = []
    step = 0
    for entry in transcript.turn_entries:
        if isinstance(entry, Response):
            step += 1
            calls = {call.id: (step, call) for call in entry.calls}
        elif isinstance(entry, Input):
            if entry.cause in (InputCause.HUMAN, InputCause.PERSON, InputCause.INBOX):
                sends.clear()
        elif entry.call_id in calls and not entry.is_error:
            if entry.sent_to == place:
                sends.append(calls[entry.call_id])
            if _is_new_work(calls[entry.call_id][1], entry, done):
                sends.clear()
    sends = [send for send in sends if send[0] < step]
    return Earlier(len({number for number, _ in sends}), [_text(call) for _, call in sends])


def _is_new_work(call: ToolCall, result: ToolResult, done: set[tuple[str, str]]) -> bool:
    """A call that gives what it gave before has moved nothing on."""
    outcome = (call.name + call.arguments, result.content)
    is_new = outcome not in done and (bool(result.taken) or not result.sent_to)
    done.add(outcome)
    return is_new


def _text(call: ToolCall) -> object:
    try:
        return msgspec.json.decode(call.arguments, type=_Said).text
    except msgspec.DecodeError:
        return None
