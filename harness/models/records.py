from enum import StrEnum
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

DEFAULT_CONTEXT_TOKENS = 128_000


class Api(StrEnum):
    OPENAI = "openai"
    OPENAI_RESPONSES = "openai-responses"
    ANTHROPIC = "anthropic"
    DEMO = "demo"


class Reported(Struct, frozen=True, omit_defaults=True):
    """What a server says of its model. The Human's own settings win over it."""

    context_tokens: int | None = None
    images: bool | None = None
    opens_thoughts: bool = False  # Its chat template does, so that a reply has only `</think>`.


class Model(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A named way to reach one model. It holds no secret."""

    name: str
    api: Api
    base_url: str
    model: str
    preset: str | None = None
    key_id: str | None = None  # Names a file in the profile's `keys` folder.
    api_key_env: str | None = None
    header_names: tuple[str, ...] = ()  # Of the private headers. Their values are in a file too:
    headers_id: Annotated[str, Meta(pattern=r"^[0-9a-f]+$")] | None = None
    context_tokens: int | None = None
    max_output_tokens: int | None = None
    reasoning_effort: str | None = None
    images: bool | None = None  # Whether it can look at pictures.
    max_concurrent: int | None = None
    idle_timeout: float | None = None  # Seconds of silence before an attempt is given up.
    reply_timeout: float | None = None  # Seconds that one reply may take in all.
    extra_body: dict[str, object] | None = None  # More request fields, such as `thinking`.
    cache_markers: bool = True  # For the Anthropic API, and for Claude on OpenRouter.
    anthropic_version: str | None = None
    anthropic_bearer: bool = False  # Send the key as `Authorization`, not as `x-api-key`.
    reported: Reported | None = None
    unconfirmed: bool = False  # It came from a backup, and may not yet send this machine's secrets.

    @property
    def origin(self) -> str:
        """Equal for two configurations exactly when they reach the same model."""
        return f"{self.api} {self.base_url} {self.model}"

    @property
    def server(self) -> str:
        """Who gets its secrets: the scheme, the host and the port."""
        scheme, _, rest = self.base_url.strip().lower().partition("://")
        usual_port = {"http": ":80", "https": ":443"}.get(scheme, "")
        return f"{scheme}://{rest.partition('/')[0].removesuffix(usual_port)}"

    @property
    def window(self) -> int:
        """The tokens that the host lets a request take."""
        reported = self.reported and self.reported.context_tokens
        return self.context_tokens or reported or DEFAULT_CONTEXT_TOKENS

    @property
    def provider(self) -> str:
        return self.preset or urlsplit(self.base_url).netloc


class Route(Struct, frozen=True, omit_defaults=True):
    model: str  # A name given to `model.add`.
    effort: str | None = None  # In place of that model's own `reasoning_effort`.


class Plan(Struct, frozen=True, omit_defaults=True):
    """`assignments` are the routes that Assignments and Subagents may take, the default first.

    With none, they take the Orchestrator's. `fallbacks` stand in, in this order, for a model that
    is down, rate-limited or out of credit.
    """

    orchestrator: Route
    assignments: tuple[Route, ...] = ()
    fallbacks: tuple[Route, ...] = ()

    @property
    def routes(self) -> tuple[Route, ...]:
        return (self.orchestrator, *self.assignments, *self.fallbacks)


class ModelPreset(Struct, frozen=True):
    name: str
    revision: int
    plan: Plan
