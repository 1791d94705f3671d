from harness.overview.records import Tally

HEADERS = ("26 weeks", "In all")


def cells(tally: Tally | None) -> tuple[str, str]:
    return (f"{sum(tally.days.values()):,}", f"{tally.total:,}") if tally else ("unknown",) * 2
