"""Opt in by naming an OpenAI-compatible server, such as llama.cpp's:

    BOTHARNESS_TEST_MODEL_URL=http://127.0.0.1:8080/v1 make test ARGS=tests/test_real_model.py

`BOTHARNESS_TEST_MODEL` names the model, and `BOTHARNESS_TEST_MODEL_KEY` holds any key.
"""

import os

import pytest

URL = os.environ.get("BOTHARNESS_TEST_MODEL_URL")


@pytest.mark.skipif(not URL, reason="opt-in: set BOTHARNESS_TEST_MODEL_URL")
@pytest.mark.timeout(900)
async def test_a_real_server_answers_and_serves_the_second_turn_from_its_cache(world, monkeypatch):
    monkeypatch.setattr("tests.kit.waiting.PATIENCE_SECONDS", 800)
    await world.add_model(
        base_url=URL,
        model=os.environ.get("BOTHARNESS_TEST_MODEL", "default"),
        api_key=os.environ.get("BOTHARNESS_TEST_MODEL_KEY"),
    )
    for text in ("Hello! Please greet me.", "What is the capital of France?"):
        before = len(await world.timeline())
        assert await world.ask(text) == "done"
        for answer in (await world.timeline())[before + 1 :] or [None]:
            print(answer)
            assert answer["author"]["kind"] == "bot"
    events = await world.events()
    second_turn = events[events.index({"type": "turn-started", "turn": 2}) :]
    usage = next(event["usage"] for event in second_turn if event["type"] == "response")
    print(usage)
    assert usage["cache_read_tokens"] > usage["input_tokens"] / 2
