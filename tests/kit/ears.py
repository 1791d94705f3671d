"""A server with OpenAI's transcription route. To it, a recording is the bytes of its words."""

import email
import email.policy
from contextlib import asynccontextmanager

from tests.kit.fake_answers import http_error
from tests.kit.fake_model import open_fake_model

KEY = "sk-ears-0123456789abcdef"


def form(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + request.raw, policy=email.policy.HTTP).iter_parts()
    return {part.get_param("name", header="content-disposition"): part for part in parts}


def transcribe(request):
    assert request.path == "/v1/audio/transcriptions"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    fields = form(request)
    assert fields["model"].get_payload() == "whisper-1"
    if not fields["file"].get_filename().endswith((".ogg", ".mp3", ".m4a", ".wav", ".webm")):
        return http_error(400, {"error": {"message": "Invalid file format."}})
    return http_error(200, {"text": fields["file"].get_payload(decode=True).decode()})


@asynccontextmanager
async def open_ears(world):
    async with open_fake_model(transcribe, strict=False) as ears:
        route = {"api": "openai", "base_url": ears.base_url, "model": "whisper-1", "api_key": KEY}
        await world.call("model.add", name="ears", **route)
        await world.call("settings.set", transcription_model="ears")
        yield ears
