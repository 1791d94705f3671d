"""Arguments of the form NAME=VALUE."""

from collections.abc import Container, Iterable

import msgspec

from harness.errors import Refusal


def parse(words: Iterable[str], texts: Container[str] = ()) -> dict[str, object]:
    """A value is JSON if it parses as that and its name is not in `texts`; else plain text."""
    found: dict[str, object] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not name or not equals:
            raise Refusal(
                "invalid-params", "Write each one as NAME=VALUE, with no spaces around =."
            )
        name = name.replace("-", "_")
        try:
            found[name] = value if name in texts else msgspec.json.decode(value)
        except ValueError:
            found[name] = value
    return found
