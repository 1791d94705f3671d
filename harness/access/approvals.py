"""Approvals. Only an explicit yes lets a call run: silence, expiry and a restart all deny."""

from typing import NamedTuple

from msgspec import structs

from harness import cursors
from harness.access import prefixes, reach
from harness.access.records import (
    HOST_POWER,
    Approval,
    ApprovalPage,
    ApprovalRule,
    ApprovalState,
    Need,
    Remember,
)
from harness.attention import inbox
from harness.audiences import registry as audiences
from harness.audiences.records import Access, Audience
from harness.bots import registry as bots
from harness.deadlines.timetable import Deadline
from harness.errors import Refusal, require, require_at_most
from harness.ids import BotId, SessionId, mint
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.quoting import fenced
from harness.sessions import ownership
from harness.sessions.records import Role, Session
from harness.settings import values as settings
from harness.store.transaction import Db, Fact, Tx, as_json

# What the Human cannot be shown whole is not asked.
MAX_INPUT_CHARACTERS = 20_000
MAX_OPEN = 50
BY_RESTART = "restart"
NEVER_RAN = Refusal(
    "never-ran",
    "The Host restarted while this call awaited approval, so it never ran. Make it again if it is "
    "still needed.",
)

_ANY_TOOL = "(any)"
_WHOLE_BOT = "bot"
_OPEN = "SELECT * FROM approvals INDEXED BY open_approvals WHERE state = 'pending'"


class _Inputs(NamedTuple):
    """Those that a rule covers. With no text, all."""

    text: str | None
    is_prefix: bool = False


class ApprovalsChanged(Fact, frozen=True):
    bot_id: BotId


class AuditChanged(Fact, frozen=True):
    """A call was allowed unasked, or a rule was removed. Nothing waits for either."""


