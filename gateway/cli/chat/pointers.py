"""Mentions and references in a chat. Each is an id that the user picked: no text is parsed."""

import re
from collections.abc import Mapping, Sequence

from gateway.cli.showing.channel_view import ChannelView
from gateway.cli.terminal.output import listed
from harness.messaging.records import ChannelKind, Links

ALL_BOTS = Links(mention_all_bots=True)


def on_offer(view: ChannelView) -> dict[str, Links]:
    """By label. In a DM, a mention points the bot to a colleague and wakes nobody else."""
    in_group = view.kind is ChannelKind.GROUP
    bots = view.bots if in_group else view.names.bots.values()
    offers = {f"@{bot.name}": Links(mention_bot_ids=(bot.bot_id,)) for bot in bots}
    if in_group:
        offers["@all bots"] = ALL_BOTS
    for channel_id, channel in view.names.channels.items():
        if channel.kind is ChannelKind.GROUP:
            label = f"#{view.names.handle(channel_id)}"
            offers[label] = Links(reference_channel_ids=(channel.channel_id,))
    return offers


def merge(several: Sequence[Links]) -> Links:
    bots = (bot_id for each in several for bot_id in each.mention_bot_ids)
    groups = (group_id for each in several for group_id in each.reference_channel_ids)
    return Links(
        mention_bot_ids=tuple(dict.fromkeys(bots)),
        mention_all_bots=any(each.mention_all_bots for each in several),
        reference_channel_ids=tuple(dict.fromkeys(groups)),
    )


def preview(view: ChannelView, links: Links) -> str:
    """Empty if there is nothing to tell."""
    targets = view.names.targets(links)
    if links.mention_all_bots:
        targets[0] += f" ({listed((bot.name for bot in view.bots), 20)})"
    return f"Your next message goes with {listed(targets)}." if targets else ""


class Picker:
    """Completes `@` and `#` in the line being typed, and remembers what was picked."""

    def __init__(self) -> None:
        self.offers: Mapping[str, Links] = {}
        self._picked: dict[str, Links] = {}

    def candidates(self, before_cursor: str) -> tuple[str, list[str]]:
        """The start of a label that the text ends with, and the labels that it could become."""
        start = max(before_cursor.rfind("@"), before_cursor.rfind("#"))
        typed = before_cursor[start:]
        lead = before_cursor[:start][-1:]
        if start < 0 or (lead.isascii() and lead.isalnum()):
            return "", []
        labels = [each for each in self.offers if each.casefold().startswith(typed.casefold())]
        return typed, sorted(labels, key=lambda label: label.casefold() != typed.casefold())

    def pick(self, label: str) -> None:
        self._picked[label] = self.offers.get(label, Links())

    def forget(self) -> None:
        self._picked = {}

    def links(self, text: str) -> Links:
        """Deleting a label takes its pick back for good."""
        self._picked = {
            label: links
            for label, links in self._picked.items()
            if re.search(rf"{re.escape(label)}(?!\w)", text, re.ASCII)
        }
        return merge(list(self._picked.values()))
