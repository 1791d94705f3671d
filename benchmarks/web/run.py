"""A whole run. Each visit has a new host process and a new browser."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from msgspec import Struct, structs

from benchmarks.contestants.socket_client import open_socket_client
from benchmarks.kit.latency import Latency
from benchmarks.kit.machine import Machine, describe_machine
from benchmarks.web import visits
from benchmarks.web.profile import GROUP, ProfilePlan
from benchmarks.web.visits import Scrolling, Site
from harness.home import Home
from tests.kit.process import host_process


class Plan(Struct, frozen=True):
    profile: ProfilePlan = ProfilePlan()
    repeats: int = 10
    pages: int = 200


class Openings(Struct, frozen=True):
    """The fields of `Visit`, over all the visits."""

    first_click: Latency
    click: Latency
    cold_load: Latency
    load: Latency


class Results(Struct, frozen=True):
    plan: Plan
    machine: Machine
    isolated: bool
    openings: Openings
    scrolling: Scrolling


async def run(plan: Plan, home: Home, folder: Path, *, isolated: bool) -> Results:
    """`home` holds the prepared profile. All other files go in `folder`."""
    machine, rounds = describe_machine(folder), []
    for _ in range(plan.repeats):
        async with _serving(plan, home) as site:
            rounds.append(structs.astuple(await trio.to_thread.run_sync(visits.visit, site)))
    async with _serving(plan, home) as site:
        scrolling = await trio.to_thread.run_sync(visits.scroll, site, plan.pages)
    openings = Openings(*map(Latency.of, zip(*rounds, strict=True)))
    return Results(plan, machine, isolated, openings, scrolling)


@asynccontextmanager
async def _serving(plan: Plan, home: Home) -> AsyncIterator[Site]:
    async with host_process(home.root) as host:
        async with open_socket_client(host.url, host.token) as client:
            link = await client.call("web.link")
            group = await client.call("channel.get", channel_id=GROUP)
        origin = host.url.replace("ws", "http", 1).removesuffix("/ws")
        yield Site(origin, link["path"], group["channel"]["channel_id"], plan.profile.bots)
