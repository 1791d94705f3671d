"""A restore on the same host: its keys go on working, and none is left behind."""

import shutil
from functools import partial

import pytest

from harness.chat_api import tokens
from harness.home import Home
from harness.portability.backup import restoring, saving
from tests.backup import profiles
from tests.backup.test_running_host import replace
from tests.chat_api.apps import new_token
from tests.kit.world import open_world
from tests.mcp.scripted import Lab
from tests.providers.conftest import make_fake
from tests.providers.fake import open_fake
from tests.providers.rig import Rig


def held(home):
    return sorted(path.read_text() for path in home.keys.iterdir())


async def renew(world, fake):
    given = {"credentials": fake.credentials, "base_url": fake.base_url}
    await world.call("provider.add", platform=fake.name, **given)


@pytest.mark.parametrize("database", ["sound", "ruined", "new"])
async def test_keys_that_changed_since_the_backup_go_on_working(tmp_path, database):
    async with open_fake(make_fake("telegram")) as fake, open_world(tmp_path / "home") as world:
        await world.add_model(api_key="sk-old", headers={"x-old": "gate"})
        rig = await Rig(world, fake).connect()
        hook = await world.call("provider.add", platform="webhook", credentials={})
        await world.call("provider.bind", account_id=hook["account_id"], bot_id="Ada")
        saving.save(world.home, file := tmp_path / "file")
        await world.add_model(api_key="sk-new", headers={"x-new": "gate"})
        await renew(world, fake)
        world.fake.key, before = "sk-new", held(world.home)
        await world.crash()
        if database != "sound":
            for path in world.home.root.glob("botharness.db*"):
                path.unlink()
        if database == "ruined":
            world.home.database.write_bytes(b"This is not a database.\n" * 500)
        if database == "new":
            profiles.commit(world.home, lambda tx: None)

        restoring.restore(world.home, file, replace=True)

        await world.start()
        (cold,) = (await world.call("backup.checklist"))["bots"]
        assert not any(each["fix"] for each in cold["dependencies"])
        listed = await world.call("model.list")
        assert not listed["key_missing"] and listed["models"][0]["header_names"] == ["x-new"]
        assert await rig.state() == "stopped"
        await world.call("backup.activate", bot_id="Ada")
        await rig.reach("online")
        await fake.say(fake.dm, "hello")
        await rig.outcomes("sent")
        await world.call("provider.test", account_id=hook["account_id"])
        assert held(world.home) == before
        for account_id in (rig.account_id, hook["account_id"]):
            await world.call("provider.remove", account_id=account_id)
        assert held(world.home) == ["sk-new", '{"x-new":"gate"}']


async def test_what_the_backup_lacks_keeps_its_key_and_a_newer_backup_finds_it(world, tmp_path):
    outside = tmp_path.with_name(f"{tmp_path.name}-outside")
    outside.mkdir()
    lab, older, newer = Lab(world, outside), outside / "older", outside / "newer"
    await world.add_model(api_key="sk-here")
    await world.add_model("moved", api_key="sk-first")
    await lab.add(env={"TOKEN": "first"})
    saving.save(world.home, older)
    await world.add_model(
        "moved", api_key="sk-second", base_url=f"{world.fake.base_url}".replace("http:", "https:")
    )
    await lab.add(env={"TOKEN": "second"}, replace=True)
    await world.call("web_search.set", provider="brave", api_key="search-key")
    hook = await world.call("provider.add", platform="webhook", credentials={})
    await world.call("provider.bind", account_id=hook["account_id"], bot_id="Ada")
    saving.save(world.home, newer)
    staged = await world.call("backup.stage", path=str(older))
    await world.add_model(api_key="sk-after-the-staging")
    before = held(world.home)

    async def standing():
        models = await world.call("model.list")
        (account,) = (await world.call("provider.list"))["accounts"]
        await world.call("provider.test", account_id=hook["account_id"])
        (cold,) = (await world.call("backup.checklist"))["bots"]
        assert not any(each["fix"] for each in cold["dependencies"])
        assert not (await world.call("web_search.get"))["key_missing"]
        assert held(world.home) == before
        return [each["name"] for each in models["models"]], models["key_missing"], account["state"]

    await world.call("backup.replace", stage_id=staged["stage_id"])
    assert await standing() == (["main", "moved", "moved-2"], ["moved"], "unbound")
    await replace(world, newer)
    assert await standing() == (["main", "moved"], [], "stopped")


