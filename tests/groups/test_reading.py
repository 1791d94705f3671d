import json
import random
from itertools import pairwise

import pytest

from harness.search import index
from tests.kit.fake_model import call, calls, in_order
from tests.kit.world import eventually, is_assignment, report, results


@pytest.fixture
async def quiet(team):
    await team.tune("silent", "Ada", "Bo")
    return team


def texts(excerpt):
    return [message["text"] for message in excerpt["messages"]]


def size(result):
    return len(json.dumps(result, ensure_ascii=False, separators=(",", ":")))


async def unread(world):
    return sum(item["state"] == "pending" for item in await world.inbox())


async def test_channel_list_shows_only_the_bots_own_channels_and_filters_them(team):
    await team.group("Closed", "Bo")
    await team.use("Ada", "group_create", name="Club")
    everything, groups, named, shared = await team.use_all(
        "Ada",
        call("channel_list"),
        call("channel_list", kind="group"),
        call("channel_list", name="CL"),
        call("channel_list", member_bot_id="Bo"),
    )
    assert [{c["name"] for c in each["channels"]} for each in (everything, groups, named)] == [
        {"Ada", "Crew", "Club"},
        {"Crew", "Club"},
        {"Club"},
    ]
    assert named["channels"][0]["yours"] is True
    (crew,) = shared["channels"]
    assert crew["members"] == {"local": "Human", team.ids["Ada"]: "Ada", team.ids["Bo"]: "Bo"}


async def test_long_lists_of_channels_and_contacts_come_in_pages(world, team):
    for number in range(22):
        await world.add_bot(f"Extra {number}", description="Long. " * 100)
        await team.group(f"Room {number}", "Ada")
    for tool, key in [("channel_list", "channels"), ("list_bot_contacts", "bots")]:
        first = await team.use("Ada", tool)
        second = await team.use("Ada", tool, cursor=first["cursor"])
        assert "cursor" not in second and size(first) <= 12_000
        assert len({each["name"] for each in first[key] + second[key]}) == 24


async def test_contacts_are_found_by_description_and_never_show_a_persona(world, team):
    await world.call("bot.update", bot_id="Cy", description="Knows TAX law.", persona="Secretive.")
    found = await team.use("Ada", "list_bot_contacts", query="tax")
    assert found == {
        "bots": [{"bot_id": team.ids["Cy"], "name": "Cy", "description": "Knows TAX law."}]
    }


async def test_channel_read_filters_by_author_time_and_words(clock, world, quiet):
    await quiet.wait_until(clock, "2040-01-10T12:00Z")
    await quiet.post("Monday's plan")
    await quiet.wait_until(clock, "2040-01-11T12:00Z")
    await quiet.use("Bo", "channel_send", channel_id="Crew", text="我去北京了")
    await quiet.post("Tuesday's plan")
    cases = [
        ({}, ["Monday's plan", "我去北京了", "Tuesday's plan"]),
        ({"limit": 1}, ["Tuesday's plan"]),
        ({"author_kind": "bot"}, ["我去北京了"]),
        ({"author_bot_id": "Ada"}, []),
        ({"until": "2040-01-10"}, ["Monday's plan"]),
        ({"since": "1970-01-01", "until": "2040-01-10"}, ["Monday's plan"]),
        ({"since": "2040-01-11", "text": "plan"}, ["Tuesday's plan"]),
        ({"text": "北京"}, ["我去北京了"]),
        ({"text": "mon*"}, ["Monday's plan"]),
    ]
    reads = [call("channel_read", channel_id="Crew", **filters) for filters, _ in cases]
    found = [texts((await quiet.use_all("Ada", read))[0]) for read in reads]
    assert found == [expected for _, expected in cases]


async def test_a_search_without_a_channel_covers_the_bots_own_channels_only(quiet):
    await quiet.group("Closed", "Bo")
    for channel in ("Crew", "Closed", "Cy"):
        await quiet.post(f"treasure in {channel}", channel)
    (found,) = (await quiet.use("Ada", "channel_read", text="treasure"))["messages"]
    assert (found["text"], found["channel_id"]) == ("treasure in Crew", quiet.crew)


async def test_a_read_keeps_to_its_budget_and_observes_only_what_it_returns(world, quiet):
    sent = await quiet.flood(f"{number:<2500}" for number in range(10))
    read, cursor = [], None
    while cursor or not read:
        page = await quiet.use("Ada", "channel_read", channel_id="Crew", cursor=cursor)
        read, cursor = texts(page) + read, page.get("cursor")
        assert size(page) <= 12_000
        assert await unread(world) == len(sent) - len(read)
    assert read == sent


