from contextlib import contextmanager

import pytest
import trio
from playwright.sync_api import expect

from tests.kit.site import NARROW, accessibility_violations, open_site
from tests.providers.fake import open_fake
from tests.providers.fakes import slack, telegram, wechat
from tests.providers.rig import Rig, parrot

HOSTILE = "<img src=x onerror=alert(1)>" + "W" * 50


@contextmanager
def served(site, fake):
    """On the host's thread."""

    async def serve(task_status):
        with trio.CancelScope() as scope:
            async with open_fake(fake):
                task_status.started(scope)
                await trio.sleep_forever()

    async def stop():
        scope.cancel()

    scope = site.run(site.world._nursery.start, serve)
    yield fake
    site.run(stop)
    assert fake.complaints == []


@pytest.fixture
def site(browser, tmp_path):
    with open_site(browser, tmp_path / "home", parrot) as opened:
        yield opened


@pytest.fixture
def fake(site, monkeypatch):
    monkeypatch.setitem(telegram.PERSON, "first_name", HOSTILE)
    with served(site, telegram.FakeTelegram()) as fake:
        yield fake


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def choose(page, opener, choice):
    page.get_by_role("main").get_by_role("button", name=f"Options for {opener}").click()
    page.get_by_role("menuitem", name=choice).click()


def assert_sound(page):
    expect(page.locator("img[src=x]")).to_have_count(0)
    assert accessibility_violations(page) == []


def test_telegram_is_set_up_through_to_a_reply_and_a_send_in_doubt_is_settled(site, fake):
    fake.privacy_mode = True
    page = site.open("#/settings/platforms/new")
    page.get_by_role("link", name="Telegram").click()
    page.get_by_label("Address").fill(fake.base_url)
    page.get_by_label("Bot token").fill("1:wrong")
    press(page, "Test and save")
    expect(page.get_by_role("alert")).to_contain_text("token")
    page.get_by_label("Bot token").fill(fake.credentials["token"])
    press(page, "Test and save")
    expect(page.locator(".caution")).to_contain_text("privacy", ignore_case=True)
    expect(page.get_by_label("Bot token")).to_have_count(0)
    press(page, "Bind")
    expect(page.get_by_text("Online", exact=True)).to_be_visible()
    site.run(fake.say, fake.dm, "knock")
    expect(page.get_by_role("list", name="Requests")).to_contain_text(HOSTILE)
    assert_sound(page)
    press(page, "Grant")
    page.get_by_role("radio", name="Member").check()
    assert_sound(page)
    press(page.get_by_role("dialog"), "Grant")
    expect(page.get_by_text("Granted.")).to_be_visible()

    page.get_by_role("link", name="Open the account").click()
    grants = page.get_by_role("list", name="Grants")
    expect(grants.get_by_text("Member", exact=True)).to_be_visible()
    choose(page, "DM with", "Change access")
    page.get_by_role("radio", name="Guest").check()
    press(page, "Save")
    expect(grants).to_contain_text("nothing of yours")
    choose(page, "DM with", "Edit")
    page.get_by_role("dialog").get_by_label("Ada").check()
    press(page, "Save")
    expect(page.get_by_text("Also shown in Ada")).to_be_visible()
    said = site.run(fake.say, fake.dm, "hello", files={HOSTILE: b"x"})
    site.run(fake.until, lambda: fake.posted)
    assert fake.posted[0].text.startswith("re hello")

    page.goto(
        page.url.partition("#")[0]
        + "#/channel/"
        + site.call("bot.get", bot_id="Ada")["dm_channel_id"]
    )
    message = page.get_by_role("article").filter(has_text="Outsider")
    for part in (HOSTILE, "Telegram", "hello"):
        expect(message).to_contain_text(part)
    fake.mishaps.append("break-after")
    site.run(fake.edit, said, "goodbye")
    expect(message).to_contain_text("goodbye")
    expect(message).to_contain_text("Edited")
    site.run(fake.say, fake.dm, "again")
    card = page.get_by_role("group", name="Did this message from Ada arrive?")
    expect(card).to_be_visible()
    assert_sound(page)
    press(card, "It arrived")
    expect(card).to_have_count(0)
    page.goto(page.url.partition("#")[0] + "#/search?q=goodbye")
    for part in (HOSTILE, "Outsider", "Edited"):
        expect(page.get_by_role("list", name="Results")).to_contain_text(part)

    with served(site, wechat.FakeWechat()) as phone:
        phone.verify_code = "42"
        page.goto(page.url.partition("#")[0] + "#/settings/platforms/new")
        page.get_by_role("link", name="WeChat").click()
        page.get_by_label("Address").fill(phone.base_url)
        press(page, "Show a QR code")
        expect(page.get_by_role("img", name="QR code")).to_be_visible()
        assert_sound(page)
        site.run(phone.scanned)
        page.get_by_label("The number on your phone").fill("42")
        press(page, "Continue")
        press(page, "Bind")
        expect(page.get_by_text("That chat is your own")).to_be_visible()
    account = site.call("provider.get", account_id="telegram")["account"]
    account_page = (
        f"{page.url.partition('#')[0]}#/settings/platforms/account/{account['account_id']}"
    )
    page.goto(account_page)
    page.get_by_role("link", name="Read the conversation").click()
    expect(page.get_by_role("article").filter(has_text="re hello")).to_be_visible()
    assert_sound(page)
    with page.expect_download() as download:
        page.locator(".file-card").click()
    assert download.value.path().read_bytes() == b"x"
    site.run(fake.react, fake.posted[0])
    expect(page.get_by_role("article").filter(has_text="Reaction")).to_contain_text("re hello")
    site.call("provider.pause", account_id="telegram")
    page.locator(".file-card").click()
    expect(page.get_by_text("That account is not connected now.")).to_be_visible()
    site.problems[:] = [each for each in site.problems if "502" not in each]
    site.call("provider.pause", account_id="telegram", paused=False)
    page.goto(account_page)
    expect(page.get_by_text("Online", exact=True)).to_be_visible()
    press(page, "Get a code")
    site.run(
        fake.say,
        fake.dm,
        page.get_by_role("group", name="One-time code").locator("pre").inner_text(),
    )
    expect(page.get_by_role("list", name="Your own chat")).to_contain_text(HOSTILE)
    site.run(fake.say, fake.dm, "it is me")
    page.get_by_role("link", name="Read the conversation").click()
    expect(page.get_by_role("article").filter(has_text="it is me")).to_contain_text("YouTelegram")


