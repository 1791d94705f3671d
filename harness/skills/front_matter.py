"""The name and description at the top of a SKILL.md."""

import re
from functools import lru_cache

from harness import decoding
from harness.errors import Refusal
from harness.quoting import clip

MAX_BYTES = 16_000
MAX_NAME_CHARACTERS = 64
MAX_DESCRIPTION_CHARACTERS = 1024

_BLOCK = re.compile(r"\s*---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE)
# YAML forbids what people write all the time: `description: Use when: the build fails`.
_PLAIN = re.compile(
    r"^(name|description):[ \t]+(?=[^\s\"'|>])(.*(?:\n[ \t]+\S.*)*)", flags=re.MULTILINE
)


def decoded(start: bytes, limit: int) -> str:
    """Of a file that was read up to `limit` bytes."""
    found = decoding.decode(start, whole=len(start) < limit)
    return found.text if found else ""


def parse(text: str, folder_name: str) -> tuple[str, str]:
    """Without a name of its own, a skill has that of its folder."""
    if not (block := _BLOCK.match(text)):
        raise _invalid("SKILL.md must start with front matter between two lines of ---.")
    name, description = _fields(block[1].replace("\r\n", "\n"))
    name = name or folder_name
    if not description:
        raise _invalid("Give SKILL.md a description, which says when to use the skill.")
    if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
        raise _invalid(f"Give it a name of up to {MAX_NAME_CHARACTERS} visible characters.")
    return name, clip(description, MAX_DESCRIPTION_CHARACTERS)


@lru_cache(1024)
def _fields(block: str) -> tuple[str, str]:
    import yaml

    folded = _PLAIN.sub(lambda found: f"{found[1]}: >-\n  {' '.join(found[2].split())}", block)
    try:
        fields = yaml.load(folded, yaml.BaseLoader)  # Builds nothing but text, lists and dicts.
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        reason = clip(" ".join(str(error).split()), 200)
        raise _invalid(f"Its front matter is not valid YAML: {reason}") from None

    def line(key: str) -> str:
        value = fields.get(key) if isinstance(fields, dict) else None
        text = value if isinstance(value, str) else ""
        return " ".join(text.encode(errors="replace").decode().split())

    return line("name"), line("description")


def _invalid(problem: str) -> Refusal:
    return Refusal("invalid-skill", problem)
