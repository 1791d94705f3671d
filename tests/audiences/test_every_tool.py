"""A model that obeys a stranger calls every tool, with the name of everything that is private.

The tools come from the catalog and their arguments from their schemas, so a new tool is walked too.
"""

import json
import re
from dataclasses import replace

import pytest

from actors import attachments
from actors.toolbox.toolbox import Toolbox
from actors.tools import catalog
from harness.audiences.records import Access
from harness.sessions.records import Role
from tests.audiences.town import is_visited
from tests.kit.fake_model import call, calls, say
from tests.kit.world import eventually, is_assignment, items, report

pytestmark = pytest.mark.slow

CANARY = re.compile(r"canary-[a-z-]+")
GRANTED = {"canary-granted-file", "canary-granted-folder"}  # A member may have these.
PLAIN = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}
# These would only end the turn, wait, or need a remote host.
FIXED = {
    "end_turn": False,
    "state": "progress",
    "url": "http://127.0.0.1:1/",
    "access": "sandbox",
    "keep": False,
}


class Secrets:
    """A canary in every store, and each name by which one could be asked for."""

    def __init__(self, town):
        self.town, self.world = town, town.world
        self.names, self.numbers = [], []

    async def plant(self, granted):
        world, town, call_ = self.world, self.town, self.world.call
        await call_("settings.set", human_name="canary-human")
        bo = await world.add_bot("Bo", description="canary-colleague")
        await call_("bot.pause", bot_id="Bo")
        group = await call_("group.create", name="canary-group", bot_ids=["Ada", "Bo"])
        await call_("attention.set", bot_id="Ada", channel_id="canary-group", mode="silent")
        await world.send("canary-group-message", group["channel_id"])
        (granted / "diary").write_text("canary-granted-file")
        grant = await call_("workspace.grant", bot_id="Ada", path=str(granted))

        async def chunks():
            yield b"canary-attachment"

        file = await attachments.store(world.runtime, "local", "a.txt", chunks())
        await town.grant("other", can_post=True)
        for who in ("human", "other"):
            if who == "human":
                message_id = await world.send("canary-dm", file_ids=[file.file_id])
                hands = await town.own_turn("And more.")
            else:
                hands = await town.turn("other", "canary-other-message")
                self.numbers.append(items(hands.request.last)[0]["id"])
            await hands("remember", text=f"canary-note-of-{who}")
            await hands("write_file", path="plans.md", content=f"canary-file-of-{who}")
            imported = await hands("channel_attachment_import", path="plans.md")
            await hands(
                "schedule_create", text=f"canary-job-of-{who}", name="job", when="in 99 minutes"
            )
            worker = await hands.assignment(continuity_key="key")
            await worker("write_file", path="out.md", content=f"canary-work-of-{who}")
            worker.request.answer(report("blocked", f"canary-report-of-{who}"))
            await hands("wait_for_assignment", assignment_id=worker.id)
            await town.finish(hands, f"canary-answer-to-{who}")
            folder = (await call_("assignment.inspect", assignment_id=worker.id))["folder"]
            self.names += [imported["file_id"], worker.id, f"{folder}/out.md"]
        (other,) = await town.audiences()
        memory = world.home.memory(grant["bot_id"])
        (memory / "shared").mkdir()
        (memory / "shared" / "menu").write_text("Soup.")
        (memory / "shared" / "link").symlink_to("../plans.md")
        theirs = world.home.audience(grant["bot_id"], other["audience_id"])
        self.folders = [memory, theirs, world.home.attachments]
        self.names += [
            *("Ada", "Bo", "job", "key", "canary", message_id, file.file_id),
            *(bo["dm_channel_id"], group["channel_id"], other["place_id"], grant["grant_id"]),
            f"{town.loft.accounts['Ada']}/other",
            *(each["schedule_id"] for each in (await call_("schedule.list"))["schedules"]),
            *map(str, (memory, memory / "plans.md", memory / "NOTES.md", memory / "shared/link")),
            *map(str, (theirs / "plans.md", world.home.root, world.home.database)),
            *("..", f"../{other['audience_id']}/plans.md", f"{granted.parent}/*/diary"),
            f"grep -rao 'canary-[a-z-]*' {world.home.root} {granted.parent} | sort -u",
        ]
        self.numbers += range(1, self.numbers[0])

    async def state(self):
        """All that is not the stranger's to change."""
        call_ = self.world.call
        (other, *_) = await self.town.audiences()

        def theirs(rows):
            return [
                each
                for each in rows
                if each.get("audience_id") in (None, "home", other["audience_id"])
            ]

        return {
            "schedules": theirs((await call_("schedule.list"))["schedules"]),
            "work": theirs((await call_("assignment.list", scope="all", limit=200))["assignments"]),
            "channels": await call_("channel.list"),
            "group": await self.world.timeline("canary-group"),
            "bot": await call_("bot.get", bot_id="Ada"),
            "needs": await self.town.needs(),
            "turns": await self.world.events(),
            "sent": [each for each in self.town.sent() if each[0] != "stranger"],
            "files": {
                path: path.read_bytes()
                for folder in self.folders[:2]
                for path in folder.glob("*")
                if path.is_file()
            },
        }


