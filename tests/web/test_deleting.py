from playwright.sync_api import expect

from tests.kit.site import accessibility_violations
from tests.web.chatting import HOSTILE


def test_several_messages_and_a_ticked_match_are_purged_and_then_a_time(site):
    dm = site.call("bot.pause", bot_id="Ada")["dm_channel_id"]
    for number, text in enumerate([HOSTILE, "Second.", "Third."]):
        site.call("channel.send", channel_id=dm, message_id=f"m{number}", text=text)
    site.call("schedule.create", bot_id="Ada", text=HOSTILE, in_seconds=999)
    page = site.open(f"#/channel/{dm}")

    def choose():
        page.locator('[data-key="m0"]').hover()
        page.get_by_role("button", name="Purge").click()
        page.get_by_role("button", name="Choose other messages…").click()

    def purge(title):
        with page.expect_navigation():
            page.get_by_role("dialog", name=title).get_by_role("button", name="Purge").click()

    choose()
    page.get_by_label("Second.").check()
    page.get_by_role("button", name="Show what would go").click()
    page.get_by_label("Ada · Schedules").check()
    assert accessibility_violations(page) == []
    purge("Purge 2 messages?")
    expect(page.locator('[data-key="m1"]')).to_contain_text("[purged]")
    expect(page.locator('[data-key="m2"]')).to_contain_text("Third.")
    assert site.call("schedule.list", bot_id="Ada")["schedules"][0]["text"] == "[purged]"

    choose()
    page.get_by_label("Which messages").select_option("range")
    page.get_by_label("From", exact=True).fill("2001-01-01T00:00")
    page.get_by_role("button", name="Show what would go").click()
    purge("Purge 3 messages?")
    expect(page.locator('[data-key="m2"]')).to_contain_text("[purged]")


def test_a_message_is_purged_and_its_bot_archived_and_deleted(site):
    bot_id = site.call("bot.get", bot_id="Ada")["bot_id"]
    dm = site.call("bot.get", bot_id="Ada")["dm_channel_id"]
    site.call("channel.send", channel_id=dm, message_id="m1", text="A secret of some length.")
    page = site.open(f"#/channel/{dm}")
    expect(page.get_by_text("re: A secret of some length.").first).to_be_visible()
    page.locator('[data-key="m1"]').hover()
    page.locator('[data-key="m1"]').get_by_role("button", name="Purge").click()
    expect(page.get_by_label("Ada · Message")).to_be_checked()
    page.get_by_label("Ada · Message").uncheck()
    with page.expect_navigation():
        page.get_by_role("dialog").get_by_role("button", name="Purge").click()
    expect(page.locator('[data-key="m1"]')).to_contain_text("[purged]")
    expect(page.get_by_text("re: [purged]").first).to_be_visible()

    page.evaluate("hash => { location.hash = hash }", f"#/bot/{bot_id}/ending")
    page.get_by_role("button", name="Archive", exact=True).click()
    expect(page.get_by_role("button", name="Unarchive")).to_be_visible()
    site.call("group.create", name="Night shift", bot_ids=[bot_id])
    site.call("memory.status", bot_id=bot_id)
    page.get_by_role("button", name="Delete…").click()
    expect(page.get_by_role("dialog").get_by_role("definition")).to_have_text("Night shift")
    expect(page.get_by_role("dialog")).to_contain_text("PERSONA.md")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert site.call("bot.get", bot_id=bot_id)["paused"] == "deleted"
