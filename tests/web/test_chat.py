"""Talking with bots in the web client."""

import re

import pytest
import trio
from playwright.sync_api import expect

from tests.kit.fake_model import call, in_order, silence
from tests.kit.site import NARROW, accessibility_violations
from tests.kit.world import reply
from tests.web.chatting import (
    HOSTILE,
    bodies,
    composer,
    log,
    row,
    say,
    spills_sideways,
    view_of,
    write,
)


def test_a_reply_streams_in_as_markdown_and_a_receipt_says_why(site):
    resume = trio.Event()
    site.world.fake.script = in_order(
        reply("**Two** things, then the rest").in_fragments(4).paused(resume, after="things"),
        silence(),
    )
    page = site.open(view_of(site))
    expect(composer(page)).to_be_focused()
    page.keyboard.type("Hello")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("there\n")
    draft = log(page).locator("[aria-busy=true]")
    expect(draft.locator(".markdown strong")).to_have_text("Two")
    expect(draft).not_to_contain_text("the rest")

    async def go_on():
        resume.set()

    site.run(go_on)
    expect(bodies(page)).to_have_text(["Hello\nthere", "Two things, then the rest"])
    expect(log(page).get_by_text("Handled by Ada")).to_be_visible()
    page.get_by_role("button", name="Why?").click()
    expect(page.get_by_role("dialog")).to_contain_text("It read it and sent a message.")
    page.keyboard.press("Escape")

    write(page, "Think for ever")
    expect(page.get_by_role("link", name="Ada Thinking")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(log(page).get_by_text("Skipped by Ada")).to_be_visible()
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()


def test_enter_that_confirms_an_input_method_sends_nothing(site):
    page = site.open(view_of(site))
    composer(page).focus()
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    devtools.send("Input.insertText", {"text": "你好"})
    as_in_safari = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    devtools.send("Input.dispatchKeyEvent", as_in_safari)
    page.keyboard.type("!\n")
    expect(bodies(page)).to_have_text(["你好!", "re: 你好!"])


def test_pickers_carry_ids_and_only_the_mentioned_bot_answers(site):
    grace = site.add_bot("Grace")["bot_id"]
    design = site.call("group.create", name="design", bot_ids=["Ada"])["channel_id"]
    site.call("group.create", name="launch", bot_ids=["Ada", "Grace"])
    for bot in ("Ada", "Grace"):
        site.call("attention.set", bot_id=bot, channel_id="launch", mode="mentions")
    page = site.open(view_of(site, "launch"))
    expect(page.get_by_role("navigation").get_by_text("design")).to_be_visible()
    composer(page).press_sequentially("@")
    expect(page.get_by_role("option")).to_have_text(["Ada", "Grace", "@all botsAda, Grace"])
    assert accessibility_violations(page) == []
    page.keyboard.press("ArrowDown")
    page.keyboard.type("\nsee #de")
    page.keyboard.press("Tab")
    page.keyboard.type("and `@Ada`")
    expect(page.get_by_text("Notifies Grace")).to_be_visible()
    page.reload()
    expect(composer(page)).to_have_value("@Grace see #design and `@Ada`")
    composer(page).press("Enter")
    expect(log(page).get_by_text("Handled by Grace · Delivered to Ada")).to_be_visible()
    asked, answer = site.timeline("launch")
    assert (asked["mention_bot_ids"], asked["reference_channel_ids"]) == ([grace], [design])
    assert answer["author"]["id"] == grace
    expect(log(page).get_by_role("link")).to_have_text(["@Grace", "#design"])

    composer(page).press_sequentially("@all\n")
    expect(page.get_by_text("Notifies Ada, Grace")).to_be_visible()
    page.keyboard.press("Enter")
    expect(log(page).get_by_text("Handled by Ada, Grace")).to_be_visible()
    composer(page).fill("\uff20ada and @Grace-Marie")
    expect(page.get_by_text("Notifies Ada · No bot here is called @Grace-Marie")).to_be_visible()
    site.call("group.rename", channel_id="design", name="Crew Q1")
    expect(page.get_by_role("navigation").get_by_text("Crew Q1", exact=True)).to_be_visible()
    composer(page).fill("see issue #1")
    expect(page.get_by_role("option")).to_have_text(["Crew Q1"])
    page.keyboard.press("Enter")
    expect(row(page, "see issue #1")).to_be_visible()
    site.call("group.delete", channel_id="launch")
    expect(page.get_by_text("There is no such conversation.")).to_be_visible()


def test_a_failed_send_is_kept_through_a_reload_and_retried_without_doubling(site):
    page = site.open(view_of(site))
    write(page, "first")
    expect(bodies(page)).to_have_text(["first", "re: first"])
    site.crash()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    for text in ("second", "third", "a typo"):
        write(page, text)
    expect(log(page).get_by_text("Not sent")).to_have_count(3)
    site.start()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    page.reload()
    row(page, "a typo").get_by_role("button", name="Edit").click()
    expect(composer(page)).to_have_value("a typo")
    row(page, "second").get_by_role("button", name="Retry").click()
    expect(row(page, "re: second")).to_be_visible()

    # As if the host had stored it, and only its answer was lost.
    (third,) = page.evaluate(
        """async () => {
            const base = document.querySelector("script[src]").src;
            const {drafts} = await import(new URL("core/drafts.js", base));
            return JSON.parse(drafts.getItem(drafts.names().find((n) => n.startsWith("unsent"))));
        }"""
    )
    site.call("channel.send", channel_id="Ada", message_id=third["id"], text="third")
    everything = ["first", "re: first", "second", "re: second", "third", "re: third"]
    expect(bodies(page)).to_have_text(everything)
    assert [message["text"] for message in site.timeline()] == everything


def test_a_send_cut_off_by_a_reload_goes_out_by_itself_once(site):
    page = site.open(view_of(site))
    expect(composer(page)).to_be_visible()
    page.evaluate("() => { WebSocket.prototype.send = () => {}; }")
    write(page, "hello")
    expect(row(page, "hello")).to_contain_text("Sending")
    page.reload()
    expect(bodies(page)).to_have_text(["hello", "re: hello"])


def test_two_tabs_agree_through_a_restart_with_no_gap_or_repeat(site):
    first = site.open(view_of(site))
    second = first.context.new_page()
    second.goto(first.url)
    write(first, "before")
    expect(bodies(second)).to_have_text(["before", "re: before"])
    site.wait(site.timeline()[0]["message_id"])
    site.crash()
    expect(second.get_by_text("Reconnecting")).to_be_visible()
    site.start()
    missed = [f"missed {number}" for number in range(70)]
    say(site, missed)
    for page in (first, second):
        expect(page.get_by_text("Reconnecting")).to_be_hidden()
    write(second, "after")
    for page in (first, second):
        expect(bodies(page).last).to_have_text("re: after")
        expect(bodies(page).last).to_be_in_viewport()
        shown = bodies(page).all_inner_texts()
        assert shown == ["before", "re: before", *missed, "after", "re: after"][-len(shown) :]
        expect(composer(page)).to_have_value("")


def test_files_are_attached_by_button_drop_and_paste(site):
    page = site.open(view_of(site))
    slow = []
    page.route(re.compile("name=chart.png"), lambda route: slow.append(route))
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Attach files").click()
    picture = page.screenshot(clip={"x": 0, "y": 0, "width": 90, "height": 200})
    choosing.value.set_files({"name": "chart.png", "mimeType": "image/png", "buffer": picture})
    give = """(box, [kind, name]) => {
        const data = new DataTransfer();
        data.items.add(new File(["<script>alert(1)</script>"], name, {type: "image/png"}));
        const how = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
        box.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, how));
    }"""
    for kind, name in [("drop", HOSTILE), ("paste", "pasted.png"), ("paste", "unwanted.png")]:
        composer(page).evaluate(give, [kind, name])
    tray = page.get_by_role("list", name="Attachments")
    expect(tray.get_by_text("25 B")).to_have_count(3)
    slow[0].continue_()
    expect(tray.get_by_text(re.compile(r"\d K?B$"))).to_have_count(4)
    page.reload()
    tray.get_by_role("button", name="Remove unwanted.png").click()
    page.get_by_role("button", name="Send", exact=True).click()
    expect(log(page).get_by_role("img", name="chart.png")).to_have_js_property("naturalWidth", 90)
    expect(log(page).locator("img")).to_have_count(1)
    sent = [file["name"] for file in site.timeline()[0]["attachments"]]
    assert sent == ["chart.png", HOSTILE, "pasted.png"]
    expect(log(page).get_by_role("link", name=HOSTILE)).to_be_visible()
    with page.expect_download() as downloading:
        log(page).get_by_role("link", name="pasted.png").click()
    assert downloading.value.path().read_text() == "<script>alert(1)</script>"

    site.crash()
    composer(page).evaluate(give, ["drop", "late.txt"])
    expect(tray.get_by_role("alert")).to_be_visible()
    write(page, "with the file")
    expect(page.get_by_text("A file has not been uploaded yet")).to_be_visible()
    site.start()
    tray.get_by_role("button", name="Try again").click()
    expect(tray.get_by_text("25 B")).to_be_visible()
    expect(composer(page)).to_have_value("with the file")


def test_a_question_is_answered_in_place(site):
    ask = call("ask_user_question", question="Which branch?", options=["main", "stable"])
    site.world.fake.script = in_order(ask, reply("Releasing"))
    page = site.open(view_of(site))
    write(page, "Release it")
    log(page).get_by_role("button", name="stable").click()
    expect(row(page, "Releasing")).to_be_visible()
    expect(log(page).get_by_role("button", name="main", exact=True)).to_be_hidden()


def test_an_approval_is_decided_in_place_and_leaves_its_verdict(site):
    ask = call("shell", command="echo hello", access="network")
    site.world.fake.script = in_order(ask, reply("Very well"))
    page = site.open(view_of(site))
    write(page, "Run it")
    log(page).get_by_role("button", name="Deny").click()
    expect(row(page, "Very well")).to_be_visible()
    expect(row(page, "Denied")).to_contain_text("echo hello")
    expect(log(page)).not_to_contain_text("botharness allow")


def test_a_secret_is_given_in_a_masked_field_and_enters_no_message(site):
    ask = call(
        "request_secret", name="TOKEN", reason="To push.", hosts=["a.example"], end_turn=True
    )
    site.world.fake.script = in_order(ask, reply("Pushing"))
    page = site.open(view_of(site))
    write(page, "Push it")
    expect(log(page).get_by_label("TOKEN")).to_have_attribute("type", "password")
    log(page).get_by_label("TOKEN").fill("decoy-5c1e-token")
    log(page).get_by_role("button", name="Save secret").click()
    expect(row(page, "Pushing")).to_be_visible()
    assert site.call("secret.list", bot_id="Ada")["secrets"][0]["hosts"] == ["a.example"]
    assert "decoy" not in page.content()


def test_a_bots_server_opens_from_the_sidebar_and_stops_there(site):
    serve = "cd /tmp; echo Served > index.html; touch favicon.ico; python3 -m http.server 8123"
    ready = call("shell", command="until curl -s localhost:8123; do sleep 0.05; done")
    site.world.fake.script = in_order(
        call("shell", command=serve, background=True), ready, reply("Up"), reply("Down")
    )
    if not site.call("sandbox.get")["works"]:
        pytest.skip("needs a sandbox")
    site.ask("Serve it")
    page = site.open(f"{view_of(site)}?side=sessions")
    with page.context.expect_page() as opened:
        page.get_by_role("button", name="Open port 8123").click()
    expect(opened.value.get_by_text("Served")).to_be_visible()
    running = page.get_by_role("list", name="Running commands")
    running.get_by_role("button").last.click()
    page.get_by_role("menuitem", name="Stop").click()
    expect(running).to_be_hidden()


def test_the_dm_of_two_bots_can_only_be_read(site):
    site.add_bot("Grace")
    site.call("bot.pause", bot_id="Grace")
    site.world.fake.script = lambda _: call("bot_dm_send", bot_id="Grace", text="Hi", end_turn=True)
    page = site.open(view_of(site))
    write(page, "Greet Grace")
    page.get_by_role("link", name="Ada wrote to Grace").click()
    row(page, "Hi").hover()
    expect(page.get_by_role("button", name="Copy link")).to_be_visible()
    expect(page.get_by_role("button", name="Reply")).to_have_count(0)
    expect(page.get_by_text("not write in it")).to_be_visible()
    expect(composer(page)).to_have_count(0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_hostile_text_stays_text_and_fits_a_phone(site, scheme):
    site.call("bot.update", bot_id="Ada", name=HOSTILE, description=HOSTILE)
    site.call("settings.set", human_name=HOSTILE)
    ada = site.call("bot.get", bot_id=HOSTILE)["bot_id"]
    group = site.call("group.create", name=f"{HOSTILE}{'W' * 30}", bot_ids=[ada])["channel_id"]
    site.call("attention.set", bot_id=ada, channel_id=group, mode="mentions")
    marked = f"[a](javascript:alert(1)) ![b](https://a.invalid/b.png)\n\n```\n{'W' * 300}\n```"
    first, *_ = say(site, [HOSTILE, "W" * 400, marked], by=ada, to=group)
    say(site, [HOSTILE], by=ada, to=group, reply_to=first, mention_human_ids=("local",))
    site.call("group.rename", channel_id=group, name=f"{'W' * 30}{HOSTILE}")
    page = site.open(view_of(site, group), viewport=NARROW, color_scheme=scheme)
    composer(page).press_sequentially("@\n\n")
    expect(log(page).get_by_text(f"Handled by {HOSTILE}")).to_be_visible()
    expect(bodies(page).first).to_have_text(HOSTILE)
    row(page, "W" * 400).click()
    page.get_by_role("button", name="Reply").click()
    write(page, "x" * 100_001)
    expect(page.get_by_role("alert")).to_contain_text("over 100,000 characters")
    expect(composer(page)).to_have_value("x" * 100_001)
    expect(page.locator("main img, main [href^=javascript]")).to_have_count(0)
    assert not spills_sideways(page)
    assert accessibility_violations(page) == []
