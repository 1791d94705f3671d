"""A picture of the actor tree at one instant."""

from enum import StrEnum

from msgspec import Struct


class State(StrEnum):
    IDLE = "idle"  # Waiting for a message.
    BUSY = "busy"
    BACKING_OFF = "backing-off"  # Crashed, and about to restart.
    PARKED = "parked"  # Crashed too often; it stays down until it is revived.
    STOPPED = "stopped"


class Snapshot(Struct, frozen=True):
    name: str
    state: State
    mailbox_depth: int
    restarts: int
    last_error: str | None
    children: list["Snapshot"]


def kind_of(name: str) -> str:
    """An actor's name is its kind and, if there may be several, a space and a key."""
    return name.partition(" ")[0]
