"""A Chromium with the extension loaded plays the Human's daily browser."""

import base64
import io
import zipfile

import pytest
from playwright.sync_api import expect

from actors.browser import programs
from actors.browser.chromium.cdp import CdpError
from tests.browser.sites import Answer, serve
from tests.browser.surfing import Surfer, next_card
from tests.kit.impostor import Impostor
from tests.kit.site import accessibility_violations
from tests.kit.waiting import PATIENCE_SECONDS
from tests.kit.world import eventually
from tests.web.sidebar import assert_sound, choose, open_side, submit
from tests.web.test_proving import port_taken

UNDRAWN = "content-visibility:auto;margin-top:9999px"  # Laying it out takes seconds.
FORM = """<title>Order</title><h1>Your order</h1>
    <label>Note <input id=note value=typed-1></label>
    <label>Gift <input type=checkbox checked></label>
    <select><option selected>typed-2</select><div contenteditable>typed-3 <b>typed-4</b></div>
    <label>Word <input type=password value=typed-5></label>
    <button onclick="out.textContent = 'Sent ' + note.value">Send</button><p id=out></p>
    <button onclick="out.textContent = confirm('Sure?')">Drop</button>
    <a href=/next>Next</a> <a href=/next target=_blank>Beside</a><iframe src="%s/frame"></iframe>"""


@pytest.fixture
def shop():
    def account(request):
        return "Welcome back." if "session=1" in request.headers.get("Cookie", "") else "Who?"

    with serve() as served, serve() as intranet:
        framing = served.url.replace("127.0.0.1", "localhost")
        served.intranet = intranet
        intranet.pages["/"] = "<title>Payroll</title>Salaries"
        served.pages |= {
            "/": Answer(FORM % framing, headers={"Set-Cookie": "session=1"}),
            "/frame": "In a frame <input value=typed-6>",
            "/next": "<title>Next</title>The next page",
            "/account": account,
            "/long": f"<p style='{UNDRAWN}'>" + "long 😀 " * 40_000 + "<p>The end",
            "/nothing": Answer("", 204),
            "/file": Answer("Saved", headers={"Content-Disposition": "attachment"}),
            "/inside": Answer("", 302, {"Location": intranet.url}),
        }
        yield served


@pytest.fixture
def daily(site, browser, tmp_path):
    packed = base64.b64decode(site.call("browser.extension")["zip"])
    zipfile.ZipFile(io.BytesIO(packed)).extractall(folder := tmp_path / "extension")
    with browser.browser_type.launch_persistent_context(
        tmp_path / "daily",
        executable_path=programs.find(),  # The headless shell loads no extension.
        args=[f"--load-extension={folder}", "--disable-gpu", "--disable-software-rasterizer"],
        ignore_default_args=["--disable-extensions", "--disable-back-forward-cache"],
        locale="en-GB",
    ) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield context


async def trust(world):
    world.allow_hosts()


class Sharing:
    """The Human at the popup, and the bot Ada."""

    def __init__(self, site, daily):
        worker = next(iter(daily.service_workers), None) or daily.wait_for_event("serviceworker")
        self.site, self.popup = site, daily.new_page()
        self.popup.goto(worker.url.replace("worker.js", "popup.html"))
        self.ada = site.run(Surfer.woken, site.world)

    def pair(self, code):
        self.popup.get_by_label("Pairing code").fill(code)
        self.popup.get_by_role("button", name="Pair", exact=True).click()

    def look_at(self, tab):
        tab.bring_to_front()
        self.popup.reload()

    def share(self, tab, button, *, page=None, remember=None):
        """Returns the card, and what Ada then sees first."""
        self.look_at(tab)
        self.popup.get_by_role("button", name=button).click()
        self.until_tabs(True)

        async def observe():
            self.ada.begin("browser_observe")
            return await next_card(self.site.world)

        card = self.site.run(observe)
        if page:
            page.get_by_role("button", name="Allow for this Session").click()
        else:
            item_id = f"approval:{card['approval_id']}"
            self.site.call("approval.decide", item_id=item_id, allow=True, remember=remember)
        (seen,) = self.site.run(self.ada.results)
        self.ada.outline = seen["outline"]
        return card["title"], seen

    def until_tabs(self, wanted):
        async def look():
            status = await self.site.world.call("browser.status", bot_id="Ada")
            return bool(status["tabs"]), bool(status["access"]["shared"])

        self.site.run(eventually, look, (wanted, wanted))

    def until(self, tool, holds):
        """For what a call waits only a moment for: a frame, a pop-up or a download."""

        async def look():
            self.result = await self.ada(f"browser_{tool}")
            return bool(holds(self.result))

        self.site.run(eventually, look, True)
        return self.result

    def __call__(self, tool, **arguments):
        return self.site.run(self.ada, f"browser_{tool}", **arguments)

    def refuses(self, method, **params):
        with pytest.raises(CdpError, match="shared"):
            self.sends(method, **params)

    def sends(self, method, whole=False, **params):
        """Past the driver, so that only the extension stands in the way."""

        async def send():
            (driver,) = self.site.world.runtime.browsers._shared.values()
            tab = driver._targets.shared.front
            handle = (await tab.documents.main()).handle
            session = driver._root if whole else tab.session
            return await session.send(method, objectId=handle, targetId=tab.target_id, **params)

        return self.site.run(send)


