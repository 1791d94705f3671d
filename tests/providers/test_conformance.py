"""What holds on every platform."""

import pytest

from actors import media
from actors.providers.transport import TIMING
from tests.attachments.conftest import picture
from tests.kit.ears import open_ears
from tests.kit.fake_model import call, calls
from tests.kit.world import Puppet, eventually, items, results
from tests.providers.conftest import with_wechat
from tests.providers.rig import Rig, answer


async def test_a_dm_and_a_mention_are_answered_once_in_one_model_call_each(world, platform, rig):
    await platform.say(platform.dm, "one")
    assert await rig.texts(1) == ["re one"]
    await platform.say(platform.group, "chatter")
    asked = await platform.say(platform.group, "two", mention=True)
    await rig.outcomes("sent", "sent")
    await world.settle()
    second = platform.posted[1]
    assert second.conversation_id == platform.group and second.text.endswith("two")
    assert asked.message_id in (second.reply_to, second.thread_id)
    await platform.until(lambda: not platform.unacknowledged())
    await rig.has("one", "two")
    assert len(world.fake.requests) == 2
    assert await world.timeline() == []


@with_wechat
async def test_a_redelivery_changes_nothing_even_after_a_restart(world, platform, rig):
    said = await platform.say(platform.dm, "one")
    await rig.outcomes("sent")
    await platform.redeliver(said)
    await world.restart()
    await rig.reach("online")
    await platform.redeliver(said)
    await platform.say(platform.dm, "two")
    await rig.outcomes("sent", "sent")
    assert await rig.texts(2) == ["re one", "re two"]


@with_wechat
async def test_an_ungranted_conversation_asks_and_none_of_it_is_stored(world, platform):
    rig = await Rig(world, platform).connect(granted=False)
    await platform.say(platform.dm, "unheard-of")
    (request,) = await rig.needs("conversation-request")
    assert not any(b"unheard-of" in path.read_bytes() for path in world.home.root.glob("*.db*"))
    await rig.act(request, "grant")
    await platform.say(platform.dm, "heard")
    assert await rig.texts(1) == ["re heard"]


@with_wechat
@pytest.mark.usefixtures("no_apologies")
async def test_a_late_original_does_not_undo_an_edit_or_a_recall(world, platform, rig):
    await world.call("bot.pause", bot_id="Ada")
    edited, recalled = [await platform.say(platform.dm, text) for text in ("draft", "regret")]
    await rig.has("draft", "regret")
    if platform.edit_events:
        await platform.edit(edited, "final")
    if platform.recall_events:
        await platform.recall(recalled)
    for said in (edited, recalled):
        await platform.redeliver(said)
    await platform.say(platform.dm, "last")
    await rig.has("draft", "regret", *["final"] * platform.edit_events, "last")
    await world.call("bot.resume", bot_id="Ada")
    (reply,) = await rig.texts(1)
    kept = {"final" if platform.edit_events else "draft", "last"}
    assert set(reply.split()[1:]) == kept | (set() if platform.recall_events else {"regret"})


async def test_a_reply_to_a_source_that_has_changed_is_refused(world, platform, rig):
    model = world.fake.script = Puppet()
    said = await platform.say(platform.dm, "draft")
    thinking = await model.next()
    await platform.edit(said, "final")
    if platform.edit_events:
        await rig.has("draft", "final")
    thinking.answer(answer("stale"))
    told = await model.next()
    if platform.edit_events:
        assert "source-revised" in told.messages[-2].text
    else:
        assert (await rig.outcomes("failed"))[0]["code"] == "source-revised"
    (revision,) = (item for item in items(told.last) if item.get("revision") == "edited")
    told.answer(answer(revision["text"], source_event_id=revision["id"]))
    assert await rig.texts(1) == ["final"]
    await rig.needs()


@with_wechat
@pytest.mark.usefixtures("no_apologies")
async def test_drops_and_a_silent_socket_lose_nothing(world, platform, monkeypatch):
    for name in ("ping_every", "pong_within"):
        monkeypatch.setattr(TIMING, name, 0.5)
    rig = await Rig(world, platform).connect()
    await world.call("bot.pause", bot_id="Ada")
    for _ in range(12):
        await platform.until(lambda: platform.connections)
        await platform.drop()
    await platform.say(platform.dm, "zero")
    await rig.has("zero")
    await platform.until(lambda: platform.connections == 1 and not platform.unacknowledged())
    await platform.go_silent()
    for text in ("one", "two", "three"):
        await platform.say(platform.dm, text)
    await rig.has("zero", "one", "two", "three")
    await rig.reach("online")
    await platform.until(lambda: platform.connections == 1)


