import pytest

from tests.kit.fake_model import call
from tests.purge.test_purge import WORD, holders, purge


@pytest.mark.slow
async def test_archive_cancels_an_approval_and_a_purge_takes_its_input(
    world, model, rockets, needs
):
    text = f"big {WORD} rocket"
    message_id = await world.send(text)
    await model.step(call("launch", name=text))
    await needs(1)
    await world.call("bot.archive", bot_id="Ada")
    await needs(0)
    await purge(world, {"channel_id": "Ada", "message_ids": [message_id]})
    (approval,) = (await world.call("approval.audit"))["approvals"]
    assert (approval["state"], rockets.launched) == ("cancelled", [])
    assert holders(world.home) == []
