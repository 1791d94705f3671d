"""What to read again after a time without a connection."""

from harness.providers import accounts, authority, places
from harness.providers.records import ANY_CONVERSATION
from harness.providers.wire import Route
from harness.store.transaction import Db

MAX_SECONDS = 24 * 3600
MAX_MESSAGES = 200  # Of one conversation or thread.
MAX_CONVERSATIONS = 100
MAX_THREADS = 10  # Of one conversation.

_OVERLAP_SECONDS = 120  # For clocks that differ, and events that were on their way.


def to_read(db: Db, account_id: str, now: float) -> list[tuple[Route, float]]:
    """Each with the time to read from. That is never within a pause, or before its Grant."""
    account = accounts.stored(db, account_id)
    complete_until = account.complete_until - _OVERLAP_SECONDS
    since = accounts.latest_past(now, complete_until, now - MAX_SECONDS, account.accept_after)
    named = [each.conversation_id for each in authority.of_account(db, account_id)]
    seen = [each.conversation_id for each in authority.sightings(db, account_id)]
    found = []
    for conversation_id in list(dict.fromkeys(named + seen))[:MAX_CONVERSATIONS]:
        granted = authority.covering(db, account_id, conversation_id)
        if granted and not granted.paused and conversation_id != ANY_CONVERSATION:
            place = places.find(db, account, conversation_id)
            recent = places.latest(db, place, 50) if place else []
            threads = list(dict.fromkeys(each.thread_id for each in recent if each.thread_id))
            start = accounts.latest_past(now, since, granted.accept_after)
            start = max(start, granted.granted_at)
            found += [(Route(conversation_id, t), start) for t in [None, *threads[:MAX_THREADS]]]
    return found
