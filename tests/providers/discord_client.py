"""An echo bot on discord.py, run as a program against the fake. It answers once, with a file."""

import io
import sys

import discord
import yarl


def main(base_url, token):
    # discord.py has no option for either address.
    discord.http.Route.BASE = f"{base_url}/api/v10"
    gateway = yarl.URL(f"{base_url.replace('http', 'ws', 1)}/gateway/")
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = gateway
    intents = discord.Intents(guilds=True, messages=True, reactions=True, message_content=True)
    client = discord.Client(intents=intents)

    @client.event
    async def on_message(message):
        if client.user in message.mentions:
            await message.reply(
                message.clean_content, file=discord.File(io.BytesIO(b"abc"), "a.txt")
            )
            await client.close()

    client.run(token, log_handler=None)


if __name__ == "__main__":
    main(*sys.argv[1:])
