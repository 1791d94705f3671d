"""The benchmark runs and counts rightly. Nothing here depends on how fast anything is."""

import msgspec
import pytest
from rich.console import Console

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.groups.attention import AttentionPlan, measure_attention
from benchmarks.groups.fan_out import FanOutPlan, measure_fan_out
from benchmarks.growth import Growth, GrowthPlan
from benchmarks.kit.latency import Latency
from benchmarks.kit.machine import Machine
from benchmarks.large import report as large_report
from benchmarks.large import run as large
from benchmarks.large.disturbances import DisturbancePlan
from benchmarks.large.profile import ProfilePlan, prepare
from benchmarks.large.traffic import Team
from benchmarks.load import report as load_report
from benchmarks.load import run as load
from benchmarks.load.full_context import FullContextPlan
from benchmarks.load.listeners import ListenersPlan
from benchmarks.load.many_bots import ManyBotsPlan
from benchmarks.load.sends import SendsPlan
from benchmarks.report import as_json, as_tables
from benchmarks.run import Plan, Results, Score, run
from benchmarks.scenarios.harvest import Harvest, HarvestPlan
from benchmarks.scenarios.wake import Wake, WakePlan
from benchmarks.targets import judge
from harness.attention.records import Mode
from harness.home import Home

TINY = Plan(
    warm_up=1,
    wake=WakePlan(turns=3, rounds=2),
    harvest=HarvestPlan(bursts=2, seconds=600),
    growth=GrowthPlan(early_turn=2, late_turn=4, window=2, pairs=2),
    groups=None,
)


@pytest.mark.parametrize("contestant", [BOTHARNESS, FLOOR], ids=lambda each: each.name)
async def test_a_reply_and_a_burst_each_cost_one_model_call(contestant, tmp_path):
    results = await run([contestant], TINY, tmp_path, isolated=False)

    score = results.scores[contestant.name]
    assert (score.wake.latency.samples, score.wake.calls_per_reply) == (6, 1)
    assert (score.harvest.latency.samples, score.harvest.calls_per_burst) == (2, 1)
    assert 0 < score.wake.first_request_bytes < 12_000
    if contestant is BOTHARNESS:
        assert (score.growth.early.samples, score.growth.late.samples) == (4, 4)
    assert msgspec.json.decode(as_json(results, judge(results)), type=Results) == results


async def test_quieter_attention_modes_cost_fewer_calls(tmp_path):
    plan = AttentionPlan(messages=30, mention_every=10, pace_seconds=0, model_seconds=0)
    spent = await measure_attention(tmp_path, plan)

    assert 1 <= spent[Mode.ALL].calls <= 30
    assert 1 <= spent[Mode.DIGEST].calls <= 30 / 5 + 3
    assert 1 <= spent[Mode.MENTIONS].calls <= 3
    assert 1 <= spent[Mode.SILENT].calls <= 3
    assert all(each.input_tokens > each.cache_read_tokens for each in spent.values())


async def test_fan_out_times_each_cold_and_warm_wake(tmp_path):
    fan_out = await measure_fan_out(tmp_path, FanOutPlan(bots=5, starts=2, warm_wakes=2))

    assert (fan_out.cold.last.samples, fan_out.warm.last.samples) == (2, 4)


async def test_the_large_profile_is_built_once_and_every_read_is_answered(tmp_path):
    plan = large.Plan(ProfilePlan(Team(bots=5, groups=3), 4, 300), repeats=1, warm_up=1, turns=2)
    plan = msgspec.structs.replace(plan, disturbances=DisturbancePlan(0, output_bytes=100_000))
    prepare(plan.profile, tmp_path, Home(tmp_path / "first"))
    (history,) = tmp_path.glob("history-*")
    built = history.stat().st_mtime_ns
    home = Home(tmp_path / "second")
    prepare(plan.profile, tmp_path, home)
    assert history.stat().st_mtime_ns == built

    results = await large.run(plan, home, tmp_path, isolated=False)

    rows = {(read.topic, read.label): read.rows for read in results.reads}
    assert (rows["Search", "common word"], rows["Search", "no hit"]) == (20, 0)
    assert rows["Search", "two Chinese characters"] > 0
    assert rows["Timeline", "old page"] == 50
    assert all(rows["Human Inbox", each] for each in ("mentions", "unread", "information"))
    assert results.wakes.backlog.samples == 2
    assert len(results.disturbed.during) == 3
    Console(record=True).print(large_report.as_tables(results))


async def test_under_load_no_subscriber_misses_a_message_and_the_stalled_one_is_cut(tmp_path):
    plan = load.Plan(
        ManyBotsPlan(bots=10, starts=1, calm_seconds=0, idle_seconds=0.01),
        FullContextPlan(tokens=8000, starts=1),
        SendsPlan(calls=20, rounds=1, model_seconds=0),
        ListenersPlan(clients=3, messages=300, characters=100_000),
    )
    results = await load.run(plan, tmp_path, isolated=False)

    assert (results.listeners.complete, results.listeners.stalled_was_cut) == (3, True)
    assert results.full_context.request_bytes >= 4 * 8000
    Console(record=True).print(load_report.as_tables(results))


def test_percentiles_are_the_median_and_the_nearest_rank():
    assert Latency.of(range(200, 0, -1)) == Latency(samples=200, p50_ms=100_500, p99_ms=198_000)


def test_the_report_marks_each_target_met_or_missed():
    def taking(ms):
        return Latency(samples=1, p50_ms=ms, p99_ms=ms)

    ours = Score(Wake(taking(2), 1, 12_000), Harvest(taking(6), 1), Growth(taking(2), taking(3)))
    peer = Score(Wake(taking(10), 1, 100), Harvest(taking(500), 50), None)
    machine = Machine("Linux", "x86_64", 2, "3.11", "ext4", fsync=taking(1))
    results = Results(Plan(), machine, False, {"BotHarness": ours, "LangGraph": peer})

    assert [(verdict.measure, verdict.value, verdict.met) for verdict in judge(results)] == [
        ("LangGraph's wake / ours", 5, True),
        ("Wake at turn 300 / at turn 20", 1.5, False),
        ("Harvest / wake", 3, True),
        ("Model calls per reply", 1, True),
        ("Bytes in a new bot's first request", 12_000, False),
    ]
    console = Console(record=True, width=100)
    console.print(as_tables(results))
    text = console.export_text()
    assert text.count(" missed") == 2
    assert "not isolated" in text
