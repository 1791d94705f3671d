"""A member has a browser only in the profile that the Human names."""

from harness.bots import registry as bots
from harness.browser import extensions
from harness.browser.records import BrowserShare
from tests.audiences.conftest import loft, town  # noqa: F401
from tests.browser.surfing import Surfer, decide
from tests.kit.fake_model import call


async def test_a_member_has_its_own_tabs_in_the_profile_named_for_it(world, town, site):  # noqa: F811
    ada = await Surfer.of(world, site)
    await ada.open(f"http://{site.host}/")
    await town.grant("ann", access="member")
    ann = await town.turn("ann")
    assert await ann.refusal("browser_tabs") == "browser-off"
    bob = await town.turn("bob")
    await world.call("computer.set_access", bot_id="Ada", enabled=True)
    for visitor in (ann, bob):
        assert await visitor.refusal("computer_observe") == "unknown-tool"
        assert await visitor.refusal("load_toolset", name="computer") == "not-found"
    assert await bob.refusal("browser_tabs") == "unknown-tool"
    ids = {each["access"]: each["audience_id"] for each in await town.audiences()}
    refused = await world.refusal("browser.set_member", audience_id=ids["guest"], profile="default")
    assert refused.code == "forbidden"

    await world.call("browser.set_member", audience_id=ids["member"], profile="default")
    ann.request.answer(call("browser_tabs"))
    assert "profile default, for a member" in (await decide(world, allow=True))["title"]
    assert not (await ann.results())[0].get("tabs")
    assert await ann.refusal("browser_observe") == "no-tab"
    assert "code" in await ann("browser_open", url=f"http://{site.host}/private")
    assert "/private" not in site.hits

    def share(tx):
        extensions.pair(tx, "away", "A browser that is not connected")
        extensions.share(tx, bots.get(tx, "Ada").bot_id, BrowserShare("away", "profile"))

    await world.runtime.database.write(share)
    for asker, title, code in (
        (ann, "profile default, for a member", None),
        (ada, "profile that you share", "browser-away"),
    ):
        asker.request.answer(call("browser_observe"))
        assert title in (await decide(world, allow=True))["title"]
        assert (await asker.results())[0].get("code") == code
    await world.call("browser.unshare", bot_id="Ada")

    await world.call("browser.set_member", audience_id=ids["member"], profile=None)
    assert await ann.refusal("browser_tabs") == "browser-off"
    assert len((await world.call("browser.status", bot_id="Ada"))["tabs"]) == 1
