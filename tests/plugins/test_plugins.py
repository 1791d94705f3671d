"""Plugins are installed in a folder of the test's own, and run in real processes."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from actors.plugins import directory
from harness.bots import registry as bots
from harness.plugins import registry
from tests.chat_api.apps import new_token, open_app
from tests.kit.fake_model import call, in_order, say
from tests.kit.hands import Hands
from tests.kit.world import eventually, results
from tests.plugins.packages import install, with_tool

PAGE = Path(__file__).parents[2] / "docs/programming/plugins.md"


@pytest.fixture
def site(tmp_path_factory, monkeypatch):
    monkeypatch.syspath_prepend(folder := tmp_path_factory.mktemp("site"))
    return folder


async def enable(world, name, bot="Ada"):
    return await world.call("plugin.enable", bot_id=bot, name=name)


def offered(request):
    (loader,) = (t for t in request.body["tools"] if t["function"]["name"] == "load_toolset")
    return loader["function"]["description"]


@pytest.mark.fresh_workers
async def test_the_example_of_the_docs_installs_and_works(world, model, site, tmp_path_factory):
    source = tmp_path_factory.mktemp("workdays")
    files = re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert sum(len(text.splitlines()) for _, text in files) <= 20
    for name, text in files:
        (source / name).write_text(text)
    before = (await Hands.of_orchestrator(world)).request
    offline = [
        "--no-index",
        "--no-build-isolation",
        "--no-cache-dir",
        "--disable-pip-version-check",
    ]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, source]
    subprocess.run(pip, check=True)  # noqa: ASYNC221

    ada = Hands(model, before)
    await ada("list_assignments")
    assert ada.request.body["tools"] == before.body["tools"]
    assert "plugins" not in vars(world.runtime)
    await enable(world, "workdays")
    await ada("list_assignments")
    assert "workdays (count working days)" in offered(ada.request)
    assert "count_workdays" not in ada.request.tool_names
    assert await ada("load_toolset", name="workdays") == {"loaded": "workdays"}
    assert "count_workdays" in ada.request.tool_names
    assert await ada("count_workdays", first="2027-01-01", last="2027-01-31") == 21
    assert await ada("count_workdays", first="2027-02-01", last="2027-01-31") == {
        "code": "plugin-error",
        "message": "Give the earlier date first.",
    }
    assert await ada.refusal("count_workdays", first="soon", last="2027-01-31") == (
        "invalid-arguments"
    )
    worker = await ada.assignment()
    assert await worker("count_workdays", first="2027-01-04", last="2027-01-04") == 1
    assert "workdays" not in sys.modules

    await world.call("plugin.disable", bot_id="Ada", name="workdays")
    assert await ada.refusal("count_workdays") == "unknown-tool"
    assert "count_workdays" not in ada.request.tool_names


async def test_a_tool_that_goes_wrong_fails_only_its_call(world, model, site, caplog, monkeypatch):
    source = """
        async def misbehave(caller, *, how: str) -> object:
            "Do it."
            return eval(how)
        toolset = Toolset("trouble", [misbehave], secrets=["KEY", "BOUND"])
    """
    install(site, "trouble", source)
    monkeypatch.setenv("HOSTS_OWN", "decoy-in-the-environment")
    for name, hosts in ("KEY", None), ("BOUND", ["a.test"]), ("OTHER", None):
        value = f"decoy-value-of-{name}"
        await world.call("secret.set", bot_id="Ada", name=name, value=value, hosts=hosts)
    await enable(world, "trouble")
    ada = await Hands.of_orchestrator(world)
    for how, code in {
        "{}[caller.secrets['KEY']]": "tool-failed",
        "sys.exit(3)": "tool-failed",
        "object()": "tool-failed",
        "os._exit(1)": "worker-failed",
        "'a' * 2**21": "too-large",
    }.items():
        assert await ada.refusal("misbehave", how=how) == code
    assert await ada("misbehave", how="print('noise') or list(caller.secrets)") == ["KEY"]
    assert await ada("misbehave", how="len(caller.secrets['KEY'])") == len("decoy-value-of-KEY")
    assert "decoy" not in await ada("misbehave", how="caller.secrets['KEY'] + str(os.environ)")
    assert "KeyError" in caplog.text and "decoy" not in caplog.text

    install(site, "trouble", source.replace("secrets=", "timeout_seconds=0.05, secrets="))
    await enable(world, "trouble")
    assert await ada.refusal("misbehave", how="time.sleep(600)") == "timed-out"


async def test_a_plugin_is_closed_to_guests_unless_it_opts_in(world, site):
    install(site, "closed", with_tool("for_home"))
    install(site, "public", with_tool("for_all", "open_to='guest'"))
    for name in ("closed", "public"):
        await enable(world, name)
    steps = [call("for_home"), call("load_toolset", name="closed"), call("for_all"), say("Done.")]
    world.fake.script = in_order(*steps)
    async with open_app(world, await new_token(world)) as guest:
        await guest.ask("hi")
    first, *later = world.fake.requests
    assert "public (a test)" in offered(first) and "closed" not in offered(first)
    by_name, by_loading, public = (results(each)[0] for each in later)
    assert (by_name["code"], by_loading["code"], public) == ("unknown-tool", "not-found", "guest")


async def test_a_clash_names_both_and_a_broken_plugin_says_why(world, site, monkeypatch):
    install(site, "first", with_tool("look_up"))
    await enable(world, "first")
    install(site, "twice", with_tool("one"), package="other")
    plain = "def plain(caller) -> int:\n 'No.'\ntoolset = Toolset('a', [plain])"
    cases = {
        "second": (with_tool("lookup"), "name-clash", "lookup of the plugin second", "first 1.0"),
        "shadow": (with_tool("shell"), "name-clash", "shadow 1.0", "shell of BotHarness"),
        "finder": (with_tool("use_tool"), "name-clash", "finder 1.0", "use_tool of BotHarness"),
        "bridged": (with_tool("two"), "name-clash", "bridged 1.0", "bridged of BotHarness"),
        "twice": (with_tool("three"), "name-clash", "twice 1.0", "other 1.0"),
        "raises": ("import not_there", "plugin-broken", "No module named 'not_there'"),
        "exits": ("os._exit(1)", "plugin-broken", "its process ended"),
        "plain": (plain, "plugin-broken", "plain must be an async function"),
        "loose": (with_tool("four", "open_to='all'"), "plugin-broken", "open_to"),
        "Big": (with_tool("five"), "plugin-broken", "entry point"),
    }
    for name, (source, code, *words) in cases.items():
        install(site, name, source)
        refusal = await world.refusal("plugin.enable", bot_id="Ada", name=name)
        assert refusal.code == code and all(each in str(refusal) for each in words), refusal
        assert "not_there" not in refusal.message
    assert (await world.refusal("plugin.enable", bot_id="Ada", name="none")).code == "not-found"
    install(site, "hangs", "time.sleep(600)")
    monkeypatch.setattr(directory, "LOAD_SECONDS", 0.05)
    assert "took over" in str(await world.refusal("plugin.enable", bot_id="Ada", name="hangs"))
    assert await world.ask("still there?") == "done"


async def test_a_start_takes_up_a_new_version_and_tells_of_one_that_is_gone(world, model, site):
    for name in ("changes", "goes"):
        install(site, name, with_tool(f"{name}_old"))
        await enable(world, name)
    install(site, "changes", with_tool("changes_new", "open_to='guest'"))
    shutil.rmtree(site / "goes-1.0.dist-info")
    await world.restart()

    async def notices():
        return [each["notice"]["code"] for each in await world.notices()]

    await eventually(notices, ["plugin-broken"])
    ada = await Hands.of_orchestrator(world)
    assert await ada("changes_new") == "home"
    assert await ada.refusal("goes_old") == "unknown-tool"
    (kept, _) = world.runtime.database.peek(
        lambda db: registry.of_bot(db, bots.get(db, "Ada").bot_id)
    )
    assert kept.offer.open_to == "home"
    changes, goes = (await world.call("plugin.list"))["plugins"]
    assert (changes["package"], changes["problem"]) == ("changes 1.0", None)
    assert changes["offer"]["open_to"] == "guest"
    assert ([*changes["open_to_by_bot"].values()], goes["open_to_by_bot"]) == (["home"], {})
    assert goes["bot_ids"] == changes["bot_ids"] and "is installed" in goes["problem"]
