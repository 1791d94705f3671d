"""Each kind of message that a platform has reaches the bot with its meaning, or is named."""

import json
import re
import time

import msgspec
import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.providers import paging
from actors.providers.discord import content as discord
from actors.providers.discord.shapes import Message as DiscordMessage
from actors.providers.lark import content as lark
from actors.providers.loose import salvage
from actors.providers.slack import content as slack
from actors.providers.slack import mrkdwn
from actors.providers.slack.shapes import Message as SlackMessage
from actors.providers.telegram import updates
from actors.providers.telegram.shapes import Update
from harness.providers.wire import Conversation, ConversationKind, Identity, Incoming, Sender
from tests.kit.fake_model import say
from tests.kit.world import Puppet, items
from tests.providers.fakes.lark import PERSON as LARK_PERSON
from tests.providers.fakes.slack_api import ME as SLACK_ME
from tests.providers.fakes.telegram import ME, PERSON
from tests.providers.rig import answer


def on(name):
    return pytest.mark.parametrize("platform", [name], indirect=True)


def typed(kind, text=None, **more):
    return {"type": kind, **({} if text is None else {"text": text}), **more}


def on_telegram(fields, key="message"):
    message = fields | {"message_id": 1, "chat": {"id": -5}, "from": PERSON, "date": 9}
    me = Identity(fingerprint="", user_id=str(ME["id"]), name=ME["username"])
    return updates.incoming(msgspec.convert({"update_id": 1, key: message}, Update), me)


def on_slack(fields):
    message = salvage(fields | {"ts": "1.1", "user": "U1"}, SlackMessage)
    return mrkdwn.readable(slack.text(message), {"U2": "Two"}.get), slack.files(message)


def on_discord(fields):
    message = salvage(fields | {"id": 1, "channel_id": "2", "author": {"id": "3"}}, DiscordMessage)
    return discord.text(message), discord.files(message)


def on_lark(kind, fields):
    return lark.read("om_1", kind, json.dumps(fields), [])


def test_telegram():
    spot, file = {"latitude": 1.5, "longitude": 2}, {"file_id": "f"}
    hidden = typed("hidden_user", sender_user_name="Somebody")
    nested = [typed("blockquote", offset=0, length=5), typed("code", offset=2, length=1)]
    for fields, text in [
        ({"sticker": {"emoji": "👍"}}, "[Sticker: 👍]"),
        ({"location": spot, "venue": {"title": "Café"}}, "[Location: Café, geo:1.5,2]"),
        ({"contact": {"first_name": "Desk", "phone_number": "+1"}}, "[Contact: Desk, +1]"),
        ({"poll": {"question": "Tea?", "options": [{"text": "Yes"}]}}, "[Poll: Tea?]\n- Yes"),
        ({"checklist": {"title": "Do", "tasks": [{"text": "it"}]}}, "[Checklist: Do]\n- [ ] it"),
        ({"dice": {"emoji": "🎲", "value": 6}}, "[Dice: 🎲, 6]"),
        ({"text": "a\nb c", "entities": nested}, "> a\n> `b` c"),
        ({"text": "/stop", "forward_origin": hidden}, "[Forwarded from Somebody]\n> /stop"),
        ({"story": {}}, "[Cannot be shown: story]"),
        ({"sender_tag": "x", "new_kind": {}}, "[Cannot be shown: new kind]"),
        ({"text": "hi", "entities": 7}, "hi\n[Cannot be shown: entities]"),
        ({"pinned_message": {"text": "Rules"}}, "[Notice: pinned message, Rules]"),
    ]:
        event = on_telegram(fields)
        assert (event.text, event.is_notice) == (text, text.startswith("[Notice"))
        assert event.forwarded == text.startswith("[Forwarded")
    assert len(on_telegram({"animation": file, "document": file}).files) == 1
    assert not on_telegram({"text": "@harness_bot", "forward_origin": hidden}).addressed
    far = on_telegram({"text": "?", "external_reply": {"origin": hidden}, "quote": {"text": "q"}})
    assert (far.answers.sender.name, far.answers.text) == ("Somebody", "q")


