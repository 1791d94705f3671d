"""The Slack app that an operator creates: its manifest, and what each scope is for."""

import json
import re
import unicodedata
from collections.abc import Collection

from harness.chat.commands import OFFERED

SCOPES = {
    "chat:write": "send messages",
    "channels:history": "hear public channels",
    "groups:history": "hear private channels",
    "im:history": "hear DMs",
    "mpim:history": "hear group DMs",
    "channels:read": "see the names of public channels",
    "groups:read": "see the names of private channels",
    "mpim:read": "see the names of group DMs",
    "users:read": "see people's names",
    "files:read": "download files",
    "files:write": "send files",
    "reactions:read": "hear reactions",
    "reactions:write": "show that it is working",
    "commands": "offer its commands",
}
ID_CHANGE = "channel_id_changed"  # A private channel gets a new id when it is first shared.
REACTIONS = ("reaction_added", "reaction_removed")
REVOCATIONS = ("app_uninstalled", "tokens_revoked")
# With these, `app_mention` would only bring each mention a second time.
_MESSAGES = ("message.channels", "message.groups", "message.im", "message.mpim")
# Slack keeps these two names for itself. Any other command of the app takes one as its text.
OWN_COMMANDS = {each.name: each for each in OFFERED if each.name not in ("status", "help")}
_SLASH_COMMANDS = [
    {"command": "/bot", "description": "Give the bot a command", "usage_hint": "status | help"},
    *(
        {"command": f"/{name}", "description": each.description}
        | ({"usage_hint": each.argument} if each.argument else {})
        for name, each in OWN_COMMANDS.items()
    ),
]

STEPS = (
    "At https://api.slack.com/apps choose Create New App, then From a manifest. Paste the "
    f"manifest, and check the bot's name in it. It asks for the scopes {', '.join(SCOPES)}.",
    "Under Basic Information, generate an App-Level Token with the scope connections:write. "
    "It begins xapp-.",
    "Under Install App, install it to your workspace and copy the Bot User OAuth Token. "
    "It begins xoxb-.",
    "Add the app to each channel that it should hear, with /invite.",
)


def manifest(name: str = "BotHarness") -> str:
    """Slack takes 35 characters for an app's name, and only a-z, 0-9 and `-_.` for its user's."""
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    user = "-".join(re.findall(r"[a-z0-9_.]+", unaccented.lower()))[:80] or "bot"
    settings = {
        "display_information": {"name": name[:35].strip()},
        "features": {
            "bot_user": {"display_name": user, "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "slash_commands": _SLASH_COMMANDS,
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {
                "bot_events": [*_MESSAGES, *REACTIONS, ID_CHANGE, *REVOCATIONS]
            },
            "interactivity": {"is_enabled": True},
            "socket_mode_enabled": True,
            "token_rotation_enabled": False,
        },
    }
    return json.dumps(settings, indent=2, ensure_ascii=False)


def warnings(granted: Collection[str]) -> list[str]:
    return [
        f"Without the scope {scope} it cannot {purpose}. Add the scope and reinstall the app."
        for scope, purpose in SCOPES.items()
        if scope not in granted
    ]
