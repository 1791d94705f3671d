from tests.memory.conftest import Folder
from tests.memory.test_skills import skill


async def test_skills_are_shown_installed_updated_and_removed(cli, tmp_path_factory):
    here = Folder(tmp_path_factory.mktemp("here"))
    here.write({"kit/tea/SKILL.md": skill("tea", "Brews."), "kit/tea/brew.py": ""})
    assert "  | Steps." in (await cli.ok("skill", "show", "kit", cwd=here.path)).out
    await cli.fails("confirmation-required", "skill", "install", "kit", cwd=here.path)
    ran = await cli.ok("skill", "install", "kit", "--yes", cwd=here.path)
    assert "Scripts: brew.py" in ran.out and "Installed 1 skill as kit." in ran.out
    assert "up to date" in (await cli.ok("skill", "update", "kit")).out
    here.write({"kit/jam/SKILL.md": skill("jam", "Spreads.")})
    assert "New: jam" in (await cli.ok("skill", "update", "kit", "--yes")).out
    assert "Spreads." in (await cli.ok("skill", "list")).out
    again = await cli.ok("skill", "install", here / "kit/tea", "--name", "zz", "--yes")
    assert "Not in use" in again.out and "same name" in again.out
    await cli.ok("skill", "remove", "kit")