def test_a_rich_message_on_telegram():
    mention = typed("mention", "@harness_bot", username="harness_bot")
    done = {"label": "1.", "has_checkbox": True, "is_checked": True}
    blocks = [
        typed("heading", "Plan", size=2),
        typed(
            "paragraph", [mention, " ", typed("url", typed("bold", "see"), url="https://a.test")]
        ),
        typed("list", items=[done | {"blocks": [typed("paragraph", "one")]}]),
        typed("table", cells=[[{"text": "a|b", "colspan": 2}], [{}, {"text": "2"}]]),
        typed("details", summary="More", blocks=[typed("pre", "x", language="py")]),
        typed("photo", photo=[{"file_id": "s"}, {"file_id": "l"}], caption={"text": "Ours"}),
        typed("hologram"),
    ]
    event = on_telegram({"rich_message": {"blocks": blocks}})
    assert event.text.split("\n\n") == [
        "## Plan",
        "@harness_bot [**see**](https://a.test)",
        "1. [x] one",
        "| a\\|b |  |\n|  | 2 |",
        "More\n```py\nx\n```",
        "[Photo]\nOurs",
        "[Cannot be shown: hologram]",
    ]
    assert event.addressed and [each.ref for each in event.files] == ["l"]


def test_slack():
    def rich(*elements):
        return typed("rich_text", elements=[typed("rich_text_section", elements=list(elements))])

    who = rich(typed("user", user_id="U2"), typed("link", "cv", url="https://a.test"))
    rows = [[typed("raw_text", "<@U2> & co"), who], [None, typed("raw_number", value=0)]]
    table = typed("table", rows=rows)
    shown = "| <@U2> & co | @Two[cv](https://a.test) |\n|  | 0 |"
    pasted = {"blocks": [table], "fallback": "[no preview available]"}
    shared = {"is_share": True, "from_url": "x", "author_name": "Two", "text": "hi"}
    alert = {"title": "Disk", "fields": [{"title": "Used", "value": "99%"}]}
    said = rich(typed("text", "Sum"))
    for fields, text in [
        ({"text": "Sum", "blocks": [said], "attachments": [pasted]}, f"Sum\n{shown}"),
        ({"blocks": [table]}, shown),
        ({"bot_id": "B", "text": "*Sum*", "blocks": [said]}, "*Sum*"),
        ({"bot_id": "B", "text": "New", "blocks": [said, typed("divider")]}, "New\nSum"),
        ({"bot_id": "B", "attachments": [alert]}, "Disk\nUsed: 99%"),
        ({"blocks": [typed("context", elements=[typed("image", alt_text="Up")])]}, "[Image: Up]"),
        ({"attachments": [shared]}, "[Forwarded from Two]\n> hi"),
        ({"text": "a", "attachments": [pasted | {"from_url": "https://a.test"}]}, "a"),
        ({"blocks": [typed("call")]}, "[Cannot be shown: call]"),
        ({"subtype": "new_kind"}, "[Cannot be shown: new kind]"),
        ({"subtype": "channel_topic", "text": "Q3"}, "[Notice: channel topic, Q3]"),
    ]:
        assert on_slack(fields)[0] == text
    assert on_slack({"attachments": [shared | {"files": [{"id": "F1"}]}]})[1][0].ref == "F1"


def test_discord():
    poll = {"question": {"text": "Tea?"}, "answers": [{"poll_media": {"text": "Yes"}}]}
    section = typed(9, components=[typed(10, content="Done")], accessory=typed(2, label="Open"))
    embeds = [{"title": "Disk"}, {"title": "Preview", "url": "https://a.test"}]
    for fields, text in [
        ({"poll": poll}, "[Poll: Tea?]\n- Yes"),
        ({"sticker_items": [{"name": "Wave"}]}, "[Sticker: Wave]"),
        ({"components": [typed(17, components=[section])]}, "Done\n[Button: Open]"),
        ({"message_snapshots": [{"message": {"content": "hi"}}]}, "[Forwarded]\n> hi"),
        (
            {"webhook_id": "4", "content": "https://a.test", "embeds": embeds},
            "https://a.test\nDisk",
        ),
        ({"type": 6}, "[Notice: pinned a message]"),
        ({"type": 99}, "[Cannot be shown: a message of type 99]"),
    ]:
        assert on_discord(fields)[0] == text


