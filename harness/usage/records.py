from msgspec import Struct

from harness.sessions.events import Usage


class Spending(Struct, frozen=True):
    calls: int = 0
    input_tokens: int = 0  # Cache reads included.
    cache_read_tokens: int = 0
    output_tokens: int = 0
    estimated_tokens: int = 0  # For the calls whose server reported nothing.

    @property
    def counted(self) -> int:
        """What goes against a budget, where a cache read counts a tenth."""
        cached = min(self.cache_read_tokens, self.input_tokens)
        return (
            self.input_tokens - cached + cached // 10 + self.output_tokens + self.estimated_tokens
        )

    def plus(self, usage: Usage | None, estimate: int = 0) -> "Spending":
        usage = usage or Usage()
        return Spending(
            self.calls + 1,
            self.input_tokens + _sane(usage.input_tokens),
            self.cache_read_tokens + _sane(usage.cache_read_tokens),
            self.output_tokens + _sane(usage.output_tokens),
            self.estimated_tokens + (0 if usage.input_tokens else estimate),
        )


def _sane(reported: int | None) -> int:
    return min(max(reported or 0, 0), 10**9)
