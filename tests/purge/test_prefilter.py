import json
from random import Random

import pytest

from harness.messaging.records import AuthorKind
from harness.messaging.sources import SourceEvent
from harness.purge.passages import Passages
from harness.purge.prefilter import Prefilter
from harness.purge.renditions import Renditions
from harness.purge.scrubber import Scrubber
from harness.quoting import from_host, quoted

PIECES = [
    "the", "vault", "opens with", "hunter2!", "4711", "password is ", "n", "u", " ", "é", "门锁",
    "🔑", '"', "\\", "/", "\n", "\t", "\r", "\b", "\f", "\x1b", "\u2028", "{", "[", "C:\\users",
]  # fmt: skip
EVENT_ID, MESSAGE_ID, SENDER, REPLY_ID, FILE_ID = (
    90210,
    'm/"1',
    "Zoë\\Q",
    "m-2",
    "file_0123456789ab",
)
WRAPPERS = [
    lambda text: quoted({"text": text}),
    lambda text: quoted([{text: 1}]),
    lambda text: quoted([text]).replace("/", "\\/"),
    lambda text: quoted([text])[:-3],
    lambda text: json.dumps([text], indent=2),
    lambda text: '["' + "".join(f"\\u{ord(c):04X}" if c.isascii() else c for c in text) + '"]',
    lambda text: from_host("You have mail.", {"text": text}),
    lambda text: f"Before\n{text}\nafter",
]


def text_of(random, most):
    return "".join(random.choices(PIECES, k=random.randint(1, most)))


def renditions_of(text, prefilter):
    external = {"platform": "p", "conversation": "c", "sender": SENDER}
    about = json.dumps({"message_id": MESSAGE_ID, "external": external})
    event = SourceEvent(EVENT_ID, "ch", AuthorKind.BRIDGED, "s", 0, about, text)
    renditions = Renditions(prefilter)
    renditions.answered[REPLY_ID] = {MESSAGE_ID}
    renditions.add(event, 0)
    renditions.add_file(FILE_ID, 0)
    return renditions


def trace_of(random, text):
    start = random.randrange(len(text))
    records = [
        {"from": "bot", "id": EVENT_ID, "text": "?"},
        {"from": "bot", "message_id": MESSAGE_ID, "text": text[:1]},
        {"name": SENDER, "at": "noon", "text": f"{text[:1]}…"},
        {"message_id": REPLY_ID, "replying_to": {"excerpt": text[:160]}},
        {"message_id": MESSAGE_ID, "quoting": {"excerpt": text[:160]}},
        {"quoting": {"author": {"id": "s"}, "excerpt": text}},
        {"file_id": FILE_ID, "name": "?"},
        {"pin": 4711},
    ]
    return random.choice(
        [text, text[start:][:30], text_of(random, 9), quoted(random.choice(records))]
    )


@pytest.mark.parametrize("seed", range(4))
def test_no_row_that_the_scrubber_would_change_is_dropped(seed):
    random, changed, dropped = Random(seed), 0, 0
    for _ in range(60):
        text = text_of(random, random.choice([3, 40]))
        passages = Passages([text], ordinary=True)
        renditions = renditions_of(text, prefilter := Prefilter(passages.sought()))
        rows = [trace_of(random, text) for _ in range(20)]
        for _ in range(random.randrange(4)):
            rows = [random.choice(WRAPPERS)(row) for row in rows]
        for row in rows:
            passed = prefilter.passes(quoted({"text": row}).encode())
            scrubber = Scrubber(passages, renditions)
            if scrubber.scrub(row, hosts=random.random() < 0.5) != row or scrubber.hops == 0:
                assert prefilter.passes(row), (text, row)
                assert passed, (text, row)
                changed += 1
            dropped += not passed
    assert changed > 300
    assert dropped > 30


def test_with_very_much_to_look_for_every_row_passes():
    prefilter = Prefilter(f"word-{n:05}" for n in range(1000))
    assert prefilter.passes(b"word-00999") and prefilter.passes(b"")


def test_a_message_of_one_emoji_goes_only_where_it_stands_alone():
    passages = Passages(["🔑"], ordinary=True)
    assert (passages.scrub("🔑"), passages.scrub("A 🔑 here")) == ("[purged]", "A 🔑 here")
