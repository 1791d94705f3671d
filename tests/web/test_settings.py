from playwright.sync_api import expect

from tests.kit.fake_model import say
from tests.kit.site import accessibility_violations, open_site

HOSTILE = "<img src=x onerror=alert(1)>" + "W" * 50


def choose(page, opener, choice):
    page.get_by_role("main").get_by_role("button", name=f"Options for {opener}").click()
    page.get_by_role("menuitem", name=choice).click()


def a_machine_is_added_granted_and_removed(site, page):
    dialog = page.get_by_role("dialog")
    page.get_by_role("link", name="Machines").click()
    page.get_by_role("button", name="Add a Machine").click()
    dialog.get_by_label("Name", exact=True).fill("far")
    dialog.get_by_label("Kind").select_option("Another command")
    dialog.get_by_label("A command that starts").fill("sh -c 'echo No route. >&2'")
    assert accessibility_violations(page) == []
    dialog.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name="Test far").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be used: No route.")
    page.get_by_role("button", name="Grant to a bot: far").click()
    dialog.get_by_label("Folders there").fill("/srv/app")
    dialog.get_by_role("button", name="Grant", exact=True).click()
    expect(page.get_by_role("list", name="Bots that have far")).to_contain_text("Ada/srv/app")
    page.get_by_role("button", name="Edit far").click()
    dialog.get_by_label("What it is for").fill(HOSTILE)
    dialog.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main").get_by_text(HOSTILE)).to_be_visible()
    assert accessibility_violations(page) == []
    listed = site.call("machine.list")
    assert listed["machines"][0]["command"][2] == "echo No route. >&2" and listed["grants"]
    page.get_by_role("button", name="Remove far").click()
    dialog.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No Machines yet")).to_be_visible()


def test_every_setting_can_be_changed_and_an_edit_survives_changes_elsewhere(site):
    page = site.open("#/settings")
    page.get_by_label("Your name").fill(HOSTILE)
    expect(page.locator("main form input")).to_have_count(len(site.call("settings.get")))
    expect(page.get_by_role("textbox", name="message")).to_have_count(0)
    site.restart()
    site.call("settings.set", human_name="Elsewhere", hop_limit=5)
    expect(page.get_by_label("Longest chain")).to_have_value("5")
    page.get_by_label("Assignments at once").fill("7")
    page.get_by_label("Invited bots join").uncheck()
    page.get_by_label("Time zone").fill("Mars/Olympus")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("time zone")
    assert accessibility_violations(page) == []
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expected = {
        "human_name": HOSTILE,
        "hop_limit": 5,
        "assignment_limit": 7,
        "auto_accept_invites": False,
        "time_zone": "Asia/Tokyo",
    }
    assert site.call("settings.get").items() >= expected.items()

    a_machine_is_added_granted_and_removed(site, page)

    page.get_by_role("link", name="Appearance").click()
    expect(page.get_by_role("link", name="Appearance")).to_be_focused()
    page.get_by_label("Theme").select_option("Dark")
    page.get_by_label("Language").select_option("中文")
    expect(page.get_by_role("heading", level=1)).to_have_text("设置")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert accessibility_violations(page) == []


