"""A whole run of the load scenarios."""

from pathlib import Path

from msgspec import Struct

from benchmarks.kit.machine import Machine, describe_machine
from benchmarks.load.full_context import FullContext, FullContextPlan, measure_full_context
from benchmarks.load.listeners import Listeners, ListenersPlan, measure_listeners
from benchmarks.load.many_bots import ManyBots, ManyBotsPlan, measure_many_bots
from benchmarks.load.sends import Sends, SendsPlan, measure_sends


class Plan(Struct, frozen=True):
    many_bots: ManyBotsPlan = ManyBotsPlan()
    full_context: FullContextPlan = FullContextPlan()
    sends: SendsPlan = SendsPlan()
    listeners: ListenersPlan = ListenersPlan()


class Results(Struct, frozen=True):
    plan: Plan
    machine: Machine
    isolated: bool
    many_bots: ManyBots
    full_context: FullContext
    sends: Sends
    listeners: Listeners


async def run(plan: Plan, folder: Path, *, isolated: bool) -> Results:
    return Results(
        plan=plan,
        machine=describe_machine(folder),
        isolated=isolated,
        many_bots=await measure_many_bots(folder / "many", plan.many_bots),
        full_context=await measure_full_context(folder / "full", plan.full_context),
        sends=await measure_sends(folder / "sends", plan.sends),
        listeners=await measure_listeners(folder / "listeners", plan.listeners),
    )
