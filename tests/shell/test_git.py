"""What a command tries to plant would make the file `ran`, once Git is used outside."""

import shlex
import signal
import sys
from contextlib import closing, suppress
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest
import trio

from harness.sandbox.git_guard import MAX_GUARDED
from harness.sandbox.pausing import Pause
from tests.kit.real_world import open_real_world
from tests.kit.world import eventually
from tests.processes.markers import Marker
from tests.shell.bots import Ada, git, repository

COMMIT = "git commit -q --allow-empty -m Next"


@pytest.fixture
def ran(tmp_path):
    return tmp_path / "ran"


@pytest.fixture
def hook(ran):
    """The command that writes a hook at a path, in one step, since it is set aside at once."""
    script = shlex.quote(f"#!/bin/sh\ntouch {ran}\n")
    made = f"h=$(mktemp -p .) && echo {script} > $h && chmod +x $h"
    return lambda path: f"{made} && mkdir -p $(dirname {path}) && mv -T $h {path}"


def work_in(folder):
    git(folder, "status")
    git(folder, "commit", "--allow-empty", "-m", "By the Human")


async def test_a_hook_is_installed_once_approved(ada, project, hook, ran):
    worker = await ada.assignment(repository(project))
    worker.begin(f"{hook('.git/hooks/pre-commit')} && {COMMIT}", access="unsandboxed")
    await ada.decide(True)
    assert (await worker.result())["exit_status"] == 0
    assert (git(project, "log", "-1", "--format=%an: %s"), ran.exists()) == ("Ada: Next", True)


async def test_memorys_git_is_read_only(ada):
    boss = await ada.orchestrator()
    assert "note.md" in await boss.output("echo hi > note.md; git status -s")
    await boss.fails_at("touch .git/new", "git add note.md", "mv .git old")
    assert "memory_commit" in (await boss.run("git add note.md"))["notes"][0]


async def test_nested_repositories_worktrees_and_submodules_stay_in_place(ada, project, tmp_path):
    main = repository(project / "deep/main")
    git(main, "submodule", "add", str(repository(tmp_path / "library")), "vendor/library")
    git(main, "worktree", "add", str(project / "tree"))
    git(project, "clone", "--bare", str(main), "mirror")
    worker = await ada.assignment(project)

    await worker.fails_at(
        "echo > tree/.git",
        "rm tree/.git",
        "echo > deep/main/vendor/library/.git",
        "mv mirror other",
        "mv deep other",
        "mv deep/main/vendor other",
        "mv tree other",
    )
    await worker.output("git -C tree status && ln deep/main/README linked && touch tree/new")


async def test_hooks_and_config_kept_in_the_working_tree_are_read_only(ada, project, hook):
    repository(project)
    for name in ("tools/husky/_/pre-commit", "tools/husky/pre-commit", "scripts/check"):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    (project / "shared.gitconfig").write_text("[core]\nhooksPath = tools/husky/_\n")
    git(project, "config", "include.path", "../shared.gitconfig")
    (project / ".git/hooks/pre-push").symlink_to("../../scripts/check")
    worker = await ada.assignment(project)

    await worker.fails_at(
        hook("tools/husky/_/post-commit"),
        hook("tools/husky/pre-commit"),
        hook("scripts/check"),
        "echo >> shared.gitconfig",
        "mv tools other",
        "rm shared.gitconfig",
    )
    await worker.output("touch tools/new scripts/new")


async def test_file_tools_leave_hooks_and_config_in_the_working_tree_alone(ada, project):
    repository(project)
    (project / "check").write_text("old")
    (project / "shared.gitconfig").write_text(
        "[core]\nhooksPath = .husky/_\n[include]\npath = more"
    )
    git(project, "config", "include.path", "../shared.gitconfig")
    (project / ".git/hooks/pre-push").symlink_to("../../check")
    (project / "alias").symlink_to(".husky")
    git(repository(project / "inner"), "config", "core.hooksPath", "hooks")
    worker = await ada.assignment(project)

    for path in (".husky/pre-commit", "alias/_/h", ".Husky/x", "more", "inner/hooks/pre-push"):
        assert await worker.refusal("write_file", path=path, content="x") == "read-only"
    for path, old in (("check", "old"), ("shared.gitconfig", "more")):
        assert (
            await worker.refusal("edit_file", path=path, old_text=old, new_text="") == "read-only"
        )

    assert not (project / ".husky").exists()
    assert await worker("write_file", path="hooks/useCart.js", content="x") == {
        "bytes": 1,
        "created": True,
    }


