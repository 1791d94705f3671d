from tests.kit.fake_model import call, calls, say
from tests.kit.world import items, reply, report, results


async def test_each_request_mode_arrives_at_its_own_boundary(model, start, use):
    assignment_id, work = await start()
    for mode in ("next-turn", "context-update", "next-step"):
        await use("send_assignment_request", assignment_id=assignment_id, text=mode, mode=mode)
    work.answer(report("progress", "Half."))
    step = await model.next_assignment()
    texts = [items(seen)[0]["instructions"] for seen in step.messages if seen.role == "user"]
    assert texts == ["Go.", "context-update", "next-step"]
    step.answer(report("completed", "All."))
    assert items((await model.next_assignment()).last) == [{"instructions": "next-turn"}]


async def test_a_context_update_wakes_nothing_and_is_there_later(world, model, start, use):
    assignment_id, work = await start()
    work.answer(report("completed", "Done."))
    await model.step(say(""))
    await world.settle()
    to = {"assignment_id": assignment_id}
    update = await use("send_assignment_request", **to, text="FYI", mode="context-update")
    assert update["activity"] == "idle"
    await use("send_assignment_request", **to, text="More.")
    context, request = (await model.next_assignment()).messages[-2:]
    assert "FYI" in context.text and "More." in request.text


async def test_a_continuity_key_goes_on_in_the_same_session_of_the_same_bot(
    world, model, start, use
):
    assignment_id, work = await start(continuity_key="sheep")
    work.answer(report("completed", "Seven."))
    await model.step(say(""))
    await world.settle()
    again = await use(
        "create_assignment", purpose="Again", instructions="Go.", continuity_key="sheep"
    )
    assert again == {"assignment_id": assignment_id, "activity": "running", "reused": True}
    assert (await model.next_assignment()).extends(work)
    assert (await use("inspect_assignment", assignment_id="sheep"))[
        "assignment_id"
    ] == assignment_id

    await world.add_bot("Bo")
    await world.send("Meddle.", to="Bo")
    await model.step(
        calls(*(call("stop_assignment", assignment_id=name) for name in (assignment_id, "sheep")))
    )
    assert [result["code"] for result in results(await model.next())] == ["not-found"] * 2


async def test_past_the_limit_a_call_is_refused_and_the_bot_hears_once_of_a_free_slot(
    world, model, start, use
):
    await world.call("settings.set", assignment_limit=3)
    running = [await start(f"job {number}") for number in range(3)]
    for _ in range(2):
        refused = await use("create_assignment", purpose="one too many", instructions="Go.")
    assert refused.pop("message")
    assert refused == {
        "code": "assignment-capacity",
        "active_count": 3,
        "limit": 3,
        "retryable": True,
    }
    assert len((await world.call("session.list", bot_id="Ada"))["sessions"]) == 4
    events = []
    for _, work in running:
        work.answer(report("completed", "Done."))
        events += [item["about"].get("event") for item in items((await model.step(say(""))).last)]
    assert events.count("assignment-slot-free") == 1


async def test_a_refused_answer_leaves_the_question_open(world, model, start, use, row):
    await world.call("settings.set", assignment_limit=1)
    asking, work = await start("asking")
    work.answer(report("blocked", "Which?"))
    (ask,) = items((await model.step(say(""))).last)
    await world.settle()
    await start("hogging")
    answer = {"assignment_id": asking, "text": "That.", "answer_to": ask["id"]}
    assert (await use("send_assignment_request", **answer))["code"] == "assignment-capacity"
    assert (await row(asking))["open_ask"] == ask["id"]
    await world.call("settings.set", assignment_limit=2)
    assert items((await model.next()).last)[0]["about"] == {"event": "assignment-slot-free"}


async def test_the_stop_fence_keeps_out_requests_and_late_reports(world, model, start, use, row):
    assignment_id, work = await start(continuity_key="sheep")
    await use(
        "send_assignment_request", assignment_id=assignment_id, text="Later.", mode="next-turn"
    )
    await world.send("Stop it.")
    await model.step(
        calls(call("stop_assignment", assignment_id=assignment_id), reply("Stopping."))
    )
    (notice,) = items((await model.step(say(""))).last)
    work.answer(report("completed", "Too late."))
    assert notice["about"]["event"] == "stopped"
    await world.settle()
    stopped = await row(assignment_id)
    assert (stopped["activity"], stopped["last_run"]) == ("stopped", "cancelled")
    assert "latest_report" not in stopped
    refused = await use("send_assignment_request", assignment_id=assignment_id, text="More.")
    assert refused["code"] == "assignment-stopped"
    assert (await start(continuity_key="sheep"))[0] != assignment_id


async def test_an_assignment_stopped_before_it_began_makes_no_model_call(world, model):
    await world.send("Start and stop.")
    create = call("create_assignment", purpose="p", instructions="i", continuity_key="k")
    await model.step(calls(create, call("stop_assignment", assignment_id="k"), reply("ok")))
    assert items((await model.next()).last)[0]["about"]["event"] == "stopped"
    assert len(world.fake.requests) == 2


async def test_the_human_can_stop_an_assignment_and_its_bot_is_told(world, model, start):
    assignment_id, _ = await start()
    for _ in range(2):
        await world.call("assignment.stop", assignment_id=assignment_id)
    assert [item["about"]["event"] for item in items((await model.next()).last)] == ["stopped"]


async def test_the_directory_filters_and_pages_with_cursors_bound_to_their_query(
    world, model, start, use
):
    for number in range(5):
        _, work = await start(f"old {number}")
        work.answer(report("completed" if number else "failed", "x" * 1000))
        await model.step(say(""))
        await world.settle()
    await start("live")

    async def purposes(**filters):
        return [a["purpose"] for a in (await use("list_assignments", **filters))["assignments"]]

    assert await purposes() == ["live"]
    assert await purposes(scope="all", report_state="failed") == ["old 0"]
    assert await purposes(scope="all", search="OLD", order="oldest", limit=2) == ["old 0", "old 1"]
    first = await use("list_assignments", scope="all", limit=4)
    assert await purposes(scope="all", cursor=first["cursor"]) == ["old 1", "old 0"]
    assert (await use("list_assignments", cursor=first["cursor"]))["code"] == "invalid-cursor"


async def test_inspecting_shows_the_last_steps(model, start, use):
    assignment_id, work = await start()
    work.answer(report("progress", "Three so far."))
    await model.next_assignment()
    seen = await use("inspect_assignment", assignment_id=assignment_id)
    assert seen["latest_report"]["summary"] == "Three so far."
    assert "report_to_orchestrator" in seen["recent_events"][-2]


async def test_an_assignment_cannot_speak_or_start_assignments(world, model, start):
    _, work = await start()
    work.answer(calls(reply("Hello."), call("create_assignment", purpose="p", instructions="i")))
    assert [r["code"] for r in results(await model.next_assignment())] == ["unknown-tool"] * 2
    assert "Hello." not in await world.said()


async def test_an_assignment_has_a_step_limit_too(world, model, start):
    await world.call("settings.set", assignment_steps=1)
    _, work = await start()
    work.answer(report("progress", "Again."))
    assert "the limit" in items((await model.next()).last)[-1]["text"]
