"""A review needs many rounds, and thanks need none."""

import itertools
import random

import pytest

from tests.kit.fake_model import call, calls, say
from tests.kit.team import name_of
from tests.kit.world import items, results

WORDS = [
    f"{a}{b}"
    for a in ("sect", "tabl", "figur", "clause", "total", "budget")
    for b in "abcdefghijklmnop"
]
THANKS = [
    "Thanks!",
    "You're welcome! Let me know if you need anything else.",
    "Thank you so much, I really appreciate your kind words and your continued support.",
    "My pleasure! It has been wonderful working together, and I look forward to the next project.",
    "Likewise! Have a great day, and don't hesitate to reach out.",
    "非常感谢你的帮助，辛苦了！",  # noqa: RUF001
    "Cheers, happy to help anytime.",
]
FAREWELLS = [
    "Thanks Bo, great working with you!",
    "Right back at you, Ada. Have a fantastic afternoon and enjoy your weekend!",
    "You too! Always a delight collaborating. Talk soon.",
    "Absolutely, until next time! Stay awesome.",
    "Will do! Signing off now, catch you later.",
    "Perfect, standing by for whatever comes next.",
    "Roger that, nothing else pending from my side.",
    "Same here. Everything is wrapped up nicely.",
]


def remarks(count):
    choose = random.Random(7)
    return iter([f"Please change {' and '.join(choose.sample(WORDS, 6))}." for _ in range(count)])


def in_a_dm(texts, before=()):
    """Each answers the other with the next text, until there is none."""

    def habit(request):
        if request.last.role == "tool" or (text := next(texts, None)) is None:
            return say("")
        other = "Bo" if name_of(request) == "Ada" else "Ada"
        return calls(*before, call("bot_dm_send", bot_id=other, text=text, end_turn=True))

    return habit


async def exchange(team, habit):
    team.habit = habit
    await team.post("Talk to Bo.", "Ada")
    (dm,) = (await team.world.call("channel.list", kind="bot-dm"))["channels"]
    return len(await team.world.said(dm["channel_id"])), len(await team.inbox())


@pytest.mark.slow
async def test_forty_messages_of_work_run_through(team):
    assert await exchange(team, in_a_dm(remarks(40))) == (40, 0)


async def test_a_wait_for_a_message_covers_the_bots_that_its_reader_asks(world, team):
    team.habit = in_a_dm(remarks(6))
    assert await world.ask("Talk to Bo.") == "done"
    assert len(world.fake.requests) == 7


@pytest.mark.slow
async def test_even_work_has_an_end(team):
    await team.world.call("settings.set", channel_rate=1000)
    assert await exchange(team, in_a_dm(remarks(200))) == (81, 1)


@pytest.mark.parametrize(
    "texts",
    [
        itertools.cycle(THANKS),
        itertools.cycle(FAREWELLS),
        (f"Thanks, round {n}!" for n in itertools.count()),
        itertools.repeat("Here is the whole quarterly report again, with every table and figure."),
    ],
)
async def test_thanks_and_repeats_stop_within_ten_calls(team, texts):
    _, paused = await exchange(team, in_a_dm(texts))
    assert paused == 1 and len(team.world.fake.requests) <= 10


async def test_brief_work_goes_on_after_thanks(team):
    texts = itertools.chain(["Thanks!"], (f"{each} Agreed?" for each in remarks(20)))
    assert await exchange(team, in_a_dm(texts)) == (21, 0)


async def test_thanks_after_work_stop_as_soon(team):
    texts = itertools.chain(remarks(20), itertools.cycle(THANKS))
    assert await exchange(team, in_a_dm(texts)) == (29, 1)


@pytest.mark.slow
async def test_few_words_are_enough_from_a_turn_that_did_something(team):
    texts = iter(["Again."] * 14)

    def habit(request):
        if request.last.role != "tool":
            return call("write_file", path="draft.md", content="More.")
        other, text = "Bo" if name_of(request) == "Ada" else "Ada", next(texts, None)
        return call("bot_dm_send", bot_id=other, text=text, end_turn=True) if text else say("")

    assert await exchange(team, habit) == (14, 0)


@pytest.mark.parametrize(("limit", "messages", "paused"), [(None, 40, 0), (12, 13, 1)])
async def test_four_bots_review_in_a_group_that_may_have_its_own_limit(
    world, team, limit, messages, paused
):
    team.ids["Di"] = (await world.add_bot("Di"))["bot_id"]
    await team.group("Review", *team.ids)
    await team.tune("mentions", *team.ids, channel_id="Review")
    await world.call("group.set_limit", channel_id="Review", messages=limit)
    texts, names = remarks(40), list(team.ids)

    def habit(request):
        if request.last.role == "tool" or (text := next(texts, None)) is None:
            return say("")
        following = names[(names.index(name_of(request)) + 1) % 4]
        return call("channel_send", text=text, mention_bot_ids=[team.ids[following]], end_turn=True)

    team.habit = habit
    await team.post("Review it.", "Review", mention_bot_ids=[team.ids["Ada"]])
    assert (len(await world.said("Review")), len(await team.inbox())) == (messages, paused)
    assert (await world.call("channel.get", channel_id="Review"))["loop_limit"] == limit


@pytest.mark.slow
async def test_a_bot_dm_carries_a_file(world, team):
    def habit(request):
        last = results(request)[-1] if request.last.role == "tool" else None
        if name_of(request) == "Bo":
            if last:
                return call("channel_send", channel_id="Bo", text=str(last), end_turn=True)
            (file,) = items(request.last)[0]["attachments"]
            return call("channel_attachment_open", file_id=file["file_id"])
        if last is None:
            written = call("write_file", path="d.md", content="The draft.")
            return calls(written, call("channel_attachment_import", path="d.md"))
        return call("bot_dm_send", bot_id="Bo", text="", file_ids=[last["file_id"]], end_turn=True)

    await exchange(team, habit)
    assert "The draft." in (await world.said("Bo"))[0]
