from enum import StrEnum
from functools import partial
from typing import Annotated

import typer
from msgspec import structs

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Yes
from gateway.cli.setup import pairing, provider_setup
from gateway.cli.showing import audiences
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, counted, excerpt
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import AccountAdded, AccountTried, Bound, Done, PlatformList
from harness.attention.records import Mode
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.providers.records import (
    ANY_CONVERSATION,
    AccountDetail,
    AccountList,
    AccountStatus,
    Collect,
    GrantDetail,
    LinkCode,
    LinkedIdentity,
    LinkState,
)

commands = Commands(
    "provider",
    "Put bots on Slack, Lark, Discord, Telegram, WeChat or a webhook.",
    lists_by_default=True,
    topic=Topic.PLATFORMS,
)

Option = typer.Option
PlatformName = Annotated[str, typer.Argument(metavar="PLATFORM")]
Account = Annotated[str, typer.Argument(metavar="ACCOUNT", help="Its id, name or platform.")]
Conversation = Annotated[
    str, typer.Argument(metavar="CONVERSATION", help="The platform's id for it, or '*' for all.")
]


class Collecting(StrEnum):
    MENTIONS = "mentions"
    ALL = "all"
    INHERIT = "inherit"


@commands.add("add")
async def add(
    cli: Invocation,
    client: Client,
    name: PlatformName,
    bot: Annotated[
        str | None, Option(help="Whose account it is; asked if there are several.")
    ] = None,
    stdin: Annotated[
        bool, Option("--stdin", help="Read the credential, or a JSON object.")
    ] = False,
    base_url: Annotated[str | None, Option(metavar="URL", help="Another API origin.")] = None,
    renew: Annotated[
        str | None, Option(metavar="ACCOUNT", help="Give this webhook a new secret.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Add an account, or renew its credentials: try them, bind a bot, and connect."""
    platform = await provider_setup.platform_named(client, name, bot)
    bot = bot and (await client.bot(bot)).name
    if pairs := platform.pairs and not stdin:
        attempt = partial(pairing.pair, cli, client, platform)
    else:
        given = provider_setup.credentials(cli, platform, from_stdin=stdin)
        params = {"platform": platform.name, "credentials": given, "renew": renew}
        attempt = partial(client.call, "provider.add", AccountAdded, **params)
    try:
        added = await attempt(base_url=base_url)
    except Refusal as refusal:
        if refusal.code != "split-brain":
            raise
        cli.require_consent(refusal.message, "Is it?", yes=yes)
        added = await attempt(base_url=base_url, original_stopped=True)
    account_id = added.account_id
    for line in (
        f"{platform.title} knows it as {added.name}. Its id is {account_id}.",
        *(f"Warning: {warning}" for warning in added.warnings),
        *(
            f"Its {key}, shown only now: {value}"
            for key, value in added.generated.items()
            if not cli.json
        ),
    ):
        cli.tell(line)
    found = await client.call("provider.get", AccountDetail, account_id=account_id)
    if bot := bot or found.account.bot_id or await provider_setup.pick_bot(cli, client):
        await client.call("provider.bind", Bound, account_id=account_id, bot_id=bot)
    found = await provider_setup.connected(client, account_id)
    cli.show(added, _standing(cli, found.account))
    if pairs:
        cli.tell(f"Its chat on {platform.title} is your own. Write to it there first.")
    elif found.account.state is LinkState.ONLINE and not found.grants:
        if cli.interactive and platform.capabilities.send:
            await provider_setup.greet(cli, client, account_id, platform)
        elif cli.interactive:
            await provider_setup.grant_feed(cli, client, account_id)
        else:
            cli.tell(
                f"A conversation reaches it once granted. Each asks in `{cli.command('inbox')}`."
            )
            if platform.capabilities.send:
                cli.tell(f"For your own, run `{cli.command('provider', 'link', account_id)}`.")


@commands.add("steps")
async def steps(
    cli: Invocation,
    client: Client,
    name: PlatformName,
    bot: Annotated[str | None, Option(help="Whose name goes in the manifest.")] = None,
) -> None:
    """Say how to get a platform's credentials, with the scopes and any manifest."""
    platform = await provider_setup.platform_named(client, name, bot)
    cli.show(platform, provider_setup.instructions(platform))


@commands.add("list")
async def list_(cli: Invocation, client: Client) -> None:
    """List the accounts, and how each connection stands."""
    found = await client.call("provider.list", AccountList)
    names = await Names.load(client, found)
    rows = [
        (a.account_id, a.platform, a.name, a.bot_id and names.bot(a.bot_id), a.state, a.detail)
        for a in found.accounts
    ]
    empty = f"There are no accounts. Add one with `{cli.command('provider', 'add', 'PLATFORM')}`."
    cli.show(found, Table(rows, ["Id", "Platform", "Name", "Bot", "State", "Why"], empty))


@commands.add("show")
async def show(cli: Invocation, client: Client, account: Account) -> None:
    """Show an account's Grants, the conversations that it has heard from, and whom it trusts."""
    found = await client.call("provider.get", AccountDetail, account_id=account)
    names, trusted = await Names.load(client, found), {each.sender_id for each in found.trusted}
    # Their own chat is read in the bot's DM.
    own = {each.conversation_id: names.bot(found.account.bot_id or "") for each in found.linked}
    grants = [
        (
            g.conversation_id,
            excerpt(g.name, 40),
            own.get(g.conversation_id, g.place_id),
            g.access,
            _terms(names, g),
        )
        for g in found.grants
    ]
    given = {each.access for each in found.grants}
    legend = [f"{each}: {each.meaning}" for each in Access if each in given]
    if found.account.bot_id and given - {Access.HOME}:
        listing = cli.command("audience", "list", names.bot(found.account.bot_id))
        legend.append(f"Their Sessions and notes: {listing}")
    heard = [
        (
            c.conversation_id,
            excerpt(c.name, 40),
            found.places.get(c.conversation_id),
            c.kind,
            c.standing,
            _person(c.sender_name, c.sender_id),
        )
        for c in found.conversations
        if c.conversation_id not in own
    ]
    you = ", ".join(_person(each.name, each.sender_id) for each in found.linked)
    cli.show(
        found,
        _standing(cli, found.account),
        "",
        Table(
            grants, ["Granted", "Name", "Place", "Access", "Terms"], "No conversation is granted."
        ),
        *legend,
        "",
        Table(
            heard,
            ["Conversation", "Name", "Place", "Kind", "Standing", "First sender"],
            "Nobody else wrote.",
        ),
        f"\nYou: {you or 'nobody is linked'}",
        f"Trusted: {', '.join(sorted(trusted)) or 'nobody'}",
    )


@commands.add("test")
async def test(cli: Invocation, client: Client, account: Account) -> None:
    """Ask the platform whether the credentials work, and what they lack."""
    tried = await client.call("provider.test", AccountTried, account_id=account)
    cli.show(tried, f"They work, as {tried.name}.", *(f"Warning: {w}" for w in tried.warnings))


@commands.add("bind")
async def bind(cli: Invocation, client: Client, account: Account, bot: BotName) -> None:
    """Make an account a bot's own. Another bot's Grants on it end."""
    bound = await client.call("provider.bind", Bound, account_id=account, bot_id=bot)
    cli.show(bound, _standing(cli, (await provider_setup.connected(client, account)).account))


@commands.add("unbind")
async def unbind(cli: Invocation, client: Client, account: Account) -> None:
    """Disconnect an account and end its Grants, keeping its credentials."""
    cli.show(await client.call("provider.unbind", Done, account_id=account), "It is unbound.")


@commands.add("pause")
async def pause(cli: Invocation, client: Client, account: Account) -> None:
    """Disconnect an account. What is said meanwhile never arrives, and sends wait."""
    cli.show(await client.call("provider.pause", Done, account_id=account), "It is paused.")


@commands.add("resume")
async def resume(cli: Invocation, client: Client, account: Account) -> None:
    """Connect an account that is paused or has stopped."""
    done = await client.call("provider.pause", Done, account_id=account, paused=False)
    cli.show(done, _standing(cli, (await provider_setup.connected(client, account)).account))


@commands.add("remove")
async def remove(cli: Invocation, client: Client, account: Account, yes: Yes = False) -> None:
    """Remove an account, its Grants and its credentials. Its messages stay."""
    found = await client.call("provider.get", AccountDetail, account_id=account)
    warning = f"{found.account.name} and its {counted(len(found.grants), 'Grant')} will be gone."
    cli.require_consent(warning, "Remove it?", yes=yes)
    cli.show(await client.call("provider.remove", Done, account_id=account), "Removed.")


@commands.add("grant")
async def grant(
    cli: Invocation,
    client: Client,
    account: Account,
    conversation: Conversation,
    access: Annotated[Access | None, Option(help=audiences.LEVELS)] = None,
    post: Annotated[bool | None, Option(help="Let the bot write there unasked.")] = None,
    collect: Annotated[Collecting | None, Option(help="Which group messages are kept.")] = None,
    route: Annotated[
        list[str] | None,
        Option(metavar="CHANNEL", help="Also show its messages there. Repeatable; '' for none."),
    ] = None,
    paused: Annotated[bool | None, Option(help="Drop its messages for now.")] = None,
) -> None:
    """Let the bot hear and answer a conversation, or change the terms of that.

    It starts as a guest. For your own chat with the bot, use `provider link`. Lowering the access
    starts that conversation afresh, stops its Assignments and pauses its reminders.
    """
    was = await _access_now(client, account, conversation) if access else None
    granted = await client.call(
        "provider.grant",
        GrantDetail,
        binding_id=account,
        conversation_id=conversation,
        can_post=post,
        collect=collect,
        routes=route and list(filter(None, route)),
        paused=paused,
        access=access,
    )
    anyone = ["That goes for anyone who finds the account, and they spend your tokens."]
    meaning = map(cli.adapt, audiences.after_change(was, granted.access))
    terms = f"Granted: {_terms(await Names.load(client, granted), granted)}."
    cli.show(granted, terms, *meaning, *anyone * (conversation == ANY_CONVERSATION))


@commands.add("revoke")
async def revoke(
    cli: Invocation, client: Client, account: Account, conversation: Conversation
) -> None:
    """End a Grant. No send that has yet to start will go."""
    found = await client.call("provider.get", AccountDetail, account_id=account)
    for each in found.grants:
        if conversation in (each.conversation_id, each.grant_id):
            cli.show(await client.call("provider.revoke", Done, grant_id=each.grant_id), "Revoked.")
            return
    listing = cli.command("provider", "show", account)
    raise Refusal("not-found", f"That conversation has no Grant of its own. See `{listing}`.")


@commands.add("trust")
async def trust(
    cli: Invocation,
    client: Client,
    account: Account,
    sender: Annotated[str, typer.Argument(metavar="SENDER", help="Their id on the platform.")],
    off: Annotated[bool, Option("--off", help="Make their DM a guest again.")] = False,
) -> None:
    """Make a sender's DM a member, which may use the bot's folders, shell and MCP servers.

    In a group, access is the group's, and a DM that is home stays so: see `provider grant`.
    """
    done = await client.call(
        "provider.trust", Done, account_id=account, sender_id=sender, trusted=not off
    )
    level = Access.GUEST if off else Access.MEMBER
    cli.show(
        done,
        f"{sender} is {'no longer ' * off}trusted, so their DM is a {level}, unless a Grant gives "
        f"it more. {level.meaning} In a group, access is the group's.",
    )


@commands.add("link")
async def link(
    cli: Invocation,
    client: Client,
    account: Account,
    sender: Annotated[
        str | None, typer.Argument(metavar="SENDER", help="Your id there, in place of a code.")
    ] = None,
) -> None:
    """Say who you are on a platform. Your DM there joins the bot's, and can answer approvals."""
    if sender:
        linked = await client.call(
            "provider.link", LinkedIdentity, account_id=account, sender_id=sender
        )
        cli.show(linked, f"{linked.sender_id} is you. Write to the bot in a direct message.")
        return
    made = await client.call("provider.link_code", LinkCode, account_id=account)
    how = "Send this code to the bot in a direct message, within ten minutes. Whoever does is you."
    cli.show(made, how, made.code)


@commands.add("unlink")
async def unlink(
    cli: Invocation,
    client: Client,
    account: Account,
    sender: Annotated[str, typer.Argument(metavar="SENDER", help="As `provider show` has it.")],
) -> None:
    """End a link, as for a lost phone. That DM becomes a guest."""
    done = await client.call("provider.unlink", Done, account_id=account, sender_id=sender)
    cli.show(done, f"{sender} is no longer you, and their DM is a guest.")


@commands.add("defaults")
async def defaults(
    cli: Invocation,
    client: Client,
    name: PlatformName,
    collect: Annotated[Collect | None, Option(help="Which group messages are kept.")] = None,
    mode: Annotated[Mode | None, Option(help="When those wake a bot.")] = None,
    count: Annotated[int | None, Option(help="For a digest.")] = None,
    seconds: Annotated[float | None, Option(help="For a digest.")] = None,
) -> None:
    """Show or change what bots get of a platform's groups, where nothing else is set."""
    platform = await provider_setup.platform_named(client, name)
    listed = (await client.call("provider.platforms", PlatformList)).platforms
    (now,) = (each.defaults for each in listed if each.platform == platform)
    given = {"collect": collect, "mode": mode, "count": count, "seconds": seconds}
    chosen = structs.replace(now, **{k: v for k, v in given.items() if v is not None})
    if chosen != now:
        await client.call("provider.set_defaults", Done, platform=platform.name, defaults=chosen)
    cli.show(chosen, Table(list(structs.asdict(chosen).items())))


async def _access_now(client: Client, account: str, conversation: str) -> Access | None:
    found = await client.call("provider.get", AccountDetail, account_id=account)
    by_id = {each.conversation_id: each.access for each in found.grants}
    return by_id.get(conversation) or by_id.get(ANY_CONVERSATION)


def _standing(cli: Invocation, account: AccountStatus) -> str:
    if account.state is LinkState.UNBOUND:
        return f"Give it a bot with `{cli.command('provider', 'bind', account.account_id, 'BOT')}`."
    waiting = f" {counted(account.waiting_sends, 'send')} waiting." * bool(account.waiting_sends)
    return f"{account.name} is {account.state}.{waiting} {account.detail or ''}".strip()


def _person(name: str, sender_id: str) -> str:
    return f"{excerpt(name, 40)} ({sender_id})" if name else sender_id


def _terms(names: Names, granted: GrantDetail) -> str:
    terms = [
        "paused" if granted.paused else None,
        "replies and posts" if granted.can_post else "replies only",
        granted.collect and f"keeps {granted.collect}",
        *(f"shown in {names.channel(each)}" for each in granted.routes),
    ]
    return ", ".join(filter(None, terms))
