"""Other programs' settings, read loosely. An error never quotes a line: it may hold a key."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from harness.errors import Refusal

_NAME_OF_A_SECRET = re.compile(r"(?i)(key|token|secret|password|authorization)$")
_SECRET = re.compile(r"(?:Bearer )?((?=\S*\d)[^\s$/~]\S{11,})")


@dataclass(frozen=True)
class Settings:
    """Any part of a document. What is missing, or of another type than was asked for, is empty."""

    value: object = field(default=None, repr=False)

    def __getitem__(self, path: str) -> "Settings":
        """By names with dots between them. `apiKey` and `api_key` are the same name."""
        name, _, rest = path.partition(".")
        found = self.named(name)
        return found[rest] if rest else found

    def named(self, name: str) -> "Settings":
        return next((each for key, each in self.items() if plain(key) == plain(name)), Settings())

    def __bool__(self) -> bool:
        return bool(self.value)

    def __iter__(self) -> Iterator["Settings"]:
        """Anything but a list counts as a list of one."""
        return map(
            Settings, self.value if isinstance(self.value, list) else filter(None, [self.value])
        )

    def items(self) -> list[tuple[str, "Settings"]]:
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        return [(str(key), Settings(value)) for key, value in pairs]

    @property
    def text(self) -> str:
        if isinstance(self.value, bool):
            return str(self.value).lower()
        return "" if isinstance(self.value, dict | list | None) else str(self.value).strip()

    @property
    def number(self) -> float:
        return float(self.text) if re.fullmatch(r"\d{1,15}(\.\d+)?", self.text) else 0

    @property
    def is_off(self) -> bool:
        return self["enabled"].text.lower() == "false"

    def secrets(self) -> Iterator[str]:
        for name, each in self.items():
            if _NAME_OF_A_SECRET.search(name) and (secret := _SECRET.fullmatch(each.text)):
                yield secret[1]
            yield from each.secrets()
        for each in self if isinstance(self.value, list) else ():
            yield from each.secrets()


def plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def from_json(text: str, as_object: Callable[[list[tuple[str, object]]], object] = dict) -> object:
    """With or without comments. Raises ValueError."""
    try:  # JSON5 takes far longer.
        return json.loads(text.strip() or "{}", strict=False, object_pairs_hook=as_object)
    except ValueError:
        import json5

        return json5.loads(text, object_pairs_hook=lambda pairs: as_object(list(pairs)))


def mistake(what: object, error: Exception) -> Refusal:
    lines = re.findall(r'(?:^<string>:|string>", line )(\d+)', str(error))
    where = f" at line {lines[-1]}" if lines else ""
    return Refusal("invalid-params", f"{what} has a mistake{where}. Correct it.")
