from tests.survival.audit import Verdict
from tests.survival.kills import MOMENTS, Trial


async def test_nothing_is_lost_or_doubled_wherever_the_host_is_killed(tmp_path):
    verdict = Verdict()
    await Trial(tmp_path, 0, verdict).run(["at start-up", *MOMENTS])
    assert verdict.faults == {}
    assert verdict.counts["orders: ask"] and verdict.counts["orders: chat"]


async def test_a_host_that_breaks_its_promises_is_caught(tmp_path):
    patches = (
        "misses_what_was_said_meanwhile",
        "repeats_finished_work",
        "abandons_a_child",
        "breaks_a_reference",
    )
    verdict = Verdict()
    await Trial(tmp_path, 0, verdict, patches, patience=3).run(["in traffic"])
    assert verdict.faults.keys() >= {"lost", "doubled", "orphans", "damage"}