async def test_a_cursor_works_only_for_its_own_filters(quiet):
    await quiet.flood(["one", "two"])
    cursor = (await quiet.use("Ada", "channel_read", channel_id="Crew", limit=1))["cursor"]
    refused = await quiet.use("Ada", "channel_read", channel_id="Crew", text="one", cursor=cursor)
    assert refused["code"] == "invalid-cursor"


async def test_a_long_message_is_read_in_parts_and_observed_only_at_its_end(world, quiet):
    text = 'A "quoted" line.\n' * 1500
    where = {"channel_id": "Crew", "message_id": await quiet.post(text)}
    parts = [await quiet.use("Ada", "channel_read", channel_id="Crew")]
    while cursor := parts[-1].get("content_cursor"):
        assert await unread(world) == 1
        parts.append(await quiet.use("Ada", "channel_read", **where, content_cursor=cursor))
    assert "".join(texts(part)[0] for part in parts) == text
    assert len(parts) > 2 and max(map(size, parts)) <= 12_000
    assert await unread(world) == 0


async def test_what_a_bot_has_read_does_not_wake_it_again(clock, team):
    await team.post("In a digest.")
    await team.use("Ada", "channel_read", channel_id="Crew")
    await team.wait(clock, 31)
    assert (team.heard("Ada"), team.heard("Bo")) == (["Use your tools."], ["In a digest."])


async def test_the_index_and_the_unindexed_tail_give_the_same_results(world, quiet, monkeypatch):
    async def search_all():
        pages = [await quiet.pages("channel.search", "hits", limit=25, **q) for q in queries]
        return [[hit["message"]["text"] for page in each for hit in page] for each in pages]

    async def is_indexed():
        return world.runtime.database.peek(index.indexed_through) >= 80

    rng = random.Random(1)
    pieces = ["北京", "京", "大学", "Café", "king", "liking", "a_b", "AND", "ไทย", "ß", "42", "\0"]
    phrases = ["".join(rng.choices([*pieces, " ", " ", "-"], k=6)) + "." for _ in range(80)]
    words = [*pieces[:-1], "北京大学", "cafe king", '"king 42"', "lik*", "ss", "NOT king", "京 42"]
    queries = [{"text": word} for word in words] + [{"channel_id": "Crew"}, {"author_kind": "bot"}]
    with monkeypatch.context() as patched:
        patched.setattr(index, "catch_up", lambda tx: False)
        await quiet.flood(phrases)
        from_tail = await search_all()
    await world.restart()
    await eventually(is_indexed, True)
    assert await search_all() == from_tail
    assert from_tail[0] == [phrase for phrase in reversed(phrases) if "北京" in phrase] != []


async def test_a_prefix_is_found_once_in_new_messages_and_in_old(world, quiet):
    async def is_indexed():
        return world.runtime.database.peek(index.indexed_through) >= len(phrases)

    phrases = [f"deployed {n}" if n % 8 == 0 else f"chatter {n}" for n in range(600)]
    await quiet.flood(phrases)
    await eventually(is_indexed, True)
    pages = await quiet.pages("channel.search", "hits", text="deploy*", limit=50)
    assert [hit["message"]["text"] for page in pages for hit in page] == phrases[::8][::-1]


@pytest.mark.parametrize("allowed", [True, False])
async def test_an_assignment_reads_at_most_the_channel_that_caused_it(world, quiet, allowed):
    await quiet.post("A private plan.", "Ada")
    await quiet.post("The crew's plan.")
    reads = calls(call("channel_read", text="plan"), call("channel_read", channel_id="Ada"))
    quiet.assignment_habit = in_order(reads, report("completed", "Read."))
    start = call("create_assignment", purpose="Read", instructions="Go.", read_channel=allowed)
    quiet.plan("Ada", start)
    await quiet.post("Sum up.", mention_bot_ids=["Ada"])
    first, second = filter(is_assignment, world.fake.requests)
    assert ("channel_read" in first.tool_names) is allowed
    returned = [each.get("code") or texts(each) for each in results(second)]
    expected = ["The crew's plan."] if allowed else "forbidden"
    assert returned in ([expected, "forbidden"], ["forbidden", expected])
    assert await unread(world) == 1


async def test_a_toolset_is_callable_unloaded_and_loading_it_starts_one_epoch(world, team):
    assert await team.use("Ada", "schedule_list") == []
    load = call("load_toolset", name="schedules")
    await team.use_all("Ada", load, load)
    await team.restart()
    await team.use_all("Ada", load)
    requests = team.requests("Ada")
    assert ["schedule_list" in r.tool_names for r in requests] == [False] * 3 + [True] * 3
    assert [new.extends(old) for old, new in pairwise(requests)] == [True, True, False, True, True]
    assert "memory_commit" not in requests[-1].tool_names
