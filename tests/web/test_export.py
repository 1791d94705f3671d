from playwright.sync_api import expect

from tests.kit.site import accessibility_violations
from tests.web.chatting import HOSTILE
from tests.web.test_cards import press
from tests.web.test_profile import open_tab


def test_a_bot_is_exported_shown_and_then_imported(site, tmp_path_factory):
    file = str(tmp_path_factory.mktemp("desk") / "ada.botharness-export")
    site.call("bot.update", bot_id="Ada", persona=HOSTILE)
    page = open_tab(site, "export")
    site.call(
        "channel.send",
        channel_id=site.call("bot.pause", bot_id="Ada")["dm_channel_id"],
        message_id="m",
        text=HOSTILE,
    )
    page.get_by_label("Your conversation with it").check()
    with page.expect_download() as download:
        press(page, "Export")
    assert download.value.suggested_filename == "Ada.botharness-export"
    download.value.save_as(file)

    page = site.open("#/settings/import")
    page.get_by_label("An export on this device").set_input_files(file)
    press(page, "Show what it holds")
    expect(page.locator("pre").first).to_have_text(HOSTILE)
    page.get_by_label("Name", exact=True).fill("Grace")
    press(page, "Import")
    page.wait_for_url("**/#/channel/*")
    assert site.call("bot.get", bot_id="Grace")["persona"] == HOSTILE
    expect(page.get_by_role("article")).to_contain_text(["Imported"])
    expect(page.get_by_role("article")).to_contain_text([HOSTILE])
    assert accessibility_violations(page) == []
