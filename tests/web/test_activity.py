"""The Human Inbox and the overview."""

import re

from playwright.sync_api import expect

from harness import times
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.models import registry as models
from harness.sessions import ownership
from harness.sessions.events import Usage
from harness.settings import values as settings
from harness.usage import ledger
from harness.usage.records import Spending
from tests.kit.fake_model import call, calls
from tests.kit.site import NARROW, accessibility_violations
from tests.kit.world import Puppet, reply, report
from tests.web.chatting import HOSTILE, say, spills_sideways


def items(page, category):
    return page.get_by_role("list", name=category).get_by_role("listitem")


def tab(page, name):
    return page.get_by_role("navigation", name="Parts of the Inbox").get_by_role("link", name=name)


def spend(site, bot, usage, *, days_ago=0, estimate=0):
    def add(tx):
        day = times.day(tx.now - days_ago * 86_400, settings.zone(tx))
        session = ownership.orchestrator(tx, Audience(bots.get(tx, bot).bot_id))
        ledger.add(tx, day, session, models.get(tx, "main"), Spending.of_call(usage, estimate))

    site.run(site.world.runtime.database.write, add)


def values(page, title):
    """The rows of a chart's table, which this opens."""
    figure = page.get_by_role("figure", name=title)
    figure.get_by_text("Exact values", exact=True).click()
    return figure.locator("tbody tr")


def is_accessible(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert accessibility_violations(page) == []
    return not spills_sideways(page)


def test_mentions_are_counted_paged_filtered_and_lead_to_their_message(site):
    site.add_bot("Grace")
    site.call("group.create", name="Crew", bot_ids=["Ada", "Grace"])
    for name in ("Ada", "Grace"):
        site.call("bot.pause", bot_id=name)
    mention = {"to": "Crew", "mention_human_ids": ("local",)}
    say(site, [f"note {number}" for number in range(27)], **mention)
    page = site.open("#/inbox")
    tab(page, "Mentions 27").click()
    expect(items(page, "Mentions")).to_have_count(25)
    page.get_by_role("button", name="Show more").click()
    expect(items(page, "Mentions").nth(25)).to_be_focused()
    site.restart()
    say(site, ["from Grace"], by="Grace", **mention)
    expect(items(page, "Mentions")).to_have_count(28)

    page.get_by_label("Bot", exact=True).select_option(label="Grace")
    page.reload()
    expect(items(page, "Mentions")).to_have_text([re.compile("Grace wrote to youNew")])
    page.get_by_label("Conversation", exact=True).select_option(label="Ada")
    expect(page.get_by_text("Nothing matches these filters")).to_be_visible()
    page.get_by_label("Conversation", exact=True).select_option(label="#Crew")
    page.get_by_text("Messages around it").click()
    around = page.get_by_role("main").get_by_role("article")
    expect(around).to_contain_text(["note 23", "note 24", "note 25", "note 26", "from Grace"])
    page.get_by_role("button", name="Earlier").click()
    expect(around).to_have_count(15)
    slip = site.call("channel.timeline", channel_id="Crew", limit=9)["messages"][0]
    selection = {"channel_id": "Crew", "message_ids": [slip["message_id"]]}
    confirmation = site.call("purge.report", selection=selection)["confirmation"]
    site.call("purge.run", selection=selection, confirmation=confirmation)
    expect(around.nth(6)).to_contain_text("[purged]")
    expect(tab(page, "Mentions 28")).to_be_visible()
    page.get_by_role("button", name="Mark all read").click()
    expect(tab(page, "Mentions")).to_have_accessible_name("Mentions")
    page.get_by_role("link", name="Open in #Crew").click()
    expect(page.get_by_role("article").filter(has_text="from Grace")).to_be_focused()

    page.get_by_role("link", name="Profile of Crew").click()
    expect(values(page, "Messages by author")).to_have_text(["Ada270", "Grace10"])
    page.get_by_role("figure", name="Messages by author").get_by_role("link", name="Ada").click()
    sent = page.get_by_role("figure", name="Messages sent")
    expect(sent.get_by_role("status")).to_have_text("27 in 26 weeks")
    sent.get_by_role("img").press("ArrowLeft")
    expect(sent.get_by_role("status")).to_contain_text("· 27")
    assert is_accessible(page)


def test_a_reply_in_place_keeps_its_words_and_its_target_while_more_arrives(site):
    site.call("bot.pause", bot_id="Ada")
    (first,) = say(site, [f"{HOSTILE} {'W' * 200}"])
    page = site.open("#/inbox/unread", viewport=NARROW)
    page.get_by_role("button", name="Reply").click()
    page.keyboard.type("On ")
    say(site, ["later"])
    expect(tab(page, "Unread 2")).to_be_visible()
    expect(items(page, "Unread")).to_contain_text([HOSTILE])
    assert is_accessible(page)
    page.keyboard.type("it\n")
    expect(page.get_by_text("You are all caught up")).to_be_visible()
    assert (site.timeline()[-1]["text"], site.timeline()[-1]["reply_to"]) == ("On it", first)


def test_the_overview_follows_the_work_and_its_report_lands_in_the_inbox(site):
    model = site.world.fake.script = Puppet()
    page = site.open("#/overview")
    expect(page.get_by_text("All is quiet")).to_be_visible()
    site.send("Go")
    expect(items(page, "not idle")).to_have_text(["AdaThinking"])
    site.run(model.step, call("ask_user_question", question="Both?", options=["Yes", "No"]))
    items(page, "Needs you").get_by_role("button", name="Yes").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    start = [call("create_assignment", purpose=name, instructions="Go.") for name in "AB"]
    site.run(model.step, calls(*start, reply("Started")))
    running = items(page, "Running Assignments")
    expect(running).to_have_count(2)

    async def finish_one():
        (await model.next_assignment()).answer(report("completed", HOSTILE))

    site.run(finish_one)
    expect(running).to_have_count(1)
    running.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Stop it").click()
    expect(page.get_by_text("No Assignment is running.")).to_be_visible()
    site.call("bot.pause", bot_id="Ada")
    expect(items(page, "not idle")).to_contain_text(["You paused it."])
    site.restart()
    site.add_bot("Grace")
    expect(page.get_by_text("1 other bot is idle.")).to_be_visible()
    page.get_by_role("main").get_by_role("button", name="Resume").click()
    expect(page.get_by_text("You paused it.")).to_be_hidden()

    page.get_by_role("link", name=re.compile("^Inbox")).click()
    tab(page, "Updates 1").click()
    expect(items(page, "Updates")).to_contain_text([HOSTILE])
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("No updates")).to_be_visible()


