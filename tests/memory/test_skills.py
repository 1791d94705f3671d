import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import Refusal
from harness.skills import front_matter, note
from harness.skills.records import Shelf, Skill
from tests.kit.fake_model import call
from tests.kit.world import results
from tests.memory.conftest import Folder


def skill(name, description="Does things.", body="Steps."):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}"


@pytest.mark.parametrize(
    "text",
    [
        "---\r\nname: tea\r\ndescription: >\r\n  Use when:\r\n  thirsty\r\n---\r\nBody",
        "\n--- \ndescription: Use when: thirsty\nmetadata:\n  name: other\n---",
        "---\nname: 'tea'\ndescription: \"Use when: thirsty\"\ntools: [a, b]\n---\n---\n",
        "---\ndescription: Use\n  when: thirsty\nname: tea\n---\n",
        "---\nname: tea\ndescription: |-\n  Use when:\n\n  thirsty\n---\n",
    ],
)
def test_front_matter_is_read_as_people_write_it(text):
    assert front_matter.parse(text, "tea") == ("tea", "Use when: thirsty")


@pytest.mark.parametrize(
    "text",
    ["# Tea", "---\nname: tea\n---\n", "---\n- a\n---\n", "---\na: " + "[" * 5000 + "\n---\n"],
)
def test_unusable_front_matter_is_refused(text):
    with pytest.raises(Refusal, match=r"SKILL\.md|YAML"):
        front_matter.parse(text, "tea")


@given(st.lists(st.tuples(st.text(min_size=1, max_size=64), st.text()), min_size=1, max_size=60))
def test_the_note_is_one_short_line(pairs):
    line = note.render([Skill(name, about, Shelf.MEMORY, "") for name, about in pairs])
    assert len(line.encode()) <= note.MAX_BYTES
    assert len(line.splitlines()) == 1


async def test_skills_of_memory_and_profile_are_read_within_their_folders(
    world, elsewhere, memory, use, start, model
):
    elsewhere.write({"SKILL.md": "\ufeff" + skill("linked")})
    profile = Folder(world.home.skills)
    profile.write({"tea/SKILL.md": skill("tea"), "tax/SKILL.md": skill("tax"), "bad/SKILL.md": "?"})
    (profile / "linked").symlink_to(elsewhere.path)
    memory.write({"skills/t/SKILL.md": skill("Tea", "Mine.", "京" * 20_000), "diary.md": "private"})
    memory.write({"skills/t/scripts/brew.sh": "boil", "skills/t/cup.png": b"\0"})
    (memory / "skills/t/diary").symlink_to("../../diary.md")
    (memory / "skills/out").symlink_to(elsewhere.path)

    listed = await use("read_skill")
    assert listed["skills"] == {"linked": "Does things.", "tax": "Does things.", "Tea": "Mine."}
    assert len(listed["unusable"]) == 3
    page = await use("read_skill", name="tea")
    assert page["files"] == ["cup.png", "diary", "scripts/brew.sh"]
    text = page["text"]
    while "next_offset" in page:
        page = await use("read_skill", name="tea", offset=page["next_offset"])
        text += page["text"]
    assert text.count("京") == 20_000
    assert await use("read_skill", name="tea", file="scripts/brew.sh") == {"text": "boil"}
    for file in ("diary", "../../diary.md"):
        assert (await use("read_skill", name="tea", file=file))["code"] == "out-of-reach"
    assert (await use("read_skill", name="tea", file="cup.png"))["code"] == "not-text"

    _, request = await start()
    assert "read_skill" in request.tool_names
    request.answer(call("read_skill", name="tax"))
    assert results(await model.next_assignment()) == [{"text": skill("tax")}]


async def test_the_prompt_lists_skills_and_changes_rarely(clock, lull, world):
    async def listed():
        await world.ask("Hello")
        await lull()
        return [name for name in ("tea", "tax") if f'"{name}"' in world.fake.requests[-1].system]

    assert await listed() == []
    assert "read_skill" not in world.fake.requests[-1].system
    Folder(world.home.skills).write({"tea/SKILL.md": skill("tea")})
    assert [await listed(), await listed()] == [[], ["tea"]]
    Folder(world.home.skills).write({"tax/SKILL.md": skill("tax")})
    assert [await listed(), await listed()] == [["tea"], ["tea"]]
    await world.call("bot.refresh_persona", bot_id="Ada")
    assert await listed() == ["tea", "tax"]
    assert not (world.home.root / "memory").exists()
