"""What is taken from a request, and how often."""

import base64
import io

import trio
from PIL import Image

from gateway.http.chat_api import lines
from harness.chat_api import asking
from tests.chat_api.apps import RETRYING, assistant, new_token, open_app, user
from tests.kit.fake_model import in_order, say
from tests.kit.waiting import quiet
from tests.kit.world import Puppet, eventually


async def test_only_what_is_new_reaches_the_bot(anyone, world):
    system = {"role": "system", "content": "You are a pirate."}
    tools = [{"type": "function", "function": {"name": "clients_own", "parameters": {}}}]
    history = [system, "old", assistant("older"), "one"]
    first = await anyone.create(*history, tools=tools, temperature=0.2, max_tokens=5)
    assert (first.choices[0].message.content, first.model) == ("re: one", "Ada")
    assert first.choices[0].finish_reason == "stop"
    assert first.usage.total_tokens == first.usage.prompt_tokens + first.usage.completion_tokens > 0
    history += [assistant("re: one"), "one"]
    assert await anyone.ask(*history) == "re: one"
    assert await anyone.ask(*history[:-1], "edited") == "re: edited"
    assert await anyone.ask(*history[:-1], "edited", "more") == "re: more"
    assert len(world.fake.requests) == 4
    seen = str(world.fake.requests[-1].messages) + str(world.fake.requests[-1].tool_names)
    assert not any(word in seen for word in ("pirate", "older", "clients_own"))


async def test_the_gateway_token_is_the_human_in_the_dm(human, world):
    parts = [{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {"url": "h://b"}}]
    await human.ask("first", user(parts), user="somebody", model="ada")
    said = [(each["author"]["kind"], each["text"]) for each in await world.timeline()]
    assert said[0] == ("human", "first\n\na\n\nh://b")
    assert [kind for kind, _ in said] == ["human", "bot"]


async def test_a_retry_is_answered_once_and_the_same_words_later_are_new(anyone, world):
    calls = world.fake.requests
    first = await anyone.create("hi")
    await world.restart()
    assert await anyone.create("hi") == first
    world.set_clock(asking.REPEAT_SECONDS)
    assert await anyone.create("hi", extra_headers=RETRYING) == first
    assert len(calls) == 1
    assert (await anyone.create("hi")).id != first.id
    await anyone.ask("other")
    await anyone.ask("hi")
    assert len(calls) == 4

    for key in "abab":
        assert await anyone.ask("hi", extra_headers={"Idempotency-Key": key}) == "re: hi"
    assert len(calls) == 6
    assert (await anyone.failure("no", extra_headers={"Idempotency-Key": "a"})).status_code == 400


async def test_a_retry_after_a_hang_up_and_a_crash_gets_its_own_answer(anyone, world):
    world.fake.script = model = Puppet()
    await anyone.hang_up(model, "slow")
    await world.runtime.database.durable()
    await world.restart()
    await model.step(say("At last."))
    await eventually(world.states, ["handled"])
    message_id = await world.send("meanwhile, in the web client")
    await model.step(say("Not for the app."))
    await world.wait(message_id)
    world.set_clock(asking.REPEAT_SECONDS * 2)
    assert await anyone.ask("slow") == "At last."
    assert len(await world.inbox()) == 2


async def test_a_client_without_history_can_say_yes_twice(anyone, world):
    world.fake.script = in_order(*map(say, ["The logs too?", "Done.", "Nothing is left.", "Hi."]))
    assert await anyone.ask("yes") == "The logs too?"
    world.set_clock(asking.REPLYING_SECONDS)
    assert await anyone.ask("yes") == "Done."
    world.set_clock(asking.READING_SECONDS)
    assert await anyone.ask("yes") == "Nothing is left."
    history = ["yes", assistant("Done."), "hi"]
    assert await anyone.ask(*history) == "Hi."
    world.set_clock(asking.READING_SECONDS)
    assert await anyone.ask(*history) == "Hi."


async def test_requests_at_once_each_get_their_own_answer_and_twins_share_one(anyone, world):
    echo, go_on, texts = world.fake.script, trio.Event(), ["a", "b", "c", "b", "a"]
    world.fake.script = lambda request: echo(request).paused(go_on)

    async def ask(text):
        assert await anyone.ask(text) == f"re: {text}"

    async with trio.open_nursery() as nursery:
        for text in texts:
            nursery.start_soon(ask, text)
        await quiet()
        go_on.set()
    assert len(await world.inbox()) == 3


async def test_all_who_share_the_humans_session_wait_in_one_line(human, world):
    echo, go_on = world.fake.script, trio.Event()
    world.fake.script = lambda request: echo(request).paused(go_on)

    async def ask(app, name):
        assert await app.ask(name, user=name) == f"re: {name}"

    token = await new_token(world, access="home")
    async with open_app(world, token) as family, trio.open_nursery() as nursery:
        for app, name in (family, "sam"), (family, "kim"), (human, "me"):
            nursery.start_soon(ask, app, name)
        await quiet()
        go_on.set()


async def test_a_request_does_not_wait_long_behind_another(guest, world, monkeypatch):
    monkeypatch.setattr(lines, "PATIENCE_SECONDS", 0)
    world.fake.script = model = Puppet()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(guest.ask, "a long job")
        await model.next()
        nursery.start_soon(guest.ask, "stop")
        await eventually(world.states, ["observed", "pending"])
        nursery.cancel_scope.cancel()


async def test_a_failed_turn_is_an_error_and_its_retry_tries_it_again(human, guest, world):
    told = []
    for app in (human, guest):
        world.fake.script = lambda _: say("").filtered()
        error = await app.failure("hi", stream=True)
        assert (error.status_code, error.code, error.type) == (502, "turn_failed", "server_error")
        assert error.response.headers["x-should-retry"] == "false"
        told.append(error.body["message"])
    assert told[0].startswith("Ada could not finish") and told[1] == "Ada could not answer."
    world.fake.script = lambda _: say("Back.")
    assert [await human.ask("hi"), await guest.ask("hi")] == ["Back."] * 2
    assert len(await world.inbox()) == 2


async def test_open_webuis_chores_reach_no_bot(human, world):
    history = "### Chat History:\n<chat_history>\nUSER: hi\n</chat_history>"
    assert await human.ask(f"### Task:\nGenerate a title.\n{history}") == '{"title": ""}'
    assert await world.timeline() == []
    await human.ask("### Task:\nRespond to the query.\n<context>\nA page.\n</context>\nhi")
    assert len(world.fake.requests) == 1


async def test_a_picture_is_shown_and_stored_once(anyone, world):
    await world.add_model(images=True)
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "PNG")
    url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    asked = user([{"type": "image_url", "image_url": {"url": url}}])
    world.fake.script = lambda request: say(f"{len(request.last.images)} seen")
    assert [await anyone.ask(asked), await anyone.ask(asked, extra_headers=RETRYING)] == [
        "1 seen"
    ] * 2
    assert await anyone.ask(asked, assistant("1 seen"), "and now?") == "0 seen"
    assert len(list(world.home.attachments.iterdir())) == 1
