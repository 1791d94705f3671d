import base64
import json
import random

import pytest

from tests.gateway.history import fill, through
from tests.gateway.wire import open_wire, request


async def page(world, **params):
    return await world.call("channel.timeline", channel_id="Ada", **params)


def revisions_of(page):
    return [message["revision"] for message in page["messages"]]


async def test_an_empty_channel_has_one_empty_page(world):
    assert await page(world) == {"messages": [], "older_cursor": None, "newer_cursor": None}


async def test_pages_go_from_the_latest_to_older_and_back_to_newer(world):
    await fill(world, "abcdefg")
    latest = await page(world, limit=3)
    assert (revisions_of(latest), latest["newer_cursor"]) == ([5, 6, 7], None)
    await fill(world, "h")
    oldest = await page(world, limit=4, cursor=latest["older_cursor"])
    assert (revisions_of(oldest), oldest["older_cursor"]) == ([1, 2, 3, 4], None)
    newer = await page(world, limit=4, cursor=oldest["newer_cursor"])
    assert (revisions_of(newer), newer["newer_cursor"]) == ([5, 6, 7, 8], None)


async def test_a_page_around_a_message_is_centred_and_full_at_the_edges(world):
    await fill(world, "abcdefghi")
    ids = {message["revision"]: message["message_id"] for message in await world.timeline()}
    for centre, expected in {5: [4, 5, 6], 1: [1, 2, 3], 9: [7, 8, 9]}.items():
        assert revisions_of(await page(world, limit=3, around=ids[centre])) == expected


async def test_a_page_can_start_or_end_next_to_any_revision(world):
    await fill(world, "abcde")
    for before, expected in {0: [], 1: [], 2: [1], 5: [3, 4], 2**53: [4, 5]}.items():
        assert revisions_of(await page(world, limit=2, before_revision=before)) == expected
    for after, expected in {0: [1, 2], 4: [5], 5: [], 2**53: []}.items():
        assert revisions_of(await page(world, limit=2, after_revision=after)) == expected
    both = {"channel_id": "Ada", "before_revision": 4, "after_revision": 0}
    assert (await world.refusal("channel.timeline", **both)).code == "invalid-params"


async def test_paging_from_anywhere_with_any_limits_yields_every_message_once(world):
    rng, ids = random.Random(0), []

    async def grow(count):
        await fill(world, rng.choices(["short", "😀" * 90_000], [12, 1], k=count))

    def limit():
        return rng.choice([1, 2, 3, 7, 50, 200])

    await grow(40)
    for _ in range(15):
        start = await page(world, limit=limit(), around=rng.choice([None, *ids]))
        seen, older, newer = start["messages"], start["older_cursor"], start["newer_cursor"]
        while older:
            more = await page(world, limit=limit(), cursor=older)
            seen, older = more["messages"] + seen, more["older_cursor"]
        if newer or not ids:
            await grow(rng.randrange(3) if ids else 0)
        while newer:
            more = await page(world, limit=limit(), cursor=newer)
            seen, newer = seen + more["messages"], more["newer_cursor"]
        (newest,) = revisions_of(await page(world, limit=1))
        assert [message["revision"] for message in seen] == through(newest)
        ids = [message["message_id"] for message in seen]


@pytest.mark.parametrize("character", ["x", "😀", '"', "\1"])
async def test_a_page_of_long_messages_fits_the_1_mib_that_clients_accept(world, character):
    await fill(world, [character * 100_000] * 9)
    async with open_wire(world.endpoint) as wire:
        await wire.send(request("channel.timeline", channel_id="Ada", limit=200))
        frame = await wire.receive_text()
    assert len(frame.encode()) < 2**20
    latest = json.loads(frame)["result"]
    assert revisions_of(latest)[-1] == 9
    assert latest["older_cursor"]


async def test_a_cursor_from_anywhere_else_is_refused(world):
    await world.add_bot("Bo")
    for bot in ("Ada", "Bo"):
        await fill(world, "abc", of=bot)
    own = (await page(world, limit=1))["older_cursor"]
    for cursor in (
        (await world.call("channel.timeline", channel_id="Bo", limit=1))["older_cursor"],
        (await world.call("bot.list", limit=1))["cursor"],
        own[:-8],
        "nonsense",
        "京",
        base64.urlsafe_b64encode(b"\x92\xa0" + b"\x91" * 100_000).decode(),
    ):
        refusal = await world.refusal("channel.timeline", channel_id="Ada", cursor=cursor)
        assert refusal.code == "invalid-cursor"


async def test_a_page_that_cannot_exist_is_refused(world):
    await fill(world, "ab")
    latest = await page(world, limit=1)
    both = {"cursor": latest["older_cursor"], "around": latest["messages"][0]["message_id"]}
    for params, code in (
        ({"limit": 0}, "invalid-params"),
        ({"limit": 201}, "invalid-params"),
        (both, "invalid-params"),
        ({"around": "unknown"}, "not-found"),
    ):
        assert (await world.refusal("channel.timeline", channel_id="Ada", **params)).code == code
