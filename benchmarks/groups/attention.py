"""What a group's messages cost a bot, in model calls and tokens, under each attention mode."""

from pathlib import Path
from random import Random

import trio
from msgspec import Struct, convert

from benchmarks.contestants.botharness import HostDriver, start_host
from benchmarks.kit.corpus import shared_corpus
from benchmarks.kit.model import AS_TOOL_CALL
from benchmarks.kit.result import Result
from harness.attention.records import Mode
from harness.usage.records import Spending
from tests.kit.fake_model import Answer, Request, open_fake_model, say

MODES = (Mode.ALL, Mode.DIGEST, Mode.MENTIONS, Mode.SILENT)

_NO_COMMENT: Answer = say("Nothing to add.")


class AttentionPlan(Struct, frozen=True):
    messages: int = 1000
    mention_every: int = 20
    pace_seconds: float = 0.02  # From one message's acknowledgement to the next message.
    model_seconds: float = 0.01


async def measure_attention(folder: Path, plan: AttentionPlan, result: Result) -> None:
    """One bot for each mode hears the same messages, alone in a group. It answers mentions only.

    Tokens are those that the model server reported, as the host's ledger has summed them.
    """

    async def script(request: Request) -> Answer:
        await trio.sleep(plan.model_seconds)
        return AS_TOOL_CALL if '"mentions_you":true' in request.last.text else _NO_COMMENT

    async with open_fake_model(script) as fake, start_host(folder, fake.base_url) as host:
        bots = {mode: await _seat(host, mode) for mode in MODES}
        await _talk(host, bots, plan)
        today = (await host.client.call("overview.get"))["today"]
    spent = {each["name"]: convert(each["spending"], Spending) for each in today["bots"]}
    if sum(each.calls for each in spent.values()) != len(fake.requests):
        raise RuntimeError("The ledger's day does not hold every model call. Run it again.")
    for mode, bot in bots.items():
        each = spent.get(bot, Spending())
        result.row(f"{plan.messages:,} group messages", f"`{mode}`").update(
            {
                "Model calls": each.calls,
                "Uncached tokens in": each.input_tokens - each.cache_read_tokens,
                "Cached tokens in": each.cache_read_tokens,
                "Tokens out": each.output_tokens,
            }
        )


async def _seat(host: HostDriver, mode: Mode) -> str:
    bot = await host.new_bot()
    await host.client.call("group.create", name=mode, bot_ids=[bot])
    await host.client.call("attention.set", bot_id=bot, channel_id=mode, mode=mode)
    return bot


async def _talk(host: HostDriver, bots: dict[Mode, str], plan: AttentionPlan) -> None:
    corpus, random, call = shared_corpus(), Random(0), host.client.call
    for number in range(1, plan.messages + 1):
        await trio.sleep(plan.pace_seconds)
        message = {"message_id": str(number), "text": corpus.text(random)}
        for group, bot in bots.items():
            mentioned = [bot] if number % plan.mention_every == 0 else []
            await call("channel.send", channel_id=group, mention_bot_ids=mentioned, **message)
    for group in bots:
        await call("channel.wait", channel_id=group, message_id=str(plan.messages))
