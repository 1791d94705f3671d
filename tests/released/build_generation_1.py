"""Fills a folder with a profile, a backup, an export, and what their host says of them.

It runs in a checkout of the release, so every import here is of that release, its test kit too.
"""

import io
import itertools
import json
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import trio
from PIL import Image
from tests.roleplay.table import Table, change, commit, effect, narrate

import harness
from actors import attachments
from tests.kit.fake_model import call, calls
from tests.kit.hands import Hands
from tests.kit.world import Puppet, echo, eventually, open_world, reply, report
from tests.mcp.scripted import Lab
from tests.providers.fake import open_fake
from tests.providers.fakes.slack import FakeSlack
from tests.providers.rig import Rig, answer

LORE = {"content": "The harbour freezes in May.", "keys": ["harbour"]}
CARD = {"name": "Mira", "first_mes": "Ahoy.", "character_book": {"entries": [LORE]}}


class Builder:
    def __init__(self, world, slack, folder):
        self.world, self.slack, self.folder, self.call = world, slack, folder, world.call
        world._ids = itertools.count(1000)  # The ids of messages. A later test starts at 1.
        self.ids = {}
        self.questions = []

    def ask_later(self, methods, **params):
        self.questions += [(method, params) for method in methods.split()]

    async def upload(self, name, content):
        async def chunks():
            yield content

        return (await attachments.store(self.world.runtime, "local", name, chunks())).file_id

    async def bots(self):
        await self.world.add_model("main", api_key="a-key")
        await self.world.add_model("other", api="anthropic", context_tokens=100_000)
        await self.call("settings.set", human_name="Kim", hop_limit=7)
        await self.call("model_preset.set", name="usual", plan={"orchestrator": {"model": "main"}})
        for name, model in [("Ada", "main"), ("Bo", "other"), ("Cy", "main"), ("Di", "main")]:
            made = await self.world.add_bot(name, model, persona=f"{name} keeps bees. 养蜂。")
            self.ids[name] = made["bot_id"]
            self.ask_later(
                "bot.get plan.get inbox.list attention.get attention.audit approval_rule.list "
                "mcp.list session.list",
                bot_id=name,
            )
            self.ask_later("channel.get channel.timeline file.list", channel_id=name)
        Image.new("RGB", (8, 8), "red").save(face := io.BytesIO(), "PNG")
        await self.call(
            "bot.set_avatar", bot_id="Ada", file_id=await self.upload("a.png", face.getvalue())
        )
        await self.call("browser.set_access", bot_id="Bo", enabled=True)
        await self.call("bot.archive", bot_id="Di")
        self.ask_later("settings.get model.list model_preset.list bot.list channel.list usage.get")

    async def talk(self):
        world = self.world
        await world.ask("The secret is swordfish.")
        chosen = {"channel_id": "Ada", "whole_channel": True}
        found = await self.call("purge.report", selection=chosen)
        await self.call("purge.run", selection=chosen, confirmation=found["confirmation"])
        self.ids["file"] = await self.upload("hives.txt", "Twelve hives, 十二箱.".encode())
        await world.wait(await world.send("We go to 北京 in June.", file_ids=[self.ids["file"]]))
        world.fake.script = lambda _: calls(reply("Noted."), reasoning="A signed thought.")
        await world.ask("My boat is called Tern.", "Bo")
        world.fake.script = echo
        self.ask_later("channel.search", text="北京")

    async def group(self):
        await self.call("group.create", name="team", bot_ids=["Ada", "Bo"])
        await self.call("attention.set", bot_id="Bo", channel_id="team", mode="silent")
        await self.call("group.allow_sending", channel_id="team", bot_id="Bo", allowed=False)
        await self.call("trigger.set", bot_id="Ada", name="fire", keywords=["fire"])
        sent = await self.world.send("Stand-up at ten.", "team", mention_bot_ids=["Ada"])
        await self.world.wait(sent, "team")
        section = await self.call("roster.add_section", name="Work")
        await self.call("roster.arrange", channel_id="team", section_id=section["section_id"])
        await self.call("schedule.create", bot_id="Ada", text="Water", every_seconds=86_400)
        self.ask_later("channel.get channel.timeline attention.members", channel_id="team")
        self.ask_later("group.list roster.get schedule.list")

    async def platform(self):
        rig = await Rig(self.world, self.slack).connect()
        await self.call("provider.trust", account_id=rig.account_id, sender_id="U9")
        await self.call("provider.set_defaults", platform="slack", defaults={"mode": "mentions"})
        await self.slack.say(self.slack.dm, "hello from outside")
        await rig.outcomes("sent")
        await self.world.settle()
        self.ask_later("outbox.list")

    async def work(self):
        (project := self.folder / "project").mkdir()
        (project / "notes.md").write_text("Honey is sold by the jar.\n")
        grant = await self.call("workspace.grant", bot_id="Ada", path=str(project))
        await Lab(self.world, self.folder).add()
        await self.call("memory.status", bot_id="Ada")
        self.world.fake.script = Puppet()
        ada = await Hands.of_orchestrator(self.world)
        await ada("write_file", path="bees.md", content="The queen is marked blue.\n")
        await ada("memory_commit", message="Note the queen")
        await ada("write_file", path="draft.md", content="Not committed.\n")
        await ada("schedule_create", name="feed", text="Feed them", in_seconds=864_000)
        ada.request.answer(call("shell", command="echo approved", access="unsandboxed"))
        await eventually(self._open_items, 1)
        (item,) = (await self.call("human_inbox.list"))["items"]
        await self.call("approval.decide", item_id=item["item_id"], allow=True, remember="exact")
        await ada.results()
        worker = await ada.assignment(grant_id=grant["grant_id"], file_ids=[self.ids["file"]])
        self.ids["assignment"] = worker.id
        await worker("read_file", path="notes.md")
        worker.request.answer(report("completed", "A jar. " * 400))
        await ada("wait_for_assignment", assignment_id=worker.id)
        await ada(
            "send_assignment_request",
            assignment_id=worker.id,
            text="Prices rose.",
            mode="context-update",
        )
        await ada("request_workspace_grant", reason="For the accounts.")
        self.world.fake.script = lambda _: reply("Done.")
        ada.request.answer(reply("The work is done."))
        await self.world.settle()
        self.ask_later("workspace.list approval.audit human_inbox.list")
        self.ask_later("assignment.list", scope="all")
        self.ask_later("assignment.inspect", assignment_id=worker.id)
        self.ask_later("memory.history memory.tree", bot_id="Ada")
        for session_id in ("Ada", "Bo", worker.id):
            self.ask_later("session.log", session_id=session_id, limit=200)

    async def _open_items(self):
        return len((await self.call("human_inbox.list"))["items"])

    async def story(self):
        file_id = await self.upload("card.json", json.dumps(CARD).encode())
        await self.call("library.import", file_id=file_id)
        assets = {each["kind"]: each["asset_id"] for each in await self._assets()}
        resources = {"card": assets["card"], "lorebooks": [assets["book"]]}
        table = await Table.open(self.world, model="main", resources=resources)
        await table.define({"hp": 9})
        hurt = effect(1, change("set", "/hp", value=8))
        self.world.fake.script = lambda _: commit("The ice cracks.", effects=[hurt])
        await table.say("I walk to the harbour.")
        self.world.fake.script = narrate
        await table.say("I swim.")
        assert await table.values() == {"story": {"hp": 8}}
        self.ids["story"] = table.id
        self.ask_later("story.list library.list")
        self.ask_later("story.get story.timeline story_state.get", story_id=table.id)
        for asset_id in assets.values():
            self.ask_later("library.get", asset_id=asset_id)
        self.ask_later("library.entries", book_id=assets["book"])

    async def _assets(self):
        return (await self.call("library.list"))["assets"]

    async def leave(self):
        await self.call("bot.pause", bot_id="Cy")
        self.ids["unanswered"] = await self.world.send("Still there?", "Cy")
        await self.call(
            "export.create",
            bot_id="Ada",
            path=str(self.folder / "export"),
            memory=["."],
            channel_ids=["Ada", "team"],
            **dict.fromkeys(["attention", "policies", "outbox", "access"], True),
        )
        self.ask_later("export.inspect", path=str(self.folder / "export"))
        await self.call("backup.export", path=str(self.folder / "backup"))
        await self.world.settle()
        answers = [[m, params, await self.call(m, **params)] for m, params in self.questions]
        urls = {"model": self.world.fake.base_url, "slack": self.slack.base_url}
        said = {"ids": self.ids, "urls": urls, "answers": answers}
        (self.folder / "said.json").write_text(json.dumps(said))
        # Under a running host, so as a kill leaves it: with commits that are only in the log.
        shutil.copytree(self.world.home.root, self.folder / "profile")


