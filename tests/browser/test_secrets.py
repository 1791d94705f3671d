"""What a page could get out of a bot by an address, and what stays of a password."""

import json
from urllib.parse import parse_qs

import pytest

from tests.browser.surfing import Surfer, decide, grant, next_card
from tests.kit.fake_model import call, calls, raw_call, say
from tests.kit.world import Puppet, open_world

PASSWORD = 'Tr0ub4dor "&3'
FORM = """<form method=post action=/in><input name=user aria-label=User>
    <input name=word type=password aria-label=Word><button>Go</button></form>"""


def welcome(request):
    return f"Your password is {parse_qs(request.body.decode())['word'][0]}"


def assert_gone(world, word):
    assert word not in "".join(str(request.raw) for request in world.fake.requests)
    for path in world.home.root.rglob("*"):
        if path.is_file() and not path.is_relative_to(world.home.browsers):
            assert word.encode() not in path.read_bytes(), path


async def test_links_open_and_a_composed_address_asks(world, site, other):
    site.pages["/"] = f"<a href=next?a=1>Next</a> <a href={other.url}/far>Far</a>"
    site.pages["/next"] = other.pages["/far"] = other.pages["/c"] = "Here."
    ada = await Surfer.of(world, site, other, trusting=False)
    assert "→ /next?a=1]" in (await ada.open(site.url))["outline"]
    for url in (f"{site.url}/next?a=1", f"{other.url}/far"):
        assert (await ada.open(url))["outline"] == "Here."
    for url in (f"{other.url}/c?the-diary", f"{other.url}/far#the-diary"):
        ada.begin("browser_open", url=url)
        assert (await decide(world, allow=False))["power"] == f"open {other.host}"
        assert (await ada.results())[0]["code"] == "denied"
    assert other.hits == ["/far"]


async def test_a_rule_for_the_browser_opens_no_host(world, site, other):
    site.pages["/"] = other.pages["/c"] = "Here."
    await grant(world, site, other)
    ada = await Surfer.woken(world)
    ada.begin("browser_open", url=site.url)
    number = str((await next_card(world))["approval_id"])
    await world.call("approval.decide", item_id=number, allow=True, remember="broad")
    await ada.results()
    await world.call("browser.set_access", bot_id="Ada", enabled=False)
    await grant(world, site, other)
    ada.begin("browser_open", url=f"{other.url}/c?the-diary")
    card = await decide(world, allow=True)
    assert "use the browser" in card["title"] and other.host in card["title"]
    assert (await ada.results())[0]["outline"] == await ada.observe() == "Here."


@pytest.mark.parametrize("api", ["openai", "anthropic", "openai-responses"])
async def test_a_password_reaches_its_field_and_nothing_else(tmp_path, site, api):
    posted = []
    site.pages["/"] = FORM
    site.pages["/in"] = lambda request: posted.append(request.body) or welcome(request)
    async with open_world(tmp_path, Puppet(), api=api) as world:
        await world.call("channel.subscribe", channel_id="Ada")
        ada = await Surfer.of(world, site)
        await ada.open(site.url)
        ada.request.answer(
            calls(
                call("browser_type", ref=ada.ref("User"), text="ada-lovelace"),
                call("browser_type", ref=ada.ref("Word"), text=PASSWORD, submit=True),
                reasoning=f"I will type {PASSWORD} now.",
            )
        )
        stand_in = (await ada.results())[1]["outline"].removeprefix("Your password is ")
        assert stand_in.startswith("[password ") and "ada-lovelace" in str(ada.request.raw)
        await ada.open(site.url)
        await ada.type("Word", stand_in, submit=True)
        assert [parse_qs(body.decode())["word"] for body in posted] == [[PASSWORD]] * 2
        ada.request.answer(say(f"I used {PASSWORD}."))
        await world.rpc.until(lambda: "I used" in str(world.rpc.notifications("channel.message")))
        assert await world.said() == [f"I used {stand_in}."]
        drafts = world.rpc.notifications("channel.draft")
        assert stand_in in "".join(each["delta"] for each in drafts)
        assert_gone(world, "Tr0ub4dor")


async def test_a_password_stays_out_of_calls_that_fail(world, site):
    site.pages["/"] = FORM
    ada = await Surfer.of(world, site)
    await ada.open(site.url)
    word = ada.ref("Word")
    assert await ada.refusal("browser_type", ref=word + 99, text="Tr0ub4dor") == "stale-ref"
    assert await ada.refusal("browser_type", text="Tr0ub4dor") == "invalid-arguments"
    await ada.together(raw_call("BrowserType", json.dumps({"ref": str(word), "text": "Tr0ub4dor"})))
    assert await ada.refusal("browser_type", ref=word, text="[password 000000]") == "not-found"
    assert_gone(world, "Tr0ub4dor")


async def test_a_password_can_be_a_plain_word_or_pressed_key_by_key(world, site):
    site.pages["/"], site.pages["/in"] = FORM + "For the admin.", welcome
    ada = await Surfer.of(world, site)
    await ada.open(site.url)
    await ada.type("Word", "admin")
    assert "For the admin." in await ada.observe()
    await ada("browser_press_key", key="§")
    logged = json.dumps(await world.events())
    assert not any(word in logged for word in ('"admin', "\\u00a7"))
    assert (await ada.click("Go"))["outline"] == "Your password is admin§"


async def test_a_secret_is_typed_only_into_a_password_field_of_its_own_site(world, site, other):
    posted = []
    site.pages["/"] = other.pages["/"] = FORM
    site.pages["/in"] = lambda request: posted.append(request.body) or welcome(request)
    await world.call("secret.set", bot_id="Ada", name="LOGIN", value=PASSWORD, hosts=[site.host])
    ada = await Surfer.of(world, site, other)
    await ada.open(other.url)
    assert (
        await ada.refusal("browser_type_secret", ref=ada.ref("Word"), name="LOGIN") == "forbidden"
    )
    await ada.open(site.url)
    for field, name, code in (("User", "LOGIN", "not-actionable"), ("Word", "NONE", "not-found")):
        assert await ada.refusal("browser_type_secret", ref=ada.ref(field), name=name) == code

    typed = await ada("browser_type_secret", ref=ada.ref("Word"), name="LOGIN", submit=True)

    assert parse_qs(posted[0].decode())["word"] == [PASSWORD]
    assert typed["outline"] == "Your password is [secret]"
    await world.call("secret.delete", bot_id="Ada", name="LOGIN")
    assert_gone(world, "Tr0ub4dor")
