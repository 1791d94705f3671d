"""A tool call on a Machine beside a local one, and the wake while many Assignments work on one.

The Machine is a worker on this computer, behind a pipe, so its round trip is next to nothing.
"""

import random
import sys
import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import trio

from benchmarks import CHECKOUT
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from benchmarks.kit.stage import IDLE_SECONDS, SETTLE_SECONDS, uncollected
from benchmarks.tools.bench import ToolFailed
from tests.kit.fake_model import Answer, Request, call, say
from tests.kit.hands import Hands
from tests.kit.real_world import open_real_world
from tests.kit.world import Puppet, is_assignment, results

CALLS = "A tool call, p50 / p99 (ms)"
WAKES = "The wake of another bot"

_TEXT = "value = compute(first, second)  # A line of code.\n" * 80
_TOOLS: dict[str, dict[str, str]] = {
    "write_file": {"path": "a.py", "content": _TEXT},
    "read_file": {"path": "a.py"},
    "grep": {"pattern": "nothing"},
    "shell": {"command": "true"},
}
_AT_A_TIME = 8  # Assignments that one response creates.
_START_SECONDS = 600


class Plan(Options, frozen=True, kw_only=True):
    runs: Annotated[Count, "Calls timed for each tool in each place."] = 30
    assignments: Annotated[Count, "At work at once. Each takes about 80 MB here."] = 200
    think_seconds: Annotated[Count, "What each of their model calls takes, on average."] = 5
    turns: Annotated[Count, "Wakes timed with them, and without."] = 200


async def measure(plan: Plan, folder: Path) -> Result:
    result = Result.timed_in(folder, plan)
    worker = [sys.executable, "-m", "gateway", "worker", "--root", str(folder / "machine")]
    async with open_real_world(folder / "profile", Puppet()) as world:
        world.fake.strict = False  # Checking each request would be charged to the host.
        await world.add_model("roomy", context_tokens=2_000_000)
        await world.call("bot.update", bot_id="Ada", model="roomy")
        await world.add_bot("Bo", model="roomy")
        await world.call("settings.set", daily_tokens=10**12)
        command = ["env", f"PYTHONPATH={CHECKOUT}", *worker]
        await world.call("machine.add", name="near", command=command, limit=plan.assignments + 1)
        await world.call("machine.grant", bot_id="Ada", name="near")
        with uncollected():
            boss = await Hands.of_orchestrator(world)
            await _calls(plan, result, world, boss)
            await _wakes(plan, result, world, boss)
    return result


async def _calls(plan: Plan, result: Result, world: Any, boss: Any) -> None:
    """From the model's response until the host's next request, in the two places by turns."""
    tested = await world.call("machine.test", name="near")
    result.notes.append(f"A worker started in {tested['start_ms']:,.0f} ms.")
    places = {"Here": await boss.assignment(), "Machine": await boss.assignment(machine="near")}
    for tool, arguments in _TOOLS.items():
        seconds: dict[str, list[float]] = {place: [] for place in places}
        for _ in range(1 + plan.runs):
            for place, hands in places.items():
                await trio.sleep(SETTLE_SECONDS)
                began = time.perf_counter()
                if "code" in (returned := await hands(tool, **arguments)):
                    raise ToolFailed(returned)
                seconds[place].append(hands.request.arrived_at - began)
        here, there = (Latency.of(each[1:]) for each in seconds.values())
        result.row(CALLS, f"`{tool}`").update({"Here": here, "Machine": there})
        more = there.p50_ms - here.p50_ms
        result.target(f"`{tool}` on a Machine, over a local one (ms)", more, "at most", 2)


async def _wakes(plan: Plan, result: Result, world: Any, boss: Any) -> None:
    puppet, chance = world.fake.script, random.Random(1)
    arrived: list[float] = []
    begun = steps = 0

    async def script(request: Request) -> Answer:
        nonlocal begun, steps
        if is_assignment(request):
            is_first = not results(request)
            begun, steps = begun + is_first, steps + 1
            await trio.sleep(chance.uniform(0, 2 * plan.think_seconds))
            tool = "write_file" if is_first or chance.random() < 0.3 else "read_file"
            return call(tool, **_TOOLS[tool])
        if "Wake." in request.last.text:
            arrived.append(request.arrived_at)
            return say("Awake.")
        answer: Answer = await puppet(request)
        return answer

    async def wakes() -> Latency:
        seconds = []
        for _ in range(1 + plan.turns):
            await trio.sleep(IDLE_SECONDS)
            began = time.perf_counter()
            await world.ask("Wake.", to="Bo")
            seconds.append(arrived[-1] - began)
        return Latency.of(seconds[1:])

    world.fake.script = script
    idle = await wakes()
    create = partial(call, "create_assignment", purpose="Work", instructions="Go.", machine="near")
    for done in range(0, plan.assignments, _AT_A_TIME):
        await boss.together(*(create() for _ in range(min(_AT_A_TIME, plan.assignments - done))))
    with trio.fail_after(_START_SECONDS):
        while begun < plan.assignments:  # noqa: ASYNC110
            await trio.sleep(IDLE_SECONDS)
    before, began = steps, time.perf_counter()
    busy = await wakes()
    rate = (steps - before) / (time.perf_counter() - began)
    result.column(WAKES, {"Idle": idle, f"Beside {plan.assignments} Assignments": busy})
    result.notes.append(f"The Assignments made {rate:.1f} tool calls a second.")
    result.target("The wake's p99 beside them / idle", busy.p99_ms / idle.p99_ms, "at most", 3)
