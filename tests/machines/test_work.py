"""Assignments on a Machine. The worker is the real one, in a process of its own."""

import base64
import io
import random
import shutil
import sys
from unittest.mock import Mock, patch

import httpx2
import pytest
from PIL import Image

from actors import attachments
from actors.machines.connection import Connection
from harness.skills import carrying
from tests.kit.fake_model import call
from tests.kit.world import eventually, reply, report, until
from tests.machines.rig import SECRET, failure_of, finish
from tests.mcp.scripted import Lab, run
from tests.processes.markers import Marker
from tests.shell.bots import Runner, git, repository

pytestmark = pytest.mark.slow


async def upload(world, content):
    async def chunks():
        yield content

    file = await attachments.store(world.runtime, "local", "data.bin", chunks())
    await world.send("A file.", file_ids=[file.file_id])
    return file.file_id


async def test_the_file_tools_work_there_and_files_travel_both_ways(bench, ada, world):
    await world.add_model(images=True)
    content = random.Random(1).randbytes(700_000)
    file_id = await upload(world, content)
    boss = Runner(ada.model, await ada.model.next())
    worker = await boss.assignment(machine="bench", file_ids=[file_id], memory="write")
    boss.request.answer(reply("Started."))
    folder = bench.folder(worker)
    assert str(folder).encode() in worker.request.raw and not world.home.scratch.exists()

    await worker("write_file", path="src/a.txt", content="one\n")
    await worker("edit_file", path="src/a.txt", old_text="one", new_text="two")
    assert (folder / "src/a.txt").read_text() == "two\n"
    assert await worker("read_file", path="src/a.txt") == {"text": "two\n"}
    assert (await worker("grep", pattern="two"))["matches"] == {"src/a.txt": ["1:two"]}
    assert (await worker("read_file", path="src/b.txt"))["beside_it"] == ["a.txt"]
    assert await worker.refusal("read_file", path="../owner") == "out-of-reach"

    memory = world.home.memory((await world.call("bot.get", bot_id="Ada"))["bot_id"])
    await worker("write_file", path=f"{memory}/seen.md", content="On the host.")
    assert (memory / "seen.md").read_text() == "On the host."

    Image.new("RGB", (9, 7)).save(folder / "picture.png")
    await worker("read_file", path="picture.png")
    drawn = worker.request.raw.partition(b"base64,")[2].partition(b'"')[0]
    assert Image.open(io.BytesIO(base64.b64decode(drawn))).size == (9, 7)

    await worker("channel_attachment_save", file_id=file_id, path="in.bin")
    assert (folder / "in.bin").read_bytes() == content
    again = await worker.refusal("channel_attachment_save", file_id=file_id, path="in.bin")
    assert again == "file-exists"
    handed = await worker("hand_over_file", path="in.bin", name="out.bin")
    boss.request = await finish(ada, worker)
    await boss("channel_send", text="Here.", file_ids=[handed["file_id"]])
    assert (await world.timeline())[-1]["attachments"] == [handed]
    assert (world.home.attachments / handed["file_id"]).read_bytes() == content
    await until(lambda: not bench.running)


async def test_a_skills_scripts_run_there_without_its_hidden_files(bench, world):
    (skill := world.home.skills / "greet").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: greet\ndescription: Hi.\n---\nRun {baseDir}/go.sh")
    (skill / ".env").write_text(SECRET)
    (skill / "link").symlink_to(skill / ".env")
    (script := skill / "go.sh").touch(0o755)
    worker = await bench.assignment()

    for word in ("one", "two"):
        script.write_text(f'#!/bin/sh\necho {word}; ls -A "$(dirname "$0")"')
        page = await worker("read_skill", name="greet")
        assert page["folder"].startswith(str(bench.root))
        ran = await worker.run(page["text"].rpartition("Run ")[2])
        assert ran["output"].split() == [word, "SKILL.md", "go.sh"]

    (skill / "large").write_bytes(bytes(carrying.MOST_BYTES))
    page = await worker("read_skill", name="greet")
    assert page["folder"] == str(skill) and "did not reach your Machine" in page["note"]


async def test_doctor_tries_each_machine(bench, world):
    await world.call("machine.add", name="far", command=["botharness", "worker", "--wrong"])
    world.fake.script = lambda _: reply("ok")
    found = {each["subject"]: each for each in (await world.call("host.check"))["findings"]}
    assert found["Machine bench"]["ok"] and not found["Machine far"]["ok"]
    assert "No such option" in found["Machine far"]["detail"]
    assert "machine test far" in found["Machine far"]["fix"]


