import json

import pygit2
from playwright.sync_api import expect

from tests.kit.fake_model import call
from tests.kit.site import NARROW, accessibility_violations, open_site
from tests.kit.world import echo, items

HOSTILE = "<img src=x onerror=alert(1)>" + "W" * 50


def side(page):
    return page.get_by_role("navigation", name="Conversations")


def expect_rows(page, group, *names):
    rows = side(page).get_by_role("list", name=group).get_by_role("link")
    expect(rows).to_have_count(len(names))
    expect(rows).to_contain_text(list(names))


def row(page, name):
    return side(page).get_by_role("listitem").get_by_role("link", name=name)


def choose(page, opener, choice):
    side(page).get_by_role("button", name=opener, exact=True).click()
    page.get_by_role("menuitem", name=choice, exact=True).click()


def submit_name(page, name):
    page.get_by_role("dialog").get_by_role("textbox", name="Name", exact=True).fill(name)
    page.keyboard.press("Enter")


def test_the_roster_is_arranged_by_menu_drag_and_keyboard_and_two_tabs_agree(site):
    for name in ("Bo", "Cy", "Di"):
        site.add_bot(name)
    page, other = site.open("#/settings/appearance"), site.open("#/settings/appearance")
    choose(page, "Options for Di", "Pin")
    expect_rows(page, "Pinned", "Di")
    row(page, "Cy").drag_to(row(page, "Ada"), target_position={"x": 60, "y": 5})
    expect_rows(page, "Chats", "Cy", "Ada", "Bo")
    row(page, "Cy").focus()
    for _ in range(2):
        page.keyboard.press("Alt+ArrowDown")
    expect_rows(page, "Chats", "Ada", "Bo", "Cy")
    expect(row(page, "Cy")).to_be_focused()
    page.keyboard.press("ArrowUp")
    expect(row(page, "Bo")).to_be_focused()

    choose(page, "Options for Bo", "Move to a new section")
    submit_name(page, "Work")
    expect_rows(page, "Work", "Bo")
    choose(page, "New", "New section")
    submit_name(page, "work")
    expect(page.get_by_role("alert")).to_contain_text("already a section")
    submit_name(page, "Play")
    play, work = (side(page).get_by_role("button", name=n, exact=True) for n in ("Play", "Work"))
    row(page, "Cy").drag_to(play)
    expect_rows(page, "Play", "Cy")
    play.drag_to(work)
    headings = side(other).get_by_role("button", expanded=True)
    expect(headings).to_have_text(["Pinned", "Play", "Work", "Chats"])

    site.restart()
    site.call("roster.update_section", section_id="Work", position=0)
    for each in (page, other):
        headings = side(each).get_by_role("button", expanded=True)
        expect(headings).to_have_text(["Pinned", "Work", "Play", "Chats"])
    choose(page, "Options for section Work", "Rename")
    submit_name(page, HOSTILE)
    expect_rows(other, HOSTILE, "Bo")
    choose(page, "Options for section Play", "Remove")
    page.get_by_role("button", name="Remove section").click()
    expect_rows(other, "Chats", "Cy", "Ada")
    side(page).get_by_role("button", name="Chats").click()
    page.reload()
    expect_rows(page, "Pinned", "Di")
    expect(row(page, "Ada")).to_be_hidden()

    row(other, "Di").click(modifiers=["ControlOrMeta"])
    row(other, "Cy").click(modifiers=["Shift"])
    row(other, "Bo").press("Space")
    site.call("group.create", name="Brief", bot_ids=["Ada"])
    row(other, "Brief").click()
    expect(side(other).get_by_role("status")).to_have_text("3 selected")
    site.call("group.delete", channel_id="Brief")
    expect(side(other).get_by_role("status")).to_have_text("2 selected")
    choose(other, "Actions", "Hide")
    expect_rows(other, "Chats", "Ada")
    expect(side(page).get_by_role("button", name="Hidden (2)")).to_be_visible()
    side(other).get_by_role("button", name="Collapse the list").click()
    expect(side(other).get_by_role("button", name="Expand the list")).to_be_visible()
    assert side(other).bounding_box()["width"] < 80
    other.keyboard.press("Control+k")
    other.keyboard.type("ada\n")
    expect(other.get_by_role("heading", level=1)).to_have_text("Ada")


def test_badges_follow_messages_and_hidden_conversations_stay_out_of_sight(browser, tmp_path):
    def script(request):
        if request.last.role == "user" and items(request.last)[0].get("text") == "Tell Bo.":
            return call("bot_dm_send", bot_id="Bo", text="Psst.", end_turn=True)
        if "Call me." in request.last.text:
            return call("channel_send", text="Here.", mention_human_ids=["local"], end_turn=True)
        return echo(request)

    with open_site(browser, tmp_path / "home", script) as site:
        site.add_bot("Bo")
        site.add_bot(HOSTILE, description=HOSTILE)
        page = site.open("#/settings/appearance", color_scheme="dark")
        expect(row(page, HOSTILE)).to_be_visible()
        site.ask(HOSTILE, "Bo")
        expect_rows(page, "Chats", f"Bore: {HOSTILE}", HOSTILE, "Ada")
        expect(side(page).get_by_role("link", name="Inbox 1 unread")).to_be_visible()
        assert page.locator("img").count() == 0
        assert accessibility_violations(page) == []
        choose(page, "Options for Bo", "Mark as read")
        expect(side(page).get_by_role("img", name="unread")).to_have_count(0)
        site.call("bot.pause", bot_id=HOSTILE)
        expect(side(page).get_by_role("img", name="Paused")).to_be_visible()

        crew = site.call("group.create", name="Crew", bot_ids=["Bo"])["channel_id"]
        site.send("Call me.", "Crew", mention_all_bots=True)
        expect(row(page, "Crew")).to_have_accessible_name("Crew Bo: Here. 1 for you 1 unread")
        site.call("group.delete", channel_id=crew)

        site.ask("Tell Bo.")
        choose(page, "Options for Bo", "Hide")
        expect_rows(page, "Chats", "Ada", HOSTILE)
        page.keyboard.press("Control+k")
        page.keyboard.type("ada and")
        expect(page.get_by_role("option", name="Ada and Bo")).to_contain_text("Hidden")
        page.keyboard.press("Escape")
        side(page).get_by_role("button", name="Hidden (2)").click()
        choose(page, "Options for Ada and Bo", "Unhide")
        expect_rows(page, "Hidden", "Bo")


