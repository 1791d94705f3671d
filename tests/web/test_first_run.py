import pytest
from playwright.sync_api import expect

from tests.kit.fake_model import say
from tests.kit.site import NARROW, accessibility_violations, open_site
from tests.kit.world import echo

KEY = "sk-right-key"
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def site(browser, tmp_path):
    def script(request):
        return echo(request) if "remember" in request.tool_names else say("OK")

    with open_site(browser, tmp_path / "home", script, empty=True, key=KEY) as opened:
        yield opened


def greet(page):
    composer = page.get_by_role("textbox", name="message")
    composer.fill("Hello")
    composer.press("Enter")


def test_a_wrong_key_is_explained_and_corrected_on_the_way_to_a_first_reply(site):
    page = site.open()
    page.get_by_role("radio", name="Another server").check()
    page.get_by_label("Server address").fill(site.world.fake.base_url)
    page.get_by_label("Model name").fill(HOSTILE)
    page.get_by_label("API key").fill("sk-wrong")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("alert")).to_contain_text("Check the key")
    expect(page.get_by_label("Model name")).to_have_value(HOSTILE)
    expect(page.get_by_label("API key")).to_have_value("sk-wrong")
    assert site.call("model.list")["models"] == []
    assert accessibility_violations(page) == []
    site.world.fake.rejections.clear()

    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Create your first bot")).to_be_visible()
    assert page.locator("input[type=password]").count() == 0
    assert KEY not in page.content() + page.url + str(page.context.storage_state())
    page.reload()
    expect(page.get_by_role("combobox", name="Model")).to_contain_text(HOSTILE)
    page.get_by_label("Persona").fill("You are terse.")
    page.get_by_role("button", name="Create bot").click()
    greet(page)
    expect(page.get_by_role("main").get_by_text("re: Hello").first).to_be_visible()
    assert site.call("bot.get", bot_id="Ada")["persona"] == "You are terse."


def test_the_demo_is_labelled_needs_no_key_and_can_be_left_for_a_real_model(site):
    page = site.open(viewport=NARROW, color_scheme="dark")
    page.get_by_role("radio", name="Scripted demo Not an AI").check()
    assert accessibility_violations(page) == []
    page.get_by_role("button", name="Continue").click()
    name = page.get_by_role("textbox", name="Name", exact=True)
    name.fill("Demi")
    site.crash()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    site.start()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    expect(name).to_have_value("Demi")
    name.press("Enter")
    greet(page)
    expect(page.get_by_role("main").get_by_text("Scripted demo, not an AI").first).to_be_visible()

    page.goto(f"{site.world.endpoint.origin}/#/settings/models")
    page.get_by_role("button", name="Add a model").click()
    page.get_by_role("radio", name="Another server").check()
    page.get_by_label("Server address").fill(site.world.fake.base_url)
    page.get_by_label("Model name").fill("real")
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    page.get_by_role("dialog", name="Leave the demo?").get_by_role("button", name="Move").click()
    expect(page.get_by_role("listitem").filter(has_text="key saved")).to_contain_text("by Demi")
