"""The Browser tab: a second Chromium, the bot's, is watched and used through the first."""

import logging
import time
from functools import partial

import pytest
from playwright.sync_api import expect

from actors.browser import programs
from tests.browser.sites import Answer, serve
from tests.browser.surfing import Surfer, grant, reached
from tests.kit.site import NARROW
from tests.kit.waiting import PATIENCE_SECONDS
from tests.kit.world import eventually, items
from tests.web.chatting import HOSTILE
from tests.web.sidebar import assert_sound, entry, link, open_side, submit

PASSWORD = "Tr0ub4dor &3"
# Each control is 40 pixels high, so that a test can aim at it in the picture.
LOGIN = f"""<title>{HOSTILE}</title><body style="margin:0;background:#0c0;height:300vh">
    <style>form > * {{ display:block; box-sizing:border-box; height:40px; width:300px }}</style>
    <form method=post action=/login><input name=user><input name=word type=password>
    <select name=realm><option>Home<option disabled>Gone<option>Work</select>
    <button onclick="return confirm('Sign in?')">Sign in</button>
    <button type=button onclick="window.open('/help')">Help</button>
    <input type=range value=0 onchange="fetch('/slid')"></form>
    <script>onscroll = () => fetch('/scrolled');
    onresize = () => fetch('/' + innerWidth)</script>"""


@pytest.fixture
def shop():
    def account(request):
        return "Welcome back." if "session=1" in request.headers.get("Cookie", "") else LOGIN

    def login(request):
        served.posted = request.body.decode()
        return Answer("", 303, {"Set-Cookie": "session=1; HttpOnly", "Location": "/"})

    with serve() as served:
        served.pages |= {"/": account, "/login": login}
        served.pages["/help"] = """<title>Help</title><body style="margin:0;background:#00c">
            <button style="height:40px;width:300px" onclick="window.close()">Done</button>
            <script>onkeydown = async () => {
                for (const colour of ["#111", "#333", "#555", "#777", "#c00"]) {
                    document.body.style.background = colour;
                    await new Promise(requestAnimationFrame);
                }
            }</script>"""
        yield served


def shows(canvas, colour):
    """Until the page's background has this much red, green and blue."""
    canvas.evaluate(
        """async (canvas, [wanted, seconds]) => {
            const seen = () => canvas.getContext("2d").getImageData(320, 100, 1, 1).data;
            for (const until = Date.now() + seconds * 1000; Date.now() < until; ) {
                if (wanted.every((each, at) => Math.abs(seen()[at] - each) < 20)) return;
                await new Promise((resolve) => setTimeout(resolve, 50));
            }
            throw new Error(`the preview shows ${seen()}`);
        }""",
        [colour, PATIENCE_SECONDS],
    )


def fills_its_stage(view):
    canvas = view.get_by_role("img", name="The page, live")
    width = canvas.evaluate("(canvas) => canvas.parentElement.clientWidth")
    expect(canvas).to_have_attribute("width", str(width))
    return canvas


def control(number):
    return {"x": 100, "y": 40 * number + 20}


def watchers(site):
    async def count():
        (driver,) = site.world.runtime.browsers._drivers.running.values()
        return sum(tab.watchers for tab in driver._targets._tabs.values())

    return partial(site.run, eventually, count)


RED, GREEN, BLUE = [204, 0, 0], [0, 204, 0], [0, 0, 204]