def test_bots_and_groups_are_made_and_found_by_keyboard_on_a_phone(site, tmp_path):
    page = site.open("#/settings/appearance", viewport=NARROW)
    page.get_by_role("button", name="Show conversations").click()
    choose(page, "New", "New bot")
    submit_name(page, "ada")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    page.get_by_text("Start from a Git repository").click()
    page.get_by_label("Git URL").fill(str(tmp_path / "zoe.git"))
    submit_name(page, "Zoë")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("no bot was made")
    pygit2.init_repository(tmp_path / "zoe.git", bare=True)
    submit_name(page, "Zoë")
    expect(page.get_by_role("heading", level=1)).to_have_text("Zoë")
    assert site.call("memory.status", bot_id="Zoë")["remote"] == str(tmp_path / "zoe.git")

    page.get_by_role("button", name="Show conversations").click()
    choose(page, "New", "New group")
    page.get_by_role("checkbox", name="Ada").check()
    page.get_by_role("textbox", name="Find a bot").fill("zo")
    page.keyboard.press("Enter")
    assert accessibility_violations(page) == []
    submit_name(page, "Zoo")
    expect(page.get_by_role("heading", level=1)).to_have_text("Zoo")
    members = site.call("channel.get", channel_id="Zoo")["members"]
    assert {each["name"] for each in members if each["kind"] == "bot"} == {"Ada", "Zoë"}

    page.keyboard.press("Control+k")
    page.keyboard.type("zoe")
    expect(side(page).get_by_role("option")).to_contain_text(["Zoë", "Search messages for “zoe”"])
    assert accessibility_violations(page) == []
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Zoë")
    page.keyboard.press("Control+k")
    page.keyboard.type("zo")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    page.wait_for_url("**/#/search?q=zo")


def test_a_message_fetches_and_redraws_one_row_of_a_long_roster(site):
    for number in range(120):
        last = site.add_bot(f"Bot {number:03}")["dm_channel_id"]
    page, sent = site.open("#/settings/appearance", cold=True), []
    page.on("websocket", lambda ws: ws.on("framesent", lambda f: sent.append(json.loads(f))))
    page.reload()
    expect(side(page).get_by_role("listitem")).to_have_count(121)
    expect(row(page, "Ada").locator("bot-avatar")).to_be_visible()
    assert page.locator("bot-avatar").count() < 40
    fetched = page.evaluate("performance.getEntriesByType('resource').map((it) => it.name)")
    assert sum(name.endswith("/core/dom.js") for name in fetched) <= 1
    preloaded = page.locator("link[rel=modulepreload]").evaluate_all("all => all.map(a => a.href)")
    modules = {url.split("/", 5)[-1] for url in preloaded}
    assert {"ui/drawing/shapes.js", "audiences/wording.js"} <= modules  # Imports of imports.
    assert not {"chat/purge.js", "chat/why.js", "ui/folder-picker.js"} & modules
    page.evaluate("() => { window.names = [...document.querySelectorAll('roster-list .name')]; }")
    sent.clear()

    site.ask("Hello.", "Bot 119")
    expect(side(page).get_by_role("listitem").first).to_contain_text("re: Hello.")
    redrawn = page.evaluate("names.filter((n) => !n.isConnected).map((n) => n.textContent)")
    assert redrawn == ["Bot 119"]
    reads = [frame for frame in sent if frame["method"] in ("roster.get", "bot.list")]
    assert reads and all(frame["params"] == {"channel_ids": [last]} for frame in reads)


def test_a_roster_of_several_pages_is_drawn_in_parts_and_offered_whole(site):
    async def crowd():
        rpc = site.world.rpc
        for request in [
            await rpc.begin("bot.create", name=f"Bot {number:04}", model="main")
            for number in range(1100)
        ]:
            await rpc.result(request)

    site.run(crowd)
    site.send("The newest.", to="Bot 1099")
    page = site.open("#/search")
    rows = side(page).locator("li.line")
    expect(rows).to_have_count(600)
    expect(rows.first).to_contain_text("Bot 1099")
    side(page).get_by_text("Show more (501)").click()
    expect(rows).to_have_count(1101)

    site.call("bot.update", bot_id="Bot 0700", name="Zed")
    expect(rows.last).to_contain_text("Zed")
    author = page.locator("select", has_text="Anyone")
    expect(author.locator("option")).to_have_count(3)
    author.focus()
    expect(author.locator("option")).to_have_count(3 + 1101)
    expect(author.locator("option").last).to_have_text("Zed")
