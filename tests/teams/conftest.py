import logging

import pytest

from actors.kernel.reply import ActorGone
from harness.store.faults import DatabaseUnavailable
from tests.teams.team import Team


@pytest.fixture
async def team(world):
    return await Team(world).assemble()


@pytest.fixture(autouse=True)
def nothing_fails_unseen(caplog):
    """The host survives a bug in a tool, a deadline or a listener, and only logs it."""
    yield
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert [(r.getMessage(), r.exc_info) for r in errors if not _is_shutdown(r)] == []


def _is_shutdown(record):
    """`World.crash` cancels all actors at once, so one may find the database gone before it."""
    if not record.exc_info:
        return False
    _, others = BaseExceptionGroup("", [record.exc_info[1]]).split((ActorGone, DatabaseUnavailable))
    return others is None
