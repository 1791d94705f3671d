"""Chat for a script: each line is sent once the one before has been answered."""

from gateway.cli import replies
from gateway.cli.chat import slash
from gateway.cli.chat.conversation import OpenChat
from gateway.cli.terminal.asking import open_stdin
from gateway.cli.terminal.output import remark

_HOW_TO_MENTION = "put a line with /mention BOT or /all before it"


async def run(chat: OpenChat) -> None:
    with open_stdin() as lines:
        # Blocking here is what lets Ctrl-C interrupt the read. Nothing else is under way.
        for line in lines:
            if line.strip() in slash.QUIT:
                break
            if slash.is_command(line):
                remark(await slash.run_command(chat, line))
            elif line.strip():
                sent = await chat.send(line.removesuffix("\n"))
                await replies.show(chat.cli, chat.client, chat.view, sent, _HOW_TO_MENTION)
