"""People name their files without a folder, and models pass that on."""

import pytest


@pytest.fixture
async def todo(world, project):
    (project / "todo.txt").write_text("milk\n")
    await world.call("workspace.grant", bot_id="Ada", path=str(project))
    return project / "todo.txt"


async def test_a_name_that_only_a_granted_folder_has_is_read_and_edited_there(todo, ada):
    assert await ada("read_file", path="todo.txt") == {"path": str(todo), "text": "milk\n"}
    await ada("edit_file", path="./todo.txt", old_text="milk", new_text="tea")
    assert todo.read_text() == "tea\n"


async def test_a_path_that_leads_nowhere_is_answered_with_the_way_on(todo, ada):
    assert (await ada("read_file", path="/todo.txt"))["path"] == str(todo)
    assert (await ada("read_file", path="/path/to/todo.txt"))["path"] == str(todo)
    edited = await ada("edit_file", path="/path/to/todo.txt", old_text="", new_text="x")
    assert str(todo) in edited["message"] and todo.read_text() == "milk\n"
    missing = await ada("edit_file", path=str(todo.with_name("x")), old_text="a", new_text="b")
    assert missing["beside_it"] == ["todo.txt"] and "write_file" in missing["message"]
    assert await ada.refusal("write_file", path="/todo.txt", content="") == "out-of-reach"


async def test_the_memory_comes_first_and_a_write_never_replaces_the_humans_file(todo, ada):
    written = await ada("write_file", path="todo.txt", content="mine")
    assert str(todo) in written["note"] and todo.read_text() == "milk\n"
    assert await ada("read_file", path="todo.txt") == {"text": "mine"}


async def test_a_file_that_is_replaced_unread_is_kept(todo, ada):
    assert await ada.refusal("read_file", path=str(todo), line=99) == "invalid-arguments"
    note = (await ada("write_file", path=str(todo), content="junk"))["note"]
    assert await ada("read_file", path=note.split()[-1].rstrip(".")) == {"text": "milk\n"}
    assert await ada("write_file", path=str(todo), content="more") == {"bytes": 4}
    await ada("edit_file", path="/path/to/todo.txt", old_text="more", new_text="tea")
    assert todo.read_text() == "tea"


async def test_nothing_is_guessed_between_two_folders_or_beyond_them(world, todo, decoy, ada):
    assert await ada.refusal("read_file", path="../outside/decoy.txt") == "out-of-reach"
    (decoy.parent / "todo.txt").write_text("other")
    assert await ada.refusal("read_file", path=f"{decoy.parent}/todo.txt") == "out-of-reach"
    await world.call("workspace.grant", bot_id="Ada", path=str(decoy.parent))
    assert await ada.refusal("read_file", path="todo.txt") == "not-found"


async def test_a_path_in_a_granted_folder_stands_for_its_grant_and_a_mention_does_not(todo, ada):
    await ada("create_assignment", purpose="Read", instructions="Go.", grant_id=str(todo))
    assert f'"{todo.parent}"' in (await ada.model.next_assignment()).system
    await ada("create_assignment", purpose="Read", instructions=f"Do not touch {todo}.")
    assert f'"{todo.parent}"' not in (await ada.model.next_assignment()).system


async def test_words_in_place_of_a_grant_mean_the_only_one(world, todo, decoy, ada):
    task = {"purpose": "Read", "instructions": "Go."}
    await ada("create_assignment", grant_id="the user's folder", **task)
    assert f'"{todo.parent}"' in (await ada.model.next_assignment()).system
    assert await ada.refusal("create_assignment", grant_id=str(decoy.parent), **task) == "not-found"
    await world.call("workspace.grant", bot_id="Ada", path=str(decoy.parent))
    assert await ada.refusal("create_assignment", grant_id="the folder", **task) == "not-found"


@pytest.mark.parametrize("path", ["", ".", "*.txt", "**/*.txt", "/no/such/todo.txt"])
async def test_a_search_that_names_no_real_folder_reaches_the_only_grant(todo, ada, path):
    assert await ada("grep", pattern="milk", path=path) == {"matches": {str(todo): ["1:milk"]}}


async def test_a_search_names_the_grants_that_it_cannot_choose_between(world, todo, decoy, ada):
    assert await ada("glob", pattern="todo.*") == {"files": [str(todo)]}
    await world.call("workspace.grant", bot_id="Ada", path=str(decoy.parent))
    found = await ada("grep", pattern="milk")
    assert not found["matches"] and str(todo.parent) in found["note"]
    await ada("write_file", path="own.txt", content="milk")
    assert await ada("grep", pattern="milk") == {"matches": {"own.txt": ["1:milk"]}}


@pytest.mark.parametrize(
    ("given", "meant"),
    [("new.txt", "new.txt"), ("old", "old/todo.txt"), ("a/", "a/todo.txt"), ("a/b", "a/b")],
)
async def test_a_file_moves_within_its_own_grant(todo, project, ada, given, meant):
    (project / "old").mkdir()
    moved = await ada("move_file", path="todo.txt", new_path=given)
    assert moved == {"moved_to": str(project / meant)}
    assert (project / meant).read_text() == "milk\n" and not todo.exists()


async def test_a_move_replaces_nothing_and_stays_within_reach(todo, project, decoy, ada):
    (project / "other").write_text("kept")
    (project / "link").symlink_to(todo)
    (project / "folder").mkdir()
    for path, new_path, code in [
        (todo, "other", "conflict"),
        (todo, f"{decoy.parent}/", "out-of-reach"),
        (todo, ".git/config", "read-only"),
        (decoy, f"{project}/", "out-of-reach"),
        (project / "link", "new", "not-a-file"),
        (project / "folder", "new", "not-a-file"),
    ]:
        assert await ada.refusal("move_file", path=str(path), new_path=new_path) == code
    assert (todo.read_text(), (project / "other").read_text()) == ("milk\n", "kept")


async def test_a_page_with_more_to_come_brings_the_arguments_that_turn_it(todo, ada):
    todo.write_text("line\n" * 20_000)
    assert b'"column"' not in ada.request.raw
    assert "next" in await ada("read_file", path=str(todo))
    assert b'"column"' in ada.request.raw
