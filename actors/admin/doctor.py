"""The checks behind `botharness doctor`. They change nothing."""

import shlex
import shutil
import time
from collections.abc import Awaitable, Callable
from functools import partial

import trio

from actors.admin import storage
from actors.models.fault import ModelFault
from actors.models.probe import probe
from actors.monitoring.records import Checkup, Finding
from actors.runtime import Runtime
from harness.bots import registry as bots
from harness.disk import Space
from harness.errors import Refusal
from harness.ids import BotId
from harness.machines import registry as machines
from harness.machines.records import Machine
from harness.mcp import registry as mcp
from harness.memory import health
from harness.models import registry as models
from harness.models.records import Model
from harness.quoting import clip, in_bytes, visible
from harness.space.records import EXPIRING, RESULTS, TITLES
from harness.store.faults import DatabaseUnavailable
from harness.store.reader import read_once
from harness.store.transaction import Db

_MODEL_SECONDS = _MACHINE_SECONDS = 60
_WORTH_CLEARING_BYTES = 2**20

_Check = Callable[[Runtime], Awaitable[list[Finding]]]


async def check(runtime: Runtime) -> Checkup:
    checks: list[_Check] = [_database, _disk, _storage, _sandbox, _git_program]
    if runtime.database.problem is None:
        found = await runtime.database.query(models.every)
        checks += [_memories, _mcp_servers]
        checks += [partial(_machine, each) for each in await runtime.database.query(machines.every)]
        checks += [partial(_model, each) for each in found] if found else [_no_model]
    findings: dict[_Check, list[Finding]] = {}

    async def run(one: _Check) -> None:
        findings[one] = await one(runtime)

    async with trio.open_nursery() as nursery:
        for one in checks:
            nursery.start_soon(run, one)
    return Checkup([finding for one in checks for finding in findings[one]])


async def _database(runtime: Runtime) -> list[Finding]:
    if problem := runtime.database.problem:
        return [Finding("Database", False, "The host is in recovery mode.", problem.message)]
    # A connection that has searched remembers the index, and calls a newer one damaged.
    try:
        damage = await trio.to_thread.run_sync(read_once, runtime.home.database, _damage)
    except DatabaseUnavailable as error:  # Some damage stops SQLite's own check.
        if not error.damaged:
            return [Finding("Database", False, "It could not be read.", error.message)]
        damage = str(error.__cause__)
    if damage:
        on_host = (
            f"SQLite says: {damage.rstrip('.')}. To salvage it instead, stop the host, copy "
            f"{runtime.home.root} somewhere safe, and use the `.recover` command of `sqlite3`."
        )
        return [Finding("Database", False, "It is damaged.", "Restore a backup.", on_host=on_host)]
    return [Finding("Database", True, "Its pages and references are intact.")]


def _damage(db: Db) -> str | None:
    verdict: str = db.value("PRAGMA quick_check(1)")
    if verdict != "ok":
        return verdict
    table = db.value('SELECT "table" FROM pragma_foreign_key_check LIMIT 1')
    return f"A row of {table} refers to one that is gone." if table else None


async def _disk(runtime: Runtime) -> list[Finding]:
    space = await trio.to_thread.run_sync(Space, runtime.home.root)
    detail = f"{space.free / 2**30:,.1f} GiB free."
    if space.spare:
        return [Finding("Disk", True, detail)]
    detail += " Only the host's reserve is left, so bots can write no files."
    fix = "Make room on the disk that holds the profile. See `botharness storage`."
    return [Finding("Disk", False, detail, fix)]


async def _storage(runtime: Runtime) -> list[Finding]:
    found = await storage.survey(runtime, runtime.now())
    largest = "; ".join(f"{TITLES[each.kind]}, {in_bytes(each.bytes)}" for each in found.parts[:3])
    detail = f"The profile takes {in_bytes(found.bytes)}. Most of it: {largest}."
    ways = [
        f"`botharness storage clear{words}` frees {in_bytes(size)}"
        for words, kinds in (("", EXPIRING), (" scratch saved", RESULTS))
        if (size := found.clearable(kinds)) >= _WORTH_CLEARING_BYTES
    ]
    return [Finding("Storage", True, detail, f"{', and '.join(ways)}." if ways else None)]