def test_lark():
    row, file = [{"tag": "text", "text": "See"}], {"file_key": "k", "file_name": "a.pdf"}
    for post in (
        {"content": [row], "files": [file]},
        {"content": row, "files": [file]},
        {"content": [[]], "content_v2": [row], "files": [file]},
        {"files": [file], "zh_cn": {"content": [row]}},
        {"post": {"en_us": {"content": [[*row, file | {"tag": "file"}]], "files": [file]}}},
    ):
        text, files = on_lark("post", post)
        assert (text, [each.name for each in files]) == ("See", ["a.pdf"])
    card = {"body": {"elements": [{"tag": "markdown", "content": "Up"}]}}
    for kind, fields, text in [
        ("post", {"files": [file | {"is_folder": True}]}, "[Cannot be shown: folder a.pdf]"),
        ("interactive", {"title": "CI", "elements": [row + row]}, "CI\nSeeSee"),
        ("interactive", card | {"header": {"title": {"content": "CI"}}}, "CI\nUp"),
        (
            "location",
            {"name": "Café", "latitude": "1", "longitude": "2"},
            "[Location: Café, geo:1,2]",
        ),
        ("vote", {"topic": "Tea?", "options": ["Yes"]}, "[Poll: Tea?]\n- Yes"),
        ("todo", {"summary": {"content": [row]}, "due_time": "0"}, "[Task]\nSee"),
        ("calendar", {"start_time": "60000"}, "[Calendar event: 1970-01-01 00:01 UTC]"),
        ("system", {"template": "{from_user} left", "from_user": ["CI"]}, "[Notice: CI left]"),
        ("new_kind", {}, "[Cannot be shown: new kind]"),
    ]:
        assert on_lark(kind, fields) == (text, ())


