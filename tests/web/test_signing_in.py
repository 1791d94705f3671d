from playwright.sync_api import expect

from tests.kit.site import accessibility_violations


def test_a_link_signs_one_browser_in_with_a_cookie_that_scripts_cannot_read(browser, site):
    link, first, second = site.link(), browser.new_page(), browser.new_page()
    first.goto(link)
    expect(first.get_by_role("navigation", name="Conversations")).to_be_visible()
    (cookie,) = first.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert site.world.endpoint.token not in cookie["value"] and "code=" not in first.url
    assert second.goto(link).status == 401
    expect(second.get_by_text("botharness open")).to_be_visible()
    assert accessibility_violations(second) == []


def test_signing_out_does_so_in_every_tab(browser, site):
    context = browser.new_context()
    tabs = context.new_page(), context.new_page()
    for tab in tabs:  # Each by a link of its own.
        tab.goto(site.link())
        expect(tab.get_by_role("navigation", name="Conversations")).to_be_visible()
    tabs[1].goto(f"{site.world.endpoint.origin}/#/settings/system")
    tabs[1].get_by_role("button", name="Sign out").click()
    for tab in tabs:
        expect(tab.get_by_role("heading", name="Sign in to BotHarness")).to_be_visible()
    context.close()


def test_a_page_reconnects_after_a_restart_without_signing_in_again(site):
    page = site.open("#/inbox")
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    site.crash()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    site.start()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    other = page.context.new_page()
    other.goto(site.world.endpoint.origin)
    expect(other.get_by_role("link", name="Ada").first).to_be_visible()
