import base64
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.agent.call import WithImages
from actors.host.root import TOOLS
from actors.toolbox.tool import Tool
from harness.orchestration.omissions import NOTICES_AN_HOUR
from harness.quoting import from_host
from harness.sessions import parts
from harness.sessions.events import Image, Input, InputCause, Response, Text, ToolCall, ToolResult
from tests.kit.fake_model import call, calls, http_error, in_order, raw_call, say
from tests.kit.world import eventually, is_assignment, open_world, reply, report

BAD = "zorblax"
REFUSED = http_error(400, "Content Exists Risk")
PICTURE = base64.b64encode(b"\x89PNG" + b"picture" * 9).decode()


def filtering(script=lambda _: reply("ok"), refusal=REFUSED, bad=BAD):
    def server(request):
        request.refused = bad.encode() in request.raw
        return refusal if request.refused else script(request)

    return server


async def left_out(world):
    return [n["text"] for n in await world.notices() if n["notice"]["code"] == "left-out"]


async def kinds(world, of="Ada"):
    events = [event for event in await world.events(of) if event["type"] == "left-out"]
    return [part["kind"] for event in events for part in event["parts"]]


async def at_once(world, texts, to="Ada", **more):
    await world.call("bot.pause", bot_id="Ada")
    sent = [await world.send(text, to, **more) for text in texts]
    await world.call("bot.resume", bot_id="Ada")
    await eventually(lambda: is_settled(world), True)
    return sent


async def is_settled(world):
    return set(await world.states()) <= {"handled", "ignored"}


async def fetch(call, *, what: str) -> object:
    """Fetch something."""
    if what == "picture":
        return WithImages("A photo.", [Image("image/png", PICTURE)])
    return f"It says {BAD}." if what == "bad" else "It is fine."


WITH_FETCH = {role: [*each, Tool(fetch)] for role, each in TOOLS.items()}


@pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
@pytest.mark.parametrize(
    "refusal", [REFUSED, http_error(403, b"<html>"), say("No").filtered()], ids=range(3)
)
async def test_a_refused_message_is_left_out_for_good_at_little_cost(tmp_path, api, refusal):
    script = filtering(lambda _: calls(reply("ok"), reasoning="Hm."), refusal)
    async with open_world(tmp_path, script, api=api) as world:
        await world.ask("word " * 4000)
        assert await world.ask(f"Say {BAD}.") == "failed"
        await world.settle()
        first, *search = world.fake.requests
        assert len(search) <= 4
        assert sum(each.tokens for each in search if not each.refused) < 2 * first.tokens
        (notice,) = await world.notices()
        assert "your message `m2`" in notice["text"] and BAD not in notice["text"]
        assert (
            "refusing it"
            in (await world.call("message.why", message_id="m2"))["bots"][0]["verdict"]
        )
        before = len(world.fake.requests)
        await world.restart()
        assert await world.ask("next") == "done"
        assert world.fake.requests[-1].extends(first)
        await world.call("bot.reset", bot_id="Ada")
        assert await world.ask("afresh") == "done"
        assert len(world.fake.requests) == before + 2
        assert await world.states() == ["handled", "ignored", "handled", "handled"]


@pytest.mark.parametrize("to", ["Ada", "Team"])
async def test_the_rest_of_a_harvest_is_answered(world, to):
    world.fake.script = filtering()
    await world.call("group.create", name="Team", bot_ids=["Ada"])
    texts = [f"{BAD} {n}" if n in (2, 6) else f"question {n}" for n in range(8)]
    await at_once(world, texts, to, **({"mention_all_bots": True} if to == "Team" else {}))
    assert await world.states() == ["ignored" if BAD in text else "handled" for text in texts]
    last = world.fake.requests[-1].raw.decode()
    assert all(text in last for text in texts if BAD not in text)
    (notice,) = await left_out(world)
    assert "`m3`" in notice and "`m7`" in notice and "`m4`" not in notice
    assert await world.said(to) == ["ok"]


