"""Every parameter of every method and tool, one at a time, against values that break things."""

import json

import pytest

from actors.host.root import TOOLS
from harness.sessions.records import Role
from tests.kit.fake_model import call, raw_call, say
from tests.kit.rpc import RpcError
from tests.kit.world import report

pytestmark = pytest.mark.slow

STRINGS = [
    "", " ", "\0", "a\0b", "#", "%_\\", "'\";--", "İß\u202e😀", "²", "x" * 5000, "../etc",
    'NEAR(a b) OR "', "sequence: ^a* -", "* * * * ²", "*/0 1-0 L * 9#9", "Europe",
    "0001-01-01", "1970-01-01T00:00+23:59", "8999-12-31T23:59:59-23:59", "9999-12-31",
    "nan", "inf", "1", "kqFhwA==", "mention:" + "9" * 30, "report:-1", "loop-paused:x",
]  # fmt: skip
NUMBERS = [-1, 0, 1, 1e-320, 0.5, 2**31, 2**53, 2**63, 10**30, 1e308]
LARGEST_FRAME = 2**20
ESCAPED = "\x01"  # Six bytes on the wire.

# An address or a command is no place for odd values. The last would wait for an answer.
REACHING_OUT = (
    "model.",
    "mcp.",
    "machine.test", "machine.remove",
    "backup.",
    "export.",
    "transfer.",
    "provider.add", "provider.pair",
    "host.check", "path.open",
    "bot.archive", "bot.delete", "purge.file", "purge.run",  # These would end the team.
    "web_fetch",
    "web_search",
    "marketplace.",
    "skill.inspect", "skill.install",
    "shell",
    "ask_user_question",
)  # fmt: skip

# What else a call needs before it looks at the rest.
COMPANIONS = {
    "attention.set": [{"channel_id": "Crew"}],
    "channel.wait": [{"timeout_seconds": 0}],
    "trigger.set": [{"keywords": ["word"]}],
    "schedule.create": [{}, {"every_seconds": 3600}],
    "schedule_create": [{}, {"when": "every hour"}],
    "channel_read": [{}, {"channel_id": "Crew", "message_id": "m1"}],
}


def odd_values(schema):
    if "anyOf" in schema:
        return [value for each in schema["anyOf"] for value in odd_values(each)]
    match schema.get("type"):
        case "string" if "enum" not in schema:
            return STRINGS
        case "integer" | "number":
            return [*NUMBERS, "nan", "inf"]
        case "array":
            return [[], *([value] * 2 for value in odd_values(schema["items"]))]
        case _:
            return [*schema.get("enum", ()), None, True, {}]


def variations(schemas, required, usual):
    base = {name: usual.get(name, "words") for name in required}
    return [{**base, name: value} for name in schemas for value in odd_values(schemas[name])]


async def usual_values(team):
    """With these, a call gets far enough for the odd value to matter."""
    message_id = await team.post("Hello.")
    team.assignment_habit = lambda request: report("blocked", "Help.")
    started = await team.use("Ada", "create_assignment", purpose="Count", instructions="Go.")
    club = (await team.use("Ada", "group_create", name="Club"))["channel_id"]
    await team.do("group.invite", channel_id=club, bot_id="Bo")
    await team.do("roster.add_section", name="Work")
    story = (await team.do("story.create"))["story"]
    return {
        "story_id": story["story_id"],
        **dict.fromkeys(["bot_id", "session_id"], team.ids["Ada"]),
        **dict.fromkeys(["bot_ids", "channel_ids", "message_ids"], ()),
        **dict.fromkeys(["allowed", "accept", "allow", "enabled", "orchestrator_writes"], True),
        "channel_id": team.crew,
        "club": club,
        "message_id": message_id,
        "assignment_id": started["assignment_id"],
        "item_id": (await team.inbox())[0]["item_id"],
        "action": "retry",
        "plan": {"orchestrator": {"model": "main"}},
        "mode": "digest",
        "model": "main",
        "section_id": "Work",
        "source_event_id": 1,
        "until": "2040-01-01",
    }


