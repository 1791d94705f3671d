"""What an Orchestrator asks of the Human, and what it has been given."""

from functools import partial
from typing import Annotated

import trio
from msgspec import Meta, Struct

from actors.agent.call import Call, EndsTurn, Finally, Spoke, Status
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.access import cards, grants
from harness.access.cards import CardsChanged
from harness.access.records import HumanCard
from harness.attention import inbox
from harness.attention.records import Lane
from harness.bots import registry as bots
from harness.messaging import sources, timeline
from harness.orchestration import harvest
from harness.orchestration.items import ItemWriter
from harness.signatures import about
from harness.store.transaction import Db, Tx

# After this long a question gives way to anything else that asks for a turn.
_PATIENCE_SECONDS = 30


class _Held(Struct, omit_defaults=True):
    grant_id: str
    path: str
    you_may_write: bool = False


class _Asked(Status):
    answer: str | None = None


def list_workspace_grants(tx: Tx, call: Call) -> list[_Held]:
    """List the Human's folders that you may read and give to Assignments."""
    held = grants.usable(tx, call.session.bot_id)
    return [_Held(each.grant_id, each.path, each.orchestrator_writes) for each in held]


def request_workspace_grant(
    tx: Tx, call: Call, *, reason: str, path: str | None = None, end_turn: EndsTurn = False
) -> Spoke:
    """Ask the Human for a folder. The answer will wake you."""
    cards.request_grant(tx, call.session.bot_id, reason, path or None)
    return Spoke(_Asked("pending"), bots.get(tx, call.session.bot_id).dm_channel_id, end_turn)


def request_secret(
    tx: Tx,
    call: Call,
    *,
    name: Annotated[str, about("As a variable, such as GITHUB_TOKEN.")],
    reason: str,
    hosts: Annotated[tuple[str, ...], about("The only hosts that need it, if you know.")] = (),
    end_turn: EndsTurn = False,
) -> Spoke:
    """Ask the Human for a token, password or SSH key, which you can then use but not see. Never
    ask for one in a message. The answer will wake you."""
    cards.request_secret(tx, call.session.bot_id, name, reason, hosts)
    return Spoke(_Asked("pending"), bots.get(tx, call.session.bot_id).dm_channel_id, end_turn)


async def ask_user_question(
    call: Call,
    *,
    question: str,
    options: Annotated[tuple[str, ...], Meta(max_length=10), about("Suggested answers.")] = (),
) -> Finally:
    """Ask the Human and wait. If the status is pending, the answer will come through your Inbox."""
    bot_id, peek = call.session.bot_id, call.database.peek
    card = await call.database.write(lambda tx: cards.ask(tx, bot_id, question, options))

    def over(db: Db) -> bool:
        return card not in cards.open_cards(db, bot_id) or inbox.is_steering(db, call.audience)

    with call.facts.listen(CardsChanged, call.steering.fire, bot_id):
        while True:
            with trio.move_on_after(_PATIENCE_SECONDS):
                await call.steering.until(partial(peek, over))
                break
            if peek(lambda db: inbox.is_ready(db, call.audience)):
                break
    return Finally(partial(_collect, call, card))


def _collect(call: Call, card: HumanCard, tx: Tx) -> _Asked | Spoke:
    """The answer is observed here, so it does not wake the bot again."""
    bot = bots.get(tx, card.bot_id)
    for lane in (Lane.STEER, Lane.DIRECT):
        for admission in inbox.queued(tx, call.audience, lane, bot.dm_channel_id, 100, newest=True):
            event = sources.get(tx, admission.source_event_id)
            if (
                event.channel_id
                and timeline.decode_posted(event.about).links.answer_to == card.card_id
            ):
                harvest.take(
                    tx, ItemWriter(tx, call.audience, tx.now), call.session, call.turn, [admission]
                )
                call.carry([admission])
                return _Asked("answered", event.text)
    status = "pending" if card in cards.open_cards(tx, bot.bot_id) else "dismissed"
    return Spoke(_Asked(status), bot.dm_channel_id)


TOOLS = [
    Tool(ask_user_question, toolset=Toolset.ASKING, kind=ToolKind.WAIT, speaks=True),
    Tool(list_workspace_grants, toolset=Toolset.ASKING),
    Tool(request_secret, toolset=Toolset.ASKING, speaks=True),
    Tool(request_workspace_grant, toolset=Toolset.ASKING, speaks=True),
]
