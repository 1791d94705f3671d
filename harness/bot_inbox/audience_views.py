"""The Human's view of a bot's guests and members."""

from harness import times
from harness.audiences import registry as audiences
from harness.audiences.records import Access, Visitors
from harness.bot_inbox.records import AudienceDetail, AudiencePage
from harness.browser import access as browser
from harness.ids import BotId
from harness.orchestration import shares
from harness.providers import authority, hearing, places
from harness.sessions import ownership
from harness.settings import values as settings
from harness.store.transaction import Db
from harness.usage import ledger


def page(db: Db, bot_id: BotId, now: float, limit: int, cursor: str | None) -> AudiencePage:
    found, more = audiences.page(db, bot_id, limit, cursor)
    return AudiencePage([detail(db, each, now) for each in found], more)


def detail(db: Db, visitors: Visitors, now: float) -> AudienceDetail:
    audience, place = visitors.audience, places.get(db, visitors.place_id)
    granted = authority.find_own(db, visitors.bot_id, place)
    is_open = visitors.closed_at is None
    return AudienceDetail(
        audience_id=visitors.audience_id,
        bot_id=visitors.bot_id,
        access=visitors.access,
        platform=visitors.platform,
        name=visitors.name,
        place_id=place.place_id,
        conversation_id=place.conversation_id,
        account_id=granted.account_id if granted else None,
        session_id=ownership.latest_of_visitors(db, visitors.audience_id).session_id,
        opened_at=visitors.opened_at,
        closed_at=visitors.closed_at,
        now_home=is_open and hearing.access_of(db, visitors.bot_id, place) is Access.HOME,
        browser_profile=browser.named_for(db, audience),
        tokens_today=ledger.of(db, times.day(now, settings.zone(db)), audience).counted,
        held_because=shares.holding_up(db, audience, now) if is_open else None,
    )