def test_models_and_presets_are_managed_without_showing_a_key(browser, tmp_path):
    with open_site(browser, tmp_path / "home", lambda _: say("OK"), key="sk-secret") as site:
        page = site.open("#/settings/models", color_scheme="dark")
        dialog = page.get_by_role("dialog")
        page.get_by_role("button", name="Test main").click()
        expect(page.get_by_text("It answered in")).to_be_visible()
        choose(page, "main", "Edit")
        expect(page.get_by_label("API key")).to_have_value("")
        page.get_by_label("Model name").fill("newer")
        page.get_by_text("More options").click()
        page.get_by_label("Context size").fill("32000")
        page.get_by_label("More request fields").fill("{top_p")
        dialog.get_by_role("button", name="Save").click()
        expect(page.get_by_role("alert")).to_contain_text("JSON object")
        assert accessibility_violations(page) == []
        page.get_by_label("More request fields").fill("")
        page.get_by_label("Private headers").fill("X-Team: sk-secret:2")
        dialog.get_by_role("button", name="Save").click()
        expect(dialog).to_be_hidden()
        (model,) = site.call("model.list")["models"]
        assert (model["model"], model["context_tokens"]) == ("newer", 32000) and model["key_id"]
        assert model["header_names"] == ["x-team"]
        assert site.world.fake.requests[-1].headers["x-team"] == "sk-secret:2"
        assert "sk-secret" not in page.content()
        choose(page, "main", "Remove")
        expect(page.get_by_text("This model is used by Ada")).to_be_visible()

        site.add_model(HOSTILE)
        expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
        page.get_by_role("link", name="Model Presets").click()
        page.get_by_role("button", name="New preset").click()
        dialog.get_by_label("Name").fill(HOSTILE)
        dialog.get_by_role("combobox", name="Model").select_option("main")
        page.get_by_role("button", name="Allow a model").click()
        work = page.get_by_role("group", name="For Assignments")
        work.get_by_role("combobox", name="Model").select_option(HOSTILE)
        work.get_by_label("Reasoning effort").fill("high")
        assert accessibility_violations(page) == []
        dialog.get_by_role("button", name="Save").click()
        expect(page.get_by_text(f"Talks with main; works with {HOSTILE} (high)")).to_be_visible()
        page.get_by_role("button", name=f"Remove {HOSTILE}").click()
        dialog.get_by_role("button", name="Remove").click()
        expect(page.get_by_text("No presets yet")).to_be_visible()

        page.go_back()
        choose(page, HOSTILE, "Remove")
        dialog.get_by_role("button", name="Remove").click()
        expect(page.get_by_role("heading", level=3)).to_have_text(["main"])


def test_live_actors_checks_clearing_storage_and_signing_out(browser, tmp_path):
    with open_site(browser, tmp_path / "home", lambda _: say("OK")) as site:
        page = site.open("#/settings/system")
        expect(page.get_by_role("button", name="Copy its path")).to_be_visible()
        site.send("Hello.")
        expect(page.get_by_role("list", name="Actors")).to_contain_text("Ada")
        page.get_by_role("button", name="Run checks").click()
        expect(page.get_by_role("listitem").filter(has_text="Model main")).to_contain_text("Fine")
        assert accessibility_violations(page) == []

        download = site.world.home.output("ses_1") / "downloads/first/invoice.pdf"
        download.parent.mkdir(parents=True)
        download.write_bytes(bytes(2**20))
        page.get_by_role("link", name="Storage").click()
        page.get_by_role("button", name="Clear 1.0 MB").click()
        assert (accessibility_violations(page), download.exists()) == ([], True)
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        expect(page.get_by_text("Freed 1.0 MB.")).to_be_visible()
        assert not download.exists()

        page.get_by_role("link", name="System").click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("navigation", name="Conversations")).to_be_hidden()
        expect(page.get_by_text("botharness open")).to_be_visible()
        assert page.context.cookies() == []
        site.problems[:] = [each for each in site.problems if "401" not in each]


def test_a_new_address_gets_the_saved_key_only_with_a_tick(browser, tmp_path):
    with open_site(browser, tmp_path / "home", lambda _: say("OK"), key="sk-secret") as site:
        page, fake = site.open("#/settings/models"), site.world.fake
        choose(page, "main", "Edit")
        page.get_by_label("Server address").fill(fake.base_url.replace("127.0.0.1", "localhost"))
        page.get_by_role("dialog").get_by_role("button", name="Save").click()
        expect(page.get_by_role("alert")).to_contain_text("Nothing was sent")
        assert not fake.requests
        page.get_by_label("Send the saved key").check()
        page.get_by_role("dialog").get_by_role("button", name="Save").click()
        expect(page.get_by_role("dialog")).to_be_hidden()
        assert fake.requests[-1].headers["authorization"] == "Bearer sk-secret"
