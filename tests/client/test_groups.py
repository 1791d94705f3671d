import json

from gateway.client import frames
from gateway.client.frames import Frame
from gateway.client.topics import ActivityTopic, ChannelTopic, ViewsTopic
from gateway.protocol import ChannelRead, ChannelReceipts, View, ViewsChanged
from harness.bot_inbox.records import ReceiptState
from tests.kit.waiting import patiently


async def first(events, wanted):
    with patiently():
        while not wanted(event := await anext(events)):
            pass
    return event


def notification(method, params):
    return frames.decode(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}), Frame)


async def test_a_message_to_all_bots_brings_typed_receipts_and_read_positions(client):
    group = (await client.create_group("team", ["Ada"])).channel_id
    [ada] = await client.recipients("team")
    async with client.subscribe("team", receipts=True) as events:
        sent = await client.send(
            "team", "hi", mention_all_bots=True, reference_channel_ids=["team"]
        )
        handled = ChannelReceipts(group, ada.bot_id, {sent.message_id: ReceiptState.HANDLED})
        await first(events, lambda event: event == handled)
        await client.mark_read("team")
        assert (await first(events, lambda event: isinstance(event, ChannelRead))).revision == 2
    message, _ = await client.history("team", 2)
    assert (message.mention_all_bots, message.reference_channel_ids) == (True, (group,))
    receipts = await client.receipts("team", [sent.message_id] * 200 + [sent.message_id])
    assert receipts[-1].bots == {ada.bot_id: ReceiptState.HANDLED}


async def test_every_view_is_stale_at_first_and_after_a_restart(world, client):
    everything = ViewsChanged(list(View))
    async with client.views() as events:
        assert await anext(events) == everything
        await client.create_group("team", ["Ada"])
        changed = await first(events, lambda event: View.ROSTER in event.views)
        assert View.SCHEDULES not in changed.views
        await world.restart()
        await first(events, lambda event: event == everything)


def test_what_a_newer_host_adds_is_ignored():
    for topic in (ChannelTopic("Ada", None, receipts=True), ActivityTopic(), ViewsTopic()):
        assert topic.heard(notification("weather.changed", [1, 2])) == []
    newer = notification("views.changed", {"views": ["weather", "roster"], "since": 1})
    assert ViewsTopic().heard(newer) == [ViewsChanged([View.ROSTER])]
