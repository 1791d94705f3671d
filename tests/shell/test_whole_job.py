"""One piece of work from the request to the reply. Only the model is scripted."""

import os
import sys
from pathlib import Path

import pytest

from gateway.client import connect
from tests.kit.fake_model import call, calls
from tests.kit.world import eventually, items, reply, report, results
from tests.shell.bots import Runner, git, repository

PYTEST = "python -m pytest -q -p no:cacheprovider"


async def test_a_bot_gets_a_folder_has_a_test_fixed_remembers_it_and_sends_the_patch(
    world, ada, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    (project / "price.py").write_text("def with_tax(net):\n    return net\n")
    (project / "test_price.py").write_text(
        "from price import with_tax\n\n\ndef test_tax():\n    assert with_tax(100) > 100\n"
    )
    (project / ".gitignore").write_text("__pycache__\n*.patch\n")
    repository(project)
    model = world.fake.script

    async def need(kind):
        async def kinds():
            return [item["kind"] for item in (await world.call("human_inbox.list"))["items"]]

        await eventually(kinds, [kind])
        return (await world.call("human_inbox.list"))["items"][0]

    await world.send("The tests of my shop fail. Please fix that.")
    await model.step(call("request_workspace_grant", reason="To run the tests.", end_turn=True))
    request = await need("grant-request")
    grant = await world.call(
        "workspace.grant", bot_id="Ada", path=str(project), item_id=request["item_id"]
    )

    start = call("create_assignment", purpose="Fix", instructions="Go.", grant_id=grant["grant_id"])
    woken = await model.step(calls(start, reply("I am on it.")))
    assert grant["grant_id"] in items(woken.last)[0]["text"]
    assert f'"{project}"' in woken.last.text
    worker = Runner(model, await model.next_assignment())
    failing = await worker.run(PYTEST)
    assert (failing["exit_status"], "1 failed" in failing["output"]) == (1, True)
    await worker("edit_file", path="price.py", old_text="return net", new_text="return net * R")
    worker.request.answer(report("waiting-human", "Which tax rate?"))

    (ask,) = items((await model.step(reply("One question is in your Inbox."))).last)
    question = await need("assignment-question")
    await world.call("human_inbox.act", item_id=question["item_id"], action="answer", text="19%")
    answer = {"assignment_id": ask["about"]["assignment_id"], "answer_to": ask["id"], "text": "19%"}
    await model.step(calls(call("send_assignment_request", **answer), reply("Thanks.")))

    worker = Runner(model, await model.next_assignment())
    assert "19%" in worker.request.last.text
    await worker("edit_file", path="price.py", old_text="* R", new_text="* 1.19")
    assert "1 passed" in await worker.output(f"{PYTEST} && git diff > fix.patch")
    worker.request.answer(report("completed", "The test passes. The change is in fix.patch."))

    await model.step(
        calls(
            call("write_file", path="shop.md", content="The tax rate is 19%.\n"),
            call("memory_commit", message="Note the shop's tax rate"),
            call("channel_attachment_import", path=str(project / "fix.patch")),
        )
    )
    last = await model.next()
    file_id = results(last)[-1]["file_id"]
    last.answer(call("channel_send", text="Fixed.", file_ids=[file_id], end_turn=True))
    await world.settle()

    message = (await world.timeline())[-1]
    async with connect(world.home) as client:
        await client.files.download("Ada", message["message_id"], file_id, tmp_path / "got")
    assert "+    return net * 1.19\n" in (tmp_path / "got").read_text()
    memory = world.home.memory(grant["bot_id"])
    assert git(memory, "log", "-1", "--format=%an: %s") == "Ada: Note the shop's tax rate"
    assert git(memory, "show", "HEAD:shop.md") == "The tax rate is 19%."
    assert set(await world.states()) == {"handled"}
    assert (await world.call("approval.audit"))["approvals"] == []
    assert (await world.call("human_inbox.counts"))["needs_action"] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="Only there does a sandbox have the proxy.")
async def test_a_failing_test_becomes_a_pushed_branch_with_one_approval_for_each_host(
    world, ada, project, outside, monkeypatch
):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    token = "decoy-of-a-forge-token"
    outside.serve("registry.example")
    outside.serve("forge.example")
    outside.publish_wheel("rates", "TAX = 19\n")
    (remote := outside.folder / "git/shop").mkdir(parents=True)
    git(remote, "init", "--bare")
    (project / "price.py").write_text("import rates\n\nGROSS = 100\n")
    (project / "test_price.py").write_text(
        "import price\n\n\ndef test_tax():\n    assert price.GROSS == 119\n"
    )
    (project / "ca.pem").write_bytes(outside.authority.cert_pem.bytes())
    (project / ".gitignore").write_text("__pycache__\n")
    git(repository(project), "remote", "add", "origin", "https://forge.example/git/shop")
    await world.call("secret.set", bot_id="Ada", name="TOKEN", value=token, hosts=["forge.example"])
    grant_id = await ada.grant(project)
    install = (
        f"PIP_CERT=ca.pem REQUESTS_CA_BUNDLE=ca.pem {sys.base_prefix}/bin/python3 -m pip install "
        "--disable-pip-version-check -i https://registry.example/simple -t /tmp/lib rates"
    )
    test = f"PYTHONPATH=/tmp/lib {PYTEST}"

    async def fix(branch, *, is_asked):
        async def reaching_out(command):
            worker.begin(command)
            if is_asked:
                await ada.decide(True, remember="broad")
            assert (result := await worker.result())["exit_status"] == 0, result

        worker = await ada.assignment(grant_id=grant_id)
        await reaching_out(f"git switch -c {branch} main && {install}")
        assert "1 failed" in (await worker.run(test))["output"]
        await worker("edit_file", path="price.py", old_text="100", new_text="100 + rates.TAX")
        await reaching_out(
            f"{test} && git commit -am 'Add the tax' && "
            f'git -c "http.extraHeader=Authorization: $TOKEN" push -u origin {branch}'
        )
        worker.request.answer(report("completed", "Pushed."))
        await ada.model.step(reply("It is pushed."))
        await world.settle()

    await fix("tax", is_asked=True)
    await fix("tax-again", is_asked=False)

    asked = [each["power"] for each in await ada.audit() if each["decided_by"] == "human"]
    assert asked == ["open forge.example", "open registry.example"]
    for branch in ("tax", "tax-again"):
        assert git(remote, "log", "-1", "--format=%an: %s", branch) == "Ada: Add the tax"
        assert git(project, "rev-parse", f"{branch}@{{upstream}}") == git(
            remote, "rev-parse", branch
        )
    assert git(project, "status", "--porcelain") == ""
    assert outside.requests[-1][1]["Authorization"] == token
    assert all(token.encode() not in request.raw for request in world.fake.requests)
