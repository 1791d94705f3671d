import time
from functools import partial
from typing import Annotated

import trio
from msgspec import structs

from actors.models.fault import ModelFault
from gateway.protocol import Done, ModelList, ModelNamed, ModelTried, PresetList
from gateway.rpc.peer import Peer
from gateway.rpc.registry import Methods
from harness.errors import Refusal
from harness.models import keys
from harness.models import registry as models
from harness.models.checks import checked
from harness.models.presets import PRESETS
from harness.models.records import Api, Model
from harness.orchestration import lifecycle
from harness.signatures import Natural, about
from harness.store.faults import DatabaseUnavailable
from harness.store.transaction import Db, Tx

methods = Methods()


@methods.add("model.add", background="test")
async def model_add(
    peer: Peer,
    *,
    name: Annotated[str, about("Your name for it, which bots refer to.")],
    api: Api,
    base_url: str,
    model: Annotated[str, about("The server's name for it.")],
    api_key: Annotated[str | None, about("Kept in a private file, and never returned.")] = None,
    api_key_env: Annotated[str | None, about("A variable of the host that holds the key.")] = None,
    keep_key: Annotated[bool, about("Keep the key file of the model that this replaces.")] = False,
    test: Annotated[
        bool, about("Try it first, as `model.test` would. A failure saves nothing.")
    ] = False,
    preset: str | None = None,
    context_tokens: Natural | None = None,
    max_output_tokens: Natural | None = None,
    reasoning_effort: str | None = None,
    images: Annotated[
        bool | None, about("Whether it can look at pictures; by default as its preset says.")
    ] = None,
    max_concurrent: Natural | None = None,
    idle_timeout: float | None = None,
    reply_timeout: float | None = None,
    extra_body: dict[str, object] | None = None,
    cache_markers: bool = True,
    anthropic_version: str | None = None,
    anthropic_bearer: bool = False,
) -> ModelNamed:
    """Add a model, or replace the one of that name and resume its bots. Only `test` calls it."""
    home, database = peer.runtime.home, peer.runtime.database
    if sum(map(bool, (api_key, api_key_env, keep_key))) > 1:
        raise Refusal("invalid-params", "Give only one of api_key, api_key_env and keep_key.")
    wanted = checked(
        Model(
            name=name,
            api=api,
            base_url=base_url,
            model=model,
            preset=preset,
            api_key_env=api_key_env,
            context_tokens=context_tokens,
            max_output_tokens=max_output_tokens,
            reasoning_effort=reasoning_effort,
            images=images,
            max_concurrent=max_concurrent,
            idle_timeout=idle_timeout,
            reply_timeout=reply_timeout,
            extra_body=extra_body,
            cache_markers=cache_markers,
            anthropic_version=anthropic_version,
            anthropic_bearer=anthropic_bearer,
        )
    )
    before = database.peek(partial(models.find, name=name))  # In recovery mode, store no key.

    def replace(tx: Tx) -> str | None:
        old = models.find(tx, name)
        old_key_id = old.key_id if old else None
        lifecycle.put_model(tx, structs.replace(wanted, key_id=old_key_id if keep_key else key_id))
        return None if keep_key else old_key_id

    # The file is on disk before a row refers to it, and goes only when none does.
    with trio.CancelScope(shield=True):
        key_id = await trio.to_thread.run_sync(_store_key, peer, api_key) if api_key else None
    if test:
        tried_key_id = before.key_id if keep_key and before else key_id
        try:
            await _probe(peer, structs.replace(wanted, key_id=tried_key_id))
        except BaseException:
            if key_id:
                keys.discard(home, key_id)
            raise
    with trio.CancelScope(shield=True):
        if unused := await database.write(replace):
            keys.discard(home, unused)
    return ModelNamed(name)


@methods.add("model.list")
def model_list(db: Db) -> ModelList:
    """The configured models, without their keys."""
    return ModelList(models.every(db))


@methods.add("model.presets")
async def model_presets(peer: Peer) -> PresetList:
    """The servers that are known by name, with the `api` and `base_url` of each."""
    return PresetList(list(PRESETS.values()))


@methods.add("model.test", background=True)
async def model_test(peer: Peer, *, name: str) -> ModelTried:
    """Make one tiny call. A failure is an error such as `model-unavailable`, with the cause."""
    return await _probe(peer, peer.runtime.database.peek(partial(models.get, name=name)))


async def _probe(peer: Peer, model: Model) -> ModelTried:
    began = time.perf_counter()
    try:
        response = await peer.runtime.models.probe(model)
    except ModelFault as fault:
        failure = fault.failure
        raise Refusal(failure.code, failure.detail, status=failure.status) from None
    return ModelTried(time.perf_counter() - began, response.usage)


@methods.add("model.remove")
async def model_remove(peer: Peer, *, name: str) -> Done:
    """Remove a model that no bot uses, and its key."""
    with trio.CancelScope(shield=True):
        removed = await peer.runtime.database.write(partial(lifecycle.remove_model, name=name))
        if removed.key_id:
            keys.discard(peer.runtime.home, removed.key_id)
    return Done()


def _store_key(peer: Peer, key: str) -> str:
    try:
        return keys.store(peer.runtime.home, key)
    except OSError as error:
        raise DatabaseUnavailable(error) from error
