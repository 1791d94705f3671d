"""A server is asked for its context size and vision: who, when, and what comes of it."""

import pytest
import trio

from actors.models import look_ups
from harness.models import registry
from harness.models.records import Reported
from tests.kit.fake_model import http_error, in_order, raw_stream, say, silence
from tests.kit.world import open_world, reply
from tests.models.conversation import Conversation, model_at, once

SERVICES = ["llama.cpp", "ollama", "vllm", "openrouter"]


def used(world):
    model = world.runtime.database.peek(lambda db: registry.get(db, "main"))
    return model.window, model.images


@pytest.mark.parametrize(
    ("service", "preset"),
    [*zip(SERVICES, SERVICES, strict=True), *((s, None) for s in SERVICES[:3])],
)
async def test_the_first_answer_brings_the_size_and_later_ones_ask_nothing(
    clock, caller, fake, service, preset
):
    fake.service, fake.context_tokens = service, 9000
    model = model_at(fake, preset=preset)
    await once(caller, model)
    assert caller.look_ups.reported(model) == Reported(9000, None if service == "vllm" else True)
    assert fake.requests[0].arrived_at < fake.look_ups[0].arrived_at
    fake.look_ups.clear()
    fake.context_tokens = 5000
    await once(caller, model)
    assert fake.look_ups == []
    clock.jump(look_ups.FRESH_SECONDS + 1)
    await once(caller, model)
    assert caller.look_ups.reported(model).context_tokens == 5000


async def test_an_unknown_server_gets_nothing_but_model_calls(caller, fake, api):
    await once(caller, model_at(fake, api))
    assert len(fake.requests) == 1


@pytest.mark.parametrize("preset", SERVICES)
@pytest.mark.parametrize(
    "answer",
    [
        http_error(404),
        http_error(200, {"data": 3, "default_generation_settings": {"n_ctx": -1}, "parameters": 1}),
        raw_stream(b"\xff<html>"),
        raw_stream(b'{"data": []}').cut(3),
        silence(),
    ],
    ids=["missing", "odd", "no JSON", "cut", "silent"],
)
async def test_a_look_up_that_fails_changes_nothing(clock, caller, fake, preset, answer):
    fake.strict, fake.script = False, lambda request: say("Hello.") if request.api else answer
    model = model_at(fake, preset=preset, reported=Reported(9000))
    with trio.fail_after(look_ups.TIMEOUT + 1):
        assert (await once(caller, model)).text == "Hello."
    assert caller.look_ups.reported(model) == Reported(9000)


async def test_an_overflow_has_the_server_asked_again(caller, fake):
    fake.service, fake.context_tokens = "llama.cpp", 9000
    talk = Conversation(caller, model_at(fake, preset="llama.cpp"))
    await talk.step("x" * 4000)
    fake.context_tokens = 512
    assert (await talk.failure()).code == "context-full"
    assert caller.look_ups.reported(talk.prompt.model).context_tokens == 512


@pytest.mark.parametrize(
    ("name", "parameters", "size"),
    [("m", "", 4096), ("m", "top_k 4\nnum_ctx    16384", 16_384), ("m:cloud", "", 262_144)],
)
async def test_ollamas_trained_size_counts_only_in_its_cloud(caller, fake, name, parameters, size):
    shown = {"parameters": parameters, "model_info": {"fake.context_length": 262_144}}
    fake.strict = False
    fake.script = in_order(say("Hi"), http_error(200, shown), http_error(200, {"models": []}))
    await once(caller, model := model_at(fake, model=name, preset="ollama"))
    assert caller.look_ups.reported(model) == Reported(size)


async def test_a_bot_goes_by_the_report_unless_the_human_has_said_otherwise(tmp_path):
    options = {"service": "ollama", "models": ["main"], "context_tokens": 9000}
    async with open_world(tmp_path, lambda request: reply("Hi."), empty=True, **options) as world:
        await world.add_model(preset="ollama")
        await world.add_bot("Ada")
        assert world.fake.connections == 0
        await world.ask("Hello.")
        await world.restart()
        assert used(world) == (9000, True)
        await world.add_model(preset="ollama", context_tokens=20_000, images=False)
        await world.ask("Again.")
        assert used(world) == (20_000, False)
        await world.add_model(preset="ollama")
        assert used(world) == (9000, True)
        await world.add_model(preset="ollama", model="other")
        assert used(world) == (128_000, None)


async def test_a_trial_asks_afresh_and_tells_what_the_host_goes_by(tmp_path):
    options = {"service": "llama.cpp", "context_tokens": 9000}
    async with open_world(tmp_path, lambda request: say("OK"), empty=True, **options) as world:
        await world.add_model(test=True)
        assert used(world) == (9000, True)
        world.fake.context_tokens, world.fake.images = 4096, False
        tried = await world.call("model.test", name="main")
        assert (tried["context_tokens"], tried["images"]) == used(world) == (4096, False)
