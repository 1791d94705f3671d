async def test_a_bot_is_exported_shown_and_then_imported(world, quick, tmp_path_factory):
    file = tmp_path_factory.mktemp("desk") / "ada.botharness-export"
    await world.call("bot.update", bot_id="Ada", persona="Be brief.\x1b[2J\nImported Ada.")
    await world.ask("hi")
    made = await quick.ok("export", "create", "Ada", file, "--channel", "Ada", "--redact", "human")
    assert "Messages in 'Ada': 2, of which 1 redacted" in made.lines
    assert "| Imported Ada." in (await quick.ok("export", "inspect", file)).lines

    asked = await quick.fails("confirmation-required", "export", "import", file)
    assert "| Be brief.\ufffd[2J" in asked.lines
    await quick.fails("conflict", "export", "import", file, "--yes")
    first = await quick.ok("export", "import", file, "--yes", "--name", "Bo", "--json")
    assert first.json["name"] == "Bo"
    assert "This is Bo already" in (await quick.ok("export", "import", file, "--yes")).out
