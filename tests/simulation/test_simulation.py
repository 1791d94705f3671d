"""A few seeds. `python -m tests.simulation --seeds 1000` runs more."""

import os
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from tests.simulation import far, phone
from tests.simulation.run import simulate

SEEDS = range(16)
result_of = cache(simulate)


def run_until_all_happened(wanted, focus):
    """Every guarantee must hold in each run on the way."""
    for seed in range(30):
        result = simulate(seed, focus=focus)
        assert not result.broken, result
        if not (wanted := wanted - set(+result.counts)):
            return
    pytest.fail(f"{wanted} never happened")


def test_every_guarantee_holds_and_no_run_is_vacuous():
    results = [result_of(seed) for seed in SEEDS]
    assert not (broken := [str(each) for each in results if each.broken]), "\n".join(broken)
    happened = sum((each.counts for each in results), Counter())
    expected = {
        "fault: kill", "fault: power cut", "fault: actor crash", "fault: shutdown",
        "unflushed log dropped", "recovery mode", "turn resumed", "turn failed", "prefix kept",
        "history summarised", "session of assignment", "effect", "send sent", "wake: digest",
        "wake: silent", "admitted: schedule", "admitted: bot-dm", "did: archive", "did: edit",
        "message left out", "fallback used", "request of a guest", "request of a member",
        "guest orchestrator of Bo", "heard at home", "did: change access", "did: revoke",
    }  # fmt: skip
    assert expected <= set(happened)


def test_what_the_human_allows_does_cross():
    wanted = {"home wrote by: post", "home wrote by: approval", "read by home", "shared file read"}
    whims = ("answer_any_message", "read_any_message", "use_files")
    focus = ("shutdown", "effect", "oversee", *whims)
    run_until_all_happened(wanted, focus)


def test_they_hold_for_the_human_in_a_chat_app():
    wanted = {"linked", "click", "answer grew whole", "growing message deleted", "approval denied"}
    run_until_all_happened(wanted, (*phone.FOCUS, "provider"))


def test_they_hold_on_a_machine_whose_workers_are_lost():
    wanted = {f"worker fault: {each}" for each in ("lost connection", "dead worker", "silence")}
    wanted |= {f"on the Machine: {each}" for each in ("done", "outcome-unknown")}
    run_until_all_happened(wanted, far.FOCUS)


def test_they_hold_for_apps_on_the_chat_api():
    wanted = {"app answered again", "fault: power cut", "session of assignment"}
    focus = ("from_an_app", "assign", "read_any_message", "power_cut", "actor_crash", "model")
    run_until_all_happened(wanted, focus)


@pytest.mark.parametrize(("seeds", "jobs"), [([1], 1), ([1, 2], 2)])
def test_the_command_replays_seeds_in_other_processes(seeds, jobs):
    options = [f"--seed={seeds[0]}", f"--seeds={len(seeds)}", f"--jobs={jobs}", "--trace"]
    printed = subprocess.run(
        [sys.executable, "-m", "tests.simulation", *options],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": str(seeds[0]), "TZ": "Asia/Tokyo"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert printed.splitlines() == [line for seed in seeds for line in result_of(seed).trace]
    assert result_of(1).trace != result_of(2).trace
