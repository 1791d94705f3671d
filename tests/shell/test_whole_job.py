"""One piece of work from the request to the reply. Only the model is scripted."""

import os
import sys
from pathlib import Path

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
