"""An Orchestrator's calls that went on in the background. Each outcome reaches the Inbox once."""

from msgspec import Struct

from harness.access import approvals
from harness.attention.records import Cause, SourceClass
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.ids import BotId, ChannelId
from harness.messaging import posting, sources
from harness.messaging.records import Notice
from harness.sessions import ownership
from harness.store.transaction import Db, Tx

_NEVER_RAN = f"{approvals.NEVER_RAN.code}: {approvals.NEVER_RAN.message}"
_UNKNOWN = "outcome-unknown: a restart ended this call. It was not run again."


class CallEnded(Struct, frozen=True):
    """The `about` of an outcome's Source Event, whose text is the tool's result."""

    event: str
    job_id: str
    tool: str


def expect(tx: Tx, bot_id: BotId, job_id: str, tool: str, cause: Cause) -> None:
    tx.insert(
        "background_calls",
        job_id=job_id,
        bot_id=bot_id,
        tool=tool,
        channel_id=cause.channel_id,
        root_id=cause.root_id,
        hop=cause.hop,
        audience_id=cause.audience_id,
        in_flight=0,
    )


def awaited_in(db: Db, audience: Audience, channel_id: ChannelId) -> list[str]:
    """The ids of the jobs that work for one Channel."""
    sql = """SELECT job_id FROM background_calls
             WHERE bot_id = ? AND audience_id = ? AND channel_id = ?"""
    return db.column(sql, *audience, channel_id)


def set_in_flight(tx: Tx, job_id: str, in_flight: bool) -> None:
    tx.run("UPDATE background_calls SET in_flight = ? WHERE job_id = ?", in_flight, job_id)


def deliver(tx: Tx, job_id: str, result: str | None, *, news: bool = True) -> None:
    """With no `result`, the bot has had it already."""
    for bot_id, tool, *columns, in_flight in tx.rows(
        """DELETE FROM background_calls WHERE job_id = ?
           RETURNING bot_id, tool, channel_id, root_id, hop, audience_id, in_flight""",
        job_id,
    ):
        cause = Cause(*columns)
        if in_flight:
            _notify_doubt(tx, Audience(bot_id, cause.audience_id), tool)
        if result is not None:
            initiator, about = sources.own_work(cause), CallEnded("job-ended", job_id, tool)
            sources.tell(
                tx,
                bot_id,
                SourceClass.TOOL_OUTCOME,
                initiator,
                cause.channel_id,
                about,
                result,
                news=news,
            )


def abandon_all(tx: Tx) -> None:
    """The host that ran these calls is gone, and they are never run again."""
    for job_id in tx.column("SELECT job_id FROM background_calls"):
        deliver(tx, job_id, _NEVER_RAN if approvals.release(tx, job_id) else _UNKNOWN)


def _notify_doubt(tx: Tx, audience: Audience, tool: str) -> None:
    """The message that led to the call may be settled long since, so there is none to repair."""
    bot = bots.get(tx, audience.bot_id)
    posting.notify_about(
        tx,
        audience,
        Notice("outcome-unknown", ownership.orchestrator(tx, audience).session_id),
        f"A restart cut off {bot.name}'s `{tool}` call in the background, which may or may not "
        f"have taken effect. It was not repeated, and {bot.name} has been told.",
    )
