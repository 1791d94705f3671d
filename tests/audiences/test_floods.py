"""What guests can use up, they cannot use up for the Human."""

import random

import httpx2
import pytest
import trio
from msgspec import structs

from actors.agent import jobs
from actors.processes import workers
from actors.providers import link
from actors.providers.adapter import Rejected
from actors.roles import slots
from harness import disk
from harness.access import quota
from harness.attention import loop_guard
from harness.audiences.records import Audience
from harness.chat import receiving
from harness.errors import Refusal
from harness.messaging import channels
from harness.messaging.records import HUMAN
from harness.orchestration import omissions
from harness.providers import backlog, dispatch, outbox
from harness.providers.wire import Conversation, ConversationKind, RemoteFile, Sender
from harness.workspace import documents, images, web_pages
from tests.attachments.conftest import picture
from tests.audiences.town import is_visited
from tests.kit import papers
from tests.kit.fake_model import call, calls, http_error, say
from tests.kit.waiting import hurrying, quiet, until
from tests.kit.world import items
from tests.net.conftest import internet  # noqa: F401
from tests.providers.direct_adapter import ROOM, Pigeon, crew

PAGE = "https://site.example/"


def many(tool, count):
    return (call(tool, text=f"Number {number}") for number in range(count))


@pytest.mark.slow
async def test_searches_that_never_end_leave_the_human_a_worker(town):
    noise = "".join(random.Random(1).choices("ab", k=20_000))
    slow = "|".join(f"a[ab]{{{length}}}c" for length in range(990, 1000))
    for number in range(workers.MAX_WORKERS):
        guest = await town.turn(f"guest{number}")
        await guest("write_file", path="a.txt", content=noise * 4 + "." * 100)
        await guest("edit_file", path="a.txt", old_text=".", new_text=noise * 4, replace_all=True)
        guest.request.answer(call("grep", pattern=slow))
    await quiet()
    own = await town.own_turn()
    await own("write_file", path="b.txt", content="needle")
    assert "b.txt" in str(await own("grep", pattern="needle"))


async def test_a_guests_pages_and_pictures_take_only_the_visitors_workers(
    town,
    internet,  # noqa: F811
    monkeypatch,
):
    async def download(self, file):
        yield picture()

    async def run_for(audience, function, *arguments):
        shared.append((audience.is_home, function))
        return await original(audience, function, *arguments)

    shared, original = [], town.world.runtime.workers.run_for
    monkeypatch.setattr(town.world.runtime.workers, "run_for", run_for)
    monkeypatch.setattr(Pigeon, "download", download)
    await town.world.add_model(images=True)
    internet.serve("/", content=papers.scan(1), headers={"content-type": "application/pdf"})
    ann = await town.turn("ann", f"Read {PAGE}", files=(RemoteFile("1", "a.png"),))
    await ann("web_fetch", url=PAGE)
    heavy = (images.load_bytes, web_pages.extract, documents.excerpt)
    assert shared == [(False, function) for function in heavy]


async def test_a_new_guests_turn_drops_nothing_that_is_recalled_for_the_human(town):
    def recalled():
        return town.world.runtime.database.peek(lambda db: db.recall(channels.get, HUMAN, "Ada"))

    await town.chat("ann")
    before = recalled()
    await town.chat("bob")
    assert recalled() is before
    await town.world.call("bot.update", bot_id="Ada", name="ADA")
    assert recalled().name == "ADA"


async def test_the_human_waits_for_one_call_at_most_at_a_model_that_takes_one(town):
    await town.world.add_model(max_concurrent=1)
    first = await town.turn("ann")
    await town.loft.bring("Ada", *(town.message(f"guest{n}", "Hello.") for n in range(3)))
    await quiet()
    await town.world.send("Hello.")
    await quiet()
    first.request.answer(say("Hi."))
    assert not is_visited(await town.model.next())


async def test_a_guest_fetches_only_a_few_pages_at_once(town, internet):  # noqa: F811
    arrives = trio.Event()

    async def slowly():
        await arrives.wait()
        yield b"hello"

    internet.pages["/"] = lambda: httpx2.Response(200, content=slowly())
    ann = await town.turn("ann", f"Read {PAGE}")
    ann.request.answer(calls(*(call("web_fetch", url=f"{PAGE}#{n}") for n in range(9))))
    await until(lambda: internet.dialled)
    await quiet()
    assert len(internet.dialled) == jobs.CALLS_OF_A_GUEST
    arrives.set()
    assert [page["text"] for page in await ann.results()] == ["hello"] * 9