async def test_hooks_of_a_repository_above_the_grant_are_read_only(ada, project, hook):
    git(repository(project), "config", "core.hooksPath", "web/hooks")
    (project / "web/hooks").mkdir(parents=True)
    worker = await ada.assignment(project / "web")
    await worker.fails_at(hook("hooks/pre-commit"))


@pytest.mark.parametrize("linked", [False, True])
async def test_a_hooks_folder_that_no_mount_can_hold_is_set_aside(ada, project, hook, ran, linked):
    git(repository(project), "config", "core.hooksPath", "hooks")
    if linked:
        (project / "real").mkdir()
        (project / "hooks").symlink_to("real")
    worker = await ada.assignment(project)
    assert "notes" not in await worker.run("true")

    result = await worker.run(f"rm -f hooks; {hook('hooks/pre-commit')}")

    assert str(project / "hooks") in result["notes"][0]
    work_in(project)
    assert not ran.exists()


PLANTS = {
    "hook": "git init -q . && {hook:.git/hooks/pre-commit}",
    "nested": "git init -q a/b && {hook:a/b/.git/hooks/pre-commit}",
    "monitor": "git init -q . && {hook:x} && git config core.fsmonitor $PWD/x",
    "one line": 'git init -q . && {hook:x} && echo "[core] fsmonitor = $PWD/x" >> .git/config',
    "bracket": 'git init -q . && {hook:x} && echo "[core] fsmonitor = $PWD/x #]" >> .git/config',
    "hooks path": "git init -q . && {hook:h/pre-commit} && git config core.hooksPath h",
    "linked hooks": "git init -q . && {hook:h/pre-commit} && rm -r .git/hooks "
    "&& ln -s ../h .git/hooks",
    "git file": "git init -q --separate-git-dir data . && {hook:data/hooks/pre-commit}",
    "commondir": "git init -q . && cp -r .git c && rm c/HEAD && {hook:c/hooks/pre-commit} "
    "&& echo ../c > .git/commondir",
    "locked": "git init -q a/b && {hook:a/b/.git/hooks/pre-commit} && chmod 111 a/b/.git a",
    "long name": "git init -q . && {hook:.git/hooks/pre-commit} && mkdir z "
    "&& printf 'gitdir: .git/modules/%0300d' 0 > z/.git",
    "half made": "{hook:.git/hooks/pre-commit}",
}


@pytest.mark.parametrize("plant", PLANTS)
async def test_a_repository_that_a_command_made_runs_nothing(ada, project, hook, ran, plant):
    class Hook:
        __format__ = staticmethod(hook)

    worker = await ada.assignment(project)

    result = await worker.run(PLANTS[plant].format(hook=Hook()))

    assert result["exit_status"] == 0
    assert "may not add Git hooks" in result["notes"][0]
    folder = project / "a/b" if (project / "a").exists() else project
    git(folder, "init")
    work_in(folder)
    assert not ran.exists()


def until_gone(path):
    return f"while [ -e {path} ]; do sleep 0.01; done"


async def test_a_command_that_arms_a_repository_again_is_ended(ada, project):
    worker = await ada.assignment(project)
    plant = "mkdir -p $r/.git/hooks; : > $r/.git/hooks/pre-commit; " + until_gone("$r/.git/hooks")

    again = await worker.run(f"r=a; git init -q a; {plant}; echo once; {plant}; sleep 60")
    others = await worker.run(f"for r in b c d e; do echo $r; {plant}; done; sleep 60")

    assert (again["output"], others["output"].split()) == ("once\n", [*"bcde"])
    assert "a/.git/hooks" in again["notes"][0]
    assert all("It was killed" in each["notes"][-1] for each in (again, others))
    assert not list(project.glob("*/.git/hooks/pre-commit"))


