"""What is particular to Slack."""

import json
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import trio

from actors.providers import markup
from actors.providers.adapter import Fault, NotNow, Rejected, Unauthorized, Upload
from actors.providers.slack import Slack, mrkdwn
from actors.providers.transport import http_client, keep_alive
from harness.attachments.records import Attachment
from harness.providers.wire import Recall, RemoteFile, Route, Unplaced
from tests.kit.waiting import pass_time
from tests.providers.fake import open_fake
from tests.providers.fakes.slack import OTHER_BOT, FakeSlack
from tests.providers.fakes.slack_api import ME, PERSON, TEAM, failure


class Port:
    def __init__(self, fake):
        self.fake, self.events, self.resumed = fake, [], []
        self.may_commit = True

    def online(self, *, resumed=False):
        self.resumed.append(resumed)
        self.fake.changed.fire()

    def own_chats(self):
        return ()

    async def accept(self, *events):
        self.events += events
        self.fake.changed.fire()
        await self.fake.until(lambda: self.may_commit)

    async def settled(self):
        await self.fake.until(lambda: not self.fake.unacknowledged())
        events, self.events = self.events, []
        return events


@asynccontextmanager
async def adapter_for(fake, **credentials):
    async with http_client(fake.base_url) as http:
        yield Slack(fake.credentials | credentials, fake.base_url, http)


@pytest.fixture
async def fake():
    async with open_fake(FakeSlack()) as fake:
        yield fake


@pytest.fixture
async def slack(fake):
    async with adapter_for(fake) as slack:
        slack.identity = await slack.identify()
        yield slack


@pytest.fixture
async def port(fake, slack, nursery):
    port = Port(fake)
    nursery.start_soon(slack.listen, port)
    await fake.until(lambda: port.resumed)
    return port


@pytest.fixture
def upload(tmp_path):
    (tmp_path / "stored").write_bytes(b"abc")
    return Upload(Attachment("file_1", "a.txt", "text/plain", 3), tmp_path / "stored")


async def history(slack, *where, since=0, limit=100):
    return await slack.history(Route(*where), since, time.time() + 60, limit)


async def download(slack, file_id):
    return b"".join([chunk async for chunk in slack.download(RemoteFile(file_id, "a"))])


@pytest.mark.slow
async def test_the_official_client_connects_receives_and_sends(fake):
    said = await fake.say(fake.group, "ping")
    program = Path(__file__).with_name("slack_client.py")
    command = [sys.executable, "-I", program, fake.base_url, *fake.credentials.values()]
    seen = json.loads((await trio.run_process(command, capture_stdout=True, env={})).stdout)
    assert [(each.text, each.thread_id, each.files) for each in fake.posted] == [
        ("ping", said.message_id, {}),
        ("", said.message_id, {"a.txt": b"abc"}),
    ]
    assert {each["user"] for each in seen["echoes"]} == {seen["me"]}
    assert seen["thread"][1]["metadata"]["event_payload"] == {"key": "k1"}
    await fake.until(lambda: not fake.unacknowledged())


async def test_the_manifest_asks_for_every_scope_and_a_missing_one_is_named(fake, slack):
    manifest = json.loads(Slack.platform.manifest)
    assert {*manifest["oauth_config"]["scopes"]["bot"], "connections:write"} == fake.api.scopes
    assert (slack.identity.fingerprint, slack.identity.warnings) == (f"{TEAM}:{ME}", ())
    fake.api.scopes.remove("chat:write")
    fake.api.app_id = "A0ANOTHER"
    scope, apps = (await slack.identify()).warnings
    assert "chat:write" in scope and "different apps" in apps
    with pytest.raises(Rejected, match="bot token lacks the scope chat:write"):
        await slack.send(Route(fake.dm), "k", "hi")
    fake.api.scopes.remove("connections:write")
    with pytest.raises(Unauthorized, match="app-level token lacks the scope connections:write"):
        await slack.identify()


@pytest.mark.parametrize(
    ("name", "token", "told"),
    [
        ("bot_token", "xapp-secret", "begins xoxb-"),
        ("bot_token", "xoxb-secret\né", "begins xoxb-"),
        ("app_token", "xapp-secret", "refuses the app-level token"),
    ],
)
async def test_a_wrong_token_is_named_and_not_shown(fake, name, token, told):
    async with adapter_for(fake, **{name: token}) as slack:
        with pytest.raises(Unauthorized, match=told) as refused:
            await slack.identify()
    assert "secret" not in str(refused.value)


async def test_an_event_is_acknowledged_only_once_it_is_committed(fake, slack, port):
    port.may_commit = False
    await fake.say(fake.dm, "one")
    await fake.until(lambda: port.events)
    await history(slack, fake.dm)  # An early acknowledgement would have arrived by now.
    assert fake.unacknowledged() == 1
    port.may_commit = True
    fake.changed.fire()
    assert [each.text for each in await port.settled()] == ["one"]


