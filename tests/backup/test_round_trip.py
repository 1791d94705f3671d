"""Random profiles, made through the host's own methods."""

import random
import re
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from harness.errors import Refusal
from harness.home import Home
from harness.portability.backup import contents, restoring, saving
from harness.portability.backup.records import KIND
from harness.portability.container.reading import Container
from harness.store import tables
from tests.attachments.conftest import picture
from tests.backup import profiles
from tests.kit.avatars import FIGURE
from tests.kit.fake_model import call, say
from tests.kit.world import echo, is_assignment, open_world, report
from tests.mcp.scripted import Lab
from tests.providers.conftest import make_fake
from tests.providers.fake import open_fake
from tests.providers.rig import Rig
from tests.purge.test_purge import upload

LETTERS = "ab Z'\"%\\é记忆😀"
PLACES = ["skills/s", "output/s", "scratch/b/s", "memory/{}", "memory/{}/deep/er"]


class Author:
    """Each `add_…` is one thing that a Human may do."""

    def __init__(self, world, folder, chance):
        self.world, self.folder, self.chance = world, folder, chance
        self.call, self.number = world.call, 0

    def text(self):
        self.number += 1
        return f"a{''.join(self.chance.choices(LETTERS, k=self.chance.randrange(20)))}{self.number}"

    def name(self):
        self.number += 1
        return f"n{self.number}"

    async def add_bot(self, bot):
        await self.world.add_model(model := self.name(), api_key=self.name())
        await self.world.add_bot(self.name(), model, persona=self.text())

    async def add_talk(self, bot):
        files = [await upload(self.world, self.chance.randbytes(300))]
        await self.world.wait(await self.world.send(self.text(), bot, file_ids=files), bot)

    async def add_group(self, bot):
        await self.call("group.create", name=(group := self.name()), bot_ids=[bot])
        await self.call("attention.set", bot_id=bot, channel_id=group, mode="digest")
        await self.world.send(self.text(), group)

    async def add_avatars(self, bot):
        await self.call("group.create", name=(group := self.name()), bot_ids=[bot])
        for method, owner in (("bot", {"bot_id": bot}), ("group", {"channel_id": group})):
            still = await upload(self.world, picture())
            await self.call(f"{method}.set_avatar", file_id=still, recipe=FIGURE, **owner)

    async def add_schedule(self, bot):
        await self.call("schedule.create", bot_id=bot, text=self.text(), every_seconds=3600)

    async def add_trigger(self, bot):
        await self.call("trigger.set", bot_id=bot, name=self.name(), keywords=[self.name()])

    async def add_grant(self, bot):
        (folder := self.folder / self.name()).mkdir()
        await self.call("workspace.grant", bot_id=bot, path=str(folder))

    async def add_server(self, bot):
        await Lab(self.world, self.folder).add(bot_id=bot, name=self.name())

    async def add_assignment(self, bot):
        steps = [call("create_assignment", purpose=self.text(), instructions=self.text())]
        self.world.fake.script = lambda request: (
            report("completed", "Done.") if is_assignment(request) else (steps or [say("")]).pop()
        )
        await self.world.ask(self.text(), bot)
        self.world.fake.script = echo

    async def add_setting(self, bot):
        await self.call("settings.set", human_name=self.name())
        await self.call("roster.add_section", name=self.name())

    async def add_archive(self, bot):
        await self.world.add_bot(name := self.name())
        await self.call(self.chance.choice(["bot.archive", "bot.pause"]), bot_id=name)

    async def add_files(self, bot):
        await self.call("memory.status", bot_id=bot)
        for place in PLACES:
            (folder := self.world.home.root / place.format(bot)).mkdir(parents=True, exist_ok=True)
            content = self.chance.randbytes(700) * self.chance.choice([0, 1, 1000])
            (file := folder / self.text()).write_bytes(content)
            file.chmod(self.chance.choice([0o600, 0o700]))
        (folder / self.name()).symlink_to(file.name)
        if self.chance.random() < 0.5:
            await self.call("memory.commit", bot_id=bot, message=self.text())


