import json
import os
import shlex

import pytest
import trio

from tests.kit.real_world import open_real_world
from tests.kit.world import eventually, items, reply, report
from tests.processes.markers import Marker
from tests.shell.bots import Ada


@pytest.fixture
def marker(project):
    return Marker(project / "marker")


async def in_background(ada, project, marker, command):
    """Ada runs a command, and a message moves it to the background."""
    await ada.grant(project, orchestrator_writes=True)
    boss = await ada.orchestrator()
    boss.begin(command)
    await marker.lives()
    await ada.world.send("Are you there?")
    boss.request = await ada.model.next()
    pending = json.loads(next(m for m in boss.request.messages[::-1] if m.role == "tool").text)
    assert pending["status"] == "pending"
    return boss, pending


async def test_a_message_during_a_long_command_is_answered_and_the_command_runs_to_its_end(
    ada, project, marker, monkeypatch
):
    """It outlasts the thread that started it, which Trio would retire after 10 s."""
    monkeypatch.setattr("trio._core._thread_cache.IDLE_TIMEOUT", 0)
    os.mkfifo(go := project / "go")
    command = f"{marker.command()} & cat {shlex.quote(str(go))}"
    boss, _ = await in_background(ada, project, marker, command)

    assert items(boss.request.last)[0]["text"] == "Are you there?"
    boss.request.answer(reply("Yes."))
    await eventually(ada.world.said, ["Yes."])
    assert await marker.is_alive()

    go.write_text("done\n")
    outcome = (await ada.model.next()).last.text.replace("\\", "")
    assert '"exit_status":0,"output":"donen"' in outcome


async def test_a_background_command_can_be_polled_and_stopped(ada, project, marker):
    boss, pending = await in_background(ada, project, marker, f"echo so far; {marker.tree()}")

    polled = await boss("job_poll", job_id=pending["job_id"])
    stopped = await boss("job_stop", job_id=pending["job_id"])

    assert (polled["status"], polled["so_far"]) == ("pending", "so far\n")
    assert (stopped["status"], stopped["so_far"]) == ("stopped", "so far\n")
    assert not await marker.is_alive()


async def test_a_timeout_kills_the_command_and_keeps_its_output(ada, project, marker, clock):
    worker = await ada.assignment(project)
    worker.begin(f"echo begun; {marker.tree()}", timeout_seconds=5)
    await marker.lives()

    clock.jump(5)

    result = await worker.result()
    assert (result["exit_status"], result["output"]) == (None, "begun\n")
    assert "timed out after 5 s" in result["notes"][0]
    assert not await marker.is_alive()


@pytest.mark.parametrize("role", ["orchestrator", "assignment"])
async def test_revoking_a_grant_kills_a_running_command(ada, project, marker, role):
    grant_id = await ada.grant(project, orchestrator_writes=True)
    runner = await (ada.assignment(project) if role == "assignment" else ada.orchestrator())
    runner.begin(marker.tree())
    await marker.lives()

    await ada.world.call("workspace.revoke", grant_id=grant_id)

    await marker.dies()


async def test_stopping_a_bot_kills_its_command(ada, project, marker):
    await ada.grant(project, orchestrator_writes=True)
    (await ada.orchestrator()).begin(marker.tree())
    await marker.lives()
    await ada.world.call("bot.stop", bot_id="Ada")
    await marker.dies()


async def test_stopping_an_assignment_kills_its_command(ada, project, marker):
    worker = await ada.assignment(project)
    worker.begin(marker.tree())
    await marker.lives()
    await ada.world.call("assignment.stop", assignment_id=worker.id)
    await marker.dies()


async def test_a_background_command_ends_with_its_assignment(ada, project, marker, clock):
    worker = await ada.assignment(project)
    worker.begin(marker.tree())
    await marker.lives()
    await trio.testing.wait_all_tasks_blocked()
    clock.jump(121)
    await trio.testing.wait_all_tasks_blocked()
    assert (await worker.result())["status"] == "pending"

    worker.request.answer(report("completed", "Done."))

    await marker.dies()


@pytest.mark.parametrize("ending", ["kill", "terminate"])
async def test_no_process_outlives_the_host(tmp_path, project, ending):
    confined, free = Marker(project / "confined"), Marker(project / "free")
    async with open_real_world(tmp_path / "profile") as world:
        ada = Ada(world)
        await ada.need_sandbox()
        (await ada.assignment(project)).begin(confined.tree())
        (await ada.orchestrator()).begin(free.tree(), access="unsandboxed")
        await ada.decide(True)
        await confined.lives()
        await free.lives()

        await getattr(world.endpoint, ending)()

        await confined.dies()
        await free.dies()
