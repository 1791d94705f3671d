"""The folders of the host's machine, for the Human to pick from. No tool may call this."""

import os
from contextlib import suppress
from pathlib import Path

from harness.access import grants
from harness.access.records import FolderListing
from harness.errors import Refusal
from harness.home import Home

_MOST_LISTED = 500


def listing(home: Home, given: str, start: str) -> FolderListing:
    """Those whose name begins with `start`, in any case. Hidden ones need a `start` of a dot."""
    folder = Path(grants.real_folder(home, given))
    try:
        with os.scandir(folder) as entries:
            names = [
                each.name
                for each in entries
                if each.name.casefold().startswith(start.casefold())
                and (start or not each.name.startswith("."))
                and _is_offered(home, each)
            ]
    except OSError:
        raise Refusal("forbidden", "The host may not read that folder.") from None
    names.sort(key=str.casefold)
    parent = None if folder == folder.parent else str(folder.parent)
    return FolderListing(str(folder), parent, names[:_MOST_LISTED], len(names) > _MOST_LISTED)


def _is_offered(home: Home, entry: os.DirEntry[str]) -> bool:
    with suppress(OSError, Refusal):
        return (
            entry.is_dir()
            and entry.name.splitlines() == [entry.name.rstrip()]  # A field would lose the rest.
            and bool(grants.real_folder(home, entry.path))
        )
    return False
