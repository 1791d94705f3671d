"""Which tool a name stands for."""

import difflib
import re
from collections.abc import Collection

_LONGEST = 200
_NAME = re.compile(r"\W*+(?:to=)?([\w.:/ -]*)")
_CALL_NUMBER = re.compile(r":\d+$")
_NAMESPACE = re.compile("[.:/]|__")
_PREFIX = re.compile("^(?:functions?|tools?|defaultapi)")
_SUFFIX = re.compile("(?:commentary|analysis|json|tool)+$")
# What other hosts call their tools. Arguments may differ, so these are only hints.
_ELSEWHERE = {
    "shell": ("bash", "sh", "exec", "execute", "run", "runcommand", "terminal", "python"),
    "read_file": ("cat", "view", "open", "ls", "listdir", "listfiles", "listdirectory"),
    "write_file": ("createfile", "savefile"),
    "edit_file": ("strreplace", "replace", "applypatch"),
    "move_file": ("mv", "rename", "renamefile"),
    "grep": ("searchfiles", "searchfilecontent", "rg"),
}


def folded(name: str) -> str:
    """The same for `read_file`, `Read-File` and `readFile`."""
    return "".join(filter(str.isalnum, name)).lower()


def cleaned(written: str) -> str:
    """Without the padding, quotes and markup around it."""
    found = _NAME.match(written[:_LONGEST])
    assert found is not None
    return _CALL_NUMBER.sub("", found[1].strip())


def resolve(written: str, names: Collection[str]) -> str | None:
    """The one name that differs only in spelling or namespace. A typing error is not forgiven."""
    if written in names:
        return written
    name = cleaned(written)
    if name in names:
        return name
    # One MCP server's tool never stands for another's, or for ours.
    parts = [name] if name.lower().startswith("mcp") else _NAMESPACE.split(name)
    tails = [folded("".join(parts[start:])) for start in range(len(parts))]
    # `github.read_file` is the tool of that MCP server before it is our own.
    spellings = [each for tail in tails[:-1] for each in (tail, f"mcp{tail}")]
    bare = _PREFIX.sub("", tails[-1])
    known: dict[str, list[str]] = {}
    for each in names:
        known.setdefault(folded(each), []).append(each)
    for spelling in (*spellings, tails[-1], bare, _SUFFIX.sub("", bare)):
        if matches := known.get(spelling):
            return matches[0] if len(matches) == 1 else None
    return None


def of_servers(written: str, names: Collection[str]) -> list[str]:
    """Each `mcp_SERVER_TOOL` that was written as only `TOOL`, or as `SERVER_TOOL`."""
    wanted = folded(cleaned(written))
    return [
        name
        for name in names
        if name.startswith("mcp_") and wanted in (folded(name.split("_", n)[-1]) for n in (1, 2))
    ]


def nearest(written: str, names: Collection[str]) -> str | None:
    wanted = folded(_NAMESPACE.split(cleaned(written))[-1])
    known = {folded(name): name for name in names}
    for name, others in _ELSEWHERE.items():
        if wanted in others and name in names:
            return name
    containing = [each for each in known if len(wanted) > 3 and wanted in each]
    close = difflib.get_close_matches(wanted, containing or known, 1, 0 if containing else 0.6)
    return known[close[0]] if close else None