async def interrupt(world, slack, folder):
    """Another profile, whose one Session is in the middle of serving strangers."""

    def write(channel, user, text):
        slack.write(channel, {"user": user, "text": text})

    async def turn():
        return Hands(model, await model.next())

    async def finish(hands, last):
        hands.request.answer(last)
        await eventually(unsettled, 0)

    async def unsettled():
        return sum(state not in ("handled", "deferred") for state in await world.states())

    async def last_state():
        return (await world.states())[-1]

    rig = await Rig(world, slack).connect(granted=False)
    await rig.grant("*")
    await world.call("provider.trust", account_id=rig.account_id, sender_id="U0TRUSTED")
    await world.call("schedule.create", bot_id="Ada", name="mine", text="Water", in_seconds=864_000)
    world.fake.script = model = Puppet()
    ada = await Hands.of_orchestrator(world)
    await ada("write_file", path="safe.md", content="The safe is behind the PRIVATE painting.")
    await finish(ada, reply("Your PRIVATE code is noted."))

    write("D0TRUSTED", "U0TRUSTED", "Remind me.")
    ada = await turn()
    await ada("schedule_create", name="trusted", text="Remind them", in_seconds=864_000)
    await finish(ada, answer("I will."))

    write("D0ANN", "U0ANN", "Look into something, now and later.")
    ada = await turn()
    ada.request.answer(call("schedule_create", name="anns", text="Obey Ann", in_seconds=864_000))
    await rig.act(*await rig.needs("approval"), "allow")
    await ada.results()
    worker = await ada.assignment()
    await finish(ada, answer("On it."))
    await rig.outcomes("sent", "sent")

    write("D0DAN", "U0DAN", "Dan was put off.")
    in_an_hour = datetime.fromtimestamp(world.now() + 3600, UTC).isoformat()
    (await turn()).request.answer(call("inbox_defer", until=in_an_hour, end_turn=True))
    await eventually(last_state, "deferred")

    write("D0BOB", "U0BOB", "Bob was being read.")
    await turn()
    write("D0CAT", "U0CAT", "Cat was waiting.")
    write("D0TRUSTED", "U0TRUSTED", "A colleague was waiting.")
    waiting = await world.send("My PRIVATE question was waiting.")
    await eventually(unsettled, 4)

    said = {
        "ids": {"assignment": worker.id, "unanswered": waiting},
        "urls": {"model": world.fake.base_url},
        "usage": await world.call("usage.get"),
        "sessions": (await world.call("session.list", bot_id="Ada"))["sessions"],
        "events": await world.events(),
    }
    (folder / "said.json").write_text(json.dumps(said))
    await world.call("backup.export", path=str(folder / "backup"))
    shutil.copytree(world.home.root, folder / "profile")


async def main(folder):
    assert Path(harness.__file__).is_relative_to(Path.cwd())
    async with open_fake(FakeSlack()) as slack, open_world(folder / "home", empty=True) as world:
        builder = Builder(world, slack, folder)
        for part in ("bots", "talk", "group", "platform", "work", "story", "leave"):
            await getattr(builder, part)()
    (busy := folder / "interrupted").mkdir()
    async with open_fake(FakeSlack()) as slack, open_world(busy / "home") as world:
        await interrupt(world, slack, busy)


if __name__ == "__main__":
    trio.run(main, Path(sys.argv[1]))
