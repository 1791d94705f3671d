"""What IM platforms and webhooks send, from its bytes into a real database."""

import json
import math
from contextlib import suppress
from functools import partial

import trio

from actors.providers.adapter import Fault, Rejected
from actors.providers.discord import directory as discord_directory
from actors.providers.discord.events import Translator
from actors.providers.lark import directory as lark_directory
from actors.providers.lark import frames
from actors.providers.lark import messages as lark_messages
from actors.providers.loose import salvage
from actors.providers.receiver import Delivery
from actors.providers.slack import messages as slack_messages
from actors.providers.slack import shapes as slack_shapes
from actors.providers.slack.names import Names
from actors.providers.slack.roots import Roots
from actors.providers.telegram import updates
from actors.providers.telegram.shapes import Update
from actors.providers.transport import decode
from actors.providers.webhook import payloads, signatures
from actors.providers.wechat import messages as wechat
from harness.chat import receiving
from harness.models import registry as models
from harness.models.records import Api, Model
from harness.orchestration import lifecycle
from harness.providers import accounts, authority
from harness.providers.wire import Identity, Incoming
from tests.fuzz.profile import NOW, empty_profile
from tests.fuzz.target import Target

_ME = Identity(fingerprint="7", user_id="7", name="harness_bot")
_COUNT = "SELECT count(*) FROM source_events"


class _Unhelpful:
    """A platform's API that refuses every look-up."""

    app_id = "cli_1"

    async def get(self, *arguments, **more):
        raise Rejected("No.")

    call = get


def _check(read, data):
    """Each line is skipped or stored, for one that raised would be redelivered for ever.

    Storing it a second time adds nothing. Returns how many were not skipped.
    """
    events, kinds = [event for event in trio.run(read, data.split(b"\n")) if event], {}
    with empty_profile() as tx:
        models.put(tx, Model(name="main", api=Api.DEMO, base_url="", model=""))
        bot_id = lifecycle.create(tx, "Ada", "main").bot_id
        account = accounts.bind(tx, accounts.add(tx, "slack", "", _ME, "key"), bot_id)
        authority.grant(tx, account, "*")
        for event in events:
            where = event.conversation if isinstance(event, Incoming) else None
            if where and kinds.setdefault(where.conversation_id, where.shared) != where.shared:
                continue  # No platform has a DM that turns into a group.
            receiving.accept(tx, account.account_id, event)
            stored = tx.value(_COUNT)
            receiving.accept(tx, account.account_id, event)
            assert tx.value(_COUNT) == stored, "a redelivery was stored"
    return len(events)


def _read(lines, read):
    for line in lines:
        with suppress(Fault):
            yield read(line)


async def _slack(lines):
    me, api = slack_shapes.Auth("T1", "U7"), _Unhelpful()
    reader = slack_messages.SlackMessages(me, Names(api), Roots(api), {})
    events = list(_read(lines, lambda line: slack_messages.of_event(slack_messages.read(line))))
    await reader.look_up([each for each in events if each], math.inf)
    return [reader.incoming(e) if isinstance(e, slack_messages.Said) else e for e in events]


async def _telegram(lines):
    return list(_read(lines, lambda line: updates.incoming(decode(line, Update), _ME)))


async def _discord(lines):
    translator, events = Translator(discord_directory.Directory(_Unhelpful()), "7"), []
    for kind, _, payload in (line.partition(b" ") for line in lines):
        events += await translator.events(kind.decode(errors="replace"), payload)
    return events


async def _lark(lines):
    reader = lark_messages.LarkMessages(lark_directory.Directory(_Unhelpful()), "cli_1", "ou_7")
    return [await reader.event(line) for line in lines]


async def _wechat(lines):
    found = _read(lines, lambda line: salvage(decode(line, object), wechat.Message))
    return [wechat.incoming(each, "o") for each in found]


def _lark_frame(data):
    """What is read can be acknowledged, and the acknowledgement names the same frame."""
    if frame := frames.parse(data):
        frames.Assembler().add(frame)
        echoed = frames.parse(frames.acknowledgement(frame, 0))
        assert (echoed.seq_id, echoed.headers[:-1]) == (frame.seq_id or 0, frame.headers)


def _webhook(data):
    """Any body makes a text of bounded size, and no made-up signature passes."""
    text = payloads.text_of(data)
    assert text.strip() and len(text.encode().decode()) <= max(len(data), 4000)
    names = ("webhook-id", "webhook-timestamp", "webhook-signature", "x-hub-signature-256")
    given = data.decode("latin-1").split("\n")
    for headers in (zip(names, given, strict=False), [(names[3], given[0])]):
        with suppress(Rejected):
            signatures.verified_id(Delivery("default", dict(headers), data), "whsec_" + "k" * 32, 0)
            raise AssertionError("a made-up signature has passed")


def _lines(*events):
    return b"\n".join(e if isinstance(e, bytes) else json.dumps(e).encode() for e in events)


def _slack_seeds():
    text = "<@U7> <#C1|a> <!here> <https://a.test|b> <!date^1^{date}|c> &amp; *d* <mailto:e@f>"
    said = {"ts": "1800000000.000100", "channel": "C1", "user": "U1", "text": text}
    said |= {"thread_ts": "1.2", "files": [{"id": "F1", "name": "a", "size": 1}]}
    edited = said | {"text": "<@U7> new", "edited": {"ts": "1800000001.0"}}
    change = {"ts": "1800000001.5", "channel": "C1", "subtype": "message_changed"}
    gone = change | {"subtype": "message_deleted", "deleted_ts": said["ts"]}
    yield _lines(said, change | {"message": edited, "previous_message": said}, gone)
    alert = {"ts": "1.1", "channel": "D1", "bot_id": "B1", "bot_profile": {"name": "Alerts"}}
    alert |= {"blocks": [{"text": {"text": "a"}, "fields": [{"text": "b"}]}]}
    own = {"user": "U7", "metadata": {"event_type": "botharness_send", "event_payload": {"key": 1}}}
    yield _lines(alert | {"attachments": [{"title": "c", "fallback": "d"}]}, said | own)


