"""A long conversation: the reader's place, jumps, and what counts as read."""

from playwright.sync_api import expect

from tests.kit.site import NARROW
from tests.web.chatting import bodies, log, row, say, until, view_of, write

# Scrolls, and in the same task notes a message in view and how far down it is.
SCROLL = """(log, top) => {
    log.scrollTop = top;
    const edge = log.getBoundingClientRect().top + 150;
    const seen = [...log.querySelectorAll("article .markdown")]
        .find((each) => each.getBoundingClientRect().top > edge);
    return [seen.textContent, seen.getBoundingClientRect().top];
}"""
HIDE = """(hidden) => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def notes(count):
    return [f"note {number}" for number in range(1, count + 1)]


def stays(page, place):
    text, top = place
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return abs(log(page).get_by_text(text, exact=True).bounding_box()["y"] - top) <= 1


def read_reaches(site, revision):
    until(site, "channel.get", lambda it: it["read_revision"], revision, channel_id="Ada")


def test_paging_both_ways_keeps_the_place_in_an_unbroken_and_bounded_run(site):
    say(site, notes(400))
    site.call("channel.mark_read", channel_id="Ada")
    page = site.open(view_of(site))
    expect(row(page, "note 400")).to_be_in_viewport()
    expect(bodies(page).first).to_have_text("note 301")  # One page of short lines is too little.
    upward = [(0, bodies(page).first, f"note {first}") for first in range(251, 0, -50)]
    downward = [(10**6, bodies(page).last, f"note {last}") for last in range(250, 401, 50)]
    for top, edge, expected in upward + downward:
        place = log(page).evaluate(SCROLL, top)
        expect(edge).to_have_text(expected)
        assert stays(page, place)
        shown = [int(text.split()[1]) for text in bodies(page).all_text_contents()]
        assert shown == list(range(shown[0], shown[-1] + 1)) and len(shown) <= 200

    place = log(page).evaluate(SCROLL, 2000)
    say(site, ["news"])
    page.get_by_role("button", name="new · Jump to latest").wait_for()
    assert stays(page, place)
    page.get_by_role("button", name="Jump to latest").click()
    expect(row(page, "news")).to_be_in_viewport()


def test_a_picture_that_loads_late_moves_nothing(site):
    page = site.open(view_of(site))
    held = []
    page.route("**/files/*", lambda route: held.append(route))
    picture = page.screenshot(clip={"x": 0, "y": 0, "width": 200, "height": 250})
    file = {"name": "chart.png", "mimeType": "image/png", "buffer": picture}
    page.locator("chat-composer input[type=file]").set_input_files(file)
    expect(page.get_by_role("list", name="Attachments")).to_contain_text("B")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    with page.expect_request("**/files/*"):
        write(page, "look")
    expect(bodies(page)).to_have_count(2)
    say(site, notes(60))
    expect(row(page, "note 60")).to_be_in_viewport()
    place = log(page).evaluate(SCROLL, 600)
    held[0].continue_()
    expect(log(page).get_by_role("img", name="chart.png")).to_have_js_property("height", 238)
    assert stays(page, place)


def test_a_reply_quotes_and_jumps_and_a_copied_link_leads_back(site):
    ids = say(site, notes(300))
    page = site.open(
        f"{view_of(site)}?message={ids[99]}", permissions=["clipboard-read", "clipboard-write"]
    )
    expect(row(page, "note 100")).to_be_in_viewport()
    expect(row(page, "note 100")).to_be_focused()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Replying to Ada")).to_be_visible()
    page.keyboard.type("about this\n")
    expect(row(page, "re: about this")).to_be_in_viewport()
    assert site.timeline()[-2]["reply_to"] == ids[98]

    row(page, "about this").get_by_role("button", name="note 99").click()
    expect(row(page, "note 98")).to_be_in_viewport()
    original = row(page, "note 99")
    original.get_by_role("button", name="Copy text").click()
    assert page.evaluate("navigator.clipboard.readText()") == "note 99"
    original.get_by_role("button", name="Copy link").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    page.go_back()
    expect(row(page, "re: about this")).to_be_in_viewport()
    page.goto(f"{page.url}?message=nothing")
    expect(page.get_by_text("That message is not in this conversation.")).to_be_visible()


def test_it_opens_at_the_first_unread_and_marks_only_what_was_seen(site):
    say(site, notes(200))
    site.call("channel.mark_read", channel_id="Ada", revision=60)
    page = site.open(view_of(site))
    divider = log(page).get_by_text("New", exact=True)
    expect(divider.locator("+ article")).to_contain_text("note 61")
    expect(divider).to_be_in_viewport()
    until(site, "channel.get", lambda it: it["read_revision"] > 60, True, channel_id="Ada")
    read = site.call("channel.get", channel_id="Ada")["read_revision"]
    expect(row(page, f"note {read}")).to_be_in_viewport()
    page.get_by_role("button", name="Jump to latest").click()
    read_reaches(site, 200)

    page.clock.install()
    page.evaluate(HIDE, True)
    say(site, ["while away"])
    expect(divider.locator("+ article")).to_contain_text("while away")
    page.clock.run_for(2000)
    assert site.call("channel.get", channel_id="Ada")["read_revision"] == 200
    page.evaluate(HIDE, False)
    read_reaches(site, 201)


def test_what_the_sidebar_covers_on_a_phone_is_not_read(site):
    say(site, ["covered"])
    page = site.open(f"{view_of(site)}?side=members", viewport=NARROW)
    page.clock.install()
    expect(page.locator("[inert] article")).to_contain_text("covered")
    page.clock.run_for(2000)
    assert site.call("channel.get", channel_id="Ada")["read_revision"] == 0
    page.get_by_role("button", name="Sidebar", exact=True).click()
    read_reaches(site, 1)
