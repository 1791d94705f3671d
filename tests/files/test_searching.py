import os
import random
import re
import subprocess

import pytest

from actors.processes import runner
from harness.errors import Refusal
from harness.quoting import quoted
from harness.workspace import searching, walking
from harness.workspace.searching import TextQuery


def plant(folder, tree):
    for name, text in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def glob(reach, pattern, path=""):
    return searching.glob(reach, path, pattern, 30_000).files


def grep(reach, pattern, path="", **more):
    return searching.grep(reach, path, TextQuery(pattern, **more), 30_000).matches


async def test_a_search_skips_what_is_ignored_binary_or_gits_own(use, project):
    tree = dict.fromkeys(["src/a.py", ".ci/run", "build/b.py", ".git/c.py"], "x\nneedle\n")
    plant(project, {**tree, ".gitignore": "build/\n", "d.bin": "needle\0"})
    found = {".ci/run": ["2:needle"], "src/a.py": ["2:needle"]}
    assert await use("grep", pattern="ne+dle") == {"matches": found}
    assert await use("grep", pattern="needle", files_only=True) == {"files": list(found)}
    assert await use("glob", pattern="*.py") == {"files": ["src/a.py"]}
    assert await use("glob", pattern="*.py", path="build") == {"files": ["build/b.py"]}


def test_globs(reach, project):
    plant(project, dict.fromkeys(["a.py", "src/b.py", "src/c.ts", "src/x/d.py", "x/src/e.py"], ""))
    assert glob(reach, "*.py") == ["a.py", "src/b.py", "src/x/d.py", "x/src/e.py"]
    assert glob(reach, "**/*.py") == glob(reach, "*.py")
    assert glob(reach, "./*.py") == ["a.py"]
    assert glob(reach, "src/*.{py,ts}") == ["src/b.py", "src/c.ts"]
    assert glob(reach, f"{project}/src/**/[b-d].py") == ["src/b.py", "src/x/d.py"]
    assert glob(reach, "x/") == glob(reach, "*/src/**") == ["x/src/e.py"]
    with pytest.raises(Refusal, match="cannot be used"):
        glob(reach, "{1..9999999}")


def test_rules_above_the_folder_apply_but_not_across_a_repository(reach, project):
    tree = dict.fromkeys(["src/a.log", "src/b", "inner/c.log", "inner/d"], "")
    plant(project, {**tree, ".gitignore": "\ufeff*.log\r\n", "inner/.git/info/exclude": "d"})
    assert glob(reach, "*", "src") == ["src/b"]
    assert glob(reach, "*") == [".gitignore", "inner/c.log", "src/b"]


@pytest.mark.slow
def test_ignoring_agrees_with_git(reach, project):
    chance = random.Random(4)
    names = ["a", "b", ".c"]
    leaves = ["a.x", "b.y", "#", "!", "s p", "{a,b}"]
    folders = ["", *(f"{a}/" for a in names), *(f"{a}/{b}/" for a in names for b in names)]
    plant(project, {folder + leaf: "" for folder in folders for leaf in leaves})
    alone = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", "init", "-q"], cwd=project, env=alone, check=True)
    parts = [*names, *leaves, "*", "**", "*.x", "?", "[ab]", "[!a]*", r"\#", r"\!", "a.x  "]

    def rule():
        body = "/".join(chance.choices(parts, k=chance.choice([1, 1, 2, 3])))
        return chance.choice(["", "", "!", "/", "!/"]) + body + chance.choice(["", "", "/"])

    for _ in range(150):
        rules = {f"{at}.gitignore": "\n".join(rule() for _ in range(5)) for at in ("", "a/")}
        plant(project, rules)
        command = ["git", "ls-files", "-z", "--others", "--exclude-standard"]
        listed = subprocess.check_output(command, cwd=project, env=alone, text=True)
        assert set(glob(reach, "*")) == set(listed.split("\0")[:-1]), rules


def test_lines_and_context_agree_with_a_search_line_by_line(reach, project):
    chance = random.Random(4)
    for _ in range(500):
        lines = chance.choices(["", "a", "b", "ab", "b a", "c"], k=chance.randint(1, 12))
        pattern = chance.choice(["a", "^b", "a$", "^$", "", r"a\s*b", "[^abc]"])
        context, ending = chance.randint(0, 3), chance.choice(["\n", "\r\n"])
        last = ending if not lines[-1] or chance.random() < 0.5 else ""
        plant(project, {"f": ending.join(lines) + last})
        hits = [n for n, line in enumerate(lines) if re.search(pattern, line)]
        expected = [
            f"{n + 1}{':' if n in hits else '-'}{line}"
            for n, line in enumerate(lines)
            if any(abs(n - hit) <= context for hit in hits)
        ]
        assert grep(reach, pattern, context=context).get("f", []) == expected
        named = searching.grep(reach, "", TextQuery(pattern, files_only=True), 4000).files
        assert bool(named) == bool(hits)


def test_grep_takes_a_file_a_glob_and_any_case(reach, project):
    plant(project, {"a.py": "ÉCOLE", "src/b.md": "école"})
    assert list(grep(reach, "école", ignore_case=True)) == ["a.py", "src/b.md"]
    assert list(grep(reach, "(?i)école", glob="*.py")) == ["a.py"]
    assert grep(reach, "^.cole", "src/b.md") == {"src/b.md": ["1:école"]}


def test_a_long_line_is_shown_around_its_match(reach, project):
    plant(project, {"a.js": "x" * 100_000 + "needle" + "y" * 100_000})
    (line,) = grep(reach, "needle")["a.js"]
    assert re.fullmatch("1:…x{100}needley{194}…", line)


def test_results_fit_their_room_and_count_the_rest(reach, project):
    plant(project, {f"file-number-{n:03}": "needle\n" for n in range(500)})
    named = searching.glob(reach, "", "*", 4000)
    found = searching.grep(reach, "", TextQuery("needle"), 4000)
    assert len(named.files) + named.more_files == len(found.matches) + found.more_files == 500
    assert 3000 < len(quoted(named)) <= 4000
    assert 3000 < len(quoted(found)) <= 4000


def test_no_pattern_backtracks_and_a_bad_one_is_explained(reach, project):
    plant(project, {"a": "a" * 100_000})
    assert grep(reach, "(a+)+b") == {}
    with pytest.raises(Refusal, match=r"missing \).*backslash"):
        grep(reach, "call(")


def test_a_walk_that_runs_out_of_time_says_so(reach, project, monkeypatch):
    plant(project, {"a": "needle"})
    monkeypatch.setattr(walking, "MAX_SECONDS", -1)
    assert "Stopped after" in searching.grep(reach, "", TextQuery("needle"), 4000).note


async def test_a_search_past_the_time_limit_is_stopped_and_the_next_one_works(use, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(runner, "MAX_SECONDS", 0.001)  # Less than a worker takes to start.
        assert await use.refusal("glob", pattern="b") == "timeout"
    assert await use("glob", pattern="b") == {"files": []}


def test_odd_names_and_rules_break_nothing(reach, project):
    plant(project, {".gitignore": "[z-a]\n[\n\\\n[[:bad:]]\n***\n!*\n", "a\nb": "needle"})
    assert grep(reach, "needle") == {"a\nb": ["1:needle"]}
