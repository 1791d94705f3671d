from playwright.sync_api import expect


def test_a_message_is_purged_and_its_bot_archived_and_deleted(site):
    bot_id = site.call("bot.get", bot_id="Ada")["bot_id"]
    dm = site.call("bot.pause", bot_id="Ada")["dm_channel_id"]
    site.call("channel.send", channel_id=dm, message_id="m1", text="A secret of some length.")
    page = site.open(f"#/channel/{dm}")
    page.locator('[data-key="m1"]').hover()
    page.get_by_role("button", name="Purge").click()
    page.get_by_role("dialog").get_by_role("button", name="Purge").click()
    expect(page.locator('[data-key="m1"]')).to_contain_text("[purged]")

    page.evaluate("hash => { location.hash = hash }", f"#/bot/{bot_id}/ending")
    page.get_by_role("button", name="Archive", exact=True).click()
    expect(page.get_by_role("button", name="Unarchive")).to_be_visible()
    page.get_by_role("button", name="Delete…").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert site.call("bot.get", bot_id=bot_id)["paused"] == "deleted"