async def test_approvals_secrets_the_network_and_limits_hold_there(bench, ada, world, outside):
    port = outside.serve("api.example")
    (outside.folder / "large").write_bytes(bytes(2_000_000))
    await world.call("secret.set", bot_id="Ada", name="T", value=SECRET, hosts=["api.example"])
    await world.call("secret.set", bot_id="Ada", name="PLAIN", value="decoy-plain-value")
    await world.call("bot.set_full_access", bot_id="Ada", enabled=True, accept_risk=True)
    worker = await bench.assignment()

    worker.begin(
        'curl -sS -H "Authorization: $T" https://api.example/echo; echo " $PLAIN"; env > seen\n'
        "curl -sS https://api.example/large | wc -c; cat ../owner\n"
        f"curl -s --noproxy '' 127.0.0.1:{port} > /dev/null"
    )
    assert (await ada.decide(True))["power"] == "open api.example"
    ran = await worker.result()
    assert ran["output"].startswith("[secret] [secret]\n2000000\ncat: ../owner: No such file")
    assert "not on the public internet" in ran["notes"][0]
    assert outside.requests[0][1]["Authorization"] == SECRET
    assert SECRET not in (bench.folder(worker) / "seen").read_text()

    opened = Mock(wraps=Connection.stream)
    with patch.object(Connection, "stream", lambda *given: opened(*given)):
        late = "until [ -e go ]; do sleep 0.05; done; curl -sS https://api.example/large > got"
        await worker.run(f"({late}; touch done) &")
    assert not opened.called  # One request, until it connects.
    await worker.run("touch go; until [ -e done ]; do sleep 0.05; done")
    assert (bench.folder(worker) / "got").stat().st_size == 2_000_000

    worker.begin("cat ../owner", access="unsandboxed")
    assert "on the Machine bench, with no sandbox" in (await ada.decide(True))["title"]
    assert (await worker.result())["output"].startswith("profile_")

    await world.call("settings.set", command_processes=16)
    ran = await worker.run("seq 100000; for n in $(seq 40); do sleep 100 & done; wait")
    assert ran["exit_status"] == 137 and "limit of 16 processes" in ran["notes"][0]
    assert (await worker("read_file", path=ran["output_file"], limit=1))["text"] == "1\n"


async def test_a_lost_worker_leaves_a_doubt_and_no_process_and_nothing_runs_twice(bench, ada):
    worker = await bench.assignment()
    marker = Marker(bench.folder(worker) / "mark")
    worker.begin(f"echo ran >> runs; {marker.tree()}")
    await marker.lives()

    for each in bench.running:
        each.kill()

    lost = await worker.result()
    assert lost["code"] == "outcome-unknown" and "Machine bench" in lost["message"]
    await marker.dies()
    assert await worker("read_file", path="runs") == {"text": "ran\n"}

    for each in bench.running:
        each.kill()
    await until(lambda: not bench.running)
    shutil.rmtree(bench.root / worker.id)
    assert await worker.refusal("read_file", path="runs") == "folder-lost"

    await worker.run(f"echo begun; {marker.tree()}", background=True)
    await marker.lives()
    await ada.world.call("machine.revoke", bot_id="Ada", name="bench")
    await marker.dies()
    await until(lambda: not bench.running)
    assert (await ada.world.call("assignment.list"))["assignments"][0]["activity"] == "stopped"


async def test_a_clone_asks_for_its_host_and_a_kept_server_in_it_can_be_opened(
    bench, ada, world, outside
):
    outside.serve("git.example", 80)
    source = repository(outside.folder / "git" / "app")
    (source / "AGENTS.md").write_text("Use tabs.")
    git(source, "add", ".")
    git(source, "commit", "-m", "Guide")
    world.allow_hosts()

    told = await failure_of(ada, machine="bench", machine_folder="http://gone.example/app")
    assert "was not cloned. The name gone.example was not found." in told
    worker = await bench.assignment(machine_folder="http://git.example/git/app")

    assert b"Use tabs." in worker.request.raw
    assert (await ada.audit())[0]["power"] == "open git.example"
    await worker.run(f"echo kept > new; {sys.executable} -m http.server 8123", background=True)
    await world.call("sandbox.keep", session_id=worker.id)
    worker.request.answer(report("blocked", "Which one?"))
    boss = Runner(ada.model, await ada.model.next())

    async def ports():
        return [each["ports"] for each in (await world.call("sandbox.list"))["sandboxes"]]

    await eventually(ports, [[8123]])
    url = httpx2.URL((await world.call("sandbox.open", session_id=worker.id, port=8123))["url"])
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as browser:
        page, named = f"http://127.0.0.1:{url.port}/new", {"Host": url.netloc.decode()}
        assert (await browser.get(page, headers=named)).text == "kept\n"
    await boss("send_assignment_request", assignment_id=worker.id, text="That one.")
    worker.request = await ada.model.next_assignment()
    assert b"is gone" not in worker.request.raw
    assert await worker("read_file", path="new") == {"text": "kept\n"}

    assert await world.call("machine.remove", name="bench") == {"not_cleared": None}
    assert list(bench.root.iterdir()) == []


