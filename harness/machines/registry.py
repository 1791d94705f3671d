"""The Machines, and which bots have them. Only the Human changes either."""

import re
from collections.abc import Sequence
from posixpath import normpath

import msgspec
from msgspec import structs

from harness.bots import registry as bots
from harness.errors import Refusal, require, require_at_most
from harness.ids import BotId, mint
from harness.machines.records import Machine, MachineGrant, MachinesChanged
from harness.quoting import clip, quoted
from harness.store.transaction import Db, Tx, as_json

TOPIC = "machines"  # Of its note in the prompts, and the name of its toolset.
MAX_MACHINES = 50
MAX_FOLDERS = 20

_CLONE = re.compile(r"(?:(?:https?|ssh|git)://|\w[\w.-]*@\w[\w.-]*:)[!-~]{1,1000}")
_PASSWORD = re.compile(r"https?://[^/]*@|\w+://[^/@]*:[^/@]*@")


def every(db: Db) -> list[Machine]:
    return list(map(_decode, db.column("SELECT config FROM machines ORDER BY name")))


def find(db: Db, id_or_name: str) -> Machine | None:
    config = db.value("SELECT config FROM machines WHERE machine_id = ?1 OR name = ?1", id_or_name)
    return _decode(config) if config else None


def get(db: Db, id_or_name: str) -> Machine:
    if found := find(db, id_or_name):
        return found
    raise Refusal(
        "not-found",
        f"There is no Machine {clip(id_or_name, 80)!r}. `botharness machine list` shows them.",
    )


def usable(db: Db, id_or_name: str) -> Machine:
    if (found := get(db, id_or_name)).restored:
        raise Refusal(
            "not-ready",
            f"The Machine {found.name} is closed since the profile was restored. It starts "
            f"`{found.summary}`. If that is right, the Human can open it with "
            f"`botharness machine test {found.name} --confirm`.",
        )
    return found


def add(tx: Tx, new: Machine, *, may_replace: bool) -> Machine:
    """One that replaces another keeps its grants, and the folders of its Assignments."""
    require(
        re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", new.name),
        "Name a Machine with up to 40 small letters, digits and dashes.",
    )
    require(sum(_kind(new)) == 1, "Give exactly one of command, ssh, container and kubernetes.")
    require(
        all(new.command[:1]) and "\0" not in "".join(new.command),
        "A command begins with a program, and holds no NUL character.",
    )
    require_at_most(10_000, " ".join(new.command), "The command")
    if old := find(tx, new.name):
        if not may_replace or _kind(old) != _kind(new):
            how = "Remove that first: it is of another kind" if may_replace else "Ask to replace it"
            raise Refusal("conflict", f"There is a Machine named {new.name}. {how}.")
        new = structs.replace(new, machine_id=old.machine_id, owner=old.owner)
    elif len(every(tx)) >= MAX_MACHINES:
        raise Refusal("too-large", f"A profile can have {MAX_MACHINES} Machines. Remove one first.")
    return put(tx, new)


def put(tx: Tx, machine: Machine) -> Machine:
    require_at_most(500, machine.purpose, "The purpose")
    tx.run(
        """INSERT INTO machines (machine_id, name, config) VALUES (?1, ?2, ?3)
           ON CONFLICT (machine_id) DO UPDATE SET config = ?3""",
        machine.machine_id,
        machine.name,
        as_json(machine),
    )
    for each in grants(tx, machine_id=machine.machine_id):
        _tell_bot(tx, each.bot_id)
    tx.publish(MachinesChanged())
    return machine


def remove(tx: Tx, machine: Machine) -> None:
    """Once no bot has it."""
    tx.run("DELETE FROM machines WHERE machine_id = ?", machine.machine_id)
    tx.publish(MachinesChanged())


def close_all(tx: Tx) -> None:
    """In a restored profile. The one that it came from may still have work there."""
    for each in every(tx):
        put(tx, structs.replace(each, restored=True, owner=mint("profile")))


