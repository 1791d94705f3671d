"""A model script that answers whatever is new in its request, as often as it is shown it.

It remembers nothing and removes no duplicate, so an input that the host loses or repeats becomes
a missing or a repeated answer. `ask N` is answered directly and `job N` through an Assignment,
both with `answer N`.
"""

import itertools
import json

from tests.kit.fake_model import call, calls
from tests.kit.world import is_assignment, reply, report


def colleague(request):
    if is_assignment(request):
        number = _number_of_job(request)
        if int(number) % 2 and request.last.role != "tool":
            return report("progress", f"working {number}")
        return report("completed", f"done {number}")
    news = list(itertools.takewhile(lambda seen: seen.role != "assistant", request.messages[::-1]))
    failures = [seen.text for seen in news if seen.role == "tool" and '"code"' in seen.text]
    assert failures == []
    lines = [line for seen in news[::-1] if seen.role == "user" for line in seen.text.split("\n")]
    steps = [_step(json.loads(line)) for line in lines if not line.startswith("[Host] ")]
    return calls(*filter(None, steps), reply("over"), reasoning="Let me see.")


def session_of(request):
    """A name for the Session that made a request."""
    return f"job {_number_of_job(request)}" if is_assignment(request) else request.system


def _step(item):
    if item.get("about", {}).get("event") == "interrupted":
        assignment_id = item["about"]["assignment_id"]
        return call("send_assignment_request", assignment_id=assignment_id, text="Go on.")
    match item.get("text", "").split():
        case ["ask" | "done", number]:
            return call("channel_send", text=f"answer {number}")
        case ["job", number]:
            return call("create_assignment", purpose="a job", instructions=f"<{number}>")
    return None


def _number_of_job(request):
    return request.messages[0].text.partition("<")[2].partition(">")[0]
