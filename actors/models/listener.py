from typing import Protocol


class Listener(Protocol):
    """Follows a reply while it streams. What it hears counts only once a Response is returned."""

    def progressed(self) -> None:
        """The reply is arriving. Called with every fragment, also with those that are not told."""

    def text(self, fragment: str) -> None:
        """More of the reply's plain text."""

    def arguments(self, call: int, name: str, fragment: str) -> None:
        """More argument text for the reply's tool call number `call`, counted from 0."""

    def retrying(self) -> None:
        """Everything heard so far is void, and another attempt follows."""
