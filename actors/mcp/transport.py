"""What the two ways to reach a server have in common."""

from collections.abc import Callable
from typing import Any

Streams = tuple[Any, Any]  # From and to the server, as `mcp.client.Transport` yields them.

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
TOO_LARGE = f"sent a message of more than {MAX_MESSAGE_BYTES >> 20} MiB"


class TransportState:
    """Knows why it broke, which the SDK does not say."""

    def __init__(self, hang_up: Callable[[], None]) -> None:
        self.problem: str | None = None  # Ends a sentence that begins with the server's name.
        self.output = bytearray()  # The end of what the server printed. It may hold secrets.
        self._hang_up = hang_up

    def lose(self, problem: str) -> None:
        self.problem = self.problem or problem
        self._hang_up()
