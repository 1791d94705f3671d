from msgspec import Struct

from harness.messaging.records import Placed


class SearchPage(Struct, frozen=True):
    hits: list[Placed]  # Newest first.
    cursor: str | None
