"""What a source of skills holds."""

from collections.abc import Iterator

from gateway.cli.terminal.output import counted, excerpt, listed
from harness.skills.records import Script, SkillOffer

WARNING = "Bots will follow these skills and run their scripts, and guests can read them."


def digests(offer: SkillOffer) -> list[str]:
    return [each.digest for each in offer.skills]


def described(offer: SkillOffer, *, texts: bool) -> Iterator[str]:
    """The source's words follow a bar, so that they cannot pass for this command's."""
    commit = f" at commit {offer.commit}" if offer.commit else ""
    yield f"{counted(len(offer.skills), 'skill')}{commit}:"
    for skill in offer.skills:
        yield f"{skill.name} ({counted(skill.files, 'file')}, {skill.size:,} bytes)"
        lines = skill.text.splitlines() if texts else [excerpt(skill.description, 200)]
        yield from (f"  | {line}" for line in lines)
        yield from scripts_described(skill.scripts, skill.script_count, texts=texts)
    for each in offer.left_out:
        yield f"Left out {excerpt(each.folder, 200)}: {each.problem}"


def scripts_described(scripts: list[Script], count: int, *, texts: bool) -> Iterator[str]:
    if scripts:
        yield f"  Scripts: {listed((each.path for each in scripts), total=count)}"
    for each in scripts if texts else ():
        yield f"  {each.path}{'' if each.is_whole else ' (not shown whole: binary or too long)'}:"
        yield from (f"  | {line}" for line in each.text.splitlines())
    if texts and count > len(scripts):
        yield f"  Not shown: {counted(count - len(scripts), 'more script')}."
