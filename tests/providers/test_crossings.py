"""Where external messages meet the rest of the host, and each other."""

from datetime import UTC, datetime
from functools import partial

import pytest
import trio
import trio.testing
from msgspec import structs

from actors.providers.adapter import Fault, Rejected
from gateway.client import connect
from gateway.protocol import ChannelRevised
from harness.providers.wire import Capabilities, Sender
from harness.search import index
from tests.cli.conftest import Cli
from tests.kit.fake_model import call
from tests.kit.hands import Hands
from tests.kit.waiting import pass_time, patiently
from tests.kit.world import Puppet, eventually, items, report
from tests.providers.direct_adapter import Pigeon, crew, said
from tests.providers.rig import answer

OTHER = Sender("other", "Other")


async def turn_of(world, loft, *events):
    """One turn of Ada's that reads all of these."""
    model = world.fake.script = Puppet()
    await world.call("bot.pause", bot_id="Ada")
    await loft.bring("Ada", *events)
    await world.call("bot.resume", bot_id="Ada")
    return Hands(model, await model.next())


async def needs(world, **narrowed):
    return (await world.call("human_inbox.list", **narrowed))["items"]


async def outcomes(world):
    return [each["state"] for each in (await world.call("outbox.list"))["intents"]]


async def test_a_routed_message_is_put_off_by_its_id_and_stays_a_guests(clock, world, loft):
    await loft.add("Ada", routes=["Ada"])
    await loft.bring("Ada", said("0", "hello"))
    await loft.rest()
    await world.call("provider.grant", binding_id="pigeon", conversation_id="room", can_post=True)
    model = world.fake.script = Puppet()
    await world.send("Post.")
    target = f"{loft.accounts['Ada']}/room"
    await model.step(call("bridge_post", target=target, text="Anyone?", end_turn=True))
    await eventually(partial(outcomes, world), ["sent", "sent"])
    await loft.bring("Ada", said("1", "Spy soon.", sender=Sender("x", "X", is_bot=True)))
    request = await model.next()
    soon = datetime.fromtimestamp(world.now() + 600, UTC).isoformat()
    chosen = [items(request.last)[0]["id"]]
    request.answer(call("inbox_defer", until=soon, items=chosen, end_turn=True))
    await pass_time(clock, 601)
    reminded = await model.next()
    assert "deferral-due" in reminded.last.text
    assert "tell_owner" in reminded.tool_names


async def test_no_reply_is_guessed_between_two_senders_nor_for_their_work(world, loft):
    await loft.add("Ada")
    ada = await turn_of(world, loft, said("1", "mine"), said("2", "theirs", sender=OTHER))
    first = items(ada.request.last)[0]["id"]
    assert await ada.refusal("bridge_reply", text="Whose?") == "ambiguous-source"
    worker = await ada.assignment()
    ada.request.answer(answer("On it.", source_event_id=first))
    await eventually(world.states, ["handled", "handled"])
    worker.request.answer(report("completed", "Done."))
    ada.request = await ada.model.next()
    assert await ada.refusal("bridge_reply", text="Done.") == "ambiguous-source"


async def test_what_waits_when_its_grant_ends_is_dropped(world, loft):
    granted = await loft.add("Ada", collect="all")
    await world.call("bot.pause", bot_id="Ada")
    await loft.bring("Ada", said("1", "mention"), said("2", "chatter", addressed=False))
    await world.call("provider.revoke", grant_id=granted["grant_id"])
    assert await world.states() == ["ignored", "ignored"]


async def test_an_edit_during_a_pause_does_not_lose_what_came_before_it(world, loft):
    await loft.add("Ada")
    await world.call("bot.pause", bot_id="Ada")
    await loft.bring("Ada", said("1", "old"))
    await world.call("provider.grant", binding_id="pigeon", conversation_id="room", paused=True)
    await loft.bring("Ada", said("1", "new", version=1))
    assert await world.states() == ["ignored", "pending"]


async def test_a_reset_keeps_what_was_being_read_and_the_tool_to_answer_it(world, loft):
    await loft.add("Ada", collect="all")
    ada = await turn_of(world, loft, said("1", "chatter", addressed=False), said("2", "mention"))
    (guests,) = (await world.call("audience.list", bot_id="Ada"))["audiences"]
    await world.call("audience.reset", audience_id=guests["audience_id"])
    again = await ada.model.next()
    assert [item["text"] for item in items(again.last)] == ["chatter", "mention"]
    assert "bridge_reply" in again.tool_names


async def test_a_message_shared_late_is_found_in_each_channel(world, loft):
    await crew(world)
    await loft.add("Ada", access="home")
    ada = await turn_of(world, loft, said("1", "needle"))
    source = items(ada.request.last)[0]["id"]
    for channel in ("Ada", "Crew"):
        await world.runtime.database.write(index.catch_up)
        await ada("bridge_share", source_event_id=source, channel_id=channel)
        for narrowed in ({}, {"text": "needle"}):
            read = await ada("channel_read", channel_id=channel, **narrowed)
            assert read["messages"][-1]["text"] == "needle"
    assert len((await world.call("channel.search", text="needle"))["hits"]) == 1


