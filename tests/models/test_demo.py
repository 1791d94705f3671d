"""The scripted demo plays both roles through the real request and stream code."""

import json

import pytest
import trio

from actors.models.demo import LABEL
from harness.models.presets import PRESETS
from harness.models.records import Api
from harness.quoting import from_host, quoted
from harness.sessions.events import EpochStarted, ToolResult, ToolSpec
from tests.models.conversation import SCHEMA, Conversation, model_at, once

DEMO = model_at(PRESETS["demo"].base_url, Api.DEMO)
HUMAN = from_host("News.", {"from": "human", "about": {}, "text": "Count 北京 for me"})


@pytest.fixture(autouse=True)
def no_sockets(monkeypatch):
    monkeypatch.delattr(trio, "open_tcp_stream")


def playing(caller, *tools):
    specs = tuple(ToolSpec(name, "", SCHEMA) for name in tools)
    return Conversation(caller, DEMO, EpochStarted("", "", "System.", specs))


def calls_in(response):
    return {call.name: json.loads(call.arguments) for call in response.calls}


async def test_a_message_becomes_an_assignment_a_report_and_a_labelled_reply(clock, caller):
    orchestrator = playing(caller, "create_assignment", "create_assignment")
    first = calls_in(await orchestrator.step(HUMAN))
    assert list(first) == ["create_assignment", "channel_send"]
    assert len([heard for heard in orchestrator.heard if heard[1] == "channel_send"]) > 3

    assignment = playing(caller, "report_to_orchestrator")
    worked = calls_in(await assignment.step(from_host("Begin.", first["create_assignment"])))
    report = worked["report_to_orchestrator"]
    assert report["state"] == "completed"
    assert "4 words and 15 characters" in report["summary"]
    assert (await assignment.step()).blocks == ()

    line = {"from": "assignment", "about": {"state": "completed"}, "text": report["summary"]}
    second = calls_in(await orchestrator.step(from_host("News.", line)))
    assert list(second) == ["channel_send"]
    assert report["summary"] in second["channel_send"]["text"]
    assert "To talk to a real model" in second["channel_send"]["text"]
    for send in (first["channel_send"], second["channel_send"]):
        assert send["text"].startswith(LABEL) and send["end_turn"]


async def test_a_refused_assignment_is_admitted_once(clock, caller):
    talk = playing(caller, "create_assignment", "create_assignment")
    create, _ = (await talk.step(HUMAN)).calls
    refusal = quoted({"code": "capacity", "message": "Three are running."})
    talk.entries[-2] = ToolResult(create.id, refusal, is_error=True)
    assert "Three are running." in calls_in(await talk.step())["channel_send"]["text"]
    assert (await talk.step()).blocks == ()


async def test_a_host_notice_gets_no_reply(caller):
    notice = from_host("News.", {"from": "host", "text": "A slot is free."})
    assert (await playing(caller, "create_assignment").step(notice)).blocks == ()


async def test_a_probe_says_that_it_is_scripted(caller):
    assert (await once(caller, DEMO)).text.startswith(LABEL)


async def test_in_a_group_only_the_demo_that_is_mentioned_answers(clock, caller):
    heading, line = {"channel_id": "c", "kind": "group"}, {"from": "human", "text": "Hi, Ann"}
    for mentioned, last_call in (True, "channel_send"), (False, "stay_silent"):
        bot = playing(caller, "create_assignment", "create_assignment", "stay_silent")
        said = await bot.step(from_host("News.", heading, line | {"mentions_you": mentioned}))
        assert said.calls[-1].name == last_call