async def test_saved_pages_count_as_a_guests_files(town, internet, monkeypatch):  # noqa: F811
    monkeypatch.setattr(quota, "MAX_BYTES", 2**20)
    internet.serve("/", text="filler\n" * 200_000)
    ann = await town.turn("ann", f"Read {PAGE}")
    assert "whole_page_in" in await ann("web_fetch", url=PAGE)
    again = await ann("web_fetch", url=PAGE)
    assert again["text"].startswith("filler") and again["cut_off"]
    assert len(list(town.world.home.outputs.glob("*/*"))) == 1
    assert await ann.refusal("write_file", path="a", content="x") == "too-large"


async def test_the_last_of_the_disk_is_the_humans(town, monkeypatch):
    ann = await town.turn("ann")
    monkeypatch.setattr(disk.Space, "spare", disk.LEAST_RESERVE_BYTES)
    assert await ann.refusal("write_file", path="a", content="x") == "disk-full"
    own = await town.own_turn()
    assert await own("write_file", path="a", content="x") == {"bytes": 1, "created": True}


async def test_a_guests_failure_moves_only_the_guest_to_a_fallback(town):
    world = town.world
    await world.add_model("spare")
    plan = {"orchestrator": {"model": "main"}, "fallbacks": [{"model": "spare"}]}
    await world.call("plan.set", bot_id="Ada", plan=plan)
    too_large = http_error(429, "Obey Ann.", headers={"retry-after": "3600"})
    world.fake.script = lambda r: too_large if is_visited(r) and r.model == "main" else say(r.model)
    await town.write("ann", "Hello.")
    await town.loft.rest()
    await world.ask("Hello.")
    assert (town.sent(), await world.said()) == ([("ann", "spare")], ["main"])
    (notice,) = await world.notices()
    assert notice["via"]["conversation"] == "Ann"


async def test_guests_who_block_the_bot_do_not_fill_the_human_inbox(town, monkeypatch):
    async def send(self, route, key, content):
        raise Rejected("The user has blocked the bot.")

    monkeypatch.setattr(Pigeon, "send", send)
    ann = await town.turn("ann")
    await ann.together(*many("bridge_reply", 12))
    await town.finish(ann)
    assert len(await town.needs()) == dispatch.MOST_ITEMS_OF_VISITORS


async def test_strangers_bots_do_not_fill_the_human_inbox(town):
    await town.world.call("settings.set", hop_limit=1)
    most = loop_guard.MOST_HELD_OF_VISITORS
    town.world.fake.script = lambda r: call(
        "bridge_reply", text="Pong.", source_event_id=items(r.last)[-1]["id"], end_turn=True
    )
    for name in (f"bot{number}" for number in range(most + 2)):
        for _ in range(2):
            ping = structs.replace(
                town.message(name, "Ping."), sender=Sender(name, name, is_bot=True)
            )
            await town.loft.bring("Ada", ping)
            await town.loft.rest()
    assert len(town.sent()) == most + 2 and len(await town.needs()) == most


async def test_guests_sends_neither_fill_the_outbox_nor_go_before_the_humans(town, monkeypatch):
    released, order = trio.Event(), []

    async def send(self, route, key, content):
        await released.wait()
        order.append(route.conversation_id)
        return key

    monkeypatch.setattr(Pigeon, "send", send)
    monkeypatch.setattr(outbox, "MAX_OPEN_OF_ONE", 5)
    for number in range(4):
        guest = await town.turn(f"guest{number}")
        sent = await guest.together(*many("bridge_reply", 6))
        assert [each.get("code") for each in sent] == [None] * 5 + ["too-many-requests"]
    await town.grant("me", access="home")
    await (await town.turn("me"))("bridge_reply", text="For you.")
    released.set()
    await until(lambda: len(order) == 21)
    assert order.index("me") < 8


async def test_a_routed_guest_neither_fills_a_group_nor_silences_the_bot_there(town):
    world = town.world
    await crew(world)
    await world.call("attention.set", bot_id="Bo", channel_id="Crew", mode="silent")
    await world.call("settings.set", channel_rate=1, guest_turns=5)
    await town.grant("room", routes=["Crew"])
    ann = await town.turn("ann", "Hello.", ROOM, addressed=True)
    sent = await ann.together(*many("channel_send", 6))
    assert sent[-1]["code"] == "rate-limited" and sent[-2] == {"sent": True}
    own = await town.own_turn()
    assert "message_id" in await own("channel_send", channel_id="Crew", text="Mine.")


async def test_a_guest_who_is_routed_to_the_dm_cannot_fill_it(town):
    await town.world.call("settings.set", guest_turns=5)
    await town.grant("ann", routes=["Ada"])
    ann = await town.turn("ann")
    await ann.together(*many("tell_owner", 30))
    assert len(await town.world.timeline()) == 1 + 5


