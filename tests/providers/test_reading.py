"""Conversations on platforms, read and searched like Channels."""

from contextlib import closing
from unittest.mock import Mock

from msgspec.structs import replace

from harness.bots import registry as bots
from harness.messaging import channels
from harness.providers import hearing, reading
from harness.providers.wire import Recall
from harness.search import finding
from harness.search.finding import Query
from harness.store.connection import connect
from harness.store.transaction import Db
from tests.kit.fake_model import call, say
from tests.kit.world import Puppet, results
from tests.providers.direct_adapter import ROOM, said
from tests.purge.test_purge import purge


async def test_the_human_reads_all_of_a_conversation_and_a_bot_what_it_was_given(world, loft):
    async def found(text, **more):
        hits = (await world.call("channel.search", text=text, **more))["hits"]
        return [hit["message"]["text"] for hit in hits]

    await world.add_bot("Bo")
    await loft.add("Ada")
    await loft.bring("Ada", said("1", "quince"), said("2", "medlar"))
    await loft.rest()
    await loft.add("Bo")
    world.fake.script = lambda request: call("stay_silent")
    await loft.bring("Ada", said("1", "quince jam", version=1), Recall("room", "2"))
    await loft.bring("Bo", said("3", "quince tart"))
    await loft.rest()

    (room,) = (await world.call("channel.list", kind="external"))["channels"]
    place = room["channel_id"]
    assert (room["name"], room["can_send"]) == ("Room", False)
    texts = ["quince jam", "", "re quince medlar", "quince tart"]
    assert [each["text"] for each in await world.timeline(place)] == texts
    assert await found("medlar") == ["re quince medlar"]
    assert await found("quince", author_kind="bridged") == ["quince tart", "quince jam"]
    assert place not in str(await world.call("roster.get"))
    refusal = await world.refusal("channel.send", channel_id=place, message_id="m", text="hi")
    assert refusal.code == "read-only"

    model = world.fake.script = Puppet()
    await world.send("look", to="Bo")
    read = []
    for more in ({}, {"channel_id": place}, {"author_kind": "bridged"}):
        read.append(await model.step(call("channel_read", text="quince", **more)))
    read.append(await model.step(say("done")))
    seen = [[m["text"] for m in results(each)[0]["messages"]] for each in read[1:]]
    assert seen == [[], ["quince tart"], ["quince tart"]]

    first = (await world.timeline(place))[0]["message_id"]
    await purge(world, {"channel_id": place, "message_ids": [first]})
    assert await found("quince", channel_id=place) == ["quince tart"]


async def test_a_search_looks_at_no_guest_and_its_cursor_outlasts_a_new_one(
    world, loft, monkeypatch
):
    async def write(where):
        event = replace(said("1", "quince"), conversation=replace(ROOM, conversation_id=where))
        await loft.bring("Ada", event)
        await loft.rest()

    def read(cursor=None):
        with closing(connect(world.home.database, read_only=True)) as connection:
            db = Db(connection)
            bot_id = bots.get(db, "Ada").bot_id
            known = tuple(reading.known_to(db, bot_id))
            asked = Query(reader=channels.as_author(bot_id), text="quince", places=known)
            return reading.at_home(db, bot_id), finding.find(db, asked, 1, cursor)

    world.fake.script = lambda request: call("stay_silent")
    await loft.add("Ada", access="home")
    await world.call("provider.grant", binding_id="pigeon", conversation_id="*")
    for where in ("room", "porch"):
        await write(where)
    _, first = read()
    await write("garden")
    monkeypatch.setattr(hearing, "access_of", judged := Mock(wraps=hearing.access_of))
    at_home, second = read(cursor=first.cursor)
    assert (at_home, judged.call_count) == ({second.hits[0].channel_id}, 1)

    await world.add_bot("Bo")
    model = world.fake.script = Puppet()
    await world.send("look", to="Bo")
    await model.step(call("channel_read", channel_id=first.hits[0].channel_id))
    assert results(await model.step(say("done")))[0]["code"] == "not-found"
