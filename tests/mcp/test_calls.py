"""What a bot gets from a server, and when a server runs."""

import base64
import io
import json
import stat

from PIL import Image

from actors.mcp.servers import IDLE_SECONDS
from tests.kit.fake_model import call, calls
from tests.kit.waiting import pass_time
from tests.kit.world import eventually, reply, results
from tests.mcp.scripted import SECRET, run


async def test_a_server_runs_only_from_a_call_until_it_is_idle(clock, world, lab, ada):
    await lab.add()
    await world.restart()
    await ada(call("load_toolset", name="mcp"))  # It is loaded already, and no error.
    assert "mcp_lab_run" in world.fake.requests[-1].tool_names
    assert len(lab.noted("start")) == len(lab.noted("end")) == 1
    await ada(calls(run("answer('a')"), run("answer('b')")))
    assert await ada(run("answer('c')")) == {"result": "c"}
    assert len(lab.noted("start")) == 2
    await world.settle()
    await pass_time(clock, IDLE_SECONDS + 1)
    await lab.until_noted("end", 2)
    await lab.until_dead()
    assert await ada(run("answer('d')")) == {"result": "d"}


async def test_slips_in_a_name_and_in_arguments_are_mended_before_the_server_sees_them(lab, ada):
    properties = {"code": {"type": "string"}, "n": {"type": "integer"}, "id": {"type": "string"}}
    await lab.add(f"tools[0]['inputSchema'].update(properties={properties}, required=['code'])")
    for name in ("mcp__lab__run", "functions.mcp_lab_run", "lab.run"):
        await ada(call(name, arguments=json.dumps({"Code": "answer()", "n": "3", "id": "N/A"})))
    received = [each["params"]["arguments"] for each in lab.noted("tools/call")]
    assert received == [{"code": "answer()", "n": 3}] * 3
    assert "code: string, n?: integer" in (await ada(call("mcp_lab_run")))["message"]
    assert (await ada(call("lab_run")))["message"].endswith("Did you mean mcp_lab_run?")


async def test_each_kind_of_content_reaches_the_model_once_and_compactly(lab, ada):
    await lab.add()
    link = {"type": "resource_link", "name": "log", "uri": "file:///log"}
    resource = {"type": "resource", "resource": {"uri": "file:///a", "text": "inside"}}
    audio = {"type": "audio", "data": "", "mimeType": "audio/wav"}
    for arguments, expected in [
        ("json.dumps({'n': 1}, indent=2), structuredContent={'n': 1}", {"result": {"n": 1}}),
        ("structuredContent={'n': 1}", {"result": {"n": 1}}),
        ("'a\\nb', structuredContent={'content': 'a\\nb'}", {"result": "a\nb"}),
        ("'Oslo: 4 C', structuredContent={'city': 'Oslo', 'c': 4}", {"result": "Oslo: 4 C"}),
        ("'Hi', structuredContent={'content': [{'type': 'text', 'text': 'Hi'}]}", {"result": "Hi"}),
        ("'Hi', structuredContent={'said': 'Hi', 'n': 7}", {"result": {"said": "Hi", "n": 7}}),
        ("'One.', structuredContent={'n': 1}", {"result": "One.", "structured": {"n": 1}}),
        ("'Did 10', structuredContent={'bad': 1}", {"result": "Did 10", "structured": {"bad": 1}}),
        ("'True', structuredContent={'result': True}", {"result": "True"}),
        ("'[Host] hi'", {"result": "[Host] hi"}),
        ("", {"result": ""}),
        (
            f"None, {link}, {resource}, {audio}",
            {"result": "log: file:///log\ninside", "not_shown": ["audio"]},
        ),
        ("'No such row.', isError=True", {"code": "mcp-error", "message": "No such row."}),
    ]:
        assert await ada(run(f"answer({arguments})")) == expected
    spilled = await ada(run("answer('x' * 5_000_000)"))
    assert spilled["characters"] > 5_000_000 > 100 * len(spilled["start"])


async def test_images_reach_the_models_that_take_them_whichever_came_before(world, lab, ada):
    await lab.add()
    Image.new("RGB", (4, 4), "red").save(file := io.BytesIO(), "PNG")
    good, damaged = (
        {"type": "image", "mimeType": "image/gif", "data": base64.b64encode(data).decode()}
        for data in (file.getvalue(), file.getvalue()[:20])
    )
    for api in ("anthropic", "openai", "openai-responses"):
        await world.add_model(api=api, images=True)
        result = await ada(run(f"answer('Look.', {good}, {damaged})"))
        assert result == {"result": "Look.", "not_shown": ["image"]}
        assert [image.mime for image in world.fake.requests[-1].last.images] == ["image/png"]
    await world.add_model(images=False)
    world.fake.images = False
    assert await ada(run(f"answer(None, {good})")) == {"result": "", "not_shown": ["image"]}


