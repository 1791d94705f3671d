from functools import partial

import trio
from rich.console import Console

from benchmarks.web import report
from benchmarks.web.profile import ProfilePlan, prepare
from benchmarks.web.run import Plan, run
from harness.home import Home
from tests.web.conftest import require_chromium


def test_the_benchmark_opens_the_channel_and_scrolls_back(tmp_path):
    require_chromium()
    plan, home = Plan(ProfilePlan(bots=4, messages=200), repeats=1, pages=2), Home(tmp_path / "h")
    prepare(plan.profile, tmp_path, home)
    results = trio.run(partial(run, plan, home, tmp_path, isolated=False))
    assert (results.openings.click.samples, results.scrolling.messages) == (1, 150)
    Console(record=True).print(report.as_tables(results))
