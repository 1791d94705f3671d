"""Cloning and syncing, with local bare repositories and a loopback server."""

import base64
import http.server
import threading

import pytest

from harness.errors import Refusal
from harness.memory import remotes
from tests.kit.git_http import read_body, serve_git
from tests.memory.conftest import Folder

PASSWORD = "pw-5be1c7"


@pytest.fixture
def origin(tmp_path_factory, elsewhere):
    """A bare repository on the branch `trunk`, which `elsewhere` pushes to."""
    bare = Folder(tmp_path_factory.mktemp("origin"))
    bare.git("init", "-q", "--bare", "-b", "trunk")
    elsewhere.git("init", "-q", "-b", "trunk")
    skill = "---\nname: tea\ndescription: Brew it.\n---\n"
    elsewhere.commit({"PERSONA.md": "You are Bo.", "a.md": "a\n", "skills/tea/SKILL.md": skill})
    elsewhere.git("remote", "add", "origin", str(bare.path))
    elsewhere.git("push", "-qu", "origin", "trunk", "trunk:main")
    return bare


@pytest.fixture
def served(origin):
    """`origin` over HTTP, behind a password."""
    expected = "Basic " + base64.b64encode(f"grace:{PASSWORD}".encode()).decode()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = read_body(self)
            if self.headers["Authorization"] != expected:
                self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=x\r\n")
                self.wfile.write(b"Content-Length: 0\r\n\r\n")
                return
            serve_git(self, origin.path, body)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


async def clone(world, url, name="Bo"):
    await world.call("bot.clone", name=name, model="main", memory_url=str(url))
    return Folder((await world.call("memory.status", bot_id=name))["folder"])


async def test_a_bot_starts_from_a_repository_or_not_at_all(world, origin, elsewhere):
    for name, url, code in [
        ("Bo", origin / "no", "remote-failed"),
        ("Ada", origin.path, "conflict"),
    ]:
        refused = await world.refusal("bot.clone", name=name, model="main", memory_url=str(url))
        assert refused.code == code
    assert len((await world.call("bot.list"))["bots"]) == 1
    assert not any((world.home.root / "memory").iterdir())

    memory = await clone(world, origin.path)
    assert memory.files() == elsewhere.files()
    assert memory.git("status", "-sb").startswith("## trunk")
    assert await world.ask("Hello", "Bo") == "done"
    assert "You are Bo." in (system := world.fake.requests[-1].system) and "Brew it." in system
    assert len(await world.inbox("Bo")) == 1

    elsewhere.git("init", "-q", "--bare", "empty")
    assert (await clone(world, elsewhere / "empty", "Cy")).files() == {"PERSONA.md": b""}


async def test_a_sync_merges_and_pushes_but_never_a_conflict(world, origin, elsewhere):
    memory = await clone(world, origin.path)

    async def sync():
        synced = await world.call("memory.sync", bot_id="Bo")
        return synced["outcome"], synced["pushed"]

    assert await sync() == ("up-to-date", False)
    memory.commit({"mine.md": "m"})
    elsewhere.commit({"theirs.md": "t"})
    elsewhere.git("push", "-q", "origin", "trunk")
    assert await sync() == ("merged", True)
    elsewhere.git("pull", "-q", "--ff-only", "origin", "trunk")
    assert elsewhere.files() == memory.files()

    memory.commit({"a.md": "ours\n"})
    theirs = elsewhere.commit({"a.md": "theirs\n"})
    elsewhere.git("push", "-q", "origin", "trunk")
    assert await sync() == ("conflicts", False)
    assert origin.git("rev-parse", "trunk") == theirs
    memory.write({"a.md": "both\n"})
    await world.call("memory.commit", bot_id="Bo", message="Merge")
    assert (await world.call("memory.status", bot_id="Bo"))["ahead"] == 2
    assert await sync() == ("up-to-date", True)
    assert origin.git("show", "trunk:a.md") == "both"


async def test_a_bot_syncs_with_the_source_of_its_clone_only_once_the_human_has_confirmed_it(
    world, origin, team
):
    for name, confirming, params in [
        ("Di", "memory.set_remote", {"url": str(origin.path)}),
        ("Ed", "memory.sync", {}),
    ]:
        memory, before = await clone(world, origin.path, name), origin.git("rev-parse", "trunk")
        assert not (await world.call("memory.sync", bot_id=name))["pushed"]
        memory.commit({f"{name}.md": "Private."})
        assert (await team.use(name, "memory_sync"))["code"] == "remote-unconfirmed"
        assert (await world.call("memory.status", bot_id=name))["remote_unconfirmed"]
        assert origin.git("rev-parse", "trunk") == before
        await world.call(confirming, bot_id=name, **params)
        memory.commit({f"{name}.md": "More."})
        assert (await team.use(name, "memory_sync"))["pushed"]


@pytest.mark.fresh_workers
async def test_a_bot_syncs_with_the_humans_credentials_which_are_never_stored(
    world, machine, origin, served, memory, ada, use
):
    assert (await use("memory_sync"))["code"] == "no-remote"
    assert (await ada("set_remote", url=served))["remote"] == served
    assert (await use("memory_sync"))["code"] == "remote-denied"
    helper = '[credential]\nhelper = "!f() { echo username=grace; echo password=%s; }; f"\n'
    (machine / ".gitconfig").write_text(helper % "wrong")
    assert (await use("memory_sync"))["code"] == "remote-denied"
    (machine / ".gitconfig").write_text(helper % PASSWORD)
    memory.commit({"PERSONA.md": "You are new."})
    assert (await use("memory_sync"))["conflicts"] == ["PERSONA.md"]
    memory.write({"PERSONA.md": "You are Ada."})
    await use("memory_commit", message="Join")

    origin.write({"hooks/pre-receive": "#!/bin/sh\nexit 1\n"})
    (origin / "hooks/pre-receive").chmod(0o755)
    assert (await use("memory_sync"))["code"] == "push-rejected"
    origin.write({"hooks/pre-receive": None})
    assert (await use("memory_sync"))["pushed"]
    assert origin.git("show", "main:PERSONA.md") == "You are Ada."
    assert (await clone(world, served)).git("branch", "--show-current") == "trunk"
    stored = (path for path in world.home.root.rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in path.read_bytes() for path in stored)
    assert (await ada("set_remote", url=None))["remote"] is None


@pytest.mark.parametrize(
    "url",
    [
        f"https://me:{PASSWORD}@git.example/x",
        f"https://{PASSWORD}@git.example/x",
        f"ssh://me:{PASSWORD}@git.example/x",
        f"me:{PASSWORD}@git.example:x",
        f"https://git.example/x?token={PASSWORD}",
        f"https://me:a/{PASSWORD}@git.example/x",
        "ext::sh -c true",
        "-oProxyCommand=x:y",
        "notes",
        "https://",
        "https://a\nb",
        "ftp://a/b",
    ],
)
def test_a_url_with_a_secret_or_of_no_known_form_is_refused(url):
    with pytest.raises(Refusal) as refused:
        remotes.require_url(url)
    assert PASSWORD not in refused.value.message


@pytest.mark.parametrize(
    "url", ["git@git.example:a/b.git", "ssh://git@git.example:22/a", "https://git.example:8/a"]
)
def test_an_ordinary_url_is_accepted(url):
    assert remotes.require_url(url) is None
