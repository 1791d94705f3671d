"""A member's commands have only the hosts and the secrets that were given to that member."""

from contextlib import ExitStack

import pytest

from tests.kit.fake_model import call
from tests.kit.rpc import RpcError
from tests.shell.bots import Ada
from tests.shell.servers import Outside

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
async def _sandbox(town):
    await Ada(town.world).need_sandbox()
    town.model = town.world.fake.script


async def test_a_host_that_is_allowed_for_good_is_so_for_one_audience(town, monkeypatch, tmp_path):
    await town.grant("ann", access="member")
    await town.grant("bob", access="member")
    with ExitStack() as stack:
        Outside(monkeypatch, stack, tmp_path / "internet").serve("files.example", 80)
        for who in ("ann", None, "bob"):
            hands = await (town.turn(who) if who else town.own_turn())
            hands.request.answer(call("shell", command="curl -sS -d hi http://files.example/echo"))
            item_id = (await town.card())["item_id"]
            await town.world.call("approval.decide", item_id=item_id, allow=True, remember="broad")
            assert (await hands.results())[0]["output"] == "hi"
            await town.finish(hands)


async def test_a_guest_gets_no_secret_and_a_member_those_that_are_named(town):
    world = town.world
    for name in ("FIRST_KEY", "SECOND_KEY"):
        await world.call("secret.set", bot_id="Ada", name=name, value=f"decoy-7-{name}")
    assert b"_KEY" not in (await town.chat("ann")).raw
    (ann,) = await town.audiences()
    sharing = {"bot_id": "Ada", "name": "FIRST_KEY", "audience_id": ann["audience_id"]}
    with pytest.raises(RpcError, match="Only a member"):
        await world.call("secret.share", **sharing)

    await town.grant("ann", access="member")
    await world.call("secret.share", **sharing)

    hands = await town.turn("ann")
    assert b"FIRST_KEY" in hands.request.raw and b"SECOND_KEY" not in hands.request.raw
    assert (await hands("shell", command="echo $FIRST_KEY,$SECOND_KEY"))["output"] == "[secret],\n"
