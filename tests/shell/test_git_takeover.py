"""What a command writes in its own Git folder would make the file `ran`, were it taken over."""

import hashlib
import subprocess
import zlib

import pytest

from harness.sandbox.git import index
from tests.shell.bots import git, repository

BLOB = "$(git hash-object -w x)"
STAGE = f"git update-index --add --cacheinfo 100755,{BLOB},"
CONFLICT = (
    "git switch -qc topic && echo 1 > README && git commit -qam 1 && git switch -q main && "
    "echo 2 > README && git commit -qam 2 && git commit -q --allow-empty -m 3 && ! git rebase topic"
)
STRATEGY = "mkdir git-merge-a && cp x git-merge-a/x"
PLANTS = {
    "hook": "mkdir .git/hooks && cp x .git/hooks/pre-commit",
    "config": "git config core.fsmonitor $PWD/x",
    "include": "git config -f more core.fsmonitor $PWD/x && git config include.path ../more",
    "remote": "git remote add origin $PWD && git config remote.origin.uploadpack $PWD/x",
    "heading": """echo "[branch \\"a\\"] [core] fsmonitor = $PWD/x #]" >> .git/config""",
    "worktree config": "git config extensions.worktreeConfig true "
    "&& git config --worktree core.fsmonitor $PWD/x",
    "commondir": "mkdir -p c/hooks && cp x c/hooks/pre-commit && echo ../c > .git/commondir",
    "filter": "git config filter.a.clean $PWD/x && echo '* filter=a' > .gitattributes",
    "attributes": "mkdir -p .git/info && echo '* filter=human' > .git/info/attributes",
    "exec": f"{CONFLICT} && echo exec $PWD/x >> .git/rebase-merge/git-rebase-todo",
    "strategy": f"{CONFLICT} && {STRATEGY} && echo a/x > .git/rebase-merge/strategy",
    "linked config": "git config -f more core.fsmonitor $PWD/x && ln -sf ../more .git/config",
    "linked refs": "ln -s /etc/passwd .git/refs/heads/a",
    "pipe": "rm .git/index && mkfifo .git/index",
    "head": "echo ref: hooks/pre-commit > .git/HEAD",
    "packed ref": "echo $(git rev-parse HEAD) refs/../commondir >> .git/packed-refs",
    "replacement": "git replace $(git rev-parse HEAD:README) " + BLOB,
    "missing commit": f"echo {'1' * 40} > .git/refs/heads/main",
    "missing file": "git add x && git commit -qm x && rm .git/objects/$(git rev-parse :x | "
    "sed 's,..,&/,')",
    "shallow": "git rev-parse HEAD > .git/shallow",
    "submodule": "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),inner",
    "removal": "rm -rf .git 2> /dev/null; git init -q",
    "repository in a commit": "mkdir -p b/{objects,refs} && touch b/{objects,refs}/a b/HEAD "
    "&& git add b && git commit -qm b && rm -r b",
}


@pytest.fixture
def ran(tmp_path, project):
    """The project's `x` makes it."""
    (repository(project) / "x").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (project / "x").chmod(0o755)
    git(project, "config", "filter.human.clean", str(project / "x"))
    return tmp_path / "ran"


def work_in(folder):
    for words in ("checkout -- .", "add -A", "rebase --continue", "fetch --all", "switch planted"):
        subprocess.run(
            ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *words.split()],
            cwd=folder,
            env={"GIT_EDITOR": "true", "PATH": "/usr/bin:/bin"},
            capture_output=True,
            check=False,
        )
    git(folder, "status")
    git(folder, "commit", "--allow-empty", "-m", "By the Human")
    git(folder, "fsck")


