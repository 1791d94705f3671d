"""Writing a Channel's history without waking its bot, and reading it back from a stream."""

from harness.messaging import channels, posting
from harness.messaging.records import HUMAN, Notice

LONGEST = "x" * 100_000


async def fill(world, texts, of="Ada"):
    """All of `texts` are committed, and so published, at once."""

    def post(tx):
        channel_id = channels.get(tx, HUMAN, of).channel_id
        for text in texts:
            posting.notify(tx, channel_id, Notice("filler"), text)

    await world.runtime.database.write(post)


async def caught_up(world):
    """A read can see a commit before its notifications are queued. After this, all have arrived."""
    await world.settle()
    await world.call("host.status")


def revisions(frames):
    return [
        frame["params"]["message"]["revision"]
        for frame in frames
        if frame.get("method") == "channel.message"
    ]


def through(last, first=1):
    return list(range(first, last + 1))
