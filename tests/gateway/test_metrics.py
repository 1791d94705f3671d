"""`/metrics`, as Prometheus's own parser reads it."""

import re
from pathlib import Path

import trio
from prometheus_client.parser import text_string_to_metric_families

from actors.meters import MAX_MODELS, Histogram, ModelMeters
from gateway.http.guard import metrics_token
from tests.gateway.wire import UPGRADE, bearer, get
from tests.kit.fake_model import http_error


def as_scraper(world):
    return {"Authorization": f"Bearer {metrics_token(world.endpoint.token)}"}


async def families(world):
    response = await get(world.endpoint, "/metrics", as_scraper(world))
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    return list(text_string_to_metric_families(response.body.decode()))


async def scrape(world):
    """By name without the prefix, then the labels' values in the order of their names."""
    return {
        (s.name.removeprefix("botharness_"), *(s.labels[key] for key in sorted(s.labels))): s.value
        for family in await families(world)
        for s in family.samples
    }


async def test_the_scrapers_token_opens_the_metrics_and_nothing_else(world):
    async def status(path, headers):
        return (await get(world.endpoint, path, headers)).status

    assert await status("/metrics", {}) == 401
    assert await status("/metrics", {"Authorization": "Bearer metrics-"}) == 401
    assert await status("/metrics", bearer(world.endpoint)) == 200
    assert await status("/metrics", as_scraper(world)) == 200
    assert await status("/memory/Ada", as_scraper(world)) == 401
    assert await status("/ws", UPGRADE | as_scraper(world)) == 401


async def test_turns_are_counted_and_their_tokens_agree_with_the_ledger(world):
    for text in ("one", "two", "three"):
        await world.ask(text)
        await world.settle()

    found = await scrape(world)

    [spent] = [each["spending"] for each in (await world.call("overview.get"))["today"]["bots"]]
    assert found["wake_seconds_count",] == found["wake_seconds_bucket", "+Inf"] == 3
    assert found["model_calls_total", "main", "ok"] == found["model_seconds_count", "main"] == 3
    assert found["commit_seconds_count",] >= 6
    assert found["tokens_total", "cache_read", "main"] == spent["cache_read_tokens"] > 0
    assert found["tokens_total", "input", "main"] == (
        spent["input_tokens"] - spent["cache_read_tokens"]
    )
    assert found["tokens_total", "output", "main"] == spent["output_tokens"]
    assert (found["bots", "active"], found["actors", "bot"], found["clients",]) == (1, 1, 1)
    assert "Ada" not in str(found)


async def test_what_waits_for_a_busy_bot_is_a_backlog_and_no_wake(world):
    release, echo = trio.Event(), world.fake.script

    async def held(request):
        await release.wait()
        return echo(request)

    world.fake.script = held
    await world.send("first")
    await world.fake.wait_for_requests(1)
    await world.send("second")
    await world.send("third")
    busy = await scrape(world)
    release.set()
    await world.settle()
    idle = await scrape(world)

    assert (busy["inbox_waiting",], busy["busy_bots",]) == (2, 1)
    assert (idle["inbox_waiting",], idle["busy_bots",], idle["wake_seconds_count",]) == (0, 0, 1)


async def test_a_failed_call_is_counted_under_a_name_that_stays_text(world):
    await world.add_model(name := 'a "b" \\ c')
    await world.add_bot("Bo", model=name)
    world.fake.script = lambda _: http_error(401, "no")
    await world.send("hello", to="Bo")
    await world.settle()

    assert (await scrape(world))["model_calls_total", name, "model-unavailable"] == 1


async def test_a_restart_is_still_counted_once_its_actor_is_gone(world):
    runs = []

    async def crash_once(context):
        runs.append(context)
        assert len(runs) > 1

    supervisor = world.runtime.supervisor
    supervisor.spawn("some_tool job_1", crash_once)
    while "some_tool job_1" in supervisor.children:
        await world.call("host.status")

    found = await scrape(world)
    assert (found["actor_restarts_total", "other"], found["actor_restarts_total", "bot"]) == (1, 0)


async def test_recovery_mode_can_be_scraped(world):
    async with world.runtime.database.closed("it is a test", trio.lowlevel.checkpoint):
        found = await scrape(world)

    assert found["recovery_mode",] == 1 and ("bots", "active") not in found


async def test_the_manual_lists_every_metric(world):
    manual = await trio.Path(Path(__file__).parents[2], "docs/hosting/monitoring.md").read_text()
    listed = {name.removesuffix("_total") for name in re.findall(r"`(\w+)`", manual)}
    served = {each.name for each in await families(world) if not each.name.startswith("process_")}

    assert {name.removeprefix("botharness_") for name in served} - listed == set()


def test_a_bound_belongs_to_its_own_bucket():
    histogram = Histogram([1, 2])
    for value in (1, 1.5, 2, 3):
        histogram.note(value)

    assert (histogram.counts, histogram.total) == ([1, 2, 1], 7.5)


def test_models_past_the_limit_share_one_label():
    meters = ModelMeters()
    for number in range(MAX_MODELS + 7):
        meters[str(number)].outcomes["ok"] += 1

    assert (len(meters), meters["other"].outcomes["ok"]) == (MAX_MODELS + 1, 7)
