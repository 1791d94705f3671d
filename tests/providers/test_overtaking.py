"""An edit that is not collected arrives before the message that it edits."""

import time

import pytest

from harness.providers.wire import Recall
from tests.providers.direct_adapter import Pigeon, loft, said  # noqa: F401


@pytest.fixture
async def heard_of(loft):  # noqa: F811
    await loft.add("Ada")

    async def bring(*events):
        await loft.bring("Ada", *events)
        await loft.rest()
        return loft.heard()

    return bring


async def test_an_edit_to_what_was_said_before_the_grant_outdates_its_late_original(heard_of):
    before = time.time() - 60
    edit, original = said("1", "new", version=1, sent_at=before), said("1", "old", sent_at=before)
    assert await heard_of(edit, original, said("2", "next")) == [["next"]]
    assert [route.reply_to for _, route, _ in Pigeon.sent] == ["2"]


async def test_an_edit_that_drops_the_mention_outdates_only_earlier_texts(heard_of):
    edits = [said("1", "never mind", version=each, addressed=False) for each in (3, 1)]
    assert await heard_of(*edits, said("1", "old"), said("1", "still old", version=2)) == []
    assert await heard_of(said("1", "after all", version=4)) == [["after all"]]


@pytest.mark.parametrize("order", [1, -1])
async def test_a_recall_is_final_beside_an_edit_that_was_passed_over(heard_of, order):
    events = [Recall("room", "1"), said("1", "aside", version=1, addressed=False)][::order]
    assert await heard_of(*events, said("1", "back", version=2)) == []
