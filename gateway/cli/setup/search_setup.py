"""Picking the service that bots search the web with."""

from gateway.cli.invocation import Invocation
from gateway.cli.terminal.asking import ask, ask_secret, choose, confirm
from gateway.cli.terminal.output import remark
from gateway.client import Client
from harness.errors import Refusal
from harness.web_search.records import OPTIONS, SearchOption, SearchProvider, SearchSetup


async def offer(cli: Invocation, client: Client) -> None:
    """During set-up, on a terminal. Nothing that goes wrong here ends the set-up."""
    if (await client.call("web_search.get", SearchSetup)).provider:
        return
    while provider := pick("Not now"):
        try:
            await save(cli, client, provider, None, None, test=True)
        except Refusal as refusal:
            remark(f"That did not work. {cli.adapt(refusal.message)}")
            if confirm("Try again?"):
                continue
            break
        cli.tell(f"Bots search the web with {OPTIONS[provider].title}.")
        return
    cli.tell(f"To add web search later, run `{cli.command('web-search', 'set')}`.")


def pick(none: str) -> SearchProvider | None:
    remark("Which service should bots search the web with?")
    chosen = choose("Number", [*map(_label, OPTIONS.values()), none], len(OPTIONS))
    return [*OPTIONS, None][chosen]


async def save(
    cli: Invocation,
    client: Client,
    provider: SearchProvider,
    base_url: str | None,
    key: str | None,
    *,
    test: bool,
) -> SearchSetup:
    """On a terminal it asks for what is missing."""
    option = OPTIONS[provider]
    if cli.interactive and option.needs_url and not base_url:
        base_url = ask("Server address")
    if cli.interactive and option.key_from and not key:
        key = ask_secret(f"Key from {option.key_from} (hidden)")
    return await client.call(
        "web_search.set", SearchSetup, provider=provider, base_url=base_url, api_key=key, test=test
    )


def _label(option: SearchOption) -> str:
    if option.key_from:
        return f"{option.title} (needs a key)"
    return f"{option.title} ({'your own server' if option.needs_url else 'no key; an add-on'})"