def test_the_human_shares_a_tab_and_then_the_whole_browser(site, daily, shop):
    framing = shop.host.replace("127.0.0.1", "localhost")
    site.call("browser.set_access", bot_id="Ada", enabled=True, private_hosts=[shop.host, framing])
    page, side = open_side(site, "browser")
    side.get_by_role("button", name="Pair", exact=True).click()
    code = page.get_by_role("dialog").locator("pre").inner_text()
    page.keyboard.press("Escape")
    use = Sharing(site, daily)
    popup = use.popup
    use.pair(code[:-1] + "x")
    expect(popup.get_by_role("alert")).to_contain_text("nothing was sent")
    use.pair(code)
    expect(side).to_contain_text("Connected")

    other, tab = daily.pages[0], daily.new_page()
    other.goto(site.world.endpoint.origin.replace("127.0.0.1", "localhost") + "/healthz")
    use.look_at(other)
    expect(popup.locator("main")).to_contain_text("This page cannot be shared.")
    tab.goto(shop.url)
    use.look_at(tab)
    expect(popup.get_by_role("heading", name="Order")).to_be_visible()
    assert accessibility_violations(popup) == []

    # To read.
    title, seen = use.share(tab, "Share this tab to read", page=page)
    assert title == "read the tab that you share, for this Session"
    assert "# Your order" in seen["outline"]
    seen = use.until("observe", lambda result: "In a frame" in result["outline"])
    assert "typed-" not in seen["outline"]
    assert "checked" not in seen["outline"]
    assert use("click", ref=use.ada.ref("Send"))["code"] == "not-shared"
    assert [each["title"] for each in use("tabs")["tabs"]] == ["Order"]
    use.refuses("Runtime.evaluate", expression="document.cookie")
    use.refuses("Runtime.callFunctionOn", arguments=[{"value": "act"}])
    use.refuses("Page.captureScreenshot")
    use.refuses("Input.insertText", text="x")
    expect(side).to_contain_text("Ada can read one tab.")
    assert_sound(page, ["light"])
    tab.reload()
    assert use("observe")["code"] == "sharing-ended"
    expect(popup.get_by_role("status")).to_contain_text("the tab left its page")
    use.until_tabs(False)
    assert use("observe")["code"] == "sharing-ended"

    # To control. Each share asks again, and the rule that is saved here is none for the others.
    _, seen = use.share(tab, "Share this tab to control", remember="broad")
    assert "Note = typed-1" in seen["outline"]
    assert "typed-5" not in seen["outline"]
    site.run(use.ada.type, "Note", "two, please")
    assert "Sent two, please" in site.run(use.ada.click, "Send")["changed"]
    tab.on("dialog", lambda dialog: None)  # Else Playwright answers it.
    assert site.run(use.ada.click, "Drop")["dialog"]["message"] == "Sure?"
    assert "+ true" in use("dialog", accept=True)["changed"]
    assert use.sends("Page.captureScreenshot", format="jpeg")["data"].startswith("/9j/")
    site.call("browser.pause", bot_id="Ada")
    assert use("observe")["code"] == "browser-paused"
    site.call("browser.resume", bot_id="Ada", wake=False)
    assert site.run(use.ada.click, "Send")["code"] == "observe-first"
    use("observe")
    assert "clipboard" in use("press_key", key="Control+v")["message"]
    assert use("open", url=shop.intranet.url)["code"] == "not-shared"
    use.refuses("Network.getCookies")
    use.refuses("Page.navigate", url=shop.url)
    use.refuses("Target.createTarget", whole=True)
    with tab.expect_popup() as opened:
        assert "not shared with you" in str(site.run(use.ada.click, "Beside")["notes"])
    opened.value.close()
    left = site.run(use.ada.click, "Next")
    assert left["code"] == "sharing-ended"
    assert "The next page" not in str(left)
    expect(tab.locator("body")).to_have_text("The next page")

    for end in (
        popup.get_by_role("button", name="Stop sharing").click,
        side.get_by_role("button", name="Stop sharing").click,
        lambda: [site.call("browser.set_access", bot_id="Ada", enabled=on) for on in (False, True)],
    ):
        use.share(tab, "Share this tab to read")
        end()
        use.until_tabs(False)
        expect(popup.get_by_role("button", name="Stop sharing")).to_be_hidden()
        assert not tab.is_closed()
    use.share(tab, "Share this tab to read")
    tab.close()
    expect(popup.get_by_role("status")).to_contain_text("the tab was closed")

    # The whole profile, but for the host's own pages and for private addresses.
    inside, tab = daily.new_page(), daily.new_page()
    inside.goto(shop.intranet.url)
    tab.goto(shop.url)
    _, seen = use.share(tab, "Share the whole profile")
    assert [each["title"] for each in use("tabs")["tabs"]] == ["Order"]
    use.refuses("Target.closeTarget", whole=True)
    use.refuses("Page.navigate", url=shop.url)
    site.run(trust, site.world)
    assert site.run(use.ada.click, "Next")["outline"] == "The next page"
    use.ada.outline = use("tabs", action="back")["outline"]
    site.run(use.ada.click, "Beside")
    *_, beside = use.until("tabs", lambda result: "Next" in str(result["tabs"]))["tabs"]
    assert use("tabs", action="select", tab_id=beside["tab_id"])["outline"] == "The next page"
    use("open", url=f"{shop.url}/nothing")
    assert [each["url"] for each in use("tabs")["tabs"] if each["current"]] in (
        [""],
        ["about:blank"],
    )
    use("open", url=f"{shop.url}/long")  # Its outline needs more than one frame.
    assert use("wait", text="The end", seconds=0).get("notes") is None
    assert use("open", url=f"{shop.url}/account")["outline"] == "Welcome back."
    told = [use("open", url=f"{shop.url}/file")]
    use.until("observe", lambda result: told.append(result) or "download" in str(told))
    use.refuses("Page.navigate", url=site.world.endpoint.origin)
    use.refuses("Storage.getCookies")
    mine = use("observe")["tab_id"]
    tab.goto(f"{site.world.endpoint.origin}/healthz")
    assert "code" in use("tabs", action="select", tab_id=seen["tab_id"])
    tab.goto(shop.url)
    use("tabs", action="select", tab_id=mine)
    assert use("open", url=site.world.endpoint.origin)["code"] == "private-address"
    assert use("open", url=f"{shop.url}/inside")["code"] == "private-address"
    assert use("observe")["code"] == "private-address"
    use("tabs", action="close")
    (theirs,) = (each["tab_id"] for each in use("tabs")["tabs"] if each["title"] == "Order")
    assert "stays open" in use("tabs", action="close", tab_id=theirs)["notes"][0]
    assert tab.url == f"{shop.url}/"

    # It outlasts a restart, and a tab's share does not.
    page.goto("about:blank")
    with port_taken(site, impostor := Impostor()):
        use.look_at(tab)
        expect(popup.get_by_role("alert")).to_contain_text("nothing was sent")
    assert impostor.targets
    assert len(impostor.frames) <= 6 * len(impostor.targets)  # It was only told goodbye.
    use.look_at(tab)
    use.until_tabs(True)
    popup.get_by_role("button", name="Stop sharing").click()
    popup.get_by_role("button", name="Share this tab to control").click()
    use.until_tabs(True)
    site.restart()
    expect(popup.get_by_role("status")).to_contain_text("the host went away")
    use.until_tabs(False)

    use.look_at(tab)
    popup.get_by_role("button", name="Share the whole profile").click()
    use.until_tabs(True)
    page, side = open_side(site, "browser")
    choose(side.get_by_role("listitem").filter(has_text="Connected"), "Unpair…")
    submit(page, "Unpair")
    use.until_tabs(False)
    use.pair(code)
    expect(popup.get_by_role("alert")).to_contain_text("does not know this pairing")
    use.pair(f"{site.world.endpoint.origin}#{site.call('browser.pair')['code']}")
    expect(side).to_contain_text("Connected")
    popup.get_by_role("button", name="Unpair").click()
    expect(side).to_contain_text("Pair it, and you can")
