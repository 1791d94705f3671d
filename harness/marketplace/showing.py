"""Fetching a third party's repository to show it. Nothing of it is kept."""

from collections.abc import Mapping

from harness.home import Home
from harness.marketplace.records import RepositoryOffer, Ware
from harness.memory import remotes
from harness.skills import installing


def show(
    home: Home, kind: Ware, url: str, commit: str | None, environment: Mapping[str, str]
) -> RepositoryOffer:
    from harness.marketplace import contents  # They load Git, which the host itself never does.
    from harness.skills import sources

    remotes.require_url(url)
    with installing.scratch_folder(home) as work:
        return contents.offer(kind, url, sources.reach(url, None, commit, work, environment), work)
