from pathlib import Path

from tests.kit.fake_model import call, calls, http_error, say
from tests.kit.waiting import pass_time
from tests.kit.world import eventually, is_assignment, items, reply, report, results

NONE_LISTED = {"assignments": [], "cursor": None}


def abouts(request, field):
    return [item["about"].get(field) for item in items(request.last)]


async def test_a_message_becomes_an_assignment_a_report_and_a_reply(world, model):
    asked = await world.send("How many sheep?")
    create = call("create_assignment", purpose="Count", instructions="Count the sheep.")
    await model.step(calls(create, reply("On it.")))
    work = await model.next_assignment()
    assert work.last.text.endswith('Its purpose:\n"Count"\n\nCount the sheep.')
    assert "channel_send" not in work.tool_names
    work.answer(report("completed", "Seven."))
    woken = await model.step(reply("There are seven."))
    told, settled = items(woken.last)
    assert (told["from"], told["text"], told["about"]["state"]) == (
        "assignment",
        "Seven.",
        "completed",
    )
    assert (settled["from"], settled["about"]["report_id"]) == ("host", told["id"])
    assert await world.wait(asked) == "done"
    assert await world.said() == ["On it.", "There are seven."]
    assert (len(world.fake.requests), await world.states()) == (3, ["handled"] * 3)
    detail = await world.call("assignment.inspect", assignment_id=told["about"]["assignment_id"])
    assert (detail["assignment"]["activity"], detail["assignment"]["last_run"]) == (
        "idle",
        "completed",
    )
    assert Path(detail["folder"]).is_dir()  # noqa: ASYNC240


async def test_progress_wakes_nobody_and_is_folded_into_the_next_report(world, model, start):
    _, work = await start()
    for step in range(3):
        work.answer(report("progress", f"step {step}"))
        work = await model.next_assignment()
    assert (await world.states())[1:] == ["pending"] * 3
    work.answer(report("completed", "Done."))
    told, _ = items((await model.next()).last)
    assert (told["text"], told["earlier_updates"]) == ("Done.", 3)


async def test_progress_that_answers_a_request_does_wake(model, start, use):
    assignment_id, work = await start()
    await use("send_assignment_request", assignment_id=assignment_id, text="How far?")
    work.answer(report("progress", "early"))
    assert items((await model.next_assignment()).last) == [{"instructions": "How far?"}]
    assert items((await model.next()).last)[0]["text"] == "early"


async def test_final_text_is_a_completed_report_with_no_further_call(world, model, start, row):
    assignment_id, work = await start()
    work.answer(say("I counted seven.\n"))
    told = items((await model.step(reply("ok"))).last)[0]
    assert (told["about"]["state"], told["text"]) == ("completed", "I counted seven.")
    await world.settle()
    assert sum(map(is_assignment, world.fake.requests)) == 1
    assert (await row(assignment_id))["latest_report"]["state"] == "completed"


async def test_final_text_is_reported_although_a_request_came_meanwhile(model, start, use):
    assignment_id, work = await start()
    await use("send_assignment_request", assignment_id=assignment_id, text="And the goats.")
    work.answer(say("Seven sheep."))
    assert items((await model.next()).last)[0]["text"] == "Seven sheep."
    assert items((await model.next_assignment()).last) == [{"instructions": "And the goats."}]


async def test_text_after_a_question_leaves_it_open(world, model, start, row):
    assignment_id, work = await start()
    world.fake.script = lambda request: say("I will wait." * is_assignment(request))
    work.answer(report("progress", "Which flock?", expects_reply=True))
    await eventually(lambda: activity(row, assignment_id), "idle")
    assert (await row(assignment_id))["latest_report"]["state"] == "progress"


async def activity(row, assignment_id):
    return (await row(assignment_id))["activity"]


async def test_a_remark_before_a_call_is_no_report(model, start):
    _, work = await start()
    work.answer(calls(call("glob", pattern="*"), text="Let me look."))
    (await model.next_assignment()).answer(say(""))
    (notice,) = items((await model.next()).last)
    assert (notice["about"]["event"], notice["text"]) == ("ended-without-report", "Let me look.")


async def test_an_answer_that_was_cut_off_is_passed_on_as_last_words(model, start, use):
    assignment_id, work = await start()
    work.answer(say("I counted seven. " * 500).by_length())
    (notice,) = items((await model.step(reply("ok"))).last)
    assert (notice["from"], notice["about"]["event"]) == ("host", "ended-without-report")
    assert notice["text"].startswith("I counted seven.")
    page = await use("inspect_assignment", assignment_id=assignment_id, report_offset=8000)
    assert (len(page["text"]), page["next_offset"]) == (500, None)


