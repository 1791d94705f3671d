"""What is particular to Lark."""

import json
import sys
import time
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from actors.providers.adapter import Fault, NotNow, Rejected, Unauthorized, Upload
from actors.providers.lark import Lark, directory, formatting, frames
from actors.providers.transport import http_client
from harness.attachments.records import Attachment
from harness.chat import commands
from harness.providers.wire import ConversationKind, Recall, Route, Sender, Unplaced
from tests.kit.waiting import quiet
from tests.providers.fake import open_fake
from tests.providers.fakes.lark import BOT, FakeLark, error


@pytest.fixture
async def fake():
    async with open_fake(FakeLark()) as fake:
        yield fake


@pytest.fixture
async def lark(fake):
    async with http_client(fake.base_url) as http:
        adapter = Lark(fake.credentials, fake.base_url, http)
        adapter.identity = await adapter.identify()
        yield adapter


class Host:
    def __init__(self, fake):
        self.fake = fake
        self.events = []
        self.unacknowledged_at_commit = []

    def online(self, *, resumed=False):
        assert not resumed

    def own_chats(self):
        return ()

    async def accept(self, *events):
        await quiet()  # An acknowledgement that was sent too early has then arrived.
        self.events += events
        self.unacknowledged_at_commit.append(self.fake.unacknowledged())

    async def heard(self):
        await self.fake.until(lambda: not self.fake.unacknowledged())
        return self.events


@asynccontextmanager
async def listening(lark, fake):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lark.listen, host := Host(fake))
        await fake.until(lambda: fake.connections)
        yield host
        nursery.cancel_scope.cancel()


async def send(lark, route, text="hi", key="k"):
    return await lark.send(route, key, lark.render(text)[0])


async def everything(lark, route, limit=200):
    return await lark.history(route, 0, time.time() + 60, limit)


def upload(tmp_path, name, mime, data):
    (path := tmp_path / "stored").write_bytes(data)
    return Upload(Attachment("file_1", name, mime, len(data)), path)


def rows(part):
    return json.loads(part)["en_us"]["content"]


@pytest.mark.slow
async def test_the_official_client_connects_receives_and_sends(fake):
    fake.socket.piece_bytes = 100
    program = [sys.executable, Path(__file__).with_name("lark_client.py"), fake.base_url]
    run = partial(trio.run_process, [*program, *fake.credentials.values()], env={}, check=False)
    async with trio.open_nursery() as nursery:
        await nursery.start(run)
        with trio.fail_after(90):  # Its first import compiles thousands of modules.
            await fake.changed.until(lambda: fake.connections)
        said = await fake.say(fake.group, "你好", mention=True)
        await fake.until(lambda: not fake.unacknowledged())
        nursery.cancel_scope.cancel()
    words, file = fake.posted
    assert (words.text, words.reply_to) == (f"{BOT} @_user_1 你好", said.message_id)
    assert file.files == {"a.txt": b"data"}


async def test_pieces_are_joined_and_acknowledged_once_after_the_commit(fake, lark):
    fake.socket.piece_bytes = 50
    async with listening(lark, fake) as host:
        await fake.say(fake.group, "数" * 200, mention=True)
        (event,) = await host.heard()
    assert host.unacknowledged_at_commit == [1]
    assert (event.text, event.addressed) == ("@Harness " + "数" * 200, True)
    assert event.sender == Sender("ou_person", "Tester")
    assert (event.conversation.name, event.conversation.shared) == ("Release", True)


async def test_what_cannot_be_read_is_acknowledged_and_reported(fake, lark):
    async with listening(lark, fake) as host:
        for junk in (b"\xff\xff", "text", b"\x42\x7fshort"):
            fake.socket.push(junk)
        fake.socket.publish(b"{not json")
        fake.socket.publish(b"{}", kind="card")
        fake.emit("im.message.receive_v1", {"message": 3})
        fake.emit("im.chat.updated_v1", {})
        fake.write(fake.dm, "sticker", {"file_key": "x"})
        *lost, event = await host.heard()
    assert lost == [Unplaced()] * 4
    assert "sticker" in event.text and not event.files


@given(st.binary(max_size=40))
def test_any_bytes_are_a_frame_that_can_be_echoed_or_are_skipped(data):
    if frame := frames.parse(data):
        assert frames.parse(frames.acknowledgement(frame, 0)).seq_id == frame.seq_id


def test_incomplete_events_do_not_pile_up():
    def piece(name, seq):
        headers = {"message_id": str(name), "sum": "2", "seq": str(seq)}
        return frames.Frame(
            headers=[frames.Header(*each) for each in headers.items()], payload=b"x"
        )

    assembler = frames.Assembler()
    assert not any(assembler.add(piece(name, 0)) for name in range(100))
    assert assembler.add(piece(99, 1)) == b"xx"
    assert assembler.add(piece(0, 1)) is None