def test_an_account_is_managed_and_a_refused_send_goes_again(site, fake):
    site.run(Rig(site.world, fake).connect)
    fake.mishaps.append("refuse")
    site.run(fake.say, fake.group, "hello", mention=True)
    page = site.open("#/settings/platforms/outbox", viewport=NARROW, color_scheme="dark")
    sends = page.get_by_role("list", name="Outbox")
    expect(sends).to_contain_text("Not sent")
    press(sends, "Send again")
    expect(sends.get_by_text("Sent", exact=True)).to_be_visible()

    page.get_by_role("link", name="All accounts").click()
    page.get_by_role("link", name="harness_bot").click()
    choose(page, "Team", "Change attention")
    page.get_by_label("Mode").select_option("Silent")
    press(page, "Save")
    expect(page.get_by_role("list", name="Grants")).to_contain_text("Silent")
    press(page, "Trust a sender")
    page.get_by_label("Who has written").select_option(index=1)
    press(page, "Trust")
    expect(page.get_by_role("list", name="Trusted senders")).to_contain_text(HOSTILE)
    press(page, "Grant every conversation")
    press(page, "Let anyone in")
    expect(page.get_by_role("list", name="Grants")).to_contain_text("Every conversation")
    assert_sound(page)
    assert page.locator(".page-body").evaluate("it => it.scrollWidth <= it.clientWidth")
    choose(page, "the account", "Remove")
    press(page, "Remove")
    expect(page.get_by_text("No accounts yet")).to_be_visible()

    page.get_by_role("link", name="Connect a platform").click()
    page.get_by_role("link", name="Webhook").click()
    press(page, "Test and save")
    expect(page.get_by_role("group", name="Signing secret")).to_contain_text("whsec_")
    expect(page.get_by_role("group", name="URL to post to")).to_contain_text("/hooks/acct")


def test_a_recalled_message_loses_its_words_on_an_open_page(site):
    with served(site, slack.FakeSlack()) as fake:
        rig = site.run(Rig(site.world, fake).connect)
        site.run(rig.grant, fake.dm, routes=["Ada"])
        page = site.open("#/channel/Ada")
        said = site.run(fake.say, fake.dm, "not for you")
        message = page.get_by_role("article").filter(has_text="Outsider")
        expect(message).to_contain_text("not for you")
        site.run(fake.recall, said)
        expect(message).to_contain_text("Recalled by its sender")
        expect(message).not_to_contain_text("not for you")
        expect(page.get_by_role("navigation", name="Conversations")).to_contain_text(
            "Slack: No text"
        )

        page.goto(page.url.partition("#")[0] + "#/settings/platforms/new/slack")
        expect(page.get_by_role("link", name="https://api.slack.com/apps")).to_be_visible()
        assert_sound(page)
