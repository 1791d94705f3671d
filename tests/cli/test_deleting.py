import re

from harness.purge import scope
from tests.audiences.conftest import loft, town  # noqa: F401
from tests.purge.test_purge import holders
from tests.purge.test_steps import in_process  # noqa: F401


async def test_purge_reports_then_asks_and_a_bot_is_archived_and_deleted(world, quick):
    message_id = await world.send("A secret of some length.")
    await world.wait(message_id)
    await world.ask("Again: A secret of some length.")
    await world.call(
        "schedule.create", bot_id="Ada", text="A secret of some length.", in_seconds=99
    )
    report = await quick.ok("purge", "Ada", message_id, "--dry-run")
    assert "A message (see --repeats): 'Again: A secret" in report.out
    (key,) = re.findall(r"In schedules of Ada \(--also (\S+)\): 'A secret", report.out)
    report = await quick.ok("purge", "Ada", message_id, "--repeats", "--dry-run")
    assert "Whole, as a repeat: 'Again: A secret" in report.out
    await quick.fails("invalid-params", "purge", "Ada", "--until", "2001-01-01", "--yes")
    assert (
        "Messages: 4" in (await quick.ok("purge", "Ada", "--since", "2001-01-01", "--dry-run")).out
    )
    await quick.fails("confirmation-required", "purge", "Ada", message_id)
    await quick.fails("invalid-params", "purge", "Ada", "--yes")
    (kept,) = re.findall(r"A message, by Ada: 're: A secret.* \(--keep (\S+)\)", report.out)
    await quick.fails("invalid-params", "purge", "Ada", message_id, "--keep", "notes:1", "--yes")
    await quick.ok("purge", "Ada", message_id, "--repeats", "--also", key, "--keep", kept, "--yes")
    texts = [message["text"] for message in await world.timeline()]
    assert texts == ["[purged]", "re: [purged]", "[purged]", "[purged]"]
    assert holders(world.home, "A secret") == []

    assert "bot unarchive Ada" in (await quick.ok("bot", "archive", "Ada")).out
    await quick.ok("bot", "unarchive", "Ada")
    assert {"Messages 2 2", "human-dm 2"} <= set((await quick.ok("bot", "stats", "Ada")).lines)
    await world.call("group.create", name="Crew", bot_ids=["Ada"])
    asked = await quick.fails("confirmation-required", "bot", "delete", "Ada")
    assert "Groups that it leaves: Crew" in str(asked)
    await quick.ok("bot", "delete", "Ada", "--yes")
    await quick.fails("not-found", "bot", "archive", "Ada")


async def test_a_search_that_stops_short_says_so_before_and_after(
    world,
    quick,
    monkeypatch,
    in_process,  # noqa: F811
):
    monkeypatch.setattr(scope, "OTHERS_LOG_BYTES", 0)
    await world.wait(message_id := await world.send("A secret of some length."))
    whole = await quick.ok("purge", "Ada", message_id, "--thorough", "--dry-run")
    done = await quick.ok("purge", "Ada", message_id, "--yes")
    assert "not complete" not in whole.out
    assert "This search was not complete:" in done.lines
    assert done.lines[-1].startswith("Purged.") and "only in part" in done.lines[-1]


async def test_a_guest_is_forgotten_after_a_report(world, town, quick):  # noqa: F811
    await town.chat("ann", "A secret of some length.")
    (ann,) = await town.audiences()
    report = (await quick.ok("purge", "--forget", ann["audience_id"], "--dry-run")).out
    assert "'Ann' on Pigeon" in report and "What bots sent there: 1" in report
    await quick.fails("confirmation-required", "purge", "--forget", "pigeon/ann")
    await quick.fails("invalid-params", "purge", "Ada", "--forget", "pigeon/ann", "--yes")
    assert await town.audiences() == [ann]
    await quick.ok("purge", "--forget", "pigeon/ann", "--yes")
    assert await town.audiences() == holders(world.home, "A secret") == []