def test_the_human_signs_in_for_a_bot_through_the_preview(site, shop, caplog):
    caplog.set_level(logging.INFO)
    for name in ("build", "other"):
        site.call("machine.add", name=name, command=["false"])
    site.call("machine.grant", bot_id="Ada", name="build")
    page, side = open_side(site, "browser")
    side.get_by_role("switch", name="Browser Access").check()
    side.get_by_role("button", name="Options for the browser").click()
    page.get_by_role("menuitem", name="Profile and private hosts").click()
    profiles = page.get_by_label("Profile", exact=True)
    expect(profiles.get_by_role("option")).to_have_text(
        ["default (Ada)", "default@build (on the Machine build)", "A new profile…"]
    )
    profiles.select_option(label="A new profile…")
    submit(page, "Save", Name="shop", Private_hosts=shop.host)
    expect(side).to_contain_text(f"Profile: shop · Private hosts: {shop.host}")

    ada = site.run(Surfer.woken, site.world)

    async def begin(tool, **arguments):
        ada.begin(tool, **arguments)

    site.run(begin, "browser_open", url=shop.url)
    expect(page.get_by_role("log")).to_contain_text("with the logins of the profile “shop”")
    page.get_by_role("button", name="Allow for this Session").click()
    assert "Sign in" in site.run(ada.results)[0]["outline"]
    shows(side.get_by_role("img", name="The page, live"), GREEN)
    expect(entry(side, HOSTILE)).to_contain_text("Current")
    site.world.allow_hosts()
    site.run(ada.open, f"{shop.url}/help", new_tab=True)
    shows(side.get_by_role("img", name="The page, live"), BLUE)
    side.get_by_role("button", name=HOSTILE).click()
    shows(side.get_by_role("img", name="The page, live"), GREEN)
    expect(side.get_by_label("Follow the bot")).not_to_be_checked()
    expect(side.get_by_role("listitem").first).to_contain_text("HelpCurrent")
    site.run(ada.__call__, "browser_tabs", action="close")
    site.run(ada.__call__, "browser_tabs", action="select", tab_id=1)
    link(side, "Folders").click()
    watchers(site)(0)

    site.run(begin, "browser_ask_sign_in", url=f"{shop.url}/?token=1", end_turn=True)
    page.get_by_role("link", name="Open the Browser tab").click()
    expect(side).to_contain_text(f"Ada asks you to sign in at {shop.url}/")
    shows(side.get_by_role("img", name="The page, live"), GREEN)
    assert_sound(page, ["dark"])
    side.get_by_role("button", name="Take over").click()
    view = page.get_by_role("dialog", name="Ada's browser")
    expect(view).to_contain_text("Ada is waiting, and goes on when you resume.")
    canvas = fills_its_stage(view)

    canvas.click(position=control(4))
    shows(canvas, BLUE)
    fills_its_stage(view)
    page.keyboard.press("x")
    shows(canvas, RED)  # The last of a burst of frames.
    canvas.click(position=control(0))
    shows(canvas, GREEN)
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 222)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 222, steps=3)
    page.mouse.up()
    site.run(reached, shop, "/slid")

    canvas.click(position=control(0))
    page.keyboard.type("adx")
    page.keyboard.press("Backspace")
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "da", "selectionStart": 2, "selectionEnd": 2})
    keyboard.send("Input.insertText", {"text": "达"})
    page.keyboard.press("Tab")
    page.keyboard.type(PASSWORD[:-2])
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("(text) => navigator.clipboard.writeText(text)", PASSWORD[-2:])
    page.keyboard.press("ControlOrMeta+v")
    canvas.click(position=control(2))
    view.get_by_role("listbox").select_option(label="Work")
    assert_sound(page, ["light"])
    view.get_by_role("button", name="Choose").click()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(view.get_by_role("alertdialog")).to_contain_text("Sign in?")
    page.keyboard.press("Enter")
    shows(canvas, [255, 255, 255])
    assert shop.posted == "user=ad%E8%BE%BE&word=Tr0ub4dor+%263&realm=Work"
    page.keyboard.press("Escape")
    expect(view.get_by_role("button", name="Resume")).to_be_focused()
    page.keyboard.press("Enter")

    site.run(ada.results)
    assert "browser-resumed" in str(items(ada.request.last))
    assert site.run(ada.refusal, "browser_press_key", key="Enter") == "observe-first"
    assert site.run(ada.observe) == "Welcome back."
    for sentence in ("Ada asked you to sign in", "You paused the browser", "Ada read the page"):
        expect(entry(side, sentence)).to_be_visible()
    kept = b"".join(
        path.read_bytes() for path in site.world.home.root.glob("*.*") if path.is_file()
    )
    assert b"ask_sign_in" in kept
    assert "Tr0ub" not in f"{kept}{caplog.text}{ada.request.raw}"

    side.get_by_role("button", name="Options for the browser").click()
    page.get_by_role("menuitem", name="Sign out of every site").click()
    submit(page, "Reset the profile")
    expect(entry(side, "You reset the profile shop")).to_be_visible()
    expect(side).to_contain_text("No page is open.")


def test_a_phone_opens_a_site_and_works_it_by_touch(site, shop, other_site, monkeypatch):
    site.run(grant, site.world, shop, other_site)
    with monkeypatch.context() as patch:
        patch.setenv(programs.VARIABLE, "/nonexistent")
        page, side = open_side(site, "browser", viewport=NARROW, has_touch=True, is_mobile=True)
        expect(side).to_contain_text("sudo apt install chromium")
    side.get_by_role("button", name="Look again").tap()
    side.get_by_role("button", name="Sign in to a site").tap()
    submit(page, "Open", Address=shop.host)
    view = page.get_by_role("dialog", name="Ada's browser")
    canvas = fills_its_stage(view)
    shows(canvas, GREEN)
    expect(view.get_by_role("button", name=HOSTILE, exact=True)).to_be_visible()
    canvas.tap(position=control(1))
    expect(view.get_by_label("Type into the page")).to_have_attribute("type", "password")
    finger, box = page.context.new_cdp_session(page), canvas.bounding_box()
    at_once = time.time()  # A finger that rests before it moves would drag.
    for kind, heights in (("touchStart", [400]), ("touchMove", [300]), ("touchEnd", [])):
        points = [{"x": 340, "y": box["y"] + y} for y in heights]
        touch = {"type": kind, "touchPoints": points, "timestamp": at_once}
        finger.send("Input.dispatchTouchEvent", touch)
    site.run(reached, shop, "/scrolled")

    other_site.pages["/list"] = """<body style="margin:0;background:#00c"><select
        style="height:40px;width:300px" onchange="fetch('/' + value)"><option>a<option>b</select>"""
    shop.pages["/framed"] = f"""<body style="margin:0">
        <iframe style="border:0;width:100%;height:300px" src="{other_site.url}/list"></iframe>"""
    for address in (site.world.endpoint.origin, f"{shop.host}/framed"):
        view.get_by_label("Address").fill(address)
        page.keyboard.press("Enter")
        expect(view.get_by_role("alert")).to_have_count(int("framed" not in address))
    shows(canvas, BLUE)
    canvas.tap(position=control(0))
    view.get_by_role("listbox").select_option(label="b")
    view.get_by_role("button", name="Choose").tap()
    site.run(reached, other_site, "/b")
    view.get_by_role("button", name="Back").tap()
    shows(canvas, GREEN)

    view.get_by_role("button", name="Close", exact=True).tap()
    expect(view).to_be_hidden()
    expect(side).to_contain_text("Paused. Ada cannot use the browser until you resume.")
    shop.hits.clear()
    side.get_by_role("button", name="Resume").tap()
    site.run(reached, shop, "/1280")
    assert site.inbox() == []


@pytest.fixture
def other_site():
    with serve("localhost") as served:
        yield served
