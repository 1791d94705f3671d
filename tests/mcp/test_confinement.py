"""What a stdio server can reach, by default and by the Human's choice."""

import shutil
import socket
import sys

import pytest

from tests.kit.world import open_world
from tests.mcp.scripted import Lab, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a sandbox")

ATTEMPTS = """
def works(code):
    try:
        exec(code)
    except OSError:
        return False
    return True
answer(json.dumps([works(each) for each in {!r}]))"""


@pytest.fixture
async def world(tmp_path):
    async with open_world(tmp_path / "profile") as opened:
        yield opened


@pytest.fixture
def can(ada):
    async def can(*attempts):
        return (await ada(run(ATTEMPTS.format(attempts))))["result"]

    return can


def reads(path):
    return f"Path({str(path)!r}).read_bytes()"


def writes(path):
    return f"Path({str(path)!r}).write_text('changed')"


def file_in(folder):
    folder.mkdir()
    (folder / "file").write_text("as it was")
    return folder / "file"


async def test_it_has_the_network_and_only_the_named_folders(world, lab, can, tmp_path):
    shown, hidden = file_in(tmp_path / "shown"), file_in(tmp_path / "hidden")
    await lab.add(read_folders=[str(shown.parent)], cwd=str(hidden.parent))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connects = f"import socket; socket.create_connection({listener.getsockname()}).close()"
        assert all(await can(reads(shown), writes(lab.folder / "new"), writes("own"), connects))
    assert not any(await can(writes(shown), reads(hidden), reads("file"), reads(world.home.token)))


@pytest.mark.parametrize("named", ["folders", "read_folders"])
async def test_the_profile_is_hidden_inside_a_named_folder(world, lab, ada, can, tmp_path, named):
    beside = file_in(tmp_path / "beside")
    await lab.add(**{named: [*lab.params().get(named, []), str(tmp_path)]})
    (key,) = world.home.keys.glob("mcp*")
    assert all(await can(reads(beside), writes("own")))
    private = [world.home.token, world.home.endpoint, world.home.database, key]
    moves = f"os.rename({str(world.home.root)!r}, {str(tmp_path / 'moved')!r})"
    assert not any(await can(*map(reads, private), writes(world.home.root / "new"), moves))
    seen = await ada(run("answer(json.dumps([p.name for p in Path('/proc').glob('[0-9]*')]))"))
    assert seen["result"] == ["1", "2"]
    token = f"root{world.home.token}"
    assert not any(await can(reads(f"/proc/1/{token}"), reads(f"/proc/self/{token}")))


async def test_a_file_in_the_command_is_shown_but_no_key_and_no_link_of_a_bot(
    world, lab, ada, can, tmp_path
):
    named, private = file_in(tmp_path / "named"), file_in(tmp_path / "private")
    (project := tmp_path / "project").mkdir()
    await world.call("workspace.grant", bot_id="Ada", path=str(project))
    (project / "link").symlink_to(private)
    (neighbour := named.with_name("neighbour")).touch()
    words = ["./file", str(project / "link"), str(world.home.token)]
    # The scripted server runs its further words as Python, so they follow a comment sign.
    await lab.add(command=[*lab.command("#"), *words], cwd=str(named.parent))
    assert await ada(run("answer(open(sys.argv[3]).read())")) == {"result": "as it was"}
    others = [neighbour, private, project / "link", world.home.token]
    assert not any(await can(writes(named), *map(reads, others)))


async def test_a_file_that_appears_later_or_has_a_plain_words_name_changes_no_word(
    world, lab, ada, tmp_path
):
    (project := tmp_path / "project").mkdir()
    await world.call("workspace.grant", bot_id="Ada", path=str(project))
    words = ["serve", "-m", "some.module"]
    (project / "serve").touch()
    await lab.add(command=[*lab.command("#"), *words], cwd=str(project))
    for word in words:
        (project / word).touch()
    assert await ada(run("answer(json.dumps(sys.argv[3:]))")) == {"result": words}


async def test_a_file_in_an_option_or_a_variable_is_shown(lab, ada, can, tmp_path, monkeypatch):
    option, login, authority = (file_in(tmp_path / each) for each in ("option", "login", "ca"))
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(authority))
    command = [*lab.command("#"), "--config=option/file"]
    await lab.add(command=command, cwd=str(tmp_path), env={"LOGIN": str(login)})
    assert all(await can("open(sys.argv[3].partition('=')[2])", reads(login), reads(authority)))
    assert not any(await can(*map(writes, (option, login, authority))))


