from tests.survival.audit import Verdict
from tests.survival.soak import soak


async def test_many_short_assignments_leave_nothing_behind(tmp_path):
    verdict = Verdict()
    courses = await soak(tmp_path, verdict, assignments=150, samples=9, patches=["without_upkeep"])
    assert verdict.faults == {}
    assert [str(course) for course in courses if course.keeps_growing] == []


async def test_whatever_leaks_is_caught(tmp_path):
    courses = await soak(tmp_path, Verdict(), assignments=150, samples=9, patches=["leaks"])
    assert [str(course) for course in courses if not course.keeps_growing] == []