@pytest.mark.parametrize(
    ("step", "bad", "kind", "named"),
    [
        (
            calls(call("fetch", what="good"), call("fetch", what="bad")),
            BAD,
            "result",
            "a result of `fetch`",
        ),
        (call("fetch", what="picture"), PICTURE, "pictures", "a picture in a result of `fetch`"),
        (calls(call("fetch", what="good"), text=BAD), BAD, "step", "a reply of the model's own"),
        (call("fetch", what=BAD), BAD, "step", "which called `fetch`"),
        (calls(call("fetch", what="good"), reasoning=BAD), BAD, "reasoning", "earlier reasoning"),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
async def test_only_the_refused_part_of_a_step_goes(tmp_path, api, step, bad, kind, named):
    script = filtering(in_order(step, reply("ok")), bad=bad)
    async with open_world(tmp_path, script, api=api, tools=WITH_FETCH) as world:
        await world.add_model(api=api, images=True)
        assert await world.ask("Fetch it.") == "done"
        assert (await kinds(world), await world.said()) == ([kind], ["ok"])
        assert named in (await left_out(world))[0]
        last = world.fake.requests[-1].raw
        assert b"Fetch it." in last
        assert kind == "step" or b"It is fine." in last or b"A photo." in last


async def test_an_old_message_or_a_summary_that_a_stricter_server_refuses_is_found(world):
    def script(request):
        return say(f"We spoke of {BAD}.") if "Write a summary" in request.last.text else reply("ok")

    world.fake.script = script
    await world.add_model(context_tokens=16_000)
    while "replaced" not in [event["type"] for event in await world.events()]:
        await world.ask("word " * 1000)
    for text in ("one", f"two {BAD}", "three", "four"):
        await world.ask(text)
    world.fake.script = filtering()
    assert await world.ask("five") == "done"
    (notice,) = await left_out(world)
    assert "the summary" in notice and "your message" in notice
    assert all(word in world.fake.requests[-1].raw for word in (b"one", b"three", b"five"))


async def test_of_two_parts_that_are_refused_only_together_the_later_goes(world):
    def script(request):
        return REFUSED if b"nitro" in request.raw and b"glycerine" in request.raw else reply("ok")

    world.fake.script = script
    await world.ask("nitro " + "word " * 2000)
    await world.ask("between")
    await at_once(world, ["before", "glycerine", "after"])
    assert (await world.states())[2:] == ["handled", "ignored", "handled"]
    assert "replaced" not in [event["type"] for event in await world.events()]


async def test_a_server_that_refuses_everything_convicts_nothing(world):
    world.fake.script = filtering()
    await world.call("bot.update", bot_id="Ada", persona=f"You love {BAD}.")
    assert await world.ask("hi") == "failed"
    (notice,) = await world.notices()
    assert "Content Exists Risk" in notice["text"] and "persona" in notice["text"]
    assert (len(world.fake.requests), await world.states()) == (3, ["retryable"])
    await world.call("bot.update", bot_id="Ada", persona="You are kind.")
    assert await world.ask("again") == "done"
    assert await world.states() == ["handled", "handled"]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
async def test_a_refused_note_does_not_block_a_bot_that_was_reset(tmp_path, api):
    thinking = calls(reply("ok"), reasoning="Hm.")
    script = in_order(call("remember", text=f"Likes {BAD}."), thinking)
    async with open_world(tmp_path, filtering(script), api=api) as world:
        assert await world.ask("Take a note.") == "done"
        await world.call("bot.update", bot_id="Ada", persona="A new epoch.")
        assert await world.ask("Still there?") == "done"
        await world.call("bot.reset", bot_id="Ada")
        assert await world.ask("Afresh.") == "done"
        assert "the whole `notes` list" in (await left_out(world))[-1]
        before = len(world.fake.requests)
        await world.restart()
        assert await world.ask("Again.") == "done"
        assert len(world.fake.requests) == before + 1


@pytest.mark.parametrize("refusals", [1, 2])
async def test_a_refusal_that_does_not_come_again_costs_no_message(world, refusals):
    world.fake.script = in_order(*[REFUSED] * refusals, reply("ok"))
    assert await world.ask("hi") == "done"
    assert (await world.said(), await world.notices()) == (["ok"], [])


async def test_a_history_that_makes_the_server_fail_is_no_outage(world, monkeypatch):
    monkeypatch.setattr("actors.models.caller.BACKOFF_SECONDS", (0, 0))
    world.fake.script = filtering(refusal=http_error(500, "Failed to parse input."))
    await world.send(BAD)
    await world.call("channel.wait", channel_id="Ada", message_id="m1")
    assert await world.ask("hi") == "done"
    assert (await world.states(), len(await left_out(world))) == (["ignored", "handled"], 1)


@pytest.mark.slow
async def test_an_overflow_in_unknown_words_is_known_by_its_size(world):
    def script(request):
        if request.tokens > 14_000:
            return http_error(400, "请求有误")
        return say("We talked.") if "Write a summary" in request.last.text else reply("ok")

    world.fake.script = script
    for number in range(30):
        assert await world.ask(f"{number} " + "word " * 500) == "done"
    assert await world.notices() == []
    assert sum(each.tokens > 14_000 for each in world.fake.requests) <= 5
    assert "We talked." in world.fake.requests[-1].messages[0].text
    assert await world.ask("long " * 19_000) == "done"
    assert await kinds(world) == []


@pytest.mark.parametrize(
    ("api", "error"),
    [
        ("anthropic", {"message": "messages.1.content.0: Invalid `signature` in `thinking` block"}),
        ("openai-responses", {"code": "invalid_encrypted_content", "message": "Not verified."}),
    ],
)
async def test_signed_reasoning_that_is_refused_goes_and_the_rest_stays(tmp_path, api, error):
    refusal = http_error(400, {"error": {"type": "invalid_request_error", **error}})
    script = filtering(in_order(calls(reply("first"), reasoning=BAD), reply("second")), refusal)
    async with open_world(tmp_path, script, api=api) as world:
        assert [await world.ask("one"), await world.ask("two")] == ["done", "done"]
        assert (await kinds(world), await world.said()) == (["reasoning"], ["first", "second"])
        assert b"first" in world.fake.requests[-1].raw


@pytest.mark.parametrize("instructions", ["Fetch.", "the word"])
async def test_an_assignment_gets_past_a_result_and_fails_without_its_instructions(
    tmp_path, instructions
):
    # Escaped, the word passes in the Orchestrator's own call.
    text = "".join(f"\\u{ord(each):04x}" for each in BAD) if instructions == "the word" else "Go."
    start = raw_call("create_assignment", f'{{"purpose": "P", "instructions": "{text}"}}')
    talk, work = (
        in_order(start, reply("ok")),
        in_order(call("fetch", what="bad"), report("completed", "Done.")),
    )
    script = filtering(lambda request: (work if is_assignment(request) else talk)(request))
    async with open_world(tmp_path, script, tools=WITH_FETCH) as world:
        await world.ask("Work.")
        (found,) = (await world.call("assignment.list", bot_id="Ada"))["assignments"]
        assert found["last_run"] == ("failed" if instructions == "the word" else "completed")
        assert (await left_out(world))[0].startswith("An Assignment of Ada")


async def test_a_purge_reaches_a_message_that_was_left_out(world):
    world.fake.script = filtering()
    secret = f"The {BAD} is hidden under the third stone."
    await at_once(world, ["Before.", secret])
    selection = {"channel_id": "Ada", "message_ids": ["m2"]}
    confirmation = (await world.call("purge.report", selection=selection))["confirmation"]
    await world.call("purge.run", selection=selection, confirmation=confirmation)
    assert all(BAD.encode() not in path.read_bytes() for path in world.home.root.glob("*.db*"))
    assert await world.ask("After.") == "done"
    assert b"Before." in world.fake.requests[-1].raw


async def test_notices_about_what_others_caused_are_bounded(tmp_path):
    def script(request):
        return reply("ok") if request.last.role == "tool" else call("fetch", what="bad")

    async with open_world(tmp_path, filtering(script), tools=WITH_FETCH) as world:
        for _ in range(NOTICES_AN_HOUR + 2):
            assert await world.ask("Fetch.") == "done"
        assert len(await left_out(world)) == NOTICES_AN_HOUR
        await world.ask(BAD)
        assert len(await left_out(world)) == NOTICES_AN_HOUR + 1


@st.composite
def histories(draw):
    entries, marks = [], (f"<{number}>" for number in range(999))
    for step in range(draw(st.integers(1, 6))):
        for count in draw(st.lists(st.integers(0, 3), min_size=not step, max_size=2)):
            lines = [{"from": "outsider", "text": next(marks)} for _ in range(count)]
            heading = {"channel_id": "c", "name": next(marks)}
            text = from_host("Inbox.", heading, *lines) if count else next(marks)
            entries.append(Input(text, InputCause.HUMAN))
        made = [ToolCall(f"{step}-{n}", "tool", "{}") for n in range(draw(st.integers(0, 2)))]
        entries.append(Response("m", (Text(next(marks)), *made)))
        for each in made:
            images = [Image("image/png", next(marks))] * draw(st.integers(0, 1))
            entries.append(ToolResult(each.id, json.dumps(next(marks)), images=tuple(images)))
    return entries


@given(histories(), st.data())
def test_whatever_is_left_out_or_tried_alone_the_history_stays_valid(entries, data):
    chosen = data.draw(st.lists(st.sampled_from(parts.of(entries)), unique=True))
    rest, trial = parts.without(entries, chosen), parts.only(entries, chosen)
    for history in (rest, trial):
        asked = [
            each.id for entry in history if isinstance(entry, Response) for each in entry.calls
        ]
        assert asked == [entry.call_id for entry in history if isinstance(entry, ToolResult)]
    assert len(rest) == len(entries)
    assert len(parts.of(rest)) <= len(parts.of(entries)) - len(chosen)
    assert isinstance(trial[0], Input) and not isinstance(trial[-1], Response)
    if all(part.kind != "step" for part in chosen):
        marks = [len(re.findall(r"<\d+>", str(each))) for each in (entries, rest)]
        assert marks[0] - marks[1] == len(chosen)
