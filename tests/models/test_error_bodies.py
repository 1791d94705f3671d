"""The server's own words reach the Human, whatever shape they came in, and no secret does."""

import json

import pytest

from actors.models.fault import ModelFault
from actors.models.server_errors import fault_from_response
from harness.models import keys
from harness.redaction import Redactor
from harness.sessions.events import FailureCode
from tests.kit.fake_model import http_error
from tests.models.conversation import delta, events, model_at, once, read

WORDS = "The moon is full"
UPSTREAM = json.dumps({"error": {"message": WORDS}})
SHAPES = [
    {"error": WORDS},
    {"error": {"message": WORDS, "code": None, "param": 3}},
    {"error": {"message": {"detail": [WORDS]}}},
    {"error": True, "message": WORDS},
    {"object": "error", "message": WORDS, "code": 500},
    {"Message": WORDS},
    {"detail": [{"loc": ["body"], "msg": WORDS}]},
    {"errors": [{"code": 7003, "message": WORDS}], "success": False},
    {"code": 1210, "msg": WORDS},
    {"choices": None, "base_resp": {"status_code": 1004, "status_msg": WORDS}},
    {"error": {"message": "Provider returned error", "metadata": {"raw": UPSTREAM}}},
    [{"error": {"code": 503, "message": WORDS, "status": "UNAVAILABLE"}}],
    WORDS,
]
OTHER_BODIES = [
    WORDS,
    f"error: {WORDS}",
    f"<html><style>p {{}}</style><p>{WORDS}</p></html>",
    json.dumps({"unheard_of": WORDS}),
    f"{{'error': '{WORDS}'}}",
]


async def detail_of(api, body):
    with pytest.raises(ModelFault) as raised:
        await read(api, [body])
    return raised.value.failure.detail


@pytest.mark.parametrize("body", [*map(json.dumps, SHAPES), *OTHER_BODIES])
async def test_the_words_are_found_under_any_status(api, body):
    for status in (400, 401, 402, 404, 429, 500):
        assert WORDS in fault_from_response(status, {}, body).failure.detail
    assert WORDS in await detail_of(api, body.encode())
    assert WORDS in await detail_of(api, f"event: error\ndata: {body}\n\n".encode())


@pytest.mark.parametrize("shape", SHAPES)
async def test_an_error_after_half_an_answer_is_no_answer_even_with_a_last_event(shape):
    half = events(delta(content="Half"))
    for ending in (events(shape, "[DONE]"), json.dumps(shape).encode()):
        assert WORDS in await detail_of("openai", half + ending)


async def test_an_error_inside_a_choice_is_found():
    chunk = {"choices": [{"finish_reason": "error", "error": {"code": 502, "message": WORDS}}]}
    assert WORDS in await detail_of("openai", events(chunk, "[DONE]"))


def routed(message):
    raw = json.dumps({"error": {"message": message}})
    return {"error": {"message": "Provider returned error", "metadata": {"raw": raw}}}


NO_CREDIT = FailureCode.MODEL_UNAVAILABLE, 402
REASONING = FailureCode.REASONING_REFUSED, 400


@pytest.mark.parametrize(
    ("status", "error", "meaning"),
    [
        (402, "Insufficient Balance", NO_CREDIT),
        (429, {"code": "insufficient_quota"}, NO_CREDIT),
        (400, "You have reached your specified API usage limits.", NO_CREDIT),
        (400, "You have reached your specified workspace API usage limits.", NO_CREDIT),
        (403, "Budget limit exceeded", NO_CREDIT),
        (400, {"details": [{"reason": "API_KEY_INVALID"}]}, (FailureCode.MODEL_UNAVAILABLE, 400)),
        (400, "anthropic-workspace-id is required", (FailureCode.MODEL_UNAVAILABLE, 400)),
        (400, {"code": "invalid_encrypted_content"}, REASONING),
        (400, "messages.1.content.0: Invalid `signature` in `thinking` block", REASONING),
        (400, "The block is bound to a different conversation.", REASONING),
        (400, "Function call is missing a thought_signature in functionCall parts.", REASONING),
        (400, routed("Corrupted thought signature."), REASONING),
        (400, routed("prompt is too long"), (FailureCode.CONTEXT_FULL, 400)),
        (400, "Encrypted content is not supported with this model.", ("model-rejected", 400)),
        (422, {"msg": "Bad", "input": {"message": "credit balance"}}, ("model-rejected", 422)),
    ],
)
def test_an_error_is_classified(status, error, meaning):
    failure = fault_from_response(status, {}, json.dumps({"error": error})).failure
    assert (failure.code, failure.status) == meaning


async def test_no_credit_inside_a_200_has_the_status_402(api):
    with pytest.raises(ModelFault) as raised:
        await read(api, [events({"error": {"code": 402, "message": "Pay."}})])
    assert (raised.value.failure.code, raised.value.failure.status) == NO_CREDIT


@pytest.mark.parametrize(
    ("status", "headers", "body"),
    [
        (402, {"retry-after": "7"}, {"error": {"code": 402, "message": "In flight."}}),
        (429, {}, [{"error": {"code": 429, "details": [{"retryDelay": "7s"}]}}]),
    ],
)
def test_a_wait_is_no_lack_of_credit(status, headers, body):
    failure = fault_from_response(status, headers, json.dumps(body)).failure
    assert (failure.code, failure.status, failure.retry_after) == ("model-unreachable", 429, 7)


KEY = "sk-proj-Ab3dEf6hIj9lMn2pQr5t"


@pytest.mark.parametrize(
    "quote",
    [KEY, KEY[:18], KEY[8:], "sk-proj-****Qr5t", "****Qr5t", "sk-proj-Ab...r5t", "Qr5t", "a%2Fb"],
)
def test_a_secret_is_taken_out_however_it_is_quoted(quote):
    text = Redactor([KEY, "a/b"]).in_complaint(f"Incorrect key: {quote}. See about a project.")
    assert text == "Incorrect key: [secret]. See about a project."


@pytest.mark.parametrize("status", [200, 401])
async def test_neither_key_nor_header_is_in_a_detail(caller, fake, home, api, status):
    headers_id = keys.keep(home, b'{"x-gate": "Bearer tiger-lily"}')
    fake.script = lambda request: http_error(status, f"{WORDS}: {KEY}, tiger-lily.")
    model = model_at(fake, api, key_id=keys.store(home, KEY), headers_id=headers_id)
    with pytest.raises(ModelFault, match=rf"{WORDS}: \[secret], \[secret]\.$"):
        await once(caller, model)
    assert fake.requests[0].headers["x-gate"] == "Bearer tiger-lily"
