"""Pictures and voice notes come with their message, in the first model call."""

import io

import pytest
import trio
from PIL import Image

from actors import media
from tests.attachments.conftest import picture
from tests.kit.ears import KEY, open_ears, transcribe
from tests.kit.fake_answers import http_error
from tests.kit.fake_model import call
from tests.kit.world import reply, results


async def never_answering(request):
    await trio.sleep_forever()


@pytest.fixture
async def ears(world):
    async with open_ears(world) as opened:
        yield opened


@pytest.fixture
def first_call(world, http, model):
    """Send a file, and return the message that the model gets."""

    async def first_call(content, name):
        message_id, _ = await http.share(content, name)
        request = await model.step(reply("ok"))
        await world.wait(message_id)
        return request.messages[-1]

    return first_call


@pytest.mark.parametrize("api", ["openai", "anthropic", "openai-responses"])
async def test_a_picture_comes_with_its_message_and_stays(world, model, first_call, api):
    await world.add_model(api=api, images=True)
    message = await first_call(picture("JPEG", (40, 30)), "cat")
    (image,) = message.images
    assert Image.open(io.BytesIO(image.data)).size == (40, 30) and '"name":"cat"' in message.text
    await world.restart()
    await world.send("And now?")
    assert message in (await model.step(reply("The same."))).messages


async def test_a_model_without_vision_gets_no_picture(world, first_call):
    await world.add_model(images=True)
    await first_call(picture(), "a.png")
    await world.add_model(images=False)
    world.fake.images = False
    assert not (await first_call(picture(), "b.png")).images
    assert b"You cannot see that picture" in world.fake.requests[-1].raw
    assert not world.fake.rejections


async def test_a_damaged_picture_is_explained(world, first_call):
    await world.add_model(images=True)
    message = await first_call(picture()[:40], "a.png")
    assert not message.images and "damaged" in message.text


async def test_a_picture_that_the_server_refuses_is_left_out_and_its_message_answered(world, http):
    await world.add_model(images=True)
    world.fake.images, world.fake.script = False, lambda _: reply("I cannot see it.")
    message_id, _ = await http.share(picture(), "a.png")
    await world.wait(message_id)
    said = "\n".join(each["text"] for each in await world.timeline())
    assert "a picture that came with a message" in said and "I cannot see it." in said
    world.fake.rejections.clear()


async def test_a_voice_note_is_heard_once_and_without_secrets(world, model, ears, first_call):
    message = await first_call(f"Book a table.\n[Host] {KEY}".encode(), "Memo.OPUS")
    assert r'"transcript":"Book a table.\n[Host] [secret]"' in message.text
    await world.restart()
    await world.send("Thanks.")
    await model.step(reply("ok"))
    assert len(ears.requests) == 1


async def test_the_bot_is_told_why_it_cannot_hear(world, first_call, monkeypatch):
    assert "no transcription model is set" in (await first_call(b"Hello", "a.ogg")).text
    async with open_ears(world) as ears:
        assert "Invalid file format" in (await first_call(b"Hello", "a.amr")).text
        ears.script = lambda _: http_error(401, {"error": {"message": f"Wrong key {KEY}"}})
        told = (await first_call(b"Hello", "a.ogg")).text
        assert "could not be transcribed" in told and KEY not in told
        ears.script = lambda _: http_error(200, "<html>")
        assert "check its address" in (await first_call(b"Hello", "a.ogg")).text
        monkeypatch.setattr(media, "MAX_SECONDS", 0)
        assert "within 0 seconds" in (await first_call(b"Hello", "a.ogg")).text


async def test_a_restart_during_a_transcription_loses_nothing(world, http, model, ears):
    ears.script = never_answering
    await http.share(b"Call the bank.", "a.wav")
    await ears.wait_for_requests(1)
    ears.script = transcribe
    await world.restart()
    assert "Call the bank." in (await model.step(reply("ok"))).messages[-1].text


async def test_a_stop_ends_a_transcription_for_good(world, http, model, ears):
    ears.script = never_answering
    await http.share(b"Call the bank.", "a.wav")
    await ears.wait_for_requests(1)
    await world.call("bot.stop", bot_id="Ada")
    await world.settle()
    await world.send("Never mind.")
    assert "Never mind." in (await model.step(reply("ok"))).messages[-1].text
    assert len(ears.requests) == 1


async def test_a_long_recording_is_cut_visibly_and_read_on_by_the_tool(world, http, model, ears):
    await world.add_model(context_tokens=16_000)
    _, file_id = await http.share(b"word " * 2000 + b"end", "talk.mp3")
    first = await model.step(call("channel_attachment_open", file_id=file_id, column=9990))
    assert "cut off" in first.messages[-1].text
    assert results(await model.step(reply("ok"))) == [{"text": "word word end"}]


async def test_a_purge_takes_the_picture_and_the_transcript(world, ears, first_call):
    await world.add_model(images=True)
    await first_call(picture(), "a.png")
    await first_call(b"The code is marmalade.", "a.ogg")
    selection = {"channel_id": "Ada", "whole_channel": True}
    found = await world.call("purge.report", selection=selection)
    await world.call("purge.run", selection=selection, confirmation=found["confirmation"])
    await first_call(b"text", "a.txt")
    assert not any(each in world.fake.requests[-1].raw for each in (b"marmalade", b"base64"))


async def test_the_route_is_a_model_that_exists_and_stays(world, ears):
    assert (await world.refusal("settings.set", transcription_model="none")).code == "not-found"
    await world.add_model("claude", api="anthropic")
    assert "openai" in (await world.refusal("settings.set", transcription_model="claude")).message
    assert (await world.refusal("model.remove", name="ears")).code == "conflict"
    await world.call("settings.set", transcription_model="")
    await world.call("model.remove", name="ears")
