"""Arguments of the form NAME=VALUE."""

from collections.abc import Iterable

import msgspec

from harness.errors import Refusal


def parse(words: Iterable[str]) -> dict[str, object]:
    """A value is JSON if it parses as that, and else plain text."""
    found: dict[str, object] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not name or not equals:
            raise Refusal(
                "invalid-params", "Write each one as NAME=VALUE, with no spaces around =."
            )
        try:
            found[name.replace("-", "_")] = msgspec.json.decode(value)
        except ValueError:
            found[name.replace("-", "_")] = value
    return found