def grants(
    db: Db, bot_id: BotId | None = None, machine_id: str | None = None
) -> list[MachineGrant]:
    given = {"bot_id": bot_id, "machine_id": machine_id}
    where = " AND ".join(f"{column} = ?" for column, value in given.items() if value) or "true"
    rows = db.rows(
        f"SELECT bot_id, machine_id, folders FROM machine_grants WHERE {where}",
        *filter(None, given.values()),
    )
    return [MachineGrant(row[0], row[1], tuple(msgspec.json.decode(row[2]))) for row in rows]


def grant(tx: Tx, bot_id: BotId, machine: Machine, folders: Sequence[str]) -> MachineGrant:
    """These folders take the place of any that the bot had there."""
    require(len(folders) <= MAX_FOLDERS, f"Name at most {MAX_FOLDERS} folders.")
    require(
        all(re.fullmatch(r"/[^\0\n]{1,1000}", each) for each in folders),
        "Give each folder's whole path on the Machine, from /.",
    )
    paths = tuple(dict.fromkeys(map(normpath, folders)))
    sql = "REPLACE INTO machine_grants (bot_id, machine_id, folders) VALUES (?, ?, ?)"
    tx.run(sql, bot_id, machine.machine_id, as_json(paths))
    _tell_bot(tx, bot_id)
    tx.publish(MachinesChanged())
    return MachineGrant(bot_id, machine.machine_id, paths)


def revoke(tx: Tx, revoked: MachineGrant) -> None:
    sql = "DELETE FROM machine_grants WHERE bot_id = ? AND machine_id = ?"
    tx.run(sql, revoked.bot_id, revoked.machine_id)
    _tell_bot(tx, revoked.bot_id)
    tx.publish(MachinesChanged())


def require_granted(db: Db, bot_id: BotId, name: str) -> Machine:
    machine = get(db, name)
    require(machine.name == name, "Give the Machine's name.")
    if not grants(db, bot_id, machine.machine_id):
        raise Refusal(
            "forbidden",
            f"Grant {name} to the bot first. Use `botharness machine grant BOT {name}`.",
        )
    return machine


def is_clone(folder: str | None) -> bool:
    return bool(folder and not folder.startswith("/"))


def chosen(db: Db, bot_id: BotId, name: str, folder: str | None) -> tuple[Machine, str | None]:
    """For a new Assignment. `folder` is a granted one, an address to clone, or None for scratch."""
    machine = find(db, name.strip().lower())
    if machine is None or not (held := grants(db, bot_id, machine.machine_id)):
        names = " or ".join(get(db, each.machine_id).name for each in grants(db, bot_id))
        advice = f"with the machine {names}, or none" if names else "without machine"
        raise Refusal("not-found", f"You have no such Machine. Call again {advice}.")
    usable(db, machine.machine_id)
    if not folder:
        return machine, None
    if _CLONE.fullmatch(folder):
        require(not _PASSWORD.match(folder), "Leave the login out: Git signs in with your secrets.")
        return machine, folder
    if normpath(folder) not in held[0].folders:
        choices = "".join(f"{each}, " for each in held[0].folders)
        raise Refusal(
            "not-found",
            f"That folder of {machine.name} is not granted. Call again with the machine_folder "
            f"{choices}a Git URL, or none.",
        )
    return machine, normpath(folder)


def _kind(machine: Machine) -> list[bool]:
    return list(map(bool, (machine.command, machine.ssh, machine.container, machine.kubernetes)))


def _tell_bot(tx: Tx, bot_id: BotId) -> None:
    lines = []
    for each in grants(tx, bot_id):
        machine = get(tx, each.machine_id)
        told = {"machine": machine.name, "for": machine.purpose, "folders": each.folders}
        lines.append(quoted({key: value for key, value in told.items() if value}))
    lead = "You have other computers. To work on one, name it in create_assignment:"
    bots.set_note(tx, bot_id, TOPIC, "\n".join([lead, *sorted(lines)]) if lines else None)


def _decode(config: str) -> Machine:
    return msgspec.json.decode(config, type=Machine)
