import httpx2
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


def test_a_cookie_is_no_use_to_another_site_or_when_altered(site):
    origin = site.world.endpoint.origin
    with httpx2.Client(base_url=origin, trust_env=False) as http:
        http.get(site.link())
        policy = http.get("/").headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        upload = {"params": {"key": "k", "name": "n"}, "content": b"x"}
        assert http.put("/files", **upload).status_code == 401
        assert (
            http.put("/files", **upload, headers={"Origin": "http://127.0.0.1:1"}).status_code
            == 403
        )
        assert http.put("/files", **upload, headers={"Origin": origin}).status_code == 200
        ((name, value),) = http.cookies.items()
        http.cookies.clear()
        for altered in (f"9{value}", "é.x".encode().hex(), "."):
            assert http.get("/", headers={"Cookie": f"{name}={altered}"}).status_code == 401


def test_a_page_reconnects_after_a_restart_without_signing_in_again(site):
    page = site.open("#/inbox")
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    site.crash()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    site.start()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
