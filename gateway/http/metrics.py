"""`/metrics`, for Prometheus. The first scrape imports this, and all gauges are read at a scrape.

No label names a bot, a Channel or a person, so the number of series does not grow with the profile.
"""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import accumulate
from typing import TypeVar

import trio
from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from actors.kernel.actor import Supervisor
from actors.kernel.snapshot import Snapshot, State, kind_of
from actors.meters import Histogram
from actors.runtime import Runtime
from gateway.rpc.peer import Hub
from harness.bots.records import Pause
from harness.errors import Refusal
from harness.home import Home
from harness.overview.backlog import Backlog, backlog
from harness.providers.records import LinkState

_Labels = TypeVar("_Labels", bound=tuple[str, ...])

# Jobs are named for their tools, of which MCP servers may bring any number. They count as "other".
_ACTOR_KINDS = (
    "database", "gateway", "workforce", "clock", "indexer",
    "bot", "audience", "orchestrator", "assignment", "providers", "account", "other",
)  # fmt: skip


@dataclass(frozen=True)
class _Scrape:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


async def scrape(hub: Hub) -> bytes:
    """In recovery mode it leaves out only what the database would tell."""
    runtime = hub.runtime
    families = [*_host(hub), *_actors(runtime.supervisor), *_models(runtime)]
    with suppress(Refusal):
        families += _waiting(await runtime.database.query(backlog))
    return await trio.to_thread.run_sync(
        lambda: generate_latest(_Scrape([*families, *_machine(runtime.home)]))
    )


def _host(hub: Hub) -> Iterator[Metric]:
    runtime, database = hub.runtime, hub.runtime.database
    yield _gauge("recovery_mode", "1 while the database cannot be used.", bool(database.problem))
    yield _gauge("clients", "Open WebSocket connections.", len(hub.peers))
    yield _gauge("busy_bots", "Bots with a turn under way.", len(runtime.activity.busy_bots()))
    wakes = {(): runtime.models.wake_seconds}
    yield _histogram("wake_seconds", "From waking an idle bot to its model call.", wakes)
    commits = {(): database.flusher.seconds}
    yield _histogram("commit_seconds", "From a commit until it is on disk.", commits)
    links = Counter[str](link.state for link in runtime.providers.values())
    states = (LinkState.CONNECTING, LinkState.ONLINE, LinkState.OFFLINE)
    yield _gauges("accounts", "Chat accounts in use.", "state", links, states)


def _actors(root: Supervisor) -> Iterator[Metric]:
    live, parked, depth = Counter[str](), Counter[str](), Counter[str]()
    for actor in _flattened(root.snapshot()):
        kind = _bounded(kind_of(actor.name))
        live[kind] += 1
        parked[kind] += actor.state is State.PARKED
        depth[kind] += actor.mailbox_depth
    yield _gauges("actors", "Actors in memory.", "kind", live, _ACTOR_KINDS)
    yield _gauges("parked_actors", "Actors that crashed too often.", "kind", parked, _ACTOR_KINDS)
    yield _gauges("mailbox_depth", "Messages queued for actors.", "kind", depth, _ACTOR_KINDS)
    restarts = dict.fromkeys([(kind,) for kind in _ACTOR_KINDS], 0)
    for kind, count in root.restarts.items():
        restarts[_bounded(kind),] += count
    yield _counters("actor_restarts", "Restarts after a crash.", restarts, "kind")


def _models(runtime: Runtime) -> Iterator[Metric]:
    meters = runtime.models.meters.items()
    calls = {(name, key): n for name, meter in meters for key, n in meter.outcomes.items()}
    yield _counters("model_calls", "Requests to models, retries too.", calls, "model", "outcome")
    tokens = {(name, key): n for name, meter in meters for key, n in meter.tokens.items()}
    yield _counters("tokens", "Tokens, as the servers reported them.", tokens, "model", "kind")
    seconds = {(name,): meter.seconds for name, meter in meters}
    yield _histogram("model_seconds", "From a request to its whole answer.", seconds, "model")


def _waiting(found: Backlog) -> Iterator[Metric]:
    yield _gauges("bots", "Bots, active or paused.", "state", found.bots, ("active", *Pause))
    yield _gauge("inbox_waiting", "Messages that wait for a bot's turn.", found.inbox)
    yield _gauge("outbox_waiting", "Replies that wait to go to a chat platform.", found.outbox)
    yield _gauges("needs_action", "Items that wait for you.", "kind", found.needs_action, ())


def _machine(home: Home) -> Iterator[Metric]:
    yield _gauges("info", "The running version.", "version", {version("botharness"): 1}, ())
    files = {"main": home.database, "wal": home.database.with_name(f"{home.database.name}-wal")}
    sizes = {}
    for name, path in files.items():
        with suppress(FileNotFoundError):
            sizes[name] = path.stat().st_size
    yield _gauges("database_bytes", "The database's files.", "file", sizes, files)
    yield _gauge(
        "disk_free_bytes", "Room on the profile's disk.", shutil.disk_usage(home.root).free
    )
    yield from ProcessCollector(registry=None).collect()


def _flattened(actors: Iterable[Snapshot]) -> Iterator[Snapshot]:
    for actor in actors:
        yield actor
        yield from _flattened(actor.children)


def _bounded(kind: str) -> str:
    return kind if kind in _ACTOR_KINDS else "other"


def _gauge(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"botharness_{name}", about, value)


def _gauges(
    name: str, about: str, label: str, values: Mapping[str, int], always: Iterable[str]
) -> Metric:
    family = GaugeMetricFamily(f"botharness_{name}", about, labels=[label])
    for key, value in {**dict.fromkeys(always, 0), **values}.items():
        family.add_metric([key], value)
    return family


def _counters(name: str, about: str, values: Mapping[_Labels, int], *labels: str) -> Metric:
    family = CounterMetricFamily(f"botharness_{name}", about, labels=labels)
    for key, value in values.items():
        family.add_metric(key, value)
    return family


def _histogram(name: str, about: str, values: Mapping[_Labels, Histogram], *labels: str) -> Metric:
    family = HistogramMetricFamily(f"botharness_{name}", about, labels=labels)
    for key, each in values.items():
        bounds = [*map(str, each.bounds), "+Inf"]
        family.add_metric(key, list(zip(bounds, accumulate(each.counts), strict=True)), each.total)
    return family
