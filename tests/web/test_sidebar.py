"""Members, attention, the bot's Inbox, schedules and Grants."""

import re
from datetime import UTC, datetime

import trio
from playwright.sync_api import expect

from actors.agent.call import Call
from actors.host.root import TOOLS
from actors.toolbox.tool import Tool
from harness.sessions.records import Role
from tests.kit.fake_model import call, in_order, silence
from tests.kit.site import NARROW, open_site
from tests.kit.world import reply
from tests.web.chatting import HOSTILE, row, until
from tests.web.sidebar import UNRULY, assert_sound, choose, entry, link, open_side, submit


def test_a_group_is_managed_from_its_members(site):
    site.add_bot(UNRULY)
    site.add_bot("Cy")
    crew = site.call("group.create", name="Crew", bot_ids=["Ada"])["channel_id"]
    page, side = open_side(site, "members", "Crew")
    ada = entry(side, "Ada")
    expect(ada).to_contain_text("Digest of 5, or after 30 seconds")
    choose(ada, "Change attention")
    submit(
        page, "Save", When_this_many="20", Or_after="300", While="Join its turn at the next step"
    )
    expect(ada).to_contain_text("Digest of 20, or after 5 minutes · joins a running turnSet by you")
    expect(ada.get_by_role("button")).to_be_focused()
    choose(ada, "Reset attention")
    expect(ada).not_to_contain_text("Set by")
    site.restart()
    site.call("attention.set", bot_id="Ada", channel_id="Crew", mode="silent")
    expect(ada).to_contain_text("Silent")
    choose(ada, "Mute")
    expect(ada).to_contain_text("Muted")

    site.world.fake.script = in_order(call("group_join_request", channel_id=crew), reply("Asked."))
    site.send("Join us.", "Cy", reference_channel_ids=[crew])
    entry(side, "Asks to join").get_by_role("button", name="Accept").click()
    expect(entry(side, "Digest of 5")).to_contain_text("Cy")
    choose(entry(side, "Cy"), "Remove from the group")
    submit(page, "Remove")
    expect(entry(side, "Cy")).to_have_count(0)
    site.world.fake.script = in_order(silence())
    site.call("settings.set", auto_accept_invites=False)
    side.get_by_role("button", name="Invite").click()
    submit(page, "Invite", Bot=UNRULY)
    expect(entry(side, "has not answered")).to_contain_text(UNRULY)
    assert_sound(page)
    choose(entry(side, "has not answered"), "Withdraw the invitation")
    expect(entry(side, "has not answered")).to_have_count(0)

    side.get_by_role("button", name="Your nickname").click()
    submit(page, "Save", Nickname=HOSTILE)
    side.get_by_role("button", name="Rename").click()
    submit(page, "Rename", Name="Launch")
    expect(page.get_by_role("heading", level=1)).to_have_text("Launch")
    assert site.call("channel.get", channel_id=crew)["members"][0]["name"] == HOSTILE
    side.get_by_role("button", name="Delete").click()
    submit(page, "Delete the group")
    until(site, "channel.list", lambda found: found["channels"], [], kind="group")


def test_a_bots_rules_and_triggers_are_set_in_its_dm(site):
    page, side = open_side(site, "members", viewport=NARROW)
    choose(entry(side, "Group talk"), "Change attention")
    submit(page, "Save", Mode="Mentions only")
    expect(entry(side, "Group talk")).to_contain_text("Mentions only")
    side.get_by_role("button", name="Add a trigger").click()
    submit(page, "Save", Name=UNRULY)
    expect(page.get_by_role("alert")).to_contain_text("Give the trigger a source")
    submit(page, "Save", Keywords=f"故障\n{UNRULY}", Author="You")
    expect(entry(side, "故障")).to_contain_text(f"“故障” or “{UNRULY}” · from you")
    assert_sound(page, ["light"])
    choose(entry(side, "故障"), "Remove")
    expect(side.get_by_text("A trigger wakes it")).to_be_visible()


async def launch(call: Call) -> str:
    """Has an outside effect, and never ends."""
    await trio.sleep_forever()


