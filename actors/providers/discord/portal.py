"""What must be set up in the Developer Portal and in each server, and whether it has been."""

from collections.abc import Iterator, Sequence

from actors.providers.discord.shapes import Application, Membership
from harness.quoting import clip

PERMISSIONS = {
    "View Channels": 1 << 10,
    "Send Messages": 1 << 11,
    "Attach Files": 1 << 15,
    "Read Message History": 1 << 16,
    "Send Messages in Threads": 1 << 38,
}
CONTENT_IS_OFF = (
    "The MESSAGE_CONTENT intent is off, so this bot cannot connect. In the Developer Portal, "
    "open the application's Bot page and turn on Message Content Intent."
)
STEPS = (
    "Create an application at https://discord.com/developers/applications.",
    "On its Bot page, turn on Message Content Intent.",
    "On its OAuth2 page, make a URL with the scope bot and these permissions: "
    f"{', '.join(PERMISSIONS)}. Open it to add the bot to your server.",
    "On its Bot page, choose Reset Token and copy the token.",
)

_ADMINISTRATOR = 1 << 3
_MESSAGE_CONTENT = 1 << 18 | 1 << 19  # Approved by Discord, or turned on for a small bot.
_SERVERS_NAMED = 5


def warnings(application: Application, servers: Sequence[Membership]) -> Iterator[str]:
    if not application.flags & _MESSAGE_CONTENT:
        yield CONTENT_IS_OFF
    if not servers:
        yield (
            "This bot is in no server. Add it at https://discord.com/oauth2/authorize"
            f"?client_id={application.id}&scope=bot&permissions={sum(PERMISSIONS.values())}"
        )
    for server in [each for each in servers if _missing(each)][:_SERVERS_NAMED]:
        yield f"In {clip(server.name, 60)}, the bot lacks {', '.join(_missing(server))}."


def _missing(server: Membership) -> list[str]:
    held = server.permissions
    return [name for name, bit in PERMISSIONS.items() if not held & (bit | _ADMINISTRATOR)]
