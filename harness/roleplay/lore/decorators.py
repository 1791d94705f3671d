"""Lines such as `@@depth 0` at the top of an entry. `@@@` marks a fallback for the last."""

from msgspec import structs

from harness.roleplay.library.records import LoreEntry

_FOR_EVER = 2**31
_FLAGS: dict[str, dict[str, object]] = {
    "activate": {"constant": True},
    "dont_activate": {"constant": False, "keys": ()},
    "keep_activate_after_match": {"sticky": _FOR_EVER},
    "dont_activate_after_match": {"cooldown": _FOR_EVER},
}
_POSITIONS = {"before_desc": "before-character", "after_desc": "after-character"}


def applied(entry: LoreEntry) -> LoreEntry:
    """The entry without those lines, and changed as they ask."""
    if not entry.content.startswith("@@"):
        return entry
    lines = entry.content.split("\n")
    count = next((n for n, line in enumerate(lines) if not line.startswith("@@")), len(lines))
    changes: dict[str, object] = {}
    understood = False
    for line in lines[:count]:
        if not (understood and line.startswith("@@@")):
            name, _, value = line.lstrip("@").strip().partition(" ")
            change = _change(name, value.strip())
            understood = bool(change)
            # `@@activate` outranks `@@dont_activate`, wherever it stands.
            changes = change | changes if name == "dont_activate" else changes | change
    return structs.replace(entry, content="\n".join(lines[count:]).lstrip("\r\n"), **changes)


def _change(name: str, value: str) -> dict[str, object]:
    number = value.isdecimal() and len(value) < 10
    match name:
        case "depth" if number:
            return {"position": "at-depth", "depth": int(value)}
        case "scan_depth" if number:
            return {"scan_depth": int(value)}
        case "role" if value in ("system", "user", "assistant"):
            return {"role": value}
        case "position" if value in _POSITIONS:
            return {"position": _POSITIONS[value]}
    return _FLAGS.get(name, {})
