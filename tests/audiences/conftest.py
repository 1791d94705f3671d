import pytest

from tests.audiences.town import Town
from tests.providers.direct_adapter import loft  # noqa: F401


@pytest.fixture
async def town(world, loft, nothing_fails_unseen):  # noqa: F811
    return await Town(world, loft).open()
