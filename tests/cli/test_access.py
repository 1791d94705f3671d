import httpx2
import pytest
import trio

from tests.cli.test_overview import choice
from tests.kit.fake_model import call, http_error, in_order, say
from tests.kit.hands import Hands
from tests.kit.world import Puppet, eventually, items, reply


@pytest.fixture
def model(world):
    world.fake.script = Puppet()
    return world.fake.script


async def needs(world):
    async def count():
        return (await world.call("human_inbox.counts"))["needs_action"]

    await eventually(count, 1)


async def test_a_requested_folder_is_granted_with_the_offered_command_and_revoked(
    world, model, quick, tmp_path_factory
):
    folder = tmp_path_factory.mktemp("a project")
    hands = await Hands.of_orchestrator(world)
    assert await hands.refusal("request_workspace_grant", reason="x", path="/a\n  grant  rm")
    await hands("request_workspace_grant", reason="To fix it.", path=str(folder))
    await quick.suggested(choice(await quick.ok("inbox"), "grant"))
    assert (await quick.ok("inbox")).lines[0] == "Nothing needs your action."
    assert (await quick.ok("workspace")).lines[1].endswith(str(folder))
    (grant,) = (await world.call("workspace.list", bot_id="Ada"))["grants"]
    for purpose, where in [("There", grant["grant_id"]), ("Elsewhere", None)]:
        await hands("create_assignment", purpose=purpose, instructions="Go.", grant_id=where)
    await quick.ok("workspace", "revoke", "Ada", folder)
    for path, purposes in [(f"{folder}/../{folder.name}/", ["There"]), (folder.parent, [])]:
        listed = (await quick.ok("assignment", "list", "--folder", path, "--json")).json
        assert [each["purpose"] for each in listed["assignments"]] == purposes
    assert (await quick.ok("workspace")).lines == ["No folder is granted."]


async def test_the_inbox_shows_a_whole_command_and_allow_can_remember_it(world, model, quick):
    command = "echo " + "x" * 400 + "\n  allow  forged\necho last"
    worker = await (await Hands.of_orchestrator(world)).assignment()
    worker.request.answer(call("shell", command=command, access="network"))
    await needs(world)
    listed = await quick.ok("inbox")
    assert "x" * 400 in listed.out
    assert "> echo last" in listed.lines
    assert "forged" not in choice(listed, "allow")
    assert "echo last" in (await quick.ok("approval", "show", "1")).lines

    await quick.ok("allow", "1", "--remember", "exact")
    assert "last" in (await model.next_assignment()).last.text
    await quick.fails("conflict", "deny", "1")
    assert " allowed human " in (await quick.ok("approval", "audit")).lines[1]
    (rule,) = (await quick.ok("approval", "rules", "Ada", "--json")).json["rules"]
    await quick.ok("approval", "forget", rule["rule_id"])
    assert (await quick.ok("approval", "rules", "Ada")).lines == ["Ada has no saved rules."]


async def test_full_access_needs_consent(world, quick):
    await quick.fails("confirmation-required", "approval", "full-access", "Ada")
    assert (await quick.ok("approval", "full-access", "Ada", "--yes", "--json")).json["full_access"]
    turned_off = await quick.ok("approval", "full-access", "Ada", "--off", "--json")
    assert not turned_off.json["full_access"]


async def test_a_plan_is_copied_from_a_preset_and_changed_in_part(world, quick):
    name = (await world.call("bot.get", bot_id="Ada"))["model"]
    await quick.ok("plan", "save", "thrifty", "--orchestrator", name, "--assignment", f"{name}@low")
    assert (await quick.ok("plan", "presets")).lines[1] == f"thrifty {name} {name}@low none"
    await quick.ok("plan", "set", "Ada", "--preset", "thrifty", "--orchestrator", f"{name}@high")
    await quick.ok("plan", "remove", "thrifty")
    shown = await quick.ok("plan", "show", "Ada")
    assert shown.lines == [f"Orchestrator {name}@high", f"Assignments {name}@low", "Fallbacks none"]
    cleared = await quick.ok("plan", "set", "Ada", "--assignment", "")
    assert cleared.lines[1] == "Assignments the same"


