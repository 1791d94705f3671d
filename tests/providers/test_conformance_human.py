"""What holds for the Human on every platform."""

import re

import pytest
import trio
from msgspec import structs

from actors.providers import catalog
from actors.providers.link import AccountLink
from actors.providers.transport import TIMING
from tests.kit.fake_model import call, http_error, say
from tests.kit.waiting import until
from tests.kit.world import Puppet, eventually, items, results
from tests.providers.conftest import with_wechat
from tests.providers.rig import Rig


@pytest.fixture
async def phone(world, platform):
    """The sender of the fake's DM has sent the code."""
    rig = await Rig(world, platform).connect(granted=False)
    code = (await world.call("provider.link_code", account_id=rig.account_id))["code"]
    rig.code = await platform.say(platform.dm, code.lower())
    rig.who = {"account_id": rig.account_id, "sender_id": rig.code.sender_id}
    assert "You are linked" in await rig.next_text()
    rig.model = world.fake.script = Puppet()
    return rig


@with_wechat
async def test_the_human_is_told_once_an_hour_of_what_cannot_be_placed(world, platform, phone):
    for hours, told in enumerate((1, 1, 2)):
        world.set_clock(hours * 1801)
        await platform.garble()
        await platform.say(platform.dm, "after")
        await phone.model.step(call("stay_silent"))
        await platform.until(lambda: not platform.unacknowledged())  # The Human's went first.
        assert len(await world.notices()) == told
    assert "may have missed a message" in await phone.next_text()


async def test_reactions_wake_nobody_and_come_with_the_next_message(world, platform, phone):
    async def heard(where, text):
        await platform.say(where, text, mention=where != platform.dm)
        request = await phone.model.step(say("Tea."))
        await phone.next_text()
        await world.settle()
        return [each for each in items(request.last) if "text" in each]

    await phone.grant(platform.group)
    await world.call("attention.set", bot_id="Ada", source_class="group-ordinary", mode="all")
    for where, who in (platform.dm, "human"), (platform.group, "trusted person"):
        await heard(where, "Tea or coffee?")
        for taken_back in (False, True, False):
            await platform.react(platform.posted[-1], taken_back=taken_back)
        await platform.until(lambda: not platform.unacknowledged())
        reaction, _ = await heard(where, "Good.")
        assert re.fullmatch(r"\[Reaction: (👍|:\+1:|:THUMBSUP:)]", reaction["text"])
        assert (reaction["from"], reaction["replying_to"]["from"]) == (who, "you")
    assert len(world.fake.requests) == 4


async def test_the_dm_is_one_conversation_and_answered_where_asked(world, platform, phone):
    await phone.needs()
    said = await platform.say(platform.dm, "from the phone")
    asked = await phone.model.step(say("to the phone"))
    assert items(asked.last) == [{"from": "human", "text": "from the phone"}]
    assert "bridge_reply" not in asked.tool_names
    assert "to the phone" in await phone.next_text()
    await world.send("from the desk")
    assert "to the phone" in str((await phone.model.step(say("to the desk"))).body)
    await world.settle()
    shown = [(m["author"]["kind"], m["text"], m.get("external")) for m in await world.timeline()]
    assert [(kind, text, where and where["platform"]) for kind, text, where in shown] == [
        ("human", "from the phone", platform.name),
        ("bot", "to the phone", None),
        ("human", "from the desk", None),
        ("bot", "to the desk", None),
    ]

    await platform.say(platform.dm, "remind me")
    await phone.model.step(call("schedule_create", text="tea", when="0.01s"))
    await phone.model.step(say("noted"))
    assert "noted" in await phone.next_text()
    await phone.model.step(call("bridge_reply", text="tea time", end_turn=True))
    assert "tea time" in await phone.next_text()
    assert (await world.said())[-1] == "tea time"

    await platform.say(platform.dm, "keep it", files={"a.txt": b"quince"})
    asked = await phone.model.next()
    (item,) = items(asked.last)
    assert (item["from"], item["files"]) == ("human", ["a.txt"])
    asked.answer(call("bridge_attachment_save", source_event_id=item["id"]))
    (saved,) = results(await phone.model.step(call("stay_silent")))
    assert saved["size"] == 6

    lowering = {"binding_id": phone.binding_id, "conversation_id": platform.dm, "access": "guest"}
    assert (await world.refusal("provider.grant", **lowering)).code == "conflict"
    await world.call("provider.unlink", **phone.who)
    await platform.redeliver(phone.code)
    await platform.edit(said, "tampered")
    await platform.say(platform.dm, "a stranger now")
    asked = await phone.model.step(say("hello"))
    assert items(asked.last)[0]["from"] == "outsider" and "desk" not in str(asked.body)
    assert "hello" in await phone.next_text()
    assert (await world.timeline())[0]["text"] == "from the phone"


