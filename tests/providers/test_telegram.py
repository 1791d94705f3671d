"""What is particular to Telegram. The conformance suite has the rest."""

import logging
import sys
from contextlib import asynccontextmanager

import pytest
import trio
from quart import request

from actors.providers.adapter import Fault, NotNow, Rejected, Unauthorized
from actors.providers.telegram import Telegram
from actors.providers.transport import http_client
from harness.providers.wire import ConversationKind, RemoteFile, Route, Unplaced
from tests.providers.fake import FakePlatform, open_fake
from tests.providers.fakes.telegram import ME, PERSON, FakeTelegram, Html, success

PEER = """
import asyncio, sys
from telegram import Bot, ReplyParameters

async def main(origin, token):
    async with Bot(token, f"{origin}/bot", f"{origin}/file/bot") as bot:
        (update,) = await bot.get_updates(timeout=5, allowed_updates=["message"])
        message = update.message
        (mention,) = message.parse_caption_entities().values()
        content = await (await message.document.get_file()).download_as_bytearray()
        await bot.send_message(
            message.chat.id, f"<b>{mention}</b> {content.decode()}", parse_mode="HTML",
            reply_parameters=ReplyParameters(message.message_id),
        )
        await bot.send_document(message.chat.id, b"back", filename="back.txt")
        await bot.get_updates(offset=update.update_id + 1)

asyncio.run(main(*sys.argv[1:]))
"""


class Port:
    def __init__(self, fake):
        self.fake, self.events = fake, []

    def online(self, *, resumed=False):
        pass

    async def accept(self, *events):
        self.events += events
        self.fake.changed.fire()


@asynccontextmanager
async def connect(fake):
    async with http_client(fake.base_url) as http:
        adapter = Telegram(fake.credentials, fake.base_url, http)
        adapter.identity = await adapter.identify()
        yield adapter


@pytest.fixture
async def fake():
    async with open_fake(FakeTelegram()) as opened:
        yield opened


@pytest.fixture
async def telegram(fake):
    async with connect(fake) as adapter:
        yield adapter


async def hear(fake, telegram):
    port = Port(fake)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(telegram.listen, port)
        await fake.until(lambda: not fake.unacknowledged())
        nursery.cancel_scope.cancel()
    return port.events


def message(fake, **fields):
    return {"message_id": 1, "chat": fake.chats[fake.group], "from": PERSON, "date": 9} | fields


def entity(kind, offset, length, **more):
    return {"type": kind, "offset": offset, "length": length, **more}


@pytest.mark.slow
async def test_the_usual_client_works_against_the_fake(fake):
    said = await fake.say(fake.group, "look", mention=True, files={"a.txt": b"inside"})
    await trio.run_process([sys.executable, "-c", PEER, fake.base_url, fake.credentials["token"]])
    reply, document = fake.posted
    assert (reply.text, reply.reply_to) == ("<b>@harness_bot</b> inside", said.message_id)
    assert document.files == {"back.txt": b"back"}
    assert fake.unacknowledged() == 0


async def test_what_addresses_the_bot(fake, telegram):
    cases = [
        (True, {"text": "😀 @Harness_Bot", "entities": [entity("mention", 3, 12)]}),
        (True, {"text": "/go@harness_bot", "entities": [entity("bot_command", 0, 15)]}),
        (True, {"text": "you", "entities": [entity("text_mention", 0, 3, user=ME)]}),
        (True, {"text": "yes", "reply_to_message": {"from": ME}}),
        (True, {"text": "你好@harness_bot你好"}),
        (False, {"text": "@harness_bot2", "entities": [entity("mention", 0, 13)]}),
        (False, {"text": "@harness_bot", "entities": [entity("code", 0, 12)]}),
        (False, {"text": "me@harness_bot"}),
        (False, {"text": "hi", "reply_to_message": {"from": ME, "forum_topic_created": {}}}),
    ]
    for _, fields in cases:
        fake.push(message=message(fake, **fields))
    assert [each.addressed for each in await hear(fake, telegram)] == [want for want, _ in cases]


async def test_messages_are_normalised(fake, telegram):
    marks = [entity("text_link", 3, 4, url="https://a.test"), entity("code", 8, 2)]
    sizes = [{"file_id": "small"}, {"file_id": "large", "file_size": 7}]
    channel = {"id": -1002, "type": "channel", "title": "News"}
    fake.push(message=message(fake, caption="😀 here ls", caption_entities=marks, photo=sizes))
    fake.push(message=message(fake, text="a", message_thread_id=5, sender_chat=channel))
    fake.push(message=message(fake, text="b", message_thread_id=5, is_topic_message=True))
    fake.push(message=message(fake, text="c", chat={"id": -3, "type": "group"}))
    fake.push(channel_post={"message_id": 1, "chat": channel, "text": "d"})
    photo, chain, topic, basic, post = await hear(fake, telegram)
    assert photo.text == "😀 [here](https://a.test) `ls`"
    assert photo.files == (RemoteFile("large", "photo.jpg", 7),)
    assert (chain.thread_id, topic.thread_id) == (None, "5")
    assert chain.sender.sender_id == post.sender.sender_id == "-1002"
    assert [each.conversation.shared for each in (topic, basic, post)] == [True, False, True]


