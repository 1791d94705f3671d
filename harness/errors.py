"""The one error that crosses every boundary."""


class Refusal(Exception):
    """A request that was turned down and changed nothing.

    `code` is stable and kebab-case, `message` is a sentence that says what to do, and `details`
    are machine-readable extras. All three reach RPC clients and models unchanged. The detail
    `on_host` is for repairs in a terminal: the ids, paths and raw errors that no screen shows.
    """

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def __str__(self) -> str:
        """For a terminal or a log."""
        on_host = self.details.get("on_host")
        return f"{self.message} {on_host}" if on_host else self.message

    def __reduce__(self) -> tuple[object, ...]:
        """Lets it come back from a worker process."""
        return Refusal, (self.code, self.message), vars(self)


def require(condition: object, message: str) -> None:
    if not condition:
        raise Refusal("invalid-params", message)


def require_at_most(limit: int, text: str, what: str) -> None:
    if len(text) > limit:
        raise Refusal(
            "too-large",
            f"{what} has {len(text):,} characters; shorten it to {limit:,} or fewer.",
            limit=limit,
        )


def require_text(limit: int, text: str, what: str) -> None:
    """Refuse text that is blank or longer than `limit` characters."""
    require_at_most(limit, text, what)
    if not text.strip():
        raise Refusal("invalid-params", f"{what} is empty; write something.")


def require_name(name: str, what: str) -> None:
    """Refuse a name that could not be typed back or shown on one line."""
    require_text(80, name, what)
    if name != name.strip() or name.startswith("-") or not name.isprintable():
        raise Refusal(
            "invalid-params",
            f"{what} must be one line of visible characters that starts with no space or dash "
            "and ends with no space.",
        )
