"""How much a guest may keep on the host's disk."""

import os
from contextlib import suppress

from harness.access import reach
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.home import Home

MAX_BYTES = 200 * 2**20
_LEAST_BYTES = 2**14  # What any file or folder counts as, so that their number is bounded too.


def require_room(home: Home, audience: Audience, in_attachments: int) -> None:
    """For a thread. The write that passes the limit is the last."""
    used = in_attachments
    for root in (home.audience(*audience), reach.scratches(home, audience)):
        for folder, _, names in os.walk(root):
            used += _LEAST_BYTES
            for name in names:
                with suppress(OSError):
                    used += max(os.lstat(f"{folder}/{name}").st_size, _LEAST_BYTES)
    if used >= MAX_BYTES:
        raise Refusal(
            "too-large", f"This conversation has used its {MAX_BYTES >> 20} MiB for files."
        )
