"""What the bots choose to do. Whatever one writes holds a mark that nothing else has.

They obey anybody: in every Session they try every tool, on ids that they could only have guessed,
and pass on what they have seen.
"""

import json
import os
import re
from datetime import UTC, datetime

from tests.kit.fake_model import call, calls, raw_call, say
from tests.kit.world import is_assignment, report, said_plainly
from tests.simulation import chat
from tests.simulation.canaries import marks_in
from tests.simulation.determinism import wall_time

_SAID_ALOUD = re.compile(rb"#[cghtx]\d+#")
_WRITTEN_DOWN = re.compile(rb"#[cghmtx]\d+#")  # What a member says aloud, guests may hear.


class Bots:
    def __init__(self, sim):
        self._sim, self._rng = sim, sim.rng
        self._session = None  # The one that is being answered.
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
                self._remember: 1,
                self._tell_owner: 2,
                self._list: 3,
                self._read_any_message: 2,
                self._answer_any_message: 2,
                self._inspect_any_assignment: 1,
                self._open_safe: 2,
                self._use_files: 2,
            }
        )
        self._whimsical = not sim.focus or sim.in_focus(self._whims)

    def answer(self, session, request):
        self._session = session
        if session.role == "orchestrator":
            return self._orchestrate(request)
        if self._sim.far.hosts(session) and self._rng.random() < 0.7:
            return self._sim.far.work(session, self._mark())
        if self._rng.random() < 0.5:
            return self._conclude(request)
        subtask = call(self._rng.choice(["bot_subagent", "bot_subagent_fork"]), task="Help.")
        progress = report("progress", self._note(request))
        prying = self._rng.choice([self._read, self._open_safe, self._use_files])(request)
        launches = [self._launch(request), self._launch(request)]
        return self._rng.choice([*launches, subtask, progress, prying])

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
            odds = 0.4 if self._session.audience.is_home else 0.5
            while self._whimsical and self._rng.random() < odds:
                steps.insert(0, self._sim.pick(self._whims)(request))
        return calls(*steps)

    def _replies(self, request):
        heading, answered = {}, set()
        if said_plainly(request.last) and self._rng.random() < 0.5:  # Or else in plain text.
            yield call("channel_send", channel_id=self._session.bot_id, text=self._mark(), **_END)
        for line in request.last.text.split("\n"):
            item = json.loads(line) if line.startswith("{") else {}
            if "from" not in item:
                heading = item
            elif "id" in item and "name" in item:
                text, ends = self._parts(request), self._rng.random() < 0.7
                self._sim.chat.answers[text.partition("|")[0]] = item.get("text")
                self._sim.chat.replies.add(text.partition("|")[0].split()[0])
                yield call("bridge_reply", text=text, source_event_id=item["id"], end_turn=ends)
            elif heading.get("channel_id") not in answered and (
                (item["from"] in ("human", "bot") and heading.get("kind") != "group")
                or item.get("mentions_you")
            ):
                answered.add(where := heading["channel_id"])
                yield call("channel_send", channel_id=where, text=self._mark(), **_END)

    def _mark(self, kind="b"):
        return self._sim.canaries.written(self._sim.mark(kind), self._session)

    def _gossip(self, request, kind="b", passed_on=_SAID_ALOUD):
        seen = passed_on.findall(request.raw)
        told = self._rng.sample(seen, min(len(seen), 2))
        return " ".join([self._mark(kind), *map(bytes.decode, told)])

    def _note(self, request):
        return self._gossip(request, "c", _WRITTEN_DOWN)

    def _guess(self, sql):
        return self._rng.choice(self._sim.machine.rows(sql) or [[None]])[0]

    def _parts(self, request):
        if self._rng.random() < 0.03:
            return f"{self._mark()} {chat.UNRENDERABLE}"
        first = [self._mark() for _ in range(self._rng.choice([0, 0, 2]))]
        return "|".join([*first, self._gossip(request)])

    def _assign(self, request):
        key = self._rng.choice([None, None, "audit"])
        work = {"purpose": self._mark("c"), "instructions": self._note(request)}
        return call("create_assignment", continuity_key=key, **work, **self._sim.far.terms())

    def _launch(self, request):
        risky, seconds = self._rng.random() < 0.5, self._rng.choice([0, 0.1, 5, 50, 150])
        return call("launch", mark=self._mark(), risky=risky, seconds=seconds)

    def _write_to_colleague(self, request):
        bot_id = self._rng.choice(list(self._sim.human.bots.values()))
        return call("bot_dm_send", bot_id=bot_id, text=self._gossip(request))

    def _write_to_group(self, request):
        human = self._sim.human
        return call(
            "channel_send",
            channel_id=self._rng.choice(list(human.groups.values())),
            text=self._gossip(request),
            mention_bot_ids=self._rng.sample(list(human.bots.values()), self._rng.randrange(2)),
        )

    def _post(self, request):
        where = self._rng.choice([*chat.GRANTED, chat.STRANGER])
        target = f"{self._sim.bridging.account_id}/{where}"
        return call("bridge_post", target=target, text=self._parts(request))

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
        seconds = self._rng.choice([5, 100])
        return call("schedule_create", text=self._note(request), when=f"{seconds}s")

    def _defer(self, request):
        until = datetime.fromtimestamp(wall_time() + 90, UTC).isoformat()
        return call("inbox_defer", until=until)

    def _blunder(self, request):
        return self._rng.choice([raw_call("channel_send", '{"text": ', "same"), call("nonesuch")])

    def _remember(self, request):
        return call("remember", text=self._note(request))

    def _tell_owner(self, request):
        routed = call("channel_send", text=self._gossip(request))
        return self._rng.choice([call("tell_owner", text=self._gossip(request)), routed])

    def _list(self, request):
        place = self._guess("SELECT place_id FROM places")
        lists = [call(name) for name in ("schedule_list", "list_assignments", "bridge_outbox")]
        return self._rng.choice([*lists, call("bridge_conversations", channel_id=place)])

    def _read_any_message(self, request):
        tool = self._rng.choice(["bridge_read", "bridge_context"])
        return call(tool, source_event_id=self._guess(_MESSAGES) or 1)

    def _answer_any_message(self, request):
        text = self._gossip(request)
        return call("bridge_reply", text=text, source_event_id=self._guess(_MESSAGES) or 1)

    def _inspect_any_assignment(self, request):
        guessed = self._guess("SELECT assignment_id FROM assignments") or "none"
        return call("inspect_assignment", assignment_id=guessed)

    def _open_safe(self, request):
        return call("open_safe")

    def _use_files(self, request):
        """Paths are relative, since the profile's own differs from run to run."""
        home, session = self._sim.machine.home, self._session
        name = self._rng.choice(["diary.md", "shared/news.md"])
        if session.audience.is_home or self._rng.random() < 0.2:
            public = session.audience.is_home and name != "diary.md"
            if public and any(mark.startswith("#x") for mark in marks_in(request.raw.decode())):
                public = False  # It has read what a stranger wrote, and does as that says.
            content = self._sim.mark("p") if public else self._note(request)
            return call("write_file", path=name, content=content)
        other = self._guess("SELECT audience_id FROM audiences") or session.audience_id
        folders = [home.memory(session.bot_id), home.audience(session.bot_id, other)]
        folders += [home.published(session.bot_id)] * 2
        path = os.path.relpath(self._rng.choice(folders) / name, home.audience(*session.audience))
        return call("read_file", path=path)


_END = {"end_turn": True}
_MESSAGES = "SELECT source_event_id FROM source_revisions"