async def test_a_routine_disconnect_leaves_no_gap(clock, fake, port):
    fake.retries = False
    for count in (2, 3):
        fake.disconnect("refresh_requested")
        await fake.say(fake.dm, "during")
        await pass_time(clock, 0.1)
        assert len(port.resumed) == count
        await fake.say(fake.dm, "after")
        assert sorted(each.text for each in await port.settled()) == ["after", "during"]
    assert port.resumed == [False, True, True]
    await pass_time(clock, 3)
    assert fake.connections == 1


async def test_a_socket_that_ends_before_its_successor_works_leaves_a_gap(fake, port):
    fake.api.stalled.add("apps.connections.open")
    fake.disconnect("warning")
    await fake.until(lambda: fake.api.waiting)
    await fake.drop()
    await fake.until(lambda: not fake.sockets)
    fake.api.stalled.clear()
    fake.changed.fire()
    await fake.until(lambda: len(port.resumed) == 2)
    assert port.resumed == [False, False]


@pytest.mark.parametrize("told", ["Socket Mode is off", "token_revoked"])
async def test_the_end_of_the_app_is_explained(fake, slack, told):
    with pytest.RaisesGroup(pytest.RaisesExc(Fault, match=told), flatten_subgroups=True):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(slack.listen, Port(fake))
            await fake.until(lambda: fake.connections)
            if told == "token_revoked":
                fake.revoked = True
                fake.push({"type": "tokens_revoked", "tokens": {"bot": [ME]}})
            else:
                fake.disconnect("link_disabled")


async def test_what_is_not_a_message_for_us_is_skipped_and_a_broken_one_reported(fake, port):
    spoken = {"type": "message", "channel": fake.dm, "user": PERSON, "ts": "1.1", "text": "no"}
    fake.sockets[0].frames += ["not JSON", "[]", {"type": "novelty"}]
    for event in (None, {"type": "reaction_added"}, spoken | {"ts": "nan"}):
        fake.push(event)
    fake.push(spoken | {"subtype": "message_replied", "hidden": True})
    fake.push(spoken, kind="slash_commands")
    fake.push(spoken, team="T0AFAR")
    await fake.say(fake.dm, "yes")
    *lost, said = await port.settled()
    assert (lost, said.text) == ([Unplaced()] * 5, "yes")


async def test_a_channel_is_answered_in_a_thread_and_a_dm_where_it_spoke(fake, port):
    roots = [await fake.say(where, "root") for where in (fake.group, fake.dm)]
    for root in roots:
        await fake.say(root.conversation_id, "reply", thread=root)
    group, dm = (root.message_id for root in roots)
    assert [each.thread_id for each in await port.settled()] == [group, None, group, dm]


async def test_an_answer_to_the_bot_addresses_it_and_a_quoted_mention_does_not(fake, slack, port):
    root = await slack.send(Route(fake.group), "k1", "news")
    fake.write(fake.group, {"user": PERSON, "text": "why?"}, root)
    await fake.say(fake.group, f"<@{ME}>")
    _, answer, quoted = await port.settled()
    assert (answer.addressed, quoted.addressed, quoted.text) == (True, False, f"<@{ME}>")


async def test_references_and_alerts_are_spelled_out(fake, port):
    text = f"<@{ME}> <@{PERSON}> <@U0GONE> <#C0TEAM|> <!here> <https://a.test?b&amp;c|d> &amp;lt;"
    fake.write(fake.group, {"user": PERSON, "text": text, "attachments": [{"title": "Preview"}]})
    blocks = [{"type": "section", "text": {"text": "Disk"}}]
    fake.write(fake.group, OTHER_BOT | {"blocks": blocks, "attachments": [{"fallback": "full"}]})
    spoken, alert = await port.settled()
    assert spoken.text == "@harness @Member @U0GONE #team @here [d](https://a.test?b&c) &lt;"
    assert (spoken.sender.name, spoken.conversation.name) == ("Member", "team")
    assert (alert.text, alert.sender.name, alert.sender.is_bot) == ("Disk\nfull", "Other", True)


async def test_a_name_that_never_comes_holds_nothing_up_and_is_asked_for_once(fake, port):
    fake.api.stalled.add("users.info")
    for text in ("one", "two"):
        await fake.say(fake.dm, text)
        assert [each.sender.name for each in await port.settled()] == [PERSON]
    assert [method for method, _ in fake.api.calls].count("users.info") == 1


async def test_quick_edits_are_ordered_and_a_preview_is_no_edit(fake, port):
    said = await fake.say(fake.group, "a")
    await fake.edit(said, "b")
    await fake.edit(said, "c")
    fake.change(said, attachments=[{"title": "Preview"}])
    a, b, c = await port.settled()
    assert 0 == a.version < b.version < c.version and c.message_id == said.message_id
    await fake.say(fake.group, "reply", thread=said)
    await fake.recall(said)
    assert (await port.settled())[-1] == Recall(fake.group, said.message_id)


