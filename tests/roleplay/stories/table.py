"""A story as its player reaches it, and a model's usual answers."""

import itertools
import json

from harness.roleplay.library import assets, entries
from harness.roleplay.library.records import Book, LoreEntry
from tests.kit.fake_model import call, calls

_ids = itertools.count(1)

HP = {
    "schema": {
        "type": "object",
        "properties": {"hp": {"type": "integer", "minimum": 0}, "bag": {"type": "array"}},
        "required": ["hp"],
    }
}


def commit(text="", **arguments):
    return calls(call("rp_commit_turn", **arguments), text=text)


def change(op, path, **more):
    return {"op": op, "path": path, "reason": "It happened.", **more}


def effect(revision, *changes, namespace="story"):
    payload = {"changes": list(changes)}
    return {
        "kind": "state.update",
        "namespace": namespace,
        "expected_revision": revision,
        "payload": payload,
    }


def data(text):
    """The lines of JSON in a message."""
    return [json.loads(line) for line in text.split("\n") if line.startswith("{")]


def last_said(request):
    said = (line for m in request.messages if m.role == "user" for line in data(m.text))
    return [line["user"] for line in said if "user" in line][-1]


def narrate(request):
    if not request.tool_names:
        return calls(text="The summary.")
    return commit(f"re: {last_said(request)}")


def whole(request):
    return "\n".join([request.system, *(message.text for message in request.messages)])


async def shelve(world, content, *lore):
    def write(tx):
        asset_id = assets.create(tx, content).asset_id
        for entry in lore:
            entries.add(tx, asset_id, LoreEntry(**entry))
        return asset_id

    return await world.runtime.database.write(write)


async def book(world, *lore, **more):
    return await shelve(world, Book("World", **more), *lore)


class Table:
    def __init__(self, world, story_id):
        self.world, self.id = world, story_id

    @classmethod
    async def open(cls, world, **profile):
        return cls(world, (await world.call("story.create", profile=profile))["story"]["story_id"])

    async def do(self, verb, /, **params):
        return await self.world.call(_method(verb), story_id=self.id, **params)

    async def refusal(self, verb, /, **params):
        return await self.world.refusal(_method(verb), story_id=self.id, **params)

    async def send(self, text):
        return (await self.do("send", message_id=f"u{next(_ids)}", text=text))["message_id"]

    async def say(self, text):
        """Returns the story once the turn is over."""
        await self.send(text)
        return await self.wait()

    async def wait(self):
        return await self.do("wait", timeout_seconds=20)

    async def messages(self):
        found, cursor = [], None
        while True:
            page = await self.do("timeline", limit=200, cursor=cursor)
            found = page["messages"] + found
            if not (cursor := page["older_cursor"]):
                return found

    async def texts(self):
        return [message["text"] for message in await self.messages()]

    async def ids(self):
        return [message["message_id"] for message in await self.messages()]

    async def values(self):
        state = (await self.do("story_state.get"))["namespaces"]
        return {name: each["value"] for name, each in state.items()}

    async def define(self, value, definition=HP, **more):
        await self.do("story_state.define", definition=definition, initial_value=value, **more)

    async def configure(self, **changes):
        detail = await self.do("get")
        revision = detail["story"]["profile_revision"]
        return await self.do(
            "configure", expected_revision=revision, profile=detail["profile"] | changes
        )

    async def fork(self, message_id):
        return Table(self.world, (await self.do("fork", message_id=message_id))["story_id"])

    async def log(self):
        sql = "SELECT event FROM session_events WHERE session_id = ? ORDER BY seq"
        return await self.world.runtime.database.query(lambda db: db.column(sql, self.id))


def _method(verb):
    return verb if "." in verb else f"story.{verb}"
