"""Watching Sessions at work."""

from playwright.sync_api import expect

from harness.sessions import log
from harness.sessions.events import Input, InputCause, Replaced, Response, Text, TurnStarted
from tests.kit.fake_model import call, calls
from tests.kit.site import open_site
from tests.kit.world import Puppet
from tests.web.sidebar import UNRULY, assert_sound, entry, link, open_side, submit


def test_a_transcript_follows_steps_into_subagents_and_across_a_restart(browser, tmp_path):
    model = Puppet()

    async def answer(value, wanted=lambda request: True):
        (await model.next(wanted)).answer(value)

    with open_site(browser, tmp_path / "home", model) as site:
        page, side = open_side(site, "sessions")
        link(side, "Talking and deciding").click()
        steps = side.get_by_role("region", name="Transcript")
        expect(steps).to_contain_text("Nothing has happened yet.")
        site.send(UNRULY)
        expect(steps).to_contain_text(f"You: {UNRULY}")
        site.run(model.step, calls(call("no_such_tool", what=UNRULY), reasoning=f"Hm. {UNRULY}"))
        failed = steps.get_by_role("group").filter(has_text="no_such_tool")
        failed.get_by_text("Failed", exact=True).click()
        expect(failed.get_by_role("definition").first).to_have_text(UNRULY)
        expect(steps).to_contain_text("tokens in")
        site.run(model.next)
        site.restart()
        expect(steps).to_contain_text("went on after a restart")
        expect(steps.get_by_text("Turn 1")).to_have_count(1)
        expect(failed.get_by_role("definition").first).to_be_visible()
        assert_sound(page)

        site.run(model.step, call("create_assignment", purpose="Survey", instructions="Look."))
        site.run(model.next)
        side.get_by_role("button", name="Stop").click()
        expect(steps).to_contain_text("The turn was stopped.")
        link(side, "Back").click()
        side.get_by_role("button", name="Group by folder").click()
        expect(side.get_by_role("group")).to_contain_text("Their own folders1Survey")
        side.get_by_role("searchbox").fill("nothing")
        expect(side.get_by_text("No Assignment matches that.")).to_be_visible()
        side.get_by_role("button", name="Group by folder").click()
        at_work = page.get_by_role("list", name="At work").get_by_role("link")
        expect(at_work).to_have_text(["SurveyThinking"])
        at_work.click()
        site.run(answer, call("bot_subagent", task=f"Count {UNRULY}"))
        side.get_by_text("1 Subagent").click()
        link(side, f"Count {UNRULY}").click()
        page.reload()
        expect(side.get_by_text("A Subagent of Survey")).to_be_visible()
        expect(steps).to_contain_text(f"Count {UNRULY}")
        link(side, "Back").click()
        expect(side.get_by_role("heading", name="Survey")).to_be_visible()
        side.get_by_role("button", name="Stop").click()
        submit(page, "Stop")
        link(side, "Back").click()
        expect(entry(side, "Survey")).to_contain_text("Stopped")


def test_a_long_transcript_stays_bounded_and_keeps_the_readers_place(site):
    session = site.call("session.get", session_id="Ada")["session"]["session_id"]

    def grow(numbers, *first):
        def append(tx):
            said = (Response("main", (Text(f"Step {number}."),)) for number in numbers)
            log.append(tx, log.load(tx, session), *first, *said)

        site.run(site.world.runtime.database.write, append)

    grow(range(1000), TurnStarted(1))
    _, side = open_side(site, f"sessions&session={session}")
    expect(side.get_by_text("Step 999.")).to_be_in_viewport()
    grow([1000])
    expect(side.get_by_text("Step 1000.")).to_be_in_viewport()
    for first in (940, 880, 820, 760):
        side.get_by_role("button", name="Show earlier steps").click()
        expect(side.get_by_text(f"Step {first - 60}.")).to_be_attached()
        expect(side.get_by_text(f"Step {first}.")).to_be_in_viewport()
    grow([1001])
    expect(side.get_by_role("listitem")).to_have_count(240)
    side.get_by_role("button", name="Show later steps").click()
    expect(side.get_by_role("listitem")).to_have_text([f"Step {n}." for n in range(760, 1000)])
    side.get_by_role("button", name="Jump to the latest").click()
    expect(side.get_by_text("Step 1001.")).to_be_in_viewport()
    grow(range(1002, 1200))
    expect(side.get_by_text("Step 1199.")).to_be_in_viewport()
    expect(side.get_by_role("listitem")).to_have_count(240)
    grow([], Replaced("compaction", (Input("It counted.", InputCause.SUMMARY),), turn=1))
    side.get_by_text("Compacted").click()
    expect(side.get_by_text("It counted.")).to_be_visible()
