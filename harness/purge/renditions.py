"""Knowing the Host's own renditions of a purged Source Event by their ids, whatever they say."""

from collections.abc import Collection, Iterable

from harness.messaging import timeline
from harness.messaging.sources import SourceEvent
from harness.purge.passages import MARK

Record = dict[str, object]


class Renditions:
    def __init__(
        self,
        messages: Iterable[SourceEvent],
        event_ids: Collection[int],
        replies: Collection[str],
        file_ids: set[str],
    ) -> None:
        """`replies` are the ids of the messages that answer one of `messages`."""
        self.file_ids = file_ids
        self.event_ids = event_ids
        self._replies = replies
        self._texts: dict[str, list[str]] = {}  # By message id, which another Channel may use too.
        self._said: dict[str, list[str]] = {}  # By sender, as a platform's history has no ids.
        for event in messages:
            posted = timeline.decode_posted(event.about)
            self._texts.setdefault(posted.message_id, []).append(event.text)
            if posted.external:
                self._said.setdefault(posted.external.sender, []).append(event.text)

    def sought(self) -> set[str]:
        """Every rendition holds one of these."""
        ids = map(str, self.event_ids)
        return {*ids, *self._texts, *self._said, *self._replies, *self.file_ids}

    def blanked(self, record: Record) -> Record | None:
        """None unless the record renders a purged event, its excerpt or one of its files."""
        if self._is_item(record) or self._is_history(record):
            return record | {"text": MARK} | ({"files": []} if "files" in record else {})
        quote = record.get("replying_to")
        if isinstance(quote, dict) and str(record.get("message_id")) in self._replies:
            return record | {"replying_to": quote | {"excerpt": MARK}}
        if "name" in record and str(record.get("file_id")) in self.file_ids:
            return record | {"name": MARK}
        return None

    def _is_item(self, record: Record) -> bool:
        if "from" not in record:
            return False
        if isinstance(event_id := record.get("id"), int):
            return event_id in self.event_ids
        # A long message is read in parts, and an earlier purge may have taken passages out.
        parts = str(record.get("text", "")).split(MARK)
        texts = self._texts.get(str(record.get("message_id")), ())
        return any(all(part in text for part in parts) for text in texts)

    def _is_history(self, record: Record) -> bool:
        if "from" in record or "at" not in record:
            return False
        shown = str(record.get("text"))
        return any(
            text == shown or (shown.endswith("…") and text.startswith(shown[:-1]))
            for text in self._said.get(str(record.get("name")), ())
        )