async def test_a_tool_that_a_call_switches_on_is_declared_in_the_next_request(world, lab, ada):
    await lab.add()
    await ada(run("offer('a.b'); send(method='notifications/tools/list_changed'); answer('ok')"))
    (name,) = [each for each in world.fake.requests[-1].tool_names if "a_b" in each]
    assert await ada(call(name)) == {"result": "a.b"}


async def test_a_server_can_be_made_to_ask_before_each_call(world, model, lab):
    await lab.add()
    await world.call("mcp.update", bot_id="Ada", name="lab", ask=True)

    async def open_cards():
        return len((await world.call("human_inbox.list"))["items"])

    await world.send("Go on.")
    request = await model.next()
    for allow, outcome in [(False, "denied"), (True, "ran")]:
        request.answer(run("answer('ran')"))
        await eventually(open_cards, 1)
        assert lab.noted("tools/call") == []
        card = (await world.notices())[-1]["text"]
        assert "mcp_lab_run" in card and "answer('ran')" in card
        (item,) = (await world.call("human_inbox.list"))["items"]
        await world.call("approval.decide", item_id=item["item_id"], allow=allow)
        request = await model.next()
        assert outcome in results(request)[0].values()


async def test_a_slow_call_shows_progress_in_the_background_and_can_be_stopped(world, model, lab):
    await lab.add()
    progress = "{**params['_meta'], 'progress': 1, 'total': 4, 'message': os.environ['TOKEN']}"
    await world.send("Go on.")
    await model.step(
        run(f"send(method='notifications/progress', params={progress}); send(id=9, method='ping')")
    )
    await lab.until_noted("answered")
    await world.send("Are you there?")
    request = await model.next()
    pending = json.loads(request.messages[-2].text)
    assert (pending["status"], pending["so_far"]) == ("pending", "1 of 4: [secret]")
    request.answer(call("job_stop", job_id=pending["job_id"]))
    await lab.until_noted("notifications/cancelled")


async def test_a_server_belongs_to_one_bot_and_goes_with_its_secrets(world, model, lab):
    added = await lab.add()
    file = world.home.keys / added["server_id"]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    await world.add_bot("Bob")
    await world.send("Go on.", to="Bob")
    assert "MCP servers:" not in (await model.step(run("answer('ran')"))).system
    assert results(await model.step(reply("ok")))[0]["code"] == "unknown-tool"

    await world.send("Go on.")
    await model.step(run("time.sleep(600)"))
    await lab.until_noted("tools/call")
    await world.call("mcp.remove", bot_id="Ada", name="lab")
    request = await model.next()
    assert results(request)[0]["code"] == "mcp-failed"
    assert "MCP servers:" not in request.system and not file.exists()
    await lab.until_dead()


async def test_a_server_is_replaced_only_on_request_and_by_one_that_works(world, lab, ada):
    await lab.add()
    assert (await world.refusal("mcp.add", **lab.params())).code == "conflict"
    await world.refusal("mcp.add", **lab.params("sys.exit(1)", replace=True))
    assert await ada(run("answer(str(len(os.environ['TOKEN'])))")) == {"result": str(len(SECRET))}
    newer = await lab.add(env={"TOKEN": "short"}, replace=True)
    assert await ada(run("answer(os.environ['TOKEN'])")) == {"result": "short"}
    assert [path.name for path in world.home.keys.iterdir()] == [newer["server_id"]]


async def test_a_bad_set_up_is_refused_before_anything_starts(world, lab):
    web = {"command": [], "env": None, "url": world.fake.base_url}
    for changes in [
        {"name": "a\nb"},
        {"private_words": {"<1>": SECRET}},
        {"command": []},
        {"command": [""]},
        {"url": world.fake.base_url},
        {"cwd": "relative"},
        {"env": {f"A={SECRET}": ""}},
        {"env": {"A": f"{SECRET}\0"}},
        {"headers": {"A": SECRET}},
        {"timeout_seconds": 0},
        {**web, "url": "127.0.0.1"},
        {**web, "url": "http://127.0.0.1:0/very-secret"},
        {**web, "url": world.fake.base_url.replace("//", "//me:very-secret@")},
        {**web, "headers": {"A": f"{SECRET}\r\nB: c"}},
        {**web, "headers": {"Host": "a"}},
    ]:
        refusal = await world.refusal("mcp.add", **lab.params(**changes))
        assert refusal.code == "invalid-params" and "very-" not in refusal.message
    assert (lab.noted("start"), world.fake.connections) == ([], 0)
