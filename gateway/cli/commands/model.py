from dataclasses import replace
from typing import Annotated

import typer
from msgspec import structs

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.setup import model_setup
from gateway.cli.setup.model_setup import ModelOptions, ModelSetup
from gateway.cli.terminal.output import Table
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done, ModelList, PresetList
from harness.errors import Refusal
from harness.models.presets import PRESETS
from harness.models.records import Model

commands = Commands("model", "Add, try and change the models that bots use.", topic=Topic.MODELS)

Name = Annotated[str, typer.Argument(metavar="NAME", help="Your name for the model.")]
_OPTIONAL = {
    field.name.replace("_", "-"): field.name
    for field in structs.fields(Model)
    if field.default is None and field.name not in ("key_id", "headers_id", "reported")
}


@commands.add("add")
async def add(cli: Invocation, client: Client, name: Name, options: ModelOptions) -> None:
    """Add a model, without calling it.

    The key comes from a hidden prompt, --api-key-stdin, or the preset's customary variable.
    """
    if any(model.name == name for model in await client.models()):
        raise Refusal(
            "conflict",
            f"There is already a model named {name}. Choose another name, or change that one with "
            f"`{cli.command('model', 'update', name)}`.",
        )
    await _save(cli, client, model_setup.prepare(cli, name, options), "Added")


@commands.add("update")
async def update(
    cli: Invocation,
    client: Client,
    name: Name,
    options: ModelOptions,
    unset: Annotated[
        list[str] | None,
        typer.Option(metavar="OPTION", help="Clear an option, such as max-concurrent. Repeatable."),
    ] = None,
    drop_header: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Remove a private header. Repeatable.")
    ] = None,
) -> None:
    """Change a model, and resume the bots that it paused.

    With no option, it asks for the address, the model name and the key.
    """
    old = next((model for model in await client.models() if model.name == name), None)
    if old is None:
        listing = cli.command("model", "list")
        raise Refusal("not-found", f"There is no model named {name}. See `{listing}`.")
    if options != ModelOptions() or unset or drop_header:
        setup = model_setup.prepare(cli, name, options, _without(old, unset or []))
        setup = replace(setup, headers=dict.fromkeys(drop_header or ()) | setup.headers)
    elif cli.interactive:
        setup = model_setup.corrected(ModelSetup(old))
    else:
        raise Refusal("invalid-params", "Say what to change, as with --model or --api-key-stdin.")
    await _save(cli, client, setup, "Updated")


@commands.add("list")
async def list_(cli: Invocation, client: Client) -> None:
    """List the models. Keys are never shown."""
    found = await client.call("model.list", ModelList)
    rows = [
        (m.name, m.model, m.api, m.base_url, _key_of(m, found), _context_of(m))
        for m in found.models
    ]
    empty = f"There are no models yet. Add one with `{cli.command('init')}`."
    columns = ["Name", "Model", "API", "Address", "Key", "Context"]
    cli.show(found, Table(rows, columns, empty))


@commands.add("test")
async def test(cli: Invocation, client: Client, name: Name) -> None:
    """Try a model with a tool call and its result, as a turn would."""
    tried = await client.test_model(name)
    cli.show(tried, f"{name} {model_setup.outcome(tried)}")


@commands.add("remove")
async def remove(cli: Invocation, client: Client, name: Name) -> None:
    """Remove a model that no bot uses, and its key."""
    cli.show(await client.call("model.remove", Done, name=name), f"Removed {name}.")


@commands.add("presets")
def presets(cli: Invocation) -> None:
    """List the servers that --preset knows."""
    rows = [(p.name, p.title, p.base_url, p.api_key_env) for p in PRESETS.values()]
    cli.show(
        PresetList(list(PRESETS.values())),
        Table(rows, ["Preset", "Server", "Address", "Key variable"]),
    )


async def _save(cli: Invocation, client: Client, setup: ModelSetup, verb: str) -> None:
    named = await model_setup.save(cli, client, setup)
    trial = cli.command("model", "test", named.name)
    cli.show(named, f"{verb} {named.name}. Try it with `{trial}`.")


def _without(model: Model, options: list[str]) -> Model:
    if not _OPTIONAL.keys() >= set(options):
        raise Refusal("invalid-params", f"Give --unset one of these: {', '.join(_OPTIONAL)}.")
    return structs.replace(model, **{_OPTIONAL[option]: None for option in options})


def _context_of(model: Model) -> str:
    is_known = model.context_tokens or (model.reported and model.reported.context_tokens)
    return f"{model.window:,}" if is_known else f"{model.window:,} (assumed)"


def _key_of(model: Model, found: ModelList) -> str:
    if model.name in found.key_missing:
        return "MISSING"
    key = f"${model.api_key_env}" if model.api_key_env else "stored" if model.key_id else "none"
    return " + ".join([key, *model.header_names])
