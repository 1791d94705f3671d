import time

from playwright.sync_api import expect

from tests.kit.fake_github import serve_github
from tests.kit.site import accessibility_violations
from tests.memory.test_skills import skill
from tests.web.chatting import HOSTILE


def test_a_bot_and_a_skill_are_found_read_and_installed(site, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_github(tmp_path_factory.mktemp("github"), time.time) as github:
        site.call("settings.set", marketplace_index=github.index)
        for number in range(51):
            github.list(f"grace/bot{number}", "botharness-bot")
        github.list("grace/tea", "botharness-bot", "botharness-skill", description=HOSTILE)
        files = {"README.md": HOSTILE, "PERSONA.md": "Tea.", "skills/brew/SKILL.md": skill("brew")}
        commit = github.push("grace/tea", files | {"skills/brew/go.sh": "boil", "go.py": "pour"})
        page = site.open("#/inbox")
        main, dialog = page.get_by_role("main"), page.get_by_role("dialog")
        expect(main.get_by_role("heading", name="Inbox", exact=True)).to_be_visible()
        assert github.asked == []

        page.get_by_role("link", name="Marketplace", exact=True).click()
        main.get_by_role("button", name="Show more").click()
        expect(main.get_by_role("listitem")).to_have_count(52)
        main.get_by_role("searchbox").fill("tea")
        main.get_by_role("searchbox").press("Enter")
        expect(main.get_by_role("listitem")).to_have_count(1)
        assert github.asked == [200] * 3
        assert accessibility_violations(page) == []

        main.get_by_role("link", name="grace/tea").click()
        expect(main.locator("pre").first).to_have_text(HOSTILE)
        for name, text in {"go.sh": "boil", "go.py": "pour"}.items():
            main.get_by_text(name, exact=True).click()
            expect(main.get_by_text(text, exact=True)).to_be_visible()
        github.push("grace/tea", {"PERSONA.md": "Coffee."})
        main.get_by_role("button", name="Install", exact=True).click()
        expect(dialog).to_contain_text(commit)
        expect(dialog).to_contain_text("third party")
        dialog.get_by_role("button", name="Create bot").click()
        page.wait_for_url("**/#/channel/*")
        assert site.call("bot.get", bot_id="tea")["persona"] == "Tea."

        page.get_by_role("link", name="Marketplace", exact=True).click()
        expect(main.get_by_role("listitem")).to_have_count(50)
        github.faults = [(429, {"Retry-After": 600}, "")]
        main.get_by_role("link", name="Skills", exact=True).click()
        expect(main.get_by_role("alert")).to_contain_text("Try again after")
        site.run(_set_clock, site.world, 601)
        main.get_by_role("button", name="Try again").click()
        main.get_by_role("link", name="grace/tea").click()
        main.get_by_role("button", name="Install", exact=True).click()
        dialog.get_by_role("button", name="Install", exact=True).click()
        expect(dialog).to_have_count(0)
        assert list(site.call("skill.installed")["installed"][0]["skills"]) == ["brew"]


async def _set_clock(world, seconds_on):
    world.set_clock(seconds_on)
