import trio

from gateway.methods import channels
from tests.gateway.history import through
from tests.gateway.wire import open_wire, request


def sending(number):
    return request("channel.send", number, channel_id="Ada", message_id=f"m{number}", text="hi")


async def test_pipelined_commands_commit_and_are_answered_in_order(world, model):
    async with open_wire(world.endpoint) as wire:
        await wire.send(*map(sending, through(300)))
        answers = [await wire.receive() for _ in range(300)]
    assert [answer["id"] for answer in answers] == through(300)
    assert [answer["result"]["revision"] for answer in answers] == through(300)


async def test_a_pipelined_command_that_fails_takes_no_other_with_it(world, model):
    lost = request("channel.send", 3, channel_id="nowhere", message_id="m", text="hi")
    async with open_wire(world.endpoint) as wire:
        await wire.send(sending(1), sending(2), lost, sending(4), sending(1))
        answers = [await wire.receive() for _ in range(5)]
    assert answers.pop(2)["error"]["data"]["code"] == "not-found"
    assert [answer["result"]["revision"] for answer in answers] == [1, 2, 3, 1]


async def test_a_result_that_cannot_be_encoded_fails_only_its_own_request(world, monkeypatch):
    monkeypatch.setattr(channels.methods["channel.mark_read"], "function", lambda tx, **_: object())
    broken = request("channel.mark_read", 2, channel_id="Ada", revision=1)
    async with open_wire(world.endpoint) as wire:
        await wire.send(sending(1), broken, sending(3))
        answers = [await wire.receive() for _ in range(3)]
    assert answers.pop(1)["error"]["data"]["code"] == "internal-error"
    assert [answer["result"]["message_id"] for answer in answers] == ["m1", "m3"]


async def test_commands_that_share_a_commit_each_have_their_own_time(world):
    async with open_wire(world.endpoint) as wire:
        await wire.send(*(request("bot.create", name=f"Bo{n}", model="main") for n in range(8)))
        made = [(await wire.receive())["result"]["bot_id"] for _ in range(8)]
    times = [(await world.call("bot.get", bot_id=each))["created_at"] for each in made]
    assert times == sorted(set(times))


async def test_a_pipelined_request_sees_the_writes_before_it_and_none_after(world, model):
    async with open_wire(world.endpoint) as wire:
        await wire.send(
            request("model.add", name="new", api="openai", base_url=world.fake.base_url, model="m"),
            request("bot.create", name="Bo", model="new"),
            request("channel.send", channel_id="Bo", message_id="before", text="hi"),
            request("channel.timeline", channel_id="Bo"),
            request("channel.send", channel_id="Bo", message_id="after", text="hi"),
        )
        results = [(await wire.receive())["result"] for _ in range(5)]
    assert [message["message_id"] for message in results[3]["messages"]] == ["before"]


async def test_a_waiting_call_does_not_hold_up_later_requests(world, model):
    message_id = await world.send("hi")
    waiting = await world.rpc.begin("channel.wait", channel_id="Ada", message_id=message_id)
    await model.next()
    assert await world.call("bot.stop", bot_id="Ada") == {"was_busy": True}
    assert (await world.rpc.result(waiting))["progress"] != "working"


async def test_a_repeat_returns_the_first_result_and_wakes_nobody(world):
    params = {"channel_id": "Ada", "message_id": "once", "text": "hi"}
    results = []

    async def send():
        async with world.connect() as rpc:
            results.append(await rpc.call("channel.send", **params))

    async with trio.open_nursery() as nursery:
        for _ in range(5):
            nursery.start_soon(send)
    await world.wait("once")
    await world.restart()
    await send()
    await world.settle()
    assert results == [{"message_id": "once", "revision": 1}] * 6
    assert [message["text"] for message in await world.timeline()] == ["hi", "re: hi"]
    assert len(world.fake.requests) == 1


async def test_the_same_id_with_other_content_is_a_conflict(world):
    first = await world.send("hi")
    await world.wait(first)
    before = await world.timeline()
    same = {"channel_id": "Ada", "message_id": first, "text": "hi"}
    bots_own = {"message_id": before[1]["message_id"], "text": before[1]["text"]}
    for change in ({"text": "hi "}, {"reply_to": first}, {"mention_bot_ids": ["Ada"]}, bots_own):
        assert (await world.refusal("channel.send", **same | change)).code == "conflict"
    assert await world.timeline() == before


async def test_message_ids_belong_to_their_channel(world, model):
    await world.add_bot("Bo")
    for bot in ("Ada", "Bo"):
        sent = await world.call("channel.send", channel_id=bot, message_id="m", text=f"hi {bot}")
        assert sent == {"message_id": "m", "revision": 1}


async def test_text_is_stored_exactly_under_the_humans_name(world, model):
    text = ' \0 \r\n\u2028 e\u0301 "\\ \ufeff👩‍👩‍👧 '
    await world.send(text)
    (message,) = await world.timeline()
    assert (message["text"], message["author"]["kind"]) == (text, "human")


async def test_a_reply_quotes_the_start_of_its_parent(world, model):
    await world.call("channel.subscribe", channel_id="Ada")
    parent = await world.send("京" * 1000)
    await world.send("about that", reply_to=parent)
    first, second = await world.timeline()
    assert second["reply_to"] == parent
    assert second["quote"] == {"author": first["author"], "excerpt": "京" * 159 + "…"}
    assert world.rpc.notifications("channel.message")[1]["message"] == second


async def test_a_reply_or_mention_that_leaves_the_channel_is_not_found(world, model):
    await world.add_bot("Bo")
    elsewhere = await world.send("secret", to="Bo")
    params = {"channel_id": "Ada", "message_id": "new", "text": "hi"}
    for change in (
        {"reply_to": elsewhere},
        {"reply_to": "new"},
        {"mention_bot_ids": ["Nobody"]},
        {"channel_id": "Nobody"},
    ):
        assert (await world.refusal("channel.send", **params | change)).code == "not-found"
    assert await world.timeline() == []
