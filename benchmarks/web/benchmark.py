"""The web client in Chromium: opening a very long Channel, and scrolling back in it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

import trio
from msgspec import Meta

from benchmarks.contestants.socket_client import open_socket_client
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from benchmarks.web import visits
from benchmarks.web.profile import GROUP, ProfilePlan, prepare
from benchmarks.web.visits import Site
from harness.home import Home
from tests.kit.process import host_process
from tests.kit.site import find_chromium

TABLE = "Until painted"


class Plan(Options, frozen=True, kw_only=True):
    messages: Annotated[Count, "In the Channel."] = 100_000
    bots: Annotated[Count, "In the roster."] = 500
    repeats: Annotated[Count, "Visits, each with a new host and a new browser."] = 10
    pages: Annotated[int, Meta(ge=2), "Pages to scroll back."] = 200

    def prepare(self) -> bool:
        super().prepare()
        if not find_chromium():
            raise SystemExit("This needs Chromium. Install it, or set CHROMIUM to its path.")
        return True


async def measure(plan: Plan, folder: Path) -> Result:
    prepare(ProfilePlan(plan.bots, plan.messages), plan.folder, home := Home(folder / "web"))
    result, rounds = Result.timed_in(folder, plan), []
    for _ in range(plan.repeats):
        async with _serving(plan, home) as site:
            rounds.append(await trio.to_thread.run_sync(visits.visit, site))
    async with _serving(plan, home) as site:
        scrolling = await trio.to_thread.run_sync(visits.scroll, site, plan.pages)
    first_click, click, cold_load, load = map(Latency.of, zip(*rounds, strict=True))
    result.column(
        TABLE,
        {
            "A click on the Channel": click,
            "The same, on a host just started": first_click,
            "Loading its URL": load,
            "The same, with an empty browser cache": cold_load,
            "Scrolling back a page": scrolling.page,
        },
    )
    counts = {
        "Messages passed": scrolling.messages,
        "The most elements in the timeline": scrolling.most_elements,
        "Nodes in the tab, halfway": scrolling.nodes_halfway,
        "Nodes in the tab, at the end": scrolling.nodes_at_last,
    }
    result.column("Scrolling back", counts, "Count")
    slower = max(click.p50_ms, first_click.p50_ms)
    growth = scrolling.nodes_at_last / scrolling.nodes_halfway
    result.target("A click on a Channel until it is painted (ms)", slower, "under", 200)
    result.target("Nodes in the tab at the end / halfway", growth, "at most", 1.3)
    return result


@asynccontextmanager
async def _serving(plan: Plan, home: Home) -> AsyncIterator[Site]:
    async with host_process(home.root) as host:
        async with open_socket_client(host.url, host.token) as client:
            link = await client.call("web.link")
            group = await client.call("channel.get", channel_id=GROUP)
        origin = host.url.replace("ws", "http", 1).removesuffix("/ws")
        yield Site(origin, link["path"], group["channel"]["channel_id"], plan.bots)
