from harness.sessions.events import Failure, FailureCode, Usage


class ModelFault(Exception):
    """A model call gave no Response."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.code)
        self.failure = failure
        self.began = False  # The server had begun to answer, so it bills for the attempt,
        self.usage: Usage | None = None  # and this is what it had reported by then.

    def __str__(self) -> str:
        return self.failure.detail


class TransientFault(ModelFault):
    """The same request may well succeed if it is sent again."""

    def __init__(
        self, detail: str, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(Failure(FailureCode.MODEL_UNREACHABLE, detail, status, retry_after))
