"""Each benchmark runs, at the least size that shows whether it counts rightly."""

import os

import pytest

from benchmarks import (
    chat_api,
    growth,
    harvest,
    history,
    lore,
    machines,
    mcp_tools,
    providers,
    purge,
    roleplay,
    year,
)
from benchmarks.browser import benchmark as browser
from benchmarks.groups import benchmark as groups
from benchmarks.groups.attention import AttentionPlan
from benchmarks.groups.fan_out import FanOutPlan
from benchmarks.guests import benchmark as guests
from benchmarks.kit.disk import QUICK
from benchmarks.large import benchmark as large
from benchmarks.large import reads
from benchmarks.large.disturbances import DisturbancePlan
from benchmarks.large.profile import SMALL
from benchmarks.load import benchmark as load
from benchmarks.load.full_context import FullContextPlan
from benchmarks.load.listeners import ListenersPlan
from benchmarks.load.many_bots import ManyBotsPlan
from benchmarks.load.sends import SendsPlan
from benchmarks.web import benchmark as web
from tests.kit.site import find_chromium

needs_chromium = pytest.mark.skipif(
    not (find_chromium() or os.environ.get("CI")), reason="needs Chromium"
)


async def test_a_harvest_costs_one_model_call_and_is_judged_by_the_floors(tmp_path, monkeypatch):
    monkeypatch.setattr(harvest, "disks", lambda folder: [QUICK])

    result = await harvest.measure(harvest.Plan(bursts=1, warm_up=0), tmp_path)

    table, (target,) = result.tables[harvest.TABLE], result.targets.values()
    assert table["Model calls"] == {"BotHarness": 1, "Floor": 1}
    ours, floor = table["Quick disk"].values()
    assert target.value == ours.p50_ms / floor.p50_ms


async def test_growth_times_a_window_of_turns_at_each_length(tmp_path):
    plan = growth.Plan(early_turn=2, late_turn=4, window=2, pairs=1)

    result = await growth.measure(plan, tmp_path)

    assert samples(result.tables[growth.TABLE]) == [2, 2]


async def test_a_platforms_history_is_read_beside_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_COMMANDS", {})

    result = await history.measure(history.Plan(small=5, large=5, repeats=1), tmp_path)

    assert result.tables[history.TABLE]["`recall`"].keys() == {"Groups, 5", "Platform, 5"}


async def test_the_chat_api_is_timed_beside_a_send(tmp_path):
    result = await chat_api.measure(chat_api.Plan(turns=1, warm_up=0, resent=3), tmp_path)

    assert samples(result.tables[chat_api.TABLE]) == [1] * 4


async def test_many_mcp_tools_are_timed_beside_one(tmp_path):
    result = await mcp_tools.measure(mcp_tools.Plan(servers=1, tools=40, runs=1), tmp_path)

    assert result.tables[mcp_tools.TABLE]["`find_tools`"].keys() == {"1 tool", "40 tools"}


async def test_a_machine_is_timed_beside_the_host(tmp_path):
    plan = machines.Plan(runs=1, assignments=1, think_seconds=1, turns=1)

    result = await machines.measure(plan, tmp_path)

    assert samples(result.tables[machines.WAKES]) == [1, 1] and len(result.targets) == 5


async def test_purges_are_timed_beside_writes(tmp_path):
    result = await purge.measure(purge.Plan(messages=400, megabytes=0, later=1, turns=30), tmp_path)

    assert len(result.tables[purge.TABLE]) == 10


async def test_a_simulated_day_leaves_files_that_are_too_young_to_expire(tmp_path):
    sizes = (await year.measure(year.Plan(days=1, turns=1), tmp_path)).tables[year.TABLE]

    assert min(sizes["Spilled output and fetched pages"].values()) > 0.15
    assert min(sizes["Scratch folders"].values()) > 0.07


