"""What the bots choose to do. Whatever one writes holds a mark that nothing else has."""

import json
import re
from datetime import UTC, datetime

from tests.kit.fake_model import call, calls, raw_call, say
from tests.kit.world import is_assignment, report, said_plainly
from tests.simulation import chat
from tests.simulation.determinism import wall_time

_NAME = re.compile(r'^Your name is "(\w+)"', re.MULTILINE)


def name_of(request):
    """Of the bot whose Orchestrator asks, if it is one."""
    found = "channel_send" in request.tool_names and _NAME.search(request.system)
    return found[1] if found else None


class Bots:
    def __init__(self, sim):
        self._sim, self._rng = sim, sim.rng
        self._whims = sim.some_of(
            {
                self._assign: 6,
                self._launch: 4,
                self._write_to_colleague: 2,
                self._write_to_group: 2,
                self._post: 2,
                self._steer_assignment: 2,
                self._read: 1,
                self._ask: 1,
                self._schedule: 1,
                self._defer: 1,
                self._blunder: 1,
            }
        )

    def answer(self, request):
        if name_of(request):
            return self._orchestrate(request)
        if self._rng.random() < 0.5:
            return self._conclude(request)
        subtask = call(self._rng.choice(["bot_subagent", "bot_subagent_fork"]), task="Help.")
        progress = report("progress", self._mark())
        return self._rng.choice([self._launch(request), self._launch(request), subtask, progress])

    def _conclude(self, request):
        if not is_assignment(request):
            return say("")
        asking = report("blocked", self._mark(), expects_reply=True)
        return self._rng.choice([*[report("completed", self._mark())] * 3, asking, say("")])

    def _orchestrate(self, request):
        """A colleague always gets an answer, so only the Host can end a conversation of bots."""
        steps = list(self._replies(request)) if request.last.role == "user" else []
        if not self._sim.calm:
            if self._rng.random() < 0.05:
                return say("")
            while self._rng.random() < 0.35:
                steps.insert(0, self._sim.pick(self._whims)(request))
        return calls(*steps)

    def _replies(self, request):
        heading, answered = {}, set()
        if said_plainly(request.last) and self._rng.random() < 0.5:  # Or else in plain text.
            yield call("channel_send", channel_id=name_of(request), text=self._mark(), **_END)
        for line in request.last.text.split("\n"):
            item = json.loads(line) if line.startswith("{") else {}
            if "from" not in item:
                heading = item
            elif "id" in item and "name" in item:
                text = self._parts()
                self._sim.chat.answers[text.partition("|")[0]] = item.get("text")
                yield call("bridge_reply", text=text, source_event_id=item["id"], **_END)
            elif heading.get("channel_id") not in answered and (
                (item["from"] in ("human", "bot") and heading.get("kind") != "group")
                or item.get("mentions_you")
            ):
                answered.add(where := heading["channel_id"])
                yield call("channel_send", channel_id=where, text=self._mark(), **_END)

    def _mark(self):
        return self._sim.mark("b")

    def _parts(self):
        if self._rng.random() < 0.03:
            return f"{self._mark()} {chat.UNRENDERABLE}"
        return "|".join(self._mark() for _ in range(self._rng.choice([1, 1, 3])))

    def _assign(self, request):
        key = self._rng.choice([None, None, "audit"])
        return call("create_assignment", purpose="Work", instructions="Go.", continuity_key=key)

    def _launch(self, request):
        risky, seconds = self._rng.random() < 0.5, self._rng.choice([0, 0.1, 5, 50, 150])
        return call("launch", mark=self._mark(), risky=risky, seconds=seconds)

    def _write_to_colleague(self, request):
        bot_id = self._rng.choice(list(self._sim.human.bots.values()))
        return call("bot_dm_send", bot_id=bot_id, text=self._mark())

    def _write_to_group(self, request):
        human = self._sim.human
        return call(
            "channel_send",
            channel_id=self._rng.choice(list(human.groups.values())),
            text=self._mark(),
            mention_bot_ids=self._rng.sample(list(human.bots.values()), self._rng.randrange(2)),
        )

    def _post(self, request):
        where = self._rng.choice([*chat.GRANTED, chat.STRANGER])
        target = f"{self._sim.bridging.account_id}/{where}"
        return call("bridge_post", target=target, text=self._parts())

    def _steer_assignment(self, request):
        known = re.findall(r"assignment_id\W+(\w+_[0-9a-f]{12})", request.raw.decode())
        which = {"assignment_id": self._rng.choice(known[-3:] or ["none"])}
        mode = self._rng.choice(["context-update", "next-step", "next-turn"])
        more = call("send_assignment_request", text="More.", mode=mode, **which)
        waiting = call("wait_for_assignment", **which)
        return self._rng.choice([more, more, waiting, call("stop_assignment", **which)])

    def _read(self, request):
        where = self._rng.choice([None, *self._sim.client.seen])
        return call("channel_read", channel_id=where, text=None if where else "note", limit=8)

    def _ask(self, request):
        return call("ask_user_question", question=self._mark())

    def _schedule(self, request):
        mark = self._mark()
        if request.last.role == "user" and '"from":"outsider' in request.last.text:
            self._sim.outside.for_outsiders.add(mark)
        return call("schedule_create", text=mark, in_seconds=self._rng.choice([5, 100]))

    def _defer(self, request):
        until = datetime.fromtimestamp(wall_time() + 90, UTC).isoformat()
        return call("inbox_defer", until=until)

    def _blunder(self, request):
        return self._rng.choice([raw_call("channel_send", '{"text": ', "same"), call("nonesuch")])


_END = {"end_turn": True}