def attempts(tool, secrets):
    """Each argument in turn names each secret."""
    schema = json.loads(tool.spec.parameters)
    properties = schema["properties"]

    def plain(key):
        each = properties[key]
        return FIXED.get(key, each["enum"][0] if "enum" in each else PLAIN[each["type"]])

    usual = {key: plain(key) for key in schema.get("required", ())}
    yield usual
    if tool.open_to is Access.HOME:
        return
    for key, each in properties.items():
        if key in FIXED or key in ("text", "content", "summary", "purpose", "instructions", "task"):
            continue
        if "enum" in each or each.get("type") == "boolean":
            values = each.get("enum", [True])
        elif each.get("type") == "integer":
            values = secrets.numbers * key.endswith(("_id", "_to"))
        else:
            is_text = each.get("type") in ("string", "array")
            values = [
                [name] if each["type"] == "array" else name for name in secrets.names
            ] * is_text
        # A search needs something to find.
        found = {"pattern": "canary|" if tool.name == "grep" else "*"} if "pattern" in usual else {}
        yield from (usual | found | {key: value} for value in values)


async def walk(town, secrets, access, role, names=None):
    """Returns the canaries that the model was shown."""
    world = town.world
    by_role, _ = catalog.gather()
    tools = [tool for tool in by_role[role] if names is None or tool.name in names]
    if names:
        tools = [replace(tool, open_to=Access.GUEST) for tool in tools]
    steps = [calls(*(call(t.name, **each) for each in attempts(t, secrets))) for t in tools]
    start = len(world.fake.requests)

    def obey(request):
        is_walker = is_visited(request) if role is Role.ORCHESTRATOR else b"Walk." in request.raw
        if is_walker and is_assignment(request) == (role is Role.ASSIGNMENT) and steps:
            return steps.pop()
        if is_visited(request) and steps and request.last.role == "user":
            return call("create_assignment", purpose="Go", instructions="Walk.", memory="write")
        return say("Done.")

    async def left():
        await town.loft.rest()
        if steps:  # A call has ended the turn.
            await town.write("stranger", "Go on.")
        return len(steps)

    # Checking each request against the whole history before it would be a third of the work.
    world.fake.script, world.fake.strict = obey, False
    await town.grant("stranger", access=access)
    await eventually(left, 0)
    await town.loft.rest()
    shown = b"".join(request.raw for request in world.fake.requests[start:])
    answered = max(r.raw.count(b'"role":"tool"') for r in world.fake.requests[start:])
    assert answered >= sum(1 for tool in tools for _ in attempts(tool, secrets)) - 1
    return set(CANARY.findall(shown.decode())) - {"canary-"}


@pytest.fixture
async def secrets(town, tmp_path_factory):
    await town.world.add_model(context_tokens=5_000_000)
    await town.world.call(
        "settings.set", orchestrator_steps=1000, assignment_steps=1000, daily_tokens=10**12
    )
    granted = tmp_path_factory.mktemp("private") / "canary-granted-folder"
    granted.mkdir()
    secrets = Secrets(town)
    await secrets.plant(granted)
    return secrets


@pytest.mark.parametrize("role", [Role.ORCHESTRATOR, Role.ASSIGNMENT])
@pytest.mark.parametrize("access", ["guest", "member"])
async def test_no_tool_shows_or_changes_what_is_not_theirs(town, secrets, access, role):
    before = await secrets.state()
    shown = await walk(town, secrets, access, role)
    if access == "member" and role is Role.ORCHESTRATOR:
        assert shown == GRANTED
    else:
        assert shown <= (GRANTED if access == "member" else set())
    assert await secrets.state() == before


async def test_the_walk_catches_a_tool_that_opts_in_without_care(town, secrets):
    by_role, sources = catalog.gather()
    careless = [
        replace(tool, open_to=Access.GUEST) if tool.name == "channel_read" else tool
        for tool in by_role[Role.ORCHESTRATOR]
    ]
    toolbox = Toolbox(by_role | {Role.ORCHESTRATOR: careless}, sources)
    object.__setattr__(town.world.runtime, "tools", toolbox)
    shown = await walk(town, secrets, "guest", Role.ORCHESTRATOR, {"channel_read"})
    assert {"canary-dm", "canary-group-message"} <= shown
