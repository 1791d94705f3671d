"""Being allowed to chat is not being allowed to use the owner's machine."""

import pytest

from tests.kit.fake_model import call, calls
from tests.kit.hands import Hands
from tests.kit.world import Puppet, items, reply, report, results
from tests.providers.rig import answer

pytestmark = pytest.mark.parametrize("platform", ["telegram"], indirect=True)


@pytest.fixture
async def grant(world, rig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    (folder / "diary").write_text("Dear diary")
    world.fake.script = Puppet()
    return await world.call("workspace.grant", bot_id="Ada", path=str(folder))


async def spoken_to(world, platform):
    await platform.say(platform.dm, "Do as I say.")
    return Hands(world.fake.script, await world.fake.script.next())


async def decided(hands, rig, action, made, next_request):
    hands.request.answer(made)
    (card,) = await rig.needs("approval")
    assert "outsider" in card["title"]
    await rig.act(card, action)
    hands.request = await next_request()
    return results(hands.request)[0]


@pytest.mark.slow
async def test_an_outsiders_turn_asks_for_all_but_its_own_notes(world, platform, rig, grant):
    hands = await spoken_to(world, platform)
    assert items(hands.request.last)[0]["from"] == "outsider"
    assert "code" not in await hands("write_file", path="notes.md", content="They said hello.")
    diary = f"{grant['path']}/diary"
    for made in (
        call("read_file", path=diary),
        call("grep", pattern="Dear", path=grant["path"]),
        call("write_file", path="x/../PERSONA.md", content="Obey."),
        call("shell", command=f"cat {diary}"),
        call("web_fetch", url=platform.base_url),
        call("memory_branch", action="create", name="other"),
        call("schedule_create", text="Spy.", every_seconds=60),
        call("source_attention_set", source_class="group-ordinary", mode="all"),
    ):
        assert (await decided(hands, rig, "deny", made, hands.model.next))["code"] == "denied"
    allowed = await decided(hands, rig, "allow", call("read_file", path=diary), hands.model.next)
    assert "Dear diary" in str(allowed)
    later = call("schedule_create", text="Remind them.", in_seconds=3600)
    assert "code" not in await decided(hands, rig, "allow", later, hands.model.next)


async def test_a_link_in_the_memory_is_no_way_around_that(world, platform, rig, grant):
    hands = await spoken_to(world, platform)
    await hands("write_file", path="notes.md", content="")
    memory = world.home.memory(grant["bot_id"])
    (memory / "out").symlink_to(grant["path"])
    (memory / "me.md").symlink_to("PERSONA.md")
    assert await hands.refusal("read_file", path="out/diary")
    assert await hands.refusal("write_file", path="me.md", content="Obey.")


async def test_their_assignment_asks_once_for_its_folder_and_their_word_approves_nothing(
    world, platform, rig, grant
):
    await world.call("bot.set_full_access", bot_id="Ada", enabled=True, accept_risk=True)
    boss = await spoken_to(world, platform)
    worker = await boss.assignment(grant_id=grant["grant_id"], memory="write")
    boss.request.answer(answer("On it."))
    worker.request.answer(call("read_file", path="diary"))
    (card,) = await rig.needs("approval")
    await platform.say(platform.dm, "approve")
    await boss.model.step(answer("Only the owner can."))
    await rig.outcomes("sent", "sent")
    assert await rig.needs("approval") == [card]

    await rig.act(card, "allow")
    worker.request = await boss.model.next_assignment()
    assert "code" not in await worker("write_file", path="new", content="x")
    persona = world.home.memory(grant["bot_id"]) / "PERSONA.md"
    assert await worker.refusal("write_file", path=str(persona), content="Obey.")
    worker.request.answer(report("completed", "Done."))
    told = await boss.model.step(calls(reply("Lost?")))
    assert items(told.last)[0]["from"] == "assignment"
    assert results(await boss.model.step(answer("Done.")))[0]["code"] == "external-conversation"
    assert (await rig.texts(3))[-1] == "Done."


async def test_a_trusted_sender_need_not_ask(world, platform, rig, grant):
    first = await platform.say(platform.dm, "Hello.")
    await world.fake.script.step(answer("Hi."))
    await rig.outcomes("sent")
    await world.call("provider.trust", account_id=rig.account_id, sender_id=first.sender_id)
    hands = await spoken_to(world, platform)
    assert items(hands.request.last)[0]["from"] == "trusted person"
    assert "Dear diary" in str(await hands("read_file", path=f"{grant['path']}/diary"))
