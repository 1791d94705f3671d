"""Whether a text holds a web address word for word. No I/O happens here.

Two spellings are the same address only if a server cannot tell them apart, or by the scheme alone.
Any further liberty would be room for a model to write in.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from urllib.parse import quote, unquote, urljoin

from harness.errors import Refusal, require_at_most
from harness.quoting import clip

# Strict, since a browser and a library disagree on the host of anything looser.
_URL = re.compile(
    r"(?P<scheme>https?)://(?P<login>[^/?#\\\s]*@)?(?P<name>[\w.-]+|\[[\da-f:.]+])"
    r"(?::(?P<port>\d{0,5}))?(?P<rest>[/?#][^\x00-\x1f]*)?",
    re.IGNORECASE,
)
_PORTS = {"http": 80, "https": 443}
_BEGINS = r"(?<![A-Za-z0-9.@-])"
# At the end of a word, or of a link's target, but for the punctuation of the sentence around it.
_ENDS = (
    r"""(?=[.,;:!?'*_|]*(?:$|[\s"<>`\\)\]}"""
    r"\u00ab\u00bb\u2014\u2018-\u201f\u3000-\u9fff\uff00-\uffef]))"
)
# In Markdown, in a browser's outline, in HTML or XML, and as a path in JSON.
_LINK = re.compile(
    r"""\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)|→ (\S+?)\](?:\s|$)|href=["']([^"']+)|"(/[^"\s]*)\""""
)


@dataclass(frozen=True)
class WebAddress:
    name: str  # In small letters.
    port: int
    host: str  # As the Human is shown it: in ASCII, and with a port unless that is the usual one.
    login: str
    rest: str  # The path and all that follows it.

    @classmethod
    def of(cls, url: str) -> Self:
        require_at_most(8000, url, "The URL")
        if not (found := _URL.fullmatch(url.strip())):
            raise Refusal("invalid-url", f"{clip(url, 200)} is not an http:// or https:// URL.")
        name, usual = found["name"].lower(), _PORTS[found["scheme"].lower()]
        port, rest = int(found["port"] or 0) or usual, found["rest"] or ""
        host = ".".join(map(_in_ascii, name.split("."))) + f":{port}" * (port != usual)
        return cls(name, port, host, found["login"] or "", "/" + rest.removeprefix("/"))

    @property
    def clues(self) -> tuple[str, str]:
        """A word of the name and one of the end, which any page that links to it holds."""
        path = re.split("[?#]", self.rest)[0].rstrip("/")
        name = "" if "xn--" in self.host else _longest_word(self.name)  # That has two spellings.
        return name, _longest_word(self.rest[max(path.rfind("/"), 0) :])

    def is_in(self, text: str) -> bool:
        """A fragment may be left off, and so may the scheme."""
        return any(self._pattern.search(each) for each in {text, text.replace("&amp;", "&")})

    def is_linked_from(self, text: str, base: str) -> bool:
        """By a relative link of the page at `base`."""
        return any(self.is_in(link) for link in _links(text, base, self.clues[1]))

    def is_written_in(self, text: str) -> bool:
        """Also where it is a parameter of another address, for a server to send back."""
        plain = unquote(unquote(text))
        return any(map(self.is_in, (text, unquote(text), plain, plain.replace("&", " "))))

    def echoes(self, query: str) -> bool:
        """Whether a search could have made it: the query spells it, or is among its parameters."""
        asked, parameters = unquote(query).casefold(), self.rest.partition("?")[2]
        whole = unquote(f"{self.host}{self.rest}").casefold().removeprefix("www.").rstrip("/")
        words = re.findall(r"[^\W_]+", asked)
        carried = re.findall(r"[^\W_]+", unquote(unquote(parameters)).casefold())
        return whole in "".join(asked.split()) or (bool(words) and set(words) <= set(carried))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        port = self.host.rpartition("]")[2].partition(":")[2]
        names = "|".join(map(re.escape, {self.name, self.host.removesuffix(f":{port}")}))
        origin = f"{re.escape(self.login)}(?i:{names})" + (f":{port}" if port else "(?::80|:443)?")
        path = "".join(map(_either_way, re.findall(r"(?:%[89A-F][\dA-F])+|.", self.rest[1:])))
        slash = "/" if self.rest[1:2] not in ("", "?", "#") else "/?"
        return re.compile(f"{_BEGINS}{origin}{slash}{path}(?:#|{_ENDS})")


def _longest_word(text: str) -> str:
    return str(max(re.findall(r"[A-Za-z0-9_.-]+", re.sub("%..", " ", text)), key=len, default=""))


def _in_ascii(label: str) -> str:
    """So that no name can look like another."""
    return label if label.isascii() else f"xn--{label.encode('punycode').decode()}"


def _either_way(part: str) -> str:
    """A client encodes spaces and what is not ASCII, so a server sees no difference."""
    if part.isascii() and len(part) == 1 and part != " ":
        return re.escape(part)
    return f"(?:{re.escape(unquote(part))}|{re.escape(part if part[0] == '%' else quote(part))})"


def _links(text: str, base: str, clue: str) -> Iterator[str]:
    for found in _LINK.finditer(text):
        if clue in (link := found[found.lastindex or 0]) or link.lstrip("./")[:1] in ("", "?", "#"):
            with suppress(ValueError):
                yield urljoin(base, link)
