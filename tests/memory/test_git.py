"""What a bot does with Git, checked with the real Git."""

import os

from tests.kit.fake_model import call
from tests.kit.world import results
from tests.memory.conftest import Folder


async def test_a_memory_begins_on_first_use_with_the_persona(world, use):
    await world.call("bot.update", bot_id="Ada", persona="Be brief.")
    assert not (world.home.root / "memory").exists()
    await use("write_file", path="notes/people.md", content="Grace likes tea.\n")
    (folder,) = map(Folder, (world.home.root / "memory").iterdir())
    assert folder.git("show", "HEAD:PERSONA.md") == "Be brief."
    assert await use("memory_status") == {"branch": "main", "changes": {"notes/people.md": "added"}}
    assert "+Grace likes tea." in (await use("memory_diff"))["patch"]

    done = await use("memory_commit", message="Note the tea")
    assert folder.git("log", "-1", "--format=%an %s") == "Ada Note the tea"
    assert folder.git("status", "--porcelain") == folder.git("fsck", "--no-dangling") == ""
    assert (await use("memory_commit", message="Again"))["commit"] == done["commit"]
    assert (await use("memory_log", path="notes"))[0].endswith("Ada: Note the tea")
    assert (await use("memory_commit", message=" "))["code"] == "invalid-params"


async def test_uncommitted_changes_follow_a_switch_or_else_prevent_it(memory, use):
    memory.commit({"a.md": "one\n"})
    assert await use("memory_branch", action="create", name="idea") == {"branch": "idea"}
    memory.commit({"a.md": "two\n", "deep/b.md": "b\n"})
    memory.write({"loose.md": "draft", "a.md": "three\n"})
    before = memory.picture()
    assert (await use("memory_branch", action="switch", name="main"))[
        "code"
    ] == "uncommitted-changes"
    assert memory.picture() == before

    memory.write({"a.md": "two\n"})
    await use("memory_branch", action="switch", name="main")
    assert memory.git("status", "--porcelain") == "?? loose.md"
    assert not (memory / "deep").exists()
    assert await use("memory_branch", action="list") == ["idea", "main (current)"]
    for name, code in [("idea/x", "conflict"), ("a b", "invalid-params"), ("", "invalid-params")]:
        assert (await use("memory_branch", action="create", name=name))["code"] == code
    assert (await use("memory_branch", action="switch", name="../HEAD"))["code"] == "not-found"


async def test_a_merge_fast_forwards_or_joins_and_spares_ignored_files(memory, use):
    memory.branch("first", {"a.md": "a"})
    memory.branch("second", {"b.md": "b"})
    memory.branch("third", {"secret": "theirs"})
    for branch, outcome in [
        ("first", "fast-forward"),
        ("second", "merged"),
        ("first", "up-to-date"),
    ]:
        assert await use("memory_merge", branch=branch) == {"outcome": outcome}
    assert len(memory.git("log", "-1", "--format=%p").split()) == 2
    assert memory.git("status", "--porcelain") == ""
    memory.write({".gitignore": "secret", "secret": "mine"})
    assert "secret" in (await use("memory_merge", branch="third"))["message"]
    assert (memory / "secret").read_text() == "mine"


async def test_conflicts_of_every_kind_are_resolved_or_aborted(memory, use):
    memory.commit({"text": "base\n", "image": b"\0base", "gone": "base\n"})
    memory.branch("other", {"text": "theirs\n", "image": b"\0theirs", "gone": None, "x/y": "y"})
    memory.commit({"text": "ours\n", "image": b"\0ours", "gone": "kept\n", "x": "x"})
    memory.write({"loose.md": "draft"})
    before = memory.picture()

    merged = await use("memory_merge", branch="other")
    assert {"gone", "image", "text", "x"} <= set(merged["conflicts"])
    files = memory.files()
    assert files["text"] == b"<<<<<<< ours\nours\n=======\ntheirs\n>>>>>>> theirs\n"
    assert (files["image"], files["image~theirs"]) == (b"\0ours", b"\0theirs")
    assert (files["gone"], files["x~ours"], files["x/y"]) == (b"kept\n", b"x", b"y")
    assert "UU text" in memory.git("status", "--porcelain")
    assert (await use("memory_commit", message="Merge"))["code"] == "unresolved-conflicts"
    assert (await use("memory_branch", action="switch", name="other"))[
        "code"
    ] == "merge-in-progress"
    await use("memory_merge", abort=True)
    assert memory.picture() == before

    await use("memory_merge", branch="other")
    memory.write({"text": "both\n", "image~theirs": None})
    await use("memory_commit", message="Merge")
    assert len(memory.git("log", "-1", "--format=%p").split()) == 2
    assert (memory.git("status", "--porcelain"), memory.git("show", "HEAD:text")) == ("", "both")


async def test_only_an_assignment_with_write_access_commits(memory, start, model):
    memory.write({"a.md": "a"})
    for access in ("read", "write"):
        _, request = await start(memory=access)
        assert ("memory_commit" in request.tool_names) == (access == "write")
        request.answer(call("memory_commit", message="From a worker"))
        (result,) = results(await model.next_assignment())
        assert result.get("code") == (None if access == "write" else "read-only")
    assert memory.git("log", "-1", "--format=%s") == "From a worker"


async def test_hundreds_of_files_come_and_go_at_once(memory, use):
    await use("memory_branch", action="create", name="many")
    memory.write({f"{number % 7}/{number}.md": str(number) for number in range(300)})
    files = memory.files()
    await use("memory_commit", message="Many")
    for branch, expected in [("main", {"PERSONA.md": b""}), ("many", files)]:
        await use("memory_branch", action="switch", name=branch)
        assert (memory.files(), memory.git("status", "-s")) == (expected, "")


async def test_what_git_cannot_keep_is_left_out_and_named(memory, use):
    memory.write({"fine.md": "a", "nested/b.md": "b", "huge": ""})
    os.truncate(memory / "huge", 60_000_000)
    os.mkfifo(memory / "pipe")
    Folder(memory / "nested").git("init", "-q")
    assert (await use("memory_commit", message="All"))["left_out"] == ["huge", "nested/"]
    assert memory.git("ls-files").split() == ["PERSONA.md", "fine.md"]