async def test_a_long_report_is_spilled_and_can_be_read_in_pages(world, model, start, use):
    assignment_id, work = await start()
    text = "".join(f"第{number}行。" for number in range(2000))
    work.answer(report("completed", text))
    told, _ = items((await model.step(reply("ok"))).last)
    assert text.startswith(told["text"]) and len(told["text"].encode()) <= 2048
    assert told["about"]["full_characters"] == len(text)
    read, offset = "", 0
    while offset is not None:
        page = await use("inspect_assignment", assignment_id=assignment_id, report_offset=offset)
        read, offset = read + page["text"], page["next_offset"]
    assert read == text
    assert (await world.call("assignment.inspect", assignment_id=assignment_id))[
        "full_report"
    ] == text


async def test_one_finishing_and_one_failing_reach_a_busy_bot_once_each(world, model, start):
    (_, first), (bad, second) = await start("good"), await start("bad")
    await world.send("Busy?")
    busy = await model.next()
    first.answer(report("completed", "Fine."))
    world.fake.script = lambda r: http_error(400, "Malformed.") if is_assignment(r) else model(r)
    second.answer(http_error(400, "Malformed."))
    await eventually(lambda: world.call("assignment.list", activity="running"), NONE_LISTED)
    busy.answer(call("list_assignments"))
    assert (await model.step(reply("Yes."))).last.role == "tool"
    woken = await model.step(reply("One each."))
    assert sorted(filter(None, abouts(woken, "event"))) == ["failed", "finished"]
    assert abouts(woken, "state").count("completed") == 1
    await world.settle()
    assert set(await world.states()) == {"handled"}
    (notice,) = await world.notices()
    assert notice["notice"] == {"code": "model-rejected", "session_id": bad, "status": 400}


async def test_an_ask_is_cleared_only_by_its_own_answer(model, start, use, row):
    assignment_id, work = await start()
    work.answer(report("blocked", "Which field?"))
    (ask,) = items((await model.step(reply("Which field?"))).last)
    assert ask["about"]["expects_reply"] and (await row(assignment_id))["open_ask"] == ask["id"]
    answer = {"assignment_id": assignment_id, "text": "North.", "answer_to": ask["id"]}
    assert (await use("send_assignment_request", **answer))["activity"] == "running"
    resumed = await model.next_assignment()
    assert resumed.extends(work) and "open_ask" not in await row(assignment_id)
    resumed.answer(report("waiting-human", "May I open the gate?"))
    (newer,) = items((await model.step(reply("May it?"))).last)
    assert (await use("send_assignment_request", **answer))["code"] == "ask-closed"
    assert (await row(assignment_id))["open_ask"] == newer["id"]


async def test_waiting_returns_the_report_and_spends_no_second_wake(world, model, start):
    assignment_id, work = await start()
    asked = await world.send("Well?")
    await model.step(call("wait_for_assignment", assignment_id=assignment_id))
    work.answer(report("completed", "Seven."))
    (waited,) = results(await model.step(reply("Seven.")))
    assert (waited["status"], waited["items"][0]["text"]) == ("reported", "Seven.")
    await world.wait(asked)
    await world.settle()
    assert set(await world.states()) == {"handled"}


async def test_a_dm_ends_a_wait_and_the_report_comes_through_the_inbox(world, model, start):
    assignment_id, work = await start()
    await world.call("activity.subscribe")
    await world.send("Well?")
    await model.step(call("wait_for_assignment", assignment_id=assignment_id, timeout_seconds=120))
    await world.rpc.until(lambda: "wait_for_assignment" in str(world.rpc.frames[-1]))
    await world.send("Something else.")
    steered = await model.step(reply("Sure."))
    assert '"pending"' in steered.messages[-2].text
    assert items(steered.last)[0]["text"] == "Something else."
    work.answer(report("completed", "Seven."))
    assert items((await model.next()).last)[0]["text"] == "Seven."


async def test_a_wait_times_out(clock, world, model, start):
    assignment_id, _ = await start()
    await world.send("Well?")
    await model.step(call("wait_for_assignment", assignment_id=assignment_id, timeout_seconds=9))
    await pass_time(clock, 9)
    assert results(await model.next()) == [{"status": "pending", "activity": "running"}]


async def test_a_restart_reports_an_assignment_interrupted_once_and_resumes_it_on_request(
    world, model, start, use, row
):
    assignment_id, work = await start(continuity_key="sheep")
    await world.restart()
    assert abouts(await model.step(reply("It was interrupted.")), "event") == ["interrupted"]
    await world.settle()
    calls_so_far = len(world.fake.requests)
    await world.restart()
    await world.settle()
    assert len(world.fake.requests) == calls_so_far
    assert (await row(assignment_id))["last_run"] == "interrupted"
    await use("send_assignment_request", assignment_id=assignment_id, text="Go on.")
    assert (await model.next_assignment()).extends(work)


async def test_an_assignment_outlives_its_orchestrator_and_reports_to_the_next(world, model, start):
    _, work = await start()
    await world.call("bot.reset", bot_id="Ada")
    work.answer(report("completed", "Seven."))
    (harvest,) = (await model.next()).messages
    assert items(harvest)[0]["about"]["purpose"] == "Count sheep"