@pytest.mark.parametrize("seed", range(3))
async def test_a_random_profile_comes_back_with_every_fact(tmp_path, seed):
    chance = random.Random(seed)
    platform = make_fake(["telegram", "slack", "discord"][seed % 3])
    async with open_fake(platform) as fake, open_world(tmp_path / "old") as world:
        rig = await Rig(world, fake).connect()
        await fake.say(fake.dm, "hello")
        await rig.outcomes("sent")
        world.fake.script, author = echo, Author(world, tmp_path, chance)
        acts = [getattr(author, name) for name in dir(author) if name.startswith("add_")]
        acts += chance.choices(acts, k=6)
        for act in chance.sample(acts, len(acts)):
            bots = (await world.call("bot.list"))["bots"]
            await act(chance.choice([bot["bot_id"] for bot in bots if not bot.get("paused")]))
        await world.settle()
    old = world.home
    assert saving.save(old, tmp_path / "file").backup.left_out == []
    restoring.restore(new := Home(tmp_path / "new"), tmp_path / "file")

    before, after = profiles.rows(old), profiles.rows(new)
    assert after == before
    filled = {table for table in before if before[table]}
    assert {"mcp_servers", "workspace_grants", "conversation_grants", "reports"} <= filled
    differing = {path for path, _ in profiles.files(old).items() ^ profiles.files(new).items()}
    assert not [path for path in differing if contents.belongs(path, "file")]


@pytest.mark.parametrize("sessions", [True, False])
async def test_a_backup_holds_what_the_rules_say(world, tmp_path_factory, sessions):
    file, home = tmp_path_factory.mktemp("out") / "file", world.home
    await world.ask("hello")
    await world.crash()
    for name in ("stranger", *(pattern.replace("*", "x") for pattern in contents.KNOWN)):
        if not (home.root / name).is_file() and name != home.purge_ledger.name:
            (home.root / name).mkdir(exist_ok=True)
            (home.root / name / "file").touch()
    assert saving.save(home, file, sessions).backup.left_out == ["stranger"]

    # No row has an attachment.
    folders = {"memory", "skills", "audiences", *["output", "scratch"] * sessions}
    tops = {entry.path.split("/")[0] for entry in Container(file, KIND).entries}
    assert tops == folders | {contents.DATABASE, contents.LEDGER}
    restoring.restore(new := Home(file.with_name("new")), file)
    before, after = profiles.rows(home), profiles.rows(new)
    for table, rule in tables.declared().items():
        kept = sessions or not rule.with_sessions
        assert bool(after[table]) == (kept and bool(before[table])), table


def test_every_place_in_a_profile_has_a_rule(tmp_path):
    home, places = Home(tmp_path), set()
    for name in vars(Home).keys() - {"locate", "create", "real_root", "database_bytes"}:
        if not name.startswith("_"):
            place = getattr(home, name)
            if callable(place):
                place = place(*["id"] * (place.__code__.co_argcount - 1))
            for each in place if isinstance(place, list) else [place]:
                places.add(each.relative_to(tmp_path).parts[0])
    for package in ("harness", "actors", "gateway"):
        for source in (Path(__file__).parents[2] / package).rglob("*.py"):
            places.update(re.findall(r'home\.(?:real_)?root / "([^"/]+)', source.read_text()))
    assert "keys" in places and contents.without_rule(places) == []


def test_a_damaged_database_does_not_replace_a_good_backup(tmp_path):
    home = profiles.make(tmp_path / "home")
    saving.save(home, file := tmp_path / "file")
    good = file.read_bytes()
    with closing(apsw.Connection(str(home.database))) as db:
        sql = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
        page, size = db.execute(sql, ["source_events"]).get
    with home.database.open("r+b") as database:
        database.seek((page - 1) * size)
        database.write(b"\xff" * size)
    for target in (file, tmp_path / "new"):
        with pytest.raises(Refusal, match="could not be copied"):
            saving.save(home, target, replace=True)
    assert file.read_bytes() == good and not (tmp_path / "new").exists()
