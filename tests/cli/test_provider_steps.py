import json


async def names_in_the_manifest(cli, *words):
    printed = (await cli.ok("provider", "steps", "slack", *words)).out
    manifest = json.loads(printed[printed.index("{") :])
    return manifest["display_information"]["name"], manifest["features"]["bot_user"]["display_name"]


async def test_slacks_manifest_has_the_bots_name_as_far_as_slack_takes_it(world, quick):
    assert await names_in_the_manifest(quick) == ("Ada", "ada")
    for name, expected in {
        'Zoë "Z" Lee': ('Zoë "Z" Lee', "zoe-z-lee"),
        "小明": ("小明", "bot"),
        "B" * 80: ("B" * 35, "b" * 80),
    }.items():
        await world.add_bot(name)
        assert await names_in_the_manifest(quick, "--bot", name) == expected
    assert await names_in_the_manifest(quick) == ("BotHarness", "botharness")
    await quick.fails("not-found", "provider", "steps", "slack", "--bot", "Nobody")