@with_wechat
async def test_what_was_said_while_the_host_was_down_arrives_but_not_during_a_pause(
    world, platform, rig, monkeypatch
):
    await world.crash()
    await platform.say(platform.dm, "down")
    await world.start()
    assert await rig.texts(1) == ["re down"]
    await world.call("provider.pause", account_id=rig.account_id)
    await platform.until(lambda: not platform.connections)
    await platform.say(platform.dm, "paused")
    rig.skip_a_second(monkeypatch)
    await world.call("provider.pause", account_id=rig.account_id, paused=False)
    await rig.reach("online")
    await platform.say(platform.dm, "after")
    await rig.has("down", "after")


@with_wechat
async def test_a_fast_clock_drops_nothing_after_a_resume(world, platform, rig):
    world.set_clock(120)
    for paused in (True, False):
        await world.call("provider.pause", account_id=rig.account_id, paused=paused)
        await rig.reach("paused" if paused else "online")
    await platform.say(platform.dm, "after")
    assert await rig.texts(1) == ["re after"]


@with_wechat
async def test_a_rate_limit_delays_a_send_and_a_refusal_fails_it_visibly(world, platform, rig):
    platform.mishaps += ["limit", None, "refuse"]
    await platform.say(platform.dm, "one")
    await rig.outcomes("sent")
    await platform.say(platform.dm, "two")
    (failed,) = await rig.needs("send-failed")
    assert [each["notice"]["item_id"] for each in await world.notices()] == [failed["item_id"]]
    assert await rig.texts(1) == ["re one"]
    await rig.act(failed, "send-again")
    assert await rig.texts(2) == ["re one", "re two"]


@pytest.mark.parametrize("mishap", ["break-before", "break-after"])
@with_wechat
async def test_a_send_in_doubt_is_repeated_only_where_that_is_harmless(platform, rig, mishap):
    platform.mishaps.append(mishap)
    await platform.say(platform.dm, "one")
    arrived = mishap == "break-after"
    if not (platform.idempotent or (arrived and platform.reconcilable)):
        (doubt,) = await rig.needs("unknown-outcome")
        assert len(platform.posted) == arrived
        await rig.act(doubt, "arrived" if arrived else "send-again")
    await rig.outcomes("sent")
    assert await rig.texts(1) == ["re one"]


@with_wechat
async def test_a_grant_revoked_with_a_send_queued_sends_nothing(world, platform, rig):
    model = world.fake.script = Puppet()
    await platform.say(platform.dm, "one")
    thinking = await model.next()
    await world.call("provider.pause", account_id=rig.account_id)
    thinking.answer(answer("late"))
    await rig.outcomes("queued")
    await world.call("provider.revoke", grant_id=rig.grants[platform.dm])
    await world.call("provider.pause", account_id=rig.account_id, paused=False)
    await rig.reach("online")
    assert (await rig.outcomes("failed"))[0]["code"] == "grant-revoked"
    assert platform.posted == []


@with_wechat
async def test_a_revoked_token_stops_the_account_and_its_send_waits(world, platform, rig):
    model = world.fake.script = Puppet()
    await platform.say(platform.dm, "one")
    thinking = await model.next()
    await platform.until(lambda: not platform.unacknowledged())
    platform.revoked = True
    thinking.answer(answer("kept"))
    (stopped,) = await rig.needs("account-stopped")
    assert await rig.state() == "stopped"
    assert (await world.refusal("provider.test", account_id=rig.account_id)).code == (
        "provider-refused"
    )
    await rig.outcomes("queued")
    platform.revoked = False
    await rig.act(stopped, "retry")
    assert await rig.texts(1) == ["kept"]


@with_wechat
async def test_a_long_reply_arrives_whole_in_order_and_pings_nobody(world, platform, rig):
    words = [f"w{number}" for number in range(2500)]
    text = f'@everyone <!channel> <at user_id="all"></at>\n\n```\n{" ".join(words)}\n```\n\nend'
    world.fake.script = lambda _: answer(text)
    platform.mishaps += [None, "limit"]
    await platform.say(platform.group or platform.dm, "go", mention=True)
    (sent,) = await rig.outcomes("sent")
    assert len(platform.posted) == sent["part_count"] > 1
    assert not any(each.pings_everyone for each in platform.posted)
    joined = "".join(each.text for each in platform.posted)
    assert sorted(words, key=lambda word: joined.index(word)) == words


@with_wechat
async def test_files_go_both_ways(world, platform, rig):
    model = world.fake.script = Puppet()
    content = bytes(range(256)) * 300
    await platform.say(platform.dm, "", files={"数据.bin": content})
    heard = await model.next()
    (item,) = items(heard.last)
    assert item["files"] == ["数据.bin"]
    heard.answer(call("bridge_attachment_save", source_event_id=item["id"]))
    saved = await model.next()
    file_id = results(saved)[0]["file_id"]
    saved.answer(calls(call("bridge_reply_file", file_id=file_id, text="Back.", end_turn=True)))
    await rig.outcomes("sent")
    assert platform.posted[0].text == "Back."
    assert list(platform.posted[1].files.values()) == [content]