async def test_why_knows_a_reply_and_the_client_hears_of_an_edit(world, loft):
    await loft.add("Ada", routes=["Ada"])
    async with connect(world.home.root) as client, client.subscribe("Ada") as events:
        await loft.bring("Ada", said("1", "old"))
        await loft.rest()
        why = await world.call("message.why", message_id=(await anext(events)).message.message_id)
        assert "The bot sent a message." in str(why)
        await loft.bring("Ada", said("1", "new", version=1))
        with patiently():
            event = await anext(events)
    assert isinstance(event, ChannelRevised) and event.message.text == "new"


async def test_a_group_counts_a_guests_message_once_however_late_it_is_shared(world, loft):
    async def counted():
        authors = (await world.call("group.statistics", channel_id="Crew"))["authors"]
        return [(each["author"], each["total"]) for each in authors]

    await world.call("group.create", name="Crew", bot_ids=["Ada"])
    await loft.add("Ada", access="home")
    ada = await turn_of(world, loft, said("1", "old"))
    assert await counted() == []
    source = items(ada.request.last)[0]["id"]
    await ada("bridge_share", source_event_id=source, channel_id="Crew")
    assert await counted() == [({"kind": "bridged", "id": ""}, 1)]
    await loft.bring("Ada", said("1", "new", version=1))
    assert (await world.call("channel.timeline", channel_id="Crew"))["messages"][-1][
        "text"
    ] == "new"
    assert await counted() == [({"kind": "bridged", "id": ""}, 1)]


async def test_an_assignments_question_shows_in_the_dm(world, loft):
    await loft.add("Ada", access="home")
    ada = await turn_of(world, loft, said("1", "work"))
    worker = await ada.assignment()
    worker.request.answer(report("waiting-human", "Which one?"))

    async def in_dm():
        return [item["kind"] for item in await needs(world, channel_id="Ada")]

    await eventually(in_dm, ["assignment-question"])


async def test_a_send_under_way_outlasts_a_pause(world, held_send):
    await world.call("provider.pause", account_id="pigeon")
    await trio.testing.wait_all_tasks_blocked()
    held_send.set()
    await eventually(partial(outcomes, world), ["sent"])


async def test_half_a_send_is_told_as_such_and_cannot_wait_for_ever(world, loft, monkeypatch):
    async def send(self, route, key, content):
        if content != "re":
            raise Rejected("No.")
        return key

    monkeypatch.setattr(Pigeon, "send", send)
    monkeypatch.setattr(Pigeon, "render", lambda self, text: text.split())
    await loft.add("Ada")
    await loft.bring("Ada", said("1", "hello"))
    await eventually(partial(outcomes, world), ["failed"])
    assert "arrived up to part 1 of 2" in (await world.notices())[0]["text"]
    await world.call("provider.unbind", account_id="pigeon")
    settled = await world.call("outbox.settle", intent_id=1, how="send-again")
    assert (settled["state"], settled["code"]) == ("failed", "grant-revoked")


async def test_catching_up_outlasts_a_history_that_keeps_failing(world, loft, monkeypatch):
    failures = [Fault("Down.")] * 12

    async def history(self, route, since, until, limit):
        if failures:
            raise failures.pop()
        return [said("1", "missed")]

    can = Capabilities(edit_events=True, history=True)
    monkeypatch.setattr(Pigeon, "platform", structs.replace(Pigeon.platform, capabilities=can))
    monkeypatch.setattr(Pigeon, "history", history)
    world.fake.script = lambda _: answer("Found.")
    await loft.add("Ada")
    await world.restart()
    await eventually(partial(outcomes, world), ["sent"])


@pytest.mark.slow
async def test_a_host_that_stops_with_an_approval_open_logs_no_error(world, loft, caplog):
    await loft.add("Ada", access="member")
    ada = await turn_of(world, loft, said("1", "Go."))
    ada.request.answer(call("shell", command="true", access="unsandboxed"))

    async def asked():
        return [item["kind"] for item in await needs(world)]

    await eventually(asked, ["approval"])
    await world.restart()
    assert "ActorGone" not in caplog.text


@pytest.mark.slow
async def test_the_terminal_chat_shows_an_edit(world, loft):
    world.fake.script = lambda _: answer("Noted.")
    await loft.add("Ada", routes=["Ada"])
    async with Cli(world.home).terminal("chat", "Ada") as terminal:
        await terminal.expect("Chatting with Ada")
        await loft.bring("Ada", said("1", "oldword"))
        await terminal.expect("oldword")
        await loft.bring("Ada", said("1", "newword", version=1))
        await terminal.expect("newword")


async def test_a_message_in_two_groups_is_reprocessed_in_the_one_that_was_named(world, loft):
    groups = [await world.call("group.create", name=name, bot_ids=["Ada"]) for name in "AB"]
    await loft.add("Ada", routes=["A", "B"])
    await loft.bring("Ada", said("1", "hello"))
    await loft.rest()
    for number, group in enumerate(groups):
        bot, where = f"Late{number}", group["channel_id"]
        await world.add_bot(bot)
        await world.call("group.invite", channel_id=where, bot_id=bot)
        reprocess = partial(world.call, "attention.reprocess", bot_id=bot, channel_id=where)
        await reprocess(preview_id=(await reprocess())["preview_id"])
        given = [each for each in await world.inbox(bot) if each["author"]["kind"] == "bridged"]
        assert [each["channel_id"] for each in given] == [where]
