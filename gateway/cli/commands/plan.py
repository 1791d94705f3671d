from dataclasses import dataclass
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands
from gateway.cli.terminal.output import Table
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done, ModelPresetList
from harness.errors import Refusal
from harness.models.records import ModelPreset, Plan, Route

commands = Commands(
    "plan", "Choose which models a bot and its Assignments use.", topic=Topic.MODELS
)

PresetName = Annotated[str, typer.Argument(metavar="PRESET")]

_PARTS = ("Orchestrator", "Assignments", "Fallbacks")


@dataclass(frozen=True)
class Routes:
    orchestrator: Annotated[
        str | None, typer.Option(metavar="MODEL[@EFFORT]", help="For the bot's own turns.")
    ] = None
    assignment: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL[@EFFORT]",
            help="One that Assignments may use. Repeatable; the first is their default.",
        ),
    ] = None
    fallback: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL[@EFFORT]",
            help="Stands in during an outage, a rate limit or spent credit. Repeatable, in order.",
        ),
    ] = None

    def over(self, plan: Plan | None) -> Plan:
        if self.orchestrator is None and plan is None:
            raise Refusal("invalid-params", "Give --orchestrator a model from `model list`.")
        base = plan or Plan(Route(""))
        return Plan(
            _route(self.orchestrator) if self.orchestrator else base.orchestrator,
            _routes(self.assignment) if self.assignment else base.assignments,
            _routes(self.fallback) if self.fallback else base.fallbacks,
        )


@commands.add("show")
async def show(cli: Invocation, client: Client, bot: BotName) -> None:
    """Show a bot's Model Plan."""
    _show(cli, await client.call("plan.get", Plan, bot_id=bot))


@commands.add("set")
async def set_(
    cli: Invocation,
    client: Client,
    bot: BotName,
    routes: Routes,
    preset: Annotated[str | None, typer.Option(help="Start from a copy of this one.")] = None,
) -> None:
    """Change a bot's Model Plan. What you do not name stays.

    With --assignment '', Assignments use the bot's own model. --fallback '' removes the fallbacks.
    """
    if preset:
        await client.call("plan.set", Plan, bot_id=bot, preset=preset)
    plan = routes.over(await client.call("plan.get", Plan, bot_id=bot))
    _show(cli, await client.call("plan.set", Plan, bot_id=bot, plan=plan))


@commands.add("presets")
async def presets(cli: Invocation, client: Client) -> None:
    """List the saved Model Plans."""
    found = await client.call("model_preset.list", ModelPresetList)
    rows = [(each.name, *_words(each.plan)) for each in found.presets]
    cli.show(found, Table(rows, ["Preset", *_PARTS], "None is saved."))


@commands.add("save")
async def save(cli: Invocation, client: Client, name: PresetName, routes: Routes) -> None:
    """Save a Model Plan for bots to copy."""
    saved = await client.call("model_preset.set", ModelPreset, name=name, plan=routes.over(None))
    cli.show(saved, f"Saved. Use it with `{cli.command('plan', 'set', 'BOT', '--preset', name)}`.")


@commands.add("remove")
async def remove(cli: Invocation, client: Client, name: PresetName) -> None:
    """Remove a saved Model Plan. Bots keep their copies."""
    cli.show(await client.call("model_preset.remove", Done, name=name), f"Removed {name}.")


def _route(text: str) -> Route:
    """A name that holds an @ of its own is written with one more at its end."""
    model, effort = text.rsplit("@", 1) if "@" in text else (text, "")
    return Route(model, effort or None)


def _routes(texts: list[str]) -> tuple[Route, ...]:
    return tuple(_route(each) for each in texts if each)


def _words(plan: Plan) -> tuple[str, str, str]:
    def listed(*routes: Route) -> str:
        return ", ".join(f"{r.model}@{r.effort}" if r.effort else r.model for r in routes)

    work, fallbacks = listed(*plan.assignments), listed(*plan.fallbacks)
    return listed(plan.orchestrator), work or "the same", fallbacks or "none"


def _show(cli: Invocation, plan: Plan) -> None:
    cli.show(plan, Table(list(zip(_PARTS, _words(plan), strict=True))))
