"""A model script that acts on whatever is new in its request, as often as it is shown it.

It removes no duplicate, so an input that the host loses or repeats becomes a missing or a repeated
answer. An order reads `KIND NUMBER CHANNEL`, and every kind ends with `answer NUMBER` there:

    ask     is answered at once, with the files that it came with
    relay   goes to another bot as `ping`, and comes back as `pong`
    job     goes to an Assignment, and comes back as `done`
    run     is a shell command, which adds a line to `EFFECTS` and prints `ran`
    chat    comes from an IM platform, and is answered there
"""

import itertools
import json
import re

from tests.kit.fake_model import call, calls, say
from tests.kit.world import is_assignment, report, said_plainly

EFFECTS = "effects.txt"

_ORDER = re.compile(r"\b(ask|relay|ping|pong|job|done|run|ran|chat) (\d+) ([\w-]+)")


class Colleague:
    """It also notes, in `complaints`, a tool that failed and a history that was rewritten."""

    def __init__(self):
        self.complaints = []
        self.requests = self.summaries = 0
        self._latest = {}  # The last request of each Session that is still going on.

    def __call__(self, request):
        self.requests += 1
        job = _ORDER.search(request.messages[0].text) if is_assignment(request) else None
        session = job[2] if job else request.system
        last = self._latest.get(session) or request
        # More tools start an epoch, as a summary does.
        if request.tool_names == last.tool_names and not request.extends(last):
            self.complaints.append(f"{request} does not extend {last}")
        self._latest[session] = request
        if "Write a summary of this conversation" in request.last.text:
            self.summaries += 1
            self._latest[session] = None
            return say("All orders so far were carried out.")
        if job is None:
            return calls(*self._steps(request), reasoning="Let me see.")
        if int(job[2]) % 2 and request.last.role != "tool":
            return report("progress", "Half way.")
        del self._latest[session]
        return report("completed", f"done {job[2]} {job[3]}")

    def _steps(self, request):
        news = itertools.takewhile(lambda seen: seen.role != "assistant", request.messages[::-1])
        steps = []
        for seen in reversed(list(news)):
            for line in seen.text.split("\n"):
                if line.startswith("{"):
                    steps += self._step(json.loads(line))
            for item in said_plainly(seen):
                steps += self._step(item)
        if any(step.tool_calls[0].name == "shell" for step in steps):
            return steps
        home = re.search(r"Your own Channel is (\w+)", request.system)[1]
        return [*steps, call("channel_send", channel_id=home, text="over", end_turn=True)]

    def _step(self, item):
        if item.get("code") not in (None, "outcome-unknown"):
            self.complaints.append(f"a tool failed: {item}")
        if (about := item.get("about", {})).get("event") == "interrupted":
            resumed = about["assignment_id"]
            return [call("send_assignment_request", assignment_id=resumed, text="Go on.")]
        order = _ORDER.search(item.get("text") or item.get("output") or "")
        return [_carry_out(item, *order.groups())] if order else []


def _carry_out(item, kind, number, channel):
    order, answer = f"{number} {channel}", f"answer {number}"
    match kind:
        case "relay":
            return call("bot_dm_send", bot_id="Di", text=f"ping {order}")
        case "ping":
            return call("bot_dm_send", bot_id=item["bot_id"], text=f"pong {order}")
        case "job":
            return call("create_assignment", purpose="Some work", instructions=f"job {order}")
        case "run":
            lingering = f"sleep 600 & echo {number} >> {EFFECTS}; sleep 0.1"
            return call("shell", command=f"{lingering}; echo ran {order}")
        case "chat":
            return call("bridge_reply", text=answer, source_event_id=item["id"])
    files = [each["file_id"] for each in item.get("attachments", ())]
    return call("channel_send", channel_id=channel, text=answer, file_ids=files)
