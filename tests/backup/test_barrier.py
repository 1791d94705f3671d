"""Backups of a profile that is being changed."""

import itertools
import subprocess
import threading
from functools import partial

import pygit2
import pytest
import trio

from harness.attachments import catalog
from harness.home import Home
from harness.memory import commits, operations
from harness.portability.backup import barrier, restoring, saving, survey
from harness.portability.container.layout import zstd
from harness.settings import values as settings
from tests.backup import profiles
from tests.backup.test_restored import git
from tests.kit.world import reply
from tests.purge.test_purge import upload

NOTES = [f"note{number}.md" for number in range(8)]


async def backed_up(world, folder, meanwhile=None):
    """`meanwhile` runs once, after the cut and before the rest is packed."""
    due = [meanwhile] if meanwhile else []

    def progress(done, total):
        if due:
            trio.from_thread.run(due.pop())

    await trio.to_thread.run_sync(saving.save, world.home, folder / "file", True, progress)
    await trio.to_thread.run_sync(restoring.restore, new := Home(folder / "new"), folder / "file")
    return new


async def test_memory_and_database_are_of_one_instant(world, tmp_path_factory):
    await world.call("memory.status", bot_id="Ada")
    bot_id = (await world.call("bot.get", bot_id="Ada"))["bot_id"]
    memory, over = world.home.memory(bot_id), threading.Event()

    def step(repository, number):
        """One Git operation, with a commit of the database in the middle of it."""
        for name in NOTES:
            (memory / name).write_text(str(number))
        change = partial(settings.change, human_name=str(number))
        trio.from_thread.run(world.runtime.database.write, change)
        commits.commit(repository, "Ada", str(number))

    def write():
        for number in itertools.count(1):
            operations.perform(memory, step, number)
            if number % 10 == 0:
                subprocess.run(["git", "-C", memory, "gc", "--quiet"], check=True)
            if over.wait(0.003):
                return

    await trio.to_thread.run_sync(operations.perform, memory, step, 0)
    cuts = set()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(trio.to_thread.run_sync, write)
        try:
            while len(cuts) < 4:
                new = await backed_up(world, tmp_path_factory.mktemp("cut"))
                cuts.add(number := profiles.commit(new, settings.current).human_name)
                assert {(new.memory(bot_id) / name).read_text() for name in NOTES} == {number}
                git = pygit2.Repository(new.memory(bot_id))
                assert (git.head.peel().message.strip(), git.status()) == (number, {})
                await trio.run_process(["git", "-C", git.workdir, "fsck", "--no-dangling"])
        finally:
            over.set()


def test_a_memory_is_whole_wherever_a_git_gc_strikes(tmp_path, monkeypatch):
    """Each time after the walk has listed a folder, and before it reads what Git moves."""
    home = profiles.make(tmp_path / "home")
    (memory,) = home.memories.iterdir()
    author = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")
    commit = partial(git, memory, *author, "commit", "-qm", "More", "--allow-empty")
    git(memory, "init", "-q")
    git(memory, "add", ".")
    commit()
    (memory / ".git/botharness").mkdir()
    head, walk, due = git(memory, "rev-parse", "HEAD"), survey.walk, []

    def struck(*arguments, **options):
        for found in walk(*arguments, **options):
            yield found
            if due and found.path == due[0]:
                if due.pop(0) == "pack":
                    commit()  # So that the pack gets another name.
                git(memory, "gc", "-q")

    monkeypatch.setattr(survey, "walk", struck)
    monkeypatch.setattr(barrier, "_AGAIN_SECONDS", -1)  # As on a busy machine.
    monkeypatch.setattr(barrier, "_lock_all", lambda _: due.extend([".git", *["pack"] * 3]))
    saving.save(home, tmp_path / "file")
    restoring.restore(new := Home(tmp_path / "new"), tmp_path / "file")
    assert not due and git(new.memory(memory.name), "rev-parse", "HEAD") == head
    git(new.memory(memory.name), "fsck", "--no-dangling")


@pytest.mark.parametrize("rests", [True, False])
def test_a_scratch_repository_that_is_repacked_is_whole_or_named(tmp_path, monkeypatch, rests):
    home = profiles.make(tmp_path / "home")
    (work := home.scratches(next(home.memories.iterdir()).name) / "ses_1/work").mkdir(parents=True)
    author = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")
    commit = partial(git, work, *author, "commit", "-qm", "More", "--allow-empty")
    git(work, "init", "-q")
    commit()
    git(work, "gc", "-q")
    (work / ".git/objects/odd/.git/objects").mkdir(parents=True)
    (work / ".git/objects/odd/.git/objects/stray").touch()
    head, pack, due = git(work, "rev-parse", "HEAD"), saving._pack, [1] * (1 if rests else 9)

    def struck(packer, path, found):
        if due and path.endswith(".pack") and due.pop():
            commit()  # So that the pack gets another name.
            git(work, "gc", "-q")
        return pack(packer, path, found)

    monkeypatch.setattr(saving, "_pack", struck)
    monkeypatch.setattr(survey, "MOST_REPACKS", 2)
    omissions = saving.save(home, tmp_path / "file").backup.omissions
    restoring.restore(new := Home(tmp_path / "new"), tmp_path / "file")

    changed = {home.root / each.path for each in omissions if each.why == "changed"}
    if rests:
        restored = new.root / work.relative_to(home.root)
        assert not changed and git(restored, "rev-parse", "HEAD") == head
        git(restored, "fsck", "--no-dangling")
    else:
        assert changed >= set(work.glob(".git/objects/pack/*.pack")) != set()


async def test_attachments_are_those_that_the_snapshot_names(world, tmp_path_factory):
    await world.call("memory.status", bot_id="Ada")  # It is packed first.
    kept, dropped = await upload(world, b"kept"), await upload(world, b"dropped")
    await world.wait(await world.send("A file.", file_ids=[kept]))

    async def meanwhile():
        await upload(world, b"late")
        await world.runtime.database.write(partial(catalog.discard, file_id=dropped))
        await world.settle()

    new = await backed_up(world, tmp_path_factory.mktemp("cut"), meanwhile)
    assert [path.name for path in new.attachments.iterdir()] == [kept]
    assert [row[0] for row in profiles.rows(new)["attachments"]] == [kept]


async def test_what_is_purged_or_deleted_meanwhile_is_not_in_the_file(world, tmp_path_factory):
    world.fake.script = lambda request: reply("Noted.")
    await world.wait(message_id := await world.send("The safe opens with zanzibarquokka."))
    bo = (await world.add_bot("Bo"))["bot_id"]
    await world.call("memory.status", bot_id=bo)
    (world.home.memory(bo) / "diary.md").write_text("wombatdiary")

    async def purge():
        selection = {"channel_id": "Ada", "message_ids": [message_id]}
        report = await world.call("purge.report", selection=selection)
        await world.call("purge.run", selection=selection, confirmation=report["confirmation"])

    delete = partial(world.call, "bot.delete", bot_id=bo, memory=True)
    for removal, text in ((purge, b"zanzibarquokka"), (delete, b"wombatdiary")):
        await backed_up(world, folder := tmp_path_factory.mktemp("cut"), removal)
        assert text not in zstd.decompress((folder / "file").read_bytes())
