"""Chat for a script: each line is sent once the one before has been answered."""

from gateway.cli import replies
from gateway.cli.asking import STDIN, open_text
from gateway.cli.chat import slash
from gateway.cli.invocation import Invocation
from gateway.cli.output import remark
from gateway.client import Client
from harness.bots.records import Bot


async def run(cli: Invocation, client: Client, bot: Bot) -> None:
    with open_text(STDIN) as lines:
        # Blocking here is what lets Ctrl-C interrupt the read. Nothing else is under way.
        for line in lines:
            if line.strip() in slash.QUIT:
                break
            if slash.is_command(line):
                remark(await slash.obey(client, bot, line))
            elif line.strip():
                sent = await client.send(bot.dm_channel_id, line.removesuffix("\n"))
                await replies.show(cli, client, bot.name, sent)
