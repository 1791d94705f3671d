import pytest

from actors.agent.steps import MAX_RESUMES
from tests.kit.fake_model import call, calls, http_error, in_order, raw_call, say, silence
from tests.kit.waiting import hurry, hurrying, pass_time
from tests.kit.world import echo, items, open_world, reply, results

# Longer than the model layer sits out, so the turn fails without real waiting.
OUTAGE = http_error(503, headers={"retry-after": "600"})


async def codes(world):
    return [notice["notice"]["code"] for notice in await world.notices()]


async def test_a_wrong_key_pauses_with_one_notice_and_a_right_one_resumes(tmp_path):
    async with open_world(tmp_path, key="sk-right-key") as world:
        await world.add_model(api_key="sk-wrong-key")
        assert await world.ask("one") == "paused"
        assert await world.ask("two") == "paused"
        await world.restart()
        await world.settle()
        (notice,) = await world.notices()
        assert notice["notice"]["code"] == "model-unavailable"
        assert "botharness model update main" in notice["text"]
        assert "sk-wrong-key" not in notice["text"]
        assert (len(world.fake.requests), await world.states()) == (1, ["retryable", "pending"])
        await world.add_model(api_key="sk-right-key")
        assert await world.wait("m2") == "done"
        assert [items(seen)[0]["text"] for seen in world.fake.requests[-1].messages] == [
            "one",
            "two",
        ]
        assert await world.states() == ["handled", "handled"]


async def test_a_missing_model_never_falls_back_to_another(world):
    world.fake.models = {"spare"}
    await world.add_model("spare")
    assert await world.ask("hi") == "paused"
    assert [request.model for request in world.fake.requests] == ["main"]
    await world.call("bot.update", bot_id="Ada", model="spare")
    assert await world.wait("m1") == "done"
    assert await world.said() == ["re: hi"]


async def test_a_key_from_the_environment_is_tried_again_at_start(world, monkeypatch):
    await world.add_model(api_key_env="TEST_MODEL_KEY")
    assert await world.ask("hi") == "paused"
    await world.restart()
    await world.settle()
    assert await codes(world) == ["model-unavailable"]
    monkeypatch.setenv("TEST_MODEL_KEY", "sk-now-set")
    await world.restart()
    await world.settle()
    assert await world.said() == ["re: hi"]


async def test_an_outage_is_told_once_and_the_message_is_answered_after_it(clock, world):
    world.fake.script = lambda request: OUTAGE
    assert await world.ask("hi") == "failed"
    for attempt in (2, 3):
        await pass_time(clock, 601)
        await world.fake.wait_for_requests(attempt)
    await world.settle()
    world.fake.script = echo
    await pass_time(clock, 601)
    last = await world.fake.wait_for_requests(4)
    assert await world.wait("m1") == "done"
    assert last.raw == world.fake.requests[0].raw
    assert (await world.said(), await codes(world)) == (["re: hi"], ["model-unreachable"])


async def test_retrying_an_outage_comes_to_an_end_and_says_so(clock, world):
    world.fake.script = lambda request: OUTAGE
    await world.ask("hi")
    for _ in range(12):
        await pass_time(clock, 86_400)
    assert len(world.fake.requests) == 9
    assert "bot resume" in (await world.notices())[-1]["text"]
    assert await world.states() == ["retryable"]


async def test_a_restart_retries_an_outage_at_once(world):
    world.fake.script = in_order(OUTAGE, reply("back"))
    await world.ask("hi")
    await world.restart()
    await world.fake.wait_for_requests(2)
    assert await world.wait("m1") == "done"


async def test_true_silence_times_out_and_the_message_is_still_answered(clock, world):
    await world.add_model(idle_timeout=20)
    world.fake.script = in_order(silence(), reply("at last"))
    async with hurrying(clock):
        assert await world.ask("hi") == "done"
    assert await world.said() == ["at last"]


async def test_a_stream_that_breaks_inside_arguments_stores_and_runs_nothing(clock, world):
    world.fake.script = in_order(reply("broken " * 99).in_fragments(50).cut(900), reply("whole"))
    async with hurrying(clock):
        await world.ask("hi")
    assert await world.said() == ["whole"]
    assert "broken" not in str(await world.events())


async def test_repeated_call_ids_are_made_unique(world):
    same = raw_call("list_assignments", "{}", id="call_0")
    world.fake.script = in_order(calls(same, same), same, reply("done"))
    await world.ask("hi")
    ids = [each.id for seen in world.fake.requests[-1].messages for each in seen.calls]
    assert len(set(ids)) == len(ids) == 3


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (raw_call("channel_send", '{"text": "unclosed'), "invalid-arguments"),
        (raw_call("channel_send", '["text"]'), "invalid-arguments"),
        (raw_call("channel_send", '{"text":' + "[" * 50_000), "invalid-arguments"),
        (raw_call("channel_send", r'{"text": "\ud800"}'), "invalid-arguments"),
        (call("channel_send", text=" "), "invalid-params"),
        (call("channel_send", text="x" * 100_001), "too-large"),
        (call("report_to_orchestrator", state="completed", summary="x"), "unknown-tool"),
        (call("inspect_assignment", assignment_id="x", report_offset=10**30), "invalid-arguments"),
    ],
    ids=range(8),
)
async def test_a_bad_call_gets_an_error_result_and_a_valid_history(world, bad, code):
    world.fake.script = in_order(bad, reply("sorry"))
    await world.ask("hi")
    assert results(world.fake.requests[1])[0]["code"] == code
    assert await world.said() == ["sorry"]


