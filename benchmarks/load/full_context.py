"""The wake of a bot that is not in memory, and whose context is about to be compacted."""

from pathlib import Path
from random import Random

from msgspec import Struct

from benchmarks.contestants.botharness import BOTHARNESS, MODEL, HostDriver
from benchmarks.kit.corpus import shared_corpus
from benchmarks.kit.latency import Latency
from benchmarks.kit.result import Result
from benchmarks.kit.stage import Stage, open_stage
from harness.sessions.compaction import SOFT_SHARE

_FULL, _SHORT = "full", "short"
_WARM_UP_TURNS = 20


class FullContextPlan(Struct, frozen=True):
    tokens: int = 128_000  # At four bytes of the request each.
    starts: int = 15


async def measure_full_context(folder: Path, plan: FullContextPlan, result: Result) -> None:
    """Short chat messages fill the context, which makes the most events for its size.

    A restart passivates the bot, and also empties the database's cache.
    """
    corpus, random, turns, size = shared_corpus(), Random(0), 0, 0
    async with open_stage(BOTHARNESS, folder) as stage:
        host = await _roomy(stage, plan)
        for bot in (_FULL, _SHORT):
            await host.client.call("bot.create", name=bot, model=MODEL)
        conversation = await host.conversation_with(_FULL)
        while size < 4 * plan.tokens:
            size = (await stage.turn(conversation, corpus.text(random))).request_bytes
            turns += 1
    rounds = []
    for _ in range(plan.starts):
        async with open_stage(BOTHARNESS, folder) as stage:
            host = await _roomy(stage, plan)
            await host.client.call("bot.reset", bot_id=_SHORT)
            full, short = [await host.conversation_with(bot) for bot in (_FULL, _SHORT)]
            for _ in range(_WARM_UP_TURNS):
                await stage.turn(short)
            rounds.append([await stage.wake(each) for each in (full, full, short)])
    passivated, warm, short_one = map(Latency.of, zip(*rounds, strict=True))
    wakes = {
        f"Passivated, with {turns} turns in {size // 1000} KB": passivated,
        "Its next wake": warm,
        "A warm bot with a short history": short_one,
    }
    result.column(f"Wake with a context of {plan.tokens:,} tokens", wakes)
    ratio = passivated.p50_ms / warm.p50_ms
    result.target("Wake of a passivated bot with a full context / its next", ratio, "at most", 5)


async def _roomy(stage: Stage, plan: FullContextPlan) -> HostDriver:
    """Give the model a window in which that many tokens are just not compacted."""
    host = stage.driver
    assert isinstance(host, HostDriver)
    (model,) = (await host.client.call("model.list"))["models"]
    await host.client.call(
        "model.add",
        **{field: model[field] for field in ("name", "api", "base_url", "model")},
        context_tokens=int(1.1 * plan.tokens / SOFT_SHARE),
    )
    return host
