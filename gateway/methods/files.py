from typing import Annotated

from gateway.rpc.registry import ChannelRef, Cursor, Limit, Methods
from harness.messaging import attached, channels
from harness.messaging.records import HUMAN, FilePage
from harness.signatures import about
from harness.store.transaction import Db

methods = Methods()


@methods.add("file.list")
def file_list(
    db: Db,
    *,
    channel_id: ChannelRef,
    file: Annotated[str | None, about("Only the files with this id or this name.")] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> FilePage:
    """The files sent in a Channel, newest first. Their bytes go up and down over HTTP."""
    return attached.page(db, channels.get(db, HUMAN, channel_id).channel_id, file, limit, cursor)
