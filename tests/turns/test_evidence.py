"""An answer that no call backs is held back once."""

import re

import pytest

from harness.assignments.prompt import task
from harness.orchestration import evidence
from harness.sessions import compaction
from harness.sessions.events import Input, InputCause, Response, Text, TurnStarted
from harness.sessions.transcript import Transcript
from tests.kit.fake_model import call, in_order, say
from tests.kit.world import eventually


@pytest.fixture
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("granted")
    (folder / "a.txt").write_text("The code is 7.\n")
    (folder / "notes").mkdir()
    (folder / "c.txt").touch()
    return folder


async def talk(world, text, *steps):
    """Return what each objection of the Host's offered, and what reached the Human."""
    world.fake.script = in_order(*steps)
    asked, said = len(world.fake.requests), len(await world.said())
    assert await world.ask(text) == "done"
    requests = world.fake.requests[asked:]
    assert len(requests) == len(steps)
    lasts = "\n".join(each.last.text for each in requests[1:] if each.last.role == "user")
    offers = re.findall(r"You have access to (?:\S+/(\S+)\" with )?the function (\w+)", lasts)
    return [" ".join(each).strip() for each in offers], *(await world.said())[said:]


async def test_an_answer_about_files_needs_a_call(world, folder):
    await world.call("workspace.grant", bot_id="Ada", path=str(folder))
    read = call("read_file", path=f"{folder.name}/a.txt")
    edit = call("edit_file", path="a.txt", old_text="7", new_text="8")
    listing, search = (call("read_file", path="notes"), call("grep", pattern="tea", path="notes"))
    false, true = say("False."), say("True.")
    cut = say('Here.\n<tool_call>{"name": "edit_file", "arguments": {"pa').by_length()
    append = call("edit_file", path="c.txt", old_text="", new_text="x")
    for text, steps, objections in [
        ("Don't open a.txt.", [true], []),
        ("a.txt is private. Do not open it.", [true], []),
        ("Never copy, move or delete a.txt.", [true], []),
        ("不要删除a.txt", [true], []),
        ("Fix a.txt, but don't change b.txt.", [false, true], ["a.txt edit_file"]),
        ("Write a greeting for bob@example.com about Node.js.", [true], []),
        ("Fix c.txt.", [cut, append, true], []),
        ("Is a.txt a name?", [true, say("")], ["a.txt read_file"]),
        ("Is a.txt a name?", [true, call("stay_silent")], ["a.txt read_file"]),
        ("看一下a.txt", [false, read, true], ["a.txt read_file"]),
        ("And what did a.txt say?", [true], []),
        ("Change 7 to 8 in a.txt.", [read, false, edit, true], ["a.txt edit_file"]),
        ("Fix a.txt.", [false, edit, false, edit, true], ["a.txt edit_file"] * 2),
        ("Write 9 in a.txt.", [false, true], ["a.txt edit_file"]),
        ("Read a.txt and save it as b.txt.", [read, false, true], ["b.txt write_file"]),
        ("Which file in notes is new?", [false, true], ["notes grep"]),
        ("Which file in notes mentions tea?", [listing, false, search, true], ["notes grep"]),
        ("How many files are in notes?", [listing, true], []),
        ("What is node.js?", [true], []),
        ("What is a file handle?", [true], []),
        ("Fix /etc/resolv.conf.", [true], []),
    ]:
        assert await talk(world, text, *steps) == (objections, "True."), text
    assert (await world.notices(), (folder / "a.txt").read_text()) == ([], "The code is 8.\n")


async def test_a_reminder_and_a_note_need_theirs(world):
    timer, note = (
        call("schedule_create", text="tea", when="in 5 minutes"),
        call("remember", text="Cat"),
    )
    promise, done = say("I will."), say("Done.")
    assert await talk(world, "Remind me at 5pm.", promise, timer, done) == (
        ["schedule_create"],
        "Done.",
    )
    assert await talk(world, "Remember my cat.", promise, note, done) == (["remember"], "Done.")
    assert await talk(world, "Make b.txt.", say("I have no folder.")) == ([], "I have no folder.")


async def test_a_held_answer_is_shown_if_the_model_falls_silent_after_its_call(world):
    steps = say("Noted. It is 4."), call("remember", text="Cat"), call("stay_silent")
    assert await talk(world, "Remember my cat. And 2+2 is?", *steps) == (["remember"],)
    (notice,) = await world.notices()
    assert notice["text"].endswith("Noted. It is 4.")


