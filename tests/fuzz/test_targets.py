"""Each target over its seeds and findings, which needs no atheris."""

import random

import apsw
import pytest

from actors.models.reply import ResponseBuilder
from gateway.http.chat_api.requests import Said
from tests.fuzz import target as targets
from tests.fuzz.mutation import mutated

EVERY = targets.every()


@pytest.mark.parametrize("name", EVERY)
def test_seeds_findings_and_their_neighbours_pass(name):
    target, chance = EVERY[name], random.Random(0)
    corpus = targets.corpus(name, target)
    for data in corpus + [mutated(chance.choice(corpus), chance) for _ in range(25)]:
        target.check(data)


@pytest.mark.parametrize("name", ["slack", "telegram", "discord", "lark", "wechat"])
def test_a_platforms_seeds_reach_the_database(name):
    assert all(EVERY[name].check(seed) >= 2 for seed in EVERY[name].seeds())


@pytest.mark.parametrize("name", ["card-json", "card-file", "chat-completion"])
def test_the_seeds_are_not_refused(name):
    assert all(map(EVERY[name].check, EVERY[name].seeds()))


def _taking_a_cut_stream(reply, usual=ResponseBuilder.response):
    reply.terminated = True
    return usual(reply)


@pytest.mark.parametrize(
    ("name", "broken", "replacement"),
    [
        ("anthropic-stream", "actors.models.reply.ResponseBuilder.response", _taking_a_cut_stream),
        ("drafts", "actors.agent.partial_json._LONGEST_ESCAPE", 6),
        ("slack", "harness.providers.places.message", lambda *_: None),
        ("webhook", "actors.providers.webhook.signatures._same", lambda *_: True),
        ("markup", "actors.providers.markup.split", lambda layout, dialect: ["Short."]),
        (
            "archive-manifest",
            "harness.portability.container.reading.Container._check_entries",
            lambda _: None,
        ),
        ("rpc", "gateway.rpc.frames.result", lambda *_: '{"id": null}'),
        ("chat-completion", "gateway.http.chat_api.requests._said", lambda _: Said("hi", [])),
        ("cursor", "harness.cursors.decode", lambda *_: "of any query"),
        ("condition", "harness.roleplay.stories.state.conditions._truth", lambda _: True),
        ("card-json", "harness.roleplay.library.book_format.as_world", lambda _: {"entries": {}}),
    ],
)
def test_a_parser_that_is_broken_on_purpose_is_caught(monkeypatch, name, broken, replacement):
    corpus = targets.corpus(name, EVERY[name])
    monkeypatch.setattr(broken, replacement)
    with pytest.raises((AssertionError, apsw.ConstraintError)):
        for data in corpus:
            EVERY[name].check(data)
