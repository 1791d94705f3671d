"""Machines as stored things. No worker is started here."""

import subprocess
import sys

import pytest

from tests.audiences.conftest import loft, town  # noqa: F401 (fixtures)
from tests.kit.hands import Hands
from tests.kit.world import reply

NEVER = ["/no/such/program"]


def without_history(request):
    return request.system, request.body["tools"]


async def test_only_a_bot_that_has_one_is_told_of_machines(world, model):
    await world.call("machine.add", name="far", command=NEVER, purpose="Builds")
    await world.send("One.")
    before = await model.step(reply("Yes."))
    assert b"machine" not in before.raw.lower().replace(bytes(world.home.root).lower(), b"")

    await world.call("machine.grant", bot_id="Ada", name="far", folders=["/srv/app/"])
    await world.send("Two.")
    during = await model.step(reply("Yes."))
    assert '{"machine":"far","for":"Builds","folders":["/srv/app"]}' in during.system
    assert b"machine_folder" in during.raw

    await world.call("machine.revoke", bot_id="Ada", name="far")
    await world.send("Three.")
    assert without_history(await model.step(reply("Yes."))) == without_history(before)


async def test_an_assignment_names_only_what_was_granted(world, model, tmp_path):
    for name in ("far", "other"):
        await world.call("machine.add", name=name, command=NEVER)
    await world.call("machine.grant", bot_id="Ada", name="far", folders=["/srv/app"])
    await world.call("workspace.grant", bot_id="Ada", path=str(tmp_path / ".."))
    boss = await Hands.of_orchestrator(world)

    for terms, code in [
        ({"machine": "other"}, "not-found"),
        ({"machine": "far", "machine_folder": "/srv/app/../secrets"}, "not-found"),
        ({"machine": "far", "machine_folder": "ext::sh -c id"}, "not-found"),
        ({"machine": "far", "machine_folder": "https://me:pw@git.example/a"}, "invalid-params"),
        ({"machine_folder": "/srv/app"}, "invalid-params"),
        ({"machine": "far", "grant_id": "the folder"}, "invalid-params"),
    ]:
        refused = await boss.refusal("create_assignment", purpose="A", instructions="Go.", **terms)
        assert refused == code, terms
    assert (await world.call("assignment.list"))["assignments"] == []


@pytest.mark.parametrize("trusted", [False, True], ids=["guest", "member"])
async def test_no_other_audience_has_one(world, town, trusted):  # noqa: F811
    await world.call("machine.add", name="canary", command=NEVER)
    await world.call("machine.grant", bot_id="Ada", name="canary")
    await town.trust("stranger", trusted)
    hands = await town.turn("stranger")
    assert b"canary" not in hands.request.raw and b"machine_folder" not in hands.request.raw

    terms = {"purpose": "A", "instructions": "Go.", "machine": "canary"}
    assert await hands.refusal("create_assignment", **terms) == "forbidden"


async def test_work_on_a_machine_is_listed_by_its_folder_there(world, model):
    await world.call("machine.add", name="far", command=NEVER)
    await world.call("machine.grant", bot_id="Ada", name="far", folders=["/srv/app"])
    boss = await Hands.of_orchestrator(world)
    terms = {"purpose": "A", "instructions": "Go.", "machine": "far"}
    await boss("create_assignment", **terms)
    made = await boss("create_assignment", **terms, machine_folder="/srv/app")

    folders = (await world.call("assignment.folders", bot_id="Ada"))["folders"]
    assert {each["path"] for each in folders} == {"far:", "far:/srv/app"}
    (found,) = (await world.call("assignment.list", folder="far:/srv/app"))["assignments"]
    assert found["assignment_id"] == made["assignment_id"]
    located = await world.call("path.locate", place={"assignment_id": made["assignment_id"]})
    assert (located["path"], located["apps"]) == ("far:/srv/app", [])
    ending = (await world.call("bot.dependents", bot_id="Ada"))["dependents"]
    assert {"kind": "machines", "count": 1, "names": ["far"]} in ending


async def test_a_machine_is_of_one_kind_and_nothing_in_it_passes_for_an_option(world):
    await world.call("machine.add", name="far", command=NEVER)
    for params, code in [
        ({}, "invalid-params"),
        ({"command": NEVER, "ssh": {"destination": "far.example"}}, "invalid-params"),
        ({"ssh": {"destination": "-oProxyCommand=true"}}, "invalid-params"),
        ({"container": {"image": "--privileged"}}, "invalid-params"),
        ({"kubernetes": {"image": "a", "template": "spec: [1"}}, "invalid-params"),
        ({"kubernetes": {"image": "a", "template": "spec: {hostNetwork: true}"}}, "invalid-params"),
        ({"command": NEVER, "name": "Far Away"}, "invalid-params"),
        ({"command": NEVER}, "conflict"),
        ({"ssh": {"destination": "far.example"}, "replace": True}, "conflict"),
    ]:
        assert (await world.refusal("machine.add", **{"name": "far", **params})).code == code
    assert len((await world.call("machine.list"))["machines"]) == 1


@pytest.mark.slow
def test_a_host_with_no_machine_loads_none_of_their_code():
    script = """import sys, actors.host.root, actors.agent.commands, gateway.methods as methods
methods.every()
print(*(name for name in sys.modules if name.startswith("actors.machines")))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