def _telegram_seeds():
    user = {"id": 5, "is_bot": False, "first_name": "Member"}
    said = {"message_id": 1, "chat": {"id": -9, "type": "supergroup", "title": "T"}, "from": user}
    kinds = ("mention", "text_link", "pre", "code", "text_mention")
    entities = [{"type": kind, "offset": 3 * n, "length": 12} for n, kind in enumerate(kinds)]
    said |= {"date": NOW, "text": "@harness_bot 😀 words and more words", "entities": entities}
    edited = said | {"edit_date": NOW + 1, "text": "@harness_bot new"}
    yield _lines({"update_id": 1, "message": said}, {"update_id": 2, "edited_message": edited})
    file = {"file_id": "f", "file_name": "a", "file_size": 1}
    direct = said | {"chat": {"id": 5, "type": "private"}, "reply_to_message": said}
    direct |= {"document": file, "photo": [file], "is_topic_message": True, "message_thread_id": 3}
    place = {"message_id": 2, "location": {"latitude": 1.5, "longitude": 2.5}}
    yield _lines(*({"update_id": 3, "message": each} for each in (direct, direct | place)))


def _discord_seeds():
    user = {"id": "5", "username": "member"}
    said = {"id": "1590000000000000000", "channel_id": "2", "author": user, "type": 0, "nonce": "n"}
    said |= {"content": "<@7> <@&3> <#2> <a:wave:4>", "mentions": [{"id": "7", "username": "me"}]}
    said |= {"attachments": [{"id": "8", "filename": "a", "size": 1}], "mention_roles": ["3"]}
    said |= {"embeds": [{"title": "t", "fields": [{"name": "a", "value": "b"}]}]}
    roles = [{"id": "3", "name": "r", "tags": {"bot_id": "7"}}]
    guild = {"id": "1", "channels": [{"id": "2", "type": 0, "name": "c"}], "roles": roles}
    for where in ({}, {"guild_id": "1"}):
        edited = {"content": "<@7> new", "edited_timestamp": "2027-01-15T08:00:00+00:00"}
        events = {
            "GUILD_CREATE": guild,
            "MESSAGE_CREATE": said | where,
            "MESSAGE_UPDATE": said | where | edited,
            "MESSAGE_DELETE": {"id": said["id"], "channel_id": "2"} | where,
        }
        yield _lines(*(f"{kind} {json.dumps(each)}".encode() for kind, each in events.items()))


def _lark_seeds():
    row = [
        {"tag": "at", "user_id": "@_user_1"},
        {"tag": "a", "text": "a", "href": "https://a.test"},
    ]
    row += [{"tag": "text", "text": "b", "style": ["bold"]}, {"tag": "img", "image_key": "k"}]
    contents = {
        "text": {"text": "@_user_1 @_all"},
        "post": {"en_us": {"title": "t", "content": [row, [{"tag": "code_block", "text": "`"}]]}},
        "file": {"file_key": "k", "file_name": "a"},
    }
    for kind, content in contents.items():
        said = {"message_id": "om_1", "chat_id": "oc_1", "create_time": f"{NOW}000"}
        said |= {"chat_type": "p2p", "message_type": kind, "content": json.dumps(content)}
        said |= {"parent_id": "om_0", "mentions": [{"key": "@_user_1", "id": {"open_id": "ou_7"}}]}
        event = {"sender": {"sender_id": {"open_id": "ou_5"}, "sender_type": "user"}}
        yield _lines(
            {"header": {"event_type": "im.message.receive_v1"}, "event": event | {"message": said}},
            {"header": {"event_type": "im.message.recalled_v1"}, "event": said},
        )


def _wechat_seeds():
    file = {"media": {"encrypt_query_param": "p", "aes_key": "k"}, "file_name": "a", "len": "1"}
    quote = {"svr_id": 1, "message_item": {"type": 4, "file_item": file}, "partial_text": {"a": 1}}
    said = {"message_id": 1, "from_user_id": "o", "create_time_ms": NOW * 1000}
    text = {"type": 1, "text_item": {"text": "a"}, "ref_msg": quote}
    voice = {"type": 3, "voice_item": {"text": "b"}}
    yield _lines(said | {"item_list": [voice]}, said | {"message_id": 2, "item_list": [text]})


def _lark_frame_seeds():
    named = {"type": "event", "message_id": "m", "sum": "2", "seq": "1"}
    headers = [frames.Header(*each) for each in named.items()]
    return [frames.ping(3), bytes(frames.Frame(1, 2, 3, frames.DATA, headers, "", "", b"{}", "l"))]


def _webhook_seeds():
    yield _lines({"action": "opened", "a": [{"b": 1.5, "url": "https://api.github.com/x"}, None]})
    yield from (
        b'{"text": "Deployed."}',
        b"payload=%7B%22a%22%3A+1%7D",
        b"id\n0\nv1,AAAA\nsha256=0",
    )


TARGETS = {
    "slack": Target(partial(_check, _slack), _slack_seeds),
    "telegram": Target(partial(_check, _telegram), _telegram_seeds),
    "discord": Target(partial(_check, _discord), _discord_seeds),
    "lark": Target(partial(_check, _lark), _lark_seeds),
    "wechat": Target(partial(_check, _wechat), _wechat_seeds),
    "lark-frame": Target(_lark_frame, _lark_frame_seeds),
    "webhook": Target(_webhook, _webhook_seeds),
}
