"""Checkpoints, restores, and operations that are killed halfway."""

import itertools
import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.errors import Refusal
from harness.home import Home
from harness.memory import branches, browsing, checkpoints, commits, creating, scanning
from harness.memory.operations import perform
from harness.purge import purging
from tests.memory.conftest import Folder


async def newest(ada):
    return (await ada("scan"))["checkpoints"][0]["checkpoint_id"]


def created(parent):
    creating.create(parent / "memory", "", "Ada")
    return Folder(parent / "memory")


async def test_a_new_history_keeps_the_files_and_the_old_one_until_the_memory_is_deleted(
    world, memory, ada, elsewhere
):
    old_head = memory.commit({"a.md": "committed"})
    memory.write({"b.md": "loose", ".git/index": "garbage"})
    files, refusal = memory.files(), await ada.refusal("status")
    assert str(memory.path) in refusal.data["on_host"] and "/" not in refusal.message

    first, second = [Folder((await ada("new_history"))["set_aside_at"]) for _ in range(2)]
    assert (memory.files(), (await ada("status"))["change_count"]) == (files, 0)
    memory.git("fsck", "--full")
    assert (first / ".git/index").read_text() == "garbage"
    assert first.git("rev-parse", "HEAD") == old_head != second.git("rev-parse", "HEAD")

    file, before, after = str(elsewhere / "file"), Home(elsewhere / "a"), Home(elsewhere / "b")
    await world.call("backup.export", path=file)
    await world.call("backup.restore", path=file, home=str(before.root))
    assert Folder(before.memories / first.path.name).git("show", "HEAD:a.md") == "committed"

    await world.call("bot.delete", bot_id="Ada", memory=True)
    assert list(world.home.memories.iterdir()) == []
    await world.call("backup.restore", path=file, home=str(after.root))
    shutil.copy(world.home.purge_ledger, after.purge_ledger)
    purging.replay(after, 0)
    assert list(after.memories.iterdir()) == []


async def test_a_restore_brings_everything_back_and_can_be_undone(memory, ada):
    memory.commit({"a.md": "committed"})
    memory.write({"a.md": "staged"})
    memory.git("add", "a.md")
    memory.write({"a.md": "edited", "cache": "untracked then"})
    then, checkpoint = memory.picture(), await newest(ada)
    assert await newest(ada) == checkpoint

    later = memory.commit({".gitignore": "cache\nkey\n", "cache": "ignored now", "a.md": None})
    memory.write({"key": "only here"})
    now = memory.picture()
    assert (await ada("file", path="a.md", revision=f"checkpoint:{checkpoint}"))["text"] == "edited"
    restored = await ada("restore", checkpoint_id=checkpoint)
    assert memory.files() == {**then[2], "key": b"only here"}
    assert memory.picture()[:2] == (then[0] + "\n? key", then[1])
    assert memory.git("rev-parse", restored["kept_branch"]) == later

    memory.git("gc", "-q", "--prune=now")
    await ada("restore", checkpoint_id=restored["undo_checkpoint_id"])
    assert memory.picture() == now
    assert (await ada.refusal("restore", checkpoint_id=999)).code == "not-found"


def test_checkpoints_are_bounded_and_scans_do_not_push_out_an_undo(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "KEPT", 3)
    memory = created(tmp_path)
    perform(memory.path, scanning.scan, None, [])
    undo = perform(memory.path, checkpoints.restore, 1).undo_checkpoint_id
    for number in range(6):
        memory.write({"a.md": str(number)})
        perform(memory.path, scanning.scan, None, [])
    kept = perform(memory.path, checkpoints.listing).checkpoints
    assert [each.checkpoint_id for each in kept] == [8, 7, 6, undo]


_STEPS = st.lists(
    st.tuples(
        st.sampled_from(["write"] * 4 + ["delete", "commit", "commit", "switch", "merge", "abort"]),
        st.sampled_from(["a", "a/b", "c", "d/e"]),
        st.sampled_from([b"one\n", b"two\n", b"\0three"]),
    ),
    min_size=6,
    max_size=14,
)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_STEPS)
def test_any_state_can_be_restored_and_a_refusal_changes_nothing(tmp_path_factory, steps):
    memory = created(tmp_path_factory.mktemp("steps"))
    memory.branch("side", {"a": "side\n", "c": "side\n"})
    pictures, picture = {}, memory.picture()
    for action, path, content in steps:
        other = "side" if "branch.head main" in picture[0] else "main"
        operations = {
            "commit": (commits.commit, "Ada", "Step"),
            "switch": (branches.switch, other, False),
            "merge": (branches.merge, "Ada", other),
            "abort": (branches.abort,),
        }
        if action in operations:
            try:
                perform(memory.path, *operations[action])
            except Refusal as refusal:
                assert refusal.code != "memory-broken"
                assert memory.picture() == picture
        else:
            shutil.rmtree(memory / path, ignore_errors=True)
            for each in (memory / path.partition("/")[0], memory / path):
                if each.is_file():
                    each.unlink()
            memory.write({path: content} if action == "write" else {})
        perform(memory.path, scanning.scan, None, [])
        number = perform(memory.path, checkpoints.listing).checkpoints[0].checkpoint_id
        picture = pictures[number] = memory.picture()
    for number, picture in pictures.items():
        perform(memory.path, checkpoints.restore, number)
        assert memory.picture() == picture


_KILLED_MERGE = """
import os, pathlib, sys
import pygit2
from harness.memory import branches, operations, repository

for line in sys.stdin:
    folder, flushes = line.split()
    if not (child := os.fork()):
        left = iter(range(int(flushes)))
        os.fsync = lambda _: next(left, None) is not None or os.kill(os.getpid(), 9)
        operations.perform(pathlib.Path(folder), branches.merge, "Ada", "side")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def test_a_merge_killed_at_any_step_is_finished_or_never_began(tmp_path):
    original = created(tmp_path)
    original.commit({"a": "old", "gone": "x"})
    original.branch("side", {"a": "new", "gone": None, "d/b": "b"})
    original.write({"loose": "draft"})
    before = original.files()
    after = {"PERSONA.md": b"", "a": b"new", "d/b": b"b", "loose": b"draft"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _KILLED_MERGE], **pipes) as merger:
        for flushes in itertools.count():
            memory = Folder(shutil.copytree(original.path, tmp_path / str(flushes)))
            print(memory.path, flushes, file=merger.stdin, flush=True)
            if (status := int(merger.stdout.readline())) == 0:
                break
            assert status == -signal.SIGKILL
            memory.write({".git/index.lock": "", ".git/refs/heads/main.lock": ""})
            perform(memory.path, browsing.status)
            assert memory.files() == (after if flushes else before)
            assert memory.git("status", "--porcelain") == "?? loose"
            assert perform(memory.path, commits.commit, "Ada", "On").files == 1
    assert flushes > 4


def test_the_lock_of_the_humans_git_is_respected_until_it_is_abandoned(tmp_path):
    memory = created(tmp_path)
    memory.write({"a.md": "a", ".git/index.lock": ""})
    with pytest.raises(Refusal, match="Another Git"):
        perform(memory.path, commits.commit, "Ada", "Note")
    os.utime(memory / ".git/index.lock", (0, 0))
    assert perform(memory.path, commits.commit, "Ada", "Note").files == 1
