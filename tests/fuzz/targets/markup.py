"""A model's Markdown, converted and split for each platform."""

import json
import random
import re
from dataclasses import replace

from actors.providers import markup
from actors.providers.discord import formatting as discord
from actors.providers.lark import formatting as lark
from actors.providers.slack import mrkdwn as slack
from actors.providers.telegram import formatting as telegram
from tests.fuzz.target import Target
from tests.providers.fakes.telegram import Html
from tests.providers.test_markup import document


def _shown(markdown, limit):
    """`Html` raises for what Telegram would refuse."""
    parts = markup.render(markdown, replace(telegram.DIALECT, limit=limit))
    return "".join("".join(Html(part).text for part in parts).split())


def check(data):
    """Parts fit, nobody is pinged, and no platform loses a character that is not markup."""
    markdown = data.decode(errors="replace")
    for dialect in (slack.DIALECT, discord.DIALECT, telegram.DIALECT, lark.DIALECT):
        parts = markup.render(markdown, replace(dialect, limit=200))
        assert all(part.strip() and dialect.length(part) <= 200 for part in parts)
        whole = "".join(parts)
        kept = whole.count("😀") + whole.count("%F0%9F%98%80")
        assert kept >= markdown.count("😀"), "text was lost"
        assert dialect is not slack.DIALECT or not re.search("<[!@#]", whole), "Slack would ping"
    assert _shown(markdown, 200) or not _shown(markdown, 10**6)
    for part in lark.render(markdown):
        json.loads(part)


def seeds():
    yield from (document(random.Random(seed))[0][:600].encode() for seed in range(6))
    yield '<!here> @everyone ![😀](https://a.test "😀") [😀]\n\n[😀]: a\n```😀\n`` &#60;'.encode()


TARGETS = {"markup": Target(check, seeds)}
