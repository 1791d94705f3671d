"""Where a profile is. One named `NAME@MACHINE` runs on that Machine, and has logins of its own.

It still has a folder on the host, for its cookies and for the key of its folder on the Machine.
Erasing that leaves the one there to the next sweep, and never to another browser.
"""

import re
from pathlib import Path

from harness.errors import require
from harness.files import write_private
from harness.home import Home
from harness.ids import mint

_KEY = "browser"


def require_name(name: str) -> None:
    require(
        re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}(@[a-z0-9-]{1,40})?", name),
        "A browser profile's name is up to 40 small letters, digits, dashes and underscores. "
        "For one on a Machine, add @MACHINE.",
    )


def machine_of(profile: str) -> str | None:
    return profile.partition("@")[2] or None


def folder(home: Home, profile: str) -> Path:
    require_name(profile)
    return home.browsers / profile


def on_machine(home: Home, name: str) -> list[str]:
    return [each.name for each in home.browsers.glob(f"*@{name}")]


def key_on_machine(home: Home, profile: str) -> str:
    home.browsers.mkdir(mode=0o700, exist_ok=True)
    (own := folder(home, profile)).mkdir(exist_ok=True)
    if not (mark := next(own.glob(f"{_KEY}_*"), None)):
        write_private(mark := own / mint(_KEY), b"")
    return mark.name


def has_key(home: Home, key: str) -> bool:
    return key.startswith(f"{_KEY}_") and any(home.browsers.glob(f"*@*/{key}"))
