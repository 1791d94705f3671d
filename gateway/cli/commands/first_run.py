from contextlib import suppress
from typing import Annotated

import trio
import typer

from gateway.cli import chat, hosting
from gateway.cli.hosting import Listening
from gateway.cli.invocation import Invocation, program
from gateway.cli.registry import Commands
from gateway.cli.setup import onboarding
from gateway.cli.setup.model_setup import ModelOptions
from gateway.cli.setup.onboarding import FIRST_BOT, SetupOptions
from gateway.cli.setup.persona import PersonaOptions
from gateway.cli.showing.links import invitation
from gateway.cli.terminal.asking import choose
from gateway.cli.terminal.output import remark, say
from gateway.cli.topics import Topic
from gateway.client import Client, connect
from harness.errors import Refusal

commands = Commands(topic=Topic.FIRST)


@commands.add("run", json=False)
def run(
    cli: Invocation,
    listening: Listening,
    bot: Annotated[str | None, typer.Argument(metavar="BOT", help="Whom to chat with.")] = None,
) -> None:
    """Start the host, print a link to the web client, set up a bot if there is none, and chat.

    Without a terminal, it runs the host in the foreground, as `serve` does.
    """
    if cli.interactive:
        trio.run(_run_on_terminal, cli, listening, bot)
        return
    first_steps = (
        "This profile has no bots yet. For a first reply, from a scripted demo that needs no key, "
        "run these in another shell:\n"
        f"  {cli.command('init', '--preset', 'demo', '--bot', FIRST_BOT)}\n"
        f"  {cli.command('send', FIRST_BOT, 'Hello', '--wait')}"
    )
    hosting.serve(cli, listening, first_steps, link=True)


@commands.add("init")
async def init(
    cli: Invocation,
    wanted: SetupOptions,
    persona: PersonaOptions,
    options: ModelOptions,
    listening: Listening,
) -> None:
    """Pick and try a model, and create the first bot.

    It starts the host if need be. Run it again to add a model and move a demo bot to it. Without
    a terminal it asks nothing, and the default is the scripted demo.
    """
    text = persona.read()
    await _ensure_host(cli, listening)
    async with connect(cli.home) as client:
        ready = await onboarding.set_up(cli, client, wanted, options, text)
    if ready.bot is None:
        update = cli.command("bot", "update", "BOT", "--model", ready.model)
        cli.show(ready, f"To give a bot this model, run `{update}`.")
    elif cli.interactive and not (options.preset or options.base_url):
        await _chat(cli, ready.bot.name)
    else:
        hello = cli.command("send", ready.bot.name, "Hello", "--wait")
        talk = cli.command("chat", ready.bot.name)
        cli.show(ready, f"For a first reply:  {hello}\nFor a conversation: {talk}")


async def _run_on_terminal(cli: Invocation, listening: Listening, bot: str | None) -> None:
    await _ensure_host(cli, listening)
    say(f"{await invitation(cli)}\nOr go on here in the terminal.\n")
    async with connect(cli.home) as client:
        name = await _pick_bot(cli, client, bot)
    await _chat(cli, name)


async def _pick_bot(cli: Invocation, client: Client, given: str | None) -> str:
    bots = sorted(await client.bots(), key=lambda bot: bot.created_at)
    if not bots:
        await onboarding.set_up(cli, client, SetupOptions(given), ModelOptions(), None)
        bots = await client.bots()
    if given or len(bots) == 1:
        return given or bots[0].name
    remark("Whom do you want to chat with?")
    return bots[choose("Number", [bot.name for bot in bots], 0)].name


async def _ensure_host(cli: Invocation, listening: Listening) -> None:
    _, started = await hosting.start(cli, listening)
    if started:
        cli.tell(f"Started the host in the background, on the profile in {cli.home.root}.")


async def _chat(cli: Invocation, bot: str) -> None:
    say("")
    await chat.talk(cli, bot)
    say(
        f"The host keeps running, so {bot} can go on working.\n"
        f"  Chat again:    {cli.command('chat', bot)}\n"
        f"  Stop the host: {cli.command('stop')}\n"
        f"  All commands:  {program()} --help"
    )
    with suppress(Refusal):  # The host may have been stopped during the chat.
        say(await invitation(cli))
