"""Accounts on chat platforms."""

from collections.abc import Callable
from typing import NamedTuple

from gateway.cli.migration.records import Found, FoundAccount
from gateway.cli.migration.settings import Variables
from harness.loose import Settings

_NO_PLATFORMS = ("defaults", "modelByChannel", "websocket")
_FEISHU = "https://open.feishu.cn"


class Credential(NamedTuple):
    ours: str
    variable: str
    settings: tuple[str, ...]


CREDENTIALS = {
    "telegram": [Credential("token", "TELEGRAM_BOT_TOKEN", ("botToken", "token"))],
    "discord": [Credential("token", "DISCORD_BOT_TOKEN", ("token",))],
    "slack": [
        Credential("app_token", "SLACK_APP_TOKEN", ("appToken",)),
        Credential("bot_token", "SLACK_BOT_TOKEN", ("botToken", "token")),
    ],
    "feishu": [
        Credential("app_id", "FEISHU_APP_ID", ("appId",)),
        Credential("app_secret", "FEISHU_APP_SECRET", ("appSecret",)),
    ],
}


def take(
    found: Found,
    channels: Settings,
    variables: Variables,
    pick: Callable[[str, Settings], Settings | None] = lambda _, channel: channel,
) -> None:
    """`pick` gives the account of a platform that is this bot's."""
    for name, channel in channels.items():
        if name not in (*CREDENTIALS, *_NO_PLATFORMS) and channel.items() and not channel.is_off:
            found.leave(f"The account on {name}", "See `botharness provider add --help`.")
    for name, needed in CREDENTIALS.items():
        account = pick(name, channels[name])
        if account is None or account.is_off or channels[name].is_off:
            continue
        given = {each.ours: _value(account, each, variables) for each in needed}
        platform = "lark" if name == "feishu" else name
        base_url = account["apiRoot"].text or None
        if name == "feishu":
            domain = account["domain"].text or variables.first("FEISHU_DOMAIN") or "feishu"
            base_url = {"feishu": _FEISHU, "lark": None}.get(domain, domain)
        if all(given.values()):
            found.accounts.append(FoundAccount(platform, base_url, given))
            why = "Everyone starts as a guest. `botharness provider link` says which one is you."
            found.leave("Who may write on the platforms", why)
        elif any(given.values()) or account["enabled"]:
            why = f"Its credentials are elsewhere. Run `botharness provider add {platform}`."
            found.leave(f"The account on {name}", why)


def _value(account: Settings, credential: Credential, variables: Variables) -> str:
    places = (part[name] for name in credential.settings for part in (account, account["extra"]))
    setting = next(filter(None, places), None)
    return variables.filled(setting) if setting else variables.first(credential.variable)
