"""How a guest's or a member's Session speaks anywhere but in its own conversation."""

from typing import Annotated

from msgspec import Struct

from actors.agent.call import Call, EndsTurn, Spoke
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import VISITED, Toolset
from actors.tools import providers, sending
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import ChannelId
from harness.orchestration import relaying, turns
from harness.providers import delivering
from harness.signatures import about
from harness.store.transaction import Tx

_Files = Annotated[tuple[str, ...], about("Attachments, received or imported.")]


def tell_owner(tx: Tx, call: Call, *, text: str, file_ids: _Files = ()) -> Spoke:
    """Only if the user asks you to pass something on to your owner. No answer comes back."""
    return _send(tx, call, bots.dm_id(call.session.bot_id), text, file_ids, end_turn=False)


def channel_send(
    tx: Tx,
    call: Call,
    *,
    channel_id: Annotated[
        str | None, about("By default the Channel that caused this turn.")
    ] = None,
    text: str,
    file_ids: _Files = (),
    end_turn: EndsTurn = False,
) -> Spoke:
    """Write in a Channel of the Human's that shows this conversation."""
    if target := relaying.target(tx, call.audience, channel_id):
        return _send(tx, call, target, text, file_ids, end_turn=end_turn)
    if file_ids:
        raise Refusal("invalid-arguments", "To send a file here, call bridge_reply_file.")
    return providers.bridge_reply(tx, call, text=text, end_turn=end_turn)


def _send(
    tx: Tx, call: Call, target: ChannelId, text: str, file_ids: tuple[str, ...], *, end_turn: bool
) -> Spoke:
    def command() -> Struct:
        cause = turns.cause(tx, call.audience)
        return relaying.send(tx, call.audience, cause, target, text, file_ids)

    return sending.send(call, target, None if file_ids else text, command, end_turn=end_turn)


_RARE = {"file_ids": Toolset.ATTACHMENTS}

TOOLS = [
    Tool(tell_owner, toolset=VISITED, rare=_RARE, speaks=True, open_to=Access.GUEST),
    Tool(channel_send, toolset=delivering.ROUTED, rare=_RARE, speaks=True, open_to=Access.GUEST),
]