def with_companions(name, calls):
    return [{**more, **params} for more in COMPANIONS.get(name, [{}]) for params in calls]


async def test_no_method_fails_on_odd_params(world, team):
    usual = await usual_values(team)
    for name in team.ids:
        await team.do("bot.pause", bot_id=name)
    world.fake.script = lambda request: say("Only the story still calls a model.")
    methods = (await world.call("rpc.discover"))["methods"]
    failed = []
    for method in methods:
        name, params = method["name"], method["params"]
        if name.startswith(REACHING_OUT):
            continue
        required = [param["name"] for param in params if param["required"]]
        tries = variations({param["name"]: param["schema"] for param in params}, required, usual)
        begun = [(p, await world.rpc.begin(name, **p)) for p in with_companions(name, tries)]
        for sent, request_id in begun:
            try:
                await world.rpc.result(request_id)
            except RpcError as error:
                if error.code == "internal-error" or len(error.message) > 500:
                    failed.append((name, str(sent)[:200], error.code))
    assert failed == []
    for view in ("roster.get", "overview.get", "schedule.list", "human_inbox.list", "bot.list"):
        assert await world.call(view)


async def test_no_tool_fails_on_odd_arguments(world, team):
    usual = await usual_values(team)
    usual |= {"channel_id": usual["club"], "bot_id": "Bo"}
    await team.do("bot.pause", bot_id="Bo")
    world.fake.strict = False
    failed = []
    for tool in TOOLS[Role.ORCHESTRATOR]:
        if tool.name.startswith(REACHING_OUT):
            continue
        schema = json.loads(tool.spec.parameters)
        tries = variations(schema["properties"], schema.get("required", ()), usual)
        steps = [raw_call(tool.name, json.dumps(a)) for a in with_companions(tool.name, tries)]
        if steps:
            await team.do("bot.reset", bot_id="Ada")
            failed += [
                (tool.name, result)
                for result in await team.use_all("Ada", *steps, call("no_such_tool"))
                if isinstance(result, dict)
                and (result.get("code") == "tool-failed" or len(result.get("message", "")) > 500)
            ]
    assert failed == []


async def test_pages_of_escaped_text_fit_a_frame_of_one_mebibyte(world, team):
    await world.call("settings.set", assignment_limit=32, daily_tokens=10**9)
    await world.add_model(context_tokens=10**8)
    await team.tune("silent", "Ada", "Bo")
    world.fake.strict = False
    await team.flood(["word" + ESCAPED * 99_000] * 3, "Cy")
    for number in range(12):
        await world.add_bot(f"Long {number}", persona=ESCAPED * 20_000)
    for _ in range(50):
        await world.call("schedule.create", bot_id="Bo", text=ESCAPED * 4000, cron="0 9 1 1 *")
    await team.flood([ESCAPED * 300] * 200)
    team.assignment_habit = lambda request: report("completed", ESCAPED * 2000)
    start = call("create_assignment", purpose=ESCAPED * 500, instructions="Go.")
    for _ in range(3):
        await team.use_all("Ada", *[start] * 25)

    for method, key, params, count in [
        ("bot.list", "bots", {}, 15),
        ("assignment.list", "assignments", {}, 75),
        ("channel.search", "hits", {"text": "word"}, 3),
        ("inbox.list", "items", {"bot_id": "Bo"}, 200),
        ("schedule.list", "schedules", {}, 50),
        ("human_inbox.list", "items", {"category": "information"}, 75),
        ("session.log", "events", {"session_id": "Cy"}, None),
    ]:
        pages = await team.pages(method, key, limit=200, **params)
        assert max(len(json.dumps(page)) for page in pages) < LARGEST_FRAME, method
        assert count in (None, sum(map(len, pages))), method
