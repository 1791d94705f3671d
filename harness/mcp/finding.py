"""Which of a bot's MCP tools its model is told about, and how it finds the others.

A declaration costs tokens in every request, and a new one costs the whole prompt cache. So only
small servers are declared. What a search finds is a tool's result, which changes no declaration.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from harness import words
from harness.mcp.records import McpServer, McpTool
from harness.search.ranking import Word

MOST_DECLARED = 30
MOST_DECLARED_CHARACTERS = 10_000

_CHARACTERS_FOR_EACH_TOKEN_OF_WINDOW = 0.3  # About a tenth of the window.
_NAME_WEIGHT = 3
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")


class Wording(NamedTuple):
    """What a search looks at."""

    name: str
    server: str  # Its name and purpose.
    description: str


def size(tool: McpTool) -> int:
    return len(tool.spec.name) + len(tool.spec.description) + len(tool.spec.parameters)


def declared(servers: Sequence[McpServer], window: int) -> list[McpServer]:
    """The smallest, as far as they fit. Half a server would hide from a model that it has more."""
    room = min(MOST_DECLARED_CHARACTERS, window * _CHARACTERS_FOR_EACH_TOKEN_OF_WINDOW)
    places, chosen = MOST_DECLARED, set()
    known = (each for each in servers if not each.owes_a_listing)
    fit = [each for each in known if all(tool.declarable for tool in each.offer.tools)]
    for needs, name, count in sorted(
        (sum(map(size, each.offer.tools)), each.name, len(each.offer.tools)) for each in fit
    ):
        if needs <= room and count <= places:
            chosen.add(name)
            room, places = room - needs, places - count
    return [each for each in servers if each.name in chosen]


def ranked(wanted: Sequence[Word], tools: Sequence[Wording]) -> list[int]:
    """For a worker: the places of those that have any of the words, the best first.

    Rare words count most, and a word in a tool's name more than one elsewhere. Of two names with
    the same words, the shorter is the closer.
    """
    held = []
    for tool in tools:
        name = _tokens(f"{_HUMP.sub(' ', tool.name)} {tool.name}")
        rest = _tokens(f"{tool.server} {tool.description}")
        in_name = {word for word in wanted if not name.isdisjoint(word.forms)}
        anywhere = in_name | {word for word in wanted if not rest.isdisjoint(word.forms)}
        held.append((in_name, anywhere, len(name)))
    rarity = {
        word: math.log(1 + len(tools) / (1 + sum(word in anywhere for _, anywhere, _ in held)))
        for word in wanted
    }
    scores = {
        place: sum(
            rarity[word] * (1 + _NAME_WEIGHT / (1 + length) * (word in in_name))
            for word in wanted
            if word in anywhere
        )
        for place, (in_name, anywhere, length) in enumerate(held)
        if anywhere
    }
    return sorted(scores, key=lambda place: -scores[place])


def _tokens(text: str) -> set[str]:
    found = words.words_of(text)
    return {*found.sequence.split(), *found.characters.split()}
