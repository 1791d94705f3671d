"""Guiding somebody from a platform's name to a conversation that reaches a bot."""

import time

import msgspec
import trio

from gateway.cli.invocation import Invocation
from gateway.cli.terminal.asking import STDIN, ask_secret, choose, confirm, read_text
from gateway.cli.terminal.output import excerpt, remark
from gateway.client import Client
from gateway.protocol import PlatformList
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.providers.records import (
    AccountDetail,
    LinkCode,
    LinkedIdentity,
    LinkState,
    Sighting,
    Standing,
)
from harness.providers.wire import ConversationKind, Platform

_CONNECT_SECONDS = 15
_POLL_SECONDS = 0.3
_FEED = "default"  # The conversation of a delivery that names none.


async def platform_named(client: Client, name: str, bot: str | None = None) -> Platform:
    known = {
        each.platform.name: each.platform
        for each in (await client.call("provider.platforms", PlatformList, bot_id=bot)).platforms
    }
    if name.lower() not in known:
        raise Refusal("not-found", f"There is no such platform. Use {', '.join(known)}.")
    return known[name.lower()]


def instructions(platform: Platform) -> str:
    steps = [f"{number}. {step}" for number, step in enumerate(platform.steps, 1)]
    return "\n".join([*steps, *(["", platform.manifest] if platform.manifest else [])])


def credentials(cli: Invocation, platform: Platform, *, from_stdin: bool) -> dict[str, str]:
    """A secret is never an argument, where other users and the shell's history would see it."""
    names = [each.name for each in platform.credentials]
    if from_stdin:
        given = read_text(STDIN).strip()
        if len(names) == 1 and not given.startswith("{"):
            return {names[0]: given}
        try:
            return msgspec.json.decode(given, type=dict[str, str])
        except msgspec.DecodeError:
            wanted = f"a JSON object with {', '.join(names)}"
            raise Refusal("invalid-params", f"Standard input must be {wanted}.") from None
    if cli.interactive:
        remark(f"{instructions(platform)}\n")
        return {each.name: ask_secret(f"{each.title} (hidden)") for each in platform.credentials}
    if all(each.generated for each in platform.credentials):
        return {}
    steps = cli.command("provider", "steps", platform.name)
    raise Refusal("invalid-params", f"Give {', '.join(names)} with --stdin. `{steps}` says how.")


async def pick_bot(cli: Invocation, client: Client) -> str | None:
    names = [bot.name for bot in await client.bots()]
    if len(names) > 1 and cli.interactive:
        return names[choose("Which bot is it for?", names, 0)]
    return names[0] if len(names) == 1 else None


async def connected(client: Client, account_id: str) -> AccountDetail:
    """The account once its first try to connect is over, or as it stands after a while."""
    deadline = trio.current_time() + _CONNECT_SECONDS
    while True:
        found = await client.call("provider.get", AccountDetail, account_id=account_id)
        if found.account.state is not LinkState.CONNECTING or trio.current_time() > deadline:
            return found
        await trio.sleep(_POLL_SECONDS / 6)


async def greet(cli: Invocation, client: Client, account_id: str, platform: Platform) -> None:
    """Wait for the Human's code, and meanwhile offer to grant any conversation that asks."""
    known = {each.sender_id for each in (await _detail(client, account_id)).linked}
    seen: set[str] = set()
    while True:
        made = await client.call("provider.link_code", LinkCode, account_id=account_id)
        remark(
            f"Now send this code to the bot on {platform.title}, in a direct message:\n\n"
            f"    {made.code}\n\nWhoever sends it is you to the bot. Ctrl-C skips this."
        )
        while time.time() < made.expires_at:
            found = await _detail(client, account_id)
            for linked in (each for each in found.linked if each.sender_id not in known):
                cli.tell(
                    f"{excerpt(linked.name)} ({linked.sender_id}) is linked. Now just write there."
                )
                return
            for asking in found.conversations:
                if asking.standing is Standing.REQUESTED and asking.conversation_id not in seen:
                    seen.add(asking.conversation_id)
                    if await _offer(cli, client, asking):
                        return
            await trio.sleep(_POLL_SECONDS)


async def _offer(cli: Invocation, client: Client, first: Sighting) -> bool:
    """Returns whether it was granted."""
    account_id = first.account_id
    where = f"{first.kind} {first.name or first.conversation_id}"
    if not confirm(f"{first.sender_name} ({first.sender_id}) wrote in the {where}. Grant that?"):
        remark("Still waiting for the code.")
        return False
    if first.kind is ConversationKind.DM:
        remark(
            "In your own chat, the bot knows and can do all that it does here. Anybody else is a "
            "guest, for whom it sees and uses nothing of yours."
        )
        if confirm("Is that you?", default=None):
            who = {"sender_id": first.sender_id, "name": first.sender_name}
            await client.call("provider.link", LinkedIdentity, account_id=account_id, **who)
            cli.tell("Linked. That first message was not kept, so write again.")
            return True
        access = Access.GUEST
    else:
        access = _choose_access("What may its people do?")
    await client.act(f"conversation-request:{account_id}:{first.conversation_id}", "grant", access)
    cli.tell(f"Granted as {access}. That first message was not kept, so write again.")
    _tell_how_to_change(cli)
    return True


async def grant_feed(cli: Invocation, client: Client, account_id: str) -> None:
    """For a platform that only delivers, where nobody can write a first message by hand."""
    if not confirm(f"Grant its conversation “{_FEED}” now?"):
        return
    remark("What it delivers may quote strangers, such as the author of a pull request.")
    access = _choose_access("What may its senders do?")
    await client.call(
        "provider.grant", object, binding_id=account_id, conversation_id=_FEED, access=access
    )
    cli.tell(f"Granted as {access}.")
    _tell_how_to_change(cli)


def _choose_access(question: str) -> Access:
    levels = list(Access)
    return levels[choose(question, [f"{each}: {each.meaning}" for each in levels], 0)]


def _tell_how_to_change(cli: Invocation) -> None:
    words = ("provider", "grant", "ACCOUNT", "CONVERSATION", "--access", "LEVEL")
    cli.tell(f"`{cli.command(*words)}` changes that.")


async def _detail(client: Client, account_id: str) -> AccountDetail:
    return await client.call("provider.get", AccountDetail, account_id=account_id)
