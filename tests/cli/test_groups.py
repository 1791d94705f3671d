import trio

from gateway.cli.chat.pointers import Picker
from harness.messaging.records import Links
from tests.kit.fake_model import call, in_order, say
from tests.kit.world import eventually, reply


async def test_a_group_is_created_staffed_renamed_and_deleted(world, quick):
    await world.add_bot("[b]Bo")
    await quick.ok("group", "create", "Ada", "Ada")
    assert (await quick.ok("group", "invite", "Ada", "[b]bo")).out == "[b]Bo joined #Ada.\n"
    await quick.ok("group", "rename", "Ada", "team")
    await quick.ok("group", "mute", "team", "Ada")
    await quick.ok("group", "nickname", "team", "Boss")
    assert "allows 200" in (await quick.ok("group", "limit", "team", "200")).out
    shown = await quick.ok("group", "show", "team")
    assert {"You are Boss", "Bot Ada (muted)", "Bot [b]Bo"} <= set(shown.lines)

    await world.send("Hello.", "team")
    assert "You 1 1" in (await quick.ok("group", "stats", "team")).lines
    await quick.ok("group", "unmute", "team", "Ada")
    await quick.ok("group", "remove", "team", "[b]Bo")
    members = (await quick.ok("group", "show", "team", "--json")).json["members"]
    assert [(each["name"], each["can_send"]) for each in members] == [("Boss", True), ("Ada", True)]

    await quick.fails("confirmation-required", "group", "delete", "team")
    assert (await quick.ok("group", "list")).lines[1].startswith("team grp_")
    await quick.ok("group", "delete", "team", "--yes")
    assert (await quick.ok("group", "list", "--json")).json == {"channels": []}


async def test_enter_alone_does_not_delete_a_group(world, cli, team):
    async with cli.terminal("group", "delete", "team") as terminal:
        await terminal.answer("Delete it?")
        assert await terminal.exit_status() == 1
    assert (await world.call("channel.get", channel_id="team"))["channel"]["name"] == "team"


async def test_a_name_in_the_text_wakes_nobody_and_the_wait_says_so(world, quick, team):
    await quick.ok("attention", "set", "Bo", "team", "mentions")
    ran = await quick.ok("send", "team", "@Ada hello", "--wait")
    assert ran.err.startswith("Nobody was woken. Ada will get it in a digest by ")
    assert "It takes a mention to wake Bo" in ran.err
    assert (ran.out, world.fake.requests) == ("", [])


async def test_a_mention_and_a_reference_go_by_id_and_show_in_history(world, quick, team):
    ran = await quick.ok("send", "team", "a\nAda: b", "-m", "bo", "--ref", "team", "--wait")
    assert ran.out == "Bo: re: a\n  Ada: b\n"
    sent = (await world.timeline("team"))[0]
    assert sent["mention_bot_ids"] == [team["bo"]]
    assert sent["reference_channel_ids"] == [team["channel_id"]]
    lines = (await quick.ok("history", "team")).lines
    assert lines[0].endswith(f"{sent['message_id']} @Bo and #team")
    assert lines[3] == "↳ handled by Bo · delivered to Ada"


async def test_all_bots_are_previewed_and_a_paused_one_does_not_cut_the_wait_short(
    world, quick, team
):
    world.fake.script = in_order(reply("here").paced(0.03))
    await quick.ok("bot", "pause", "Bo")
    ran = await quick.fails("paused-by-human", "send", "team", "hi", "--all-bots", "--wait")
    assert ran.err.startswith("This mentions 2 bots: Ada and Bo (paused).\n")
    assert ran.out == "Ada: here\n"


async def test_a_paused_bot_that_only_overhears_does_not_fail_the_wait(quick, team):
    await quick.ok("attention", "set", "Bo", "team", "digest", "--count", 1)
    await quick.ok("bot", "pause", "Bo")
    assert (await quick.ok("send", "team", "hi", "-m", "Ada", "--wait")).out == "Ada: re: hi\n"


async def test_the_dm_of_two_bots_can_be_read_by_name_but_not_written_in(world, quick, team):
    dm = call("bot_dm_send", bot_id=team["bo"], text="psst", end_turn=True)
    world.fake.script = in_order(dm, say(""))
    await world.ask("tell Bo")
    assert not any("Ada and Bo" in line for line in (await quick.ok("roster")).lines)
    assert "Ada and Bo bot DM, hidden" in (await quick.ok("roster", "--all")).lines[1]
    assert (await quick.ok("history", "Ada and Bo")).lines[1] == "psst"
    await quick.fails("read-only", "send", "Ada and Bo", "hi")


async def test_only_what_a_person_was_shown_is_marked_read(world, quick, team):
    async def unread():
        detail = await world.call("channel.get", channel_id="team")
        return detail["revision"] - detail["read_revision"]

    await world.wait(await world.send("hi", "team", mention_all_bots=True), "team")
    await quick.ok("history", "team", "--json")
    assert "1 unread message came before" in (await quick.ok("history", "team", "-n", 1)).err
    assert await unread() == 2
    assert (await quick.ok("read", "team")).out.count("re: hi") == 2
    assert await unread() == 0

    await world.wait(await world.send("again", "team", mention_all_bots=True), "team")
    await quick.ok("history", "team")
    assert await unread() == 0


async def test_a_group_chat_picks_mentions_and_shows_each_bots_draft(world, cli, model, team):
    async def read_revision():
        return (await world.call("channel.get", channel_id="team"))["read_revision"]

    async with cli.terminal("chat", "team") as terminal:
        await terminal.answer("Chatting in #team with Ada and Bo", "typed @Ada")
        await terminal.expect("Nobody was woken")
        await terminal.type("/mention ada\rpicked @b\t\r")
        finish = trio.Event()
        for text in ("first draft", "second draft"):
            answer = call("channel_send", channel_id=team["channel_id"], text=f"{text}, done")
            await model.step(answer.in_fragments(1).paused(finish, text))
        await terminal.expect_live("Ada writing…", "Bo writing…")
        finish.set()
        await eventually(read_revision, 4)
    typed, picked, *_ = await world.timeline("team")
    assert "mention_bot_ids" not in typed
    assert (picked["text"], len(picked["mention_bot_ids"])) == ("picked @Bo", 2)


async def test_a_piped_chat_mentions_with_a_command_for_one_message(cli, team):
    ran = await cli.ok("chat", "team", stdin=b"/mention Bo\none\ntwo\n")
    assert ran.out == "Bo: re: one\n"
    assert "Nobody was woken" in ran.err


def test_a_pick_lasts_only_while_its_label_is_in_the_line():
    picker = Picker()
    picker.offers = {"@Alan": Links(mention_bot_ids=("2",)), "@Al": Links(mention_bot_ids=("1",))}
    assert picker.candidates("你好@al") == ("@al", ["@Al", "@Alan"])
    assert picker.candidates("me@al") == ("", [])
    picker.pick("@Al")
    assert picker.links("@Al, hi").mention_bot_ids == ("1",)
    assert picker.links("@Alan, hi") == Links()
    assert picker.links("@Al, hi") == Links()
