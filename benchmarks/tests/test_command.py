"""The one entry point: its names, its options and what it prints."""

import json
import shutil
import sys

import pytest

from benchmarks import harvest, wake
from benchmarks.__main__ import NAMES, main, plans_of
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.langgraph import LANGGRAPH
from benchmarks.contestants.nanobot import NANOBOT
from benchmarks.kit import disk, options
from benchmarks.kit.latency import Latency
from benchmarks.kit.markdown import as_markdown
from benchmarks.kit.result import Result
from benchmarks.kit.stage import open_stages

needs_slow_disk = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler"
)


@needs_slow_disk
def test_the_slow_disk_delays_the_one_flush_of_the_floors_wake(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(options, "MEMORY_FILESYSTEMS", set())
    few = ["--only", "floor", "--turns", "2", "--warm-up", "0"]

    status = main(["wake", *few, "--folder", str(tmp_path), "--json", str(tmp_path / "out")])

    table = json.loads((tmp_path / "out").read_text())["wake"]["tables"][wake.TABLE]
    slow = table[wake.label(disk.SLOW)]["Floor"]
    assert (status, slow["samples"]) == (0, 2)
    assert slow["p50_ms"] > disk.FLUSH_MS
    assert "| Flushes for a reply | 1 |" in capsys.readouterr().out


async def test_a_slow_disk_that_takes_no_effect_fails_the_run(tmp_path):
    stopped = pytest.RaisesExc(RuntimeError, match="delayed no flush of Floor")
    with pytest.RaisesGroup(stopped, flatten_subgroups=True):
        async with open_stages([FLOOR], [disk.Disk("slow", tmp_path / "absent.so")], tmp_path, 1):
            pass


def test_an_option_goes_to_each_named_benchmark_that_has_it():
    plans, _ = plans_of(["harvest", "wake", "--warm-up", "3", "--turns", "7"])

    assert plans == {"wake": wake.Plan(warm_up=3, turns=7), "harvest": harvest.Plan(warm_up=3)}


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("--only botharness --only floor --json results.json", "wake harvest growth groups"),
        ("--rounds 2 --bursts 9 --late-turn 99 --no-groups --folder here", "wake harvest growth"),
        ("peers --only nanobot --rounds 1 --short --out docs --redraw", "peers"),
        ("load --passivation --folder here --json out", "load"),
        ("large --days 30 --repeats 2", "large"),
        ("jobs --only bare --job edit-* --all --held-out --table --trace t --seed -1", "jobs"),
        ("jobs --url u --model m --temperature 0 --max-tokens 9 --calls 2 --seconds 5", "jobs"),
        (" ".join(NAMES), " ".join(NAMES)),
    ],
)
def test_the_documented_options_are_taken(words, names):
    plans, _ = plans_of(words.split())

    assert list(plans) == names.split()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("sleep", "No benchmark is named sleep"),
        ("wake --bursts 3", "unrecognized arguments: --bursts"),
        ("wake --warm-up -1", "--warm-up of wake: Expected `int` >= 0"),
        ("wake --only hermes", "--only of wake: Invalid enum value 'hermes'"),
    ],
)
def test_a_wrong_word_is_named(words, complaint, capsys):
    with pytest.raises(SystemExit):
        plans_of(words.split())

    assert complaint in capsys.readouterr().err


def test_the_wake_is_judged_on_each_disk_against_the_fastest_peer():
    wakes = {
        disk.QUICK.name: {BOTHARNESS: 2, FLOOR: 1, LANGGRAPH: 6, NANOBOT: 8},
        disk.SLOW: {BOTHARNESS: 3, FLOOR: 6, LANGGRAPH: 30, NANOBOT: 15},
    }

    wake.judge(wakes, result := Result())

    assert as_markdown(result).splitlines()[2:] == [
        "| Wake with a 5 ms flush / on a quick disk | 1.5 | at most 1.3 | **missed** |",
        "| Wake, 5 ms flush: nanobot's / ours | 5 | at least 7 | **missed** |",
        "| Wake, quick disk: LangGraph's / ours | 3 | at least 3 | met |",
    ]


def test_a_table_has_every_column_that_any_row_has():
    result = Result()
    result.row("Title", "a | b").update({"Time": Latency.of(range(200, 0, -1))})
    result.row("Title", "c").update({"Share": 0.12345})

    assert as_markdown(result).splitlines() == [
        "| Title | Time | Share |",
        "|---|--:|--:|",
        r"| a \| b | 100,500 / 198,000 |  |",
        "| c |  | 0.123 |",
    ]
