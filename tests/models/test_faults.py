"""Which faults are retried, for how long, and what the Human is told."""

import time
import traceback
from email.utils import formatdate

import pytest
import trio

from actors.models.fault import ModelFault
from harness.models import keys
from harness.sessions.events import FailureCode
from tests.kit.fake_model import http_error, in_order, raw_stream, say, silence
from tests.models.conversation import Conversation, model_at, once

UNAVAILABLE = FailureCode.MODEL_UNAVAILABLE
UNREACHABLE = FailureCode.MODEL_UNREACHABLE
REJECTED = FailureCode.MODEL_REJECTED
FULL = FailureCode.CONTEXT_FULL


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (http_error(402), UNAVAILABLE),
        (http_error(403), UNAVAILABLE),
        (http_error(404, b"<html>"), UNAVAILABLE),
        (http_error(307, headers={"location": "/v1/chat/completions"}), UNAVAILABLE),
        (http_error(429, {"error": {"code": "insufficient_quota"}}), UNAVAILABLE),
        (
            http_error(429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}),
            UNAVAILABLE,
        ),
        (http_error(400, "Your credit balance is too low."), UNAVAILABLE),
        (http_error(400, {"error": "Model Not Exist"}), UNAVAILABLE),
        (raw_stream(b"<html>", {"content-type": "text/html"}), UNAVAILABLE),
        (http_error(400, {"error": {"code": "context_length_exceeded"}}), FULL),
        (http_error(400, {"error": {"code": 400, "type": "exceed_context_size_error"}}), FULL),
        (http_error(400, {"code": 400, "message": "The maximum context length is 9."}), FULL),
        (http_error(413), FULL),
        (http_error(400, "Unknown parameter."), REJECTED),
        (http_error(400, b"\xff" * 1_000_000), REJECTED),
        (say("Well").filtered(), REJECTED),
        (say("Well").failing("invalid_request_error"), REJECTED),
    ],
)
async def test_a_lasting_fault_is_not_retried(caller, fake, api, answer, code):
    fake.script = lambda request: answer
    failure = await Conversation(caller, model_at(fake, api)).failure()
    assert failure.code == code
    assert len(fake.requests) == 1


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [
        ("key", "other", UNAVAILABLE),
        ("models", ["other"], UNAVAILABLE),
        ("context_tokens", 1, FULL),
    ],
)
async def test_a_wrong_key_a_missing_model_and_overflow_are_told_apart(
    caller, fake, api, setting, value, code
):
    setattr(fake, setting, value)
    failure = await Conversation(caller, model_at(fake, api)).failure()
    assert (failure.code, len(fake.requests)) == (code, 1)


@pytest.mark.parametrize(
    "answer", [http_error(408), http_error(429), http_error(529), say("Well").failing()]
)
async def test_a_transient_fault_is_retried_quickly_with_the_same_bytes(
    clock, caller, fake, api, answer
):
    fake.script = in_order(answer, say("Back."))
    talk = Conversation(caller, model_at(fake, api))
    with trio.fail_after(0.5):
        response = await talk.step("Hi")
    assert (response.text, talk.heard) == ("Back.", ["retrying"])
    assert fake.requests[0].raw == fake.requests[1].raw


async def test_five_failed_attempts_make_the_model_unreachable(clock, caller, fake):
    fake.script = lambda request: http_error(503, "Loading model")
    talk = Conversation(caller, model_at(fake))
    failure = await talk.failure()
    assert (failure.code, failure.status) == (UNREACHABLE, 503)
    assert failure.detail == "The server failed (HTTP 503): Loading model"
    assert (len(fake.requests), talk.heard) == (5, ["retrying"] * 4)
    assert 17 < trio.current_time() < 22


async def test_a_server_that_is_down_is_named(clock, caller, fake):
    with trio.socket.socket() as closed:
        await closed.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{closed.getsockname()[1]}"
        failure = await Conversation(caller, model_at(f"http://{server}")).failure()
    assert (failure.code, failure.detail) == (UNREACHABLE, f"Could not connect to {server}.")


