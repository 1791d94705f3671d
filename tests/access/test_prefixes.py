import pytest

from harness.access import prefixes
from harness.errors import Refusal

IN_SHOP = "cd -- ~/'my shop' || exit 120\n"


@pytest.mark.parametrize(
    "command", ["git push", " git  push origin HEAD~1:main 2>&1\n", "git 'push' -o \"a; b\" '$(x)'"]
)
def test_a_plain_command_is_covered(command):
    assert prefixes.covers("git push", command)
    assert prefixes.covers(prefixes.of(IN_SHOP + command, "git push"), IN_SHOP + "git push -f")


@pytest.mark.parametrize(
    "rest",
    [
        "x", "; id", " && id", " || id", " | sh", " & id", "\nid", " $(id)", " `id`", ' "$(id)"',
        " $X", " > f", " <(id)", " *", " {a,b}", " \\'; id #'", " #'\nid #'", " $'\\''; id #'",
        " '", ' "\\""; id #"', "\rid",
    ],
)  # fmt: skip
def test_anything_more_is_not(rest):
    assert not prefixes.covers("git push", f"git push{rest}")


@pytest.mark.parametrize(
    "command", ["git", "X=1 git push", IN_SHOP + "git push", "cd -- $(id) || exit 120\ngit push"]
)
def test_nor_is_another_beginning_or_folder(command):
    assert not prefixes.covers("git push", command)


@pytest.mark.parametrize(
    ("command", "prefix"), [("git push", ""), ("git push", "git pull"), ("git push; id", "git")]
)
def test_a_prefix_must_cover_the_command_that_it_is_given_for(command, prefix):
    with pytest.raises(Refusal, match="first words"):
        prefixes.of(command, prefix)


def test_the_human_is_shown_the_folder_without_the_hosts_exit_status():
    assert prefixes.shown(IN_SHOP + "git push") == "cd ~/'my shop' &&\ngit push"
    for other in ("cd -- $(id) || exit 120\ngit push", "true\n" + IN_SHOP + "git push"):
        assert prefixes.shown(other) == other
