"""Where each bot stands with the Human: whether it is paused, and how much it waits for."""

from collections import Counter

from harness.access import approvals, cards
from harness.access.records import CardKind
from harness.bots import registry as bots
from harness.human_inbox import needs
from harness.human_inbox.records import Attention, BotStatus
from harness.ids import BotId
from harness.store.transaction import Db

_QUESTIONS = (CardKind.QUESTION, CardKind.SEARCH_REQUEST, CardKind.SECRET_REQUEST)


def of(db: Db, bot_id: BotId | None = None) -> dict[BotId, BotStatus]:
    """For one bot, or for all that are paused or wait for something."""
    pauses = {bot_id: bots.pause_of(db, bot_id)} if bot_id else bots.pauses_in_force(db)
    approving = Counter(approval.bot_id for approval in approvals.pending(db, bot_id))
    carded = Counter((card.bot_id, card.kind) for card in cards.open_cards(db, bot_id))
    asking = Counter(assignment.bot_id for assignment, _ in needs.asking(db, bot_id))
    return {
        each: BotStatus(
            pauses.get(each),
            Attention(
                approvals=approving[each],
                questions=sum(carded[each, kind] for kind in _QUESTIONS),
                grant_requests=carded[each, CardKind.GRANT_REQUEST],
                assignment_questions=asking[each],
            ),
        )
        for each in {*pauses, *approving, *asking, *(owner for owner, _ in carded)}
    }