def test_charts_give_exact_values_and_what_is_unknown_stays_unknown(site):
    site.add_bot(HOSTILE)
    site.call("memory.status", bot_id=HOSTILE)
    spend(site, HOSTILE, None, estimate=700)
    page = site.open("#/overview", viewport=NARROW)
    expect(page.get_by_role("definition")).to_have_text(["Unknown", "Unknown", "Unknown", "1"])
    expect(page.get_by_text("no model said what it had cached")).to_be_visible()

    spend(site, "Ada", Usage(input_tokens=10_000, cache_read_tokens=7500, output_tokens=345))
    spend(site, "Ada", Usage(input_tokens=5000, output_tokens=5), days_ago=20)
    say(site, ["one", "two"])
    expect(page.get_by_role("definition")).to_have_text(
        ["10K", "345", "75%", "2"], ignore_case=True
    )
    by_bot = values(page, "Tokens by bot")
    expect(by_bot.filter(has_text="Ada").get_by_role("cell")).to_have_text(
        ["2,500", "7,500", "345", "0"]
    )
    expect(by_bot.filter(has_text=HOSTILE).get_by_role("cell")).to_have_text(
        ["Unknown"] * 3 + ["700"]
    )
    expect(values(page, "Messages by conversation").get_by_role("cell")).to_have_text(["2", "0"])
    expect(values(page, "commits by bot").filter(has_text=HOSTILE)).to_have_text(f"{HOSTILE}1")
    page.get_by_role("img", name="Tokens by day").locator("g").last.hover()
    expect(page.get_by_text("Cached input: 7,500", exact=True)).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)
    assert is_accessible(page)

    page.get_by_role("link", name="30 days").click()
    page.reload()
    expect(values(page, "Tokens by day")).to_have_count(30)
    expect(values(page, "Cache share").filter(has_text="Unknown")).to_have_count(29)
    expect(page.get_by_role("definition").last).to_have_text("3")