async def test_a_server_that_is_confined_later_keeps_the_files_in_its_command(
    world, lab, ada, tmp_path
):
    command = [*lab.command("#"), "named/file"]
    file_in(tmp_path / "named")
    await lab.add(command=command, cwd=str(tmp_path), unconfined=True)
    folders = [str(lab.folder)]
    await world.call("mcp.update", bot_id="Ada", name="lab", unconfined=False, folders=folders)
    assert await ada(run("answer(open(sys.argv[3]).read())")) == {"result": "as it was"}


async def test_a_call_that_cannot_write_is_told_how_to_get_a_folder(lab, ada):
    await lab.add()
    result = await ada(run("answer('attempt to write a readonly database', isError=True)"))
    assert result["code"] == "mcp-error" and "mcp update" in result["message"]


async def test_its_own_folder_lasts_until_it_is_removed_and_is_in_no_backup(
    world, lab, ada, can, tmp_path
):
    await lab.add("Path.home().joinpath('starts').open('a').write('x')")
    await lab.add(replace=True)
    assert await ada(run("answer(open('starts').read())")) == {"result": "x"}
    (starts,) = world.home.root.glob("mcp/*/lab/starts")
    await world.refusal("mcp.add", **lab.params("sys.exit(1)", replace=True))
    await lab.add(f"assert not os.path.exists({str(starts)!r})", name="other")
    saved = await world.call("backup.export", path=str(tmp_path / "backup"))
    assert starts.exists() and not saved["backup"]["left_out"]
    await world.call("mcp.remove", bot_id="Ada", name="lab")
    assert not starts.parent.exists()


async def test_git_hooks_in_a_named_folder_are_read_only(lab, can):
    (hooks := lab.folder / ".git/hooks").mkdir(parents=True)
    await lab.add()
    assert await can(writes(hooks / "pre-commit"), writes(lab.folder / "new")) == [False, True]


async def test_a_change_of_reach_applies_to_the_next_call(world, lab, can, tmp_path):
    file = file_in(tmp_path / "folder")

    async def after(**changes):
        await world.call("mcp.update", bot_id="Ada", name="lab", **changes)
        return await can(reads(file), reads(world.home.token))

    await lab.add()
    assert await after(read_folders=[str(file.parent)]) == [True, False]
    assert await after(read_folders=[]) == [False, False]
    assert await after(unconfined=True) == [True, True]
    assert await after(unconfined=False, folders=[str(lab.folder)]) == [False, False]


async def test_bad_folders_are_refused_before_anything_starts(world, lab, tmp_path):
    (tmp_path / "link").symlink_to(world.home.root)
    for code, more in [
        ("forbidden", {"folders": [str(tmp_path / "link")]}),
        ("forbidden", {"read_folders": ["/proc/self"]}),
        ("not-found", {"folders": [str(tmp_path / "gone")]}),
        ("not-found", {"cwd": str(tmp_path / "gone")}),
        ("invalid-params", {"folders": ["relative"]}),
        ("invalid-params", {"read_folders": [f"{lab.folder}/."]}),
        ("invalid-params", {"unconfined": True, "folders": [str(tmp_path)]}),
        ("invalid-params", {"command": [], "env": {}, "url": "http://127.0.0.1:1"}),
    ]:
        assert (await world.refusal("mcp.add", **lab.params(**more))).code == code, more
    assert not lab.noted("start")


async def test_a_server_that_misses_a_folder_is_told_how_to_get_it(world, lab):
    refusal = await world.refusal("mcp.add", **lab.params(folders=[]))
    assert "mcp update" in refusal.message and "Read-only file system" in refusal.message


async def test_without_a_sandbox_it_runs_only_by_choice(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    async with open_world(tmp_path / "other") as world:
        lab = Lab(world, tmp_path)
        refusal = await world.refusal("mcp.add", **lab.params())
        assert refusal.code == "no-sandbox" and "--unconfined" in refusal.message
        assert not lab.noted("start")
        await lab.add(unconfined=True)
        confining = await world.refusal("mcp.update", bot_id="Ada", name="lab", unconfined=False)
        assert confining.code == "no-sandbox"


async def test_a_server_has_the_limits_of_a_command(world, lab, ada):
    await world.call("settings.set", command_memory_mb=64)
    await lab.add()
    result = await ada(run("held = b'x' * (128 << 20); time.sleep(600)"))
    assert result["code"] == "mcp-failed" and "memory limit of 64 MB" in result["message"]
