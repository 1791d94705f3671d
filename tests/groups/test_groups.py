import trio

from tests.kit.fake_model import call, say
from tests.kit.world import eventually, reply, results


async def test_creating_and_renaming_a_group_wakes_nobody(world, team):
    await team.tune("all", "Ada", "Bo")
    await team.do("group.rename", channel_id="Crew", name="Band")
    assert await team.members("#band") == ["Human", "Ada", "Bo"]
    assert await team.notice_codes("Band") == ["group-renamed"]
    assert world.fake.requests == []


async def test_names_that_could_mean_two_channels_need_a_hash_or_an_id(world, team):
    namesake, twin = await team.group("Ada", "Bo"), await team.group("crew")
    assert (await world.call("channel.get", channel_id="#Ada"))["channel"]["channel_id"] == namesake
    assert (await world.refusal("group.delete", channel_id="Ada")).code == "group-required"
    refused = await world.refusal("channel.get", channel_id="Crew")
    assert (refused.code, set(refused.data["choices"])) == ("ambiguous-channel", {team.crew, twin})


async def test_an_invited_bot_is_in_at_once_and_learns_so_at_its_next_turn(world, team):
    invited = await team.do("group.invite", channel_id="Crew", bot_id="Cy")
    assert (invited["state"], world.fake.requests) == ("accepted", [])
    assert await team.notice_codes() == ["member-joined"]
    again = await world.refusal("group.invite", channel_id="Crew", bot_id="Cy")
    assert again.code == "already-member"
    await team.post("Hello.", "Cy")
    assert team.news("Cy") == [{"event": "added-to-group", "channel_id": team.crew, "name": "Crew"}]


async def test_without_auto_accept_an_invitation_gives_no_access_until_accepted(world, team):
    await world.call("settings.set", auto_accept_invites=False)
    invited = await team.do("group.invite", channel_id="Crew", bot_id="Cy")
    assert await team.do("group.invite", channel_id="Crew", bot_id="Cy") == invited
    (news,) = team.news("Cy")
    assert "group_invite_respond" in world.fake.requests[-1].tool_names
    accept = call("group_invite_respond", request_id=news["request_id"], accept=True)
    assert (await team.use("Cy", "channel_read", channel_id=team.crew))["code"] == "not-found"
    assert (await team.use_all("Bo", accept))[0]["code"] == "not-found"

    decline = call("group_invite_respond", request_id=news["request_id"], accept=False)
    first, repeated, reversed_ = await team.use_all("Cy", accept, accept, decline)
    assert (first["outcome"], repeated, reversed_["code"]) == ("accepted", first, "conflict")
    assert "Cy" in await team.members()
    assert await team.notice_codes() == ["member-joined"]


async def test_a_declined_invitation_adds_no_member(world, team):
    await world.call("settings.set", auto_accept_invites=False)
    invited = await team.do("group.invite", channel_id="Crew", bot_id="Cy")
    await team.use("Cy", "group_invite_respond", request_id=invited["request_id"], accept=False)
    assert "Cy" not in await team.members()
    assert (await world.call("channel.get", channel_id="Crew"))["requests"] == []


async def test_removing_an_invited_bot_withdraws_the_invitation(world, team):
    await world.call("settings.set", auto_accept_invites=False)
    invited = await team.do("group.invite", channel_id="Crew", bot_id="Cy")
    await team.do("group.remove", channel_id="Crew", bot_id="Cy")
    late = await team.use(
        "Cy", "group_invite_respond", request_id=invited["request_id"], accept=True
    )
    assert late["code"] == "conflict"
    assert "Cy" not in await team.members()


async def test_a_mute_holds_when_the_bot_leaves_and_joins_again(team):
    await team.do("group.allow_sending", channel_id="Crew", bot_id="Ada", allowed=False)
    await team.use("Ada", "group_leave", channel_id="Crew")
    await team.do("group.invite", channel_id="Crew", bot_id="Ada")
    refused = await team.use("Ada", "channel_send", channel_id="Crew", text="Back.")
    assert refused["code"] == "read-only"


