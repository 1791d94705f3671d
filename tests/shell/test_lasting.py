"""A Session keeps one sandbox while it works."""

import shlex
import sys
from pathlib import Path

import httpx2
import pytest
import trio

from actors.processes import forker
from tests.kit.world import eventually, report
from tests.processes.markers import Marker

SERVER = f"{sys.executable} -m http.server 8123"
GET = "until curl -sf http://localhost:8123/page; do sleep 0.05; done"


@pytest.fixture
def marker(project):
    return Marker(project / "marker")


async def running(ada):
    return (await ada.world.call("sandbox.list"))["sandboxes"]


async def finish(ada, worker):
    worker.request.answer(report("completed", "Done."))

    async def activity():
        return (await ada.world.call("assignment.list"))["assignments"][0]["activity"]

    await eventually(activity, "idle")


async def test_files_and_processes_last_for_one_session_only(ada, project, marker):
    (project / "page").write_text("served")
    worker = await ada.assignment(project)
    daemon = marker.command("daemon")
    await worker.output(f"touch /tmp/left ~/left; {daemon}; {SERVER} & echo $! > /tmp/pid")

    assert await worker.output(f"ls /tmp/left ~/left > /dev/null && {GET} && {GET}") == "served" * 2
    other = await ada.assignment(project)
    await other.fails_at("ls /tmp/left", "ls ~/left", "curl -s localhost:8123")
    assert not (Path.home() / "left").exists()

    await worker.output("kill $(cat /tmp/pid); while curl -s localhost:8123; do :; done")
    await marker.lives()
    worker.request.answer(report("completed", "Done."))
    await marker.dies()


async def test_the_human_opens_a_background_server_by_a_private_link(ada, project):
    (project / "page").write_text("served")
    worker = await ada.assignment(project)
    started = await worker.run(SERVER, background=True)
    assert (started["status"], await worker.output(GET)) == ("pending", "served")

    (sandbox,) = await running(ada)
    assert (sandbox["commands"], sandbox["ports"]) == ([SERVER], [8123])
    link = await ada.world.call("sandbox.open", session_id=sandbox["session_id"], port=8123)
    url = httpx2.URL(link["url"])
    async with httpx2.AsyncClient(trust_env=False) as browser:
        page = f"http://127.0.0.1:{url.port}/page"
        assert (await browser.get(page, headers={"Host": url.netloc.decode()})).text == "served"
        assert (await browser.get(page)).status_code == 403

    assert (await worker("job_stop", job_id=started["job_id"]))["status"] == "stopped"
    assert await running(ada) == []


@pytest.mark.parametrize("ending", ["sandbox.stop", "bot.pause", "workspace.revoke", "restart"])
async def test_a_kept_sandbox_outlasts_its_assignment_but_nothing_else(
    ada, project, marker, ending
):
    worker = await ada.assignment(project)
    if ending == "sandbox.stop":
        worker.begin(marker.tree(), keep=True)
        assert (await ada.decide(True))["power"] == "keep"
        await worker.result()
    else:
        await worker.run(marker.tree(), background=True)
        await ada.world.call("sandbox.keep", session_id=worker.id)
    await marker.lives()
    await finish(ada, worker)
    assert await marker.is_alive()
    assert (await running(ada))[0]["kept"]

    whose = {
        "sandbox.stop": {"session_id": worker.id},
        "bot.pause": {"bot_id": "Ada"},
        "workspace.revoke": {"grant_id": worker.grant_id},
    }
    await (ada.world.call(ending, **whose[ending]) if ending in whose else ada.world.restart())

    await marker.dies()


async def test_what_a_command_left_running_is_held_to_the_limits(ada, project, marker):
    await ada.world.call("settings.set", command_processes=16)
    worker = await ada.assignment(project)
    grows = "until [ -e go ]; do sleep 0.02; done; for n in $(seq 20); do sleep 600 & done; wait"
    await worker.output(f"{marker.command('daemon')}; ({grows}) &")
    await marker.lives()
    (project / "go").touch()
    await marker.dies()


async def test_a_command_reaches_no_folder_through_the_sandboxs_helpers(ada, project, tmp_path):
    (outside := tmp_path / "outside").write_text("decoy")
    worker = await ada.assignment(project)
    assert await worker.output(f"cat /proc/[0-9]*/root{outside} 2> /dev/null; true") == ""
    await worker.fails_at(f"mv {tmp_path} {tmp_path}-moved", f"mv {project} {project}-moved")
    assert await worker.output("pkill 'pytho[n]'; pkill -f 'pytho[n]'; echo alive") == "alive\n"


async def test_a_link_left_where_a_later_grant_goes_redirects_no_mount(ada, project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (later := tmp_path / "later/shop").mkdir(parents=True)
    (later / "file").write_text("granted")
    await ada.grant(project)
    boss = await ada.orchestrator()
    link = shlex.join(["ln", "-s", f"/oldroot{outside}", str(later.parent)])
    await boss.output(f"{link} && touch /tmp/kept")

    await ada.grant(later)

    assert await boss.output(f"cat /tmp/kept {later}/file") == "granted"
    assert list(outside.iterdir()) == []


async def test_a_later_command_starts_no_interpreter_and_a_lost_forker_is_replaced(
    ada, monkeypatch
):
    async def open_process(argv, **options):
        started.append(await really(argv, **options))
        return started[-1]

    started, really = [], trio.lowlevel.open_process
    monkeypatch.setattr(trio.lowlevel, "open_process", open_process)
    worker = await ada.assignment()
    await worker.run("true")
    (its_forker,) = [each for each in started if forker.__file__ in each.args]
    started.clear()
    ran = await worker.run("echo '你 好'; grep -c ^root: /etc/passwd; echo >> /etc/passwd")
    assert ran["output"].startswith("你 好\n1\n") and "Read-only file system" in ran["output"]
    assert started == []

    its_forker.kill()
    await its_forker.wait()
    assert (await worker.run("true"))["code"] == "sandbox-failed"
    assert (await worker.run("true"))["exit_status"] == 0
