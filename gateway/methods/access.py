from functools import partial
from typing import Annotated

import trio

from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.access import approvals, cards, grants
from harness.access.records import (
    Approval,
    ApprovalPage,
    ApprovalRuleList,
    CardKind,
    Grant,
    GrantList,
    Remember,
)
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.human_inbox import items
from harness.ids import BotId
from harness.orchestration import workspaces
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()

_ApprovalRef = Annotated[str, about("Its item in the Human Inbox, or just its number.")]


@methods.add("workspace.grant")
async def workspace_grant(
    peer: Peer,
    *,
    bot_id: BotRef,
    path: Annotated[str, about("A folder on the host's machine.")],
    orchestrator_writes: Annotated[
        bool | None,
        about(
            "With false, only its Assignments write. Left out, it is true for a new folder, and "
            "unchanged for one that the bot has."
        ),
    ] = None,
    item_id: Annotated[str | None, about("The bot's request that this answers.")] = None,
) -> Grant:
    """Let a bot and its Assignments work in a folder. A request for that path is answered."""
    database = peer.runtime.database
    bot = database.peek(partial(bots.get, id_or_name=bot_id)).bot_id
    folder = await trio.to_thread.run_sync(grants.real_folder, peer.runtime.home, path)

    def grant(tx: Tx) -> Grant:
        card = cards.get(tx, _number(item_id, CardKind.GRANT_REQUEST)) if item_id else None
        if card and (card.bot_id, card.kind) != (bot, CardKind.GRANT_REQUEST):
            raise Refusal("not-found", "That is not this bot's request for a folder.")
        return workspaces.grant(tx, bot, folder, orchestrator_writes=orchestrator_writes, card=card)

    return await database.write(grant)


@methods.add("workspace.update")
def workspace_update(tx: Tx, *, grant_id: str, orchestrator_writes: bool) -> Grant:
    """Choose whether the bot itself writes in a folder. One that is closed stays so."""
    return workspaces.set_writes(tx, grants.get(tx, grant_id), orchestrator_writes)


@methods.add("workspace.revoke")
def workspace_revoke(
    tx: Tx,
    *,
    grant_id: Annotated[str, about("With `bot_id`, also its path.")],
    bot_id: BotRef | None = None,
) -> Done:
    """Take a folder back now. Its Assignments stop for good, and the bot's commands are killed."""
    workspaces.revoke(tx, grants.get(tx, grant_id, _bot(tx, bot_id)))
    return Done()


@methods.add("workspace.list")
def workspace_list(db: Db, *, bot_id: BotRef | None = None) -> GrantList:
    """The granted folders."""
    return GrantList(grants.active(db, _bot(db, bot_id)))


@methods.add("approval.decide")
def approval_decide(
    tx: Tx,
    *,
    item_id: _ApprovalRef,
    allow: bool,
    remember: Remember | None = None,
    prefix: Annotated[
        str | None,
        about(
            "With a yes, also allow from now on each plain command that begins with these words."
        ),
    ] = None,
) -> Approval:
    """Allow or deny one call. After its expiry, or a restart, this is a `conflict`."""
    approval_id = _number(item_id, "approval")
    if approvals.get(tx, approval_id).decided_at is None:
        action = f"allow-{remember}" if allow and remember else "allow" if allow else "deny"
        items.act(tx, f"approval:{approval_id}", action, None)
    return approvals.decide(tx, approval_id, allow, remember if allow else None, prefix)


@methods.add("approval.get")
def approval_get(db: Db, *, item_id: _ApprovalRef) -> Approval:
    """One request, with its whole input."""
    return approvals.get(db, _number(item_id, "approval"))


@methods.add("approval.audit")
def approval_audit(
    db: Db, *, bot_id: BotRef | None = None, limit: Limit = 50, cursor: Cursor = None
) -> ApprovalPage:
    """Every call that needed approval and who settled it, newest first."""
    return approvals.audit(db, _bot(db, bot_id), limit, cursor)


@methods.add("approval_rule.list")
def approval_rule_list(db: Db, *, bot_id: BotRef) -> ApprovalRuleList:
    """A bot's saved rules. Each holds only in its `scope`: some access, a Session or the bot."""
    return ApprovalRuleList(approvals.rules(db, bots.get(db, bot_id).bot_id))


@methods.add("approval_rule.remove")
def approval_rule_remove(tx: Tx, *, rule_id: str) -> Done:
    """Be asked again."""
    approvals.forget_rule(tx, rule_id)
    return Done()


@methods.add("bot.set_full_access")
def bot_set_full_access(
    tx: Tx,
    *,
    bot_id: BotRef,
    enabled: bool,
    accept_risk: Annotated[bool, about("Needed to turn it on.")] = False,
) -> Bot:
    """Let a bot's new Assignments do whatever your account can, with no sandbox and no approval."""
    if enabled and not accept_risk:
        raise Refusal(
            "confirmation-required",
            "With full access, any text that an Assignment reads could make it change or send your "
            "files. Pass accept_risk to go on.",
        )
    workspaces.set_full_access(tx, bots.get(tx, bot_id), enabled)
    return bots.get(tx, bot_id)


def _bot(db: Db, name: str | None) -> BotId | None:
    return bots.get(db, name).bot_id if name else None


def _number(item_id: str, kind: str) -> int:
    digits = item_id.removeprefix(f"{kind}:")
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 16 else 0
