from tests.kit.fake_model import say
from tests.kit.fake_search import serve_search
from tests.kit.world import reply

KEY = "sk-the-right-key"


def answer_anything(request):
    return reply("A real answer") if "remember" in request.tool_names else say("OK")


async def model_names(world):
    return [model["name"] for model in (await world.call("model.list"))["models"]]


async def test_run_leads_from_nothing_to_a_report_with_the_enter_key(fresh):
    async with fresh.terminal("run", "--port", 0) as terminal:
        await terminal.expect("Scripted demo (not an AI")
        await terminal.answer("Number")
        await terminal.answer("What is your bot called?")
        await terminal.answer("Chatting with Ada", "one two three")
        await terminal.answer("counted 3 words", "/quit")
        await terminal.expect("The host keeps running")
        await terminal.expect("botharness stop --home")
        await terminal.expect("/signin?code=")
        assert await terminal.exit_status() == 0
    assert "has stopped" in (await fresh.ok("stop")).out


async def test_init_lets_a_wrong_key_be_corrected_and_moves_the_demo_bot(world, cli):
    world.fake.key, world.fake.script = KEY, answer_anything
    await world.add_model("demo", api="demo")
    await world.call("bot.update", bot_id="Ada", model="demo")
    async with cli.terminal("init") as terminal:
        await terminal.answer("Number", "10")
        await terminal.answer("Server address", world.fake.base_url)
        await terminal.answer("Model name", "big")
        await terminal.answer("needs none):", "sk-the-wrong-key")
        await terminal.expect("did not accept the API key")
        await terminal.answer("Correct it and try again?")
        await terminal.answer("Server address")
        await terminal.answer("Model name [big]")
        await terminal.answer("as it is):", KEY)
        with serve_search("searxng") as service:
            await terminal.answer("Not now", "3")
            await terminal.answer("Server address", service.url)
            await terminal.expect("Bots search the web with SearXNG")
        await terminal.answer("Move Ada from the demo to main-2?")
        await terminal.answer("Chatting with Ada", "hello")
        await terminal.expect("A real answer")
    assert "sk-the" not in terminal.raw


async def test_init_offers_a_copy_of_the_key_in_the_customary_variable(world, cli):
    world.fake.key, world.fake.script = KEY, answer_anything
    cli.env["DEEPSEEK_API_KEY"] = KEY
    where = ("--preset", "deepseek", "--base-url", world.fake.base_url, "--model", "m")
    async with cli.terminal("init", *where, "--bot", "Bo") as terminal:
        await terminal.answer("Use the key in $DEEPSEEK_API_KEY?")
        await terminal.expect("send Bo Hello --wait")
    assert await world.ask("hello", to="Bo") == "done"
    assert KEY not in terminal.raw


async def test_a_scripted_init_that_fails_leaves_no_model_and_no_bot(world, cli):
    world.fake.key = KEY
    where = ("--base-url", world.fake.base_url, "--model", "m", "--bot", "Bo")
    await cli.fails("model-unavailable", "init", *where, "--api-key-stdin", stdin=b"wrong")
    assert await model_names(world) == ["main"]
    assert (await world.refusal("bot.get", bot_id="Bo")).code == "not-found"


async def test_a_scripted_init_can_be_repeated_and_calls_nothing_unasked(world, cli):
    cli.env["DEEPSEEK_API_KEY"] = KEY
    first = (await cli.ok("init", "--bot", "Bo", "--json")).json
    assert (await cli.ok("init", "--preset", "demo", "--bot", "Bo", "--json")).json == first
    assert await model_names(world) == ["main", "demo"]


async def test_a_bare_model_update_asks_for_the_key_and_the_bot_carries_on(world, cli):
    world.fake.key = KEY
    message_id = await world.send("hello")
    assert await world.wait(message_id) == "paused"
    async with cli.terminal("model", "update", "main") as terminal:
        await terminal.answer("Server address")
        await terminal.answer("Model name")
        await terminal.answer("as it is):", KEY)
        assert await terminal.exit_status() == 0
    assert await world.wait(message_id) == "done"