async def _sandbox(runtime: Runtime) -> list[Finding]:
    status = await runtime.sandbox.check()
    if status.works:
        return [Finding("Sandbox", True, "Commands are confined.")]
    detail = f"{status.problem} Every command will ask for approval."
    return [Finding("Sandbox", False, detail, status.fix)]


async def _mcp_servers(runtime: Runtime) -> list[Finding]:
    names = await runtime.database.query(lambda db: bots.names(db, bots.pauses(db)))
    return [
        Finding(
            f"MCP server {server.name} of {names[server.bot_id]}",
            True,
            "It runs unconfined, so it can read your files, the keys and the gateway token.",
            "Confine it, and name each folder that it needs. Use `botharness mcp update "
            f"{shlex.quote(names[server.bot_id])} {server.name} --confined --folder FOLDER`.",
            caution=True,
            bot_id=server.bot_id,
        )
        for server in await runtime.database.query(mcp.unconfined)
        if server.bot_id in names
    ]


async def _machine(machine: Machine, runtime: Runtime) -> list[Finding]:
    subject, test = f"Machine {machine.name}", f"botharness machine test {machine.name}"
    if machine.restored:
        detail = f"It is closed since the profile was restored. It starts `{machine.summary}`."
        fix = f"If that is right, open it. Use `botharness machine test {machine.name} --confirm`."
        return [Finding(subject, False, detail, fix)]
    detail = f"No worker started in {_MACHINE_SECONDS} s."
    with trio.move_on_after(_MACHINE_SECONDS):
        try:
            found = await runtime.machines.test(machine)
        except Refusal as refusal:
            detail = _one_line(refusal.message)
        else:
            detail = f"A worker started in {found.start_ms / 1000:.2f} s."
            if why := found.no_sandbox:
                detail += " It has no sandbox, so every command there will ask for approval."
            return [Finding(subject, True, detail, why and _one_line(why), caution=bool(why))]
    fix = f"See that it is up and has this release of BotHarness. Then run `{test}`."
    return [Finding(subject, False, detail, fix)]


def _one_line(said: str) -> str:
    """These may be a worker's words."""
    return clip(visible(" ".join(said.split())), 900)


async def _git_program(_: Runtime) -> list[Finding]:
    if shutil.which("git"):
        return [Finding("Git", True, "Assignments can run it.")]
    detail = "There is no `git` on the host's PATH. Memory works, but Assignments cannot run it."
    return [Finding("Git", False, detail, "Install Git, then restart the host.")]


async def _memories(runtime: Runtime) -> list[Finding]:
    names = await runtime.database.query(lambda db: bots.names(db, bots.pauses(db)))
    folders = {name: runtime.home.memory(BotId(bot_id)) for bot_id, name in names.items()}
    ids = {name: bot_id for bot_id, name in names.items()}
    broken = await runtime.workers.run(health.faults, folders)
    return [
        Finding(
            f"Memory of {name}",
            False,
            "Its history cannot be read.",
            "Start a new history, which keeps the files and sets the old one aside. Use "
            f"`botharness memory new-history {shlex.quote(name)}`.",
            bot_id=ids[name],
            on_host=f"{fault.rstrip('.')}. See `git -C {shlex.quote(str(folders[name]))} fsck`.",
        )
        for name, fault in broken.items()
    ] or [Finding("Memory", True, "Every bot's repository can be read.")]


async def _model(model: Model, runtime: Runtime) -> list[Finding]:
    subject, began = f"Model {model.name}", time.perf_counter()
    detail = f"It gave no answer in {_MODEL_SECONDS} s."
    with trio.move_on_after(_MODEL_SECONDS):
        try:
            await probe(runtime.models, model)
        except ModelFault as fault:
            detail = fault.failure.detail
        else:
            return [Finding(subject, True, f"It answered in {time.perf_counter() - began:.2f} s.")]
    fix = (
        f"See that its server is up, or correct its address, name or key. Use "
        f"`botharness model update {shlex.quote(model.name)}`."
    )
    return [Finding(subject, False, detail, fix)]


async def _no_model(_: Runtime) -> list[Finding]:
    return [Finding("Models", False, "There is none.", "Add one. Use `botharness init`.")]
