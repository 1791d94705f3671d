"""How long a model usually keeps a caller waiting, which tells a slow server from a silent one."""

import math
from collections import deque

SILENCE_SECONDS = 45.0

_REMEMBERED = 20
_FEW = 3
_MARGIN = 1.5


class Pace:
    def __init__(self) -> None:
        self.heard_at = -math.inf  # When any call last had part of an answer, by Trio's clock.
        self._waits: deque[float] = deque(maxlen=_REMEMBERED)

    def note(self, seconds: float) -> None:
        """A call was answered, and this was its longest wait for a part."""
        self._waits.append(seconds)

    @property
    def longest_silence(self) -> float:
        """Seconds after which a silence is news. One slow call among many sets no standard."""
        waits = sorted(self._waits)
        usual = waits[:-1] if len(waits) > _FEW else waits
        return max(SILENCE_SECONDS, _MARGIN * max(usual, default=0))