NAMES = """type tag text content blocks elements rows cells items files attachments components poll
rich_message table list photo location caption title style entities reply_to_message
external_reply file_key image_key rich_text_list summary template is_share a url"""
WORDS = st.sampled_from(NAMES.split())
JSON = st.recursive(
    WORDS | st.sampled_from([None, True, -1, 10**15, 0.5, ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=40)
@given(st.dictionaries(WORDS, JSON, max_size=4))
def test_whatever_a_message_holds_something_of_it_arrives(fields):
    event = on_telegram(fields)
    read = [on_lark(kind, fields) for kind in ("post", "interactive", "todo", "system", "file")]
    for text, files in [(event.text, event.files), on_slack(fields), on_discord(fields), *read]:
        assert text or files


@pytest.mark.parametrize("gap", [0.002, 40])
def test_the_messages_after_one_are_its_neighbours_however_many_follow(gap):
    where, who = Conversation("c", ConversationKind.DM), Sender("s", "")
    said = [
        Incoming(conversation=where, message_id=str(n), sender=who, text="", sent_at=n // 2 * gap)
        for n in range(3000)
    ]

    async def history(since, until, limit):
        return [each for each in said if since <= each.sent_at <= until][-limit:]

    for n in (0, 1, 1500, 2899, 2900, 2990):
        mark = paging.Mark(said[n].sent_at, str(n))
        assert trio.run(paging.after, history, mark, 50, 1e9) == said[n + 1 : n + 51]
        assert trio.run(paging.before, history, mark, 9) == (said[max(n - 9, 0) : n], [said[n]])


@on("telegram")
async def test_a_notice_wakes_nobody_and_comes_with_the_next_message(world, platform, rig):
    await platform.say(platform.dm, "one")
    await rig.outcomes("sent")
    notice = {"message_id": 90, "chat": platform.chats[platform.dm], "from": PERSON}
    platform.push(message=notice | {"pinned_message": {"text": "one"}})
    await rig.has("one", "one]")
    await world.settle()
    assert len(world.fake.requests) == 1
    await platform.say(platform.dm, "two")
    await rig.outcomes("sent", "sent")
    assert "[Notice: pinned message, one]" in world.fake.requests[1].last.text


@on("telegram")
@pytest.mark.parametrize("linked", [False, True])
async def test_a_live_location_wakes_once_and_its_latest_place_is_known(
    world, platform, rig, linked
):
    async def move(key, latitude):
        spot = {"latitude": latitude, "longitude": 2, "live_period": 900}
        platform.push(**{key: message | {"location": spot, "edit_date": int(time.time())}})
        await platform.until(lambda: not platform.unacknowledged())

    if linked:
        await world.call("provider.link", account_id=rig.account_id, sender_id=platform.dm)
    model = world.fake.script = Puppet()
    await platform.say(platform.dm, "")
    message = platform.updates.pop()["message"]
    await move("message", 1)
    thinking = await model.next()
    await move("edited_message", 3)
    thinking.answer(say("I see you."))
    await rig.outcomes("sent")
    for latitude in range(26, 30):
        await move("edited_message", latitude)
    platform.push(message=message | {"message_id": 91, "pinned_message": {"text": "it"}})
    await platform.say(platform.dm, "Where am I?")
    asked = await model.next()
    assert re.findall(r"geo:(\d+)", asked.last.text) == ["29"] and "pinned" in asked.last.text
    assert len(world.fake.requests) == 2
    (hit,) = (await world.call("channel.search", text="geo"))["hits"]
    assert hit["message"]["text"] == "[Location: live, geo:29,2]"


@on("telegram")
async def test_each_person_who_writes_to_a_channel_is_a_conversation(world, platform, rig):
    chat = {"id": -207, "type": "supergroup", "title": "News", "is_direct_messages": True}
    platform.chats["-207"] = chat
    await rig.grant("*")
    for number, text in enumerate(["quince", "medlar"], 1):
        who = PERSON | {"id": number}
        await platform.say("-207", text)
        topic = {"direct_messages_topic": {"topic_id": number, "user": who}, "from": who}
        platform.updates[-1]["message"] |= topic
        await rig.outcomes(*["sent"] * number)
    sent = [params for method, params in platform.calls if method == "sendMessage"]
    assert [(p["chat_id"], p["direct_messages_topic_id"], p["text"]) for p in sent] == [
        (-207, 1, "re quince"),
        (-207, 2, "re medlar"),
    ]
    assert "quince" not in str(world.fake.requests[-1].body)


@on("telegram")
@pytest.mark.parametrize("tell", [True, False])
async def test_a_group_that_becomes_a_supergroup_keeps_all_it_had(world, platform, rig, tell):
    platform.chats["-7"] = {"id": -7, "type": "group", "title": "Small"}
    await rig.grant("-7")
    model = world.fake.script = Puppet()
    old = await platform.say("-7", "one", mention=True)
    thinking = await model.next()
    platform.upgrade("-7", "-1007", tell=tell)
    thinking.answer(answer("late"))
    await rig.outcomes("sent")
    assert (platform.posted[0].conversation_id, platform.posted[0].reply_to) == ("-1007", None)
    await platform.redeliver(old)
    platform.upgrade("-7", "-1007")  # Told again, and the next message has the id of the first.
    assert (await platform.say("-1007", "two", mention=True)).message_id == old.message_id
    heard = await model.next()
    assert [each["text"] for each in items(heard.last)] == ["@harness_bot two"]
    assert "@harness_bot one" in str(heard.body)
    await rig.needs()


@on("slack")
async def test_a_slack_channel_is_followed_to_a_new_id_and_a_root_fetched(world, platform, rig):
    await rig.grant("G0OLD")
    platform.messages["C0NEW"] = {"1.1": {"ts": "1.1", "user": "U0GONE", "text": "Long ago"}}
    platform.push(typed("channel_id_changed", old_channel_id="G0OLD", new_channel_id="C0NEW"))
    platform.write("C0NEW", {"user": "U0GONE", "text": f"<@{SLACK_ME}> what?"}, "1.1")
    await rig.outcomes("sent")
    assert items(world.fake.requests[0].last)[0]["replying_to"]["text"] == "Long ago"


@on("lark")
async def test_lark_unfolds_a_forward_and_answers_without_the_scope_to_fetch(platform, rig):
    said = platform.write(platform.dm, "merge_forward", "Merged and Forwarded Message")
    inner = {"message_id": "om_in", "create_time": "1", "sender": LARK_PERSON, "msg_type": "text"}
    inner |= {"upper_message_id": said.message_id, "body": {"content": '{"text":"hi"}'}}
    platform.forwards[said.message_id] = [inner]
    assert await rig.texts(1) == ["re [Forwarded from Tester]\n│ hi"]
    platform.scopes.remove("im:message.group_msg")
    await platform.say(platform.group, "there?", mention=True)
    await rig.outcomes("sent", "sent")


@on("telegram")
async def test_a_purge_takes_quotations_along(world, platform, rig):
    world.fake.script = lambda _: answer("Yes.")
    unheard = await platform.say(platform.group, "a copied sentence about quinces")
    heard = await platform.reply(unheard, "a stored sentence about medlars")
    await rig.outcomes("sent")
    await platform.reply(heard, "why?")
    await rig.outcomes("sent", "sent")
    await world.settle()
    assert "medlars" in items(world.fake.requests[-1].last)[0]["replying_to"]["text"]
    selection = {"source_event_ids": [(await rig.inbox())[0]["source_event_id"]]}
    report = await world.call("purge.report", selection=selection)
    await world.call("purge.run", selection=selection, confirmation=report["confirmation"])
    await platform.reply(heard, "and now?")
    await rig.outcomes("sent", "sent", "sent")
    assert not re.search("quinces|medlars", str(world.fake.requests[-1].body))
