"""What a virtual desktop sees in the sandbox: the system's programs, and its own home folder."""

from collections.abc import Sequence
from pathlib import Path

from harness.access.records import Reach
from harness.sandbox import layout
from harness.sandbox.records import Confinement, GitFilesBefore, Mount, Show

CODE = Path(__file__).resolve().parents[2]  # The folder that holds the driver's packages.


def plan(
    folder: Path, profile: Path, environment: dict[str, str], granted: Sequence[str]
) -> tuple[Confinement, GitFilesBefore]:
    """For a worker. It has no network, since nobody could be asked for a host on its behalf."""
    code = tuple(Mount(Show.READ, str(CODE / package)) for package in ("actors", "harness"))
    extras = layout.Extras(str(folder), code, tuple(granted))
    reach = Reach(str(folder), (), str(profile))
    return layout.plan(reach, None, environment, network=False, extras=extras)
