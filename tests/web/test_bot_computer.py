"""The Computer tab: a real program on the bot's desktop is watched and used through the page."""

from playwright.sync_api import expect

from tests.computer.operating import Operator, holds, require_programs
from tests.web.sidebar import assert_sound, entry, open_side
from tests.web.test_bot_browser import shows


def test_the_human_allows_watches_takes_over_and_hands_back(site):
    require_programs()
    page, side = open_side(site, "computer")
    side.get_by_role("switch", name="Computer Access").check()
    expect(side).to_contain_text("The desktop is not running.")
    ada = site.run(Operator.woken, site.world)

    async def begin():
        ada.begin("computer_start", command="l3afpad note.txt")

    site.run(begin)
    expect(page.get_by_role("log")).to_contain_text("in the sandbox and with no network")
    page.get_by_role("button", name="Allow for this Session").click()
    site.run(ada.results)
    site.run(ada.see, "menu: File")
    site.run(ada.do, "window", ref=ada.find("window"), action="maximize")
    shows(side.get_by_role("img", name="The desktop, live"), [255, 255, 255])
    assert_sound(page, ["dark"])

    side.get_by_role("button", name="Take over").click()
    view = page.get_by_role("dialog", name="Ada's computer")
    expect(view).to_contain_text("Ada cannot use the computer until you resume.")
    view.get_by_role("img", name="The desktop, live").click()
    page.keyboard.type("Hello!")
    page.keyboard.press("Control+s")
    (home,) = site.world.home.desktops.iterdir()
    site.run(holds, home / "note.txt", "Hello!")
    view.get_by_role("button", name="Resume").click()
    for sentence in ("Ada started l3afpad", "You handed the computer back"):
        expect(entry(side, sentence)).to_be_visible()

    side.get_by_role("button", name="Options for the computer").click()
    page.get_by_role("menuitem", name="Choose the desktop").click()
    page.get_by_label("Desktop", exact=True).select_option("screen")
    expect(page.get_by_text("There the bot has no sandbox.")).to_be_visible()