@pytest.mark.parametrize("by_language", [False, True])
async def test_a_post_reads_as_markdown_and_its_image_can_be_saved(fake, lark, by_language):
    key = fake.store("image", "", b"pixels")
    post = {
        "title": "Plan",
        "content": [
            [
                {"tag": "at", "user_id": "@_user_1"},
                {"tag": "text", "text": " go ", "style": ["bold"]},
            ],
            [{"tag": "a", "text": "spec", "href": "https://example.com"}],
            [{"tag": "code_block", "language": "PYTHON", "text": "x = 1\n"}],
            [{"tag": "img", "image_key": key}],
        ],
    }
    async with listening(lark, fake) as host:
        said = fake.write(fake.group, "post", {"ja_jp": post} if by_language else post, True)
        (event,) = await host.heard()
    assert event.text == (
        "# Plan\n@Harness **go** \n[spec](https://example.com)\n```python\nx = 1\n```"
    )
    assert [chunk async for chunk in lark.download(event.files[0])] == [b"pixels"]
    assert await lark.fetch(Route(fake.group, reply_to=said.message_id)) == event


async def test_an_answer_to_the_bot_addresses_it_but_everyone_does_not(fake, lark):
    async with http_client(fake.base_url) as http:
        before_a_restart = await send(
            Lark(fake.credentials, fake.base_url, http), Route(fake.group)
        )
    async with listening(lark, fake) as host:
        other = await fake.say(fake.group, "@_all look", bot=True)
        for parent_id in (other.message_id, before_a_restart):
            fake.write(fake.group, "text", {"text": "yes"}, parent_id=parent_id)
        events = await host.heard()
    assert [each.addressed for each in events] == [False, False, True]
    assert (events[0].text, events[0].sender) == ("@all look", Sender("ou_ci", "CI", is_bot=True))
    assert {each.thread_id for each in events} == {None}
    assert (await everything(lark, Route(fake.group)))[0].sender.sender_id == BOT


async def test_names_are_asked_for_once_and_given_up_when_slow(fake, lark, monkeypatch):
    async def stall(*_):
        await trio.sleep_forever()

    async with listening(lark, fake) as host:
        for text in "abc":
            await fake.say(fake.group, text)
        await host.heard()
        assert (fake.calls.count("_get"), fake.calls.count("_chat")) == (1, 1)
        monkeypatch.setattr(directory, "_PATIENCE_SECONDS", 0.05)
        monkeypatch.setattr(directory.Directory, "item", stall)
        await fake.say(fake.group, "d", bot=True)
        assert (await host.heard())[-1].sender.name == "ou_ci"


async def test_a_reply_stays_in_its_topic_and_a_topic_has_its_own_history(fake, lark):
    root = await fake.say(fake.group, "root")
    inside = await fake.say(fake.group, "inside", thread=root)
    await send(lark, Route(fake.group, inside.thread_id, inside.message_id))
    assert fake.posted[0].thread_id == inside.thread_id
    found = await everything(lark, Route(fake.group, inside.thread_id))
    assert [each.text for each in found] == ["root", "inside", "hi"]


async def test_history_pages_back_and_leaves_out_what_was_recalled(fake, lark):
    said = [await fake.say(fake.dm, str(number)) for number in range(120)]
    await fake.recall(said[-1])
    found = await everything(lark, Route(fake.dm), limit=70)
    assert [each.text for each in found] == [str(number) for number in range(49, 119)]
    assert found[0].conversation.kind is ConversationKind.DM
    between = await lark.history(Route(fake.dm), found[3].sent_at, found[5].sent_at, 70)
    assert between == found[3:6]


async def test_a_fetch_shows_an_edit_and_a_recall(fake, lark):
    said = await fake.say(fake.dm, "draft")
    route = Route(fake.dm, reply_to=said.message_id)
    assert (await lark.fetch(route)).version == 0
    await fake.edit(said, "final")
    assert (edited := await lark.fetch(route)).text == "final" and edited.version
    await fake.recall(said)
    assert await lark.fetch(route) == Recall(fake.dm, said.message_id)


async def test_a_token_is_renewed_when_it_is_refused_and_before_it_expires(fake, lark, tmp_path):
    fake.tokens.clear()
    fake.token_seconds = 0
    await lark.send(Route(fake.dm), "a", upload(tmp_path, "a.txt", "text/plain", b"whole"))
    assert fake.posted[0].files == {"a.txt": b"whole"}
    assert fake.calls[-5:] == ["_upload", "_token", "_upload", "_token", "_send"]


