"""The RAM disks that last from one command of a Session to the next.

A Grant or a toolchain may be mounted inside one, as `~/code/shop` is. A command that put a link in
place of `~/code` would have the next one's mounts made wherever it chose. So each folder on the way
to a mount is bound onto itself in every command, and what is mounted on cannot be renamed.
"""

import os
from collections.abc import Iterator, Set
from typing import Literal, NamedTuple

from msgspec import structs

from harness.sandbox.places import above
from harness.sandbox.records import Confinement, Mount, Show
from harness.workspace import bounds

DISKS = ("home", "tmp", "var-tmp")


class Entry(NamedTuple):
    path: str  # It begins with the name of its disk.
    kind: Literal["folder", "file", "link"] = "folder"
    target: str = ""


def entries(plan: Confinement) -> set[Entry]:
    """What the disks must hold for the plan's mounts."""
    found: set[Entry] = set()
    for mount, path in _placed(plan):
        if path:
            found.update(Entry(each) for each in above(path) if "/" in each)
            found.add(_entry(mount, path))
    return found


def merged(made: Set[Entry], new: Set[Entry]) -> set[Entry]:
    """Making an entry removes one of another kind at its path, with all below that."""
    replaced = [each.path for each in new - made if each.path in {old.path for old in made}]
    return {*new, *(e for e in made if not any(bounds.holds(path, e.path) for path in replaced))}


def sharing(plan: Confinement, made: Set[Entry], store: str) -> Confinement:
    """The plan with the disks under `store` in place of its own."""
    placed, disks, mounts = list(_placed(plan)), _disks(plan), []
    anchors = sorted({e.path for e in made if e.kind != "link"} - {path for _, path in placed})
    for mount, path in placed:
        if mount.show is Show.PRIVATE and (disk := disks.get(mount.path)):
            mounts += [
                Mount(Show.LASTING, mount.path + each.removeprefix(disk), f"{store}/{each}")
                for each in (disk, *anchors)
                if bounds.holds(disk, each)
            ]
        elif not (path and mount.show is Show.LINK):
            mounts.append(mount)
    return structs.replace(plan, mounts=mounts)


def _disks(plan: Confinement) -> dict[str, str]:
    return dict(zip((plan.environment.get("HOME", ""), "/tmp", "/var/tmp"), DISKS, strict=True))


def _placed(plan: Confinement) -> Iterator[tuple[Mount, str | None]]:
    """Each mount, with its path in the disks if one of them holds its place."""
    disks = _disks(plan)
    latest: dict[str, int] = {}
    for index, mount in enumerate(plan.mounts):
        earlier = [latest[each] for each in (mount.path, *above(mount.path)) if each in latest]
        holder = plan.mounts[max(earlier)] if earlier else None
        latest[mount.path] = index
        if holder and holder.show is Show.PRIVATE and holder.path in disks.keys() - {mount.path}:
            yield mount, disks[holder.path] + mount.path.removeprefix(holder.path)
        else:
            yield mount, None


def _entry(mount: Mount, path: str) -> Entry:
    if mount.show is Show.LINK:
        return Entry(path, "link", mount.source or "")
    is_bound = mount.show in (Show.READ, Show.WRITE)
    is_file = is_bound and not os.path.isdir(mount.source or mount.path)  # noqa: PTH112
    return Entry(path, "file" if is_file or mount.show in (Show.BLANK, Show.TEXT) else "folder")
