"""The lines that are commands to the chat rather than messages."""

import re

from gateway.client import Client
from gateway.protocol import TurnStopped
from harness.bots.records import Bot

QUIT = frozenset({"/quit", "/exit"})

_COMMAND = re.compile(r"/[a-z?]+")
_HELP = """\
/stop    cancel the bot's turn
/resume  end a pause, and retry what failed
/quit    leave, as does Ctrl-D; the bot works on
Enter sends, even while the bot is busy.
Alt-Enter starts a new line. A paste stays one message."""


def is_command(line: str) -> bool:
    """Just one word, so that a message may start with a path."""
    return bool(_COMMAND.fullmatch(line.strip()))


async def obey(client: Client, bot: Bot, line: str) -> str:
    """Returns what to tell the user."""
    match line.strip():
        case "/stop":
            stopped = await client.call("bot.stop", TurnStopped, bot_id=bot.bot_id)
            return "Stopped the turn." if stopped.was_busy else f"{bot.name} was not in a turn."
        case "/resume":
            await client.call("bot.resume", Bot, bot_id=bot.bot_id)
            return f"{bot.name} is going on with whatever was waiting."
        case "/help" | "/?":
            return _HELP
        case other:
            return f"There is no {other}, so nothing was sent. /help lists the commands."