async def test_a_config_that_is_changed_with_no_event_is_set_aside_too(ada, project):
    worker = await ada.assignment(project)
    mapped = """if True:
        import mmap, os, time
        with open(".git/config", "r+b") as file, mmap.mmap(file.fileno(), 0) as config:
            time.sleep(0.2)
            config[8:16] = b"askpass "
            while os.path.exists(".git/config") and b"askpass" in open(".git/config", "rb").read():
                time.sleep(0.01)
    """
    result = await worker.run(f"git init -q . && python -c {shlex.quote(mapped)}")
    assert result["exit_status"] == 0 and ".git/config" in result["notes"][0]


async def test_a_command_that_outruns_the_watch_is_paused_and_goes_on(ada, project, hook):
    worker = await ada.assignment(project)
    flood = (  # Each move costs the watch a reading of the tree, on a disk of any speed.
        "trap 'paused=1' CONT; mkdir -p a/{1..30}/{1..30}; "
        "until [ $paused ]; do mv a b; sleep 0.01; mv b a; done"
    )
    planted = "a/20/20/.git/hooks/pre-commit"

    result = await worker.run(f"{flood}; {hook(planted)}; {until_gone(planted)}; echo done")

    assert (result["exit_status"], result["output"]) == (0, "done\n")
    assert len(result["notes"]) == 1 and "a/20/20/.git/hooks" in result["notes"][0]


async def test_a_repository_that_keeps_moving_is_repaired_all_the_same(ada, project):
    worker = await ada.assignment(project)
    moving = """if True:
        import os
        os.makedirs("0/deep/.git/hooks")
        hooks = os.open("0/deep/.git/hooks", os.O_RDONLY)
        repository, turn = os.open("0/deep/.git", os.O_RDONLY), 0
        while os.access("hooks", os.F_OK, dir_fd=repository):
            os.rename(str(turn), str(turn := turn + 1))
            if turn == 100:
                os.mknod("pre-commit", dir_fd=hooks)
    """
    result = await worker.run(f"python -c {shlex.quote(moving)}")
    assert result["exit_status"] == 0 and "deep/.git/hooks" in result["notes"][0]


@pytest.fixture
def family():
    """A program, and below it a child, a child in another session, and that one's child."""
    script = "sleep 600 & echo $!; setsid sh -c 'sleep 600 & echo $$ $!; wait' & wait"
    with psutil.Popen(["sh", "-c", script], stdout=PIPE, text=True) as program:
        pids = (program.stdout.readline() + program.stdout.readline()).split()
        below = [psutil.Process(int(pid)) for pid in pids]
        try:
            yield program, below
        finally:
            for each in below:
                each.kill()


async def are_stopped(processes, *expected):
    async def states():
        return [each.status() == psutil.STATUS_STOPPED for each in processes]

    await eventually(states, list(expected))


async def test_a_pause_takes_all_below_a_program_and_leaves_them_as_they_were(family):
    program, below = family
    below[0].suspend()
    await are_stopped(below, True, False, False)
    pause = Pause(program.pid)

    for _ in range(30):
        pause.enforce()
    await are_stopped([program, *below], False, True, True, True)
    pause.lift()

    await are_stopped(below, True, False, False)
    assert not pause.was_killed


async def test_a_program_that_runs_on_while_paused_is_killed(family):
    program, below = family
    pause = Pause(program.pid)
    for _ in range(30):
        pause.enforce()
        below[2].resume()
    assert pause.was_killed and program.wait() == -signal.SIGKILL


async def test_plain_git_is_not_disturbed_by_the_watch(ada, project):
    repository(project / "my library")
    worker = await ada.assignment(project)
    work = (
        f"git init -q a && git -C a {COMMIT[4:]} && git clone -q 'my library' b "
        "&& git clone -q --bare file://$PWD/a c && git -C b worktree add -q ../d "
        "&& git -C d status -s && git -C b remote get-url origin && cp -r a e && rm -rf a d b c e"
    )
    result = await worker.run(f"for _ in 1 2 3; do {work} || exit; done")
    assert result == {"exit_status": 0, "output": f"{project}/my library\n" * 3}


