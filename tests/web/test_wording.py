"""The web client drops each of the host's sentences that names a command, and has a button."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
OPTION = re.compile(r"(?<=[ `(])--[a-z]")
COMMAND = re.compile(r"`botharness [^`]*`")
# These speak where no page can load, of another program, or to a form with words of its own.
ELSEWHERE = (
    "harness/store/lease.py", "harness/sandbox/", "harness/models/moving.py",
    "harness/portability/backup/saving.py",
)  # fmt: skip


def sentences_in(source):
    """Of each string but the docstrings, with `X` for a field and for a command."""
    unwanted = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr):
            unwanted.add(node.value)
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        if node not in unwanted and isinstance(node, ast.JoinedStr | ast.Constant):
            unwanted.update(parts)
            text = "".join(str(p.value) if isinstance(p, ast.Constant) else "X" for p in parts)
            yield from re.findall(r"[A-Z ].*?\S\.(?: |$)", COMMAND.sub("X", text))


def test_no_refusal_is_only_a_command():
    """Nothing would be left of it, so the client would show the command."""
    only = re.compile(r'Refusal\(\s*"[\w-]+",\s*f?"[^".]*`botharness [^`]*`[^".]*\.",?\s*\)')
    assert only.search('Refusal("forbidden", f"Run `botharness grant {name}` first.")')
    paths = [path for top in ("harness", "actors") for path in (ROOT / top).rglob("*.py")]
    assert [path.name for path in paths if only.search(path.read_text("utf-8"))] == []


def test_no_sentence_names_an_option_outside_a_command():
    assert list(
        filter(OPTION.search, sentences_in('a = f"Use --all. Or `botharness {b} --c`."'))
    ) == ["Use --all. "]
    found = [
        (path.name, sentence)
        for top in ("harness", "actors")
        for path in (ROOT / top).rglob("*.py")
        if not path.relative_to(ROOT).as_posix().startswith(ELSEWHERE)
        if OPTION.search(source := path.read_text("utf-8"))
        for sentence in sentences_in(source)
        if OPTION.search(sentence)
    ]
    assert found == []
