"""Reading files of settings. An error names a line, and never quotes one: it may hold a key."""

import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import dotenv
import json5
import yaml

from gateway.cli.terminal.asking import read_text
from harness.errors import Refusal

VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}")
_NAME_OF_A_SECRET = re.compile(r"(?i)(key|token|secret|password|authorization)$")
_SECRET = re.compile(r"(?:Bearer )?((?=\S*\d)[^\s$/~]\S{11,})")
_MOST_INCLUDES = 10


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


class Variables:
    """Those of a home's `.env`, and of this shell where the settings refer to one by name."""

    def __init__(self, folder: Path, more: Mapping[str, str] | None = None) -> None:
        text = read_text(file) if (file := folder / ".env").is_file() else ""
        own = dotenv.dotenv_values(stream=io.StringIO(text))
        self.own = {**(more or {}), **{name: value for name, value in own.items() if value}}
        self.secrets = set(Settings(self.own).secrets())

    def first(self, *names: str) -> str:
        return next((self.own[name] for name in names if name in self.own), "")

    def named(self, name: str) -> str:
        value = self.own.get(name) or os.environ.get(name, "")
        self.secrets.update(Settings({name: value}).secrets())
        return value

    def filled(self, setting: Settings) -> str:
        """Empty if it needs a variable that is not set."""
        if setting["source"].text == "env":  # One of OpenClaw's references to a secret.
            return self.named(setting["id"].text)
        if not all(map(self.named, VARIABLE.findall(setting.text))):
            return ""
        return VARIABLE.sub(lambda found: self.named(found[1]), setting.text)


def plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def load(file: Path) -> Settings:
    """YAML, or JSON with or without comments. A file that is not there is empty."""
    if not file.is_file():
        return Settings()
    text = read_text(file)
    try:
        return Settings(yaml.safe_load(text) if file.suffix == ".yaml" else _json(text))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        lines = re.findall(r'(?:^<string>:|string>", line )(\d+)', str(error))
        where = f" at line {lines[-1]}" if lines else ""
        raise Refusal("invalid-params", f"{file} has a mistake{where}. Correct it.") from None


def with_includes(file: Path, depth: int = 0) -> Settings:
    """As `load`, with the files that `$include` names in its place."""
    if depth > _MOST_INCLUDES or not file.is_file():
        raise Refusal("invalid-params", f"{file} is missing, or includes itself. Correct that.")

    def resolved(part: Settings) -> object:
        if not isinstance(part.value, dict):
            return list(map(resolved, part)) if isinstance(part.value, list) else part.value
        whole: object = {}
        for name in part["$include"]:
            whole = _merged(whole, with_includes(file.parent / name.text, depth + 1).value)
        own = {key: resolved(each) for key, each in part.items() if key != "$include"}
        return _merged(whole, own) if own else whole

    return Settings(resolved(load(file)))


def _merged(under: object, over: object) -> object:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merged(under.get(key), each) for key, each in over.items()}
    return under + over if isinstance(under, list) and isinstance(over, list) else over


def _json(text: str) -> object:
    try:
        return json.loads(text.strip() or "{}", strict=False)  # JSON5 takes far longer.
    except ValueError:
        return json5.loads(text)