@pytest.mark.parametrize("plant", PLANTS)
async def test_nothing_planted_is_taken_over(ada, project, ran, plant):
    worker = await ada.assignment(project)

    result = await worker.run(PLANTS[plant])

    assert result["exit_status"] == 0, result
    assert "not kept" in result["notes"][0].lower()
    assert "160000" not in git(project, "ls-files", "--stage")
    work_in(project)
    assert not ran.exists()
    assert git(project, "log", "--format=%s").endswith("First")


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("path", [b".git/hooks/pre-commit", b"a/../.git/hooks/pre-commit"])
async def test_an_index_cannot_name_gits_own_files(ada, project, ran, path, own):
    oid = bytes.fromhex(git(project, "hash-object", "x"))
    (project / "forged").write_bytes(index.serialize({path: (index.Entry(0, index.PROGRAM, oid),)}))
    worker = await ada.assignment(project)

    made = "git init -q own && cp x forged own && cd own && " * own
    result = await worker.run(f"{made}git hash-object -w x && cp forged .git/index")

    assert "index" in result["notes"][0]
    work_in(project / ("own" * own))
    assert not ran.exists()


async def test_an_object_must_be_what_its_name_says(ada, project, ran):
    oid = hashlib.sha1(b"blob 5\0real\n").hexdigest()
    (project / "forged").write_bytes(zlib.compress(b"blob 5\0fake\n"))
    worker = await ada.assignment(project)

    folder = f".git/objects/{oid[:2]}"
    await worker.output(f"mkdir {folder} && cp forged {folder}/{oid[2:]} && git branch b")
    await worker.run(f"echo {project}/more >> .git/objects/info/alternates; git branch c")

    assert not (project / folder / oid[2:]).exists()
    assert not (project / ".git/objects/info/alternates").exists()
    await worker.fails_at("touch .git/host-objects/new", "umount .git", "mv .git old")


async def test_an_index_cannot_hide_a_change_from_the_human(ada, project, ran):
    worker = await ada.assignment(project)
    await worker.output(
        "git add x && git update-index --assume-unchanged README && "
        "git update-index --skip-worktree x && echo more | tee -a README x"
    )
    assert git(project, "status", "-s") == "M README\nAM x"


@pytest.fixture
def husky(project, ran):
    (project / "tools/hooks").mkdir(parents=True)
    (project / "tools/hooks/README").touch()
    git(project, "add", "tools")
    git(project, "commit", "-m", "Hooks")
    git(project, "config", "core.hooksPath", "tools/hooks")


@pytest.mark.parametrize(
    "plant",
    [
        f"{STAGE}tools/hooks/pre-commit",
        f"{STAGE}tools/hooks/pre-commit && git commit -qm a && git branch planted "
        "&& git reset -q HEAD~",
        f"{STAGE}tools/hooks/post-commit && git commit -qm a && git reset -q HEAD~ -- tools "
        "&& git commit -qm b",
        "git rm -rq --cached tools && git update-index --add --cacheinfo "
        "120000,$(printf other | git hash-object -w --stdin),tools",
        f"{STAGE}tools/hooks/pre-commit && t=$(git write-tree) && git reset -q && "
        r"printf 'tree %s\nparent %s\nauthor A <a> 1 +0000\ncommitter A <a> 1 +0000\n\n' $t $t "
        "| git hash-object -t commit -w --stdin --literally > .git/refs/heads/planted",
        "git worktree add -q w && cp x w/tools/hooks/pre-commit",
    ],
)
async def test_no_checkout_brings_a_commands_hook(ada, project, ran, husky, plant):
    worker = await ada.assignment(project)

    result = await worker.run(plant)

    assert "not kept" in result["notes"][0].lower()
    assert git(project, "log", "--all", "--format=%s") == "Hooks\nFirst"
    work_in(project / "w" if (project / "w").exists() else project)
    assert not ran.exists()


async def test_a_worktree_cannot_commit_the_hooks_of_another(ada, project, husky, tmp_path):
    git(project, "config", "core.hooksPath", str(project / "tools/hooks"))
    git(project, "worktree", "add", str(tmp_path / "tree"))
    worker = await ada.assignment(tmp_path / "tree")

    result = await worker.run("touch tools/hooks/post-checkout && git add -A && git commit -m a")

    assert "tools/hooks/post-checkout, a hook or config" in result["notes"][0]
    assert git(project, "log", "--all", "--format=%s") == "Hooks\nFirst"


async def test_a_bot_commits_a_hook_that_the_human_wrote(ada, project, husky):
    (project / "tools/hooks/README").write_text("By the Human")
    worker = await ada.assignment(project)
    assert "notes" not in await worker.run("git add -A && git commit -m All")
    assert git(project, "status", "-s") == ""
