"""The life of the Database.

| State         | Commands | Reads   | Leads to                              |
|---------------|----------|---------|---------------------------------------|
| closed        | refused  | refused | opening, after a while or on request  |
| opening       | refused  | refused | open, or closed if that fails         |
| open          | commit   | run     | checkpointing, rewriting or closing   |
| checkpointing | wait     | run     | open or closing                       |
| rewriting     | wait     | run     | open or closing                       |
| closing       | refused  | refused | closed, once no connection is left    |

Where commands are refused, the host is in recovery mode.
"""

from enum import Enum, auto


class State(Enum):
    CLOSED = auto()
    OPENING = auto()
    OPEN = auto()
    CHECKPOINTING = auto()
    REWRITING = auto()
    CLOSING = auto()


NEXT = {
    State.CLOSED: {State.OPENING},
    State.OPENING: {State.OPEN, State.CLOSED},
    State.OPEN: {State.CHECKPOINTING, State.REWRITING, State.CLOSING},
    State.CHECKPOINTING: {State.OPEN, State.CLOSING},
    State.REWRITING: {State.OPEN, State.CLOSING},
    State.CLOSING: {State.CLOSED},
}
COMMANDS_WAIT = (State.CHECKPOINTING, State.REWRITING)
