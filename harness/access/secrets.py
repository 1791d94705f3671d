"""The named values that a bot may use and never sees.

A bot's are one private file, which also says where each may go. So the database holds nothing of
them, and no restored backup can send one elsewhere.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct

from harness import decoding
from harness.access.records import SecretSummary
from harness.audiences.records import Access
from harness.errors import Refusal, require
from harness.home import Home
from harness.ids import BotId
from harness.models import keys
from harness.quoting import clip
from harness.redaction import SHORTEST
from harness.sessions.facts import StandingFact
from harness.sessions.records import Session
from harness.settings import hosts as host_lists
from harness.settings.hosts import HostPort
from harness.store.transaction import Fact

MAX_SECRETS = 50
MAX_HOSTS = 20
MAX_VALUE_BYTES = 16_384

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,63}"
# These steer the shell, the loader or the way out.
_RESERVED = (
    "PATH|HOME|TMPDIR|SHELL|SHELLOPTS|IFS|ENV|PS4|BASH(OPTS|PID)?"
    "|(BASH|LD|DYLD|BOTHARNESS)_.*|.*_PROXY"
)
_LEAD = (
    "Your secrets, whose values you never see. A command has each as the variable of that name. "
    "One with hosts works only in the headers and URLs of requests to those, and in their pages "
    "with browser_type_secret. Git and ssh sign in with a token or a private key by themselves"
)


class Secret(Struct, frozen=True):
    secret: str  # By this name, `held` knows to blank it.
    hosts: tuple[str, ...] = ()  # A bare name stands for HTTPS on its usual port.
    audience_ids: tuple[str, ...] = ()  # The members that have it too.

    def __repr__(self) -> str:
        return "Secret(…)"

    @property
    def is_private_key(self) -> bool:
        return bool(re.match("-----BEGIN [A-Z ]*PRIVATE KEY-----", self.secret))

    def goes_to(self, target: HostPort, *, encrypted: bool) -> bool:
        """In the clear only to a host that was named with its port."""
        return (encrypted or target.port != 443) and str(target).removesuffix(":443") in self.hosts


class SecretsChanged(Fact, frozen=True):
    bot_id: BotId


def key_id(bot_id: BotId) -> str:
    return f"secrets-{bot_id}"


def of_bot(home: Home, bot_id: BotId) -> dict[str, Secret]:
    """Raises if the file is there and cannot be read, so that no change writes over it."""
    try:
        with open(f"{home.keys}/{key_id(bot_id)}", "rb") as file:  # noqa: PTH123 - On every wake.
            return decoding.from_json(file.read(), dict[str, Secret])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        why = f"Repair or remove {home.keys / key_id(bot_id)}: it cannot be read."
        raise Refusal("secrets-unreadable", why) from None


def of_session(home: Home, session: Session) -> dict[str, Secret]:
    if session.access is not Access.GUEST:
        with suppress(Refusal):
            return {
                name: each
                for name, each in of_bot(home, session.bot_id).items()
                if session.audience.is_home or session.audience_id in each.audience_ids
            }
    return {}


def standing(home: Home, session: Session) -> StandingFact:
    held = sorted(of_session(home, session).items())
    return StandingFact(
        "secrets", _LEAD, [{n: each.hosts} if each.hosts else n for n, each in held]
    )


def summaries(held: Mapping[str, Secret]) -> list[SecretSummary]:
    return [SecretSummary(name, held[name].hosts, held[name].audience_ids) for name in sorted(held)]


def put(home: Home, bot_id: BotId, name: str, value: str, hosts: Iterable[str] | None) -> Secret:
    """A new value keeps the members of the old one, and its hosts unless others are given."""
    require_name(name)
    value, held = value.strip("\r\n"), of_bot(home, bot_id)
    if Secret(value).is_private_key:
        value = value.replace("\r\n", "\n")  # ssh refuses a key that Windows has saved.
    require(
        len(value.strip()) >= SHORTEST,
        f"A secret has at least {SHORTEST} characters. A shorter one could not be blanked.",
    )
    require(
        len(value.encode()) <= MAX_VALUE_BYTES and "\0" not in value,
        f"A secret is text of at most {MAX_VALUE_BYTES:,} bytes, with no NUL character.",
    )
    require(name in held or len(held) < MAX_SECRETS, f"A bot can have {MAX_SECRETS} secrets.")
    old = held.get(name, Secret(""))
    new = Secret(value, old.hosts if hosts is None else checked_hosts(hosts), old.audience_ids)
    require(
        not new.hosts or value.isprintable(),
        "A secret with hosts goes into a header, so it is one line. Give a private key no hosts.",
    )
    _store(home, bot_id, held | {name: new})
    return new


def share(home: Home, bot_id: BotId, name: str, audience_id: str, shared: bool) -> Secret:
    old = _require(held := of_bot(home, bot_id), name)
    members = {*old.audience_ids, audience_id} if shared else {*old.audience_ids} - {audience_id}
    new = msgspec.structs.replace(old, audience_ids=tuple(sorted(members)))
    _store(home, bot_id, held | {name: new})
    return new


def delete(home: Home, bot_id: BotId, name: str) -> None:
    _require(held := of_bot(home, bot_id), name)
    _store(home, bot_id, {other: each for other, each in held.items() if other != name})


def require_name(name: str) -> None:
    """A refusal does not repeat it: it may be the value, given in the wrong place."""
    require(
        re.fullmatch(_NAME, name),
        "Name a secret like a variable, such as GITHUB_TOKEN: up to 64 letters, digits and _.",
    )
    require(
        not re.fullmatch(_RESERVED, name.upper()),
        "Commands need the variable of that name for themselves. Choose another.",
    )


def checked_hosts(given: Iterable[str]) -> tuple[str, ...]:
    hosts = tuple(dict.fromkeys(map(_host, given)))
    require(len(hosts) <= MAX_HOSTS, f"A secret can have {MAX_HOSTS} hosts.")
    return hosts


def _host(given: str) -> str:
    with_port = given if re.search(r":\d+$", given) else f"{given}:443"
    with suppress(Refusal, ValueError):
        (found,) = host_lists.parse(with_port)
        if re.fullmatch(r"[\w.:\[\]-]+", spelt := str(found)):
            return spelt.removesuffix(":443")
    why = f"Write {clip(given, 100)!r} as a host, such as api.github.com or wiki.internal:8080."
    raise Refusal("invalid-params", why)


def _require(held: Mapping[str, Secret], name: str) -> Secret:
    if name not in held:
        raise Refusal("not-found", "The bot has no such secret. See `botharness secret list BOT`.")
    return held[name]


def _store(home: Home, bot_id: BotId, held: Mapping[str, Secret]) -> None:
    keys.keep(home, msgspec.json.encode(held), key_id(bot_id))
