"""What an app sends to `/v1/chat/completions`."""

import json
from contextlib import suppress

from gateway.http.chat_api import requests
from harness.errors import Refusal
from tests.fuzz.target import Target


def check(data):
    """A refusal that can be sent, or the user's last messages as a second parser finds them."""
    try:
        request = requests.parse(data, b"secret")
        requests.checked_user(request.user)
    except Refusal as refusal:
        refusal.message.encode()
        return False
    assert len(set(request.digests)) == len(request.said) > 0
    assert request.is_chore in (True, False)
    for said in request.said:
        "".join([said.text, *(name for name, _ in said.uploads)]).encode()
    with suppress(RecursionError, ValueError):  # In a field that the host skips.
        messages = json.loads(data)["messages"]
        history = [each for each in messages if each["role"] not in ("system", "developer")]
        earlier, last = history[: -len(request.said)], history[-len(request.said) :]
        assert request.has_history == bool(earlier)
        assert not earlier or earlier[-1]["role"] != "user"
        for said, message in zip(request.said, last, strict=True):
            assert message["role"] == "user"
            assert isinstance(message["content"], list) or message["content"] == said.text
    return True


def seeds():
    parts = [
        {"type": "text", "text": "é"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}},
        {"type": "image_url", "image_url": "data:,h%69"},
        {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}},
        {"type": "input_audio", "input_audio": {"data": "aGk=", "format": "wav"}},
        {"type": "file", "file": {"filename": "a.txt", "file_data": "aGk="}},
    ]
    earlier = [("system", "Be brief."), ("user", "hi"), ("assistant", None), ("tool", "7")]
    options = {"stream": True, "stream_options": {"include_usage": True}, "user": "sam", "n": 1}
    for messages, more in [
        ([("user", "### Task:\n<chat_history>")], {"response_format": {"type": "text"}}),
        ([*earlier, ("user", "one"), ("developer", "Shh."), ("user", "two")], options),
        ([("user", parts)], {"tool_choice": "auto", "temperature": 0.5}),
    ]:
        listed = [{"role": role, "content": content} for role, content in messages]
        yield json.dumps({"model": "Ada", "messages": listed, **more}).encode()


TARGETS = {"chat-completion": Target(check, seeds)}