def test_the_inbox_is_filtered_repaired_and_leads_to_a_message(browser, tmp_path):
    tools = {**TOOLS, Role.ORCHESTRATOR: [*TOOLS[Role.ORCHESTRATOR], Tool(launch, outside=True)]}
    script = in_order(call("launch"), reply("Done."))
    with open_site(browser, tmp_path / "home", script, tools=tools) as site:
        site.call("group.create", name="Crew", bot_ids=["Ada"])
        site.call("attention.set", bot_id="Ada", channel_id="Crew", mode="silent")
        for number in range(31):
            site.send(f"Aside {number}.", "Crew")
        page, side = open_side(site, "inbox")
        site.send(UNRULY)
        until(site, "overview.get", lambda o: [b["phase"] for b in o["working"]], ["working"])
        expect(entry(side, UNRULY)).to_contain_text("Working on it")
        site.restart()
        expect(entry(side, UNRULY)).to_contain_text("Needs you")
        assert_sound(page, ["dark"])
        side.get_by_role("button", name="Show more").click()
        expect(side.get_by_role("listitem")).to_have_count(32)

        side.get_by_label("Show").select_option(label="Needs you")
        page.reload()
        expect(side.get_by_role("listitem")).to_have_count(1)
        side.get_by_role("button", name="Retry").click()
        expect(side.get_by_text("Nothing is in this state.")).to_be_visible()
        page.go_back()
        expect(entry(side, UNRULY)).to_contain_text("Done")
        entry(side, "Aside 30.").get_by_role("link").click()
        expect(row(page, "Aside 30.")).to_be_focused()


def test_schedules_and_grants_belong_to_the_picked_member(site, tmp_path):
    site.add_bot("Bo")
    crew = site.call("group.create", name="Crew", bot_ids=["Ada", "Bo"])["channel_id"]
    page, side = open_side(site, "schedules", "Crew")
    side.get_by_label("Bot", exact=True).select_option(label="Bo")
    add = side.get_by_role("button", name="Add a schedule")
    expect(page).to_have_url(re.compile("bot="))
    add.click()
    submit(page, "Add", What=UNRULY, When="By the calendar (cron)", Cron="61 * * * *")
    expect(page.get_by_role("alert")).to_contain_text("five cron fields")
    submit(page, "Add", Cron="0 9 * * 1-5", Time_zone="Europe/Berlin")
    expect(entry(side, UNRULY)).to_contain_text("Weekdays at 09:00 (Europe/Berlin)")
    entry(side, UNRULY).get_by_role("button").click()
    page.get_by_role("menuitem", name="Edit").click()
    page.get_by_role("dialog").get_by_label("Time", exact=True).fill("07:30")
    submit(page, "Save", Days="Daily")
    expect(entry(side, UNRULY)).to_contain_text("Daily at 07:30 (Europe/Berlin)")
    add.click()
    submit(page, "Add", What="Stretch.", When="At an interval", Every="2")
    expect(entry(side, "Stretch.")).to_contain_text("Every 2 hours")
    add.click()
    submit(page, "Add", What="Celebrate.", Date="2099-01-01T09:00", Time_zone="Asia/Tokyo")
    choose(entry(side, "Stretch."), "Pause")
    expect(entry(side, "Stretch.")).to_contain_text("Paused")
    expect(entry(side, "Celebrate.")).to_be_visible()
    assert_sound(page, ["light"])
    once = site.call("schedule.list", bot_id="Bo")["schedules"][1]
    assert (once["at"], once["channel_id"]) == (datetime(2099, 1, 1, tzinfo=UTC).timestamp(), crew)
    choose(entry(side, "Stretch."), "Resume")
    expect(entry(side, "Stretch.")).to_contain_text("Next:")
    choose(entry(side, "Stretch."), "Delete")
    submit(page, "Delete")
    expect(side.get_by_role("listitem")).to_have_count(2)

    link(side, "Folders").click()
    side.get_by_role("button", name="Grant a folder").click()
    submit(page, "Grant", Path=str(tmp_path / UNRULY))
    expect(page.get_by_role("alert")).to_contain_text("no folder")
    (tmp_path / UNRULY).mkdir()
    submit(page, "Grant")
    choose(entry(side, UNRULY), "Let only Assignments write")
    expect(entry(side, UNRULY)).to_contain_text("The bot reads; its Assignments also write")
    choose(entry(side, UNRULY), "Let the bot itself write")
    expect(entry(side, UNRULY)).to_contain_text("The bot and its Assignments read and write")
    assert site.call("workspace.list", bot_id="Bo")["grants"][0]["orchestrator_writes"]
    assert_sound(page, ["dark"])
    page.context.grant_permissions([])
    choose(entry(side, UNRULY), "Copy the path")
    by_hand = page.get_by_role("dialog", name="Copy this").get_by_role("textbox")
    expect(by_hand).to_have_value(str((tmp_path / UNRULY).resolve()))
    by_hand.press("Escape")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    choose(entry(side, UNRULY), "Copy the path")
    assert page.evaluate("navigator.clipboard.readText()") == str((tmp_path / UNRULY).resolve())
    choose(entry(side, UNRULY), "Revoke")
    submit(page, "Revoke")
    expect(side.get_by_text("No folder is granted.")).to_be_visible()
