import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.kit.site import NARROW, accessibility_violations
from tests.web.chatting import HOSTILE, row, say, spills_sideways, until


def hits(page):
    return page.get_by_role("list", name="Results").get_by_role("link")


def test_results_are_paged_filtered_and_live_and_lead_to_their_message(site):
    site.add_bot("Grace")
    say(site, [f"Deploy number {number}" for number in range(30)])
    say(site, ["deploy from Grace", "redeploy"], by="Grace", to="Grace")
    page = site.open("#/search")
    page.get_by_role("searchbox", name="Search all").fill("deploy")
    expect(hits(page)).to_have_count(25)
    page.get_by_role("button", name="Show more").click()
    expect(hits(page).nth(25)).to_be_focused()
    site.restart()
    say(site, ["a new deploy"])
    expect(hits(page)).to_have_count(32)
    expect(hits(page).first).to_contain_text("a new deploy")

    page.get_by_label("From", exact=True).select_option(label="Grace")
    page.reload()
    expect(hits(page)).to_have_text([re.compile("deploy from Grace")])
    hits(page).click()
    expect(row(page, "deploy from Grace")).to_be_focused()
    page.go_back()
    page.get_by_label("Until").fill("2001-01-01")
    expect(page.get_by_text("Nothing was found.")).to_be_visible()

    page.goto(page.url.partition("#")[0] + "#/search")
    page.get_by_role("searchbox", name="Search all").fill("new deploy")
    expect(hits(page)).to_have_count(1)
    hits(page).click()
    until(
        site,
        "human_inbox.list",
        lambda it: 0 < it["items"][-1]["unread"] < 30,
        True,
        category="unread",
    )
    assert site.call("channel.get", channel_id="Ada")["read_revision"] == 0


def test_what_matched_is_marked_and_hostile_text_stays_text(site):
    say(site, [f"{'filler ' * 200}{HOSTILE} Café liking king 我去北京了 releases {'W' * 300}"])
    # In this zone the message's day is not the host's.
    sent = datetime.fromtimestamp(site.timeline()[0]["sent_at"], UTC)
    zone, hours = ("Etc/GMT+12", -12) if sent.hour < 12 else ("Etc/GMT-12", 12)
    day = (sent + timedelta(hours=hours)).date()
    page = site.open(f"#/search?since={day}&until={day}", viewport=NARROW, timezone_id=zone)
    box = page.get_by_role("searchbox", name="Search all")
    box.fill('"img src" cafe king 北京 rel*')
    expect(hits(page).locator("mark")).to_have_text(["img src", "Café", "king", "北京", "releases"])
    expect(hits(page)).to_contain_text(HOSTILE)
    assert not spills_sideways(page)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert accessibility_violations(page) == []
    box.fill("(king[\\")
    expect(hits(page).locator("mark")).to_have_text(["king"])
    box.fill("(*")
    expect(page.get_by_text("Find anything")).to_be_visible()