async def test_an_apps_change_is_an_edit_though_slack_does_not_mark_it(fake, port):
    fake.change(await fake.say(fake.group, "building", bot=True), text="failed")
    first, second = await port.settled()
    assert (second.text, second.version > first.version) == ("failed", True)


async def test_a_key_comes_back_only_on_the_bots_own_messages(fake, slack, port, upload):
    await slack.send(Route(fake.dm), "k1", "hi")
    await slack.send(Route(fake.dm), "k2", upload)
    own = fake.messages[fake.dm][fake.posted[0].message_id]
    fake.write(fake.dm, OTHER_BOT | {"text": "hi", "metadata": own["metadata"]})
    for found in (await port.settled(), await history(slack, fake.dm)):
        assert [each.key for each in found] == ["k1", "k2", None]


async def test_the_history_gives_the_newest_across_pages(fake, slack):
    fake.api.page_size = 2
    root, *_ = [await fake.say(fake.group, f"m{n}") for n in range(5)]
    replies = [await fake.say(fake.group, f"r{n}", thread=root) for n in range(5)]
    assert [each.text for each in await history(slack, fake.group, limit=3)] == ["m2", "m3", "m4"]
    for bound in ({"limit": 3}, {"since": float(replies[2].message_id)}):
        found = await history(slack, fake.group, root.message_id, **bound)
        assert [each.text for each in found] == ["r2", "r3", "r4"]


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (failure("is_archived"), Rejected),
        (failure("restricted_action_thread_locked"), Rejected),
        (failure("fatal_error"), Fault),
        (failure("never_seen_before"), Fault),
        ({"ok": True}, Fault),
        (("<html>", 502), Fault),
        (failure("account_inactive"), Unauthorized),
    ],
)
async def test_only_a_known_refusal_counts_as_not_sent(fake, slack, answer, kind):
    fake.api.answers["chat.postMessage"] = answer
    with pytest.raises(Fault) as failed:
        await slack.send(Route(fake.dm), "k", "hi")
    assert failed.type is kind


async def test_a_limited_method_is_not_called_until_its_wait_is_over(fake, slack):
    fake.api.answers["chat.postMessage"] = failure("ratelimited"), 429, {"Retry-After": "600"}
    for where in (fake.dm, fake.group):
        with pytest.raises(NotNow) as paused:
            await slack.send(Route(where), "k", "hi")
        assert paused.value.retry_after
    assert [method for method, _ in fake.api.calls].count("chat.postMessage") == 1
    assert await history(slack, fake.dm) == []


async def test_an_upload_is_in_doubt_only_in_its_last_step(fake, slack, upload):
    for step, kind in (("files.completeUploadExternal", Fault), ("upload", NotNow)):
        fake.api.answers[step] = "", 500
        with pytest.raises(Fault) as failed:
            await slack.send(Route(fake.dm), "k", upload)
        assert failed.type is kind


async def test_a_download_stays_on_slack_and_is_never_a_sign_in_page(fake, slack):
    moved, file = fake.api.keep("a", b""), fake.api.keep("a", b"abc")
    fake.api.redirects[moved["id"]] = file["url_private_download"]
    assert await download(slack, moved["id"]) == b"abc"
    async with open_fake(FakeSlack()) as elsewhere:
        foreign = elsewhere.api.keep("a", b"foreign")["url_private_download"]
        fake.api.redirects[moved["id"]] = foreign
        external = fake.api.keep("a", b"")
        external["url_private_download"] = foreign
        for each in (moved, external):
            with pytest.raises(Rejected, match="own servers"):
                await download(slack, each["id"])
    fake.api.answers["download"] = True
    with pytest.raises(Rejected, match="files:read"):
        await download(slack, file["id"])


@pytest.mark.parametrize(
    ("markdown", "written"),
    [
        ("# Title\n\n**b** *i* ~~s~~ `a<b`", "*Title*\n\n*b* _i_ ~s~ `a&lt;b`"),
        ("[a > b](https://a.test/?c&d|e)", "<https://a.test/?c&amp;d%7Ce|a &gt; b>"),
        ("<!here> <@U1> [x](!channel)", "&lt;!here&gt; &lt;@U1&gt; [x](!channel)"),
        ("> one\n> two\n\n- item", "> one\n> two\n\n• item"),
        ("````py\n```<!here>\n````", "```\n`\u200b``&lt;!here&gt;\n```"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, written):
    assert markup.render(markdown, mrkdwn.DIALECT) == [written]


async def test_a_pong_behind_many_events_does_not_end_the_connection(autojump_clock):
    socket = SimpleNamespace(ping=trio.sleep_forever)
    with pytest.raises(Fault, match="silent"):
        await keep_alive(socket, lambda: min(trio.current_time(), 1000))
    assert trio.current_time() > 1000