async def test_revoking_ends_a_sandbox_that_was_kept_after_the_work(bench, ada, world):
    worker = await bench.assignment()
    marker = Marker(bench.folder(worker) / "mark")
    await worker.run(marker.tree(), background=True)
    await world.call("sandbox.keep", session_id=worker.id)
    await finish(ada, worker)
    await until(lambda: worker.id not in world.runtime.attended)
    await marker.lives()

    await world.call("machine.revoke", bot_id="Ada", name="bench")

    await marker.dies()
    await until(lambda: not bench.running)


async def test_without_a_sandbox_there_each_command_asks_and_nothing_is_cloned_unasked(
    bench, ada, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))  # The host has found its own bubblewrap by now.
    worker = await bench.assignment(machine_folder="http://gone.example/app")
    assert b"git clone" in worker.request.raw and await ada.audit() == []

    worker.begin("echo ran > file")
    assert (await ada.decide(False))["power"] == "unsandboxed"

    assert (await worker.result())["code"] == "denied"
    assert list(bench.folder(worker).iterdir()) == []


async def test_a_granted_folder_and_the_machines_own_limit(bench, ada, world, tmp_path):
    (project := tmp_path / "pro`ject").mkdir()
    await world.call("machine.grant", bot_id="Ada", name="bench", folders=[str(project)])
    await world.call("machine.update", name="bench", limit=1)
    await world.call("settings.set", assignment_limit=1)
    boss = await ada.orchestrator()
    here = await boss.assignment()
    there = await boss.assignment(machine="bench", machine_folder=str(project))

    await there("write_file", path="a", content="there")
    assert (project / "a").read_text() == "there"
    there.begin("true", access="unsandboxed")
    assert f"in {project} on the Machine bench" in (await ada.decide(False))["title"]
    await there.result()
    more = call("create_assignment", purpose="More", instructions="Go.", machine="bench")
    assert (await boss.together(more))[0]["code"] == "assignment-capacity"

    async def notices():
        return [each["source_class"] for each in await world.inbox()].count("assignment-capacity")

    await world.call("assignment.stop", assignment_id=here.id)
    await until(lambda: here.id not in world.runtime.attended)
    assert await notices() == 0
    await world.call("machine.grant", bot_id="Ada", name="bench")  # Without the folder.
    await eventually(notices, 1)
    await world.call("machine.remove", name="bench")
    assert (project / "a").exists()


async def test_a_command_that_starts_no_worker_fails_the_assignment_in_its_own_words(ada, world):
    await world.call("machine.add", name="far", command=["sh", "-c", "echo No route. >&2"])
    await world.call("machine.grant", bot_id="Ada", name="far")
    assert "The Machine far cannot be used: No route." in await failure_of(ada, machine="far")

    await world.call("machine.add", name="far", command=["/no/such/program"], replace=True)
    assert (await world.refusal("machine.test", name="far")).code == "machine-unavailable"
    assert "could not start" in (await world.call("machine.remove", name="far"))["not_cleared"]


async def test_an_mcp_server_runs_there_confined_and_is_started_again(bench, ada, world, tmp_path):
    (folder := tmp_path / "lab").mkdir()
    lab, boss = Lab(world, folder), await ada.orchestrator()
    assert (await lab.add(machine="bench"))["offer"]["tools"]

    (own,) = await boss.together(run("answer(os.environ['HOME'])"))
    assert str(bench.root) in str(own)
    (hidden,) = await boss.together(run(f"answer(str(os.path.exists({str(world.home.root)!r})))"))
    assert "False" in str(hidden)

    boss.request.answer(run("note(method='begun'); time.sleep(100)"))
    await lab.until_noted("begun")
    for each in bench.running:
        each.kill()
    assert "lost with its worker" in (await boss.result())["message"]
    await lab.until_dead()
    assert await boss.together(run("answer(os.environ['HOME'])")) == [own]

    assert (await world.refusal("machine.remove", name="bench")).code == "conflict"
    await world.call("mcp.remove", bot_id="Ada", name="lab")
    await lab.until_dead()
    await until(lambda: not any(bench.root.iterdir()))