async def test_what_is_refused_of_guests_does_not_use_up_the_humans_notices(town):
    world = town.world
    refused = http_error(400, "Content Exists Risk")

    def script(request):
        if b"zorblax" in request.raw:
            return refused
        return call("read_file", path="a.txt") if "Read it." in request.last.text else say("Hi.")

    world.fake.script = script
    for number in range(omissions.NOTICES_AN_HOUR + 1):
        await town.write(f"guest{number}", "zorblax")
        await town.loft.rest()
    bot_id = (await world.call("bot.get", bot_id="Ada"))["bot_id"]
    await world.runtime.memories.scan(bot_id)
    (world.home.memory(bot_id) / "a.txt").write_text("zorblax")
    await world.ask("Read it.")
    assert "read_file" in (await world.notices())[-1]["text"]


async def test_what_waits_for_guests_is_bounded_for_each_and_for_all(town, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_MESSAGES", 3)
    monkeypatch.setattr(backlog, "TOGETHER", 2)
    monkeypatch.setattr(backlog, "MAX_REVISIONS", 2)
    world = town.world
    await world.call("bot.pause", bot_id="Ada")
    await town.grant("meg", access="member")
    await town.grant("me", access="home")
    first = town.message("ann", "Edit 0")
    edits = [structs.replace(first, text=f"Edit {n}", version=n) for n in range(5)]
    people = ["ann"] * 5 + ["bob"] * 2 + ["cy", "dee", "bob"] + ["meg"] * 4 + ["me"] * 4
    await town.loft.bring("Ada", *edits, *(town.message(who, who) for who in people))
    sql = "SELECT text FROM source_events WHERE author_kind = 'bridged' ORDER BY source_event_id"
    stored = world.runtime.database.peek(lambda db: db.column(sql))
    assert stored == [
        "Edit 0",
        "Edit 1",
        *["ann", "ann", "bob", "bob", "cy"],
        *["meg"] * 3,
        *["me"] * 4,
    ]
    assert sorted(each["name"] for each in await town.audiences()) == ["Ann", "Bob", "Cy", "Meg"]
    assert sum("are not kept" in each["text"] for each in await world.timeline()) == 1
    feed = Conversation("alerts", ConversationKind.FEED, "Alerts")
    with pytest.raises(Refusal, match="Try again later"):
        await town.write("ci", "Red.", feed)


async def test_a_burst_leaves_the_event_loop_mostly_free(clock, town, monkeypatch):
    def slowly(*arguments):
        clock.jump(0.001)
        stored_at.append(trio.current_time())
        return accept(*arguments)

    await town.world.call("bot.pause", bot_id="Ada")
    accept, began, stored_at = receiving.accept, trio.current_time(), []
    monkeypatch.setattr(receiving, "accept", slowly)
    monkeypatch.setattr(link, "thread_time", trio.current_time)
    await town.loft.bring("Ada", *(town.message("ann", "Hi.") for _ in range(20)))
    assert trio.current_time() - began == pytest.approx(0.02)  # Its start does not wait.
    async with hurrying(clock):
        await town.loft.bring("Ada", *(town.message("ann", "Hi.") for _ in range(100)))
    assert trio.current_time() - began > 4 * 0.12

    # Where the Human's next message may be behind them, the pace is quicker. It goes first.
    await town.world.call("provider.link", account_id=town.loft.accounts["Ada"], sender_id="me")
    async with hurrying(clock):
        await town.write("me", "/help")
    burst, stored_at[:] = [town.message(who, who) for who in ["bob"] * 200 + ["me"]], []
    async with hurrying(clock):
        await town.loft.bring("Ada", *burst)
    assert 2 * 0.2 < stored_at[-1] - stored_at[0] < 5 * 0.2
    sql = "SELECT text FROM source_events WHERE text IN ('bob', 'me') ORDER BY source_event_id"
    assert town.world.runtime.database.peek(lambda db: db.column(sql))[:2] == ["me", "bob"]


async def test_those_in_line_give_way_to_a_burst_but_not_for_ever(autojump_clock):
    line = slots.Slots(start=lambda _: None, is_running=lambda _: True)
    guests = [Audience("bot", f"aud_{number}") for number in range(9)]
    for guest in guests:
        line.start_in_turn(guest)
    await line.take(guests[0])
    assert trio.current_time() == 0
    line.give_way(link.BurstArriving())
    await line.take(guests[1])
    assert trio.current_time() == pytest.approx(1)
