"""Reading, editing, restoring and syncing a bot's Memory."""

import zipfile
from pathlib import Path

import pygit2
from playwright.sync_api import expect

from tests.web.sidebar import UNRULY, assert_sound, entry, link, open_side, submit


def save(site, path, text, **more):
    head = site.call("memory.status", bot_id="Ada")["head"]
    site.call("memory.save", bot_id="Ada", path=path, text=text, head=head, **more)


def test_an_edit_survives_a_conflict_a_reload_and_a_restart(site):
    path = f"notes/{UNRULY}.md"
    save(site, path, f"# Plans\n\n{UNRULY}")
    page, side = open_side(site, "memory")
    side.get_by_text("notes", exact=True).click()
    side.get_by_role("link", name=UNRULY).click()
    expect(side.get_by_role("heading", name="Plans")).to_be_visible()
    assert_sound(page, ["dark"])
    side.get_by_role("button", name="Edit").click()
    text = side.get_by_label("Text", exact=True)
    text.fill("Mine.")
    save(site, path, "Theirs.")
    site.crash()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    site.start()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    page.reload()
    side.get_by_role("button", name="Save").click()
    expect(side.get_by_role("alert")).to_contain_text("changed while you were writing")
    expect(text).to_have_value("Mine.")
    assert site.call("memory.file", bot_id="Ada", path=path)["text"] == "Theirs."
    save(site, "other.md", "A commit of another file is no conflict.")
    text.press("Control+s")
    with page.expect_download() as download:
        side.get_by_role("button", name="Download").click()
    assert Path(download.value.path()).read_text() == "Mine."

    side.get_by_role("button", name="History of this file").click()
    expect(side.get_by_role("listitem")).to_have_count(3)
    side.get_by_role("listitem").first.get_by_role("link").click()
    expect(side.get_by_role("deletion")).to_have_text("Theirs.")
    expect(side.get_by_role("insertion")).to_have_text("Mine.")
    assert_sound(page)

    link(side, "Files").click()
    side.get_by_role("button", name="New file").click()
    side.get_by_role("textbox", name="Path").fill("other.md")
    side.get_by_role("button", name="Save").click()
    expect(side.get_by_role("alert")).to_contain_text("has that path already")
    side.get_by_role("textbox", name="Path").fill("new.md")
    side.get_by_role("button", name="Save").click()
    expect(side.get_by_text("This file is empty.")).to_be_visible()


def test_changes_are_committed_synced_and_restored(site, tmp_path):
    folder = Path(site.call("memory.status", bot_id="Ada")["folder"])
    page, side = open_side(site, "memory&view=changes")
    expect(side.get_by_text("Everything is committed.")).to_be_visible()
    (folder / "a.bin").write_bytes(b"\0\xff")
    (folder / "a.log").write_text("x" * 1_000_001)
    (folder / "b.md").write_text(UNRULY)
    page.evaluate("dispatchEvent(new Event('focus'))")
    changed = side.get_by_role("group").filter(has_text="b.md")
    expect(changed.get_by_role("insertion")).to_have_text(UNRULY)
    side.get_by_label("Summary").fill(UNRULY)
    side.get_by_role("button", name="Commit all").click()
    expect(side.get_by_text("Everything is committed.")).to_be_visible()
    link(side, "Files").click()
    with page.expect_download() as download:
        side.get_by_role("button", name="Download all").click()
    assert download.value.suggested_filename == "Ada memory.zip"
    assert zipfile.ZipFile(download.value.path()).read("a.bin") == b"\0\xff"

    remote = pygit2.init_repository(tmp_path / "remote.git", bare=True)
    link(side, "Sync").click()
    side.get_by_role("button", name="Set a remote").click()
    submit(page, "Save", Git_URL="no such thing")
    expect(page.get_by_role("alert")).to_contain_text("Give a Git URL")
    submit(page, "Save", Git_URL=str(tmp_path / "remote.git"))
    expect(side.get_by_role("button", name="Sync now")).to_be_visible()
    (folder / ".git/botharness/cloned-from").write_text(str(tmp_path / "remote.git"))
    page.reload()
    expect(side.get_by_text("does not sync by itself")).to_be_visible()
    side.get_by_role("button", name="Sync now").click()
    page.get_by_role("dialog").get_by_role("button", name="Sync", exact=True).click()
    expect(side.get_by_text("sent its commits")).to_be_visible()
    assert [remote.branches[name].peel().message.strip() for name in remote.branches] == [UNRULY]

    link(side, "Checkpoints").click()
    entry(side, "Checkpoint 1 ").get_by_role("link").click()
    expect(changed).to_be_visible()
    side.get_by_role("button", name="Restore").click()
    submit(page, "Restore")
    expect(entry(side, "Before a restore")).to_be_visible()
    assert not (folder / "b.md").exists()
    link(side, "History").click()
    expect(entry(side, UNRULY)).to_contain_text("before-restore")
    expect(side.locator(".graph circle")).to_have_count(2)
    assert_sound(page, ["light"])
    side.get_by_label("Branch").select_option(label="main · current")
    expect(side.get_by_role("listitem")).to_have_count(1)
    side.get_by_label("Branch").select_option(index=0)
    entry(side, UNRULY).get_by_role("link").click()
    side.get_by_role("button", name="Restore").click()
    submit(page, "Restore")
    expect(entry(side, "Restore the files of")).to_be_visible()
    assert (folder / "b.md").read_text() == UNRULY

    (folder / ".git/index").write_text("garbage")
    page.reload()
    side.get_by_role("button", name="Start a new history…").click()
    assert str(folder) not in side.inner_text()
    submit(page, "Start a new history")
    expect(entry(side, "Keep the files as they were")).to_be_visible()
    assert (folder / "b.md").read_text() == UNRULY