async def test_calls_that_find_the_token_stale_share_one_renewal(fake, lark):
    fake.tokens.clear()
    async with trio.open_nursery() as nursery:
        for key in "abc":
            nursery.start_soon(send, lark, Route(fake.dm), "hi", key)
    assert (len(fake.posted), len(fake.tokens)) == (3, 1)


async def test_a_picture_goes_as_an_image_and_an_empty_file_is_refused(fake, lark, tmp_path):
    sent = await lark.send(Route(fake.dm), "a", upload(tmp_path, "a.png", "image/png", b"png"))
    assert fake.messages[sent]["msg_type"] == "image"
    with pytest.raises(Rejected, match="empty"):
        await lark.send(Route(fake.dm), "b", upload(tmp_path, "a.txt", "text/plain", b""))


FINAL_REFUSALS = (230018, 230029, 230034, 230036, 230038, 230053, 230054, 230055, 230075)


@pytest.mark.parametrize(
    ("response", "kind", "wait"),
    [
        (error(230020, "slow down"), NotNow, None),
        (({"code": 99991400}, 429, {"x-ogw-ratelimit-reset": "7"}), NotNow, 7),
        (error(230002, "outside"), Rejected, None),
        *((error(code, "refused"), Rejected, None) for code in FINAL_REFUSALS),
        (error(99991403, "quota"), Rejected, None),
        (error(230049, "still being sent"), Fault, None),
        (error(239999, "new"), Fault, None),
        ({"code": 0, "data": {}}, Fault, None),
    ],
)
async def test_only_a_known_answer_proves_that_nothing_was_sent(fake, lark, response, kind, wait):
    async def gate(*_, **__):
        return response

    fake.gate = gate
    with pytest.raises(kind) as caught:
        await send(lark, Route(fake.dm))
    assert isinstance(caught.value, NotNow | Rejected) == (kind is not Fault)
    assert getattr(caught.value, "retry_after", None) == wait


async def test_the_menu_gets_the_commands_that_it_lacks(fake, lark):
    fake.commands |= {"stop", "theirs"}
    await lark.register(commands.OFFERED)
    assert fake.commands == {"theirs", *(each.name for each in commands.OFFERED)}
    for text in ("/new", "@Our Bot /new", "/new @Our Bot"):
        assert commands.parse(text, "Our Bot", certain=False) == ("new", "")


async def test_a_missing_scope_is_named_beforehand_and_when_it_bites(fake, lark):
    assert lark.identity.warnings == ()
    fake.scopes -= {"im:message:send_as_bot", "im:chat:readonly"}
    sending, naming = (await lark.identify()).warnings
    assert "im:message:send_as_bot" in sending and "im:chat:readonly" in naming
    with pytest.raises(Rejected, match="im:message:send_as_bot"):
        await send(lark, Route(fake.dm))
    with pytest.raises(Rejected, match="im:chat:readonly"):
        await everything(lark, Route(fake.dm))


async def test_a_refused_connection_is_told_from_a_wrong_secret(fake, lark):
    fake.socket.full = True
    with pytest.raises(NotNow, match="too many connections"):
        await lark.listen(Host(fake))
    fake.revoked = True
    with pytest.raises(Unauthorized, match="Feishu"):
        await lark.listen(Host(fake))


def test_styles_are_structure_and_text_stays_text():
    (part,) = formatting.render(
        "**a _b_** [c](https://e.com/?x&y) <bold >\\*\n\n```py\n<&\n\n1\n```"
    )
    assert rows(part) == [
        [
            {"tag": "text", "text": "a ", "style": ["bold"]},
            {"tag": "text", "text": "b", "style": ["bold", "italic"]},
            {"tag": "text", "text": " "},
            {"tag": "a", "text": "c", "href": "https://e.com/?x&y"},
            {"tag": "text", "text": " <bold >*"},
        ],
        [{"tag": "text", "text": ""}],
        [{"tag": "code_block", "text": "<&\n\n1", "language": "PY"}],
    ]


def test_a_mention_is_broken_up_wherever_it_stands():
    (part,) = formatting.render('<AT id=all> `<at user_id="all">` &lt;at id=all> <attr>')
    assert part.count("\N{FULLWIDTH LESS-THAN SIGN}") == 3 and "<attr>" in part


@pytest.mark.parametrize("piece", ["**x** *x* ", "x\n", 'x"😀'])
async def test_every_part_fits_a_request(fake, lark, piece):
    parts = lark.render(piece * 1500)
    for number, part in enumerate(parts):
        await lark.send(Route(fake.dm), f"k{number}", part)
    assert len(parts) > 1
    assert sum(each.text.count("x") for each in fake.posted) == piece.count("x") * 1500