async def test_a_bot_may_ask_to_join_only_a_group_that_the_human_just_referenced(team):
    await team.post("A secret.")
    ask = call("group_join_request", channel_id=team.crew)
    assert (await team.use_all("Cy", ask))[0]["code"] == "forbidden"
    first, repeated = await team.use_all("Cy", ask, ask, reference_channel_ids=["#Crew"])
    assert (first["outcome"], repeated) == ("pending", first)
    assert team.items("Cy")[-1]["groups"] == [
        {"channel_id": team.crew, "name": "Crew", "member": False}
    ]
    assert b"A secret" not in team.requests("Cy")[-1].raw

    (item,) = await team.inbox()
    assert (item["kind"], item["bot_id"]) == ("join-request", team.ids["Cy"])
    await team.act(item, "accept")
    assert team.news("Cy")[-1]["event"] == "join-accepted"
    assert "Cy" in await team.members()


async def test_a_groups_creator_is_woken_by_a_join_request_and_decides_it(team):
    club = (await team.use("Ada", "group_create", name="Club"))["channel_id"]
    ask = call("group_join_request", channel_id=club)
    await team.use_all("Cy", ask, reference_channel_ids=[club])
    (news,) = team.news("Ada")
    decline = call("group_join_decide", request_id=news["request_id"], accept=False)
    assert (await team.use_all("Cy", decline))[0]["code"] == "not-found"
    assert (await team.use_all("Ada", decline))[0]["outcome"] == "declined"
    assert team.news("Cy")[-1]["event"] == "join-declined"
    assert (await team.members(club), await team.inbox()) == (["Human", "Ada"], [])


async def test_only_its_creator_manages_a_group_and_only_while_it_is_a_member(world, team):
    await team.use("Ada", "group_create", name="Club")
    manage = [
        call("group_invite_bot", channel_id="Club", bot_id="Cy"),
        call("group_remove_member", channel_id="Club", bot_id="Cy"),
        call("group_rename", channel_id="Club", name="Guild"),
    ]
    await team.use("Ada", "group_invite_bot", channel_id="Club", bot_id="Bo")
    assert {result["code"] for result in await team.use_all("Bo", *manage)} == {"forbidden"}
    outcomes = [result["outcome"] for result in await team.use_all("Ada", *manage)]
    assert outcomes == ["accepted", "member-removed", "renamed"]

    await team.use("Ada", "group_leave", channel_id="Guild")
    await team.do("group.invite", channel_id="Guild", bot_id="Ada")
    assert (await world.call("channel.get", channel_id="Guild"))["channel"]["owner_bot_id"] is None
    refused = await team.use("Ada", "group_rename", channel_id="Guild", name="Mine")
    assert refused["code"] == "forbidden"


async def test_a_bot_that_leaves_loses_access_and_the_others_hear_under_their_own_rule(team):
    await team.tune("all", "Bo")
    left, read, sent = await team.use_all(
        "Ada",
        call("group_leave", channel_id="Crew"),
        call("channel_read", channel_id=team.crew),
        call("channel_send", channel_id=team.crew, text="One more thing."),
    )
    assert (left["outcome"], read["code"], sent["code"]) == ("left", "not-found", "not-found")
    assert await team.notice_codes() == ["member-left"]
    assert [(i["from"], i["text"]) for i in team.items("Bo")] == [("host", "Ada left the group.")]


async def test_a_removed_bot_never_gets_what_it_had_not_read(clock, world, team):
    await team.post("Unread.")
    await team.do("group.remove", channel_id="Crew", bot_id="Ada")
    await team.wait(clock, 31)
    assert (team.requests("Ada"), team.heard("Bo")) == ([], ["Unread.", "Human removed Ada."])
    await team.post("Hello.", "Ada")
    assert [news["event"] for news in team.news("Ada")] == ["removed-from-group"]
    assert "Unread." not in team.heard("Ada")


async def test_a_reset_does_not_bring_back_messages_of_a_group_that_the_bot_has_lost(world, team):
    go = await team.occupy("Ada", call("list_assignments"))
    await world.send("For members.", "Crew", mention_bot_ids=["Ada"])
    team.plan("Ada", reply("Never sent.").paused(trio.Event()))
    go.set()
    await world.fake.wait_for_requests(2)
    await world.call("group.remove", channel_id="Crew", bot_id="Ada")
    await team.do("bot.reset", bot_id="Ada")
    assert "Think hard." in team.heard("Ada") and "For members." not in team.heard("Ada")