async def test_commands_cost_no_model_call_and_a_guests_reach_only_their_own(
    world, platform, phone
):
    async def told(text, where=platform.dm):
        await platform.command(where, text)
        return await phone.next_text()

    await platform.until(lambda: {"stop", "new", "model"} <= platform.commands)
    await world.add_model("other")
    await phone.grant(platform.group)
    await platform.say(platform.dm, "think hard")
    await phone.model.next()
    assert "working" in await told("/status") and "/allow" in await told("/help")
    assert "nothing to stop" in await told("/stop", platform.group)
    assert "new conversation" in await told("/new", platform.group)
    assert "Only my owner" in await told("/model other", platform.group)
    status = await told("/status", platform.group)
    assert "idle" in status and "main" not in status
    assert await world.states() == ["observed"]

    stop = await platform.say(platform.dm, "/stop")
    assert "Stopped" in await phone.next_text()
    await eventually(world.states, ["ignored"])
    assert "now uses other" in await told("/model other")
    assert "new conversation" in await told("/new")
    await platform.say(platform.dm, "/etc is a folder")
    asked = await phone.model.next()
    assert "think hard" not in str(asked.body) and len(world.fake.requests) == 2
    await platform.redeliver(stop)
    assert "working" in await told("/status")


async def test_cards_are_answered_once_and_only_by_the_human(world, platform, phone):
    await phone.grant(platform.group)
    await platform.say(platform.group, "hello", mention=True)
    await phone.model.step(call("stay_silent"))
    (heard,) = await phone.inbox()
    writing = call("bridge_reply", text="<b> & more", source_event_id=heard["source_event_id"])

    async def card():
        await phone.model.step(writing)
        number = re.search(r"/allow (\d+)", await phone.next_text())[1]
        return platform.posted[-1], number

    await world.send("write to them")
    first, number = await card()
    assert list(first.buttons) == ["Allow", "Deny"]
    allow = first.buttons["Allow"]
    await platform.click(first, allow, stranger=True)
    await platform.command(platform.group, f"/allow {number}")
    assert "Only my owner" in await phone.next_text()
    await phone.needs("approval")
    await platform.click(first, first.buttons["Deny"])
    await platform.click(first, allow)
    assert "Denied" in await phone.next_text()
    await platform.until(lambda: not first.buttons)

    second, number = await card()
    await platform.click(first, allow)
    await platform.command(platform.dm, "/allow")
    assert f"number {number}" in await phone.next_text()
    await platform.command(platform.dm, f"/allow {number}")
    await phone.next_text(), await phone.next_text()
    assert {each.conversation_id for each in platform.posted[-2:]} == {platform.dm, platform.group}
    await platform.until(lambda: not second.buttons)
    audit = (await world.call("approval.audit"))["approvals"]
    assert [each["state"] for each in audit] == ["allowed", "denied"]

    await phone.model.step(call("ask_user_question", question="Which?", options=["Red", "Blue"]))
    assert "Which?" in await phone.next_text()
    await platform.click(platform.posted[-1], platform.posted[-1].buttons["Blue"])
    assert "Blue" in await phone.next_text()
    asked = await phone.model.step(say("Blue it is"))
    assert results(asked) == [{"status": "answered", "answer": "Blue"}]
    assert "Blue it is" in await phone.next_text()


