"""Installed skills: a folder in the profile's `skills`, with a record of where it came from.

One is built beside its place and renamed into it, so it is there whole or not at all. These run in
a worker, one at a time.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from harness import decoding
from harness.errors import Refusal, require
from harness.files import remove_tree, swap_in, write_private
from harness.home import Home
from harness.quoting import clip
from harness.skills.records import Installed, InstalledList, SkillChanges, SkillOffer
from harness.workspace.paths import printable

_PIN = ".installed.json"
_WORK = ".installing"
_REPLACED = "replaced"
_NAME = re.compile(r"\w[\w.-]{0,63}")


Digests = Sequence[str]


class Wanted(NamedTuple):
    source: str
    ref: str | None
    only: tuple[str, ...]
    commit: str | None = None  # For this time only: an update follows `ref`.


def every(home: Home) -> InstalledList:
    _recover(home)
    return InstalledList(list(filter(None, map(_record, sorted(home.skills.glob("[!.]*"))))))


def inspect(home: Home, wanted: Wanted, environment: Mapping[str, str]) -> SkillOffer:
    with _staged(home, wanted, environment, synced=False) as (offer, _):
        return offer


def install(
    home: Home,
    wanted: Wanted,
    name: str | None,
    shown: Digests | None,
    environment: Mapping[str, str],
) -> Installed:
    require(name is None or _NAME.fullmatch(name), "Give a name of letters, digits and hyphens.")
    with _staged(home, wanted, environment, synced=True) as (offer, staged):
        if os.path.lexists(folder := home.skills / (name or offer.name)):
            raise Refusal(
                "conflict",
                f"The profile's skills already have {folder.name}. Update or remove that, or give "
                "this another name.",
            )
        record = _pin(staged, folder.name, wanted, offer, shown)
        swap_in(staged, folder)
    return record


def check(home: Home, name: str, ref: str | None, environment: Mapping[str, str]) -> SkillOffer:
    old = _get(home, name)
    offer = inspect(home, Wanted(old.source, ref or old.ref, old.only), environment)
    new = {each.name: each.digest for each in offer.skills}
    changes = SkillChanges(
        added=[each for each in new if each not in old.skills],
        changed=[each for each in new if old.skills.get(each, new[each]) != new[each]],
        removed=[each for each in old.skills if each not in new],
    )
    return msgspec.structs.replace(offer, name=old.name, changes=changes)


def update(
    home: Home, name: str, ref: str | None, shown: Digests | None, environment: Mapping[str, str]
) -> Installed:
    old = _get(home, name)
    wanted, folder = Wanted(old.source, ref or old.ref, old.only), home.skills / old.name
    with _staged(home, wanted, environment, synced=True) as (offer, staged):
        record = _pin(staged, old.name, wanted, offer, shown)
        (aside := home.skills / _WORK / _REPLACED).mkdir()
        folder.rename(aside / old.name)
        swap_in(staged, folder)
    return record


def remove(home: Home, name: str) -> None:
    folder = home.skills / _get(home, name).name
    (work := home.skills / _WORK).mkdir()
    swap_in(folder, work / "removed")
    remove_tree(work)


def _get(home: Home, name: str) -> Installed:
    installed = every(home).installed
    for each in sorted(installed, key=lambda each: each.name != name):
        if each.name.casefold() == name.casefold():
            return each
    holder = next((each.name for each in installed if name in each.skills), None)
    advice = f"That skill came with {holder}." if holder else "See `botharness skill list`."
    raise Refusal("not-found", f"Nothing is installed as {clip(name, 80)!r}. {advice}")


def _record(folder: Path) -> Installed | None:
    """The Human may have renamed the folder."""
    with suppress(OSError, ValueError):
        if not folder.is_symlink():
            record = decoding.from_json((folder / _PIN).read_bytes(), Installed)
            return msgspec.structs.replace(record, name=printable(folder.name))
    return None


def _pin(
    staged: Path, name: str, wanted: Wanted, offer: SkillOffer, shown: Digests | None
) -> Installed:
    skills = {each.name: each.digest for each in offer.skills}
    if shown is not None and not set(skills.values()) <= set(shown):
        raise Refusal("conflict", "The source has changed since it was shown. Look at it again.")
    record = Installed(name, wanted.source, wanted.ref, offer.commit, wanted.only, skills)
    write_private(staged / _PIN, msgspec.json.encode(record))
    return record


@contextmanager
def _staged(
    home: Home, wanted: Wanted, environment: Mapping[str, str], *, synced: bool
) -> Iterator[tuple[SkillOffer, Path]]:
    from harness.skills import offers, sources  # They load Git, which the host itself never does.

    _recover(home)
    work = home.skills / _WORK
    try:
        with scratch_folder(home) as scratch:
            fetched = sources.fetch(wanted.source, wanted.ref, wanted.commit, scratch, environment)
            require(
                not home.real_root.is_relative_to(fetched.folder),
                "That folder holds the profile itself. Name the one that has the skills.",
            )
            staged = (work if synced else scratch) / "staged"
            yield offers.stage(fetched, wanted.only, staged, synced=synced), staged
    except OSError as error:
        what = printable(str(error.filename or "A file"))
        raise Refusal("file-error", f"{clip(what, 200)}: {error.strerror}.") from None
    finally:
        _recover(home)


@contextmanager
def scratch_folder(home: Home) -> Iterator[Path]:
    """Where no Session reads, since a source may be private and hold more than skills."""
    remove_tree(scratch := home.real_root / ".skill-source")
    scratch.mkdir(mode=0o700)
    try:
        yield scratch
    finally:
        remove_tree(scratch)


def _recover(home: Home) -> None:
    """Clear away unfinished work. An update that was cut between its two renames is undone."""
    for old in (home.skills / _WORK / _REPLACED).glob("*"):
        if not os.path.lexists(home.skills / old.name):
            swap_in(old, home.skills / old.name)
    remove_tree(home.skills / _WORK)
