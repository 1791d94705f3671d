import pytest

from harness.memory import publications
from harness.memory.public_files import digest
from tests.memory.conftest import Folder
from tests.memory.test_skills import skill

NOTE = "The Human's canary lives in Lisbon."


@pytest.fixture
async def public(world, memory, tmp_path_factory):
    """Where Ada is prepared. All that is private in her Memory, and its history, says `canary`."""
    memory.commit({"PERSONA.md": "canary", "skills/brew/SKILL.md": "canary"}, "canary")
    await world.call("bot.update", bot_id="Ada", persona="You are Ada.", description="Brews tea.")
    private = ["README.md", "people/bo.md", "shared/team.md", "skills/brew/.env", "skills/brew/key"]
    files = {"NOTES.md": f"- {NOTE}", ".gitignore": "key", "docs/tea.md": "Boil water."}
    memory.commit(
        files | dict.fromkeys(private, "canary") | {"skills/brew/SKILL.md": skill("brew")}
    )
    (memory / "skills/brew/link.md").symlink_to("../../NOTES.md")
    (memory / "skills/brew/hard.md").hardlink_to(memory / "people/bo.md")
    return Folder(tmp_path_factory.mktemp("desk") / "my bot")


def every_object(folder):
    return folder.git("cat-file", "--batch-all-objects", "--batch")


async def test_a_prepared_bot_has_nothing_private_and_installs(
    world, github, memory, public, quick
):
    ran = await quick.ok("marketplace", "prepare", "Ada", public.path, "--add", "docs")
    assert "Left out skills/brew/.env" in ran.out and "botharness-bot" in ran.out
    assert set(public.files()) == {"README.md", "PERSONA.md", "docs/tea.md", "skills/brew/SKILL.md"}
    assert "Brews tea." in (public / "README.md").read_text()
    assert "canary" not in every_object(public) and "Grace" not in every_object(public)
    assert public.git("log", "--all", "--format=%s") == "Publish Ada"
    assert public.git("status", "--porcelain") == public.git("fsck", "--no-dangling") == ""

    public.commit({"LICENSE": "MIT"}, "License it")
    public.write({"README.md": "Mine."})
    memory.write({"PERSONA.md": "You are Ada, and brief."})
    again = {"bot_id": "Ada", "path": str(public.path)}
    done = await world.call("marketplace.prepare", **again)
    assert (done["changed"], done["removed"]) == (True, ["docs/tea.md"])
    assert public.git("log", "--format=%s").split("\n") == [
        "Update Ada",
        "License it",
        "Publish Ada",
    ]
    assert public.git("status", "--porcelain") == " M README.md"
    assert not (await world.call("marketplace.prepare", **again))["changed"]

    public.git("clone", "-q", "--bare", ".", str(github.root / "grace/ada.git"))
    await quick.ok("marketplace", "install", github.list("grace/ada"), "--name", "Twin", "--yes")
    assert (await world.call("bot.get", bot_id="Twin"))["persona"] == "You are Ada, and brief."


async def test_nothing_is_written_if_a_note_or_a_secret_would_go_along(world, memory, public):
    async def refusal(path=public.path, **params):
        return await world.refusal("marketplace.prepare", bot_id="Ada", path=str(path), **params)

    await world.call("secret.set", bot_id="Ada", name="TOKEN", value="tok-9f8e7d6c5b4a")
    assert (await refusal(add=["NOTES.md"])).code == "forbidden"
    assert (await refusal(add=["../x"])).code == "invalid-params"
    for text, words in [
        ("tok-9f8e7d6c5b4a", "secrets"),
        (NOTE.upper().replace(" ", "\n"), "lisbon"),
    ]:
        memory.write({"skills/brew/more.md": f"See {text} now"})
        refused = await refusal()
        assert "skills/brew/more.md" in refused.message and words in refused.message
        assert "9f8e" not in refused.message and not public.path.exists()

    memory.git("clone", "-q", ".", str(clone := public.path.with_name("clone")))
    assert (await refusal(clone)).code == "conflict"
    assert (await refusal(memory / "out")).code == (await refusal("out")).code == "invalid-params"
    assert (await refusal(clone / "NOTES.md")).code == "file-error"

    memory.write({"skills/brew/SKILL.md": (unread := skill("brew", "canary"))})
    held = {"skills/brew/SKILL.md": digest(unread)}
    bot_id = (await world.call("bot.get", bot_id="Ada"))["bot_id"]
    await world.runtime.database.write(lambda tx: publications.hold(tx, bot_id, held))
    done = await world.call(
        "marketplace.prepare", bot_id="Ada", path=str(public.path), without=["skills/brew/more.md"]
    )
    assert any("SKILL.md: its last change waits" in each for each in done["left_out"])
    assert "canary" not in every_object(public)
