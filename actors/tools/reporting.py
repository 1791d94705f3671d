"""An Assignment's only way out."""

from typing import Annotated

from msgspec import Struct

from actors.agent.call import Call, EndTurn
from actors.toolbox.tool import Tool
from harness.assignments import reports
from harness.assignments.records import ReportState
from harness.audiences.records import Access
from harness.ids import SourceEventId
from harness.signatures import about
from harness.store.transaction import Tx


class _Reported(Struct):
    report_id: SourceEventId


def report_to_orchestrator(
    tx: Tx,
    call: Call,
    *,
    state: ReportState,
    summary: Annotated[str, about("The result itself, or your question.")],
    expects_reply: Annotated[bool, about("True if the summary asks a question.")] = False,
) -> _Reported | EndTurn:
    """Report to the bot that gave you this work. Any state but progress ends your turn. Use
    blocked or waiting-human if you need an answer to go on."""
    reported = _Reported(
        reports.submit(tx, call.session.session_id, call.turn, state, summary, expects_reply)
    )
    return reported if state is ReportState.PROGRESS else EndTurn(reported)


ASSIGNMENT_TOOLS = [Tool(report_to_orchestrator, open_to=Access.GUEST)]
