"""Browser Access: off until the Human turns it on, and then asked for once in each Session."""

from collections.abc import Sequence

from harness.audiences.records import Access, Audience, Visitors
from harness.browser import profiles
from harness.browser.records import BrowserAccess, BrowserShare, ShareEnding
from harness.devices import audit, permission, waiting
from harness.devices.records import Device
from harness.devices.switches import Switches
from harness.errors import Refusal, require
from harness.ids import BotId
from harness.machines import registry as machines
from harness.settings import hosts
from harness.store.transaction import Db, Fact, Tx

POWER = "browser"
MAX_PRIVATE_HOSTS = 100


class BrowserChanged(Fact, frozen=True):
    """A bot's access, tabs or audit trail."""

    bot_id: BotId


class ExtensionsChanged(Fact, frozen=True):
    """A daily browser was paired or unpaired, or has come or gone."""


BROWSER = Device("browser", BrowserChanged)


def get(db: Db, bot_id: BotId) -> BrowserAccess:
    sql = """SELECT enabled, private_hosts, profile, paused, extension_id, mode
             FROM browser_access LEFT JOIN browser_shares USING (bot_id) WHERE bot_id = ?"""
    for enabled, listed, profile, paused, extension_id, mode in db.rows(sql, bot_id):
        opened, shared = tuple(listed.split()), mode and BrowserShare(extension_id, mode)
        return BrowserAccess(bot_id, bool(enabled), bool(paused), opened, profile, shared)
    return BrowserAccess(bot_id)


def of(db: Db, audience: Audience) -> BrowserAccess:
    """A member has the profile that was named for it, no private hosts and nothing shared."""
    whole = get(db, audience.bot_id)
    if audience.is_home:
        return whole
    named = named_for(db, audience)
    enabled = whole.enabled and named is not None
    return BrowserAccess(whole.bot_id, enabled, whole.paused, profile=named or whole.profile)


def named_for(db: Db, audience: Audience) -> str | None:
    sql = "SELECT profile FROM member_browsers WHERE bot_id = ? AND audience_id = ?"
    profile: str | None = db.value(sql, *audience)
    return profile


def name_for(tx: Tx, member: Visitors, profile: str | None) -> None:
    """Its Sessions have to be allowed again."""
    tx.run("DELETE FROM member_browsers WHERE bot_id = ? AND audience_id = ?", *member.audience)
    permission.ask_again(tx, BROWSER, member.audience)
    if profile is not None:
        profiles.require_name(profile)
        if profiles.machine_of(profile):
            raise Refusal("forbidden", "A member gets no Machine. Name a profile on the host.")
        if member.access is not Access.MEMBER or member.closed_at is not None:
            raise Refusal("forbidden", "Only a member can have a browser. Raise its access first.")
        tx.insert("member_browsers", **member.audience._asdict(), profile=profile)
    tx.publish(BrowserChanged(member.bot_id))


def put(tx: Tx, access: BrowserAccess) -> None:
    """An approval was given for one profile's logins, so it ends with that or with the access."""
    bot_id = access.bot_id
    profiles.require_name(access.profile)
    if name := profiles.machine_of(access.profile):
        machines.require_granted(tx, bot_id, name)
    if not access.enabled:
        waiting.release(tx, BROWSER, bot_id, wake=False)
    if not access.enabled or access.profile != get(tx, bot_id).profile:
        end_share(tx, bot_id, "withdrawn")
        permission.withdraw(tx, BROWSER, bot_id)
    tx.run(
        """INSERT OR REPLACE INTO browser_access (bot_id, enabled, private_hosts, profile, paused)
           VALUES (?, ?, ?, ?, ?)""",
        bot_id,
        access.enabled,
        " ".join(access.private_hosts),
        access.profile,
        access.paused,
    )
    tx.publish(BrowserChanged(bot_id))


SWITCHES = Switches(
    BROWSER, get, put, lambda given: " ".join([given.profile, *given.private_hosts])
)


def leave_machine(tx: Tx, bot_id: BotId, name: str) -> None:
    """The bot no longer has it. It does not fall back on the logins of another profile."""
    if profiles.machine_of((old := get(tx, bot_id)).profile) == name:
        put(tx, BrowserAccess(bot_id, private_hosts=old.private_hosts))


def end_share(tx: Tx, bot_id: BotId, why: ShareEnding) -> None:
    """What was allowed for the daily browser does not hold for the bot's profile."""
    if tx.rows("DELETE FROM browser_shares WHERE bot_id = ? RETURNING 1", bot_id):
        permission.withdraw(tx, BROWSER, bot_id)
        audit.add(tx, BROWSER, bot_id, None, "unshare", why)


def end_tab_shares(tx: Tx) -> None:
    """None outlives the host that it was made to."""
    for bot_id in tx.column("SELECT bot_id FROM browser_shares WHERE mode != 'profile'"):
        end_share(tx, bot_id, "disconnected")


def remove(tx: Tx, bot_id: BotId) -> None:
    tx.run("DELETE FROM browser_shares WHERE bot_id = ?", bot_id)
    permission.withdraw(tx, BROWSER, bot_id)
    waiting.release(tx, BROWSER, bot_id, wake=False)
    tx.run("DELETE FROM browser_access WHERE bot_id = ?", bot_id)
    tx.run("DELETE FROM member_browsers WHERE bot_id = ?", bot_id)


def by_profile(db: Db) -> dict[str, list[BotId]]:
    found: dict[str, list[BotId]] = {}
    for bot_id, profile in db.rows("SELECT bot_id, profile FROM browser_access WHERE enabled"):
        found.setdefault(profile, []).append(bot_id)
    return found


def spelled(private_hosts: Sequence[str]) -> tuple[str, ...]:
    parsed = hosts.parse(" ".join(private_hosts))
    require(len(parsed) <= MAX_PRIVATE_HOSTS, f"List at most {MAX_PRIVATE_HOSTS} private hosts.")
    return tuple(sorted(map(str, parsed)))