async def test_quieter_attention_modes_cost_fewer_calls(tmp_path):
    attention = AttentionPlan(messages=30, mention_every=10, pace_seconds=0, model_seconds=0)
    plan = groups.Plan(attention=attention, fan_out=FanOutPlan(bots=3, starts=1, warm_wakes=2))

    spent, fan_out = (await groups.measure(plan, tmp_path)).tables.values()

    for mode, most in {"all": 30, "digest": 30 / 5 + 3, "mentions": 3, "silent": 3}.items():
        assert 1 <= spent[f"`{mode}`"]["Model calls"] <= most
    assert samples(fan_out) == [1, 1, 2, 2]


async def test_every_read_of_the_large_profile_is_answered(tmp_path, tmp_path_factory):
    plan = large.Plan(
        folder=tmp_path_factory.getbasetemp(),  # The tests of query plans keep this profile there.
        profile=SMALL,
        days=SMALL.days,
        repeats=1,
        warm_up=1,
        turns=1,
        disturbances=DisturbancePlan(0, output_bytes=100_000),
    )

    result = await large.measure(plan, tmp_path)

    rows = {label: cells["Rows"] for label, cells in result.tables[reads.TABLE].items()}
    assert (rows["Search: common word"], rows["Search: no hit"]) == (20, 0)
    assert rows["Search: two Chinese characters"] > 0
    assert rows["Timeline: old page"] == 50
    assert all(rows[f"Human Inbox: {each}"] for each in ("mentions", "unread", "information"))
    assert len(result.targets) == 8


async def test_under_load_no_subscriber_misses_a_message(tmp_path):
    plan = load.Plan(
        many_bots=ManyBotsPlan(bots=10, starts=1, calm_seconds=0, idle_seconds=0.01),
        full_context=FullContextPlan(tokens=8000, starts=1),
        sends=SendsPlan(calls=20, rounds=1, model_seconds=0),
        listeners=ListenersPlan(clients=3, messages=30, characters=100),
    )

    result = await load.measure(plan, tmp_path)

    assert result.targets["Subscribers that miss or repeat a message"].value == 0
    assert len(result.tables) == 4


async def test_each_phase_with_guests_is_timed(tmp_path):
    plan = guests.Plan(guests=3, turns=1, bursts=1, launches=1, bots=1)

    result = await guests.measure(plan, tmp_path)

    assert len(result.tables[guests.HUMAN]) == 5 and len(result.targets) == 6
    assert all(0 < target.value < 1000 for target in result.targets.values())


async def test_each_slack_event_and_each_local_wake_is_timed(tmp_path):
    result = await providers.measure(providers.Plan(turns=2, warm_up=1), tmp_path)

    assert samples(result.tables[providers.TABLE]) == [2, 2, 2]


async def test_both_stories_are_played_with_their_lore(tmp_path):
    plan = roleplay.Plan(early_turn=2, turns=5, lore=100, runs=1, restarts=1)

    table = (await roleplay.measure(plan, tmp_path)).tables[roleplay.TABLE]

    early, late = table["Tokens in the context"].values()
    assert early < late
    assert min(table["Lore entries in it"].values()) > 10


async def test_lore_fires_in_each_turn(tmp_path):
    *_, fired = (await lore.measure(lore.Plan(entries=5), tmp_path)).tables[lore.TABLE].values()

    assert 1 <= fired["Measured"] <= 5


@needs_chromium
async def test_the_web_client_opens_the_channel_and_scrolls_back(tmp_path):
    plan = web.Plan(folder=tmp_path, bots=4, messages=200, repeats=1, pages=2)

    result = await web.measure(plan, tmp_path)

    assert samples(result.tables[web.TABLE]) == [1, 1, 1, 1, 2]
    assert result.tables["Scrolling back"]["Messages passed"] == {"Count": 150}


@needs_chromium
async def test_our_outline_is_smaller_than_playwrights_snapshot(tmp_path):
    result = await browser.measure(browser.Plan(runs=1, pages=("small",)), tmp_path)

    ours, *theirs = (cells["Bytes"] for cells in result.tables[browser.TABLE].values())
    assert 0 < ours < min(theirs)


def samples(table):
    return [cell.samples for cells in table.values() for cell in cells.values()]