async def test_a_fallback_and_an_outage_show_in_the_bots_state(world, quick):
    own, down = (await world.call("bot.get", bot_id="Ada"))["model"], {"main"}
    limited = http_error(429, headers={"retry-after": "600"})
    world.fake.script = lambda request: limited if request.model in down else reply("Hi.")
    await world.add_model("spare")
    assert (
        "Fallbacks spare@low"
        in (await quick.ok("plan", "set", "Ada", "--fallback", "spare@low")).lines
    )
    ran = await quick.ok("send", "Ada", "Hello", "--wait")
    assert ran.out == "Hi.\n" and "goes on with the fallback `spare`" in ran.err
    assert f"On the fallback spare: {own} has been" in (await quick.ok("bot", "show", "Ada")).out
    down.add("spare")
    await world.ask("Again")
    for words in (["bot", "show", "Ada"], ["bot", "list"], ["overview"]):
        assert "waiting on an outage until " in (await quick.ok(*words)).out.lower()
    assert "3 attempts failed" in (await quick.ok("usage")).out
    assert "Fallbacks none" in (await quick.ok("plan", "set", "Ada", "--fallback", "")).lines


async def test_usage_is_summed_by_what_is_asked_for(world, quick):
    assert (await quick.ok("usage")).out.startswith("No model was called")
    world.fake.script = lambda request: reply(items(request.last)[0]["text"])
    for text in ("one", "two"):
        await world.wait(await world.send(text))
    header, row = (await quick.ok("usage", "--by", "bot", "--by", "role")).lines
    assert header == "Bot Role Calls Input Output Cached"
    assert row.startswith("Ada orchestrator 2 ")


async def test_a_new_grant_lets_the_bot_write_and_an_old_one_keeps_its_setting(
    world, quick, tmp_path_factory
):
    folder = tmp_path_factory.mktemp("project")
    for flags, writes in [
        ([], True),
        (["--no-orchestrator-writes"], False),
        ([], False),
        (["--orchestrator-writes"], True),
    ]:
        ran = await quick.ok("workspace", "grant", "Ada", folder, *flags)
        assert ("only its Assignments" in " ".join(ran.lines)) != writes
        (grant,) = (await world.call("workspace.list"))["grants"]
        assert grant["orchestrator_writes"] == writes


async def test_a_requested_secret_is_given_with_the_offered_command(
    world, model, quick, monkeypatch, tmp_path_factory
):
    hands = await Hands.of_orchestrator(world)
    await hands("request_secret", name="TOKEN", reason="To push.", hosts=["forge.example"])
    (piped := tmp_path_factory.mktemp("piped") / "value").write_text("decoy-5c1e-token\n")
    with piped.open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        await quick.suggested(choice(await quick.ok("inbox"), "set"))
    assert (await quick.ok("secret", "list", "Ada")).lines[1].split() == ["TOKEN", "forge.example"]
    await quick.ok("secret", "delete", "Ada", "TOKEN")
    await quick.fails("not-found", "secret", "delete", "Ada", "TOKEN")
    assert (await quick.ok("sandbox")).lines == ["Nothing runs in a sandbox."]
    await quick.fails("not-found", "sandbox", "open", "ses_none", "80")


async def test_send_does_not_wait_for_a_server_and_a_prefix_is_saved_from_the_terminal(
    world, quick
):
    serve = call("shell", command="sleep 600", background=True, access="unsandboxed")
    world.fake.script = in_order(serve, say("It runs."))
    async with trio.open_nursery() as nursery:

        async def allow():
            await needs(world)
            await world.call("approval.decide", item_id="1", allow=True)

        nursery.start_soon(allow)
        assert "It runs." in (await quick.ok("send", "Ada", "Serve it", "--wait")).out

    await quick.fails("invalid-params", "allow", "1", "--prefix", "rm")
    await quick.ok("allow", "1", "--prefix", "sleep")
    assert (await quick.ok("approval", "rules", "Ada")).lines[1].endswith("sleep …")


async def test_a_bots_server_is_opened_kept_and_stopped(world, quick):
    if not (await world.call("sandbox.get"))["works"]:
        pytest.skip("needs a sandbox")
    serve = "cd /tmp; echo Served > index.html; python3 -m http.server 8123"
    ready = call("shell", command="until curl -s localhost:8123; do sleep 0.05; done")
    world.fake.script = in_order(call("shell", command=serve, background=True), ready, say("Up."))
    await quick.ok("send", "Ada", "Serve the shop", "--wait")

    session, _, port, *_ = (await quick.ok("sandbox", "list")).lines[1].split()
    link = httpx2.URL((await quick.ok("sandbox", "open", session, port)).out.strip())
    async with httpx2.AsyncClient(trust_env=False, timeout=None) as browser:
        page = await browser.get(link.copy_with(host="127.0.0.1"), headers={"Host": link.host})
    kept = await quick.ok("sandbox", "keep", session)

    assert (page.text, "It is kept" in kept.out) == ("Served\n", True)
    assert "Serve the shop" in (await quick.ok("memory", "recall", "Ada", "shops", "open")).out
    await quick.ok("sandbox", "stop", session)
    assert (await quick.ok("sandbox")).lines == ["Nothing runs in a sandbox."]
