"""What an app needs in the developer console, and what fails without it."""

import json
from collections.abc import Collection

from harness.providers.wire import Capabilities, Credential, Platform

_SCOPES = {
    "im:message:send_as_bot": "the bot cannot send",
    "im:message:readonly": "the bot cannot reply, or catch up after a gap",
    "im:message.p2p_msg:readonly": "the bot hears no direct messages",
    "im:message.group_at_msg:readonly": "the bot hears no mentions in groups",
    "im:message.group_at_msg.include_bot:readonly": "the bot hears no mentions by other bots",
    "im:message.group_msg": "the bot hears only mentions in groups, and cannot catch up there",
    "im:message.reactions:read": "the bot hears no reactions",
    "im:message.reactions:write_only": "the bot cannot show that it is working",
    "im:resource": "the bot cannot send files",
    "im:chat:readonly": "groups have no names, and the bot cannot catch up after a restart",
    "application:app_slash_command:read": "the commands are not in the menu",
    "application:app_slash_command:write": "the commands are not in the menu",
}
_ALSO_GRANTED_BY = {
    "im:message:send_as_bot": ("im:message",),
    "im:message:readonly": ("im:message",),
    "im:message.p2p_msg:readonly": ("im:message.p2p_msg",),
    "im:message.group_at_msg:readonly": ("im:message.group_at_msg", "im:message.group_msg"),
    "im:message.reactions:write_only": ("im:message",),
    "im:resource": ("im:resource:upload",),
    "im:chat:readonly": ("im:chat", "im:chat:read"),
}

PLATFORM = Platform(
    name="lark",
    title="Lark / Feishu",
    base_url="https://open.larksuite.com",
    credentials=(Credential("app_id", "App ID"), Credential("app_secret", "App Secret")),
    capabilities=Capabilities(
        history=True,
        idempotent_seconds=3600,
        max_file_bytes=30 * 10**6,
        typing_seconds=86_400,
        edit_seconds=3,
        most_edits=20,
        buttons=True,
        commands=True,
    ),
    steps=(
        "Create a custom app at https://open.larksuite.com/app. For Feishu, create it at "
        "https://open.feishu.cn/app, and set the base URL here to https://open.feishu.cn.",
        "Under Add Features, add Bot.",
        f"Under Permissions & Scopes, import the manifest, or add: {', '.join(_SCOPES)}.",
        "Publish a version. Copy the App ID and App Secret from Credentials & Basic Info.",
        "Once the account is bound and online, go to Events & Callbacks, choose the persistent "
        "connection, and add im.message.receive_v1, im.message.recalled_v1, "
        "im.message.reaction.created_v1 and im.message.reaction.deleted_v1. Under "
        "Callbacks, do the same for card.action.trigger. Publish again.",
    ),
    manifest=json.dumps({"scopes": {"tenant": list(_SCOPES), "user": []}}, indent=2),
)


def warnings(granted: Collection[str]) -> tuple[str, ...]:
    return tuple(
        f"Without the scope {scope}, {loss}."
        for scope, loss in _SCOPES.items()
        if not any(each in granted for each in (scope, *_ALSO_GRANTED_BY.get(scope, ())))
    )
