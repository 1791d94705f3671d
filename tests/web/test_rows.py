"""A row whose data changes keeps what the reader was doing in it."""

from playwright.sync_api import expect

from tests.kit import fake_model
from tests.kit.world import Puppet
from tests.roleplay.stories.table import narrate
from tests.web.chatting import bodies, log, press, row, say, view_of, write

SELECTED = "box => box.value.slice(box.selectionStart, box.selectionEnd)"


def go(page, view):
    page.evaluate("hash => { location.hash = hash }", view)


def test_a_pending_button_its_outcome_and_an_open_menu_outlast_changes(site):
    model = site.world.fake.script = Puppet()
    page = site.open("#/settings/models")
    test, options = (
        page.get_by_role("button", name=f"{it} main") for it in ("Test", "Options for")
    )
    test.click()
    options.click()
    site.add_bot("Grace")
    expect(page.get_by_text("Used by Ada, Grace")).to_be_visible()
    expect(test).to_have_attribute("aria-busy", "true")
    expect(page.get_by_role("menuitem", name="Edit")).to_be_focused()
    page.keyboard.press("Escape")
    expect(options).to_be_focused()

    for _ in range(2):
        site.run(model.step, fake_model.say("OK"))
    expect(test).not_to_have_attribute("aria-busy", "true")
    site.call("bot.update", bot_id="Grace", name="Hopper")
    expect(page.get_by_text("Used by Ada, Hopper")).to_be_visible()
    expect(page.get_by_text("It answered in")).to_be_visible()
    # The row acts on its new data.
    options.click()
    page.get_by_role("menuitem", name="Remove").click()
    expect(page.get_by_text("This model is used by Ada, Hopper")).to_be_visible()
    test.click()
    site.run(model.step, fake_model.http_error(401))
    expect(page.get_by_text("The server turned this down")).to_be_visible()


def test_a_scrolled_block_open_details_and_typed_words_outlast_changes(site):
    site.call("bot.pause", bot_id="Ada")
    site.send("Show me")
    say(site, [f"```\n{'wide ' * 200}\n```"])
    page = site.open(view_of(site))
    block = log(page).locator("pre")
    block.evaluate("block => block.scrollTo(300, 0)")
    block.focus()
    site.call("bot.update", bot_id="Ada", name="Lovelace")
    expect(log(page).get_by_role("article").filter(has_text="wide")).to_contain_text("Lovelace")
    expect(block).to_be_focused()
    expect(block).to_have_js_property("scrollLeft", 300)

    press(row(page, "Show me"), "Why?")
    why = page.get_by_role("dialog")
    why.get_by_text("Details").click()
    site.call("bot.resume", bot_id="Lovelace")
    expect(why).to_contain_text("It read it and sent a message.")
    expect(why.locator("details")).to_have_js_property("open", True)

    site.world.fake.script = narrate
    story_id = site.call("story.create")["story"]["story_id"]
    go(page, f"#/stories/{story_id}")
    expect(page.get_by_text("Write the first line.")).to_be_visible()
    write(page, "I knock")
    expect(bodies(page).last).to_have_text("re: I knock")
    row(page, "I knock").hover()
    press(row(page, "I knock"), "Edit")
    box = page.get_by_label("Edit the text")
    box.fill("I knock once")
    box.press("Control+Shift+ArrowLeft")
    regenerate = page.get_by_role("button", name="Save and regenerate")
    expect(regenerate).to_be_visible()
    site.call("story.send", story_id=story_id, message_id="elsewhere", text="I wait")
    expect(bodies(page).last).to_have_text("re: I wait")
    expect(regenerate).to_be_hidden()
    assert box.evaluate(SELECTED) == "once"
    page.keyboard.type("twice")
    page.keyboard.press("Control+Enter")
    expect(bodies(page).first).to_have_text("I knock twice")
