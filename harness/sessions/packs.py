"""A pack: a run of one Session's events, compressed together.

It is one Zstandard frame. That holds a line of JSON with an entry for each event, and then the
events themselves, end to end.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import msgspec

from harness.compression import zstd
from harness.errors import Refusal
from harness.ids import SessionId

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 15,
    zstd.CompressionParameter.checksum_flag: 1,
    # The level's own tables take 17 MiB, which the allocator then keeps for each thread.
    zstd.CompressionParameter.hash_log: 18,
    zstd.CompressionParameter.chain_log: 18,
}


class Stored(NamedTuple):
    row_id: int  # Orders the events of all logs. Packing does not change it.
    event: bytes  # An `Event`, as JSON.
    session_id: SessionId
    seq: int
    turn: int
    at: float


class _Entry(msgspec.Struct, array_like=True, gc=False):
    start: int
    size: int
    row_id: int
    turn: int
    at: float


_decode_entries = msgspec.json.Decoder(list[_Entry]).decode

# The events of a pack as a table, given its `index` and its `body`. `key` counts from 0.
AS_TABLE = """(SELECT key, CAST(substr({body}, (value ->> 0) + 1, value ->> 1) AS TEXT) AS event
               FROM json_each({index}))"""


def compress(events: Sequence[Stored]) -> bytes:
    """Takes tens of milliseconds, without the GIL."""
    starts = accumulate((len(each.event) for each in events), initial=0)
    entries = [
        _Entry(start, len(each.event), each.row_id, each.turn, each.at)
        for start, each in zip(starts, events, strict=False)
    ]
    plain = b"".join([msgspec.json.encode(entries), b"\n", *(each.event for each in events)])
    return zstd.compress(plain, options=_OPTIONS)


class Opened:
    def __init__(self, session_id: SessionId, first_seq: int, compressed: bytes) -> None:
        try:
            self.index, _, self.body = zstd.decompress(compressed).partition(b"\n")
        except zstd.ZstdError as error:
            raise Refusal(
                "log-damaged",
                "Part of this Session's log is damaged. Check the disk. A backup from before the "
                "damage has it whole.",
                on_host=f"It is that of {session_id}, from event {first_seq} on ({error}).",
            ) from None
        self._session_id = session_id
        self._first_seq = first_seq
        self._entries = _decode_entries(self.index)

    def events(self, seqs: Iterable[int]) -> list[Stored]:
        return [self._event(seq, self._entries[seq - self._first_seq]) for seq in seqs]

    def _event(self, seq: int, entry: _Entry) -> Stored:
        event = self.body[entry.start : entry.start + entry.size]
        return Stored(entry.row_id, event, self._session_id, seq, entry.turn, entry.at)
