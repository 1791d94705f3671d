import re

import typer.main

from gateway.cli.main import create_app
from tests.manual.test_links import MANUAL, ROOT, parsed

_QUOTED_OR_REMARK = re.compile(r"'[^']*'|\"[^\"]*\"|#.*")


def command_lines(page):
    for token in parsed(page):
        if token.type == "fence" and token.info in ("sh", "console"):
            lines = token.content.replace("\\\n", "").splitlines()
        else:
            lines = [part.content for part in token.children or () if part.type == "code_inline"]
        for line in lines:
            if found := re.match(
                r"(?:\$ )?botharness ([^|;<>&]*)", _QUOTED_OR_REMARK.sub("X", line)
            ):
                yield found[1]


def unknown_words(command, line):
    words = line.split()
    while hasattr(command, "commands") and words and re.fullmatch("[a-z][a-z-]*", words[0]):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    if hasattr(command, "commands"):
        command = command.commands.get("list", command)
    options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    named = re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words))
    return [name for name in named if name not in {*options, "--help"}]


def test_every_command_and_option_that_a_page_shows_exists():
    root = typer.main.get_command(create_app())
    pages = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]
    shown = [(page.name, line) for page in pages for line in command_lines(page)]
    assert len(shown) > 200
    assert [each for each in shown if unknown_words(root, each[1])] == []
    assert unknown_words(root, "bot paws Ada") == ["paws"]
    assert unknown_words(root, "send Ada X --wait --late") == ["--late"]