async def test_edits_within_one_second_are_ordered(fake, telegram):
    for text in "ab":
        fake.push(edited_message=message(fake, text=text, edit_date=1_800_000_000))
    first, second = await hear(fake, telegram)
    assert 0 < first.version < second.version


async def test_what_cannot_be_read_is_confirmed_and_reported(fake, telegram):
    fake.push(message={"chat": "broken"})
    fake.push(callback_query={"id": 3})
    fake.push(something_new={})
    await fake.say(fake.dm, "after")
    *lost, after = await hear(fake, telegram)
    assert (lost, after.text) == ([Unplaced()] * 2, "after")


async def test_an_update_is_not_confirmed_until_it_is_stored(fake, telegram):
    class Failing(Port):
        async def accept(self, *events):
            raise OSError

    await fake.say(fake.dm, "hello")
    with pytest.raises(OSError):
        await telegram.listen(Failing(fake))
    assert [each.text for each in await hear(fake, telegram)] == ["hello"]


async def test_an_old_offset_does_not_delete_renumbered_updates(fake, telegram, monkeypatch):
    monkeypatch.setattr("actors.providers.telegram.adapter._OFFSET_LASTS_SECONDS", -1)
    await fake.say(fake.dm, "before")
    port = Port(fake)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(telegram.listen, port)
        await fake.until(lambda: port.events)
        fake.updates = [{"update_id": 3, "message": message(fake, text="a week later")}]
        await fake.until(lambda: port.events[-1].text == "a week later")
        nursery.cancel_scope.cancel()


@pytest.mark.parametrize(
    "text", ["a < b && c > d", "&amp; <b>x</b>", "snake_case_name 2 * 3", "- a\n- b\n\n\n1) c"]
)
async def test_a_plain_reply_is_exactly_its_text(fake, telegram, text):
    (part,) = telegram.render(text)
    await telegram.send(Route(fake.dm), "key", part)
    _, params = fake.calls[-1]
    assert params["text"] == text
    assert "parse_mode" not in params


async def test_each_of_the_three_limits_is_kept(fake, telegram):
    links = f"[l](https://a.test/{'p' * 1000}) " * 50
    for part in telegram.render(f"{'😀' * 5000}\n\n{'**b** ' * 300}\n\n{links}\n```\n{'<' * 9000}"):
        await telegram.send(Route(fake.dm), "key", part)
    shown = "".join(Html(each.text).text for each in fake.posted)
    assert [shown.count(each) for each in "😀bl<"] == [5000, 300, 50, 9000]


async def test_a_reply_to_a_deleted_message_is_refused(fake, telegram):
    said = await fake.say(fake.dm, "oops")
    await fake.recall(said)
    with pytest.raises(Rejected, match="not found"):
        await telegram.send(Route(fake.dm, reply_to=said.message_id), "key", "answer")


async def test_faults_say_what_to_do_and_nothing_shows_the_token(fake, telegram, caplog):
    caplog.set_level(logging.DEBUG)
    fake.privacy_mode = fake.webhook = True
    assert "/setprivacy" in (await telegram.identify()).warnings[0]
    with pytest.raises(NotNow, match="deleteWebhook"):
        await telegram.listen(Port(fake))
    fake.mishaps += ["limit", "break-after"]
    with pytest.raises(NotNow) as limited:
        await telegram.send(Route(fake.dm), "key", "a")
    with pytest.raises(Fault) as unknown:
        await telegram.send(Route(fake.dm), "key", "a")
    assert (limited.value.retry_after, unknown.type) == (1, Fault)
    fake.revoked = True
    with pytest.raises(Unauthorized, match="BotFather"):
        await telegram.identify()
    assert fake.credentials["token"].partition(":")[2] not in caplog.text


async def test_plain_chat_needs_three_methods_and_no_optional_field():
    class Minimal(FakePlatform):
        name = "minimal"

        def routes(self, app):
            @app.post("/bot1:a/<method>")
            async def call(method):
                params = await request.get_json()
                update = {
                    "update_id": 0,
                    "message": {"message_id": 1, "chat": {"id": 5}, "text": "hi"},
                }
                if method == "getUpdates":
                    self.offset = params.get("offset", 0)
                    self.changed.fire()
                    return success([] if self.offset else [update])
                return success({"getMe": {"id": 1}, "sendMessage": {"message_id": 2}}[method])

        def unacknowledged(self):
            return not self.offset

    minimal = Minimal()
    minimal.credentials, minimal.offset = {"token": "1:a"}, 0
    async with open_fake(minimal), connect(minimal) as telegram:
        (event,) = await hear(minimal, telegram)
        assert (event.text, event.conversation.kind) == ("hi", ConversationKind.DM)
        assert await telegram.send(Route("5"), "key", "hello") == "2"
