"""The comparison counts rightly. No peer runs here."""

import sys
from collections import defaultdict
from xml.etree import ElementTree

import pytest

from benchmarks import wake
from benchmarks.__main__ import main
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.nanobot import NANOBOT
from benchmarks.contestants.peer import peer_process
from benchmarks.kit.disk import QUICK
from benchmarks.kit.result import Result, as_json
from benchmarks.kit.stage import open_venue
from benchmarks.peers import benchmark as peers
from benchmarks.peers.crash import measure_crash


async def test_a_round_takes_every_measure_and_the_host_delivers_all_after_a_kill(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(wake, "disks", lambda folder: [QUICK])
    plan = peers.Plan(only=("botharness",), short=True, quiet_seconds=30, out=tmp_path)

    result = await peers.measure(plan, tmp_path)

    assert result.tables[wake.TABLE][wake.label(QUICK.name)]["BotHarness"].samples == 3
    assert result.tables[wake.TABLE][peers.PROMPTED] == {"BotHarness": "20"}
    assert [target.met for target in result.targets.values()] == [True] * 4


async def test_a_contestant_that_never_rereads_its_store_delivers_nothing_after_a_kill(tmp_path):
    async with open_venue(FLOOR, tmp_path) as venue:
        assert await measure_crash(venue, quiet_seconds=0.05) == (0, 0)


async def test_no_peer_starts_outside_the_namespace(tmp_path):
    with pytest.raises(PermissionError, match="only loopback"):
        async with peer_process([sys.executable, "-c", ""], tmp_path):
            pass


def test_the_worst_crash_counts_and_the_chart_is_to_scale(tmp_path, capsys):
    figures = {BOTHARNESS: [18, 22], FLOOR: [1], NANOBOT: [60]}
    samples = {each: defaultdict(found.copy) for each, found in figures.items()}
    peers.tabulate(samples, result := Result())
    (tmp_path / "peers.json").write_bytes(as_json(result))

    main(["peers", "--redraw", "--out", str(tmp_path), "--folder", str(tmp_path)])

    printed = capsys.readouterr().out
    assert "| Launch to first request: nanobot's / ours | 3 | at least 2 | met |" in printed
    assert "delivered unprompted | 18 to 22 | 1 | 60 |" in printed
    assert "delivered unprompted | 18 | at least 20 | **missed** |" in printed
    panel = ElementTree.parse(tmp_path / "peers.svg").find("{*}g")
    bars = {row[0].text: float(row[1].get("width")) for row in panel.findall("{*}g")}
    assert bars == pytest.approx({"BotHarness": bars["nanobot"] / 3, "nanobot": 170}, abs=0.1)
