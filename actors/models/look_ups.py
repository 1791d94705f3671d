"""Asking a server for its model's context size, and whether the model can look at pictures.

A server is asked only if its preset or its own answer says what it is, and only after a call: no
wake waits for it, and Ollama knows the size only once the model is loaded.
"""

import math
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar
from urllib.parse import quote

import msgspec
import trio
from msgspec import Struct, field, structs

from actors.lenient.reply import Listener
from actors.models.endpoint import ModelEndpoint
from actors.models.fault import ModelFault
from actors.store.database import Database
from harness.errors import Refusal
from harness.models import registry
from harness.models.records import Model, Reported
from harness.sessions.events import FailureCode, Response

TIMEOUT = 3.0
FRESH_SECONDS = 3600.0
OLLAMA_DEFAULT_TOKENS = 4096
_PLAUSIBLE_TOKENS = range(256, 100_000_000)

T = TypeVar("T")


class _Known(NamedTuple):
    reported: Reported | None
    fresh_until: float


class LookUps:
    """A look-up that fails changes nothing, and fails nothing."""

    def __init__(self) -> None:
        self.database: Database | None = None  # Where what is learned is kept.
        self._known: dict[str, _Known] = {}  # By `Model.origin`.

    def reported(self, model: Model) -> Reported | None:
        known = self._known.get(model.origin)
        return (known and known.reported) or model.reported

    def expire(self, model: Model) -> None:
        """Ask again after the next call."""
        self._known[model.origin] = _Known(self.reported(model), -math.inf)

    async def note_thoughts(self, model: Model, *, opened: bool) -> None:
        """A reply has shown whether the server's template opens a thought for the model."""
        reported = structs.replace(self.reported(model) or Reported(), opens_thoughts=opened)
        known = self._known.get(model.origin, _Known(None, -math.inf))
        self._known[model.origin] = known._replace(reported=reported)
        await self._keep(model)

    async def after(
        self, endpoint: ModelEndpoint, body: bytes, listener: Listener | None
    ) -> Response:
        """Make the attempt, and then the look-up if one is due."""
        try:
            response = await endpoint.attempt(body, listener)
        except ModelFault as fault:
            self.expire(endpoint.model)  # The server may come back with other settings.
            if fault.failure.code is FailureCode.CONTEXT_FULL:
                await self._refresh(endpoint)
            raise
        await self._refresh(endpoint)
        return response

    async def _refresh(self, endpoint: ModelEndpoint) -> None:
        model, ask = endpoint.model, _way_to_ask(endpoint)
        if ask is None:
            return
        known, now = self._known.get(model.origin), trio.current_time()
        if known is None or known.fresh_until < now:
            self._known[model.origin] = known = _Known(self.reported(model), now + FRESH_SECONDS)
            with trio.move_on_after(TIMEOUT), suppress(ValueError, RecursionError):
                told = await ask(endpoint)
                merged = _merged(self.reported(model), told)
                self._known[model.origin] = known._replace(reported=merged)
        await self._keep(model)

    async def _keep(self, model: Model) -> None:
        reported = self.reported(model)
        if self.database and reported and reported != model.reported:
            with suppress(Refusal):
                note = partial(registry.note_reported, origin=model.origin, reported=reported)
                await self.database.write(note, synced=False)


def _merged(before: Reported | None, told: Reported) -> Reported | None:
    before = before or Reported()
    merged = Reported(
        told.context_tokens
        if (told.context_tokens or 0) in _PLAUSIBLE_TOKENS
        else before.context_tokens,
        before.images if told.images is None else told.images,
        before.opens_thoughts,
    )
    return None if merged == Reported() else merged


async def _get(endpoint: ModelEndpoint, path: str, kind: type[T], body: bytes = b"") -> T:
    """`path` starts beside `/v1`. Raises ValueError unless the server has such a document."""
    url = endpoint.model.base_url.removesuffix("/v1") + path
    return msgspec.json.decode(await endpoint.document(url, body), type=kind)


class _Slot(Struct):
    n_ctx: int | None = None


class _Modalities(Struct):
    vision: bool | None = None


class _Properties(Struct):
    default_generation_settings: _Slot = field(default_factory=_Slot)
    modalities: _Modalities = field(default_factory=_Modalities)


async def _ask_llama_cpp(endpoint: ModelEndpoint) -> Reported:
    """The size of one slot, which is what a request gets. A router must be told which model."""
    told = await _get(endpoint, "/props", _Properties)
    if not told.default_generation_settings.n_ctx:
        told = await _get(endpoint, f"/props?model={quote(endpoint.model.model)}", _Properties)
    return Reported(told.default_generation_settings.n_ctx, told.modalities.vision)


class _Loaded(Struct):
    name: str = ""
    context_length: int | None = None


class _Running(Struct):
    models: list[_Loaded] | None = None


class _Shown(Struct):
    capabilities: list[str] | None = None
    parameters: str = ""
    model_info: dict[str, object] | None = None


async def _ask_ollama(endpoint: ModelEndpoint) -> Reported:
    """It serves less than a model was trained for, unless that model runs in its cloud."""
    name, earlier = endpoint.model.model, endpoint.model.reported or Reported()
    shown = await _get(endpoint, "/api/show", _Shown, msgspec.json.encode({"model": name}))
    sizes: list[object] = []
    with suppress(ValueError):
        loaded = (await _get(endpoint, "/api/ps", _Running)).models or ()
        names = (name.lower(), f"{name.lower()}:latest")
        sizes += [each.context_length for each in loaded if each.name.lower() in names]
    sizes += map(int, re.findall(r"(?m)^num_ctx\s+([0-9]+)", shown.parameters))
    if name.endswith(("-cloud", ":cloud")):
        info = shown.model_info or {}
        sizes += [size for key, size in info.items() if key.endswith(".context_length")]
    size = next((each for each in sizes if each and isinstance(each, int)), earlier.context_tokens)
    images = None if shown.capabilities is None else "vision" in shown.capabilities
    return Reported(size or OLLAMA_DEFAULT_TOKENS, images)


class _Architecture(Struct):
    input_modalities: list[str] | None = None


class _Provider(Struct):
    context_length: int | None = None


class _Listed(Struct):
    id: str = ""
    max_model_len: int | None = None  # vLLM. The others are OpenRouter's.
    context_length: int | None = None
    top_provider: _Provider | None = None
    architecture: _Architecture | None = None


class _Listing(Struct):
    data: list[_Listed]


async def _ask_listing(endpoint: ModelEndpoint) -> Reported:
    """A variant such as `:nitro` is listed under the plain name."""
    listed = {each.id: each for each in (await _get(endpoint, "/v1/models", _Listing)).data}
    name = endpoint.model.model
    model = listed.get(name) or listed.get(name.rpartition(":")[0]) or _Listed()
    provider = model.top_provider or _Provider()
    sizes = filter(None, (model.max_model_len, model.context_length, provider.context_length))
    inputs = (model.architecture or _Architecture()).input_modalities
    return Reported(min(sizes, default=None), None if inputs is None else "image" in inputs)


_Ask = Callable[[ModelEndpoint], Awaitable[Reported]]
_BY_PRESET: dict[str, _Ask] = {
    "llama.cpp": _ask_llama_cpp,
    "ollama": _ask_ollama,
    "vllm": _ask_listing,
    "openrouter": _ask_listing,
}


def _way_to_ask(endpoint: ModelEndpoint) -> _Ask | None:
    known_as = endpoint.model.preset or endpoint.software
    return next((ask for name, ask in _BY_PRESET.items() if name in known_as), None)
