"""Before an Assignment works on a Machine: its worker, and its folder."""

import shlex
from functools import partial

from actors.agent import commands
from actors.runtime import Runtime
from harness.access import reach
from harness.assignments import directory
from harness.errors import Refusal
from harness.machines import registry
from harness.quoting import clip, from_host, visible
from harness.sessions import inputs
from harness.sessions.events import Input, InputCause
from harness.sessions.inputs import InputMode
from harness.sessions.records import Session
from harness.store.transaction import Db

_CLONE_SECONDS = 3600
_CLONE_OUTPUT_BYTES = 2000
_EMPTIED = "Your folder on the Machine is new. Whatever you had left in the old one is gone."
_NOT_CLONED = "This Machine has no sandbox, so your folder is still empty. First run this in it."


async def prepare_folder(runtime: Runtime, session: Session) -> None:
    """A clone is a command like any other: it asks for its host, and signs in with the secrets."""
    session_id = session.session_id
    connection = await runtime.machines.of(session_id)
    if not (entered := connection.entered).is_new:
        return
    address = runtime.database.peek(partial(reach.fixed, assignment_id=session_id)).machine_folder
    told = [from_host(_EMPTIED)] * runtime.database.peek(partial(_has_worked, session))
    if address and registry.is_clone(address):
        text = f"git clone --quiet -- {shlex.quote(address)} ."
        if entered.no_sandbox:
            told.append(from_host(_NOT_CLONED, text))
        else:
            clone = commands.new(
                runtime, session, entered.reach, text, _CLONE_SECONDS, _CLONE_OUTPUT_BYTES
            )
            await commands.run_confined(runtime, session, clone, lambda _: None)
            if (outcome := clone.outcome).status != 0:
                said = " ".join([*outcome.limit_notes, *outcome.notes]) or outcome.tail
                said = clip(visible(" ".join(clone.redactor(said).split())), 400)
                raise Refusal("clone-failed", f"{address} was not cloned. {said}".strip())
    await connection.settle()
    for each in told:
        entry = Input(each, InputCause.HOST)
        await runtime.database.commit(
            partial(inputs.queue, session_id=session_id, mode=InputMode.INJECT, entry=entry)
        )


def _has_worked(session: Session, db: Db) -> bool:
    return directory.get(db, session.session_id).last_run is not None
