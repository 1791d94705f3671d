"""The clock stands still in these, but for `world.set_clock`."""

import socket

import pytest

from actors.marketplace import FRESH_SECONDS
from tests.kit.fake_github import serve_github

BOT = "botharness-bot"


@pytest.fixture
def search(world, github):
    async def search(text="", kind="bot", **params):
        return await world.call("marketplace.search", kind=kind, text=text, **params)

    async def refusal(text="", **params):
        return await world.refusal("marketplace.search", kind="bot", text=text, **params)

    search.refusal = refusal
    return search


def names(page):
    return [each["name"] for each in page["listings"]]


async def test_github_is_asked_only_when_the_human_asks_and_by_topic(clock, world, github, search):
    url = github.list("grace/tea", BOT, stars=3, description="Brews\ntea.\x1b\u202e")
    github.list("grace/jam", BOT, stars=9, pushed_at="2025-01-01T00:00:00Z")
    github.list("grace/tea-skills", "botharness-skill")
    github.list("grace/tea-unlisted")
    await world.ask("Hello")
    assert github.asked == []

    assert names(await search()) == ["grace/jam", "grace/tea"]
    assert names(await search(order="updated")) == ["grace/tea", "grace/jam"]
    assert names(await search("tea", "skill")) == ["grace/tea-skills"]
    github.incomplete = True
    found = await search(" tea ")
    assert found["incomplete"] and found["listings"] == [
        {
            "name": "grace/tea",
            "url": url,
            "description": "Brews tea.",
            "stars": 3,
            "updated_at": 1_772_359_200,
        }
    ]
    assert await search("tea") == found and github.asked == [200] * 4
    refused = await search.refusal("a" + " OR a" * 6)
    assert refused.code == "invalid-params" and "five AND" in refused.message


async def test_pages_end_at_a_thousand_and_no_request_breaks_the_limit(
    clock, world, github, search
):
    for number in range(1010):
        github.list(f"grace/bot{number}", BOT, stars=number)
    pages = [await search()]
    while cursor := pages[-1]["cursor"]:
        if len(pages) == 10:
            refused = await search.refusal(cursor=cursor)
            assert refused.code == "rate-limited"
            wait = refused.data["retry_at"] - world.now()
            assert 60 <= wait <= 63
            world.set_clock(wait + 0.01)
        pages.append(await search(cursor=cursor))
    listed = [name for page in pages for name in names(page)]
    assert listed == [f"grace/bot{number}" for number in range(1009, 9, -1)]
    assert pages[-1]["total"] == 1010 and github.asked == [200] * 20
    assert (await search.refusal("other", cursor=pages[0]["cursor"])).code == "invalid-cursor"


async def test_each_kind_of_refusal_is_waited_out(clock, world, github, search):
    secondary = {"message": "You have exceeded a secondary rate limit."}
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(world.now()) - 900 + 30}
    for fault, seconds in [
        ((403, spent, {"message": "API rate limit exceeded"}), 31),
        ((429, {"Retry-After": 7}, secondary), 7),
        (None, 0),
        ((403, {}, secondary), 60),
        ((403, {}, secondary), 120),
        ((429, {"Retry-After": "9" * 400}, ""), 3600),
    ]:
        if not fault:
            await search("served")
            continue
        github.faults, github.asked = [fault], []
        refused = await search.refusal()
        assert refused.data["retry_at"] - world.now() == pytest.approx(seconds, abs=0.01)
        world.set_clock(seconds - 1)
        assert (await search.refusal("other")).code == "rate-limited"
        assert github.asked == [fault[0]]
        world.set_clock(1.1)
    github.faults = [(403, {}, {"message": "Access blocked"})]
    assert "403. Access blocked" in (await search.refusal()).message
    assert (await search())["total"] == 0


async def test_offline_the_last_answer_serves_and_says_so(clock, world, github, search):
    github.list("grace/tea", BOT)
    fresh, then = await search(), world.now()
    world.set_clock(FRESH_SECONDS + 1)
    for fault, code in [
        (None, "index-unreachable"),
        ((503, {}, "<html>"), "index-unreachable"),
        ((429, {}, ""), "rate-limited"),
    ]:
        github.faults = [fault] * 2
        old = await search()
        assert old["listings"] == fresh["listings"]
        assert (old["outdated"]["code"], old["outdated"]["fetched_at"]) == (code, then)
        assert (await search.refusal("other")).code == code
    world.set_clock(61)
    github.faults = [(200, {}, "<html>Sign in to this Wi-Fi")]
    assert (await search.refusal()).code == "index-failed"
    assert await search() == fresh
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        await world.call(
            "settings.set", marketplace_index=f"http://127.0.0.1:{deaf.getsockname()[1]}"
        )
        assert "host is online" in (await search.refusal()).message


async def test_any_file_is_an_index(clock, world, github, search):
    bots = [{"name": f"Bot {n}", "url": f"{github.url}/{n}.git", "stars": n} for n in range(60)]
    bots[59]["stars"], bots[58]["stars"], bots[0]["stars"] = "59", 58.0, "n/a"
    odd = [
        {
            "name": "Tea",
            "url": f"{github.url}/tea.git",
            "description": "茶",
            "updated": "2026-03-01",
        },
        {"name": "Local", "url": f"file://{github.root}"},
        {"name": "Keyed", "url": github.url.replace("//", "//grace:pw@")},
        {"name": "Twice", "url": bots[0]["url"]},
        {"name": 7},
    ]
    github.files = {"/list.json": {"bots": bots + odd}, "/other.json": {"name": "x"}}
    github.faults = [(301, {"Location": "/list.json"}, "")]
    await world.call("settings.set", marketplace_index=f"{github.url}/moved.json")
    first = await search()
    rest = await search(cursor=first["cursor"])
    assert names(first) + names(rest) == [*(bot["name"] for bot in bots), "Tea"]
    assert rest["cursor"] is None
    assert names(await search("茶 TEA")) == names(await search(order="updated"))[:1] == ["Tea"]
    assert names(await search(order="stars"))[0] == "Bot 59"
    assert names(await search(kind="skill")) == [] and github.asked == [301, 200]

    await world.call("settings.set", marketplace_index=f"{github.url}/list.json")
    await search()
    world.set_clock(FRESH_SECONDS + 1)
    assert names(await search()) == names(first) and github.asked[2:] == [200, 304]
    await world.call("settings.set", marketplace_index=f"{github.url}/other.json")
    assert "neither `bots`" in (await search.refusal()).message
    for url in ("list.json", f"file://{github.root}", odd[2]["url"]):
        assert (await world.refusal("settings.set", marketplace_index=url)).code == "invalid-params"


async def test_an_index_leads_to_no_other_private_address(clock, world, github, search):
    with serve_github(github.root, github.now) as other:
        github.push("grace/tea", {"PERSONA.md": "You are Tea."})
        github.faults = [(302, {"Location": other.index}, "")]
        assert (await search.refusal()).code == "private-address"
        github.faults = [
            (200, {"Link": f'<{other.index}>; rel="next"'}, {"total_count": 1, "items": []})
        ]
        assert (await search.refusal(cursor=(await search())["cursor"])).code == "private-address"
        assert other.asked == []
        there = {"kind": "bot", "url": f"{other.url}/grace/tea.git"}
        assert (await world.refusal("marketplace.show", **there)).code == "private-address"
        await world.call("settings.set", fetch_private_hosts=other.url.removeprefix("http://"))
        assert (await world.call("marketplace.show", **there))["persona"] == "You are Tea."