def ask(tx: Tx, session: Session, tool: str, need: Need) -> Approval:
    """Put a card in the bot's DM, unless full access or a saved rule answers at once.

    Calls of one Session that wait for the same host share a card.
    """
    if session.access is Access.GUEST:
        advice = " Open a link that you were shown, or ask for the address."
        advice *= need.power.startswith(HOST_POWER)
        raise Refusal("forbidden", f"For a guest, you may not {need.title}.{advice}")
    require_at_most(MAX_INPUT_CHARACTERS, need.input, "A call that needs approval")
    bot, scope = bots.get(tx, session.bot_id), reach.scope(tx, session)
    by = allowed_by(tx, session, tool, need)
    via = audiences.via(tx, session.audience)
    title = f"{need.title}, for a member on {via.platform.title()}" if via else need.title
    waiting = [] if by else pending(tx, bot.bot_id)
    for each in waiting if need.power.startswith(HOST_POWER) else ():
        if (each.session_id, each.power, each.title) == (session.session_id, need.power, title):
            return each
    if len(waiting) >= (MAX_OPEN // 2 if via else MAX_OPEN):
        raise Refusal("too-many-requests", "Too many of your calls await approval. Wait for those.")
    expires_at = tx.now + settings.current(tx).approval_seconds
    (approval,) = tx.all(
        Approval,
        """INSERT INTO approvals
               (approval_id, bot_id, session_id, root_id, tool, power, scope, state, decided_by,
                asked_at, expires_at, decided_at, title, input, asked_in)
           VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *""",
        bot.bot_id,
        session.session_id,
        session.root_id,
        tool,
        need.power,
        scope,
        ApprovalState.ALLOWED if by else ApprovalState.PENDING,
        by,
        tx.now,
        expires_at,
        tx.now if by else None,
        title,
        need.input,
        None
        if by or session.role is not Role.ORCHESTRATOR
        else inbox.working_for(tx, session.audience),
    )
    if by is None:
        EXPIRY.set(tx, str(approval.approval_id), expires_at)
        who = bot.name if session.role is Role.ORCHESTRATOR else f"An Assignment of {bot.name}"
        posting.notify(
            tx,
            bot.dm_channel_id,
            Notice("approval", session.session_id, item_id=item_id(approval)),
            f"{who} wants to {title}:\n\n{fenced(prefixes.shown(need.input))}\n\n"
            f"Answer with `botharness allow {approval.approval_id}` or "
            f"`botharness deny {approval.approval_id}`.{_about_hosts(approval)}",
            via,
        )
    tx.publish(AuditChanged() if by else ApprovalsChanged(bot.bot_id))
    return approval


def decide(
    tx: Tx,
    approval_id: int,
    allow: bool,
    remember: Remember | None = None,
    prefix: str | None = None,
) -> Approval:
    """A decision can be repeated, also to remember it. One that comes too late does nothing."""
    approval = get(tx, approval_id)
    state = ApprovalState.ALLOWED if allow else ApprovalState.DENIED
    is_open = approval.state is ApprovalState.PENDING and tx.now < approval.expires_at
    if not is_open and approval.state is not state:
        was = ApprovalState.EXPIRED if approval.state is ApprovalState.PENDING else approval.state
        how = f"{was} by a restart" if approval.decided_by == BY_RESTART else was
        effect = "Nothing was changed" if was is ApprovalState.ALLOWED else "Its call never ran"
        raise Refusal("conflict", f"That request is no longer open ({how}). {effect}.")
    if (remember or prefix is not None) and not allow:
        raise Refusal("invalid-params", "Only a yes can be remembered.")
    only_input = _Inputs(approval.input if remember is Remember.EXACT else None)
    if prefix is not None:
        require(approval.tool == "shell", "Only a command has a prefix.")
        require(remember is None, "Give a prefix or `remember`, not both.")
        remember, only_input = Remember.EXACT, _Inputs(prefixes.of(approval.input, prefix), True)
    if not approval.power.startswith(HOST_POWER):
        if remember:
            _save_rule(tx, approval, only_input)
    elif remember or (allow and is_open):
        _allow_host(tx, approval, remember, only_input)
    if is_open:
        _settle(tx, approval, state, "human")
    return get(tx, approval_id)


def allowed_by(db: Db, session: Session, tool: str, need: Need) -> str | None:
    """`full-access` or the id of a rule, if either answers in the Human's place."""
    if reach.fixed(db, session.root_id).full_access:
        return "full-access"
    if need.power.startswith(HOST_POWER):
        tool, scopes = _ANY_TOOL, [_all_work_of(session.audience), _scope_of(session.root_id)]
    else:
        scopes = [reach.scope(db, session)]
    found = db.rows(
        """SELECT rule_id, input, is_prefix FROM approval_rules
           WHERE bot_id = ? AND tool = ? AND power = ? AND scope IN (SELECT value FROM json_each(?))
           AND (input IS NULL OR input = ? OR is_prefix)""",
        session.bot_id,
        tool,
        need.power,
        as_json(scopes),
        need.input,
    )
    for rule_id, text, is_prefix in found:
        if not is_prefix or prefixes.covers(text, need.input):
            return str(rule_id)
    return None


def hold(tx: Tx, approval_id: int, waiter: str) -> None:
    """Note what waits for a yes, so that after a restart it is known never to have run."""
    sql = "UPDATE approvals SET holds = ? WHERE approval_id = ? AND state != 'allowed'"
    tx.run(sql, waiter, approval_id)


def release(tx: Tx, waiter: str) -> bool:
    """It gets its result now. Returns whether it was still without a yes."""
    return bool(tx.run("UPDATE approvals SET holds = NULL WHERE holds = ?", waiter))


def cancel(tx: Tx, approval_id: int, by: str | None = None) -> None:
    approval = get(tx, approval_id)
    if approval.state is ApprovalState.PENDING:
        _settle(tx, approval, ApprovalState.CANCELLED, by)


def cancel_all(tx: Tx) -> None:
    """The host whose calls were waiting is gone."""
    for approval in pending(tx):
        _settle(tx, approval, ApprovalState.CANCELLED, BY_RESTART)


def get(db: Db, approval_id: int) -> Approval:
    if approval := db.one(Approval, "SELECT * FROM approvals WHERE approval_id = ?", approval_id):
        return approval
    raise Refusal("not-found", "There is no such request. `botharness inbox` lists the open ones.")


def pending(db: Db, bot_id: BotId | None = None) -> list[Approval]:
    return db.all(Approval, f"{_OPEN} AND {'bot_id = ?' if bot_id else '? IS NULL'}", bot_id)


def waiting_sessions(db: Db) -> set[SessionId]:
    return set(db.column(f"SELECT root_id FROM ({_OPEN})"))


def audit(db: Db, bot_id: BotId | None, limit: int, cursor: str | None) -> ApprovalPage:
    """Newest first."""
    query = f"approvals {bot_id}"
    found = db.all(
        Approval,
        f"""SELECT * FROM approvals WHERE {"bot_id = ?" if bot_id else "? IS NULL"}
            AND approval_id < ? ORDER BY approval_id DESC LIMIT ?""",
        bot_id,
        cursors.decode(cursor, query, cursors.RowId) if cursor else cursors.END,
        limit + 1,
    )
    return ApprovalPage(*cursors.cut(found, limit, query, lambda each: each.approval_id))


def rules(db: Db, bot_id: BotId) -> list[ApprovalRule]:
    return db.all(ApprovalRule, "SELECT * FROM approval_rules WHERE bot_id = ?", bot_id)


def forget_rule(tx: Tx, rule_id: str) -> None:
    if not tx.run("DELETE FROM approval_rules WHERE rule_id = ?", rule_id):
        raise Refusal("not-found", "There is no such rule. List the bot's rules.")
    tx.publish(AuditChanged())


def forget_sessions(tx: Tx, audience: Audience, session_ids: list[SessionId]) -> None:
    """Before an audience is erased: its open requests, and the rules that were saved for it."""
    for approval in pending(tx, audience.bot_id):
        if approval.session_id in session_ids:
            cancel(tx, approval.approval_id)
    tx.run(
        """DELETE FROM approval_rules WHERE bot_id = ?
           AND (instr(scope, ?) OR scope IN (SELECT value FROM json_each(?)))""",
        *audience,
        as_json(list(map(_scope_of, session_ids))),
    )
    tx.publish(AuditChanged())


def item_id(approval: Approval) -> str:
    return f"approval:{approval.approval_id}"


def _about_hosts(approval: Approval) -> str:
    if not approval.power.startswith(HOST_POWER):
        return ""
    for_good = f"`botharness allow {approval.approval_id} --remember broad`"
    return f" A yes opens that host to this Session, and {for_good} to the bot for good."


def _allow_host(tx: Tx, approval: Approval, remember: Remember | None, only_input: _Inputs) -> None:
    """Even a plain yes is a rule, for its Session, so that the Human can see it and end it."""
    audience = ownership.get(tx, approval.root_id).audience
    scope = _all_work_of(audience) if remember else _scope_of(approval.root_id)
    if remember is Remember.BROAD:  # One rule, whose removal then closes the host.
        tx.run(
            """DELETE FROM approval_rules WHERE bot_id = ?1 AND power = ?3 AND scope IN (
                   SELECT 'session ' || session_id FROM sessions
                   WHERE bot_id = ?1 AND audience_id = ?2)""",
            *audience,
            approval.power,
        )
    _save_rule(tx, structs.replace(approval, tool=_ANY_TOOL, scope=scope), only_input)
    tx.publish(AuditChanged())


def _all_work_of(audience: Audience) -> str:
    """The hosts of a member are its own: it has none of `home`'s, and `home` none of its."""
    return _WHOLE_BOT if audience.is_home else f"audience {audience.audience_id}"


def _scope_of(root_id: SessionId) -> str:
    return f"session {root_id}"


def _save_rule(tx: Tx, approval: Approval, only_input: _Inputs) -> None:
    tx.run(
        """INSERT INTO approval_rules
               (rule_id, bot_id, tool, power, scope, created_at, input, is_prefix)
           SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 WHERE NOT EXISTS (
               SELECT 1 FROM approval_rules WHERE bot_id = ?2 AND tool = ?3 AND power = ?4
               AND scope = ?5 AND input IS ?7 AND is_prefix = ?8)""",
        mint("rule"),
        approval.bot_id,
        approval.tool,
        approval.power,
        approval.scope,
        tx.now,
        *only_input,
    )


def _settle(tx: Tx, approval: Approval, state: ApprovalState, by: str | None) -> None:
    tx.run(
        """UPDATE approvals SET state = ?1, decided_by = ?2, decided_at = ?3,
           holds = iif(?1 = 'allowed', NULL, holds) WHERE approval_id = ?4""",
        state,
        by,
        tx.now,
        approval.approval_id,
    )
    EXPIRY.clear(tx, str(approval.approval_id))
    tx.publish(ApprovalsChanged(approval.bot_id))


def _expire(tx: Tx, approval_id: str) -> None:
    _settle(tx, get(tx, int(approval_id)), ApprovalState.EXPIRED, None)


EXPIRY = Deadline("approval", _expire)
