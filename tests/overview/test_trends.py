from harness.memory import commit_times


async def test_messages_are_counted_by_local_day_and_by_channel(clock, world, team):
    await world.call("settings.set", time_zone="Asia/Tokyo")
    await team.tune("silent", "Ada", "Bo")
    await team.wait_until(clock, "2040-01-07T14:00Z")
    await team.post("Too early.")
    await team.wait_until(clock, "2040-01-07T16:00Z")
    await team.post("The eighth, in Tokyo.")
    await team.wait_until(clock, "2040-01-10T01:00Z")
    await team.post("Today.")
    await team.post("Hello.", "Cy")
    await team.post("Deleted.", gone := await team.group("Gone"))
    await team.do("group.delete", channel_id=gone)
    trends = await world.call("overview.trends", days=3)
    assert [(each["day"], *each["messages"].values()) for each in trends["days"]] == [
        ("2040-01-08", 1, 0),
        ("2040-01-09", 0, 0),
        ("2040-01-10", 2, 1),
    ]
    assert trends["messages"][team.crew] == {"by_people": 2, "by_bots": 0}
    assert len(trends["messages"]) == 2


async def test_commits_are_counted_and_only_a_changed_memory_is_opened_again(
    world, team, monkeypatch
):
    opened, run = [], world.runtime.workers.run

    async def noting(function, *arguments):
        if function is commit_times.commit_times:
            opened.append(arguments[0].name)
        return await run(function, *arguments)

    async def commits():
        trends = await world.call("overview.trends")
        counts = trends["commits"]
        assert sum(day["commits"] for day in trends["days"]) == sum(filter(None, counts.values()))
        return counts[ada], counts[bo]

    monkeypatch.setattr(world.runtime.workers, "run", noting)
    ada, bo = team.ids["Ada"], team.ids["Bo"]
    for bot_id in (ada, bo):
        await world.call("memory.status", bot_id=bot_id)
    assert await commits() == (1, 1)
    opened.clear()
    await world.call("bot.update", bot_id=ada, persona="Be brief.")
    assert (await commits(), opened) == ((2, 1), [ada])
    (world.home.memory(bo) / ".git/refs/heads/main").write_text("f" * 40)
    assert await commits() == (2, None)
