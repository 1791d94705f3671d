from playwright.sync_api import expect

from harness.backup import restoring
from tests.kit.site import accessibility_violations


def test_a_backup_is_made_and_a_restored_bot_is_activated(site, tmp_path):
    page = site.open("#/settings/backup")
    page.get_by_label("File on the host").fill("nowhere")
    page.get_by_role("button", name="Back up now").click()
    expect(page.get_by_role("alert")).to_contain_text("whole path")
    page.get_by_label("File on the host").fill(str(tmp_path / "file"))
    page.get_by_role("button", name="Back up now").click()
    expect(page.get_by_text("Saved and verified")).to_be_visible()

    site.crash()
    restoring.restore(site.world.home, tmp_path / "file", replace=True)
    site.start()
    expect(page.get_by_text("may still be running")).to_be_visible()
    assert accessibility_violations(page) == []
    page.get_by_role("button", name="Activate Ada").click()
    expect(page.get_by_text("Restored bots")).to_have_count(0)
    assert site.call("backup.checklist")["bots"] == []
