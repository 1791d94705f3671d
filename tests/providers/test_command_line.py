import re

import pytest

from tests.cli.conftest import Cli
from tests.kit.world import echo
from tests.providers.rig import Rig

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("platform", ["telegram"], indirect=True)]


async def test_the_guided_set_up_ends_in_a_reply(world, platform):
    rig, token = Rig(world, platform), platform.credentials["token"]
    add = ("provider", "add", "telegram", "--base-url", platform.base_url)
    async with Cli(world.home).terminal(*add) as terminal:
        await terminal.expect("BotFather")
        await terminal.answer("(hidden)", token)
        await terminal.expect("is online", "Now send this code", "skips this")
        await platform.say(platform.group, "hello", mention=True)
        await terminal.answer("Grant that?", "n")
        code = re.search(r"\b[A-Z2-9]{5}-[A-Z2-9]{5}\b", terminal.raw)[0]
        await platform.say(platform.dm, f"/start {code}")
        await terminal.expect("is linked")
        assert await terminal.exit_status() == 0
    assert token not in terminal.raw
    world.fake.script = echo
    await platform.say(platform.dm, "again")
    assert (await rig.texts(2))[1] == "re: again"
    assert (await world.call("audience.list", bot_id="Ada"))["audiences"] == []


async def test_a_script_sets_up_grants_and_settles_a_send(world, platform):
    rig, cli = Rig(world, platform), Cli(world.home)
    add = ("provider", "add", "telegram", "--base-url", platform.base_url)
    await cli.fails("invalid-params", *add)
    await cli.fails("provider-refused", *add, "--stdin", stdin=b"1:wrong")
    await cli.ok(*add, "--stdin", stdin=platform.credentials["token"].encode() + b"\r\n")
    granted = await cli.ok("provider", "grant", "telegram", "*", "--post", "--route", "Ada")
    assert "replies and posts, shown in Ada" in granted.out

    platform.mishaps.append("break-before")
    await platform.say(platform.dm, "hello")
    await rig.outcomes("unknown-outcome")
    assert " on Telegram " in (await cli.ok("history", "Ada")).out
    assert "unknown-outcome re hello" in (await cli.ok("outbox")).lines[1]
    await cli.ok("outbox", "settle", "1", "send-again")
    assert await rig.texts(1) == ["re hello"]
    await platform.reply(await platform.say(platform.group, "unheard"), "meaning?")
    await rig.texts(2)
    shown = (await cli.ok("provider", "show", "telegram")).out
    history = (await cli.ok("history", re.search(r"Team +(ext_\w+)", shown)[1])).out
    assert platform.dm in shown and "> Member: unheard" in history and "on account" not in history
    await cli.ok("provider", "revoke", "telegram", "*")
    await cli.ok("provider", "remove", "telegram", "--yes")
    assert (await cli.ok("provider")).out.startswith("There are no accounts.")
