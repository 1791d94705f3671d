"""`botharness chat`: live on a terminal, or line by line in a pipe."""

import math

from gateway.cli.chat import piped
from gateway.cli.chat.conversation import OpenChat
from gateway.cli.invocation import Invocation
from gateway.cli.showing.channel_view import ChannelView
from gateway.client import connect


async def talk(cli: Invocation, channel: str) -> None:
    if cli.interactive:
        from gateway.cli.chat.live import LiveChat

        # Someone who is watching can see that the host is away, and decide how long to wait.
        async with connect(cli.home, patience=math.inf) as client:
            await LiveChat(OpenChat(cli, client, await ChannelView.for_chat(client, channel))).run()
    else:
        async with connect(cli.home) as client:
            await piped.run(OpenChat(cli, client, await ChannelView.for_chat(client, channel)))