async def test_nulls_and_quoted_values_from_a_model_are_understood(world):
    world.fake.script = lambda _: call("channel_send", text="null", reply_to=None, end_turn="true")
    await world.ask("hi")
    assert (await world.said(), len(world.fake.requests)) == (["null"], 1)


async def test_end_turn_does_not_hide_a_failed_sibling(world):
    failing = calls(call("stop_assignment", assignment_id="none"), reply("Stopped!"))
    world.fake.script = in_order(failing, reply("It was not there."))
    await world.ask("stop it")
    assert await world.said() == ["Stopped!", "It was not there."]


async def test_a_model_that_repeats_one_call_for_ever_is_stopped_visibly(world):
    await world.call("settings.set", orchestrator_steps=4)
    world.fake.script = lambda request: call("list_assignments")
    assert await world.ask("hi") == "failed"
    assert (len(world.fake.requests), await codes(world)) == (4, ["step-limit"])
    world.fake.script = echo
    assert await world.ask("again") == "done"
    assert await world.states() == ["handled", "handled"]


async def test_a_call_cut_by_the_output_limit_is_not_run(world):
    world.fake.script = lambda request: reply("half").by_length()
    assert await world.ask("hi") == "failed"
    assert (await world.said(), await codes(world)) == ([], ["output-limit"])
    assert len(world.fake.requests) == 3


async def test_the_human_can_stop_a_turn_without_a_model_call(world, model):
    asked = await world.send("hi")
    held = await model.next()
    assert await world.call("bot.stop", bot_id="Ada") == {"was_busy": True}
    await world.wait(asked)
    held.answer(reply("too late"))
    assert await world.call("bot.stop", bot_id="Ada") == {"was_busy": False}
    asked = await world.send("next")
    await model.step(reply("fresh"))
    await world.wait(asked)
    assert (await world.said(), await world.states()) == (["fresh"], ["ignored", "handled"])


async def test_a_turn_that_keeps_bringing_the_host_down_is_given_up(world, model):
    await world.send("hi")
    for _ in range(MAX_RESUMES + 1):
        await model.next()
        await world.restart()
    await world.settle()
    assert (await codes(world), await world.states()) == (["crashed"], ["retryable"])


async def test_a_bot_that_keeps_crashing_is_parked_and_reported_while_others_go_on(
    clock, world, monkeypatch
):
    from harness.orchestration import turns

    ada, begin = (await world.call("bot.get", bot_id="Ada"))["bot_id"], turns.begin

    def buggy(tx, session, *rest):
        assert session.bot_id != ada
        return begin(tx, session, *rest)

    monkeypatch.setattr(turns, "begin", buggy)
    await world.add_bot("Bo")
    await world.send("hi")
    await hurry(clock, lambda: codes(world), ["crashed"])
    assert await world.ask("hello", to="Bo") == "done"
    assert "'parked'" in str(await world.call("host.actors"))
    assert (await codes(world), await world.wait("m1")) == (["crashed"], "paused")
    monkeypatch.undo()
    await world.call("bot.resume", bot_id="Ada")
    assert await world.wait("m1") == "done"


@pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
async def test_reasoning_returns_only_to_the_model_that_made_it(tmp_path, api):
    def thinking(request):
        return calls(reply("ok"), reasoning=f"thought of {request.model} \u2028 é")

    async with open_world(tmp_path, thinking, api=api) as world:
        await world.add_model("other", api=api)
        for name in ("main", "other", "main"):
            await world.call("bot.update", bot_id="Ada", model=name)
            await world.ask("hi")
        _, to_other, back = (request.raw.decode() for request in world.fake.requests)
        assert "thought of" not in to_other
        assert "thought of main \u2028 é" in back and "thought of other" not in back
        await world.call("bot.update", bot_id="Ada", persona="New.")
        assert await world.ask("hi") == "done"


async def test_deepseek_gets_its_reasoning_back_after_a_restart(tmp_path):
    script = in_order(
        calls(call("list_assignments"), reasoning="why"), calls(reply("a"), reasoning="")
    )
    async with open_world(tmp_path, script, deepseek=True) as world:
        await world.ask("one")
        await world.restart()
        assert await world.ask("two") == "done"
        turns = [m for m in world.fake.requests[-1].body["messages"] if m["role"] == "assistant"]
        assert [turn["reasoning_content"] for turn in turns] == ["why", ""]


async def test_a_refused_answer_is_reported_and_can_be_dropped(world):
    world.fake.script = lambda request: say("no").filtered()
    assert await world.ask("hi") == "failed"
    assert await codes(world) == ["model-rejected"]
    (item,) = await world.inbox()
    repair = {"bot_id": "Ada", "source_event_id": item["source_event_id"]}
    assert (await world.call("inbox.repair", **repair, action="drop"))["state"] == "ignored"
    assert (await world.refusal("inbox.repair", **repair, action="retry")).code == "conflict"
