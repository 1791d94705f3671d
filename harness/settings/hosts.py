"""Lists of `host:port`, as the Human writes them."""

from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from harness.errors import Refusal
from harness.quoting import clip


class HostPort(NamedTuple):
    host: str
    port: int

    @classmethod
    def of(cls, host: str, port: int) -> Self:
        """In one spelling, so that equal ones compare equal."""
        with suppress(ValueError):
            host = str(ip_address(host))
        return cls(host.lower().removesuffix("."), port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse(text: str) -> frozenset[HostPort]:
    """Entries are parted by commas or spaces."""
    return frozenset(map(_entry, text.replace(",", " ").split()))


def of_url(url: str) -> HostPort:
    """No refusal repeats the URL, as it may hold a secret."""
    with suppress(ValueError, KeyError):
        parts = urlsplit(url)
        usual = {"http": 80, "https": 443}[parts.scheme]
        if parts.hostname and "@" not in parts.netloc and url.isprintable() and " " not in url:
            return HostPort.of(parts.hostname.encode("idna").decode(), parts.port or usual)
    raise Refusal(
        "invalid-params", "Give an https:// or http:// URL with no user name or password."
    )


def _entry(text: str) -> HostPort:
    with suppress(ValueError):
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port and parts.netloc == text and not {"@", "*"} & set(text):
            return HostPort.of(parts.hostname.encode("idna").decode(), parts.port)
    raise Refusal(
        "invalid-params",
        f"Write {clip(text, 100)!r} as one host:port, such as localhost:3000 or [::1]:3000.",
    )
