"""A newcomer's first story, and all that can be set up around one."""

import pytest
from playwright.sync_api import expect

from tests.kit.fake_model import call, in_order
from tests.kit.site import NARROW, accessibility_violations, open_site
from tests.roleplay.library import files
from tests.roleplay.stories.table import commit, narrate, whole
from tests.web.chatting import HOSTILE, bodies, press, row, spills_sideways, write
from tests.web.dropping import drop


@pytest.fixture
def site(browser, tmp_path):
    with open_site(browser, tmp_path / "home", narrate, empty=True) as opened:
        yield opened


def choose(page, menu, item):
    press(page, menu)
    page.get_by_role("menuitem", name=item).click()


def create(page, shelf, name):
    page.get_by_role("link", name=shelf).click()
    page.get_by_role("link", name="New", exact=True).click()
    page.get_by_label("Name", exact=True).fill(name)


def test_a_newcomer_goes_from_no_model_to_a_story_with_a_persona_preset_and_style(site, tmp_path):
    page = site.open("#/stories")
    dialog = page.get_by_role("dialog")
    expect(page.get_by_text("No stories yet")).to_be_visible()
    drop(page, tmp_path, {"mira.json": files.encoded(files.card(first_mes="Hi, {{user}}."))})
    press(page, "Start a story")
    dialog.get_by_role("radio", name="Scripted demo").check()
    assert accessibility_violations(page) == []
    press(dialog, "Continue")
    expect(dialog).to_contain_text("Hi, User.")
    press(dialog, "Start")
    write(page, "*她笑了。*你好")
    expect(bodies(page)).to_contain_text(["Hi, User.", "她笑了。你好", "Scripted demo"])

    site.add_model()
    page.get_by_role("link", name="All stories").click()
    create(page, "Personas", "Sam")
    page.get_by_label("Who you are").fill("A smuggler.")
    press(page, "Create")
    with page.expect_file_chooser() as choosing:
        press(page, "Choose a picture")
    choosing.value.set_files({"name": "a.png", "mimeType": "image/png", "buffer": files.picture()})
    expect(page.locator("img.portrait")).not_to_have_js_property("naturalWidth", 0)
    press(page, "Remove picture")
    expect(page.locator("img.portrait")).to_have_count(0)
    page.get_by_role("link", name="Personas").click()
    create(page, "Writing styles", "Terse")
    page.get_by_label("How to write").fill("Cut every adverb.")
    press(page, "Create")
    with page.expect_download() as downloading:
        choose(page, "Export", "JSON")
    press(page, "Delete")
    dialog.get_by_label("Purge it too").check()
    press(dialog, "Delete")
    expect(page.get_by_text("No writing styles yet")).to_be_visible()
    drop(page, tmp_path, {"terse.json": downloading.value.path().read_bytes()})
    expect(page.get_by_role("list", name="Writing styles")).to_contain_text("Terse")

    preset = {
        "kind": "preset",
        "name": "Noir",
        "fields": [{"name": "", "text": "It always rains."}],
    }
    site.call("library.create", content=preset)
    page.get_by_role("link", name="Characters").click()
    press(page, "Start a story with Mira")
    dialog.get_by_text("Preset, styles and world books").click()
    dialog.get_by_label("Preset").select_option("Noir")
    press(dialog, "Add a writing style")
    press(dialog, "Start")
    expect(bodies(page)).to_have_text(["Hi, Sam."])
    page.go_back()
    press(page, "Start a story with Mira")
    press(dialog, "Start")
    write(page, "I knock")
    expect(bodies(page)).to_have_text(["Hi, Sam.", "I knock", "re: I knock"])
    for text in ("A smuggler.", "Cut every adverb.", "It always rains."):
        assert text in whole(site.world.fake.requests[-1])
    page.go_back()
    page.get_by_role("link", name="Mira").last.click()
    using = page.get_by_role("list", name="Stories that use it")
    expect(using.get_by_role("link")).to_have_count(3)


def test_state_is_managed_an_agent_writes_lore_and_a_story_is_renamed_and_restored(site):
    site.add_model()
    book_id = site.call("library.create", content={"kind": "book", "name": "Coast"})["asset_id"]
    story = site.call("story.create", profile={"resources": {"lorebooks": [book_id]}})["story"]
    page = site.open(f"#/stories/{story['story_id']}?side=settings")
    dialog, side = page.get_by_role("dialog"), page.get_by_role("complementary")
    side.get_by_text("Advanced").click()
    side.get_by_label("The model may").select_option("Also edit the library (agent)")
    press(side, "Save")
    expect(side.get_by_text("Saved", exact=True)).to_be_visible()
    site.world.fake.script = in_order(
        call("rp_state", action="create", expected_revision=0, initial_value={"hp": 10}),
        call("rp_lore_edit", book_id=book_id, fields={"content": "Fog.", "keys": ["sea", "tide"]}),
        commit("Noted."),
    )
    write(page, "Keep notes")
    expect(row(page, "Noted.")).to_contain_text("changed your library")
    expect(page.get_by_role("button", name="Regenerate")).to_have_count(0)
    site.world.fake.script = narrate
    write(page, "The tide")
    side.get_by_role("link", name="Lore").click()
    expect(side.get_by_role("list", name="Lore used")).to_contain_text("sea“tide” came up")

    side.get_by_role("link", name="State").click()
    values = side.get_by_title("Correct")
    choose(page, "More for story", "Add a value")
    dialog.get_by_label("Name").fill("hp")
    dialog.get_by_label("Value", exact=True).fill(HOSTILE)
    press(dialog, "Save")
    expect(dialog.get_by_role("alert")).to_contain_text("“hp” is there already")
    dialog.get_by_label("Name").fill("a/b")
    press(dialog, "Save")
    expect(values).to_have_count(2)
    press(side, "hp 10")
    dialog.get_by_label("Remove it instead").check()
    press(dialog, "Save")
    expect(values).to_have_text([f"a/b {HOSTILE}"])
    choose(page, "More for story", "Start over")
    press(dialog, "Start over")
    expect(values).to_have_text(["hp 10", f"a/b {HOSTILE}"])
    choose(page, "More for story", "Stop tracking")
    press(dialog, "Stop tracking")
    expect(side.get_by_text("Nothing is tracked yet")).to_be_visible()

    page.set_viewport_size(NARROW)
    choose(page, "Story menu", "Rename")
    dialog.get_by_label("Title").fill(HOSTILE)
    press(dialog, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    choose(page, "Story menu", "Delete story")
    page.get_by_role("link", name="Deleted stories").click()
    choose(page, f"More for {HOSTILE}", "Restore")
    expect(page.get_by_text("No deleted stories")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("list", name="Stories")).to_contain_text(f"{HOSTILE}4 messages")
    assert not spills_sideways(page)
