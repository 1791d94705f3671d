async def test_purge_reports_then_asks_and_a_bot_is_archived_and_deleted(world, quick):
    message_id = await world.send("A secret of some length.")
    await world.wait(message_id)
    report = await quick.ok("purge", "Ada", message_id, "--dry-run")
    assert "re: A secret" in report.out
    report = await quick.ok("purge", "Ada", message_id, "--repeats", "--dry-run")
    assert "Whole, as a repeat: 're: A secret" in report.out
    await quick.fails("confirmation-required", "purge", "Ada", message_id)
    await quick.fails("invalid-params", "purge", "Ada", "--yes")
    await quick.ok("purge", "Ada", message_id, "--repeats", "--yes")
    assert [message["text"] for message in await world.timeline()] == ["[purged]"] * 2

    assert "bot unarchive Ada" in (await quick.ok("bot", "archive", "Ada")).out
    await quick.ok("bot", "unarchive", "Ada")
    await quick.fails("confirmation-required", "bot", "delete", "Ada")
    await quick.ok("bot", "delete", "Ada", "--yes")
    await quick.fails("not-found", "bot", "archive", "Ada")