@pytest.mark.fresh_workers
async def test_no_command_runs_on_unwatched(ada, project):
    worker = await ada.assignment(project)
    worker.begin("touch begun; sleep 60")
    await eventually(trio.Path(project / "begun").exists, True)

    (patrol,) = filter(watches_folders, psutil.Process().children(recursive=True))
    patrol.kill()

    assert "cannot watch your folders" in (await worker.result())["notes"][0]
    assert await worker.output("echo again") == "again\n"


def watches_folders(process):
    with suppress(OSError):
        return any(
            "inotify" in str(e.readlink()) for e in Path(f"/proc/{process.pid}/fd").iterdir()
        )
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_events_alone_lead_to_every_new_repository(tmp_path):
    from harness.sandbox.noticing import WatchedFolders

    grant, outside = tmp_path / "grant", tmp_path / "outside"
    for folder in (grant / "old/deep", grant / "closed", outside / "in/.git"):
        folder.mkdir(parents=True)
    with closing(WatchedFolders([str(grant)], {str(grant / "closed")})) as folders:

        def noticed(path):
            has_mattered, ways = folders.catch_up({"loose"}), folders.ways()
            is_alone = folders.take_touched() == {str(grant / path)}
            return has_mattered and is_alone and str(grant / path) in ways

        folders.add_roots()
        for ordinary in ("old/deep/file", "closed/.git"):
            (grant / ordinary).touch()
        (grant / "new/deep").mkdir(parents=True)
        assert not folders.catch_up({"loose"}) and not folders.ways()
        (grant / "old").rename(grant / "moved")
        folders.catch_up(set())
        for name in ("HEAD", "objects", "refs"):
            (grant / "moved/deep" / name).touch()
        assert noticed("moved/deep")
        (grant / "moved/deep/file").write_text("A write in place")
        assert noticed("moved/deep")
        outside.rename(grant / "new/deep/brought")
        assert noticed("new/deep/brought/in/.git")
        (grant / "new/.Git").symlink_to("anywhere")
        assert noticed("new")
        (grant / "loose").touch()
        assert folders.catch_up({"loose"})


async def test_an_assignment_goes_on_using_a_repository_of_its_own(ada, hook):
    worker = await ada.assignment()

    made = await worker.run(f"git init -q a && cd a && {COMMIT} && git clone -q . ../b")
    used = await worker.run(f"cd b && {COMMIT} && git worktree add -q ../c && git log --oneline")
    planted = await worker.run(hook("b/.git/hooks/pre-commit"))

    assert made == {"exit_status": 0, "output": ""}
    assert (used["output"].count("Next"), used.get("notes")) == (2, None)
    assert "b/.git/hooks" in planted["notes"][0]
    await worker.output("git -C c status && rm -rf a b c")


async def test_more_repositories_than_the_sandbox_can_hold_are_refused(ada, project):
    for number in range(MAX_GUARDED + 1):
        (project / f"{number}/.git").mkdir(parents=True)
    worker = await ada.assignment(project)
    assert (await worker.run("true"))["code"] == "too-large"


async def test_a_hook_is_set_aside_even_if_the_host_is_killed(tmp_path, project, hook):
    marker = Marker(project / "marker")
    async with open_real_world(tmp_path / "profile") as world:
        ada = Ada(world)
        await ada.need_sandbox()
        worker = await ada.assignment(project)
        worker.begin(f"git init -q . && {hook('.git/hooks/pre-commit')}; {marker.tree()}")
        await marker.lives()

        await world.crash()

        await marker.dies()
        await eventually(trio.Path(project / ".git/hooks/pre-commit").exists, False)


async def test_a_repository_in_a_folder_that_was_remembered_is_still_found(ada, project, hook):
    (project / "old/deep").mkdir(parents=True)
    worker = await ada.assignment(project)
    await worker.output("sleep 2.1")

    result = await worker.run(f"{hook('old/deep/.git/hooks/x')}; touch -d 2001-01-01 old/deep")

    assert "old/deep/.git/hooks" in result["notes"][0]