async def test_deleting_a_group_closes_it_for_everyone(clock, world, team):
    await team.post("Last words.")
    ask = call("group_join_request", channel_id=team.crew)
    await team.use_all("Cy", ask, reference_channel_ids=["Crew"])
    await team.do("group.delete", channel_id="Crew")
    await team.wait(clock, 31)
    assert (team.requests("Ada"), await team.inbox()) == ([], [])
    assert (await world.refusal("channel.timeline", channel_id=team.crew)).code == "not-found"
    assert (await world.call("channel.search", text="last words"))["hits"] == []
    assert (await team.use("Ada", "channel_read", text="last words"))["messages"] == []
    assert [news["event"] for news in team.news("Ada")] == ["group-deleted"]


async def test_a_read_only_member_hears_but_cannot_write(world, team):
    await team.do("group.allow_sending", channel_id="Crew", bot_id="Ada", allowed=False)
    team.plan("Ada", reply("Me too!"))
    await team.post("Listen.", mention_bot_ids=["Ada"])
    assert team.harvests("Ada")[0][0]["can_send"] is False
    assert results(team.requests("Ada")[1])[0]["code"] == "read-only"
    (listed,) = (await team.use("Bo", "channel_list", kind="group"))["channels"]
    assert list(listed["members"].values()) == ["Human", "Ada", "Bo"]

    await team.do("group.allow_sending", channel_id="Crew", bot_id="Ada", allowed=True)
    await team.use("Ada", "channel_send", channel_id="Crew", text="Thanks.")
    assert await world.said("Crew") == ["Thanks."]


async def test_two_bots_share_one_dm_that_the_human_reads_but_cannot_write(world, team):
    team.plan("Bo", reply("Pong."))
    dm = (await team.use("Ada", "bot_dm_send", bot_id="Bo", text="Ping."))["channel_id"]
    assert (await team.use("Bo", "bot_dm_send", bot_id="Ada", text="Again."))["channel_id"] == dm
    assert await world.said(dm) == ["Ping.", "Pong.", "Again."]
    assert team.items("Bo")[0]["name"] == "Ada" and "Pong." in team.heard("Ada")
    refused = await world.refusal("channel.send", channel_id=dm, message_id="x", text="Hi.")
    assert refused.code == "read-only"
    assert (await team.use("Cy", "channel_read", channel_id=dm))["code"] == "not-found"

    await world.call("bot.update", bot_id="Bo", name="Bob")
    assert (await world.call("channel.get", channel_id=dm))["channel"]["name"] == "Ada and Bob"


async def test_a_bot_cannot_write_to_itself_or_to_nobody(world, team):
    refused = await team.use_all(
        "Ada",
        call("bot_dm_send", bot_id="Ada", text="Me."),
        call("bot_dm_send", bot_id="Zed", text="Who?"),
        call("bot_dm_send", bot_id="Bo", text=" "),
    )
    assert [each["code"] for each in refused] == ["invalid-params", "not-found", "invalid-params"]
    assert (await world.call("channel.list", kind="bot-dm"))["channels"] == []


async def test_a_stop_in_a_group_ends_only_the_work_for_that_group(world, team):
    async def stop():
        return (await world.call("bot.stop", bot_id="Ada", channel_id="Crew"))["was_busy"]

    async def mention(step):
        before = len(world.fake.requests)
        team.plan("Ada", step.paused(trio.Event()))
        await world.send("And this.", "Crew", mention_bot_ids=[team.ids["Ada"]])
        await world.fake.wait_for_requests(before + 1)

    async def approvals():
        return [item["kind"] for item in await team.inbox()]

    team.plan("Ada", call("shell", command="true", access="network"))
    await world.send("Run it.")
    await eventually(approvals, ["approval"])
    assert (await stop(), await world.states()) == (False, ["observed"])

    await mention(say("Never said."))  # It joins the DM's turn, and the call goes on behind it.
    team.plan("Ada", say("I wait for your approval."))
    assert await stop()
    await eventually(world.states, ["handled", "ignored"])
    assert (await world.said(), await approvals()) == (["I wait for your approval."], ["approval"])

    await mention(say("Never said."))
    assert await stop()
    await eventually(world.states, ["handled", "ignored", "ignored"])
    assert (await world.said("Crew"), await approvals()) == ([], ["approval"])
