"""Every key and token that a profile holds, for blanking. It knows their files, not their uses."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from harness import decoding
from harness.home import Home
from harness.models import registry
from harness.store.transaction import Db

_SHORTEST_TOKEN_AS_A_NAME = 16
_SECRET_NAME = re.compile(
    "key|token|secret|passw|pass$|pwd|auth(?!or(?!i[sz]))|credential|cookie", re.IGNORECASE
)
_SETTING_NAME = re.compile(
    "(^|[_-])(branch|bucket|email|model|name|org|owner|project|region|repo|repository|type|user"
    "|username|version|zone)$",
    re.IGNORECASE,
)
# A path, a number, a host name or a few plain words.
_SETTING = re.compile(
    r"[~.]{0,2}/[^+=]*|[\d.:]{1,15}|([a-z\d-]+\.)+[a-z]+(:\d+)?|([A-Z]?[a-z]{1,14}\b[ /]?){1,4}"
)
_PROXIES = [
    spell(f"{kind}_proxy") for kind in ("all", "http", "https") for spell in (str, str.upper)
]


def stamp(home: Home) -> frozenset[tuple[str, int, int]]:
    """Changes whenever a key file does."""
    found = set()
    with suppress(FileNotFoundError), os.scandir(home.keys) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                found.add((entry.name, entry.inode(), entry.stat().st_mtime_ns))
    return frozenset(found)


def in_files(home: Home) -> Iterator[str]:
    """A file is one secret, or else JSON with named values."""
    for path in home.keys.glob("*"):
        with suppress(OSError):
            content = decoding.as_text(path.read_bytes()).strip()
            try:
                yield from _among("", msgspec.json.decode(content, type=dict))
            except msgspec.DecodeError:
                yield content


def in_environment(db: Db) -> frozenset[str]:
    """The models' variables, and the passwords of proxies. A host's environment never changes."""
    names = filter(None, (model.api_key_env for model in registry.every(db)))
    named = filter(None, map(os.environ.get, _PROXIES))
    proxies = (url if "://" in url else f"//{url}" for url in named)
    keys = (os.environ.get(name, "").strip() for name in names)
    return frozenset([*keys, *(part for url in proxies for part in parts_of_url(url))])


def parts_of_url(url: str) -> set[str]:
    """Those that may be secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return {url}
    names = (parts.username or "", *parts.path.split("/"))
    long_names = (name for name in names if len(name) >= _SHORTEST_TOKEN_AS_A_NAME)
    in_query = (value for _, value in parse_qsl(parts.query))
    return {parts.query, unquote(parts.password or ""), *in_query, *long_names}


def parts_of_value(value: str) -> set[str]:
    """A key of several lines may be quoted by one, and `Bearer X` as `X`."""
    lines = value.splitlines()
    return {value, *lines, *(re.split("[ ;]", value) if len(lines) == 1 else ())}


def _among(name: str, value: object) -> Iterator[str]:
    """An MCP server's variables also hold its folder or its log level, which any tool may name."""
    if isinstance(value, str) and name == "secret":  # A bot's is one, whatever its form.
        yield value
    if isinstance(value, str) and value.startswith("{"):
        with suppress(msgspec.DecodeError):
            value = msgspec.json.decode(value)
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _among(key, each)
    elif isinstance(value, list):
        for each in value:
            yield from _among(name, each)
    elif isinstance(value, str) and re.match(r"(jdbc:(?!.*;))?[a-z][\w+.-]*://", value):
        yield from parts_of_url(value.removeprefix("jdbc:"))
    elif isinstance(value, str):
        if _SECRET_NAME.search(name):
            yield from (value, value.rpartition(" ")[2])
        elif _SETTING_NAME.search(name):
            return
        yield from (part for part in parts_of_value(value) if not _SETTING.fullmatch(part))
