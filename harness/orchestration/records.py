from msgspec import Struct

from harness.ids import BotId, ChannelId


class CreatedBot(Struct, frozen=True):
    bot_id: BotId
    dm_channel_id: ChannelId
