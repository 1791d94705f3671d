"""A password that a model types is taken out of its response before anything is logged.

The call is logged, approved and run with a stand-in, which only the typing tool exchanges again.
"""

from msgspec import structs

from actors.runtime import Runtime
from harness.errors import Refusal
from harness.redaction import Redactor
from harness.sessions.events import Block, Reasoning, Response, Text, ToolCall
from harness.sessions.records import Session
from harness.store.transaction import as_json


def concealed(runtime: Runtime, session: Session, response: Response) -> Response:
    blocks = [
        _with_stand_in(runtime, session, block) if isinstance(block, ToolCall) else block
        for block in response.blocks
    ]
    if redactor := runtime.secrets.passwords(session.root_id):
        if any(_is_signed(each) and _quotes(each, redactor) for each in blocks):
            # Its server would refuse it changed. A response without it is what a new epoch sends.
            blocks = [each for each in blocks if not _is_signed(each)]
        blocks = [_blanked(each, redactor) for each in blocks]
    return structs.replace(response, blocks=tuple(blocks))


def _with_stand_in(runtime: Runtime, session: Session, call: ToolCall) -> ToolCall:
    tool = runtime.tools.fixed_for(session, call)
    if tool is None or tool.password is None:
        return call
    try:
        arguments = tool.parse(call.arguments)
    except Refusal:
        return structs.replace(call, arguments="{}")  # Any part of them may be the password.
    if (found := tool.password(runtime, session, **arguments)) is None:
        return call
    name, certain = found
    arguments[name] = runtime.secrets.stand_in(session.root_id, arguments[name], certain=certain)
    return structs.replace(call, arguments=as_json(arguments))


def _is_signed(block: Block) -> bool:
    return isinstance(block, Reasoning) and bool(block.signature)


def _quotes(block: Block, redactor: Redactor) -> bool:
    """A signature may be a whole item as JSON, with a summary in it."""
    texts = (block.text, block.signature or "") if isinstance(block, Reasoning) else ()
    return any(redactor.whole(text) != text for text in texts)


def _blanked(block: Block, redactor: Redactor) -> Block:
    if isinstance(block, Text | Reasoning):
        return structs.replace(block, text=redactor.whole(block.text))
    return structs.replace(block, arguments=redactor.in_json(block.arguments, excerpts=False))
