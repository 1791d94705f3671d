"""The comparison counts rightly. No peer runs here, and nothing depends on speed."""

import sys
from xml.etree import ElementTree

import msgspec
import pytest
from typer.testing import CliRunner

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.peer import peer_process
from benchmarks.kit.latency import Latency
from benchmarks.kit.machine import Machine
from benchmarks.kit.stage import open_venue
from benchmarks.peers.__main__ import app
from benchmarks.peers.crash import CrashPlan, Delivered, measure_crash
from benchmarks.peers.crowd import CrowdPlan
from benchmarks.peers.run import Plan, Results, Score, run
from benchmarks.scenarios.harvest import Harvest, HarvestPlan
from benchmarks.scenarios.wake import Wake


async def test_a_round_takes_every_measure_and_the_host_delivers_all_after_a_kill(tmp_path):
    harvest = HarvestPlan(waiting=3, bursts=2, seconds=600)
    plan = Plan(1, 1, 2, 1, CrowdPlan(3, wakes=2), harvest, CrashPlan(quiet_seconds=30))

    results = await run([BOTHARNESS], plan, tmp_path, isolated=False, announce=print)

    score = results.scores["BotHarness"]
    timed = (score.wake.latency, score.harvest.latency, score.crowd, score.launch)
    assert [each.samples for each in timed] == [2, 2, 2, 1]
    assert (score.wake.calls_per_reply, score.harvest.calls_per_burst) == (1, 1)
    assert score.crashes == [Delivered(unprompted=20, prompted=20)]
    assert score.one_conversation_mib > 10


async def test_a_contestant_that_never_rereads_its_store_delivers_nothing_after_a_kill(tmp_path):
    async with open_venue(FLOOR, tmp_path) as venue:
        delivered = await measure_crash(venue, CrashPlan(quiet_seconds=0.1))

    assert delivered == Delivered(unprompted=0, prompted=0)


async def test_no_peer_starts_outside_the_namespace(tmp_path):
    with pytest.raises(PermissionError, match="only loopback"):
        async with peer_process([sys.executable, "-c", ""], tmp_path):
            pass


def test_each_target_is_against_the_best_peer_and_the_chart_is_to_scale(tmp_path):
    def taking(ms):
        return Latency(1, ms, ms)

    def score(packages, wake, launch):
        timed = Wake(taking(wake), 1, 9), Harvest(taking(wake), 1), taking(wake), taking(launch)
        return Score(packages, *timed, 50, 60, [Delivered(18, 20), Delivered(20, 20)])

    scores = {
        "BotHarness": score((), wake=2, launch=500),
        "Floor": score((), wake=1, launch=100),
        "Quick <b>": score(("quick",), wake=10, launch=3000),
        "Light": score(("light",), wake=40, launch=900),
    }
    results = Results(Plan(), Machine("Linux", "x", 2, "3.11", "ext4", taking(1)), True, scores)
    (tmp_path / "peers.json").write_bytes(msgspec.json.encode(results))

    printed = CliRunner().invoke(app, ["--redraw", "--out", str(tmp_path)]).stdout

    assert "| Wake p50: Quick <b> / ours | 5 | at least 5 | met |" in printed
    assert "| Launch to first request: Light / ours | 1.8 | at least 2 | **missed** |" in printed
    assert "| Delivered unprompted | 18 | at least 20 | **missed** |" in printed
    wake = ElementTree.parse(tmp_path / "peers.svg").find("{*}g")
    bars = {row[0].text: float(row[1].get("width")) for row in wake.findall("{*}g")}
    assert {name: bar / bars["BotHarness"] for name, bar in bars.items()} == {
        "BotHarness": 1,
        "Quick <b>": 5,
        "Light": 20,
    }