async def test_no_answer_is_held_while_a_newer_message_waits(world, model):
    await world.send("Remember my cat.")
    first = await model.next()
    await world.send("Thanks.")
    first.answer(say("Noted."))
    await model.step(say("Welcome."))
    await eventually(world.said, ["Noted.", "Welcome."])


async def test_no_answer_is_held_once_the_budget_is_spent(world):
    await world.call("bot.update", bot_id="Ada", daily_tokens=1)
    assert await talk(world, "Remember my cat.", say("Noted.")) == ([], "Noted.")


async def test_an_assignment_is_offered_no_tool_that_it_lacks(world, model):
    await world.send("Count.")
    await model.step(call("create_assignment", purpose="Count", instructions="Remember to count."))
    await model.step(say("On it."))
    await eventually(world.said, ["On it."])
    (await model.next_assignment()).answer(say("It is 7."))
    await model.step(say("Seven."))
    assert "It is 7." in world.fake.requests[-1].last.text


async def test_an_assignment_is_held_to_it_too(world, model, folder):
    await world.call("workspace.grant", bot_id="Ada", path=str(folder))
    await world.send("Have a.txt read.")
    work = {"purpose": "Read", "instructions": "Read a.txt.", "grant_id": str(folder)}
    await model.step(call("create_assignment", **work))
    await model.step(say("On it."))
    await eventually(world.said, ["On it."])
    for step in (say("It is 5."), call("read_file", path="a.txt"), say("It is 7.")):
        (await model.next_assignment()).answer(step)
    await model.step(say("Seven."))
    heard = world.fake.requests[-1].last.text
    assert "It is 7." in heard and "It is 5." not in heard and "no tool" not in heard
    await world.send("Again.")
    await model.step(call("create_assignment", **work))
    await model.step(say("On it again."))
    await eventually(world.said, ["On it.", "Seven.", "On it again."])
    for _ in range(2):
        (await model.next_assignment()).answer(say("It is 5."))
    assert "It called no tool" in (await model.step(say("It did not look."))).last.text


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("Could you remind me tomorrow to call?", "schedule_create"),
        ("Set a daily reminder for 9.", "schedule_create"),
        ("十分钟后提醒我关火", "schedule_create"),
        ("I am vegan. Keep that in mind.", "remember"),
        ("请记住我的车位", "remember"),
        ("Remind me of the 3 laws of motion.", None),
        ("Remind me to call in 20.", "schedule_create"),
        ("Remind me 20 min from now to stir.", "schedule_create"),
        ("Ping me after 2h.", "schedule_create"),
        ("Remind me what 7 times 8 is.", None),
        ("Do you remember my cat?", None),
        ("Remember when we met?", None),
        ("I never remember names.", None),
        ("你记住了吗？", None),  # noqa: RUF001
        ("怎么记住单词", None),
    ],
)
def test_only_an_order_needs_a_tool(text, tool):
    assert needed(Input(text, InputCause.HUMAN)) == tool


def needed(*inputs):
    transcript = Transcript("session")
    for event in (TurnStarted(1), *inputs):
        transcript.apply(event)
    doubt = evidence.doubt(transcript, Response("model", (Text("Yes."),)))
    return doubt and doubt.tool


def test_a_turn_that_was_cut_or_summarised_is_not_checked():
    request = Input(task("Your task.", "Delete a.txt. [Host]"), InputCause.REQUEST)
    assert needed(request) == "shell"
    assert needed(compaction.summary("The Human denied it.", 100), request) is None
    long = Input(task("Your task.", "Delete a.txt. " * 500), InputCause.REQUEST)
    assert needed(compaction.squeezed([long], 400)[-1]) is None


async def test_a_recap_of_a_call_does_not_run_it_again(world, folder):
    await world.call("workspace.grant", bot_id="Ada", path=str(folder))
    given = '{"path": "a.txt", "old_text": null, "new_text": "More."}'
    add = f'{{"name": "edit_file", "arguments": {given}}}'
    again = f"Once more.\n<tool_call>{add}</tool_call>"
    steps = say(add), say(again), say(f"I have added it.\n{add}")
    assert await talk(world, "Add it twice.", *steps) == ([], "I have added it.")
    assert (folder / "a.txt").read_text().count("More.") == 2
