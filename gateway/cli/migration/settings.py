"""Reading files of settings. An error names a line, and never quotes one: it may hold a key."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

import dotenv
import yaml

from gateway.cli.terminal.asking import read_text
from harness.errors import Refusal
from harness.loose import Settings, from_json, mistake

VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}")
_MOST_INCLUDES = 10


class Variables:
    """Those of a home's `.env`, and of this shell where the settings refer to one by name."""

    def __init__(self, folder: Path, more: Mapping[str, str] | None = None) -> None:
        self.own = {
            **(more or {}),
            **(env_file(file) if (file := folder / ".env").is_file() else {}),
        }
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


def env_file(file: Path) -> dict[str, str]:
    values = dotenv.dotenv_values(stream=io.StringIO(read_text(file)))
    return {name: value for name, value in values.items() if value}


def load(file: Path) -> Settings:
    """YAML, or JSON with or without comments. A file that is not there is empty."""
    if not file.is_file():
        return Settings()
    text = read_text(file)
    try:
        return Settings(yaml.safe_load(text) if file.suffix == ".yaml" else from_json(text))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise mistake(file, error) from None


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