@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        (lambda: {"retry-after": "20"}, 20, 25),
        (lambda: {"retry-after-ms": "8000", "retry-after": "20"}, 8, 10),
        (lambda: {"retry-after": formatdate(time.time() + 40, usegmt=True)}, 30, 50),
        (lambda: {"retry-after": "nan"}, 0, 1),
    ],
)
async def test_retry_after_is_sat_out(clock, caller, fake, headers, least, most):
    fake.script = in_order(http_error(429, headers=headers()), say("Back."))
    await Conversation(caller, model_at(fake)).step("Hi")
    assert least <= trio.current_time() <= most


async def test_a_long_retry_after_is_handed_to_the_caller(clock, caller, fake):
    fake.script = lambda request: http_error(429, headers={"retry-after": "900"})
    failure = await Conversation(caller, model_at(fake)).failure()
    assert (failure.code, failure.retry_after, len(fake.requests)) == (UNREACHABLE, 900, 1)


async def test_four_minutes_to_the_first_byte_and_five_of_reasoning_complete(clock, caller, fake):
    async def slow(request):
        await trio.sleep(240)
        return say("Done.", reasoning="12345").in_fragments(1).paced(30)

    fake.script = slow
    response = await Conversation(caller, model_at(fake)).step("Hi")
    assert (response.text, len(fake.requests)) == ("Done.", 1)
    assert trio.current_time() > 540


@pytest.mark.parametrize(("idle_timeout", "waited"), [(None, 300), (20, 20)])
@pytest.mark.parametrize("mid_stream", [False, True])
async def test_silence_times_out_and_is_retried(
    clock, caller, fake, idle_timeout, waited, mid_stream
):
    stalled = say("Well").paused(trio.Event()) if mid_stream else silence()
    fake.script = in_order(stalled, say("Back."))
    response = await Conversation(caller, model_at(fake, idle_timeout=idle_timeout)).step("Hi")
    assert response.text == "Back."
    assert waited < trio.current_time() < waited + 1


async def test_a_trickle_ends_at_the_reply_timeout(clock, caller, fake):
    fake.script = lambda request: say("x" * 100).in_fragments(1).paced(10)
    failure = await Conversation(caller, model_at(fake, reply_timeout=45)).failure()
    assert (failure.code, trio.current_time(), len(fake.requests)) == (UNREACHABLE, 45, 1)


@pytest.mark.parametrize("status", [400, 401, 500])
async def test_a_key_that_the_server_echoes_is_shown_nowhere(caller, fake, home, status):
    key = "sk-very-secret"
    fake.script = lambda request: http_error(status, f"Bad\n\x1b[0m{key} " * 100)
    with pytest.raises(ModelFault) as raised:
        await once(caller, model_at(fake, key_id=keys.store(home, key)))
    detail = raised.value.failure.detail
    assert detail.isprintable() and len(detail) <= 500
    assert "sk-very" not in detail + "".join(traceback.format_exception(raised.value))


async def test_a_missing_key_variable_is_named_and_nothing_is_sent(caller, fake, monkeypatch):
    monkeypatch.delenv("TEST_MODEL_KEY", raising=False)
    failure = await Conversation(caller, model_at(fake, api_key_env="TEST_MODEL_KEY")).failure()
    assert (failure.code, fake.requests) == (UNAVAILABLE, [])
    assert "TEST_MODEL_KEY" in failure.detail


async def test_a_key_is_read_once_and_again_after_it_was_refused(caller, fake, home):
    key_id = keys.store(home, "wrong")
    fake.key = "right"
    talk = Conversation(caller, model_at(fake, key_id=key_id))
    await talk.failure()
    (home.keys / key_id).write_text("right\n")
    await talk.step("Hi")
    keys.discard(home, key_id)
    assert (await talk.step("Hi")).text == "Hello."
