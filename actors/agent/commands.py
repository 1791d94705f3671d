"""Running a Session's command where that Session works. Whether it may is decided before."""

from collections.abc import Callable
from functools import partial

from actors.runtime import Runtime
from actors.sandboxes import command as here
from actors.sandboxes.box import open_namespace_box
from actors.sandboxes.command import Command, Given, Terms
from actors.sandboxes.hosted import Hosted
from actors.sandboxes.session_sandbox import OpenBox
from harness.access import reach, secrets
from harness.access.records import Reach
from harness.bots import registry as bots
from harness.sandbox import limits
from harness.sandbox.git import copying
from harness.sessions.records import Role, Session


def new(
    runtime: Runtime,
    session: Session,
    within: Reach,
    text: str,
    seconds: float,
    room: int,
    *,
    network: bool = False,
) -> Command:
    bot = runtime.database.peek(lambda db: bots.get(db, session.bot_id))
    terms = Terms(
        text=text,
        reach=within,
        owner=None if session.role is Role.ORCHESTRATOR else session.root_id,
        variables=copying.variables(bot.name, bot.bot_id),
        limits=runtime.database.peek(limits.chosen),
        seconds=seconds,
        room=room,
        network=network,
    )
    return Command(terms, runtime.secrets.redactor(session.root_id))


async def run_confined(
    runtime: Runtime,
    session: Session,
    command: Command,
    on_asking: Callable[[bool], None],
    *,
    keep: bool = False,
) -> None:
    open_box: OpenBox
    if _is_on_machine(runtime, session):
        open_box = partial(runtime.machines.open_box, session.root_id, command.terms.limits)
    else:
        open_box = partial(
            open_namespace_box, runtime.sandbox, runtime.workers, command.terms.limits
        )
    sandbox = runtime.sandboxes.of(session, open_box)
    if keep:
        sandbox.keep(True)
    await sandbox.run(Hosted(session, command, on_asking))


async def run_unconfined(runtime: Runtime, session: Session, command: Command) -> None:
    held = secrets.of_session(runtime.home, session).items()
    command.given = Given({name: each for name, each in held if not each.hosts})
    if _is_on_machine(runtime, session):
        await runtime.machines.run_unconfined(session.root_id, command)
    else:
        await here.run_unconfined(runtime.home, command)


def _is_on_machine(runtime: Runtime, session: Session) -> bool:
    return bool(runtime.database.peek(lambda db: reach.fixed(db, session.root_id)).machine_id)