async def test_a_failure_is_told_to_the_human_and_costs_a_guest_one_line(world, platform, phone):
    world.fake.script = lambda request: http_error(400, {"error": {"message": "secret detail"}})
    await phone.grant(platform.group)
    await platform.say(platform.group, "hello", mention=True)
    await phone.next_text(), await phone.next_text()
    told = {each.conversation_id: each.text for each in platform.posted[1:]}
    assert "answer right now" in told[platform.group] and "detail" not in told[platform.group]
    assert "secret detail" in told[platform.dm]
    await world.restart()
    await phone.reach("online")
    await platform.command(platform.dm, "/help")
    assert "/stop" in await phone.next_text()


@pytest.mark.parametrize("access", ["guest", "home"])
async def test_a_reminder_returns_to_its_thread(world, platform, rig, access):
    model = world.fake.script = Puppet()
    await rig.grant(platform.group, access=access)
    root = await platform.say(platform.group, "a topic")
    await platform.say(platform.group, "remind us", mention=True, thread=root)
    await model.step(call("schedule_create", text="tea", when="0.01s"))
    await model.step(say("noted"))
    await rig.next_text()
    await model.step(
        say("tea time") if access == "guest" else call("bridge_reply", text="tea time")
    )
    assert "tea time" in await rig.next_text()
    first, second = platform.posted
    assert second.thread_id and (second.conversation_id, second.thread_id) == (
        first.conversation_id,
        first.thread_id,
    )
    assert await world.timeline() == []


@pytest.fixture
def brisk(platform, monkeypatch):
    adapter = catalog.adapter(platform.name)
    can = structs.replace(adapter.platform.capabilities, edit_seconds=0.01)
    monkeypatch.setattr(adapter, "platform", structs.replace(adapter.platform, capabilities=can))
    monkeypatch.setattr(TIMING, "typing_after", 0)
    monkeypatch.setattr(TIMING, "growing_after", 0)


async def test_typing_shows_and_a_long_answer_grows_in_one_message(brisk, world, platform, rig):
    model = world.fake.script = Puppet()
    long = " ".join(f"word{number}" for number in range(200))

    async def half_written():
        count, resume = len(platform.posted), trio.Event()
        await model.step(say(long).in_fragments(100).paused(resume, after="word99"))
        await platform.until(lambda: len(platform.posted) > count)
        assert platform.posted[-1].text.endswith("…")
        return platform.posted[-1], resume

    await platform.say(platform.dm, "tell me")
    await platform.until(lambda: platform.dm in platform.typing)
    grown, resume = await half_written()
    resume.set()
    await rig.outcomes("sent")
    assert platform.posted == [grown] and grown.text == long and grown.earlier
    await platform.until(lambda: not (platform.typing_ends and platform.typing))

    await platform.say(platform.dm, "again")
    removed, resume = await half_written()
    removed.deleted = True  # By an administrator.
    resume.set()
    await rig.outcomes("sent", "sent")
    assert platform.posted[-1].text == long and len(platform.posted) == 3

    await platform.say(platform.dm, "once more")
    stopped, _ = await half_written()
    await platform.command(platform.dm, "/stop")
    await platform.until(lambda: stopped.deleted)


@pytest.mark.parametrize("platform", ["discord", "lark", "slack"], indirect=True)
async def test_the_human_overtakes_others_who_are_not_lost_for_it(
    world, platform, phone, monkeypatch
):
    async def store(self, events, stretch):
        if "crowd" in str(events):
            stuck.append(events)
            await trio.sleep_forever()
        await original(self, events, stretch)

    original, stuck = AccountLink._store, []
    await phone.grant(platform.group)
    monkeypatch.setattr(AccountLink, "_store", store)
    await platform.say(platform.group, "crowd", mention=True)
    await until(lambda: stuck)
    await platform.say(platform.dm, "mine")
    await phone.model.step(say("yours"))
    assert "yours" in await phone.next_text()
    monkeypatch.setattr(AccountLink, "_store", original)
    monkeypatch.setattr(AccountLink, "history", nothing)  # The socket has to bring it again.
    await platform.drop()
    assert "crowd" in (await phone.model.next()).last.text


async def nothing(*_):
    return []
