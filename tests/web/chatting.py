"""Finding the parts of a conversation on the page, and giving it a history."""

import re

from harness.attention.records import Cause
from harness.bots import registry as bots
from harness.messaging import channels, posting, sources
from harness.messaging.records import HUMAN, Links
from tests.kit.world import eventually

HOSTILE = "<img src=x onerror=alert(1)>"


def composer(page):
    return page.get_by_role("textbox", name=re.compile("message", re.IGNORECASE))


def log(page):
    return page.get_by_role("log")


def row(page, text):
    return log(page).get_by_role("article").filter(has=page.get_by_text(text, exact=True))


def bodies(page):
    return log(page).locator("article .markdown")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def write(page, text):
    composer(page).fill(text)
    composer(page).press("Enter")


def view_of(site, channel="Ada"):
    return f"#/channel/{site.call('channel.get', channel_id=channel)['channel']['channel_id']}"


def say(site, texts, *, by="Ada", to="Ada", **links):
    """A bot sends these, in one commit and without a turn. Returns their ids."""

    def post(tx):
        channel_id = channels.get(tx, HUMAN, to).channel_id
        author = channels.as_author(bots.get(tx, by).bot_id)
        sent = []
        for text in texts:
            initiator = sources.by_bot(Cause(channel_id, sources.last_id(tx)))
            sent.append(posting.send(tx, author, initiator, channel_id, text, Links(**links)))
        return [each.message_id for each in sent]

    return site.run(site.world.runtime.database.write, post)


def until(site, method, look, expected, **params):
    """Wait until `look` finds `expected` in the method's result."""

    async def seen():
        return look(await site.world.call(method, **params))

    site.run(eventually, seen, expected)


def spills_sideways(page):
    return page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('[role=log], .page-body')]"
        ".some((each) => each.scrollWidth > each.clientWidth)"
    )
