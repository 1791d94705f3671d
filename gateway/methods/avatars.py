from functools import partial
from typing import Annotated

from actors import attachments
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.attachments import catalog
from harness.bots import avatars
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.signatures import about
from harness.store.transaction import Tx
from harness.workspace import images

methods = Methods()


@methods.add("bot.set_avatar", background=True)
async def bot_set_avatar(
    peer: Peer,
    *,
    bot_id: BotRef,
    file_id: Annotated[str | None, about("From `PUT /files`. Null removes the avatar.")],
) -> Bot:
    """Make an uploaded PNG, JPEG, GIF or WebP a bot's avatar, at `/avatars/BOT_ID/AVATAR`.

    Only a small square copy is kept. The upload is deleted, unless it is in a message.
    """
    runtime, picture = peer.runtime, None
    which = runtime.database.peek(partial(bots.get, id_or_name=bot_id)).bot_id
    if file_id is not None:
        _, path = attachments.uploaded(runtime, file_id)
        picture = await runtime.workers.run(images.square, path, avatars.EDGE)

    def put(tx: Tx) -> Bot:
        avatars.put(tx, which, picture)
        if file_id:
            catalog.release(tx, file_id)
        return bots.get(tx, which)

    return await runtime.database.write(put)
