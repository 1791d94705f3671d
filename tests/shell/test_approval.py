import os

import pytest

from tests.shell.bots import Ada


@pytest.fixture
def fake_bubblewrap(tmp_path, monkeypatch):
    """Puts one first on the path that only complains."""

    def install(complaint, folder=tmp_path / "bin"):
        folder.mkdir(exist_ok=True)
        (folder / "bwrap").write_text(f"#!/bin/sh\necho '{complaint}' >&2\nexit 1\n")
        (folder / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    return install


async def test_with_no_sandbox_every_command_asks(world, project, fake_bubblewrap):
    fake_bubblewrap("bwrap: No permissions to create new namespace")
    ada = Ada(world)
    worker = await ada.assignment(project)

    worker.begin("touch denied")
    await ada.decide(False)
    assert (await worker.result())["code"] == "denied"
    worker.begin("touch allowed")
    asked = await ada.decide(True)

    assert await worker.result() == {"exit_status": 0, "output": ""}
    assert (asked["power"], asked["input"]) == ("unsandboxed", "touch allowed")
    assert str(project) in asked["title"]
    assert [each.name for each in project.iterdir()] == ["allowed"]


async def test_the_first_command_finds_the_sandbox_by_itself(ada):
    await ada.world.restart()
    assert await (await ada.orchestrator()).output("echo hi") == "hi\n"


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="Only Linux looks for bubblewrap.")
@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        ("bwrap: setting up uid map: Permission denied", "user namespaces"),
        ("bwrap: Unknown option --ro-bind-fd", "Upgrade bubblewrap"),
        (None, "Install the package"),
    ],
)
async def test_the_status_says_why_there_is_no_sandbox_and_how_to_get_one(
    world, fake_bubblewrap, monkeypatch, tmp_path, complaint, advice
):
    if complaint:
        fake_bubblewrap(complaint)
    else:
        monkeypatch.setenv("PATH", str(tmp_path))

    status = await world.call("sandbox.get")

    assert not status["works"]
    assert (complaint or "not installed") in status["problem"]
    assert advice in status["fix"]


async def test_a_bubblewrap_inside_a_grant_is_never_used(ada, project, fake_bubblewrap):
    await ada.grant(project)
    fake_bubblewrap("planted", project / "bin")
    assert (await ada.world.call("sandbox.get"))["works"]


async def test_full_access_runs_unconfined_and_is_audited(world, project, tmp_path):
    await world.call("bot.set_full_access", bot_id="Ada", enabled=True, accept_risk=True)
    ada = Ada(world)
    worker = await ada.assignment(project)

    await worker.output("touch ../outside")

    assert (tmp_path / "outside").exists()
    (entry,) = await ada.audit()
    assert (entry["decided_by"], entry["input"]) == ("full-access", "touch ../outside")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"command": " "}, "invalid-arguments"),
        ({"command": "echo \0"}, "invalid-arguments"),
        ({"command": "true", "timeout_seconds": -1}, "invalid-arguments"),
        ({"command": "true", "access": "root"}, "invalid-arguments"),
        ({"command": "#" * 100_001}, "too-large"),
    ],
)
async def test_bad_input_is_refused_before_anyone_is_asked(world, arguments, code):
    await world.add_model("roomy", context_tokens=500_000)
    await world.call("bot.update", bot_id="Ada", model="roomy")
    ada = Ada(world)
    boss = await ada.orchestrator()
    assert (await boss("shell", **{"access": "network", **arguments}))["code"] == code
    assert await ada.audit() == []
