"""What a response carries."""

import openai
import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from gateway.http.chat_api import relaying
from gateway.http.chat_api.appending import Appender
from tests.chat_api.apps import RETRYING, assistant, rest_of
from tests.kit.fake_model import call, calls, in_order, say
from tests.kit.world import Puppet, eventually, is_assignment, reply, report


async def test_text_is_streamed_while_the_model_writes(anyone, world):
    go_on = trio.Event()
    world.fake.script = lambda _: say("Hello there.").in_fragments(5).paused(go_on, after="Hello")
    stream = await anyone.create("hi", stream=True, stream_options={"include_usage": True})
    assert (await anext(stream)).choices[0].delta.role == "assistant"
    assert (await anext(stream)).choices[0].delta.content == "Hello"
    go_on.set()
    *texts, last, usage = [each async for each in stream]
    assert "".join(each.choices[0].delta.content for each in texts) == " there."
    assert last.choices[0].finish_reason == "stop"
    assert usage.choices == [] and usage.usage.completion_tokens > 0
    again = await anyone.create("hi", stream=True, extra_headers=RETRYING)
    assert await rest_of(again) == "Hello there."
    assert len(world.fake.requests) == 1


async def test_two_sends_of_one_step_are_each_streamed_once(human, world):
    first, second, go_on = call("channel_send", text="One."), reply("Two."), trio.Event()
    world.fake.script = lambda _: calls(first, second).in_fragments(4).paused(go_on, after="One.")
    stream = await human.create("count", stream=True)
    await anext(stream)
    go_on.set()
    assert await rest_of(stream) == "One.\n\nTwo."


async def test_a_stream_that_fails_midway_ends_in_an_error(guest, world):
    go_on = trio.Event()
    world.fake.script = lambda _: say("Well, then").filtered().paused(go_on)
    stream = await guest.create("hi", stream=True)
    go_on.set()
    with pytest.raises(openai.APIError, match="could not answer"):
        await rest_of(stream)


@given(
    st.lists(st.tuples(st.text("ab \n", min_size=1).filter(str.strip), st.sets(st.integers(0, 9))))
)
def test_however_drafts_are_cut_or_begun_again_the_stream_has_each_message_once(messages):
    appender, streamed = Appender(), ""
    for text, cuts in messages:
        streamed += "".join(appender.draft(text[:cut]) for cut in cuts)
        streamed += appender.message(text.strip())
    assert streamed == "\n\n".join(text.strip() for text, _ in messages)


async def test_silence_is_an_empty_answer_and_no_answer_is_an_error(anyone, world):
    world.fake.script = lambda _: say("stay_silent").in_fragments(3)
    assert await rest_of(await anyone.create("thanks", stream=True)) == ""
    world.fake.script = lambda _: call("stay_silent")
    assert await anyone.ask("thanks again") == ""
    world.fake.script = lambda _: say("")
    assert (await anyone.failure("hello?")).status_code == 502


async def test_the_answer_includes_what_comes_of_an_assignment(anyone, world):
    start = call("create_assignment", purpose="Count", instructions="Count.")
    has_spoken = trio.Event()
    steps = in_order(start, say("On it."), say("Yes."), say("It is 7."))

    async def script(request):
        if is_assignment(request):
            await has_spoken.wait()
            return report("completed", "7")
        return steps(request)

    world.fake.script = script
    stream = await anyone.create("count", stream=True)
    await eventually(world.states, ["handled"])
    assert await anyone.ask("meanwhile") == "Yes."
    has_spoken.set()
    assert await rest_of(stream) == "On it.\n\nIt is 7."


async def test_an_approval_is_waited_for(human, world, monkeypatch):
    asking = call("shell", command="true", access="unsandboxed")
    world.fake.script = in_order(asking, say("You said no."))
    stream = await human.create("run it", stream=True)
    await anext(stream)
    assert "`botharness allow 1`" in (await anext(stream)).choices[0].delta.reasoning_content
    monkeypatch.setattr(relaying, "WAIT_SECONDS", 0)
    error = await human.failure("run it")
    assert error.status_code == 504 and "`botharness allow 1`" in error.message
    assert error.response.headers["x-should-retry"] == "true"
    await world.call("approval.decide", item_id="1", allow=False)
    assert await rest_of(stream) == "You said no."


async def test_a_question_ends_the_response_and_the_next_message_answers_it(human, world):
    world.fake.script = in_order(call("ask_user_question", question="Which day?"), say("Booked."))
    question = await human.ask("book it")
    assert question.endswith("Which day?")
    assert await human.ask("book it", assistant(question), "Monday") == "Booked."
    assert "answered" in world.fake.requests[-1].last.text
    assert (await world.call("human_inbox.list"))["items"] == []


async def test_what_no_response_has_carried_comes_with_a_tokens_next_answer(guest, world):
    echo, world.fake.script = world.fake.script, Puppet()
    request = await guest.hang_up(world.fake.script, "one", stream=True)
    request.answer(call("bridge_reply", text="Late.", end_turn=True))
    await eventually(world.states, ["handled"])
    world.fake.script = echo
    assert await guest.ask("two") == "Late.\n\nre: two"
    assert await guest.ask("three") == "re: three"
    assert {each["state"] for each in (await world.call("outbox.list"))["intents"]} == {"sent"}


async def test_the_answer_to_an_earlier_message_is_not_taken_for_its_own(human, world):
    world.fake.script = model = Puppet()
    await world.send("in the web client")
    earlier = await model.next()

    async def play():
        await eventually(lambda: world.states(), ["observed", "pending"])
        earlier.answer(say("For the web."))
        await model.step(say("For the app."))

    await world.call("attention.set", bot_id="Ada", source_class="human-dm", delivery="turn")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(play)
        assert await rest_of(await human.create("hi", stream=True)) == "For the app."


async def test_a_bot_that_cannot_answer_now_says_so_at_once(human, guest, world):
    await world.call("settings.set", guest_turns=1)
    await guest.ask("one")
    error = await guest.failure("two")
    assert (error.status_code, error.code) == (429, "rate_limit_exceeded")
    assert int(error.response.headers["retry-after"]) > 60
    await world.call("bot.update", bot_id="Ada", daily_tokens=10_000)
    await world.call("settings.set", guest_percent=1)
    assert (await guest.failure("three")).code == "insufficient_quota"
    await world.call("bot.pause", bot_id="Ada")
    errors = [await app.failure("four") for app in (human, guest)]
    assert [each.body["message"] for each in errors] == [
        "Ada is paused, because you paused it.",
        "Ada is paused.",
    ]
    assert len(await world.inbox()) == 2


async def test_the_demo_model_answers_a_guest(guest, world):
    await world.add_model(api="demo")
    assert (await guest.ask("What can you do?")).endswith("Your message has 4 words.")
