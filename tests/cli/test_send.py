from tests.kit.fake_model import call, calls, http_error, in_order, say
from tests.kit.world import is_assignment, items, reply, report


async def test_wait_prints_the_replies_to_a_message_and_to_its_report(world, quick):
    def script(request):
        if is_assignment(request):
            return report("completed", "42")
        if items(request.last)[0]["from"] == "human":
            return calls(
                call("create_assignment", purpose="Count", instructions="Go"), reply("On it")
            )
        return reply("It is 42")

    world.fake.script = script
    ran = await quick.ok("send", "ada", "Count", "--wait")
    assert (ran.out, ran.err) == ("On it\nIt is 42\n", "")

    [assignment] = (await quick.ok("assignment", "list", "--json")).json["assignments"]
    shown = (await quick.ok("assignment", "show", assignment["assignment_id"])).out
    assert {"Bot Ada", "State completed", "Report 42"} <= {
        " ".join(line.split()) for line in shown.splitlines()
    }
    log = await quick.ok("assignment", "log", assignment["assignment_id"])
    assert "report_to_orchestrator" in log.out


async def test_a_message_from_stdin_with_an_id_is_stored_once(world, cli):
    words = ("send", "Ada", "-", "--id", "one", "--wait", "--json")
    first = (await cli.ok(*words, stdin="北京\nline\n".encode())).json
    assert (await cli.ok(*words, stdin="北京\nline\n".encode())).json == first
    assert [m["text"] for m in await world.timeline()] == ["北京\nline", "re: 北京\nline"]
    assert [m["text"] for m in first["replies"]] == ["re: 北京\nline"]


async def test_a_message_over_the_limit_is_refused_with_the_limit(cli):
    ran = await cli.fails("too-large", "send", "Ada", "-", stdin=b"x" * 3_000_000)
    assert "100,000" in ran.err


async def test_a_wait_that_runs_out_fails(quick, model):
    ran = await quick.fails("timed-out", "send", "Ada", "hi", "--timeout", 0.1, "--json")
    assert ran.json["error"]["progress"] == "working"


async def test_a_paused_bot_fails_the_wait_and_its_notice_goes_to_stderr(world, quick):
    world.fake.script = in_order(http_error(401))
    ran = await quick.fails("model-unavailable", "send", "Ada", "hi", "--wait")
    assert ran.out == ""
    assert ran.err.startswith("Host notice: Ada could not finish")
    assert "model update main" in ran.err.splitlines()[-1]


async def test_a_failed_turn_fails_the_wait_and_its_item_can_be_dropped(world, quick):
    world.fake.script = in_order(http_error(400))
    await quick.fails("model-rejected", "send", "Ada", "hi", "--wait")
    listed = await quick.ok("bot", "inbox", "Ada", "--state", "retryable")
    await quick.ok("bot", "repair", "Ada", listed.out.splitlines()[1].split()[0], "drop")
    assert await world.states() == ["ignored"]


async def test_a_notice_in_place_of_a_reply_fails_the_wait(world, quick):
    world.fake.script = in_order(say(""))
    ran = await quick("send", "Ada", "hi", "--wait")
    assert (ran.status, ran.out) == (1, "")
    assert "gave no answer" in ran.err


async def test_no_text_of_a_bot_is_taken_for_markup_or_escapes(world, cli):
    text = "[bold]a[/bold] [/x] :smile: \x1b[2J\x9b1m\x07\u202e end"
    world.fake.script = in_order(reply(text))
    for words in (("send", "Ada", "hi", "--wait"), ("history", "Ada"), ("bot", "log", "Ada")):
        out = (await cli.ok(*words)).out
        assert "[bold]a[/bold] [/x] :smile:" in out
        assert out.replace("\n", "").isprintable()
    as_json = await cli.ok("history", "Ada", "--json")
    assert as_json.json["messages"][-1]["text"] == text
    assert as_json.out.replace("\n", "").isprintable()


async def test_piped_chat_answers_line_by_line(cli):
    ran = await cli.ok("chat", "Ada", stdin=b"one\n\n/nope\n/etc/hosts?\n/quit\nnever\n")
    assert ran.out == "re: one\nre: /etc/hosts?\n"
    assert "/nope" in ran.err
