"""What a restored bot relies on, and the Human's decision to let it run."""

import shlex
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec import structs

from harness import cursors
from harness.access import grants
from harness.bots import registry as bots
from harness.bots.records import Bot, Pause
from harness.errors import Refusal
from harness.home import Home
from harness.ids import BotId, name_key
from harness.machines import registry as machines
from harness.mcp import registry as servers
from harness.mcp import secrets
from harness.models import keys, moving
from harness.models import registry as models
from harness.orchestration import pauses
from harness.portability.backup import git_config, markers
from harness.portability.backup.records import Checklist, ColdBot, Dependency
from harness.providers import accounts, credentials
from harness.store.transaction import Db, Tx

SPLIT_BRAIN = (
    "The profile that this backup came from may still be running. If both run, each bot answers "
    "twice and does its scheduled work twice. Stop the other for good before you activate a bot."
)


def checklist(db: Db, home: Home, only: BotId | None, limit: int, cursor: str | None) -> Checklist:
    """By name. An activated bot stays on it while one of its folders is closed."""
    cold = {bot.bot_id: bot for bot in bots.paused(db) if bot.paused is Pause.RESTORED}
    closed = {g.bot_id: bots.get(db, g.bot_id) for g in grants.active(db, None) if g.unmapped}
    after = cursors.decode(cursor, "checklist", tuple[str, str]) if cursor else ("", "")
    due = [b for b in (cold | closed).values() if only in (None, b.bot_id) and _place(b) > after]
    listed = [
        ColdBot(bot.bot_id, bot.name, list(dependencies(db, home, bot)), bot.bot_id in cold)
        for bot in sorted(due, key=_place)[: limit + 1]
    ]
    page, more = cursors.cut(listed, limit, "checklist", _place)
    return Checklist(page, SPLIT_BRAIN if cold and not markers.arrival(home) else None, more)


def _place(bot: Bot | ColdBot) -> tuple[str, str]:
    return name_key(bot.name), bot.bot_id


def dependencies(db: Db, home: Home, bot: Bot) -> Iterator[Dependency]:
    """Looks at the disk, and contacts and starts nothing."""
    need = partial(Dependency, bot.bot_id)
    plan = bots.plan(db, bot)
    for name in dict.fromkeys(route.model for route in plan.routes):
        model = models.get(db, name)
        key = f", with the key in ${model.api_key_env}" if model.api_key_env else ""
        if model.unconfirmed and keys.files_of(model):
            key += ", with secrets that this profile has kept"
        fix = f"Give it its key: `botharness model update {shlex.quote(name)}`."
        check = partial(keys.resolve, home, structs.replace(model, unconfirmed=False))
        yield need("model", name, f"{model.model} at {model.base_url}{key}", _unless(check, fix))
    for grant in grants.active(db, bot.bot_id):
        there = _is_there(grant.path)
        words = f"backup map {grant.grant_id} {shlex.quote(grant.path) if there else 'FOLDER'}"
        lead = "If this is the same folder, confirm it" if there else "Say where it is now"
        fix = f"{lead}: `botharness {words}`."
        is_ready = there and not grant.unmapped
        yield need("workspace", grant.path, grant.grant_id, None if is_ready else fix)
    for machine in (machines.get(db, each.machine_id) for each in machines.grants(db, bot.bot_id)):
        fix = f"If it may start that, open it: `botharness machine test {machine.name} --confirm`."
        yield need("machine", machine.name, machine.summary, fix if machine.restored else None)
    for server in servers.of_bot(db, bot.bot_id):
        fix = "Add it again, with its secrets: `botharness mcp add --replace`."
        detail = server.origin or f"{shlex.join(server.command)} ({server.confinement})"
        yield need("mcp", server.name, detail, _unless(partial(secrets.load, home, server), fix))
    for account in accounts.of_bot(db, bot.bot_id):
        fix = f"Enter its credentials again: `botharness provider add {account.platform}`."
        if account.platform == "webhook":  # Its secret was shown only once.
            words = f"provider add webhook --renew {account.account_id}"
            fix = f"Enter its secret again, or have a new one made: `botharness {words}`."
        has_key = credentials.load(home, account.key_id) is not None
        detail = f"{account.platform} at {account.base_url}".removesuffix(" at ")
        yield need("provider", account.name, detail, None if has_key else fix)
    if url := git_config.remote_of(home.memory(bot.bot_id)):
        yield need("remote", url, "Its Memory can be synced with this.")
    if bot.full_access:
        yield need("full-access", bot.name, "Its Assignments run unconfined and unasked.")


def activate(tx: Tx, home: Home, bot: Bot) -> None:
    """Only its own model must work. Whatever else is missing fails only the calls that need it."""
    if bot.paused is not Pause.RESTORED:
        raise Refusal("conflict", f"{bot.name} is not waiting to be activated.")
    moving.confirm(tx, [route.model for route in bots.plan(tx, bot).routes])
    try:
        keys.resolve(home, models.get(tx, bot.model))
    except Refusal as refusal:
        raise Refusal(
            "not-ready",
            f"{bot.name} cannot use its model. {refusal.message} Give it its key. See "
            f"`botharness model update {shlex.quote(bot.model)}`.",
        ) from None
    bots.activate(tx, bot.bot_id)
    accounts.revive(tx, bot.bot_id)
    pauses.lift(tx, bot)


def require_sole_speaker(db: Db, home: Home, platform: str, fingerprint: str) -> None:
    """Credentials alone do not revive a restored account, unless it came by a Transfer."""
    for each in () if markers.arrival(home) else accounts.every(db):
        if each.restored and (each.platform, each.fingerprint) == (platform, fingerprint):
            raise Refusal(
                "split-brain",
                f"{each.name} is an account from the backup, and would get its bot and Grants "
                "back. If the host that the backup came from still runs, both take its messages "
                "and answer. Confirm that the other is stopped for good.",
            )


def _is_there(path: str) -> bool:
    return Path(path).is_dir() and Path(path).resolve() == Path(path)


def _unless(check: Callable[[], object], fix: str) -> str | None:
    try:
        check()
    except Refusal:
        return fix
    return None
