from playwright.sync_api import expect

from tests.browser.chatting import HOSTILE
from tests.browser.test_cards import press
from tests.browser.test_profile import open_tab


def test_a_bot_is_exported_shown_and_then_imported(site, tmp_path_factory):
    file = str(tmp_path_factory.mktemp("desk") / "ada.botharness-export")
    site.call("bot.update", bot_id="Ada", persona=HOSTILE)
    page = open_tab(site, "export")
    page.get_by_label("File on the host").fill(file)
    press(page, "Export")
    expect(page.get_by_text(f"Saved: {file}")).to_be_visible()

    page = site.open("#/settings/import")
    page.get_by_label("File on the host").fill(file)
    press(page, "Show what it holds")
    expect(page.locator("pre")).to_have_text(HOSTILE)
    page.get_by_label("Name", exact=True).fill("Grace")
    press(page, "Import")
    page.wait_for_url("**/#/channel/*")
    assert site.call("bot.get", bot_id="Grace")["persona"] == HOSTILE