async def test_a_picture_and_a_voice_note_come_with_their_message(world, platform, rig):
    model = world.fake.script = Puppet()
    await world.add_model(images=True)
    async with open_ears(world):
        await platform.say(platform.dm, "", files={"a.png": picture()})
        assert len((await model.step(answer("Red."))).messages[-1].images) == 1
        await rig.outcomes("sent")
        await platform.say(platform.dm, "", files={"voice.ogg": b"Are you open today?"})
        assert "Are you open today?" in (await model.step(answer("Yes."))).messages[-1].text
        await rig.outcomes("sent", "sent")


async def test_a_guest_is_transcribed_only_so_often(world, platform, rig, monkeypatch):
    monkeypatch.setattr(media, "TRANSCRIPTIONS_AN_HOUR", 1)
    model = world.fake.script = Puppet()
    async with open_ears(world) as ears:
        for count, told in enumerate(["Hello", "Too much audio"], 1):
            await platform.say(platform.dm, "", files={"voice.ogg": b"Hello"})
            assert told in (await model.step(answer("Hi."))).messages[-1].text
            await rig.outcomes(*["sent"] * count)
        assert len(ears.requests) == 1


@pytest.mark.usefixtures("no_apologies")
async def test_context_is_read_and_a_post_needs_its_own_permission(world, platform, rig):
    await rig.grant(platform.dm, access="home")
    model = world.fake.script = Puppet()
    await world.call("bot.pause", bot_id="Ada")
    for text in ("earlier", "later"):
        await platform.say(platform.dm, text)
    await rig.has("earlier", "later")
    await world.call("bot.resume", bot_id="Ada")
    heard = await model.next()
    post = call("bridge_post", target=f"{rig.account_id}/{platform.group}", text="News.")
    heard.answer(calls(call("bridge_context", source_event_id=items(heard.last)[1]["id"]), post))
    step = await model.next()
    refused, context = sorted(results(step), key=lambda each: isinstance(each, list))
    assert [each["text"] for each in context] == ["earlier", "later"]
    assert refused["code"] == "not-granted"
    await rig.grant(platform.group, can_post=True)
    step.answer(calls(call("bridge_targets"), post))
    assert await rig.texts(1) == ["News."]
    assert len(results(await model.next())[0]) == 1


@pytest.mark.usefixtures("no_apologies")
async def test_a_reply_brings_what_it_answers_and_context_is_read_in_pages(world, platform, rig):
    model = world.fake.script = Puppet()
    unheard = await platform.say(platform.group, "Guten Tag", files={"a.txt": b"inside"})
    await platform.reply(unheard, "translate")
    heard = await model.next()
    (item,) = items(heard.last)
    quoted = item["replying_to"]
    assert (quoted["from"], quoted["text"], quoted["files"]) == ("outsider", "Guten Tag", ["a.txt"])
    heard.answer(call("bridge_attachment_save", source_event_id=item["id"]))
    assert results(await model.step(answer("Good day")))[0]["size"] == 6
    await rig.outcomes("sent")

    await world.call("bot.pause", bot_id="Ada")
    words = [f"m{number}" for number in range(7)]
    for word in words:
        await platform.say(platform.dm, word)
    await rig.has("translate", *words)
    await world.call("bot.resume", bot_id="Ada")
    step = await model.next()
    middle = items(step.last)[3]["id"]

    async def read(**more):
        nonlocal step
        step.answer(call("bridge_context", source_event_id=middle, before=2, after=1, **more))
        return results(step := await model.next())[0]

    page = await read()
    older, newer = await read(cursor=page[0]["older"]), await read(cursor=page[-1]["newer"])
    assert [each["text"] for each in older + page + newer] == words
    assert "older" not in older[0] and "newer" not in newer[-1]
    assert (await read(cursor="older/nan/1"))["code"] == "invalid-params"
    step.answer(answer("Which?", source_event_id=middle))
    _, sent = await rig.outcomes("sent", "sent")

    await platform.reply(platform.posted[-1], "that")
    own = items((await model.next()).last)[0]["replying_to"]
    assert (own["from"], own["text"], own["intent_id"]) == ("you", "Which?", sent["intent_id"])


@pytest.mark.parametrize("platform", ["discord", "lark", "slack"], indirect=True)
async def test_the_human_hears_of_what_cannot_be_read_in_the_history(world, platform, rig):
    await world.crash()
    platform.spoil(await platform.say(platform.dm, "broken"))
    await world.start()

    async def told():
        return ["may have missed a message" in each["text"] for each in await world.notices()]

    await eventually(told, [True])
