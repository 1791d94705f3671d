"""The wake by a request to `/v1`, with a short and a long history, beside `channel.send`."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import trio

from benchmarks.contestants.botharness import BOTHARNESS, HostDriver
from benchmarks.kit.latency import Latency
from benchmarks.kit.model import REPLY
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from benchmarks.kit.stage import IDLE_SECONDS, PATIENCE_SECONDS, Stage, open_stage
from tests.kit.fake_model import say

TABLE = "From idle, until the model request"


class Plan(Options, frozen=True, kw_only=True):
    turns: Annotated[Count, "Turns timed of each kind."] = 30
    warm_up: int = 5
    resent: Annotated[Count, "Messages of 500 characters in the long history."] = 2000


async def _wake(stage: Stage, stream: trio.SocketStream, key: str, bot: str, resent: int) -> float:
    """The request is written by hand, so that no client's time counts."""
    text, roles = stage.new_text(), ("user", "assistant")
    history = [{"role": roles[(n + resent) % 2], "content": "word " * 100} for n in range(resent)]
    body = json.dumps({"model": bot, "messages": [*history, {"role": "user", "content": text}]})
    head = f"Host: localhost\r\nAuthorization: Bearer {key}\r\nContent-Length: {len(body)}"
    data, received = f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}".encode(), b""
    await trio.sleep(IDLE_SECONDS)
    with trio.fail_after(PATIENCE_SECONDS):
        sent_at = time.perf_counter()
        await stream.send_all(data)
        while not received.endswith(b"\r\n0\r\n\r\n"):
            received += await stream.receive_some()
        assert REPLY.encode() in received, received
        return (await stage.model.request_holding([text])).arrived_at - sent_at


async def measure(plan: Plan, folder: Path) -> Result:
    """The kinds take turns on one host, each with a bot of its own."""
    result = Result.timed_in(folder, plan)
    async with open_stage(replace(BOTHARNESS, answer=say(REPLY)), folder) as stage:
        driver = stage.driver
        assert isinstance(driver, HostDriver)
        conversation, human = await driver.new_conversation(), driver.process.token
        short, long, visited = [await driver.new_bot() for _ in range(3)]
        guest = (await driver.client.call("api_token.create", bot_id=visited, name="app"))["token"]
        kinds = {
            "`/v1`, 2 messages resent": (human, short, 2),
            f"`/v1`, {plan.resent:,} messages resent": (human, long, plan.resent),
            "`/v1` as a guest, 2 messages resent": (guest, visited, 2),
        }
        port = urlsplit(driver.process.url).port or 0
        async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
            rounds = [
                [await stage.wake(conversation)]
                + [await _wake(stage, stream, *kind) for kind in kinds.values()]
                for _ in range(plan.warm_up + plan.turns)
            ]
    timed = map(Latency.of, zip(*rounds[plan.warm_up :], strict=True))
    result.column(TABLE, dict(zip(["`channel.send`", *kinds], timed, strict=True)))
    return result
