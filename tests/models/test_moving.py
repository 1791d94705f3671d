"""A model's secrets follow it to another server only on the Human's word."""

import os

import pytest

from harness.portability.backup import restoring, saving
from tests.backup import profiles
from tests.kit.fake_model import open_fake_model, say
from tests.kit.world import open_world

SECRET = "sk-zqxj-vault"
WAYS = {
    "key": ({"api_key": SECRET}, {"keep_key": True}),
    "variable": ({"api_key_env": "MOVING_KEY"}, {"api_key_env": "MOVING_KEY"}),
    "header": ({"headers": {"x-gate": SECRET}}, {"keep_headers": True}),
}


@pytest.fixture
async def other(monkeypatch):
    monkeypatch.setenv("MOVING_KEY", SECRET)
    monkeypatch.setattr(os, "sync", lambda: None)
    async with open_fake_model(lambda request: say("OK")) as fake:
        yield fake


def got_secret(fake):
    return any(SECRET in str(request.headers) for request in fake.requests)


@pytest.mark.parametrize(("given", "kept"), WAYS.values(), ids=WAYS)
async def test_a_new_address_gets_the_old_secret_only_when_asked(world, other, given, kept):
    await world.add_model(**given)
    await world.add_model(base_url=f"{world.fake.base_url}/elsewhere", **kept)  # The same server.
    before = await world.call("model.list")
    move = {"name": "main", "api": "openai", "model": "m", "base_url": other.base_url, "test": True}

    refusal = await world.refusal("model.add", **move, **kept)

    assert refusal.code == "address-changed" and SECRET not in str(refusal)
    assert not other.requests and await world.call("model.list") == before
    await world.call("model.add", **move, **kept, resend_secrets=True)
    other.requests.clear()
    await world.call("model.test", name="main")
    assert got_secret(other) and len(list(world.home.keys.glob("*"))) <= 1


async def test_a_new_key_takes_no_old_header_along_and_new_secrets_need_no_word(world, other):
    await world.add_model(api_key=SECRET, headers={"x-gate": SECRET})
    move = {"base_url": other.base_url, "api_key": "new", "keep_headers": True, "test": True}

    refusal = await world.refusal("model.add", name="main", api="openai", model="m", **move)
    await world.add_model(**move, headers={"X-Gate": "new"})

    assert "x-gate" in str(refusal) and other.requests and not got_secret(other)


async def test_a_move_that_fails_its_test_keeps_the_key(world, other):
    world.fake.key, world.fake.script, other.key = SECRET, other.script, "another"
    await world.add_model(api_key=SECRET)
    move = {"base_url": other.base_url, "keep_key": True, "resend_secrets": True, "test": True}

    await world.refusal("model.add", name="main", api="openai", model="m", **move)

    await world.call("model.test", name="main")
    assert len(list(world.home.keys.iterdir())) == 1


def point_at(home, base_url):
    change = "UPDATE models SET config = json_set(config, '$.base_url', ?)"
    profiles.commit(home, lambda tx: tx.run(change, base_url))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("damage", [None, b"", b"damaged"])
async def test_a_backup_cannot_send_this_machines_secret_to_an_address_of_its_own(
    tmp_path, other, way, damage
):
    async with open_world(tmp_path / "home") as world:
        await world.add_model(**WAYS[way][0])
    point_at(world.home, other.base_url)
    saving.save(world.home, tmp_path / "file")
    point_at(world.home, world.fake.base_url)
    if damage is not None:
        world.home.database.write_bytes(damage * 1000)
    restoring.restore(world.home, tmp_path / "file", replace=True)

    async with open_world(world.home.root, empty=True) as world:
        assert (await world.refusal("model.test", name="main")).code == "model-unavailable"
        assert not other.requests
        assert other.base_url in str(await world.call("backup.checklist"))
        if damage is None and way != "variable":
            assert (await world.refusal("backup.activate", bot_id="Ada")).code == "not-ready"
        else:
            await world.call("backup.activate", bot_id="Ada")
            await world.call("model.test", name="main")


@pytest.mark.parametrize("way", WAYS)
async def test_a_restore_keeps_the_secrets_of_a_model_that_has_not_moved(tmp_path, other, way):
    async with open_world(tmp_path / "home") as world:
        await world.add_model(base_url=other.base_url, **WAYS[way][0])
    saving.save(world.home, tmp_path / "file")
    restoring.restore(world.home, tmp_path / "file", replace=True)

    async with open_world(world.home.root, empty=True) as world:
        await world.call("model.test", name="main")

    assert got_secret(other)
