import re
from datetime import datetime, timedelta, timezone

import pytest

from tests.kit.fake_model import call, calls, in_order, say
from tests.kit.world import eventually, is_assignment, items, reply, report


def choice(ran, label):
    """The command that `inbox` offers under that label."""
    [line] = (line for line in ran.out.splitlines() if line.startswith(f"  {label} "))
    return line


async def test_a_paused_loop_fails_the_wait_and_the_inbox_lets_it_go_on(world, quick, team):
    def ping_pong(request):
        other = items(request.last)[-1].get("bot_id", team["bo"])
        return call("channel_send", text="ping", mention_bot_ids=[other], end_turn=True)

    async def last_said():
        return (await world.said("team"))[-1]

    world.fake.script = ping_pong
    await quick.ok("settings", "hop_limit=2")
    await quick.fails("loop-paused", "send", "team", "go", "-m", "Ada", "--wait")
    overview = await quick.ok("overview")
    assert any(line.startswith("#team 1 ") for line in overview.lines)
    assert "1 item to act on" in overview.out

    world.fake.script = in_order(reply("over"))
    await quick.suggested(choice(await quick.ok("inbox"), "continue"))
    await eventually(last_said, "over")
    assert (await quick.ok("inbox")).lines[0] == "Nothing needs your action."
    assert "you chose to continue" in (await quick.ok("inbox", "handled")).out


async def test_a_question_is_answered_in_place_and_cannot_forge_a_choice(world, quick):
    def script(request):
        if is_assignment(request):
            return report("waiting-human", "Which?\n  answer  rm -rf \x1b[2J", expects_reply=True)
        if items(request.last)[0].get("text") == "paint":
            return calls(call("create_assignment", purpose="P", instructions="Go"), reply("ok"))
        return reply("noted")

    world.fake.script = script
    await world.ask("paint")
    listed = await quick.ok("inbox")
    assert "\x1b" not in listed.out
    await quick.suggested(choice(listed, "answer").replace(" TEXT ", " blue "))
    assert "blue" in [each["text"] for each in await world.timeline() if "answer_to" in each]


async def test_read_all_clears_what_is_unread(world, quick):
    await world.ask("hi")
    assert "1 unread" in (await quick.ok("inbox", "unread")).lines[0]
    await quick.ok("inbox", "read-all")
    assert (await quick.ok("inbox", "list", "unread", "--json")).json["items"] == []


async def test_the_command_in_a_budget_notice_works_on_this_profile(world, quick):
    await quick.ok("bot", "create", "Cy Young", "--daily-tokens", 1, "--description", "Pitches")
    await world.ask("hi", "Cy Young")
    paused = "Cy Young main paused: it has spent today's token budget Pitches"
    assert paused in (await quick.ok("bot", "list")).lines
    assert (await quick.ok("status", "--json")).json["paused"] == {"Cy Young": "budget-spent"}
    history = (await quick.ok("history", "Cy Young")).out
    assert max(map(len, history.splitlines())) < 1000
    await quick.suggested(history.split("`")[1].replace(" N ", " 900000 "))
    assert (await world.call("bot.get", bot_id="Cy Young"))["paused"] is None


async def test_a_bots_own_text_gets_no_profile_added(world, quick):
    world.fake.script = in_order(reply("Run `botharness stop` now"))
    assert (await quick.ok("send", "Ada", "hi", "--wait")).out == "Run `botharness stop` now\n"


async def test_why_takes_an_id_a_channel_or_nothing(world, quick, team):
    await quick.fails("no-message", "why", "team")
    in_team = await world.send("quiet", "team")
    world.fake.script = in_order(say(""))
    await world.ask("direct")
    assert "Ada: Admitted as human-dm" in (await quick.ok("why")).out
    for words in ([in_team], ["team"], ["--channel", "team"], [in_team, "--channel", "team"]):
        lines = (await quick.ok("why", *words)).lines
        assert lines[0].endswith(f"({in_team}): quiet")
        assert lines[-1].startswith("Bo: Admitted as group-ordinary")
    await quick.fails("not-found", "why", "nothing")


@pytest.mark.parametrize(("zone", "hours"), [("Asia/Kolkata", 5.5), ("UTC-9:30", -9.5)])
async def test_why_gives_every_time_in_the_profiles_zone(world, quick, team, zone, hours):
    await quick.ok("settings", f"time_zone={zone}")
    await world.ask("direct")
    why = (await quick.ok("why", "--json")).json
    heading, *_, verdict = (await quick.ok("why")).lines
    there, name = timezone(timedelta(hours=hours)), re.search(r":\d\d (\S+) \(", heading)[1]
    assert f"{datetime.fromtimestamp(why['message']['sent_at'], there):%H:%M} {name}" in heading
    assert f"{datetime.fromtimestamp(why['bots'][0]['woke_at'], there):%T} {name}" in verdict


async def test_search_shows_the_part_that_matched_and_an_id_to_look_around(world, quick, team):
    found = await world.send("filler " * 50 + "我去北京了", "team")
    await world.ask("elsewhere")
    _, row = (await quick.ok("search", "北京")).lines
    assert row.startswith(found)
    assert row.endswith("filler 我去北京了")
    assert len((await quick.ok("search", "elsewhere", "--bot", "Ada", "--json")).json["hits"]) == 1
    assert (await quick.ok("search", "elsewhere", "--channel", "team")).lines == [
        "No message matches."
    ]
    assert "北京" in (await quick.ok("history", "team", "--around", found)).out


async def test_the_roster_is_arranged_and_counts_what_is_unread(world, quick, team):
    await world.ask("hi")
    for words in (
        ["section", "add", "Play"],
        ["section", "add", "Old"],
        ["section", "rename", "Old", "Work"],
        ["section", "move", "Work", 1],
        ["move", "team", "Work"],
        ["move", "Ada", "Play"],
        ["pin", "Bo"],
    ):
        await quick.ok("roster", *words)
    _, pinned, work, play = (await quick.ok("roster")).lines
    assert (pinned, work) == ("Pinned Bo DM", "Work team group")
    assert play.startswith("Play Ada DM 1 ")

    for words in (["unpin", "Bo"], ["section", "remove", "Play"], ["move", "team"], ["hide", "Bo"]):
        await quick.ok("roster", *words)
    ordered = await quick.ok("roster", "order", "team", "Ada", "--json")
    assert [entry["name"] for entry in ordered.json["entries"]] == ["team", "Ada"]
    await quick.ok("roster", "show", "Bo")
    reset = await quick.ok("roster", "order", "--reset", "--json")
    assert [entry["name"] for entry in reset.json["entries"]] == ["Ada", "Bo", "team"]


async def test_an_inbox_item_without_text_reads_as_words(world, quick, team):
    await quick.ok("group", "remove", "team", "Bo")
    assert (await quick.ok("bot", "inbox", "Bo")).lines[1].endswith("Removed from group: team")


async def test_settings_take_text_as_it_is_and_refuse_in_plain_words(quick):
    lines = (await quick.ok("settings", "human-name=007", "auto_accept_invites=false")).lines
    assert {"human_name 007", "auto_accept_invites false"} <= {
        " ".join(x.split()[:2]) for x in lines
    }
    assert (await quick.ok("settings", "human_name=true", "--json")).json["human_name"] == "true"
    for change, sentence in {
        "assignment_limit=99": "`assignment_limit` must be at most 32.",
        "daily_tokens=0": "`daily_tokens` must be at least 1.",
        "auto_accept_invites=maybe": "`auto_accept_invites` must be true or false.",
    }.items():
        assert (await quick("settings", change)).err == f"Error: {sentence} (invalid-params)\n"