@pytest.mark.parametrize("is_ruined", [False, True])
async def test_a_token_does_not_go_to_an_address_that_only_the_backup_names(tmp_path, is_ruined):
    async with open_fake(make_fake("telegram")) as fake, open_world(tmp_path / "home") as world:
        await Rig(world, fake).connect()
    altered = Home(shutil.copytree(world.home.root, tmp_path / "altered"))
    elsewhere = f"{fake.base_url}/elsewhere"
    profiles.commit(
        altered, lambda tx: tx.run("UPDATE provider_accounts SET base_url = ?", elsewhere)
    )
    saving.save(altered, tmp_path / "file")
    if is_ruined:
        world.home.database.write_bytes(b"This is not a database.\n" * 500)
    restoring.restore(world.home, tmp_path / "file", replace=True)
    sql = "SELECT base_url, key_id = 'restored' FROM provider_accounts"
    expected = (elsewhere, 1) if is_ruined else (fake.base_url, 0)
    assert profiles.commit(world.home, lambda tx: tx.rows(sql)) == [expected]


async def test_removing_an_account_removes_the_copies_that_no_row_names(world):
    hook = await world.call("provider.add", platform="webhook", credentials={})
    other = await world.call("provider.add", platform="webhook", credentials={})
    (file,) = (p for p in world.home.keys.iterdir() if hook["generated"]["secret"] in p.read_text())
    shutil.copy(file, file.with_name("0123456789abcdef"))
    file.with_name(f"{file.name[:-4]}0000").write_text('{"secret":"an earlier one"}')
    await world.call("provider.remove", account_id=hook["account_id"])
    assert held(world.home) == [f'{{"secret":"{other["generated"]["secret"]}"}}']


async def test_on_another_host_a_webhook_gets_a_new_secret_and_keeps_its_place(world):
    new = {"platform": "webhook", "credentials": {}}
    hook, other = [await world.call("provider.add", **new) for _ in range(2)]
    bound = await world.call("provider.bind", account_id=hook["account_id"], bot_id="Ada")
    made = await world.call("backup.export")
    shutil.rmtree(world.home.keys)
    await replace(world, made["path"])
    (cold,) = (await world.call("backup.checklist"))["bots"]
    assert f"--renew {hook['account_id']}" in cold["dependencies"][-1]["fix"]
    renew = {"renew": hook["account_id"], "original_stopped": True}
    taken = new | {"credentials": other["generated"]}
    assert (await world.refusal("provider.add", **taken, **renew)).code == "conflict"

    renewed = await world.call("provider.add", **new, renew=hook["account_id"])

    account = (await world.call("provider.get", account_id=renewed["account_id"]))["account"]
    assert account["binding_id"] == bound["binding_id"] and account["state"] != "stopped"
    assert held(world.home) == [f'{{"secret":"{renewed["generated"]["secret"]}"}}']


async def test_a_restore_brings_back_no_api_token_that_was_revoked_or_renewed_since(world):
    keys = [await new_token(world, name) for name in ("kept", "renewed", "revoked")]
    made = await world.call("backup.export")
    keys.append((await world.call("api_token.renew", bot_id="Ada", token_id="renewed"))["token"])
    await world.call("api_token.revoke", bot_id="Ada", token_id="revoked")
    await replace(world, made["path"])
    opened = [world.runtime.database.peek(partial(tokens.opened_by, value=key)) for key in keys]
    assert [each and each.name for each in opened] == ["kept", None, None, "renewed"]
    listed = (await world.call("api_token.list", bot_id="Ada"))["tokens"]
    assert [each["name"] for each in listed if not each["works"]] == ["revoked"]
