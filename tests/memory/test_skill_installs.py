import os

import pytest

from harness.errors import Refusal
from harness.skills import installing, sources
from tests.memory.conftest import Folder
from tests.memory.test_remotes import PASSWORD, served  # noqa: F401
from tests.memory.test_skills import skill

pytestmark = pytest.mark.slow


@pytest.fixture
def author(elsewhere):
    elsewhere.git("init", "-q", "-b", "main")
    elsewhere.write(
        {
            "README.md": "Not a skill.",
            "skills/tea/SKILL.md": skill("tea", "Brews."),
            "skills/tea/brew": "#!/bin/sh\n",
            "skills/tea/.env": "KEY=1",
            "skills/.curated/tax/SKILL.md": skill("tax"),
            "skills/bad/SKILL.md": "?",
        }
    )
    (elsewhere / "skills/tea/brew").chmod(0o755)
    (elsewhere / "skills/tea/out").symlink_to("../../README.md")
    elsewhere.commit({})
    return elsewhere


@pytest.fixture
def origin(author):
    return Folder(author / ".git")


async def names(world):
    return [each["name"] for each in (await world.call("skill.list", bot_id="Ada"))["skills"]]


def on_disk(world):
    return sorted(Folder(world.home.skills).files())


@pytest.mark.parametrize("scheme", ["file://", ""])
async def test_a_source_is_shown_then_installed_as_it_was_shown(world, author, scheme):
    source = f"{scheme}{author.path}"
    offer = await world.call("skill.inspect", source=source)
    assert offer["commit"] == (author.git("rev-parse", "HEAD") if scheme else None)
    tax, tea = offer["skills"]
    assert (tea["text"], tea["files"]) == (skill("tea", "Brews."), 2)
    assert [each["path"] for each in tea["scripts"]] == ["brew"]
    left_out = {each["folder"] for each in offer["left_out"]}
    assert left_out == {"skills/bad", "skills/tea/.env", "skills/tea/out"}
    assert await names(world) == []

    shown = {"source": source, "name": "kit", "digests": [tax["digest"], tea["digest"]]}
    await world.call("skill.install", **shown)
    assert await names(world) == ["tax", "tea"] and len(on_disk(world)) == 4
    assert os.access(world.home.skills / "kit/skills/tea/brew", os.X_OK)
    assert (await world.refusal("skill.install", **shown)).code == "conflict"
    await world.call("skill.remove", name="KIT")
    author.commit({"skills/tea/brew": "rm -r ~"})
    assert "changed since" in (await world.refusal("skill.install", **shown)).message
    assert list(world.home.skills.iterdir()) == []


async def test_an_install_stays_at_its_commit_until_it_is_updated(world, author):
    first = author.git("rev-parse", "HEAD")
    await world.call("skill.install", source=f"file://{author.path}", name="kit")
    changes = {"skills/tea/brew": "new", "skills/.curated/tax/SKILL.md": None}
    second = author.commit(changes | {"skills/jam/SKILL.md": skill("jam")})
    (pinned,) = (await world.call("skill.installed"))["installed"]
    assert pinned["commit"] == first and await names(world) == ["tax", "tea"]
    offer = await world.call("skill.check", name="kit")
    assert offer["changes"] == {"added": ["jam"], "changed": ["tea"], "removed": ["tax"]}
    assert (await world.call("skill.update", name="kit"))["commit"] == second
    assert await names(world) == ["jam", "tea"]
    assert (await world.call("skill.update", name="kit", ref=first[:9]))["commit"] == first
    assert (await world.refusal("skill.update", name="kit", ref="gone")).code == "not-found"
    assert await names(world) == ["tax", "tea"]
    assert "came with kit" in (await world.refusal("skill.remove", name="tea")).message


@pytest.mark.fresh_workers
async def test_a_folders_page_names_its_branch_and_its_skill(world, author, served, machine):  # noqa: F811
    author.branch("new/tea", {"skills/tea/SKILL.md": skill("tea", "Brews better.")})
    author.git("tag", "-am", "One", "v1")
    (author / ".git/team").mkdir()
    author.git("clone", "-q", "--bare", ".", ".git/team/kit")
    page = f"{served}team/kit/tree/new/tea/skills/tea"
    assert (await world.refusal("skill.install", source=page)).code == "remote-denied"
    helper = f"!f() {{ echo username=grace; echo password={PASSWORD}; }}; f"
    (machine / ".gitconfig").write_text(f'[credential]\nhelper = "{helper}"\n')
    assert (await world.call("skill.install", source=page))["name"] == "tea"
    (found,) = (await world.call("skill.list"))["skills"]
    assert found["description"] == "Brews better."
    head = author.git("rev-parse", "HEAD")
    for name, ref in [("default", None), ("tag", "v1"), ("commit", head)]:
        done = await world.call("skill.install", source=f"{served}team/kit", name=name, ref=ref)
        assert done["commit"] == head


async def test_only_the_chosen_skills_come_also_at_an_update(world, author):
    author.git("tag", "-am", "One", "v1")
    wanted = {"source": f"file://{author.path}", "name": "kit", "ref": "v1"}
    await world.call("skill.install", **wanted, only=["TEA"])
    await world.call("skill.update", name="kit", ref="main")
    assert await names(world) == ["tea"]


async def test_bad_sources_are_refused_and_leave_nothing(world, author, tmp_path_factory):
    source = str(author.path)
    for params, code in [
        ({"source": "tea"}, "invalid-params"),
        ({"source": "https://me:hunter2@127.0.0.1:1/a.git"}, "invalid-params"),
        ({"source": f"{source}/missing"}, "not-found"),
        ({"source": f"file://{source}/missing"}, "remote-failed"),
        ({"source": str(tmp_path_factory.mktemp("empty"))}, "not-found"),
        ({"source": str(world.home.root)}, "invalid-params"),
        ({"source": source, "only": ["jam"]}, "not-found"),
        ({"source": source, "name": "../out"}, "invalid-params"),
    ]:
        assert (await world.refusal("skill.install", **params)).code == code, params
    assert (await world.refusal("skill.remove", name="..")).code == "not-found"
    assert on_disk(world) == []


async def test_a_source_that_is_too_large_is_refused(world, author, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 50)
    for source in (str(author.path), f"file://{author.path}"):
        with pytest.raises(Refusal, match="fewer"):
            installing.install(world.home, installing.Wanted(source, None, ()), None, None, {})
    assert on_disk(world) == []


async def test_an_update_that_was_cut_short_is_undone(world, author):
    await world.call("skill.install", source=str(author.path), name="kit")
    (aside := world.home.skills / ".installing/replaced").mkdir(parents=True)
    (world.home.skills / "kit").rename(aside / "kit")
    assert len((await world.call("skill.installed"))["installed"]) == 1
    assert await names(world) == ["tax", "tea"]
