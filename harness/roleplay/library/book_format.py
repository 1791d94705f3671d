"""World books as SillyTavern's world files and as the card specifications have them.

Reading takes the fields that are understood out of a document. What is left is *unread*. Writing
puts the fields back into it: so unknown fields survive, and no stale copy of a known one does.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple, get_args

from msgspec import structs

from harness.roleplay.library import entries
from harness.roleplay.library.documents import Object, Warnings, malformed
from harness.roleplay.library.records import Book, Logic, LoreEntry, Position, Role

# Each field's name in a world file, then in a card. `x.` is the entry's `extensions`.
_NAMES = {
    "keys": ("key", "keys"),
    "secondary_keys": ("keysecondary", "secondary_keys"),
    "title": ("comment", "comment"),
    "content": ("content", "content"),
    "constant": ("constant", "constant"),
    "selective": ("selective", "selective"),
    "enabled": ("disable", "enabled"),
    "order": ("order", "insertion_order"),
    "position": ("position", "x.position"),
    "logic": ("selectiveLogic", "x.selectiveLogic"),
    "depth": ("depth", "x.depth"),
    "role": ("role", "x.role"),
    "probability": ("probability", "x.probability"),
    "use_probability": ("useProbability", "x.useProbability"),
    "group": ("group", "x.group"),
    "group_override": ("groupOverride", "x.group_override"),
    "group_weight": ("groupWeight", "x.group_weight"),
    "sticky": ("sticky", "x.sticky"),
    "cooldown": ("cooldown", "x.cooldown"),
    "delay": ("delay", "x.delay"),
    "scan_depth": ("scanDepth", "x.scan_depth"),
    "case_sensitive": ("caseSensitive", "x.case_sensitive", "case_sensitive"),
    "whole_words": ("matchWholeWords", "x.match_whole_words"),
    "exclude_recursion": ("excludeRecursion", "x.exclude_recursion"),
    "prevent_recursion": ("preventRecursion", "x.prevent_recursion"),
    "delay_until_recursion": ("delayUntilRecursion", "x.delay_until_recursion"),
    "ignore_budget": ("ignoreBudget", "x.ignore_budget"),
    "state_condition": ("stateCondition", "x.stateCondition"),
}
# These have no effect here, but SillyTavern looks for them under the name of each format.
_CARRIED = {
    "automationId": "automation_id",
    "displayIndex": "display_index",
    "outletName": "outlet_name",
    "triggers": "triggers",
    "useGroupScoring": "use_group_scoring",
    "vectorized": "vectorized",
}
_NUMBERED = {"position": get_args(Position), "logic": get_args(Logic), "role": get_args(Role)}
_POSITIONS = {"before_char": 0, "after_char": 1, "": 0}
_FIELDS = {field.name: field for field in structs.fields(LoreEntry)}
_SETTINGS = [field for field in structs.fields(Book) if field.name not in ("name", "card_id")]
# These two are kept with what is unread, under names that no file has.
_LEVEL = "\0recursion level"
ENVELOPE = "\0envelope"  # What stood around the `data` of a `lorebook_v3`.


class WholeBook(NamedTuple):
    book: Book
    unread: Object
    entries: Sequence[tuple[LoreEntry, Object]]  # Each with what is unread of it.


def read(document: Object, name: str, path: str, warnings: Warnings) -> WholeBook:
    """`name` is for a book that has none, and `path` is where the document stands in its file."""
    found = document.pop("entries", None)
    if not isinstance(found, dict | list):
        if found is not None and not path:
            raise malformed("`entries` is neither a list nor an object.")
        warnings.add(f"{path}entries", "is missing or is not a list, so the book is empty")
        found = []
    entries.require_room(len(found), 0)
    given = warnings.text(document.pop("name", None), f"{path}name")
    settings: Object = {
        f.name: warnings.read(document.pop(f.name, None), f.type, f.default, path + f.name)
        for f in _SETTINGS
    }
    book = Book(warnings.name(given, name, f"{path}name") if given.strip() else name, **settings)
    read_entries = []
    for place, each in (
        sorted(found.items(), key=_by_uid) if type(found) is dict else enumerate(found)
    ):
        where = f"{path}entries[{place}]"
        if isinstance(each, dict):
            read_entries.append((_read_entry(each, where, warnings), each))
        else:
            warnings.add(where, "is not an object, and was left out")
    if found and not read_entries and not path:
        raise malformed("None of the `entries` is an object, so this is not a world book.")
    return WholeBook(book, document, read_entries)


def as_world(whole: WholeBook) -> Object:
    settings = {name: value for name, value in _settings(whole.book).items() if value != ""}
    written = {str(each["uid"]): each for each in _write_entries(whole.entries, world=True)}
    return {**whole.unread.pop(ENVELOPE, {}), **whole.unread, **settings, "entries": written}


def as_embedded(whole: WholeBook) -> Object:
    whole.unread.pop(ENVELOPE, None)
    written = list(_write_entries(whole.entries, world=False))
    return {"extensions": {}, **whole.unread, **_settings(whole.book), "entries": written}


def as_standalone(whole: WholeBook) -> Object:
    return {"spec": "lorebook_v3", **whole.unread.get(ENVELOPE, {}), "data": as_embedded(whole)}


def _by_uid(item: tuple[str, object]) -> tuple[float, str]:
    """As JavaScript orders an object: numbers first, and the rest as they stand."""
    return (len(item[0]), item[0]) if item[0].isdecimal() else (float("inf"), "")


def _settings(book: Book) -> Object:
    values = {"name": book.name} | {field.name: getattr(book, field.name) for field in _SETTINGS}
    return {name: value for name, value in values.items() if value is not None}


def _read_entry(entry: Object, where: str, warnings: Warnings) -> LoreEntry:
    if "extensions" in entry:
        entry["extensions"] = warnings.object(entry["extensions"], f"{where}.extensions")
    world = "key" in entry or "uid" in entry
    values: Object = {"selective": False}
    for field, names in _NAMES.items():
        ordered = names if world else (*names[1:], names[0])
        given = [(name, value) for name in ordered if (value := _pop(entry, name)) is not None]
        if not given:
            continue
        name, value = given[0]
        path, spec = f"{where}.{name.replace('x.', 'extensions.')}", _FIELDS[field]
        if name == "disable":
            values[field] = not warnings.read(value, bool, False, path)
        elif field == "delay_until_recursion" and type(value) is int and value > 1:
            values[field], entry[_LEVEL] = True, value
        else:
            value = _named(field, value) if field in _NUMBERED else value
            values[field] = warnings.read(value, spec.type, spec.default, path)
    if not values.get("title") and isinstance(entry.get("name"), str):
        values["title"] = warnings.text(entry["name"], f"{where}.name")
    if "content" not in values:
        warnings.add(f"{where}.content", "is missing or null")
    if "keys" not in values and not values.get("constant"):
        warnings.add(f"{where}.{'key' if world else 'keys'}", "is missing or null")
    return LoreEntry(**values)


def _named(field: str, value: Any) -> Any:
    numbered = {str(number): name for number, name in enumerate(_NUMBERED[field])}
    return numbered.get(str(_POSITIONS.get(str(value), value)), value)


def _write_entries(read: Sequence[tuple[LoreEntry, Object]], *, world: bool) -> Iterator[Object]:
    """Each keeps the id that it came with, if that is a number which no earlier entry has."""
    ids = [unread.get("uid", unread.get("id")) for _, unread in read]
    fresh = count(1 + max((each for each in ids if type(each) is int), default=-1))
    used: set[int] = set()
    for (entry, unread), given in zip(read, ids, strict=True):
        number = given if type(given) is int and given not in used else next(fresh)
        used.add(number)
        unread.pop("id" if world else "uid", None)
        own_name = not world and isinstance(given, str)
        unread["uid" if world else "id"] = given if own_name else number
        yield _write_entry(entry, unread, world=world)


def _write_entry(entry: LoreEntry, out: Object, *, world: bool) -> Object:
    level = out.pop(_LEVEL, True)
    for field, names in _NAMES.items():
        name, value = names[0 if world else 1], getattr(entry, field)
        if field in _NUMBERED:
            value = _NUMBERED[field].index(value)
        elif name == "disable":
            value = not value
        elif field == "delay_until_recursion":
            value = value and level
        elif isinstance(value, float) and value.is_integer():
            value = int(value)
        if value or field != "state_condition":
            _put(out, name, value)
    for in_world, in_card in _CARRIED.items():
        source, target = (f"x.{in_card}", in_world) if world else (in_world, f"x.{in_card}")
        if (value := _pop(out, source)) is not None:
            _put(out, target, value)
    if not world:
        out["position"] = "before_char" if entry.position == "before-character" else "after_char"
        out.setdefault("use_regex", any(key.startswith("/") for key in entry.keys))
        if entry.case_sensitive is not None:
            out["case_sensitive"] = entry.case_sensitive
    return out


def _pop(entry: Object, name: str) -> Any:
    if name.startswith("x."):
        return entry.get("extensions", {}).pop(name[2:], None)
    return entry.pop(name, None)


def _put(entry: Object, name: str, value: object) -> None:
    holder = entry.setdefault("extensions", {}) if name.startswith("x.") else entry
    holder[name.removeprefix("x.")] = value
