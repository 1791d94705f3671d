"""A bot with very many MCP tools, beside one with a single tool.

The servers are the tests' scripted one, on stdio. Each tool has 300 characters of description and
five parameters.
"""

import time
from pathlib import Path
from typing import Annotated

import trio

from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from benchmarks.kit.stage import SETTLE_SECONDS, uncollected
from benchmarks.tools.bench import ToolFailed
from gateway.cli.terminal.output import counted
from tests.kit.hands import Hands
from tests.kit.real_world import open_real_world
from tests.kit.world import Puppet
from tests.mcp.scripted import Lab

TABLE = "From the model's response to the next request, p50 / p99 (ms)"

_OFFER = """
field = {{'type': 'string', 'description': 'Which one it is, as the service names it.'}}
schema = {{'type': 'object', 'properties': {{f'field_{{n}}': field for n in range(5)}}}}
for n in range({count}):
    verb, about = ('get', 'list', 'create', 'delete')[n % 4], 'Works on one of the records. ' * 10
    offer(f'{{verb}}_thing{{n // 4}}', description=about, inputSchema=schema)
"""


class Plan(Options, frozen=True, kw_only=True):
    servers: Annotated[Count, "Of the bot with many tools."] = 10
    tools: Annotated[Count, "Of each of its servers."] = 100
    runs: Annotated[Count, "Calls timed for each row."] = 30


async def measure(plan: Plan, folder: Path) -> Result:
    result = Result.timed_in(folder, plan)
    for servers, tools in ((1, 1), (plan.servers, plan.tools)):
        column = counted(servers * tools, "tool")
        (place := folder / str(servers * tools)).mkdir()
        async with open_real_world(place / "profile", Puppet()) as world:
            world.fake.strict = False  # Checking each request would be charged to the host.
            lab, began = Lab(world, place), time.perf_counter()
            for number in range(servers):
                offer = "tools.clear()" + _OFFER.format(count=tools)
                await lab.add(offer, name=f"s{number}", unconfined=True)
            added = time.perf_counter() - began
            with uncollected():
                hands = await Hands.of_orchestrator(world)
                first = len(hands.request.raw)
                for tool, arguments in {
                    "schedule_list": {},
                    "mcp_s0_get_thing0": {},
                    "use_tool": {"name": "mcp_s0_get_thing0"},
                    "find_tools": {"query": "get a thing0 record"},
                }.items():
                    seconds = [await _timed(hands, tool, arguments) for _ in range(1 + plan.runs)]
                    result.row(TABLE, f"`{tool}`")[column] = Latency.of(seconds[1:])
        result.notes.append(
            f"{column}: added in {added:.1f} s; a first request of {first:,} bytes."
        )
    return result


async def _timed(hands: Hands, tool: str, arguments: dict[str, str]) -> float:
    await trio.sleep(SETTLE_SECONDS)
    began = time.perf_counter()
    if "code" in (returned := await hands(tool, **arguments)):
        raise ToolFailed(returned)
    return float(hands.request.arrived_at - began)
