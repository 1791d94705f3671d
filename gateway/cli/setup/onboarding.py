"""From a running host to a bot with a model that works."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

import trio
import typer
from msgspec import Struct

from gateway.cli.invocation import Invocation
from gateway.cli.setup import model_setup, search_setup
from gateway.cli.setup.model_setup import ModelOptions, ModelSetup
from gateway.cli.terminal.asking import ask, choose, confirm
from gateway.cli.terminal.output import remark
from gateway.client import Client
from gateway.protocol import Done
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.models.presets import PRESETS
from harness.models.records import Api
from harness.sessions.records import Session

FIRST_BOT = "Ada"
_CLEAN_UP_SECONDS = 2


@dataclass(frozen=True)
class SetupOptions:
    bot: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The bot to create, or to move off the demo."),
    ] = None
    name: Annotated[
        str | None, typer.Option(help="Your name for the model. By default, the preset's.")
    ] = None
    test: Annotated[bool, typer.Option(help="Try the model with one tiny call.")] = True


class Ready(Struct, frozen=True):
    model: str
    bot: Bot | None  # None if the profile had bots and none was named or moved.


async def set_up(
    cli: Invocation,
    client: Client,
    wanted: SetupOptions,
    options: ModelOptions,
    persona: str | None,
) -> Ready:
    """On a terminal it asks for what the options leave open; elsewhere it takes the defaults."""
    bots = await client.bots()
    is_guided = not options.preset and not options.base_url
    if is_guided:
        options = _choose_server(options) if cli.interactive else replace(options, preset="demo")
    model = await _add_model(cli, client, wanted, options)
    if is_guided and cli.interactive and options.preset != "demo":
        await search_setup.offer(cli, client)
    if not bots or wanted.bot:
        named = [bot for bot in bots if bot.name.casefold() == (wanted.bot or "").casefold()]
        if not named:
            return Ready(model, await _create_bot(cli, client, wanted.bot, model, persona))
        bots = named
        if persona is not None:
            await client.update_bot(named[0].bot_id, persona=persona)
    demos = {each.name for each in await client.models() if each.api is Api.DEMO}
    moved = [
        await _move(cli, client, bot, model)
        for bot in bots
        if bot.model in demos and model not in demos and _agrees(cli, wanted, bot, model)
    ]
    if wanted.bot and not moved:
        cli.tell(f"{bots[0].name} already exists, and keeps the model {bots[0].model}.")
        return Ready(model, bots[0])
    return Ready(model, moved[0] if moved else None)


def _choose_server(options: ModelOptions) -> ModelOptions:
    presets = list(PRESETS.values())
    keyed = [preset for preset in presets if model_setup.key_at_hand(preset)]
    labels = [
        p.title + (f" (key found in ${p.api_key_env})" if p in keyed else "") for p in presets
    ]
    remark("Which model should your bot think with?")
    chosen = choose(
        "Number",
        [*labels, "Another OpenAI-compatible server"],
        presets.index(keyed[0] if keyed else PRESETS["demo"]),
    )
    if chosen == len(presets):
        return options
    preset = presets[chosen]
    # A service has one address, but a server of one's own may be anywhere.
    own_server = preset.api is not Api.DEMO and not preset.api_key_env
    base_url = ask("Server address", preset.base_url) if own_server else None
    return replace(options, preset=preset.name, base_url=base_url)


async def _add_model(
    cli: Invocation, client: Client, wanted: SetupOptions, options: ModelOptions
) -> str:
    """Replaces a model only if asked to by name, and leaves no new one that does not work."""
    models = await client.models()
    demos = [model.name for model in models if model.api is Api.DEMO]
    if options.preset == "demo" and demos and not wanted.name:
        return demos[0]
    taken = {model.name for model in models}
    stem = options.preset or "main"
    candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    name = wanted.name or next(name for name in candidates if name not in taken)
    setup = model_setup.prepare(cli, name, options)
    try:
        await _save_until_it_works(cli, client, setup, test=wanted.test)
    except BaseException:
        with trio.move_on_after(_CLEAN_UP_SECONDS), suppress(Refusal):
            if name not in taken:
                await client.call("model.remove", Done, name=name)
        raise
    return name


async def _save_until_it_works(
    cli: Invocation, client: Client, setup: ModelSetup, *, test: bool
) -> None:
    while True:
        try:
            await model_setup.save(cli, client, setup)
            if test and setup.model.api is not Api.DEMO:
                cli.tell(f"Trying {setup.model.model} at {setup.model.base_url}…")
                tried = await client.test_model(setup.model.name)
                cli.tell(f"It {model_setup.outcome(tried)}")
            cli.tell(f"Saved the model as {setup.model.name}.")
            return
        except Refusal as refusal:
            if not cli.interactive:
                raise
            remark(f"That did not work. {refusal.message}")
            if not confirm("Correct it and try again?"):
                again = cli.command("init")
                raise Refusal(
                    refusal.code, f"No model was added. Run `{again}` to retry."
                ) from None
        setup = model_setup.corrected(setup)


async def _create_bot(
    cli: Invocation, client: Client, given: str | None, model: str, persona: str | None
) -> Bot:
    asks = cli.interactive and not given
    while True:
        name = ask("What is your bot called?", FIRST_BOT) if asks else given or FIRST_BOT
        try:
            created = await client.create_bot(name, model, persona)
        except Refusal as refusal:
            if not asks or refusal.code not in ("invalid-params", "conflict"):
                raise
            remark(refusal.message)
        else:
            cli.tell(f"Created {name}.")
            return await client.bot(created.bot_id)


def _agrees(cli: Invocation, wanted: SetupOptions, bot: Bot, model: str) -> bool:
    question = f"Move {bot.name} from the demo to {model}?"
    return bool(wanted.bot) or (cli.interactive and confirm(question))


async def _move(cli: Invocation, client: Client, bot: Bot, model: str) -> Bot:
    # A real model would take the script's lines for its own, and go on in their style.
    await client.call("bot.reset", Session, bot_id=bot.bot_id)
    moved = await client.update_bot(bot.bot_id, model=model)
    cli.tell(f"{bot.name} now uses {model}, and starts afresh.")
    return moved
