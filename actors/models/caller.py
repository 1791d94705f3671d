"""Model calls for the whole host: shared connections, limits on concurrency, and retries."""

import logging
import math
import random
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

import httpx2
import trio
from msgspec.structs import replace

from actors.lenient.reply import Interpreter, Listener
from actors.meters import HOST_SECONDS, Histogram, ModelMeters
from actors.models.connections import Connections, over_network
from actors.models.demo import DemoConnection
from actors.models.endpoint import ModelEndpoint
from actors.models.fault import ModelFault, TransientFault
from actors.models.look_ups import LookUps
from actors.models.prompt import Prompt
from harness.errors import Refusal
from harness.home import Home
from harness.models import keys
from harness.models.records import Api, Model
from harness.sessions.events import Entry, Failure, FailureCode, Response

logger = logging.getLogger(__name__)

SILENCE_SECONDS = 45.0
_WAITS_KEPT = 20
_FEW_WAITS = 3
_SILENCE_MARGIN = 1.5
BACKOFF_SECONDS = (0.25, 1.0, 4.0, 12.0)
LONGEST_WAIT_SECONDS = 60.0  # A server that asks for more is left to whoever called us.

MayRetry = Callable[[ModelFault, float], Awaitable[bool]]


class Pace:
    """How long a model usually keeps a caller waiting, which tells slow from silent."""

    def __init__(self) -> None:
        self.heard_at = -math.inf  # When any call last had part of an answer, by Trio's clock.
        self._waits: deque[float] = deque(maxlen=_WAITS_KEPT)

    def note(self, seconds: float) -> None:
        """A call was answered, and this was its longest wait for a part."""
        self._waits.append(seconds)

    @property
    def longest_silence(self) -> float:
        """Seconds after which a silence is news. One slow call among many sets no standard."""
        waits = sorted(self._waits)
        usual = waits[:-1] if len(waits) > _FEW_WAITS else waits
        return max(SILENCE_SECONDS, _SILENCE_MARGIN * max(usual, default=0))


class ModelCaller:
    """Runs no task of its own. A call may be cancelled at any point, and then hangs up."""

    def __init__(self, home: Home) -> None:
        self.wake_seconds = Histogram(HOST_SECONDS)
        self.meters = ModelMeters()
        self.look_ups = LookUps()
        self._home = home
        self._endpoints: dict[str, ModelEndpoint] = {}  # By the model's name.
        self._connections: dict[str, Connections] = {}  # By base URL.
        self._slots: dict[tuple[str, int, bool], trio.Semaphore] = {}
        self._paces: defaultdict[str, Pace] = defaultdict(Pace)  # By the model's origin.

    def pace(self, model: Model) -> Pace:
        return self._paces[model.origin]

    async def respond(
        self,
        prompt: Prompt,
        entries: Sequence[Entry],
        listener: Listener | None = None,
        woken_at: float | None = None,
        may_retry: MayRetry | None = None,
        *,
        prose: bool = False,
        for_visitors: bool = False,
    ) -> Response:
        """The model's whole answer, as it was meant. Raises ModelFault.

        `may_retry` hears of every failed attempt, and of the seconds until another could follow.
        With `prose`, the text is a story's, and may go on after a call.
        """
        known = self.look_ups.reported(prompt.model)
        expected = known is not None and known.opens_thoughts
        interpreter = Interpreter(prompt.epoch, entries, listener, pre_opened=expected, prose=prose)
        response = await self._respond(
            prompt, entries, interpreter, woken_at, may_retry, for_visitors
        )
        response = interpreter.meant(response)
        if interpreter.pre_opened != expected:
            await self.look_ups.note_thoughts(prompt.model, opened=interpreter.pre_opened)
        return response

    async def _respond(
        self,
        prompt: Prompt,
        entries: Sequence[Entry],
        listener: Listener,
        woken_at: float | None,
        may_retry: MayRetry | None,
        for_visitors: bool,
    ) -> Response:
        """Retries transient faults."""
        body = prompt.body(entries)
        if woken_at is not None:
            self.wake_seconds.note(time.perf_counter() - woken_at)
        backoffs = iter(BACKOFF_SECONDS)
        while True:
            try:
                async with self._slot(prompt.model, share=True) if for_visitors else nullcontext():
                    return await self.attempt(prompt.model, body, listener)
            except ModelFault as fault:
                is_transient = isinstance(fault, TransientFault)
                backoff = next(backoffs, math.inf) if is_transient else math.inf
                wait = max(fault.failure.retry_after or 0, backoff)
                if (may_retry and not await may_retry(fault, wait)) or wait > LONGEST_WAIT_SECONDS:
                    raise
            listener.retrying()
            # The jitter keeps bots that failed together from coming back together.
            await trio.sleep(wait * random.uniform(1, 1.25))

    async def aclose(self) -> None:
        for connections in list(self._connections.values()):
            await connections.aclose()

    async def attempt(self, model: Model, body: bytes, listener: Listener | None) -> Response:
        """One request, with no retries. Raises ModelFault."""
        try:
            async with self._slot(model):
                began = time.perf_counter()
                response = await self.look_ups.after(self._endpoint(model), body, listener)
        except ModelFault as fault:
            code = fault.failure.code
            self.meters[model.name].outcomes[code] += 1
            logger.warning("a model call failed", extra={"model": model.name, "code": code})
            if code == FailureCode.MODEL_UNAVAILABLE:
                self._endpoints.pop(model.name, None)  # So that a repaired key is read again.
            raise
        self.meters[model.name].answered(time.perf_counter() - began, response.usage)
        return response

    async def transcribe(self, model: Model, name: str, audio: bytes) -> str:
        """Raises ModelFault. Somebody is waiting, so a transient fault gets only one retry."""
        try:
            async with self._slot(model):
                with suppress(TransientFault):
                    return await self._endpoint(model).transcribe(name, audio)
                await trio.sleep(BACKOFF_SECONDS[0])
                return await self._endpoint(model).transcribe(name, audio)
        except ModelFault:
            self._endpoints.pop(model.name, None)  # So that a repaired key is read again.
            raise

    def _slot(self, model: Model, *, share: bool = False) -> AbstractAsyncContextManager[None]:
        """Guests and members first queue for their `share`, so `home` never waits behind many."""
        if model.max_concurrent is None:
            return nullcontext()
        count = max(model.max_concurrent // 2, 1) if share else model.max_concurrent
        limit = (model.name, count, share)
        if limit not in self._slots:
            self._slots[limit] = trio.Semaphore(count)
        return self._slots[limit]

    def _endpoint(self, model: Model) -> ModelEndpoint:
        model = replace(model, reasoning_effort=None)  # Only the body differs between efforts.
        endpoint = self._endpoints.get(model.name)
        if endpoint is None or endpoint.model != model:
            try:
                secrets = keys.resolve(self._home, model)
            except Refusal as refusal:
                raise ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, refusal.message)) from None
            endpoint = ModelEndpoint(model, secrets, self._connections_to(model))
            self._endpoints[model.name] = endpoint
        return endpoint

    def _connections_to(self, model: Model) -> Connections:
        if model.base_url not in self._connections:
            try:
                url = httpx2.URL(model.base_url)
                connect = DemoConnection if model.api == Api.DEMO else over_network(url)
            except (ValueError, OSError, httpx2.InvalidURL):
                detail = "The model's address, or a proxy or certificate setting, is not usable."
                raise ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, detail)) from None
            self._connections[model.base_url] = Connections(connect)
        return self._connections[model.base_url]
