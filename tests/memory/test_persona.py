import pytest

from harness.bots.registry import MAX_PERSONA_CHARACTERS
from tests.context.test_compaction import WINDOW, colleague, replacements, talk


async def system(world):
    assert await world.ask("Hello") == "done"
    return world.fake.requests[-1].system


@pytest.mark.parametrize("method", ["bot.refresh_persona", "bot.reset"])
async def test_the_persona_is_frozen_until_the_human_asks(world, memory, method):
    world.fake.script = colleague()
    before = await system(world)
    memory.write({"PERSONA.md": "\ufeffSpeak in verse."})
    await world.call("memory.scan", bot_id="Ada")
    assert await system(world) == before
    await world.call(method, bot_id="Ada")
    assert (await system(world)).endswith("\nSpeak in verse.")


async def test_a_persona_saved_as_utf16_is_refused(world, memory):
    memory.write({"PERSONA.md": "Speak in verse.".encode("utf-16")})
    assert "UTF-8" in (await world.refusal("bot.refresh_persona", bot_id="Ada")).message


@pytest.mark.parametrize("persona", ["Speak in verse.", None])
async def test_compaction_takes_up_the_persona_if_it_can(world, memory, persona):
    world.fake.script = colleague()
    await world.add_model(context_tokens=WINDOW)
    await world.call("bot.update", bot_id="Ada", persona="Speak in prose.")
    memory.write({"PERSONA.md": persona})
    while not await replacements(world):
        await talk(world, 1, 3500)
    assert (await system(world)).endswith(persona or "Speak in prose.")


async def test_an_update_is_committed_and_a_huge_persona_is_clipped(world, memory, ada):
    memory.write({"PERSONA.md": "The bot's own draft"})
    refused = await world.refusal("bot.update", bot_id="Ada", persona="No", model="missing")
    assert (refused.code, memory.files()["PERSONA.md"]) == ("not-found", b"The bot's own draft")
    await world.call("bot.update", bot_id="Ada", persona="Be kind.")
    assert (memory.git("show", "HEAD:PERSONA.md"), memory.git("status", "-s")) == ("Be kind.", "")
    revision = f"checkpoint:{(await ada('checkpoints'))['checkpoints'][0]['checkpoint_id']}"
    assert (await ada("file", path="PERSONA.md", revision=revision))["text"].endswith("own draft")

    memory.write({"PERSONA.md": "京" * 400_000})
    bot = await world.call("bot.refresh_persona", bot_id="Ada")
    assert len(bot["persona"]) == MAX_PERSONA_CHARACTERS
